//! How each op is generated, one file for each dialect.

mod affine;
mod arith;
mod bufferization;
mod cf;
mod complex;
mod func;
mod linalg;
mod memref;
pub(crate) mod mutation;
mod quant;
mod scf;
mod stablehlo;
mod tensor;
mod tosa;
mod tpu;
mod traits;
mod triton;
mod vector;

pub(crate) use arith::{PLAIN_ARITHMETIC, bounded, is_literal, probe_range};
pub(crate) use func::{entry_function, straight_entry};
pub(crate) use memref::observe_buffer;
use plumbline_ir::dialects::index::Index;
use plumbline_ir::dialects::memref::MemRef;
use plumbline_ir::dialects::quant::Quant;
use plumbline_ir::dialects::tensor::Tensor;
use plumbline_ir::dialects::ub::Ub;
use plumbline_ir::{Op, OpKind, Type};
pub(crate) use traits::{
    ARITHMETIC, FUNCTIONS, Kernels, SELF_CONTAINED, Source, Traits, companions, suits_its_types, traits,
};

use crate::builder::Builder;
use crate::draw::Draw;
use crate::generator::Result;

pub(crate) type Build = fn(&mut Builder<'_, '_>, OpKind) -> Result<()>;

/// The numbers are weights within the dialect. An ordinary op has 10.
#[derive(Clone, Copy)]
pub(crate) enum Recipe {
    /// Built from its declaration alone.
    Regular(usize),
    Built(usize, Build),
    /// Only built along with that op, as its terminator is.
    PartOf(OpKind),
    Never,
}

impl Recipe {
    pub fn weight(self) -> usize {
        match self {
            Recipe::Regular(weight) | Recipe::Built(weight, _) => weight,
            Recipe::PartOf(_) | Recipe::Never => 0,
        }
    }
}

pub(crate) fn recipe(op: OpKind) -> Recipe {
    match op {
        OpKind::Affine(op) => affine::recipe(op),
        OpKind::Arith(op) => arith::recipe(op),
        OpKind::Bufferization(op) => bufferization::recipe(op),
        OpKind::Cf(op) => cf::recipe(op),
        OpKind::Func(op) => func::recipe(op),
        OpKind::Index(Index::SizeOf | Index::BoolConstant) => Recipe::Regular(2),
        OpKind::Index(Index::Cmp | Index::Constant) => Recipe::Regular(25),
        OpKind::Index(_) | OpKind::Math(_) => Recipe::Regular(10),
        OpKind::Linalg(op) => linalg::recipe(op),
        OpKind::MemRef(op) => memref::recipe(op),
        OpKind::Scf(op) => scf::recipe(op),
        OpKind::Stablehlo(op) => stablehlo::recipe(op),
        OpKind::Tensor(op) => tensor::recipe(op),
        OpKind::Tosa(op) => tosa::recipe(op),
        OpKind::Tpu(op) => tpu::recipe(op),
        OpKind::Tt(_) | OpKind::Ttg(_) => triton::recipe(op),
        OpKind::Ub(Ub::Poison) => Recipe::Built(10, poison),
        OpKind::Ub(Ub::Unreachable) => Recipe::Built(3, cf::graph),
        OpKind::Vector(op) => vector::recipe(op),
        OpKind::Complex(op) => complex::recipe(op),
        OpKind::Quant(op) => quant::recipe(op),
        OpKind::Builtin(_) | OpKind::Check(_) | OpKind::Chlo(_) | OpKind::Llvm(_) => Recipe::Never,
    }
}

pub fn is_generated(op: OpKind) -> bool {
    !matches!(recipe(op), Recipe::Never)
}

/// An op that a rewrite might combine with `op` when it comes next.
pub(crate) fn follower(b: &mut Builder<'_, '_>, op: OpKind) -> OpKind {
    match op {
        OpKind::Arith(op) => b.any_of(arith::followers(op)).copied().unwrap_or(op).into(),
        OpKind::Complex(op) => b.any_of(complex::followers(op)).copied().unwrap_or(op).into(),
        OpKind::Quant(_) => b.any_of(Quant::ALL).copied().map_or(op, OpKind::from),
        // Most ops on shaped values have a pattern that folds a cast into them.
        OpKind::Tensor(_) | OpKind::Linalg(_) if b.chance(50) => Tensor::Cast.into(),
        OpKind::MemRef(_) if b.chance(30) => MemRef::Cast.into(),
        _ => op,
    }
}

/// Perhaps adds what a front end would put after an op of this kind.
pub(crate) fn follow_up(b: &mut Builder<'_, '_>, op: OpKind) {
    if matches!(op, OpKind::Tensor(_) | OpKind::Linalg(_)) {
        _ = tensor::refine_result(b);
    }
}

/// Poison in the arm of a select, where it may never be chosen.
fn poison(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let value = b.value_in(&plumbline_ir::decl::ANY)?;
    let poison = b.emit_one(Op::new(kind, &[]), value.ty.clone())?;
    b.mark_used(&poison);
    let mut operands = [b.value(&Type::I1)?, value, poison];
    b.shuffle(&mut operands[1..]);
    b.emit_one(Op::new(plumbline_ir::dialects::arith::Arith::Select, &operands), operands[1].ty.clone()).map(drop)
}
