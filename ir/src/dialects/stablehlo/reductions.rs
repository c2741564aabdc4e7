//! Ops whose regions work on single elements.

use super::numbers::PADDING;
use super::types::*;
use super::{Axis, syntax};
use crate::decl::{AttrKind, OpDef, op};
use crate::{Attr, Op, Type};

const COUNTS: &str = "there is an input, and an initial value and a result for each";
const ONE_SHAPE: &str = "the inputs have one shape";
const INITIAL_ELEMENTS: &str = "each initial value has its input's element type";
const BODY: &str = "`body` combines two of each input's elements, which it may promote";
const RESULT_ELEMENTS: &str = "the results have the elements that `body` returns";
const SOME_INPUT: &str = "there is an input";

fn has_counts(op: &Op) -> Option<bool> {
    Some(!op.results.is_empty() && op.results.len() == op.group("inputs").len())
}

fn has_initial_elements(op: &Op) -> Option<bool> {
    Some(elems_of(op.group("inputs")) == elems_of(op.group("init_values")))
}

fn reduces() -> OpDef {
    op().operands("inputs", TENSOR).operands("init_values", SCALAR).results("results", TENSOR).function("body")
}

pub(super) fn reduce() -> OpDef {
    reduces()
        .attr("dimensions", AttrKind::I64S)
        .custom_syntax(syntax::reduce)
        .rule("C3", COUNTS, |op, _| has_counts(op))
        .then_rule("C1", ONE_SHAPE, |op, _| same_shape(op, &["inputs"]))
        .rule("C2", INITIAL_ELEMENTS, |op, _| has_initial_elements(op))
        .rule("C4", "`dimensions` are dimensions of the inputs", |op, _| {
            Some(are_below(&op.ints("dimensions")?, rank(op, "inputs")?))
        })
        .rule("C5", "`dimensions` has no entry twice", |op, _| Some(is_unique(&op.ints("dimensions")?)))
        .rule("C6", BODY, |op, _| combines(op, 0, op.group("inputs")))
        .then_rule("C7", "the results have the inputs' shape without `dimensions`", |op, _| {
            Some(has_inferred_shape(op)? && same_shape(op, &["results"])?)
        })
        .rule("C8", RESULT_ELEMENTS, |op, _| gives_returned(op, 0))
}

