//! Generates `bufferization` ops.

use plumbline_ir::dialects::bufferization::Bufferization;
use plumbline_ir::dialects::memref::tensor_of;
use plumbline_ir::{Attr, Op, OpKind, Type};

use super::Recipe;
use super::memref::{buffer, observe_buffer, owned, retire_views, with_open_layout};
use super::tensor::{empty_sized, likely_type, tensor};
use crate::builder::Builder;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

pub(super) fn recipe(op: Bufferization) -> Recipe {
    match op {
        Bufferization::AllocTensor => Recipe::Built(15, alloc_tensor),
        Bufferization::ToTensor => Recipe::Built(12, to_tensor),
        Bufferization::ToBuffer => Recipe::Built(5, to_buffer),
        Bufferization::Clone => Recipe::Built(6, clone),
        Bufferization::MaterializeInDestination => Recipe::Built(12, materialize),
        Bufferization::Dealloc => Recipe::Built(8, dealloc),
        Bufferization::DeallocTensor => Recipe::Never,
    }
}

fn flagged(op: Op, flags: &[(&'static str, bool)]) -> Op {
    flags.iter().filter(|(_, set)| *set).fold(op, |op, &(flag, _)| op.with_attr(flag, Attr::Unit))
}

fn alloc_tensor(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    if b.chance(50) {
        let copy = [tensor(b)?];
        return b.emit(Op::grouped(kind, &[&[], &copy, &[]]), &[copy[0].ty.clone()]).map(drop);
    }
    let (ty, sizes) = likely_type(b);
    let sizes = b.size_operands(ty.dims().candidate()?, &sizes)?;
    b.emit(Op::grouped(kind, &[&sizes, &[], &[]]), &[ty]).map(drop)
}

fn to_tensor(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = buffer(b)?;
    let (plain, ty) = (Op::new(kind, std::slice::from_ref(&source)), [tensor_of(&source.ty)]);
    // Bufferization takes only a `restrict` one, but that cannot undo a `to_buffer`.
    let restricted = flagged(plain.clone(), &[("restrict", true), ("writable", b.chance(50))]);
    let undoes = b.definition(&source).is_some_and(|op| op.is(Bufferization::ToBuffer));
    b.attempt(|b| b.emit(restricted, &ty)).or_else(|none| if undoes { b.emit(plain, &ty) } else { Err(none) }).map(drop)
}

fn to_buffer(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = tensor(b)?;
    let ty = Type::memref(source.ty.dims().candidate()?, source.ty.elem().clone());
    let ty = if b.chance(40) { with_open_layout(&ty) } else { ty };
    let op = flagged(Op::new(kind, &[source]), &[("read_only", b.chance(50))]);
    b.emit(op, &[ty]).map(drop)
}

fn clone(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = buffer(b)?;
    b.emit(Op::new(kind, std::slice::from_ref(&source)), std::slice::from_ref(&source.ty)).map(drop)
}

fn materialize(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let source = tensor(b)?;
    let sizes = b.sizes(&source);
    let dims = if b.chance(80) { source.ty.dims().candidate()?.to_vec() } else { b.blur(&sizes) };
    if b.chance(50) {
        // Bufferization refuses a destination that is a constant, or is read again.
        let ty = source.ty.with_dims(&dims);
        let dest = if b.chance(88) { empty_sized(b, ty, &sizes)? } else { b.value_sized(&ty, &sizes)? };
        return b.emit(Op::new(kind, &[source, dest.clone()]), &[dest.ty]).map(drop);
    }
    // With `restrict`, the destination may be written long before this op, so nothing else may see it.
    let (ty, restrict) = (Type::memref(&dims, source.ty.elem().clone()), b.chance(50));
    let dest = if restrict { b.fresh_sized(&ty, &sizes, b.profile.numbers)? } else { b.value_sized(&ty, &sizes)? };
    b.emit(flagged(Op::new(kind, &[source, dest]), &[("writable", true), ("restrict", restrict)]), &[]).map(drop)
}

fn dealloc(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let memrefs = (0..b.one_of([1, 2, 1, 3, 0])).map(|_| owned(b, |_| true)).collect::<Result<Vec<_>>>()?;
    let conditions = memrefs.iter().map(|_| b.value(&Type::I1)).collect::<Result<Vec<_>>>()?;
    let retained = (0..b.one_of([1, 0, 2])).map(|_| buffer(b)).collect::<Result<Vec<_>>>()?;
    for memref in &memrefs {
        _ = b.attempt(|b| observe_buffer(b, memref));
        retire_views(b, memref);
    }
    b.emit(Op::grouped(kind, &[&memrefs, &conditions, &retained]), &vec![Type::I1; retained.len()])?;
    retained.iter().for_each(|memref| _ = b.attempt(|b| observe_buffer(b, memref)));
    Ok(())
}
