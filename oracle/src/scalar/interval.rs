//! The set of values that a float may have: a closed range in which -0 lies below +0, and perhaps NaN.

use plumbline_ir::Float;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
    pub nan: bool,
}

/// The distance from 1 to the next float. Rounding to nearest is off by at most half of it, relatively.
pub(crate) fn epsilon(format: Float) -> f64 {
    match format {
        Float::F32 => f32::EPSILON.into(),
        Float::F64 => f64::EPSILON,
        _ => 1.0 / f64::from(1u32 << format.fraction_bits()),
    }
}

pub(crate) fn least_normal(format: Float) -> f64 {
    format.decode(1 << format.fraction_bits())
}

pub(crate) fn greatest(format: Float) -> f64 {
    format.decode(format.greatest())
}

impl Interval {
    pub const EMPTY: Interval = Interval::new(f64::INFINITY, f64::NEG_INFINITY);
    pub const NUMBERS: Interval = Interval::new(f64::NEG_INFINITY, f64::INFINITY);
    pub const ANYTHING: Interval = Interval { nan: true, ..Interval::NUMBERS };
    pub const ZEROS: Interval = Interval::new(-0.0, 0.0);

    pub const fn new(low: f64, high: f64) -> Interval {
        Interval { low, high, nan: false }
    }

    #[inline(always)]
    pub fn point(value: f64) -> Interval {
        if value.is_nan() { Interval { nan: true, ..Interval::EMPTY } } else { Interval::new(value, value) }
    }

    pub fn has_numbers(self) -> bool {
        self.low <= self.high
    }

    /// Whether it holds one value. All NaNs count as one.
    #[inline(always)]
    pub fn is_point(self) -> bool {
        if self.nan { !self.has_numbers() } else { self.low.to_bits() == self.high.to_bits() }
    }

    #[inline(always)]
    pub fn is_finite(self) -> bool {
        !self.nan && self.low.is_finite() && self.high.is_finite()
    }

    pub fn has_infinity(self) -> bool {
        self.contains(f64::INFINITY) || self.contains(f64::NEG_INFINITY)
    }

    pub fn has_zero(self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }

    pub fn contains(self, value: f64) -> bool {
        if value.is_nan() {
            self.nan
        } else {
            self.low.total_cmp(&value).is_le() && value.total_cmp(&self.high).is_le()
        }
    }

    /// The greatest absolute value.
    #[inline(always)]
    pub fn magnitude(self) -> f64 {
        if self.has_numbers() { self.low.abs().max(self.high.abs()) } else { 0.0 }
    }

    #[inline(always)]
    pub fn hull(self, other: Interval) -> Interval {
        Interval {
            low: std::cmp::min_by(self.low, other.low, f64::total_cmp),
            high: std::cmp::max_by(self.high, other.high, f64::total_cmp),
            nan: self.nan || other.nan,
        }
    }

    pub fn with(self, value: f64) -> Interval {
        self.hull(Interval::point(value))
    }

    /// With both zeros, if it has one.
    pub fn either_zero(self) -> Interval {
        if self.has_zero() { self.hull(Interval::ZEROS) } else { self }
    }

    /// Moves each finite end outwards by a share of itself, and then by an amount.
    pub fn widened(self, relative: f64, absolute: f64) -> Interval {
        let slack = |end: f64| if end.is_finite() { end.abs() * relative + absolute } else { 0.0 };
        Interval { low: self.low - slack(self.low), high: self.high + slack(self.high), nan: self.nan }.either_zero()
    }

    /// The values at which IEEE arithmetic has its extremes and its special cases: the ends, the zeros, a finite
    /// value beside an infinite end, and NaN.
    pub fn corners(self) -> impl Iterator<Item = f64> + Clone {
        let finite = [self.low.max(f64::MIN), self.high.min(f64::MAX)];
        let (mut corners, mut count) = ([0.0; 7], 0);
        for value in [self.low, self.high, -0.0, 0.0, finite[0], finite[1], f64::NAN] {
            if self.contains(value) && !corners[..count].iter().any(|seen: &f64| seen.to_bits() == value.to_bits()) {
                corners[count] = value;
                count += 1;
            }
        }
        corners.into_iter().take(count)
    }

    /// The image under a function that is monotonic on each side of zero.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Interval {
        self.corners().map(function).fold(Interval::EMPTY, Interval::with)
    }

    /// The image under a function that is monotonic in each operand, on each side of zero.
    #[inline(never)]
    pub fn combine(self, other: Interval, function: impl Fn(f64, f64) -> f64) -> Interval {
        let others = other.corners();
        self.corners()
            .fold(Interval::EMPTY, |image, a| others.clone().map(|b| function(a, b)).fold(image, Interval::with))
    }

    /// [`Interval::combine`] for a sum. Between finite ends, those alone decide it.
    #[inline(always)]
    pub fn plus(self, other: Interval) -> Interval {
        if self.is_finite() && other.is_finite() {
            Interval::new(self.low + other.low, self.high + other.high)
        } else {
            self.combine(other, |a, b| a + b)
        }
    }

    /// [`Interval::combine`] for a product.
    #[inline(always)]
    pub fn times(self, other: Interval) -> Interval {
        if self.is_finite() && other.is_finite() { self.finite_times(other) } else { self.combine(other, |a, b| a * b) }
    }

    #[inline(always)]
    pub fn finite_times(self, other: Interval) -> Interval {
        let point = |value| Interval::new(value, value);
        let scaled = |factor: f64| point(self.low * factor).hull(point(self.high * factor));
        if other.is_point() { scaled(other.low) } else { scaled(other.low).hull(scaled(other.high)) }
    }

    /// Rounding is monotonic, so what a value of the interval rounds to lies between what its ends round to.
    #[inline(always)]
    pub fn rounded(self, format: Float) -> Interval {
        if !format.has_infinity() && !self.corners().all(|value| format.can_round(value)) {
            return Interval::ANYTHING;
        }
        let round = |end| format.decode(format.encode(end));
        Interval { low: round(self.low), high: round(self.high), nan: self.nan }
    }
}

/// An interval in the 15 bytes that a lane has to spare. Each end drops the last byte of its `f64`, which only the
/// ends of an `f64` lane use; those move outwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Packed {
    pub ends: [[u8; 7]; 2],
    pub nan: bool,
}

impl Packed {
    pub const NONE: Packed = Packed { ends: [[0; 7]; 2], nan: false };

    #[inline(always)]
    pub fn new(interval: Interval) -> Packed {
        let pack = |end: f64, away_from_zero: bool| {
            let [_, kept @ ..] = (end.to_bits() + if away_from_zero { 0xFF } else { 0 }).to_le_bytes();
            kept
        };
        let Interval { low, high, nan } = interval;
        Packed { ends: [pack(low, low < 0.0), pack(high, high > 0.0)], nan }
    }

    #[inline(always)]
    pub fn interval(self) -> Interval {
        let [low, high] = self.ends.map(|[a, b, c, d, e, f, g]| f64::from_le_bytes([0, a, b, c, d, e, f, g]));
        Interval { low, high, nan: self.nan }
    }
}
