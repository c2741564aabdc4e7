//! Generates `tpu` ops.

use plumbline_ir::dialects::tpu::Tpu;

use super::Recipe;

pub(super) fn recipe(_: Tpu) -> Recipe {
    Recipe::Never
}
