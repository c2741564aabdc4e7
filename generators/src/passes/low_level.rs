//! The conversions to `spirv`, `emitc`, `gpu` and `async`, and the passes that work on those and on `shape`.

use super::{PassDef, lowers, optimises};

const LOOPS: &[&str] = &["scf.for", "scf.if", "scf.while", "scf.index_switch"];
const PARALLEL: &[&str] = &["scf.parallel"];
const TO_GPU: &[&str] = &["gpu-map-parallel-loops", "convert-parallel-loops-to-gpu"];
/// Tasks of one iteration, so that short loops are divided too.
const TO_ASYNC: &[&str] = &["async-parallel-for{min-task-size=1}"];
/// One of these makes the conversion to `emitc` refuse the whole program.
const NOT_IN_C: &[&str] = &[
    "arith.addui_extended",
    "arith.bitcast",
    "arith.ceildivsi",
    "arith.ceildivui",
    "arith.floordivsi",
    "arith.maximumf",
    "arith.maxnumf",
    "arith.maxsi",
    "arith.maxui",
    "arith.minimumf",
    "arith.minnumf",
    "arith.minsi",
    "arith.minui",
    "arith.mulsi_extended",
    "arith.mului_extended",
    "arith.remf",
];

pub(super) fn passes() -> Vec<PassDef> {
    let passes = vec![
        lowers("convert-arith-to-spirv", &["arith."]).weight(4),
        lowers("convert-index-to-spirv", &["index."]).always("use-64bit-index", &["true"]).weight(1),
        lowers("convert-math-to-spirv", &["math."]).weight(2),
        lowers("convert-cf-to-spirv", &["cf.br", "cf.cond_br"]).weight(2),
        lowers("convert-scf-to-spirv", LOOPS).weight(3),
        lowers("convert-func-to-spirv", &["func.call"]).weight(1),
        optimises("spirv-canonicalize-gl", &["spirv.Select"]).weight(2),
        optimises("spirv-webgpu-prepare", &["spirv.IAddCarry", "spirv.SMulExtended", "spirv.UMulExtended"]).weight(4),
        lowers("convert-spirv-to-llvm", &["spirv."]).weight(4),
        lowers("convert-arith-to-emitc", &["arith."]).avoiding(NOT_IN_C).weight(4),
        lowers("convert-math-to-emitc", &["math."]).weight(1),
        lowers("convert-scf-to-emitc", LOOPS).weight(3),
        lowers("convert-memref-to-emitc", &["memref.alloca"]).weight(1),
        lowers("convert-func-to-emitc", &["func.call"]).weight(1),
        optimises("form-expressions", &["emitc."]).weight(6),
        optimises("gpu-map-parallel-loops", PARALLEL).weight(1),
        lowers("convert-parallel-loops-to-gpu", PARALLEL).after(&["gpu-map-parallel-loops"]).weight(4),
        lowers("gpu-kernel-outlining", PARALLEL).after(TO_GPU).weight(2),
        lowers("gpu-kernel-outlining", &["gpu.launch"]).weight(6),
        optimises("gpu-launch-sink-index-computations", &["gpu.launch"]).weight(6),
        optimises("gpu-decompose-memrefs", &["gpu.launch"]).weight(6),
        optimises("gpu-eliminate-barriers", &["gpu.barrier"]).weight(6),
        optimises("gpu-async-region", &["gpu.launch_func"]).weight(4),
        lowers("async-parallel-for", PARALLEL)
            .always("min-task-size", &["1", "2"])
            .option("num-workers", &["2", "3", "-1"])
            .switch("async-dispatch")
            .weight(4),
        lowers("async-to-async-runtime", PARALLEL).after(TO_ASYNC).weight(1),
        lowers("async-to-async-runtime", &["async.execute"]).weight(6),
        lowers("shape-to-shape-lowering", &["shape.num_elements"]),
        lowers("convert-shape-to-std", &["shape."]),
        lowers("convert-shape-constraints", &["shape.cstr_"]),
    ];
    // Most of them rewrite more dialects than they are named for.
    passes.into_iter().map(|def| PassDef { acts_on: &[""], ..def }).collect()
}
