//! What a group of programs has in common. Most features are off in most profiles: a bug that one feature hides shows
//! in the profiles that lack it.

use std::ops::RangeInclusive;

use plumbline_ir::Float;

use crate::constants::Numbers;

/// The weight of kernels among the dialects, which have up to 20 each. Their groups are small.
pub const KERNEL_SHARE: usize = 30;
/// How many of a dialect's ops a profile keeps. Few ops meet each other often.
pub const SWARM_SIZES: [usize; 8] = [usize::MAX, 3, 6, 6, 10, 10, 16, 24];
/// The weight of all the leading dialect's ops together, and again of those that a pass looks for.
pub const LEAD_WEIGHT: usize = 1000;
/// The weight of each other dialect: a seasoning, or an equal.
pub const COMPANION_WEIGHTS: [usize; 2] = [300, LEAD_WEIGHT];
/// A dialect with a smaller share has too few ops to fill a program.
pub const FULL_SHARE: usize = 10;
/// The companions of such a dialect weigh this many times more, to fill it.
pub const COMPANION_BOOST: usize = 3;
/// How often any other dialect joins, for the pairs that nobody thought of.
pub const GUEST_PERCENT: usize = 30;

/// The weight of the scalar ops that are drawn for the bodies of other ops.
pub const FILLER_WEIGHT: usize = 600;
/// The weight of each op that is defined on every input, so that a body can always be filled.
pub const PLAIN_FILLER_WEIGHT: usize = 100;
/// How often bodies hold mathematical functions too. Their results are inexact, which blunts the comparison.
pub const FUNCTION_FILLER_PERCENT: usize = 30;
/// Their weight: half that of the arithmetic.
pub const FUNCTION_FILLER_WEIGHT: usize = FILLER_WEIGHT / 2;

#[derive(Clone, Copy)]
pub enum IntegerType {
    Bits(u32),
    Index,
    Tiny,
    Odd,
    AnyWidth,
}

/// Mostly the types of real programs. The rest catch code that assumes a machine word.
pub const INTEGER_TYPES: [(IntegerType, usize); 9] = {
    use IntegerType::*;
    [
        (Bits(32), 3),
        (Bits(64), 2),
        (Bits(8), 2),
        (Bits(16), 1),
        (Index, 3),
        (Bits(1), 2),
        (Tiny, 1),
        (Odd, 1),
        (AnyWidth, 1),
    ]
};
/// So narrow that nearly every op overflows.
pub const TINY_WIDTHS: [u32; 3] = [2, 3, 4];
/// Between and next to the machine's widths, and past its widest.
pub const ODD_WIDTHS: [u32; 9] = [7, 9, 24, 31, 33, 48, 63, 65, 128];
/// All that the interpreter holds.
pub const ANY_WIDTH: RangeInclusive<i64> = 2..=128;
/// Few types, so that one op's result fits the next.
pub const INTEGER_TYPE_COUNT: RangeInclusive<i64> = 1..=4;
/// Two are enough for casts between floats.
pub const FLOAT_TYPE_COUNT: RangeInclusive<i64> = 1..=2;
/// `f32` has the most patterns of its own.
pub const FLOAT_TYPES: [Float; 5] = [Float::F32, Float::F32, Float::F64, Float::F16, Float::BF16];
/// The weight of each integer type, against which floats are weighed.
pub const INTEGER_WEIGHT: usize = 10;
/// Half of the profiles have hardly any floats, since integer results are compared exactly.
pub const FLOAT_WEIGHTS: [usize; 4] = [1, 1, 10, 30];

/// How often a profile has floats of fewer than 16 bits. Few passes have code for them.
pub const NARROW_FLOAT_PERCENT: usize = 8;
/// How often a whole model has complex numbers.
pub const COMPLEX_MODEL_PERCENT: usize = 12;
/// A profile that has such a rare type should use it more than any other.
pub const RARE_ELEMENT_WEIGHT: usize = 40;

