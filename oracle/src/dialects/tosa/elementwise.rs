//! Ops that compute each element from the same element of their operands.

use plumbline_ir::dialects::tosa::Tosa::{self, *};
use plumbline_ir::int::mask;
use plumbline_ir::{Float, Rounding};

use super::Call;
use super::number::{I32, Int, Number, either_zero, require};
use crate::scalar::float::{self, FloatOp};
use crate::scalar::function::{self, Function};
use crate::scalar::int::{self, IntOp};
use crate::stop::{Result, Verified};
use crate::{Array, Lane};

pub(super) fn unary(call: &Call<'_>) -> Result<Array> {
    let (number, result) = (call.number(0)?, call.result()?);
    let points = if call.kind == Negate { [call.zero_point(1)?, call.zero_point(2)?] } else { [0, 0] };
    let bound = |name| Ok(Lane::exact(*call.op.attr(name).and_then(|bound| bound.bits()?.first()).verified()?));
    call.broadcast(|[x]| match (call.kind, number) {
        (Cast, _) => Ok(cast(x, number, result)),
        (Clamp, _) => {
            let raised = number.extreme(true, call.ignores_nan(), &[x, bound("min_val")?]);
            let clamped = number.extreme(false, false, &[raised, bound("max_val")?]);
            // The two bounds may be applied in either order.
            Ok(if let Number::Float(format) = number {
                either_zero(format, clamped, &[bound("min_val")?])
            } else {
                clamped
            })
        }
        (_, Number::Float(format)) => on_float(call.kind, format, x).ok_or_else(|| call.no_meaning()),
        (BitwiseNot | LogicalNot, Number::Int(int)) => Ok(Lane::exact(!x.bits & mask(int.width)).given(&[x])),
        (Abs | Negate | Clz, _) if !number.has_arithmetic() => Ok(Lane::UNKNOWN),
        (Clz, Number::Int(int)) => Ok(int::leading_zeros(int.width, x)),
        (Abs, Number::Int(int)) => int.checked(int.value(x.bits).abs(), &[x]),
        (Negate, Number::Int(int)) => {
            let negated = points[0] - int.value(x.bits) + points[1];
            // Narrow types are negated in 32 bits, and clipped.
            int.checked(if int.width < 32 { int.clip(negated) } else { negated }, &[x])
        }
        _ => Err(call.no_meaning()),
    })
}

fn on_float(kind: Tosa, format: Float, x: Lane) -> Option<Lane> {
    Some(match kind {
        Abs => float::absolute(format, x),
        Negate => either_zero(format, float::negate(format, x), &[x]),
        Ceil => float::exact(format, libm::ceil, x),
        Floor => float::exact(format, libm::floor, x),
        // Only zeros, infinities and powers of two have a fraction of 0.
        Reciprocal if x.is_exact() && x.bits & mask(format.fraction_bits()) == 0 => float::exact(format, f64::recip, x),
        Reciprocal => Function::Reciprocal.apply(format, x),
        Rsqrt => Function::Rsqrt.apply(format, x),
        Exp => Function::Exp.apply(format, x),
        Log => Function::Log.apply(format, x),
        Sin => Function::Sin.apply(format, x),
        Cos => Function::Cos.apply(format, x),
        Tanh => Function::Tanh.apply(format, x),
        Erf => Function::Erf.apply(format, x),
        Sigmoid => Function::Logistic.apply(format, x),
        _ => return None,
    })
}

fn cast(x: Lane, from: Number, to: Number) -> Lane {
    match (from, to) {
        (Number::Float(from), Number::Float(to)) => float::convert(x, from, to, Rounding::NearestEven),
        (Number::Int(from), Number::Float(to)) => float::from_int(x, from.width, from.signed, to),
        (Number::Int(_), Number::Int(Int { width: 1, .. })) => Lane::bool(x.bits != 0).given(&[x]),
        (Number::Int(from), Number::Int(to)) => to.wrapped(from.value(x.bits), &[x]),
        (Number::Float(from), Number::Int(to)) => float::decide(from, x, |value| match value {
            _ if value.is_nan() => Lane::UNSPECIFIED,
            _ if to.width == 1 => Lane::bool(value != 0.0),
            _ => to.wrapped(to.clip(value.round_ties_even() as i128), &[]),
        }),
    }
}

