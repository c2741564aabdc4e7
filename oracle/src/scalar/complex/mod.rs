//! Complex arithmetic, on the two parts of each number.

mod area;
mod number;

pub(crate) use area::{Area, Function};
pub(crate) use number::Number;
use plumbline_ir::Float;

use super::float::{self, FloatOp, either_zero};
use super::sum::{Sum, Term};
use crate::{Lane, State};

/// The real part, then the imaginary one.
pub(crate) type Parts = [Lane; 2];

/// Addition and subtraction are those of the parts, and round correctly.
pub(crate) fn partwise(op: FloatOp, format: Float, a: Parts, b: Parts) -> Parts {
    [0, 1].map(|part| op.apply(format, a[part], b[part]))
}

pub(crate) fn conjugate(format: Float, [re, im]: Parts) -> Parts {
    [re, float::negate(format, im)]
}

pub(crate) fn equal(format: Float, a: Parts, b: Parts) -> Lane {
    let parts = [0, 1].map(|part| float::test(format, a[part], b[part], |order| order.is_some_and(|it| it.is_eq())));
    let is_settled = parts.contains(&Lane::bool(false)) && parts.iter().all(|part| part.state <= State::Inexact);
    if is_settled { Lane::bool(false) } else { Lane::exact(parts[0].bits & parts[1].bits).given(&parts) }
}

/// What a computation on areas gives. Both parts depend on all of the operands.
pub(crate) fn approximate<const N: usize>(
    format: Float,
    operands: [Parts; N],
    compute: impl FnOnce([Area; N]) -> Area,
) -> Parts {
    let result = compute(operands.map(|parts| Area::of(format, parts))).parts();
    let lanes = operands.as_flattened();
    if lanes.iter().all(|lane| lane.is_bounded()) { result } else { result.map(|part| part.given(lanes)) }
}

/// The sum of products, in any order and with each product of parts fused or rounded. It is exact where none rounds.
pub(crate) fn sum_of_products(format: Float, factors: impl IntoIterator<Item = [Parts; 2]>) -> Parts {
    let (mut sums, mut is_finite) = ([Sum::new(format), Sum::new(format)], true);
    for [x, y] in factors {
        let [a, b, minus_b, c, d] =
            [x[0], x[1], float::negate(format, x[1]), y[0], y[1]].map(|part| Term::new(format, part));
        [a.times(c), minus_b.times(d)].into_iter().for_each(|term| sums[0].add(term));
        [a.times(d), b.times(c)].into_iter().for_each(|term| sums[1].add(term));
        is_finite &= x.iter().chain(&y).all(|part| part.interval(format).is_finite());
    }
    let parts = sums.map(|sum| either_zero(format, sum.lane(format)));
    // Some implementations recover an infinity from a product that came out as NaN, as C does.
    is_finite &= parts.iter().all(|part| part.interval(format).is_finite());
    if is_finite { parts } else { parts.map(|part| part.at_most(State::Inexact)) }
}

pub(crate) fn integer_power(format: Float, base: Parts, exponent: i128) -> Parts {
    let (mut square, mut product, mut rest) = (Area::of(format, base).value(), Number::ONE, exponent.unsigned_abs());
    while rest != 0 {
        if rest % 2 == 1 {
            product = product * square;
        }
        (square, rest) = (square * square, rest / 2);
    }
    let value = if exponent < 0 { Number::ONE / product } else { product };
    let exponent = Area::point(format, Number::new(exponent as f64, 0.0));
    approximate(format, [base], |[base]| base.power(exponent).with_value(value))
}

pub(crate) fn reciprocal_root(z: Area) -> Area {
    z.apply(Function::Sqrt).apply(Function::Reciprocal)
}
