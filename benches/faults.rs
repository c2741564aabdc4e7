//! How soon a blind campaign finds each fault of the built-in compiler, as a Markdown table.
//!
//! `cargo bench --bench faults [-- SECONDS [SEED]]`

use std::error::Error;
use std::process::Command;

use plumbline_reports::Summary;

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1).filter(|arg| !arg.starts_with('-'));
    let (seconds, seed) = (args.next().unwrap_or_else(|| "30".into()), args.next().unwrap_or_else(|| "1".into()));
    println!("| Fault | Kind | Pass | Findings | Cases | Seconds | Ops |\n|---|---|---|--:|--:|--:|--:|");
    for fault in plumbline_compiler::FAULTS {
        let folder = tempfile::tempdir()?;
        let mut command = Command::new(env!("CARGO_BIN_EXE_plumbline"));
        command.args(["fuzz", "--json", "--fault", fault.name, "--time", &seconds, "--seed", &seed, "--out"]);
        let summary: Summary = serde_json::from_slice(&command.arg(folder.path()).output()?.stdout)?;
        let (name, count) = (fault.name, summary.findings.len());
        match summary.findings.iter().min_by_key(|finding| finding.found_after_cases) {
            Some(first) => println!(
                "| `{name}` | {} | {} | {count} | {} | {:.1} | {} |",
                first.kind,
                first.pass.as_deref().unwrap_or("verifier"),
                first.found_after_cases,
                first.found_after,
                first.op_count
            ),
            None => println!("| `{name}` | | | 0 | | | |"),
        }
    }
    Ok(())
}
