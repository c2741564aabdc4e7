//! Attributes, and the dictionaries that ops keep them in.

use std::borrow::Cow;
use std::sync::Arc;

use crate::affine::{AffineMap, IntegerSet};
use crate::{Float, Type, int};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attr {
    Unit,
    /// An integer, an index or a float: its bits, zero-extended, and its type.
    Scalar(u128, Type),
    Str(Arc<str>),
    Type(Type),
    /// `@name`.
    Symbol(Arc<str>),
    Array(Arc<[Attr]>),
    Dict(Attrs),
    /// `dense<..> : type`.
    Dense(Arc<Dense>),
    /// `array<i64: ..>`, with its element type. Only integers and booleans are held so.
    List(Type, Arc<[i64]>),
    Map(Arc<AffineMap>),
    Set(Arc<IntegerSet>),
    /// `strided<[..], offset: ..>`.
    Strided(Arc<[i64]>, i64),
    /// `#name<body>`, such as `#arith.overflow<nsw>`. The body is empty for a bare `#name`.
    Dialect(Arc<str>, Arc<str>),
    /// Anything else, as it was written, with the type that followed it.
    Opaque(Arc<str>, Option<Type>),
}

/// The elements of a vector or tensor in row-major order. A splat holds one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Dense {
    pub ty: Type,
    pub bits: Vec<u128>,
    /// The name of the blob that holds the elements, if it is written `dense_resource<name>`.
    pub resource: Option<Arc<str>>,
}

impl Dense {
    pub fn is_splat(&self) -> bool {
        self.bits.len() == 1
    }

    pub fn element(&self, position: usize) -> Option<u128> {
        self.bits.get(if self.is_splat() { 0 } else { position }).copied()
    }
}

/// Booleans and unsigned integers are zero-extended; the rest are signed.
fn integer_value(bits: u128, ty: &Type) -> Option<i64> {
    match ty.elem() {
        Type::Int(1, _) => Some(bits as i64),
        ty if ty.is_unsigned() => i64::try_from(bits).ok(),
        ty @ (Type::Int(..) | Type::Index) => i64::try_from(int::signed(bits, ty.width()?)).ok(),
        _ => None,
    }
}

impl Attr {
    pub fn int(value: i128, ty: Type) -> Attr {
        Attr::Scalar(int::wrap(value, ty.width().unwrap_or(64)), ty)
    }

    pub fn i32(value: i64) -> Attr {
        Attr::int(value.into(), Type::I32)
    }

    pub fn i64(value: i64) -> Attr {
        Attr::int(value.into(), Type::I64)
    }

    pub fn index(value: i64) -> Attr {
        Attr::int(value.into(), Type::Index)
    }

    pub fn bool(value: bool) -> Attr {
        Attr::Scalar(value.into(), Type::I1)
    }

    pub fn float(value: f64, format: Float) -> Attr {
        Attr::Scalar(format.encode(value), Type::Float(format))
    }

    pub fn str(text: &str) -> Attr {
        Attr::Str(text.into())
    }

    pub fn i64s(values: &[i64]) -> Attr {
        Attr::List(Type::I64, values.into())
    }

    pub fn i32s(values: &[i64]) -> Attr {
        Attr::List(Type::I32, values.into())
    }

    pub fn array(items: impl IntoIterator<Item = Attr>) -> Attr {
        Attr::Array(items.into_iter().collect())
    }

    pub fn dialect(name: &str, body: &str) -> Attr {
        Attr::Dialect(name.into(), body.into())
    }

    /// Elements of a shaped type: all of them, or one for a splat.
    pub fn dense(ty: Type, mut bits: Vec<u128>) -> Attr {
        if ty.element_count() == Some(0) {
            bits.clear();
        } else if bits.iter().all(|&element| element == bits[0]) {
            bits.truncate(1);
        }
        Attr::Dense(Arc::new(Dense { ty, bits, resource: None }))
    }

    /// A constant of any scalar or shaped type with every element set to `bits`.
    pub fn splat(ty: &Type, bits: u128) -> Attr {
        if ty.shaped().is_some() { Attr::dense(ty.clone(), vec![bits]) } else { Attr::Scalar(bits, ty.clone()) }
    }

    /// The type of a constant.
    pub fn ty(&self) -> Option<&Type> {
        match self {
            Attr::Scalar(_, ty) => Some(ty),
            Attr::Dense(dense) => Some(&dense.ty),
            Attr::Opaque(_, ty) => ty.as_ref(),
            _ => None,
        }
    }

