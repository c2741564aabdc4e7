//! What TPU kernels hold. Layouts go wrong at the edges of a register, and where values of unlike origin meet.

use std::ops::RangeInclusive;

use plumbline_ir::Type;

/// The steps between the load and the store. A layout bug needs only a producer and a consumer.
pub const KERNEL_STEPS: RangeInclusive<i64> = 1..=5;
/// No step starts after so many ops, constants aside. Each op is one more that Mosaic may refuse.
pub const LONGEST_KERNEL: usize = 8;
/// How far the last step may go past that, since it brings operands of its own.
pub const KERNEL_OVERSHOOT: usize = 2;
/// No vector has more registers, so that compiling and simulating stay quick. A transposed row of 129 fits.
pub const MAX_REGISTERS: i64 = 17;
/// Regions inside one another. Two are enough to join a layout that was itself joined.
pub const DEEPEST_KERNEL_REGION: usize = 2;
/// The tries for a step that keeps its operand's type, as a region's result must. Few steps do.
pub const YIELD_TRIES: usize = 4;
/// How often a kernel may try what the newest compiler mostly refuses. The edge of what is supported is where compilers
/// fail, but a refused kernel tests nothing.
pub const DARING_PERCENT: usize = 25;
/// The weight of a step whose op the user asked for: about that of all the others together.
pub const WANTED_STEP_WEIGHT: usize = 100;
/// How often a load or a store is of the kind that the user asked for.
pub const WANTED_ACCESS_PERCENT: usize = 80;

/// The rank of the grid. A grid multiplies the time to simulate, and changes no layout.
pub const GRID_RANKS: [(usize, usize); 3] = [(0, 44), (1, 5), (2, 1)];
/// The size of a grid's dimension, or of one that registers do not tile. Those only repeat the same work.
pub const OUTER_SIZES: RangeInclusive<i64> = 1..=3;
/// Registers tile two dimensions, so most vectors have two.
pub const KERNEL_RANKS: [(usize, usize); 4] = [(2, 11), (1, 4), (3, 4), (4, 1)];
/// The dimension that an op works along, from the minor end: most often one that registers tile.
pub const AXES: [(usize, usize); 4] = [(0, 4), (1, 4), (2, 2), (3, 1)];
/// Sizes at and around the 128 lanes of a register.
pub const COLUMNS: &[(i64, usize)] = &[
    (1, 3),
    (2, 2),
    (3, 2),
    (4, 3),
    (7, 1),
    (8, 3),
    (9, 1),
    (16, 1),
    (64, 1),
    (127, 2),
    (128, 9),
    (129, 2),
    (200, 1),
    (256, 3),
];
/// Sizes at and around its 8 sublanes, and the 16 and 32 rows of packed types.
pub const ROWS: &[(i64, usize)] = &[
    (1, 5),
    (2, 4),
    (3, 3),
    (4, 3),
    (5, 2),
    (7, 2),
    (8, 6),
    (9, 2),
    (12, 1),
    (15, 1),
    (16, 3),
    (17, 1),
    (32, 1),
    (33, 1),
];
/// More ops are supported on 32 bits than on packed types.
pub const KERNEL_ELEMENTS: &[(Type, usize)] =
    &[(Type::I32, 6), (Type::F32, 6), (Type::BF16, 4), (Type::I16, 2), (Type::I8, 2)];
/// What a mask is compared from, which decides its width. Few chips compare 16-bit integers.
pub const COMPARED_ELEMENTS: [(Type, usize); 4] = [(Type::I32, 6), (Type::F32, 4), (Type::BF16, 3), (Type::I16, 1)];
/// How often a shape is whole registers. Some ops are supported only on those.
pub const WHOLE_REGISTERS_PERCENT: usize = 12;
/// How often a vector of rank 1 is long enough to run through the sublanes of a register.
pub const LONG_ROW_PERCENT: usize = 20;
/// How often integer inputs use all their bits. Small ones hide a wrong extension, but are easier to read.
pub const WHOLE_RANGE_INPUT_PERCENT: usize = 30;

#[derive(Clone, Copy)]
pub enum Ending {
    Store,
    /// Adds to what the output holds, where there is a grid.
    Accumulate,
    StoreIf,
    StoreScalar,
}

/// Mostly a store of every lane, which shows the most.
pub const ENDINGS: [(Ending, usize); 4] =
    [(Ending::Store, 15), (Ending::Accumulate, 8), (Ending::StoreIf, 1), (Ending::StoreScalar, 1)];
/// How often the first vector is loaded. Loaded elements all differ, so any scrambling shows.
pub const FIRST_LOAD_PERCENT: usize = 75;
/// How often another vector is stored too. A value that is used twice may need two layouts.
pub const SECOND_STORE_PERCENT: usize = 10;

#[derive(Clone, Copy)]
pub enum Origin {
    Load,
    Constant,
    Scalar,
    /// A row, a column or a layer, broadcast.
    Spread,
    Iota,
}

/// Each origin gives an operand another layout. Half are replicated along some axis.
pub const ORIGINS: [(Origin, usize); 5] = {
    use Origin::*;
    [(Load, 8), (Constant, 3), (Scalar, 3), (Spread, 4), (Iota, 2)]
};

#[derive(Clone, Copy)]
pub enum MaskOrigin {
    Constant,
    Spread,
    Comparison,
}

/// Only a comparison gives lanes that all may differ.
pub const MASK_ORIGINS: [(MaskOrigin, usize); 3] =
    [(MaskOrigin::Constant, 1), (MaskOrigin::Spread, 2), (MaskOrigin::Comparison, 17)];