/// The window's attributes, and their five rules under these numbers.
fn slides(def: OpDef, [sizes, positive, strides, moving, padding]: [&'static str; 5]) -> OpDef {
    def.optional_attr("window_strides", AttrKind::I64S)
        .optional_attr("padding", PADDING)
        .rule(sizes, "`window_dimensions` has an entry for each dimension", |op, _| is_per_dim(op, "window_dimensions"))
        .rule(positive, "`window_dimensions` is positive", |op, _| is_positive(op, "window_dimensions"))
        .rule(strides, "there is a stride for each dimension", |op, _| is_per_dim(op, "window_strides"))
        .rule(moving, "the strides are positive", |op, _| is_positive(op, "window_strides"))
        .rule(padding, "`padding` has a pair for each dimension", |op, _| {
            Some(op.attr("padding")?.ty()?.dims()? == [op.operands.first()?.ty.rank()? as i64, 2])
        })
}

pub(super) fn reduce_window() -> OpDef {
    let def = reduces()
        .attr("window_dimensions", AttrKind::I64S)
        .optional_attr("base_dilations", AttrKind::I64S)
        .optional_attr("window_dilations", AttrKind::I64S)
        .rule("C1", COUNTS, |op, _| has_counts(op))
        .then_rule("C2", ONE_SHAPE, |op, _| same_shape(op, &["inputs"]))
        .rule("C3", INITIAL_ELEMENTS, |op, _| has_initial_elements(op));
    slides(def, ["C4", "C5", "C6", "C7", "C12"])
        .rule("C8", "`base_dilations` has an entry for each dimension", |op, _| is_per_dim(op, "base_dilations"))
        .rule("C9", "`base_dilations` is positive", |op, _| is_positive(op, "base_dilations"))
        .rule("C10", "`window_dilations` has an entry for each dimension", |op, _| is_per_dim(op, "window_dilations"))
        .rule("C11", "`window_dilations` is positive", |op, _| is_positive(op, "window_dilations"))
        .rule("C13", BODY, |op, _| combines(op, 0, op.group("inputs")))
        .rule("C14", "the results have one shape", |op, _| same_shape(op, &["results"]))
        .then_rule("C15", "the results have an entry for each window", |op, _| has_inferred_shape(op))
        .rule("C16", RESULT_ELEMENTS, |op, _| gives_returned(op, 0))
}

/// Whether a region takes tensors of rank 0 with these elements, and returns one with `result`.
fn takes_elements(op: &Op, elems: &[&Type], result: &Type) -> Option<bool> {
    Some(are_scalars(&op.block(0)?.args, elems) && are_scalars(returned(op, 0)?, &[result]))
}

pub(super) fn select_and_scatter() -> OpDef {
    let def = op()
        .operand("operand", TENSOR)
        .operand("source", TENSOR)
        .operand("init_value", SCALAR)
        .result("result", TENSOR)
        .optional_attr("window_dimensions", AttrKind::I64S)
        .function("select")
        .function("scatter")
        .rule("C1", "`source` has the operand's element type", |op, _| same_elem(op, &["operand", "source"]))
        .rule("C3", "`init_value` has the operand's element type", |op, _| same_elem(op, &["operand", "init_value"]));
    slides(def, ["C4", "C5", "C6", "C7", "C8"])
        .rule("C9", "`select` compares two of the operand's elements", |op, _| {
            takes_elements(op, &[op.ty("operand")?.elem(); 2], &Type::I1)
        })
        .rule("C10", "`scatter` combines two of the operand's elements, which it may promote", |op, _| {
            combines(op, 1, op.group("operand"))
        })
        .rule("C11", "the result has the operand's shape", |op, _| same_shape(op, &["operand", "result"]))
        .then_rule("C2", "`source` has an entry for each window", |op, _| {
            Some(fit(&super::window(op)?.iter().map(Axis::count).collect::<Vec<_>>(), dims(op, "source")?))
        })
        .rule("C12", "the result has the elements that `scatter` returns", |op, _| gives_returned(op, 1))
}

pub(super) fn map() -> OpDef {
    op().operands("inputs", TENSOR)
        .result("result", TENSOR)
        .attr("dimensions", AttrKind::I64S)
        .function("computation")
        .rule("C2", SOME_INPUT, |op, _| Some(!op.operands.is_empty()))
        .then_rule("C1", "the inputs and the result have one shape", |op, _| same_shape(op, &["inputs", "result"]))
        .rule("C3", "`dimensions` lists all dimensions in order", |op, _| {
            Some(op.ints("dimensions")?.into_iter().eq(0..rank(op, "inputs")? as i64))
        })
        .rule("C4", "`computation` takes an element of each input, and returns one of the result", |op, _| {
            takes_elements(op, &elems_of(&op.operands), op.ty("result")?.elem())
        })
}

pub(super) fn sort() -> OpDef {
    op().operands("inputs", TENSOR)
        .results("results", TENSOR)
        .default_attr("dimension", AttrKind::I64, Attr::i64(-1))
        .default_attr("is_stable", AttrKind::BOOL, Attr::bool(false))
        .function("comparator")
        .rule("C1", SOME_INPUT, |op, _| Some(!op.operands.is_empty()))
        .then_rule("C2", "the results have the inputs' types", |op, _| Some(alike(&op.operands, &op.results)))
        .rule("C4", "`dimension` is a dimension of the inputs, counted from either end", |op, _| {
            let rank = rank(op, "inputs")? as i64;
            Some((-rank..rank).contains(&op.int("dimension")?))
        })
        .rule("C5", "`comparator` takes two elements of each input, and returns a tensor<i1>", |op, _| {
            let pairs: Vec<&Type> = op.operands.iter().flat_map(|input| [input.ty.elem(); 2]).collect();
            takes_elements(op, &pairs, &Type::I1)
        })
        .then_rule("C3", "the inputs and the results have one shape", |op, _| same_shape(op, &["inputs", "results"]))
}
