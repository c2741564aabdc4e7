//! Binary float formats. Arithmetic is done in `f64`, which is wide enough that rounding again to a narrower format
//! gives the correctly rounded sum, product or quotient.

use plumbline_ir::{Float, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    exponent: u32,
    fraction: u32,
}

const DOUBLE: Format = Format { exponent: 11, fraction: 52 };

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Format {
    /// The format of the elements of `ty`.
    pub fn of(ty: &Type) -> Option<Format> {
        match ty.float()? {
            Float::F16 => Some(Format { exponent: 5, fraction: 10 }),
            Float::BF16 => Some(Format { exponent: 8, fraction: 7 }),
            Float::F32 => Some(Format { exponent: 8, fraction: 23 }),
            Float::F64 => Some(DOUBLE),
            _ => None,
        }
    }

    pub fn sign(self) -> u128 {
        1 << (self.exponent + self.fraction)
    }

    fn infinity(self) -> u128 {
        self.sign() - (1 << self.fraction)
    }

    /// The exponent of the smallest normal number, which the subnormal ones share.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent - 1))
    }

    pub fn value(self, bits: u128) -> f64 {
        if self == DOUBLE {
            return f64::from_bits(bits as u64);
        }
        let magnitude = bits & (self.sign() - 1);
        let size = if magnitude >= self.infinity() {
            if magnitude == self.infinity() { f64::INFINITY } else { f64::NAN }
        } else {
            let binade = (magnitude >> self.fraction).saturating_sub(1);
            let significand = magnitude - (binade << self.fraction);
            significand as f64 * power_of_two(binade as i32 + self.least_exponent() - self.fraction as i32)
        };
        if bits & self.sign() == 0 { size } else { -size }
    }

    /// The nearest number, ties to even. There is none for NaN, whose payload is the hardware's choice.
    pub fn round(self, value: f64) -> Option<u128> {
        if value.is_nan() {
            return None;
        } else if self == DOUBLE {
            return Some(value.to_bits().into());
        }
        let sign = if value.is_sign_negative() { self.sign() } else { 0 };
        if value.is_infinite() {
            return Some(sign | self.infinity());
        }
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(self.least_exponent());
        let significand = (value.abs() * power_of_two(self.fraction as i32 - exponent)).round_ties_even() as u128;
        // A significand that rounds up to the next power of two carries into the exponent by itself.
        let magnitude = (((exponent - self.least_exponent()) as u128) << self.fraction) + significand;
        Some(sign | magnitude.min(self.infinity()))
    }
}
