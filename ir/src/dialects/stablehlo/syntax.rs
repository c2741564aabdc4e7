//! The custom syntax that a one-line format cannot describe.

use super::layout::RANGES;
use super::products::PRECISION;
use super::{Record, RecordKind, Stablehlo, padding};
use crate::decl::AttrKind;
use crate::parse::{Parser, Result};
use crate::{Attr, Block, Op, OpKind, Type, types_of, versions};

type Types = Result<Vec<Type>>;

/// `attrs : (operand types) -> result types`.
fn signature(parser: &mut Parser<'_>, op: &mut Op) -> Types {
    parser.attr_dict(op)?;
    parser.expect(":")?;
    parser.functional_type(&mut op.operands)
}

type Spread = fn(&[Type]) -> Option<(Vec<Type>, Type)>;

/// A signature, or a shorter list of types from which `spread` gets those of the operands and the result.
fn short_signature(parser: &mut Parser<'_>, op: &mut Op, spread: Spread) -> Types {
    parser.attr_dict(op)?;
    parser.expect(":")?;
    if parser.peek("(") {
        return parser.functional_type(&mut op.operands);
    }
    let at = parser.offset();
    let Some((operands, result)) = spread(&parser.types()?) else {
        return parser.error_at(at, format!("these are not the types of a `{}`", op.name()));
    };
    parser.bind(&mut op.operands, &operands, at).map(|()| vec![result])
}

/// `name =`, if that name comes next.
fn setting(parser: &mut Parser<'_>, name: &str) -> Result<bool> {
    if parser.eat(name) { parser.expect("=").map(|()| true) } else { Ok(false) }
}

fn expect_setting(parser: &mut Parser<'_>, name: &str) -> Result<()> {
    parser.expect(name)?;
    parser.expect("=")
}

fn integers(parser: &mut Parser<'_>) -> Result<Vec<i64>> {
    parser.list("[", "]", Parser::integer)
}

pub(super) fn constant(parser: &mut Parser<'_>, op: &mut Op) -> Types {
    if parser.eat("(") {
        parser.expect(")")?;
        return signature(parser, op);
    }
    parser.attr_dict(op)?;
    let (at, value) = (parser.offset(), parser.attr()?);
    let Some(ty) = value.ty().cloned() else { return parser.error_at(at, "expected a constant with a type") };
    op.attrs.set("value", value);
    Ok(vec![ty])
}

/// `%x, format = e5m10`.
pub(super) fn reduce_precision(parser: &mut Parser<'_>, op: &mut Op) -> Types {
    op.operands.push(parser.operand()?);
    parser.expect(",")?;
    expect_setting(parser, "format")?;
    let (at, format) = (parser.offset(), parser.word()?);
    let bits = format.strip_prefix('e').and_then(|rest| rest.split_once('m'));
    let Some((Ok(exponent), Ok(mantissa))) = bits.map(|(e, m)| (e.parse::<i32>(), m.parse::<i32>())) else {
        return parser.error_at(at, "expected a format such as `e5m10`");
    };
    op.attrs.set("exponent_bits", Attr::i32(exponent.into()));
    op.attrs.set("mantissa_bits", Attr::i32(mantissa.into()));
    short_signature(parser, op, |types| Some((types.to_vec(), types.first()?.clone())))
}

pub(super) fn select(parser: &mut Parser<'_>, op: &mut Op) -> Types {
    op.operands = parser.operands()?;
    short_signature(parser, op, |types| Some(([types, types.get(1..)?].concat(), types.get(1)?.clone())))
}

pub(super) fn complex(parser: &mut Parser<'_>, op: &mut Op) -> Types {
    op.operands = parser.operands()?;
    short_signature(parser, op, |types| match types {
        [result] => Some((vec![result.with_elem(result.elem().held()?); 2], result.clone())),
        _ => None,
    })
}

pub(super) fn tuple(parser: &mut Parser<'_>, op: &mut Op) -> Types {
    op.operands = parser.operands()?;
    short_signature(parser, op, |types| match types {
        [tuple @ Type::Tuple(items)] => Some((items.to_vec(), tuple.clone())),
        _ => None,
    })
}

/// `%x [0:4, 1:8:2]`.
pub(super) fn slice(parser: &mut Parser<'_>, op: &mut Op) -> Types {
    op.operands.push(parser.operand()?);
    let ranges = parser.list("[", "]", |parser| {
        let start = parser.integer()?;
        parser.expect(":")?;
        Ok([start, parser.integer()?, if parser.eat(":") { parser.integer()? } else { 1 }])
    })?;
    for (part, name) in RANGES.into_iter().enumerate() {
        op.attrs.set(name, Attr::i64s(&ranges.iter().map(|range| range[part]).collect::<Vec<_>>()));
    }
    signature(parser, op)
}

