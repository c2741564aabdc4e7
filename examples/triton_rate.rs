//! Compares the rate of a `triton` target with that of Triton's passes alone, down to the LLVM dialect, on the same
//! generated kernels. For releases from 3.6 on, which read today's spelling.
//!
//! `cargo run --release --example triton_rate -- [TARGET] [KERNELS]`

use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};

use plumbline_campaign::commands::generate::generate;
use plumbline_campaign::input::Wanted;
use plumbline_ir::Module;
use plumbline_ir::dialects::triton::kernel::{has_layouts, warps};
use plumbline_targets::{Batch, Goal, Outcome, Settings, Target, open};

fn compile(target: &dyn Target, kernels: &[&Module]) -> Result<Vec<Outcome>, Box<dyn Error>> {
    let pipeline = target.info().kind.pipelines().first().ok_or("this is no triton target")?;
    let timeout = Duration::from_secs(30);
    Ok(target.compile(&Batch { programs: kernels, pipeline, goal: Goal::Compile, timeout, deadline: None })?)
}

/// The seconds that the passes take inside one process, with no reading, printing or messages.
fn passes_alone(target: &dyn Target, kernels: &[&Module]) -> Result<f64, Box<dyn Error>> {
    let (folder, reproducer) = (tempfile::tempdir()?, target.reproducer(&Module::default(), &Default::default())?);
    let cases = Vec::from_iter(kernels.iter().map(|kernel| (kernel.to_string(), warps(kernel), has_layouts(kernel))));
    for (name, text) in reproducer.files.iter().chain([&("kernels.json".to_owned(), serde_json::to_string(&cases)?)]) {
        std::fs::write(folder.path().join(name), text)?;
    }
    let (mut python, arch) = (Command::new(&reproducer.command[0]), target.spelling(&[])?.gpu.arch);
    let output = python.args(["-c", include_str!("triton_alone.py"), arch.name()]).current_dir(&folder).output()?;
    let seconds = String::from_utf8(output.stdout)?.lines().last().and_then(|line| line.parse().ok());
    Ok(seconds.ok_or_else(|| String::from_utf8_lossy(&output.stderr).into_owned())?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let target = open(&args.next().unwrap_or("triton@3.9.0".to_owned()), &Settings::default())?;
    let count: u64 = args.next().map_or(Ok(300), |count| count.parse())?;
    let mut texts = Vec::new();
    generate(&*target, &Wanted::default(), false, 0, count, |text| {
        texts.push(text.to_owned());
        true
    })?;
    let generated: Vec<Module> = texts.iter().map(|text| plumbline_ir::parse(text)).collect::<Result<_, _>>()?;

    // The passes alone would not survive a crash, so both sides get only the kernels that compile.
    let mut kernels = Vec::new();
    for kernel in &generated {
        if let [Outcome::Compiled(_)] = compile(&*target, &[kernel])?[..] {
            kernels.push(kernel);
        }
    }
    let start = Instant::now();
    kernels.chunks(16).try_for_each(|batch| compile(&*target, batch).map(drop))?;
    let (through_target, alone) = (start.elapsed().as_secs_f64(), passes_alone(&*target, &kernels)?);

    println!("{} kernels, after leaving out {} that do not compile", kernels.len(), generated.len() - kernels.len());
    println!("passes alone: {:.1} a second", kernels.len() as f64 / alone);
    println!("{}: {:.1} a second", target.info().name, kernels.len() as f64 / through_target);
    println!("ratio: {:.2}", alone / through_target);
    Ok(())
}
