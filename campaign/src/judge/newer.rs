//! A release newer than plumbline's tables may have changed a typing rule on purpose.

use plumbline_generators::CANONICALIZE;
use plumbline_ir::{Module, Pass, Pipeline};
use plumbline_reports::Kind;
use plumbline_targets::{Goal, Outcome};

use super::{Failure, Judge, Judgement, Reason, Skip, Subject, outcome};
use crate::Result;

/// The disagreement about a typing rule that a failure is, if it is one.
fn disagreement(failure: &Failure) -> Option<String> {
    match (failure.kind, &failure.violation) {
        (Kind::AcceptsInvalid, Some(violation)) => Some(format!("it accepts what breaks {}", violation.name())),
        (Kind::RejectsValid, _) => {
            Some(format!("it rejects what plumbline takes for well-typed: {}", failure.signature))
        }
        _ => None,
    }
}

/// Turns each disagreement about a typing rule into a skip, unless the compiler contradicts itself: it accepts a
/// program, and then the passes crash on it or make invalid IR of it. Without passes, its canonicalizer is asked.
pub(super) fn defer_to_the_target(
    judge: &Judge<'_>,
    subjects: &[Subject],
    pipeline: &Pipeline,
    judgements: &mut [Judgement],
) -> Result<()> {
    let is_accepted = |&at: &usize| judgements[at].failures.iter().any(|it| it.kind == Kind::AcceptsInvalid);
    let accepted: Vec<usize> = (0..subjects.len()).filter(is_accepted).collect();
    let canonicalize = Pipeline::from(vec![Pass::new(CANONICALIZE, "")]);
    let passes = if pipeline.is_empty() { &canonicalize } else { pipeline };
    let mut contradicted = Vec::new();
    if !accepted.is_empty() && judge.target.check_pipeline(passes).is_ok() {
        let programs: Vec<&Module> = accepted.iter().map(|&at| &subjects[at].module).collect();
        for (at, outcome) in
            accepted.into_iter().zip(judge.target.compile(&judge.batch(&programs, passes, Goal::Compile))?)
        {
            if !matches!(outcome, Outcome::Crash(_) | Outcome::InvalidOutput(_)) {
                continue;
            }
            contradicted.push(at);
            if !pipeline.is_empty() {
                judgements[at] = outcome::judge(judge, &subjects[at], pipeline, outcome);
            }
        }
    }
    for (at, judgement) in judgements.iter_mut().enumerate() {
        if let Some(what) = judgement.failures.first().and_then(disagreement)
            && !contradicted.contains(&at)
        {
            *judgement = Skip::new(Reason::NewerRule, what).into();
        }
    }
    Ok(())
}
