//! The meaning of `cf` ops.

use plumbline_ir::dialects::cf::Cf;
use plumbline_ir::{Attr, Op};

use crate::Datum;
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified};

pub(super) fn eval(m: &Machine<'_>, kind: Cf, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    match kind {
        Cf::Assert if args[0].condition()? => Ok(Vec::new()),
        Cf::Assert => {
            let message = op.attr("msg").and_then(Attr::as_str).verified()?.to_owned();
            Err(Stop::AssertionFailed { message, offset: op.offset, unordered: m.trace.unordered })
        }
        Cf::Br | Cf::CondBr | Cf::Switch => Err(Stop::unsupported(op.name())),
    }
}

/// The successor that a branch takes. The branches of `llvm` are declared like these.
pub(super) fn successor(op: &Op, args: &[Datum]) -> Result<usize> {
    if let Some(condition) = args[op.range("condition")].first() {
        return Ok(usize::from(!condition.condition()?));
    }
    let (Some(flag), Some(cases)) = (args[op.range("flag")].first(), op.attr("case_values")) else { return Ok(0) };
    let (flag, cases) = (flag.lane()?.decided("a condition")?, cases.as_dense().verified()?);
    let mut matching = (1..op.successors.len()).filter(|successor| cases.element(successor - 1) == Some(flag));
    match (matching.next(), matching.next()) {
        (_, Some(_)) => Err(Stop::Unclear("two cases of a switch match")),
        (first, None) => Ok(first.unwrap_or(0)),
    }
}
