//! The ops that only move lanes.

use plumbline_ir::dialects::arith::{Arith, INT_PREDICATES};
use plumbline_ir::dialects::vector::Vector::*;
use plumbline_ir::dialects::vector::int_array;
use plumbline_ir::{Attr, DYNAMIC, Op, OpKind, Type, Value};

use super::{dims, operand, shaped, vector};
use crate::NoCandidate;
use crate::builder::Builder;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// A vector like `like`, with the dimension of `like` at each of `order`, scalable or not.
fn reordered(like: &Type, order: &[usize]) -> Type {
    let (sizes, bits) = (like.dims().unwrap_or_default(), like.shaped().map_or(0, |shaped| shaped.scalable));
    let scalable = order.iter().enumerate().map(|(at, &from)| (bits >> from & 1) << at).sum();
    like.with_dims(&order.iter().map(|&from| sizes[from]).collect::<Vec<_>>()).modified(|ty| ty.scalable = scalable)
}

pub(super) fn broadcast(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = match b.chance(30) {
        true => b.pick_or(|_, value| value.ty.is_scalar(), scalar)?,
        false => vector(b, 0..=3)?,
    };
    let mut to = b.filled_shape(0..=(3 - dims(&source).len() as i64).min(2));
    let added = to.len();
    to.extend(dims(&source).into_iter().map(|dim| if dim == 1 && b.chance(50) { b.size().max(1) } else { dim }));
    let scalable = source.ty.shaped().map_or(0, |shaped| shaped.scalable << added);
    let ty = Type::vector(&to, source.ty.elem().clone()).modified(|ty| ty.scalable = scalable);
    b.emit_one(Op::new(kind, &[source]), ty).map(drop)
}

fn scalar(b: &mut Builder<'_, '_>) -> Result<Value> {
    let elem = b.elem();
    b.value(&elem)
}

pub(super) fn splat(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (source, to) = (scalar(b)?, b.filled_shape(0..=3));
    let ty = Type::vector(&to, source.ty.clone());
    b.emit_one(Op::new(kind, &[source]), ty).map(drop)
}

/// An `extract` or `insert` at some position in `whole`, without its leading operands, and the type that lies there.
fn positioned(b: &mut Builder<'_, '_>, kind: OpKind, whole: &Value) -> Result<(Op, Type)> {
    let sizes = dims(whole);
    let length = if b.chance(40) { sizes.len() } else { b.below(sizes.len() + 1).max(b.below(2)).min(sizes.len()) };
    let (mut position, mut dynamic) = (Vec::new(), Vec::new());
    for &size in &sizes[..length] {
        let entry = if b.chance(15) { DYNAMIC } else { b.within(0..=size - 1) };
        if entry == DYNAMIC {
            dynamic.push(b.index_between(0, size - 1)?);
        }
        position.push(entry);
    }
    let rest: Vec<usize> = (length..sizes.len()).collect();
    let part = if rest.is_empty() { whole.ty.elem().clone() } else { reordered(&whole.ty, &rest) };
    Ok((Op::new(kind, &dynamic).with_attr("static_position", Attr::i64s(&position)), part))
}

pub(super) fn extract(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = vector(b, 0..=4)?;
    let (mut op, part) = positioned(b, kind, &source)?;
    op.operands.insert(0, source);
    b.emit_one(op, part).map(drop)
}

/// One insertion, or a chain of them, which may fill the vector.
pub(super) fn insert(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let mut dest = vector(b, 0..=4)?;
    for _ in 0..b.one_of([1, 1, 1, 2, 4]) {
        let (mut op, part) = positioned(b, kind, &dest)?;
        op.operands.splice(..0, [operand(b, &part)?, dest.clone()]);
        dest = b.emit_one(op, dest.ty)?;
    }
    Ok(())
}

/// `extractelement` and `insertelement`.
pub(super) fn by_element(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let whole = vector(b, 0..=1)?;
    let (mut operands, mut result) = (vec![whole.clone()], whole.ty.elem().clone());
    if let [size] = dims(&whole)[..] {
        let ty = b.one_of([Type::Index, Type::I32, Type::I64, Type::I8]);
        operands.push(b.int_between(&ty, 0, size - 1)?);
    }
    if kind == InsertElement.into() {
        operands.insert(0, b.value(&result)?);
        result = whole.ty;
    }
    b.emit_one(Op::new(kind, &operands), result).map(drop)
}

/// A vector of few enough lanes to list them.
fn short_vector(b: &mut Builder<'_, '_>) -> Result<Value> {
    let short = |value: &Value| value.ty.element_count().is_some_and(|count| count <= 12);
    (0..3).find_map(|_| vector(b, 0..=3).ok().filter(short)).candidate()
}

