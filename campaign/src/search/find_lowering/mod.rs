//! Looks for passes that turn the unknown ops of the user's tests into ops that the interpreter can run.

mod step;
mod usage;

use std::collections::BTreeSet;

use plumbline_generators::leads_to;
use plumbline_ir::{Pass, Pipeline};

use self::step::Step;
use self::usage::{Candidate, Usage};
use crate::Result;
use crate::input::seeds::SeedFile;
use crate::judge::{Judge, Lowerings};

/// The search for one dialect's lowering.
struct Search<'s> {
    usage: Usage<'s>,
    untried: Vec<Candidate>,
    steps: Vec<Step>,
}

impl Search<'_> {
    /// Tries passes until one is good. A pass into one of the `open` dialects waits until that one has a lowering.
    fn advance(&mut self, judge: &Judge<'_>, lowered: &BTreeSet<String>, open: &[String]) -> Result<()> {
        let is_ready = |candidate: &Candidate| !open.iter().any(|dialect| leads_to(&candidate.pass.name, dialect));
        while !self.steps.iter().any(|step| step.finishes_most(lowered))
            && let Some(next) = self.untried.iter().position(is_ready)
        {
            self.steps.extend(Step::try_out(judge, &self.usage, self.untried.remove(next))?);
        }
        Ok(())
    }

    /// The step that does most, then those that each do a part. Nothing while a better pass may yet be tried.
    fn chosen(&self, lowered: &BTreeSet<String>, is_last_chance: bool) -> Vec<&Step> {
        let (partial, general): (Vec<&Step>, Vec<&Step>) =
            self.steps.iter().filter(|step| step.will_do(lowered)).partition(|step| step.is_partial);
        // Of equals, the first that was tried.
        let best = general.into_iter().rev().max_by_key(|step| step.finished(lowered));
        if best.is_some_and(|step| step.finishes_most(lowered)) || self.untried.is_empty() || is_last_chance {
            best.into_iter().chain(partial).collect()
        } else {
            Vec::new()
        }
    }
}

/// One pipeline for all the dialects that can be lowered, directly or by way of each other.
pub(crate) fn find_lowering(judge: Judge<'_>, seeds: &[SeedFile]) -> Result<Lowerings> {
    let mut searches = Vec::new();
    for usage in Usage::of_each_dialect(seeds) {
        searches.push(Search { untried: usage.candidates(judge.target.info()), usage, steps: Vec::new() });
    }
    let (mut lowered, mut passes) = (BTreeSet::new(), Vec::<Pass>::new());
    let mut is_last_chance = false;
    loop {
        let open: Vec<String> = searches.iter().map(|search| search.usage.dialect.clone()).collect();
        let known = lowered.clone();
        for search in &mut searches {
            search.advance(&judge, &known, &open)?;
            for step in search.chosen(&known, is_last_chance) {
                lowered.insert(search.usage.dialect.clone());
                let new: Vec<Pass> = step.passes.iter().filter(|pass| !passes.contains(pass)).cloned().collect();
                // What it leaves is for the passes that are already there. Only bufferization needs them done first.
                let at = if step.bufferizes() { passes.len() } else { 0 };
                passes.splice(at..at, new);
            }
        }
        if lowered == known && is_last_chance {
            let pipelines = if passes.is_empty() { Vec::new() } else { vec![Pipeline::from(passes)] };
            return Ok(Lowerings { pipelines, dialects: Some(lowered) });
        }
        is_last_chance = lowered == known;
        searches.retain(|search| !lowered.contains(&search.usage.dialect));
    }
}
