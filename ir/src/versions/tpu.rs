//! How releases differ in `tpu`.

use super::Difference;

pub(super) fn differences() -> Vec<Difference> {
    Vec::new()
}
