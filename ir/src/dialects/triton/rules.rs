//! The typing rules of `tt` and `ttg` ops.

use super::kernel::{MODULE_LANES, MODULE_WARPS};
use super::{Layout, MemDesc, layout_of, pointee};
use crate::decl::{OpDef, TypeSet, elems, op, shapes};
use crate::{Op, Scope, Type, types_of};

const SCALAR_OR_TENSOR: u8 = shapes::SCALAR | shapes::RANKED_TENSOR;
const ELEMENTS: u16 = elems::SIGNLESS | elems::FLOAT | elems::OTHER;

fn is_element(ty: &Type) -> bool {
    matches!(ty.elem(), Type::Int(1 | 4 | 8 | 16 | 32 | 64, _) | Type::Float(_)) || pointee(ty).is_some()
}

pub(super) const VALUE: TypeSet =
    TypeSet::new(SCALAR_OR_TENSOR, ELEMENTS).such_that("a number or a pointer", is_element);
pub(super) const TENSOR: TypeSet =
    TypeSet::new(shapes::RANKED_TENSOR, ELEMENTS).such_that("of numbers or pointers", is_element);
pub(super) const NUMBER_TENSOR: TypeSet = TypeSet::new(shapes::RANKED_TENSOR, elems::SIGNLESS | elems::FLOAT);
pub(super) const INT_TENSOR: TypeSet = TypeSet::new(shapes::RANKED_TENSOR, elems::SIGNLESS);
pub(super) const INTS: TypeSet = TypeSet::new(SCALAR_OR_TENSOR, elems::SIGNLESS);
pub(super) const POINTERS: TypeSet =
    TypeSet::new(SCALAR_OR_TENSOR, elems::OTHER).such_that("a pointer", |ty| pointee(ty).is_some());
pub(super) const MEMDESC: TypeSet =
    TypeSet::new(shapes::SCALAR, elems::OTHER).such_that("a !ttg.memdesc", |ty| MemDesc::read(ty).is_some());

/// Starts a declaration with the rules that hold for the tensors of every op.
pub(super) fn on_tensors() -> OpDef {
    op().rule("power-of-two", "the number of elements in a tensor is a power of two", |op, _| {
        Some(op.types().filter(|ty| ty.is_tensor()).all(|ty| ty.element_count().is_some_and(usize::is_power_of_two)))
    })
    .rule("layout-rank", "a layout has the rank of its tensor", |op, _| {
        each_layout(op, |layout, ty| layout.rank().is_some() && layout.rank() == ty.rank())
    })
    .rule("layout-order", "a blocked layout's order lists each dimension once", |op, _| {
        each_layout(op, |layout, _| !matches!(layout.root(), Layout::Blocked(it) if !is_permutation(&it.order)))
    })
    .rule("layout-threads", "a layout has as many lanes and warps as its module", |op, scope| {
        let threads = [scope.module_attr(MODULE_LANES)?.as_int()?, scope.module_attr(MODULE_WARPS)?.as_int()?];
        each_layout(op, |layout, _| layout.threads().is_none_or(|own| own == threads))
    })
    .shared("Triton's Traits.h and TritonGPUAttrDefs.td")
}

/// Whether each layout that is understood passes the test.
fn each_layout(op: &Op, test: impl Fn(&Layout, &Type) -> bool) -> Option<bool> {
    let mut types: Vec<&Type> = op.types().filter(|ty| ty.encoding().is_some()).collect();
    types.dedup_by(|a, b| a.encoding() == b.encoding() && a.rank() == b.rank());
    Some(types.into_iter().all(|ty| layout_of(ty).is_none_or(|layout| test(&layout, ty))))
}

fn is_permutation(order: &[i64]) -> bool {
    let mut sorted = order.to_vec();
    sorted.sort_unstable();
    sorted.into_iter().eq(0..order.len() as i64)
}

fn dims<'o>(op: &'o Op, group: &str) -> Option<&'o [i64]> {
    op.ty(group)?.dims()
}

