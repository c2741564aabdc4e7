//! The `async` dialect: tasks, and the coroutines and run-time calls that they are lowered to.

use super::{dialect_type, parameters};
use crate::decl::{ANY, AttrKind, BOOL, Blocks, INDEX, OpDef, op};
use crate::dialects::func::{self, ARGUMENT_ATTRS};
use crate::parse::{Parser, Result};
use crate::{Op, Type, parse_type};

dialect! {
    Async "async", docs: "Async dialect documentation (AsyncOps.td)";

    Execute "execute" => op()
        .operands("operands", ANY)
        .result("token", ANY)
        .results("bodyResults", ANY)
        .region("body", Blocks::One, None)
        .custom_syntax(parse_execute),
    Yield "yield" => exit(),
    Await "await" => on_handle().results("result", ANY).infer(unwrapped).syntax("$operand : type:operand attrs"),
    CreateGroup "create_group" => new_group(),
    AddToGroup "add_to_group" => addition().syntax("$operand , $group : type:operand attrs"),
    AwaitAll "await_all" => on_handle().syntax("$operand attrs"),
    Func "func" => func::unverified_function(),
    Call "call" => func::unverified_call().tolerates(ARGUMENT_ATTRS),
    Return "return" => exit(),

    Create "runtime.create" => op().result("result", ANY).syntax("attrs : type:result"),
    RuntimeCreateGroup "runtime.create_group" => new_group(),
    RuntimeAddToGroup "runtime.add_to_group" => addition().syntax("$operand , $group attrs : type:operand"),
    SetAvailable "runtime.set_available" => typed(on_handle()),
    IsError "runtime.is_error" => typed(on_handle().result("is_error", BOOL)),
    RuntimeAwait "runtime.await" => typed(on_handle()),
    AwaitAndResume "runtime.await_and_resume" => on_handle().operand("handle", ANY).syntax("$operand , $handle attrs : type:operand"),
    Resume "runtime.resume" => on_handle().syntax("$operand attrs"),
    Store "runtime.store" => op().operand("value", ANY).operand("storage", ANY).syntax("$value , $storage attrs : type:storage"),
    Load "runtime.load" => typed(on_handle().result("result", ANY).infer(unwrapped)),
    AddRef "runtime.add_ref" => typed(on_handle().attr("count", AttrKind::I64)),
    DropRef "runtime.drop_ref" => typed(on_handle().attr("count", AttrKind::I64)),
    WorkerThreads "runtime.num_worker_threads" => op().result("result", INDEX).syntax("attrs : type:result"),

    CoroId "coro.id" => op().result("id", ANY),
    CoroBegin "coro.begin" => on_handle().result("handle", ANY),
    CoroSave "coro.save" => on_handle().result("state", ANY),
    CoroSuspend "coro.suspend" => on_handle().branch(|_| Some(vec![0..0; 3])),
    CoroFree "coro.free" => on_handle().operand("handle", ANY),
    CoroEnd "coro.end" => on_handle(),
}

fn on_handle() -> OpDef {
    op().operand("operand", ANY)
}

fn typed(def: OpDef) -> OpDef {
    def.syntax("$operand attrs : type:operand")
}

fn exit() -> OpDef {
    op().operands("operands", ANY).terminator().syntax("(? $operands : type:operands ?) attrs")
}

fn new_group() -> OpDef {
    op().operand("size", INDEX).result("result", ANY).syntax("$size : type:result attrs")
}

fn addition() -> OpDef {
    on_handle().operand("group", ANY).result("rank", INDEX)
}

/// Whether it is an `!async.value`, and not a token or a group.
pub fn holds_value(ty: &Type) -> bool {
    parameters(ty, "!async.value").is_some()
}

fn payload(ty: &Type) -> Option<Type> {
    parse_type(parameters(ty, "!async.value")?).ok()
}

fn unwrapped(op: &Op) -> Option<Vec<Type>> {
    Some(payload(&op.operands.first()?.ty).into_iter().collect())
}

/// `[%token, ..] (%value as %name: type, ..) -> types { body }`.
fn parse_execute(parser: &mut Parser<'_>, op: &mut Op) -> Result<Vec<Type>> {
    if parser.peek("[") {
        op.operands = parser.list("[", "]", Parser::operand)?;
    }
    let mut args = Vec::new();
    if parser.peek("(") {
        args = parser.list("(", ")", |parser| {
            op.operands.push(parser.operand()?);
            parser.expect("as")?;
            let (name, ty) = parser.argument()?;
            payload(&ty).map_or_else(|| parser.expected("an `!async.value` before this"), |ty| Ok((name, ty)))
        })?;
    }
    let values = parser.arrow_types()?;
    parser.attr_dict_with_keyword(op)?;
    op.regions.push(parser.region(args)?);
    Ok([vec![dialect_type("!async.token")], values].concat())
}
