//! How releases differ in `tensor`.

use super::Difference;

pub(super) fn differences() -> Vec<Difference> {
    Vec::new()
}
