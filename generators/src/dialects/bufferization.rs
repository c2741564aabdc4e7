//! Generates `bufferization` ops.

use plumbline_ir::dialects::bufferization::Bufferization;

use super::Recipe;

pub(super) fn recipe(_: Bufferization) -> Recipe {
    Recipe::Never
}
