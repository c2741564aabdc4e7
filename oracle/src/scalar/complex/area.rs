//! The rectangle in which all right answers of a complex computation lie.
//!
//! Errors are measured against the norm, as is usual for complex arithmetic: a part that is much smaller than the other
//! is promised no digits of its own.

use plumbline_ir::Float;

use super::Number;
use crate::Lane;
use crate::scalar::function::result_error;
use crate::scalar::interval::{Interval, epsilon, greatest, least_normal};

/// The error of a formula of a dozen correctly rounded operations, in ulps of the norm.
const ALGEBRAIC_ULPS: f64 = 16.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Abs,
    Angle,
    Sign,
    Reciprocal,
    Sqrt,
    Exp,
    ExpM1,
    Log,
    Log1p,
    Sin,
    Cos,
    Tan,
    Tanh,
}

impl Function {
    fn at(self, z: Number) -> Number {
        use Function::*;
        match self {
            Abs => Number::new(z.norm(), 0.0),
            Angle => Number::new(z.angle(), 0.0),
            Sign => z.sign(),
            Reciprocal => Number::ONE / z,
            Sqrt => z.sqrt(),
            Exp => z.exp(),
            ExpM1 => z.exp_m1(),
            Log => z.log(),
            Log1p => z.log_1p(),
            Sin => z.sin(),
            Cos => z.cos(),
            Tan => z.tan(),
            Tanh => z.tanh(),
        }
    }

    /// Over distances from `z` that are well below this one, the function is nearly linear.
    fn scale(self, z: Number) -> f64 {
        use Function::*;
        match self {
            Abs | Angle | Sign | Reciprocal | Sqrt | Log => z.norm(),
            Log1p => (z + Number::ONE).norm(),
            Exp | ExpM1 | Sin | Cos => 1.0,
            // Their poles are the zeros of a cosine.
            Tan => z.cos().norm().min(1.0),
            Tanh => (z * Number::I).cos().norm().min(1.0),
        }
    }

    /// The largest exponential that the usual formulas compute on the way.
    fn growth(self, z: Number) -> f64 {
        use Function::*;
        match self {
            Sin | Cos | Tan => libm::exp(z.im.abs()),
            Exp | ExpM1 | Tanh => libm::exp(z.re.abs()),
            _ => 1.0,
        }
    }

