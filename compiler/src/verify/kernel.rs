//! Checks for the `vector`, `memref` and `tpu` ops that kernels are written in.

use plumbline_ir::dialects::memref::MemRef;
use plumbline_ir::dialects::tpu::{DotDims, SI32, Tpu};
use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Attr, DYNAMIC, Op, OpKind, Type, Value};

use super::{COUNT, Checked, TYPES, optional, require, scalar_attr, types};

const SHAPE: &str = "the result has the wrong shape";
const DIMENSIONS: &str = "the dimensions are not distinct ones of the operand";

type Result<T> = std::result::Result<T, &'static str>;

fn dims(ty: &Type) -> &[i64] {
    ty.dims().unwrap_or_default()
}

/// A vector of rank 1 or more.
fn has_lanes(ty: &Type) -> bool {
    ty.is_vector() && !dims(ty).is_empty()
}

fn is_buffer(ty: &Type) -> bool {
    ty.is_memref() && ty.rank().is_some()
}

fn list(op: &Op, name: &str, elem: &Type) -> Result<Vec<i64>> {
    match op.attr(name) {
        Some(Attr::List(ty, values)) if ty == elem => Ok(values.to_vec()),
        _ => Err("a list is missing, or has the wrong type"),
    }
}

/// `[1, 2]`, which is how older ops hold a list.
fn array(op: &Op, name: &str) -> Result<Vec<i64>> {
    let item = |item: &Attr| if item.ty() == Some(&Type::I64) { item.as_int() } else { None };
    op.attr(name).and_then(Attr::as_array).and_then(|items| items.iter().map(item).collect()).ok_or("a list is missing")
}

fn distinct(chosen: &[i64], ty: &Type) -> Checked {
    let once = |dim: i64| chosen.iter().filter(|&&other| other == dim).count() == 1;
    require((0..dims(ty).len() as i64).filter(|&dim| once(dim)).count() == chosen.len(), DIMENSIONS)
}

/// The types of an op that turns one such thing into another with the same elements.
fn reshaping(op: &Op, kind: fn(&Type) -> bool) -> Result<[&[i64]; 2]> {
    let [from, to] = types(op, 1)?;
    require(kind(from) && kind(to) && from.elem() == to.elem(), TYPES).map(|()| [dims(from), dims(to)])
}

fn same_count(op: &Op, kind: fn(&Type) -> bool) -> Checked {
    reshaping(op, kind)?;
    require(op.operands[0].ty.element_count() == op.results[0].ty.element_count(), SHAPE)
}

fn transpose(op: &Op) -> Checked {
    let ([from, to], order) = (reshaping(op, Type::is_vector)?, list(op, "permutation", &Type::I64)?);
    distinct(&order, &op.operands[0].ty).and(require(order.len() == from.len(), DIMENSIONS))?;
    require(order.iter().map(|&dim| from[dim as usize]).eq(to.iter().copied()), SHAPE)
}

/// What a load or a store moves, and its buffer. It has one index for each dimension, and perhaps a mask.
fn access(op: &Op, stores: bool) -> Result<(&Type, &Type)> {
    require(op.results.len() == usize::from(!stores) && op.groups().is_some(), COUNT)?;
    let (moved, rest) =
        if stores { op.operands.split_first() } else { op.results.first().zip(Some(&op.operands[..])) }.ok_or(COUNT)?;
    let (base, indices) = (&rest.first().ok_or(COUNT)?.ty, op.group("indices"));
    require(is_buffer(base) && indices.iter().all(|index| index.ty == Type::Index), TYPES)?;
    require(indices.len() == dims(base).len(), "it needs an index for each dimension").map(|()| (&moved.ty, base))
}

fn hints(op: &Op) -> Checked {
    optional(op, "nontemporal", |flag| flag.ty() == Some(&Type::I1))?;
    optional(op, "alignment", |bytes| bytes.as_int().is_some_and(|bytes| bytes > 0 && bytes & (bytes - 1) == 0))
}

fn contiguous_access(op: &Op, stores: bool) -> Checked {
    let (vector, base) = access(op, stores)?;
    require(vector.is_vector() && vector.elem() == base.elem() && vector.rank() <= base.rank(), TYPES)?;
    let step = base.strides_and_offset().and_then(|(strides, _)| strides.last().copied());
    require(vector.element_count() == Some(1) || step.is_none_or(|step| step == 1), "a row must be contiguous")
        .and(hints(op))
}

fn tpu_access(op: &Op, stores: bool, strided: bool) -> Checked {
    let ((vector, base), strides) = (access(op, stores)?, list(op, "strides", &Type::I32)?);
    require(has_lanes(vector) && op.ty("mask").is_none_or(has_lanes), TYPES)?;
    if strided {
        return require(strides.len() == dims(base).len() && vector.rank() == base.rank(), "the ranks must agree");
    }
    require(
        vector.elem() == base.elem() && (!stores || op.ty("mask").is_none_or(|mask| mask.dims() == vector.dims())),
        TYPES,
    )
}

