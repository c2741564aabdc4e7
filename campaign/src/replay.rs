//! Runs stored cases again.

use std::path::{Path, PathBuf};

use plumbline_reports::Summary;

use crate::blame::Failing;
use crate::check::{Report, Request, Task, unreduced};
use crate::ledger::Ledger;
use crate::store::CASE;
use crate::{Error, Options, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It fails, as the text says.
    Reproduces(String),
    Clean,
    Skipped(String),
}

#[derive(Clone, Debug)]
pub struct Replayed {
    pub place: String,
    pub target: String,
    pub outcome: Outcome,
    /// The header lists the target under `affects` and the case is clean, or under `fixed` and it reproduces.
    pub contradicts: bool,
}

/// The case files at `path`: itself, a finding's, or all under a folder. Hidden entries and links to folders are left out.
pub(crate) fn case_files(path: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    if !path.is_dir() {
        found.push(path.to_owned());
    } else if path.join("finding.json").is_file() {
        found.push(path.join(CASE));
    } else {
        let entries = std::fs::read_dir(path).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let mut entries = entries.map_err(Error::io("read", path))?;
        entries.sort_by_key(std::fs::DirEntry::file_name);
        for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
            let is_case =
                entry.path().extension().is_some_and(|extension| extension == "mlir" || extension == "mlirbc");
            if is_case || entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                case_files(&entry.path(), found)?;
            }
        }
    }
    Ok(())
}

fn replay_task(options: &Options, ledger: &Ledger, path: &Path, task: &Task) -> Result<Replayed> {
    let info = task.target.info();
    ledger.note_target(info);
    let mut outcome = None;
    for (subject, pipeline, judgement) in task.judgements(&options.judge(&*task.target, true))? {
        ledger.count(&judgement);
        let this = match (judgement.failures.into_iter().next(), judgement.skip) {
            (Some(failure), _) => {
                let mut finding = unreduced(task, &Failing::new(&subject.module, &pipeline, failure));
                finding.path = path.display().to_string();
                let text = format!("{}: {}", finding.kind, finding.message);
                ledger.update(|summary| summary.findings.push(finding));
                Outcome::Reproduces(text)
            }
            (None, Some(skip)) => Outcome::Skipped(format!("{} ({})", skip.reason, skip.detail)),
            (None, None) => Outcome::Clean,
        };
        if matches!(
            (&outcome, &this),
            (None | Some(Outcome::Skipped(_)), _) | (Some(Outcome::Clean), Outcome::Reproduces(_))
        ) {
            outcome = Some(this);
        }
    }
    let outcome = outcome.unwrap_or(Outcome::Clean);
    let contradicts = match outcome {
        Outcome::Reproduces(_) => task.header.fixed.contains(&info.name),
        Outcome::Clean => task.header.affects.contains(&info.name),
        Outcome::Skipped(_) => false,
    };
    Ok(Replayed { place: task.place.clone(), target: info.name.clone(), outcome, contradicts })
}

pub fn replay(options: &Options, paths: &[PathBuf], mut tell: impl FnMut(Replayed)) -> Result<Report> {
    let mut cases = Vec::new();
    paths.iter().try_for_each(|path| case_files(path, &mut cases))?;
    let (ledger, mut errors) = (Ledger::new(Summary::default(), None)?, Vec::new());
    for path in cases.iter().take_while(|_| !options.settings.cancel.is_cancelled()) {
        let replay_all = |tasks: Vec<Task>| {
            tasks.iter().try_for_each(|task| replay_task(options, &ledger, path, task).map(&mut tell))
        };
        errors.extend(Task::all(options, &Request::default(), path).and_then(replay_all).err());
    }
    ledger.update(|summary| summary.complete = errors.is_empty());
    Ok(Report { summary: ledger.save()?, folder: None, errors })
}
