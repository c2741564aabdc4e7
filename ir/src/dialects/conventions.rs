//! What code that serves every dialect needs to know about particular ones.

use super::arith::Arith;
use super::builtin::Builtin;
use super::complex::Complex;
use super::func::Func;
use super::quant::Quantized;
use super::stablehlo::Stablehlo;
use super::tosa::Tosa;
use super::{Dialect, OpKind, linalg};
use crate::{Op, Type};

impl Dialect {
    /// Its ops can stand beside those of any dialect.
    pub const PLAINEST: Dialect = Dialect::Arith;

    /// Whether its compilers take no other dialect, even for a value that is only returned.
    pub fn stands_alone(self) -> bool {
        self == Dialect::Stablehlo
    }

    /// Whether its typing rules were written with this type in mind, so that breaking one proves an op ill-typed.
    pub fn has_rules_for(self, ty: &Type) -> bool {
        use Dialect::{Chlo, Linalg, Llvm, Quant, Tosa, Tpu, Tt, Ttg};
        match ty.elem() {
            Type::Complex(_) => !matches!(self, Chlo | Linalg | Llvm | Tosa | Tpu),
            Type::Float(format) if format.is_narrow() => !matches!(self, Llvm | Tosa | Tpu | Tt | Ttg),
            Type::Opaque(_) if matches!(self, Tt | Ttg) => super::triton::is_own_type(ty),
            _ => !ty.is_opaque() || (self == Quant && Quantized::of(ty).is_some()),
        }
    }
}

impl OpKind {
    /// The op that defines a constant of this type for the ops of a dialect.
    pub fn constant_for(dialect: Option<Dialect>, ty: &Type) -> OpKind {
        match dialect {
            Some(Dialect::Tosa) => Tosa::Const.into(),
            Some(Dialect::Stablehlo) if ty.is_tensor() => Stablehlo::Constant.into(),
            _ if matches!(ty, Type::Complex(_)) => Complex::Constant.into(),
            _ => Arith::Constant.into(),
        }
    }

    /// The plainest op of each signature that can stand among the ops of a dialect.
    pub fn plain_for(dialect: Option<Dialect>) -> &'static [OpKind] {
        use OpKind::{Arith as A, Tosa as T};
        match dialect {
            Some(Dialect::Tosa) => &[T(Tosa::Add), T(Tosa::Abs), T(Tosa::LogicalAnd), T(Tosa::Equal)],
            _ => &[
                A(Arith::AddI),
                A(Arith::AddF),
                A(Arith::NegF),
                A(Arith::ExtSI),
                A(Arith::SIToFP),
                A(Arith::FPToSI),
                A(Arith::IndexCast),
            ],
        }
    }

    /// The op that custom syntax means by a name without a dialect.
    pub(crate) fn unprefixed(name: &str) -> Option<OpKind> {
        let builtin = Builtin::ALL.iter().copied().map(OpKind::from);
        let mut ops = builtin.chain(Func::ALL.iter().copied().map(OpKind::from));
        ops.find(|op| op.name().split_once('.').is_some_and(|(_, short)| short == name))
    }

    /// The op that holds a whole file, and may hold others of its kind.
    pub(crate) const MODULE: OpKind = OpKind::Builtin(Builtin::Module);
}

impl Op {
    #[doc(hidden)]
    pub fn is_module(&self) -> bool {
        self.is(OpKind::MODULE)
    }

    /// Whether it verifies in generic form, but holds something that its custom syntax would drop.
    #[doc(hidden)]
    pub fn defies_custom_syntax(&self) -> bool {
        linalg::has_altered_body(self)
    }
}
