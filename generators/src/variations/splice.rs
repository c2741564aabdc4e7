//! Edits that add, replace and remove ops.

use plumbline_ir::{DYNAMIC, Op, Type, Value, ValueId, types_of};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Editor;
use super::corpus::{Shelf, family};
use super::site::{Site, free_values, replace_uses};
use super::substitution::Substitution;
use crate::draw::Draw;
use crate::is_stock_op;

/// How much likelier a donor is if it is one of the project's own ops, and again if its dialect is in the program.
const OWN_WEIGHT: usize = 4;
/// Of an op's donors, so many are looked at for one that needs no change of type.
const LOOKS: usize = 8;
/// How far back the ops that fed a donor come along, and how often each does. Patterns match such chains.
const FEEDER_DEPTH: usize = 2;
const FEEDER_PERCENT: usize = 60;

/// A donor on its way into the program.
struct Graft {
    steps: Vec<Substitution>,
    /// The program's values for those of the donor's.
    bound: FxHashMap<ValueId, Value>,
}

fn dynamic_sizes(ty: &Type) -> usize {
    ty.dims().unwrap_or_default().iter().filter(|&&dim| dim == DYNAMIC).count()
}

impl Editor<'_, '_> {
    /// One that has this very type, if that is soon found. Else one with as many dynamic sizes, which are often operands.
    pub fn any_donor(&mut self, shelf: &Shelf, ty: &Type) -> Option<usize> {
        let mut dialects = FxHashSet::default();
        self.module.walk(&mut |op| _ = dialects.insert(op.name.dialect()));
        let weight = |name: &str| match is_stock_op(name) {
            true => 1,
            false if dialects.contains(name.split('.').next().unwrap_or(name)) => OWN_WEIGHT * OWN_WEIGHT,
            false => OWN_WEIGHT,
        };
        let choices: Vec<_> = shelf.iter().map(|(name, donors)| (donors, weight(name))).collect();
        let donors = *self.u.weighted(&choices)?;
        let fit = |&donor: &usize| {
            let mut types = self.corpus.donors[donor].op.types();
            (
                types.clone().any(|own| own == ty),
                types.all(|own| own.shaped().is_none() || dynamic_sizes(own) == dynamic_sizes(ty)),
            )
        };
        (0..LOOKS).filter_map(|_| self.u.any_of(donors).copied()).collect::<Vec<_>>().into_iter().max_by_key(fit)
    }

    /// Puts a copy of a donor at the site, with what it needs, and gives its results.
    fn graft(&mut self, site: &mut Site, donor: usize, graft: &mut Graft, depth: usize) -> Option<Vec<Value>> {
        let donor = &self.corpus.donors[donor];
        let mut op = donor.op.clone();
        graft.steps.iter().for_each(|step| step.apply(&mut op));
        for value in free_values(&op) {
            let new = match (graft.bound.get(&value.id), donor.feeders.get(&value.id)) {
                (Some(bound), _) => bound.clone(),
                (_, Some(&(feeder, result))) if depth < FEEDER_DEPTH && self.u.chance(FEEDER_PERCENT) => {
                    self.graft(site, feeder, graft, depth + 1)?.get(result)?.clone()
                }
                _ => self.supply(site, &value.ty)?,
            };
            graft.bound.insert(value.id, new);
        }
        self.place(site, op, &graft.bound)
    }

    /// Puts an op at the site, with new names for its values and `bound` for those that it takes from outside.
    fn place(&mut self, site: &mut Site, mut op: Op, bound: &FxHashMap<ValueId, Value>) -> Option<Vec<Value>> {
        let (parents, parent) = (op.description().map_or(&[][..], |it| &it.parents), site.parent(&self.module)?);
        // An op that the tests have only in one region may still be allowed elsewhere.
        if !parents.is_empty() && !parents.iter().any(|name| name == parent.name()) && self.u.chance(70) {
            return None;
        }
        let mut new = bound.clone();
        op.walk(&mut |op| {
            for value in op.results.iter().chain(op.blocks().flat_map(|block| &block.args)) {
                new.insert(value.id, self.module.new_value(value.ty.clone()));
            }
        });
        op.walk_values_mut(&mut |value| *value = new.get(&value.id).unwrap_or(value).clone());
        let results = op.results.clone();
        site.insert(&mut self.module, op).map(|()| results)
    }

