//! What profiles and selections need to know about each dialect.

use plumbline_ir::Container;
use plumbline_ir::Dialect::{self, *};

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
    Kernels,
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
}

pub(crate) fn traits(dialect: Dialect) -> Traits {
    let scalars =
        Traits { share: 2, source: Source::Upstream, container: None, for_models: false, carries_encodings: false };
    let on = |container, share| Traits { share, container: Some(container), ..scalars };
    match dialect {
        Arith => Traits { share: 20, ..scalars },
        Scf => Traits { share: 9, ..scalars },
        Math | Index | Cf => Traits { share: 5, ..scalars },
        Vector => on(Container::Vector, 20),
        MemRef | Affine => on(Container::MemRef, 16),
        Linalg => on(Container::Tensor, 16),
        Bufferization => on(Container::Tensor, 5),
        Tensor => Traits { carries_encodings: true, ..on(Container::Tensor, 16) },
        Tosa => Traits { for_models: true, ..on(Container::Tensor, 20) },
        Stablehlo => Traits { for_models: true, source: Source::OutOfTree, ..on(Container::Tensor, 20) },
        Tpu => Traits { source: Source::Kernels, ..scalars },
        _ => scalars,
    }
}

/// The dialects that go well with one, each with its chance in percent of joining a profile.
pub(crate) fn companions(dialect: Dialect) -> &'static [(Dialect, usize)] {
    match dialect {
        Arith | Stablehlo | Tosa => &[],
        Math | Index => &[(Arith, 40)],
        Scf | Cf | Func | Ub => &[(Arith, 90), (MemRef, 15), (Tensor, 10), (Scf, 15)],
        Affine | MemRef => &[(Arith, 40), (MemRef, 30), (Scf, 25)],
        Linalg | Bufferization => &[(Tensor, 50), (MemRef, 15)],
        Tensor => &[(Arith, 20), (Scf, 20), (Linalg, 15)],
        _ => &[(Arith, 30), (Scf, 10)],
    }
}
