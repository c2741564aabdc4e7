//! Constraints on types and attributes, as trees. A leaf may be unknown, so a test has three answers.

use std::ops::{Range, RangeInclusive};

use crate::{Attr, Container, Sign, Type, parse_type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeConstraint {
    Any,
    Exact(Type),
    /// `None` allows any width, or any signedness. `index` is not an integer.
    Integer {
        width: Option<u32>,
        sign: Option<Sign>,
    },
    /// Any float, also of a format that plumbline does not compute with.
    Float,
    /// A shaped type whose elements meet the constraint. `None` allows any container.
    Shaped(Option<Container>, Box<TypeConstraint>),
    /// A ranked shaped type.
    Rank(RangeInclusive<usize>),
    /// A shaped type all of whose sizes are known.
    StaticShape,
    /// A shaped type of exactly these sizes.
    Dims(Vec<i64>),
    ElementCount(RangeInclusive<usize>),
    /// A vector with a scalable dimension.
    Scalable,
    /// A tensor with an encoding.
    Encoded,
    /// A type with this name and any parameters: `!dsp.buffer`, `complex`, `tuple`.
    Named(String),
    /// Any type of this dialect.
    OfDialect(String),
    /// A type whose [`Type::held`] meets the constraint.
    Holding(Box<TypeConstraint>),
    Function,
    AnyOf(Vec<TypeConstraint>),
    AllOf(Vec<TypeConstraint>),
    Not(Box<TypeConstraint>),
    /// A condition that plumbline cannot evaluate, such as C++ code.
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AttrConstraint {
    Any,
    Exact(Attr),
    /// An integer, a boolean, a float or shaped elements, whose type meets the constraint.
    Constant(TypeConstraint),
    /// A type as an attribute.
    Type(TypeConstraint),
    Str,
    Symbol,
    Map,
    Dict,
    /// `array<type: ..>`.
    List(Type),
    /// `[..]`, whose items meet the constraint.
    Array(Box<AttrConstraint>),
    /// An attribute with this name and any parameters: `#dsp.window`.
    Named(String),
    /// An integer in this range, or a list of them.
    Within(RangeInclusive<i64>),
    /// A list or an array with this many items.
    Length(RangeInclusive<usize>),
    AnyOf(Vec<AttrConstraint>),
    AllOf(Vec<AttrConstraint>),
    /// A condition that plumbline cannot evaluate, such as C++ code.
    Unknown(String),
}

/// How the types of `subject` follow from those of `source`. Each is a group, or an attribute that has or is a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relation {
    pub subject: String,
    pub kind: RelationKind,
    pub source: String,
}

/// But for `Pairwise`, each holds between every type of the subject and the first type of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelationKind {
    SameType,
    /// Both are scalars, or some run-time shape fits both.
    SameShape,
    SameRank,
    SameElementType,
    /// The subject is the source's element type.
    ElementTypeOf,
    /// The subject is the source's [`Type::held`].
    HeldBy,
    /// The subject is the source with `i1` elements.
    BoolOf,
    /// Both are the same list of types, as a loop's initial values and its results are.
    Pairwise,
}

/// `decisive` if any answer is; else unknown if any is.
fn combine(answers: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let mut combined = Some(!decisive);
    for answer in answers {
        match answer {
            Some(answer) if answer == decisive => return Some(decisive),
            Some(_) => {}
            None => combined = None,
        }
    }
    combined
}

/// Whether the text is `name` with any parameters. MLIR writes `!dsp.tap<..>` as `!dsp<tap ..>` if no `<` follows.
fn is_named(text: &str, name: &str) -> bool {
    let (dialect, mnemonic) = name.split_once('.').unwrap_or((name, ""));
    let bracketed = text.strip_prefix(dialect).and_then(|rest| rest.strip_prefix('<'));
    text.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('<'))
        || bracketed.is_some_and(|body| starts_with_word(body, mnemonic))
}

fn starts_with_word(text: &str, word: &str) -> bool {
    text.strip_prefix(word).is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || "_.".contains(c)))
}

