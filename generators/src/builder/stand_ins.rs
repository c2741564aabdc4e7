//! Ops that cannot be run, because they are only described. Made-up values stand in for their results, so that declared
//! ops can go on from them. A value of a type that has no constants gets none, and only described ops see it.

use plumbline_ir::dialects::builtin::Builtin;
use plumbline_ir::{Block, DYNAMIC, Op, Type, Value};

use super::Builder;
use crate::config::{self, LARGEST_VALUE};
use crate::constants::{self, Numbers, literal_type};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// The size that stands in for a dynamic one.
const SIZE: i64 = 2;

/// The run-time sizes for a made-up value of this type, if one can be made.
fn sizes_for(ty: &Type) -> Option<Vec<i64>> {
    let sizes: Vec<i64> = ty.dims()?.iter().map(|&dim| if dim == DYNAMIC { SIZE } else { dim }).collect();
    let small = sizes.iter().fold(1i64, |count, &size| count.saturating_mul(size.max(1))) <= LARGEST_VALUE as i64;
    (small && ty.has_numbers()).then_some(sizes)
}

impl Builder<'_, '_> {
    fn stand_in(&mut self, value: &Value) {
        let made = sizes_for(&value.ty).and_then(|sizes| {
            let input = constants::constant(self.u, &literal_type(&value.ty, &sizes), Numbers::Between(1, 2), 100);
            self.worlds.iter_mut().map(|world| world.argument(&value.ty, &input).ok()).collect::<Option<Vec<_>>>()
        });
        match made {
            Some(data) => {
                self.worlds.iter_mut().zip(data).for_each(|(world, datum)| world.values.insert(value.id, datum));
            }
            None => _ = self.dataless.insert(value.id),
        }
    }

    /// Appends an op that has its results already, without running it.
    pub fn emit_unrun(&mut self, op: Op) -> Result<Vec<Value>> {
        op.results.iter().for_each(|result| self.stand_in(result));
        self.append(&op.results.clone(), op)
    }

    /// A block of a described op. `build` fills it, and returns its terminator if it needs one.
    pub fn unrun_block(
        &mut self,
        args: &[Type],
        isolated: bool,
        build: impl FnOnce(&mut Self) -> Result<Option<Op>>,
    ) -> Result<Block> {
        let (args, mut terminated) = (self.module.new_values(args), true);
        let fill = |b: &mut Self, _: &[Value]| {
            args.iter().for_each(|arg| b.stand_in(arg));
            b.offer(&args);
            let terminator = build(b)?;
            terminated = terminator.is_some();
            // `block` wants a last op. This one is taken off again.
            Ok(terminator.unwrap_or_else(|| Op::new(Builtin::UnrealizedConversionCast, &[])))
        };
        let mut block = if isolated { self.isolated_block(&[], fill) } else { self.block(&[], fill) }?;
        if !terminated {
            block.ops.pop();
        }
        Ok(Block { args, ops: block.ops })
    }

    /// Builds an op for the top level of the module, where no value is in scope.
    pub fn at_module_level(&mut self, build: impl FnOnce(&mut Self) -> Result<Op>) -> Result<Op> {
        let block = self.unrun_block(&[], true, |b| build(b).map(Some));
        // Any op before it would be one that defines an operand.
        <[Op; 1]>::try_from(block?.ops).ok().map(|[op]| op).candidate()
    }

    /// The types of the values in scope, with those that nothing uses yet repeated.
    pub fn types_in_scope(&self) -> Vec<Type> {
        let copies =
            |(value, used): (&Value, bool)| vec![value.ty.clone(); if used { 1 } else { config::UNUSED_TYPE_BOOST }];
        self.all_in_scope().flat_map(copies).collect()
    }

    /// The results in scope that nothing uses and that a function can return.
    pub fn loose_results(&self) -> Vec<Value> {
        let loose =
            |&(value, used): &(&Value, bool)| !used && !value.ty.is_memref() && self.definition(value).is_some();
        self.all_in_scope().filter(loose).map(|(value, _)| value.clone()).collect()
    }

    /// A value of any type at all, old or new.
    pub fn any_value(&mut self, ty: &Type) -> Result<Value> {
        let weigh = |(value, used): (&Value, bool)| (value.clone(), if used { 1 } else { config::UNUSED_VALUE_BOOST });
        let old: Vec<_> = self.all_in_scope().filter(|(value, _)| value.ty == *ty).map(weigh).collect();
        let value = match self.weighted(&old) {
            Some(value) if !self.chance(config::NEW_DESCRIBED_OPERAND_PERCENT) => value.clone(),
            _ => self.new_value(ty)?,
        };
        self.mark_used(&value);
        Ok(value)
    }

    fn new_value(&mut self, ty: &Type) -> Result<Value> {
        if let Some(sizes) = sizes_for(ty)
            && let Ok(value) = self.attempt(|b| b.fresh_sized(ty, &sizes, b.profile.numbers))
        {
            return Ok(value);
        }
        let value = self.module.new_value(ty.clone());
        if self.isolated {
            self.emit_unrun(Op::new(Builtin::UnrealizedConversionCast, &[]).with_results(vec![value.clone()]))?;
        } else {
            self.dataless.insert(value.id);
            self.parameters.push((value.clone(), Vec::new()));
        }
        Ok(value)
    }
}
