//! The passes on `complex` and `quant` ops.

use super::{PassDef, lowers, optimises};

const COMPLEX: &[&str] = &["complex."];
const DIVISIONS: &[&str] = &["improved", "basic", "none"];
const IN_THE_LIBRARY: &[&str] = &[
    "complex.abs",
    "complex.angle",
    "complex.conj",
    "complex.cos",
    "complex.log",
    "complex.pow",
    "complex.sin",
    "complex.sqrt",
    "complex.tan",
];

/// The conversion to `llvm` refuses a program that has one of these.
const NOT_IN_LLVM: &[&str] = &[
    "complex.angle",
    "complex.atan2",
    "complex.bitcast",
    "complex.conj",
    "complex.cos",
    "complex.eq",
    "complex.exp",
    "complex.expm1",
    "complex.log",
    "complex.log1p",
    "complex.neg",
    "complex.neq",
    "complex.pow",
    "complex.powi",
    "complex.rsqrt",
    "complex.sign",
    "complex.sin",
    "complex.sqrt",
    "complex.tan",
    "complex.tanh",
];

pub(super) fn passes() -> Vec<PassDef> {
    vec![
        lowers("convert-complex-to-standard", COMPLEX).option("complex-range", DIVISIONS).weight(15),
        lowers("convert-complex-to-llvm", COMPLEX).after(&["convert-complex-to-standard"]).weight(3),
        lowers("convert-complex-to-llvm", COMPLEX).option("complex-range", DIVISIONS).avoiding(NOT_IN_LLVM).weight(3),
        lowers("convert-complex-to-libm", IN_THE_LIBRARY).weight(3),
        lowers("lower-quant-ops", &["quant."]).weight(6),
        optimises("strip-func-quant-types", &["quant."]).weight(2),
        optimises("normalize-quant-types", &["quant."]).weight(1),
    ]
}
