//! Where the input for a memref argument lies in memory.
//!
//! An input is a constant. One that is placed is a dictionary, so that it too is an attribute and fits in a case file:
//! `{buffer = "a", contents = dense<[1, 2]> : tensor<2xi32>, layout = strided<[3], offset: 1>}`.

use crate::dialects::memref::Layout;
use crate::{Attr, Attrs, DYNAMIC, Type};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement<'a> {
    /// The strides and the offset. Without them, those that the type leaves open are the tightest.
    pub layout: Option<(&'a [i64], i64)>,
    /// The inputs that have the same name are views of one buffer.
    pub buffer: Option<&'a str>,
}

impl<'a> Placement<'a> {
    /// An input's constant and its placement.
    pub fn split(input: &'a Attr) -> (&'a Attr, Placement<'a>) {
        let Attr::Dict(entries) = input else { return (input, Placement::default()) };
        let layout = match entries.get("layout") {
            Some(Attr::Strided(strides, offset)) => Some((&strides[..], *offset)),
            _ => None,
        };
        let buffer = entries.get("buffer").and_then(Attr::as_str);
        (entries.get("contents").unwrap_or(input), Placement { layout, buffer })
    }

    /// The input that has these contents in this place.
    pub fn join(self, contents: Attr) -> Attr {
        if self.is_plain() {
            return contents;
        }
        let layout = self.layout.map(|(strides, offset)| ("layout", Attr::Strided(strides.into(), offset)));
        let buffer = self.buffer.map(|name| ("buffer", Attr::str(name)));
        Attr::Dict([("contents", contents)].into_iter().chain(layout).chain(buffer).collect::<Attrs>())
    }

    pub fn is_plain(self) -> bool {
        self == Placement::default()
    }

    /// Whether any of a call's inputs is placed.
    pub fn any(inputs: &[Attr]) -> bool {
        inputs.iter().any(|input| !Placement::split(input).1.is_plain())
    }

    /// Whether two of a call's inputs are views of one buffer.
    pub fn any_alias(inputs: &[Attr]) -> bool {
        let mut seen = rustc_hash::FxHashSet::default();
        inputs.iter().filter_map(|input| Placement::split(input).1.buffer).any(|name| !seen.insert(name))
    }

    /// The memref type `ty` with this layout. `None` if `ty` does not allow it for such `contents`.
    pub fn applied_to(self, ty: &Type, contents: &Attr) -> Option<Type> {
        let Some((strides, offset)) = self.layout else { return ty.is_memref().then(|| ty.clone()) };
        let sizes = contents.ty()?.dims()?;
        let stated = match ty.rank() {
            Some(_) => Layout::of(&ty.with_dims(sizes))?,
            None => Layout { offset: DYNAMIC, sizes: sizes.to_vec(), strides: vec![DYNAMIC; sizes.len()] },
        };
        let fits = |(&given, &stated): (&i64, &i64)| given != DYNAMIC && (stated == DYNAMIC || stated == given);
        let allowed = ty.is_memref()
            && strides.len() == stated.strides.len()
            && strides.iter().zip(&stated.strides).chain([(&offset, &stated.offset)]).all(fits);
        allowed.then(|| Layout { offset, sizes: sizes.to_vec(), strides: strides.to_vec() }.typed_like(ty))
    }
}