fn extract(op: &Op) -> Checked {
    let (Some((source, moving)), [result]) = (op.operands.split_first(), &op.results[..]) else { return Err(COUNT) };
    let (source, result, position) = (&source.ty, &result.ty, list(op, "static_position", &Type::I64)?);
    require(source.is_vector() && (has_lanes(result) || result.shaped().is_none()), TYPES)?;
    require(source.elem() == result.elem() && moving.iter().all(|index| index.ty == Type::Index), TYPES)?;
    let left = dims(source).get(position.len()..).ok_or("the position is too long")?;
    require(position.iter().filter(|&&at| at == DYNAMIC).count() == moving.len(), COUNT)?;
    // -1 stands for poison.
    let inside = |(&at, &size): (&i64, &i64)| at == DYNAMIC || (-1 <= at && at < size);
    require(position.iter().zip(dims(source)).all(inside), "the position is out of range")?;
    require(left == dims(result) || [left, dims(result)].concat() == [1], SHAPE)
}

fn slice(op: &Op) -> Checked {
    let [from, to] = reshaping(op, has_lanes)?;
    let (offsets, sizes, strides) = (array(op, "offsets")?, array(op, "sizes")?, array(op, "strides")?);
    let lengths = offsets.len() == sizes.len() && sizes.len() <= from.len();
    require(lengths && strides == vec![1; sizes.len()], "the lists must have one length, and the strides be 1")?;
    let inside = |dim: usize| offsets[dim] >= 0 && sizes[dim] > 0 && offsets[dim] <= from[dim] - sizes[dim];
    require((0..sizes.len()).all(inside), "the slice is out of bounds")?;
    require([&sizes, &from[sizes.len()..]].concat() == to, SHAPE)
}

fn reduction(op: &Op) -> Checked {
    let ([source, start, result], along) = (types(op, 1)?, list(op, "reduction_dims", &Type::I64)?);
    require(has_lanes(source) && start == result && source.elem() == result.elem(), TYPES)?;
    let kind = op.keyword("kind").ok_or("unknown kind")?;
    require(
        matches!(kind, "add" | "mul") || kind.ends_with('f') == result.float().is_some(),
        "the kind does not suit the elements",
    )?;
    let kept: Vec<i64> =
        (0..).zip(dims(source)).filter(|(dim, _)| !along.contains(dim)).map(|(_, &size)| size).collect();
    let expected = if kept.is_empty() { source.elem().clone() } else { source.with_dims(&kept) };
    distinct(&along, source).and(require(*result == expected, SHAPE))
}

fn concatenate(op: &Op) -> Checked {
    let ([_, _, ..], [Value { ty, .. }]) = (&op.operands[..], &op.results[..]) else { return Err(COUNT) };
    require(op.types().all(|part| has_lanes(part) && part.elem() == ty.elem() && part.rank() == ty.rank()), TYPES)?;
    let along = scalar_attr(op, "dimension", &Type::I32)?;
    distinct(&[along], ty)?;
    let fits = |(dim, &size): (usize, &i64)| {
        let mut sizes = op.operands.iter().map(|part| dims(&part.ty)[dim]);
        if dim as i64 == along {
            sizes.try_fold(0, i64::checked_add) == Some(size)
        } else {
            sizes.all(|own| own == size)
        }
    };
    require(dims(ty).iter().enumerate().all(fits), SHAPE)
}

fn rotate(op: &Op) -> Checked {
    let [source, amount, result] = types(op, 1)?;
    require(has_lanes(source) && source == result && *amount == Type::I32, TYPES)?;
    distinct(&[scalar_attr(op, "dimension", &SI32)?], source)?;
    if op.attr("stride").or(op.attr("stride_dimension")).is_none() {
        return Ok(());
    }
    require(scalar_attr(op, "stride", &SI32)? >= 0, "a stride cannot be negative")?;
    distinct(&[scalar_attr(op, "stride_dimension", &SI32)?], source)
}

fn bitcast(op: &Op) -> Checked {
    let [from, to] = types(op, 1)?;
    require(has_lanes(from) && has_lanes(to) && from.rank() == to.rank(), TYPES)?;
    let rows = dims(from).len().checked_sub(2);
    let bits = |ty: &Type, dim: usize| {
        let width = if Some(dim) == rows { ty.width().unwrap_or(1) } else { 1 };
        i128::from(dims(ty)[dim]) * i128::from(width)
    };
    require(
        (rows.is_some() || from.width() == to.width())
            && (0..dims(from).len()).all(|dim| bits(from, dim) == bits(to, dim)),
        SHAPE,
    )
}

fn gather(op: &Op) -> Checked {
    let [source, indices, result] = types(op, 1)?;
    require(op.types().all(has_lanes) && matches!(indices.elem(), Type::Int(..)), TYPES)?;
    let whole_words =
        source == result && dims(source).len() == 3 && dims(source)[..2] == [8, 128] && dims(indices) == [8, 128];
    require(whole_words || (result.dims() == indices.dims() && result.elem() == source.elem()), SHAPE)?;
    distinct(&list(op, "dimensions", &Type::I32)?, source)
}

