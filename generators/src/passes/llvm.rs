//! The conversions to `llvm`, and the passes that work on it. `index-bitwidth` is never set: it changes what `index`
//! means.

use super::{PassDef, lowers, optimises};

const CONVERTIBLE: &[&str] = &["arith.", "index.", "math.", "cf.", "ub.", "complex."];
const MEMREFS: &[&str] = &["memref."];
const CONVERSIONS: &[&str] = &[
    "convert-arith-to-llvm",
    "convert-complex-to-llvm",
    "convert-index-to-llvm",
    "convert-math-to-llvm",
    "convert-vector-to-llvm",
    "finalize-memref-to-llvm",
    "convert-cf-to-llvm",
    "convert-func-to-llvm",
];

pub(super) fn passes() -> Vec<PassDef> {
    vec![
        lowers("convert-arith-to-llvm", &["arith."]).weight(6),
        lowers("convert-index-to-llvm", &["index."]).weight(10),
        lowers("convert-math-to-llvm", &["math."]).switch("approximate-log1p").weight(6),
        lowers("convert-ub-to-llvm", &["ub."]).weight(3),
        lowers("convert-cf-to-llvm", &["cf."]).after(&["convert-func-to-llvm"]).weight(4),
        lowers("convert-func-to-llvm", &["func.call", "llvm."]).weight(3),
        lowers("finalize-memref-to-llvm", MEMREFS).switch("use-aligned-alloc").switch("use-generic-functions"),
        lowers("finalize-memref-to-llvm", MEMREFS).after(&["expand-strided-metadata"]).weight(6),
        lowers("convert-memref-to-llvm", MEMREFS).switch("use-aligned-alloc").switch("use-generic-functions"),
        optimises("mem2reg", &["llvm.alloca"]).after(&["sroa"]).weight(6),
        optimises("inline", &["llvm.call"]).weight(6),
        lowers("convert-to-llvm", CONVERTIBLE).including(CONVERSIONS).weight(4),
        optimises("reconcile-unrealized-casts", &["builtin.unrealized_conversion_cast"]).weight(4),
        optimises("llvm-legalize-for-export", &["llvm.cond_br", "llvm.switch"]).weight(4),
    ]
}
