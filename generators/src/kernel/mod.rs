//! TPU kernels.

use arbitrary::Unstructured;
use plumbline_ir::OpKind;
use plumbline_ir::versions::Spelling;

use crate::generator::Result;
use crate::{NoCandidate, Profile, Program};

/// A kernel named [`Program::ENTRY`] that has each of the `required` ops.
pub(crate) fn generate(_: &mut Unstructured<'_>, _: &Profile, _: &Spelling, _required: &[OpKind]) -> Result<Program> {
    Err(NoCandidate)
}