/// Every element of a short vector, in order.
fn elements(b: &mut Builder<'_, '_>, whole: bool) -> Result<Vec<Value>> {
    let source = short_vector(b)?;
    let (sizes, elem) = (dims(&source), source.ty.elem().clone());
    let count = source.ty.element_count().candidate()?;
    if whole {
        return b.emit(Op::new(ToElements, &[source]), &vec![elem; count]);
    }
    let element = |flat: i64| {
        let position: Vec<i64> =
            (0..sizes.len()).map(|dim| flat / sizes[dim + 1..].iter().product::<i64>() % sizes[dim]).collect();
        let op = Op::new(Extract, std::slice::from_ref(&source)).with_attr("static_position", Attr::i64s(&position));
        b.emit_one(op, elem.clone())
    };
    (0..count as i64).map(element).collect()
}

pub(super) fn to_elements(b: &mut Builder<'_, '_>, _: OpKind) -> Result<()> {
    elements(b, true).map(drop)
}

/// From scalars, or from a run or a mix of the elements of other vectors.
pub(super) fn from_elements(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let whole = b.spelling.has(ToElements.into()) && b.chance(70);
    let mut parts = if b.chance(35) { vec![scalar(b)?] } else { elements(b, whole)? };
    let elem = parts.first().candidate()?.ty.clone();
    match b.below(5) {
        0 => {}
        1 => parts = parts[b.below(parts.len())..].iter().take(1 + b.below(parts.len())).cloned().collect(),
        _ => {
            for _ in 0..b.below(3) {
                let more =
                    if whole && b.chance(70) { elements(b, true) } else { b.value(&elem).map(|value| vec![value]) };
                parts.extend(more?.into_iter().filter(|value| value.ty == elem));
            }
            parts = (0..b.within(1..=9)).filter_map(|_| b.any_of(&parts).cloned()).collect();
        }
    }
    let to = if b.chance(60) { vec![parts.len() as i64] } else { factored(b, parts.len() as i64) };
    b.emit_one(Op::new(kind, &parts), Type::vector(&to, elem)).map(drop)
}

pub(super) fn shuffle(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let first = vector(b, 0..=3)?;
    let mut other = dims(&first);
    if let Some(rows) = other.first_mut()
        && b.chance(40)
    {
        *rows = b.size().max(1);
    }
    let second = operand(b, &first.ty.with_dims(&other))?;
    let (left, right) = (*dims(&first).first().unwrap_or(&1), *other.first().unwrap_or(&1));
    let rows: Vec<i64> = match b.below(10) {
        0 => (0..left).collect(),
        1 => (left..left + right).collect(),
        2 => (0..left.min(right)).flat_map(|row| [row, left + row]).collect(),
        _ => (0..b.within(1..=6)).map(|_| b.within(0..=left + right - 1)).collect(),
    };
    let ty = first.ty.with_dims(&[&[rows.len() as i64], other.get(1..).unwrap_or_default()].concat());
    b.emit_one(Op::new(kind, &[first, second]).with_attr("mask", Attr::i64s(&rows)), ty).map(drop)
}

pub(super) fn interleave(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let lhs = vector(b, 0..=3)?;
    let (rhs, mut to) = (operand(b, &lhs.ty)?, dims(&lhs));
    let last = to.pop().unwrap_or(1);
    to.push(last * 2);
    let ty = lhs.ty.with_dims(&to);
    b.emit_one(Op::new(kind, &[lhs, rhs]), ty).map(drop)
}

pub(super) fn deinterleave(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let mut source = vector(b, 1..=3)?;
    let mut to = dims(&source);
    let last = to.pop().candidate()?;
    if last % 2 == 1 {
        source = operand(b, &source.ty.with_dims(&[&to[..], &[last + 1]].concat()))?;
    }
    to.push((last + 1) / 2);
    let half = source.ty.with_dims(&to);
    b.emit(Op::new(kind, &[source]), &[half.clone(), half]).map(drop)
}

/// Any shape with this many elements.
fn factored(b: &mut Builder<'_, '_>, count: i64) -> Vec<i64> {
    let rank = 1 + b.below(3);
    if count == 1 && b.chance(25) { Vec::new() } else { b.factors(count, rank) }
}

pub(super) fn shape_cast(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = vector(b, 0..=4)?;
    let mut to = dims(&source);
    match b.below(6) {
        0 | 1 if to.len() < 4 => to.insert(if b.chance(50) { 0 } else { b.below(to.len() + 1) }, 1),
        2 if to.contains(&1) => to.retain(|&dim| dim != 1 || b.chance(25)),
        3 if to.len() > 1 => {
            let at = b.below(to.len() - 1);
            to[at] *= to.remove(at + 1);
        }
        _ => to = factored(b, to.iter().product()),
    }
    let ty = source.ty.with_dims(&to);
    if ty.is_scalable() && ty.rank() != source.ty.rank() {
        return Err(NoCandidate);
    }

    b.emit_one(Op::new(kind, &[source]), ty).map(drop)
}