pub(super) fn binary(call: &Call<'_>) -> Result<Array> {
    let (kind, number) = (call.kind, call.number(0)?);
    let shift = if kind == Mul { call.args[2].lanes[0].decided("a shift")? } else { 0 };
    require(shift == 0 || (number == Number::Int(I32) && shift < 64), &[], "a shift is out of range")?;
    call.broadcast(|lanes @ [a, b]| match (kind, number) {
        (Equal, _) => Ok(number.test(a, b, |order| order.is_some_and(|order| order.is_eq()))),
        (BitwiseAnd | LogicalAnd, Number::Int(int)) => IntOp::And.apply(int.width, a, b),
        (BitwiseOr | LogicalOr, Number::Int(int)) => IntOp::Or.apply(int.width, a, b),
        (BitwiseXor | LogicalXor, Number::Int(int)) => IntOp::Xor.apply(int.width, a, b),
        _ if !number.has_arithmetic() => Ok(Lane::UNKNOWN),
        (Greater | GreaterEqual, _) => Ok(number
            .test(a, b, |order| order.is_some_and(|order| order.is_gt() || (order.is_eq() && kind == GreaterEqual)))),
        (Maximum | Minimum, _) => Ok(number.extreme(kind == Maximum, call.ignores_nan(), &lanes)),
        (Add, Number::Float(format)) => Ok(either_zero(format, FloatOp::Add.apply(format, a, b), &lanes)),
        (Sub, Number::Float(format)) => Ok(either_zero(format, FloatOp::Sub.apply(format, a, b), &lanes)),
        (Mul, Number::Float(format)) => Ok(either_zero(format, FloatOp::Mul.apply(format, a, b), &lanes)),
        (Pow, Number::Float(format)) => {
            let (bases, powers) = (a.interval(format), b.interval(format));
            let in_range =
                bases.is_finite() && powers.is_finite() && (bases.low > 0.0 || (bases.low == 0.0 && powers.low > 0.0));
            require(in_range, &lanes, "the operands of a power are out of range")?;
            Ok(function::power(format, a, b))
        }
        (_, Number::Int(int)) => on_ints(call, int, lanes, shift as u32),
        _ => Err(call.no_meaning()),
    })
}

fn on_ints(call: &Call<'_>, int: Int, lanes @ [a, b]: [Lane; 2], shift: u32) -> Result<Lane> {
    let (x, y) = (int.value(a.bits), int.value(b.bits));
    match (call.kind, call.result()?) {
        (Add, _) => int.checked(x + y, &lanes),
        (Sub, _) => int.checked(x - y, &lanes),
        (IntDiv, _) => IntOp::DivS.apply(int.width, a, b),
        (Mul, Number::Int(product)) if !product.signed || (shift > 0 && product != I32) => Ok(Lane::UNKNOWN),
        (Mul, Number::Int(I32)) if shift == 0 => Ok(I32.wrapped(x * y, &lanes)),
        (Mul, Number::Int(product)) => product.checked((x * y + (1 << shift >> 1)) >> shift, &lanes),
        (LogicalLeftShift | LogicalRightShift | ArithmeticRightShift, _) => {
            let by = b.decided("a shift")?;
            require(by < int.width.into(), &[], "a shift is out of range")?;
            let shifted = match call.kind {
                LogicalLeftShift => x << by,
                LogicalRightShift => (a.bits >> by) as i128,
                _ if call.op.is_set("round") => (x + (1 << by >> 1)) >> by,
                _ => x >> by,
            };
            Ok(int.wrapped(shifted, &lanes))
        }
        _ => Err(call.no_meaning()),
    }
}