/// Where the first parameter of `name<..>` lies.
fn first_parameter(text: &str) -> Option<Range<usize>> {
    let (start, mut depth) = (text.find('<')? + 1, 0usize);
    for (at, c) in text[start..].char_indices() {
        match c {
            '>' if text[..start + at].ends_with('-') => {}
            ',' | '>' if depth == 0 => return Some(start..start + at),
            '<' | '(' | '[' | '{' => depth += 1,
            '>' | ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

impl Type {
    /// The dialect of a type that is kept as text.
    pub fn dialect(&self) -> Option<&str> {
        let Type::Opaque(text) = self else { return None };
        text.strip_prefix('!')?.split(['.', '<']).next()
    }

    /// The first parameter of a type that is kept as text, if that is a type: the `f32` of `complex<f32>`.
    pub fn held(&self) -> Option<Type> {
        let text = self.text()?;
        parse_type(&text[first_parameter(&text)?]).ok()
    }

    /// The same type around another one. A type that holds none stays as it is.
    pub fn holding(&self, inner: &Type) -> Type {
        if let (Some(text), Some(_)) = (self.text(), self.held())
            && let Some(at) = first_parameter(&text)
            && let Ok(ty) = parse_type(&format!("{}{inner}{}", &text[..at.start], &text[at.end..]))
        {
            return ty;
        }
        self.clone()
    }
}

impl TypeConstraint {
    pub fn one_of(types: impl IntoIterator<Item = Type>) -> TypeConstraint {
        TypeConstraint::AnyOf(types.into_iter().map(TypeConstraint::Exact).collect())
    }

    pub fn shaped(container: Container, elem: TypeConstraint) -> TypeConstraint {
        TypeConstraint::Shaped(Some(container), Box::new(elem))
    }

    /// Whether the type may meet it.
    pub fn allows(&self, ty: &Type) -> bool {
        self.test(ty) != Some(false)
    }

    /// `None` when the answer depends on an unknown condition.
    pub fn test(&self, ty: &Type) -> Option<bool> {
        Some(match (self, ty) {
            (Self::Any, _) | (Self::Float, Type::Float(_)) | (Self::Function, Type::Function(_)) => true,
            (Self::Exact(wanted), _) => ty == wanted,
            (Self::Integer { width, sign }, Type::Int(actual_width, actual_sign)) => {
                width.is_none_or(|width| width == *actual_width) && sign.is_none_or(|sign| sign == *actual_sign)
            }
            // Of the builtin types that are kept as text, only floats are named so.
            (Self::Float, Type::Opaque(text)) => text.starts_with('f') || text.starts_with("tf"),
            (Self::Shaped(container, elem), Type::Shaped(shaped)) => {
                container.is_none_or(|container| container == shaped.container) && elem.test(&shaped.elem)?
            }
            (Self::Rank(ranks), Type::Shaped(_)) => ty.rank().is_some_and(|rank| ranks.contains(&rank)),
            (Self::StaticShape, Type::Shaped(_)) => ty.static_dims().is_some(),
            (Self::Dims(dims), Type::Shaped(_)) => ty.dims() == Some(dims),
            (Self::ElementCount(counts), Type::Shaped(_)) => ty.element_count().is_some_and(|n| counts.contains(&n)),
            (Self::Scalable, _) => ty.is_scalable(),
            (Self::Encoded, _) => ty.encoding().is_some(),
            (Self::Named(name), Type::Opaque(text)) => is_named(text, name),
            (Self::Named(name), Type::Complex(_) | Type::Tuple(_) | Type::TosaShape(_)) => {
                is_named(&ty.to_string(), name)
            }
            (Self::OfDialect(dialect), _) => ty.dialect() == Some(dialect),
            (Self::Holding(inner), Type::Complex(_) | Type::Opaque(_)) => inner.test(&ty.held()?)?,
            (Self::AnyOf(options), _) => combine(options.iter().map(|option| option.test(ty)), true)?,
            (Self::AllOf(parts), _) => combine(parts.iter().map(|part| part.test(ty)), false)?,
            (Self::Not(inner), _) => !inner.test(ty)?,
            (Self::Unknown(_), _) => return None,
            _ => false,
        })
    }
}

impl AttrConstraint {
    /// An enum is one of these: its cases, each as generic form writes it.
    pub fn one_of(values: impl IntoIterator<Item = Attr>) -> AttrConstraint {
        AttrConstraint::AnyOf(values.into_iter().map(AttrConstraint::Exact).collect())
    }

    /// Whether the attribute may meet it.
    pub fn allows(&self, attr: &Attr) -> bool {
        self.test(attr) != Some(false)
    }

    /// `None` when the answer depends on an unknown condition.
    pub fn test(&self, attr: &Attr) -> Option<bool> {
        Some(match (self, attr) {
            (Self::Any, _)
            | (Self::Str, Attr::Str(_))
            | (Self::Symbol, Attr::Symbol(_))
            | (Self::Map, Attr::Map(_))
            | (Self::Dict, Attr::Dict(_)) => true,
            (Self::Symbol, Attr::Opaque(path, None)) => path.starts_with('@'),
            (Self::Exact(wanted), _) => attr == wanted,
            (Self::Constant(constraint), _) => attr.ty().map_or(Some(false), |ty| constraint.test(ty))?,
            (Self::Type(constraint), Attr::Type(ty)) => constraint.test(ty)?,
            (Self::List(wanted), Attr::List(ty, _)) => ty == wanted,
            (Self::Array(item), Attr::Array(items)) => combine(items.iter().map(|attr| item.test(attr)), false)?,
            (Self::Named(name), Attr::Dialect(head, body)) => {
                match name.strip_prefix('#').and_then(|name| name.strip_prefix(&**head)) {
                    Some("") => true,
                    Some(rest) => rest.strip_prefix('.').is_some_and(|mnemonic| starts_with_word(body, mnemonic)),
                    None => false,
                }
            }
            (Self::Named(name), Attr::Opaque(text, _)) => is_named(text, name),
            (Self::Within(range), _) => {
                let numbers = attr.as_int().map(|number| vec![number]).or_else(|| attr.as_ints());
                numbers.is_some_and(|numbers| numbers.iter().all(|number| range.contains(number)))
            }
            (Self::Length(range), Attr::List(_, items)) => range.contains(&items.len()),
            (Self::Length(range), Attr::Array(items)) => range.contains(&items.len()),
            (Self::AnyOf(options), _) => combine(options.iter().map(|option| option.test(attr)), true)?,
            (Self::AllOf(parts), _) => combine(parts.iter().map(|part| part.test(attr)), false)?,
            (Self::Unknown(_), _) => return None,
            _ => false,
        })
    }
}

impl Relation {
    pub fn new(subject: &str, kind: RelationKind, source: &str) -> Relation {
        Relation { subject: subject.to_owned(), kind, source: source.to_owned() }
    }
}

impl RelationKind {
    pub fn holds(self, subject: &[Type], source: &[Type]) -> bool {
        let relates = |ty: &Type, source: &Type| match self {
            Self::SameType | Self::Pairwise => ty == source,
            Self::SameShape => ty.shaped().is_some() == source.shaped().is_some() && ty.shape_fits(source),
            Self::SameRank => ty.rank().zip(source.rank()).is_none_or(|(a, b)| a == b),
            Self::SameElementType => ty.elem() == source.elem(),
            Self::ElementTypeOf => ty == source.elem(),
            Self::HeldBy => source.held().is_none_or(|held| held == *ty),
            Self::BoolOf => *ty == source.with_elem(Type::I1),
        };
        match self {
            Self::Pairwise => subject == source,
            _ => source.first().is_none_or(|source| subject.iter().all(|ty| relates(ty, source))),
        }
    }

    /// As part of the name of a breach.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::SameType => "same-type",
            Self::SameShape => "same-shape",
            Self::SameRank => "same-rank",
            Self::SameElementType => "same-element-type",
            Self::ElementTypeOf => "element-type",
            Self::HeldBy => "held-type",
            Self::BoolOf => "bool-of-same-shape",
            Self::Pairwise => "same-types",
        }
    }
}
