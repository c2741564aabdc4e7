//! The `func` dialect.

use super::unverified::spirv::Spirv;
use crate::decl::{ANY, AttrKind, Blocks, OpDef, Role, op};
pub use crate::function::{is_public, signature, update_signature};
use crate::parse::{Parser, Result};
use crate::{Attr, Attrs, Block, Op, Region, Scope, Signature, Type, Value, types_of};

pub(super) const SIGNATURE: AttrKind =
    AttrKind::Such("a function type", |attr| attr.as_type().and_then(Type::signature).is_some());
pub(super) const VISIBILITY: AttrKind =
    AttrKind::Such("public, private or nested", |attr| matches!(attr.as_str(), Some("public" | "private" | "nested")));
/// Lists of dictionaries, whose entries are all discardable.
pub(super) const ARGUMENT_ATTRS: &[&str] = &["arg_attrs", "res_attrs"];

dialect! {
    Func "func", docs: "Func dialect documentation (FuncOps.td)";

    Func "func" => op()
        .attr("sym_name", AttrKind::Str)
        .attr("function_type", SIGNATURE)
        .optional_attr("sym_visibility", VISIBILITY)
        .tolerates(ARGUMENT_ATTRS)
        .tolerates(&["no_inline"])
        .tolerates_if("passthrough", |names| *names == Attr::array([Attr::str("presplitcoroutine")]))
        .tolerates(super::tpu::kernel::ATTRS)
        .returns_with(Func::Return)
        .kernel_if(super::tpu::kernel::is_kernel)
        .region("body", Blocks::Any, None)
        .isolated()
        .effects()
        .custom_syntax(parse_function)
        .rule("entry-arguments", "the entry block's arguments have the function's input types", |op, _| {
            Some(types_of(&op.block(0)?.args) == signature(op)?.inputs)
        })
        .rule("declaration-not-public", "a function without a body is not public", |op, _| {
            Some(op.block(0).is_some() || !is_public(op))
        })
        .stated_in("MLIR Symbols and Symbol Tables, Symbol Visibility"),
    Return "return" => op()
        .operands("operands", ANY)
        .terminator()
        .inside(&[Func::Func.into()])
        .syntax("attrs (? $operands : type:operands ?)")
        .rule("result-types", "the operands have the function's result types", |op, scope| {
            Some(types_of(&op.operands) == signature(scope.parent()?)?.results)
        }),
    Call "call" => op()
        .role(Role::Call)
        .operands("operands", ANY)
        .results("results", ANY)
        .attr("callee", AttrKind::Symbol)
        .optional_attr("no_inline", AttrKind::Unit)
        .tolerates(ARGUMENT_ATTRS)
        .effects()
        .syntax("$callee ( $operands ) attrs : signature")
        .rule("callee-exists", "`callee` names a function", |op, scope| Some(referenced(op, "callee", scope).is_some()))
        .rule("callee-signature", "the operands and results have the callee's types", |op, scope| {
            Some(fits(referenced(op, "callee", scope)?, &op.operands, &op.results))
        }),
    CallIndirect "call_indirect" => op()
        .operand("callee", ANY.such_that("a function", |ty| ty.signature().is_some()))
        .operands("callee_operands", ANY)
        .results("results", ANY)
        .tolerates(ARGUMENT_ATTRS)
        .effects()
        .infer(|op| Some(op.ty("callee")?.signature()?.results.clone()))
        .syntax("$callee ( $callee_operands ) attrs : type:callee")
        .rule("callee-signature", "the operands and results have the callee's types", |op, _| {
            Some(fits(op.ty("callee")?.signature()?, op.group("callee_operands"), &op.results))
        }),
    Constant "constant" => op()
        .result("result", ANY)
        .attr("value", AttrKind::Symbol)
        .constant("value")
        .syntax("attrs $value : type:result")
        .rule("function-exists", "`value` names a function", |op, scope| Some(referenced(op, "value", scope).is_some()))
        .rule("function-type", "the result has the function's type", |op, scope| {
            Some(op.ty("result")?.signature() == Some(referenced(op, "value", scope)?))
        }),
}

