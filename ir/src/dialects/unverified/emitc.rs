//! The `emitc` dialect: C's arithmetic, local variables and arrays, and control flow.

use super::parameters;
use crate::decl::{ANY, AttrKind, BOOL, Blocks, OpDef, op};
use crate::dialects::func;
use crate::parse::{Parser, Result};
use crate::{Attr, Op, Sign, Type, parse_type};

pub const PREDICATES: &[&str] = &["eq", "ne", "lt", "le", "gt", "ge"];

dialect! {
    Emitc "emitc", docs: "EmitC dialect documentation (EmitC.td), and the C standard";

    Func "func" => func::unverified_function().tolerates(&["specifiers"]),
    Call "call" => func::unverified_call(),
    CallOpaque "call_opaque" => op()
        .operands("operands", ANY)
        .results("results", ANY)
        .attr("callee", AttrKind::Str)
        .syntax("$callee ( $operands ) attrs : signature"),
    Return "return" => exit(),
    Yield "yield" => exit(),
    If "if" => op()
        .operand("condition", BOOL)
        .region("thenRegion", Blocks::One, None)
        .regions("elseRegion", Blocks::One, None)
        .syntax("$condition $thenRegion (? else $elseRegion ?) attrs"),
    For "for" => pair().operand("step", ANY).region("region", Blocks::One, None).custom_syntax(parse_for),
    Do "do" => op()
        .region("body", Blocks::One, None)
        .region("condition", Blocks::One, None)
        .syntax("$body while $condition attrs"),
    Switch "switch" => op()
        .operand("arg", ANY)
        .attr("cases", AttrKind::I64S)
        .region("default", Blocks::One, None)
        .custom_syntax(parse_switch),
    Expression "expression" => op()
        .operands("defs", ANY)
        .result("result", ANY)
        .tolerates(&["do_not_inline"])
        .region("region", Blocks::One, None)
        .custom_syntax(parse_expression),

    Constant "constant" => op().result("result", ANY).attr("value", AttrKind::ANY),
    Variable "variable" => op().result("result", ANY).attr("value", AttrKind::ANY),
    Load "load" => op().operand("operand", ANY).result("result", ANY).custom_syntax(|parser, op| {
        op.operands.push(parser.operand()?);
        parser.attr_dict(op)?;
        parse_lvalue(parser).map(|ty| vec![ty])
    }),
    Assign "assign" => pair().custom_syntax(|parser, op| {
        let value = parser.typed_operands()?;
        parser.expect("to")?;
        op.operands = [vec![parser.operand()?], value].concat();
        parse_lvalue(parser).and_then(|_| parser.attr_dict(op)).map(|()| Vec::new())
    }),
    Subscript "subscript" => op()
        .operand("value", ANY)
        .operands("indices", ANY)
        .result("result", ANY)
        .syntax("$value [ $indices ] attrs : signature"),

    Add "add" => binary(),
    Sub "sub" => binary(),
    Mul "mul" => binary(),
    Div "div" => binary(),
    Rem "rem" => binary(),
    And "bitwise_and" => binary(),
    Or "bitwise_or" => binary(),
    Xor "bitwise_xor" => binary(),
    LeftShift "bitwise_left_shift" => binary(),
    RightShift "bitwise_right_shift" => binary(),
    Not "bitwise_not" => unary().syntax("$operand attrs : signature"),
    Minus "unary_minus" => unary().syntax("$operand attrs : signature"),
    Plus "unary_plus" => unary().syntax("$operand attrs : signature"),
    Cast "cast" => unary().syntax("$operand attrs : type:operand to type:result"),
    Cmp "cmp" => binary()
        .attr("predicate", AttrKind::int_enum(Type::I64, PREDICATES))
        .syntax("$predicate , $lhs , $rhs attrs : signature"),
    LogicalAnd "logical_and" => logical(),
    LogicalOr "logical_or" => logical(),
    LogicalNot "logical_not" => op().operand("operand", ANY).result("result", BOOL).syntax("$operand attrs : type:operand"),
    Conditional "conditional" => op()
        .operand("condition", BOOL)
        .operand("true_value", ANY)
        .operand("false_value", ANY)
        .result("result", ANY)
        .syntax("$condition , $true_value , $false_value attrs : type:result"),
}

fn exit() -> OpDef {
    op().optional_operand("result", ANY).terminator().syntax("attrs (? $result : type:result ?)")
}

fn unary() -> OpDef {
    op().operand("operand", ANY).result("result", ANY)
}

fn pair() -> OpDef {
    op().operand("lhs", ANY).operand("rhs", ANY)
}

fn binary() -> OpDef {
    pair().result("result", ANY).syntax("$lhs , $rhs attrs : signature")
}

fn logical() -> OpDef {
    pair().result("result", BOOL).syntax("$lhs , $rhs attrs : type:lhs , type:rhs")
}

/// The builtin type with the values of a C type. Sizes are 64 bits wide, and `index` is `size_t`.
pub fn builtin_type(ty: &Type) -> Option<Type> {
    const SIZE: Type = Type::Int(64, Sign::Unsigned);
    match ty {
        Type::Index => Some(SIZE),
        Type::Int(1 | 8 | 16 | 32 | 64, _) | Type::Float(_) => Some(ty.clone()),
        Type::Opaque(text) => match &**text {
            "!emitc.size_t" => Some(SIZE),
            "!emitc.ssize_t" | "!emitc.ptrdiff_t" => Some(Type::I64),
            _ => None,
        },
        _ => None,
    }
}

/// The memref with the elements of an lvalue or an array.
pub fn as_memref(ty: &Type) -> Option<Type> {
    let contents = parameters(ty, "!emitc.lvalue").or_else(|| parameters(ty, "!emitc.array"))?;
    let memref = parse_type(&format!("memref<{contents}>")).ok()?;
    Some(memref.with_elem(builtin_type(memref.elem())?))
}

/// `: <type>`, or the same in full. Returns the type of the value.
fn parse_lvalue(parser: &mut Parser<'_>) -> Result<Type> {
    parser.expect(":")?;
    parser.eat("!emitc.lvalue");
    parser.expect("<")?;
    let ty = parser.ty()?;
    parser.expect(">").map(|()| ty)
}

/// `%i = %lower to %upper step %step : type { body }`.
fn parse_for(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let name = parser.value_name()?;
    for token in ["=", "to", "step"] {
        parser.expect(token)?;
        op.operands.push(parser.operand()?);
    }
    let ty = if parser.eat(":") { parser.ty()? } else { Type::Index };
    op.regions.push(parser.region(vec![(name, ty)])?);
    parser.attr_dict(op).map(|()| Vec::new())
}

/// `%x : type case 1 { .. } default { .. }`.
fn parse_switch(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    op.operands = parser.typed_operands()?;
    parser.attr_dict(op)?;
    let mut cases = Vec::new();
    while parser.eat("case") {
        cases.push(parser.integer()?);
        op.regions.push(parser.region(Vec::new())?);
    }
    parser.expect("default")?;
    op.regions.insert(0, parser.region(Vec::new())?);
    op.attrs.set("cases", Attr::i64s(&cases));
    Ok(Vec::new())
}

/// `%a, %b noinline : (types) -> type { body }`. The body calls the operands by their outer names, so it is read as one
/// without arguments, as older releases have it.
fn parse_expression(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    parser.operands()?;
    parser.attr_dict(op)?;
    parser.eat("noinline");
    parser.expect(":")?;
    let ty = parser.ty()?;
    op.regions.push(parser.region(Vec::new())?);
    Ok(ty.signature().map_or_else(|| vec![ty.clone()], |signature| signature.results.clone()))
}
