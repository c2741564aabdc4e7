//! The meaning of `tpu` ops.

use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::{Op, OpKind};

use crate::Datum;
use crate::machine::Machine;
use crate::stop::{Result, Stop};

/// The ops that are verified but never run.
pub(super) const WITHOUT_MEANING: &[OpKind] = &[];

pub(super) fn eval(_: &mut Machine<'_>, _: Tpu, op: &Op, _: &[Datum]) -> Result<Vec<Datum>> {
    Err(Stop::unsupported(op.name()))
}

/// Runs `function` as a kernel and reads its buffers back. `None` when it is not a kernel.
pub(crate) fn launch(
    _: &mut Machine<'_>,
    _function: &Op,
    _inputs: &[plumbline_ir::Attr],
) -> Option<Result<Vec<crate::Output>>> {
    None
}
