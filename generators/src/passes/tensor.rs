//! The passes that work on `tensor`.

use super::{PassDef, lowers, optimises};

const SLICES: &[&str] = &["tensor.extract_slice", "tensor.insert_slice", "tensor.parallel_insert_slice"];
const MEASURED: &[&str] = &["tensor.dim", "memref.dim"];

pub(super) fn passes() -> Vec<PassDef> {
    vec![
        // Most of the dialect's rewrites are canonicalizations.
        optimises("canonicalize", &["tensor."]).weight(30),
        optimises("fold-tensor-subset-ops", SLICES).weight(14),
        optimises("resolve-shaped-type-result-dims", MEASURED).weight(8),
        optimises("resolve-ranked-shaped-type-result-dims", MEASURED).weight(8),
        optimises("reify-result-shapes", &["tensor.pad", "tensor.concat"]).weight(6),
        lowers("convert-tensor-to-linalg", &["tensor.pad"]).weight(6),
        lowers("convert-elementwise-to-linalg", &["tensor."]).weight(3),
    ]
}
