//! The meaning of `math` ops.

use plumbline_ir::Op;
use plumbline_ir::dialects::math::Math;
use plumbline_ir::int::{mask, min_signed, signed};

use super::arith::{format, on_floats, width};
use crate::datum::lanewise;
use crate::scalar::float::{self, FastMath, FloatOp};
use crate::scalar::int;
use crate::stop::{Result, Stop};
use crate::{Datum, Lane, State};

pub(super) fn eval(kind: Math, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let bits = |function: fn(u32, Lane) -> Lane| lanewise(args, |[a]| Ok(function(width(&op.operands)?, a)));
    let exact = |function| on_floats(op, args, |format, [a]| Ok(float::exact(format, function, a)));
    let unary = |function: fn(f64) -> f64| {
        on_floats(op, args, |format, a| Ok(float::transcendental(format, a, |[a]| function(a))))
    };
    let binary = |function: fn(f64, f64) -> f64| {
        on_floats(op, args, |format, lanes| Ok(float::transcendental(format, lanes, |[a, b]| function(a, b))))
    };
    let class = |test: fn(f64, bool) -> bool| {
        on_floats(op, args, |format, [a]| {
            Ok(Lane::bool(test(format.decode(a.bits), format.is_subnormal(a.bits))).given(&[a]))
        })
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
        Math::Rsqrt => unary(|x| 1.0 / libm::sqrt(x)),
        Math::Cbrt => unary(libm::cbrt),
        Math::Exp => unary(libm::exp),
        Math::Exp2 => unary(libm::exp2),
        Math::ExpM1 => unary(libm::expm1),
        Math::Log => unary(libm::log),
        Math::Log2 => unary(libm::log2),
        Math::Log10 => unary(libm::log10),
        Math::Log1p => unary(libm::log1p),
        Math::Sin => unary(libm::sin),
        Math::Cos => unary(libm::cos),
        Math::Tan => unary(libm::tan),
        Math::Asin => unary(libm::asin),
        Math::Acos => unary(libm::acos),
        Math::Atan => unary(libm::atan),
        Math::Sinh => unary(libm::sinh),
        Math::Cosh => unary(libm::cosh),
        Math::Tanh => unary(libm::tanh),
        Math::Asinh => unary(libm::asinh),
        Math::Acosh => unary(libm::acosh),
        Math::Atanh => unary(libm::atanh),
        Math::Erf => unary(libm::erf),
        Math::Erfc => unary(libm::erfc),
        Math::Atan2 => binary(libm::atan2),
        Math::PowF => binary(libm::pow),
        Math::SinCos => return Ok(vec![unary(libm::sin)?, unary(libm::cos)?]),
        Math::CopySign => on_floats(op, args, |format, [a, b]| Ok(FloatOp::CopySign.apply(format, a, b))),
        Math::FPowI => float_power(op, args),
        Math::Fma => on_floats(op, args, |format, lanes| Ok(float::multiply_add(format, lanes))),
        Math::ClampF => on_floats(op, args, |format, lanes @ [value, low, high]| {
            // MLIR 22 documents `maxf(minf(value, min), max)`, which always gives `max`. Only where a true clamp gives
            // that too is the result beyond doubt.
            let [value, low, bound] = [value, low, high].map(|lane| format.decode(lane.bits));
            Ok(if low < bound && bound < value { high } else { Lane::UNSPECIFIED }.given(&lanes))
        }),
        Math::IsFinite => class(|value, _| value.is_finite()),
        Math::IsInf => class(|value, _| value.is_infinite()),
        Math::IsNan => class(|value, _| value.is_nan()),
        Math::IsNormal => class(|value, subnormal| value.is_finite() && value != 0.0 && !subnormal),
    };
    Ok(vec![result?])
}

/// What the most negative value gives is not documented.
fn absolute(width: u32, lane: Lane) -> Lane {
    let value = signed(lane.bits, width);
    if value == min_signed(width) { Lane::UNSPECIFIED } else { Lane::int(value.abs(), width) }.given(&[lane])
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
        let exponent = signed(power.bits, width);
        let result = float::transcendental(format, [base], |[base]| libm::pow(base, exponent as f64));
        let result = result.at_most(if (-8..=8).contains(&exponent) { State::Exact } else { State::Inexact });
        Ok(fast.apply(format, &[base], result, Some(format)).at_most(Lane::exact(0).given(&[power]).state))
    })
}
