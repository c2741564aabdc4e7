//! The meaning of `bufferization` ops.

use plumbline_ir::dialects::bufferization::Bufferization;
use plumbline_ir::{Op, OpKind};

use crate::Datum;
use crate::machine::Machine;
use crate::stop::{Result, Stop};

/// The ops that are verified but never run.
pub(super) const WITHOUT_MEANING: &[OpKind] = &[];

pub(super) fn eval(_: &mut Machine<'_>, _: Bufferization, op: &Op, _: &[Datum]) -> Result<Vec<Datum>> {
    Err(Stop::unsupported(op.name()))
}
