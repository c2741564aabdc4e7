//! `plumbline check`: all the oracles, on the user's own files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use plumbline_ir::{Piece, Pipeline};
use plumbline_reports::{Functions, Kind, Summary};
use plumbline_targets::TargetError;

use crate::blame::Failing;
use crate::failure::one_line;
use crate::files::File;
use crate::judge::{Claim, Judgement, Reason, Subject, Tally};
use crate::ledger::Ledger;
use crate::store::Store;
pub use crate::task::Request;
use crate::task::Task;
use crate::{Error, Options, Result};

const REDUCTION: Duration = Duration::from_secs(20);

/// How one program fared under one pipeline.
#[derive(Clone, Debug)]
pub struct Checked {
    pub place: String,
    /// Lines for the user.
    pub lines: Vec<String>,
}

/// The outcome of [`check`]. `errors` are about pieces that could not be checked; the others still were.
pub struct Report {
    pub summary: Summary,
    pub folder: Option<PathBuf>,
    pub errors: Vec<Error>,
}

fn describe_call(tally: &Tally) -> String {
    let entry = one_line(&tally.entry, 80);
    if let (0, Some(skip)) = (tally.tried, &tally.skip) {
        return format!("@{entry}: not judged; {}", skip.detail);
    }
    let count = format!("{} input{}", tally.tried, if tally.tried == 1 { "" } else { "s" });
    let extent = if tally.exhaustive { "all that there are" } else { "not all that there are" };
    let skipped = tally
        .skip
        .as_ref()
        .map(|skip| format!("; {} skipped ({})", tally.tried - tally.judged, skip.detail))
        .unwrap_or_default();
    let verdict = match tally.judged {
        _ if tally.failed => "wrong result",
        0 => "not judged",
        _ if tally.is_judged() => "same results",
        _ => "judged only in part",
    };
    format!("@{entry}: {verdict}; tried {count}, {extent}{skipped}")
}

fn describe(subject: &Subject, pipeline: &Pipeline, judgement: &Judgement, ran: bool) -> Vec<String> {
    let passes = if pipeline.is_empty() { "the compiler".to_owned() } else { format!("`{pipeline}`") };
    let headline = match (&subject.claim, &judgement.skip, judgement.failures.first()) {
        (_, _, Some(failure)) if failure.wrong.is_none() => format!("{passes} failed"),
        _ if judgement.changed => format!("{passes} changed the program"),
        _ if ran && judgement.tallies.iter().any(|tally| tally.judged > 0) => "the compiled code was run".to_owned(),
        _ if !ran && !judgement.tallies.is_empty() => format!("{passes} changed nothing"),
        (Claim::Breaks(violation), None, _) => {
            format!("the compiler rightly rejects it: it breaks {}", violation.name())
        }
        (_, None, _) => "the compiler accepts it".to_owned(),
        (_, Some(_), _) => format!("{passes} could not be judged"),
    };
    let skip = judgement.skip.iter().filter(|_| judgement.tallies.is_empty()).map(|skip| format!("skipped: {skip}"));
    let failures = judgement.failures.iter().map(|failure| format!("{}: {}", failure.kind, failure.message));
    std::iter::once(headline).chain(judgement.tallies.iter().map(describe_call)).chain(skip).chain(failures).collect()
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
    ledger: Ledger,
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
        let judge = self.options.judge(&*task.target, true);
        self.ledger.note_target(task.target.info());
        let ran = task.target.info().runs_only || task.is_native();
        // A function counts as judged only if it is under every pipeline.
        let mut functions = BTreeMap::<&str, bool>::new();
        for (subject, pipeline, mut judgement) in task.judgements(&judge)? {
            if expects_error && gave_an_error(subject, &judgement) {
                self.tell_expected(task.place.clone());
                continue;
            }
            judge.discount_reprinting(std::slice::from_ref(subject), std::slice::from_mut(&mut judgement))?;
            self.ledger.count(&judgement);
            let tallies: BTreeMap<&str, &Tally> = judgement.tallies.iter().map(|each| (&*each.entry, each)).collect();
            let only_verified = tallies.is_empty() && judgement.skip.is_none() && judgement.failures.is_empty();
            for call in &subject.calls {
                let judged = tallies.get(&*call.entry).map_or(only_verified, |tally| tally.is_judged());
                *functions.entry(&call.entry).or_insert(true) &= judged;
            }
            (self.tell)(Checked { place: task.place.clone(), lines: describe(subject, &pipeline, &judgement, ran) });
            for failure in judgement.failures {
                let failing = Failing::new(&subject.module, &pipeline, failure);
                judge.triage(&self.ledger, &failing, Instant::now() + REDUCTION, Some(&failing.failure.message))?;
            }
        }
        let judged = functions.values().filter(|&&judged| judged).count();
        let counted = Functions::new(judged as u64, functions.len() as u64);
        self.ledger.update(|summary| summary.functions.get_or_insert_default().add(counted));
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
) -> Result<Report> {
    let mut summary = Summary::default();
    summary.functions = Some(Functions::default());
    let ledger = Ledger::new(summary, out.map(|out| Store::create(Some(out))).transpose()?)?;
    let mut checker = Checker { options, request, ledger, tell, errors: Vec::new() };
    for path in paths {
        let interrupted = options.settings.cancel.is_cancelled();
        let checked = if interrupted { Err(TargetError::Cancelled.into()) } else { checker.file(path) };
        checker.errors.extend(checked.err());
    }
    let Checker { ledger, errors, .. } = checker;
    ledger.update(|summary| summary.complete = errors.is_empty());
    Ok(Report { summary: ledger.save()?, folder: ledger.folder(), errors })
}
