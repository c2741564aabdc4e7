//! The sizes and ranks that a signature leaves open.

use arbitrary::Unstructured;
use plumbline_ir::{DYNAMIC, Type};

use crate::draw::Draw;

pub(super) const LARGEST_SIZE: usize = 5;
const SIZES: [i64; 10] = [2, 3, 1, 4, 2, 0, LARGEST_SIZE as i64, 3, 1, 4];

/// How the open sizes of one call are tied together. Most programs need some of them to be equal, and are undefined
/// otherwise, but do not say which.
#[derive(Clone, Copy)]
enum Ties {
    AllEqual,
    /// As elementwise ops need: the same size along the same axis.
    ByAxis,
    /// Each is one of two sizes, which often satisfies a contraction.
    TwoSizes,
    None,
}

pub(super) struct Shapes {
    ties: Ties,
    sizes: [i64; 4],
    /// Of unranked arguments.
    rank: usize,
}

impl Shapes {
    pub fn new(u: &mut Unstructured<'_>) -> Shapes {
        let ties = u.one_of([Ties::AllEqual, Ties::ByAxis, Ties::TwoSizes, Ties::ByAxis, Ties::TwoSizes, Ties::None]);
        Shapes { ties, sizes: std::array::from_fn(|_| u.one_of(SIZES)), rank: u.one_of([1, 2, 1, 2, 0, 3]) }
    }

    /// The sizes of one argument.
    pub fn dims(&self, u: &mut Unstructured<'_>, ty: &Type) -> Vec<i64> {
        let rank = if matches!(self.ties, Ties::None) { u.below(4) } else { self.rank };
        let mut dims = ty.dims().map_or(vec![DYNAMIC; rank], <[i64]>::to_vec);
        for (axis, dim) in dims.iter_mut().enumerate().filter(|(_, dim)| **dim == DYNAMIC) {
            *dim = match self.ties {
                Ties::AllEqual => self.sizes[0],
                Ties::ByAxis => self.sizes[axis % self.sizes.len()],
                Ties::TwoSizes => self.sizes[u.below(2)],
                Ties::None => u.one_of(SIZES),
            };
        }
        dims
    }
}
