//! The passes that work on `tensor`.

use super::PassDef;

pub(super) fn passes() -> Vec<PassDef> {
    Vec::new()
}
