//! Generates `memref` ops.

use plumbline_ir::dialects::memref::MemRef;

use super::Recipe;

pub(super) fn recipe(_: MemRef) -> Recipe {
    Recipe::Never
}

/// Loads from a buffer that the function made itself, so that what was stored there reaches a result.
pub(crate) fn observe_buffer(
    _: &mut crate::builder::Builder<'_, '_>,
    _: &plumbline_ir::Value,
) -> crate::generator::Result<()> {
    Err(crate::NoCandidate)
}
