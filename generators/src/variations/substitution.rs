//! One change to types or attributes, made wherever it applies so that what agreed before still agrees.

use std::collections::BTreeMap;

use plumbline_ir::int::{max_signed, signed, wrap};
use plumbline_ir::{Attr, DYNAMIC, Op, Type, parse_type};

use super::text::{Token, replaced};

/// A constant with more elements becomes a splat when its type changes.
const MOST_ELEMENTS: usize = 4096;

#[derive(Clone, Debug)]
pub(super) enum Substitution {
    /// New sizes for old ones. `in_numbers` also changes the equal numbers in attributes, which often repeat a size.
    Sizes {
        new: BTreeMap<i64, i64>,
        in_numbers: bool,
    },
    Shape {
        old: Vec<i64>,
        new: Vec<i64>,
    },
    /// Also where it is part of another type.
    Type {
        old: Type,
        new: Type,
    },
    /// Only where a value has just that type.
    Outermost {
        old: Type,
        new: Type,
    },
    /// A number or a keyword inside a dialect's type or attribute, where it follows `key`.
    Parameter {
        key: String,
        old: String,
        new: String,
    },
}

/// `i8` of `!dsp.stream<i8>`. The ops that take such a type mostly take or give what it holds too.
pub(super) fn wrapped(ty: &Type) -> Option<Type> {
    parse_type(ty.text()?.split_once('<')?.1.strip_suffix('>')?).ok()
}

/// The text with `new` for each shape that is just `old`.
fn with_shape(text: &str, old: &[i64], new: &[i64]) -> String {
    let (old, new) = (format!("<{}", shape_text(old)), format!("<{}", shape_text(new)));
    let mut parts = text.split(&old);
    let first = parts.next().unwrap_or_default().to_owned();
    let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit() || c == '?');
    parts.fold(first, |text, rest| text + if goes_on(rest) { &old } else { &new } + rest)
}

/// The text with `new` for each scalar type `old`. A number of that type that no longer fits becomes the largest.
fn with_scalar(text: &str, old: &Type, new: &Type) -> String {
    let (old, largest) = (old.to_string(), max_signed(new.width().unwrap_or(64).clamp(1, 128)));
    let annotation = format!(" : {old}");
    replaced(text, |token| match token.number() {
        Some(number) if i128::from(number) > largest && text[token.range.end..].starts_with(&annotation) => {
            Some(largest.to_string())
        }
        _ => (token.text == old).then(|| new.to_string()),
    })
}

fn shape_text(dims: &[i64]) -> String {
    dims.iter().map(|&dim| if dim == DYNAMIC { "?x".to_owned() } else { format!("{dim}x") }).collect()
}

/// The same number in another type, as nearly as it fits.
fn converted(bits: u128, old: &Type, new: &Type) -> u128 {
    let whole = || signed(bits, old.width().unwrap_or(64).clamp(1, 128));
    let width = new.width().unwrap_or(64).clamp(1, 128);
    match (old.float(), new.float()) {
        _ if old.elem() == new.elem() => bits,
        (Some(old), Some(new)) => new.encode(old.decode(bits)),
        (Some(old), None) => wrap(old.decode(bits) as i128, width),
        (None, Some(new)) => new.encode(whole() as f64),
        (None, None) => wrap(whole(), width),
    }
}

/// A constant of a new type, with the old one's numbers. `None` if the type can have no constant.
fn constant_as(bits: &[u128], old: &Type, new: Type) -> Option<Attr> {
    let count = new.element_count()?;
    if let Some((from, to)) = old.complex().zip(new.complex()) {
        let convert = |&bits: &u128| to.join(from.split(bits).map(|part| to.encode(from.decode(part))));
        return Some(Attr::splat(&new, convert(bits.first()?)));
    }
    if !new.elem().is_scalar() || new.is_memref() {
        return None;
    }
    let elements = bits.iter().chain(bits.is_empty().then_some(&0)).cycle().map(|&bits| converted(bits, old, &new));
    let elements: Vec<u128> = elements.take(if count > MOST_ELEMENTS { 1 } else { count.max(1) }).collect();
    Some(if new.shaped().is_some() { Attr::dense(new, elements) } else { Attr::Scalar(elements[0], new) })
}

impl Substitution {
    /// The steps that turn one type into another of its family, and the types that follow from it likewise.
    pub fn between(old: &Type, new: &Type) -> Vec<Substitution> {
        let mut steps = Vec::new();
        if let Some((old, new)) = wrapped(old.elem()).zip(wrapped(new.elem())) {
            steps = Self::between(&old, &new);
        } else if old.elem() != new.elem() {
            steps.push(Self::Type { old: old.elem().clone(), new: new.elem().clone() });
        }
        let sizes = old.dims().into_iter().flatten().copied().zip(new.dims().into_iter().flatten().copied());
        let sizes: BTreeMap<i64, i64> = sizes.filter(|(old, new)| old != new).collect();
        if !sizes.is_empty() {
            let in_numbers = sizes.iter().all(|(&old, &new)| old > 1 && new != DYNAMIC);
            steps.push(Self::Sizes { new: sizes, in_numbers });
        }
        let reached = steps.iter().fold(old.clone(), |ty, step| step.ty(&ty));
        if reached != *new {
            steps.push(Self::Outermost { old: reached, new: new.clone() });
        }
        steps
    }

