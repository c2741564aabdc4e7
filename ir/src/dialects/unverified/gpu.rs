//! The `gpu` dialect: launches, the ids of their threads, barriers, and the host's copies.

use super::dialect_type;
use crate::decl::{ANY, AttrKind, Blocks, INDEX, OpDef, op};
use crate::dialects::func::{ARGUMENT_ATTRS, parse_header};
use crate::parse::{Parser, Result};
use crate::{Attr, Op, Type, Value};

/// How many of a kernel's buffers the threads of a block share. They follow its other arguments, and its private
/// buffers follow them.
pub const SHARED_BUFFERS: &str = "workgroup_attributions";
const TOKEN: &str = "!gpu.async.token";
const AXIS: AttrKind = AttrKind::Enum(crate::decl::EnumForm::Dialect { name: "gpu", prefix: "dim" }, &["x", "y", "z"]);

dialect! {
    Gpu "gpu", docs: "GPU dialect documentation (GPUOps.td)";

    Launch "launch" => op()
        .operands("operands", ANY)
        .results("asyncToken", ANY)
        .tolerates(&[SHARED_BUFFERS, "SCFToGPU_visited", "module", "function", "kernelModule", "kernelFunc"])
        .region("body", Blocks::Any, None)
        .custom_syntax(parse_launch),
    Terminator "terminator" => op().terminator().syntax("attrs"),
    LaunchFunc "launch_func" => asynchronous().tolerates(&["kernel"]).custom_syntax(parse_launch_func),
    Module "module" => op()
        .attr("sym_name", AttrKind::Str)
        .region("body", Blocks::Graph, None)
        .custom_syntax(|parser, op| {
            op.attrs.set("sym_name", Attr::str(&parser.symbol()?));
            if parser.peek("[") {
                op.attrs.set("targets", parser.attr()?);
            }
            parser.attr_dict_with_keyword(op)?;
            op.regions.push(parser.region(Vec::new())?);
            Ok(Vec::new())
        }),
    Func "func" => op()
        .tolerates(&["sym_name", "sym_visibility", "function_type", "kernel", SHARED_BUFFERS])
        .tolerates(&["known_block_size", "known_grid_size"])
        .tolerates(ARGUMENT_ATTRS)
        .region("body", Blocks::Any, None)
        .custom_syntax(parse_kernel),
    Return "return" => op().operands("operands", ANY).terminator().syntax("attrs (? $operands : type:operands ?)"),

    BlockId "block_id" => along_axis(),
    ThreadId "thread_id" => along_axis(),
    GridDim "grid_dim" => along_axis(),
    BlockDim "block_dim" => along_axis(),
    GlobalId "global_id" => along_axis(),
    Barrier "barrier" => op().syntax("attrs"),

    Wait "wait" => asynchronous().custom_syntax(|parser, op| {
        let token = parse_dependencies(parser, op)?;
        parser.attr_dict(op).map(|()| token)
    }),
    Alloc "alloc" => asynchronous().tolerates(&["hostShared"]).custom_syntax(parse_alloc),
    Dealloc "dealloc" => asynchronous().custom_syntax(parse_transfer),
    Memcpy "memcpy" => asynchronous().custom_syntax(parse_transfer),
    Memset "memset" => asynchronous().custom_syntax(parse_transfer),
    HostRegister "host_register" => op().operand("value", ANY).syntax("$value attrs : type:value"),
    HostUnregister "host_unregister" => op().operand("value", ANY).syntax("$value attrs : type:value"),
}

/// Its first operands may be tokens to wait for, and its last result one of its own.
fn asynchronous() -> OpDef {
    op().operands("operands", ANY).results("results", ANY)
}

fn along_axis() -> OpDef {
    op().result("result", INDEX)
        .attr("dimension", AXIS)
        .optional_attr("upper_bound", AttrKind::Scalar(Type::Index))
        .syntax("$dimension (? upper_bound $upper_bound ?) attrs")
}

pub fn is_token(ty: &Type) -> bool {
    matches!(ty, Type::Opaque(text) if **text == *TOKEN)
}

