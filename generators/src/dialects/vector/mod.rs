//! Generates `vector` ops.

mod access;
mod lanes;
mod reduce;

use std::ops::RangeInclusive;

use plumbline_ir::dialects::vector::Vector::{self, *};
use plumbline_ir::dialects::vector::mask_type;
use plumbline_ir::{Attr, Op, Type, Value};

use super::Recipe::{self, Built, Never, PartOf, Regular};
use crate::builder::Builder;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

pub(super) fn recipe(op: Vector) -> Recipe {
    match op {
        Broadcast => Built(20, lanes::broadcast),
        Splat => Built(6, lanes::splat),
        Extract => Built(25, lanes::extract),
        Insert => Built(20, lanes::insert),
        ExtractElement | InsertElement => Built(6, lanes::by_element),
        FromElements => Built(10, lanes::from_elements),
        ToElements => Built(8, lanes::to_elements),
        Shuffle => Built(12, lanes::shuffle),
        Interleave => Built(5, lanes::interleave),
        Deinterleave => Built(5, lanes::deinterleave),
        ShapeCast => Built(20, lanes::shape_cast),
        BitCast => Built(8, lanes::bitcast),
        Transpose => Built(18, lanes::transpose),
        ExtractStridedSlice => Built(18, lanes::extract_slice),
        InsertStridedSlice => Built(14, lanes::insert_slice),
        Step => Built(5, lanes::step),
        ConstantMask | CreateMask => Built(8, |b, kind| {
            let dims = b.filled_shape(0..=3);
            let scalable = b.chance(b.profile.scalable_percent);
            bounded_mask(b, kind == ConstantMask.into(), &vector_type(&dims, &Type::I1, scalable)).map(drop)
        }),
        Mask => Built(12, |b, _| {
            let inner =
                b.one_of([Reduction, MultiReduction, Contract, OuterProduct, TransferRead, TransferWrite, Gather]);
            match inner {
                TransferRead | TransferWrite => access::transfers(b, inner, ALWAYS),
                Gather => access::indexed(b, inner, ALWAYS),
                _ => reduce::build(b, inner, ALWAYS),
            }
        }),
        Yield => PartOf(Mask.into()),
        Reduction => Built(10, |b, _| reduce::build(b, Reduction, SOMETIMES)),
        MultiReduction => Built(14, |b, _| reduce::build(b, MultiReduction, SOMETIMES)),
        Contract => Built(12, |b, _| reduce::build(b, Contract, SOMETIMES)),
        OuterProduct => Built(6, |b, _| reduce::build(b, OuterProduct, SOMETIMES)),
        Scan => Built(3, reduce::scan),
        Fma => Regular(4),
        Load | Store | MaskedLoad | MaskedStore | ExpandLoad | CompressStore => Built(5, access::contiguous),
        Gather => Built(6, |b, _| access::indexed(b, Gather, SOMETIMES)),
        Scatter => Built(5, |b, _| access::indexed(b, Scatter, 0)),
        TransferRead => Built(25, |b, _| access::transfers(b, TransferRead, SOMETIMES)),
        TransferWrite => Built(25, |b, _| access::transfers(b, TransferWrite, SOMETIMES)),
        Print => Built(3, print),
        // Lowered transfers bring `type_cast`.
        TypeCast => Never,
        VScale => Regular(1),
        ScalableExtract | ScalableInsert => Built(1, subvector),
    }
}

/// Chances, in percent, that a maskable op is put in a `vector.mask`.
const SOMETIMES: usize = 10;
const ALWAYS: usize = 100;

fn dims(value: &Value) -> Vec<i64> {
    value.ty.dims().unwrap_or_default().to_vec()
}

/// A vector, or a scalar when there are no dimensions.
fn shaped(dims: &[i64], elem: &Type) -> Type {
    if dims.is_empty() { elem.clone() } else { Type::vector(dims, elem.clone()) }
}

/// A vector whose last dimension may be scalable.
fn vector_type(dims: &[i64], elem: &Type, scalable: bool) -> Type {
    let last = if scalable && !dims.is_empty() { 1 << (dims.len() - 1) } else { 0 };
    Type::vector(dims, elem.clone()).modified(|ty| ty.scalable = last)
}

