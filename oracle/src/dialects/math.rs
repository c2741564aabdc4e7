//! The meaning of `math` ops.

use plumbline_ir::dialects::math::Math;
use plumbline_ir::int::{mask, min_signed, signed};
use plumbline_ir::{Float, Op};

use super::arith::{format, on_floats, width};
use crate::datum::lanewise;
use crate::scalar::fastmath::FastMath;
use crate::scalar::float::{self, FloatOp};
use crate::scalar::function::{self, Function};
use crate::scalar::int;
use crate::scalar::interval::least_normal;
use crate::stop::{Result, Stop};
use crate::{Datum, Lane};

pub(super) fn eval(kind: Math, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let bits = |function: fn(u32, Lane) -> Lane| lanewise(args, |[a]| Ok(function(width(&op.operands)?, a)));
    let exact = |function: fn(f64) -> f64| on_floats(op, args, |format, [a]| Ok(float::exact(format, function, a)));
    let unary = |function: Function| on_floats(op, args, |format, [a]| Ok(function.apply(format, a)));
    let binary =
        |function: fn(Float, Lane, Lane) -> Lane| on_floats(op, args, |format, [a, b]| Ok(function(format, a, b)));
    let class = |test: fn(f64, Float) -> bool| {
        on_floats(op, args, |format, [a]| Ok(float::decide(format, a, |value| Lane::bool(test(value, format)))))
    };
    let result = match kind {
        Math::AbsI => bits(absolute),
        Math::Ctlz => bits(int::leading_zeros),
        Math::Cttz => bits(int::trailing_zeros),
        Math::CtPop => bits(int::population),
        Math::IPowI => lanewise(args, |[base, power]| integer_power(width(&op.operands)?, base, power)),
        Math::AbsF => on_floats(op, args, |format, [a]| Ok(float::absolute(format, a))),
        Math::Ceil => exact(libm::ceil),
        Math::Floor => exact(libm::floor),
        Math::Round => exact(libm::round),
        Math::RoundEven => exact(f64::round_ties_even),
        Math::Trunc => exact(libm::trunc),
        Math::Sqrt => exact(libm::sqrt),
        Math::Rsqrt => unary(Function::Rsqrt),
        Math::Cbrt => unary(Function::Cbrt),
        Math::Exp => unary(Function::Exp),
        Math::Exp2 => unary(Function::Exp2),
        Math::ExpM1 => unary(Function::ExpM1),
        Math::Log => unary(Function::Log),
        Math::Log2 => unary(Function::Log2),
        Math::Log10 => unary(Function::Log10),
        Math::Log1p => unary(Function::Log1p),
        Math::Sin => unary(Function::Sin),
        Math::Cos => unary(Function::Cos),
        Math::Tan => unary(Function::Tan),
        Math::Asin => unary(Function::Asin),
        Math::Acos => unary(Function::Acos),
        Math::Atan => unary(Function::Atan),
        Math::Sinh => unary(Function::Sinh),
        Math::Cosh => unary(Function::Cosh),
        Math::Tanh => unary(Function::Tanh),
        Math::Asinh => unary(Function::Asinh),
        Math::Acosh => unary(Function::Acosh),
        Math::Atanh => unary(Function::Atanh),
        Math::Erf => unary(Function::Erf),
        Math::Erfc => unary(Function::Erfc),
        Math::Atan2 => binary(function::atan2),
        Math::PowF => binary(function::power),
        Math::SinCos => return Ok(vec![unary(Function::Sin)?, unary(Function::Cos)?]),
        Math::CopySign => on_floats(op, args, |format, [a, b]| Ok(FloatOp::CopySign.apply(format, a, b))),
        Math::FPowI => float_power(op, args),
        Math::Fma => on_floats(op, args, |format, lanes| Ok(float::multiply_add(format, lanes))),
        Math::ClampF => on_floats(op, args, |format, lanes @ [value, low, high]| {
            // MLIR 22 documents `maxf(minf(value, min), max)`, which always gives `max`. Only where a true clamp gives
            // that too is the result beyond doubt.
            let [value, low, bound] = [value, low, high].map(|lane| format.decode(lane.bits));
            Ok(if low < bound && bound < value { high } else { Lane::UNKNOWN }.given(&lanes))
        }),
        Math::IsFinite => class(|value, _| value.is_finite()),
        Math::IsInf => class(|value, _| value.is_infinite()),
        Math::IsNan => class(|value, _| value.is_nan()),
        Math::IsNormal => class(|value, format| value.is_finite() && value.abs() >= least_normal(format)),
    };
    Ok(vec![result?])
}

/// What the most negative value gives is not documented.
fn absolute(width: u32, lane: Lane) -> Lane {
    let value = signed(lane.bits, width);
    if value == min_signed(width) { Lane::UNKNOWN } else { Lane::int(value.abs(), width) }.given(&[lane])
}

/// What a negative power gives is not documented, and its expansion divides by a base of zero.
fn integer_power(width: u32, base: Lane, power: Lane) -> Result<Lane> {
    if signed(power.bits, width) < 0 || !power.is_exact() {
        let safe = base.is_exact() && base.bits != 0;
        return if safe {
            Ok(Lane::UNSPECIFIED.given(&[power]))
        } else {
            Err(Stop::Unclear("zero to a negative power"))
        };
    }
    let square = |result: u128, bit| {
        result.wrapping_mul(result).wrapping_mul(if power.bits >> bit & 1 == 1 { base.bits } else { 1 })
    };
    Ok(Lane::exact((0..width).rev().fold(1, square) & mask(width)).given(&[base]))
}

fn float_power(op: &Op, args: &[Datum]) -> Result<Datum> {
    let (format, width, fast) = (format(&op.operands)?, width(&op.operands[1..])?, FastMath::of(op, "fastmath"));
    lanewise(args, |[base, power]| {
        let result = function::integer_power(format, base, signed(power.bits, width));
        Ok(fast.apply(format, &[base], result, Some(format)).at_most(Lane::exact(0).given(&[power]).state))
    })
}
