//! The meaning of `linalg` ops.

use plumbline_ir::dialects::linalg::Linalg;
use plumbline_ir::{Op, OpKind};

use crate::Datum;
use crate::machine::Machine;
use crate::stop::{Result, Stop};

/// The ops that are verified but never run.
pub(super) const WITHOUT_MEANING: &[OpKind] = &[];

pub(super) fn eval(_: &mut Machine<'_>, _: Linalg, op: &Op, _: &[Datum]) -> Result<Vec<Datum>> {
    Err(Stop::unsupported(op.name()))
}
