//! Generates `vector` ops.

use plumbline_ir::dialects::vector::Vector;

use super::Recipe;

pub(super) fn recipe(_: Vector) -> Recipe {
    Recipe::Never
}
