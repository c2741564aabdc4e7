//! Small programs: the sweeps, and the relatives of a program that did something new.

use plumbline_ir::{Float, Type};

/// How often each sweep has its turn.
pub const CHAIN_SWEEP_WEIGHT: usize = 6;
pub const AFFINE_SWEEP_WEIGHT: usize = 1;
pub const LOOP_SWEEP_WEIGHT: usize = 2;
/// How often the second op of a chain is of a dialect that goes well with the first one's, and not of that itself.
pub const MIXED_CHAIN_PERCENT: usize = 35;
/// How often a chain has a third op, which is one of the two again or any other.
pub const THIRD_OP_PERCENT: usize = 35;
/// How often a chain is on these types, of which every value can be tried. Some dialects take only usual ones.
pub const SMALL_TYPES_PERCENT: usize = 60;
pub const SMALL_INTEGER_WIDTHS: [u32; 6] = [4, 1, 2, 3, 4, 8];
pub const SMALL_COMPANIONS: [Type; 4] = [Type::Index, Type::I8, Type::I32, Type::I1];
pub const SMALL_FLOATS: [Float; 2] = [Float::F16, Float::F32];
/// The most ops that a relative has in common with its program, and the most new ones.
pub const SHARED_OPS: usize = 4;
pub const NEW_OPS_OF_A_RELATIVE: [usize; 4] = [0, 0, 1, 2];
