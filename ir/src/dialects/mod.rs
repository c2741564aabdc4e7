//! The ops that plumbline knows, one file for each dialect.
//!
//! Each dialect is an enum, so that the oracle and the generators match on it and the Rust compiler lists any op that
//! they forget.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use self::triton::{tt, ttg};
use crate::decl::OpDef;

/// Declares a dialect's enum, and for each op its name and [`OpDef`].
macro_rules! dialect {
    ($dialect:ident $prefix:literal, docs: $docs:literal; $($variant:ident $name:literal => $def:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $dialect { $($variant,)* }

        impl $dialect {
            pub const ALL: &[$dialect] = &[$($dialect::$variant,)*];
            pub(crate) const PREFIX: &str = $prefix;
            pub(crate) const DOCS: &str = $docs;

            pub fn name(self) -> &'static str {
                match self { $($dialect::$variant => concat!($prefix, ".", $name),)* }
            }

            pub fn def(self) -> &'static $crate::decl::OpDef {
                match self { $($dialect::$variant => {
                    static DEF: std::sync::LazyLock<$crate::decl::OpDef> = std::sync::LazyLock::new(|| $def);
                    &DEF
                })* }
            }
        }
    };
}

macro_rules! dialects {
    ($($module:ident $dialect:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Dialect { $($dialect,)* }

        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum OpKind { $($dialect($module::$dialect),)* }

        $(impl From<$module::$dialect> for OpKind {
            fn from(op: $module::$dialect) -> OpKind {
                OpKind::$dialect(op)
            }
        })*

        impl Dialect {
            pub const ALL: &[Dialect] = &[$(Dialect::$dialect,)*];

            pub fn name(self) -> &'static str {
                match self { $(Dialect::$dialect => $module::$dialect::PREFIX,)* }
            }

            /// The document that defines its ops.
            pub fn docs(self) -> &'static str {
                match self { $(Dialect::$dialect => $module::$dialect::DOCS,)* }
            }

            pub fn ops(self) -> Vec<OpKind> {
                match self { $(Dialect::$dialect => $module::$dialect::ALL.iter().map(|&op| op.into()).collect(),)* }
            }
        }

        impl OpKind {
            pub fn dialect(self) -> Dialect {
                match self { $(OpKind::$dialect(_) => Dialect::$dialect,)* }
            }

            pub fn name(self) -> &'static str {
                match self { $(OpKind::$dialect(op) => op.name(),)* }
            }

            pub fn def(self) -> &'static OpDef {
                match self { $(OpKind::$dialect(op) => op.def(),)* }
            }
        }
    };
}

pub mod affine;
pub mod arith;
pub mod bufferization;
pub mod builtin;
pub mod cf;
pub mod check;
pub mod chlo;
pub mod complex;
mod conventions;
pub mod func;
pub mod index;
pub mod linalg;
pub mod llvm;
pub mod math;
pub mod memref;
pub mod quant;
pub mod scf;
pub mod stablehlo;
pub mod tensor;
pub mod tosa;
pub mod tpu;
pub mod triton;
pub mod ub;
pub mod unverified;
pub mod vector;

dialects! {
    affine Affine,
    arith Arith,
    bufferization Bufferization,
    builtin Builtin,
    cf Cf,
    check Check,
    chlo Chlo,
    complex Complex,
    func Func,
    index Index,
    linalg Linalg,
    llvm Llvm,
    math Math,
    memref MemRef,
    quant Quant,
    scf Scf,
    stablehlo Stablehlo,
    tensor Tensor,
    tosa Tosa,
    tpu Tpu,
    tt Tt,
    ttg Ttg,
    ub Ub,
    vector Vector,
}

impl Dialect {
    pub fn named(name: &str) -> Option<Dialect> {
        Dialect::ALL.iter().copied().find(|dialect| dialect.name() == name)
    }
}

impl OpKind {
    pub fn all() -> impl Iterator<Item = OpKind> {
        Dialect::ALL.iter().flat_map(|dialect| dialect.ops())
    }

    pub fn named(name: &str) -> Option<OpKind> {
        static BY_NAME: LazyLock<FxHashMap<&str, OpKind>> =
            LazyLock::new(|| OpKind::all().map(|op| (op.name(), op)).collect());
        BY_NAME.get(name).copied()
    }

    /// The name shared by the ops that a compiler verifies with the same code, such as `arith.cast`.
    pub fn family(self) -> String {
        self.def().family.map_or_else(|| self.name().to_owned(), |family| format!("{}.{family}", self.dialect().name()))
    }
}
