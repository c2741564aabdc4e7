//! Which numbers constants and inputs hold.

use std::ops::RangeInclusive;

/// How often a shaped constant is a splat. Many folders take nothing else.
pub const CONSTANT_SPLAT_PERCENT: usize = 45;
/// Inputs seldom are, since a splat hides elements that change places.
pub const INPUT_SPLAT_PERCENT: usize = 5;
/// A constant with more elements gets bytes of its own, so as not to use up those of its program.
pub const INLINE_ELEMENTS: usize = 4;
/// Whole numbers that rarely overflow, and keep float sums exact in any order.
pub const SMALL_SIGNED: RangeInclusive<i64> = -4..=7;
/// The same for unsigned types and indices.
pub const SMALL_UNSIGNED: RangeInclusive<i64> = 0..=7;

#[derive(Clone, Copy)]
pub enum IntegerValue {
    /// 0, 1, -1 or 2.
    Neutral,
    NearZero,
    /// At or next to an end of the signed range.
    Limit,
    /// A shift amount, or a width that a pass might narrow to.
    BitCount,
    /// Around an end of the range of a machine's type.
    WordLimit,
    /// A power of two, or the mask below it.
    Power,
    Moderate,
    AnyBits,
}

/// Rewrites match particular values, and go wrong at the ends of ranges. Random bits hit neither.
pub const INTEGER_VALUES: [(IntegerValue, usize); 8] = {
    use IntegerValue::*;
    [(Neutral, 5), (NearZero, 3), (Limit, 2), (BitCount, 2), (WordLimit, 1), (Power, 1), (Moderate, 1), (AnyBits, 1)]
};

#[derive(Clone, Copy)]
pub enum FloatValue {
    /// 0, 1 or 2.
    Neutral,
    Whole,
    /// Of modest size, with every digit in use.
    Ordinary,
    Quarters,
    Infinity,
    NaN,
    /// The smallest and largest of the format, and the neighbours of 0.5 and 1.
    Limit,
    /// Where integers, and the formats themselves, run out of room.
    Power,
    Hundredths,
    AnyBits,
}

/// Half are values on which arithmetic is exact, so that results can be compared bit for bit.
pub const FLOAT_VALUES: [(FloatValue, usize); 10] = {
    use FloatValue::*;
    [
        (Neutral, 4),
        (Whole, 2),
        (Ordinary, 2),
        (Quarters, 2),
        (Infinity, 1),
        (NaN, 1),
        (Limit, 1),
        (Power, 1),
        (Hundredths, 1),
        (AnyBits, 1),
    ]
};
/// Under half, because roots and logarithms of negative numbers are all NaN.
pub const NEGATIVE_FLOAT_PERCENT: usize = 40;
