//! Whether one lane refines another.

use plumbline_ir::Float;

use crate::{Lane, State};

/// Expansions of a single op were seen dozens of ulps off, and far more near a cancellation, so this is wide on
/// purpose. It catches a wrong sign, a wrong function or a NaN.
fn close(format: Float, expected: f64, actual: f64) -> bool {
    let tolerance = if format.width() > 16 { 0.01 } else { 0.25 };
    (expected - actual).abs() <= tolerance * expected.abs().max(1.0)
}

/// `None` when the lane cannot be judged.
pub(crate) fn lane_refines(expected: Lane, actual: Lane, float: Option<Float>) -> Option<bool> {
    let same = expected.bits == actual.bits
        || float.is_some_and(|format| format.is_nan(expected.bits) && format.is_nan(actual.bits));
    let near =
        || same || float.is_some_and(|format| close(format, format.decode(expected.bits), format.decode(actual.bits)));
    match (expected.state, actual.state) {
        (State::Inexact | State::Unspecified | State::Uninitialised | State::Poison, _) | (_, State::Unspecified) => {
            None
        }
        (_, State::Uninitialised | State::Poison) => Some(false),
        (State::Exact, State::Exact) => Some(same),
        (State::Exact, State::Inexact) => same.then_some(true),
        (State::Exact, State::Approximate) | (State::Approximate, _) => Some(near()),
    }
}
