//! Sums and products whose order the compiler chooses.

pub(crate) mod dense;

use plumbline_ir::Float;

use super::float::{FloatOp, either_zero};
use super::interval::{Interval, epsilon, greatest, least_normal};
use crate::{Lane, State};

/// A decoded lane, or the unrounded product of two.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    value: f64,
    interval: Interval,
    state: State,
    /// How many significant bits it has, at most.
    digits: u32,
}

/// The significant bits of a finite number, and the value of the last of them.
fn significand(value: f64) -> (u32, f64) {
    let digits = 53 - (value.to_bits() | 1 << 52).trailing_zeros();
    (digits, binade(value) / (1u64 << (digits - 1)) as f64)
}

/// The greatest power of two that is no larger, or 0 for a subnormal.
fn binade(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & f64::INFINITY.to_bits())
}

impl Term {
    #[inline(always)]
    pub fn new(format: Float, lane: Lane) -> Term {
        let value = format.decode(lane.bits);
        let interval = if lane.is_exact() { Interval::point(value) } else { lane.interval(format) };
        Term { value, interval, state: lane.state, digits: significand(value).0 }
    }

    pub fn constant(value: f64) -> Term {
        Term::new(Float::F64, Lane::exact(value.to_bits().into()))
    }

    #[inline(always)]
    pub fn times(self, other: Term) -> Term {
        let (value, state) = (self.value * other.value, self.state.max(other.state));
        let mut interval = match state {
            State::Exact => Interval::point(value),
            _ => self.interval.times(other.interval),
        };
        if self.interval.is_finite() && other.interval.is_finite() {
            // A fused product does not overflow.
            (interval.low, interval.high) = (interval.low.min(f64::MAX), interval.high.max(f64::MIN));
        }
        Term { value, interval, state, digits: digits_of_product(self.digits, other.digits) }
    }
}

/// A factor that is a power of two adds no digit.
#[inline(always)]
fn digits_of_product(a: u32, b: u32) -> u32 {
    a + b - u32::from(a.min(b) == 1)
}

/// A sum that may be grouped in any way, may start from zero, and may fuse or round each product.
#[derive(Clone, Debug)]
pub(crate) struct Sum {
    /// The narrowest format in which it may be computed.
    working: Float,
    /// The significant bits of that format.
    digits: u32,
    value: f64,
    state: State,
    /// The sums of the terms' finite ends.
    ends: [f64; 2],
    /// How far below and above zero a partial sum can get.
    reach: [f64; 2],
    /// The sum of the terms that cannot be finite, and whether another term may be -inf, +inf or NaN.
    certain: Interval,
    possible: [bool; 3],
    /// The terms that are not zero.
    count: u32,
    /// The size of the products that may be rounded.
    rounded: f64,
    /// A power of two of which every term is a multiple, as long as none is rounded.
    quantum: f64,
    has_negative_zero: bool,
}

impl Sum {
    pub fn new(working: Float) -> Sum {
        Sum {
            working,
            digits: working.fraction_bits() + 1,
            value: -0.0,
            state: State::Exact,
            ends: [0.0; 2],
            reach: [0.0; 2],
            certain: Interval::point(0.0),
            possible: [false; 3],
            count: 0,
            rounded: 0.0,
            quantum: f64::INFINITY,
            has_negative_zero: false,
        }
    }

    pub fn of(working: Float, terms: impl IntoIterator<Item = Term>) -> Sum {
        let mut sum = Sum::new(working);
        terms.into_iter().for_each(|term| sum.add(term));
        sum
    }

    #[inline(always)]
    pub fn add(&mut self, term: Term) {
        let Interval { low, high, nan } = term.interval;
        self.value += term.value;
        self.state = self.state.max(term.state);
        if low == f64::INFINITY || high == f64::NEG_INFINITY {
            self.certain = self.certain.combine(term.interval, |a, b| a + b);
            return;
        }
        for (possible, now) in self.possible.iter_mut().zip([low.is_infinite(), high.is_infinite(), nan]) {
            *possible |= now;
        }
        self.add_bounds(low, high, term.digits);
    }

    #[inline(always)]
    fn add_bounds(&mut self, low: f64, high: f64, digits: u32) {
        if low == 0.0 && high == 0.0 {
            self.has_negative_zero |= low.is_sign_negative();
            return;
        }
        self.count += 1;
        self.ends = [self.ends[0] + low, self.ends[1] + high];
        self.reach =
            [self.reach[0] - if low < 0.0 { low } else { 0.0 }, self.reach[1] + if high > 0.0 { high } else { 0.0 }];
        if low != high || digits > self.digits {
            self.rounded += if -low > high { -low } else { high };
        } else if self.rounded == 0.0 {
            self.quantum = self.quantum.min(significand(low).1);
        }
    }

    /// How far rounding can take the sum of the finite terms from its true value, before it is rounded to `format`.
    fn error(&self, format: Float) -> f64 {
        let (unit, count) = (epsilon(self.working) / 2.0, f64::from(self.count));
        let reach = self.reach[0].max(self.reach[1]);
        let never_rounds = reach * unit <= self.quantum;
        let rounds_once = self.count <= 2 && format == self.working;
        if self.rounded == 0.0 && self.quantum >= least_normal(self.working) && (never_rounds || rounds_once) {
            return 0.0;
        }
        // Each addition is off by half an ulp of a partial sum, which the errors before it may have made larger.
        let largest = reach * libm::exp((count + 1.0) * unit);
        let additions = (count - 1.0).max(0.0) * unit * binade(largest);
        // Anything subnormal on the way may be flushed.
        let error = additions + unit * self.rounded + count * least_normal(self.working);
        // The ends were themselves summed in `f64`.
        error + (count + 1.0) * f64::EPSILON * reach
    }

