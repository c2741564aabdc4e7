//! The custom syntax of `scf` ops.

use super::{FORALL_BOUNDS, Scf};
use crate::parse::{Parser, Result};
use crate::{Attr, Block, Op, Region, Type, types_of};

/// Ends most of these ops: a region, then attributes.
fn body<'a>(parser: &mut Parser<'a>, op: &mut Op, args: Vec<(&'a str, Type)>) -> Result<()> {
    op.regions.push(parser.region(args)?);
    parser.attr_dict(op)
}

/// `(%i, %j)`, as index arguments.
fn induction_variables<'a>(parser: &mut Parser<'a>) -> Result<Vec<(&'a str, Type)>> {
    parser.list("(", ")", |parser| Ok((parser.value_name()?, Type::Index)))
}

pub(super) fn conditional(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands.push(parser.operand()?);
    let results = parser.arrow_types()?;
    op.regions.push(parser.region(Vec::new())?);
    op.regions.push(if parser.eat("else") { parser.region(Vec::new())? } else { Region::default() });
    parser.attr_dict(op).map(|()| results)
}

pub(super) fn index_switch(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands.push(parser.operand()?);
    parser.attr_dict(op)?;
    let results = if parser.eat("->") { parser.types()? } else { Vec::new() };
    let mut cases = Vec::new();
    while parser.eat("case") {
        cases.push(parser.integer()?);
        op.regions.push(parser.region(Vec::new())?);
    }
    op.attrs.set("cases", Attr::i64s(&cases));
    parser.expect("default")?;
    op.regions.insert(0, parser.region(Vec::new())?);
    Ok(results)
}

pub(super) fn execute_region(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let results = parser.arrow_types()?;
    if parser.eat("no_inline") {
        op.attrs.set("no_inline", Attr::Unit);
    }
    body(parser, op, Vec::new()).map(|()| results)
}

pub(super) fn for_loop(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    if parser.eat("unsigned") {
        op.attrs.set("unsignedCmp", Attr::Unit);
    }
    let variable = parser.value_name()?;
    for keyword in ["=", "to", "step"] {
        parser.expect(keyword)?;
        op.operands.push(parser.operand()?);
    }
    let (carried, inits) = if parser.eat("iter_args") { parser.assignments()? } else { Default::default() };
    op.operands.extend(inits);
    let (at, results) = (parser.offset(), parser.arrow_types()?);
    let ty = if parser.eat(":") { parser.ty()? } else { Type::Index };
    parser.bind(&mut op.operands, &[vec![ty.clone(); 3], results.clone()].concat(), at)?;
    let names = std::iter::once(variable).chain(carried.into_iter().map(|(name, _)| name));
    let args = names.zip(types_of(&op.operands[2..])).collect();
    body(parser, op, args).map(|()| results)
}

pub(super) fn while_loop(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let (carried, inits) = if parser.peek("(") { parser.assignments()? } else { Default::default() };
    op.operands = inits;
    parser.expect(":")?;
    let results = parser.functional_type(&mut op.operands)?;
    let args = carried.into_iter().map(|(name, _)| name).zip(types_of(&op.operands)).collect();
    op.regions.push(parser.region(args)?);
    parser.expect("do")?;
    op.regions.push(parser.region(Vec::new())?);
    parser.attr_dict_with_keyword(op).map(|()| results)
}

pub(super) fn parallel(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let variables = induction_variables(parser)?;
    let mut groups = Vec::new();
    for keyword in ["=", "to", "step"] {
        parser.expect(keyword)?;
        groups.push(parser.list("(", ")", Parser::operand)?);
    }
    groups.push(if parser.eat("init") { parser.list("(", ")", Parser::operand)? } else { Vec::new() });
    op.set_groups(&groups);
    let results = parser.arrow_types()?;
    body(parser, op, variables).map(|()| results)
}

pub(super) fn reduce(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    if parser.eat("(") {
        op.operands = parser.typed_operands()?;
        parser.expect(")")?;
        op.regions = parser.commas(|parser| parser.region(Vec::new()))?;
    }
    parser.attr_dict(op).map(|()| Vec::new())
}

pub(super) fn forall(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let mut args = induction_variables(parser)?;
    let constant = |value| (Vec::new(), Attr::i64s(&vec![value; args.len()]));
    let bounds = if parser.eat("in") {
        [constant(0), parser.mixed_list("(", ")")?, constant(1)]
    } else {
        let mut after = |keyword| parser.expect(keyword).and_then(|()| parser.mixed_list("(", ")"));
        [after("=")?, after("to")?, after("step")?]
    };
    let mut groups = Vec::new();
    for ((values, constants), (_, name)) in bounds.into_iter().zip(FORALL_BOUNDS) {
        groups.push(values);
        op.attrs.set(name, constants);
    }
    let (shared, outputs) = if parser.eat("shared_outs") { parser.assignments()? } else { Default::default() };
    groups.push(outputs);
    op.set_groups(&groups);
    args.extend(shared);
    let results = parser.arrow_types()?;
    body(parser, op, args)?;
    if let Some(block) = op.blocks_mut().next().filter(|block| !block.ops.last().is_some_and(Op::is_terminator)) {
        block.ops.push(Op::new(Scf::InParallel, &[]).with_region(Block::default()));
    }
    Ok(results)
}
