//! How releases differ in `vector`.

use super::Difference;

pub(super) fn differences() -> Vec<Difference> {
    Vec::new()
}
