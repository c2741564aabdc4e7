//! The rules that follow from an op's declaration. They come in tiers, and each takes the earlier ones for granted.

use super::{Scope, Violation};
use crate::decl::{Arity, Blocks, Group, OpDef, Typing};
use crate::{Op, Type, Value};

pub(super) fn check(op: &Op, def: &OpDef, scope: &Scope<'_>) -> Vec<Violation> {
    let mut broken = Vec::new();
    counts(op, def, &mut broken);
    attributes(op, def, &mut broken);
    if let Some(parent) = scope.parent().filter(|_| !def.parents.is_empty()).and_then(Op::kind)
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

fn attributes(op: &Op, def: &OpDef, broken: &mut Vec<Violation>) {
    for attr in &def.attrs {
        if op.attrs.get(attr.name).map_or(attr.required, |value| !attr.kind.allows(value)) {
            broken.push(Violation::of(
                op,
                format!("{}-attribute", attr.name),
                format!("`{}` is {}", attr.name, attr.kind),
            ));
        }
    }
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
            let free = |end: &Op| declared.blocks == Blocks::Any || !end.is_terminator();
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

fn type_sets(op: &Op, def: &OpDef, broken: &mut Vec<Violation>) {
    for (group, values) in groups(op, def) {
        if let Some(set) = group.typing.set()
            && !values.iter().all(|value| set.contains(&value.ty))
        {
            broken.push(Violation::of(op, format!("{}-type", group.name), format!("`{}` is {set}", group.name)));
        }
    }
}

/// The rule that `ty` breaks against the type that it is tied to, and what the rule asks of the two.
fn broken_tie(typing: &Typing, ty: &Type, source: &Type) -> Option<(&'static str, &'static str)> {
    let plain = |ty: &Type| ty.modified(|shaped| shaped.encoding = None);
    let scalable = |ty: &Type| ty.shaped().map(|shaped| shaped.scalable);
    let encoding = ("same-encoding", "has the encoding of");
    let Some(wanted) = typing.derive(Some(source)) else {
        return if ty.container() != source.container() || scalable(ty) != scalable(source) || !ty.shape_fits(source) {
            Some(("same-shape", "has the shape of"))
        } else {
            (ty.rank().and(source.rank()).is_some() && ty.encoding() != source.encoding()).then_some(encoding)
        };
    };
    match typing {
        _ if *ty == wanted => None,
        Typing::ElemOf(_) => Some(("element-type", "has the element type of")),
        _ if plain(ty) == plain(&wanted) => Some(encoding),
        Typing::BoolOf(_) => Some(("bool-of-same-shape", "has i1 elements and the shape of")),
        _ => Some(("same-type", "has the type of")),
    }
}

fn ties(op: &Op, def: &OpDef, broken: &mut Vec<Violation>) {
    for (group, values) in groups(op, def) {
        let Some((name, source)) = group.typing.source().and_then(|name| Some((name, op.ty(name)?))) else { continue };
        if let Some((rule, relation)) = values.iter().find_map(|value| broken_tie(&group.typing, &value.ty, source))
            && broken.iter().all(|earlier| earlier.rule != rule)
        {
            broken.push(Violation::of(op, rule, format!("`{}` {relation} `{name}`", group.name)));
        }
    }
}
