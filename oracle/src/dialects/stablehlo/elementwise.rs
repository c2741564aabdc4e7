//! Ops that work on each element by itself.

use std::cmp::Ordering;

use plumbline_ir::dialects::stablehlo::Stablehlo::{self, *};
use plumbline_ir::int::{mask, signed};
use plumbline_ir::{Float, Op};

use super::number::{Int, Number};
use super::{BAD_SHAPES, chosen_by, complex};
use crate::datum::{lane_count, lanewise};
use crate::scalar::function::Function;
use crate::scalar::{float, int};
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, State};

fn on_integer(kind: Stablehlo, int: Int, lane: Lane) -> Option<Lane> {
    let value = int.value(lane);
    Some(match kind {
        Abs => int.lane(value.abs()),
        // An unsigned integer is negated as the signed one with its bits.
        Negate => Int { signed: true, ..int }.lane(-signed(lane.bits, int.width)),
        Sign => int.lane(value.signum()),
        Not => Lane::exact(!lane.bits & mask(int.width)),
        Popcnt => int::population(int.width, lane),
        CountLeadingZeros => int::leading_zeros(int.width, lane),
        _ => return None,
    })
}

fn on_float(kind: Stablehlo, format: Float, lane: Lane) -> Option<Lane> {
    let exact = |function: fn(f64) -> f64| float::exact(format, function, lane);
    Some(match kind {
        Abs => float::absolute(format, lane),
        Negate => float::negate(format, lane),
        Real => lane,
        Imag => Lane::exact(0),
        IsFinite => float::decide(format, lane, |x| Lane::bool(x.is_finite())),
        Sign => exact(|x| if x == 0.0 { x } else { x.signum() }),
        Ceil => exact(libm::ceil),
        Floor => exact(libm::floor),
        RoundNearestAfz => exact(libm::round),
        RoundNearestEven => exact(f64::round_ties_even),
        Sqrt => exact(libm::sqrt),
        Cbrt => Function::Cbrt.apply(format, lane),
        Cosine => Function::Cos.apply(format, lane),
        Exponential => Function::Exp.apply(format, lane),
        ExponentialMinusOne => Function::ExpM1.apply(format, lane),
        Exp2 => Function::Exp2.apply(format, lane),
        Log2 => Function::Log2.apply(format, lane),
        Log => Function::Log.apply(format, lane),
        LogPlusOne => Function::Log1p.apply(format, lane),
        Logistic => Function::Logistic.apply(format, lane),
        Rsqrt => Function::Rsqrt.apply(format, lane),
        Sine => Function::Sin.apply(format, lane),
        Tan => Function::Tan.apply(format, lane),
        Tanh => Function::Tanh.apply(format, lane),
        _ => return None,
    })
}

fn reduce_precision(format: Float, lane: Lane, exponent_bits: i64, mantissa_bits: i64) -> Lane {
    let (sign, mut size) = (lane.bits & format.sign_bit(), lane.bits & !format.sign_bit());
    let fraction = format.fraction_bits();
    if format.is_nan(lane.bits) {
        // A format with no mantissa has no NaN, and the specification does not say what takes its place.
        return if mantissa_bits > 0 { lane } else { Lane::exact(format.infinity()).at_most(State::Inexact) };
    }
    if let dropped @ 1.. = i64::from(fraction) - mantissa_bits {
        size = (size + mask(dropped as u32 - 1) + (size >> dropped & 1)) >> dropped << dropped;
    }
    if exponent_bits < i64::from(format.width() - fraction - 1) {
        let (exponent, bias) = ((size >> fraction) as i64, (format.infinity() >> fraction >> 1) as i64);
        let reach = (1 << (exponent_bits - 1)) - 1;
        if exponent > bias + reach {
            size = format.infinity();
        } else if exponent <= bias - reach {
            size = 0;
        }
    }
    Lane::exact(sign | size)
}

pub(super) fn unary(kind: Stablehlo, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let (from, to) = (Number::of(&op.operands[0].ty)?, Number::of(&op.results[0].ty)?);
    let bits = op.int("exponent_bits").zip(op.int("mantissa_bits"));
    let result = lanewise(args, |[lane]| {
        let result = match (kind, from) {
            (Convert, _) => return Ok(from.convert(to, lane)),
            (ReducePrecision, Number::Float(format)) if !format.has_infinity() => {
                return Err(Stop::unsupported(format_args!("{} on {}", op.name(), format.name())));
            }
            (ReducePrecision, Number::Float(format)) => {
                let (exponent, mantissa) = bits.verified()?;
                let reduce = |bits| reduce_precision(format, Lane::exact(bits), exponent, mantissa);
                let image = || lane.interval(format).map(|x| format.decode(reduce(format.encode(x)).bits));
                return Ok(reduce(lane.bits).given_bounds(format, &[lane], image));
            }
            (_, Number::Complex(format)) => return complex::unary(kind, format, lane),
            (_, Number::Float(format)) => return on_float(kind, format, lane).verified(),
            (_, Number::Int(int)) => on_integer(kind, int, lane),
            (_, Number::Bool) => Some(Lane::exact(lane.bits ^ 1)),
        };
        Ok(result.verified()?.given(&[lane]))
    });
    Ok(vec![result?])
}

