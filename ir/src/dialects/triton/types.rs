//! Pointers and descriptors of shared memory. Like other dialects' types, they are held as their text.

use super::Layout;
use crate::{Attr, Type, parse_type};

const POINTER: &str = "!tt.ptr<";
const MEMDESC: &str = "!ttg.memdesc<";
const SHARED_MEMORY: &str = ", #ttg.shared_memory";

fn parameters<'t>(ty: &'t Type, start: &str) -> Option<&'t str> {
    let Type::Opaque(text) = ty else { return None };
    text.strip_prefix(start)?.strip_suffix('>')
}

pub fn pointer(pointee: &Type) -> Type {
    Type::Opaque(format!("{POINTER}{pointee}>").into())
}

/// The number that a pointer into global memory points at, or each one of a tensor of them.
pub fn pointee(ty: &Type) -> Option<Type> {
    let text = parameters(ty.elem(), POINTER)?;
    parse_type(text.strip_suffix(", 1").unwrap_or(text)).ok().filter(Type::is_scalar)
}

/// Whether the typing rules of `tt` and `ttg` know this type, which to other dialects is opaque.
pub fn is_own_type(ty: &Type) -> bool {
    pointee(ty).is_some() || MemDesc::read(ty).is_some()
}

pub fn layout_of(ty: &Type) -> Option<Layout> {
    Layout::read(ty.encoding()?)
}

pub fn with_layout(ty: &Type, layout: Option<&Layout>) -> Type {
    ty.modified(|shaped| shaped.encoding = layout.map(Layout::to_attr))
}

/// `!ttg.memdesc`: a tensor in shared memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemDesc {
    /// The shape, the elements and the shared layout.
    pub tensor: Type,
    pub mutable: bool,
}

impl MemDesc {
    /// A view also states the shape of its allocation, which is left out.
    pub fn read(ty: &Type) -> Option<MemDesc> {
        let (tensor, rest) = parameters(ty, MEMDESC)?.rsplit_once(SHARED_MEMORY)?;
        let tensor = parse_type(&format!("tensor<{tensor}>")).ok()?;
        Some(MemDesc { tensor, mutable: rest.starts_with(", mutable") })
    }

    pub fn to_type(&self) -> Type {
        let dims: String = self.tensor.dims().unwrap_or_default().iter().map(|dim| format!("{dim}x")).collect();
        let layout = self.tensor.encoding().map(Attr::to_string).unwrap_or_default();
        let (elem, mutable) = (self.tensor.elem(), if self.mutable { ", mutable" } else { "" });
        Type::Opaque(format!("{MEMDESC}{dims}{elem}, {layout}{SHARED_MEMORY}{mutable}>").into())
    }
}
