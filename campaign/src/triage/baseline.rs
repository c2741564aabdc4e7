//! Another build of the compiler, such as the one that `--baseline` names, and whether it has a bug too.

use std::sync::Arc;

use plumbline_ir::Pipeline;
use plumbline_reports::Kind;
use plumbline_targets::{Speed, Target, TargetError};

use super::Failing;
use super::confirm::judge_again;
use super::reproducer::crashes_afresh;
use crate::Result;
use crate::judge::{Failure, Judge, Judgement, Reason, Route, Subject};

pub(crate) struct Baseline(pub Arc<dyn Target>);

/// What another build does with a failing case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Fails,
    Passes,
    /// There is no such build, or it lacks an op or a pass.
    Unknown,
}

/// Only the kind of failure has to agree, because messages and stack frames differ between builds. And a pass that
/// breaks IR crashes, hangs or is caught by the verifier as chance has it.
fn presence(ours: &Failure, theirs: &Judgement) -> Presence {
    let breaks = |kind| matches!(kind, Kind::Crash | Kind::InvalidOutput | Kind::Hang);
    let is_alike = |other: &Failure| other.kind == ours.kind || (breaks(other.kind) && breaks(ours.kind));
    let is_sound = |reason: Reason| ours.wrong.is_none() && (reason.is_about_results() || reason == Reason::Refused);
    if theirs.failures.iter().any(is_alike) {
        Presence::Fails
    } else if theirs.failures.is_empty() && theirs.skip.as_ref().is_none_or(|skip| is_sound(skip.reason)) {
        Presence::Passes
    } else {
        Presence::Unknown
    }
}

impl Baseline {
    /// `judge`, but of the baseline. `None` if that lacks one of the passes, or an option.
    fn judge<'j>(&'j self, judge: Judge<'j>, pipeline: &Pipeline) -> Result<Option<Judge<'j>>> {
        match self.0.check_pipeline(pipeline) {
            Ok(()) => Ok(Some(judge.of(&*self.0))),
            Err(TargetError::Usage(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// For the first failure of each failed case of a batch.
    pub fn shares(
        &self,
        judge: Judge<'_>,
        failed: &[(&Subject, &Judgement)],
        route: Route<'_>,
    ) -> Result<Vec<Presence>> {
        let subjects: Vec<Subject> = failed.iter().map(|&(subject, _)| subject.clone()).collect();
        let Some(judge) = self.judge(judge, route.pipeline())? else {
            return Ok(vec![Presence::Unknown; failed.len()]);
        };
        let of_first =
            |ours: &Judgement, theirs| ours.failures.first().map_or(Presence::Unknown, |it| presence(it, theirs));
        Ok(failed.iter().zip(&judge.all(&subjects, route)?).map(|((_, ours), theirs)| of_first(ours, theirs)).collect())
    }

    /// The same for a reduced case, which may have lost the op or the pass that the baseline could not take.
    pub fn shows(&self, judge: Judge<'_>, Failing { case, failure }: &Failing) -> Result<Presence> {
        let Some(judge) = self.judge(judge.holding_every_pass(), &case.pipeline)? else { return Ok(Presence::Unknown) };
        // A case that takes about as long as the limit is no regression.
        let judge = if failure.kind == Kind::Hang { judge.within(judge.timeout / 2) } else { judge };
        let theirs = judge_again(judge, std::slice::from_ref(case), failure)?.pop().unwrap_or_default();
        Ok(presence(failure, &theirs))
    }

    /// As [`Baseline::shows`], where a job fails on the answer.
    pub fn shows_at_all(&self, judge: Judge<'_>, failing: &Failing) -> Result<Presence> {
        let (presence, Failing { case, failure }, info) = (self.shows(judge, failing)?, failing, self.0.info());
        if presence != Presence::Passes || failure.kind == Kind::Hang || info.speed == Speed::Slow {
            return Ok(presence);
        }
        if failure.kind != Kind::Crash || info.tool.is_none() {
            return self.shows(judge, failing);
        }
        let crashes = crashes_afresh(judge.of(&*self.0), &case.module, &case.pipeline)?;
        Ok(if crashes { Presence::Fails } else { Presence::Passes })
    }
}
