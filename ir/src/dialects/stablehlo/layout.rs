//! Ops that make or move elements, and compute nothing.

use super::syntax;
use super::types::*;
use crate::decl::{AttrKind, OpDef, op};
use crate::{Attr, Op};

pub(super) const SAME_ELEMENTS: &str = "the result has the operand's element type";

pub(super) fn constant() -> OpDef {
    op().result("output", STATIC)
        .attr("value", AttrKind::ELEMENTS)
        .constant("value")
        .custom_syntax(syntax::constant)
        .rule("C1", "the result has the type of `value`", |op, _| {
            Some(compatible(op.attr("value").and_then(Attr::ty)?, op.ty("output")?))
        })
}

pub(super) fn iota() -> OpDef {
    let numbers = NUMBERS.such_that("with static sizes", |ty| STATIC.contains(ty));
    op().result("output", numbers)
        .attr("iota_dimension", AttrKind::I64)
        .syntax("dim = $iota_dimension attrs : type:output")
        .rule("C1", "`iota_dimension` is a dimension of the result", |op, _| {
            Some(are_below(&[op.int("iota_dimension")?], rank(op, "output")?))
        })
}

/// Adds the first constraint of most of these ops.
pub(super) fn keeps_elements(def: OpDef) -> OpDef {
    def.rule("C1", SAME_ELEMENTS, |op, _| same_elem(op, &["operand", "result"]))
}

pub(super) fn broadcasts(def: OpDef) -> OpDef {
    keeps_elements(def)
        .rule("C2", "`broadcast_dimensions` has an entry for each dimension of the operand", |op, _| {
            is_per_dim(op, "broadcast_dimensions")
        })
        .rule("C3", "`broadcast_dimensions` are dimensions of the result", |op, _| {
            Some(are_below(&op.ints("broadcast_dimensions")?, rank(op, "result")?))
        })
        .rule("C4", "`broadcast_dimensions` has no entry twice", |op, _| {
            Some(is_unique(&op.ints("broadcast_dimensions")?))
        })
        .then_rule("C5", "each size of the operand is 1, or that of its dimension in the result", |op, _| {
            let (result, targets) = (dims(op, "result")?, op.ints("broadcast_dimensions")?);
            let fits = |(&size, dim)| size == 1 || at(result, dim).is_some_and(|grown| size_fits(size, grown));
            Some(dims(op, "operand")?.iter().zip(targets).all(fits))
        })
}

pub(super) fn broadcast_in_dim() -> OpDef {
    let def = op().operand("operand", TENSOR).result("result", STATIC).attr("broadcast_dimensions", AttrKind::I64S);
    broadcasts(def.syntax("$operand , dims = $broadcast_dimensions attrs : signature"))
}

pub(super) fn concatenate() -> OpDef {
    op().operands("inputs", TENSOR)
        .result("result", TENSOR)
        .attr("dimension", AttrKind::I64)
        .syntax("$inputs (? , ?) dim = $dimension attrs : signature")
        .rule("C1", "the inputs have one element type", |op, _| same_elem(op, &["inputs"]))
        .rule("C3", "there is an input", |op, _| Some(!op.operands.is_empty()))
        .rule("C4", "`dimension` is a dimension of the first input", |op, _| {
            Some(are_below(&[op.int("dimension")?], rank(op, "inputs")?))
        })
        .rule("C5", "the result has the first input's element type", |op, _| {
            Some(op.ty("inputs")?.elem() == op.ty("result")?.elem())
        })
        .then_rule("C2", "the inputs have one shape, apart from `dimension`", |op, _| {
            Some(super::result_dims(op).is_some())
        })
        .then_rule("C6", "the result has the inputs' shape, with their sizes along `dimension` added up", |op, _| {
            has_inferred_shape(op)
        })
}

const ONE_INDEX_TYPE: &str = "the start indices have one type";

pub(super) fn dynamic_slice() -> OpDef {
    let def = op().operand("operand", TENSOR).operands("start_indices", SCALAR_INTEGER).result("result", TENSOR);
    keeps_elements(def.attr("slice_sizes", AttrKind::I64S))
        .syntax("$operand , $start_indices (? , ?) sizes = $slice_sizes attrs : signature")
        .rule("C2", "there is a start index and a slice size for each dimension", |op, _| {
            Some(is_per_dim(op, "slice_sizes")? && op.group("start_indices").len() == rank(op, "operand")?)
        })
        .rule("C3", ONE_INDEX_TYPE, |op, _| same_elem(op, &["start_indices"]))
        .then_rule("C4", "each slice size lies between 0 and the operand's", |op, _| slice_sizes_fit(op))
        .then_rule("C5", "the result's shape is `slice_sizes`", |op, _| has_inferred_shape(op))
}

pub(super) fn slice_sizes_fit(op: &Op) -> Option<bool> {
    Some(op.ints("slice_sizes")?.iter().zip(dims(op, "operand")?).all(|(&slice, &size)| up_to(slice, size)))
}

