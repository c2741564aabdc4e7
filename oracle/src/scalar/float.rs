//! Float arithmetic. The basic ops are computed in `f64` and rounded again, which is exact for them: `f64` has more
//! than twice the precision of the narrower formats. They add no error of their own to the bounds of their operands.

use std::cmp::Ordering;

use plumbline_ir::int::{mask, signed, wrap};
use plumbline_ir::{Float, Rounding};

use super::interval::Interval;
use crate::stop::{Result, Verified};
use crate::{Lane, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    /// With the sign of the dividend.
    Rem,
    /// NaN wins, and -0 is less than +0.
    Maximum,
    Minimum,
    /// NaN loses, and either zero may win.
    MaxNum,
    MinNum,
    CopySign,
}

impl FloatOp {
    /// Before rounding.
    #[inline(always)]
    fn at(self, a: f64, b: f64) -> f64 {
        use FloatOp::*;
        match self {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            Div => a / b,
            Rem => libm::fmod(a, b),
            Maximum | Minimum if a.is_nan() || b.is_nan() => f64::NAN,
            MaxNum | MinNum if a.is_nan() => b,
            MaxNum | MinNum if b.is_nan() => a,
            Maximum | MaxNum => std::cmp::max_by(a, b, f64::total_cmp),
            Minimum | MinNum => std::cmp::min_by(a, b, f64::total_cmp),
            CopySign => a.copysign(b),
        }
    }

    fn image(self, a: Interval, b: Interval) -> Interval {
        let image = a.combine(b, |a, b| self.at(a, b));
        match self {
            // A remainder is monotonic only while the quotient stays the same.
            FloatOp::Rem
                if !a.combine(b, |a, b| ((a - libm::fmod(a, b)) / b).round().abs().copysign(a * b)).is_point() =>
            {
                Interval::ANYTHING
            }
            FloatOp::CopySign if b.nan => image.hull(image.map(|x| -x)),
            _ => image,
        }
    }

    /// Sums and products are most of all work, so their common cases come first.
    #[inline(always)]
    pub fn apply(self, format: Float, lhs: Lane, rhs: Lane) -> Lane {
        let is_basic = matches!(self, FloatOp::Add | FloatOp::Sub | FloatOp::Mul);
        if !(is_basic && matches!(format, Float::F32 | Float::F64) && lhs.is_bounded() && rhs.is_bounded()) {
            return self.apply_to_any(format, lhs, rhs);
        }
        let result = Lane::exact(format.encode(self.at(format.decode(lhs.bits), format.decode(rhs.bits))));
        if lhs.is_exact() && rhs.is_exact() {
            return result;
        }
        let (a, b) = (lhs.interval(format), rhs.interval(format));
        let image = match self {
            FloatOp::Add => a.plus(b),
            FloatOp::Mul => a.times(b),
            _ => self.image(a, b),
        };
        result.or_within(format, image)
    }

    fn apply_to_any(self, format: Float, lhs: Lane, rhs: Lane) -> Lane {
        use FloatOp::*;
        let (a, b) = (format.decode(lhs.bits), format.decode(rhs.bits));
        let result = match self {
            Maximum | Minimum if a.is_nan() || b.is_nan() => Lane::exact(format.quiet_nan()),
            MaxNum | MinNum if format.is_signaling(lhs.bits) || format.is_signaling(rhs.bits) => Lane::UNKNOWN,
            // The sign of a NaN belongs to its payload.
            CopySign if b.is_nan() && !a.is_nan() => Lane::UNKNOWN,
            CopySign => Lane::exact(format.with_sign(lhs.bits, rhs.bits & format.sign_bit() != 0)),
            _ => rounded(format, self.at(a, b)),
        };
        let result =
            result.given_bounds(format, &[lhs, rhs], || self.image(lhs.interval(format), rhs.interval(format)));
        if matches!(self, MaxNum | MinNum) { either_of_two_zeros(format, &[lhs, rhs], result) } else { result }
    }
}