/// Takes a part out of a scalable vector, or puts one in.
fn subvector(b: &mut Builder<'_, '_>, kind: plumbline_ir::OpKind) -> Result<()> {
    let (length, count, elem, scalable) = (b.one_of([1, 2, 4]), b.one_of([1, 2, 4]), b.elem(), b.coin());
    let (whole, part) = (vector_type(&[length * count], &elem, true), vector_type(&[length], &elem, scalable));
    let (operands, result) = match kind == ScalableExtract.into() {
        true => (vec![operand(b, &whole)?], part),
        false => (vec![operand(b, &part)?, operand(b, &whole)?], whole),
    };
    let position = Attr::i64(length * b.within(0..=count - 1));
    b.emit_one(Op::new(kind, &operands).with_attr("pos", position), result).map(drop)
}

/// A vector with a rank in this range: mostly one in scope.
fn vector(b: &mut Builder<'_, '_>, ranks: RangeInclusive<i64>) -> Result<Value> {
    let fits = |value: &Value| value.ty.is_vector() && ranks.contains(&(dims(value).len() as i64));
    b.pick_or(
        |_, value| fits(value),
        |b| {
            let (dims, elem) = (b.filled_shape(ranks.clone()), b.elem());
            let scalable = if b.chance(b.profile.scalable_percent) { 1 << b.below(dims.len()) } else { 0 };
            let ty = Type::vector(&dims, elem).modified(|ty| ty.scalable = if dims.is_empty() { 0 } else { scalable });
            operand(b, &ty)
        },
    )
}

/// A value of this type. Most folds look through the op that made it, so a new one is often a broadcast.
fn operand(b: &mut Builder<'_, '_>, ty: &Type) -> Result<Value> {
    if !ty.is_vector() || !b.chance(15) {
        return b.value(ty);
    }
    let mut from = ty.dims().unwrap_or_default().to_vec();
    from.drain(..b.below(from.len() + 1));
    from.iter_mut().for_each(|dim| *dim = if b.chance(30) { 1 } else { *dim });
    let source = b.value(&shaped(&from, ty.elem()))?;
    b.emit_one(Op::new(Broadcast, &[source]), ty.clone()).or_else(|_| b.value(ty))
}

/// A `constant_mask` or a `create_mask`, often full or empty.
fn bounded_mask(b: &mut Builder<'_, '_>, constant: bool, ty: &Type) -> Result<Value> {
    let dims = ty.dims().candidate()?;
    let limits = if dims.is_empty() { &[1] } else { dims };
    let (full, empty) = (b.chance(20) || (constant && ty.is_scalable()), b.chance(8));
    let op = if constant {
        let size = |&dim: &i64| if empty { 0 } else { b.within(if full { dim } else { 1 }..=dim) };
        Op::new(ConstantMask, &[]).with_attr("mask_dim_sizes", Attr::i64s(&limits.iter().map(size).collect::<Vec<_>>()))
    } else {
        let bound = |&dim: &i64| match b.below(10) {
            _ if full => b.index_between(dim, dim + 1),
            0 => b.index_between(-2, 0),
            1 => b.value(&Type::Index),
            _ => b.index_between(1, dim + 1),
        };
        Op::new(CreateMask, &limits.iter().map(bound).collect::<Result<Vec<_>>>()?)
    };
    b.emit_one(op, ty.clone())
}

fn mask(b: &mut Builder<'_, '_>, ty: &Type) -> Result<Value> {
    match b.below(5) {
        choice @ (0 | 1) => bounded_mask(b, choice == 0, ty),
        _ => operand(b, ty),
    }
}

/// Emits a maskable op, inside a `vector.mask` in `percent` of a hundred cases.
fn emit_maskable(b: &mut Builder<'_, '_>, op: Op, results: &[Type], percent: usize) -> Result<Vec<Value>> {
    if !b.chance(percent) {
        return b.emit(op, results);
    }
    let typed = op.clone().with_results(b.module.new_values(results));
    let mut operands = vec![mask(b, &mask_type(&typed).candidate()?)?];
    if op.is(TransferRead) && b.chance(10) {
        operands.push(operand(b, results.first().candidate()?)?);
    }
    let body = b.block(&[], |b, _| Ok(Op::new(Yield, &b.emit(op, results)?)))?;
    b.emit(Op::new(Mask, &operands).with_region(body), results)
}

fn print(b: &mut Builder<'_, '_>, kind: plumbline_ir::OpKind) -> Result<()> {
    let printable = b.visible(|value| value.ty.is_scalar() || value.ty.is_vector());
    let value = b.any_of(&printable).candidate()?;
    b.emit(Op::new(kind, std::slice::from_ref(value)), &[]).map(drop)
}