pub(super) fn dynamic_update_slice() -> OpDef {
    op().operand("operand", TENSOR)
        .operand("update", TENSOR)
        .operands("start_indices", SCALAR_INTEGER)
        .result("result", TENSOR)
        .syntax("$operand , $update (? , $start_indices ?) attrs : signature")
        .rule("C1", "the result has the operand's type", |op, _| same_type(op, &["operand", "result"]))
        .rule("C2", "the update has the operand's element type", |op, _| same_elem(op, &["operand", "update"]))
        .rule("C3", "the update has the operand's rank", |op, _| Some(rank(op, "update")? == rank(op, "operand")?))
        .rule("C4", "there is a start index for each dimension", |op, _| {
            Some(op.group("start_indices").len() == rank(op, "operand")?)
        })
        .rule("C5", ONE_INDEX_TYPE, |op, _| same_elem(op, &["start_indices"]))
        .then_rule("C6", "the update is no larger than the operand", |op, _| {
            let mut sizes = dims(op, "update")?.iter().zip(dims(op, "operand")?);
            Some(sizes.all(|(&update, &size)| up_to(update.max(0), size)))
        })
}

pub(super) fn get_dimension_size() -> OpDef {
    op().operand("operand", TENSOR)
        .result("result", SCALAR_I32)
        .attr("dimension", AttrKind::I64)
        .syntax("$operand , dim = $dimension attrs : signature")
        .rule("C1", "`dimension` is a dimension of the operand", |op, _| {
            Some(are_below(&[op.int("dimension")?], rank(op, "operand")?))
        })
}

pub(super) const PADDINGS: [&str; 3] = ["edge_padding_low", "edge_padding_high", "interior_padding"];
pub(super) const PADDINGS_PER_DIM: &str = "each padding has an entry for each dimension";
pub(super) const INTERIOR_NOT_NEGATIVE: &str = "`interior_padding` is not negative";
pub(super) const PADDED_SHAPE: &str = "the result has the operand's shape with the padding added";

pub(super) fn pads() -> OpDef {
    op().operand("operand", TENSOR).operand("padding_value", SCALAR).result("result", TENSOR).rule(
        "C1",
        "the operand, the padding value and the result have one element type",
        |op, _| same_elem(op, &["operand", "padding_value", "result"]),
    )
}

fn are_per_dim(op: &Op, lists: [&str; 3]) -> Option<bool> {
    Some(lists.iter().all(|list| is_per_dim(op, list) == Some(true)))
}

pub(super) fn pad() -> OpDef {
    let format = "$operand , $padding_value , low = $edge_padding_low , high = $edge_padding_high , \
                  interior = $interior_padding attrs : signature";
    PADDINGS
        .into_iter()
        .fold(pads(), |def, name| def.attr(name, AttrKind::I64S))
        .syntax(format)
        .rule("C2", PADDINGS_PER_DIM, |op, _| are_per_dim(op, PADDINGS))
        .rule("C3", INTERIOR_NOT_NEGATIVE, |op, _| Some(op.ints("interior_padding")?.iter().all(|&gap| gap >= 0)))
        .then_rule("C4", PADDED_SHAPE, |op, _| has_inferred_shape(op))
}

pub(super) fn reshapes(def: OpDef) -> OpDef {
    keeps_elements(def).rule("C2", "the result has as many elements as the operand", |op, _| {
        Some(op.ty("operand")?.element_count()? == op.ty("result")?.element_count()?)
    })
}

pub(super) fn reshape() -> OpDef {
    reshapes(op().operand("operand", TENSOR).result("result", STATIC).syntax("$operand attrs : signature"))
}

pub(super) fn reverse() -> OpDef {
    op().operand("operand", TENSOR)
        .result("result", TENSOR)
        .attr("dimensions", AttrKind::I64S)
        .syntax("$operand , dims = $dimensions attrs : uniform")
        .rule("C1", "the result has the operand's type", |op, _| same_type(op, &["operand", "result"]))
        .rule("C2", "`dimensions` has no entry twice", |op, _| Some(is_unique(&op.ints("dimensions")?)))
        .rule("C3", "`dimensions` are dimensions of the result", |op, _| {
            Some(are_below(&op.ints("dimensions")?, rank(op, "result")?))
        })
}

pub(super) const RANGES: [&str; 3] = ["start_indices", "limit_indices", "strides"];

pub(super) fn slice() -> OpDef {
    let def = keeps_elements(op().operand("operand", TENSOR).result("result", TENSOR));
    RANGES
        .into_iter()
        .fold(def, |def, name| def.attr(name, AttrKind::I64S))
        .custom_syntax(syntax::slice)
        .rule("C2", "there is a start, a limit and a stride for each dimension", |op, _| are_per_dim(op, RANGES))
        .rule("C4", "the strides are positive", |op, _| is_positive(op, "strides"))
        .then_rule("C3", "0 <= start <= limit <= size in each dimension", |op, _| {
            let ranges = op.ints("start_indices")?.into_iter().zip(op.ints("limit_indices")?);
            let fits = |((start, limit), &size)| (0..=limit).contains(&start) && up_to(limit, size);
            Some(ranges.zip(dims(op, "operand")?).all(fits))
        })
        .then_rule("C5", "each size of the result is (limit - start) / stride, rounded up", |op, _| {
            has_inferred_shape(op)
        })
}

pub(super) fn transpose() -> OpDef {
    keeps_elements(op().operand("operand", TENSOR).result("result", TENSOR).attr("permutation", AttrKind::I64S))
        .syntax("$operand , dims = $permutation attrs : signature")
        .rule("C2", "`permutation` has each dimension of the operand once", |op, _| {
            let order = op.ints("permutation")?;
            Some(is_per_dim(op, "permutation")? && is_unique(&order) && are_below(&order, order.len()))
        })
        .then_rule("C3", "the result has the operand's sizes in the order of `permutation`", |op, _| {
            has_inferred_shape(op)
        })
}
