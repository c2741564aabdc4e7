//! Functions that implementations approximate, and how far a reasonable approximation may be off.
//!
//! One is reasonable if it is close to the true function at a point close to the operand. Moving the operand allows
//! for conditioning: `exp` of a large number, and `sin` beside a multiple of pi, get the room that they need.

use std::f64::consts::{FRAC_PI_2, PI};

use plumbline_ir::Float;

use super::interval::{Interval, epsilon, least_normal};
use crate::Lane;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Reciprocal,
    Rsqrt,
    Cbrt,
    Exp,
    Exp2,
    ExpM1,
    Logistic,
    Log,
    Log2,
    Log10,
    Log1p,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Erf,
    Erfc,
    ErfInv,
    Lgamma,
}

/// How far an operand may be moved, relatively.
fn operand_error(format: Float) -> f64 {
    2.0 * epsilon(format)
}

/// How far a result may be off, relatively. Polynomials for `f32` are dozens of ulps off. The 16-bit formats are
/// computed in `f32` or by a few ops of their own.
pub(super) fn result_error(format: Float) -> f64 {
    epsilon(format)
        * match format {
            Float::F64 => 4096.0,
            Float::F32 => 128.0,
            _ => 4.0,
        }
}

/// What an approximation may give where the true results are `image`. It may flush to zero, but not cross it.
fn approximated(format: Float, image: Interval, absolute: f64) -> Interval {
    let mut wide = image.widened(result_error(format), absolute + least_normal(format));
    if image.low >= 0.0 && image.high > 0.0 {
        wide.low = wide.low.max(0.0);
    } else if image.high <= 0.0 && image.low < 0.0 {
        wide.high = wide.high.min(0.0);
    }
    wide
}

/// The operand, moved as far as an approximation may, but not across an end of the function's domain.
fn moved(format: Float, operand: Interval, edges: &[f64]) -> Interval {
    let error = operand_error(format);
    let mut wide = operand.map(|x| x * (1.0 - error)).hull(operand.map(|x| x * (1.0 + error)));
    // The largest `f64` must not become infinite.
    for &edge in edges.iter().chain(&[f64::MIN, f64::MAX]) {
        if operand.low >= edge {
            wide.low = wide.low.max(edge);
        }
        if operand.high <= edge {
            wide.high = wide.high.min(edge);
        }
    }
    wide
}

/// Whether the interval holds `phase` plus a multiple of `period`.
fn meets(x: Interval, phase: f64, period: f64) -> bool {
    x.has_numbers() && ((x.low - phase) / period).ceil() <= ((x.high - phase) / period).floor() && x.low < x.high
}

impl Function {
    fn at(self, x: f64) -> f64 {
        use Function::*;
        match self {
            Reciprocal => x.recip(),
            Rsqrt => libm::sqrt(x).recip(),
            Cbrt => libm::cbrt(x),
            Exp => libm::exp(x),
            Exp2 => libm::exp2(x),
            ExpM1 => libm::expm1(x),
            Logistic => (1.0 + libm::exp(-x)).recip(),
            Log => libm::log(x),
            Log2 => libm::log2(x),
            Log10 => libm::log10(x),
            Log1p => libm::log1p(x),
            Sin => libm::sin(x),
            Cos => libm::cos(x),
            Tan => libm::tan(x),
            Asin => libm::asin(x),
            Acos => libm::acos(x),
            Atan => libm::atan(x),
            Sinh => libm::sinh(x),
            Cosh => libm::cosh(x),
            Tanh => libm::tanh(x),
            Asinh => libm::asinh(x),
            // `libm` gives numbers for some large negative operands.
            Acosh if x < 1.0 => f64::NAN,
            Acosh => libm::acosh(x),
            Atanh => libm::atanh(x),
            Erf => libm::erf(x),
            Erfc => libm::erfc(x),
            ErfInv => inverse_erf(x),
            Lgamma => libm::lgamma(x),
        }
    }

