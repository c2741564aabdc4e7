//! Tries out whether a pass gives one dialect's ops a meaning.

use std::collections::BTreeSet;

use plumbline_generators::{Likelihood, bufferization};
use plumbline_ir::adapters::{looks_constant, unknown_dialects};
use plumbline_ir::{Module, Pass, Pipeline};

use super::usage::{Candidate, Usage};
use crate::Result;
use crate::judge::{Judge, reprint};

/// So many programs show whether the whole sample is worth a run.
const PROBES: usize = 3;

/// A pass that rids programs of one dialect, perhaps after bufferization.
pub(super) struct Step {
    pub passes: Vec<Pass>,
    likelihood: Likelihood,
    /// It did nothing for a general sample, so these are the results on its own tests.
    pub is_partial: bool,
    tried: usize,
    /// For each program that it did so for: the unknown dialects that were left.
    left: Vec<BTreeSet<String>>,
}

/// Whether the pass put something in the place of the unknown ops. One that only drops them, as it may a hint, does not
/// say what they promised.
fn gives_a_meaning(before: &Module, after: &Module) -> bool {
    let (old, mut opens_a_region) = (before.op_names(), false);
    before.walk(&mut |op| opens_a_region |= op.kind().is_none() && !op.results.is_empty() && !op.regions.is_empty());
    opens_a_region || after.counted_ops().iter().any(|op| !looks_constant(op) && !old.contains(op.name()))
}

/// Whether the pass also replaced known ops, whose meaning it may then have changed.
fn touches_known_ops(before: &Module, after: &Module) -> bool {
    let (mut live, left) = (before.clone(), after.op_names());
    live.remove_dead_ops();
    live.counted_ops().into_iter().any(|op| op.kind().is_some() && !left.contains(op.name()))
}

impl Step {
    /// `None` if it does nothing for the dialect, or too much besides.
    pub fn try_out(judge: &Judge<'_>, usage: &Usage<'_>, candidate: Candidate) -> Result<Option<Step>> {
        let (sample, tests) = (usage.sample(), usage.tests_of(&candidate.pass));
        let mut step = Step {
            passes: vec![candidate.pass],
            likelihood: candidate.likelihood,
            is_partial: false,
            tried: 0,
            left: Vec::new(),
        };
        // A pass that is named as a lowering may take only some forms, and its own tests have those.
        let is_named = step.likelihood > Likelihood::NamesDialect;
        let probed = if is_named && !tests.is_empty() { &tests } else { &sample };
        let probes: Vec<Module> = probed.iter().step_by(probed.len().div_ceil(PROBES).max(1)).cloned().collect();
        if !step.run(judge, &usage.dialect, &probes)? {
            return Ok(None);
        }
        if !step.run(judge, &usage.dialect, &sample)? && !is_named {
            return Ok(None);
        }
        if is_named && 2 * step.left.len() <= step.tried {
            let mut on_buffers =
                Step { passes: [bufferization(), step.passes.clone()].concat(), left: Vec::new(), ..step };
            if on_buffers.run(judge, &usage.dialect, &sample)? && on_buffers.left.len() > step.left.len() {
                return Ok(Some(on_buffers));
            }
        }
        step.is_partial = step.left.is_empty();
        if step.is_partial && !step.run(judge, &usage.dialect, probed)? {
            return Ok(None);
        }
        Ok(Some(step))
    }

    /// Records what it makes of these programs, and says whether that is of any use.
    fn run(&mut self, judge: &Judge<'_>, dialect: &str, programs: &[Module]) -> Result<bool> {
        let pipeline = Pipeline::from(self.passes.clone());
        (self.tried, self.left) = (programs.len(), Vec::new());
        if judge.target.check_pipeline(&pipeline).is_err() {
            return Ok(false);
        }
        let mut overreaches = 0;
        for (before, after) in programs.iter().zip(reprint::outputs(judge, &Vec::from_iter(programs), &pipeline)?) {
            let Some(after) = after else { continue };
            let left = unknown_dialects(&after);
            if !self.bufferizes() && touches_known_ops(before, &after) {
                overreaches += 1;
            } else if !left.contains(dialect) && gives_a_meaning(before, &after) {
                self.left.push(left);
            }
        }
        if self.left.len() <= 3 * overreaches {
            self.left.clear();
        }
        Ok(!self.left.is_empty())
    }

    pub fn bufferizes(&self) -> bool {
        self.passes.len() > 1
    }

    /// How many programs it leaves with nothing but the `lowered` dialects.
    pub fn finished(&self, lowered: &BTreeSet<String>) -> usize {
        self.left.iter().filter(|left| left.is_subset(lowered)).count()
    }

    pub fn finishes_most(&self, lowered: &BTreeSet<String>) -> bool {
        !self.is_partial && 2 * self.finished(lowered) > self.tried
    }

    /// A pass that is not named as a lowering may only be an optimisation that removes a few ops.
    pub fn will_do(&self, lowered: &BTreeSet<String>) -> bool {
        self.finished(lowered) > 0 && (self.likelihood > Likelihood::NamesDialect || 2 * self.left.len() > self.tried)
    }
}
