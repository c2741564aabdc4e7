//! Looks for passes that turn the unknown ops of the user's tests into ops that the interpreter can run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use plumbline_generators::{is_test_pass, leads_to, lowering_rank};
use plumbline_ir::adapters::{looks_constant, unknown_dialects};
use plumbline_ir::{Module, Pass, Pipeline};

use crate::Result;
use crate::input::seeds::SeedFile;
use crate::judge::{Judge, Lowerings, reprint};

/// A pass is tried on this many of a dialect's programs, if it does something for one of the first few.
const SAMPLES: usize = 12;
const PROBES: usize = 3;
/// The most passes that are tried for one dialect.
const CANDIDATES: usize = 24;

/// A pass that rids programs of one dialect.
struct Step {
    pass: Pass,
    /// For each program that it did so for: the unknown dialects that were left.
    left: Vec<BTreeSet<String>>,
}

/// The programs of one dialect, and the passes that their files run.
#[derive(Default)]
struct Usage<'s> {
    /// Each with how many unknown dialects it has.
    programs: Vec<(usize, &'s Module)>,
    passes: Vec<&'s Pass>,
    files: usize,
}

impl<'s> Usage<'s> {
    /// Of the programs with few other dialects, the smaller ones.
    fn sample(&self) -> Vec<&'s Module> {
        let fewest = self.programs.iter().map(|&(dialects, _)| dialects).min().unwrap_or(0);
        let mut plain: Vec<_> = self.programs.iter().filter(|&&(dialects, _)| dialects <= fewest + 1).collect();
        plain.sort_by_cached_key(|(_, program)| program.counted_ops().len());
        plain.retain(|(_, program)| !program.counted_ops().is_empty());
        plain.truncate(SAMPLES.max(plain.len() * 3 / 4));
        plain.iter().step_by(plain.len().div_ceil(SAMPLES).max(1)).map(|&&(_, program)| program).collect()
    }

    /// The likeliest by their names. A pass comes with the options that a test gives it.
    fn candidates(&self, judge: &Judge<'_>, dialect: &str) -> Vec<Pass> {
        let mut ranked = Vec::new();
        for name in judge.target.info().passes.keys().filter(|name| !is_test_pass(name)) {
            let tested: Vec<&Pass> = self.passes.iter().copied().filter(|pass| pass.name == *name).collect();
            if let Some(rank) = lowering_rank(name, dialect, tested.len(), self.files) {
                ranked.push((Reverse(rank), tested.first().map_or_else(|| Pass::new(name, ""), |&pass| pass.clone())));
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, pass)| pass).take(CANDIDATES).collect()
    }
}

/// How often each known op that computes something is there.
fn known_ops(module: &Module) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for op in module.counted_ops().into_iter().filter(|op| op.kind().is_some()) {
        *counts.entry(op.name()).or_default() += 1;
    }
    counts
}

/// Whether the pass put something in the place of the unknown ops. One that only drops them, as it may a hint, does not
/// say what they promised.
fn gives_a_meaning(before: &Module, after: &Module) -> bool {
    let (old, mut opens_a_region) = (before.op_names(), false);
    before.walk(&mut |op| opens_a_region |= op.kind().is_none() && !op.is_function() && !op.regions.is_empty());
    opens_a_region || after.counted_ops().iter().any(|op| !looks_constant(op) && !old.contains(op.name()))
}

/// Whether the pass also replaced known ops, whose meaning it may then have changed.
fn touches_known_ops(before: &Module, after: &Module) -> bool {
    let mut live = before.clone();
    live.remove_dead_ops();
    let left = known_ops(after);
    known_ops(&live).into_keys().any(|name| !left.contains_key(name))
}

