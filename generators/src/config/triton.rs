//! What Triton kernels hold. Layouts go wrong where a tensor is smaller than they are, and where elements are narrow.

use std::ops::RangeInclusive;

use plumbline_ir::Type;

/// How many kernels come with layouts of their own. In the others the compiler picks them.
pub const OWN_LAYOUTS_PERCENT: usize = 55;
/// The steps between the first load and the last store.
pub const TRITON_STEPS: RangeInclusive<i64> = 1..=4;
/// The time to simulate grows with the warps, and most bugs need no more than two.
pub const WARP_COUNTS: [(i64, usize); 4] = [(1, 3), (2, 3), (4, 4), (8, 2)];
/// A grid multiplies the time to simulate, and changes no layout.
pub const GRIDS: [([i64; 3], usize); 5] =
    [([1, 1, 1], 36), ([2, 1, 1], 2), ([3, 1, 1], 1), ([1, 2, 1], 1), ([2, 1, 2], 1)];
/// The elements of a new tensor as a power of two: from one, through less than a warp, to several for each thread.
pub const ELEMENT_BITS: [(i64, usize); 11] =
    [(0, 1), (1, 2), (2, 3), (3, 5), (4, 5), (5, 6), (6, 7), (7, 7), (8, 6), (9, 3), (10, 1)];
/// No step makes a tensor larger. The lowered code grows with the elements of each thread.
pub const MOST_ELEMENTS: i64 = 2048;
pub const TRITON_RANKS: [(usize, usize); 3] = [(2, 6), (1, 3), (3, 2)];
/// The highest rank that a step may lead to.
pub const HIGHEST_RANK: usize = 4;
/// Narrow elements are packed into registers, and booleans are widened for shared memory.
pub const TRITON_ELEMENTS: [(Type, usize); 8] = [
    (Type::I32, 8),
    (Type::I8, 6),
    (Type::I1, 4),
    (Type::I16, 3),
    (Type::I64, 2),
    (Type::F32, 3),
    (Type::F16, 3),
    (Type::BF16, 1),
];
/// Floats are whole numbers up to this size, which keeps most sums exact in any order.
pub const LARGEST_FLOAT_INPUT: i64 = 7;
/// How often a pointer is declared aligned, as it is for most real tensors. Only then are accesses vectorised.
pub const ALIGNED_PERCENT: usize = 70;
/// How often a buffer is declared to be under 2 GB, which lets AMD use buffer instructions.
pub const SMALL_BUFFER_PERCENT: usize = 25;
/// How often an access is not row-major, has gaps between its rows, or starts inside its buffer.
pub const ODD_ADDRESSES_PERCENT: usize = 15;
/// How often an access or a histogram has a mask.
pub const MASKED_PERCENT: usize = 25;
/// How often a second operand is a tensor that the kernel has already, so that one value has users in two layouts.
pub const REUSE_PERCENT: usize = 35;
/// How often a kernel also stores an earlier value.
pub const EARLIER_STORE_PERCENT: usize = 20;
/// How often a kernel ends in an atomic.
pub const ATOMIC_PERCENT: usize = 10;
/// How often a tensor changes its layout before it is stored.
pub const CONVERT_FIRST_PERCENT: usize = 25;
/// How often a bit of the lane or the warp in a linear layout replicates data, though there are bits left to place.
pub const REPLICATED_PERCENT: usize = 12;
/// How often a product is summed up in a loop, which Triton then pipelines.
pub const PRODUCT_LOOP_PERCENT: usize = 30;
/// The trips of a loop. A pipelined one has a prologue of two, so some are shorter than that.
pub const TRIPS: RangeInclusive<i64> = 0..=4;
/// How often pointers are computed in one layout and used in another. They are the widest elements that move.
pub const CONVERTED_POINTERS_PERCENT: usize = 6;
/// How often a scan keeps a layout that is not blocked, which a compiler may well refuse.
pub const ANY_SCAN_LAYOUT_PERCENT: usize = 15;
/// How often the addresses of a load, or a mask, come from arithmetic on positions.
pub const COMPUTED_INDEX_PERCENT: usize = 22;
/// The ops of that arithmetic.
pub const INDEX_STEPS: RangeInclusive<i64> = 1..=3;
/// Its numbers: powers of two, on which Triton's analysis turns, and their neighbours.
pub const INDEX_NUMBERS: [i64; 18] = [0, 1, 2, 2, 3, 4, 4, 6, 7, 8, 8, 15, 16, 32, -1, -2, -4, -16];
/// How often such a number is an argument, and how often a second position stands in its place.
pub const UNKNOWN_NUMBER_PERCENT: usize = 20;
pub const SECOND_POSITION_PERCENT: usize = 30;
/// An index that could go further is not used, which keeps buffers small.
pub const FURTHEST_INDEX: i64 = 2048;
/// How often a loop asks to be pipelined, and how often to be unrolled.
pub const LOOP_HINT_PERCENT: usize = 25;
/// Where a loop starts, and its step.
pub const FIRSTS_AND_STEPS: [((i64, i64), usize); 4] = [((0, 1), 6), ((1, 1), 1), ((0, 2), 1), ((-2, 3), 1)];
