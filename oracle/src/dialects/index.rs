//! The meaning of `index` ops, with `index` fixed at 64 bits.

use plumbline_ir::Op;
use plumbline_ir::dialects::index::Index;

use super::arith::width;
use crate::datum::lanewise;
use crate::scalar::int::{self, IntOp};
use crate::stop::{Result, Verified};
use crate::{Datum, Lane};

pub(super) fn eval(kind: Index, op: &Op, args: &[Datum]) -> Result<Datum> {
    let binary = |operator: IntOp| lanewise(args, |[a, b]| operator.apply(64, a, b));
    let cast = |signed| lanewise(args, |[a]| Ok(int::resize(a, width(&op.operands)?, width(&op.results)?, signed)));
    match kind {
        Index::Add => binary(IntOp::Add),
        Index::Sub => binary(IntOp::Sub),
        Index::Mul => binary(IntOp::Mul),
        Index::DivS => binary(IntOp::DivS),
        Index::DivU => binary(IntOp::DivU),
        Index::CeilDivS => binary(IntOp::CeilDivS),
        Index::CeilDivU => binary(IntOp::CeilDivU),
        Index::FloorDivS => binary(IntOp::FloorDivS),
        Index::RemS => binary(IntOp::RemS),
        Index::RemU => binary(IntOp::RemU),
        Index::MaxS => binary(IntOp::MaxS),
        Index::MaxU => binary(IntOp::MaxU),
        Index::MinS => binary(IntOp::MinS),
        Index::MinU => binary(IntOp::MinU),
        Index::Shl => binary(IntOp::Shl),
        Index::ShrS => binary(IntOp::ShrS),
        Index::ShrU => binary(IntOp::ShrU),
        Index::And => binary(IntOp::And),
        Index::Or => binary(IntOp::Or),
        Index::Xor => binary(IntOp::Xor),
        Index::CastS => cast(true),
        Index::CastU => cast(false),
        Index::Cmp => lanewise(args, |[a, b]| int::compare(op.keyword("pred").verified()?, 64, a, b)),
        Index::SizeOf => Ok(Lane::index(64).into()),
        Index::Constant | Index::BoolConstant => Datum::from_attr(op.constant().verified()?),
    }
}