/// The nearest float. It is only one of the right answers where implementations differ on it.
pub(crate) fn rounded(format: Float, value: f64) -> Lane {
    Lane::new(format.encode(value), rounding_state(format, value))
}

fn rounding_state(format: Float, value: f64) -> State {
    if format.can_round(value) { State::Exact } else { State::Inexact }
}

/// The same lane, with the sign left open if it is zero.
pub(crate) fn either_zero(format: Float, lane: Lane) -> Lane {
    let values = lane.interval(format);
    if values.has_zero() { lane.or_within(format, Interval::ZEROS) } else { lane }
}

/// The `result` of a choice among `operands` that does not tell the two zeros apart.
pub(crate) fn either_of_two_zeros(format: Float, operands: &[Lane], result: Lane) -> Lane {
    let has = |zero: f64| operands.iter().any(|operand| operand.interval(format).contains(zero));
    if has(-0.0) && has(0.0) { either_zero(format, result) } else { result }
}

pub(crate) fn negate(format: Float, lane: Lane) -> Lane {
    let bits = format.with_sign(lane.bits, lane.bits & format.sign_bit() == 0);
    let state = if format.sign_bit() == 0 { State::Inexact } else { State::Exact };
    Lane::new(bits, state).given_bounds(format, &[lane], || lane.interval(format).map(|x| -x))
}

pub(crate) fn absolute(format: Float, lane: Lane) -> Lane {
    Lane::exact(format.with_sign(lane.bits, false))
        .given_bounds(format, &[lane], || lane.interval(format).map(f64::abs))
}

/// A monotonic function that has one right answer, such as `floor` or `sqrt`.
pub(crate) fn exact(format: Float, function: impl Fn(f64) -> f64, lane: Lane) -> Lane {
    let result = rounded(format, function(format.decode(lane.bits)));
    result.given_bounds(format, &[lane], || lane.interval(format).map(&function))
}

/// A result that is no float, such as a class or a whole part. It is exact if the lane's bounds decide it.
pub(crate) fn decide(format: Float, lane: Lane, function: impl Fn(f64) -> Lane) -> Lane {
    let result = function(format.decode(lane.bits));
    let decided = lane.state == State::Bounded && lane.interval(format).corners().all(|x| function(x) == result);
    if decided { result } else { result.given(&[lane]) }
}

/// `a * b + c`. Expansions split it, so it may be rounded once or twice.
pub(crate) fn multiply_add(format: Float, lanes @ [a, b, c]: [Lane; 3]) -> Lane {
    let split = FloatOp::Add.apply(format, FloatOp::Mul.apply(format, a, b), c);
    let fuse = |a, b, c| format.decode(fused(format, [a, b, c].map(|value| format.encode(value))));
    let once = Lane::exact(fused(format, [a.bits, b.bits, c.bits])).given_bounds(format, &lanes, || {
        let [a, b, c] = lanes.map(|lane| lane.interval(format));
        c.corners().map(|c| a.combine(b, |a, b| fuse(a, b, c))).fold(Interval::EMPTY, Interval::hull)
    });
    let value = format.decode(a.bits) * format.decode(b.bits) + format.decode(c.bits);
    once.or_within(format, split.interval(format)).at_most(rounding_state(format, value))
}

/// The host's result is exact too, but which NaN it gives depends on the host.
fn fused(format: Float, bits @ [a, b, c]: [u128; 3]) -> u128 {
    let [x, y, z] =
        if matches!(format, Float::F32 | Float::F64) { bits.map(|bits| format.decode(bits)) } else { [f64::NAN; 3] };
    let value = if format == Float::F32 { (x as f32).mul_add(y as f32, z as f32).into() } else { x.mul_add(y, z) };
    if value.is_nan() { format.fused_multiply_add(a, b, c) } else { format.encode(value) }
}

