//! Removes the structured control flow whose course is known.

use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::{Op, OpKind, Value};

use crate::fault::Fault;
use crate::number::Int;
use crate::rewrite::Rewriter;

pub(super) fn pattern(rewriter: &mut Rewriter<'_>, op: &Op) -> Option<Vec<Value>> {
    match op.kind()? {
        OpKind::Scf(Scf::If) => {
            let taken = usize::from(rewriter.splat(op.operands.first()?)? == 0);
            op.block(taken).map_or(Some(Vec::new()), |block| rewriter.inline(block, &[]))
        }
        OpKind::Scf(Scf::For) => short_loop(rewriter, op),
        _ => None,
    }
}

/// A loop that runs once or not at all.
fn short_loop(rewriter: &mut Rewriter<'_>, op: &Op) -> Option<Vec<Value>> {
    let [lower, upper, step, inits @ ..] = &op.operands[..] else { return None };
    let bound = |value: &Value| Int::of(rewriter.splat(value)?, &value.ty);
    let (from, to, step) = (bound(lower)?, bound(upper)?, bound(step).filter(|step| step.signed() > 0)?);
    let less = if op.is_set("unsignedCmp") { "ult" } else { "slt" };
    let touches = from == to && rewriter.faults.has(Fault::EmptyLoopRunsOnce);
    if !from.compare(less, to)? && !touches {
        return Some(inits.to_vec());
    }
    let next = from.with(from.bits.wrapping_add(step.bits));
    let once = from.compare(less, next)? && !next.compare(less, to)?;
    once.then(|| rewriter.inline(op.block(0)?, &[std::slice::from_ref(lower), inits].concat())).flatten()
}
