//! StableHLO's sets of types, and the tests that its rules are made of.

use super::Stablehlo;
use crate::decl::{Blocks, OpDef, TypeSet, elems, shapes};
use crate::{DYNAMIC, Float, Op, Sign, Type, Value};

/// A boolean, a float, a complex `f32` or `f64`, or a signless or unsigned integer of 2, 4, 8, 16, 32 or 64 bits.
pub fn is_element(ty: &Type) -> bool {
    matches!(ty, &Type::I1 | Type::Float(_) | Type::Int(2 | 4 | 8 | 16 | 32 | 64, Sign::Signless | Sign::Unsigned))
        || matches!(ty, Type::Complex(Float::F32 | Float::F64))
}

const SIGNED_BITS: u16 = elems::SIGNLESS & !elems::I1;
pub(super) const INTEGER_BITS: u16 = SIGNED_BITS | elems::UNSIGNED;

pub(super) const fn tensors(elems: u16) -> TypeSet {
    TypeSet::new(shapes::RANKED_TENSOR, elems).such_that("of a width that StableHLO has", |ty| is_element(ty.elem()))
}

const fn scalars(elems: u16) -> TypeSet {
    tensors(elems).such_that("of rank 0", |ty| is_element(ty.elem()) && ty.rank() == Some(0))
}

pub(super) const TENSOR: TypeSet = tensors(elems::I1 | INTEGER_BITS | INEXACT.elems);
pub(super) const NUMBERS: TypeSet = tensors(INTEGER_BITS | INEXACT.elems);
pub(super) const SIGNED: TypeSet = tensors(SIGNED_BITS | INEXACT.elems);
pub(super) const INEXACT: TypeSet = tensors(elems::FLOAT | elems::COMPLEX);
pub(super) const FLOATS: TypeSet = TypeSet::new(shapes::RANKED_TENSOR, elems::FLOAT);
pub(super) const INTEGERS: TypeSet = tensors(INTEGER_BITS);
pub(super) const BITS: TypeSet = tensors(elems::I1 | INTEGER_BITS);
pub(super) const BOOLS: TypeSet = TypeSet::new(shapes::RANKED_TENSOR, elems::I1);
pub(super) const SCALAR: TypeSet = scalars(TENSOR.elems);
pub(super) const SCALAR_BOOL: TypeSet = scalars(elems::I1);
pub(super) const SCALAR_I32: TypeSet = scalars(elems::I32);
pub(super) const SCALAR_INTEGER: TypeSet = scalars(INTEGER_BITS);
/// The result of an op that has nothing else to take its sizes from. An encoding may bound them instead.
pub(super) const STATIC: TypeSet = TENSOR.such_that("with static sizes", |ty| {
    is_element(ty.elem()) && (ty.static_dims().is_some() || ty.encoding().is_some())
});
/// Sizes that are known at run time.
pub(super) const SIZES: TypeSet = tensors(INTEGER_BITS | elems::INDEX).such_that("of one static dimension", |ty| {
    (is_element(ty.elem()) || *ty.elem() == Type::Index) && matches!(ty.dims(), Some([(0..)]))
});
pub(super) const VALUE: TypeSet = crate::decl::ANY.such_that("that is a StableHLO tensor or a tuple of them", is_value);

fn is_value(ty: &Type) -> bool {
    if let Type::Tuple(items) = ty { items.iter().all(is_value) } else { TENSOR.contains(ty) }
}

pub fn is_promotable(from: &Type, to: &Type) -> bool {
    let kind = |ty: &Type| (*ty == Type::I1, ty.float().is_some(), ty.complex().is_some());
    is_element(to) && kind(from) == kind(to) && from.stored_width() <= to.stored_width()
}

impl OpDef {
    /// One of StableHLO's regions: a block that ends in its `return`.
    pub(super) fn function(self, name: &'static str) -> OpDef {
        self.region(name, Blocks::One, Some(Stablehlo::Return.into()))
    }
}

pub(super) fn dims<'a>(op: &'a Op, group: &str) -> Option<&'a [i64]> {
    op.ty(group)?.dims()
}

pub(super) fn rank(op: &Op, group: &str) -> Option<usize> {
    op.ty(group)?.rank()
}

/// The size of a dimension, if there is such a one.
pub(super) fn at(dims: &[i64], dim: i64) -> Option<i64> {
    dims.get(usize::try_from(dim).ok()?).copied()
}

pub(super) fn size_fits(a: i64, b: i64) -> bool {
    (a == b || a == DYNAMIC || b == DYNAMIC) && [a, b].iter().all(|&size| size >= 0 || size == DYNAMIC)
}

