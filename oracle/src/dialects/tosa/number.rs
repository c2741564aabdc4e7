//! TOSA's reading of an element: integers that must not overflow, and floats with a choice about NaN.

use std::cmp::Ordering;

use plumbline_ir::int::{mask, max_signed, min_signed, signed};
use plumbline_ir::{Float, Type};

use crate::Lane;
use crate::scalar::float::{self, FloatOp};
use crate::scalar::sum::{Sum, Term, in_any_order};
use crate::stop::{Result, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Number {
    Int(Int),
    Float(Float),
}

/// Signless integers are signed, except for the boolean, which is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Int {
    pub width: u32,
    pub signed: bool,
}

pub(super) const I32: Int = Int { width: 32, signed: true };

/// Whether a REQUIRE holds. A lane that is only a guess proves nothing, but the compiled program may meet that very value.
pub(super) fn require(holds: bool, operands: &[Lane], otherwise: &'static str) -> Result<()> {
    match holds {
        true => Ok(()),
        false if operands.iter().all(|lane| lane.is_exact()) => Err(Stop::Undefined(otherwise)),
        false => Err(Stop::Unclear("a value that is not exactly known may break a condition of its op")),
    }
}

impl Int {
    pub fn value(self, bits: u128) -> i128 {
        if self.signed { signed(bits, self.width) } else { bits as i128 }
    }

    fn range(self) -> (i128, i128) {
        if self.signed { (min_signed(self.width), max_signed(self.width)) } else { (0, mask(self.width) as i128) }
    }

    pub fn holds(self, value: i128) -> bool {
        self.clip(value) == value
    }

    pub fn clip(self, value: i128) -> i128 {
        value.clamp(self.range().0, self.range().1)
    }

    pub fn wrapped(self, value: i128, operands: &[Lane]) -> Lane {
        Lane::int(value, self.width).given(operands)
    }

    pub fn checked(self, value: i128, operands: &[Lane]) -> Result<Lane> {
        require(self.holds(value), operands, "an integer overflows").map(|()| self.wrapped(value, operands))
    }
}

impl Number {
    pub fn of(ty: &Type) -> Result<Number> {
        match *ty.elem() {
            Type::Int(width @ 1..=64, _) => Ok(Number::Int(Int { width, signed: width > 1 && !ty.is_unsigned() })),
            Type::Float(format) => Ok(Number::Float(format)),
            _ => Err(Stop::unsupported(format_args!("TOSA arithmetic on {}", ty.elem()))),
        }
    }

    /// The specification computes with signed integers and floats only.
    pub fn has_arithmetic(self) -> bool {
        !matches!(self, Number::Int(Int { signed: false, .. }))
    }

    pub fn is_nan(self, lane: Lane) -> bool {
        matches!(self, Number::Float(format) if format.is_nan(lane.bits))
    }

    pub fn order(self, a: Lane, b: Lane) -> Option<Ordering> {
        match self {
            Number::Int(int) => int.value(a.bits).partial_cmp(&int.value(b.bits)),
            Number::Float(format) => format.decode(a.bits).partial_cmp(&format.decode(b.bits)),
        }
    }

    /// Whether `holds` is true of the order of two lanes.
    pub fn test(self, a: Lane, b: Lane, holds: impl Fn(Option<Ordering>) -> bool) -> Lane {
        match self {
            Number::Float(format) => float::test(format, a, b, holds),
            Number::Int(_) => Lane::bool(holds(self.order(a, b))).given(&[a, b]),
        }
    }

    /// The greatest or least of some lanes. Of two zeros, either may win.
    pub fn extreme(self, greatest: bool, ignores_nan: bool, lanes: &[Lane]) -> Lane {
        let Number::Float(format) = self else {
            let better = |best: Lane, next: Lane| {
                if self.order(next, best).is_some_and(Ordering::is_gt) == greatest { next } else { best }
            };
            return lanes.iter().copied().reduce(better).unwrap_or(Lane::UNKNOWN).given(lanes);
        };
        let op = match (greatest, ignores_nan) {
            (true, true) => FloatOp::MaxNum,
            (true, false) => FloatOp::Maximum,
            (false, true) => FloatOp::MinNum,
            (false, false) => FloatOp::Minimum,
        };
        float::either_of_two_zeros(format, lanes, in_any_order(op, format, lanes))
    }

    /// Adds the products of some pairs, after taking the zero points from them, and then adds `bias`.
    pub fn dot(self, factors: [(Number, i128); 2], pairs: &[[Lane; 2]], bias: Option<(Number, Lane)>) -> Result<Lane> {
        let mut operands = pairs.concat();
        operands.extend(bias.map(|(_, lane)| lane));
        match (self, factors, bias.map_or(self, |(number, _)| number)) {
            (Number::Int(sum), [(Number::Int(a), a_zero), (Number::Int(b), b_zero)], Number::Int(added)) => {
                if ![sum, a, b, added].iter().all(|int| int.signed) || sum.width < a.width.max(b.width).max(added.width)
                {
                    return Ok(Lane::UNKNOWN);
                }
                let product = |[x, y]: &[Lane; 2]| (a.value(x.bits) - a_zero) * (b.value(y.bits) - b_zero);
                let mut total = 0;
                for term in pairs.iter().map(product).chain(bias.map(|(_, lane)| added.value(lane.bits))) {
                    require(sum.holds(term) && sum.holds(total + term), &operands, "an integer overflows")?;
                    total = sum.clip(total + term);
                }
                Ok(sum.wrapped(total, &operands))
            }
            (Number::Float(sum), [(Number::Float(a), _), (Number::Float(b), _)], Number::Float(added)) => {
                let products = pairs.iter().map(|&[x, y]| Term::new(a, x).times(Term::new(b, y)));
                let total = Sum::of(sum, products.chain(bias.map(|(_, lane)| Term::new(added, lane)))).lane(sum);
                // Products with zero are folded, so the sign of a sum of them is open.
                Ok(float::either_zero(sum, total))
            }
            _ => Err(Stop::unsupported("a sum of products that mixes integers and floats")),
        }
    }
}

/// TOSA folds `x + 0.0` to `x` and `x * 0.0` to `0.0`, so a zero's sign is open wherever a -0 is involved.
pub(super) fn either_zero(format: Float, result: Lane, operands: &[Lane]) -> Lane {
    let negative_zero = operands.iter().chain([&result]).any(|lane| lane.interval(format).contains(-0.0));
    if negative_zero { float::either_zero(format, result) } else { result }
}
