//! Generates `tosa` ops.

use plumbline_ir::dialects::tosa::Tosa;

use super::Recipe;

pub(super) fn recipe(_: Tosa) -> Recipe {
    Recipe::Never
}