    /// Where the domain ends, other than at zero.
    fn edges(self) -> &'static [f64] {
        use Function::*;
        match self {
            Asin | Acos | Atanh | ErfInv => &[-1.0, 1.0],
            Log1p => &[-1.0],
            Acosh => &[1.0],
            _ => &[],
        }
    }

    /// The usual formulas for these subtract numbers near 1, as `exp(x) - 1` does, so a small result is only as
    /// accurate as 1 is.
    fn absolute_error(self, format: Float, x: Interval) -> f64 {
        use Function::*;
        match self {
            ExpM1 | Log1p | Sinh | Tanh | Asinh | Acosh | Atanh | Erfc | Logistic | Sin | Cos | Acos => {
                2.0 * epsilon(format)
            }
            // Its reflection formula multiplies by pi, which a subnormal does to a digit or two.
            Lgamma if x.low < 0.0 && x.magnitude() < least_normal(format) => 0.1,
            Lgamma => result_error(format),
            _ => 0.0,
        }
    }

    /// The true results for these operands.
    fn image(self, x: Interval) -> Interval {
        /// Where `lgamma` is least among positive numbers.
        const LGAMMA_LEAST: f64 = 1.461_632_144_968_362;
        let inner = self.edges().iter().chain(&[LGAMMA_LEAST]).filter(|&&point| x.contains(point));
        let image = inner.fold(x.map(|x| self.at(x)), |image, &point| image.with(self.at(point)));
        match self {
            Function::Sin | Function::Cos => {
                let crest = if self == Function::Sin { FRAC_PI_2 } else { 0.0 };
                let extremes = [(crest, 1.0), (crest + PI, -1.0)].into_iter();
                extremes.filter(|&(phase, _)| meets(x, phase, 2.0 * PI)).fold(image, |image, (_, y)| image.with(y))
            }
            Function::Tan if meets(x, FRAC_PI_2, PI) => image.hull(Interval::NUMBERS),
            // It has a pole at each negative whole number, and a minimum between each two.
            Function::Lgamma if x.low < 0.0 && (meets(x, 0.0, 1.0) || x.high - x.low > 1e-3) => {
                image.hull(Interval::NUMBERS)
            }
            _ => image,
        }
    }

    pub fn apply(self, format: Float, lane: Lane) -> Lane {
        let result = Lane::exact(format.encode(self.at(format.decode(lane.bits))));
        if !lane.is_bounded() {
            return result.given(&[lane]);
        }
        let image = self.image(moved(format, lane.interval(format), self.edges()));
        result.or_within(format, approximated(format, image, self.absolute_error(format, lane.interval(format))))
    }
}

/// By bisection: beyond 6, `erf` is 1 in every format.
fn inverse_erf(y: f64) -> f64 {
    if !(y.abs() > 0.0 && y.abs() < 1.0) {
        return if y == 0.0 { y } else { libm::atanh(y) };
    }
    // Positive floats are ordered as their bits are.
    let (mut low, mut high) = (0, 6f64.to_bits());
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if libm::erf(f64::from_bits(middle)) < y.abs() { &mut low } else { &mut high }) = middle;
    }
    f64::from_bits(high).copysign(y)
}

pub(crate) fn atan2(format: Float, y: Lane, x: Lane) -> Lane {
    let result = Lane::exact(format.encode(libm::atan2(format.decode(y.bits), format.decode(x.bits))));
    if !(y.is_bounded() && x.is_bounded()) {
        return result.given(&[y, x]);
    }
    let image = y.interval(format).combine(x.interval(format), libm::atan2);
    result.or_within(format, approximated(format, image, 0.0))
}

/// The powers of a base to one exponent, which is negative for a negative base if the exponent `is_odd`.
fn powers(format: Float, base: Interval, exponent: f64, is_odd: bool) -> Interval {
    // Computed as `exp(y * log(x))` it is as if the exponent had moved, and by repeated products as if the base had.
    let sizes =
        moved(format, base.map(f64::abs), &[]).combine(moved(format, Interval::point(exponent), &[]), libm::pow);
    let signs = base.map(|x| match libm::pow(x, exponent) {
        power if power.is_nan() => power,
        _ if is_odd => 1f64.copysign(x),
        _ => 1.0,
    });
    approximated(format, sizes.combine(signs, |size, sign| if sign.is_nan() { sign } else { size.copysign(sign) }), 0.0)
}

pub(crate) fn power(format: Float, base: Lane, exponent: Lane) -> Lane {
    let (x, y) = (format.decode(base.bits), format.decode(exponent.bits));
    let (result, bases) = (Lane::exact(format.encode(libm::pow(x, y))), base.interval(format));
    if exponent.is_exact() && base.is_bounded() {
        result.or_within(format, powers(format, bases, y, (y % 2.0).abs() == 1.0))
    } else if exponent.is_bounded() && bases.low.is_sign_positive() {
        let image = moved(format, bases, &[]).combine(moved(format, exponent.interval(format), &[]), libm::pow);
        result.or_within(format, approximated(format, image, 0.0))
    } else {
        result.given(&[base, exponent])
    }
}

pub(crate) fn integer_power(format: Float, base: Lane, exponent: i128) -> Lane {
    let (x, is_odd) = (format.decode(base.bits), exponent % 2 != 0);
    // A large exponent loses its last bit as a float, and with it the sign.
    let size = libm::pow(x.abs(), exponent as f64);
    let result = Lane::exact(format.encode(if is_odd { size.copysign(x) } else { size }));
    if !base.is_bounded() {
        return result.given(&[base]);
    }
    result.or_within(format, powers(format, base.interval(format), exponent as f64, is_odd))
}