/// How often an older vector is used again, which may need a second layout for it.
pub const REUSE_VECTOR_PERCENT: usize = 25;
/// How often a scalar is loaded. A constant one is folded before layouts are chosen.
pub const LOADED_SCALAR_PERCENT: usize = 70;
/// How often a mask is cast to numbers, and not used in a select, as is more usual.
pub const CAST_MASK_PERCENT: usize = 35;
/// How often a mask decides a select, and is not itself selected, which few releases support.
pub const MASK_AS_CONDITION_PERCENT: usize = 85;
/// How often a select has a scalar condition, which has no layout to get wrong.
pub const SCALAR_CONDITION_PERCENT: usize = 8;
/// How often a step on one float vector is a division, the only one of them that rounds.
pub const DIVISION_PERCENT: usize = 25;
/// How often a cast between integers and floats is direct. Older releases have it only at 32 bits.
pub const DIRECT_CAST_PERCENT: usize = 60;

#[derive(Clone, Copy)]
pub enum LoadSource {
    OldInput,
    Layer,
    NewInput,
}

/// Loads from one input at two offsets give values whose layouts disagree.
pub const LOAD_SOURCES: [(LoadSource, usize); 3] =
    [(LoadSource::OldInput, 8), (LoadSource::Layer, 1), (LoadSource::NewInput, 11)];
/// How often a store goes to one layer of a larger output: about as often as a load comes from one.
pub const LAYER_STORE_PERCENT: usize = 4;
/// How often a reference is larger than its vector, which allows an offset.
pub const ROOMY_REFERENCE_PERCENT: usize = 45;
/// How often each dimension grows or shrinks then. Some stay, so that each also changes alone.
pub const RESIZED_DIMENSION_PERCENT: usize = 60;
/// How often an offset is rounded down to a register, which takes a path of its own.
pub const ALIGNED_OFFSET_PERCENT: usize = 25;
/// How often an offset is known only at run time, where that takes a load of its own.
pub const LOADED_OFFSET_PERCENT: usize = 10;
/// The same where a counter is at hand, as real kernels index by those.
pub const COUNTED_OFFSET_PERCENT: usize = 60;
/// How often a layer or a rotation is chosen at run time. Both ways have their own lowering.
pub const RUN_TIME_AMOUNT_PERCENT: usize = 40;
/// How often a strided load is tried. Few shapes allow one.
pub const STRIDED_LOAD_PERCENT: usize = 15;
/// How often a store is strided, and how often masked. Both leave part of the output unwritten.
pub const PARTIAL_STORE_PERCENT: usize = 12;
/// How often part of the scratch memory is overwritten, which must leave the rest alone.
pub const PATCH_SCRATCH_PERCENT: usize = 40;

/// A loop's trip count: none, one, and enough for a value to come round.
pub const TRIP_COUNTS: RangeInclusive<i64> = 0..=3;
/// How often it is known only at run time, so that the loop cannot be folded.
pub const RUN_TIME_TRIPS_PERCENT: usize = 25;
/// How often a loop starts from a new operand, which may be replicated while the value that comes round is not.
pub const NEW_CARRIED_PERCENT: usize = 35;

#[derive(Clone, Copy)]
pub enum Reshape {
    AddUnit,
    DropUnit,
    Merge,
    Split,
}

/// About even, though dropping and splitting less often find a size that suits.
pub const RESHAPES: [(Reshape, usize); 4] =
    [(Reshape::AddUnit, 3), (Reshape::DropUnit, 2), (Reshape::Merge, 3), (Reshape::Split, 2)];
/// How often a mask is reshaped at all. Mosaic refuses most of that.
pub const RESHAPE_MASK_PERCENT: usize = 40;
/// How often a unit dimension goes after the chosen one. As the minor dimension it moves every element.
pub const TRAILING_UNIT_PERCENT: usize = 40;
/// How often a broadcast adds a dimension where it could stretch one. That only copies registers.
pub const BROADCAST_RANK_PERCENT: usize = 20;
/// How often each unit dimension is stretched. One that stays gives a value that is replicated in part.
pub const STRETCH_PERCENT: usize = 80;
/// The swaps of neighbouring dimensions in a transpose. Few longer permutations are supported.
pub const TRANSPOSE_SWAPS: [(usize, usize); 2] = [(1, 5), (2, 1)];
/// The operands that are concatenated to a vector. A third may start in the middle of the second's register.
pub const CONCATENATED: [(usize, usize); 2] = [(1, 4), (2, 1)];
/// How often such an operand has a size of its own, which moves the seam.
pub const UNEVEN_PART_PERCENT: usize = 65;
/// How often a rotation has a stride, where its shape allows one. That has a lowering of its own.
pub const STRIDED_ROTATION_PERCENT: usize = 40;
/// How often a reduction draws a second dimension. Reducing both that registers tile is a case of its own.
pub const SECOND_AXIS_PERCENT: usize = 30;
/// How often a daring reduction starts from any vector. Mosaic mostly wants the neutral element.
pub const REDUCTION_START_PERCENT: usize = 30;
/// How often a product adds to any vector. Front ends mostly give it zeros.
pub const MATMUL_START_PERCENT: usize = 20;
/// How often a product's right side is transposed, as in attention.
pub const TRANSPOSED_RHS_PERCENT: usize = 30;
/// The same for its left side, which few types support.
pub const TRANSPOSED_LHS_PERCENT: usize = 10;
