//! How releases differ in `bufferization`.

use super::Difference;

pub(super) fn differences() -> Vec<Difference> {
    Vec::new()
}
