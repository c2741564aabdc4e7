//! Ops that plumbline runs but does not verify, one file for each dialect.
//!
//! Their forms change from release to release, so the compiler vouches for them. To all but the interpreter they are
//! unknown ops: they keep the spelling that they came in, campaigns learn to generate them, and no native code is made
//! from them. A declaration here gives only the least operands that the op's meaning needs, the attributes that are
//! understood, and a custom syntax for files that no compiler is at hand to read.

pub mod amdg;
pub mod asynchronous;
pub mod emitc;
pub mod gpu;
pub mod llvm;
pub mod shape;
pub mod spirv;
pub mod ttng;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::decl::{Arity, Group, OpDef, SEGMENT_SIZES, could_be_inherent};
use crate::{Block, Op, OpName, Type};

const OLD_SEGMENT_SIZES: &str = "operand_segment_sizes";

macro_rules! unverified {
    ($($module:ident $dialect:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Unverified { $($dialect($module::$dialect),)* }

        $(impl From<$module::$dialect> for Unverified {
            fn from(op: $module::$dialect) -> Unverified {
                Unverified::$dialect(op)
            }
        })*

        impl Unverified {
            pub fn all() -> impl Iterator<Item = Unverified> {
                std::iter::empty()$(.chain($module::$dialect::ALL.iter().map(|&op| op.into())))*
            }

            pub fn dialect(self) -> &'static str {
                match self { $(Unverified::$dialect(_) => $module::$dialect::PREFIX,)* }
            }

            /// The document that defines it.
            pub fn docs(self) -> &'static str {
                match self { $(Unverified::$dialect(_) => $module::$dialect::DOCS,)* }
            }

            pub fn name(self) -> &'static str {
                match self { $(Unverified::$dialect(op) => op.name(),)* }
            }

            pub fn def(self) -> &'static OpDef {
                match self { $(Unverified::$dialect(op) => op.def(),)* }
            }
        }
    };
}

unverified! {
    amdg Amdg,
    asynchronous Async,
    emitc Emitc,
    gpu Gpu,
    llvm LowLevel,
    shape Shape,
    spirv Spirv,
    ttng Ttng,
}

impl Unverified {
    pub fn named(name: &str) -> Option<Unverified> {
        static BY_NAME: LazyLock<FxHashMap<&str, Unverified>> =
            LazyLock::new(|| Unverified::all().map(|op| (op.name(), op)).collect());
        BY_NAME.get(name).copied()
    }

    /// The op that custom syntax means by this name. Inside its own functions, `emitc` leaves out its prefix.
    pub(crate) fn written(name: &str) -> Option<Unverified> {
        Unverified::named(name).or_else(|| Unverified::named(&format!("emitc.{name}")))
    }

    /// Whether the op has the operands, results and regions that are declared.
    pub fn fits(self, op: &Op) -> bool {
        let counts = |groups: &[Group], count: usize| {
            let single = groups.iter().filter(|group| group.arity == Arity::One).count();
            count == single || (count > single && single < groups.len())
        };
        let def = self.def();
        counts(&def.operands, op.operands.len())
            && counts(&def.results, op.results.len())
            && op.regions.len() >= def.regions.iter().filter(|region| !region.variadic).count()
    }

    /// As [`Op::unknown_attribute`].
    pub fn unknown_attribute(self, op: &Op) -> Option<&str> {
        let is_understood =
            |name, value| [SEGMENT_SIZES, OLD_SEGMENT_SIZES].contains(&name) || self.def().understands(name, value);
        op.all_attrs().find(|&(name, value)| !is_understood(name, value) && could_be_inherent(name)).map(|it| it.0)
    }

    /// The op that custom syntax may leave out at the end of its regions.
    fn implicit_terminator(self) -> Option<Unverified> {
        use {asynchronous::Async, emitc::Emitc, shape::Shape};
        Some(match self {
            Unverified::Async(Async::Execute) => Async::Yield.into(),
            Unverified::Emitc(Emitc::For | Emitc::If | Emitc::Switch | Emitc::Do) => Emitc::Yield.into(),
            Unverified::Shape(Shape::Reduce) => Shape::Yield.into(),
            Unverified::Shape(Shape::Assuming) => Shape::AssumingYield.into(),
            _ => return None,
        })
    }

    pub(crate) fn add_implicit_terminators(self, op: &mut Op) {
        let Some(terminator) = self.implicit_terminator() else { return };
        for region in &mut op.regions {
            if region.blocks.is_empty() {
                region.blocks.push(Block::default());
            }
            let ops = &mut region.blocks[0].ops;
            if !ops.last().is_some_and(|last| last.is_unverified(terminator)) {
                ops.push(Op { offset: op.offset, ..Op::named(OpName::Unknown(terminator.name().into())) });
            }
        }
    }
}

impl Op {
    #[doc(hidden)]
    pub fn unverified(&self) -> Option<Unverified> {
        if self.kind().is_some() { None } else { Unverified::named(self.name()) }
    }

    #[doc(hidden)]
    pub fn is_unverified(&self, kind: impl Into<Unverified>) -> bool {
        self.name() == kind.into().name()
    }
}

/// The sizes of an op's operand groups, under the name of any release.
fn segment_sizes(op: &Op) -> Option<Vec<i64>> {
    op.ints(SEGMENT_SIZES).or_else(|| op.ints(OLD_SEGMENT_SIZES))
}

fn dialect_type(text: &str) -> Type {
    Type::Opaque(text.into())
}

/// What stands between the angle brackets of the dialect type `name`.
fn parameters<'t>(ty: &'t Type, name: &str) -> Option<&'t str> {
    let Type::Opaque(text) = ty else { return None };
    text.strip_prefix(name)?.strip_prefix('<')?.strip_suffix('>')
}
