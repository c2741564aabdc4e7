//! Float arithmetic. The basic ops are computed in `f64` and rounded again, which is exact for them: `f64` has more
//! than twice the precision of the narrower formats.

use std::cmp::Ordering;

use plumbline_ir::int::{mask, signed, wrap};
use plumbline_ir::{Float, Op, Rounding};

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
    pub fn apply(self, format: Float, lhs: Lane, rhs: Lane) -> Lane {
        use FloatOp::*;
        let (a, b) = (format.decode(lhs.bits), format.decode(rhs.bits));
        let rounded = |value| Lane::exact(format.encode(value));
        let pick = |max: bool| Lane::exact(if a.total_cmp(&b).is_gt() == max { lhs.bits } else { rhs.bits });
        let result = match self {
            Add => rounded(a + b),
            Sub => rounded(a - b),
            Mul => rounded(a * b),
            Div => rounded(a / b),
            Rem => rounded(libm::fmod(a, b)),
            Maximum | Minimum if a.is_nan() || b.is_nan() => Lane::exact(format.quiet_nan()),
            Maximum | Minimum => pick(self == Maximum),
            MaxNum | MinNum if format.is_signaling(lhs.bits) || format.is_signaling(rhs.bits) => Lane::UNSPECIFIED,
            MaxNum | MinNum if a.is_nan() || b.is_nan() => Lane::exact(if a.is_nan() { rhs.bits } else { lhs.bits }),
            MaxNum | MinNum if a == b && lhs.bits != rhs.bits => Lane::exact(0).at_most(State::Approximate),
            MaxNum | MinNum => pick(self == MaxNum),
            // The sign of a NaN belongs to its payload.
            CopySign if b.is_nan() && !a.is_nan() => Lane::UNSPECIFIED,
            CopySign => Lane::exact(lhs.bits & !format.sign_bit() | rhs.bits & format.sign_bit()),
        };
        result.given(&[lhs, rhs])
    }
}

pub(crate) fn negate(format: Float, lane: Lane) -> Lane {
    Lane::exact(lane.bits ^ format.sign_bit()).given(&[lane])
}

pub(crate) fn absolute(format: Float, lane: Lane) -> Lane {
    Lane::exact(lane.bits & !format.sign_bit()).given(&[lane])
}

/// A function that has one right answer, such as `floor` or `sqrt`.
pub(crate) fn exact(format: Float, function: fn(f64) -> f64, lane: Lane) -> Lane {
    Lane::exact(format.encode(function(format.decode(lane.bits)))).given(&[lane])
}

/// Small enough, and far enough from zero, that no reasonable expansion overflows or cancels badly.
fn is_moderate(format: Float, lane: &Lane) -> bool {
    let size = format.decode(lane.bits).abs();
    size == 0.0 || (0.0625..=if format.width() > 16 { 8.0 } else { 4.0 }).contains(&size)
}

/// The result of an op that implementations may round differently, with `bits` as one right answer.
pub(crate) fn approximate(format: Float, bits: u128, operands: &[Lane]) -> Lane {
    let tame = operands.iter().all(|operand| is_moderate(format, operand)) && format.decode(bits).abs() <= 64.0;
    Lane { bits, state: if tame { State::Approximate } else { State::Inexact } }.given(operands)
}

/// A transcendental function of one or two operands.
pub(crate) fn transcendental<const N: usize>(
    format: Float,
    operands: [Lane; N],
    function: impl Fn([f64; N]) -> f64,
) -> Lane {
    approximate(format, format.encode(function(operands.map(|lane| format.decode(lane.bits)))), &operands)
}

/// `a * b + c`. Expansions split it, so it is exact only where rounding twice gives the same.
pub(crate) fn multiply_add(format: Float, [a, b, c]: [Lane; 3]) -> Lane {
    let split = FloatOp::Add.apply(format, FloatOp::Mul.apply(format, a, b), c);
    let fused = format.fused_multiply_add(a.bits, b.bits, c.bits);
    if fused == split.bits || (format.is_nan(fused) && format.is_nan(split.bits)) {
        split
    } else {
        approximate(format, fused, &[a, b, c])
    }
}