pub(super) fn bitcast(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = vector(b, 0..=3)?;
    let mut to = dims(&source);
    let (last, from) = (to.pop(), source.ty.width().candidate()?);
    let bits = last.unwrap_or(1) * i64::from(from);
    let fits = |elem: &Type| {
        elem.width().is_some_and(|width| if last.is_some() { bits % i64::from(width) == 0 } else { width == from })
    };
    let elem = b.elem_such(|elem| fits(elem) && !elem.is_unsigned())?;
    to.extend(last.and(elem.width()).map(|width| bits / i64::from(width)));
    let ty = source.ty.with_dims(&to).with_elem(elem);
    b.emit_one(Op::new(kind, &[source]), ty).map(drop)
}

pub(super) fn transpose(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let lowest = b.one_of([2, 2, 2, 2, 0]);
    let source = vector(b, lowest..=4)?;
    let mut order: Vec<usize> = (0..dims(&source).len()).rev().collect();
    if b.chance(70) {
        b.shuffle(&mut order);
    }
    let (ty, permutation) = (reordered(&source.ty, &order), order.iter().map(|&dim| dim as i64).collect::<Vec<_>>());
    b.emit_one(Op::new(kind, &[source]).with_attr("permutation", Attr::i64s(&permutation)), ty).map(drop)
}

/// An offset and a size inside each of these sizes. Many take a whole dimension.
fn windows(b: &mut Builder<'_, '_>, whole: &[i64]) -> (Vec<i64>, Vec<i64>) {
    let window = |&dim: &i64| {
        let size = if b.chance(35) { dim } else { b.within(1..=dim) };
        (b.within(0..=dim - size), size)
    };
    whole.iter().map(window).unzip()
}

fn sliced(kind: OpKind, operands: &[Value], offsets: &[i64], rank: usize) -> Op {
    Op::new(kind, operands).with_attr("offsets", int_array(offsets)).with_attr("strides", int_array(&vec![1; rank]))
}

pub(super) fn extract_slice(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = vector(b, 1..=4)?;
    let whole = dims(&source);
    let length = if b.chance(50) { whole.len() } else { 1 + b.below(whole.len()) };
    let (offsets, sizes) = windows(b, &whole[..length]);
    let ty = source.ty.with_dims(&[&sizes, &whole[length..]].concat());
    b.emit_one(sliced(kind, &[source], &offsets, length).with_attr("sizes", int_array(&sizes)), ty).map(drop)
}

pub(super) fn insert_slice(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let dest = vector(b, 1..=4)?;
    let whole = dims(&dest);
    let (mut offsets, mut sizes) = windows(b, &whole);
    sizes.drain(..if b.chance(60) { 0 } else { b.below(whole.len()) });
    let trailing = |value: &Value| dims(value).iter().rev().zip(whole.iter().rev()).all(|(part, whole)| part <= whole);
    let alike = |value: &Value| value.ty.is_vector() && value.ty.elem() == dest.ty.elem() && value.id != dest.id;
    let old = b.pick(|_, value| alike(value) && trailing(value));
    let part = match b.sometimes(60, old) {
        Some(part) => part,
        None => operand(b, &shaped(&sizes, dest.ty.elem()))?,
    };
    for ((offset, whole), size) in offsets.iter_mut().zip(&whole).rev().zip(dims(&part).iter().rev()) {
        *offset = (whole - size).min(*offset);
    }
    let rank = dims(&part).len();
    b.emit_one(sliced(kind, &[part, dest.clone()], &offsets, rank), dest.ty).map(drop)
}

/// Often compared with a bound, as the masks of vectorized loops are.
pub(super) fn step(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let length = b.size().max(1);
    let steps = b.emit_one(Op::new(kind, &[]), Type::vector(&[length], Type::Index))?;
    if b.chance(50) {
        let bound = b.within(-1..=length + 1);
        let mut operands =
            [b.constant(Attr::splat(&steps.ty, plumbline_ir::int::wrap(bound.into(), 64)))?, steps.clone()];
        b.shuffle(&mut operands);
        let predicate = b.any_of(INT_PREDICATES).candidate()?;
        let compare = Op::new(Arith::CmpI, &operands).with_keyword("predicate", predicate);
        b.emit_one(compare, steps.ty.with_elem(Type::I1))?;
    }
    Ok(())
}
