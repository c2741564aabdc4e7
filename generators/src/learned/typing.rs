//! Chooses the types of all an op's groups together, so that its relations hold.

use std::collections::BTreeMap;

use arbitrary::Unstructured;
use plumbline_ir::Type;
use plumbline_ir::registry::{Arity, AttrConstraint, Description, Group, Relation, RelationKind, TypeConstraint};

use super::types::{Palette, can_be_written};
use crate::draw::Draw;

/// The types of each group, and of each attribute that a relation names.
pub(super) type Typing = BTreeMap<String, Vec<Type>>;

/// A group whose types are still to be chosen.
struct Slot {
    group: Group,
    count: usize,
    is_operand: bool,
}

/// `available` holds the types of the values in scope. Operands favour them, which makes chains.
pub(super) fn choose(
    u: &mut Unstructured<'_>,
    description: &Description,
    palette: &Palette<'_>,
    available: &[Type],
    optional_percent: usize,
) -> Option<Typing> {
    let mut open = slots(u, description, optional_percent);
    let alike_percent = u.one_of([100, 100, 60, 0]);
    let mut solver =
        Solver { relations: &description.relations, palette, available, alike_percent, typing: Typing::new() };
    while !open.is_empty() {
        // Two groups that are tied to a third must not both be chosen before it.
        let next = open.iter().position(|slot| solver.ties(&slot.group.name).next().is_some()).unwrap_or(0);
        let slot = open.remove(next);
        let types = solver.types_for(u, &slot)?;
        solver.typing.insert(slot.group.name, types);
    }
    Some(solver.typing)
}

fn slots(u: &mut Unstructured<'_>, description: &Description, optional_percent: usize) -> Vec<Slot> {
    let mut slots = Vec::new();
    // Without segment sizes the groups of a run must be equally long. One count for the op also suits its loops.
    let shared = if optional_percent == 0 { u.one_of([1, 0]) } else { u.one_of([1, 1, 2, 0, 3]) };
    let mut add = |groups: &[Group], segments: bool, is_operand: bool| {
        let has_optional = groups.iter().any(|group| group.arity == Arity::Optional);
        for group in groups {
            let count = match group.arity {
                Arity::One => 1,
                _ if segments && !u.chance(optional_percent) => 0,
                Arity::Optional if segments => 1,
                Arity::Variadic if segments => u.one_of([shared, shared, 1, 2]),
                _ if has_optional => shared % 2,
                _ => shared,
            };
            slots.push(Slot { group: group.clone(), count, is_operand });
        }
    };
    add(&description.operands, description.operand_segments.is_some(), true);
    add(&description.results, description.result_segments.is_some(), false);
    for groups in description.regions.iter().flat_map(|body| body.args.iter().chain(&body.yields)) {
        add(groups, false, false);
    }
    let is_related = |name: &str| description.relations.iter().any(|tie| tie.subject == name || tie.source == name);
    for attr in description.attrs.iter().filter(|attr| is_related(&attr.name)) {
        let constraint = match &attr.constraint {
            AttrConstraint::Constant(constraint) | AttrConstraint::Type(constraint) => constraint.clone(),
            _ => TypeConstraint::Any,
        };
        let seen = attr.seen.iter().filter_map(|value| value.ty().or(value.as_type())).cloned().collect();
        add(&[Group { seen, ..Group::one(&attr.name, constraint) }], false, false);
    }
    slots
}

struct Solver<'a> {
    relations: &'a [Relation],
    palette: &'a Palette<'a>,
    available: &'a [Type],
    /// How often a type follows one that the op has already. Verifiers in C++ ask for that more than for anything else.
    alike_percent: usize,
    typing: Typing,
}

/// A relation between an open group and one whose types are chosen.
struct Tie<'a> {
    kind: RelationKind,
    /// The open group is the relation's subject.
    is_subject: bool,
    other: &'a [Type],
}

impl Tie<'_> {
    fn holds(&self, types: &[Type]) -> bool {
        if self.is_subject { self.kind.holds(types, self.other) } else { self.kind.holds(self.other, types) }
    }
}

