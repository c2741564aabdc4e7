//! How much batching and a second job gain, and what plumbline itself costs meanwhile.
//!
//! `cargo bench --bench batching [-- TARGET]`

use std::error::Error;
use std::process::{Command, Stdio};
use std::time::Duration;

struct Measured {
    cases: f64,
    seconds: f64,
    /// CPU seconds: plumbline's own, and the compilers'.
    cpu: (f64, f64),
    peak_megabytes: f64,
}

/// A process's own time is at field 13 of its `stat`, and that of the children that it has waited for at 15.
fn cpu_seconds(process: &str, field: usize) -> Result<f64, Box<dyn Error>> {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat"))?;
    let ticks: f64 = stat.split(' ').skip(field).take(2).map(str::parse::<f64>).sum::<Result<_, _>>()?;
    Ok(ticks / rustix::param::clock_ticks_per_second() as f64)
}

fn campaign(target: &str, flags: &str) -> Result<Measured, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_plumbline"));
    command.args(["fuzz", "--target", target, "--seed", "1"]);
    let mut child = command
        .args(flags.split(' '))
        .arg("--out")
        .arg(folder.path())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let (before, mut own, mut peak_megabytes) = (cpu_seconds("self", 15)?, 0.0, 0.0);
    loop {
        let read = |name| std::fs::read_to_string(format!("/proc/{}/{name}", child.id()));
        own = cpu_seconds(&child.id().to_string(), 13)?.max(own);
        if let Some(kilobytes) =
            read("status")?.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next())
        {
            peak_megabytes = kilobytes.parse::<f64>()? / 1024.0;
        }
        if child.try_wait()?.is_some() {
            break;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    let cpu = (own, cpu_seconds("self", 15)? - before - own);
    let summary: serde_json::Value = serde_json::from_slice(&std::fs::read(folder.path().join("summary.json"))?)?;
    let number = |key: &str| summary[key].as_f64().ok_or("summary.json lacks a field");
    Ok(Measured { cases: number("cases")?, seconds: number("seconds")?, cpu, peak_megabytes })
}

fn main() -> Result<(), Box<dyn Error>> {
    let target = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_else(|| "mlir@22".to_owned());
    let measure = |name: &str, flags: &str| {
        let run = campaign(&target, flags)?;
        let (rate, share) = (run.cases / run.seconds, 100.0 * run.cpu.0 / (run.cpu.0 + run.cpu.1));
        println!("{name:28} {rate:8.1} cases/s, plumbline {share:.0}% of the CPU and {:.0} MB", run.peak_megabytes);
        Ok::<_, Box<dyn Error>>(rate)
    };
    let arith = "--dialect arith --passes=--canonicalize --jobs 1 --time 20s";
    let single = measure("arith, --batch 1", &format!("{arith} --batch 1"))?;
    println!("batching is {:.0} times as fast", measure("arith, batched", arith)? / single);
    let one = measure("default campaign, one job", "--jobs 1 --cases 16384")?;
    println!(
        "two jobs are {:.2} times as fast",
        measure("default campaign, two jobs", "--jobs 2 --cases 16384")? / one
    );
    Ok(())
}
