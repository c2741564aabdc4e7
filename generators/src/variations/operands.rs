//! Edits of what feeds an op. Folders look for constants, and for operands that are the same value.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::{Op, Type, Value};

use super::Editor;
use super::attributes::is_constant;
use super::corpus::family;
use super::site::{Site, edit_list, refit_signature, replace_uses};
use super::substitution::Substitution;
use crate::draw::Draw;

/// How often a constant of a builtin type is made by one of the project's own ops.
const OWN_CONSTANT_PERCENT: usize = 10;

impl Editor<'_, '_> {
    /// Puts a new constant at the site.
    pub fn add_constant(&mut self, site: &mut Site, ty: &Type) -> Option<Value> {
        let builtin = if self.u.chance(OWN_CONSTANT_PERCENT) { None } else { self.any_number(ty) };
        let mut op = match builtin {
            Some(value) => Op::new(Arith::Constant, &[]).with_attr("value", value),
            None => self.dialect_constant(ty)?,
        };
        let value = self.module.new_value(ty.clone());
        op.results = vec![value.clone()];
        site.insert(&mut self.module, op).map(|()| value)
    }

    /// An op of the tests that makes such a value from nothing.
    fn dialect_constant(&mut self, ty: &Type) -> Option<Op> {
        let corpus = self.corpus;
        let mut op = corpus.donors[self.any_donor(corpus.constants.get(&family(ty))?, ty)?].op.clone();
        self.rename_values(&mut op);
        Substitution::between(&op.results.first()?.ty.clone(), ty).iter().for_each(|step| step.apply(&mut op));
        if self.u.chance(80) {
            let _ = self.other_value(&mut op);
        }
        Some(op)
    }

    /// A value of this type for use at the site: one that is there, a constant or a new argument.
    pub fn supply(&mut self, site: &mut Site, ty: &Type) -> Option<Value> {
        let mut scope = site.scope(&self.module);
        scope.retain(|value| value.ty == *ty);
        let present = self.u.any_of(&scope).cloned();
        match self.u.below(10) {
            0..=6 if present.is_some() => present,
            0..=2 | 7 | 8 => self.add_constant(site, ty).or(present).or_else(|| self.add_argument(site, ty)),
            _ => self.add_argument(site, ty).or(present).or_else(|| self.add_constant(site, ty)),
        }
    }

    /// `start` is that of the function.
    fn make_constant(&mut self, start: &Site, at: usize) -> Option<()> {
        let argument = start.block_mut(&mut self.module)?.args.get(at)?.clone();
        let value = self.add_constant(&mut start.clone(), &argument.ty)?;
        replace_uses(&mut self.module.ops, &argument, &value);
        start.block_mut(&mut self.module)?.args.remove(at);
        let function = start.parent_mut(&mut self.module)?;
        edit_list(function, "arg_attrs", |list| _ = list.drain(at.min(list.len())..(at + 1).min(list.len())));
        refit_signature(function)
    }

    /// An op with operands, and the position of one.
    fn pick_operand(&mut self) -> Option<(Site, Op, usize)> {
        let (site, op) = self.pick(|op| !op.operands.is_empty())?;
        let at = self.u.below(op.operands.len());
        Some((site, op, at))
    }
}

pub(super) fn argument_to_constant(e: &mut Editor<'_, '_>) -> Option<()> {
    let start = e.pick_function()?;
    let at = e.u.below(start.block_mut(&mut e.module)?.args.len());
    e.make_constant(&start, at)
}

/// As many as can be had.
pub(super) fn all_constants(e: &mut Editor<'_, '_>) -> Option<()> {
    let start = e.pick_function()?;
    for at in (0..start.block_mut(&mut e.module)?.args.len()).rev() {
        let _ = e.make_constant(&start, at);
    }
    Some(())
}

pub(super) fn constant_to_argument(e: &mut Editor<'_, '_>) -> Option<()> {
    let (site, op) = e.pick(is_constant)?;
    let argument = e.add_argument(&site, &op.results[0].ty)?;
    site.block_mut(&mut e.module)?.ops.remove(site.at);
    replace_uses(&mut e.module.ops, &op.results[0], &argument);
    Some(())
}

/// Uses one operand twice, or swaps two.
pub(super) fn repeat(e: &mut Editor<'_, '_>) -> Option<()> {
    let (site, op, at) = e.pick_operand()?;
    let is_twin =
        |other: &usize| op.operands[*other].ty == op.operands[at].ty && op.operands[*other] != op.operands[at];
    let other = *e.u.any_of(&(0..op.operands.len()).filter(is_twin).collect::<Vec<_>>())?;
    let operands = &mut site.op_mut(&mut e.module)?.operands;
    if e.u.chance(30) {
        operands.swap(at, other)
    } else {
        operands[at] = operands[other].clone()
    }
    Some(())
}

pub(super) fn other(e: &mut Editor<'_, '_>) -> Option<()> {
    let (mut site, op, at) = e.pick_operand()?;
    let value = e.supply(&mut site, &op.operands[at].ty)?;
    site.op_mut(&mut e.module)?.operands[at] = value;
    Some(())
}

pub(super) fn constant(e: &mut Editor<'_, '_>) -> Option<()> {
    let (mut site, op, at) = e.pick_operand()?;
    let value = e.add_constant(&mut site, &op.operands[at].ty)?;
    site.op_mut(&mut e.module)?.operands[at] = value;
    Some(())
}