impl Solver<'_> {
    fn ties(&self, name: &str) -> impl Iterator<Item = Tie<'_>> {
        self.relations.iter().filter_map(move |relation| {
            let other = match (relation.subject == name, relation.source == name) {
                (true, _) => &relation.source,
                (_, true) => &relation.subject,
                _ => return None,
            };
            Some(Tie { kind: relation.kind, is_subject: relation.subject == name, other: self.typing.get(other)? })
        })
    }

    fn types_for(&self, u: &mut Unstructured<'_>, slot: &Slot) -> Option<Vec<Type>> {
        let name = slot.group.name.as_str();
        if let Some(tie) = self.ties(name).find(|tie| tie.kind == RelationKind::Pairwise) {
            return Some(tie.other.to_vec());
        }
        let is_uniform = self.relations.iter().any(|tie| tie.source == name && tie.kind != RelationKind::Pairwise);
        let mut types: Vec<Type> = Vec::new();
        for _ in 0..slot.count {
            // A group that others follow is often tied to itself too, and one type for all is always right.
            let ty = match types.first() {
                Some(first) if is_uniform => first.clone(),
                _ => (0..12).find_map(|_| self.candidate(u, slot))?,
            };
            types.push(ty);
        }
        Some(types)
    }

    fn candidate(&self, u: &mut Unstructured<'_>, slot: &Slot) -> Option<Type> {
        let Group { name, constraint, seen, .. } = &slot.group;
        let fits = |ty: &Type| constraint.allows(ty) && self.ties(name).all(|tie| tie.holds(std::slice::from_ref(ty)));
        let is_sure = |ty: &Type| constraint.test(ty) == Some(true) || seen.contains(ty);
        let chosen: Vec<&Type> = self.typing.values().flatten().collect();
        if let Some(&ty) = u.any_of(&chosen)
            && u.chance(self.alike_percent)
        {
            let ty = self.palette.conform(u, ty.clone(), constraint);
            if fits(&ty) && can_be_written(&ty) && (seen.is_empty() || is_sure(&ty)) {
                return Some(ty);
            }
        }
        let available: Vec<&Type> =
            self.available.iter().filter(|ty| slot.is_operand && fits(ty) && is_sure(ty)).collect();
        if let Some(&ty) = u.any_of(&available)
            && u.chance(80)
        {
            return Some(ty.clone());
        }
        let mut ty = match u.any_of(seen) {
            Some(ty) if u.chance(70) => ty.clone(),
            _ => self.palette.draw_type(u, constraint),
        };
        if !is_sure(&ty) && u.chance(70) {
            ty = u.any_of(seen).cloned().unwrap_or(ty);
        }
        for tie in self.ties(name) {
            ty = self.tied(u, ty, &tie);
        }
        Some(ty).filter(|ty| fits(ty) && can_be_written(ty))
    }

    /// `ty`, changed as little as the tie needs.
    fn tied(&self, u: &mut Unstructured<'_>, ty: Type, tie: &Tie<'_>) -> Type {
        let Some(other) = tie.other.first() else { return ty };
        match (tie.kind, tie.is_subject) {
            _ if tie.holds(std::slice::from_ref(&ty)) => ty,
            (RelationKind::SameType | RelationKind::Pairwise, _) => other.clone(),
            (RelationKind::SameShape, _) | (RelationKind::BoolOf, false) => other.with_elem(ty.elem().clone()),
            (RelationKind::SameRank, _) => {
                let rank = other.rank().unwrap_or(0);
                self.palette.with_rank(u, &ty, &(rank..=rank))
            }
            (RelationKind::SameElementType, _) => ty.with_elem(other.elem().clone()),
            (RelationKind::ElementTypeOf, true) => other.elem().clone(),
            (RelationKind::ElementTypeOf, false) => ty.with_elem(other.clone()),
            (RelationKind::HeldBy, true) => other.held().unwrap_or(ty),
            (RelationKind::HeldBy, false) => ty.holding(other),
            (RelationKind::BoolOf, true) => other.with_elem(Type::I1),
        }
    }
}
