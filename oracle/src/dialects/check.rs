//! The meaning of `check` ops.

use plumbline_ir::dialects::check::Check;
use plumbline_ir::{Attr, Float, Literal, Op};

use crate::stop::{Result, Stop, Verified};
use crate::{Datum, State};

pub(super) fn eval(kind: Check, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let expected = args.get(1).cloned().map_or_else(|| Datum::from_attr(op.attr("value").verified()?), Ok)?;
    let (actual, elem) = (&args[0], op.operands[0].ty.elem());
    let failed =
        |problem: String| Err(Stop::CheckFailed { message: format!("{}: {problem}", op.name()), offset: op.offset });
    if actual.dims() != expected.dims() {
        return failed(format!("the sizes are {:?}, not {:?}", actual.dims(), expected.dims()));
    }
    let mut unclear = false;
    for (position, (a, b)) in actual.lanes().iter().zip(expected.lanes()).enumerate() {
        let holds =
            elem.float().map_or(Ok(a.bits == b.bits), |format| floats_agree(kind, op, format, a.bits, b.bits))?;
        let is_exact = matches!(kind, Check::ExpectEq | Check::ExpectEqConst);
        match a.state.max(b.state) {
            State::Poison => return failed(format!("element {position} is poison")),
            State::Uninitialised => return failed(format!("element {position} is uninitialised")),
            State::Unspecified => unclear = true,
            _ if holds => {}
            // Another rounding might have given just the expected bits.
            State::Approximate | State::Inexact if is_exact => unclear = true,
            _ => {
                let [a, b] = [a, b].map(|lane| Attr::Scalar(lane.bits, elem.clone()));
                return failed(format!("element {position} is {}, not {}", Literal(&a), Literal(&b)));
            }
        }
    }
    if unclear { Err(Stop::Unclear("a checked value is not exactly known")) } else { Ok(Vec::new()) }
}

/// All NaNs are alike. Only the exact checks tell the two zeros apart.
fn floats_agree(kind: Check, op: &Op, format: Float, a: u128, b: u128) -> Result<bool> {
    let (x, y) = (format.decode(a), format.decode(b));
    if !(x.is_finite() && y.is_finite()) {
        return Ok(a == b || (x.is_nan() && y.is_nan()));
    }
    Ok(match kind {
        Check::ExpectEq | Check::ExpectEqConst => a == b,
        Check::ExpectAlmostEq | Check::ExpectAlmostEqConst => {
            (x - y).abs() <= op.attr("tolerance").and_then(Attr::as_float).verified()?
        }
        Check::ExpectClose => {
            let limit = |name| op.attr(name).and_then(|limit| limit.bits()?.first().copied()).verified();
            let [m, n] = [a, b].map(|bits| bits & (format.sign_bit() - 1));
            let distance = if (a ^ b) & format.sign_bit() == 0 { m.abs_diff(n) } else { m + n };
            (limit("min_ulp_difference")?..=limit("max_ulp_difference")?).contains(&distance)
        }
    })
}
