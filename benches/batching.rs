//! How much batching gains under `--canonicalize`, and what plumbline itself costs meanwhile.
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

fn campaign(target: &str, extra: &[&str]) -> Result<Measured, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_plumbline"));
    command.args([
        "fuzz",
        "--target",
        target,
        "--dialect",
        "arith",
        "--passes=--canonicalize",
        "--seed",
        "1",
        "--jobs",
        "1",
        "--time",
        "20s",
    ]);
    let mut child =
        command.args(extra).arg("--out").arg(folder.path()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let (mut cpu, mut peak_megabytes) = ((0.0, 0.0), 0.0);
    loop {
        let read = |name| std::fs::read_to_string(format!("/proc/{}/{name}", child.id()));
        let ticks: Vec<f64> = read("stat")?.split(' ').skip(13).take(4).map(str::parse).collect::<Result<_, _>>()?;
        if let [user, system, children_user, children_system] = ticks[..] {
            let second = rustix::param::clock_ticks_per_second() as f64;
            cpu = ((user + system) / second, (children_user + children_system) / second);
        }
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
    let summary: serde_json::Value = serde_json::from_slice(&std::fs::read(folder.path().join("summary.json"))?)?;
    let number = |key: &str| summary[key].as_f64().ok_or("summary.json lacks a field");
    Ok(Measured { cases: number("cases")?, seconds: number("seconds")?, cpu, peak_megabytes })
}

fn main() -> Result<(), Box<dyn Error>> {
    let target = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_else(|| "mlir@22".to_owned());
    let (single, batched) = (campaign(&target, &["--batch", "1"])?, campaign(&target, &[])?);
    for (name, run) in [("--batch 1", &single), ("batched", &batched)] {
        let share = 100.0 * run.cpu.0 / (run.cpu.0 + run.cpu.1);
        println!(
            "{name:10} {:8.1} cases/s, plumbline {share:.0}% of the CPU and {:.0} MB",
            run.cases / run.seconds,
            run.peak_megabytes
        );
    }
    println!("batching is {:.0} times as fast", batched.cases / batched.seconds / (single.cases / single.seconds));
    Ok(())
}