    /// The bits of a scalar, or the stored elements of a dense attribute.
    pub fn bits(&self) -> Option<&[u128]> {
        match self {
            Attr::Scalar(bits, _) => Some(std::slice::from_ref(bits)),
            Attr::Dense(dense) => Some(&dense.bits),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self {
            Attr::Scalar(bits, ty) => integer_value(*bits, ty),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        match self {
            Attr::Scalar(bits, Type::Float(format)) => Some(format.decode(*bits)),
            _ => None,
        }
    }

    /// A list of integers, however it is written: `array<i64: 1, 2>`, `[1, 2]` or `dense<[1, 2]>`.
    pub fn as_ints(&self) -> Option<Vec<i64>> {
        /// No list of sizes or cases is longer, and a splat must not be expanded without bound.
        const LONGEST: usize = 1 << 20;
        match self {
            Attr::List(_, values) => Some(values.to_vec()),
            Attr::Array(items) => items.iter().map(Attr::as_int).collect(),
            Attr::Dense(dense) => (0..dense.ty.element_count().filter(|&count| count <= LONGEST)?)
                .map(|position| integer_value(dense.element(position)?, &dense.ty))
                .collect(),
            _ => None,
        }
    }

    /// The text of a string, or the name of a symbol.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Attr::Str(text) | Attr::Symbol(text) => Some(text),
            _ => None,
        }
    }

    /// A string that old releases wrote in place of a keyword.
    pub(crate) fn as_word(&self) -> Option<&str> {
        self.as_str()
            .filter(|text| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
    }

    pub fn as_type(&self) -> Option<&Type> {
        match self {
            Attr::Type(ty) => Some(ty),
            _ => None,
        }
    }

    pub fn as_array(&self) -> Option<&[Attr]> {
        match self {
            Attr::Array(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_dense(&self) -> Option<&Dense> {
        match self {
            Attr::Dense(dense) => Some(dense),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&AffineMap> {
        match self {
            Attr::Map(map) => Some(map),
            _ => None,
        }
    }

    pub fn as_set(&self) -> Option<&IntegerSet> {
        match self {
            Attr::Set(set) => Some(set),
            _ => None,
        }
    }

    /// What stands between the angle brackets of a dialect attribute.
    pub fn body(&self) -> Option<&str> {
        match self {
            Attr::Dialect(_, body) => Some(body),
            _ => None,
        }
    }
}

impl From<AffineMap> for Attr {
    fn from(map: AffineMap) -> Attr {
        Attr::Map(Arc::new(map))
    }
}

/// Named attributes, sorted by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attrs(Vec<(Cow<'static, str>, Attr)>);

impl Attrs {
    fn position(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(key, _)| key.as_ref().cmp(name))
    }

    pub fn get(&self, name: &str) -> Option<&Attr> {
        self.position(name).ok().map(|at| &self.0[at].1)
    }

    pub fn set(&mut self, name: impl Into<Cow<'static, str>>, value: Attr) {
        let name = name.into();
        match self.position(&name) {
            Ok(at) => self.0[at].1 = value,
            Err(at) => self.0.insert(at, (name, value)),
        }
    }

    pub fn remove(&mut self, name: &str) -> Option<Attr> {
        self.position(name).ok().map(|at| self.0.remove(at).1)
    }

    /// Adds the attributes whose names are new.
    pub fn absorb(&mut self, other: Attrs) {
        *self = std::mem::take(&mut self.0).into_iter().chain(other.0).collect();
    }

    pub fn rename(&mut self, from: &str, to: &'static str) {
        if let Some(value) = self.remove(from) {
            self.set(to, value);
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str, &Attr) -> bool) {
        self.0.retain(|(name, value)| keep(name, value));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Attr)> {
        self.0.iter().map(|(name, value)| (name.as_ref(), value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Attr> {
        self.0.iter_mut().map(|(_, value)| value)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<N: Into<Cow<'static, str>>> FromIterator<(N, Attr)> for Attrs {
    /// The first of several entries with one name wins.
    fn from_iter<I: IntoIterator<Item = (N, Attr)>>(entries: I) -> Attrs {
        let mut entries: Vec<_> = entries.into_iter().map(|(name, value)| (name.into(), value)).collect();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Attrs(entries)
    }
}
