//! Reads and writes of memrefs and tensors.

use std::slice::from_ref;

use plumbline_ir::affine::{AffineExpr, AffineMap};
use plumbline_ir::dialects::vector::Transfer;
use plumbline_ir::dialects::vector::Vector::{self, *};
use plumbline_ir::{Attr, DYNAMIC, Op, OpKind, Type, Value};

use super::{emit_maskable, mask, operand, vector_type};
use crate::builder::Builder;
use crate::constants::Numbers;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// Vectors pack other widths more tightly than memrefs do, and what an access to them means is an open question.
fn is_addressable(elem: &Type) -> bool {
    matches!(elem.width(), Some(8 | 16 | 32 | 64))
}

/// A memref, or a tensor in `tensors` of a hundred cases, of at least this rank.
fn base(b: &mut Builder<'_, '_>, tensors: usize, lowest_rank: usize) -> Result<Value> {
    let tensor = b.chance(tensors);
    let fits = |value: &Value| {
        let container = if tensor { value.ty.is_tensor() } else { value.ty.is_memref() };
        container && value.ty.rank() >= Some(lowest_rank) && is_addressable(value.ty.elem())
    };
    let fresh = |b: &mut Builder<'_, '_>| {
        let rank = b.one_of([1, 1, 2, 2, 2, 3, 3, 0]).max(lowest_rank as i64);
        let (sizes, elem) =
            (b.filled_shape(rank..=rank), b.elem_such(|elem| is_addressable(elem) && !elem.is_unsigned())?);
        let ty = if tensor { b.tensor_type(&sizes, elem) } else { memref_type(b, &sizes, elem) };
        b.fresh_sized(&ty, &sizes, b.profile.numbers)
    };
    b.pick_or(|_, value| fits(value), fresh)
}

/// Now and then its rows, or even its elements, lie apart.
fn memref_type(b: &mut Builder<'_, '_>, sizes: &[i64], elem: Type) -> Type {
    let ty = Type::memref(&b.blur(sizes), elem);
    if !b.chance(12) {
        return ty;
    }
    let (mut strides, mut next) = (Vec::new(), b.one_of([1, 1, 1, 2]));
    for size in sizes.iter().rev() {
        strides.insert(0, next);
        next = next * size + b.within(0..=2);
    }
    let offset = b.one_of([0, 0, 3, DYNAMIC]);
    ty.modified(|memref| memref.layout = Some(Attr::Strided(strides.into(), offset)))
}

/// An index into each dimension that leaves room for `extents` along the trailing ones.
fn starts(b: &mut Builder<'_, '_>, sizes: &[i64], extents: &[i64]) -> Result<Vec<Value>> {
    let extents = std::iter::repeat_n(&1, sizes.len() - extents.len()).chain(extents);
    sizes.iter().zip(extents).map(|(size, extent)| b.index_between(0, size - extent)).collect()
}

/// Now and then an access promises the alignment that its elements have anyway.
fn hinted(b: &mut Builder<'_, '_>, op: Op, elem: &Type) -> Op {
    let hinted = op.clone().with_attr("alignment", Attr::i64((elem.width().unwrap_or(8) / 8).into()));
    if b.chance(b.profile.flag_percent) && !b.spelling.lacks(&hinted) { hinted } else { op }
}

/// `load` and `store`, masked, packed or plain.
pub(super) fn contiguous(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let plain = kind == Load.into() || kind == Store.into();
    let base = base(b, 0, usize::from(!plain))?;
    let sizes = b.sizes(&base);
    let rank = if plain { b.one_of([1, 1, 1, 2, 3, 0]) } else { b.one_of([1, 1, 1, 1, 1, 2]) }.min(sizes.len());
    let mut extents: Vec<i64> = sizes[sizes.len() - rank..].iter().map(|&size| b.within(1..=size)).collect();
    let (indices, room) = (starts(b, &sizes, &extents)?, extents.clone());
    // The lanes past the edge are masked off.
    let overhangs = !plain && b.chance(25);
    extents.last_mut().into_iter().for_each(|last| *last += i64::from(overhangs) * 2);
    let ty = vector_type(&extents, base.ty.elem(), b.chance(b.profile.scalable_percent));
    let mut operands = [vec![base], indices].concat();
    if overhangs {
        let bounds: Vec<Value> = room.iter().map(|&room| b.index_between(0, room)).collect::<Result<_>>()?;
        operands.push(b.emit_one(Op::new(CreateMask, &bounds), ty.with_elem(Type::I1))?);
    } else if !plain {
        operands.push(mask(b, &ty.with_elem(Type::I1))?);
    }
    if kind != Load.into() {
        operands.insert(if plain { 0 } else { operands.len() }, operand(b, &ty)?);
    }
    let op = hinted(b, Op::new(kind, &operands), ty.elem());
    b.emit(op, if kind.def().results.is_empty() { &[] } else { from_ref(&ty) }).map(drop)
}

