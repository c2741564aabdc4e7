//! The meaning of `vector` ops.

use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Op, OpKind};

use crate::Datum;
use crate::machine::Machine;
use crate::stop::{Result, Stop};

/// The ops that are verified but never run.
pub(super) const WITHOUT_MEANING: &[OpKind] = &[];

pub(super) fn eval(_: &mut Machine<'_>, _: Vector, op: &Op, _: &[Datum]) -> Result<Vec<Datum>> {
    Err(Stop::unsupported(op.name()))
}
