//! Looks for passes that turn the unknown ops of the user's tests into ops that the interpreter can run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use plumbline_generators::{is_test_pass, lowering_rank};
use plumbline_ir::adapters::{looks_constant, unknown_dialects};
use plumbline_ir::{Module, Pass, Pipeline};

use crate::Result;
use crate::input::seeds::SeedFile;
use crate::judge::{Judge, Lowerings, reprint};

/// How many of a dialect's programs each of how many passes is tried on.
const SAMPLES: usize = 12;
const CANDIDATES: usize = 14;

/// A pass that rids programs of one dialect.
struct Step {
    dialect: String,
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
}

impl<'s> Usage<'s> {
    /// Programs with few other dialects, spread over the files.
    fn sample(&self) -> Vec<&'s Module> {
        let fewest = self.programs.iter().map(|&(dialects, _)| dialects).min().unwrap_or(0);
        let plain: Vec<_> = self.programs.iter().filter(|&&(dialects, _)| dialects <= fewest + 1).collect();
        plain.iter().step_by(plain.len().div_ceil(SAMPLES).max(1)).map(|&&(_, program)| program).collect()
    }

    /// The likeliest by their names. A pass comes with the options that a test gives it.
    fn candidates(&self, judge: &Judge<'_>, dialect: &str) -> Vec<Pass> {
        let mut by_name = BTreeMap::new();
        for name in judge.target.info().passes.keys().filter(|name| !is_test_pass(name)) {
            let tested = self.passes.iter().find(|pass| pass.name == *name);
            if let Some(rank) = lowering_rank(name, dialect, tested.is_some()) {
                by_name.insert((Reverse(rank), name), tested.map_or_else(|| Pass::new(name, ""), |&pass| pass.clone()));
            }
        }
        let can_run = |pass: &Pass| judge.target.check_pipeline(&vec![pass.clone()].into()).is_ok();
        by_name.into_values().filter(can_run).take(CANDIDATES).collect()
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
    let outputs = reprint::outputs(judge, sample, &vec![pass.clone()].into())?;
    let (mut left, mut overreaches) = (Vec::new(), 0);
    for (before, after) in sample.iter().zip(outputs) {
        let Some(after) = after else { continue };
        let unknown = unknown_dialects(&after);
        if touches_known_ops(before, &after) {
            overreaches += 1;
        } else if !unknown.contains(dialect) && gives_a_meaning(before, &after) {
            left.push(unknown);
        }
    }
    Ok((left.len() > 2 * overreaches).then(|| Step { dialect: dialect.to_owned(), pass, left }))
}

/// One pipeline for all the dialects that can be lowered, directly or by way of each other.
pub(crate) fn find_lowering(judge: Judge<'_>, seeds: &[SeedFile]) -> Result<Lowerings> {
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
            usages.entry(dialect).or_default().passes.extend(file.pipelines.iter().flat_map(|it| &it.passes));
        }
    }
    let mut steps = Vec::new();
    for (dialect, usage) in &usages {
        let sample = usage.sample();
        for pass in usage.candidates(&judge, dialect) {
            let Some(step) = try_step(&judge, dialect, pass, &sample)? else { continue };
            let is_enough = 2 * step.left.iter().filter(|left| left.is_empty()).count() > sample.len();
            steps.push(step);
            if is_enough {
                break;
            }
        }
    }
    let (mut lowered, mut passes) = (BTreeSet::new(), Vec::<Pass>::new());
    loop {
        let finished = |step: &Step| step.left.iter().filter(|left| left.is_subset(&lowered)).count();
        let open = steps.iter().rev().filter(|step| !lowered.contains(&step.dialect) && finished(step) > 0);
        let Some(step) = open.max_by_key(|step| finished(step)) else { break };
        lowered.insert(step.dialect.clone());
        // What it leaves is for the passes that are already there.
        if !passes.contains(&step.pass) {
            passes.insert(0, step.pass.clone());
        }
    }
    let pipelines = if passes.is_empty() { Vec::new() } else { vec![Pipeline::from(passes)] };
    Ok(Lowerings { pipelines, dialects: Some(lowered) })
}
