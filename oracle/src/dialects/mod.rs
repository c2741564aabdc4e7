//! What each op means, one file for each dialect.

pub(crate) mod affine;
mod arith;
pub(crate) mod asynchronous;
pub(crate) mod bufferization;
mod cf;
mod check;
mod chlo;
pub(crate) mod complex;
pub(crate) mod dma;
mod emitc;
mod func;
pub(crate) mod gpu;
mod index;
mod linalg;
pub(crate) mod llvm;
mod math;
mod memref;
mod quant;
mod scf;
mod shape;
mod spirv;
mod stablehlo;
pub(crate) mod tensor;
mod tosa;
pub(crate) mod tpu;
pub(crate) mod triton;
mod twin;
mod ub;
pub(crate) mod unverified;
pub(crate) mod vector;

use plumbline_ir::dialects::builtin::Builtin;
use plumbline_ir::dialects::ub::Ub;
use plumbline_ir::{Op, OpKind, Scope, Value, verify_op};

use crate::machine::Machine;
use crate::stop::{Result, Stop};
use crate::{Datum, Lane};

pub(crate) fn eval(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let Some(kind) = op.kind() else { return unverified::eval(m, op, args) };
    if matches!(kind, OpKind::Quant(_) | OpKind::Tensor(_) | OpKind::Tosa(_) | OpKind::Tpu(_))
        && op.types().any(|ty| ty.has_numbers() && !kind.dialect().has_rules_for(ty))
        || matches!(kind, OpKind::Tt(_) | OpKind::Ttg(_)) && op.types().any(|ty| !kind.dialect().has_rules_for(ty))
    {
        check_well_typed(op)?;
    }
    match kind {
        OpKind::Affine(kind) => affine::eval(m, kind, op, args),
        OpKind::Arith(kind) => arith::eval(kind, op, args),
        OpKind::Bufferization(kind) => bufferization::eval(m, kind, op, args),
        OpKind::Builtin(Builtin::UnrealizedConversionCast) => {
            complex::conversion_cast(op, args).map_or_else(|| conversion_cast(m, op, args), |value| Ok(vec![value]))
        }
        OpKind::Builtin(Builtin::Module) => Err(Stop::unsupported(op.name())),
        OpKind::Cf(kind) => cf::eval(m, kind, op, args),
        OpKind::Check(kind) => check::eval(kind, op, args),
        OpKind::Chlo(kind) => chlo::eval(kind, op, args),
        OpKind::Complex(kind) => complex::eval(kind, op, args),
        OpKind::Func(kind) => func::eval(m, kind, op, args),
        OpKind::Index(kind) => index::eval(kind, op, args).map(|result| vec![result]),
        OpKind::Linalg(kind) => linalg::eval(m, kind, op, args),
        OpKind::Llvm(kind) => llvm::eval(m, kind, op, args),
        OpKind::Math(kind) => math::eval(kind, op, args),
        OpKind::MemRef(kind) => memref::eval(m, kind, op, args),
        OpKind::Quant(kind) => quant::eval(kind, op, args),
        OpKind::Scf(kind) => scf::eval(m, kind, op, args),
        OpKind::Stablehlo(kind) => stablehlo::eval(m, kind, op, args),
        OpKind::Tensor(kind) => tensor::eval(m, kind, op, args),
        OpKind::Tosa(kind) => tosa::eval(m, kind, op, args),
        OpKind::Tpu(kind) => tpu::eval(m, kind, op, args),
        OpKind::Tt(kind) => triton::eval_tt(m, kind, op, args),
        OpKind::Ttg(kind) => triton::eval_ttg(m, kind, op, args),
        OpKind::Ub(kind) => ub::eval(kind, op),
        OpKind::Vector(kind) => vector::eval(m, kind, op, args),
    }
}

/// `builtin.unrealized_conversion_cast`, between a type and what one of the conversions makes of it.
fn conversion_cast(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let result = llvm::boundary::conversion_cast(m, op, args)?
        .or_else(|| emitc::conversion_cast(op, args))
        .or_else(|| spirv::conversion_cast(m, op, args));
    result.map(|result| vec![result]).ok_or_else(|| Stop::unsupported(op.name()))
}

