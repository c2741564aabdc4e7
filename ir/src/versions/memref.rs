//! How releases differ in `memref`.

use super::Difference;

pub(super) fn differences() -> Vec<Difference> {
    Vec::new()
}
