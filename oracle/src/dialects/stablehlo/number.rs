//! StableHLO's arithmetic on single elements.

use std::cmp::Ordering;

use plumbline_ir::dialects::stablehlo::Stablehlo::{self, *};
use plumbline_ir::int::{mask, signed, wrap};
use plumbline_ir::{Float, Rounding, Type};

use super::complex;
use crate::scalar::fastmath::unrounded;
use crate::scalar::float::{self, FloatOp};
use crate::scalar::{function, sum};
use crate::stop::{Result, Stop, Verified};
use crate::{Lane, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    Bool,
    Int(Int),
    Float(Float),
    Complex(Float),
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
                Lane::new(bits, if amount < width.into() { State::Exact } else { State::Inexact })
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
            Type::Complex(format) => Ok(Number::Complex(format)),
            _ => Err(Stop::unsupported(ty.elem())),
        }
    }

    /// An integer that is an index or a size. Beyond 63 bits it is too large either way.
    pub fn index(self, lane: Lane) -> i64 {
        let value = if let Number::Int(int) = self { int.value(lane) } else { lane.bits as i128 };
        i64::try_from(value).unwrap_or(i64::MAX)
    }

    pub fn is_nan(self, lane: Lane) -> bool {
        match self {
            Number::Float(format) => format.is_nan(lane.bits),
            Number::Complex(format) => format.split(lane.bits).into_iter().any(|part| format.is_nan(part)),
            Number::Bool | Number::Int(_) => false,
        }
    }

    pub fn order(self, a: Lane, b: Lane) -> Option<Ordering> {
        match self {
            Number::Bool => a.bits.partial_cmp(&b.bits),
            Number::Int(int) => int.value(a).partial_cmp(&int.value(b)),
            Number::Float(format) => format.decode(a.bits).partial_cmp(&format.decode(b.bits)),
            Number::Complex(format) => {
                let [a, b] = [a, b].map(|lane| format.split(lane.bits).map(|part| format.decode(part)));
                a.partial_cmp(&b)
            }
        }
    }

    /// Whether `holds` is true of the order of two lanes.
    pub fn test(self, a: Lane, b: Lane, holds: impl Fn(Option<Ordering>) -> bool) -> Lane {
        match self {
            Number::Float(format) => float::test(format, a, b, holds),
            _ => Lane::bool(holds(self.order(a, b))).given(&[a, b]),
        }
    }

    pub fn binary(self, kind: Stablehlo, a: Lane, b: Lane) -> Result<Lane> {
        let result = match (self, kind) {
            (Number::Bool, Add | Or | Maximum) => Lane::exact(a.bits | b.bits),
            (Number::Bool, Multiply | And | Minimum) => Lane::exact(a.bits & b.bits),
            (Number::Bool, Xor) => Lane::exact(a.bits ^ b.bits),
            (Number::Int(int), _) => int.binary(kind, a, b).verified()?,
            (Number::Complex(format), _) => return complex::binary(kind, format, a, b),
            (Number::Float(format), Complex) => return Ok(Lane::from_parts(format, [a, b])),
            (Number::Float(format), Add) => FloatOp::Add.apply(format, a, b),
            (Number::Float(format), Subtract) => FloatOp::Sub.apply(format, a, b),
            (Number::Float(format), Multiply) => FloatOp::Mul.apply(format, a, b),
            (Number::Float(format), Divide) => FloatOp::Div.apply(format, a, b),
            (Number::Float(format), Remainder) => FloatOp::Rem.apply(format, a, b),
            (Number::Float(format), Maximum) => FloatOp::Maximum.apply(format, a, b),
            (Number::Float(format), Minimum) => FloatOp::Minimum.apply(format, a, b),
            (Number::Float(format), Power) => function::power(format, a, b),
            (Number::Float(format), Atan2) => function::atan2(format, a, b),
            _ => return None.verified(),
        };
        Ok(if matches!(self, Number::Float(_)) { result } else { result.given(&[a, b]) })
    }

    /// A value that the other type cannot hold exactly is the implementation's to round or to wrap.
    pub fn convert(self, to: Number, lane: Lane) -> Lane {
        let result = match (self, to) {
            _ if self == to => return lane,
            (Number::Complex(from), Number::Complex(format)) => {
                let parts = lane.parts(from).map(|part| Number::Float(from).convert(Number::Float(format), part));
                return Lane::from_parts(format, parts);
            }
            (Number::Complex(from), _) => {
                // The specification drops the imaginary part, even where XLA asks whether it is zero.
                let [result, other] = lane.parts(from).map(|part| Number::Float(from).convert(to, part));
                let is_open = to == Number::Bool && result.bits == 0 && other != Lane::bool(false);
                return if is_open { result.at_most(State::Inexact) } else { result };
            }
            (_, Number::Complex(format)) => {
                return Lane::from_parts(format, [self.convert(Number::Float(format), lane), Lane::exact(0)]);
            }
            (_, Number::Bool) => return self.test(lane, Lane::exact(0), |order| order != Some(Ordering::Equal)),
            (Number::Bool, Number::Int(int)) => int.lane(lane.bits as i128),
            (Number::Bool, Number::Float(format)) => float::rounded(format, lane.bits as f64),
            (Number::Int(from), Number::Int(int)) => int.lane(from.value(lane)),
            (Number::Int(from), Number::Float(format)) => {
                let result = float::from_int(Lane::exact(lane.bits), from.width, from.signed, format);
                let fits = format.decode(result.bits) as i128 == from.value(lane);
                if fits { result } else { unrounded(std::iter::empty(), result, format) }
            }
            (Number::Float(from), Number::Int(int)) => {
                return float::to_int(lane, from, int.width, int.signed, Lane::UNSPECIFIED);
            }
            (Number::Float(from), Number::Float(format)) => {
                let (result, values) = (float::convert(lane, from, format, Rounding::NearestEven), lane.interval(from));
                let fits = values == result.interval(format);
                return if fits { result } else { unrounded([values].into_iter(), result, format) };
            }
        };
        result.at_most(super::chosen_by(&[lane]))
    }

    /// Combines terms with a commutative op, in an order that the implementation chooses.
    pub fn in_any_order(self, kind: Stablehlo, first: Lane, rest: &[Lane]) -> Result<Lane> {
        match (self, kind) {
            (Number::Float(format), Add | Multiply) if !rest.is_empty() => {
                let op = if kind == Add { FloatOp::Add } else { FloatOp::Mul };
                Ok(sum::in_any_order(op, format, &[&[first], rest].concat()))
            }
            (Number::Complex(format), Add | Multiply) if rest.len() > 1 => {
                complex::in_any_order(kind, format, &[&[first], rest].concat())
            }
            _ => rest.iter().try_fold(first, |total, &term| self.binary(kind, total, term)),
        }
    }
}
