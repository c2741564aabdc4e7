//! From the types and attributes that were seen to constraints. Each holds for every instance, and goes little beyond
//! them: sizes and widths are left open, and the rest is kept.

use std::hash::Hash;

use plumbline_ir::registry::{Arity, AttrConstraint, Description, Group, Relation, RelationKind, TypeConstraint};
use plumbline_ir::{Attr, Op, Type};
use rustc_hash::FxHashSet;

/// Relations are sought between every two groups, so an op with a long list of operands gets only its first ones tied.
const MOST_RELATED: usize = 16;

/// The first `most` different ones, in their order.
pub(crate) fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>, most: usize) -> Vec<T> {
    let mut seen = FxHashSet::default();
    items.into_iter().filter(|item| seen.insert(item.clone())).take(most).collect()
}

/// `!dsp.buffer` of `!dsp.buffer<4>`.
pub(crate) fn head(text: &str) -> &str {
    text.split('<').next().unwrap_or(text)
}

fn without_repeats<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

fn kind_of(ty: &Type) -> TypeConstraint {
    match ty {
        Type::Int(2.., sign) => TypeConstraint::Integer { width: None, sign: Some(*sign) },
        Type::Float(_) => TypeConstraint::Float,
        Type::Function(_) => TypeConstraint::Function,
        Type::Complex(_) | Type::Opaque(_) => TypeConstraint::Named(head(&ty.to_string()).to_owned()),
        Type::Shaped(shaped) => {
            let mut parts = vec![TypeConstraint::shaped(shaped.container, kind_of(&shaped.elem))];
            parts.extend(ty.rank().map(|rank| TypeConstraint::Rank(rank..=rank)));
            if ty.static_dims().is_some() {
                parts.push(TypeConstraint::StaticShape);
            }
            TypeConstraint::AllOf(parts)
        }
        _ => TypeConstraint::Exact(ty.clone()),
    }
}

pub(super) fn type_constraint(seen: &[&Type]) -> TypeConstraint {
    match without_repeats(seen.iter().map(|ty| kind_of(ty))).as_slice() {
        [] => TypeConstraint::Any,
        [only] => only.clone(),
        kinds => TypeConstraint::AnyOf(kinds.to_vec()),
    }
}

pub(super) fn attr_constraint(name: &str, seen: &[&Attr]) -> AttrConstraint {
    let numbers = || seen.iter().filter_map(|value| value.as_int());
    let kind = |value: &&Attr| match value {
        Attr::Str(_) if name == "sym_name" => AttrConstraint::Str,
        Attr::Symbol(_) => AttrConstraint::Symbol,
        Attr::Type(ty) => AttrConstraint::Type(kind_of(ty)),
        Attr::Dialect(name, _) => AttrConstraint::Named(format!("#{name}")),
        Attr::Scalar(_, ty) if *ty != Type::I1 && value.as_int().is_some() => {
            let range = numbers().min().unwrap_or(0)..=numbers().max().unwrap_or(0);
            let constant = AttrConstraint::Constant(TypeConstraint::Exact(ty.clone()));
            AttrConstraint::AllOf(vec![constant, AttrConstraint::Within(range)])
        }
        Attr::Scalar(_, ty) => AttrConstraint::Constant(TypeConstraint::Exact(ty.clone())),
        Attr::Dense(dense) => AttrConstraint::Constant(kind_of(&dense.ty)),
        _ => AttrConstraint::Exact((*value).clone()),
    };
    match without_repeats(seen.iter().map(kind)).as_slice() {
        [only] => only.clone(),
        kinds => AttrConstraint::AnyOf(kinds.to_vec()),
    }
}

/// The types that a name stands for in each instance.
struct Column<'a> {
    name: &'a str,
    is_single: bool,
    types: Vec<Vec<Type>>,
}

impl Column<'_> {
    /// Whether the relation holds in every instance, and says something in at least one.
    fn follows(&self, kind: RelationKind, source: &Column<'_>) -> bool {
        let pairs = || self.types.iter().zip(&source.types);
        let is_shaped = |types: &[Type]| types.first().is_some_and(|ty| ty.shaped().is_some());
        let tells = |(own, source): (&Vec<Type>, &Vec<Type>)| match kind {
            RelationKind::SameType | RelationKind::Pairwise => !own.is_empty() && !source.is_empty(),
            _ => !own.is_empty() && is_shaped(source),
        };
        pairs().all(|(own, source)| kind.holds(own, source)) && pairs().any(tells)
    }
}

/// Ties each group to earlier ones: by one relation that settles its type, or else by its shape and its elements.
pub(super) fn relations(description: &Description, ops: &[&Op]) -> Vec<Relation> {
    use RelationKind::{BoolOf, ElementTypeOf, Pairwise, SameElementType, SameRank, SameShape, SameType};
    let column = |name, is_single| {
        let types = ops.iter().map(|op| description.types_named(op, name).unwrap_or_default()).collect();
        Column { name, is_single, types }
    };
    let of_bodies = description.regions.iter().flat_map(|body| body.args.iter().chain(&body.yields)).flatten();
    let groups: Vec<&Group> = description.operands.iter().chain(&description.results).chain(of_bodies).collect();
    let mut columns: Vec<_> =
        groups.iter().take(MOST_RELATED).map(|group| column(&group.name, group.arity == Arity::One)).collect();
    // The type of a small number says nothing of the op's values.
    let is_value =
        |attr: &Attr| attr.as_type().is_some() || attr.as_dense().is_some() || description.operands.is_empty();
    let values = description.attrs.iter().filter(|attr| ops.iter().all(|op| op.attr(&attr.name).is_some_and(is_value)));
    columns.extend(values.map(|attr| column(&attr.name, true)));
    let mut relations = Vec::new();
    for (at, subject) in columns.iter().enumerate() {
        let first = |kinds: &[RelationKind]| {
            let pairs = kinds.iter().flat_map(|&kind| columns[..at].iter().map(move |source| (kind, source)));
            let mut possible = pairs.filter(|(kind, source)| match kind {
                Pairwise => !subject.is_single && !source.is_single,
                _ => source.is_single,
            });
            let (kind, source) = possible.find(|(kind, source)| subject.follows(*kind, source))?;
            Some(Relation::new(subject.name, kind, source.name))
        };
        match first(&[Pairwise, SameType, ElementTypeOf, BoolOf]) {
            Some(relation) => relations.push(relation),
            None => relations.extend(first(&[SameShape, SameRank]).into_iter().chain(first(&[SameElementType]))),
        }
    }
    relations
}
