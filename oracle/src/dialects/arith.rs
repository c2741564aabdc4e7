//! The meaning of `arith` ops.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::{Float, Op, Rounding, Value};

use crate::datum::lanewise;
use crate::scalar::fastmath::FastMath;
use crate::scalar::float::{self, FloatOp};
use crate::scalar::int::{self, Flags, IntOp};
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane, State};

pub(crate) fn width(values: &[Value]) -> Result<u32> {
    let ty = &values.first().verified()?.ty;
    ty.width().ok_or_else(|| Stop::unsupported(ty.elem()))
}

pub(crate) fn format(values: &[Value]) -> Result<Float> {
    let ty = &values.first().verified()?.ty;
    ty.float().ok_or_else(|| Stop::unsupported(ty.elem()))
}

/// An elementwise op on floats, under its fast-math flags.
pub(crate) fn on_floats<const N: usize>(
    op: &Op,
    args: &[Datum],
    lane: impl Fn(Float, [Lane; N]) -> Result<Lane>,
) -> Result<Datum> {
    let (from, to, fast) = (format(&op.operands)?, format(&op.results).ok(), FastMath::of(op, "fastmath"));
    lanewise(args, |lanes| Ok(fast.apply(from, &lanes, lane(from, lanes)?, to)))
}

pub(super) fn eval(kind: Arith, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let flags = || Flags {
        nsw: op.has_flag("overflowFlags", "nsw"),
        nuw: op.has_flag("overflowFlags", "nuw"),
        exact: op.attrs.get("isExact").is_some(),
    };
    let (from, to) = (|| width(&op.operands), || width(&op.results));
    let integer = |operator: IntOp| {
        let (flags, width) = (flags(), from()?);
        lanewise(args, |[a, b]| operator.apply_with(flags, width, a, b))
    };
    let floating = |operator: FloatOp| on_floats(op, args, |format, [a, b]| Ok(operator.apply(format, a, b)));
    let resize = |signed| lanewise(args, |[a]| Ok(int::resize(a, from()?, to()?, signed)));
    let from_int = |signed| lanewise(args, |[a]| Ok(float::from_int(a, from()?, signed, format(&op.results)?)));
    // What happens out of range is not documented.
    let to_int =
        |signed| lanewise(args, |[a]| Ok(float::to_int(a, format(&op.operands)?, to()?, signed, Lane::UNSPECIFIED)));
    let result = match kind {
        Arith::Constant => Datum::from_attr(op.constant().verified()?),
        Arith::AddI => integer(IntOp::Add),
        Arith::SubI => integer(IntOp::Sub),
        Arith::MulI => integer(IntOp::Mul),
        Arith::ShLI => integer(IntOp::Shl),
        Arith::DivUI => integer(IntOp::DivU),
        Arith::DivSI => integer(IntOp::DivS),
        Arith::ShRUI => integer(IntOp::ShrU),
        Arith::ShRSI => integer(IntOp::ShrS),
        Arith::CeilDivUI => integer(IntOp::CeilDivU),
        Arith::CeilDivSI => integer(IntOp::CeilDivS),
        Arith::FloorDivSI => integer(IntOp::FloorDivS),
        Arith::RemUI => integer(IntOp::RemU),
        Arith::RemSI => integer(IntOp::RemS),
        Arith::AndI => integer(IntOp::And),
        Arith::OrI => integer(IntOp::Or),
        Arith::XOrI => integer(IntOp::Xor),
        Arith::MaxSI => integer(IntOp::MaxS),
        Arith::MaxUI => integer(IntOp::MaxU),
        Arith::MinSI => integer(IntOp::MinS),
        Arith::MinUI => integer(IntOp::MinU),
        Arith::AddUIExtended => {
            let width = from()?;
            let carry = lanewise(args, |[a, b]| int::compare("ult", width, IntOp::Add.apply(width, a, b)?, a))?;
            return Ok(vec![integer(IntOp::Add)?, carry]);
        }
        Arith::MulSIExtended => return Ok(vec![integer(IntOp::Mul)?, integer(IntOp::MulHighS)?]),
        Arith::MulUIExtended => return Ok(vec![integer(IntOp::Mul)?, integer(IntOp::MulHighU)?]),
        Arith::NegF => on_floats(op, args, |format, [a]| Ok(float::negate(format, a))),
        Arith::AddF => floating(FloatOp::Add),
        Arith::SubF => floating(FloatOp::Sub),
        Arith::MulF => floating(FloatOp::Mul),
        Arith::DivF => floating(FloatOp::Div),
        Arith::RemF => floating(FloatOp::Rem),
        Arith::MaximumF => floating(FloatOp::Maximum),
        Arith::MinimumF => floating(FloatOp::Minimum),
        Arith::MaxNumF => floating(FloatOp::MaxNum),
        Arith::MinNumF => floating(FloatOp::MinNum),
        Arith::ExtUI | Arith::IndexCastUI => resize(false),
        Arith::ExtSI | Arith::IndexCast => resize(true),
        Arith::TruncI => {
            let flags = flags();
            lanewise(args, |[a]| Ok(int::truncate(flags, a, from()?, to()?)))
        }
        Arith::ExtF | Arith::TruncF => {
            let (to, rounding) = (format(&op.results)?, rounding(op));
            on_floats(op, args, |from, [a]| Ok(float::convert(a, from, to, rounding)))
        }
        Arith::ScalingExtF | Arith::ScalingTruncF => scaling_cast(op, args),
        Arith::UIToFP => from_int(false),
        Arith::SIToFP => from_int(true),
        Arith::FPToUI => to_int(false),
        Arith::FPToSI => to_int(true),
        Arith::Bitcast => {
            from().and(to())?;
            lanewise(args, |[a]| Ok(float::bitcast(a, op.operands[0].ty.float(), op.results[0].ty.float())))
        }
        Arith::CmpI => {
            let (predicate, width) = (op.keyword("predicate").verified()?, from()?);
            lanewise(args, |[a, b]| int::compare(predicate, width, a, b))
        }
        Arith::CmpF => {
            let predicate = op.keyword("predicate").verified()?;
            on_floats(op, args, |format, [a, b]| float::compare(predicate, format, a, b))
        }
        Arith::Select => select(args, op.results[0].ty.float()),
    };
    Ok(vec![result?])
}