/// 0 for `x`, 1 for `y` and 2 for `z`.
pub fn axis(op: &Op) -> Option<usize> {
    let keyword = AXIS.decode_keyword(op.attr("dimension")?)?;
    AXIS.keywords().iter().position(|&axis| axis == keyword)
}

/// The names of the module and of the function that a `gpu.launch_func` launches.
pub fn kernel(launch: &Op) -> Option<(&str, &str)> {
    let Attr::Opaque(path, _) = launch.attr("kernel")? else { return None };
    path.strip_prefix('@')?.split_once("::@")
}

/// `async [%a, %b]`, each part optional. Returns the type of the op's token, if it has one.
fn parse_dependencies(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let token = parser.eat("async").then(|| dialect_type(TOKEN));
    if parser.peek("[") {
        op.operands = parser.list("[", "]", Parser::operand)?;
    }
    Ok(token.into_iter().collect())
}

fn parse_shared_size(parser: &mut Parser<'_>, op: &mut Op) -> Result<()> {
    if parser.eat("dynamic_shared_memory_size") {
        op.operands.push(parser.operand()?);
    }
    Ok(())
}

/// `workgroup(%a : type) private(%b : type)`, each part optional.
fn parse_buffers<'a>(parser: &mut Parser<'a>, op: &mut Op) -> Result<Vec<(&'a str, Type)>> {
    let mut list = |keyword| if parser.eat(keyword) { parser.list("(", ")", Parser::argument) } else { Ok(Vec::new()) };
    let (shared, private) = (list("workgroup")?, list("private")?);
    op.attrs.set(SHARED_BUFFERS, Attr::i64(shared.len() as i64));
    Ok([shared, private].concat())
}

/// `blocks(%x, %y, %z) in (%sx = %a, ..) threads(..) in (..) { body }`.
fn parse_launch(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let token = parse_dependencies(parser, op)?;
    let (mut ids, mut sizes) = (Vec::new(), Vec::new());
    for keyword in ["blocks", "threads"] {
        parser.expect(keyword)?;
        ids.extend(parser.list("(", ")", Parser::value_name)?.into_iter().map(|name| (name, Type::Index)));
        parser.expect("in")?;
        let (names, values) = parser.assignments()?;
        sizes.extend(names);
        op.operands.extend(values);
    }
    parse_shared_size(parser, op)?;
    let args = [ids, sizes, parse_buffers(parser, op)?].concat();
    op.regions.push(parser.region(args)?);
    parser.attr_dict(op).map(|()| token)
}

/// `@module::@kernel blocks in (%a, %b, %c) threads in (..) args(%x : type, ..)`.
fn parse_launch_func(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let token = parse_dependencies(parser, op)?;
    op.attrs.set("kernel", parser.attr()?);
    for keyword in ["blocks", "threads"] {
        parser.expect(keyword)?;
        parser.expect("in")?;
        op.operands.extend(parser.list("(", ")", Parser::operand)?);
    }
    parse_shared_size(parser, op)?;
    if parser.eat("args") {
        op.operands.extend(parser.list("(", ")", |parser| -> Result<Value> {
            let value = parser.operand()?;
            parser.expect(":")?;
            parser.ty().map(|_| value)
        })?);
    }
    parser.attr_dict(op).map(|()| token)
}

fn parse_kernel(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let args = [parse_header(parser, op)?, parse_buffers(parser, op)?].concat();
    if parser.eat("kernel") {
        op.attrs.set("gpu.kernel", Attr::Unit);
    }
    parser.attr_dict_with_keyword(op)?;
    op.regions.push(parser.region(args)?);
    Ok(Vec::new())
}

/// `host_shared (%size, ..) : type`.
fn parse_alloc(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let token = parse_dependencies(parser, op)?;
    parser.eat("host_shared");
    op.operands.extend(parser.list("(", ")", Parser::operand)?);
    parser.attr_dict(op)?;
    parser.expect(":")?;
    Ok([vec![parser.ty()?], token].concat())
}

fn parse_transfer(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    let token = parse_dependencies(parser, op)?;
    op.operands.extend(parser.typed_operands()?);
    parser.attr_dict(op).map(|()| token)
}
