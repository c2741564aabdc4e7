//! Transform schedules for generated payloads, and what their steps may assume.
//!
//! A generated schedule has one step. What the compiler makes of the payload is the payload of the next, so each step
//! is drawn for the ops that are really there, and is judged on its own.

mod loops;
mod nests;
mod patterns;
pub(crate) mod payloads;
mod preconditions;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use arbitrary::Unstructured;
use plumbline_ir::dialects::linalg::{Linalg, Nest};
use plumbline_ir::{Attr, Module, Op, OpKind, Value, ValueId, schedule};

pub use self::preconditions::{steps_with_preconditions, unmet_by_program, unmet_by_targets};
use crate::draw::Draw;
use crate::{Generator, Profile, config};

/// A payload op, as a step may see it.
struct Site<'m> {
    op: &'m Op,
    /// The ops around it, outermost first.
    parents: Vec<&'m Op>,
    /// Every op of the payload, parents first.
    all: &'m [&'m Op],
}

/// A step, and the payload ops that its operands stand for.
struct Step<'m> {
    op: Op,
    targets: Vec<&'m Op>,
}

/// Completes a step whose first target is the site's op. `None` if the step is not for that op.
type Complete = for<'m> fn(&mut Unstructured<'_>, &Site<'m>, Step<'m>) -> Option<Step<'m>>;

struct Recipe {
    /// The step, or the set of patterns.
    name: &'static str,
    weight: usize,
    /// It is for the ops whose names start with one of these.
    takes: &'static [&'static str],
    complete: Complete,
}

fn recipe(name: &'static str, weight: usize, takes: &'static [&'static str], complete: Complete) -> Recipe {
    Recipe { name, weight, takes, complete }
}

impl<'m> Site<'m> {
    fn definition(&self, value: &Value) -> Option<&'m Op> {
        self.all.iter().copied().find(|op| op.results.contains(value))
    }

    fn users(&self) -> Vec<&'m Op> {
        self.all.iter().copied().filter(|op| op.operands.iter().any(|value| self.op.results.contains(value))).collect()
    }

    fn is_directly_in(&self, kind: impl Into<OpKind>) -> bool {
        self.parents.last().is_some_and(|parent| parent.is(kind))
    }
}

impl<'m> Step<'m> {
    fn new(name: &str, target: &'m Op) -> Step<'m> {
        Step { op: schedule::op(name), targets: Vec::new() }.and_target(target)
    }

    /// A value that no other of the step has.
    fn handle(&self, name: Option<&str>) -> Value {
        Value { id: ValueId((self.op.operands.len() + self.op.results.len()) as u32), ty: schedule::handle(name) }
    }

    fn and_target(mut self, target: &'m Op) -> Step<'m> {
        self.op.operands.push(self.handle(None));
        self.targets.push(target);
        self
    }

    /// For a step that demands a handle to ops of one name.
    fn typed(mut self) -> Step<'m> {
        self.op.operands[0].ty = schedule::handle(Some(self.targets[0].name()));
        self
    }

    /// The same step for the function around the site.
    fn on_function(mut self, site: &Site<'m>) -> Option<Step<'m>> {
        self.targets[0] = site.parents.iter().find(|op| op.is_function())?;
        Some(self)
    }

    fn giving(mut self, results: usize) -> Step<'m> {
        (0..results).for_each(|_| self.op.results.push(self.handle(None)));
        self
    }

    fn giving_typed(mut self, names: &[&str]) -> Step<'m> {
        names.iter().for_each(|name| self.op.results.push(self.handle(Some(name))));
        self
    }

    fn with(mut self, name: &'static str, value: Attr) -> Step<'m> {
        self.op.attrs.set(name, value);
        self
    }

    fn sometimes_with(self, u: &mut Unstructured<'_>, name: &'static str, value: Attr) -> Step<'m> {
        if u.chance(config::STEP_OPTION_PERCENT) { self.with(name, value) } else { self }
    }
}

