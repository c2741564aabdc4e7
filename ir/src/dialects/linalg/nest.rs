//! The loops of a structured op, and how they index its operands.

use super::Linalg;
use crate::affine::{AffineExpr, AffineMap, AffineOperator};
use crate::{Attr, Op, OpKind, Type};

#[derive(Clone, Debug, PartialEq)]
pub struct Nest {
    /// One for each operand: the inputs, then the outputs.
    pub maps: Vec<AffineMap>,
    /// For each loop, whether it is a reduction.
    pub reduces: Vec<bool>,
}

pub(super) fn are_distinct_dims(dims: &[i64], rank: usize) -> bool {
    let mut seen = vec![false; rank];
    let mut is_new = |dim: i64| Some(!std::mem::replace(seen.get_mut(usize::try_from(dim).ok()?)?, true));
    dims.iter().all(|&dim| is_new(dim) == Some(true))
}

pub fn is_permutation(dims: &[i64], rank: usize) -> bool {
    dims.len() == rank && are_distinct_dims(dims, rank)
}

/// The letters that the table uses for spatial loops, in the order of `strides` and `dilations`.
fn windows(loops: &str) -> Vec<char> {
    "dhw".chars().filter(|letter| loops.contains(letter.to_ascii_uppercase())).collect()
}

impl Linalg {
    /// How many dimensions a window slides along.
    pub fn window_rank(self) -> usize {
        self.row().map_or(0, |(_, loops)| windows(loops).len())
    }

    /// The nest of a named op of fixed rank. Strides and dilations that are left out are 1.
    pub fn nest(self, strides: &[i64], dilations: &[i64]) -> Option<Nest> {
        let (loops, operands) = self.row()?.1.split_once(": ")?;
        let (inputs, output) = operands.split_once(" -> ")?;
        let windows = windows(loops);
        let scaled = |letter: char, factor: Option<&i64>| {
            let dim = AffineExpr::Dim(loops.find(letter)?);
            Some(match factor {
                None | Some(1) => dim,
                Some(&factor) => AffineExpr::binary(AffineOperator::Mul, dim, AffineExpr::Constant(factor)),
            })
        };
        let index = |operand: usize, letter: char| match windows.iter().position(|&window| window == letter) {
            Some(i) if operand == 0 => Some(AffineExpr::binary(
                AffineOperator::Add,
                scaled(letter, strides.get(i))?,
                scaled(letter.to_ascii_uppercase(), dilations.get(i))?,
            )),
            _ => scaled(letter, None),
        };
        let map = |(operand, letters): (usize, &str)| {
            let results = letters.chars().map(|letter| index(operand, letter)).collect::<Option<_>>()?;
            Some(AffineMap { dims: loops.len(), symbols: 0, results })
        };
        Nest::reducing(inputs.split(',').chain([output]).enumerate().map(map).collect::<Option<_>>()?)
    }
}

impl Nest {
    /// The nest that reduces along the loops that its last map lacks.
    pub fn reducing(maps: Vec<AffineMap>) -> Option<Nest> {
        let output = maps.last()?;
        let reduces = (0..output.dims).map(|dim| !output.results.contains(&AffineExpr::Dim(dim))).collect();
        Some(Nest { maps, reduces })
    }

    /// `None` for an op that is not a loop nest, or whose attributes describe none. The maps may not fit the operands.
    pub fn of(op: &Op) -> Option<Nest> {
        let OpKind::Linalg(kind) = op.kind()? else { return None };
        let stated = || -> Option<Vec<AffineMap>> {
            op.attr("indexing_maps")?.as_array()?.iter().map(|map| map.as_map().cloned()).collect()
        };
        let without = |rank: usize| {
            let dropped = op.ints("dimensions").filter(|dims| are_distinct_dims(dims, rank))?;
            Some(AffineMap::projection(rank, (0..rank).filter(|&dim| !dropped.contains(&(dim as i64)))))
        };
        match kind {
            Linalg::Generic => {
                let iterators = op.attr("iterator_types")?.as_array()?;
                let reduces = iterators.iter().map(|iterator| iterator.body() == Some("reduction")).collect();
                Some(Nest { maps: stated()?, reduces })
            }
            Linalg::Reduce => {
                let (rank, count) = (op.ty("inputs")?.rank()?, op.group("inputs").len());
                Nest::reducing([vec![AffineMap::identity(rank); count], vec![without(rank)?; count]].concat())
            }
            Linalg::Transpose => {
                let rank = op.ty("inputs")?.rank()?;
                let permutation = op.ints("permutation").filter(|dims| is_permutation(dims, rank))?;
                let inverse = (0..rank as i64).filter_map(|dim| permutation.iter().position(|&from| from == dim));
                Nest::reducing(vec![AffineMap::projection(rank, inverse), AffineMap::identity(rank)])
            }
            Linalg::Broadcast => {
                let rank = op.ty("outputs")?.rank()?;
                Nest::reducing(vec![without(rank)?, AffineMap::identity(rank)])
            }
            Linalg::Elementwise => Some(Nest { maps: stated()?, reduces: vec![false; op.ty("outputs")?.rank()?] }),
            Linalg::Contract => Nest::reducing(stated()?),
            _ if kind == Linalg::Map || kind.row()?.1.is_empty() => {
                let rank = op.ty("outputs")?.rank()?;
                let used = |ty: &Type| if Nest::extents(ty).is_empty() { 0 } else { rank };
                Nest::reducing(op.operands.iter().map(|v| AffineMap::projection(rank, 0..used(&v.ty))).collect())
            }
            _ => {
                let list = |name| kind.def().attr_def(name).and_then(|_| op.ints(name)).unwrap_or_default();
                let nest = kind.nest(&list("strides"), &list("dilations"))?;
                Some(if kind.def().attr_def("indexing_maps").is_some() {
                    Nest { maps: stated()?, ..nest }
                } else {
                    nest
                })
            }
        }
    }

    /// The dimensions that a nest indexes. Anything but a tensor or a memref is passed to the body whole.
    pub fn extents(ty: &Type) -> &[i64] {
        if ty.is_vector() { &[] } else { ty.dims().unwrap_or_default() }
    }

    /// The type that the body sees of an operand.
    pub fn element(ty: &Type) -> &Type {
        if ty.is_vector() { ty } else { ty.elem() }
    }

    /// Each loop's trip count, from the first operand dimension that it indexes alone.
    pub fn trip_counts<T: Copy>(&self, shapes: &[impl AsRef<[T]>]) -> Option<Vec<T>> {
        let mut counts = vec![None; self.reduces.len()];
        for (map, shape) in self.maps.iter().zip(shapes) {
            for (expr, &size) in map.results.iter().zip(shape.as_ref()) {
                if let Some(dim) = expr.as_dim() {
                    counts.get_mut(dim)?.get_or_insert(size);
                }
            }
        }
        counts.into_iter().collect()
    }

    pub fn indexing_maps(&self) -> Attr {
        Attr::array(self.maps.iter().cloned().map(Attr::from))
    }

    pub fn iterator_types(&self) -> Attr {
        let keyword = |&reduces: &bool| if reduces { "reduction" } else { "parallel" };
        Attr::array(self.reduces.iter().map(|reduces| Attr::dialect("linalg.iterator_type", keyword(reduces))))
    }
}