/// Widens and multiplies, or divides and narrows. The scale is first made a power of two.
fn scaling_cast(op: &Op, args: &[Datum]) -> Result<Datum> {
    let (from, of_scale, to) = (format(&op.operands)?, format(&op.operands[1..])?, format(&op.results)?);
    let (fast, nearest) = (FastMath::of(op, "fastmath"), Rounding::NearestEven);
    lanewise(args, |[value, scale]| {
        let power = float::convert(scale, of_scale, Float::F8E8M0FNU, nearest);
        let wide = if op.is(Arith::ScalingExtF) { to } else { from };
        let factor = float::convert(power, Float::F8E8M0FNU, wide, nearest);
        let result = if op.is(Arith::ScalingExtF) {
            FloatOp::Mul.apply(to, float::convert(value, from, to, nearest), factor)
        } else {
            float::convert(FloatOp::Div.apply(from, value, factor), from, to, rounding(op))
        };
        // The description does not say how a scale is cast to a format that cannot hold it, or which step has the flags.
        let is_plain = wide.decode(factor.bits).total_cmp(&of_scale.decode(scale.bits)).is_eq() && fast.is_strict();
        Ok(if is_plain || wide.is_nan(factor.bits) && fast.is_strict() {
            result
        } else {
            result.at_most(State::Unknown)
        })
    })
}

fn rounding(op: &Op) -> Rounding {
    match op.keyword("roundingmode") {
        Some("downward") => Rounding::Down,
        Some("upward") => Rounding::Up,
        Some("toward_zero") => Rounding::TowardZero,
        Some("to_nearest_away") => Rounding::NearestAway,
        _ => Rounding::NearestEven,
    }
}

pub(crate) fn select(args: &[Datum], float: Option<Float>) -> Result<Datum> {
    match args {
        // A whole value is chosen: it may be a memref, or a tensor of another size than the one not taken.
        [condition @ Datum::Scalar(lane), a, b] if lane.is_exact() || a.lanes().is_empty() || a.dims() != b.dims() => {
            Ok(if condition.condition()? { a } else { b }.clone())
        }
        _ => lanewise(args, |[condition, a, b]| Ok(Lane::select(condition, a, b, float))),
    }
}
