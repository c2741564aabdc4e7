//! How releases differ in `tensor`, and in the forms that `memref` shares with it.

use super::Change::{Lacks, NoRule, Respelled};
use super::When::{Before, ProbeFails};
use super::{Difference, Rewriter, row};
use crate::dialects::arith::Arith;
use crate::dialects::memref::MemRef;
use crate::dialects::tensor::Tensor;
use crate::dialects::tensor::shapes::{dynamic_count, reassociation, regrouped, times};
use crate::{Attr, DYNAMIC, Op, OpKind, Type, Value};

pub(super) fn differences() -> Vec<Difference> {
    use Tensor::*;
    let slices = [ExtractSlice.into(), InsertSlice.into(), ParallelInsertSlice.into(), OpKind::from(MemRef::SubView)];
    let expansions = [ExpandShape.into(), OpKind::from(MemRef::ExpandShape)];
    let regroupings = [expansions, [CollapseShape.into(), MemRef::CollapseShape.into()]].concat();
    let output_shape = ProbeFails {
        program: "func.func @f(%t: tensor<4xi8>) {
            tensor.expand_shape %t [[0, 1]] output_shape [2, 2] : tensor<4xi8> into tensor<2x2xi8> return }",
        expect: "static_output_shape",
    };
    let dynamic_splat = ProbeFails {
        program: "func.func @f(%x: i8, %n: index) { tensor.splat %x[%n] : tensor<?xi8> return }",
        expect: "tensor.splat",
    };
    vec![
        row(&expansions, output_shape, Respelled { read: infer_output_shape, write: drop_output_shape }),
        row(&expansions, output_shape, Lacks(|op| !has_implied_output_shape(op))),
        row(&expansions, output_shape, NoRule("output-shape")),
        row(&expansions, output_shape, NoRule("dynamic-entries")),
        row(&regroupings, Before(19), Lacks(|op| op.ty("src").map(Type::rank) == op.ty("result").map(Type::rank))),
        row(&slices, Before(21), NoRule("in-bounds")),
        row(&[&slices[..], &[MemRef::ReinterpretCast.into()]].concat(), Before(18), NoRule("not-negative")),
        row(&[Dim.into(), OpKind::from(MemRef::Dim)], Before(17), NoRule("source-type")),
        row(&[Splat], dynamic_splat, Lacks(|op| op.operands.len() > 1)),
        row(&[Splat], Before(22), Lacks(|op| op.operands.first().is_some_and(|input| input.ty.is_unsigned()))),
        row(&[Bitcast], Before(20), NoRule("source-type")),
        row(&[Bitcast], Before(20), NoRule("dest-type")),
        row(&[Gather, Scatter], Before(20), NoRule("coordinate-count")),
        row(&[Pad], Before(17), NoRule("source-type")),
        row(&[Pad], Before(17), NoRule("result-type")),
    ]
}

/// Whether the source's sizes settle the result's: no group has two dynamic sizes, or one beside a zero.
fn has_implied_output_shape(op: &Op) -> bool {
    let (Some(groups), Some(dims)) = (regrouped(op), op.ty("result").and_then(Type::dims)) else { return true };
    groups.into_iter().map(|group| &dims[group]).all(|group| dynamic_count(group) <= usize::from(!group.contains(&0)))
}

/// `expand_shape` used to work its dynamic sizes out from the source's.
fn infer_output_shape(op: &mut Op, rewriter: &mut Rewriter<'_>) -> Option<()> {
    if op.attrs.get("static_output_shape").is_some() || op.operands.len() != 1 {
        return Some(());
    }
    let (source, dims) = (op.operands[0].clone(), op.results.first()?.ty.dims()?.to_vec());
    op.attrs.set("static_output_shape", Attr::i64s(&dims));
    let dim_op = if source.ty.is_memref() { OpKind::from(MemRef::Dim) } else { Tensor::Dim.into() };
    for (position, group) in (0..).zip(reassociation(op, dims.len())?) {
        if dims[group.clone()].contains(&DYNAMIC) {
            let mut constant = |value| -> Value {
                rewriter.insert(Op::new(Arith::Constant, &[]).with_attr("value", Attr::index(value)), Type::Index)
            };
            let known = dims[group].iter().copied().filter(|&dim| dim != DYNAMIC).fold(1, times);
            let (position, known) = (constant(position), constant(known));
            let whole = rewriter.insert(Op::new(dim_op, &[source.clone(), position]), Type::Index);
            op.operands.push(rewriter.insert(Op::new(Arith::DivUI, &[whole, known]), Type::Index));
        }
    }
    Some(())
}

fn drop_output_shape(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    op.operands.truncate(1);
    op.attrs.remove("static_output_shape");
    Some(())
}
