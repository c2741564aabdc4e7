//! Turns a load or a store through a slice of a kernel's memory into one of the whole buffer.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Op, OpKind, Type, Value};

use crate::fault::Fault;
use crate::rewrite::Rewriter;

/// The buffer under a view, and how many leading dimensions the view drops. A slice also has its start.
fn step<'a>(rewriter: &'a Rewriter<'_>, view: &Value) -> Option<(&'a Value, usize, &'a [Value])> {
    let op = rewriter.definition(view)?;
    let source = op.operands.first()?;
    match op.kind()? {
        OpKind::Tpu(Tpu::MemRefSlice) if source.ty.elem() == view.ty.elem() => Some((source, 0, op.group("indices"))),
        OpKind::Tpu(Tpu::MemRefSqueeze) => Some((source, source.ty.dims()?.strip_suffix(view.ty.dims()?)?.len(), &[])),
        _ => None,
    }
}

pub(super) fn pattern(rewriter: &mut Rewriter<'_>, op: &Op) -> Option<Vec<Value>> {
    let strided = op.ints("strides").is_some_and(|strides| !strides.is_empty());
    let accesses = [Vector::Load.into(), Vector::Store.into(), Tpu::VectorLoad.into(), OpKind::Tpu(Tpu::VectorStore)];
    op.kind().filter(|kind| accesses.contains(kind) && !strided)?;
    let (mut base, mut indices) = (op.group("base").first()?.clone(), op.group("indices").to_vec());
    step(rewriter, &base)?;
    let mut squeezed = 0;
    while let Some((source, dropped, start)) = step(rewriter, &base) {
        let start = start.to_vec();
        base = source.clone();
        squeezed += dropped;
        for _ in 0..dropped {
            indices.insert(0, rewriter.emit_constant(&Type::Index, vec![0])?);
        }
        let forgotten = if rewriter.faults.has(Fault::ViewDropsOffset) { squeezed } else { 0 };
        for (index, start) in indices.iter_mut().zip(start).skip(forgotten) {
            let start = rewriter.emit(Op::new(Arith::IndexCast, &[start]), &Type::Index);
            *index = rewriter.emit(Op::new(Arith::AddI, &[start, index.clone()]), &Type::Index);
        }
    }
    let (mut direct, mut groups, at) = (op.clone(), op.groups()?, op.def()?.operand_group("base")?);
    (groups[at], groups[at + 1]) = (vec![base], indices);
    direct.set_groups(&groups);
    Some(rewriter.emit_all(direct, &plumbline_ir::types_of(&op.results)))
}