/// A public function whose type follows from its entry block and `results`.
pub fn function(name: &str, blocks: Vec<Block>, results: Vec<Type>) -> Op {
    let inputs = blocks.first().map(|entry| types_of(&entry.args)).unwrap_or_default();
    Op::new(Func::Func, &[])
        .with_attr("sym_name", Attr::str(name))
        .with_attr("function_type", Attr::Type(Type::function(inputs, results)))
        .with_region(Region { blocks })
}

fn referenced<'a>(op: &Op, attr: &str, scope: &Scope<'a>) -> Option<&'a Signature> {
    signature(scope.symbol(op.attr(attr)?.as_str()?).filter(|symbol| symbol.is(Func::Func))?)
}

fn fits(signature: &Signature, operands: &[Value], results: &[Value]) -> bool {
    types_of(operands) == signature.inputs && types_of(results) == signature.results
}

/// A type with an optional dictionary and location after it.
fn annotated_type(parser: &mut Parser<'_>) -> Result<(Type, Attrs)> {
    let ty = parser.ty()?;
    let attrs = if parser.peek("{") { parser.dictionary(None)? } else { Attrs::default() };
    parser.location().map(|()| (ty, attrs))
}

/// A function of a dialect that is run but not verified.
pub(super) fn unverified_function() -> OpDef {
    op().tolerates(&["sym_name", "sym_visibility", "function_type"])
        .tolerates(ARGUMENT_ATTRS)
        .region("body", Blocks::Any, None)
        .custom_syntax(parse_function)
}

pub(super) fn unverified_call() -> OpDef {
    op().operands("operands", ANY)
        .results("results", ANY)
        .attr("callee", AttrKind::Symbol)
        .syntax("$callee ( $operands ) attrs : signature")
}

pub(super) fn parse_function(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let args = parse_header(parser, op)?;
    if op.is_unverified(Spirv::Func) {
        op.attrs.set("function_control", Attr::str(&parser.string()?));
    }
    parser.attr_dict_with_keyword(op)?;
    op.regions.push(if parser.peek("{") && !parser.peek("{-#") { parser.region(args)? } else { Region::default() });
    Ok(Vec::new())
}

/// `private @name(%x: type, ..) -> types`. Returns the arguments that have names.
pub(super) fn parse_header<'a>(parser: &mut Parser<'a>, op: &mut Op) -> Result<Vec<(&'a str, Type)>> {
    if let Some(visibility) = ["private", "nested", "public"].into_iter().find(|word| parser.eat(word))
        && visibility != "public"
    {
        op.attrs.set("sym_visibility", Attr::str(visibility));
    }
    op.attrs.set("sym_name", Attr::str(&parser.symbol()?));
    let mut names = Vec::new();
    let inputs = parser.list("(", ")", |parser| {
        if parser.peek("%") {
            names.push(parser.value_name()?);
            parser.expect(":")?;
        }
        annotated_type(parser)
    })?;
    let results = match parser.eat("->") {
        true if parser.peek("(") => parser.list("(", ")", annotated_type)?,
        true => vec![(parser.ty()?, Attrs::default())],
        false => Vec::new(),
    };
    let [inputs, results] = [("arg_attrs", inputs), ("res_attrs", results)].map(|(key, entries)| {
        let (types, attrs): (Vec<Type>, Vec<Attrs>) = entries.into_iter().unzip();
        if attrs.iter().any(|attrs| !attrs.is_empty()) {
            op.attrs.set(key, Attr::array(attrs.into_iter().map(Attr::Dict)));
        }
        types
    });
    let args = names.into_iter().zip(inputs.iter().cloned()).collect();
    op.attrs.set("function_type", Attr::Type(Type::function(inputs, results)));
    Ok(args)
}
