//! The meaning of `check` ops.

use plumbline_ir::Op;
use plumbline_ir::dialects::check::Check;

use crate::Datum;
use crate::stop::{Result, Stop};

pub(super) fn eval(_: Check, op: &Op, _: &[Datum]) -> Result<Vec<Datum>> {
    Err(Stop::unsupported(op.name()))
}
