//! The passes that work on `tosa`.

use super::PassDef;

pub(super) fn passes() -> Vec<PassDef> {
    Vec::new()
}
