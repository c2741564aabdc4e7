//! How a program is put together: its retries, limits, operands, types and regions.

use std::ops::RangeInclusive;

use crate::constants::Numbers;

/// How often a case is tried with fresh bytes before it is skipped. A rare op that was asked for can need dozens.
pub const ATTEMPTS: u64 = 200;
/// After so many the profile changes too, since its ops may not work on its types.
pub const ATTEMPTS_PER_PROFILE: u64 = 4;
/// Enough random bytes for any one program.
pub const PROGRAM_BYTES: usize = 6000;
/// The tries for an op or a step without which the whole attempt is lost.
pub const REQUIRED_TRIES: usize = 8;
/// The tries for an op that the program can do without.
pub const OP_TRIES: usize = 3;
/// A cast's rules ask for more than its declared types do, so its result type may take a few draws.
pub const RESULT_TYPE_TRIES: usize = 4;

/// How many inputs a program is run on while it is built. Each one more turns down more ops as undefined.
pub const WORLDS: usize = 3;
/// The steps that one op may take, loops included. They are spent again on every comparison.
pub const OP_STEPS: u64 = 6000;
/// The most elements of any value. Larger ones make every later step slow.
pub const LARGEST_VALUE: usize = 512;
/// The most that the other sizes of an empty value multiply to, so that no recipe overflows on them.
pub const LARGEST_EMPTY_EXTENT: usize = 1 << 32;
/// The most elements of a new shape, which leaves ops room to grow it.
pub const LARGEST_SHAPE: i64 = 96;
/// Regions inside one another, below the function's body. Trip counts multiply.
pub const DEEPEST_REGION: usize = 3;

/// How often an op follows its own kind or its inverse, which is what most rewrites look for.
pub const FOLLOWER_PERCENT: usize = 20;
/// The integers of known range that a program for range analysis starts from. Two can be combined.
pub const BOUNDED_VALUES: RangeInclusive<i64> = 1..=2;
/// The comparisons that test each range at its end. A wrong range shows when one of them is folded.
pub const RANGE_PROBES: RangeInclusive<i64> = 0..=2;

/// The weight of a value that has a use already, when an operand is picked.
pub const USED_WEIGHT: usize = 2;
/// Favouring values without a use makes chains.
pub const UNUSED_WEIGHT: usize = 5;
/// So does favouring the newest value, by this factor.
pub const NEWEST_BOOST: usize = 4;
/// How often an op's first operand is new though an old one fits. That ends a chain, so it is rare.
pub const NEW_FIRST_OPERAND_PERCENT: usize = 15;
/// The same for an operand of a settled type. Many patterns need a constant there.
pub const NEW_OPERAND_PERCENT: usize = 40;
/// The same where the sizes are settled too: the one old value that fits is often the first operand.
pub const NEW_SIZED_OPERAND_PERCENT: usize = 45;
/// How often an operand is repeated on purpose, as in `x - x`. Picking repeats some more.
pub const SAME_OPERAND_PERCENT: usize = 6;
/// How often an access avoids the index 0, which hides a wrong stride.
pub const NONZERO_INDEX_PERCENT: usize = 50;
/// How often a cast goes back to the type that its operand came from. That undoes the cast before it, or seems to.
pub const CAST_BACK_PERCENT: usize = 50;
/// How often a cast may keep its element type, which few casts allow.
pub const IDLE_CAST_PERCENT: usize = 10;
/// How often two flags are set together, since a rewrite may need both or keep only one.
pub const TWO_FLAGS_PERCENT: usize = 40;

/// How often an element type comes from outside the profile, so that casts have somewhere to go.
pub const COMMON_ELEMENT_PERCENT: usize = 15;
/// The ranks for elementwise ops, which treat all ranks alike but for 0.
pub const ELEMENTWISE_RANKS: [RangeInclusive<i64>; 3] = [1..=1, 1..=2, 0..=3];
/// The rank at run time of a new unranked value. Few ops can look at it.
pub const UNRANKED_RANKS: RangeInclusive<i64> = 0..=2;
/// An unranked tensor is this many times rarer than a dynamic size, since few ops take one.
pub const UNRANKED_RARITY: usize = 12;
/// Mostly the same encoding, because many ops want their operands' encodings to agree.
pub const ENCODINGS: [&str; 4] = ["a", "a", "a", "b"];

/// The ops in a region. Patterns for empty and one-op bodies are common.
pub const BODY_LENGTHS: [usize; 7] = [1, 0, 1, 2, 2, 3, 4];
/// How often a region holds only scalar arithmetic, which is all that many passes can move.
pub const SCALAR_BODY_PERCENT: usize = 30;
/// The elements that a block is built on. They divide and shift safely.
pub const SAMPLE_ELEMENTS: Numbers = Numbers::Between(1, 5);
/// How often an unused scalar is cast to the type that a region yields. What stays unused is dead code.
pub const CAST_FOR_YIELD_PERCENT: usize = 70;
/// How often a region yields its own result. Patterns also look for regions that yield an outer value.
pub const YIELD_LOCAL_PERCENT: usize = 85;
/// How often one more unused result is folded into what is yielded, and so gets compared.
pub const COMBINE_FOR_YIELD_PERCENT: usize = 80;

/// How many times likelier a described op is to take the type of an unused value. That makes chains.
pub const UNUSED_TYPE_BOOST: usize = 3;
/// The same for the value itself.
pub const UNUSED_VALUE_BOOST: usize = 4;
/// How often a described op gets a new operand though an old one fits. Some of its types have no other source.
pub const NEW_DESCRIBED_OPERAND_PERCENT: usize = 20;
