//! Adds a described op to a program, inside the parents that it needs.

use std::sync::Arc;

use plumbline_ir::dialects::builtin::Builtin;
use plumbline_ir::dialects::func;
use plumbline_ir::registry::{AttrConstraint, Body, Description, Group, Terminator, breaches_of};
use plumbline_ir::{Attr, Block, Op, OpName, Type, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::Palette;
use super::typing::{self, Typing};
use crate::NoCandidate;
use crate::builder::Builder;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

type Described = Arc<Description>;

/// Adds one of the profile's described ops, or changes nothing.
pub(crate) fn add_any(b: &mut Builder<'_, '_>) -> Result<()> {
    let profile = b.profile;
    let description = b.weighted(&profile.learned.ops).candidate()?;
    add(b, description)
}

/// Adds this op, or changes nothing.
pub(crate) fn add(b: &mut Builder<'_, '_>, description: &Described) -> Result<()> {
    b.attempt(|b| {
        let (path, parent) = ancestry(b, description)?;
        let (outermost, inner) = path.split_first().candidate()?;
        if parent.as_ref().map_or(is_symbol(outermost), |parent| *parent == OpName::Known(Builtin::Module.into())) {
            let op = b.at_module_level(|b| make(b, outermost, inner))?;
            b.module.ops.push(op);
            return Ok(());
        }
        // The only other declared parent that can be had is the entry function.
        if parent.is_some_and(|parent| parent != OpName::Known(func::Func::Func.into()) || b.depth() > 0) {
            return Err(NoCandidate);
        }
        let op = make(b, outermost, inner)?;
        b.emit_unrun(op).map(drop)
    })
}

fn is_symbol(description: &Description) -> bool {
    description.traits.symbol || description.traits.function
}

/// The described ops from the outermost parent that is needed down to this one, and the parent that the outermost needs.
fn ancestry(b: &mut Builder<'_, '_>, description: &Described) -> Result<(Vec<Described>, Option<OpName>)> {
    const DEEPEST: usize = 3;
    let registry = &b.profile.learned.registry;
    let mut path = vec![Arc::clone(description)];
    while path.len() <= DEEPEST {
        let mut parents: Vec<&str> = path[0].parents.iter().map(String::as_str).collect();
        if parents.is_empty() && path[0].traits.terminator {
            let terminator = Terminator::Named(path[0].name.clone());
            let ended =
                registry.descriptions().filter(|op| op.regions.iter().any(|body| body.terminator == terminator));
            parents = ended.map(|op| op.name.as_str()).collect();
        }
        match b.any_of(&parents).map(|name| registry.lookup(name)) {
            Some(OpName::Described(parent)) => path.insert(0, parent),
            _ if path[0].traits.terminator => break,
            parent => return Ok((path, parent)),
        }
    }
    Err(NoCandidate)
}

/// An op that keeps its description and holds the ops of `inner`, each inside the one before. It is not yet in place.
fn make(b: &mut Builder<'_, '_>, description: &Described, inner: &[Described]) -> Result<Op> {
    let example = if inner.is_empty() { b.any_of(&description.examples) } else { None };
    let mut op = match example {
        Some(example) if b.chance(50) => copy(b, example)?,
        _ => compose(b, description, inner)?,
    };
    if is_symbol(description) {
        let unique = b.module.new_value(Type::Index).id;
        op.set_attr("sym_name", Attr::str(&format!("s{}", unique.0)));
    }
    if op.successors.is_empty() && breaches_of(&op, None).is_empty() { Ok(op) } else { Err(NoCandidate) }
}

/// The example with values of its own, and with values of this program for those that it takes from outside.
fn copy(b: &mut Builder<'_, '_>, example: &Op) -> Result<Op> {
    let (mut defined, mut used) = (Vec::new(), Vec::new());
    example.walk(&mut |op| {
        defined.extend(op.results.iter().chain(op.blocks().flat_map(|block| &block.args)));
        used.extend(&op.operands);
    });
    let mut new: FxHashMap<ValueId, ValueId> =
        defined.iter().map(|value| (value.id, b.module.new_value(value.ty.clone()).id)).collect();
    for value in used {
        if let std::collections::hash_map::Entry::Vacant(entry) = new.entry(value.id) {
            entry.insert(b.any_value(&value.ty)?.id);
        }
    }
    let mut op = example.clone();
    op.walk_values_mut(&mut |value| value.id = new[&value.id]);
    b.profile.learned.registry.bind_op(&mut op);
    Ok(op)
}

fn palette<'a>(b: &Builder<'a, '_>) -> Palette<'a> {
    let symbols = b.module.ops.iter().filter_map(Op::symbol).map(str::to_owned).collect();
    Palette::new(b.profile, &b.profile.learned.registry, symbols)
}

/// The types of each group.
fn types<'t>(groups: &[Group], typing: &'t Typing) -> Vec<&'t [Type]> {
    groups.iter().map(|group| typing.get(&group.name).map_or(&[][..], Vec::as_slice)).collect()
}

fn values(b: &mut Builder<'_, '_>, types: &[Type]) -> Result<Vec<Value>> {
    types.iter().map(|ty| b.any_value(ty)).collect()
}

