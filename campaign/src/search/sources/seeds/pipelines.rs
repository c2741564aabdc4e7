//! Draws a pipeline for a group of variants.

use std::collections::BTreeSet;

use arbitrary::Unstructured;
use plumbline_generators::{CANONICALIZE, is_small, is_stock_op};
use plumbline_ir::{Module, Pass, PassOption, Pipeline};

use super::index::{SeedIndex, weighted, working_ops};
use super::{Block, Round};
use crate::judge::Subject;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// A `RUN` line of the programs' own file.
    OwnFile,
    /// One of a file that has one of their ops.
    OtherFile,
    /// Passes that run the hooks of any dialect: its folders, patterns, effects and interfaces.
    Generic,
    /// Any pass that stock MLIR lacks.
    OwnPass,
    /// The passes that plumbline lists for the ops that it knows.
    Listed,
}

const ORIGINS: [(Origin, usize); 5] =
    [(Origin::OwnFile, 36), (Origin::OtherFile, 24), (Origin::Generic, 16), (Origin::OwnPass, 20), (Origin::Listed, 4)];
/// Without passes of its own, a tool has only the listed ones to test.
const LISTED_WEIGHT_ON_STOCK: usize = 40;
const GENERIC: [(&str, usize); 6] =
    [(CANONICALIZE, 24), ("cse", 2), ("inline", 2), ("sccp", 2), ("loop-invariant-code-motion", 1), ("symbol-dce", 1)];
/// How much likelier a pass is if it has the name of one of the programs' dialects, and again if a test runs it.
const NAMESAKE_WEIGHT: usize = 24;
const TESTED_WEIGHT: usize = 4;
/// Words of an option that only shows something.
const SHOWING: [&str; 7] = ["print", "dump", "debug", "verbose", "log", "emit", "test"];
/// How often a pipeline of the tests is cut to a part of it, and how often it gets other options.
const PART_PERCENT: u8 = 20;
const OTHER_OPTION_PERCENT: u8 = 25;
const ATTEMPTS: usize = 8;

pub(super) struct Drawn {
    pub pipeline: Pipeline,
    pub is_given: bool,
    /// The user or a test runs it on such programs, whatever their size.
    takes_large_programs: bool,
}

impl Drawn {
    pub fn given(pipeline: Pipeline) -> Drawn {
        Drawn { pipeline, is_given: true, takes_large_programs: true }
    }

    /// A pass that unrolls or folds is slow on a large program without being wrong.
    pub fn suits(&self, module: &Module) -> bool {
        self.takes_large_programs || is_small(module)
    }
}

/// A pipeline that has wasted much work is mostly drawn again.
pub(super) fn draw(block: &Block<'_>, round: &mut Round<'_>, own: &[Pipeline], subjects: &[Subject]) -> Drawn {
    let (index, target) = (&block.campaign.seed_index, block.campaign.judge.target);
    let modules: Vec<&Module> = subjects.iter().map(|subject| &subject.module).collect();
    let ops: BTreeSet<&str> = modules.iter().copied().flat_map(working_ops).collect();
    let mut origins = ORIGINS.to_vec();
    if !index.has_own {
        origins.push((Origin::Listed, LISTED_WEIGHT_ON_STOCK));
    }
    let listed = |u: &mut Unstructured<'_>| {
        block.campaign.menu.pipeline(u, &modules, None, 0, &|pass| block.feedback.pass_weight(pass))
    };
    for _ in 0..ATTEMPTS {
        let origin = weighted(&mut round.u, &origins).unwrap_or(Origin::Listed);
        let drawn = match origin {
            Origin::OwnFile => round.u.choose(own).ok().cloned(),
            Origin::OtherFile => of_another_file(index, &mut round.u, &ops),
            Origin::Generic => weighted(&mut round.u, &GENERIC).map(|name| vec![Pass::new(name, "")].into()),
            Origin::OwnPass => own_pass(index, &mut round.u, &ops, modules.first().copied()),
            Origin::Listed => Some(listed(&mut round.u)),
        };
        let Some(mut pipeline) = drawn.filter(|pipeline| !pipeline.is_empty()) else { continue };
        if !matches!(origin, Origin::Generic | Origin::Listed) {
            vary(block, round, &mut pipeline);
        }
        let weight = pipeline.passes.iter().map(|pass| block.feedback.pass_weight(&pass.name)).min().unwrap_or(100);
        let is_offered = pipeline.passes.iter().all(|pass| target.info().passes.contains_key(&pass.name));
        if round.chance(weight.min(100) as u8) && is_offered && target.check_pipeline(&pipeline).is_ok() {
            return Drawn { takes_large_programs: own.contains(&pipeline), pipeline, is_given: false };
        }
    }
    Drawn { pipeline: listed(&mut round.u), is_given: false, takes_large_programs: false }
}