fn matmul(op: &Op) -> Checked {
    let [lhs, rhs, acc, result] = types(op, 1)?;
    require(op.types().all(has_lanes) && acc == result && acc.width() == Some(32), TYPES)?;
    scalar_attr(op, "transpose_lhs_hint", &Type::I1)?;
    if op.attr("dimension_numbers").is_none() {
        return Ok(());
    }
    let DotDims { contracting, free, batch, .. } = DotDims::of(op).ok_or("the dimension numbers cannot be read")?;
    for (side, ty) in [lhs, rhs].into_iter().enumerate() {
        let all = [&contracting[side][..], &free[side], &batch[side]].concat();
        distinct(&all, ty).and(require(all.len() == dims(ty).len(), DIMENSIONS))?;
    }
    let sizes = |ty: &Type, chosen: &[i64]| chosen.iter().map(|&dim| dims(ty)[dim as usize]).collect::<Vec<_>>();
    require(
        [contracting, batch].iter().all(|[left, right]| sizes(lhs, left) == sizes(rhs, right)),
        "paired sizes differ",
    )
}

fn memref_slice(op: &Op) -> Checked {
    let (Some(_), [result]) = (op.groups(), &op.results[..]) else { return Err(COUNT) };
    let ranks = [&op.operands[0].ty, &result.ty]
        .iter()
        .all(|ty| ty.is_memref() && ty.rank() == Some(op.group("indices").len()));
    require(ranks && op.operands[1..].iter().all(|index| index.ty == Type::I32), TYPES)
}

fn squeeze(op: &Op) -> Checked {
    let [from, to] = reshaping(op, is_buffer)?;
    let mut wanted = to.iter().peekable();
    let only_ones_go = from.iter().all(|size| wanted.next_if_eq(&size).is_some() || *size == 1);
    require(only_ones_go && wanted.peek().is_none(), SHAPE)
}

pub(super) fn check(kind: OpKind, op: &Op) -> Option<Checked> {
    if op.types().any(|ty| ty.is_scalable() || !ty.elem().is_scalar()) {
        return None;
    }
    Some(match kind {
        OpKind::MemRef(kind @ (MemRef::Load | MemRef::Store)) => access(op, kind == MemRef::Store)
            .and_then(|(scalar, base)| require(scalar == base.elem(), TYPES).and(hints(op))),
        OpKind::Vector(kind @ (Vector::Load | Vector::Store)) => contiguous_access(op, kind == Vector::Store),
        OpKind::Tpu(kind @ (Tpu::VectorLoad | Tpu::VectorStore)) => tpu_access(op, kind == Tpu::VectorStore, false),
        OpKind::Tpu(kind @ (Tpu::StridedLoad | Tpu::StridedStore)) => tpu_access(op, kind == Tpu::StridedStore, true),
        OpKind::Vector(Vector::Broadcast) => types(op, 1).and_then(|[from, to]| {
            require((from.is_vector() || from.is_scalar()) && to.is_vector() && from.elem() == to.elem(), TYPES)?;
            let stretches =
                dims(from).iter().rev().zip(dims(to).iter().rev()).all(|(from, to)| from == to || *from == 1);
            require(stretches && from.rank() <= to.rank(), SHAPE)
        }),
        OpKind::Vector(Vector::Extract) => extract(op),
        OpKind::Vector(Vector::ExtractStridedSlice) => slice(op),
        OpKind::Vector(Vector::ShapeCast) => same_count(op, Type::is_vector),
        OpKind::Tpu(Tpu::Reshape) => same_count(op, has_lanes),
        OpKind::Vector(Vector::Transpose) | OpKind::Tpu(Tpu::Transpose) => transpose(op),
        OpKind::Vector(Vector::MultiReduction) => reduction(op),
        OpKind::Tpu(Tpu::Iota) => types(op, 1).and_then(|[ty]| {
            require(has_lanes(ty) && ty.float().is_none(), TYPES)
                .and(distinct(&list(op, "dimensions", &Type::I32)?, ty))
        }),
        OpKind::Tpu(Tpu::Concatenate) => concatenate(op),
        OpKind::Tpu(Tpu::DynamicRotate) if op.attr("dimensions").is_none() => rotate(op),
        OpKind::Tpu(Tpu::Bitcast) => bitcast(op),
        OpKind::Tpu(Tpu::DynamicGather) => gather(op),
        OpKind::Tpu(Tpu::Matmul) => matmul(op),
        OpKind::Tpu(Tpu::MemRefSlice) => memref_slice(op),
        OpKind::Tpu(Tpu::MemRefSqueeze) => squeeze(op),
        OpKind::Tpu(Tpu::Relayout) => types(op, 1).and_then(|[from, to]| require(has_lanes(from) && from == to, TYPES)),
        _ => return None,
    })
}