    /// Has the later ops use a result in place of `input`, or of another value. Else the function returns it.
    fn put_to_use(&mut self, site: &Site, results: &[Value], input: &Value) -> Option<()> {
        let mut scope = site.scope(&self.module);
        scope.retain(|value| !results.contains(value));
        self.u.shuffle(&mut scope);
        for result in results {
            let later = site.block_mut(&mut self.module)?.ops.get_mut(site.at..)?;
            let mut olds = [input].into_iter().chain(&scope).filter(|old| old.ty == result.ty);
            if !olds.any(|old| replace_uses(later, old, result) > 0) {
                let _ = self.return_also(site, std::slice::from_ref(result));
            }
        }
        Some(())
    }

    /// A value, and a place after it. It is mostly the result of the op just before.
    fn pick_value(&mut self) -> Option<(Site, Value)> {
        let (mut site, op) = self.pick(|op| !op.results.is_empty() || op.is_terminator())?;
        if op.results.is_empty() {
            let value = self.u.any_of(&site.scope(&self.module))?.clone();
            return Some((site, value));
        }
        site.at += 1;
        Some((site, self.u.any_of(&op.results)?.clone()))
    }

    /// A donor that takes this value, ready to be grafted.
    fn user_of(&mut self, input: &Value) -> Option<(usize, Graft)> {
        let (corpus, wanted) = (self.corpus, family(&input.ty));
        let donor = self.any_donor(corpus.users.get(&wanted)?, &input.ty)?;
        let fitting: Vec<&Value> =
            corpus.donors[donor].op.operands.iter().filter(|it| family(&it.ty) == wanted).collect();
        let operand = fitting.iter().find(|it| it.ty == input.ty && self.u.chance(60)).or(fitting.first())?;
        let steps = Substitution::between(&operand.ty, &input.ty);
        Some((donor, Graft { steps, bound: [(operand.id, input.clone())].into_iter().collect() }))
    }
}

pub(super) fn from_another_test(e: &mut Editor<'_, '_>) -> Option<()> {
    let (mut site, input) = e.pick_value()?;
    let (donor, mut graft) = e.user_of(&input)?;
    let results = e.graft(&mut site, donor, &mut graft, 0)?;
    e.put_to_use(&site, &results, &input)
}

/// Repeats an op: on its own result where the types allow, and else on the same operands.
pub(super) fn chain(e: &mut Editor<'_, '_>) -> Option<()> {
    let (mut site, op) = e.pick(|op| !op.operands.is_empty() && !op.is_terminator())?;
    let (mut bound, first) = (FxHashMap::default(), op.results.first().cloned());
    site.at += 1;
    if let Some(first) = &first
        && e.u.chance(85)
    {
        let fitting: Vec<&Value> = op.operands.iter().filter(|operand| operand.ty == first.ty).collect();
        bound.extend(e.u.any_of(&fitting).map(|operand| (operand.id, first.clone())));
    }
    let results = e.place(&mut site, op, &bound)?;
    first.map_or(Some(()), |first| e.put_to_use(&site, &results, &first))
}

/// Puts another op in an op's place, on as many of its operands as fit.
pub(super) fn replace(e: &mut Editor<'_, '_>) -> Option<()> {
    let (mut site, old) = e.pick(|op| !op.operands.is_empty() && !op.results.is_empty())?;
    let (donor, mut graft) = (0..LOOKS).find_map(|_| {
        let (donor, graft) = e.user_of(&old.operands[0])?;
        let retyped = |ty: Type| graft.steps.iter().fold(ty, |ty, step| step.ty(&ty));
        let results = types_of(&e.corpus.donors[donor].op.results).into_iter().map(retyped);
        results.eq(types_of(&old.results)).then_some((donor, graft))
    })?;
    for (theirs, ours) in e.corpus.donors[donor].op.operands.iter().zip(&old.operands) {
        if graft.steps.iter().fold(theirs.ty.clone(), |ty, step| step.ty(&ty)) == ours.ty {
            graft.bound.entry(theirs.id).or_insert_with(|| ours.clone());
        }
    }
    let results = e.graft(&mut site, donor, &mut graft, 0)?;
    site.block_mut(&mut e.module)?.ops.remove(site.at);
    old.results.iter().zip(&results).for_each(|(old, new)| _ = replace_uses(&mut e.module.ops, old, new));
    Some(())
}

pub(super) fn remove(e: &mut Editor<'_, '_>) -> Option<()> {
    let (mut site, op) = e.pick(|op| !op.is_terminator())?;
    for result in &op.results {
        let new = match op.operands.iter().find(|operand| operand.ty == result.ty) {
            Some(operand) => operand.clone(),
            None => e.supply(&mut site, &result.ty)?,
        };
        replace_uses(&mut e.module.ops, result, &new);
    }
    site.block_mut(&mut e.module)?.ops.remove(site.at);
    Some(())
}
