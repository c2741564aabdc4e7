//! The linear maps that have an op of their own: `fft` and `triangular_solve`.

use super::elementwise::keywords;
use super::types::*;
use crate::Op;
use crate::decl::{AttrKind, OpDef, op};

/// How many entries of the transform of so many real numbers are kept.
pub(super) fn half(length: i64) -> i64 {
    if length == 0 { 0 } else { length / 2 + 1 }
}

pub(super) fn fft() -> OpDef {
    op().operand("operand", INEXACT)
        .result("result", INEXACT)
        .attr("fft_type", keywords("fft_type", &["FFT", "IFFT", "RFFT", "IRFFT"]))
        .attr("fft_length", AttrKind::I64S)
        .syntax("$operand , type = $fft_type , length = $fft_length attrs : signature")
        .rule("C1", "`fft_length` has no more entries than the operand has dimensions", |op, _| {
            Some(op.ints("fft_length")?.len() <= rank(op, "operand")?)
        })
        .rule("C2", "both sides are complex, but for the real operand of RFFT and the real result of IRFFT", |op, _| {
            let (from, to, kind) = (op.ty("operand")?, op.ty("result")?, op.keyword("fft_type")?);
            let are_real = [from.float().is_some(), to.float().is_some()];
            Some(part_type(from) == part_type(to) && are_real == [kind == "RFFT", kind == "IRFFT"])
        })
        .rule("C3", "`fft_length` has 1 to 3 entries", |op, _| Some((1..=3).contains(&op.ints("fft_length")?.len())))
        .then_rule("C4", "the last dimensions of a real side are `fft_length`", |op, _| {
            let (sizes, lengths) = (op.types().find(|ty| ty.float().is_some())?.dims()?, op.ints("fft_length")?);
            Some(sizes.len().checked_sub(lengths.len()).is_some_and(|first| fit(&sizes[first..], &lengths)))
        })
        .then_rule("C5", "the shapes are the same, but that the complex side of a real one keeps half", |op, _| {
            let last = *dims(op, "operand")?.last()?;
            let is_half = size_fits(last, half(*op.ints("fft_length")?.last()?));
            Some(has_inferred_shape(op)? && (op.keyword("fft_type")? != "IRFFT" || is_half))
        })
}

fn is_system(op: &Op) -> Option<bool> {
    let (([a_batch @ .., rows, columns], [b_batch @ .., above, beside]), left) =
        ((dims(op, "a")?, dims(op, "b")?), op.is_set("left_side"))
    else {
        return None;
    };
    Some(fit(a_batch, b_batch) && size_fits(*rows, *columns) && size_fits(*rows, if left { *above } else { *beside }))
}

pub(super) fn triangular_solve() -> OpDef {
    let def = op().operand("a", INEXACT).operand("b", INEXACT).result("result", INEXACT);
    ["left_side", "lower", "unit_diagonal"]
        .into_iter()
        .fold(def, |def, name| def.attr(name, AttrKind::BOOL))
        .attr("transpose_a", keywords("transpose", &["NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"]))
        .rule("C1", "`a` and `b` have one element type", |op, _| same_elem(op, &["a", "b"]))
        .rule("C2", "`a` and `b` have one rank, of 2 or more", |op, _| {
            Some(rank(op, "a")? >= 2 && rank(op, "a") == rank(op, "b"))
        })
        .rule("C4", "the result has the type of `b`", |op, _| same_type(op, &["b", "result"]))
        .then_rule("C3", "`a` is square, and has the batch sizes of `b` and its size on that side", |op, _| {
            is_system(op)
        })
}
