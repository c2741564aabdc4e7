//! Ops that are on their way out of StableHLO, and not in its specification. Exporters still write them.

use super::Stablehlo::*;
use super::types::{TENSOR, dims, rank};
use super::{Record, RecordKind, products, syntax};
use crate::decl::{AttrKind, OpDef, op};
use crate::{Attr, Op, OpName, verify_op};

/// The op of the specification that a `dot` or a `broadcast` is short for.
pub fn general_form(op: &Op) -> Option<Op> {
    let named = |kind: super::Stablehlo| Op { name: OpName::Known(kind.into()), ..op.clone() };
    if op.is(Dot) {
        let last = rank(op, "lhs")? as i64 - 1;
        let numbers = Record { kind: RecordKind::Dot, fields: vec![vec![], vec![], vec![last], vec![0]] };
        return Some(named(DotGeneral).with_attr("dot_dimension_numbers", numbers.to_attr()));
    }
    if !op.is(Broadcast) {
        return None;
    }
    let added = op.ints("broadcast_sizes")?;
    let sizes = [&added[..], dims(op, "operand")?].concat();
    let kept: Vec<i64> = (added.len() as i64..sizes.len() as i64).collect();
    let mut general = named(BroadcastInDim).with_attr("broadcast_dimensions", Attr::i64s(&kept));
    general.results[0].ty = op.results[0].ty.with_dims(&sizes);
    Some(general)
}

pub(super) fn dot() -> OpDef {
    products::product().custom_syntax(syntax::dot_general).rule(
        "product",
        "it is the `dot_general` of the last dimension of `lhs` with the first of `rhs`",
        |op, scope| Some(verify_op(&general_form(op)?, scope).is_empty()),
    )
}

pub(super) fn broadcast() -> OpDef {
    op().operand("operand", TENSOR)
        .result("result", TENSOR)
        .attr("broadcast_sizes", AttrKind::I64S)
        .syntax("$operand , sizes = $broadcast_sizes attrs : signature")
        .rule("result", "the result has the operand's elements, and its shape after `broadcast_sizes`", |op, _| {
            let sizes = [&op.ints("broadcast_sizes")?[..], dims(op, "operand")?].concat();
            Some(super::types::same_elem(op, &["operand", "result"])? && super::types::fit(&sizes, dims(op, "result")?))
        })
}