    pub fn apply(&self, op: &mut Op) {
        op.walk_values_mut(&mut |value| value.ty = self.ty(&value.ty));
        op.walk_mut(&mut |op| {
            // Only the type of a constant's number follows that of the values. Others are dimensions, counts or cases.
            let is_constant = op.operands.is_empty() && op.regions.is_empty();
            let changed = op.all_attrs().filter(|(name, _)| !name.contains("egment")).filter_map(|(name, old)| {
                let new = self.attr(old, is_constant);
                (new != *old).then(|| (name.to_owned(), new))
            });
            for (name, value) in changed.collect::<Vec<_>>() {
                op.set_attr(name, value);
            }
        });
    }

    pub fn ty(&self, ty: &Type) -> Type {
        let all = |types: &[Type]| types.iter().map(|ty| self.ty(ty)).collect::<Vec<_>>();
        match (self, ty) {
            (Self::Type { old, new } | Self::Outermost { old, new }, _) if old == ty => new.clone(),
            (_, Type::Function(signature)) => Type::function(all(&signature.inputs), all(&signature.results)),
            (Self::Outermost { .. }, Type::Shaped(_)) => ty.clone(),
            (_, Type::Tuple(types)) => Type::Tuple(all(types).into()),
            (_, Type::Complex(part)) => ty.holding(&self.ty(&Type::Float(*part))),
            (_, Type::Opaque(text)) => match self.text(text) {
                new if new == **text => ty.clone(),
                new => parse_type(&new).unwrap_or_else(|_| ty.clone()),
            },
            (_, Type::Shaped(_)) => ty.modified(|shaped| {
                shaped.elem = self.ty(&shaped.elem);
                shaped.dims = shaped.dims.as_deref().map(|dims| self.dims(dims));
                shaped.encoding = shaped.encoding.as_ref().map(|attr| self.attr(attr, false));
                shaped.layout = shaped.layout.as_ref().map(|attr| self.attr(attr, false));
            }),
            _ => ty.clone(),
        }
    }

    fn dims(&self, dims: &[i64]) -> Vec<i64> {
        match self {
            Self::Sizes { new, .. } => dims.iter().map(|dim| *new.get(dim).unwrap_or(dim)).collect(),
            Self::Shape { old, new } if old == dims => new.clone(),
            _ => dims.to_vec(),
        }
    }

    fn number(&self, number: i64) -> i64 {
        match self {
            Self::Sizes { new, in_numbers: true } => *new.get(&number).unwrap_or(&number),
            _ => number,
        }
    }

    fn text(&self, text: &str) -> String {
        match self {
            Self::Sizes { new, in_numbers } => replaced(text, |token: &Token<'_>| {
                let old = if token.text == "?" { DYNAMIC } else { token.number()? };
                match *new.get(&old)? {
                    _ if !token.is_size && !in_numbers => None,
                    DYNAMIC => Some("?".to_owned()),
                    size => Some(size.to_string()),
                }
            }),
            Self::Shape { old, new } => with_shape(text, old, new),
            Self::Type { old, new } | Self::Outermost { old, new } if !old.is_scalar() => {
                text.replace(&old.to_string(), &new.to_string())
            }
            Self::Type { old, new } => with_scalar(text, old, new),
            Self::Outermost { old, new } => text.replace(&format!("<{old}>"), &format!("<{new}>")),
            Self::Parameter { key, old, new } => {
                replaced(text, |token| (token.key == key && token.text == old).then(|| new.clone()))
            }
        }
    }

    pub fn attr(&self, attr: &Attr, is_constant: bool) -> Attr {
        let retyped = |bits: &[u128], old: &Type| match self.ty(old) {
            new if new == *old => attr.clone(),
            new => constant_as(bits, old, new).unwrap_or_else(|| attr.clone()),
        };
        let numbers = |numbers: &[i64]| numbers.iter().map(|&number| self.number(number)).collect();
        match (attr, attr.as_int()) {
            (Attr::Scalar(_, ty), Some(old)) if self.number(old) != old => {
                Attr::int(self.number(old).into(), ty.clone())
            }
            (Attr::Scalar(bits, ty), _) if is_constant || ty.float().is_some() => retyped(&[*bits], ty),
            (Attr::Dense(dense), _) if is_constant => retyped(&dense.bits, &dense.ty),
            (Attr::Type(ty), _) => Attr::Type(self.ty(ty)),
            (Attr::Array(items), _) => Attr::array(items.iter().map(|item| self.attr(item, false))),
            (Attr::Dict(entries), _) => {
                Attr::Dict(entries.iter().map(|(name, item)| (name.to_owned(), self.attr(item, false))).collect())
            }
            (Attr::List(ty, items), _) if *ty != Type::I1 => Attr::List(ty.clone(), numbers(items)),
            (Attr::Strided(strides, offset), _) => Attr::Strided(numbers(strides), *offset),
            (Attr::Dialect(name, body), _) => {
                let text = self.text(&format!("#{name}<{body}"));
                text.split_once('<').map_or_else(|| attr.clone(), |(_, body)| Attr::dialect(name, body))
            }
            (Attr::Opaque(text, ty), _) => Attr::Opaque(self.text(text).into(), ty.as_ref().map(|ty| self.ty(ty))),
            _ => attr.clone(),
        }
    }
}