/// Whether `holds` is true of the order of two floats. It is exact if it is the same for all orders that they may have.
pub(crate) fn test(format: Float, lhs: Lane, rhs: Lane, holds: impl Fn(Option<Ordering>) -> bool) -> Lane {
    let result = holds(format.decode(lhs.bits).partial_cmp(&format.decode(rhs.bits)));
    if lhs.state.max(rhs.state) == State::Bounded {
        let (a, b) = (lhs.interval(format), rhs.interval(format));
        let numbers = a.has_numbers() && b.has_numbers();
        let orders = [
            (None, a.nan || b.nan),
            (Some(Ordering::Less), numbers && a.low < b.high),
            (Some(Ordering::Equal), numbers && a.low <= b.high && b.low <= a.high),
            (Some(Ordering::Greater), numbers && a.high > b.low),
        ];
        if orders.into_iter().all(|(order, possible)| !possible || holds(order) == result) {
            return Lane::bool(result);
        }
    }
    Lane::bool(result).given(&[lhs, rhs])
}

/// Whether `order` satisfies `eq`, `ne`, `lt`, `le`, `gt` or `ge`.
pub(crate) fn relation(name: &str, order: Ordering) -> Option<bool> {
    Some(match name {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        _ => return None,
    })
}

/// Compares by a predicate's keyword: `oeq`, `ult`, `ord` and so on.
pub(crate) fn compare(predicate: &str, format: Float, lhs: Lane, rhs: Lane) -> Result<Lane> {
    let by_order = predicate.get(1..).filter(|name| relation(name, Ordering::Equal).is_some());
    if !matches!(predicate, "true" | "false" | "ord" | "uno") {
        by_order.verified()?;
    }
    Ok(test(format, lhs, rhs, |order| match (predicate, order) {
        ("true" | "false", _) => predicate == "true",
        (_, None) => predicate.starts_with('u'),
        (_, Some(order)) => by_order.and_then(|name| relation(name, order)).unwrap_or(predicate == "ord"),
    }))
}

pub(crate) fn convert(lane: Lane, from: Float, to: Float, rounding: Rounding) -> Lane {
    let round =
        |value| if rounding == Rounding::NearestEven { to.encode(value) } else { to.encode_rounded(value, rounding) };
    // Some conversions quiet a signaling NaN and some do not.
    let (value, signals) = (from.decode(lane.bits), from.is_signaling(lane.bits) && to.has_infinity());
    let bits = if signals { to.infinity() | 1 } else { round(value) };
    // Another direction than the nearest may overflow sooner.
    let is_agreed =
        |value: f64| to.can_round(value) && (to.has_infinity() || value.is_nan() || !to.is_nan(round(value)));
    let image = |value| if is_agreed(value) { to.decode(round(value)) } else { f64::INFINITY };
    let state = if is_agreed(value) { State::Exact } else { State::Inexact };
    Lane::new(bits, state).given_bounds(to, &[lane], || lane.interval(from).map(image))
}

pub(crate) fn from_int(lane: Lane, width: u32, is_signed: bool, to: Float) -> Lane {
    let bits = if is_signed { to.encode_signed(signed(lane.bits, width)) } else { to.encode_unsigned(lane.bits) };
    let value = if is_signed { signed(lane.bits, width) as f64 } else { lane.bits as f64 };
    Lane::new(bits, rounding_state(to, value)).given(&[lane])
}

/// Rounds towards zero. A value that does not fit gives `otherwise`.
pub(crate) fn to_int(lane: Lane, from: Float, width: u32, is_signed: bool, otherwise: Lane) -> Lane {
    let end = libm::exp2(f64::from(width - u32::from(is_signed)));
    let whole = |value: f64| match value.trunc() {
        value if !(if is_signed { -end } else { 0.0 }..end).contains(&value) => otherwise,
        value if is_signed => Lane::exact(wrap(value as i128, width)),
        value => Lane::exact(value as u128 & mask(width)),
    };
    decide(from, lane, whole)
}

/// Reads a lane's bits as another type of its width. A NaN's payload is never promised.
pub(crate) fn bitcast(lane: Lane, from: Option<Float>, to: Option<Float>) -> Lane {
    if from == to {
        return lane;
    }
    let exposes_nan = from.is_some_and(|format| format.is_nan(lane.bits));
    Lane::new(lane.bits, if exposes_nan { State::Unknown } else { State::Exact }).given(&[lane])
}
