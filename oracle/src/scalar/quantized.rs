//! Conversions between quantized integers and the floats that they stand for. No step's rounding is fixed.

use plumbline_ir::dialects::quant::Quantized;
use plumbline_ir::{Float, Rounding, Type};

use super::float::{self, FloatOp};
use super::interval::{Interval, epsilon};
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, State};

/// How a float becomes a stored integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Whole {
    /// It is clamped, and then rounded to the nearest integer.
    Nearest,
    /// It is rounded either way, and then clamped. Beyond the storage type's own range the first step may do anything.
    Unstated,
}

fn either_neighbour(format: Float, value: f64) -> Lane {
    let [low, high] = [Rounding::Down, Rounding::Up].map(|way| format.decode(format.encode_rounded(value, way)));
    float::rounded(format, value).or_within(format, Interval::new(low, high))
}

/// `op`, rounded in either direction. A quotient may also be a product with the reciprocal.
fn loosely(op: FloatOp, format: Float, lhs: Lane, rhs: Lane) -> Lane {
    let result = op.apply(format, lhs, rhs);
    let [a, b, r] = [lhs, rhs, result].map(|lane| format.decode(lane.bits));
    let is_exact = match op {
        FloatOp::Add => r - a == b && r - b == a,
        FloatOp::Mul => libm::fma(a, b, -r) == 0.0,
        _ => libm::fma(r, b, -a) == 0.0 && libm::fma(format.decode(format.encode(b.recip())), b, -1.0) == 0.0,
    };
    if is_exact && result.is_exact() {
        return result;
    }
    result.or_within(format, result.interval(format).widened(2.0 * epsilon(format), format.decode(1)))
}

/// Applies `convert` to each lane, with its scale and zero point.
fn map(ty: &Type, value: &Datum, convert: impl Fn(&Quantized, Lane, (f64, i64)) -> Lane) -> Result<Datum> {
    let quantized = Quantized::of(ty).ok_or_else(|| Stop::unsupported(ty.elem()))?;
    if quantized.block_count(value.dims()) != Some(quantized.steps.len()) {
        return Err(Stop::Undefined("a tensor has not as many channels as its type has scales"));
    }
    let lane =
        |lane, index: &[usize]| Ok(convert(&quantized, lane, quantized.step_at(index, value.dims()).verified()?));
    match value {
        Datum::Array(array) => Array::from_fn(&array.dims, |index| lane(array.get(index)?, index)).map(Datum::from),
        _ => lane(value.lane()?, &[]).map(Datum::from),
    }
}

/// The floats that a value of the quantized type `ty` stands for.
pub(crate) fn dequantize(ty: &Type, value: &Datum) -> Result<Datum> {
    map(ty, value, |quantized, lane, (scale, zero_point)| {
        let format = quantized.expressed;
        let [stored, offset, scale] =
            [quantized.stored(lane.bits) as f64, -(zero_point as f64), scale].map(|it| either_neighbour(format, it));
        let result = loosely(FloatOp::Mul, format, loosely(FloatOp::Add, format, stored, offset), scale);
        float::either_zero(format, result).at_most(lane.state)
    })
}

/// The value of the quantized type `ty` for these floats.
pub(crate) fn quantize(ty: &Type, value: &Datum, whole: Whole) -> Result<Datum> {
    map(ty, value, |quantized, lane, (scale, zero_point)| {
        let (format, width) = (quantized.expressed, quantized.storage.width().unwrap_or(32));
        let [offset, scale] = [zero_point as f64, scale].map(|it| either_neighbour(format, it));
        let unrounded = loosely(FloatOp::Add, format, loosely(FloatOp::Div, format, lane, scale), offset);
        let clamp = |value: f64| (value as i64).clamp(*quantized.range.start(), *quantized.range.end());
        float::decide(format, unrounded, |value| {
            let fits = Quantized::whole_range(&quantized.storage).contains(&(value as i64));
            let is_open = whole == Whole::Unstated && !(fits && clamp(value.floor()) == clamp(value.ceil()));
            let stored = Lane::int(clamp(value.round_ties_even()).into(), width);
            if is_open || value.is_nan() { stored.at_most(State::Inexact) } else { stored }
        })
    })
}
