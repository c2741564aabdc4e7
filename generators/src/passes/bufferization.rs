//! The passes that turn tensors into buffers, and those that place and free buffers.

use plumbline_ir::dialects::bufferization::Bufferization;
use plumbline_ir::dialects::func::Func;
use plumbline_ir::dialects::memref::MemRef;
use plumbline_ir::{Module, Op, Pass, Type};

use super::{PassDef, has_op, lowers, optimises, unjudged};

const TENSORS: &[&str] = &["tensor.", "bufferization.alloc_tensor", "bufferization.mat", "bufferization.to_tensor"];
const ALLOCATIONS: &[&str] = &["memref.alloc"];
const FREES: &[&str] = &["bufferization.dealloc"];
const FREEING: &[&str] = &["memref.dealloc", "memref.realloc", "bufferization.dealloc"];
/// Deallocation also refuses an op that does not declare its effects on memory.
const UNFREEABLE: &[&str] =
    &["memref.dealloc", "memref.realloc", "bufferization.dealloc", "bufferization.alloc_tensor"];
const FUTURE_BUFFERS: &[&str] = &["bufferization.to_buffer"];
const LAYOUTS: &[&str] = &["identity-layout-map", "fully-dynamic-layout-map"];
/// Projects bufferize some dialects ahead of the rest, whose ops then stay on tensors.
const SOME_DIALECTS: &[&str] = &[
    "tensor,bufferization",
    "linalg,bufferization",
    "tensor,linalg,bufferization",
    "tensor,scf,bufferization",
    "arith,vector,bufferization",
];
const PREPARED: &[&str] = &["convert-elementwise-to-linalg", "empty-tensor-to-alloc-tensor"];

pub(super) fn passes() -> Vec<PassDef> {
    let whole = |def: PassDef| {
        def.always("bufferize-function-boundaries", &["true"]).option("function-boundary-type-conversion", LAYOUTS)
    };
    let before_freeing = |name| optimises(name, ALLOCATIONS).only_on(frees_nothing);
    let freeing = |name| before_freeing(name).avoiding(UNFREEABLE).preserving_if(returns_no_buffer);
    let moving = |name| before_freeing(name).avoiding(FREEING).weight(6);
    let partial = |name, triggers| bufferizes(name, triggers).weight(3);
    vec![
        whole(one_shot(TENSORS)).weight(12),
        whole(one_shot(TENSORS)).after(PREPARED).weight(20),
        whole(one_shot(&["linalg."])).after(PREPARED).weight(10),
        whole(one_shot(&["tensor.empty"])).after(&["eliminate-empty-tensors"]).weight(5),
        one_shot(TENSORS).weight(5),
        one_shot(TENSORS).always("dialect-filter", SOME_DIALECTS).weight(6),
        optimises("eliminate-empty-tensors", &["tensor.empty"]).weight(8),
        optimises("empty-tensor-to-alloc-tensor", &["tensor.empty"]).weight(3),
        // Before One-Shot Bufferize, each dialect had a pass of its own.
        partial("tensor-bufferize", &["tensor."]),
        partial("linalg-bufferize", &["linalg."]),
        partial("arith-bufferize", &["tensor."]),
        partial("scf-bufferize", &["tensor."]),
        partial("func-bufferize", &["tensor."]),
        partial("bufferization-bufferize", &["bufferization.alloc_tensor"]),
        partial("finalizing-bufferize", &["bufferization.to_"]),
        moving("buffer-hoisting"),
        moving("buffer-loop-hoisting"),
        moving("promote-buffers-to-stack")
            .option("max-alloc-size-in-bytes", &["16", "4096"])
            .option("max-rank-of-allocated-memref", &["1", "4"]),
        freeing("ownership-based-buffer-deallocation").switch("private-function-dynamic-ownership").weight(8),
        freeing("buffer-deallocation-pipeline").weight(8),
        freeing("buffer-deallocation").weight(6),
        optimises("buffer-deallocation-simplification", FREES),
        lowers("bufferization-lower-deallocations", FREES),
        lowers("convert-bufferization-to-memref", &["bufferization.clone", "bufferization.dealloc"])
            .only_on(|program| !has_op(program, |op| op.types().any(Type::is_tensor))),
        optimises("optimize-allocation-liveness", &["memref.dealloc"]).weight(8),
        unjudged("drop-equivalent-buffer-results", &["memref."]),
        unjudged("buffer-results-to-out-params", ALLOCATIONS)
            .switch("hoist-static-allocs")
            .switch("hoist-dynamic-allocs")
            .switch("modify-public-functions"),
    ]
}

/// What a lowering needs before it, if it takes ops only on buffers.
pub fn bufferization() -> Vec<Pass> {
    vec![Pass::new("one-shot-bufferize", "bufferize-function-boundaries=true")]
}

fn bufferizes(name: &'static str, triggers: &'static [&'static str]) -> PassDef {
    lowers(name, triggers).preserving_if(reads_no_future_buffer).avoiding(FUTURE_BUFFERS)
}

fn one_shot(triggers: &'static [&'static str]) -> PassDef {
    bufferizes("one-shot-bufferize", triggers)
        .always("allow-unknown-ops", &["true"])
        .always("allow-return-allocs", &["true"])
        .always("allow-return-allocs-from-loops", &["true"])
        .always("create-deallocs", &["false"])
        .option("copy-before-write", &["false", "false", "true"])
        .option("analysis-heuristic", &["bottom-up", "top-down"])
        .option("unknown-type-conversion", LAYOUTS)
}

/// `to_buffer` gives the buffer that a tensor will have, and later ops on the tensor may write to it in place.
fn reads_no_future_buffer(program: &Module, _: &Pass) -> bool {
    !has_op(program, |op| op.is(Bufferization::ToBuffer))
}

/// The passes that move allocations or add deallocations run before anything is freed.
fn frees_nothing(program: &Module) -> bool {
    !has_op(program, |op| op.is(MemRef::Dealloc) || op.is(MemRef::Realloc) || op.is(Bufferization::Dealloc))
}

/// Deallocation has a function return a copy of a buffer that it does not own, which its caller could tell.
fn returns_no_buffer(program: &Module, _: &Pass) -> bool {
    let calls = |op: &Op| op.is(Func::Call) || op.is(Func::CallIndirect);
    !has_op(program, |op| calls(op) && op.results.iter().any(|result| result.ty.is_memref()))
}
