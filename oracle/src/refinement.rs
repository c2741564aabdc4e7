//! Whether one lane refines another.
//!
//! The compiled program is judged by the one result that the interpreter computed for it, against the bounds of the
//! original. Its own bounds never make it right.

use plumbline_ir::{Float, Type};

use crate::{Lane, State};

/// Bounds wider than this share of the value, or of 1, can show a result wrong but do not show it right.
const WIDEST: f64 = 0.25;

/// Whether one is NaN, infinite or negative, and the other is not.
fn differ_grossly(a: f64, b: f64) -> bool {
    a.is_nan() != b.is_nan() || a.is_infinite() != b.is_infinite() || a * b < 0.0
}

/// [`lane_refines`] for an element of `ty`. A complex number is wrong if either part is, and right if both are.
pub(crate) fn element_refines(expected: Lane, actual: Lane, ty: &Type) -> Option<bool> {
    let Some(format) = ty.complex() else { return lane_refines(expected, actual, ty.float()) };
    let (expected, actual) = (expected.parts(format), actual.parts(format));
    match [0, 1].map(|part| lane_refines(expected[part], actual[part], Some(format))) {
        [Some(true), Some(true)] => Some(true),
        [Some(false), _] | [_, Some(false)] => Some(false),
        _ => None,
    }
}

/// `None` when the lane cannot be judged.
pub(crate) fn lane_refines(expected: Lane, actual: Lane, float: Option<Float>) -> Option<bool> {
    let same = expected.bits == actual.bits
        || float.is_some_and(|format| format.is_nan(expected.bits) && format.is_nan(actual.bits));
    match (expected.state, actual.state, float) {
        (State::Unknown | State::Unspecified | State::Uninitialised | State::Poison, ..) | (_, State::Unknown, _) => {
            None
        }
        (_, State::Uninitialised, _) => Some(false),
        // Another of the original's right answers may overflow, or be out of range.
        (State::Inexact, State::Unspecified | State::Poison, _) => None,
        (_, State::Unspecified | State::Poison, _) => Some(false),
        _ if same => Some(true),
        (State::Exact, State::Exact, _) => Some(false),
        (State::Inexact, ..) | (.., None) => None,
        (State::Bounded, _, Some(format)) => {
            let bounds = expected.interval(format);
            let (wanted, got) = (format.decode(expected.bits), format.decode(actual.bits));
            let narrow = wanted.is_finite() && bounds.high - bounds.low <= WIDEST * wanted.abs().max(1.0);
            match bounds.contains(got) {
                false => Some(false),
                true if narrow && !got.is_nan() => Some(true),
                true => None,
            }
        }
        // Where the compiled program may still give the original's value, no run of it is sure to be wrong.
        (State::Exact, _, Some(format)) => {
            let (wanted, got) = (format.decode(expected.bits), format.decode(actual.bits));
            let possible = match actual.state {
                State::Bounded => actual.interval(format).contains(wanted),
                _ => !differ_grossly(wanted, got),
            };
            if possible { None } else { Some(false) }
        }
    }
}
