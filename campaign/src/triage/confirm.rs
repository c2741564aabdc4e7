//! Runs a case again, to see whether it still fails in the same way.

use std::borrow::Cow;

use plumbline_ir::{Pipeline, verify};
use plumbline_reducer::Case;
use plumbline_reports::Kind;
use plumbline_targets::{Goal, Outcome};

use super::Failing;
use crate::Result;
use crate::judge::{Call, Failure, Judge, Judgement, Lowerings, Route, Subject};

pub(super) fn subject_of(judge: Judge<'_>, case: &Case) -> Result<Subject> {
    let calls = case.entry.iter().map(|entry| Call::new(entry, vec![case.args.clone()]));
    Subject::new(judge.target, case.module.clone(), calls.collect())
}

/// Judges cases that have one pipeline, in the way that `like` was found.
pub(super) fn judge_again(judge: Judge<'_>, cases: &[Case], like: &Failure) -> Result<Vec<Judgement>> {
    let subjects = cases.iter().map(|case| subject_of(judge, case)).collect::<Result<Vec<_>>>()?;
    let route = match cases.first() {
        _ if like.round_trip.is_some() => Route::RoundTrip,
        Some(first) if !like.is_native() => Route::Passes(&first.pipeline),
        _ => Route::Native,
    };
    let none = Lowerings::default();
    let lowerings = like.lowered().map_or(&none, |lowered| &lowered.lowerings);
    judge.through(lowerings).with_round_trips(false).all(&subjects, route)
}

/// The case with its failure, if it fails like `like` when it runs alone.
pub(super) fn confirm(judge: Judge<'_>, case: Case, like: &Failure) -> Result<Option<Failing>> {
    let judgement = judge_again(judge, std::slice::from_ref(&case), like)?.pop().unwrap_or_default();
    Ok(judgement.failures.into_iter().find(|failure| like.is_like(failure)).map(|failure| Failing { case, failure }))
}

/// For a function in a nested module: the same failure in that module alone, if it shows there.
pub(super) fn out_of_its_module(judge: Judge<'_>, failing: Failing) -> Result<Failing> {
    let Some(path) = &failing.case.entry else { return Ok(failing) };
    let (Cow::Owned(module), name) = failing.case.module.scope_of(path) else { return Ok(failing) };
    let case = Case { module, entry: Some(name.to_owned()), ..failing.case.clone() };
    Ok(confirm(judge, case, &failing.failure)?.unwrap_or(failing))
}

/// The same failure on what the compiler makes of the program's custom syntax, which may fill in defaults. Only a
/// program that reads back as itself is stored in that syntax.
pub(super) fn in_custom_syntax(judge: Judge<'_>, failing: Failing) -> Result<Failing> {
    let (module, printer) = (&failing.case.module, judge.target.capabilities().round_trip);
    let Some(printer) = printer else { return Ok(failing) };
    // A hang would cost another whole time-out.
    if failing.failure.round_trip.is_some() || failing.failure.kind == Kind::Hang || verify(module).unchecked.is_empty()
    {
        return Ok(failing);
    }
    match printer.round_trip(&judge.batch(&[module], &Pipeline::default(), Goal::Verify))?.pop() {
        Some(Outcome::Compiled(read)) if read.to_string() != module.to_string() => {
            let case = Case { module: read, ..failing.case.clone() };
            Ok(confirm(judge, case, &failing.failure)?.unwrap_or(failing))
        }
        _ => Ok(failing),
    }
}
