//! Draws types that meet a constraint: any type is drawn, then changed where the constraint demands.

use std::ops::RangeInclusive;

use arbitrary::Unstructured;
use plumbline_ir::registry::{Registry, TypeConstraint};
use plumbline_ir::{Attr, Container, DYNAMIC, Float, Shaped, Sign, Type, parse_type};

use crate::Profile;
use crate::draw::Draw;

const OWN_TYPE_PERCENT: usize = 40;
const MOST_SCALABLE: usize = 8;

/// What types and attributes are made from.
pub(super) struct Palette<'a> {
    elems: Vec<Type>,
    sizes: Vec<i64>,
    dynamic_percent: usize,
    /// Dialect types.
    types: &'a [Type],
    /// Those of the dialect whose op is being built.
    own: Vec<&'a Type>,
    dialect: &'a str,
    /// Dialect attributes.
    pub attrs: &'a [Attr],
    pub symbols: Vec<String>,
}

impl Default for Palette<'_> {
    fn default() -> Self {
        Palette {
            elems: vec![Type::I32, Type::F32, Type::I1, Type::I8, Type::I64, Type::Index, Type::F16, Type::F64],
            sizes: vec![2, 1, 3, 4],
            dynamic_percent: 15,
            types: &[],
            own: Vec::new(),
            dialect: "",
            attrs: &[],
            symbols: Vec::new(),
        }
    }
}

impl<'a> Palette<'a> {
    pub fn new(profile: &Profile, registry: &'a Registry, dialect: &'a str, symbols: Vec<String>) -> Palette<'a> {
        Palette {
            elems: profile.elems.iter().map(|(elem, _)| elem.clone()).collect(),
            sizes: profile.sizes.clone(),
            dynamic_percent: profile.dynamic_percent,
            types: &registry.types,
            own: registry.types.iter().filter(|ty| is_of(ty, dialect)).collect(),
            dialect,
            attrs: &registry.attrs,
            symbols,
        }
    }

    fn elem(&self, u: &mut Unstructured<'_>) -> Type {
        u.any_of(&self.elems).cloned().unwrap_or(Type::I32)
    }

    fn dims(&self, u: &mut Unstructured<'_>, rank: usize) -> Vec<i64> {
        let size = |_| match u.chance(self.dynamic_percent) {
            true => DYNAMIC,
            false => u.any_of(&self.sizes).copied().unwrap_or(2),
        };
        (0..rank).map(size).collect()
    }

    pub fn any_type(&self, u: &mut Unstructured<'_>) -> Type {
        match u.below(10) {
            0..=4 => self.elem(u),
            5 => self.own_type(u).unwrap_or(Type::Index),
            _ => {
                let elem = self.elem(u);
                self.shaped(u, None, &elem)
            }
        }
    }

    /// Each name is as likely as another, however many parameters are known for it.
    fn own_type(&self, u: &mut Unstructured<'_>) -> Option<Type> {
        let same_name = |a: &&Type, b: &&Type| name_of(a) == name_of(b);
        let named: Vec<&[&Type]> = self.own.chunk_by(same_name).collect();
        let types = u.any_of(&named)?;
        u.any_of(types).map(|&ty| ty.clone())
    }

    pub fn own_attr(&self, u: &mut Unstructured<'_>) -> Option<Attr> {
        let own: Vec<&Attr> = self.attrs.iter().filter(|attr| dialect_of(attr) == Some(self.dialect)).collect();
        u.any_of(&own).map(|&attr| attr.clone())
    }

    /// `ty` in a container. What it already has of a shape is kept.
    fn shaped(&self, u: &mut Unstructured<'_>, container: Option<Container>, ty: &Type) -> Type {
        if ty.shaped().is_some() && container.is_none_or(|container| ty.container() == Some(container)) {
            return ty.clone();
        }
        let container = container
            .unwrap_or_else(|| u.one_of([Container::Tensor, Container::Tensor, Container::Vector, Container::MemRef]));
        let rank = u.one_of([1, 2, 1, 2, 3, 0]);
        let dims = ty.shaped().and_then(|shaped| shaped.dims.clone()).unwrap_or_else(|| self.dims(u, rank));
        with_dims(&Shaped::new(container, None, ty.elem().clone()).into(), dims)
    }

    pub fn with_rank(&self, u: &mut Unstructured<'_>, ty: &Type, ranks: &RangeInclusive<usize>) -> Type {
        /// Ranks are drawn from the low end of a range, and no description may ask for a huge one.
        const HIGHEST: usize = 8;
        let ty = self.shaped(u, None, ty);
        if ty.rank().is_some_and(|rank| ranks.contains(&rank)) {
            return ty;
        }
        let rank = ranks.start().saturating_add(u.below(3)).min(*ranks.end()).min(HIGHEST);
        with_dims(&ty, self.dims(u, rank))
    }

    pub fn draw_type(&self, u: &mut Unstructured<'_>, constraint: &TypeConstraint) -> Type {
        let mut ty = self.any_type(u);
        // What only C++ can test is often a test for the dialect's own types.
        if constraint.test(&ty).is_none() && u.chance(OWN_TYPE_PERCENT) {
            ty = self.own_type(u).unwrap_or(ty);
        }
        self.conform(u, ty, constraint)
    }

    /// `ty`, changed as little as the constraint needs. It may still fail the constraint, so callers check.
    pub fn conform(&self, u: &mut Unstructured<'_>, ty: Type, constraint: &TypeConstraint) -> Type {
        if constraint.test(&ty) == Some(true) {
            return ty;
        }
        match constraint {
            TypeConstraint::Not(inner) if matches!(**inner, TypeConstraint::Rank(_)) && !ty.is_vector() => {
                ty.modified(|shaped| *shaped = Shaped::new(shaped.container, None, shaped.elem.clone()))
            }
            TypeConstraint::Any | TypeConstraint::Not(_) | TypeConstraint::Unknown(_) => ty,
            TypeConstraint::Exact(exact) => exact.clone(),
            TypeConstraint::Integer { width, sign } => {
                let own = if let Type::Int(width, _) = ty.elem() { *width } else { u.one_of([32, 8, 64, 16, 1]) };
                Type::Int(width.unwrap_or(own), sign.unwrap_or(Sign::Signless))
            }
            TypeConstraint::Float => Type::Float(ty.float().unwrap_or_else(|| u.one_of(Float::ALL))),
            TypeConstraint::Shaped(container, elem) => {
                // Few dialect types can be elements.
                let own = if ty.dialect().is_some() { self.elem(u) } else { ty.elem().clone() };
                let elem = self.conform(u, own, elem);
                self.shaped(u, *container, &ty).with_elem(elem)
            }
            TypeConstraint::Rank(ranks) => self.with_rank(u, &ty, ranks),
            TypeConstraint::StaticShape => {
                let ty = self.with_rank(u, &ty, &(0..=usize::MAX));
                let dims = ty.dims().unwrap_or_default().iter().map(|&dim| if dim == DYNAMIC { 2 } else { dim });
                with_dims(&ty, dims.collect())
            }
            TypeConstraint::Dims(dims) => with_dims(&self.shaped(u, None, &ty), dims.clone()),
            TypeConstraint::ElementCount(counts) => {
                // Most such constraints mean a plain vector, whatever else they allow.
                let highest = if u.chance(80) { 1 } else { usize::MAX };
                let ty = self.with_rank(u, &ty, &(1..=highest));
                let mut dims = vec![1; ty.rank().unwrap_or(1) - 1];
                dims.push(i64::try_from(*counts.start()).unwrap_or(1));
                with_dims(&ty, dims)
            }
            TypeConstraint::Scalable => {
                let ty = self.shaped(u, Some(Container::Vector), &ty);
                let rank = ty.rank().unwrap_or(0).min(MOST_SCALABLE);
                ty.modified(|shaped| shaped.scalable = (1 << rank) - 1)
            }
            TypeConstraint::Encoded | TypeConstraint::OfDialect(_) => self.known(u, constraint).unwrap_or(ty),
            TypeConstraint::Holding(inner) => match ty.held() {
                Some(held) => ty.holding(&self.conform(u, held, inner)),
                None => ty,
            },
            TypeConstraint::Named(name) => self.named(u, name, constraint).unwrap_or(ty),
            TypeConstraint::Function => Type::function(vec![ty], vec![self.elem(u)]),
            TypeConstraint::AnyOf(options) => match u.any_of(options) {
                Some(option) => self.conform(u, ty, option),
                None => ty,
            },
            // A later part can undo an earlier one, so all get a second turn.
            TypeConstraint::AllOf(parts) => {
                let ty = parts.iter().fold(ty, |ty, part| self.conform(u, ty, part));
                let broken: Vec<_> = parts.iter().filter(|part| !part.allows(&ty)).collect();
                broken.into_iter().fold(ty, |ty, part| self.conform(u, ty, part))
            }
        }
    }

    fn known(&self, u: &mut Unstructured<'_>, constraint: &TypeConstraint) -> Option<Type> {
        let known: Vec<&Type> = self.types.iter().filter(|ty| constraint.allows(ty)).collect();
        u.any_of(&known).map(|&ty| ty.clone())
    }

    fn named(&self, u: &mut Unstructured<'_>, name: &str, constraint: &TypeConstraint) -> Option<Type> {
        // A dialect type may have no parameters. The builtin `complex` and `tuple` take a type.
        let bare = || parse_type(name).or_else(|_| parse_type(&format!("{name}<{}>", Type::F32))).ok();
        self.known(u, constraint).or_else(bare)
    }
}

