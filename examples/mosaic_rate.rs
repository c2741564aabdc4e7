//! Compares the rate of a `mosaic` target with that of its passes alone, on the same generated kernels.
//!
//! `cargo run --release --example mosaic_rate -- [TARGET] [KERNELS]`

use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};

use plumbline_campaign::commands::generate::generate;
use plumbline_campaign::input::Wanted;
use plumbline_ir::{Module, Pipeline};
use plumbline_targets::{Batch, Goal, Outcome, Settings, Target, open};

const BATCH: usize = 64;

fn compile(target: &dyn Target, kernels: &[&Module]) -> Result<Vec<Outcome>, Box<dyn Error>> {
    let (pipeline, timeout) = (&Pipeline::default(), Duration::from_secs(30));
    Ok(target.compile(&Batch { programs: kernels, pipeline, goal: Goal::Compile, timeout, deadline: None })?)
}

/// The seconds that the passes take inside one process, with no reading, printing or messages.
fn passes_alone(target: &dyn Target, kernels: &[&Module]) -> Result<f64, Box<dyn Error>> {
    let (folder, spelling) = (tempfile::tempdir()?, target.spelling(&[])?);
    let reproducer = target.reproducer(&Module::default(), &Pipeline::default())?;
    let texts = kernels.iter().map(|kernel| Ok(spelling.spell(kernel)?.to_string()));
    let kernels = ("kernels.json".to_owned(), serde_json::to_string(&texts.collect::<Result<Vec<_>, String>>()?)?);
    for (name, text) in reproducer.files.iter().chain([&kernels, &("case.mlir".to_owned(), String::new())]) {
        std::fs::write(folder.path().join(name), text)?;
    }
    let mut python = Command::new(&reproducer.command[0]);
    let output = python.args(["-c", include_str!("passes_alone.py")]).current_dir(&folder).output()?;
    let seconds = String::from_utf8(output.stdout)?.lines().last().and_then(|line| line.parse().ok());
    Ok(seconds.ok_or_else(|| String::from_utf8_lossy(&output.stderr).into_owned())?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let target = open(&args.next().unwrap_or("mosaic@0.4.34".to_owned()), &Settings::default())?;
    let count: u64 = args.next().map_or(Ok(2000), |count| count.parse())?;
    let mut texts = Vec::new();
    generate(&*target, &Wanted::default(), false, 0, count, |text| {
        texts.push(text.to_owned());
        true
    })?;
    let generated: Vec<Module> = texts.iter().map(|text| plumbline_ir::parse(text)).collect::<Result<_, _>>()?;

    // The passes alone would not survive a crash, so both sides go without those kernels.
    let mut kernels = Vec::new();
    for batch in generated.iter().collect::<Vec<_>>().chunks(BATCH) {
        let survived = |outcome: &Outcome| !matches!(outcome, Outcome::Crash(_) | Outcome::Hang(_));
        kernels.extend(
            batch.iter().zip(compile(&*target, batch)?).filter(|(_, end)| survived(end)).map(|(&kernel, _)| kernel),
        );
    }
    let start = Instant::now();
    kernels.chunks(BATCH).try_for_each(|batch| compile(&*target, batch).map(drop))?;
    let (through_target, alone) = (start.elapsed().as_secs_f64(), passes_alone(&*target, &kernels)?);

    println!("{} kernels, after leaving out {} that crash or hang", kernels.len(), generated.len() - kernels.len());
    println!("passes alone: {:.0} a second", kernels.len() as f64 / alone);
    println!("{}: {:.0} a second", target.info().name, kernels.len() as f64 / through_target);
    println!("ratio: {:.2}", alone / through_target);
    Ok(())
}
