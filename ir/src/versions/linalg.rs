//! How releases differ in `linalg`.

use super::Change::{Lacks, NoRule, Respelled};
use super::When::{Before, ProbeFails, Since};
use super::{Difference, Rewriter, renamed, row};
use crate::dialects::linalg::Linalg;
use crate::{Op, Type};

pub(super) fn differences() -> Vec<Difference> {
    use Linalg::*;
    let nests: Vec<Linalg> = Linalg::ALL.iter().copied().filter(|op| op.def().family == Some("structured")).collect();
    let has_maps = Lacks(|op| op.attrs.get("indexing_maps").is_some());
    let states_maps = Respelled { read: |_, _| Some(()), write: state_usual_maps };
    let map = "func.func @f(%m: memref<f32>) { linalg.map outs(%m : memref<f32>) (%x: f32) { linalg.yield %x : f32 } return }";
    vec![
        renamed(Pack, "tensor.pack"),
        renamed(Unpack, "tensor.unpack"),
        // Every release prints this cache, and none needs it.
        row(&nests, Before(0), Respelled { read: drop_cached_maps, write: |_, _| Some(()) }),
        row(&[Map], ProbeFails { program: map, expect: "linalg.map" }, Respelled { read: add_init, write: drop_init }),
        // Custom syntax always sets them, and some passes crash without them.
        row(&[Matmul], Since(20), states_maps.clone()),
        row(&[BatchMatmul, BatchReduceMatmul], Since(21), states_maps),
        row(&[Matmul], Before(20), has_maps.clone()),
        row(&[BatchMatmul, BatchReduceMatmul], Before(21), has_maps),
        row(&[BatchMatmul, BatchReduceMatmul], Before(21), Lacks(|op| op.attrs.get("cast").is_some())),
        row(&[ElemwiseBinary], Before(17), Lacks(|op| op.keyword("fun").is_some_and(|fun| fun.starts_with("div")))),
        row(&[ElemwiseBinary], Before(19), Lacks(|op| op.keyword("fun") == Some("powf"))),
        // Its filter used to be indexed as `gfchw`.
        row(&[Conv2dNgchwFgchw], Before(19), Lacks(|_| true)),
        // The value used to be converted.
        row(&[Fill], Before(22), NoRule("scalar-value")),
        row(&nests, Before(19), NoRule("tensors-or-memrefs")),
        row(&[Pack, Unpack], Before(20), NoRule("tile-shape")),
        row(&[Pack, Unpack], Before(22), NoRule("packed-shape")),
        row(&[Pack, Unpack], Before(23), Lacks(|op| op.types().any(Type::is_memref))),
    ]
}

fn drop_cached_maps(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    op.attrs.remove("linalg.memoized_indexing_maps").map(drop)
}

fn state_usual_maps(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    op.attrs.set("indexing_maps", op.attr("indexing_maps")?.clone());
    Some(())
}

/// The body of `linalg.map` used to take no element of the output.
fn add_init(op: &mut Op, rewriter: &mut Rewriter<'_>) -> Option<()> {
    let (inputs, element) = (op.group("inputs").len(), op.ty("outputs")?.elem().clone());
    let body = op.blocks_mut().next().filter(|body| body.args.len() == inputs)?;
    body.args.push(rewriter.new_value(element));
    Some(())
}

fn drop_init(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let operands = op.operands.len();
    let init = op.blocks_mut().next().filter(|body| body.args.len() == operands)?.args.pop()?;
    let mut used = false;
    op.walk(&mut |inner| used |= inner.operands.contains(&init));
    (!used).then_some(())
}
