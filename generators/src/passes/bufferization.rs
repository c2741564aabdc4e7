//! The passes that work on `bufferization`.

use super::PassDef;

pub(super) fn passes() -> Vec<PassDef> {
    Vec::new()
}
