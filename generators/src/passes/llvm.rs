//! The passes that work on `llvm`.

use super::PassDef;

pub(super) fn passes() -> Vec<PassDef> {
    Vec::new()
}