pub(super) fn fit(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| size_fits(a, b))
}

/// Whether a count lies between 0 and a size.
pub(super) fn up_to(count: i64, size: i64) -> bool {
    count >= 0 && (size == DYNAMIC || count <= size)
}

/// The most that is known of a shape that all these have, if they can have one.
pub(super) fn merged<'a>(mut shapes: impl Iterator<Item = &'a [i64]>) -> Option<Vec<i64>> {
    let first = shapes.next().unwrap_or_default().to_vec();
    shapes.try_fold(first, |known, next| {
        fit(&known, next).then(|| known.iter().zip(next).map(|(a, b)| *a.max(b)).collect())
    })
}

fn members<'a>(op: &'a Op, groups: &'a [&str]) -> impl Iterator<Item = &'a Type> + Clone {
    groups.iter().flat_map(|group| op.group(group)).map(|value| &value.ty)
}

pub(super) fn same_shape(op: &Op, groups: &[&str]) -> Option<bool> {
    Some(merged(members(op, groups).filter_map(Type::dims)).is_some())
}

pub(super) fn same_elem(op: &Op, groups: &[&str]) -> Option<bool> {
    let first = members(op, groups).next()?.elem();
    Some(members(op, groups).all(|ty| ty.elem() == first))
}

/// The element type, or that of its parts if it is complex.
pub(super) fn part_type(ty: &Type) -> Type {
    ty.complex().map_or_else(|| ty.elem().clone(), Type::Float)
}

pub(super) fn same_type(op: &Op, groups: &[&str]) -> Option<bool> {
    Some(same_elem(op, groups)? && same_shape(op, groups)?)
}

pub(super) fn compatible(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| compatible(a, b)),
        _ => a.container() == b.container() && a.elem() == b.elem() && a.shape_fits(b),
    }
}

pub(super) fn alike(a: &[Value], b: &[Value]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| compatible(&a.ty, &b.ty))
}

pub(super) fn elems_of(values: &[Value]) -> Vec<&Type> {
    values.iter().map(|value| value.ty.elem()).collect()
}

/// Whether the values are tensors of rank 0 with these elements.
pub(super) fn are_scalars(values: &[Value], elems: &[&Type]) -> bool {
    values.iter().all(|value| SCALAR.contains(&value.ty)) && elems_of(values) == elems
}

pub(super) fn returned(op: &Op, region: usize) -> Option<&[Value]> {
    op.block(region)?.ops.last().filter(|last| last.is(Stablehlo::Return)).map(|last| last.operands.as_slice())
}

/// Whether a region combines two of each input's elements, or of a type that they are promoted to.
pub(super) fn combines(op: &Op, region: usize, inputs: &[Value]) -> Option<bool> {
    let (args, results) = (&op.block(region)?.args, returned(op, region)?);
    let elems = elems_of(results);
    let promoted = elems.len() == inputs.len() && inputs.iter().zip(&elems).all(|(a, b)| is_promotable(a.ty.elem(), b));
    Some(promoted && are_scalars(results, &elems) && are_scalars(args, &elems.repeat(2)))
}

/// Whether the results have the elements that a region returns.
pub(super) fn gives_returned(op: &Op, region: usize) -> Option<bool> {
    Some(elems_of(&op.results) == elems_of(returned(op, region)?))
}

pub(super) fn is_unique(list: &[i64]) -> bool {
    let mut sorted = list.to_vec();
    sorted.sort_unstable();
    sorted.windows(2).all(|pair| pair[0] != pair[1])
}

pub(super) fn are_below(list: &[i64], rank: usize) -> bool {
    list.iter().all(|dim| (0..rank as i64).contains(dim))
}

pub(super) fn is_positive(op: &Op, list: &str) -> Option<bool> {
    Some(op.ints(list)?.iter().all(|&entry| entry > 0))
}

/// Whether a list has an entry for each dimension of the first operand.
pub(super) fn is_per_dim(op: &Op, list: &str) -> Option<bool> {
    Some(op.ints(list)?.len() == op.operands.first()?.ty.rank()?)
}

/// Whether the first result has the shape that follows from the operands and attributes.
pub(super) fn has_inferred_shape(op: &Op) -> Option<bool> {
    Some(fit(&super::result_dims(op)?, op.results.first()?.ty.dims()?))
}

/// Whether two shapes have the same sizes in the listed dimensions, pair by pair.
pub(super) fn sizes_pair_up(a: (&[i64], &[i64]), b: (&[i64], &[i64])) -> bool {
    a.1.iter().zip(b.1).all(|(&i, &j)| at(a.0, i).zip(at(b.0, j)).is_none_or(|(a, b)| size_fits(a, b)))
}