fn axis(op: &Op) -> Option<usize> {
    usize::try_from(op.int("axis")?).ok()
}

pub(super) fn same_elem(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let elem = op.operands.first()?.ty.elem();
    Some(op.results.iter().all(|result| result.ty.elem() == elem))
}

pub(super) fn has_axis(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let rank = op.operands.first()?.ty.rank()?;
    Some(axis(op).is_some_and(|axis| axis < rank))
}

/// The values that are read or written are what the pointers point at.
pub(super) fn pointed_at(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let pointers = op.ty("ptr")?;
    let wanted = pointers.with_elem(pointee(pointers)?);
    Some(["value", "other", "result"].into_iter().filter_map(|group| op.ty(group)).all(|ty| *ty == wanted))
}

pub(super) fn range(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let size = op.int("end")? - op.int("start")?;
    Some(dims(op, "result")? == [size] && *op.ty("result")?.elem() == Type::I32)
}

pub(super) fn expanded(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let mut wanted = dims(op, "src")?.to_vec();
    let Some(axis) = axis(op).filter(|&axis| axis <= wanted.len()) else { return Some(false) };
    wanted.insert(axis, 1);
    Some(dims(op, "result")? == wanted)
}

pub(super) fn broadcast(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let (from, to) = (dims(op, "src")?, dims(op, "result")?);
    Some(from.len() == to.len() && from.iter().zip(to).all(|(from, to)| from == to || *from == 1))
}

pub(super) fn transposed(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let (from, order, to) = (dims(op, "src")?, op.ints("order")?, dims(op, "result")?);
    Some(order.len() == from.len() && is_permutation(&order) && order.iter().map(|&dim| &from[dim as usize]).eq(to))
}

/// Whether `pair` has the shape of `half`, and then a size of 2.
pub(super) fn is_pair_of(op: &Op, pair: &str, half: &str) -> Option<bool> {
    Some(dims(op, pair)?.split_last() == Some((&2, dims(op, half)?)))
}

pub(super) fn gathered(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let (source, indices) = (op.ty("src")?, op.ty("indices")?);
    Some(source.rank() == indices.rank() && *op.ty("result")? == indices.with_elem(source.elem().clone()))
}

pub(super) fn product(op: &Op, _: &Scope<'_>) -> Option<bool> {
    Some(match (dims(op, "a")?, dims(op, "b")?, dims(op, "c")?) {
        ([batch @ .., m, k], [of_b @ .., rows, n], [of_c @ .., height, width]) => {
            batch == of_b && batch == of_c && (k, m, n) == (rows, height, width)
        }
        _ => false,
    })
}

pub(super) fn alike_sources(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let Some(first) = op.operands.first() else { return Some(false) };
    Some(op.operands.iter().all(|source| source.ty.with_elem(Type::I1) == first.ty.with_elem(Type::I1)))
}

pub(super) fn combiner(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let (block, elems) = (op.block(0)?, Vec::from_iter(op.operands.iter().map(|source| source.ty.elem().clone())));
    Some(types_of(&block.args) == [&elems[..], &elems[..]].concat() && types_of(block.yielded()?) == elems)
}

pub(super) fn reduced(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let mut left = dims(op, "srcs")?.to_vec();
    left.remove(axis(op).filter(|&axis| axis < left.len())?);
    let fits = |(source, result): (&Type, &Type)| {
        result.elem() == source.elem() && result.dims() == Some(&left) && result.is_tensor() != left.is_empty()
    };
    let (sources, results) = (types_of(&op.operands), types_of(&op.results));
    Some(sources.len() == results.len() && sources.iter().zip(&results).all(fits))
}

/// The op's tensor has the shape and the elements of its descriptor.
pub(super) fn described(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let (tensor, shared) = (op.types().find(|ty| ty.is_tensor())?, op.types().find_map(MemDesc::read)?.tensor);
    Some(tensor.dims() == shared.dims() && tensor.elem() == shared.elem())
}
