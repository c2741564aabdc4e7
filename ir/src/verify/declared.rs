//! The rules that follow from an op's declaration. They come in tiers, and each takes the earlier ones for granted.

use super::{Scope, Violation};
use crate::decl::{Arity, AttrDef, Blocks, Group, OpDef, TypeSet, Typing};
use crate::{Op, Type, Value};

pub(super) fn check(op: &Op, def: &OpDef, scope: &Scope<'_>) -> Vec<Violation> {
    let mut broken = Vec::new();
    counts(op, def, &mut broken);
    attributes(op, def, &mut broken);
    if !def.parents.is_empty()
        && let Some(parent) = scope.parent().and_then(Op::kind)
        && !def.parents.contains(&parent)
    {
        let parents: Vec<_> = def.parents.iter().map(|parent| parent.name()).collect();
        broken.push(Violation::of(op, "parent", format!("it stands directly inside {}", parents.join(" or "))));
    }
    for tier in [regions, type_sets, ties] {
        if broken.is_empty() {
            tier(op, def, &mut broken);
        }
    }
    broken.dedup_by(|a, b| a.rule == b.rule);
    broken
}

fn listing(groups: &[Group]) -> String {
    let entry = |group: &Group| match group.arity {
        Arity::One => format!("`{}`", group.name),
        Arity::Optional => format!("an optional `{}`", group.name),
        Arity::Variadic => format!("any number of `{}`", group.name),
    };
    if groups.is_empty() { "none".to_owned() } else { groups.iter().map(entry).collect::<Vec<_>>().join(", ") }
}

fn counts(op: &Op, def: &OpDef, broken: &mut Vec<Violation>) {
    if if def.operands.is_empty() { !op.operands.is_empty() } else { def.operand_range(op, 0).is_none() } {
        broken.push(Violation::of(op, "operand-count", format!("its operands are: {}", listing(&def.operands))));
    } else if def.successor_operands.map_or(!op.successors.is_empty(), |_| op.successor_ranges().is_none()) {
        broken.push(Violation::of(op, "successor-count", "it has one successor for each of its destinations"));
    }
    if if def.results.is_empty() { !op.results.is_empty() } else { def.result_range(op, 0).is_none() } {
        broken.push(Violation::of(op, "result-count", format!("its results are: {}", listing(&def.results))));
    }
    let fixed = def.regions.iter().filter(|region| !region.variadic).count();
    if op.regions.len() < fixed || (op.regions.len() > fixed && fixed == def.regions.len()) {
        broken.push(Violation::of(op, "region-count", format!("it has {fixed} fixed regions")));
    }
}

fn attribute_rule(op: &Op, attr: &AttrDef) -> Violation {
    Violation::of(op, format!("{}-attribute", attr.name), format!("`{}` is {}", attr.name, attr.kind))
}

fn attributes(op: &Op, def: &OpDef, broken: &mut Vec<Violation>) {
    let is_broken = |attr: &&AttrDef| op.attrs.get(attr.name).map_or(attr.required, |value| !attr.kind.allows(value));
    broken.extend(def.attrs.iter().filter(is_broken).map(|attr| attribute_rule(op, attr)));
}

fn regions(op: &Op, def: &OpDef, broken: &mut Vec<Violation>) {
    for (position, region) in op.regions.iter().enumerate() {
        let Some(declared) = def.region_def(position) else { continue };
        let (name, count) = (declared.name, region.blocks.len());
        let demand = match declared.blocks {
            Blocks::One | Blocks::Graph if count != 1 => Some("one block"),
            Blocks::AtMostOne if count > 1 => Some("at most one block"),
            _ => None,
        };
        if let Some(demand) = demand {
            broken.push(Violation::of(op, format!("{name}-blocks"), format!("`{name}` has {demand}")));
        } else if let Some(terminator) = declared.terminator {
            let mut ends = region.blocks.iter().filter_map(|block| block.ops.last());
            let free = |end: &Op| declared.blocks == Blocks::Any || !end.is_declared_terminator();
            if ends.any(|end| !end.is(terminator) && !free(end)) {
                broken.push(Violation::of(
                    op,
                    format!("{name}-terminator"),
                    format!("`{name}` ends in {}", terminator.name()),
                ));
            }
        }
    }
}

