//! StableHLO's `check` dialect, with which a test file states its own answers. Scalars and vectors are allowed too.

use crate::decl::Typing::Same;
use crate::decl::{AttrKind, OpDef, TypeSet, elems, op, shapes};
use crate::parse::{Parser, Result};
use crate::{Attr, Float, Op, Sign, Type};

const VALUES: TypeSet = TypeSet::new(shapes::LIKE, elems::INTEGER | elems::INDEX | elems::FLOAT | elems::COMPLEX);
const INEXACT: TypeSet = TypeSet::new(shapes::LIKE, elems::FLOAT | elems::COMPLEX);
const COUNT: Type = Type::Int(64, Sign::Unsigned);

dialect! {
    Check "check", docs: "StableHLO's check dialect (CheckOps.td)";

    ExpectEq "expect_eq" => pair(VALUES).custom_syntax(parse_pair),
    ExpectEqConst "expect_eq_const" => against_constant(VALUES),
    ExpectAlmostEq "expect_almost_eq" => tolerant(pair(INEXACT)).custom_syntax(parse_pair),
    ExpectAlmostEqConst "expect_almost_eq_const" => tolerant(against_constant(INEXACT)),
    ExpectClose "expect_close" => pair(INEXACT)
        .default_attr("min_ulp_difference", AttrKind::Scalar(COUNT), Attr::int(0, COUNT))
        .default_attr("max_ulp_difference", AttrKind::Scalar(COUNT), Attr::int(1, COUNT))
        .custom_syntax(parse_pair),
}

fn pair(types: TypeSet) -> OpDef {
    op().operand("lhs", types).operand("rhs", Same("lhs")).effects()
}

fn against_constant(types: TypeSet) -> OpDef {
    let def = op().operand("lhs", types).attr("value", AttrKind::TYPED).effects().custom_syntax(parse_constant);
    def.rule("value-type", "`value` has the elements of `lhs`, and a shape that fits it", |op, _| {
        let (actual, expected) = (op.ty("lhs")?, op.attr("value")?.ty()?);
        Some(
            actual.elem() == expected.elem()
                && actual.container() == expected.container()
                && actual.shape_fits(expected),
        )
    })
}

fn tolerant(def: OpDef) -> OpDef {
    def.default_attr("tolerance", AttrKind::Scalar(Type::F64), Attr::float(0.0001, Float::F64))
}

/// Any number of `, name = number`, each a declared attribute.
fn settings(parser: &mut Parser<'_>, op: &mut Op) -> Result<()> {
    while parser.eat(",") {
        let Some(declared) = op.def().and_then(|def| def.attr_def(parser.peek_word())) else {
            return parser.expected("the name of a tolerance");
        };
        parser.word()?;
        parser.expect("=")?;
        op.attrs.set(declared.name, parser.attr_of(&declared.kind)?);
    }
    parser.attr_dict(op)
}

/// `%a, %b, settings : type`. The type may be given twice.
fn parse_pair(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands.push(parser.operand()?);
    parser.expect(",")?;
    op.operands.push(parser.operand()?);
    settings(parser, op)?;
    parser.expect(":")?;
    let (at, first) = (parser.offset(), parser.ty()?);
    let second = if parser.eat(",") { parser.ty()? } else { first.clone() };
    parser.bind(&mut op.operands, &[first, second], at)?;
    parser.attr_dict(op).map(|()| Vec::new())
}

/// `%a, constant : type, settings`.
fn parse_constant(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands.push(parser.operand()?);
    parser.expect(",")?;
    let (at, value) = (parser.offset(), parser.attr()?);
    let Some(ty) = value.ty() else { return parser.error_at(at, "expected a constant with a type") };
    // A tensor of dynamic size is held against a constant, whose size is static.
    if !op.operands[0].ty.is_tensor() {
        parser.bind(&mut op.operands, std::slice::from_ref(ty), at)?;
    }
    op.attrs.set("value", value);
    settings(parser, op).map(|()| Vec::new())
}