    /// How far a result of this norm may be off.
    fn error(self, format: Float, norm: f64) -> f64 {
        use Function::*;
        let algebraic = ALGEBRAIC_ULPS * epsilon(format);
        let transcendental = algebraic.max(2.0 * result_error(format));
        match self {
            Abs | Sign | Reciprocal => algebraic * norm,
            Sqrt | Exp => transcendental * norm,
            // The usual formulas for these cancel near a result of zero.
            Angle | ExpM1 | Log | Log1p | Sin | Cos => transcendental * norm.max(1.0),
            // These also divide by a sum that cancels near a pole.
            Tan | Tanh => transcendental * norm.max(1.0) + algebraic * norm * norm * norm,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Area {
    format: Float,
    /// The true result for the operands' own bits.
    value: Number,
    /// Of the real and the imaginary part.
    bounds: [Interval; 2],
}

impl Area {
    pub fn of(format: Float, parts: [Lane; 2]) -> Area {
        let [re, im] = parts.map(|part| format.decode(part.bits));
        Area { format, value: Number::new(re, im), bounds: parts.map(|part| part.interval(format)) }
    }

    /// A number that has no error.
    pub fn point(format: Float, value: Number) -> Area {
        Area { format, value, bounds: [value.re, value.im].map(Interval::point) }
    }

    pub fn value(self) -> Number {
        self.value
    }

    pub fn parts(self) -> [Lane; 2] {
        let Area { format, value, bounds: [re, im] } = self;
        [(value.re, re), (value.im, im)].map(|(part, all)| Lane::exact(format.encode(part)).or_within(format, all))
    }

    /// The same bounds around a value that was computed more directly.
    pub fn with_value(self, value: Number) -> Area {
        Area { value, ..self }
    }

    fn magnitude(self) -> f64 {
        libm::hypot(self.bounds[0].magnitude(), self.bounds[1].magnitude())
    }

    /// Whether it can be squared. Nothing says what complex arithmetic gives beyond that, or for infinities and NaNs,
    /// and implementations differ on purpose.
    pub fn is_moderate(self) -> bool {
        let sizes = 4.0 * least_normal(self.format).sqrt()..greatest(self.format).sqrt() / 4.0;
        self.bounds.iter().all(|part| part.is_finite())
            && (self.magnitude() == 0.0 || sizes.contains(&self.magnitude()))
    }

    /// The result of an operation on `operands`, with each part off by at most `error`.
    fn result(value: Number, bounds: [Interval; 2], error: f64, operands: &[Area]) -> Area {
        let area = Area { format: operands[0].format, value, bounds: bounds.map(|part| part.widened(0.0, error)) };
        let is_bounded = error.is_finite() && operands.iter().chain([&area]).all(|area| area.is_moderate());
        if is_bounded { area } else { Area { bounds: [Interval::ANYTHING; 2], ..area } }
    }

    pub fn plus(self, other: Area) -> Area {
        let bounds = [0, 1].map(|part| self.bounds[part].combine(other.bounds[part], |a, b| a + b));
        let error = epsilon(self.format) * (self.magnitude() + other.magnitude());
        Area::result(self.value + other.value, bounds, error, &[self, other])
    }

    pub fn times(self, other: Area) -> Area {
        let product = |i: usize, j: usize| self.bounds[i].combine(other.bounds[j], |a, b| a * b);
        let re = product(0, 0).combine(product(1, 1), |a, b| a - b);
        let im = product(0, 1).combine(product(1, 0), |a, b| a + b);
        let error = 4.0 * epsilon(self.format) * self.magnitude() * other.magnitude();
        Area::result(self.value * other.value, [re, im], error, &[self, other])
    }

    pub fn over(self, other: Area) -> Area {
        self.times(other.apply(Function::Reciprocal)).with_value(self.value / other.value)
    }

    /// The function is tried at the corners of the operand's rectangle, moved by 2 ulps. A zero counts with both signs,
    /// so an operand on a branch cut may lie on either side of it.
    pub fn apply(self, function: Function) -> Area {
        let value = function.at(self.value);
        let [re, im] = self.bounds.map(|part| part.widened(2.0 * epsilon(self.format), 0.0));
        let (mut radius, mut deviation) = (0f64, 0f64);
        for corner in re.corners().flat_map(|re| im.corners().map(move |im| Number::new(re, im))) {
            radius = radius.max((corner - self.value).norm());
            deviation = deviation.max((function.at(corner) - value).norm());
        }
        let is_smooth = radius <= function.scale(self.value) / 8.0
            && function.growth(self.value) < greatest(self.format).sqrt() / 4.0;
        let error = if is_smooth { 1.5 * deviation + function.error(self.format, value.norm()) } else { f64::INFINITY };
        Area::result(value, [value.re, value.im].map(Interval::point), error, &[self])
    }

    /// `exp(exponent * log(self))`.
    pub fn power(self, exponent: Area) -> Area {
        let power = exponent.times(self.apply(Function::Log)).apply(Function::Exp);
        match self.value {
            _ if exponent.value == Number::ZERO => power.with_value(Number::ONE),
            Number::ZERO if exponent.value.re > 0.0 => power.with_value(Number::ZERO),
            _ => power,
        }
    }

    /// `-i * log((x + i * self) / sqrt(x * x + self * self))`.
    pub fn atan2(self, x: Area) -> Area {
        let [i, minus_i] = [1.0, -1.0].map(|im| Area::point(self.format, Number::new(0.0, im)));
        let length = x.times(x).plus(self.times(self)).apply(Function::Sqrt);
        minus_i.times(x.plus(i.times(self)).over(length).apply(Function::Log))
    }
}