/// By an op that few pipelines have met, since that says most about which passes suit the programs.
fn of_another_file(index: &SeedIndex, u: &mut Unstructured<'_>, ops: &BTreeSet<&str>) -> Option<Pipeline> {
    let known = ops.iter().filter_map(|op| index.pipelines_by_op.get(*op));
    let choices: Vec<_> = known.map(|pipelines| (pipelines, 1000 / (10 + pipelines.len()) + 1)).collect();
    let pipelines = weighted(u, &choices)?;
    u.choose(pipelines).ok().cloned()
}

fn own_pass(
    index: &SeedIndex,
    u: &mut Unstructured<'_>,
    ops: &BTreeSet<&str>,
    program: Option<&Module>,
) -> Option<Pipeline> {
    let own = ops.iter().filter(|op| !is_stock_op(op));
    let dialects: BTreeSet<String> = own.filter_map(|op| op.split('.').next()).map(|it| it.replace('_', "-")).collect();
    let weight = |name: &String| {
        let source = name.split("-to-").next().unwrap_or(name);
        let namesake = if dialects.iter().any(|dialect| source.contains(dialect)) { NAMESAKE_WEIGHT } else { 1 };
        namesake * if index.forms.contains_key(name) { TESTED_WEIGHT } else { 1 }
    };
    let name = weighted(u, &index.own_passes.iter().map(|name| (name, weight(name))).collect::<Vec<_>>())?;
    if let Some(form) = index.forms.get(name).and_then(|forms| u.choose(forms).ok()) {
        return Some(vec![form.clone()].into());
    }
    // Left to itself, a pass over any function is run on those of `func` alone.
    let (mut pass, function) = (Pass::new(name, ""), program?.ops.first()?);
    if function.is_function() && function.kind().is_none() && u.arbitrary().unwrap_or(false) {
        pass.anchor = Some(vec![function.name().to_owned()]);
    }
    Some(vec![pass].into())
}

/// At times takes a part of the pipeline, and at times sets an option as another test does, or flips a switch.
fn vary(block: &Block<'_>, round: &mut Round<'_>, pipeline: &mut Pipeline) {
    if round.chance(PART_PERCENT) {
        let start = round.u.choose_index(pipeline.passes.len()).unwrap_or(0);
        let length = 1 + round.u.choose_index(pipeline.passes.len() - start).unwrap_or(0);
        pipeline.passes = pipeline.passes[start..start + length].to_vec();
    }
    let at = round.u.choose_index(pipeline.passes.len()).unwrap_or(0);
    if let Some(pass) = pipeline.passes.get_mut(at)
        && round.chance(OTHER_OPTION_PERCENT)
        && let Some(options) = other_options(block, &mut round.u, pass)
    {
        pass.options = options.as_str().into();
    }
}

/// A number that no test has may be nonsense, such as a tile size of 0, so numbers come from the tests alone.
fn other_options(block: &Block<'_>, u: &mut Unstructured<'_>, pass: &Pass) -> Option<String> {
    let offered = block.campaign.judge.target.info().passes.get(&pass.name)?;
    let name = *u.choose(&offered.iter().collect::<Vec<_>>()).ok()?;
    let forms = block.campaign.seed_index.forms.get(&pass.name).into_iter().flatten();
    let mut values: Vec<&str> = forms.filter_map(|form| form.options.get(name)).collect();
    if is_switch(block, pass, name) && !name.split('-').any(|word| SHOWING.contains(&word)) {
        values = vec!["true", "false"];
    }
    let written = |option: &PassOption| match &option.value {
        Some(value) => format!("{}={value}", option.name),
        None => option.name.clone(),
    };
    let mut options: Vec<String> = pass.options.iter().filter(|option| option.name != *name).map(written).collect();
    options.push(format!("{name}={}", u.choose(&values).ok()?));
    Some(options.join(" "))
}

/// A switch takes `true`, and unlike a string it does not take just any word.
fn is_switch(block: &Block<'_>, pass: &Pass, option: &str) -> bool {
    let takes = |value: &str| {
        let mut pass = pass.clone();
        pass.options = format!("{option}={value}").as_str().into();
        block.campaign.judge.target.check_pipeline(&vec![pass].into()).is_ok()
    };
    takes("true") && !takes("perhaps")
}
