//! The float formats, and correctly rounded conversions to and from their bits.

mod narrow;

use narrow::{Narrow, Specials};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float as _, FloatConvert, Round};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Float {
    F4E2M1FN,
    F6E2M3FN,
    F6E3M2FN,
    F8E3M4,
    F8E4M3,
    F8E4M3B11FNUZ,
    F8E4M3FN,
    F8E4M3FNUZ,
    F8E5M2,
    F8E5M2FNUZ,
    F8E8M0FNU,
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

/// Evaluates `$body` with `$t` naming the software float of `$format`, or `$other` with the layout of a narrow one.
macro_rules! with_format {
    ($format:expr, $t:ident => $body:expr, $narrow:ident => $other:expr) => {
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
            narrow => {
                let $narrow = Narrow::of(narrow);
                $other
            }
        }
    };
}

impl Float {
    /// All formats of 16 bits or more, which every target has.
    pub const ALL: [Float; 4] = [Float::F16, Float::BF16, Float::F32, Float::F64];
    /// The formats of fewer than 16 bits.
    pub const NARROW: [Float; 11] = [
        Float::F4E2M1FN,
        Float::F6E2M3FN,
        Float::F6E3M2FN,
        Float::F8E3M4,
        Float::F8E4M3,
        Float::F8E4M3B11FNUZ,
        Float::F8E4M3FN,
        Float::F8E4M3FNUZ,
        Float::F8E5M2,
        Float::F8E5M2FNUZ,
        Float::F8E8M0FNU,
    ];

    pub fn named(name: &str) -> Option<Float> {
        Float::ALL.into_iter().chain(Float::NARROW).find(|format| format.name() == name)
    }

    pub fn is_narrow(self) -> bool {
        self < Float::F16
    }

    fn specials(self) -> Specials {
        if self.is_narrow() { Narrow::of(self).specials } else { Specials::Ieee }
    }

    #[inline]
    pub fn has_infinity(self) -> bool {
        self.specials() == Specials::Ieee
    }

    /// Whether all implementations agree on what `value` rounds to. Where a format has no infinity, some saturate and
    /// some give NaN. Some round to a bare exponent, and some drop the significand.
    pub fn can_round(self, value: f64) -> bool {
        self.has_infinity() || Narrow::of(self).can_round(value)
    }

    pub fn name(self) -> &'static str {
        match self {
            Float::F16 => "f16",
            Float::BF16 => "bf16",
            Float::F32 => "f32",
            Float::F64 => "f64",
            narrow => Narrow::of(narrow).name,
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Float::F16 | Float::BF16 => 16,
            Float::F32 => 32,
            Float::F64 => 64,
            narrow => Narrow::of(narrow).width,
        }
    }

    /// The stored bits of the significand, without the implicit one.
    pub fn fraction_bits(self) -> u32 {
        with_format!(self, T => T::PRECISION as u32 - 1, narrow => narrow.fraction)
    }

    /// 0 for a format that has no sign.
    pub fn sign_bit(self) -> u128 {
        if self == Float::F8E8M0FNU { 0 } else { 1 << (self.width() - 1) }
    }

    /// `bits` with another sign. A format without -0 has its NaN there, so neither that nor zero changes.
    pub fn with_sign(self, bits: u128, negative: bool) -> u128 {
        let magnitude = bits & !self.sign_bit();
        if magnitude == 0 && self.specials() == Specials::NanForNegativeZero {
            return bits;
        }
        if negative { magnitude | self.sign_bit() } else { magnitude }
    }

    /// The greatest number, in a format that has no infinity.
    pub fn infinity(self) -> u128 {
        if !self.has_infinity() {
            return self.greatest();
        }
        (self.sign_bit() - 1) >> self.fraction_bits() << self.fraction_bits()
    }

    /// The greatest finite number.
    pub fn greatest(self) -> u128 {
        if self.is_narrow() { Narrow::of(self).greatest() } else { self.infinity() - 1 }
    }

    /// Zero, in a format that has no NaN.
    pub fn quiet_nan(self) -> u128 {
        if self.is_narrow() { Narrow::of(self).nan() } else { self.infinity() | 1 << (self.fraction_bits() - 1) }
    }

    pub fn is_nan(self, bits: u128) -> bool {
        if self.is_narrow() { self.decode(bits).is_nan() } else { bits & (self.sign_bit() - 1) > self.infinity() }
    }

    pub fn is_signaling(self, bits: u128) -> bool {
        self.is_nan(bits) && bits & self.quiet_nan() != self.quiet_nan()
    }

    pub fn is_subnormal(self, bits: u128) -> bool {
        (1..1 << self.fraction_bits()).contains(&(bits & !self.sign_bit()))
    }

    /// The bits of the complex number with this real and imaginary part.
    pub fn join(self, [real, imaginary]: [u128; 2]) -> u128 {
        real | imaginary << self.width()
    }

    pub fn split(self, complex: u128) -> [u128; 2] {
        [complex & crate::int::mask(self.width()), complex >> self.width()]
    }

    /// The value of `bits`. Every format fits in an `f64` exactly.
    #[inline(always)]
    pub fn decode(self, bits: u128) -> f64 {
        match self {
            Float::F64 => f64::from_bits(bits as u64),
            Float::F32 => f32::from_bits(bits as u32).into(),
            _ => self.decode_short(bits),
        }
    }

    fn decode_short(self, bits: u128) -> f64 {
        match self {
            Float::BF16 => f32::from_bits((bits as u32) << 16).into(),
            Float::F16 => {
                let wide: Double = Half::from_bits(bits).convert(&mut false).value;
                f64::from_bits(wide.to_bits() as u64)
            }
            narrow => Narrow::of(narrow).decode(bits),
        }
    }

    /// The bits nearest to `value`, ties to even.
    #[inline(always)]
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
        with_format!(self, T => FloatConvert::<T>::convert_r(wide, round, &mut false).value.to_bits(),
            narrow => narrow.encode(value, rounding))
    }

    /// Rounds once: going through `f64` would round twice.
    pub fn encode_signed(self, value: i128) -> u128 {
        with_format!(self, T => T::from_i128(value).value.to_bits(),
            narrow => narrow.encode(value as f64, Rounding::NearestEven))
    }

    pub fn encode_unsigned(self, value: u128) -> u128 {
        with_format!(self, T => T::from_u128(value).value.to_bits(),
            narrow => narrow.encode(value as f64, Rounding::NearestEven))
    }

    /// `a * b + c` with a single rounding.
    pub fn fused_multiply_add(self, a: u128, b: u128, c: u128) -> u128 {
        with_format!(self, T => T::from_bits(a).mul_add(T::from_bits(b), T::from_bits(c)).value.to_bits(),
            narrow => self.encode(narrow.decode(a) * narrow.decode(b) + narrow.decode(c)))
    }
}
