//! `plumbline replay`: runs stored cases and libFuzzer's artifacts again.

use std::path::{Path, PathBuf};
use std::time::Instant;

use arbitrary::Unstructured;
use plumbline_reports::{Finding, Kind, Summary};
use plumbline_targets::TargetError;

use super::Results;
use crate::Result;
use crate::harness::builtin::decode;
use crate::input::artifact::{self, PARSE};
use crate::input::{Options, Request, Task, files};
use crate::judge::{Failure, Preserving, Reason, Route, Skip};
use crate::output::Ledger;
use crate::triage::{Cause, Failing, Filing, Findings, crashes_afresh, reduction_time, write_up};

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
    write_up::assessed_record(&id, failing, task.target.info())
}

fn replay_task(options: &Options, ledger: &Ledger, path: &Path, task: &Task) -> Result<Replayed> {
    let info = task.target.info();
    ledger.note_target(info);
    let mut outcome = None;
    let (judge, is_a_crash) = (task.judge(options), task.header.kind == Some(Kind::Crash) && info.tool.is_some());
    for (subject, pipeline, mut judgement) in task.judgements(judge)? {
        let is_clean = judgement.failures.is_empty() && judgement.skip.is_none();
        if is_a_crash && is_clean && crashes_afresh(judge, &subject.module, &pipeline)? {
            judgement
                .failures
                .push(Failure::reported(Kind::Crash, "it crashes in some runs, and not in others".into()));
        }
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

/// A failure is filed as a campaign would file it.
fn replay_artifact(options: &Options, findings: &Findings, path: &Path, fuzz_target: &str) -> Result<Replayed> {
    let bytes = files::read_bytes(path)?.1;
    let (trial, target) = (decode(fuzz_target, &mut Unstructured::new(&bytes)), options.target(None)?);
    let pipeline = options.passes.first().unwrap_or(&trial.pipeline);
    target.check_pipeline(pipeline)?;
    findings.ledger.note_target(target.info());
    let judge = options.judge(&*target, Preserving::All);
    let judgement = match &trial.subject {
        Some(subject) => judge.alone(subject, Route::Passes(pipeline))?,
        None => Skip::new(Reason::NotGenerated, "no program comes of these bytes").into(),
    };
    findings.ledger.count(&judgement);
    let outcome = match (trial.subject.as_ref().zip(judgement.failures.first()), &judgement.skip) {
        (Some((subject, failure)), _) => {
            let failing = Failing::new(&subject.module, pipeline, failure.clone());
            findings.file(judge, &failing, Filing::by(Instant::now() + reduction_time(judge)))?;
            Outcome::Reproduces(format!("{}: {}", failure.kind, failure.message))
        }
        (None, Some(skip)) => Outcome::Skipped(skip.to_string()),
        (None, None) => Outcome::Clean,
    };
    Ok(Replayed { place: path.display().to_string(), target: target.info().name.clone(), outcome, contradicts: false })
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
) -> Result<Results> {
    let findings = Findings::from(Ledger::with_folder_on_demand(Summary::default(), artifacts.out)?);
    let mut replay_file = |path: &Path| match artifact::fuzz_target(path, artifacts.fuzz_target)? {
        Some(name) if name != PARSE => replay_artifact(options, &findings, path, name).map(&mut tell),
        _ => {
            let tasks = Task::all(options, &Request::default(), path)?;
            tasks.iter().try_for_each(|task| replay_task(options, &findings.ledger, path, task).map(&mut tell))
        }
    };
    let mut errors = Vec::new();
    for path in files::cases_at(paths)? {
        if options.settings.cancel.is_cancelled() {
            errors.push(TargetError::Cancelled.into());
            break;
        }
        errors.extend(replay_file(&path).err());
    }
    Results::of(&findings.ledger, errors)
}
