//! The meaning of `check` ops.

use plumbline_ir::dialects::check::Check;
use plumbline_ir::{Attr, Float, Literal, Op, OpKind, Type, Value};

use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane, State};

/// The checks that StableHLO's tools read as custom calls, with the tolerances that those tools give them.
pub(super) fn custom_call(target: &str, call: &Op, args: &[Datum]) -> Option<Result<Vec<Datum>>> {
    let [lhs, rhs] = call.operands.as_slice() else { return None };
    let within =
        |tolerance| Op::new(Check::ExpectAlmostEq, &[]).with_attr("tolerance", Attr::float(tolerance, Float::F64));
    let check = match target {
        "check.expect_eq" => Op::new(Check::ExpectEq, &[]),
        "check.expect_almost_eq" => within(0.001),
        "check.expect_close" => Op::new(Check::ExpectClose, &[]).with_attr("max_ulp_difference", Attr::i64(3)),
        "check.eq" => within(0.0001),
        _ => return None,
    };
    let OpKind::Check(kind) = check.kind()? else { return None };
    if lhs.ty.elem() != rhs.ty.elem() || !lhs.ty.has_numbers() || !lhs.ty.is_tensor() {
        return None;
    }

    let mut check = check;
    (check.operands, check.offset) = (call.operands.clone(), call.offset);
    // `check.eq` also gives its verdict, and a run goes on only where that is true.
    let verdict = |result: &Value| Datum::filled(&result.ty, Lane::bool(true));
    Some(eval(kind, &check, args).and_then(|_| call.results.iter().map(verdict).collect()))
}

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
        let holds = match *elem {
            Type::Float(format) => floats_agree(kind, op, format, a.bits, b.bits)?,
            Type::Complex(format) => {
                let (a, b) = (format.split(a.bits), format.split(b.bits));
                floats_agree(kind, op, format, a[0], b[0])? && floats_agree(kind, op, format, a[1], b[1])?
            }
            _ => a.bits == b.bits,
        };
        let is_exact = matches!(kind, Check::ExpectEq | Check::ExpectEqConst);
        match a.state.max(b.state) {
            State::Poison => return failed(format!("element {position} is poison")),
            State::Uninitialised => return failed(format!("element {position} is uninitialised")),
            State::Unknown | State::Unspecified => unclear = true,
            _ if holds => {}
            // Another rounding might have given just the expected bits.
            State::Bounded | State::Inexact if is_exact => unclear = true,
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
            let [m, n] = [a, b].map(|bits| bits & !format.sign_bit());
            let distance = if (a ^ b) & format.sign_bit() == 0 { m.abs_diff(n) } else { m + n };
            (limit("min_ulp_difference")?..=limit("max_ulp_difference")?).contains(&distance)
        }
    })
}
