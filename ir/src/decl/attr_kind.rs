//! The kinds of attribute that an op can declare.

use std::fmt;

use crate::{Attr, Type};

#[derive(Clone, Debug)]
pub struct AttrDef {
    pub name: &'static str,
    pub kind: AttrKind,
    pub required: bool,
    pub default: Option<Attr>,
}

/// How an enum is stored in generic form.
#[derive(Clone, Debug)]
pub enum EnumForm {
    /// The position of the keyword, as an integer of this type.
    Int(Type),
    /// `#name<keyword>`, or `#name<prefix keyword>` when the prefix is not empty.
    Dialect { name: &'static str, prefix: &'static str },
}

#[derive(Clone, Debug)]
pub enum AttrKind {
    Unit,
    /// An integer, boolean or float of this type.
    Scalar(Type),
    Str,
    Type,
    Symbol,
    /// `array<type: ..>`.
    List(Type),
    /// `[1, 2]`, with elements of type `i64`.
    IntArray,
    Map,
    Set,
    Enum(EnumForm, &'static [&'static str]),
    /// `#name<a, b>`: some of the keywords, or `none`.
    Flags(&'static str, &'static [&'static str]),
    /// Any attribute that passes the test, which the text describes.
    Such(&'static str, fn(&Attr) -> bool),
}

impl AttrKind {
    pub const ANY: AttrKind = AttrKind::Such("an attribute", |_| true);
    pub const BOOL: AttrKind = AttrKind::Scalar(Type::I1);
    pub const I32: AttrKind = AttrKind::Scalar(Type::I32);
    pub const I64: AttrKind = AttrKind::Scalar(Type::I64);
    pub const I64S: AttrKind = AttrKind::List(Type::I64);
    pub const ARRAY: AttrKind = AttrKind::Such("an array", |attr| attr.as_array().is_some());
    pub const TYPED: AttrKind = AttrKind::Such("a constant with a type", |attr| attr.ty().is_some());
    pub const ELEMENTS: AttrKind =
        AttrKind::Such("a shaped constant", |attr| attr.ty().is_some_and(|ty| ty.shaped().is_some()));

    pub const fn int_enum(ty: Type, keywords: &'static [&'static str]) -> AttrKind {
        AttrKind::Enum(EnumForm::Int(ty), keywords)
    }

    pub const fn dialect_enum(name: &'static str, keywords: &'static [&'static str]) -> AttrKind {
        AttrKind::Enum(EnumForm::Dialect { name, prefix: "" }, keywords)
    }

    pub fn keywords(&self) -> &'static [&'static str] {
        match self {
            AttrKind::Enum(_, keywords) | AttrKind::Flags(_, keywords) => keywords,
            _ => &[],
        }
    }

    /// The attribute for a keyword or, for flags, for several separated by commas.
    pub fn encode_keyword(&self, keyword: &str) -> Option<Attr> {
        let position = self.keywords().iter().position(|known| *known == keyword);
        match self {
            AttrKind::Enum(EnumForm::Int(ty), _) => Some(Attr::int(position? as i128, ty.clone())),
            AttrKind::Enum(EnumForm::Dialect { name, prefix }, _) => {
                position.map(|_| Attr::dialect(name, format!("{prefix} {keyword}").trim_start()))
            }
            AttrKind::Flags(name, _) => Some(Attr::dialect(name, keyword)).filter(|attr| self.allows(attr)),
            _ => None,
        }
    }

    pub fn decode_keyword(&self, attr: &Attr) -> Option<&'static str> {
        match (self, attr) {
            (AttrKind::Enum(EnumForm::Int(wanted), keywords), Attr::Scalar(bits, ty)) if ty == wanted => {
                keywords.get(usize::try_from(*bits).ok()?).copied()
            }
            (AttrKind::Enum(EnumForm::Dialect { name, prefix }, keywords), Attr::Dialect(found, body)) => {
                if **found != **name {
                    return None;
                }
                let keyword = body.strip_prefix(prefix)?.trim();
                keywords.iter().copied().find(|known| *known == keyword)
            }
            _ => None,
        }
    }

    pub fn allows(&self, attr: &Attr) -> bool {
        match (self, attr) {
            (AttrKind::Scalar(wanted), Attr::Scalar(_, ty)) | (AttrKind::List(wanted), Attr::List(ty, _)) => {
                ty == wanted
            }
            (AttrKind::IntArray, Attr::Array(items)) => items.iter().all(|item| AttrKind::I64.allows(item)),
            (AttrKind::Enum(..), _) => self.decode_keyword(attr).is_some(),
            (AttrKind::Flags(name, keywords), Attr::Dialect(found, body)) => {
                **found == **name
                    && body.split(',').map(str::trim).all(|flag| flag == "none" || keywords.contains(&flag))
            }
            (AttrKind::Such(_, test), _) => test(attr),
            (AttrKind::Unit, Attr::Unit)
            | (AttrKind::Str, Attr::Str(_))
            | (AttrKind::Type, Attr::Type(_))
            | (AttrKind::Symbol, Attr::Symbol(_))
            | (AttrKind::Map, Attr::Map(_))
            | (AttrKind::Set, Attr::Set(_)) => true,
            _ => false,
        }
    }
}

impl fmt::Display for AttrKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            AttrKind::Unit => f.write_str("a unit attribute"),
            AttrKind::Scalar(ty) => write!(f, "a constant of type {ty}"),
            AttrKind::Str => f.write_str("a string"),
            AttrKind::Type => f.write_str("a type"),
            AttrKind::Symbol => f.write_str("a symbol"),
            AttrKind::List(ty) => write!(f, "an array<{ty}>"),
            AttrKind::IntArray => f.write_str("an array of i64 constants"),
            AttrKind::Map => f.write_str("an affine map"),
            AttrKind::Set => f.write_str("an integer set"),
            AttrKind::Enum(_, keywords) => write!(f, "one of {}", keywords.join(", ")),
            AttrKind::Flags(_, keywords) => write!(f, "some of {}", keywords.join(", ")),
            AttrKind::Such(wording, _) => f.write_str(wording),
        }
    }
}
