//! Generates `affine` ops.

use plumbline_ir::dialects::affine::Affine;

use super::Recipe;

pub(super) fn recipe(_: Affine) -> Recipe {
    Recipe::Never
}
