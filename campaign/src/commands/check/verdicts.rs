//! What becomes of each judgement: it is counted, told to the user, and filed if it is a failure.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plumbline_generators::is_stock_pass;
use plumbline_ir::{Module, Op, Pipeline};
use plumbline_reports::Kind;

use super::account::{Key, is_interpretable};
use super::describe::describe;
use super::intent::{Doubt, suspects};
use super::{Checker, Turn, lock, stand_ins};
use crate::Result;
use crate::input::Task;
use crate::input::run_lines::Run;
use crate::judge::{Claim, Judge, Judgement, Reason, Route, Skip, Subject, reprint};
use crate::triage::{Failing, Filing, Match, Presence};

const REDUCTION: Duration = Duration::from_secs(20);
/// With `--against` there is no compiler to ask, so only the inputs can shrink.
const REDUCTION_OF_INPUTS: Duration = Duration::from_secs(2);

/// A piece of a file, as a task.
#[derive(Clone)]
pub(super) struct Unit {
    pub file: usize,
    pub part: usize,
    pub task: Arc<Task>,
    pub expects_error: bool,
}

/// The passes, and the `RUN` line that names them unless a person did.
pub(super) struct Setting<'a> {
    pub pipeline: &'a Pipeline,
    pub run: Option<&'a Run>,
}

pub(super) type Case<'a> = (&'a Unit, &'a Subject, Judgement);

impl Unit {
    pub fn key(&self, entry: &str) -> Key {
        Key { file: self.file, part: self.part, entry: entry.to_owned() }
    }
}

pub(super) fn function_at<'m>(module: &'m Module, path: &str) -> Option<&'m Op> {
    module.function(path).or_else(|| Some(module.all_functions().into_iter().find(|(other, _)| other == path)?.1))
}

/// Whether the compiler gave an error, as a test with `expected-error` says that it should.
fn gave_an_error(subject: &Subject, judgement: &Judgement) -> bool {
    match (judgement.failures.first(), &judgement.skip) {
        (Some(failure), _) => matches!(failure.kind, Kind::RejectsValid | Kind::InvalidOutput | Kind::InternalError),
        (None, Some(skip)) => matches!(skip.reason, Reason::Rejected | Reason::Refused | Reason::TargetLacks),
        (None, None) => matches!(subject.claim, Claim::Breaks(_)),
    }
}

impl Checker<'_> {
    pub(super) fn judge_for<'t>(&self, task: &'t Task) -> Judge<'t> {
        task.judge(self.options).guessing(true)
    }

    /// For cases that went through one pipeline.
    pub(super) fn settle(&self, turn: &Turn<'_>, setting: &Setting<'_>, mut cases: Vec<Case<'_>>) -> Result<()> {
        for (unit, ..) in cases.extract_if(.., |(unit, subject, it)| unit.expects_error && gave_an_error(subject, it)) {
            turn.mention(&unit.task.place, vec!["left out: it is expected to fail, and does".to_owned()]);
        }
        let Some(task) = cases.first().map(|(unit, ..)| Arc::clone(&unit.task)) else { return Ok(()) };
        let judge = self.judge_for(&task);
        let failings = stand_ins::judge(judge, setting.pipeline, &mut cases)?;
        for ((unit, subject, mut judgement), mut failings) in cases.into_iter().zip(failings) {
            if setting.run.is_some() && !setting.pipeline.passes.iter().all(|pass| is_stock_pass(&pass.name)) {
                judgement.waive(|wrong| stand_ins::may_assume_sizes(&subject.module, &wrong.entry));
            }
            if !turn.is_found {
                reprint::discount(&judge, std::slice::from_ref(subject), std::slice::from_mut(&mut judgement))?;
            }
            if setting.run.is_some()
                && judgement.failures.iter().any(|failure| failure.wrong.is_none())
                && let Some(written) = unit.task.as_written(subject)
                && unit.task.first_judge(judge).alone(&written, Route::Passes(setting.pipeline))?.failures.is_empty()
            {
                judgement = Skip::new(Reason::Refused, "the passes fail once its private functions are public").into();
            }
            if let Some(flag) = setting.run.and_then(|run| run.flags.first())
                && !(judgement.failures.is_empty() && failings.is_empty())
            {
                failings.clear();
                judgement =
                    Skip::new(Reason::NoRunLine, format!("it fails without {flag}; pass that with --target-arg"))
                        .into();
            }
            self.count(unit, subject, setting, &judgement);
            let ran = !task.target.info().kind.prints_ir() || unit.task.is_native();
            let mut lines = describe(subject, setting.pipeline, &judgement, ran);
            failings
                .extend(judgement.failures.into_iter().map(|it| Failing::new(&subject.module, setting.pipeline, it)));
            let mut certain = Vec::new();
            for failing in failings {
                let suspects = match (&failing.failure.wrong, &unit.task.header.kind) {
                    (Some(wrong), None) => {
                        suspects(setting, wrong.compiled.as_ref(), &wrong.entry, &failing.case.module)
                    }
                    _ => Vec::new(),
                };
                if suspects.is_empty() {
                    certain.push(failing);
                } else {
                    lines.push("that may be on purpose, which is settled when all is checked".to_owned());
                    lock(&self.intent).doubt(Doubt { unit: unit.clone(), failing, suspects });
                }
            }
            if certain.is_empty() {
                turn.mention(&unit.task.place, lines)
            } else {
                turn.tell(&unit.task.place, lines)
            }
            certain.iter().try_for_each(|failing| self.file_failure(unit, failing))?;
        }
        Ok(())
    }

    fn count(&self, unit: &Unit, subject: &Subject, setting: &Setting<'_>, judgement: &Judgement) {
        self.findings.ledger.count(judgement);
        let functions = BTreeMap::from_iter(subject.module.all_functions());
        for call in &subject.calls {
            let is_interpretable = functions.get(&call.entry).is_some_and(|function| is_interpretable(function));
            let mut standings = lock(&self.standings);
            standings.enter(unit.key(&call.entry), is_interpretable);
            standings.add(unit.key(&call.entry), judgement);
        }
        let Some(output) = &judgement.output else { return };
        let outputs = BTreeMap::from_iter(output.all_functions());
        for tally in judgement.tallies.iter().filter(|tally| tally.is_judged() && !tally.failed) {
            if let Some((before, after)) = functions.get(&tally.entry).zip(outputs.get(&tally.entry)) {
                lock(&self.intent).count_same(setting, before, after);
            }
        }
    }

    pub(super) fn file_failure(&self, unit: &Unit, failing: &Failing) -> Result<()> {
        let (Failing { case, failure }, mut message) = (failing, failing.failure.message.clone());
        if self.is_suite {
            // Many tests meet the same crash. A wrong result is reduced all the same, since only its ops would tell.
            if failure.wrong.is_none()
                && let Match::Hit(id) =
                    self.findings.recognise(&case.module, &case.pipeline, failure, Presence::Unknown)
            {
                return self.findings.count_hit(self.judge_for(&unit.task), &id);
            }
            message = format!("{}: {message}", unit.task.place);
        }
        let time = if self.plan.against.is_some() { REDUCTION_OF_INPUTS } else { REDUCTION };
        let filing = Filing { message: Some(&message), ..Filing::by(Instant::now() + time) };
        let has_guesses = failing.failure.wrong.is_some();
        self.findings.file(self.judge_for(&unit.task).guessing(has_guesses), failing, filing)
    }
}