fn sites<'m>(ops: &'m [Op], parents: &[&'m Op], all: &'m [&'m Op], found: &mut Vec<Site<'m>>) {
    for op in ops {
        found.push(Site { op, parents: parents.to_vec(), all });
        let parents = [parents, &[op]].concat();
        op.blocks().for_each(|block| sites(&block.ops, &parents, all, found));
    }
}

/// The payload under a schedule of one step that suits it, and that step's name. `scale` gives each step's weight in
/// percent of its usual one.
pub fn schedule(
    u: &mut Unstructured<'_>,
    payload: &Module,
    scale: &dyn Fn(&str) -> usize,
) -> Option<(Module, &'static str)> {
    static RECIPES: LazyLock<Vec<Recipe>> =
        LazyLock::new(|| [nests::recipes(), loops::recipes(), patterns::recipes()].into_iter().flatten().collect());
    let (mut all, mut found) = (Vec::new(), Vec::new());
    payload.walk(&mut |op| all.push(op));
    sites(&payload.ops, &[], &all, &mut found);
    let takes = |recipe: &Recipe, site: &Site<'_>| recipe.takes.iter().any(|start| site.op.name().starts_with(start));
    let suited = RECIPES.iter().filter(|recipe| found.iter().any(|site| takes(recipe, site)));
    let choices: Vec<_> = suited.map(|recipe| (recipe, recipe.weight * scale(recipe.name))).collect();
    let (step, name) = (0..config::STEP_TRIES).find_map(|_| {
        let recipe = *u.weighted(&choices)?;
        let site = *u.any_of(&found.iter().filter(|site| takes(recipe, site)).collect::<Vec<_>>())?;
        Some(((recipe.complete)(u, site, Step::new(recipe.name, site.op))?, recipe.name))
    })?;
    let (mut marked, mut originals) = (payload.clone(), all.iter());
    marked.walk_mut(&mut |op| {
        let original = originals.next();
        for (operand, target) in step.targets.iter().enumerate() {
            if original.is_some_and(|original| std::ptr::eq(*original, *target)) {
                schedule::mark(op, operand);
            }
        }
    });
    Some((schedule::with_step(marked, &step.op)?, name))
}

/// The ops that tell one bug under a schedule from another: the last step with its patterns, and what is special about
/// the payload. Any structured op would show most bugs, so their names do not count.
pub fn telling_ops(program: &Module) -> BTreeSet<String> {
    let mut steps = program.counted_ops();
    steps.retain(|op| {
        op.step_name().is_some() && schedule::last_step(program).is_none_or(|last| op.name().starts_with(last))
    });
    let mut names: BTreeSet<String> = steps.iter().map(|op| op.name().to_owned()).collect();
    if names.iter().all(|name| !name.contains(patterns::APPLY)) {
        program.walk(&mut |op| {
            let is_special = op.is(Linalg::Index) || nests::RELAYOUTS.contains(&op.name());
            names.extend(is_special.then(|| op.name().to_owned()));
        });
    }
    names
}

/// A structured op's loops, and how often each runs.
fn loops_of(op: &Op) -> Option<(Nest, Vec<i64>)> {
    let nest = Nest::of(op).filter(|nest| nest.maps.len() == op.operands.len())?;
    let counts = nest.trip_counts(&op.operands.iter().map(|value| Nest::extents(&value.ty)).collect::<Vec<_>>())?;
    Some((nest, counts))
}

impl Generator {
    /// The share of a campaign's rounds that go to schedules.
    pub fn schedule_percent(&self) -> u8 {
        self.selection.schedule_percent
    }

    /// A profile for short programs of the ops that steps rewrite.
    pub fn payload_profile(&self, u: &mut Unstructured<'_>) -> Profile {
        let is_selected = |op: &OpKind| self.spelling.has(*op) && self.selection.dialects.contains(&op.dialect());
        let focus = u.one_by_weight(payloads::OPS).iter().filter_map(|name| OpKind::named(name));
        let mut profile = Profile::new(u, &self.selection, &self.spelling, &Vec::from_iter(focus.filter(is_selected)));
        profile.sizes = (0..config::PAYLOAD_SIZE_COUNT).map(|_| u.one_of(config::PAYLOAD_SIZES)).collect();
        (profile.longest, profile.encoding_percent, profile.scalable_percent) = (config::PAYLOAD_LENGTH, 0, 0);
        profile
    }
}
