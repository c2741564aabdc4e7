//! The float formats, and correctly rounded conversions to and from their bits.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float as _, FloatConvert, Round};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Float {
    F16,
    BF16,
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rounding {
    NearestEven,
    Down,
    Up,
    TowardZero,
    NearestAway,
}

/// Evaluates `$body` with `$t` naming the software float of `$format`.
macro_rules! with_format {
    ($format:expr, $t:ident => $body:expr) => {
        match $format {
            Float::F16 => {
                type $t = Half;
                $body
            }
            Float::BF16 => {
                type $t = BFloat;
                $body
            }
            Float::F32 => {
                type $t = Single;
                $body
            }
            Float::F64 => {
                type $t = Double;
                $body
            }
        }
    };
}

impl Float {
    pub const ALL: [Float; 4] = [Float::F16, Float::BF16, Float::F32, Float::F64];

    pub fn name(self) -> &'static str {
        match self {
            Float::F16 => "f16",
            Float::BF16 => "bf16",
            Float::F32 => "f32",
            Float::F64 => "f64",
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Float::F16 | Float::BF16 => 16,
            Float::F32 => 32,
            Float::F64 => 64,
        }
    }

    /// The stored bits of the significand, without the implicit one.
    pub fn fraction_bits(self) -> u32 {
        with_format!(self, T => T::PRECISION as u32 - 1)
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.width() - 1)
    }

    pub fn infinity(self) -> u128 {
        (self.sign_bit() - 1) >> self.fraction_bits() << self.fraction_bits()
    }

    pub fn quiet_nan(self) -> u128 {
        self.infinity() | 1 << (self.fraction_bits() - 1)
    }

    pub fn is_nan(self, bits: u128) -> bool {
        bits & (self.sign_bit() - 1) > self.infinity()
    }

    pub fn is_signaling(self, bits: u128) -> bool {
        self.is_nan(bits) && bits & self.quiet_nan() != self.quiet_nan()
    }

    pub fn is_subnormal(self, bits: u128) -> bool {
        bits & self.infinity() == 0 && bits & (self.sign_bit() - 1) != 0
    }

    /// The value of `bits`. Every format fits in an `f64` exactly.
    pub fn decode(self, bits: u128) -> f64 {
        match self {
            Float::F64 => f64::from_bits(bits as u64),
            Float::F32 => f32::from_bits(bits as u32).into(),
            Float::BF16 => f32::from_bits((bits as u32) << 16).into(),
            Float::F16 => {
                let wide: Double = Half::from_bits(bits).convert(&mut false).value;
                f64::from_bits(wide.to_bits() as u64)
            }
        }
    }

    /// The bits nearest to `value`, ties to even.
    pub fn encode(self, value: f64) -> u128 {
        match self {
            Float::F64 => value.to_bits().into(),
            Float::F32 => (value as f32).to_bits().into(),
            _ => self.encode_rounded(value, Rounding::NearestEven),
        }
    }

    pub fn encode_rounded(self, value: f64, rounding: Rounding) -> u128 {
        let round = match rounding {
            Rounding::NearestEven => Round::NearestTiesToEven,
            Rounding::Down => Round::TowardNegative,
            Rounding::Up => Round::TowardPositive,
            Rounding::TowardZero => Round::TowardZero,
            Rounding::NearestAway => Round::NearestTiesToAway,
        };
        let wide = Double::from_bits(value.to_bits().into());
        with_format!(self, T => FloatConvert::<T>::convert_r(wide, round, &mut false).value.to_bits())
    }

    /// Rounds once: going through `f64` would round twice.
    pub fn encode_signed(self, value: i128) -> u128 {
        with_format!(self, T => T::from_i128(value).value.to_bits())
    }

    pub fn encode_unsigned(self, value: u128) -> u128 {
        with_format!(self, T => T::from_u128(value).value.to_bits())
    }

    /// `a * b + c` with a single rounding.
    pub fn fused_multiply_add(self, a: u128, b: u128, c: u128) -> u128 {
        with_format!(self, T => T::from_bits(a).mul_add(T::from_bits(b), T::from_bits(c)).value.to_bits())
    }
}
