//! The float formats of 8, 6 and 4 bits. `rustc_apfloat` has only two of them.

use super::{Float, Rounding};

/// Which bit patterns are not numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Specials {
    /// Those with the highest exponent: the infinities and the NaNs.
    Ieee,
    NanForAllOnes,
    NanForNegativeZero,
    Absent,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Narrow {
    pub name: &'static str,
    pub width: u32,
    pub fraction: u32,
    bias: i32,
    pub specials: Specials,
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Narrow {
    /// The layout of one of [`Float::NARROW`].
    pub fn of(format: Float) -> Narrow {
        use Specials::*;
        // In the order of `Float`'s variants.
        const LAYOUTS: [(&str, u32, u32, i32, Specials); 11] = [
            ("f4E2M1FN", 4, 1, 1, Absent),
            ("f6E2M3FN", 6, 3, 1, Absent),
            ("f6E3M2FN", 6, 2, 3, Absent),
            ("f8E3M4", 8, 4, 3, Ieee),
            ("f8E4M3", 8, 3, 7, Ieee),
            ("f8E4M3B11FNUZ", 8, 3, 11, NanForNegativeZero),
            ("f8E4M3FN", 8, 3, 7, NanForAllOnes),
            ("f8E4M3FNUZ", 8, 3, 8, NanForNegativeZero),
            ("f8E5M2", 8, 2, 15, Ieee),
            ("f8E5M2FNUZ", 8, 2, 16, NanForNegativeZero),
            ("f8E8M0FNU", 8, 0, 127, NanForAllOnes),
        ];
        let (name, width, fraction, bias, specials) = LAYOUTS[format as usize];
        Narrow { name, width, fraction, bias, specials }
    }

    /// Such a format has no sign, no zero and no subnormals.
    fn is_bare_exponent(self) -> bool {
        self.fraction == 0
    }

    /// The bits of the exponent and the fraction.
    fn magnitude_mask(self) -> u128 {
        (1 << (self.width - u32::from(!self.is_bare_exponent()))) - 1
    }

    pub fn greatest(self) -> u128 {
        match self.specials {
            Specials::Ieee => self.magnitude_mask() - (1 << self.fraction),
            Specials::NanForAllOnes => self.magnitude_mask() - 1,
            Specials::NanForNegativeZero | Specials::Absent => self.magnitude_mask(),
        }
    }

    pub fn nan(self) -> u128 {
        match self.specials {
            Specials::Ieee => (self.greatest() + 1) | 1 << (self.fraction - 1),
            Specials::NanForAllOnes | Specials::NanForNegativeZero => self.greatest() + 1,
            Specials::Absent => 0,
        }
    }

    pub fn decode(self, bits: u128) -> f64 {
        let magnitude = bits & self.magnitude_mask();
        let (exponent, fraction) = ((magnitude >> self.fraction) as i32, magnitude & ((1 << self.fraction) - 1));
        let last_place = |exponent: i32| power_of_two(exponent - self.bias - self.fraction as i32);
        let size = match self.specials {
            Specials::Ieee if magnitude == self.greatest() + 1 => f64::INFINITY,
            Specials::NanForNegativeZero if bits == self.nan() => f64::NAN,
            _ if magnitude > self.greatest() => f64::NAN,
            _ if exponent == 0 && !self.is_bare_exponent() => fraction as f64 * last_place(1),
            _ => (fraction | 1 << self.fraction) as f64 * last_place(exponent),
        };
        if magnitude == bits { size } else { -size }
    }

    /// The exponent and fraction of a finite number, as if there were no greatest exponent.
    fn magnitude(self, value: f64, rounding: Rounding) -> u128 {
        let least = i32::from(!self.is_bare_exponent()) - self.bias;
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(least);
        let scaled = value / power_of_two(exponent - self.fraction as i32);
        let whole = match rounding {
            Rounding::NearestEven => scaled.round_ties_even(),
            Rounding::Down => scaled.floor(),
            Rounding::Up => scaled.ceil(),
            Rounding::TowardZero => scaled.trunc(),
            Rounding::NearestAway => scaled.round(),
        };
        // A significand that rounds up to the next power of two carries into the exponent.
        (((exponent + self.bias - 1) << self.fraction) + whole.abs() as i32).max(0) as u128
    }

    /// As LLVM's `APFloat` does it: what is too large becomes infinite, or else NaN, or else the greatest number.
    pub fn encode(self, value: f64, rounding: Rounding) -> u128 {
        if value.is_nan() {
            return self.nan();
        }
        let negative = value.is_sign_negative() && !self.is_bare_exponent();
        let inwards =
            rounding == Rounding::TowardZero || rounding == if negative { Rounding::Up } else { Rounding::Down };
        let saturates = self.specials == Specials::Absent || (inwards && value.is_finite());
        let unlimited = if value.is_finite() { self.magnitude(value, rounding) } else { u128::MAX };
        let magnitude = unlimited.min(self.greatest() + u128::from(!saturates));
        let is_signed = negative && (magnitude != 0 || self.specials != Specials::NanForNegativeZero);
        if is_signed { magnitude | (self.magnitude_mask() + 1) } else { magnitude }
    }

    pub fn can_round(self, value: f64) -> bool {
        match value {
            _ if value.is_nan() => self.specials != Specials::Absent,
            _ if value.is_infinite() => self.specials == Specials::Ieee,
            _ if self.is_bare_exponent() => self.decode(self.encode(value, Rounding::NearestEven)) == value,
            _ => self.magnitude(value, Rounding::NearestEven) <= self.greatest(),
        }
    }
}
