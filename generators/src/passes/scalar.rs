//! The passes that work on any dialect, and on `arith`, `math`, `index`, `func`, `scf` and `cf`.

use super::{PassDef, lowers, optimises, unjudged};

const ANYTHING: &[&str] = &[""];
const INTEGERS: &[&str] = &["arith.", "index.", "scf.for"];
const BRANCHING: &[&str] = &["scf.", "cf.", "func.call", "affine.for", "affine.if"];
const EXPANDED: &[&str] =
    &["arith.ceildiv", "arith.floordiv", "arith.max", "arith.min", "arith.extf", "arith.truncf", "arith.scaling_"];
const FOR: &[&str] = &["scf.for"];
const PARALLEL: &[&str] = &["scf.parallel"];
const WIDTHS: &[&str] = &["8", "16", "32", "32", "8,16,32", "1,8,16,32,64"];

pub(super) fn passes() -> Vec<PassDef> {
    vec![
        optimises("canonicalize", ANYTHING).weight(70),
        optimises("canonicalize", ANYTHING).always("top-down", &["false"]).weight(8),
        optimises("canonicalize", BRANCHING).always("region-simplify", &["aggressive"]).weight(8),
        optimises("cse", ANYTHING).weight(4),
        optimises("sccp", ANYTHING).weight(6).data_flow(),
        optimises("remove-dead-values", BRANCHING).weight(6),
        optimises("inline", &["func.call"]).weight(20),
        optimises("symbol-dce", &["func.call", "memref.global"]).weight(3),
        optimises("duplicate-function-elimination", &["func.call"]).weight(6),
        optimises("control-flow-sink", BRANCHING).weight(5),
        optimises("loop-invariant-code-motion", &["scf.for", "scf.while", "scf.parallel", "affine.for"]),
        optimises("loop-invariant-subset-hoisting", FOR).weight(4),
        optimises("topological-sort", BRANCHING).weight(1).alone(),
        // arith
        optimises("int-range-optimizations", INTEGERS).weight(20).data_flow(),
        optimises("arith-int-range-narrowing", INTEGERS)
            .always("int-bitwidths-supported", WIDTHS)
            .weight(20)
            .data_flow()
            .rewriting_comparisons(),
        optimises("arith-int-narrowing", &["arith.ext", "arith.trunc"]).always("int-bitwidths-supported", WIDTHS),
        optimises("arith-unsigned-when-equivalent", INTEGERS).weight(8).data_flow(),
        optimises("arith-expand", EXPANDED)
            .switch("include-bf16")
            .switch("include-f4e2m1")
            .switch("include-f8e8m0")
            .weight(15),
        unjudged("arith-emulate-wide-int", &["arith."]).always("widest-int-supported", &["8", "16", "32"]),
        unjudged("arith-emulate-unsupported-floats", &["arith."])
            .always("source-types", &["bf16", "f16", "f8E5M2,f8E4M3FN"])
            .always("target-type", &["f32"]),
        unjudged("convert-arith-to-apfloat", &["arith."]),
        // math
        optimises("math-expand-ops", &["math."]).weight(15),
        optimises("math-uplift-to-fma", &["arith.mulf"]).weight(3),
        optimises("math-sincos-fusion", &["math.sin", "math.cos"]).weight(4),
        unjudged("math-extend-to-supported-types", &["math."]),
        unjudged("math-legalize-to-f32", &["math."]),
        optimises("convert-math-to-funcs", &["math.ipowi", "math.fpowi", "math.ctlz"]).switch("convert-ctlz"),
        // scf and cf
        lowers("convert-scf-to-cf", &["scf."]).weight(15),
        optimises("lift-cf-to-scf", &["cf.br", "cf.cond_br", "cf.switch"]).weight(15),
        optimises("scf-for-loop-canonicalization", FOR).weight(6),
        optimises("scf-for-loop-peeling", FOR).switch("peel-front").switch("skip-partial"),
        optimises("scf-for-loop-range-folding", FOR),
        optimises("scf-for-loop-specialization", FOR).weight(5),
        optimises("scf-for-to-while", FOR).weight(8),
        optimises("scf-forall-to-for", &["scf.forall"]).weight(6),
        optimises("scf-forall-to-parallel", &["scf.forall"]).weight(6),
        optimises("scf-parallel-for-to-nested-fors", PARALLEL).weight(6),
        optimises("scf-parallel-loop-fusion", PARALLEL).weight(8),
        optimises("scf-parallel-loop-specialization", PARALLEL).weight(4),
        optimises("scf-parallel-loop-tiling", PARALLEL)
            .always("parallel-loop-tile-sizes", &["2", "3", "2,4", "1,2"])
            .switch("no-min-max-bounds"),
    ]
}
