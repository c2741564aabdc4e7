//! Sums of products of finite `f32` and `f64` values, on the host's arithmetic.

use plumbline_ir::Float;

use super::{Sum, Term, digits_of_product};
use crate::scalar::interval::Interval;
use crate::{Lane, State};

/// Factors, decoded once and side by side.
pub(crate) struct Row {
    values: Vec<f64>,
    digits: Vec<u8>,
    /// The least and the greatest of each. Empty if all are exact.
    bounds: Vec<[f64; 2]>,
}

impl Row {
    /// `None` unless all lanes are finite, and bounded.
    pub fn new(format: Float, lanes: impl ExactSizeIterator<Item = Lane>) -> Option<Row> {
        let count = lanes.len();
        let mut row = Row { values: Vec::with_capacity(count), digits: Vec::with_capacity(count), bounds: Vec::new() };
        for lane in lanes {
            let Term { value, interval, digits, .. } = Term::new(format, lane);
            if !interval.is_finite() {
                return None;
            }
            if row.bounds.is_empty() && !lane.is_exact() {
                row.bounds.extend(row.values.iter().map(|&value| [value; 2]));
            }
            if !row.bounds.is_empty() || !lane.is_exact() {
                row.bounds.push([interval.low, interval.high]);
            }
            row.values.push(value);
            row.digits.push(digits as u8);
        }
        Some(row)
    }

    #[inline(always)]
    fn interval(&self, position: usize) -> Interval {
        let [low, high] = self.bounds.get(position).copied().unwrap_or([self.values[position]; 2]);
        Interval::new(low, high)
    }
}

/// What adding each rounded product to `initial` in turn gives, with the bounds of all orders. `None` leaves it to the
/// arithmetic on lanes: where something overflows, and for bounds on `f64`, which a lane rounds at each step.
pub(crate) fn dot(format: Float, initial: Lane, lhs: &Row, rhs: &Row) -> Option<Lane> {
    let is_exact = initial.is_exact() && lhs.bounds.is_empty() && rhs.bounds.is_empty();
    let single = |total: f64, term: f64| f64::from(total as f32 + term as f32);
    match format {
        Float::F32 if is_exact => dot_with::<true>(format, initial, lhs, rhs, single),
        Float::F32 => dot_with::<false>(format, initial, lhs, rhs, single),
        Float::F64 if is_exact => dot_with::<true>(format, initial, lhs, rhs, |total, term| total + term),
        _ => None,
    }
}

#[inline(always)]
fn dot_with<const EXACT: bool>(
    format: Float,
    initial: Lane,
    lhs: &Row,
    rhs: &Row,
    add: impl Fn(f64, f64) -> f64,
) -> Option<Lane> {
    let first = Term::new(format, initial);
    if !first.interval.is_finite() {
        return None;
    }
    let (mut sum, mut total, mut bounds) = (Sum::of(format, [first]), first.value, first.interval);
    let factors = lhs.values.iter().zip(&rhs.values).zip(lhs.digits.iter().zip(&rhs.digits));
    for (position, ((a, b), (&a_digits, &b_digits))) in factors.enumerate() {
        let product = a * b;
        let Interval { low, high, .. } = match EXACT {
            true => Interval::new(product, product),
            false => lhs.interval(position).finite_times(rhs.interval(position)),
        };
        total = add(total, product);
        if !EXACT {
            bounds = Interval::new(add(bounds.low, low), add(bounds.high, high));
        }
        sum.value += product;
        sum.add_bounds(low, high, digits_of_product(a_digits.into(), b_digits.into()));
    }
    if !(total.is_finite() && bounds.is_finite()) {
        return None;
    }
    let in_order = Lane::exact(format.encode(total));
    if EXACT {
        return Some(sum.around(format, in_order));
    }
    sum.state = State::Bounded;
    Some(sum.around(format, in_order.or_within(format, bounds)))
}
