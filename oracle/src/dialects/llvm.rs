//! The meaning of `llvm` ops.

use plumbline_ir::dialects::llvm::Llvm;
use plumbline_ir::{Op, OpKind};

use crate::Datum;
use crate::machine::Machine;
use crate::stop::{Result, Stop};

/// The ops that are verified but never run.
pub(super) const WITHOUT_MEANING: &[OpKind] = &[];

pub(super) fn eval(_: &mut Machine<'_>, _: Llvm, op: &Op, _: &[Datum]) -> Result<Vec<Datum>> {
    Err(Stop::unsupported(op.name()))
}

/// `builtin.unrealized_conversion_cast` between two types that hold the same bits, such as `index` and `i64`.
pub(super) fn conversion_cast(op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    match (op.operands.as_slice(), op.results.as_slice()) {
        ([from], [to])
            if from.ty.width().is_some()
                && from.ty.width() == to.ty.width()
                && from.ty.dims() == to.ty.dims()
                && from.ty.container() == to.ty.container()
                && from.ty.float() == to.ty.float() =>
        {
            Ok(args.to_vec())
        }
        _ => Err(Stop::unsupported(op.name())),
    }
}

/// The results of an entry that is not a `func.func`, each with its type, as the function had them before lowering.
pub(crate) fn typed_results(_function: &Op, _results: Vec<Datum>) -> Option<Vec<(plumbline_ir::Type, Datum)>> {
    None
}
