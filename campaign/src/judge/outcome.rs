//! Holds what the compiler answered against what the reference verifier claims.

use plumbline_generators::must_refuse;
use plumbline_ir::{Pipeline, Violation};
use plumbline_reports::Kind;
use plumbline_targets::{Outcome, normalise};

use super::{Claim, Failure, Judge, Judgement, Reason, Skip, Subject, refinement};

pub(super) fn judge(judge: &Judge<'_>, subject: &Subject, pipeline: &Pipeline, outcome: Outcome) -> Judgement {
    let against_specification = || specification_violation(judge, subject, pipeline);
    match (outcome, &subject.claim) {
        (Outcome::Accepted, Claim::Breaks(violation)) => Failure::accepted(violation).into(),
        (Outcome::Accepted, Claim::WellTyped) | (Outcome::Rejected(_), Claim::Breaks(_)) => Judgement::default(),
        (Outcome::Rejected(diagnostic), Claim::WellTyped) => Failure::reported(Kind::RejectsValid, diagnostic).into(),
        (Outcome::Rejected(diagnostic), _) => Skip::new(Reason::Rejected, diagnostic.signature()).into(),
        (Outcome::Accepted, _) => {
            Skip::new(Reason::Unsupported, "the reference verifier cannot check all of it").into()
        }
        (Outcome::Compiled(output), _) => match against_specification() {
            Some(violation) => Failure::accepted(&violation).into(),
            None => refinement::judge(judge, subject, pipeline, output),
        },
        (Outcome::Refused(_), _) if against_specification().is_some() => Judgement::default(),
        (Outcome::Refused(diagnostic), _) => Skip::new(Reason::Refused, diagnostic.signature()).into(),
        (Outcome::Lacks(what), _) => Skip::new(Reason::TargetLacks, normalise(&what)).into(),
        (Outcome::Unreadable(message), _) => Skip::new(Reason::UnreadableOutput, normalise(&message)).into(),
        (Outcome::InvalidOutput(diagnostic), _) => Failure::reported(Kind::InvalidOutput, diagnostic).into(),
        (Outcome::InternalError(diagnostic), _) => Failure::reported(Kind::InternalError, diagnostic).into(),
        (Outcome::Crash(crash), _) => Failure::crashed(crash).into(),
        (Outcome::Hang(limit), _) => Failure::hung(&limit).into(),
        (Outcome::NotRun, _) => Skip::new(Reason::NotRun, "its batch was cut short").into(),
        _ => Skip::new(Reason::Unsupported, "an outcome that this version does not know").into(),
    }
}

/// The rule for which a validating pipeline has to refuse a well-typed program.
fn specification_violation(judge: &Judge<'_>, subject: &Subject, pipeline: &Pipeline) -> Option<Violation> {
    match subject.claim {
        Claim::WellTyped => must_refuse(pipeline, &judge.target.info().passes, &subject.module),
        _ => None,
    }
}
