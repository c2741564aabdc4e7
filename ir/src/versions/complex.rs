//! How releases differ in `complex` and `quant`.

use super::Change::{Lacks, NoRule, Respelled};
use super::When::{Before, ProbeFails, Since};
use super::{Difference, Rewriter, row};
use crate::dialects::complex::Complex;
use crate::dialects::quant::Quant;
use crate::{Attr, Op, Type};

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

fn join_parts(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    if let [Attr::Scalar(real, Type::Float(format)), Attr::Scalar(imaginary, other)] = op.attr("value")?.as_array()?
        && other.float() == Some(*format)
        && !format.is_narrow()
    {
        let value = Attr::Scalar(format.join([*real, *imaginary]), Type::Complex(*format));
        op.attrs.set("value", value);
    }
    Some(())
}
