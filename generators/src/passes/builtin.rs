//! The built-in compiler's passes. It has its own pipelines, so these rows only say which ops tell its bugs apart.

use super::{PassDef, lowers, optimises};

const SCALAR: &[&str] = &["arith.", "index."];
/// The ops that have a lowering rule of their own. Plain loads and stores are in every kernel.
const KERNEL: &[&str] = &[
    "tpu.",
    "scf.",
    "vector.broadcast",
    "vector.extract",
    "vector.multi_reduction",
    "vector.shape_cast",
    "vector.transpose",
];

pub(super) fn passes() -> Vec<PassDef> {
    vec![
        optimises("fold", SCALAR),
        optimises("simplify", SCALAR),
        optimises("simplify-control", &["scf."]),
        optimises("fold-views", &["tpu.memref_slice"]),
        lowers("lower-tosa", &["tosa."]),
        lowers("lower-loops", &["scf.for"]),
        lowers("infer-layout", KERNEL),
        lowers("insert-relayout", KERNEL),
        lowers("apply-layout", KERNEL),
    ]
}