/// `gather` and `scatter`. A gather is put in a `vector.mask` in `percent` of a hundred cases.
pub(super) fn indexed(b: &mut Builder<'_, '_>, kind: Vector, percent: usize) -> Result<()> {
    let base = base(b, 30, 1)?;
    let sizes = b.sizes(&base);
    let room = b.within(1..=*sizes.last().candidate()?);
    let extents = match kind {
        Gather if b.chance(50) => b.filled_shape(1..=2),
        _ if room >= 4 && b.chance(25) => vec![2, room / 2],
        _ => vec![b.within(1..=room)],
    };
    let offsets = Type::vector(&extents, b.one_of([Type::I32, Type::Index, Type::I64, Type::I8, Type::Index]));
    let count = offsets.element_count().candidate()?;
    let distinct = |b: &mut Builder<'_, '_>, ordered: bool| {
        let mut all: Vec<u128> = (0..count.max(room as usize) as u128).map(|offset| offset % room as u128).collect();
        if !ordered {
            b.shuffle(&mut all);
        }
        Attr::dense(offsets.clone(), all[..count].to_vec())
    };
    let offsets = match b.below(5) {
        0 if extents[..] <= [room][..] && b.spelling.has(Step.into()) => {
            b.emit_one(Op::new(Step, &[]), offsets.with_elem(Type::Index))
        }
        choice @ 0..=2 => {
            let value = distinct(b, choice < 2);
            b.constant(value)
        }
        3 if kind == Gather => b.fresh_sized(&offsets, &extents, Numbers::Between(0, room - 1)),
        _ => b.argument_with(&offsets, |b| distinct(b, false)),
    }?;
    let ty = Type::vector(&extents, base.ty.elem().clone());
    let results = if kind == Gather { Some(ty.clone()) } else { base.ty.is_tensor().then(|| base.ty.clone()) };
    let (indices, own_mask) = (starts(b, &sizes, &[room])?, mask(b, &ty.with_elem(Type::I1))?);
    let operands = [vec![base], indices, vec![offsets, own_mask, operand(b, &ty)?]].concat();
    let op = hinted(b, Op::new(kind, &operands), ty.elem());
    emit_maskable(b, op, results.as_slice(), percent).map(drop)
}

/// Where a transfer reads or writes.
#[derive(Clone)]
struct Window {
    transfer: Transfer,
    extents: Vec<i64>,
    indices: Vec<Value>,
    in_bounds: Vec<bool>,
    /// Whether the last extent is only the least one.
    scalable: bool,
}

impl Window {
    fn new(b: &mut Builder<'_, '_>, sizes: &[i64], broadcasts: bool) -> Result<Window> {
        // Taking the whole base is what most folds look for.
        let whole = b.chance(25) && !sizes.contains(&0);
        let rank =
            if whole || b.chance(40) { sizes.len() } else { b.below(sizes.len() + 1).max(b.below(2)).min(sizes.len()) };
        let mut along: Vec<usize> = (0..sizes.len()).collect();
        if b.chance(35) {
            b.shuffle(&mut along);
        }
        let mut dims: Vec<Option<usize>> = along[sizes.len() - rank..].iter().copied().map(Some).collect();
        while broadcasts && dims.len() < 4 && b.chance(20) {
            dims.insert(b.below(dims.len() + 1), None);
        }
        let mut last_start: Vec<i64> = sizes.iter().map(|size| size - 1).collect();
        let (mut extents, mut in_bounds) = (Vec::new(), Vec::new());
        for dim in &dims {
            let Some(dim) = *dim else {
                extents.push(b.size().clamp(1, 3));
                in_bounds.push(!b.chance(10));
                continue;
            };
            let (size, inside) = (sizes[dim], whole || (sizes[dim] > 0 && b.chance(60)));
            let extent = if whole { size } else { b.within(1..=size + i64::from(!inside) * 2) };
            last_start[dim] = if inside { size - extent } else { b.one_of([0, (size - 1).max(0), size + 1]) };
            extents.push(extent);
            in_bounds.push(inside && !b.chance(20));
        }
        let index =
            |&last: &i64| if last >= 0 && (whole || b.chance(25)) { b.index(0) } else { b.index_between(0, last) };
        let indices = last_start.iter().map(index).collect::<Result<_>>()?;
        let scalable = b.chance(b.profile.scalable_percent);
        if scalable && let (Some(Some(_)), Some(promise)) = (dims.last(), in_bounds.last_mut()) {
            *promise = false;
        }
        Ok(Window { transfer: Transfer { dims }, extents, indices, in_bounds, scalable })
    }

