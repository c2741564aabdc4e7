//! The custom syntax of structured ops.

use super::{Linalg, Nest, implicit_body};
use crate::affine::AffineMap;
use crate::parse::{ParseError, Parser, Result};
use crate::{Attr, Block, Op, OpKind, Type, Value, versions};

/// `ins(..) outs(..)`, either of which may be missing.
fn ins_and_outs(parser: &mut Parser<'_>, op: &mut Op) -> Result<()> {
    let mut group = |keyword| -> Result<Vec<Value>> {
        if !parser.eat(keyword) {
            return Ok(Vec::new());
        }
        parser.expect("(")?;
        let operands = parser.typed_operands()?;
        parser.expect(")").map(|()| operands)
    };
    op.set_groups(&[group("ins")?, group("outs")?]);
    Ok(())
}

/// The declared attributes that are written `name = value`, as many as come next.
fn assignments(parser: &mut Parser<'_>, op: &mut Op) -> Result<()> {
    while let Some(attr) = op.def().and_then(|def| def.attr_def(parser.peek_word())) {
        parser.word()?;
        parser.expect("=")?;
        op.attrs.set(attr.name, parser.attr_of(&attr.kind)?);
    }
    Ok(())
}

fn tensor_outputs(op: &Op) -> Vec<Type> {
    op.group("outputs").iter().map(|output| output.ty.clone()).filter(Type::is_tensor).collect()
}

pub(super) fn generic(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let at = parser.offset();
    let Attr::Dict(attrs) = parser.attr()? else { return parser.error_at(at, "expected a dictionary") };
    op.attrs = attrs;
    if let Some(iterators) = op.attrs.get("iterator_types").and_then(Attr::as_array) {
        let typed =
            |attr: &Attr| attr.as_word().map_or(attr.clone(), |name| Attr::dialect("linalg.iterator_type", name));
        op.attrs.set("iterator_types", Attr::array(iterators.iter().map(typed)));
    }
    ins_and_outs(parser, op)?;
    if parser.eat("attrs") {
        parser.expect("=")?;
        parser.attr_dict(op)?;
    }
    op.regions.push(parser.region(Vec::new())?);
    parser.arrow_types()
}

pub(super) fn named(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    assignments(parser, op)?;
    if parser.eat("<") {
        parser.attr_dict(op)?;
        parser.expect(">")?;
    }
    parser.attr_dict(op)?;
    ins_and_outs(parser, op)?;
    assignments(parser, op)?;
    parser.attr_dict(op)?;
    if op.is(Linalg::Elementwise) && op.attrs.get("indexing_maps").is_none() {
        let identity = AffineMap::identity(op.ty("outputs").and_then(Type::rank).unwrap_or(0));
        op.attrs.set("indexing_maps", Attr::array(vec![identity.into(); op.operands.len()]));
    }
    let Some(body) = implicit_body(op, &mut |ty| parser.module.new_value(ty)) else {
        let message = format!("`{}` has no meaning for these operands", op.name());
        return Err(ParseError {
            offset: op.offset,
            message,
            unknown_syntax: op.types().any(|ty| ty.is_opaque() || ty.complex().is_some()),
        });
    };
    op.regions.push(body.into());
    if op.is(Linalg::Transpose) || op.is(Linalg::Broadcast) { Ok(tensor_outputs(op)) } else { parser.arrow_types() }
}

pub(super) fn map(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    with_payload(parser, op, |args| _ = args.pop())
}

pub(super) fn reduce(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    with_payload(parser, op, |args| args.rotate_right(1))
}

/// An op whose body is written out, or named in front as `{ arith.addf }`. That op takes the arguments of the body as
/// `arrange` leaves them.
fn with_payload(parser: &mut Parser<'_>, op: &mut Op, arrange: fn(&mut Vec<Value>)) -> Result<Vec<Type>> {
    let short = if parser.eat("{") { Some(payload_op(parser)?) } else { None };
    parser.attr_dict(op)?;
    ins_and_outs(parser, op)?;
    assignments(parser, op)?;
    parser.attr_dict(op)?;
    let region = match (short, op.operands.last()) {
        (Some(mut payload), Some(output)) => {
            let mut new_value = |ty| parser.module.new_value(ty);
            let args: Vec<Value> = op.operands.iter().map(|v| new_value(Nest::element(&v.ty).clone())).collect();
            payload.operands = args.clone();
            arrange(&mut payload.operands);
            payload.results = vec![new_value(output.ty.elem().clone())];
            let mut end = Op::new(Linalg::Yield, &payload.results);
            end.offset = payload.offset;
            Block { args, ops: vec![payload, end] }.into()
        }
        _ => {
            let args = parser.list("(", ")", Parser::argument)?;
            parser.region(args)?
        }
    };
    op.regions.push(region);
    Ok(tensor_outputs(op))
}

fn payload_op(parser: &mut Parser<'_>) -> Result<Op> {
    let (at, name) = (parser.offset(), parser.word()?);
    let kind = OpKind::named(name).or_else(|| versions::formerly(name));
    let mut op = Op::named(kind.map_or_else(|| crate::OpName::Unknown(name.into()), crate::OpName::Known));
    op.offset = at;
    parser.attr_dict(&mut op)?;
    parser.expect("}").map(|()| op)
}
