//! Reductions, scans and contractions.

use plumbline_ir::affine::AffineMap;
use plumbline_ir::dialects::vector::Vector::{self, *};
use plumbline_ir::dialects::vector::{FLOAT_KINDS, INT_KINDS, iterator_types};
use plumbline_ir::{Attr, Op, OpKind, Type, Value};

use super::{dims, emit_maskable, operand, shaped, vector};
use crate::builder::Builder;
use crate::constants::Numbers;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// A value to add or multiply. Floats are mostly small whole numbers, which stay exact in any order.
fn term(b: &mut Builder<'_, '_>, ty: &Type) -> Result<Value> {
    match ty.float().is_some() && b.chance(60) {
        true => b.fresh_sized(ty, ty.dims().unwrap_or_default(), Numbers::Small),
        false => operand(b, ty),
    }
}

/// Sets a `kind` that suits the elements. It is `add` in at least `sums` of a hundred cases.
fn with_kind(b: &mut Builder<'_, '_>, op: Op, ty: &Type, sums: usize) -> Op {
    let kinds = if ty.float().is_some() { FLOAT_KINDS } else { INT_KINDS };
    match b.any_of(kinds) {
        Some(kind) if !b.chance(sums) => op.with_keyword("kind", kind),
        _ => op.with_keyword("kind", "add"),
    }
}

/// Builds a maskable op of this kind, masked in `percent` of a hundred cases.
pub(super) fn build(b: &mut Builder<'_, '_>, kind: Vector, percent: usize) -> Result<()> {
    let ((op, result), sums) = match kind {
        Reduction => (reduction(b)?, 10),
        MultiReduction => (multi_reduction(b)?, 10),
        OuterProduct => (outer_product(b)?, 40),
        _ => (contract(b)?, 85),
    };
    let op = with_kind(b, op, &result, sums);
    emit_maskable(b, op, &[result], percent).map(drop)
}

fn reduction(b: &mut Builder<'_, '_>) -> Result<(Op, Type)> {
    let lowest = b.one_of([1, 1, 1, 0]);
    let mut operands = vec![vector(b, lowest..=1)?];
    let elem = operands[0].ty.elem().clone();
    if b.chance(50) {
        operands.push(term(b, &elem)?);
    }
    let mut op = Op::new(Reduction, &operands);
    if elem.float().is_some()
        && b.chance(b.profile.flag_percent)
        && let Some(flags) = Reduction.def().attr_def("fastmath").and_then(|flags| b.attr_for(flags))
    {
        op.attrs.set("fastmath", flags);
    }
    Ok((op, elem))
}

fn without(sizes: &[i64], dropped: &[i64]) -> Vec<i64> {
    (0..).zip(sizes).filter(|(dim, _)| !dropped.contains(dim)).map(|(_, &size)| size).collect()
}

fn multi_reduction(b: &mut Builder<'_, '_>) -> Result<(Op, Type)> {
    let source = vector(b, 1..=4)?;
    let mut reduced: Vec<i64> = (0..dims(&source).len() as i64).collect();
    b.shuffle(&mut reduced);
    reduced.truncate(1 + b.below(reduced.len()));
    if b.chance(85) {
        reduced.sort_unstable();
    }
    let result = shaped(&without(&dims(&source), &reduced), source.ty.elem());
    let operands = [source, term(b, &result)?];
    Ok((Op::new(MultiReduction, &operands).with_attr("reduction_dims", Attr::i64s(&reduced)), result))
}

pub(super) fn scan(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = vector(b, 1..=3)?;
    let dim = b.below(dims(&source).len()) as i64;
    let initial = term(b, &Type::vector(&without(&dims(&source), &[dim]), source.ty.elem().clone()))?;
    let results = [source.ty.clone(), initial.ty.clone()];
    let op = Op::new(kind, &[source, initial]).with_attr("reduction_dim", Attr::i64(dim));
    let op = with_kind(b, op, &results[0], 20).with_attr("inclusive", Attr::bool(b.chance(50)));
    b.emit(op, &results).map(drop)
}

fn outer_product(b: &mut Builder<'_, '_>) -> Result<(Op, Type)> {
    let lhs = vector(b, 1..=1)?;
    let (columns, elem) = (if b.chance(25) { Vec::new() } else { b.filled_shape(1..=1) }, lhs.ty.elem().clone());
    let result = lhs.ty.with_dims(&[dims(&lhs), columns.clone()].concat());
    let mut operands = vec![lhs, term(b, &shaped(&columns, &elem))?];
    if b.chance(70) {
        operands.push(term(b, &result)?);
    }
    Ok((Op::new(OuterProduct, &operands), result))
}

/// Which of `lhs`, `rhs` and `acc` an iterator is in.
type Role = [bool; 3];
const SUMMED: Role = [true, true, false];
const ROW: Role = [true, false, true];
const COLUMN: Role = [false, true, true];
const BATCH: Role = [true, true, true];

fn contract(b: &mut Builder<'_, '_>) -> Result<(Op, Type)> {
    let mut roles = b
        .one_of::<&[Role], 8>([
            &[ROW, COLUMN, SUMMED],
            &[ROW, COLUMN, SUMMED],
            &[ROW, SUMMED],
            &[COLUMN, SUMMED],
            &[SUMMED],
            &[BATCH, SUMMED],
            &[BATCH, ROW, COLUMN, SUMMED],
            &[ROW, SUMMED, SUMMED],
        ])
        .to_vec();
    if b.chance(20) {
        b.shuffle(&mut roles);
    }
    let extents: Vec<i64> = roles.iter().map(|_| b.size().clamp(1, 4)).collect();
    let narrow = b.elem();
    let wider = |elem: &Type| elem.width() > narrow.width() && elem.float().is_some() == narrow.float().is_some();
    let wide = if b.chance(15) { b.elem_such(|elem| wider(elem) && *elem != Type::Index)? } else { narrow.clone() };
    let (mut operands, mut maps) = (Vec::new(), Vec::new());
    for (side, elem) in [&narrow, &narrow, &wide].into_iter().enumerate() {
        let mut iterators: Vec<usize> = (0..roles.len()).filter(|&iterator| roles[iterator][side]).collect();
        if b.chance(50) {
            b.shuffle(&mut iterators);
        }
        operands
            .push(term(b, &shaped(&iterators.iter().map(|&iterator| extents[iterator]).collect::<Vec<_>>(), elem))?);
        maps.push(AffineMap::projection(roles.len(), iterators).into());
    }
    let reduces: Vec<bool> = roles.iter().map(|role| *role == SUMMED).collect();
    let op = Op::new(Contract, &operands).with_attr("indexing_maps", Attr::array(maps));
    Ok((op.with_attr("iterator_types", iterator_types(&reduces)), operands.pop().candidate()?.ty))
}
