//! How releases differ in `tosa`.

use super::Difference;

pub(super) fn differences() -> Vec<Difference> {
    Vec::new()
}
