//! Draws attributes that meet a constraint.

use arbitrary::Unstructured;
use plumbline_ir::affine::AffineMap;
use plumbline_ir::registry::{AttrConstraint, Attribute, TypeConstraint};
use plumbline_ir::{Attr, Attrs, Type, parse_attr};

use super::types::{Palette, can_be_written};
use crate::constants::{Numbers, constant};
use crate::draw::Draw;

/// No description may ask for a huge list or constant.
const LONGEST: usize = 64;

impl Palette<'_> {
    /// A value for the attribute. `ty` is the type that it must have or be, if a relation settled that.
    pub fn attr(&self, u: &mut Unstructured<'_>, attr: &Attribute, ty: Option<&Type>) -> Option<Attr> {
        let fits = |value: &Attr| {
            attr.constraint.allows(value) && ty.is_none_or(|ty| value.ty().or(value.as_type()) == Some(ty))
        };
        let seen: Vec<&Attr> = attr.seen.iter().filter(|value| fits(value)).collect();
        let drawn = |u: &mut Unstructured<'_>| match ty {
            Some(ty) => [constant_of(u, ty), Some(Attr::Type(ty.clone()))].into_iter().flatten().find(fits),
            None => self.draw_attr(u, &attr.constraint).filter(fits),
        };
        let seen = u.any_of(&seen).map(|&value| value.clone());
        if seen.is_some() && u.chance(70) { seen } else { (0..8).find_map(|_| drawn(u)).or(seen) }
    }

    fn draw_attr(&self, u: &mut Unstructured<'_>, constraint: &AttrConstraint) -> Option<Attr> {
        match constraint {
            AttrConstraint::Any => {
                let ty = self.any_type(u);
                constant_of(u, &ty)
            }
            AttrConstraint::Exact(value) => Some(value.clone()),
            AttrConstraint::Constant(constraint) => {
                let mut ty = self.draw_type(u, constraint);
                if ty.shaped().is_some() {
                    ty = self.conform(u, ty, &TypeConstraint::StaticShape);
                }
                constant_of(u, &ty)
            }
            AttrConstraint::Type(constraint) => {
                Some(self.draw_type(u, constraint)).filter(can_be_written).map(Attr::Type)
            }
            AttrConstraint::Str => Some(Attr::str(u.one_of(["a", "b", ""]))),
            AttrConstraint::Symbol => u.any_of(&self.symbols).map(|name| Attr::Symbol(name.as_str().into())),
            AttrConstraint::Map => Some(AffineMap::identity(u.below(4)).into()),
            AttrConstraint::Dict => Some(Attr::Dict(Attrs::default())),
            AttrConstraint::List(ty) => {
                let highest = if *ty == Type::I1 { 1 } else { 3 };
                Some(Attr::List(ty.clone(), (0..u.one_of([1, 2, 3, 0])).map(|_| u.within(0..=highest)).collect()))
            }
            AttrConstraint::Array(item) => {
                let items = (0..u.one_of([1, 2, 3, 0])).map(|_| self.draw_attr(u, item));
                items.collect::<Option<Vec<_>>>().map(Attr::array)
            }
            AttrConstraint::Named(name) => {
                let known: Vec<&Attr> = self.attrs.iter().filter(|attr| constraint.allows(attr)).collect();
                u.any_of(&known).map(|&attr| attr.clone()).or_else(|| parse_attr(name).ok())
            }
            AttrConstraint::Within(_) => Some(bounded(Attr::i64(u.within(0..=4)), constraint)),
            AttrConstraint::AnyOf(options) => u.any_of(options).and_then(|option| self.draw_attr(u, option)),
            AttrConstraint::AllOf(parts) => {
                let mut kinds = parts.iter().filter(|part| !matches!(part, AttrConstraint::Within(_)));
                let value = kinds.find_map(|part| self.draw_attr(u, part))?;
                let bound = |value, part: &AttrConstraint| match part {
                    AttrConstraint::AnyOf(options) => bounded(value, u.any_of(options).unwrap_or(part)),
                    _ => bounded(value, part),
                };
                Some(parts.iter().fold(value, bound))
            }
            AttrConstraint::Unknown(_) => self.own_attr(u),
            AttrConstraint::Length(_) => None,
        }
    }
}

/// The value with its numbers or its length brought within bounds, if that is what the constraint sets.
fn bounded(value: Attr, constraint: &AttrConstraint) -> Attr {
    fn repeated<T: Clone>(items: &[T], lengths: &std::ops::RangeInclusive<usize>) -> Vec<T> {
        let length = items.len().max(*lengths.start()).min(*lengths.end()).min(LONGEST);
        items.iter().cycle().take(length).cloned().collect()
    }
    match (constraint, &value) {
        (AttrConstraint::Within(range), _) => {
            let clamp = |number: i64| number.max(*range.start()).min(*range.end());
            match (&value, value.as_int()) {
                (Attr::Scalar(_, ty), Some(number)) => Attr::int(clamp(number).into(), ty.clone()),
                (Attr::List(ty, numbers), _) => Attr::List(ty.clone(), numbers.iter().copied().map(clamp).collect()),
                (Attr::Array(items), _) => Attr::array(items.iter().map(|item| bounded(item.clone(), constraint))),
                _ => value,
            }
        }
        (AttrConstraint::Length(lengths), Attr::List(ty, items)) => {
            Attr::List(ty.clone(), repeated(items, lengths).into())
        }
        (AttrConstraint::Length(lengths), Attr::Array(items)) => Attr::array(repeated(items, lengths)),
        _ => value,
    }
}

/// Small numbers mostly, since many attributes are dimensions or counts.
fn constant_of(u: &mut Unstructured<'_>, ty: &Type) -> Option<Attr> {
    let has_bits = ty.elem().is_scalar() && ty.width().is_some_and(|width| (1..=128).contains(&width));
    if !has_bits || ty.is_memref() {
        return None;
    }
    let splat_percent = if ty.element_count()? > LONGEST || ty.is_scalable() { 100 } else { 40 };
    let numbers = u.one_of([Numbers::Between(0, 2), Numbers::Between(0, 2), Numbers::Small, Numbers::Any]);
    Some(constant(u, ty, numbers, splat_percent))
}
