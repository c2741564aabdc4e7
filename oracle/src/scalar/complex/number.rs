//! Complex numbers in `f64`, and the principal values of their functions.

use std::ops::{Add, Div, Mul, Sub};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Number {
    pub re: f64,
    pub im: f64,
}

impl Add for Number {
    type Output = Number;
    fn add(self, other: Number) -> Number {
        Number::new(self.re + other.re, self.im + other.im)
    }
}

impl Sub for Number {
    type Output = Number;
    fn sub(self, other: Number) -> Number {
        Number::new(self.re - other.re, self.im - other.im)
    }
}

impl Mul for Number {
    type Output = Number;
    fn mul(self, other: Number) -> Number {
        Number::new(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }
}

impl Div for Number {
    type Output = Number;
    /// Smith's method, which squares nothing.
    fn div(self, other: Number) -> Number {
        let (Number { re: a, im: b }, Number { re: c, im: d }) = (self, other);
        if d == 0.0 {
            Number::new(a / c, b / c)
        } else if c.abs() >= d.abs() {
            let (ratio, divisor) = (d / c, c + d * (d / c));
            Number::new((a + b * ratio) / divisor, (b - a * ratio) / divisor)
        } else {
            let (ratio, divisor) = (c / d, d + c * (c / d));
            Number::new((a * ratio + b) / divisor, (b * ratio - a) / divisor)
        }
    }
}

impl Number {
    pub const ZERO: Number = Number::new(0.0, 0.0);
    pub const ONE: Number = Number::new(1.0, 0.0);
    pub const I: Number = Number::new(0.0, 1.0);

    pub const fn new(re: f64, im: f64) -> Number {
        Number { re, im }
    }

    pub fn norm(self) -> f64 {
        libm::hypot(self.re, self.im)
    }

    pub fn angle(self) -> f64 {
        libm::atan2(self.im, self.re)
    }

    pub fn sign(self) -> Number {
        if self == Number::ZERO { self } else { Number::new(self.re / self.norm(), self.im / self.norm()) }
    }

    pub fn exp(self) -> Number {
        let size = libm::exp(self.re);
        Number::new(size * libm::cos(self.im), if self.im == 0.0 { self.im } else { size * libm::sin(self.im) })
    }

    pub fn exp_m1(self) -> Number {
        let half = libm::sin(self.im / 2.0);
        Number::new(libm::expm1(self.re) * libm::cos(self.im) - 2.0 * half * half, self.exp().im)
    }

    pub fn log(self) -> Number {
        Number::new(libm::log(self.norm()), self.angle())
    }

    pub fn log_1p(self) -> Number {
        let far = Number::new(self.re + 1.0, self.im).log();
        if self.norm() < 0.5 {
            Number::new(libm::log1p(self.re * (2.0 + self.re) + self.im * self.im) / 2.0, far.im)
        } else {
            far
        }
    }

    pub fn sqrt(self) -> Number {
        if self.im.is_infinite() || self == Number::ZERO {
            return Number::new(self.im.abs(), self.im);
        }
        let larger = libm::sqrt(self.norm() / 2.0 + self.re.abs() / 2.0);
        let smaller = self.im.abs() / larger / 2.0;
        let (re, im) = if self.re >= 0.0 { (larger, smaller) } else { (smaller, larger) };
        Number::new(re, im.copysign(self.im))
    }

    pub fn sin(self) -> Number {
        Number::new(libm::sin(self.re) * libm::cosh(self.im), libm::cos(self.re) * libm::sinh(self.im))
    }

    pub fn cos(self) -> Number {
        Number::new(libm::cos(self.re) * libm::cosh(self.im), -libm::sin(self.re) * libm::sinh(self.im))
    }

    pub fn tanh(self) -> Number {
        // Beyond this the result is 1 or -1 to all digits, and the squares below overflow.
        let re = self.re.clamp(-300.0, 300.0);
        let (sinh, cos) = (libm::sinh(re), libm::cos(self.im));
        let divisor = sinh * sinh + cos * cos;
        Number::new(sinh * libm::cosh(re) / divisor, libm::sin(self.im) * cos / divisor)
    }

    pub fn tan(self) -> Number {
        let turned = Number::new(-self.im, self.re).tanh();
        Number::new(turned.im, -turned.re)
    }
}
