//! Types. They are values: cheap to clone, and equal when they print the same.

use std::borrow::Cow;
use std::sync::Arc;

use crate::dialects::quant::storage_type;
use crate::{Attr, Float};

/// A size, stride or offset that is known only at run time. It is MLIR's own marker, so `static_sizes` hold it as is.
pub const DYNAMIC: i64 = i64::MIN;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    Int(u32, Sign),
    Index,
    Float(Float),
    /// Of floats of 16 bits or more. A constant holds the real part in its low bits, and the imaginary one above it.
    Complex(Float),
    Shaped(Arc<Shaped>),
    Function(Arc<Signature>),
    Tuple(Arc<[Type]>),
    /// `!tosa.shape<N>`.
    TosaShape(u32),
    /// A type that plumbline does not know, as it was written.
    Opaque(Arc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Container {
    Vector,
    Tensor,
    MemRef,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Shaped {
    pub container: Container,
    /// `None` when unranked.
    pub dims: Option<Vec<i64>>,
    /// Bit `i` is set when dimension `i` of a vector is scalable.
    pub scalable: u64,
    pub elem: Type,
    /// A tensor's encoding.
    pub encoding: Option<Attr>,
    /// A memref's layout. `None` is the identity.
    pub layout: Option<Attr>,
    /// A memref's memory space.
    pub space: Option<Attr>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub inputs: Vec<Type>,
    pub results: Vec<Type>,
}

impl Shaped {
    pub fn new(container: Container, dims: Option<Vec<i64>>, elem: Type) -> Shaped {
        Shaped { container, dims, scalable: 0, elem, encoding: None, layout: None, space: None }
    }
}

impl From<Shaped> for Type {
    fn from(shaped: Shaped) -> Type {
        Type::Shaped(Arc::new(shaped))
    }
}

impl Type {
    pub const I1: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I16: Type = Type::int(16);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const F16: Type = Type::Float(Float::F16);
    pub const BF16: Type = Type::Float(Float::BF16);
    pub const F32: Type = Type::Float(Float::F32);
    pub const F64: Type = Type::Float(Float::F64);

    pub const fn int(width: u32) -> Type {
        Type::Int(width, Sign::Signless)
    }

    pub fn vector(dims: &[i64], elem: Type) -> Type {
        Shaped::new(Container::Vector, Some(dims.to_vec()), elem).into()
    }

    pub fn tensor(dims: &[i64], elem: Type) -> Type {
        Shaped::new(Container::Tensor, Some(dims.to_vec()), elem).into()
    }

    pub fn memref(dims: &[i64], elem: Type) -> Type {
        Shaped::new(Container::MemRef, Some(dims.to_vec()), elem).into()
    }

    pub fn function(inputs: Vec<Type>, results: Vec<Type>) -> Type {
        Type::Function(Arc::new(Signature { inputs, results }))
    }

    pub fn shaped(&self) -> Option<&Shaped> {
        match self {
            Type::Shaped(shaped) => Some(shaped),
            _ => None,
        }
    }

    pub fn signature(&self) -> Option<&Signature> {
        match self {
            Type::Function(signature) => Some(signature),
            _ => None,
        }
    }

    pub fn container(&self) -> Option<Container> {
        self.shaped().map(|shaped| shaped.container)
    }

    pub fn is_vector(&self) -> bool {
        self.container() == Some(Container::Vector)
    }

    pub fn is_tensor(&self) -> bool {
        self.container() == Some(Container::Tensor)
    }

    pub fn is_memref(&self) -> bool {
        self.container() == Some(Container::MemRef)
    }

    /// An integer, an index or a float.
    pub fn is_scalar(&self) -> bool {
        matches!(self, Type::Int(..) | Type::Index | Type::Float(_))
    }

    pub fn is_scalable(&self) -> bool {
        self.shaped().is_some_and(|shaped| shaped.scalable != 0)
    }

    /// The element type, or the type itself when it is not shaped.
    pub fn elem(&self) -> &Type {
        self.shaped().map_or(self, |shaped| &shaped.elem)
    }

    /// The dimensions: none for a type that is not shaped, and `None` for an unranked one.
    pub fn dims(&self) -> Option<&[i64]> {
        match self.shaped() {
            Some(shaped) => shaped.dims.as_deref(),
            None => Some(&[]),
        }
    }

    pub fn rank(&self) -> Option<usize> {
        self.dims().map(<[i64]>::len)
    }

    /// The dimensions, when all of them are known.
    pub fn static_dims(&self) -> Option<Vec<usize>> {
        self.dims()?.iter().map(|&dim| usize::try_from(dim).ok()).collect()
    }

    /// The number of elements, when it is known and fits.
    pub fn element_count(&self) -> Option<usize> {
        self.dims()?.iter().try_fold(1usize, |count, &dim| count.checked_mul(usize::try_from(dim).ok()?))
    }

    pub fn encoding(&self) -> Option<&Attr> {
        self.shaped()?.encoding.as_ref()
    }

    /// The width of an element in bits. `index` is 64 bits wide.
    pub fn width(&self) -> Option<u32> {
        match self.elem() {
            Type::Int(width, _) => Some(*width),
            Type::Index => Some(64),
            Type::Float(float) => Some(float.width()),
            _ => None,
        }
    }

    /// The format of the elements, when they are floats.
    pub fn float(&self) -> Option<Float> {
        match self.elem() {
            Type::Float(float) => Some(*float),
            _ => None,
        }
    }

    /// The format of both parts of the elements, when they are complex.
    pub fn complex(&self) -> Option<Float> {
        match self.elem() {
            Type::Complex(float) => Some(*float),
            _ => None,
        }
    }

    /// Whether the elements are uniformly quantized.
    pub fn is_quantized(&self) -> bool {
        storage_type(self.elem()).is_some()
    }

    /// The same type, with the integers that they are stored as in place of quantized elements.
    pub fn stored(&self) -> Cow<'_, Type> {
        storage_type(self.elem()).map_or(Cow::Borrowed(self), |storage| Cow::Owned(self.with_elem(storage)))
    }

    /// The bits that hold an element in a constant and in the interpreter. Complex and quantized elements have them too.
    pub fn stored_width(&self) -> Option<u32> {
        let width = match self.elem() {
            Type::Complex(float) => 2 * float.width(),
            elem if elem.is_scalar() => elem.width()?,
            elem => storage_type(elem)?.width()?,
        };
        (1..=128).contains(&width).then_some(width)
    }

    /// Whether its elements are numbers that plumbline can hold.
    pub fn has_numbers(&self) -> bool {
        self.stored_width().is_some()
    }

    /// What says how to read the bits of an element. A lowering keeps it, even where it changes the type.
    pub fn representation(&self) -> (Option<u32>, Option<Float>, Option<Float>) {
        (self.stored_width(), self.float(), self.complex())
    }

    /// How it is written, if it is a name with parameters, as the types of dialects are.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        match self {
            Type::Opaque(text) => Some(Cow::Borrowed(text)),
            Type::Complex(_) => Some(Cow::Owned(self.to_string())),
            _ => None,
        }
    }

    pub fn is_unsigned(&self) -> bool {
        matches!(self.elem(), Type::Int(_, Sign::Unsigned))
    }

    /// A copy with `change` applied. A type that is not shaped stays as it is.
    pub fn modified(&self, change: impl FnOnce(&mut Shaped)) -> Type {
        match self.shaped() {
            Some(shaped) => {
                let mut shaped = shaped.clone();
                change(&mut shaped);
                shaped.into()
            }
            None => self.clone(),
        }
    }

    /// The same shape, encoding and layout around another element type.
    pub fn with_elem(&self, elem: Type) -> Type {
        if self.shaped().is_none() { elem } else { self.modified(|shaped| shaped.elem = elem) }
    }

    pub fn with_dims(&self, dims: &[i64]) -> Type {
        self.modified(|shaped| {
            shaped.dims = Some(dims.to_vec());
            shaped.scalable &= crate::int::mask(dims.len().min(64) as u32) as u64;
        })
    }

    /// Whether some run-time shape fits both types.
    pub fn shape_fits(&self, other: &Type) -> bool {
        match (self.dims(), other.dims()) {
            (Some(a), Some(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| a == b || a == DYNAMIC || b == DYNAMIC)
            }
            _ => true,
        }
    }

    /// Whether any part of it is a type that plumbline does not know.
    pub fn is_opaque(&self) -> bool {
        match self {
            Type::Opaque(_) => true,
            Type::Shaped(shaped) => shaped.elem.is_opaque(),
            Type::Function(signature) => signature.inputs.iter().chain(&signature.results).any(Type::is_opaque),
            Type::Tuple(types) => types.iter().any(Type::is_opaque),
            _ => false,
        }
    }

    /// A memref's strides and offset, in elements, with [`DYNAMIC`] for those that its type leaves open.
    pub fn strides_and_offset(&self) -> Option<(Vec<i64>, i64)> {
        match &self.shaped()?.layout {
            Some(Attr::Strided(strides, offset)) => Some((strides.to_vec(), *offset)),
            Some(_) => None,
            None => {
                let dims = self.dims()?;
                let mut strides = vec![1i64; dims.len()];
                for i in (1..dims.len()).rev() {
                    let known = strides[i] != DYNAMIC && dims[i] != DYNAMIC;
                    strides[i - 1] = if known { strides[i].checked_mul(dims[i])? } else { DYNAMIC };
                }
                Some((strides, 0))
            }
        }
    }
}
