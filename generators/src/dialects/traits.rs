//! What profiles and selections need to know about each dialect.

use arbitrary::Unstructured;
use plumbline_ir::Dialect::{self, *};
use plumbline_ir::dialects::{arith, tensor};
use plumbline_ir::versions::Spelling;
use plumbline_ir::{Container, Float, Op, OpKind, Type};

use crate::generator::Result;
use crate::{Program, kernel, triton};

/// Serves every dialect, and fills the bodies of their ops.
pub(crate) const ARITHMETIC: Dialect = Arith;
/// Mathematical functions, which may join it there.
pub(crate) const FUNCTIONS: Dialect = Math;
/// A program that draws on one of these sets holds no op from outside it.
pub(crate) const SELF_CONTAINED: [&[Dialect]; 2] =
    [&[Arith, Cf, Func, Index, Math, Scf, Ub], &[Arith, Func, Stablehlo]];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// Every MLIR has it.
    Upstream,
    /// It is generated only when it is asked for.
    OutOfTree,
    /// Its ops appear in kernels alone.
    Kernels(Kernels),
}

/// The kinds of kernel. Each has a generator of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kernels {
    Mosaic,
    Triton,
}

impl Kernels {
    pub const ALL: [Kernels; 2] = [Kernels::Mosaic, Kernels::Triton];

    /// As `--dialect` names it.
    pub fn name(self) -> &'static str {
        match self {
            Kernels::Mosaic => "kernel",
            Kernels::Triton => "triton",
        }
    }

    pub fn generate(self, u: &mut Unstructured<'_>, spelling: &Spelling, required: &[OpKind]) -> Result<Program> {
        match self {
            Kernels::Mosaic => kernel::generate(u, spelling, required),
            Kernels::Triton => triton::generate(u, spelling, required),
        }
    }
}

pub(crate) struct Traits {
    /// How often it leads a profile.
    pub share: usize,
    pub source: Source,
    /// What its ops work on, unless that is scalars.
    pub container: Option<Container>,
    /// Whole models are written in it. No compiler takes two such dialects in one program.
    pub for_models: bool,
    /// Its ops make tensor types from other tensor types, and must carry the encoding along.
    pub carries_encodings: bool,
    /// It computes on complex numbers.
    pub complex: bool,
}

pub(crate) fn traits(dialect: Dialect) -> Traits {
    let scalars = Traits {
        share: 2,
        source: Source::Upstream,
        container: None,
        for_models: false,
        carries_encodings: false,
        complex: false,
    };
    let on = |container, share| Traits { share, container: Some(container), ..scalars };
    match dialect {
        Arith => Traits { share: 20, ..scalars },
        Scf => Traits { share: 9, ..scalars },
        Math | Index | Cf => Traits { share: 5, ..scalars },
        Complex => Traits { share: 4, complex: true, ..scalars },
        Quant => Traits { share: 1, ..scalars },
        Vector => on(Container::Vector, 20),
        MemRef | Affine => on(Container::MemRef, 16),
        Linalg => on(Container::Tensor, 16),
        Bufferization => on(Container::Tensor, 5),
        Tensor => Traits { carries_encodings: true, ..on(Container::Tensor, 16) },
        Tosa => Traits { for_models: true, ..on(Container::Tensor, 20) },
        Stablehlo => Traits { for_models: true, source: Source::OutOfTree, complex: true, ..on(Container::Tensor, 20) },
        Tpu => Traits { source: Source::Kernels(Kernels::Mosaic), ..scalars },
        Tt | Ttg => Traits { source: Source::Kernels(Kernels::Triton), ..scalars },
        _ => scalars,
    }
}

/// The dialects that go well with one, each with its chance in percent of joining a profile.
pub(crate) fn companions(dialect: Dialect) -> &'static [(Dialect, usize)] {
    match dialect {
        Arith | Stablehlo | Tosa => &[],
        Math | Index => &[(Arith, 40)],
        Complex => &[(Arith, 20), (Tensor, 15), (Scf, 10), (MemRef, 5), (Linalg, 5)],
        Quant => &[(Arith, 30), (Tensor, 30)],
        Scf | Cf | Func | Ub => &[(Arith, 90), (MemRef, 15), (Tensor, 10), (Scf, 15)],
        Affine | MemRef => &[(Arith, 40), (MemRef, 30), (Scf, 25)],
        Linalg | Bufferization => &[(Tensor, 50), (MemRef, 15)],
        Tensor => &[(Arith, 20), (Scf, 20), (Linalg, 15)],
        _ => &[(Arith, 30), (Scf, 10)],
    }
}

/// Whether every compiler that has the op's element types takes them in this op. The typing rules allow more.
pub(crate) fn suits_its_types(op: &Op) -> bool {
    let Some(dialect) = op.kind().map(|kind| kind.dialect()) else { return true };
    let only_moves = matches!(dialect, Cf | Func | Scf | Ub)
        || op.is(arith::Arith::Select)
        || (dialect == Tensor && !op.is(tensor::Tensor::Splat) && !op.is(tensor::Tensor::Bitcast));
    op.types().all(|ty| match ty.elem() {
        Type::Complex(_) => {
            let is_tensor_constant = op.is(arith::Arith::Constant) && ty.is_tensor();
            let takes = matches!(dialect, Affine | Bufferization | Complex | Linalg | MemRef | Stablehlo);
            !ty.is_vector() && (only_moves || is_tensor_constant || takes)
        }
        // It has no zero and no sign, and serves only as a scale.
        Type::Float(Float::F8E8M0FNU) => {
            only_moves || op.is(arith::Arith::Constant) || op.name().ends_with("extf") || op.name().ends_with("truncf")
        }
        Type::Float(format) if format.is_narrow() => dialect != Tosa && (format.width() == 8 || !ty.is_memref()),
        elem if elem.is_quantized() => (ty.is_tensor() || ty.shaped().is_none()) && (only_moves || dialect == Quant),
        _ => true,
    })
}
