//! Adds a described op to a program, inside the parents that it needs.

use std::sync::Arc;

use plumbline_ir::dialects::builtin::Builtin;
use plumbline_ir::dialects::func;
use plumbline_ir::registry::{Arity, AttrConstraint, Blocks, Body, Description, Group, Terminator, breaches_of};
use plumbline_ir::{Attr, Block, Op, OpKind, OpName, Type, Value, ValueId, types_of};
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::Palette;
use super::typing::{self, Typing};
use crate::NoCandidate;
use crate::builder::Builder;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

type Described = Arc<Description>;

const EMPTY_REGION_PERCENT: usize = 12;
const GUESSED_YIELD_PERCENT: usize = 85;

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
    let copy_percent = b.profile.learned.copy_percents.get(&description.name).copied().unwrap_or(50);
    let mut op = match example {
        Some(example) if b.chance(copy_percent) => copy(b, example)?,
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

fn palette<'a: 'd, 'd>(b: &Builder<'a, '_>, description: &'d Description) -> Palette<'d> {
    let symbols = b.module.ops.iter().filter_map(Op::symbol).map(str::to_owned).collect();
    Palette::new(b.profile, &b.profile.learned.registry, description.dialect(), symbols)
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
    let (palette, available) = (palette(b, description), b.types_in_scope());
    // An op with many optional parts is seldom valid with a random half of them.
    let optional_percent = b.one_of([0, 0, 15, 40, 90]);
    let typing = typing::choose(b.u, description, &palette, &available, optional_percent).candidate()?;

    let mut op = Op::named(OpName::Described(Arc::clone(description)));
    set_attrs(b, &mut op, description, &typing, optional_percent.min(30))?;
    let operands = types(&description.operands, &typing).into_iter().map(|types| values(b, types));
    op.set_groups(&operands.collect::<Result<Vec<_>>>()?);
    let results = types(&description.results, &typing);
    op.results = b.module.new_values(&results.concat());
    if let Some(name) = &description.result_segments {
        op.set_attr(name.clone(), Attr::i32s(&results.iter().map(|types| types.len() as i64).collect::<Vec<_>>()));
    }
    for (position, body) in description.regions.iter().enumerate() {
        let block = region(b, &op, body, &typing, if position == 0 { inner } else { &[] })?;
        op.regions.push(block.into());
    }
    if description.traits.function {
        finish_function(&mut op)?;
    }
    // A region that may be empty is at times: that makes a function a declaration.
    let last = description.regions.last().filter(|body| matches!(body.blocks, Blocks::Any | Blocks::AtMostOne));
    if last.is_some() && inner.is_empty() && b.chance(EMPTY_REGION_PERCENT) {
        op.regions.last_mut().candidate()?.blocks.clear();
        if description.traits.function {
            op.set_attr("sym_visibility", Attr::str("private"));
        }
    }
    Ok(op)
}

/// Defines a symbol of the op's dialect, if the op must refer to one and the module has none.
fn provide_symbol(b: &mut Builder<'_, '_>, user: &Description) {
    let refers = user.attrs.iter().any(|attr| !attr.optional && attr.constraint == AttrConstraint::Symbol);
    if refers && b.module.ops.is_empty() && !is_symbol(user) && b.depth() == 0 {
        let registry = &b.profile.learned.registry;
        let is_own = |op: &&Described| is_symbol(op) && op.dialect() == user.dialect();
        if let Some(symbol) = b.any_of(&registry.descriptions().filter(is_own).collect::<Vec<_>>()) {
            _ = add(b, symbol);
        }
        if b.module.ops.is_empty() {
            let declaration = func::function(&b.fresh_symbol("f"), Vec::new(), Vec::new());
            b.module.ops.push(declaration.with_attr("sym_visibility", Attr::str("private")));
        }
    }
}

fn set_attrs(
    b: &mut Builder<'_, '_>,
    op: &mut Op,
    description: &Description,
    typing: &Typing,
    optional_percent: usize,
) -> Result<()> {
    let palette = palette(b, description);
    for attr in &description.attrs {
        // A function's own attributes describe its body, which is built later.
        if description.traits.function && ["function_type", "arg_attrs", "res_attrs"].contains(&attr.name.as_str()) {
            continue;
        }
        if attr.optional && !b.chance(optional_percent) {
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

/// Types for a region's arguments or yielded values, of which definitions say nothing: those of some of the op's values,
/// or what they hold.
fn guess(b: &mut Builder<'_, '_>, op: &Op, likeliest: &[Value]) -> Vec<Type> {
    let groups = op.groups().unwrap_or_default();
    let values = match b.below(6) {
        0 => return Vec::new(),
        1 => {
            return vec![
                b.any_of(&op.types().collect::<Vec<_>>()).map_or(Type::Index, |&ty| ty.clone());
                1 + b.below(2)
            ];
        }
        2 => b.any_of(&groups).map_or(likeliest, Vec::as_slice),
        _ => likeliest,
    };
    let types = types_of(values);
    match b.below(5) {
        0 => types.iter().map(|ty| ty.elem().clone()).collect(),
        1 | 2 if types.iter().any(|ty| ty.held().is_some()) => types.iter().filter_map(Type::held).collect(),
        _ => types,
    }
}

/// `op` has all but its regions.
fn region(b: &mut Builder<'_, '_>, op: &Op, body: &Body, typing: &Typing, inner: &[Described]) -> Result<Block> {
    let owner = op.description().candidate()?;
    let args = match &body.args {
        Some(groups) => types(groups, typing).concat(),
        None if b.chance(50) => Vec::new(),
        None => guess(b, op, &op.operands),
    };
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
            None if b.chance(GUESSED_YIELD_PERCENT) => {
                let types = guess(b, op, &op.results);
                Some(values(b, &types)?)
            }
            None => None,
        };
        // Without a description of what is yielded, the terminator's own says how many values it takes.
        let takes_any = |name: &OpName| match name {
            OpName::Described(end) => matches!(&end.operands[..], [only] if only.arity != Arity::One),
            _ => true,
        };
        let yields = if body.yields.is_some() || owner.traits.function || takes_any(&name) { yields } else { None };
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
    let declared = || OpKind::named(&format!("{}.yield", owner.dialect())).map(OpName::Known);
    b.any_of(&fitting).map(|&op| OpName::Described(Arc::clone(op))).or_else(declared).candidate()
}

/// A terminator, with these operands if its parent settles them.
fn end(b: &mut Builder<'_, '_>, name: OpName, operands: Option<Vec<Value>>) -> Result<Op> {
    let mut op = Op::named(name.clone());
    match (name, operands) {
        (OpName::Described(description), None) => return make(b, &description, &[]),
        (OpName::Described(description), Some(operands)) => {
            set_attrs(b, &mut op, &description, &Typing::new(), 0)?;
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
