//! Sums of products: `dot_general` and the convolutions.

use super::elementwise::keywords;
use super::numbers::PADDING;
use super::types::*;
use super::{Record, RecordKind, syntax};
use crate::decl::{AttrKind, OpDef, op};
use crate::{Attr, DYNAMIC, Op, Type};

pub(super) const PRECISION: AttrKind = keywords("precision", &["DEFAULT", "HIGH", "HIGHEST"]);
const PRECISIONS: AttrKind = AttrKind::Such("an array of precisions", |attr| {
    attr.as_array().is_some_and(|items| items.iter().all(|item| PRECISION.allows(item)))
});

/// An entry of `precision_config`.
pub fn precision(keyword: &str) -> Option<Attr> {
    PRECISION.encode_keyword(keyword)
}

pub(super) fn product() -> OpDef {
    op().operand("lhs", TENSOR)
        .operand("rhs", TENSOR)
        .result("result", TENSOR)
        .optional_attr("precision_config", PRECISIONS)
}

const TWO_PRECISIONS: &str = "`precision_config` has two entries, if it has any";
const ONE_ELEMENT_TYPE: &str = "the operands have one element type";

fn has_two_precisions(op: &Op) -> Option<bool> {
    Some(matches!(op.attr("precision_config")?.as_array()?.len(), 0 | 2))
}

/// The lists are the batching dimensions of `lhs` and `rhs`, then their contracting ones.
fn dot(op: &Op, test: impl FnOnce(&[Vec<i64>; 4], &[i64], &[i64]) -> bool) -> Option<bool> {
    Some(test(&Record::of(op)?, dims(op, "lhs")?, dims(op, "rhs")?))
}

fn algorithm_has_some(op: &Op, field: &str) -> Option<bool> {
    let mut fields = op.attr("algorithm")?.body()?.split(',').filter_map(|field| field.split_once('='));
    Some(fields.find(|(name, _)| name.trim() == field)?.1.trim().parse::<i64>().ok()? > 0)
}

pub(super) fn dot_general() -> OpDef {
    product()
        .attr("dot_dimension_numbers", AttrKind::Such("a #stablehlo.dot", |attr| RecordKind::Dot.holds(attr)))
        .optional_attr("algorithm", AttrKind::Such("a #stablehlo.dot_algorithm", |attr| attr.body().is_some()))
        .custom_syntax(syntax::dot_general)
        .rule("C1", "both sides have equally many batching dimensions", |op, _| {
            dot(op, |n, _, _| n[0].len() == n[1].len())
        })
        .rule("C2", "both sides have equally many contracting dimensions", |op, _| {
            dot(op, |n, _, _| n[2].len() == n[3].len())
        })
        .rule("C3", "no dimension of `lhs` is listed twice", |op, _| {
            dot(op, |n, _, _| is_unique(&[&n[0][..], &n[2]].concat()))
        })
        .rule("C4", "no dimension of `rhs` is listed twice", |op, _| {
            dot(op, |n, _, _| is_unique(&[&n[1][..], &n[3]].concat()))
        })
        .rule("C5", "`lhs` has its batching dimensions", |op, _| dot(op, |n, lhs, _| are_below(&n[0], lhs.len())))
        .rule("C6", "`lhs` has its contracting dimensions", |op, _| dot(op, |n, lhs, _| are_below(&n[2], lhs.len())))
        .rule("C7", "`rhs` has its batching dimensions", |op, _| dot(op, |n, _, rhs| are_below(&n[1], rhs.len())))
        .rule("C8", "`rhs` has its contracting dimensions", |op, _| dot(op, |n, _, rhs| are_below(&n[3], rhs.len())))
        .rule("C11", TWO_PRECISIONS, |op, _| has_two_precisions(op))
        .rule("C13", ONE_ELEMENT_TYPE, |op, _| same_elem(op, &["lhs", "rhs"]))
        .rule("C21", "with an algorithm, the precisions are DEFAULT", |op, _| {
            let precisions = op.attr("algorithm").and(op.attr("precision_config"))?.as_array()?;
            Some(precisions.iter().all(|entry| PRECISION.decode_keyword(entry) == Some("DEFAULT")))
        })
        .rule("C22", "`lhs_component_count` is positive", |op, _| algorithm_has_some(op, "lhs_component_count"))
        .rule("C23", "`rhs_component_count` is positive", |op, _| algorithm_has_some(op, "rhs_component_count"))
        .rule("C24", "`num_primitive_operations` is positive", |op, _| {
            algorithm_has_some(op, "num_primitive_operations")
        })
        .then_rule("C9", "both sides have the same batching sizes", |op, _| {
            dot(op, |n, lhs, rhs| sizes_pair_up((lhs, &n[0]), (rhs, &n[1])))
        })
        .rule("C10", "both sides have the same contracting sizes", |op, _| {
            dot(op, |n, lhs, rhs| sizes_pair_up((lhs, &n[2]), (rhs, &n[3])))
        })
        .then_rule("C12", "the result has the batching sizes, then the free ones of `lhs` and of `rhs`", |op, _| {
            has_inferred_shape(op)
        })
}

fn is_per_spatial_dim(op: &Op, list: &str) -> Option<bool> {
    Some(op.ints(list)?.len() + 2 == rank(op, "lhs")?)
}

fn has_spatial_dims(op: &Op, side: usize) -> Option<bool> {
    Some(Record::layouts(op)?[side].len() == rank(op, "lhs")?)
}