pub(crate) type Eval = dyn Fn(&mut Machine<'_>, &Op, &[Datum]) -> Result<Vec<Datum>> + Send + Sync;

/// The lanes that an op writes into a tensor, each with its position.
pub(crate) type Writes = fn(&Op, &[Datum]) -> Result<Vec<(usize, Lane)>>;

/// What takes the place of [`eval`] for an op that is resolved.
pub(crate) enum Prepared {
    /// It holds what it has read from the op's attributes and regions.
    Eval(Box<Eval>),
    /// The result is the operand at this position, with some lanes written.
    Update(usize, Writes),
}

pub(crate) fn prepare(op: &Op) -> Option<Prepared> {
    match op.kind()? {
        OpKind::Linalg(_) => linalg::prepare(op),
        OpKind::Tensor(kind) => tensor::prepare(kind, op),
        OpKind::Vector(kind) => vector::prepare(kind, op),
        _ => None,
    }
}

/// Whether the op gets this result whole from its regions or its operands, at most copying it.
pub(crate) fn hands_on(op: &Op, result: &Value) -> bool {
    result.ty.is_tensor() && matches!(op.kind(), Some(OpKind::Func(_) | OpKind::Scf(_) | OpKind::Vector(_)))
}

/// For an op that the verifier may have passed unchecked, because it has a type that its dialect has no rules for.
pub(crate) fn check_well_typed(op: &Op) -> Result<()> {
    match verify_op(op, &Scope::default()).is_empty() {
        true => Ok(()),
        false => Err(Stop::unsupported(format_args!("{} on these types", op.name()))),
    }
}

/// The successor that a terminator takes, or `None` when it leaves its region.
pub(crate) fn branch(op: &Op, args: &[Datum]) -> Result<Option<usize>> {
    match op.kind() {
        None => unverified::branch(op, args),
        Some(OpKind::Ub(Ub::Unreachable)) => Err(ub::UNREACHABLE),
        Some(_) if op.successors.is_empty() => Ok(None),
        Some(_) => cf::successor(op, args).map(Some),
    }
}

/// Whether the op only makes, holds or hands on its lanes. The ops in its regions answer for themselves.
pub(crate) fn only_moves_values(op: &Op) -> bool {
    use OpKind::*;
    matches!(
        op.kind(),
        Some(Bufferization(_) | Func(_) | Linalg(_) | MemRef(_) | Scf(_) | Tensor(_) | Ub(_) | Vector(_))
    ) || op.is(plumbline_ir::dialects::affine::Affine::Load)
}

/// Whether the op is a cast or a view that MLIR declares `Pure`, so that passes move it to where it may be undefined.
pub(crate) fn is_pure_view(op: OpKind) -> bool {
    use plumbline_ir::dialects::memref::MemRef::{
        Cast, CollapseShape, ExpandShape, ReinterpretCast, SubView, Transpose,
    };
    use plumbline_ir::dialects::tensor::Tensor;
    matches!(op, OpKind::MemRef(Cast | CollapseShape | ExpandShape | ReinterpretCast | SubView | Transpose))
        || matches!(
            op,
            OpKind::Tensor(Tensor::Cast | Tensor::CollapseShape | Tensor::ExpandShape | Tensor::ExtractSlice)
        )
}

/// Whether the interpreter can run the op, on the types that it supports.
pub fn has_meaning(op: OpKind) -> bool {
    let without = [
        affine::WITHOUT_MEANING,
        bufferization::WITHOUT_MEANING,
        linalg::WITHOUT_MEANING,
        llvm::WITHOUT_MEANING,
        memref::WITHOUT_MEANING,
        tensor::WITHOUT_MEANING,
        tosa::WITHOUT_MEANING,
        tpu::WITHOUT_MEANING,
    ];
    !without.iter().any(|ops| ops.contains(&op))
}
