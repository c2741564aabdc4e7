//! StableHLO's arithmetic on single elements.

use std::cmp::Ordering;

use plumbline_ir::dialects::stablehlo::Stablehlo::{self, *};
use plumbline_ir::int::{mask, signed, wrap};
use plumbline_ir::{Float, Rounding, Type};

use crate::scalar::float::{self, FloatOp};
use crate::stop::{Result, Stop, Verified};
use crate::{Lane, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    Bool,
    Int(Int),
    Float(Float),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Int {
    pub width: u32,
    pub signed: bool,
}

impl Int {
    pub fn value(self, lane: Lane) -> i128 {
        if self.signed { signed(lane.bits, self.width) } else { lane.bits as i128 }
    }

    /// What an overflow gives is the implementation's choice. Wrapping around is the usual one.
    pub fn lane(self, value: i128) -> Lane {
        let wrapped = Lane::int(value, self.width);
        if self.value(wrapped) == value { wrapped } else { wrapped.at_most(State::Inexact) }
    }

    fn times(self, a: Lane, b: Lane) -> Lane {
        // Only the product of two large ui64 leaves an i128, and then it wraps to a negative number, which does not fit.
        self.lane(self.value(a).wrapping_mul(self.value(b))).given(&[a, b])
    }

    /// The specification does not say what a negative power is. Its interpreter rounds towards zero.
    fn power(self, base: Lane, exponent: Lane) -> Lane {
        match (self.value(base), self.value(exponent)) {
            (0, ..0) => Lane::UNSPECIFIED,
            (unit @ (1 | -1), odd @ ..0) => self.lane(if odd % 2 == 0 { 1 } else { unit }).at_most(State::Inexact),
            (_, ..0) => Lane::exact(0).at_most(State::Inexact),
            _ => (0..self.width).rev().fold(self.lane(1), |result, bit| {
                let square = self.times(result, result);
                if exponent.bits >> bit & 1 == 1 { self.times(square, base) } else { square }
            }),
        }
    }

    fn binary(self, kind: Stablehlo, lhs: Lane, rhs: Lane) -> Option<Lane> {
        let (a, b, width) = (self.value(lhs), self.value(rhs), self.width);
        Some(match kind {
            Add => self.lane(a + b),
            Subtract => self.lane(a - b),
            Multiply => self.times(lhs, rhs),
            Divide | Remainder if b == 0 => Lane::UNSPECIFIED,
            Divide => self.lane(a / b),
            Remainder => self.lane(a % b).at_most(self.lane(a / b).state),
            Power => self.power(lhs, rhs),
            Maximum => self.lane(a.max(b)),
            Minimum => self.lane(a.min(b)),
            And => self.lane(a & b),
            Or => self.lane(a | b),
            Xor => self.lane(a ^ b),
            ShiftLeft | ShiftRightLogical | ShiftRightArithmetic => {
                // Nothing is said of a shift by the width or more. Usually all bits are shifted out.
                let amount = rhs.bits.min(width.into());
                let bits = match kind {
                    ShiftLeft => lhs.bits << amount & mask(width),
                    ShiftRightLogical => lhs.bits >> amount,
                    _ => wrap(signed(lhs.bits, width) >> amount, width),
                };
                Lane { bits, state: if amount < width.into() { State::Exact } else { State::Inexact } }
            }
            _ => return None,
        })
    }
}

impl Number {
    pub fn of(ty: &Type) -> Result<Number> {
        match *ty.elem() {
            Type::I1 => Ok(Number::Bool),
            Type::Int(width @ 2..=64, _) => Ok(Number::Int(Int { width, signed: !ty.is_unsigned() })),
            Type::Index => Ok(Number::Int(Int { width: 64, signed: true })),
            Type::Float(format) => Ok(Number::Float(format)),
            _ => Err(Stop::unsupported(ty.elem())),
        }
    }

    /// An integer that is an index or a size. Beyond 63 bits it is too large either way.
    pub fn index(self, lane: Lane) -> i64 {
        let value = if let Number::Int(int) = self { int.value(lane) } else { lane.bits as i128 };
        i64::try_from(value).unwrap_or(i64::MAX)
    }

    pub fn is_nan(self, lane: Lane) -> bool {
        matches!(self, Number::Float(format) if format.is_nan(lane.bits))
    }

    pub fn order(self, a: Lane, b: Lane) -> Option<Ordering> {
        match self {
            Number::Bool => a.bits.partial_cmp(&b.bits),
            Number::Int(int) => int.value(a).partial_cmp(&int.value(b)),
            Number::Float(format) => format.decode(a.bits).partial_cmp(&format.decode(b.bits)),
        }
    }

    pub fn binary(self, kind: Stablehlo, a: Lane, b: Lane) -> Result<Lane> {
        let result = match (self, kind) {
            (Number::Bool, Add | Or | Maximum) => Lane::exact(a.bits | b.bits),
            (Number::Bool, Multiply | And | Minimum) => Lane::exact(a.bits & b.bits),
            (Number::Bool, Xor) => Lane::exact(a.bits ^ b.bits),
            (Number::Int(int), _) => int.binary(kind, a, b).verified()?,
            (Number::Float(format), Add) => FloatOp::Add.apply(format, a, b),
            (Number::Float(format), Subtract) => FloatOp::Sub.apply(format, a, b),
            (Number::Float(format), Multiply) => FloatOp::Mul.apply(format, a, b),
            (Number::Float(format), Divide) => FloatOp::Div.apply(format, a, b),
            (Number::Float(format), Remainder) => FloatOp::Rem.apply(format, a, b),
            (Number::Float(format), Maximum) => FloatOp::Maximum.apply(format, a, b),
            (Number::Float(format), Minimum) => FloatOp::Minimum.apply(format, a, b),
            (Number::Float(format), Power) => float::transcendental(format, [a, b], |[a, b]| libm::pow(a, b)),
            (Number::Float(format), Atan2) => float::transcendental(format, [a, b], |[a, b]| libm::atan2(a, b)),
            _ => return None.verified(),
        };
        // A guessed divisor of zero is no better known than a certain one.
        Ok(result.at_most(super::chosen_by(&[a, b])))
    }

    /// A value that the other type cannot hold exactly is the implementation's to round or to wrap.
    pub fn convert(self, to: Number, lane: Lane) -> Lane {
        let result = match (self, to) {
            _ if self == to => return lane,
            (_, Number::Bool) => Lane::bool(self.order(lane, Lane::exact(0)) != Some(Ordering::Equal)),
            (Number::Bool, Number::Int(int)) => int.lane(lane.bits as i128),
            (Number::Bool, Number::Float(format)) => Lane::exact(format.encode_unsigned(lane.bits)),
            (Number::Int(from), Number::Int(int)) => int.lane(from.value(lane)),
            (Number::Int(from), Number::Float(format)) => {
                let bits = format.encode_signed(from.value(lane));
                rounded(format, bits, format.decode(bits) as i128 == from.value(lane))
            }
            (Number::Float(from), Number::Int(int)) => {
                float::to_int(lane, from, int.width, int.signed).unwrap_or(Lane::UNSPECIFIED)
            }
            (Number::Float(from), Number::Float(format)) => {
                let bits = float::convert(lane, from, format, Rounding::NearestEven).bits;
                rounded(format, bits, from.is_nan(lane.bits) || format.decode(bits) == from.decode(lane.bits))
            }
        };
        result.at_most(super::chosen_by(&[lane]))
    }

    /// Combines terms with a commutative op, in an order that the implementation chooses.
    pub fn in_any_order(self, kind: Stablehlo, first: Lane, rest: &[Lane]) -> Result<Lane> {
        let result = rest.iter().try_fold(first, |total, &term| self.binary(kind, total, term))?;
        Ok(match (self, kind) {
            (Number::Float(format), Add | Multiply) if !rest.is_empty() => {
                let terms = [&[first], rest].concat();
                let state = match kind {
                    Add => sum_state(
                        format,
                        format,
                        &terms.iter().map(|term| format.decode(term.bits)).collect::<Vec<_>>(),
                    ),
                    _ => float::in_any_order(FloatOp::Mul, format, &terms).state,
                };
                result.at_most(state)
            }
            _ => result,
        })
    }
}

fn rounded(format: Float, bits: u128, is_exact: bool) -> Lane {
    let near_overflow = bits & !format.sign_bit() >= format.infinity() - 1;
    Lane::exact(bits).at_most(match (is_exact, near_overflow) {
        (true, _) => State::Exact,
        (false, false) => State::Approximate,
        (false, true) => State::Inexact,
    })
}

/// How far a sum of these terms, as a `result`, depends on the order of adding them with the precision of `working`.
pub(super) fn sum_state(working: Float, result: Float, terms: &[f64]) -> State {
    let reach: f64 = terms.iter().map(|term| term.abs()).sum();
    let whole_up_to = (2u64 << working.fraction_bits()) as f64;
    let never_rounds =
        |scale: f64| reach * scale < whole_up_to && terms.iter().all(|term| (term * scale).fract() == 0.0);
    let error = 2.0 * terms.len() as f64 * reach / whole_up_to;
    // A fifth of the comparison's tolerance, so that two sums that are both off still agree.
    let allowed = if result.width() > 16 { 0.002 } else { 0.05 } * terms.iter().sum::<f64>().abs().max(1.0);
    if terms.iter().all(|&term| term == 0.0) && terms.iter().any(|term| term.is_sign_negative()) {
        // The sum may or may not start from +0.
        State::Approximate
    } else if [1.0, 16.0, 1024.0].into_iter().any(never_rounds) {
        State::Exact
    } else if error <= allowed && reach < 32768.0 {
        State::Approximate
    } else {
        State::Inexact
    }
}
