//! The shapes of vectors, as the rules of the ops that move lanes compare them.

use super::POISON_INDEX;
use crate::decl::{AttrKind, INDEX, OpDef};
use crate::{DYNAMIC, Op, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Dim {
    pub size: i64,
    pub scalable: bool,
}

impl Dim {
    pub fn fixed(size: i64) -> Dim {
        Dim { size, scalable: false }
    }

    /// Whether `part` fits at `offset`. A scalable dimension is only ever taken whole.
    pub fn holds(self, offset: i64, part: Dim) -> bool {
        let inside = offset >= 0 && part.size > 0 && offset.checked_add(part.size).is_some_and(|end| end <= self.size);
        inside && if self.scalable { part == self } else { !part.scalable }
    }
}

/// None for a scalar.
pub(super) fn dims(ty: &Type) -> Vec<Dim> {
    let bits = ty.shaped().map_or(0, |shaped| shaped.scalable);
    let dim = |(at, &size): (usize, &i64)| Dim { size, scalable: at < 64 && bits >> at & 1 == 1 };
    ty.dims().unwrap_or_default().iter().enumerate().map(dim).collect()
}

pub(super) fn dims_of(op: &Op, name: &str) -> Option<Vec<Dim>> {
    op.ty(name).map(dims)
}

pub(super) fn vector_of(dims: &[Dim], elem: Type) -> Type {
    let sizes: Vec<i64> = dims.iter().map(|dim| dim.size).collect();
    let scalable = dims.iter().take(64).enumerate().map(|(at, dim)| u64::from(dim.scalable) << at).sum();
    Type::vector(&sizes, elem).modified(|shaped| shaped.scalable = scalable)
}

/// A vector, or a scalar when there are no dimensions.
pub(super) fn value_of(dims: &[Dim], elem: &Type) -> Type {
    if dims.is_empty() { elem.clone() } else { vector_of(dims, elem.clone()) }
}

pub(super) fn same_elements(def: OpDef) -> OpDef {
    def.rule("same-element-type", "the values that it takes and gives have one element type", |op, _| {
        let positions = op.range("dynamic_position");
        let mut types = op.types().enumerate().filter(|(at, _)| !positions.contains(at)).map(|(_, ty)| ty.elem());
        let first = types.next()?;
        Some(types.all(|elem| elem == first))
    })
}

/// The dimensions of the vector that `extract` or `insert` indexes.
fn whole(op: &Op) -> Option<Vec<Dim>> {
    dims_of(op, "dest").or_else(|| dims_of(op, "source"))
}

pub(super) fn after_position(op: &Op) -> Option<Vec<Dim>> {
    Some(whole(op)?.get(op.ints("static_position")?.len()..)?.to_vec())
}

pub(super) fn positioned(def: OpDef) -> OpDef {
    same_elements(def.operands("dynamic_position", INDEX).attr("static_position", AttrKind::I64S))
        .rule("position-length", "the position has at most one entry for each dimension", |op, _| {
            Some(after_position(op).is_some())
        })
        .rule("dynamic-count", "there is one operand for each dynamic entry of the position", |op, _| {
            let dynamic = op.ints("static_position")?.iter().filter(|&&entry| entry == DYNAMIC).count();
            Some(dynamic == op.group("dynamic_position").len())
        })
        .rule("position-range", "each static entry of the position is -1, or lies inside its dimension", |op, _| {
            let mut pairs = op.ints("static_position")?.into_iter().zip(whole(op)?);
            Some(pairs.all(|(entry, dim)| entry == DYNAMIC || (POISON_INDEX..dim.size).contains(&entry)))
        })
}

pub(super) fn unit_strides(def: OpDef) -> OpDef {
    let def = same_elements(def).attr("offsets", AttrKind::IntArray).attr("strides", AttrKind::IntArray);
    def.rule("unit-strides", "every stride is 1", |op, _| Some(op.ints("strides")?.iter().all(|&stride| stride == 1)))
}

pub(super) fn shuffled(op: &Op) -> Option<Type> {
    let first = op.ty("v1")?;
    let rows = [op.ints("mask")?.len() as i64];
    Some(first.with_dims(&[&rows, first.dims()?.get(1..).unwrap_or_default()].concat()))
}

pub(super) fn doubled(ty: &Type) -> Option<Type> {
    let mut dims = ty.dims()?.to_vec();
    let last = dims.pop().unwrap_or(1);
    dims.push(last.checked_mul(2)?);
    Some(ty.with_dims(&dims))
}

/// The bits in the last dimension.
pub(super) fn row_bits(ty: &Type) -> Option<i128> {
    Some(i128::from(*ty.dims()?.last().unwrap_or(&1)) * i128::from(ty.width()?))
}

/// The entries as dimensions, if they are distinct and below `rank`.
pub(super) fn distinct_dims(entries: &[i64], rank: usize) -> Option<Vec<usize>> {
    let mut seen = vec![false; rank];
    let claim = |&entry: &i64| {
        let dim = usize::try_from(entry).ok()?;
        (!std::mem::replace(seen.get_mut(dim)?, true)).then_some(dim)
    };
    entries.iter().map(claim).collect()
}

pub(super) fn permutation(op: &Op) -> Option<Vec<usize>> {
    let rank = op.ty("vector")?.rank()?;
    distinct_dims(&op.ints("permutation")?, rank).filter(|order| order.len() == rank)
}
