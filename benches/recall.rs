//! How soon blind campaigns rediscover the bugs in `corpus/`.
//!
//! `cargo bench --bench recall -- [TARGET | OUTPUT-FOLDER].. [FLAGS OF fuzz]`
//!
//! Each case is first put through `check`, which blames and reduces it as a campaign would. A campaign's finding is the same
//! bug if it has the same id, or else the same kind, pass and rule, an op for each of the case's `ops` patterns, and no op
//! that the case does not account for. Either way, the two must not name different rewrite patterns. A finding counts for one
//! case only, and a match by id goes first.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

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

struct Case {
    path: PathBuf,
    ops: Vec<Regex>,
    /// What `check` makes of it on the target.
    findings: Vec<Finding>,
    found_after: Option<f64>,
}

fn cases(folder: &Path, target: &String) -> Result<Vec<Case>> {
    let mut paths = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "mlir"));
    paths.sort();
    let mut cases = Vec::new();
    for path in paths {
        let header = Header::parse(&std::fs::read_to_string(&path)?)?.unwrap_or_default();
        if header.affects.contains(target) {
            let (out, mut check) = (tempfile::tempdir()?, Command::new(env!("CARGO_BIN_EXE_plumbline")));
            check.args(["check", "--json", "--timeout=2", "--target", target, "--out"]).arg(out.path()).arg(&path);
            let findings = serde_json::from_slice::<Summary>(&check.output()?.stdout)?.findings;
            let ops = header.ops.iter().map(|text| Ok(Regex::new(&format!("^({text})$"))?)).collect::<Result<_>>()?;
            cases.push(Case { path, ops, findings, found_after: None });
        }
    }
    Ok(cases)
}

type Match = fn(&Case, &Finding, &Finding) -> bool;

fn has_its_id(_: &Case, own: &Finding, found: &Finding) -> bool {
    own.id == found.id
}

fn is_a_variant(case: &Case, own: &Finding, found: &Finding) -> bool {
    let shows = |kind, pass: &Option<String>| (kind, pass) == (own.kind, &own.pass);
    let is_described = |op: &String| own.ops.contains(op) || case.ops.iter().any(|pattern| pattern.is_match(op));
    (shows(found.kind, &found.pass) || found.symptoms.iter().any(|symptom| shows(symptom.kind, &symptom.pass)))
        && found.rule == own.rule
        && !case.ops.is_empty()
        && case.ops.iter().all(|pattern| found.ops.iter().any(|op| pattern.is_match(op)))
        && found.ops.iter().all(is_described)
}

fn credit(cases: &mut [Case], mut findings: Vec<&Finding>) {
    findings.retain(|finding| finding.is_reduced());
    findings.sort_by(|one, other| one.found_after.total_cmp(&other.found_after));
    for matches in [has_its_id as Match, is_a_variant] {
        for case in cases.iter_mut().filter(|case| case.found_after.is_none()) {
            let is_same = |own: &Finding, found: &Finding| {
                let patterns = own.pattern.as_ref().zip(found.pattern.as_ref());
                matches(case, own, found) && patterns.is_none_or(|(own, found)| own == found)
            };
            let at = findings.iter().position(|found| case.findings.iter().any(|own| is_same(own, found)));
            case.found_after = at.map(|at| findings.remove(at).found_after);
        }
    }
}

fn report(summary: &Summary) -> Result<()> {
    let target = &summary.targets.first().ok_or("the summary names no target")?.name;
    let folders = ["corpus", "corpus/found"].map(|part| Path::new(env!("CARGO_MANIFEST_DIR")).join(part));
    let mut all = Vec::new();
    for folder in &folders {
        all.extend(cases(folder, target)?);
    }
    credit(&mut all, summary.findings.iter().collect());
    for folder in &folders {
        let cases: Vec<&Case> = all.iter().filter(|case| case.path.parent() == Some(folder)).collect();
        for case in &cases {
            let when = case.found_after.map_or("missed".to_owned(), |seconds| format!("{seconds:.0} s"));
            println!("{when:>8}  {}", case.path.file_stem().unwrap_or_default().display());
        }
        let (found, name) =
            (cases.iter().flat_map(|case| case.found_after).count(), folder.file_name().unwrap_or_default());
        println!(
            "{target}, seed {}, {:.0} s: {found} of {} in {}\n",
            summary.seed,
            summary.seconds,
            cases.len(),
            name.display()
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let (named, flags) = args.split_at(args.iter().position(|arg| arg.starts_with('-')).unwrap_or(args.len()));
    let usual = ["mlir@16", "mlir@19", "mlir@22"].map(String::from);
    for target in if named.is_empty() { &usual } else { named } {
        report(&campaign(target, flags)?)?;
    }
    Ok(())
}
