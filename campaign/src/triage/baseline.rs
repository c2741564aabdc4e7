//! `--baseline`: another compiler, whose bugs are not reported.

use std::sync::Arc;

use plumbline_ir::Pipeline;
use plumbline_targets::{Target, TargetError};

use super::Failing;
use super::confirm::judge_again;
use crate::Result;
use crate::judge::{Judge, Judgement, Route, Subject};

pub(crate) struct Baseline(pub Arc<dyn Target>);

impl Baseline {
    /// `judge`, but of the baseline. `None` if that lacks one of the passes, or an option.
    fn judge<'j>(&'j self, judge: Judge<'j>, pipeline: &Pipeline) -> Result<Option<Judge<'j>>> {
        match self.0.check_pipeline(pipeline) {
            Ok(()) => Ok(Some(judge.of(&*self.0))),
            Err(TargetError::Usage(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// For each failed case: whether the baseline fails on it too. Only the kind of failure has to agree, because
    /// messages and stack frames differ between builds.
    pub fn shares(&self, judge: Judge<'_>, failed: &[(&Subject, &Judgement)], route: Route<'_>) -> Result<Vec<bool>> {
        let subjects: Vec<Subject> = failed.iter().map(|&(subject, _)| subject.clone()).collect();
        let Some(judge) = self.judge(judge, route.pipeline())? else { return Ok(vec![false; failed.len()]) };
        let theirs = judge.all(&subjects, route)?;
        let kind = |judgement: &Judgement| judgement.failures.first().map(|failure| failure.kind);
        Ok(failed.iter().zip(&theirs).map(|((_, ours), theirs)| kind(ours) == kind(theirs)).collect())
    }

    /// The same for a reduced case, which may have lost the op or the pass that the baseline could not take.
    pub fn shows(&self, judge: Judge<'_>, reduced: &Failing) -> Result<bool> {
        let Some(judge) = self.judge(judge.holding_every_pass(), &reduced.case.pipeline)? else { return Ok(false) };
        let theirs = judge_again(judge, std::slice::from_ref(&reduced.case), &reduced.failure)?;
        Ok(theirs.iter().flat_map(|judgement| &judgement.failures).any(|failure| failure.kind == reduced.failure.kind))
    }
}