/// Each group with its values.
fn groups<'a>(op: &'a Op, def: &'a OpDef) -> impl Iterator<Item = (&'a Group, &'a [Value])> {
    let operands = def
        .operands
        .iter()
        .enumerate()
        .map(|(i, group)| (group, &op.operands[def.operand_range(op, i).unwrap_or(0..0)]));
    let results =
        def.results.iter().enumerate().map(|(i, group)| (group, &op.results[def.result_range(op, i).unwrap_or(0..0)]));
    operands.chain(results)
}

fn set_rule(op: &Op, group: &Group, set: &TypeSet) -> Violation {
    Violation::of(op, format!("{}-type", group.name), format!("`{}` is {set}", group.name))
}

fn type_sets(op: &Op, def: &OpDef, broken: &mut Vec<Violation>) {
    for (group, values) in groups(op, def) {
        let outside = group.typing.set().filter(|set| !values.iter().all(|value| set.contains(&value.ty)));
        broken.extend(outside.map(|set| set_rule(op, group, set)));
    }
}

/// A rule's name, and what it asks of a type and the one that it is tied to.
type Tie = (&'static str, &'static str);

const SAME_ENCODING: Tie = ("same-encoding", "has the encoding of");

fn main_tie(typing: &Typing) -> Tie {
    match typing {
        Typing::ShapeOf(..) => ("same-shape", "has the shape of"),
        Typing::ElemOf(_) => ("element-type", "has the element type of"),
        Typing::BoolOf(_) => ("bool-of-same-shape", "has i1 elements and the shape of"),
        Typing::Same(_) | Typing::In(_) => ("same-type", "has the type of"),
    }
}

fn tie_rule(op: &Op, group: &Group, (rule, relation): Tie) -> Violation {
    Violation::of(op, rule, format!("`{}` {relation} `{}`", group.name, group.typing.source().unwrap_or_default()))
}

fn broken_tie(typing: &Typing, ty: &Type, source: &Type) -> Option<Tie> {
    let plain = |ty: &Type| ty.modified(|shaped| shaped.encoding = None);
    let scalable = |ty: &Type| ty.shaped().map(|shaped| shaped.scalable);
    match typing.derive(Some(source)) {
        Some(wanted) if *ty == wanted => None,
        Some(wanted) if plain(ty) == plain(&wanted) => Some(SAME_ENCODING),
        None if ty.container() == source.container() && scalable(ty) == scalable(source) && ty.shape_fits(source) => {
            (ty.rank().and(source.rank()).is_some() && ty.encoding() != source.encoding()).then_some(SAME_ENCODING)
        }
        _ => Some(main_tie(typing)),
    }
}

fn ties(op: &Op, def: &OpDef, broken: &mut Vec<Violation>) {
    for (group, values) in groups(op, def) {
        let Some(source) = group.typing.source().and_then(|name| op.ty(name)) else { continue };
        if let Some(tie) = values.iter().find_map(|value| broken_tie(&group.typing, &value.ty, source))
            && broken.iter().all(|earlier| earlier.rule != tie.0)
        {
            broken.push(tie_rule(op, group, tie));
        }
    }
}

/// The rules on types and attributes that a declaration gives rise to.
pub(super) fn listed(op: &Op, def: &OpDef) -> Vec<Violation> {
    let mut rules: Vec<_> = def.attrs.iter().map(|attr| attribute_rule(op, attr)).collect();
    for group in def.operands.iter().chain(&def.results) {
        rules.extend(group.typing.set().map(|set| set_rule(op, group, set)));
        if group.typing.source().is_some() {
            rules.push(tie_rule(op, group, main_tie(&group.typing)));
            rules.extend((!matches!(group.typing, Typing::ElemOf(_))).then(|| tie_rule(op, group, SAME_ENCODING)));
        }
    }
    rules
}
