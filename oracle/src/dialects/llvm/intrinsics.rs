//! The intrinsics on vectors that are run but not verified.

use plumbline_ir::Op;
use plumbline_ir::dialects::unverified::llvm::LowLevel;

use super::aggregates::shaped;
use super::memory::length;
use crate::dialects::arith::{format, width};
use crate::scalar::float::FloatOp;
use crate::scalar::int::IntOp;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Datum, Lane};

pub(super) fn eval(kind: LowLevel, op: &Op, args: &[Datum]) -> Result<Datum> {
    use LowLevel::*;
    let ints = |operator: IntOp| reduce(args, |a, b| operator.apply(width(&op.results)?, a, b));
    let floats = |operator: FloatOp| reduce(args, |a, b| Ok(operator.apply(format(&op.results)?, a, b)));
    match kind {
        Deinterleave => {
            let half = |first: usize| {
                let lanes: Vec<Lane> = args[0].lanes().iter().copied().skip(first).step_by(2).collect();
                Datum::from(Array { dims: vec![lanes.len()], lanes })
            };
            Ok(Datum::Tuple([half(0), half(1)].into()))
        }
        // A matrix is held column by column.
        MatrixTranspose => {
            let size = |name| op.int(name).and_then(|size| usize::try_from(size).ok()).verified();
            let (rows, columns, lanes) = (size("rows")?, size("columns")?, args[0].lanes());
            ensure(rows.checked_mul(columns) == Some(lanes.len()))?;
            shaped(&op.results[0].ty, (0..lanes.len()).map(|at| lanes[at % columns * rows + at / columns]).collect())
        }
        MaskedAdd => ints(IntOp::Add),
        MaskedMul => ints(IntOp::Mul),
        MaskedAnd => ints(IntOp::And),
        MaskedOr => ints(IntOp::Or),
        MaskedXor => ints(IntOp::Xor),
        MaskedSMax => ints(IntOp::MaxS),
        MaskedSMin => ints(IntOp::MinS),
        MaskedUMax => ints(IntOp::MaxU),
        MaskedUMin => ints(IntOp::MinU),
        MaskedFAdd => floats(FloatOp::Add),
        MaskedFMul => floats(FloatOp::Mul),
        MaskedFMax => floats(FloatOp::MaxNum),
        MaskedFMin => floats(FloatOp::MinNum),
        _ => Err(Stop::unsupported(op.name())),
    }
}

/// Combines a start value with the lanes that a mask enables, up to a length.
fn reduce(args: &[Datum], combine: impl Fn(Lane, Lane) -> Result<Lane>) -> Result<Datum> {
    let mut total = args[0].lane()?;
    for (&lane, bit) in args[1].lanes().iter().zip(args[2].lanes()).take(length(&args[3])? as usize) {
        if bit.decided("a mask")? != 0 {
            total = combine(total, lane)?;
        }
    }
    Ok(total.into())
}
