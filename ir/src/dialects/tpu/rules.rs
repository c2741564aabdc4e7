//! The checks behind the dialect's rules, and a matmul's dimension numbers.

use crate::{Attr, Op, Scope, Type};

/// Which dimensions of a matmul's operands are summed over, kept or batched.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DotDims {
    /// Each of these three is for the left operand, then for the right one.
    pub contracting: [Vec<i64>; 2],
    pub free: [Vec<i64>; 2],
    pub batch: [Vec<i64>; 2],
    /// For each dimension of the result, the operand (0 or 1) and then the dimension that it comes from.
    pub order: Vec<i64>,
}

impl DotDims {
    pub(super) const NAME: &str = "tpu.dot_dimension_numbers";

    /// A product of two matrices, either of which may be given transposed.
    pub fn matrices(transpose_lhs: bool, transpose_rhs: bool) -> DotDims {
        let (rows, columns) = (i64::from(transpose_lhs), i64::from(!transpose_rhs));
        DotDims {
            contracting: [vec![1 - rows], vec![1 - columns]],
            free: [vec![rows], vec![columns]],
            batch: Default::default(),
            order: vec![0, rows, 1, columns],
        }
    }

    /// One product of matrices for each position along the leading dimension.
    pub fn batched() -> DotDims {
        let (contracting, free, batch) = ([vec![2], vec![1]], [vec![1], vec![2]], [vec![0], vec![0]]);
        DotDims { contracting, free, batch, order: vec![0, 0, 0, 1, 1, 2] }
    }

    pub fn of(matmul: &Op) -> Option<DotDims> {
        match matmul.attr("dimension_numbers") {
            Some(attr) => DotDims::read(attr),
            None => Some(DotDims::matrices(matmul.is_set("transpose_lhs"), matmul.is_set("transpose_rhs"))),
        }
    }

    pub(super) fn read(attr: &Attr) -> Option<DotDims> {
        let Attr::Dialect(name, body) = attr else { return None };
        if **name != *DotDims::NAME {
            return None;
        }
        let lists: Vec<Vec<i64>> = super::tiling::lists(body, '[', ']')?;
        let [lhs_sum, rhs_sum, lhs_free, rhs_free, order, lhs_batch, rhs_batch] = lists.try_into().ok()?;
        Some(DotDims {
            contracting: [lhs_sum, rhs_sum],
            free: [lhs_free, rhs_free],
            batch: [lhs_batch, rhs_batch],
            order,
        })
    }

    pub fn attr(&self) -> Attr {
        let DotDims { contracting: [a, b], free: [c, d], order, batch: [e, f] } = self;
        Attr::dialect(DotDims::NAME, &format!("{a:?}, {b:?}, {c:?}, {d:?}, {order:?}, {e:?}, {f:?}"))
    }

    /// Whether operands of these shapes can be multiplied so.
    pub fn fits(&self, lhs: &[i64], rhs: &[i64]) -> bool {
        let covers = |side: usize, rank: usize| {
            let all = [&self.contracting[side][..], &self.free[side], &self.batch[side]].concat();
            all.len() == rank && are_dimensions(&all, rank)
        };
        let paired = |[left, right]: &[Vec<i64>; 2]| {
            left.iter().map(|&dim| lhs[dim as usize]).eq(right.iter().map(|&dim| rhs[dim as usize]))
        };
        covers(0, lhs.len()) && covers(1, rhs.len()) && paired(&self.contracting) && paired(&self.batch)
    }
}

pub(super) fn are_dimensions(dims: &[i64], rank: usize) -> bool {
    dims.iter().enumerate().all(|(i, dim)| (0..rank as i64).contains(dim) && !dims[..i].contains(dim))
}

/// The vector that is loaded or stored.
fn moved(op: &Op) -> Option<&Type> {
    op.ty("result").or(op.ty("value"))
}

pub(super) fn indices(op: &Op, _: &Scope<'_>) -> Option<bool> {
    Some(op.group("indices").len() == op.ty("base")?.rank()?)
}

pub(super) fn stride_count(op: &Op, _: &Scope<'_>) -> Option<bool> {
    Some(op.ints("strides")?.len() == op.ty("base")?.rank()?)
}

pub(super) fn access_rank(op: &Op, _: &Scope<'_>) -> Option<bool> {
    Some(moved(op)?.rank() == op.ty("base")?.rank())
}

pub(super) fn access_elem(op: &Op, _: &Scope<'_>) -> Option<bool> {
    Some(moved(op)?.elem() == op.ty("base")?.elem())
}

pub(super) fn mask_shape(op: &Op, _: &Scope<'_>) -> Option<bool> {
    Some(op.ty("mask")?.dims() == moved(op)?.dims())
}

pub(super) fn same_elem(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let elem = op.ty("result")?.elem();
    Some(op.types().all(|ty| ty.elem() == elem))
}

pub(super) fn dimension(op: &Op, _: &Scope<'_>) -> Option<bool> {
    Some(are_dimensions(&[op.int("dimension")?], op.ty("result")?.rank()?))
}

pub(super) fn rotate_stride(op: &Op, _: &Scope<'_>) -> Option<bool> {
    Some(match (op.int("stride"), op.int("stride_dimension")) {
        (None, None) => true,
        (Some(stride), Some(along)) => stride >= 0 && are_dimensions(&[along], op.ty("result")?.rank()?),
        _ => false,
    })
}

pub(super) fn concatenated(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let result = op.ty("result")?.dims()?;
    let along = usize::try_from(op.int("dimension")?).ok().filter(|&dim| dim < result.len())?;
    let mut total = 0i128;
    for source in &op.operands {
        let dims = source.ty.dims()?;
        if dims.len() != result.len() || (0..dims.len()).any(|dim| dim != along && dims[dim] != result[dim]) {
            return Some(false);
        }
        total += i128::from(dims[along]);
    }
    Some(total == result[along].into())
}

pub(super) fn transposed(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let (source, result, order) = (op.ty("source")?.dims()?, op.ty("result")?.dims()?, op.ints("permutation")?);
    let permutes = order.len() == source.len() && are_dimensions(&order, source.len());
    Some(permutes && order.iter().map(|&dim| &source[dim as usize]).eq(result))
}

pub(super) fn bitcast(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let in_bits = |ty: &Type| {
        let mut dims: Vec<i128> = ty.dims()?.iter().map(|&dim| dim.into()).collect();
        let width = i128::from(ty.width()?);
        match dims.as_mut_slice() {
            [.., rows, _] => *rows *= width,
            _ => dims.push(width),
        }
        Some((ty.rank(), dims))
    };
    Some(in_bits(op.ty("source")?)? == in_bits(op.ty("result")?)?)
}

pub(super) fn gathered(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let (source, indices, result) = (op.ty("source")?, op.ty("indices")?, op.ty("result")?);
    // Old releases gather the whole words of a packed register.
    let by_word = matches!((source.dims()?, indices.dims()?), ([8, 128, _], [8, 128])) && result == source;
    Some(by_word || result.dims() == indices.dims() && result.elem() == source.elem())
}
