//! Draws pipelines from the passes that a target has, to suit the ops that a group of programs still holds.

use std::collections::{BTreeMap, BTreeSet};

use arbitrary::Unstructured;
use plumbline_ir::{Dialect, Module, OpKind, Pass, Pipeline};

use super::{PassDef, PassScheduler, is_test_pass, rows, table};
use crate::draw::Draw;
use crate::{Generator, Profile, config};

#[derive(Clone)]
pub struct PassMenu {
    options: BTreeMap<String, BTreeSet<String>>,
    listed: Vec<&'static PassDef>,
    /// The target's other passes that have a dialect in their name, each with that dialect.
    unlisted: Vec<(String, Dialect)>,
}

/// A listed pass, chosen before the programs so that they can be made to suit it.
#[derive(Clone, Copy)]
pub struct Focus(&'static PassDef);

fn generated_ops(generator: &Generator) -> Vec<OpKind> {
    let ops = generator.selection.dialects.iter().flat_map(|dialect| dialect.ops());
    ops.filter(|&op| generator.spelling.has(op) && crate::dialects::recipe(op).weight() > 0).collect()
}

/// A profile that is rich in the ops that the pass looks for.
fn aimed_at(u: &mut Unstructured<'_>, generator: &Generator, def: Option<&PassDef>) -> Profile {
    let mut ops = generated_ops(generator);
    ops.retain(|op| def.is_some_and(|def| def.is_choosy() && def.wants(op.name())));
    let profile = Profile::new(u, &generator.selection, &generator.spelling, &ops);
    let profile = profile.without(def.map_or(&[], |def| def.avoids));
    if def.is_some_and(|def| def.follows_data_flow) && u.chance(config::RANGE_PROFILE_PERCENT) {
        profile.for_ranges()
    } else {
        profile
    }
}

impl PassMenu {
    /// `passes` are the target's, each with the names of its options.
    pub fn new(passes: &BTreeMap<String, BTreeSet<String>>) -> PassMenu {
        let has = |pass: &str| passes.contains_key(pass.split('{').next().unwrap_or(pass));
        let listed = table().iter().filter(|def| has(def.name) && def.after.iter().all(|pass| has(pass))).collect();
        let unlisted = passes.keys().filter(|name| rows(name).next().is_none() && !is_test_pass(name));
        let input_dialect = |name: &String| {
            let source = name.split("-to-").next()?;
            Some((name.clone(), source.split('-').find_map(Dialect::named)?))
        };
        PassMenu { options: passes.clone(), listed, unlisted: unlisted.filter_map(input_dialect).collect() }
    }

    /// A profile and, half of the time, a pass that it was made for.
    pub fn profile(
        &self,
        u: &mut Unstructured<'_>,
        generator: &Generator,
        scheduler: &mut PassScheduler,
    ) -> (Profile, Option<Focus>) {
        let ops = generated_ops(generator);
        let relevant = self.listed.iter().filter(|def| def.weight > 0 && ops.iter().any(|op| def.wants(op.name())));
        let (defs, weights): (Vec<&PassDef>, Vec<usize>) = relevant.map(|&def| (def, def.weight)).unzip();
        let focus =
            if u.chance(config::FOCUS_PERCENT) { scheduler.next(u, &weights).map(|turn| defs[turn]) } else { None };
        (aimed_at(u, generator, focus), focus.map(Focus))
    }

    /// A profile for more programs to run under a pipeline.
    pub fn profile_for(&self, u: &mut Unstructured<'_>, generator: &Generator, pipeline: &Pipeline) -> Profile {
        // The passes before a lowering only clear its way.
        let defs: Vec<&PassDef> = pipeline.passes.iter().flat_map(|pass| rows(&pass.name)).collect();
        let last = defs.last().copied().filter(|def| def.lowers);
        let first = defs.first().copied().filter(|def| def.is_choosy() && u.chance(config::FIRST_PASS_PERCENT));
        let def = last.or(first).or_else(|| u.any_of(&defs).copied());
        defs.iter().fold(aimed_at(u, generator, def), |profile, def| profile.without(def.avoids))
    }

    /// Up to three passes. `depth` says how many pipelines the programs have been through: the more, the likelier a
    /// lowering. `scale` gives each pass's weight in percent of its usual one.
    pub fn pipeline(
        &self,
        u: &mut Unstructured<'_>,
        programs: &[&Module],
        focus: Option<Focus>,
        depth: usize,
        scale: &dyn Fn(&str) -> usize,
    ) -> Pipeline {
        let names: Vec<BTreeSet<&str>> =
            programs.iter().take(config::PROGRAMS_SAMPLED).map(|program| program.op_names()).collect();
        let percent_with = |wants: &dyn Fn(&str) -> bool| {
            100 * names.iter().filter(|ops| ops.iter().any(|op| wants(op))).count() / names.len().max(1)
        };
        let weigh = |def: &&'static PassDef| {
            let boost = if def.lowers && depth > 0 { config::LOWERING_BOOST } else { 1 };
            // A pass that suits few programs gets its turns as a focus, when the programs are made to suit it.
            let suited = programs.iter().take(config::PROGRAMS_SAMPLED).all(|program| (def.suits)(program));
            let percent = if suited { percent_with(&|op| def.wants(op)) } else { 0 };
            (*def, def.weight * boost * percent * scale(def.name))
        };
        let choices: Vec<_> = self.listed.iter().map(weigh).filter(|(_, weight)| *weight > 0).collect();
        if focus.is_none() && u.chance(config::UNLISTED_PASS_PERCENT) {
            let weigh = |(name, dialect): &(String, Dialect)| {
                percent_with(&|op| op.split('.').next() == Some(dialect.name())) * scale(name)
            };
            let choices: Vec<_> = self.unlisted.iter().map(|entry| (&entry.0, weigh(entry))).collect();
            if let Some(name) = u.weighted(&choices) {
                return vec![Pass::new(name, "")].into();
            }
        }
        let focus = focus.map(|focus| focus.0).filter(|def| u.chance(scale(def.name)));
        let Some(main) = focus.or_else(|| u.weighted(&choices).copied()) else { return Pipeline::default() };
        // A lowering comes last, so that a stage the interpreter cannot run hides as little as possible.
        let tidy: Vec<_> =
            choices.into_iter().filter(|(def, _)| !def.lowers && !def.alone && def.name != main.name).collect();
        let extra = if main.alone { 0 } else { u.one_of(config::EXTRA_PASSES) };
        let mut defs: Vec<&PassDef> = (0..extra).filter_map(|_| u.weighted(&tidy).copied()).collect();
        defs.insert(if main.lowers { defs.len() } else { 0 }, main);
        defs.into_iter().flat_map(|def| self.instantiate(u, def)).collect::<Vec<_>>().into()
    }

    /// A listed pass with options from its table, after the passes that it needs. `None` if it is never to be drawn.
    pub fn listed(&self, u: &mut Unstructured<'_>, name: &str) -> Option<Pipeline> {
        let rows: Vec<_> = self.listed.iter().filter(|def| def.name == name).map(|&def| (def, def.weight)).collect();
        let def = u.weighted(&rows)?;
        Some(self.instantiate(u, def).into())
    }

    fn instantiate(&self, u: &mut Unstructured<'_>, def: &PassDef) -> Vec<Pass> {
        let mut passes: Vec<Pass> = def
            .after
            .iter()
            .filter_map(|text| text.parse::<Pipeline>().ok())
            .flat_map(|before| before.passes)
            .collect();
        let mut options = Vec::new();
        for option in def.options.iter().filter(|option| self.options[def.name].contains(option.name)) {
            if let Some(value) = u.any_of(option.values)
                && (option.required || u.chance(config::OPTION_PERCENT))
            {
                options.push(format!("{}={value}", option.name));
            }
        }
        passes.push(Pass::new(def.name, &options.join(" ")));
        passes
    }

    /// The pass that a pipeline was drawn for: a lowering comes last, and any other first.
    pub fn main_pass(pipeline: &Pipeline) -> Option<&Pass> {
        if PassMenu::lowers(pipeline) { pipeline.passes.last() } else { pipeline.passes.first() }
    }

    /// Whether each pass may be given this program.
    pub fn suits(pipeline: &Pipeline, program: &Module) -> bool {
        pipeline.passes.iter().flat_map(|pass| rows(&pass.name)).all(|def| (def.suits)(program))
    }

    /// Whether the pipeline takes a step towards machine code.
    pub fn lowers(pipeline: &Pipeline) -> bool {
        pipeline.passes.iter().flat_map(|pass| rows(&pass.name)).any(|def| def.lowers)
    }
}
