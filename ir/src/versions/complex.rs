//! How releases differ in `complex` and `quant`.

use super::Change::{Lacks, NoRule, Respelled};
use super::When::{Before, ProbeFails, Since};
use super::{Difference, Rewriter, row};
use crate::dialects::complex::Complex;
use crate::dialects::quant::Quant;
use crate::{Attr, Float, Op, Type};

pub(super) fn differences() -> Vec<Difference> {
    let program = "func.func @f(%z: complex<f32>) { complex.neg %z fastmath<nnan> : complex<f32> return }";
    let mut rows = vec![
        // The printer writes a complex constant as the list of its parts, as every release does.
        row(&[Complex::Constant], Since(0), Respelled { read: join_parts, write: |_, _| Some(()) }),
        row(Complex::ALL, ProbeFails { program, expect: "fastmath" }, Lacks(|op| op.attrs.get("fastmath").is_some())),
        row(&[Complex::Bitcast], Before(20), NoRule("same-width")),
    ];
    // The casts had no verifiers, and their documentation stated no rules.
    let rules = ["input-type", "result-type", "same-shape", "per-axis", "expressed-type", "storage-type"];
    rows.extend(rules.map(|rule| row(Quant::ALL, Before(20), NoRule(rule))));
    rows
}

/// Old releases list an `f64` without its type even in hexadecimal, so it reads as an enormous integer.
fn part(attr: &Attr) -> Option<(u128, Float)> {
    match *attr {
        Attr::Scalar(bits, Type::Float(format)) if !format.is_narrow() => Some((bits, format)),
        Attr::Scalar(bits, Type::I64) if bits >> Float::F64.fraction_bits() != 0 => Some((bits, Float::F64)),
        _ => None,
    }
}

fn join_parts(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let [real, imaginary] = op.attr("value")?.as_array()? else { return None };
    let ((real, format), (imaginary, other)) = (part(real)?, part(imaginary)?);
    if format == other {
        op.attrs.set("value", Attr::Scalar(format.join([real, imaginary]), Type::Complex(format)));
    }
    Some(())
}
