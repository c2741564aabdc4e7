//! Sets of types, as operands and results allow them.

use std::fmt;

use crate::{Container, Sign, Type};

/// Kinds of container, to be joined with `|`.
pub mod shapes {
    pub const SCALAR: u8 = 1;
    pub const VECTOR: u8 = 2;
    pub const RANKED_TENSOR: u8 = 4;
    pub const UNRANKED_TENSOR: u8 = 8;
    pub const RANKED_MEMREF: u8 = 16;
    pub const UNRANKED_MEMREF: u8 = 32;
    pub const TENSOR: u8 = RANKED_TENSOR | UNRANKED_TENSOR;
    pub const MEMREF: u8 = RANKED_MEMREF | UNRANKED_MEMREF;
    /// What elementwise ops work on.
    pub const LIKE: u8 = SCALAR | VECTOR | TENSOR;
    pub const ANY: u8 = LIKE | MEMREF;
}

/// Kinds of element, to be joined with `|`.
pub mod elems {
    pub const I1: u16 = 1;
    pub const I32: u16 = 2;
    pub const I64: u16 = 4;
    pub(super) const OTHER_SIGNLESS: u16 = 8;
    pub const SIGNED: u16 = 16;
    pub const UNSIGNED: u16 = 32;
    pub const INDEX: u16 = 64;
    pub const FLOAT: u16 = 128;
    /// Functions, tuples, dialect types, and vectors as elements.
    pub const OTHER: u16 = 256;
    /// These two are also among the others.
    pub const COMPLEX: u16 = 512;
    pub const QUANTIZED: u16 = 1024;
    pub const SIGNLESS: u16 = I1 | I32 | I64 | OTHER_SIGNLESS;
    pub const INTEGER: u16 = SIGNLESS | SIGNED | UNSIGNED;
    pub const ANY: u16 = INTEGER | INDEX | FLOAT | OTHER;
}

/// A further demand on a type: its wording ("of rank 4"), and its test.
type Refinement = (&'static str, fn(&Type) -> bool);

#[derive(Clone, Copy, Debug)]
pub struct TypeSet {
    pub shapes: u8,
    pub elems: u16,
    refinement: Option<Refinement>,
}

pub const ANY: TypeSet = TypeSet::new(shapes::ANY, elems::ANY);
pub const BOOL: TypeSet = TypeSet::new(shapes::SCALAR, elems::I1);
pub const I32: TypeSet = TypeSet::new(shapes::SCALAR, elems::I32);
pub const INDEX: TypeSet = TypeSet::new(shapes::SCALAR, elems::INDEX);
pub const BOOL_LIKE: TypeSet = TypeSet::new(shapes::LIKE, elems::I1);
pub const INT_LIKE: TypeSet = TypeSet::new(shapes::LIKE, elems::SIGNLESS | elems::INDEX);
pub const FLOAT_LIKE: TypeSet = TypeSet::new(shapes::LIKE, elems::FLOAT);
pub const VECTOR: TypeSet = TypeSet::new(shapes::VECTOR, elems::ANY);
pub const TENSOR: TypeSet = TypeSet::new(shapes::TENSOR, elems::ANY);
pub const RANKED_TENSOR: TypeSet = TypeSet::new(shapes::RANKED_TENSOR, elems::ANY);
pub const MEMREF: TypeSet = TypeSet::new(shapes::MEMREF, elems::ANY);
pub const RANKED_MEMREF: TypeSet = TypeSet::new(shapes::RANKED_MEMREF, elems::ANY);

impl TypeSet {
    pub const fn new(shapes: u8, elems: u16) -> TypeSet {
        TypeSet { shapes, elems, refinement: None }
    }

    /// The members that also pass `test`, which `wording` describes.
    pub const fn such_that(self, wording: &'static str, test: fn(&Type) -> bool) -> TypeSet {
        TypeSet { refinement: Some((wording, test)), ..self }
    }

    pub fn contains(&self, ty: &Type) -> bool {
        let shape = match (ty.container(), ty.rank().is_some()) {
            (None, _) => shapes::SCALAR,
            (Some(Container::Vector), _) => shapes::VECTOR,
            (Some(Container::Tensor), true) => shapes::RANKED_TENSOR,
            (Some(Container::Tensor), false) => shapes::UNRANKED_TENSOR,
            (Some(Container::MemRef), true) => shapes::RANKED_MEMREF,
            (Some(Container::MemRef), false) => shapes::UNRANKED_MEMREF,
        };
        self.shapes & shape != 0 && self.allows_elem(ty.elem()) && self.refinement.is_none_or(|(_, test)| test(ty))
    }

    pub fn allows_elem(&self, elem: &Type) -> bool {
        let kind = match elem {
            Type::Int(1, Sign::Signless) => elems::I1,
            Type::Int(32, Sign::Signless) => elems::I32,
            Type::Int(64, Sign::Signless) => elems::I64,
            Type::Int(_, Sign::Signless) => elems::OTHER_SIGNLESS,
            Type::Int(_, Sign::Signed) => elems::SIGNED,
            Type::Int(_, Sign::Unsigned) => elems::UNSIGNED,
            Type::Index => elems::INDEX,
            Type::Float(_) => elems::FLOAT,
            Type::Complex(_) => elems::COMPLEX | elems::OTHER,
            _ if elem.is_quantized() => elems::QUANTIZED | elems::OTHER,
            _ => elems::OTHER,
        };
        self.elems & kind != 0
    }

    /// The type, when the set has just one.
    pub fn only(&self) -> Option<Type> {
        match (self.shapes, self.elems) {
            (shapes::SCALAR, elems::I1) => Some(Type::I1),
            (shapes::SCALAR, elems::I32) => Some(Type::I32),
            (shapes::SCALAR, elems::I64) => Some(Type::I64),
            (shapes::SCALAR, elems::INDEX) => Some(Type::Index),
            _ => None,
        }
    }
}

/// The names of the kinds in `bits`, wider kinds first, joined with "or".
fn names(mut bits: u16, table: &[(u16, &str)]) -> String {
    let mut found = Vec::new();
    for &(kind, name) in table {
        if bits & kind == kind {
            bits &= !kind;
            found.push(name);
        }
    }
    found.join(" or ")
}

impl fmt::Display for TypeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let containers = [
            (shapes::SCALAR, "scalar"),
            (shapes::VECTOR, "vector"),
            (shapes::TENSOR, "tensor"),
            (shapes::RANKED_TENSOR, "ranked tensor"),
            (shapes::UNRANKED_TENSOR, "unranked tensor"),
            (shapes::MEMREF, "memref"),
            (shapes::RANKED_MEMREF, "ranked memref"),
            (shapes::UNRANKED_MEMREF, "unranked memref"),
        ];
        let elements = [
            (elems::ANY, "any type"),
            (elems::INTEGER, "integer"),
            (elems::SIGNLESS, "signless integer"),
            (elems::I1, "i1"),
            (elems::I32, "i32"),
            (elems::I64, "i64"),
            (elems::SIGNED, "signed integer"),
            (elems::UNSIGNED, "unsigned integer"),
            (elems::INDEX, "index"),
            (elems::FLOAT, "float"),
            (elems::COMPLEX, "complex"),
            (elems::QUANTIZED, "quantized"),
            (elems::OTHER, "a type"),
        ];
        if self.shapes != shapes::SCALAR {
            write!(f, "a {} of ", names(self.shapes.into(), &containers.map(|(kind, name)| (kind.into(), name))))?;
        }
        f.write_str(&names(self.elems, &elements))?;
        self.refinement.map_or(Ok(()), |(wording, _)| write!(f, ", {wording}"))
    }
}
