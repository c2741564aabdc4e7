//! Strided layouts, and how views change them. The same arithmetic serves types, where entries may be [`DYNAMIC`],
//! and values, where none is.

use std::ops::Range;

use crate::affine::{AffineExpr, AffineMap, AffineOperator};
use crate::dialects::tensor::shapes::{Slice, agree, collapsed_dims, kept, plus, times};
use crate::{Attr, DYNAMIC, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub offset: i64,
    pub sizes: Vec<i64>,
    pub strides: Vec<i64>,
}

impl Layout {
    /// `None` for an unranked memref, and for a layout that is not strided.
    pub fn of(ty: &Type) -> Option<Layout> {
        let sizes = ty.dims()?.to_vec();
        let (strides, offset) = match &ty.shaped()?.layout {
            Some(Attr::Map(map)) => linear_map(map)?,
            // MLIR leaves the strides outside an empty dimension open.
            _ => {
                let open: Vec<i64> = sizes.iter().map(|&size| if size == 0 { DYNAMIC } else { size }).collect();
                ty.with_dims(&open).strides_and_offset()?
            }
        };
        (strides.len() == sizes.len()).then_some(Layout { offset, sizes, strides })
    }

    /// The type of such a view into a memref of type `base`.
    pub fn typed_like(&self, base: &Type) -> Type {
        base.modified(|shaped| {
            shaped.dims = Some(self.sizes.clone());
            shaped.layout = Some(Attr::Strided(self.strides.as_slice().into(), self.offset));
        })
    }

    /// Whether one memref can have both layouts. A stride that is never taken does not count.
    pub fn agrees_with(&self, other: &Layout) -> bool {
        let mut dims = self.dims().into_iter().zip(other.dims());
        agree(self.offset, other.offset) && dims.all(|(a, b)| a.0 == 1 || b.0 == 1 || agree(a.1, b.1))
    }

    /// Each dimension's size and stride.
    fn dims(&self) -> Vec<(i64, i64)> {
        self.sizes.iter().copied().zip(self.strides.iter().copied()).collect()
    }

    /// The listed dimensions, in that order.
    pub fn select(&self, dims: &[usize]) -> Option<Layout> {
        let pick = |list: &[i64]| dims.iter().map(|&dim| list.get(dim).copied()).collect::<Option<Vec<_>>>();
        Some(Layout { offset: self.offset, sizes: pick(&self.sizes)?, strides: pick(&self.strides)? })
    }

    pub fn slice(&self, slice: &Slice) -> Layout {
        let scaled = |list: &[i64]| list.iter().zip(&self.strides).map(|(&a, &b)| times(a, b)).collect::<Vec<_>>();
        let offset = scaled(&slice.offsets).into_iter().fold(self.offset, plus);
        Layout { offset, sizes: slice.sizes.clone(), strides: scaled(&slice.strides) }
    }

    /// The dimensions that `reduced` keeps, when it is this layout less some of size 1. Sizes and strides both
    /// count: neither alone tells which are gone.
    pub fn kept_in(&self, reduced: &Layout) -> Option<Vec<usize>> {
        kept(&self.dims(), &reduced.dims(), |&(size, _)| size == 1)
    }

    pub fn expand(&self, groups: &[Range<usize>], sizes: &[i64]) -> Option<Layout> {
        let mut strides = vec![1; sizes.len()];
        for (group, &innermost) in groups.iter().zip(&self.strides) {
            let mut stride = innermost;
            for dim in group.clone().rev() {
                *strides.get_mut(dim)? = stride;
                stride = times(stride, sizes[dim]);
            }
        }
        Some(Layout { offset: self.offset, sizes: sizes.to_vec(), strides })
    }

    /// `None` when a group is known not to be contiguous.
    pub fn collapse(&self, groups: &[Range<usize>]) -> Option<Layout> {
        let dims = self.dims();
        let stride_of = |group: &Range<usize>| {
            let group = dims.get(group.clone())?;
            let innermost = group.iter().rposition(|&(size, _)| size != 1).unwrap_or(0);
            let (size, stride) = *group.get(innermost)?;
            // A dynamic size may turn out to be 1, and then its stride means nothing.
            let stride = if size == DYNAMIC && innermost > 0 { DYNAMIC } else { stride };
            let mut expected = stride;
            for &(size, found) in group[..=innermost].iter().rev() {
                if size != 1 && !agree(expected, found) && !self.sizes.contains(&0) {
                    return None;
                }
                expected = times(expected, size);
            }
            Some(stride)
        };
        let strides = groups.iter().map(stride_of).collect::<Option<_>>()?;
        Some(Layout { offset: self.offset, sizes: collapsed_dims(&self.sizes, groups), strides })
    }
}

/// The strides and offset of a layout that is written as an affine map.
fn linear_map(map: &AffineMap) -> Option<(Vec<i64>, i64)> {
    fn add(expr: &AffineExpr, factor: i64, strides: &mut [i64], offset: &mut i64) -> Option<()> {
        let value = |expr: &AffineExpr| match expr.any(&|part| part.as_dim().is_some()) {
            true => None,
            false => Some(expr.eval(&[], &[]).unwrap_or(DYNAMIC)),
        };
        match expr {
            AffineExpr::Dim(dim) => strides.get_mut(*dim).map(|stride| *stride = plus(*stride, factor)),
            AffineExpr::Binary(AffineOperator::Add, lhs, rhs) => {
                add(lhs, factor, strides, offset).and_then(|()| add(rhs, factor, strides, offset))
            }
            AffineExpr::Binary(AffineOperator::Mul, lhs, rhs) => match value(rhs) {
                Some(scale) => add(lhs, times(factor, scale), strides, offset),
                None => add(rhs, times(factor, value(lhs)?), strides, offset),
            },
            _ => value(expr).map(|value| *offset = plus(*offset, times(factor, value))),
        }
    }
    let [expr] = map.results.as_slice() else { return None };
    let (mut strides, mut offset) = (vec![0; map.dims], 0);
    add(expr, 1, &mut strides, &mut offset).map(|()| (strides, offset))
}
