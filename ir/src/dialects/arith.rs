//! The `arith` dialect.

use crate::decl::Typing::{BoolOf, Same, ShapeOf};
use crate::decl::{ANY, AttrKind, BOOL_LIKE, FLOAT_LIKE, INT_LIKE, OpDef, Role, TypeSet, elems, op, shapes};
use crate::parse::{Parser, Result};
use crate::{Attr, Op, Sign, Type};

pub const INT_PREDICATES: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
pub const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
];
const ROUNDING_MODES: &[&str] = &["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"];

pub const OVERFLOW: AttrKind = AttrKind::Flags("arith.overflow", &["nsw", "nuw"]);
pub const FAST_MATH: AttrKind =
    AttrKind::Flags("arith.fastmath", &["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "fast"]);

const FIXED_INT_LIKE: TypeSet = TypeSet::new(shapes::LIKE, elems::SIGNLESS);
const INDEX_CASTABLE: TypeSet = TypeSet::new(shapes::LIKE | shapes::RANKED_MEMREF, elems::SIGNLESS | elems::INDEX);
const BIT_CASTABLE: TypeSet = TypeSet::new(shapes::LIKE | shapes::RANKED_MEMREF, elems::SIGNLESS | elems::FLOAT);

dialect! {
    Arith "arith", docs: "Arith dialect documentation (ArithOps.td)";

    Constant "constant" => op()
        .result("result", ANY)
        .attr("value", AttrKind::TYPED)
        .constant("value")
        .infer(|op| Some(vec![op.attr("value")?.ty()?.clone()]))
        .syntax("attrs $value")
        .rule("value-type", "the result has the type of `value`", |op, _| Some(op.attr("value")?.ty() == op.ty("result")))
        .rule("signless", "a scalar integer constant is signless", |op, _| {
            Some(!matches!(op.ty("result")?, Type::Int(_, Sign::Signed | Sign::Unsigned)))
        }),

    AddI "addi" => wrapping(),
    SubI "subi" => wrapping(),
    MulI "muli" => wrapping(),
    ShLI "shli" => wrapping(),
    DivUI "divui" => exact(),
    DivSI "divsi" => exact(),
    ShRUI "shrui" => exact(),
    ShRSI "shrsi" => exact(),
    CeilDivUI "ceildivui" => int_binary(),
    CeilDivSI "ceildivsi" => int_binary(),
    FloorDivSI "floordivsi" => int_binary(),
    RemUI "remui" => int_binary(),
    RemSI "remsi" => int_binary(),
    AndI "andi" => int_binary(),
    OrI "ori" => int_binary(),
    XOrI "xori" => int_binary(),
    MaxSI "maxsi" => int_binary(),
    MaxUI "maxui" => int_binary(),
    MinSI "minsi" => int_binary(),
    MinUI "minui" => int_binary(),
    AddUIExtended "addui_extended" => pair(INT_LIKE)
        .result("sum", Same("lhs"))
        // Only `Elementwise` ties it to the others, and that lets a dynamic size stand for a static one.
        .result("overflow", ShapeOf("lhs", BOOL_LIKE))
        .family("compare")
        .syntax("$lhs , $rhs attrs : type:sum , type:overflow"),
    MulSIExtended "mulsi_extended" => extended_product(),
    MulUIExtended "mului_extended" => extended_product(),

    NegF "negf" => float_unary(),
    AddF "addf" => float_binary(),
    SubF "subf" => float_binary(),
    MulF "mulf" => float_binary(),
    DivF "divf" => float_binary(),
    RemF "remf" => float_binary(),
    MaximumF "maximumf" => float_binary(),
    MinimumF "minimumf" => float_binary(),
    MaxNumF "maxnumf" => float_binary(),
    MinNumF "minnumf" => float_binary(),

    ExtUI "extui" => widening(plain_cast(FIXED_INT_LIKE, FIXED_INT_LIKE)),
    ExtSI "extsi" => widening(plain_cast(FIXED_INT_LIKE, FIXED_INT_LIKE)),
    TruncI "trunci" => narrowing(cast(FIXED_INT_LIKE, FIXED_INT_LIKE))
        .default_keyword("overflowFlags", OVERFLOW, "none")
        .syntax("$in (? overflow $overflowFlags ?) attrs : type:in to type:out"),
    ExtF "extf" => fast_math(widening(cast(FLOAT_LIKE, FLOAT_LIKE)))
        .syntax("$in (? fastmath $fastmath ?) attrs : type:in to type:out"),
    TruncF "truncf" => rounding(narrowing(cast(FLOAT_LIKE, FLOAT_LIKE)))
        .syntax("$in (? $roundingmode ?) (? fastmath $fastmath ?) attrs : type:in to type:out"),
    ScalingExtF "scaling_extf" => fast_math(widening(scaling()))
        .syntax("$in , $scale (? fastmath $fastmath ?) attrs : type:in , type:scale to type:out"),
    ScalingTruncF "scaling_truncf" => rounding(narrowing(scaling()))
        .syntax("$in , $scale (? $roundingmode ?) (? fastmath $fastmath ?) attrs : type:in , type:scale to type:out"),
    UIToFP "uitofp" => plain_cast(FIXED_INT_LIKE, FLOAT_LIKE),
    SIToFP "sitofp" => plain_cast(FIXED_INT_LIKE, FLOAT_LIKE),
    FPToUI "fptoui" => plain_cast(FLOAT_LIKE, FIXED_INT_LIKE),
    FPToSI "fptosi" => plain_cast(FLOAT_LIKE, FIXED_INT_LIKE),
    IndexCast "index_cast" => index_cast(plain_cast(INDEX_CASTABLE, INDEX_CASTABLE)),
    IndexCastUI "index_castui" => index_cast(plain_cast(INDEX_CASTABLE, INDEX_CASTABLE)),
    Bitcast "bitcast" => plain_cast(BIT_CASTABLE, BIT_CASTABLE)
        .rule("same-width", "`in` and `out` have elements of the same width", |op, _| widths(op).map(|(from, to)| from == to)),

    CmpI "cmpi" => comparison(INT_LIKE, INT_PREDICATES)
        .role(Role::IntegerComparison)
        .syntax("$predicate , $lhs , $rhs attrs : type:lhs"),
    CmpF "cmpf" => fast_math(comparison(FLOAT_LIKE, FLOAT_PREDICATES))
        .syntax("$predicate , $lhs , $rhs (? fastmath $fastmath ?) attrs : type:lhs"),
    Select "select" => op()
        .operand("condition", BOOL_LIKE)
        .operand("true_value", ANY)
        .operand("false_value", Same("true_value"))
        .result("result", Same("true_value"))
        .elementwise()
        .custom_syntax(parse_select)
        .rule("condition-shape", "`condition` is an i1, or has the shape and encoding of the result", |op, _| {
            let (condition, result) = (op.ty("condition")?, op.ty("result")?);
            Some(*condition == Type::I1 || *condition == result.with_elem(Type::I1))
        }),
}

pub(super) fn no_flags(flags: &Attr) -> bool {
    flags.body() == Some("none")
}

pub(super) fn fast_math(def: OpDef) -> OpDef {
    def.default_keyword("fastmath", FAST_MATH, "none")
}

pub(super) fn unary(types: TypeSet) -> OpDef {
    op().operand("operand", types).result("result", Same("operand")).elementwise().family("elementwise")
}

fn pair(types: TypeSet) -> OpDef {
    op().operand("lhs", types).operand("rhs", Same("lhs")).elementwise().family("elementwise")
}

pub(super) fn int_binary() -> OpDef {
    pair(INT_LIKE).result("result", Same("lhs")).syntax("$lhs , $rhs attrs : type:result")
}

fn wrapping() -> OpDef {
    let def = int_binary().default_keyword("overflowFlags", OVERFLOW, "none");
    def.syntax("$lhs , $rhs (? overflow $overflowFlags ?) attrs : type:result")
}

fn exact() -> OpDef {
    int_binary().optional_attr("isExact", AttrKind::Unit).syntax("$lhs , $rhs (? exact $isExact ?) attrs : type:result")
}

fn extended_product() -> OpDef {
    pair(INT_LIKE).result("low", Same("lhs")).result("high", Same("lhs")).syntax("$lhs , $rhs attrs : type:lhs")
}

pub(super) fn float_unary() -> OpDef {
    fast_math(unary(FLOAT_LIKE)).syntax("$operand (? fastmath $fastmath ?) attrs : type:result")
}

pub(super) fn float_binary() -> OpDef {
    fast_math(pair(FLOAT_LIKE).result("result", Same("lhs")))
        .syntax("$lhs , $rhs (? fastmath $fastmath ?) attrs : type:result")
}

fn comparison(types: TypeSet, predicates: &'static [&'static str]) -> OpDef {
    pair(types)
        .result("result", BoolOf("lhs"))
        .attr("predicate", AttrKind::int_enum(Type::I64, predicates))
        .family("compare")
}

fn cast(from: TypeSet, to: TypeSet) -> OpDef {
    let def = op().operand("in", from).result("out", ShapeOf("in", to)).elementwise().family("cast");
    def.rule("same-tensor-dims", "tensors `in` and `out` have the same dimensions, dynamic ones included", |op, _| {
        let (from, to) = (op.ty("in").filter(|ty| ty.is_tensor())?, op.ty("out")?);
        Some(from.dims() == Some(to).filter(|ty| ty.is_tensor())?.dims())
    })
}

fn plain_cast(from: TypeSet, to: TypeSet) -> OpDef {
    cast(from, to).syntax("$in attrs : type:in to type:out")
}

fn scaling() -> OpDef {
    let def = op().operand("in", FLOAT_LIKE).operand("scale", ShapeOf("in", FLOAT_LIKE));
    def.result("out", ShapeOf("in", FLOAT_LIKE)).elementwise().family("scaling_cast")
}

fn rounding(def: OpDef) -> OpDef {
    fast_math(def).optional_attr("roundingmode", AttrKind::int_enum(Type::I32, ROUNDING_MODES))
}

fn widths(op: &Op) -> Option<(u32, u32)> {
    Some((op.operands.first()?.ty.width()?, op.results.first()?.ty.width()?))
}

fn widening(def: OpDef) -> OpDef {
    def.rule("widens", "`out` has wider elements than `in`", |op, _| widths(op).map(|(from, to)| from < to))
}

fn narrowing(def: OpDef) -> OpDef {
    def.rule("narrows", "`out` has narrower elements than `in`", |op, _| widths(op).map(|(from, to)| from > to))
}

pub(super) fn index_cast(def: OpDef) -> OpDef {
    def.rule("one-index", "exactly one of the operand and the result has `index` elements", |op, _| {
        Some(op.types().filter(|ty| *ty.elem() == Type::Index).count() == 1)
    })
}

/// `%c, %a, %b : type`, with the condition's type first when it is shaped.
fn parse_select(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands = parser.operands()?;
    parser.attr_dict(op)?;
    parser.expect(":")?;
    let (at, first) = (parser.offset(), parser.ty()?);
    let (condition, result) = if parser.eat(",") { (first, parser.ty()?) } else { (Type::I1, first) };
    parser.bind(&mut op.operands, &[condition, result.clone(), result.clone()], at)?;
    Ok(vec![result])
}
