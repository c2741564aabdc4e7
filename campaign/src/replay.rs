//! Runs stored cases again.

use std::path::{Path, PathBuf};

use plumbline_reports::{Finding, Summary};

use crate::blame::Failing;
use crate::cause::Cause;
use crate::check::Report;
use crate::harness::builtin::PARSE;
use crate::ledger::Ledger;
use crate::store::Store;
use crate::task::{Request, Task};
use crate::{Options, Result, artifact, files};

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

/// The record of a failure that is reported as it is, without being reduced or stored.
fn unreduced(task: &Task, failing: &Failing) -> Finding {
    let id = match &task.header.id {
        Some(id) if task.header.kind == Some(failing.failure.kind) => id.clone(),
        _ => Cause::of(failing).id,
    };
    crate::write_up::record(&id, failing, task.target.info())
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
            (None, Some(skip)) => Outcome::Skipped(skip.to_string()),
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

/// What to do with libFuzzer's artifacts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Artifacts<'a> {
    /// The fuzz target that made them, where their folder does not say.
    pub fuzz_target: Option<&'a str>,
    /// The folder for their findings. Without it, one is made only if there is a finding.
    pub out: Option<&'a Path>,
}

pub fn replay(
    options: &Options,
    paths: &[PathBuf],
    artifacts: Artifacts<'_>,
    mut tell: impl FnMut(Replayed),
) -> Result<Report> {
    let store = artifacts.out.map(|out| Store::create(Some(out))).transpose()?;
    let (ledger, mut errors) = (Ledger::new(Summary::default(), store)?, Vec::new());
    let mut replay_file = |path: &Path| match artifact::fuzz_target(path, artifacts.fuzz_target)? {
        Some(name) if name != PARSE => artifact::replay(options, &ledger, path, name).map(&mut tell),
        _ => {
            let tasks = Task::all(options, &Request::default(), path)?;
            tasks.iter().try_for_each(|task| replay_task(options, &ledger, path, task).map(&mut tell))
        }
    };
    for path in files::cases_at(paths)?.iter().take_while(|_| !options.settings.cancel.is_cancelled()) {
        errors.extend(replay_file(path).err());
    }
    ledger.update(|summary| summary.complete = errors.is_empty());
    Ok(Report { summary: ledger.save()?, folder: ledger.folder(), errors })
}
