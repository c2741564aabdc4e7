//! How LLVM's types lie in memory, on a 64-bit machine that aligns each scalar and vector to its size.

use super::types::{DEEPEST, is_pointer, split, structure};
use crate::Type;

#[derive(Clone, Debug, PartialEq)]
pub enum Stored {
    /// An integer, a float or a pointer.
    Scalar(Type),
    Vector(u64, Type),
    Array(u64, Box<Stored>),
    Struct(Vec<Stored>),
}

/// `None` for a type that has no size, and for a packed or named struct.
pub fn stored(ty: &Type) -> Option<Stored> {
    match ty {
        Type::Opaque(text) => read(text, 0),
        _ => plain(ty),
    }
}

/// What a typed pointer, as releases before 18 have them, points to.
pub fn pointee(pointer: &Type) -> Option<Stored> {
    let Type::Opaque(text) = structure(pointer).elem().clone() else { return None };
    read(split(text.strip_prefix("!llvm.ptr<")?.strip_suffix('>')?, ',').next()?, 0)
}

/// The width of a scalar or a pointer, in bits.
pub fn bit_width(scalar: &Type) -> Option<u32> {
    if is_pointer(scalar) { Some(64) } else { scalar.width().filter(|width| (1..=128).contains(width)) }
}

/// The bytes from one scalar of an array to the next.
pub fn byte_size(scalar: &Type) -> u64 {
    bit_width(scalar).unwrap_or(8).div_ceil(8).next_power_of_two().into()
}

fn plain(ty: &Type) -> Option<Stored> {
    bit_width(ty.elem())?;
    match ty.dims()? {
        [] if ty.shaped().is_none() => Some(Stored::Scalar(ty.clone())),
        &[count] if ty.is_vector() && !ty.is_scalable() => {
            Some(Stored::Vector(count.try_into().ok()?, ty.elem().clone()))
        }
        _ => None,
    }
}

fn read(text: &str, depth: usize) -> Option<Stored> {
    if depth >= DEEPEST {
        return None;
    }
    let text = text.trim().trim_start_matches("!llvm.");
    let inside = |name: &str| text.strip_prefix(name)?.strip_prefix('<')?.strip_suffix('>');
    if let Some(body) = inside("struct") {
        let fields = split(body.trim().strip_prefix('(')?.strip_suffix(')')?, ',');
        fields.map(|field| read(field, depth + 1)).collect::<Option<_>>().map(Stored::Struct)
    } else if let Some((count, element)) = inside("array").and_then(|body| body.split_once('x')) {
        Some(Stored::Array(count.trim().parse().ok()?, read(element, depth + 1)?.into()))
    } else {
        plain(&super::types::read(text, depth)?)
    }
}

fn round_up(size: u64, alignment: u64) -> u64 {
    size.div_ceil(alignment).saturating_mul(alignment)
}

impl Stored {
    /// With the padding that it has in an array. It saturates.
    pub fn size(&self) -> u64 {
        match self {
            Stored::Scalar(ty) => byte_size(ty),
            Stored::Vector(count, ty) => {
                let bits = count.saturating_mul(bit_width(ty).unwrap_or(8).into());
                bits.div_ceil(8).next_power_of_two()
            }
            Stored::Array(count, element) => count.saturating_mul(element.size()),
            Stored::Struct(fields) => {
                let after = |end: u64, field: &Stored| round_up(end, field.alignment()).saturating_add(field.size());
                round_up(fields.iter().fold(0, after), self.alignment())
            }
        }
    }

    fn alignment(&self) -> u64 {
        match self {
            Stored::Scalar(_) | Stored::Vector(..) => self.size(),
            Stored::Array(_, element) => element.alignment(),
            Stored::Struct(fields) => fields.iter().map(Stored::alignment).max().unwrap_or(1),
        }
    }

    /// The fields of a struct, each with its offset.
    pub fn fields(fields: &[Stored]) -> impl Iterator<Item = (u64, &Stored)> {
        fields.iter().scan(0u64, |end, field| {
            let offset = round_up(*end, field.alignment());
            *end = offset.saturating_add(field.size());
            Some((offset, field))
        })
    }
}