    /// All that it may come to, before it is rounded to `format`.
    fn interval(&self, format: Float) -> Interval {
        let (error, limit) = (self.error(format), greatest(self.working));
        let one_sided = |side: usize, end: f64| if self.reach[side] == 0.0 { end.max(0.0) } else { end };
        let (low, high) = (one_sided(0, self.ends[0] - error), -one_sided(1, -self.ends[1] - error));
        let overflows =
            [0, 1].map(|side| self.possible[side] || (self.reach[side] > 0.0 && self.reach[side] + error > limit));
        let mut finite = match (low.is_finite() && high.is_finite(), error) {
            (false, _) => Interval::new(one_sided(0, f64::MIN), -one_sided(1, f64::MIN)),
            (true, 0.0) if self.count > 0 || !self.has_negative_zero => Interval::point(self.ends[0]),
            _ => Interval::new(low, high).either_zero(),
        };
        for (overflows, infinity) in overflows.into_iter().zip([f64::NEG_INFINITY, f64::INFINITY]) {
            finite = if overflows { finite.with(infinity) } else { finite };
        }
        finite.nan = self.possible[2] || overflows == [true; 2];
        if self.certain.is_finite() { finite } else { self.certain.combine(finite, |a, b| a + b) }
    }

    /// `result`, which one order gave, with the bounds of all orders.
    pub fn around(&self, format: Float, result: Lane) -> Lane {
        if self.state > State::Bounded {
            result.at_most(self.state)
        } else {
            result.or_within(format, self.interval(format))
        }
    }

    pub fn lane(&self, format: Float) -> Lane {
        let value = if self.count == 0 && !self.has_negative_zero { self.value + 0.0 } else { self.value };
        self.around(format, Lane::exact(format.encode(value)))
    }

    /// The sum over `divisor`, which may be a product with its reciprocal, before or after the terms are added.
    pub fn divided(&self, format: Float, divisor: u64) -> Lane {
        let result = Lane::exact(format.encode(self.value / divisor as f64));
        if self.state > State::Bounded {
            return result.at_most(self.state);
        }
        let quotients = self.interval(format).map(|sum| sum / divisor as f64);
        if divisor.is_power_of_two() && quotients.is_point() && self.error(Float::F64) == 0.0 {
            return result;
        }
        let size = (self.reach[0] + self.reach[1]).min(f64::MAX) / divisor as f64;
        result.or_within(format, quotients.widened(0.0, 2.0 * epsilon(format) * size + least_normal(format)))
    }
}

/// `result`, which multiplying `factors` in one order gave, with the bounds of all orders.
pub(crate) fn around_product(format: Float, factors: &[Lane], result: Lane) -> Lane {
    let is_unit = |lane: &&Lane| lane.is_exact() && format.decode(lane.bits).abs() == 1.0;
    let factors: Vec<Term> =
        factors.iter().filter(|lane| !is_unit(lane)).map(|&lane| Term::new(format, lane)).collect();
    if factors.len() <= 2 || !result.is_bounded() {
        return result;
    }
    // No partial product is larger than that of all large factors, or smaller than that of all small ones.
    let (mut largest, mut smallest, mut digits) = (1.0, 1.0, 0);
    for factor in factors.iter().filter(|factor| factor.state != State::Exact || factor.value.is_finite()) {
        let sizes = factor.interval.map(f64::abs);
        largest *= sizes.high.max(1.0);
        smallest *= if sizes.high == 0.0 { 1.0 } else { sizes.low.min(1.0) };
        digits += if factor.digits == 1 { 0 } else { factor.digits };
    }
    let error = libm::expm1((factors.len() + 1) as f64 * epsilon(format));
    if largest * (1.0 + error) > greatest(format) || smallest < least_normal(format) * (1.0 + error) {
        return result.at_most(State::Inexact);
    }
    let is_zero = result.interval(format).magnitude() == 0.0;
    if is_zero || (digits <= format.fraction_bits() + 1 && factors.iter().all(|factor| factor.state == State::Exact)) {
        return result;
    }
    let products = result.interval(format);
    result.or_within(format, products.map(|x| x * (1.0 + error)).hull(products.map(|x| x / (1.0 + error))))
}

/// Combines `terms` with a commutative op in an order that the compiler may choose.
pub(crate) fn in_any_order(op: FloatOp, format: Float, terms: &[Lane]) -> Lane {
    let in_order = terms.iter().copied().reduce(|total, term| op.apply(format, total, term));
    match op {
        FloatOp::Add => {
            let sum = Sum::of(format, terms.iter().map(|&term| Term::new(format, term)));
            sum.around(format, in_order.unwrap_or(either_zero(format, Lane::exact(0))))
        }
        FloatOp::Mul => around_product(format, terms, in_order.unwrap_or(Lane::exact(format.encode(1.0)))),
        _ => in_order.unwrap_or(Lane::UNKNOWN),
    }
}
