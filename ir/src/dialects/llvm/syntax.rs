//! The custom syntax of the ops that compute on values, for files that no compiler is at hand to read. What it gives is
//! fit to be run, but a compiler would not take it back.

use super::{Llvm, OVERFLOW_FLAGS, structure, types};
use crate::decl::CustomSyntax;
use crate::dialects::func::parse_function;
use crate::dialects::unverified::llvm::parse_linkage;
use crate::parse::{Parser, Result};
use crate::{Attr, Op, Type};

pub(crate) fn syntax(kind: Llvm) -> CustomSyntax {
    use Llvm::*;
    match kind {
        Func => function,
        Return => |parser, op| parser.typed_operands().map(|operands| op.operands = operands).map(|()| Vec::new()),
        Call => |parser, op| {
            op.attrs.set("callee", Attr::Symbol(parser.symbol()?.into()));
            intrinsic(parser, op)
        },
        AddressOf => |parser, op| {
            op.attrs.set("global_name", Attr::Symbol(parser.symbol()?.into()));
            stated_types(parser, op)
        },
        Constant => |parser, op| {
            parser.expect("(")?;
            op.attrs.set("value", parser.attr()?);
            parser.expect(")")?;
            stated_types(parser, op)
        },
        Poison | Undef | Zero => stated_types,
        ICmp | FCmp => comparison,
        InsertValue | ExtractValue => member,
        InsertElement | ExtractElement => element,
        ShuffleVector => shuffle,
        _ if kind.name().starts_with("llvm.intr.") => intrinsic,
        _ => instruction,
    }
}

fn function(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    parse_linkage(parser, op);
    parse_function(parser, op)?;
    if let Some(signature) = crate::signature(op) {
        let [inputs, results] =
            [&signature.inputs, &signature.results].map(|types| types.iter().map(structure).collect());
        op.attrs.set("function_type", Attr::Type(Type::function(inputs, results)));
    }
    Ok(Vec::new())
}

/// `{..} : types`.
fn stated_types(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    parser.attr_dict(op)?;
    parser.expect(":")?;
    parser.types()
}

/// `(%a, %b) : (types) -> type`.
fn intrinsic(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands = parser.list("(", ")", Parser::operand)?;
    parser.attr_dict(op)?;
    parser.expect(":")?;
    parser.functional_type(&mut op.operands)
}

/// `exact %a, %b overflow<nsw> : types`, or with `to type` at the end. The last type is the result's.
fn instruction(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    for (keyword, flag) in [("exact", "isExact"), ("disjoint", "isDisjoint"), ("nneg", "nonNeg")] {
        if parser.eat(keyword) {
            op.attrs.set(flag, Attr::Unit);
        }
    }
    op.operands = parser.operands()?;
    if parser.eat("overflow") {
        let flags = parser.list("<", ">", Parser::word)?;
        let bits = OVERFLOW_FLAGS.iter().enumerate().map(|(bit, flag)| i64::from(flags.contains(flag)) << bit);
        op.attrs.set("overflowFlags", Attr::i32(bits.sum()));
    }
    let mut types = stated_types(parser, op)?;
    if parser.eat("to") {
        types.push(parser.ty()?);
    }
    Ok(types.pop().into_iter().collect())
}

/// `"slt" %a, %b : type`.
fn comparison(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    *op = op.clone().with_keyword("predicate", &parser.string()?);
    Ok(instruction(parser, op)?.iter().map(|ty| ty.with_elem(Type::I1)).collect())
}

/// `%value, %container[0, 1] : type`, or the same without a value.
fn member(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands = parser.operands()?;
    op.operands.reverse();
    let position = parser.list("[", "]", Parser::integer)?;
    op.attrs.set("position", Attr::i64s(&position));
    let containers = stated_types(parser, op)?;
    if op.is(Llvm::InsertValue) {
        return Ok(containers);
    }
    Ok(containers.iter().filter_map(|container| types::written_member(container, &position)).collect())
}

/// `%value, %vector[%i : i32] : type`, or the same without a value.
fn element(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands = parser.operands()?;
    op.operands.reverse();
    parser.expect("[")?;
    op.operands.extend(parser.typed_operands()?);
    parser.expect("]")?;
    let vectors = stated_types(parser, op)?;
    Ok(if op.is(Llvm::InsertElement) { vectors } else { vectors.iter().map(|ty| ty.elem().clone()).collect() })
}

/// `%a, %b [0, 2] : type`.
fn shuffle(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands = parser.operands()?;
    let mask = parser.list("[", "]", Parser::integer)?;
    op.attrs.set("mask", Attr::i32s(&mask));
    Ok(stated_types(parser, op)?.iter().map(|ty| ty.with_dims(&[mask.len() as i64])).collect())
}