/// In the total order a NaN's place depends on its sign and payload, which nothing promises, and the specification
/// can be read both ways on whether the two zeros are equal.
fn total_order(format: Float, a: Lane, b: Lane) -> (Option<Ordering>, State) {
    let key = |lane: Lane| {
        if lane.bits & format.sign_bit() == 0 { lane.bits as i128 } else { !((lane.bits ^ format.sign_bit()) as i128) }
    };
    let open =
        format.is_nan(a.bits) || format.is_nan(b.bits) || (a.bits != b.bits && a.bits | b.bits == format.sign_bit());
    (Some(key(a).cmp(&key(b))), if open { State::Inexact } else { State::Exact })
}

pub(super) fn binary(kind: Stablehlo, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let number = Number::of(&op.operands[0].ty)?;
    if kind != Compare {
        return Ok(vec![lanewise(args, |[a, b]| number.binary(kind, a, b))?]);
    }
    let direction = op.keyword("comparison_direction").verified()?.to_ascii_lowercase();
    let is_total = op.keyword("compare_type") == Some("TOTALORDER");
    float::relation(&direction, Ordering::Equal).verified()?;
    let holds = |order: Option<Ordering>| {
        order.and_then(|order| float::relation(&direction, order)).unwrap_or(direction == "ne")
    };
    let result = lanewise(args, |[a, b]| match number {
        Number::Float(format) if is_total => {
            let (order, state) = total_order(format, a, b);
            let apart = number.test(a, b, |order| order.is_some_and(Ordering::is_ne)) == Lane::bool(true);
            let result = Lane::bool(holds(order)).at_most(state);
            Ok(if apart { result } else { result.given(&[a, b]) })
        }
        _ => Ok(number.test(a, b, holds)),
    });
    Ok(vec![result?])
}

/// `select`, `clamp` and `fma`. The middle operand has the result's shape, and another of rank 0 is repeated.
pub(super) fn ternary(kind: Stablehlo, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let number = Number::of(&op.results[0].ty)?;
    let spread = |arg: &Datum| match (arg.dims(), arg.lanes()) {
        ([], &[lane]) if !args[1].dims().is_empty() => lane.into(),
        _ => arg.clone(),
    };
    let result = lanewise(&args.iter().map(spread).collect::<Vec<_>>(), |[a, b, c]| match kind {
        Select => Ok(Lane::select(a, b, c, op.results[0].ty.float())),
        Fma => Ok(float::multiply_add(op.results[0].ty.float().verified()?, [a, b, c])),
        _ => number.binary(Minimum, number.binary(Maximum, b, a)?, c),
    });
    Ok(vec![result?])
}

/// The layout in memory is the implementation's. Bytes are taken to be little-endian; less is known of single bits.
pub(super) fn bitcast(op: &Op, operand: &Array) -> Result<Array> {
    let (from, to) = (&op.operands[0].ty, &op.results[0].ty);
    let (number, _) = (Number::of(from)?, Number::of(to)?);
    let (old, new) = (from.stored_width().verified()?, to.stored_width().verified()?);
    let trusted = |lanes: &[Lane]| {
        let exposes_nan = from.elem() != to.elem() && lanes.iter().any(|&lane| number.is_nan(lane));
        chosen_by(lanes).max(if exposes_nan || (old != new && old.min(new) < 8) {
            State::Inexact
        } else {
            State::Exact
        })
    };
    let mut dims = operand.dims.clone();
    if old >= new {
        dims.extend((old > new).then_some((old / new) as usize));
        lane_count(&dims)?;
        let parts = |&lane: &Lane| {
            let state = trusted(&[lane]);
            (0..old / new).map(move |part| Lane::new(lane.bits >> (part * new) & mask(new), state))
        };
        return Ok(Array { dims, lanes: operand.lanes.iter().flat_map(parts).collect() });
    }
    let count = dims.pop().filter(|&count| count == (new / old) as usize).ok_or(BAD_SHAPES)?;
    let joined =
        |parts: &[Lane]| Lane::new(parts.iter().rev().fold(0, |bits, part| bits << old | part.bits), trusted(parts));
    Ok(Array { dims, lanes: operand.lanes.chunks(count).map(joined).collect() })
}