/// Adds or multiplies `terms` in an order that the compiler may choose. The result is exact when every order gives
/// it, which holds for whole numbers whose partial results all fit the format.
pub(crate) fn in_any_order(op: FloatOp, format: Float, terms: &[Lane]) -> Lane {
    let neutral = Lane::exact(format.encode(if op == FloatOp::Mul { 1.0 } else { -0.0 }));
    let result = terms.iter().fold(neutral, |total, &term| op.apply(format, total, term));
    let values = || terms.iter().map(|term| format.decode(term.bits));
    let reach: f64 = match op {
        FloatOp::Mul => values().map(|value| value.abs().max(1.0)).product(),
        _ => values().map(f64::abs).sum(),
    };
    let whole = values().all(|value| value.fract() == 0.0) && reach < (2u64 << format.fraction_bits()) as f64;
    if !whole && terms.len() > 2 {
        result.at_most(State::Inexact)
    } else if op == FloatOp::Add && result.bits == format.sign_bit() {
        // A sum may start from +0, and then it cannot end in -0.
        result.at_most(State::Approximate)
    } else {
        result
    }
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
    let holds = match (predicate, format.decode(lhs.bits).partial_cmp(&format.decode(rhs.bits))) {
        ("true" | "false", _) => predicate == "true",
        (_, None) => predicate.starts_with('u'),
        ("ord" | "uno", _) => predicate == "ord",
        (_, Some(order)) => predicate.get(1..).and_then(|name| relation(name, order)).verified()?,
    };
    Ok(Lane::bool(holds).given(&[lhs, rhs]))
}

pub(crate) fn convert(lane: Lane, from: Float, to: Float, rounding: Rounding) -> Lane {
    let value = from.decode(lane.bits);
    let bits = match rounding {
        // Some conversions quiet a signaling NaN and some do not.
        _ if from.is_signaling(lane.bits) => to.infinity() | 1,
        Rounding::NearestEven => to.encode(value),
        _ => to.encode_rounded(value, rounding),
    };
    Lane::exact(bits).given(&[lane])
}

pub(crate) fn from_int(lane: Lane, width: u32, is_signed: bool, to: Float) -> Lane {
    let bits = if is_signed { to.encode_signed(signed(lane.bits, width)) } else { to.encode_unsigned(lane.bits) };
    Lane::exact(bits).given(&[lane])
}

/// Rounds towards zero. `None` when the value does not fit.
pub(crate) fn to_int(lane: Lane, from: Float, width: u32, is_signed: bool) -> Option<Lane> {
    let value = from.decode(lane.bits).trunc();
    let end = libm::exp2(f64::from(width - u32::from(is_signed)));
    let fits = (if is_signed { -end } else { 0.0 }..end).contains(&value);
    fits.then(|| {
        Lane::exact(if is_signed { wrap(value as i128, width) } else { value as u128 & mask(width) }).given(&[lane])
    })
}

/// Reads a lane's bits as another type of its width. A NaN's payload is never promised.
pub(crate) fn bitcast(lane: Lane, from: Option<Float>, to: Option<Float>) -> Lane {
    let exposes_nan = from != to && from.is_some_and(|format| format.is_nan(lane.bits));
    Lane { bits: lane.bits, state: if exposes_nan { State::Unspecified } else { State::Exact } }.given(&[lane])
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FastMath {
    no_nans: bool,
    no_infinities: bool,
    no_signed_zeros: bool,
    loose: bool,
}

impl FastMath {
    /// The flags in the op's attribute of that name.
    pub fn of(op: &Op, attr: &str) -> FastMath {
        if op.attrs.get(attr).is_none() {
            return FastMath::default();
        }
        let has = |flag| op.has_flag(attr, flag) || op.has_flag(attr, "fast");
        let loose = ["reassoc", "arcp", "contract", "afn"].into_iter().any(has);
        FastMath { no_nans: has("nnan"), no_infinities: has("ninf"), no_signed_zeros: has("nsz"), loose }
    }

    /// Weakens `result` as far as the flags allow. Its format is `to`, or none for a boolean.
    pub fn apply(self, from: Float, operands: &[Lane], result: Lane, to: Option<Float>) -> Lane {
        if !(self.no_nans || self.no_infinities || self.no_signed_zeros || self.loose) {
            return result;
        }
        let inputs = || operands.iter().map(|lane| from.decode(lane.bits));
        let output = to.map(|format| format.decode(result.bits));
        let promised_away =
            |value: f64| (self.no_nans && value.is_nan()) || (self.no_infinities && value.is_infinite());
        if inputs().chain(output).any(promised_away) {
            return Lane::POISON.given(operands);
        }
        match (to, output) {
            (Some(_), Some(0.0)) if self.no_signed_zeros && !self.loose => result.at_most(State::Approximate),
            (Some(_), _) if self.no_signed_zeros && inputs().any(|value| value == 0.0) => {
                result.at_most(State::Inexact)
            }
            (Some(to), _) if self.loose && to == from => result.at_most(approximate(to, result.bits, operands).state),
            (Some(_), _) if self.loose => result.at_most(State::Inexact),
            _ => result,
        }
    }
}