fn has_distinct_dims(op: &Op, side: usize) -> Option<bool> {
    let layout = &Record::layouts(op)?[side];
    Some(is_unique(layout) && are_below(layout, rank(op, "lhs")?))
}

/// The static size of one of an operand's two lettered dimensions.
fn lettered(op: &Op, side: usize, letter: usize) -> Option<i64> {
    at(op.operands[side].ty.dims()?, Record::layouts(op)?[side][letter]).filter(|&size| size != DYNAMIC)
}

fn splits(op: &Op, side: usize, letter: usize, groups: &str) -> Option<bool> {
    Some(lettered(op, side, letter)?.checked_rem(op.int(groups)?)? == 0)
}

fn convolves(def: OpDef) -> OpDef {
    def.optional_attr("window_strides", AttrKind::I64S)
        .optional_attr("lhs_dilation", AttrKind::I64S)
        .optional_attr("rhs_dilation", AttrKind::I64S)
        .optional_attr("window_reversal", AttrKind::List(Type::I1))
        .attr("dimension_numbers", AttrKind::Such("a #stablehlo.conv", |attr| RecordKind::Conv.holds(attr)))
        .attr("feature_group_count", AttrKind::I64)
        .attr("batch_group_count", AttrKind::I64)
        .rule("C1", "the operands have one rank", |op, _| Some(rank(op, "lhs")? == rank(op, "rhs")?))
        .then_rule("C2", "there is a stride for each spatial dimension", |op, _| {
            is_per_spatial_dim(op, "window_strides")
        })
        .rule("C3", "the strides are positive", |op, _| is_positive(op, "window_strides"))
        .rule("C4", "`padding` has a pair for each spatial dimension", |op, _| {
            let padding = op.ty("padding").or_else(|| op.attr("padding")?.ty())?;
            Some(padding.dims()? == [rank(op, "lhs")? as i64 - 2, 2])
        })
        .rule("C5", "`lhs_dilation` has an entry for each spatial dimension", |op, _| {
            is_per_spatial_dim(op, "lhs_dilation")
        })
        .rule("C6", "`lhs_dilation` is positive", |op, _| is_positive(op, "lhs_dilation"))
        .rule("C7", "`rhs_dilation` has an entry for each spatial dimension", |op, _| {
            is_per_spatial_dim(op, "rhs_dilation")
        })
        .rule("C8", "`rhs_dilation` is positive", |op, _| is_positive(op, "rhs_dilation"))
        .rule("C9", "`window_reversal` has an entry for each spatial dimension", |op, _| {
            is_per_spatial_dim(op, "window_reversal")
        })
        .rule("C12", "all but two of the input's dimensions are spatial", |op, _| has_spatial_dims(op, 0))
        .rule("C13", "the input's dimension numbers are distinct dimensions", |op, _| has_distinct_dims(op, 0))
        .rule("C17", "all but two of the kernel's dimensions are spatial", |op, _| has_spatial_dims(op, 1))
        .rule("C18", "the kernel's dimension numbers are distinct dimensions", |op, _| has_distinct_dims(op, 1))
        .rule("C19", "all but two of the output's dimensions are spatial", |op, _| has_spatial_dims(op, 2))
        .rule("C20", "the output's dimension numbers are distinct dimensions", |op, _| has_distinct_dims(op, 2))
        .rule("C21", "`feature_group_count` is positive", |op, _| Some(op.int("feature_group_count")? > 0))
        .rule("C22", "`batch_group_count` is positive", |op, _| Some(op.int("batch_group_count")? > 0))
        .rule("C24", TWO_PRECISIONS, |op, _| has_two_precisions(op))
        .rule("C26", "the result has the operands' rank", |op, _| Some(rank(op, "result")? == rank(op, "lhs")?))
        // The specification asks the same of the result, but its own tests and JAX's `preferred_element_type` widen it.
        .rule("C27", ONE_ELEMENT_TYPE, |op, _| same_elem(op, &["lhs", "rhs"]))
        .then_rule("C10", "`batch_group_count` divides the input's batch size", |op, _| {
            splits(op, 0, 0, "batch_group_count")
        })
        .rule("C11", "`feature_group_count` divides the input's features", |op, _| {
            splits(op, 0, 1, "feature_group_count")
        })
        .rule("C14", "the kernel has as many input features as one group of the input", |op, _| {
            Some(lettered(op, 1, 0)? == lettered(op, 0, 1)? / op.int("feature_group_count")?)
        })
        .rule("C15", "`batch_group_count` divides the kernel's output features", |op, _| {
            splits(op, 1, 1, "batch_group_count")
        })
        .rule("C16", "`feature_group_count` divides the kernel's output features", |op, _| {
            splits(op, 1, 1, "feature_group_count")
        })
        .rule("C23", "one of the group counts is 1", |op, _| {
            Some(op.int("feature_group_count")? == 1 || op.int("batch_group_count")? == 1)
        })
        .then_rule(
            "C25",
            "the result has one group's batch size, the kernel's features, and an entry for each window",
            |op, _| has_inferred_shape(op),
        )
}

pub(super) fn convolution() -> OpDef {
    convolves(product().optional_attr("padding", PADDING)).custom_syntax(syntax::convolution)
}

pub(super) fn dynamic_conv() -> OpDef {
    let padding = INTEGERS
        .such_that("of two static dimensions", |ty| is_element(ty.elem()) && matches!(ty.dims(), Some([(0..), (0..)])));
    convolves(product().operand("padding", padding))
}