/// Builds the op from its constraints.
fn compose(b: &mut Builder<'_, '_>, description: &Described, inner: &[Described]) -> Result<Op> {
    if description.traits.branch {
        return Err(NoCandidate);
    }
    provide_symbol(b, description);
    let (palette, available) = (palette(b), b.types_in_scope());
    let typing = typing::choose(b.u, description, &palette, &available).candidate()?;

    let mut op = Op::named(OpName::Described(Arc::clone(description)));
    set_attrs(b, &mut op, description, &typing)?;
    let operands = types(&description.operands, &typing).into_iter().map(|types| values(b, types));
    op.set_groups(&operands.collect::<Result<Vec<_>>>()?);
    let results = types(&description.results, &typing);
    op.results = b.module.new_values(&results.concat());
    if let Some(name) = &description.result_segments {
        op.set_attr(name.clone(), Attr::i32s(&results.iter().map(|types| types.len() as i64).collect::<Vec<_>>()));
    }
    for (position, body) in description.regions.iter().enumerate() {
        let block = region(b, description, body, &typing, if position == 0 { inner } else { &[] })?;
        op.regions.push(block.into());
    }
    if description.traits.function {
        finish_function(&mut op)?;
    }
    Ok(op)
}

/// Defines a symbol of the op's dialect, if the op must refer to one and the module has none.
fn provide_symbol(b: &mut Builder<'_, '_>, user: &Description) {
    let refers = user.attrs.iter().any(|attr| !attr.optional && attr.constraint == AttrConstraint::Symbol);
    if refers && b.module.ops.is_empty() && !is_symbol(user) {
        let registry = &b.profile.learned.registry;
        let is_plain = |op: &&Described| op.traits.symbol && op.regions.is_empty() && op.dialect() == user.dialect();
        if let Some(symbol) = b.any_of(&registry.descriptions().filter(is_plain).collect::<Vec<_>>()) {
            _ = add(b, symbol);
        }
    }
}

fn set_attrs(b: &mut Builder<'_, '_>, op: &mut Op, description: &Description, typing: &Typing) -> Result<()> {
    let palette = palette(b);
    for attr in &description.attrs {
        // A function's own attributes describe its body, which is built later.
        if description.traits.function && ["function_type", "arg_attrs", "res_attrs"].contains(&attr.name.as_str()) {
            continue;
        }
        if attr.optional && !b.chance(30) {
            continue;
        }
        match palette.attr(b.u, attr, typing.get(&attr.name).and_then(|types| types.first())) {
            Some(value) => op.set_attr(attr.name.clone(), value),
            None if attr.optional => {}
            None => return Err(NoCandidate),
        }
    }
    Ok(())
}

fn region(
    b: &mut Builder<'_, '_>,
    owner: &Described,
    body: &Body,
    typing: &Typing,
    inner: &[Described],
) -> Result<Block> {
    let args = body.args.as_ref().map(|groups| types(groups, typing).concat()).unwrap_or_default();
    let (terminator, inner) = match inner {
        [last] if last.traits.terminator => (Some(last), &[][..]),
        _ => (None, inner),
    };
    b.unrun_block(&args, owner.traits.isolated || owner.traits.function, |b| {
        if !owner.traits.symbol_table {
            b.body();
        }
        if let Some((child, deeper)) = inner.split_first() {
            let op = make(b, child, deeper)?;
            b.emit_unrun(op)?;
        }
        if !body.needs_terminator() {
            return Ok(None);
        }
        let name = match terminator {
            Some(terminator) => OpName::Described(Arc::clone(terminator)),
            None => terminator_of(b, owner, body)?,
        };
        let yields = match &body.yields {
            Some(groups) => Some(values(b, &types(groups, typing).concat())?),
            None if owner.traits.function => Some(b.loose_results()),
            None => None,
        };
        end(b, name, yields).map(Some)
    })
}

/// Where the description names none: a terminator that names the op as its parent, or else one of its dialect.
fn terminator_of(b: &mut Builder<'_, '_>, owner: &Description, body: &Body) -> Result<OpName> {
    let registry = &b.profile.learned.registry;
    if let Terminator::Named(name) = &body.terminator {
        return Ok(registry.lookup(name));
    }
    let terminators = || registry.descriptions().filter(|op| op.traits.terminator && !op.traits.branch);
    let mut fitting: Vec<_> = terminators().filter(|op| op.parents.contains(&owner.name)).collect();
    if fitting.is_empty() {
        fitting = terminators().filter(|op| op.parents.is_empty() && op.dialect() == owner.dialect()).collect();
    }
    b.any_of(&fitting).map(|&op| OpName::Described(Arc::clone(op))).candidate()
}

/// A terminator, with these operands if its parent settles them.
fn end(b: &mut Builder<'_, '_>, name: OpName, operands: Option<Vec<Value>>) -> Result<Op> {
    let mut op = Op::named(name.clone());
    match (name, operands) {
        (OpName::Described(description), None) => return make(b, &description, &[]),
        (OpName::Described(description), Some(operands)) => {
            set_attrs(b, &mut op, &description, &Typing::new())?;
            op.operands = operands;
        }
        (_, operands) => op.operands = operands.unwrap_or_default(),
    }
    Ok(op)
}

/// Turns the values that the body could not get into arguments, and gives the function its type.
fn finish_function(function: &mut Op) -> Result<()> {
    let mut used = FxHashSet::default();
    function.walk(&mut |op| used.extend(op.operands.iter().map(|operand| operand.id)));
    let entry = function.blocks_mut().next().candidate()?;
    let conjured = |op: &mut Op| op.is(Builtin::UnrealizedConversionCast) && op.operands.is_empty();
    let results = entry.ops.extract_if(.., conjured).flat_map(|op| op.results);
    entry.args.extend(results.filter(|value| used.contains(&value.id)));
    function.set_attr("function_type", Attr::Type(Type::function(Vec::new(), Vec::new())));
    func::update_signature(function);
    Ok(())
}
