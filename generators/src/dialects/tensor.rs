//! Generates `tensor` ops.

use plumbline_ir::dialects::tensor::Tensor;

use super::Recipe;

pub(super) fn recipe(_: Tensor) -> Recipe {
    Recipe::Never
}
