//! `plumbline check`: all the oracles, on the user's own files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use plumbline_ir::Piece;
use plumbline_reports::{Functions, Kind, Summary};
use plumbline_targets::TargetError;

use super::Results;
use super::describe::describe;
use crate::input::files::File;
use crate::input::{Options, Request, Task};
use crate::judge::{Claim, Judgement, Reason, Subject, Tally, reprint};
use crate::output::Ledger;
use crate::triage::{Failing, Filing, Findings};
use crate::{Error, Result};

const REDUCTION: Duration = Duration::from_secs(20);

/// How one program fared under one pipeline.
#[derive(Clone, Debug)]
pub struct Checked {
    pub place: String,
    /// Lines for the user.
    pub lines: Vec<String>,
}

/// Whether the compiler gave an error, as a test with `expected-error` says that it should.
fn gave_an_error(subject: &Subject, judgement: &Judgement) -> bool {
    match (judgement.failures.first(), &judgement.skip) {
        (Some(failure), _) => matches!(failure.kind, Kind::RejectsValid | Kind::InvalidOutput | Kind::InternalError),
        (None, Some(skip)) => matches!(skip.reason, Reason::Rejected | Reason::Refused | Reason::TargetLacks),
        (None, None) => matches!(subject.claim, Claim::Breaks(_)),
    }
}

struct Checker<'a, F> {
    options: &'a Options,
    request: &'a Request,
    findings: Findings,
    tell: F,
    errors: Vec<Error>,
}

impl<F: FnMut(Checked)> Checker<'_, F> {
    fn file(&mut self, path: &Path) -> Result<()> {
        let file = File::read(path)?;
        let mut has_entry = false;
        for piece in file.pieces() {
            match self.piece(&file, &piece) {
                Ok(checked) => has_entry |= checked,
                Err(error @ Error::Target(_)) => return Err(error),
                Err(error) => {
                    has_entry = true;
                    self.errors.push(error);
                }
            }
        }
        if has_entry { Ok(()) } else { Err(self.request.not_in(&file)) }
    }

    /// False when the piece lacks the function that was asked for.
    fn piece(&mut self, file: &File, piece: &Piece<'_>) -> Result<bool> {
        let expects_error = piece.text().contains("expected-error");
        match Task::new(self.options, self.request, file, piece) {
            Ok(Some(task)) => self.task(&task, expects_error).map(|()| true),
            Ok(None) => Ok(false),
            Err(Error::Unreadable(_)) if expects_error => {
                self.tell_expected(file.place(piece));
                Ok(self.request.entry.is_none())
            }
            Err(error) => Err(error),
        }
    }

    fn tell_expected(&mut self, place: String) {
        (self.tell)(Checked { place, lines: vec!["left out: it is expected to fail, and does".to_owned()] });
    }

    fn task(&mut self, task: &Task, expects_error: bool) -> Result<()> {
        let judge = task.judge(self.options);
        self.findings.ledger.note_target(task.target.info());
        let ran = !task.target.info().kind.prints_ir() || task.is_native();
        // A function counts as judged only if it is under every pipeline.
        let mut functions = BTreeMap::<&str, bool>::new();
        for (subject, pipeline, mut judgement) in task.judgements(judge)? {
            if expects_error && gave_an_error(subject, &judgement) {
                self.tell_expected(task.place.clone());
                continue;
            }
            reprint::discount(&judge, std::slice::from_ref(subject), std::slice::from_mut(&mut judgement))?;
            self.findings.ledger.count(&judgement);
            let tallies: BTreeMap<&str, &Tally> = judgement.tallies.iter().map(|each| (&*each.entry, each)).collect();
            let only_verified = tallies.is_empty() && judgement.skip.is_none() && judgement.failures.is_empty();
            for call in &subject.calls {
                let judged = tallies.get(&*call.entry).map_or(only_verified, |tally| tally.is_judged());
                *functions.entry(&call.entry).or_insert(true) &= judged;
            }
            (self.tell)(Checked { place: task.place.clone(), lines: describe(subject, &pipeline, &judgement, ran) });
            for failure in judgement.failures {
                let failing = Failing::new(&subject.module, &pipeline, failure);
                let filing =
                    Filing { message: Some(&failing.failure.message), ..Filing::by(Instant::now() + REDUCTION) };
                self.findings.file(judge, &failing, filing)?;
            }
        }
        let judged = functions.values().filter(|&&judged| judged).count();
        let counted = Functions::new(judged as u64, functions.len() as u64);
        self.findings.ledger.update(|summary| summary.functions.get_or_insert_default().add(counted));
        Ok(())
    }
}

/// Without `out`, a folder is made only if there is a finding to put in it.
pub fn check(
    options: &Options,
    request: &Request,
    paths: &[PathBuf],
    out: Option<&Path>,
    tell: impl FnMut(Checked),
) -> Result<Results> {
    let mut summary = Summary::default();
    summary.functions = Some(Functions::default());
    summary.fail_on = options.fail_on;
    let findings = Ledger::with_folder_on_demand(summary, out)?.into();
    let mut checker = Checker { options, request, findings, tell, errors: Vec::new() };
    for path in paths {
        let interrupted = options.settings.cancel.is_cancelled();
        let checked = if interrupted { Err(TargetError::Cancelled.into()) } else { checker.file(path) };
        checker.errors.extend(checked.err());
    }
    Results::of(&checker.findings.ledger, checker.errors)
}