    /// The same window, or one that is easily mistaken for it.
    fn nearby(&self, b: &mut Builder<'_, '_>, sizes: &[i64]) -> Result<Window> {
        let mut next = self.clone();
        let (at, dim) = (b.below(next.extents.len()), b.below(sizes.len()));
        match b.below(8) {
            0 if !sizes.is_empty() => {
                next.indices[dim] = b.index_between(0, sizes[dim] - 1)?;
                next.in_bounds = next.transfer.dims.iter().map(Option::is_none).collect();
            }
            1 if next.extents.len() > 1 => {
                next.transfer.dims.swap(0, at);
                next.extents.swap(0, at);
                next.in_bounds.swap(0, at);
            }
            2 if !next.extents.is_empty() => next.extents[at] = b.within(1..=next.extents[at]),
            _ => {}
        }
        Ok(next)
    }

    /// Emits the transfer, and returns the vector that it read or the tensor that it wrote.
    fn emit(
        &self,
        b: &mut Builder<'_, '_>,
        base: &Value,
        written: Option<Value>,
        percent: usize,
    ) -> Result<Option<Value>> {
        let ty = vector_type(&self.extents, base.ty.elem(), self.scalable);
        let wrapped = !self.extents.is_empty() && b.chance(percent);
        let mut masks = Vec::new();
        if !self.extents.is_empty() && b.chance(if wrapped { 4 } else { 30 }) {
            masks.push(mask(b, &self.transfer.mask_type(&ty).candidate()?)?);
        }
        let (op, result) = match written {
            Some(value) => {
                let op = Op::grouped(TransferWrite, &[&[value], from_ref(base), &self.indices, &masks]);
                (op, base.ty.is_tensor().then(|| base.ty.clone()))
            }
            None => {
                (Op::grouped(TransferRead, &[from_ref(base), &self.indices, &[b.value(ty.elem())?], &masks]), Some(ty))
            }
        };
        let results =
            self.transfer.dims.iter().map(|dim| dim.map_or(AffineExpr::Constant(0), AffineExpr::Dim)).collect();
        let op = op.with_attr("permutation_map", AffineMap { dims: self.indices.len(), symbols: 0, results }.into());
        let op = op.with_attr("in_bounds", Attr::array(self.in_bounds.iter().copied().map(Attr::bool)));
        Ok(emit_maskable(b, op, result.as_slice(), if wrapped { 100 } else { 0 })?.pop())
    }
}

/// A transfer, and often more of them over much the same window, since forwarding and dead stores need several. The
/// first is put in a `vector.mask` in `percent` of a hundred cases.
pub(super) fn transfers(b: &mut Builder<'_, '_>, first: Vector, percent: usize) -> Result<()> {
    let mut base = base(b, 55, 0)?;
    let (sizes, count) = (b.sizes(&base), b.one_of([1, 1, 2, 2, 3]));
    let mut window = Window::new(b, &sizes, first == TransferRead && count == 1)?;
    let (mut writes, mut read) = (first == TransferWrite, None::<Value>);
    for step in 0..count {
        let mut transfer = |b: &mut Builder<'_, '_>| {
            let ty = vector_type(&window.extents, base.ty.elem(), window.scalable);
            let written = match read.clone().filter(|read| read.ty == ty && b.chance(85)) {
                _ if !writes => None,
                Some(read) => Some(read),
                None => Some(operand(b, &ty)?),
            };
            match window.emit(b, &base, written, if step == 0 { percent } else { super::SOMETIMES })? {
                Some(tensor) if writes => base = tensor,
                result => read = result.or(read.take()),
            }
            Ok(())
        };
        if step == 0 {
            transfer(b)?;
        } else if b.attempt(transfer).is_err() {
            break;
        }
        if !writes && b.chance(50) {
            base = b.fresh_sized(&base.ty, &sizes, b.profile.numbers).unwrap_or(base);
        }
        writes = b.chance(if writes { 35 } else { 85 });
        window = window.nearby(b, &sizes)?;
    }
    Ok(())
}
