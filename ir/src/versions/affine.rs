//! How releases differ in `affine`.

use super::Difference;

pub(super) fn differences() -> Vec<Difference> {
    Vec::new()
}
