//! Lowers kernels from vectors of any shape to registers, in the three steps that Mosaic takes.
//!
//! [`infer_layouts`] says where each vector's elements lie in its registers, [`insert_relayouts`] adds a
//! `tpu.relayout` wherever a use wants another layout than the definition gives, and [`apply_layouts`] replaces each
//! op by ops on single registers. Functions that are not kernels are left alone.

mod apply;
mod infer;
mod layout;
mod memory;
mod relayout;

use plumbline_ir::dialects::tpu::kernel::is_kernel;
use plumbline_ir::{Module, Op, ValueId};
use rustc_hash::FxHashMap;

use crate::CompileError;
use crate::fault::Faults;
pub use layout::Layout;

type Result<T> = std::result::Result<T, CompileError>;

/// Refuses `what` unless the compiler can handle it.
fn support(can: bool, what: &str) -> Result<()> {
    if can { Ok(()) } else { Err(refusal(what)) }
}

fn refusal(what: &str) -> CompileError {
    CompileError::Unsupported(what.to_owned())
}

/// A list of integers that the verifier has seen to be there.
fn list(op: &Op, name: &str) -> Vec<i64> {
    op.ints(name).unwrap_or_default()
}

/// The integer scalars that are known before the kernel runs.
type Constants = FxHashMap<ValueId, i64>;

fn constants(kernel: &Op) -> Constants {
    let mut constants = Constants::default();
    kernel
        .walk(&mut |op| constants.extend(op.results.first().map(|v| v.id).zip(op.constant().and_then(|c| c.as_int()))));
    constants
}

/// Says whether there was a kernel. `step` gets the module only to make new values in it.
fn each_kernel(module: &mut Module, mut step: impl FnMut(&mut Op, &mut Module) -> Result<()>) -> Result<bool> {
    let (mut ops, mut any) = (std::mem::take(&mut module.ops), false);
    for kernel in ops.iter_mut().filter(|op| is_kernel(op) && op.block(0).is_some()) {
        step(kernel, module)?;
        any = true;
    }
    module.ops = ops;
    Ok(any)
}

pub(crate) fn infer_layouts(module: &mut Module, faults: Faults) -> Result<bool> {
    each_kernel(module, |kernel, _| infer::kernel(kernel, faults))
}

pub(crate) fn insert_relayouts(module: &mut Module, faults: Faults) -> Result<bool> {
    each_kernel(module, |kernel, module| relayout::kernel(kernel, module, faults))
}

pub(crate) fn apply_layouts(module: &mut Module, faults: Faults) -> Result<bool> {
    let any = each_kernel(module, |kernel, module| {
        // Each lowering relies on the layouts that its inference rule picks, and a file may have been edited since.
        let mut inferred = kernel.clone();
        infer::kernel(&mut inferred, Faults::default())?;
        support(inferred == *kernel, "layouts other than those of `infer-layout`")?;
        apply::kernel(kernel, module, faults)
    })?;
    if any {
        module.remove_dead_ops();
    }
    Ok(any)
}
