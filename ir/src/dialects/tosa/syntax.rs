//! The custom syntax of `tosa` ops.

use crate::decl::Syntax;
use crate::dialects::scf::Scf;
use crate::parse::{Parser, Result};
use crate::{Op, Type};

/// Takes any number of operands, because older releases have attributes in place of some.
pub(super) fn plain(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands = parser.operands()?;
    parser.attr_dict(op)?;
    parser.expect(":")?;
    parser.functional_type(&mut op.operands)
}

pub(super) fn conditional(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands.push(parser.operand()?);
    // The names given here bind nothing: each region declares its own arguments.
    if parser.peek("(") {
        op.operands.extend(parser.assignments()?.1);
    }
    if parser.eat(":") {
        let (at, mut types) = (parser.offset(), vec![parser.ty()?]);
        if parser.peek("(") {
            types.extend(parser.list("(", ")", Parser::ty)?);
        }
        parser.bind(&mut op.operands, &types, at)?;
    }
    let results = parser.arrow_types()?;
    op.regions.push(parser.region(Vec::new())?);
    op.regions.push(if parser.eat("else") { parser.region(Vec::new())? } else { Default::default() });
    parser.attr_dict(op).map(|()| results)
}

/// It is written as `scf.while` is.
pub(super) fn while_loop(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    match Scf::While.def().syntax {
        Syntax::Custom(parse) => parse(parser, op),
        _ => parser.expected("the generic form"),
    }
}