/// The weight of scalars as the operands of elementwise ops, against which vectors and tensors are weighed.
pub const SCALAR_WEIGHT: usize = 20;
/// Where a dialect works on vectors, most values should feed it.
pub const VECTOR_WEIGHT: usize = 40;
/// Elsewhere they are rare, but folders have separate code for them.
pub const STRAY_VECTOR_WEIGHTS: [usize; 5] = [0, 0, 1, 2, 20];
/// Where a dialect works on tensors, most values should feed it.
pub const TENSOR_WEIGHT: usize = 30;
/// Elsewhere they are rarer than vectors, since fewer lowerings take them.
pub const STRAY_TENSOR_WEIGHTS: [usize; 5] = [0, 0, 0, 2, 20];
/// Few sizes, so that shapes often agree.
pub const SIZE_COUNT: RangeInclusive<i64> = 2..=4;
/// Small, to keep the interpreter quick. Rewrites have special cases for 1 and 0.
pub const SIZES: [i64; 14] = [2, 1, 3, 4, 2, 1, 3, 4, 1, 2, 5, 6, 8, 0];

/// A knob that differs between profiles of scalar ops, which cost the compiler little, and all others.
pub struct ByCost<T> {
    light: T,
    heavy: T,
}

impl<T> ByCost<T> {
    pub fn of(self, light: bool) -> T {
        if light { self.light } else { self.heavy }
    }
}

/// How often numbers are small. Scalar bugs lie at boundary values, while sums over shapes would overflow on them.
pub const SMALL_NUMBERS_PERCENT: ByCost<usize> = ByCost { light: 10, heavy: 45 };
/// Whole numbers keep float sums exact. The others show what rounding does.
pub const SMALL_NUMBERS: [Numbers; 3] = [Numbers::Small, Numbers::Small, Numbers::Ordinary];
/// The numbers of the other profiles. Extreme ones alone would miss what needs a particular value.
pub const WIDE_NUMBERS: [Numbers; 3] = [Numbers::Any, Numbers::Any, Numbers::Extreme];
/// The most ops in a program. A rewrite sees only a few, and an op on shapes brings several more with it.
pub const LONGEST_PROGRAMS: ByCost<[usize; 3]> = ByCost { light: [8, 12, 20], heavy: [3, 5, 8] };
/// The programs under one pipeline: enough to pay for starting the compiler.
pub const GROUP_SIZE: ByCost<usize> = ByCost { light: 192, heavy: 64 };
/// Kernels are the slowest to compile and to run.
pub const KERNEL_GROUP_SIZE: usize = 16;

/// How often a new value is a constant and not an argument. Folders need those, range analysis the others.
pub const CONSTANT_PERCENTS: [usize; 5] = [50, 25, 50, 70, 95];
/// How often an optional attribute is set. Most are flags that make an op undefined on more inputs.
pub const FLAG_PERCENTS: [usize; 4] = [0, 0, 10, 40];
/// How often a size is dynamic. Many patterns give up at the first such size.
pub const DYNAMIC_PERCENTS: [usize; 5] = [0, 0, 15, 40, 75];
/// How often a tensor has an encoding, where a dialect builds tensor types and so may drop it.
pub const ENCODING_PERCENTS: [usize; 5] = [0, 0, 15, 90, 90];
/// The same elsewhere, where most ops hand their operand's type on.
pub const STRAY_ENCODING_PERCENTS: [usize; 6] = [0, 0, 0, 0, 10, 50];
/// How often a vector is scalable. Many patterns give up on those, and they are run three times.
pub const SCALABLE_PERCENTS: [usize; 4] = [0, 0, 0, 25];
/// How many of a program's ops are described ones, where there are any: declared ops must still feed them.
pub const DESCRIBED_PERCENTS: [usize; 3] = [USUAL_DESCRIBED_PERCENT, 35, 85];
/// Also the least for a caller that picks the described ops itself.
pub const USUAL_DESCRIBED_PERCENT: usize = 60;

/// The most ops for a pass that reasons about ranges: they soon grow too wide to say anything.
pub const RANGE_PROGRAM_LENGTH: usize = 4;
/// The least share of constants there, since an argument has the full range.
pub const RANGE_CONSTANT_PERCENT: usize = 70;

/// The most ops for a verifier. A mutant keeps only one of them.
pub const VERIFIER_PROGRAM_LENGTH: usize = 4;
/// Rules about encodings are the ones that verifiers most easily forget.
pub const VERIFIER_ENCODING_PERCENT: usize = 35;
/// Dynamic sizes, scalable vectors and flags: some in every profile, since nothing has to run.
pub const VERIFIER_FEATURE_PERCENT: usize = 15;
