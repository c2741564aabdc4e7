//! The intrinsics on vectors that are run but not verified.

use plumbline_ir::Op;
use plumbline_ir::dialects::unverified::llvm::LowLevel;

use super::aggregates::shaped;
use super::memory::length;
use crate::datum::lane_count;
use crate::dialects::arith::{format, width};
use crate::machine::Machine;
use crate::scalar::float::FloatOp;
use crate::scalar::int::IntOp;
use crate::scalar::sum::in_any_order;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Datum, Lane};

pub(super) fn eval(m: &mut Machine<'_>, kind: LowLevel, op: &Op, args: &[Datum]) -> Result<Datum> {
    use LowLevel::*;
    let ints = |operator: IntOp| reduce(args, |a, b| operator.apply(width(&op.results)?, a, b));
    let floats = |operator: FloatOp| reduce(args, |a, b| Ok(operator.apply(format(&op.results)?, a, b)));
    let size = |name| op.int(name).and_then(|size| usize::try_from(size).ok()).verified();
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
            let (rows, columns, lanes) = (size("rows")?, size("columns")?, args[0].lanes());
            ensure(rows.checked_mul(columns) == Some(lanes.len()))?;
            shaped(&op.results[0].ty, (0..lanes.len()).map(|at| lanes[at % columns * rows + at / columns]).collect())
        }
        MatrixMultiply => {
            let (rows, inner, columns) = (size("lhs_rows")?, size("lhs_columns")?, size("rhs_columns")?);
            let (lhs, rhs) = (args[0].lanes(), args[1].lanes());
            ensure(
                inner > 0
                    && rows.checked_mul(inner) == Some(lhs.len())
                    && inner.checked_mul(columns) == Some(rhs.len()),
            )?;
            m.spend(lhs.len() * columns)?;
            let element =
                |at: usize| dot(op, (0..inner).map(|k| (lhs[k * rows + at % rows], rhs[at / rows * inner + k])));
            shaped(&op.results[0].ty, (0..lane_count(&[rows, columns])?).map(element).collect::<Result<_>>()?)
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

/// The sum of the products of some pairs. LLVM does not say in which order floats are added.
fn dot(op: &Op, mut pairs: impl Iterator<Item = (Lane, Lane)>) -> Result<Lane> {
    if let Some(format) = op.results[0].ty.float() {
        let products: Vec<Lane> = pairs.map(|(a, b)| FloatOp::Mul.apply(format, a, b)).collect();
        return Ok(in_any_order(FloatOp::Add, format, &products));
    }
    let width = width(&op.results)?;
    pairs.try_fold(Lane::exact(0), |sum, (a, b)| IntOp::Add.apply(width, sum, IntOp::Mul.apply(width, a, b)?))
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
