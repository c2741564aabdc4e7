//! A register shifted by its width or more has lost all its bits, where `arith` would give poison. Lowering relies on
//! that when it rotates packed rows by a run-time amount.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::{Attr, Block, Op, Type, Value, ValueId};

/// No module has this many values. Those from here up live only inside one replacement, so all can share them.
const SPARE: u32 = u32::MAX - 8;

/// Replaces a shift of a register by a region that is defined for every amount.
pub(super) fn saturate_shift(op: &mut Op) {
    let is_shift = [Arith::ShLI, Arith::ShRUI, Arith::ShRSI].into_iter().any(|kind| op.is(kind));
    let ([source, amount], [result], true) = (op.operands.as_slice(), op.results.as_slice(), is_shift) else { return };
    let Some(width) = result.ty.width() else { return };
    if !result.ty.is_vector() || result.id.0 >= SPARE {
        return;
    }
    let (ty, mut ops) = (&result.ty, Vec::new());
    let mut emit = |op: Op, ty: &Type| {
        let value = Value { id: ValueId(SPARE + ops.len() as u32), ty: ty.clone() };
        ops.push(op.with_results(vec![value.clone()]));
        value
    };
    let constant = |bits: u32| Op::new(Arith::Constant, &[]).with_attr("value", Attr::splat(ty, bits.into()));
    let most = emit(constant(width.saturating_sub(1)), ty);
    let emptied =
        if op.is(Arith::ShRSI) { Op::new(Arith::ShRSI, &[source.clone(), most.clone()]) } else { constant(0) };
    let fits = Op::new(Arith::CmpI, &[amount.clone(), most]).with_keyword("predicate", "ule");
    let operands = [emit(fits, &ty.with_elem(Type::I1)), emit(op.clone(), ty), emit(emptied, ty)];
    let chosen = emit(Op::new(Arith::Select, &operands), ty);
    ops.push(Op::new(Tpu::Yield, &[chosen]));
    *op = Op::new(Tpu::Region, &[]).with_region(Block { args: Vec::new(), ops }).with_results(op.results.clone());
}
