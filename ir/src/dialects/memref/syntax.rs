//! The custom syntax of the `memref` ops that a format cannot describe.

use crate::affine::AffineMap;
use crate::parse::{Parser, Result};
use crate::{Attr, Op, Type};

pub(super) fn global(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    if parser.peek("\"") {
        op.attrs.set("sym_visibility", Attr::str(&parser.string()?));
    }
    if parser.eat("constant") {
        op.attrs.set("constant", Attr::Unit);
    }
    op.attrs.set("sym_name", Attr::str(&parser.symbol()?));
    parser.expect(":")?;
    let ty = parser.ty()?;
    if parser.eat("=") {
        let value = if parser.eat("uninitialized") { Attr::Unit } else { contents(parser, super::tensor_of(&ty))? };
        op.attrs.set("initial_value", value);
    }
    op.attrs.set("type", Attr::Type(ty));
    parser.attr_dict(op).map(|()| Vec::new())
}

/// A shaped constant whose type is left out.
fn contents(parser: &mut Parser<'_>, ty: Type) -> Result<Attr> {
    let at = parser.offset();
    let text = format!("{}{} : {ty}", parser.word()?, parser.group_text()?);
    crate::parse_attr(&text).or_else(|error| parser.error_at(at, error.message))
}

pub(super) fn alloca_scope(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let results = parser.arrow_types()?;
    op.regions.push(parser.region(Vec::new())?);
    parser.attr_dict(op).map(|()| results)
}

/// `source : type -> result types`, whose results fall into several groups.
pub(super) fn strided_metadata(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands = parser.typed_operands()?;
    parser.expect("->")?;
    let results = parser.types()?;
    parser.attr_dict(op).map(|()| results)
}

pub(super) fn transpose(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands.push(parser.operand()?);
    let dims = parser.list("(", ")", Parser::word)?;
    parser.expect("->")?;
    let order = parser.list("(", ")", |parser| match dims.iter().position(|dim| *dim == parser.peek_word()) {
        Some(position) => parser.word().map(|_| position),
        None => parser.expected("a dimension"),
    })?;
    op.attrs.set("permutation", AffineMap::projection(dims.len(), order).into());
    parser.attr_dict(op)?;
    parser.expect(":")?;
    let (at, source) = (parser.offset(), parser.ty()?);
    parser.bind(&mut op.operands, &[source], at)?;
    parser.expect("to")?;
    Ok(vec![parser.ty()?])
}

pub(super) fn prefetch(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    fn either(parser: &mut Parser<'_>, yes: &str, no: &str) -> Result<Attr> {
        parser.expect(",")?;
        if parser.eat(yes) { Ok(Attr::bool(true)) } else { parser.expect(no).map(|()| Attr::bool(false)) }
    }
    op.operands.push(parser.operand()?);
    op.operands.extend(parser.list("[", "]", Parser::operand)?);
    op.attrs.set("isWrite", either(parser, "write", "read")?);
    [",", "locality", "<"].iter().try_for_each(|token| parser.expect(token))?;
    op.attrs.set("localityHint", Attr::i32(parser.integer()?));
    parser.expect(">")?;
    op.attrs.set("isDataCache", either(parser, "data", "instr")?);
    parser.attr_dict(op)?;
    parser.expect(":")?;
    let (at, ty) = (parser.offset(), parser.ty()?);
    parser.bind(&mut op.operands[..1], &[ty], at).map(|()| Vec::new())
}