/// `%a, %b, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [..], algorithm = <..>`.
pub(super) fn dot_general(parser: &mut Parser<'_>, op: &mut Op) -> Types {
    op.operands = parser.operands()?;
    let mut fields = vec![Vec::new(); 4];
    while parser.eat(",") {
        if setting(parser, "precision")? {
            op.attrs.set("precision_config", Attr::array(parser.list("[", "]", |parser| parser.attr_of(&PRECISION))?));
        } else if setting(parser, "algorithm")? {
            let body = parser.group_text()?;
            op.attrs.set("algorithm", Attr::dialect("stablehlo.dot_algorithm", body[1..body.len() - 1].trim()));
        } else {
            let first = if setting(parser, "batching_dims")? {
                0
            } else {
                expect_setting(parser, "contracting_dims").map(|()| 2)?
            };
            fields[first] = integers(parser)?;
            parser.expect("x")?;
            fields[first + 1] = integers(parser)?;
        }
    }
    if op.is(Stablehlo::DotGeneral) {
        op.attrs.set("dot_dimension_numbers", Record { kind: RecordKind::Dot, fields }.to_attr());
    }
    signature(parser, op)
}

fn window_setting(parser: &mut Parser<'_>, op: &mut Op) -> Result<()> {
    for (word, name) in [("stride", "window_strides"), ("lhs_dilate", "lhs_dilation"), ("rhs_dilate", "rhs_dilation")] {
        if setting(parser, word)? {
            return integers(parser).map(|list| op.attrs.set(name, Attr::i64s(&list)));
        }
    }
    if setting(parser, "reverse")? {
        return parser.attr_of(&AttrKind::List(Type::I1)).map(|flags| op.attrs.set("window_reversal", flags));
    }
    expect_setting(parser, "pad")?;
    let pairs = parser.list("[", "]", |parser| {
        let (at, pair) = (parser.offset(), integers(parser)?);
        if pair.len() == 2 { Ok(pair) } else { parser.error_at(at, "expected a low and a high padding") }
    })?;
    op.attrs.set("padding", padding(&pairs.concat()));
    Ok(())
}

/// `(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], ..}`.
pub(super) fn convolution(parser: &mut Parser<'_>, op: &mut Op) -> Types {
    op.operands = parser.list("(", ")", Parser::operand)?;
    expect_setting(parser, "dim_numbers")?;
    let mut layouts = String::new();
    for after in ["x", "->", ","] {
        layouts += &parser.group_text()?;
        parser.expect(after)?;
        layouts += after.trim_matches(',');
    }
    op.attrs.set("dimension_numbers", Attr::dialect("stablehlo.conv", &layouts));
    expect_setting(parser, "window")?;
    parser.list("{", "}", |parser| window_setting(parser, op))?;
    signature(parser, op)
}

/// `(%x init: %zero) applies stablehlo.add across dimensions = [1] : signature`, or with `reducer(%a: t, %b: t) {..}`
/// after the signature in place of `applies`.
pub(super) fn reduce(parser: &mut Parser<'_>, op: &mut Op) -> Types {
    let mut initial = Vec::new();
    while parser.eat("(") {
        op.operands.push(parser.operand()?);
        parser.expect("init")?;
        parser.expect(":")?;
        initial.push(parser.operand()?);
        parser.expect(")")?;
        parser.eat(",");
    }
    op.operands.append(&mut initial);
    let mut applied = None;
    if parser.eat("applies") {
        let (at, name) = (parser.offset(), parser.word()?);
        applied = OpKind::named(name).or_else(|| versions::formerly(name));
        if applied.is_none() {
            return parser
                .error_at(at, format!("plumbline does not know `{name}`; write the reduction in generic form"));
        }
    }
    parser.expect("across")?;
    expect_setting(parser, "dimensions")?;
    op.attrs.set("dimensions", Attr::i64s(&integers(parser)?));
    let results = signature(parser, op)?;
    if let (Some(kind), Some(input)) = (applied, op.operands.first()) {
        let mut args = parser.module.new_values(&vec![Type::tensor(&[], input.ty.elem().clone()); 3]);
        let result = args.split_off(2);
        let ops = [Op::new(kind, &args).with_results(result.clone()), Op::new(Stablehlo::Return, &result)];
        op.regions.push(Block { args, ops: ops.map(|inner| Op { offset: op.offset, ..inner }).into() }.into());
        return Ok(results);
    }
    parser.expect("reducer")?;
    let (mut left, mut right) = (Vec::new(), Vec::new());
    while parser.eat("(") {
        left.push(parser.argument()?);
        parser.expect(",")?;
        right.push(parser.argument()?);
        parser.expect(")")?;
    }
    op.regions.push(parser.region([left, right].concat())?);
    Ok(results)
}

/// `(%i = %start) : types cond {..} do {..}`.
pub(super) fn while_loop(parser: &mut Parser<'_>, op: &mut Op) -> Types {
    let (mut args, operands) = parser.assignments()?;
    op.operands = operands;
    if !args.is_empty() {
        parser.expect(":")?;
        let (at, types) = (parser.offset(), parser.types()?);
        parser.bind(&mut op.operands, &types, at)?;
        args.iter_mut().zip(types).for_each(|(arg, ty)| arg.1 = ty);
    }
    parser.attr_dict_with_keyword(op)?;
    for keyword in ["cond", "do"] {
        parser.expect(keyword)?;
        op.regions.push(parser.region(args.clone())?);
    }
    Ok(types_of(&op.operands))
}

pub(super) fn custom_call(parser: &mut Parser<'_>, op: &mut Op) -> Types {
    op.attrs.set("call_target_name", Attr::str(&parser.symbol()?));
    op.operands = parser.list("(", ")", Parser::operand)?;
    signature(parser, op)
}
