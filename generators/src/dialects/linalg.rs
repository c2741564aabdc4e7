//! Generates `linalg` ops.

use plumbline_ir::dialects::linalg::Linalg;

use super::Recipe;

pub(super) fn recipe(_: Linalg) -> Recipe {
    Recipe::Never
}
