//! How releases spell the `stablehlo` ops.

use super::Difference;

pub(super) fn differences() -> Vec<Difference> {
    Vec::new()
}
