//! The passes that work on `memref`.

use super::PassDef;

pub(super) fn passes() -> Vec<PassDef> {
    Vec::new()
}
