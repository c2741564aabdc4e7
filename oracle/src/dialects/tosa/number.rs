//! TOSA's reading of an element: integers that must not overflow, and floats with a choice about NaN.

use plumbline_ir::int::{mask, max_signed, min_signed, signed};
use plumbline_ir::{Float, Type};

use crate::scalar::float::{self, FloatOp};
use crate::stop::{Result, Stop};
use crate::{Lane, State};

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

/// Whether a REQUIRE holds. A lane that is only a guess proves nothing, and passes on its state instead.
pub(super) fn require(holds: bool, operands: &[Lane], otherwise: &'static str) -> Result<()> {
    if holds || !operands.iter().all(|lane| lane.is_exact()) { Ok(()) } else { Err(Stop::Undefined(otherwise)) }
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

    pub fn order(self, a: Lane, b: Lane) -> Option<std::cmp::Ordering> {
        match self {
            Number::Int(int) => int.value(a.bits).partial_cmp(&int.value(b.bits)),
            Number::Float(format) => format.decode(a.bits).partial_cmp(&format.decode(b.bits)),
        }
    }

    /// The greatest or least of some lanes. Of two zeros, either may win.
    pub fn extreme(self, greatest: bool, ignores_nan: bool, lanes: &[Lane]) -> Lane {
        let better = |best: Lane, next: Lane| match self.order(next, best) {
            Some(order) if order.is_eq() => {
                best.at_most(if next.bits == best.bits { State::Exact } else { State::Approximate })
            }
            Some(order) if order.is_gt() == greatest => next,
            None if self.is_nan(best) == ignores_nan => next,
            _ => best,
        };
        lanes.iter().copied().reduce(better).unwrap_or(Lane::UNSPECIFIED).given(lanes)
    }

    /// Adds the products of some pairs, after taking the zero points from them, and then adds `bias`.
    pub fn dot(self, factors: [(Number, i128); 2], pairs: &[[Lane; 2]], bias: Option<(Number, Lane)>) -> Result<Lane> {
        let mut operands = pairs.concat();
        operands.extend(bias.map(|(_, lane)| lane));
        match (self, factors, bias.map_or(self, |(number, _)| number)) {
            (Number::Int(sum), [(Number::Int(a), a_zero), (Number::Int(b), b_zero)], Number::Int(added)) => {
                if ![sum, a, b, added].iter().all(|int| int.signed) || sum.width < a.width.max(b.width).max(added.width)
                {
                    return Ok(Lane::UNSPECIFIED);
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
                let mut terms: Vec<f64> = pairs.iter().map(|[x, y]| a.decode(x.bits) * b.decode(y.bits)).collect();
                terms.extend(bias.map(|(_, lane)| added.decode(lane.bits)));
                // Products may be rounded or fused, so only small whole numbers are certain.
                let limit = (2u64 << sum.fraction_bits()) as f64;
                let whole = |format: Float, lane: &Lane| {
                    format.decode(lane.bits).fract() == 0.0 && format.decode(lane.bits).abs() < limit
                };
                let certain = pairs.iter().all(|[x, y]| whole(a, x) && whole(b, y))
                    && terms.iter().all(|term| term.fract() == 0.0)
                    && terms.iter().map(|term| term.abs()).sum::<f64>() < limit;
                let terms: Vec<Lane> = terms.into_iter().map(|term| Lane::exact(sum.encode(term))).collect();
                let total = float::in_any_order(FloatOp::Add, sum, &terms);
                // Products with zero are folded, so the sign of a sum of them is open.
                let all_zero = terms.iter().all(|term| sum.decode(term.bits) == 0.0);
                let total = total.at_most(if all_zero { State::Approximate } else { State::Exact });
                Ok(total.at_most(if certain { State::Exact } else { State::Inexact }).given(&operands))
            }
            _ => Err(Stop::unsupported("a sum of products that mixes integers and floats")),
        }
    }
}

/// TOSA folds `x + 0.0` to `x` and `x * 0.0` to `0.0`, so a zero's sign is open wherever a -0 is involved.
pub(super) fn either_zero(format: Float, result: Lane, operands: &[Lane]) -> Lane {
    let negative_zero = operands.iter().chain([&result]).any(|lane| lane.bits == format.sign_bit());
    if negative_zero && format.decode(result.bits) == 0.0 { result.at_most(State::Approximate) } else { result }
}
