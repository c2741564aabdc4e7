//! The meaning of `ub` ops.

use plumbline_ir::Op;
use plumbline_ir::dialects::ub::Ub;

use crate::stop::{Result, Stop};
use crate::{Datum, Lane};

pub(super) const UNREACHABLE: Stop = Stop::Undefined("ub.unreachable is reached");

pub(super) fn eval(kind: Ub, op: &Op) -> Result<Vec<Datum>> {
    match kind {
        // Any attribute but the default may stand for a value that is only partly poison.
        Ub::Poison if op.attrs.get("value").is_some() => Err(Stop::unsupported("partial poison")),
        Ub::Poison => op.results.iter().map(|result| Datum::filled(&result.ty, Lane::POISON)).collect(),
        Ub::Unreachable => Err(UNREACHABLE),
    }
}
