//! How soon blind campaigns rediscover the bugs in `corpus/`.
//!
//! `cargo bench --bench recall -- [TARGET | OUTPUT-FOLDER].. [FLAGS OF fuzz]`
//!
//! A finding is a case's bug if it has the case's id, or else its kind, its pass and an op for each of its `ops` patterns.

use std::error::Error;
use std::path::Path;
use std::process::Command;

use plumbline_ir::Pipeline;
use plumbline_reports::{Finding, Header, Summary};
use regex::Regex;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn campaign(target: &str, flags: &[String]) -> Result<Summary> {
    let summary = Path::new(target).join("summary.json");
    if summary.is_file() {
        return Ok(serde_json::from_slice(&std::fs::read(summary)?)?);
    }
    let (folder, mut command) = (tempfile::tempdir()?, Command::new(env!("CARGO_BIN_EXE_plumbline")));
    command.args(["fuzz", "--json", "--target", target, "--out"]).arg(folder.path()).args(flags);
    command.args((!flags.iter().any(|flag| flag.starts_with("--time"))).then_some("--time=10m"));
    Ok(serde_json::from_slice(&command.stderr(std::process::Stdio::inherit()).output()?.stdout)?)
}

fn first_sighting(header: &Header, findings: &[Finding]) -> Result<Option<f64>> {
    let pipeline: Pipeline = header.passes.as_deref().unwrap_or("none").parse()?;
    let pass = pipeline.passes.last().map(|pass| &pass.name);
    let patterns = header.ops.iter().map(|text| Regex::new(&format!("^({text})$")));
    let patterns = patterns.collect::<std::result::Result<Vec<_>, _>>()?;
    let alike = |finding: &Finding| {
        (Some(finding.kind), finding.pass.as_ref()) == (header.kind, pass)
            && !patterns.is_empty()
            && patterns.iter().all(|pattern| finding.ops.iter().any(|op| pattern.is_match(op)))
    };
    let same = |finding: &&Finding| finding.is_reduced() && (header.id.as_ref() == Some(&finding.id) || alike(finding));
    Ok(findings.iter().filter(same).map(|finding| finding.found_after).min_by(f64::total_cmp))
}

fn report(summary: &Summary, folder: &Path) -> Result<()> {
    let target = &summary.targets.first().ok_or("the summary names no target")?.name;
    let mut paths = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "mlir"));
    paths.sort();
    let (mut found, mut all) = (0, 0);
    for path in paths {
        let header = Header::parse(&std::fs::read_to_string(&path)?)?.unwrap_or_default();
        if header.affects.contains(target) {
            let seconds = first_sighting(&header, &summary.findings)?;
            (found, all) = (found + usize::from(seconds.is_some()), all + 1);
            let when = seconds.map_or("missed".to_owned(), |seconds| format!("{seconds:.0} s"));
            println!("{when:>8}  {}", path.file_stem().unwrap_or_default().display());
        }
    }
    let name = folder.file_name().unwrap_or_default().display();
    println!("{target}, seed {}, {:.0} s: {found} of {all} in {name}\n", summary.seed, summary.seconds);
    Ok(())
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let (named, flags) = args.split_at(args.iter().position(|arg| arg.starts_with('-')).unwrap_or(args.len()));
    let usual = ["mlir@16", "mlir@19", "mlir@22"].map(String::from);
    for target in if named.is_empty() { &usual } else { named } {
        let summary = campaign(target, flags)?;
        for part in ["corpus", "corpus/found"] {
            report(&summary, &Path::new(env!("CARGO_MANIFEST_DIR")).join(part))?;
        }
    }
    Ok(())
}
