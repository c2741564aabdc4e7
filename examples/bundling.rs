//! How much `xla` or `iree` gains from many cases in one module, over `--batch 1`, on the same generated programs.
//!
//! `cargo run --release --example bundling -- TARGET [GROUPS] [DIALECT]`

use std::error::Error;
use std::time::{Duration, Instant};

use plumbline_campaign::commands::generate::generate;
use plumbline_campaign::input::Wanted;
use plumbline_generators::{Program, inputs};
use plumbline_ir::Module;
use plumbline_targets::{Run, Settings, open};

/// As many programs as a campaign hands over at once.
const GROUP: usize = 16;

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let target = open(&args.next().ok_or("name a target: xla or iree")?, &Settings::default())?;
    let groups: usize = args.next().map_or(Ok(4), |groups| groups.parse())?;
    let (wanted, mut texts) = (Wanted { dialects: args.collect(), ..Wanted::default() }, Vec::new());
    generate(&*target, &wanted, false, 0, (groups * GROUP) as u64, |text| {
        texts.push(text.to_owned());
        true
    })?;
    let programs: Vec<Module> = texts.iter().map(|text| plumbline_ir::parse(text)).collect::<Result<_, _>>()?;
    let inputs: Vec<_> = programs.iter().map(|program| inputs(program, Program::ENTRY, &[], 0, 1, 1).sets).collect();
    // Made-up inputs could keep a loop going, so only those on which the program ends are run.
    let ends = |(program, inputs): &(&Module, &Vec<Vec<_>>)| {
        let interpreter = plumbline_oracle::Interpreter::new(program).with_step_limit(50_000);
        inputs.iter().all(|input| interpreter.run(Program::ENTRY, input).is_ok())
    };
    let defined = programs.iter().zip(&inputs).filter(ends);
    let runs: Vec<Run<'_>> = defined.map(|(program, inputs)| Run { program, entry: Program::ENTRY, inputs }).collect();

    let runner = target.runner().ok_or("the target runs no code")?;
    let time = |runs: &[Run<'_>], size: usize| {
        let start = Instant::now();
        let done =
            runs.chunks(size).try_for_each(|batch| runner.execute(batch, Duration::from_secs(60), None).map(drop));
        done.map(|()| start.elapsed().as_secs_f64())
    };
    // Starting the worker is not counted. The two ways take turns, so that a change in load hits both.
    time(&runs[..runs.len().min(1)], 1)?;
    let (mut alone, mut together) = (0.0, 0.0);
    for group in runs.chunks(GROUP) {
        alone += time(group, 1)?;
        together += time(group, GROUP)?;
    }
    let count = runs.len() as f64;
    println!("{count} programs on {}", target.info().name);
    println!("--batch 1: {:.2} a second\nbatched:   {:.2} a second", count / alone, count / together);
    println!("batching is {:.1} times as fast", alone / together);
    Ok(())
}