fn try_step(judge: &Judge<'_>, dialect: &str, pass: Pass, sample: &[&Module]) -> Result<Option<Step>> {
    let pipeline = Pipeline::from(vec![pass.clone()]);
    if judge.target.check_pipeline(&pipeline).is_err() {
        return Ok(None);
    }
    let probes: Vec<&Module> = sample.iter().copied().step_by(sample.len().div_ceil(PROBES).max(1)).collect();
    let is_rid = |output: &Module| !unknown_dialects(output).contains(dialect);
    if !reprint::outputs(judge, &probes, &pipeline)?.iter().flatten().any(is_rid) {
        return Ok(None);
    }
    let (mut left, mut overreaches) = (Vec::new(), 0);
    for (before, after) in sample.iter().zip(reprint::outputs(judge, sample, &pipeline)?) {
        match after {
            Some(after) if touches_known_ops(before, &after) => overreaches += 1,
            Some(after) if is_rid(&after) && gives_a_meaning(before, &after) => left.push(unknown_dialects(&after)),
            _ => {}
        }
    }
    Ok((left.len() > 3 * overreaches).then(|| Step { pass, left }))
}

/// The search for one dialect's lowering.
struct Search<'s> {
    dialect: String,
    sample: Vec<&'s Module>,
    untried: Vec<Pass>,
    steps: Vec<Step>,
}

impl Search<'_> {
    /// Tries passes until one is good. A pass into one of the `open` dialects waits until that one has a lowering.
    fn advance(&mut self, judge: &Judge<'_>, lowered: &BTreeSet<String>, open: &[String]) -> Result<()> {
        let is_ready = |pass: &Pass| !open.iter().any(|dialect| leads_to(&pass.name, dialect));
        while self.steps.iter().all(|step| 2 * step.finished(lowered) <= self.sample.len())
            && let Some(next) = self.untried.iter().position(is_ready)
        {
            self.steps.extend(try_step(judge, &self.dialect, self.untried.remove(next), &self.sample)?);
        }
        Ok(())
    }

    fn best(&self, lowered: &BTreeSet<String>) -> Option<&Step> {
        self.steps.iter().rev().filter(|step| step.finished(lowered) > 0).max_by_key(|step| step.finished(lowered))
    }
}

impl Step {
    /// How many programs it leaves with nothing but the `lowered` dialects.
    fn finished(&self, lowered: &BTreeSet<String>) -> usize {
        self.left.iter().filter(|left| left.is_subset(lowered)).count()
    }
}

fn usages(seeds: &[SeedFile]) -> BTreeMap<String, Usage<'_>> {
    let mut usages = BTreeMap::<String, Usage<'_>>::new();
    for file in seeds {
        let mut in_file = BTreeSet::new();
        for program in &file.programs {
            let dialects = unknown_dialects(program);
            for dialect in &dialects {
                usages.entry(dialect.clone()).or_default().programs.push((dialects.len(), program));
            }
            in_file.extend(dialects);
        }
        for dialect in in_file {
            let usage = usages.entry(dialect).or_default();
            usage.passes.extend(file.pipelines.iter().flat_map(|it| &it.passes));
            usage.files += 1;
        }
    }
    usages
}

/// One pipeline for all the dialects that can be lowered, directly or by way of each other.
pub(crate) fn find_lowering(judge: Judge<'_>, seeds: &[SeedFile]) -> Result<Lowerings> {
    let mut searches = Vec::new();
    for (dialect, usage) in usages(seeds) {
        let untried = usage.candidates(&judge, &dialect);
        searches.push(Search { dialect, sample: usage.sample(), untried, steps: Vec::new() });
    }
    let (mut lowered, mut passes) = (BTreeSet::new(), Vec::<Pass>::new());
    loop {
        let open: Vec<String> = searches.iter().map(|search| search.dialect.clone()).collect();
        let known = lowered.clone();
        for search in &mut searches {
            search.advance(&judge, &known, &open)?;
            let Some(step) = search.best(&known) else { continue };
            lowered.insert(search.dialect.clone());
            // What it leaves is for the passes that are already there.
            if !passes.contains(&step.pass) {
                passes.insert(0, step.pass.clone());
            }
        }
        if lowered == known {
            let pipelines = if passes.is_empty() { Vec::new() } else { vec![Pipeline::from(passes)] };
            return Ok(Lowerings { pipelines, dialects: Some(lowered) });
        }
        searches.retain(|search| !lowered.contains(&search.dialect));
    }
}
