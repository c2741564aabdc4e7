//! Runs the ops that no rule has checked. Their meanings may rely on the declared counts, and on nothing else.

use plumbline_ir::dialects::unverified::Unverified;
use plumbline_ir::dialects::unverified::asynchronous::Async;
use plumbline_ir::dialects::unverified::llvm::LowLevel;
use plumbline_ir::dialects::unverified::spirv::Spirv;
use plumbline_ir::int::mask;
use plumbline_ir::{Attr, Op, types_of};

use super::{asynchronous, emitc, gpu, llvm, shape, spirv};
use crate::Datum;
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified, ensure};

/// The op's kind, if it has a meaning in this form.
pub(crate) fn understood(op: &Op) -> Result<Unverified> {
    let kind = op.unverified().ok_or_else(|| Stop::unsupported(op.name()))?;
    if let Some(name) = kind.unknown_attribute(op) {
        return Err(Stop::unsupported(format_args!("the attribute `{name}` of {}", op.name())));
    }
    ensure(kind.fits(op)).map(|()| kind)
}

pub(super) fn eval(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let results = match understood(op)? {
        Unverified::Amdg(kind) => super::triton::eval_amdg(m, kind, op, args),
        Unverified::Ttng(kind) => super::triton::eval_ttng(m, kind, op, args),
        Unverified::Async(kind) => asynchronous::eval(m, kind, op, args),
        Unverified::Emitc(kind) => emitc::eval(m, kind, op, args),
        Unverified::Gpu(kind) => gpu::eval(m, kind, op, args),
        Unverified::LowLevel(kind) => llvm::memory::eval(m, kind, op, args),
        Unverified::Shape(kind) => shape::eval(m, kind, op, args),
        Unverified::Spirv(kind) => spirv::eval(m, kind, op, args),
    }?;
    // Verified ops trust that a value has the form of its type.
    for (result, value) in results.iter().zip(&op.results) {
        let Some(width) = value.ty.width() else { continue };
        let is_formed = match result {
            Datum::Scalar(_) => value.ty.shaped().is_none(),
            Datum::Array(_) => value.ty.shaped().is_some() && !value.ty.is_memref(),
            _ => value.ty.shaped().is_some(),
        };
        ensure(is_formed && result.lanes().iter().all(|lane| lane.bits <= mask(width)))?;
    }
    Ok(results)
}

/// As [`super::branch`].
pub(super) fn branch(op: &Op, args: &[Datum]) -> Result<Option<usize>> {
    match understood(op)? {
        Unverified::LowLevel(LowLevel::Unreachable) | Unverified::Spirv(Spirv::Unreachable) => {
            Err(Stop::Undefined("code that is marked unreachable is reached"))
        }
        Unverified::Spirv(Spirv::Branch) => Ok(Some(0)),
        Unverified::Spirv(Spirv::BranchConditional) => Ok(Some(usize::from(!args.first().verified()?.condition()?))),
        // What it waits for is ready, so it resumes at once.
        Unverified::Async(Async::CoroSuspend) => Ok(Some(1)),
        kind => ensure(kind.def().terminator && op.successors.is_empty()).map(|()| None),
    }
}

/// Calls the function that `callee` names.
pub(super) fn call(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let callee = m.symbol(op.attr("callee").and_then(Attr::as_str).verified()?)?;
    ensure(plumbline_ir::signature(callee).verified()?.inputs == types_of(&op.operands))?;
    m.call(callee, args.to_vec())
}