fn name_of(ty: &Type) -> Option<&str> {
    match ty {
        Type::Complex(_) => Some("complex"),
        Type::Opaque(text) => text.split('<').next(),
        _ => None,
    }
}

pub(super) fn dialect_of(attr: &Attr) -> Option<&str> {
    if let Attr::Dialect(name, _) = attr { name.split('.').next() } else { None }
}

/// Whether the type is the dialect's, or has its elements, encoding or memory space.
pub(super) fn is_of(ty: &Type, dialect: &str) -> bool {
    let attrs = ty.shaped().into_iter().flat_map(|shaped| shaped.encoding.iter().chain(&shaped.space));
    ty.elem().dialect().into_iter().chain(attrs.filter_map(dialect_of)).any(|own| own == dialect)
}

/// A vector's sizes are made positive constants, and a layout for other sizes is dropped.
fn with_dims(ty: &Type, mut dims: Vec<i64>) -> Type {
    if ty.is_vector() {
        dims.iter_mut().filter(|dim| **dim < 1).for_each(|dim| *dim = 2);
    }
    let keeps_rank = ty.rank() == Some(dims.len());
    ty.with_dims(&dims).modified(|shaped| {
        shaped.layout = None;
        shaped.encoding.take_if(|_| !keeps_rank);
    })
}

/// Whether a parser takes the type: a container cannot hold just any element.
pub(super) fn can_be_written(ty: &Type) -> bool {
    let Some(shaped) = ty.shaped() else { return true };
    match &shaped.elem {
        Type::Shaped(inner) => inner.container == Container::Vector && !ty.is_vector(),
        elem if elem.is_quantized() => !ty.is_memref(),
        Type::Opaque(text) => !(ty.is_vector() && text.starts_with("complex")) && &**text != "none",
        Type::Complex(_) => !ty.is_vector(),
        elem => elem.is_scalar(),
    }
}
