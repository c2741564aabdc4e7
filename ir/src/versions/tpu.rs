//! How releases differ in `tpu`. Mosaic's version is that of jaxlib, as `100 * minor + patch`: 0.4.34 is 434.

use super::Change::{AttrRenamed, Lacks, NoRule, Respelled};
use super::When::Before;
use super::{Difference, Rewriter, row};
use crate::dialects::tpu::{DotDims, SI32, Tpu};
use crate::{Attr, Op};

pub(super) fn differences() -> Vec<Difference> {
    use Tpu::*;
    let since = |version, ops: &[Tpu]| row(ops, Before(version), Lacks(|_| true));
    let mut rows = vec![
        since(436, &[VectorStore]),
        since(601, &[VectorLoad, Transpose]),
        since(701, &[Reshape]),
        // It used to read only the first row of its indices.
        since(501, &[DynamicGather]),
        row(&[Iota, DynamicGather], Before(700), Respelled { read: list_dimension, write: single_dimension }),
        row(&[Iota], Before(700), Respelled { read: count_whole_register, write: |_, _| Some(()) }),
        row(&[Gather], Before(1200), Respelled { read: list_dimension, write: single_dimension }),
        row(&[DynamicRotate], Before(1200), Respelled { read: rotate_one_dimension, write: |_, _| Some(()) }),
        row(&[Matmul], Before(436), Respelled { read: |_, _| Some(()), write: transposition_flags }),
        row(&[Matmul], Before(1100), Respelled { read: add_hint, write: drop_hint }),
        row(&[UnpackSubelements], Before(1000), AttrRenamed { now: "integer_extended", then: "sign_extended" }),
    ];
    // These ops had no verifier, and their documentation stated nothing.
    for (op, version) in [(Concatenate, 1100), (Matmul, 436), (Iota, 700), (DynamicGather, 700)] {
        rows.extend(op.def().rules.iter().map(|rule| row(&[op], Before(version), NoRule(rule.name))));
    }
    rows
}

fn list_dimension(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let dimension = op.int("dimension")?;
    op.attrs.remove("dimension");
    op.attrs.set("dimensions", Attr::i32s(&[dimension]));
    Some(())
}

/// An iota without a dimension counted through a whole register.
fn count_whole_register(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let bare = op.attrs.get("dimensions").is_none() && op.ty("result")?.dims()? == [8, 128];
    bare.then(|| op.attrs.set("dimensions", Attr::i32s(&[0, 1])))
}

fn single_dimension(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let [dimension] = op.attrs.remove("dimensions")?.as_ints()?.try_into().ok()?;
    op.attrs.set("dimension", Attr::i32(dimension));
    Some(())
}

/// libtpu's own dialect lists the dimensions of a rotation, even when there is one.
fn rotate_one_dimension(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let [dimension] = op.ints("dimensions")?.try_into().ok()?;
    op.attrs.remove("dimensions");
    op.attrs.set("dimension", Attr::int(dimension.into(), SI32));
    Some(())
}

fn transposition_flags(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let dims = DotDims::of(op)?;
    let transposed = [false, true].into_iter().find(|&rhs| dims == DotDims::matrices(false, rhs))?;
    op.attrs.remove("dimension_numbers");
    op.attrs.set("transpose_rhs", Attr::bool(transposed));
    Some(())
}

fn add_hint(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    if op.attrs.get("transpose_lhs_hint").is_none() {
        op.attrs.set("transpose_lhs_hint", Attr::bool(false));
    }
    Some(())
}

fn drop_hint(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    op.attrs.remove("transpose_lhs_hint");
    Some(())
}
