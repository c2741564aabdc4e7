//! How releases differ in `llvm`.

use super::Difference;

pub(super) fn differences() -> Vec<Difference> {
    Vec::new()
}
