//! The `ttg` dialect.
//!
//! The second half of the table is what Triton's pipeliner brings in. Nobody writes those ops, so they have no rules.

use super::MemDesc;
use super::rules::{self, MEMDESC, POINTERS, TENSOR, on_tensors};
use crate::Type;
use crate::decl::{ANY, AttrKind, I32, OpDef, Role, op};

fn moving(def: OpDef) -> OpDef {
    def.rule("described", "the tensor has the shape and the elements of the descriptor", rules::described)
}

fn view() -> OpDef {
    op().operand("src", MEMDESC).result("result", MEMDESC)
}

fn on_tokens() -> OpDef {
    op().operands("tokens", ANY).result("token", ANY).effects()
}

dialect! {
    Ttg "ttg", docs: "Triton's TritonGPUOps.td";

    ConvertLayout "convert_layout" => on_tensors()
        .role(Role::Carrier)
        .operand("src", TENSOR)
        .result("result", TENSOR)
        .tolerates(&["force_warp_shuffle"])
        .rule("element-type", "the result has the elements of the operand", rules::same_elem)
        .rule("shape", "the result has the shape of the operand", |op, _| Some(op.ty("src")?.dims() == op.ty("result")?.dims())),
    LocalAlloc "local_alloc" => moving(on_tensors())
        .optional_operand("src", TENSOR)
        .result("result", MEMDESC)
        .tolerates(&["alignment"])
        .rule("mutable", "a buffer that starts empty is mutable", |op, _| {
            Some(!op.operands.is_empty() || MemDesc::read(op.ty("result")?)?.mutable)
        }),
    LocalLoad "local_load" => moving(on_tensors())
        .operand("src", MEMDESC)
        .optional_operand("token", ANY)
        .result("result", TENSOR),
    LocalStore "local_store" => moving(on_tensors()).operand("src", TENSOR).operand("dst", MEMDESC).effects(),
    LocalDealloc "local_dealloc" => op().operand("src", MEMDESC).effects(),
    MemDescTrans "memdesc_trans" => view().attr("order", AttrKind::List(Type::I32)),

    MemDescIndex "memdesc_index" => view().operand("index", I32),
    MemDescSubslice "memdesc_subslice" => view().attr("offsets", AttrKind::List(Type::I32)),
    MemDescSubview "memdesc_subview" => view().operands("offsets", I32),
    AsyncCopy "async_copy_global_to_local" => op()
        .operand("ptr", POINTERS)
        .operand("dst", MEMDESC)
        .optional_operand("mask", TENSOR)
        .optional_operand("other", TENSOR)
        .result("token", ANY)
        .segments()
        .tolerates(&["cache", "evict", "cachePolicy", "isVolatile", "contiguity"])
        .effects(),
    AsyncCommitGroup "async_commit_group" => on_tokens(),
    AsyncWait "async_wait" => on_tokens().tolerates(&["num"]),
    Barrier "barrier" => op().tolerates(&["addrSpace"]).effects(),
}
