//! Ops that work on each element by itself.

use super::syntax;
use super::types::{
    BOOLS, FLOATS, INEXACT, TENSOR, dims, fit, part_type, rank, same_elem, same_shape, same_type, tensors,
};
use crate::decl::{AttrKind, EnumForm, OpDef, TypeSet, elems, op, shapes};
use crate::dialects::quant::Quantized;
use crate::{Op, Type};

pub const DIRECTIONS: &[&str] = &["EQ", "NE", "GE", "GT", "LE", "LT"];

pub(super) const fn keywords(prefix: &'static str, keywords: &'static [&'static str]) -> AttrKind {
    AttrKind::Enum(EnumForm::Dialect { name: "stablehlo", prefix }, keywords)
}

fn one_operand(from: TypeSet, to: TypeSet) -> OpDef {
    op().operand("operand", from).result("result", to).elementwise().syntax("$operand attrs : uniform")
}

fn keeps_type(def: OpDef) -> OpDef {
    def.rule("C1", "the operand and the result have one type", |op, _| same_type(op, &["operand", "result"]))
}

fn keeps_shape(def: OpDef) -> OpDef {
    def.rule("C1", "the operand and the result have one shape", |op, _| same_shape(op, &["operand", "result"]))
}

pub(super) fn unary(types: TypeSet) -> OpDef {
    keeps_type(one_operand(types, types)).family("unary")
}

/// A function that may be asked for an accuracy. A tolerance of its own could be wider than the interpreter's.
pub(super) fn approximate() -> OpDef {
    unary(INEXACT).tolerates_if("result_accuracy", |accuracy| {
        let asks_no_less = |field: &str| {
            let value = field.split_once('=').map_or("", |(_, value)| value.trim());
            value.ends_with("<DEFAULT>") || value.ends_with("<HIGHEST>") || value.parse() == Ok(0.0)
        };
        accuracy.body().is_some_and(|body| body.split(',').all(asks_no_less))
    })
}

/// An op that turns a complex number into a real one.
pub(super) fn part(types: TypeSet) -> OpDef {
    keeps_shape(one_operand(types, types)).rule(
        "C2",
        "the result has the operand's element type, or that of its parts",
        |op, _| Some(part_type(op.ty("operand")?) == *op.ty("result")?.elem()),
    )
}

pub(super) fn complex() -> OpDef {
    op().operand("lhs", FLOATS)
        .operand("rhs", FLOATS)
        .result("result", tensors(elems::COMPLEX))
        .elementwise()
        .custom_syntax(syntax::complex)
        .rule("C1", "the operands have one type", |op, _| same_type(op, &["lhs", "rhs"]))
        .rule("C2", "the result has the shape of `lhs`", |op, _| same_shape(op, &["lhs", "result"]))
        .rule("C3", "the result's parts have the element type of `lhs`", |op, _| {
            Some(op.ty("result")?.complex() == op.ty("lhs")?.float())
        })
}

const QUANTIZED: TypeSet = TypeSet::new(shapes::RANKED_TENSOR, elems::QUANTIZED);

fn keeps_expressed_type(def: OpDef) -> OpDef {
    keeps_shape(def).rule("C2", "the operand and the result express one float type", |op, _| {
        let expressed = |ty: &Type| ty.float().or_else(|| Some(Quantized::of(ty)?.expressed));
        Some(expressed(op.ty("operand")?)? == expressed(op.ty("result")?)?)
    })
}

pub(super) fn uniform_quantize() -> OpDef {
    keeps_expressed_type(one_operand(TypeSet::new(shapes::RANKED_TENSOR, elems::FLOAT | elems::QUANTIZED), QUANTIZED))
}

pub(super) fn uniform_dequantize() -> OpDef {
    keeps_expressed_type(one_operand(QUANTIZED, FLOATS))
}

pub(super) fn is_finite() -> OpDef {
    keeps_shape(one_operand(FLOATS, BOOLS))
}

pub(super) fn convert() -> OpDef {
    keeps_shape(one_operand(TENSOR, TENSOR))
}

pub(super) fn reduce_precision() -> OpDef {
    keeps_type(one_operand(FLOATS, FLOATS))
        .attr("exponent_bits", AttrKind::I32)
        .attr("mantissa_bits", AttrKind::I32)
        .custom_syntax(syntax::reduce_precision)
        .rule("C2", "`exponent_bits` is at least 1", |op, _| Some(op.int("exponent_bits")? >= 1))
        .rule("C3", "`mantissa_bits` is not negative", |op, _| Some(op.int("mantissa_bits")? >= 0))
}

pub(super) fn bitcast_convert() -> OpDef {
    let says = "the shapes are the same, but for a last dimension in which the narrower elements make up a wider one";
    op().operand("operand", TENSOR)
        .result("result", TENSOR)
        .syntax("$operand attrs : signature")
        .rule("C1", says, |op, _| {
            let mut types = [op.ty("operand")?, op.ty("result")?];
            types.sort_by_key(|ty| ty.stored_width());
            let (narrow, wide) = (types[0].stored_width()?, types[1].stored_width()?);
            let parts = i64::from(wide / narrow);
            let last = if parts > 1 { std::slice::from_ref(&parts) } else { &[] };
            Some(wide % narrow == 0 && fit(types[0].dims()?, &[types[1].dims()?, last].concat()))
        })
        .rule("C2", "if the operand or the result is complex, both are", |op, _| {
            Some(op.ty("operand")?.complex().is_some() == op.ty("result")?.complex().is_some())
        })
}

pub(super) fn binary(types: TypeSet) -> OpDef {
    op().operand("lhs", types)
        .operand("rhs", types)
        .result("result", types)
        .elementwise()
        .family("binary")
        .syntax("$lhs , $rhs attrs : uniform")
        .rule("C1", "the operands and the result have one type", |op, _| same_type(op, &["lhs", "rhs", "result"]))
}

pub(super) fn fma() -> OpDef {
    let def = ["a", "b", "c"].into_iter().fold(op(), |def, name| def.operand(name, FLOATS));
    def.result("result", FLOATS).elementwise().syntax("$a , $b , $c attrs : uniform").rule(
        "C1",
        "the operands and the result have one type",
        |op, _| same_type(op, &["a", "b", "c", "result"]),
    )
}

pub(super) fn compare() -> OpDef {
    let orders = keywords("comparison_type", &["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"]);
    op().operand("lhs", TENSOR)
        .operand("rhs", TENSOR)
        .result("result", BOOLS)
        .attr("comparison_direction", keywords("comparison_direction", DIRECTIONS))
        .default_keyword("compare_type", orders, "NOTYPE")
        .elementwise()
        .syntax("$comparison_direction , $lhs , $rhs (? , $compare_type ?) attrs : signature")
        .rule("C1", "the operands have one element type", |op, _| same_elem(op, &["lhs", "rhs"]))
        .rule("C2", "the operands and the result have one shape", |op, _| same_shape(op, &["lhs", "rhs", "result"]))
        .rule("C3", "`compare_type` suits the element type", |op, _| {
            let (order, elem) = (op.keyword("compare_type").filter(|&order| order != "NOTYPE")?, op.ty("lhs")?.elem());
            Some(match elem {
                Type::Float(_) => matches!(order, "FLOAT" | "TOTALORDER"),
                Type::Complex(_) => order == "FLOAT",
                _ if elem.is_unsigned() || *elem == Type::I1 => order == "UNSIGNED",
                _ => order == "SIGNED",
            })
        })
}

fn is_scalar_or_like(op: &Op, group: &str, model: &str) -> Option<bool> {
    Some(rank(op, group)? == 0 || fit(dims(op, group)?, dims(op, model)?))
}

pub(super) fn select() -> OpDef {
    op().operand("pred", BOOLS)
        .operand("on_true", TENSOR)
        .operand("on_false", TENSOR)
        .result("result", TENSOR)
        .custom_syntax(syntax::select)
        .rule("C1", "`pred` has rank 0 or the shape of `on_true`", |op, _| is_scalar_or_like(op, "pred", "on_true"))
        .rule("C2", "both choices and the result have one type", |op, _| {
            same_type(op, &["on_true", "on_false", "result"])
        })
}

pub(super) fn clamp() -> OpDef {
    op().operand("min", TENSOR)
        .operand("operand", TENSOR)
        .operand("max", TENSOR)
        .result("result", TENSOR)
        .syntax("$min , $operand , $max attrs : uniform")
        .rule("C1", "`min` has rank 0 or the operand's shape", |op, _| is_scalar_or_like(op, "min", "operand"))
        .rule("C2", "`max` has rank 0 or the operand's shape", |op, _| is_scalar_or_like(op, "max", "operand"))
        .rule("C3", "the operands have one element type", |op, _| same_elem(op, &["min", "operand", "max"]))
        .rule("C4", "the result has the type of `operand`", |op, _| same_type(op, &["operand", "result"]))
}
