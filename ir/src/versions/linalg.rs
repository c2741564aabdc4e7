//! How releases differ in `linalg`.

use super::Difference;

pub(super) fn differences() -> Vec<Difference> {
    Vec::new()
}
