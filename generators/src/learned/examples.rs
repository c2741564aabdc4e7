//! Describes ops from the instances that a compiler accepted, such as those in its tests.

use std::collections::BTreeMap;

use plumbline_ir::dialects::builtin::Builtin;
use plumbline_ir::registry::{Arity, Attribute, Blocks, Body, Description, Group, Registry, Terminator, Traits};
use plumbline_ir::{Attr, Module, Op, OpKind, Type, Value};

use super::generalise::{attr_constraint, distinct, relations, type_constraint};
use crate::variations::{free_values, refers_to_a_symbol, size_of};

const OPERAND_SEGMENTS: [&str; 2] = ["operandSegmentSizes", "operand_segment_sizes"];
const RESULT_SEGMENTS: [&str; 2] = ["resultSegmentSizes", "result_segment_sizes"];
/// Of one op's examples, of one group's types, and of one attribute's values.
const MOST_KEPT: usize = 32;
const MOST_OPS_IN_AN_EXAMPLE: usize = 24;
/// Of the dialect types, and of the dialect attributes.
const MOST_IN_THE_PALETTE: usize = 2048;

struct Instance<'a> {
    op: &'a Op,
    /// `None` at the top of a file.
    parent: Option<&'a Op>,
    is_last: bool,
}

/// Adds what the programs show of the ops that are not declared in Rust, and gives the number of those ops. An op that
/// is already described keeps its constraints, and gains examples and types that are known to work.
pub fn learn_from_examples(registry: &mut Registry, programs: &[&Module]) -> usize {
    let mut by_name = BTreeMap::<&str, Vec<Instance<'_>>>::new();
    let mut note =
        |op, parent, is_last| by_name.entry(Op::name(op)).or_default().push(Instance { op, parent, is_last });
    for program in programs {
        program.ops.iter().for_each(|op| note(op, None, false));
        program.walk(&mut |parent| {
            for block in parent.blocks() {
                block.ops.iter().enumerate().for_each(|(at, op)| note(op, Some(parent), at + 1 == block.ops.len()));
            }
        });
    }
    by_name.retain(|_, instances| instances[0].op.kind().is_none());
    let terminators: Vec<&str> =
        by_name.iter().filter(|(_, all)| always_ends_a_block(all)).map(|(&name, _)| name).collect();
    let mut learned = 0;
    for (name, instances) in &by_name {
        let ops: Vec<&Op> = instances.iter().map(|instance| instance.op).collect();
        let mut description = match registry.description(name) {
            Some(defined) => Description::clone(defined),
            None => describe(name, instances, &ops, &terminators),
        };
        add_what_works(&mut description, &ops);
        learned += usize::from(registry.add(description));
    }
    add_palette(registry, by_name.values().flatten().map(|instance| instance.op));
    learned
}

fn always_ends_a_block(instances: &[Instance<'_>]) -> bool {
    instances.iter().all(|Instance { op, parent, is_last }| {
        *is_last && op.results.is_empty() && op.symbol().is_none() && parent.is_some_and(|op| !op.is(Builtin::Module))
    })
}

fn describe(name: &str, instances: &[Instance<'_>], ops: &[&Op], terminators: &[&str]) -> Description {
    let segments =
        |names: [&'static str; 2]| names.into_iter().find(|name| ops.iter().all(|op| op.ints(name).is_some()));
    let (operand_segments, result_segments) = (segments(OPERAND_SEGMENTS), segments(RESULT_SEGMENTS));
    let runs = |values: fn(&Op) -> &[Value], segments: Option<&str>| -> Vec<Run<'_>> {
        ops.iter().map(|op| Run { values: values(op), sizes: segments.and_then(|name| op.ints(name)) }).collect()
    };
    let traits = traits(ops, terminators.contains(&name));
    let mut description = Description {
        operands: groups("operand", &runs(|op| &op.operands, operand_segments)),
        results: groups("result", &runs(|op| &op.results, result_segments)),
        operand_segments: operand_segments.map(str::to_owned),
        result_segments: result_segments.map(str::to_owned),
        attrs: attributes(ops),
        uses_properties: ops.iter().any(|op| op.properties.is_some()),
        regions: bodies(ops, terminators, traits.function),
        parents: parents(instances, traits.terminator),
        traits,
        ..Description::new(name)
    };
    description.relations = relations(&description, ops);
    description
}

fn traits(ops: &[&Op], terminator: bool) -> Traits {
    let all = |test: fn(&Op) -> bool| ops.iter().all(|op| test(op));
    let holds_symbols = |op: &&Op| op.blocks().flat_map(|block| &block.ops).any(|inner| inner.symbol().is_some());
    let captures = |op: &&Op| {
        op.blocks().flat_map(|block| &block.ops).any(|inner| free_values(inner).iter().any(|value| !defines(op, value)))
    };
    Traits {
        terminator,
        branch: ops.iter().any(|op| !op.successors.is_empty()),
        isolated: ops.iter().any(|op| !op.regions.is_empty()) && !ops.iter().any(captures),
        symbol: all(|op| op.symbol().is_some()),
        symbol_table: ops.iter().any(holds_symbols) && !all(Op::is_function),
        function: all(Op::is_function),
        ..Traits::default()
    }
}

/// Whether one of the op's own blocks has the value as an argument or a result.
fn defines(op: &Op, value: &Value) -> bool {
    let mut own = op.blocks().flat_map(|block| block.args.iter().chain(block.ops.iter().flat_map(|op| &op.results)));
    own.any(|own| own.id == value.id)
}

/// An op that was seen in a function, or in a region of the language itself, may stand anywhere.
fn parents(instances: &[Instance<'_>], is_terminator: bool) -> Vec<String> {
    let is_ordinary = |op: &Op| op.is_function() || (op.kind().is_some() && !op.is(Builtin::Module));
    if !is_terminator && instances.iter().any(|instance| instance.parent.is_some_and(is_ordinary)) {
        return Vec::new();
    }
    let top = OpKind::from(Builtin::Module).name();
    distinct(instances.iter().map(|instance| instance.parent.map_or(top, Op::name).to_owned()), usize::MAX)
}

/// The operands, results or block arguments of one instance.
struct Run<'a> {
    values: &'a [Value],
    /// Of each group, if an attribute gives them.
    sizes: Option<Vec<i64>>,
}

impl<'a> Run<'a> {
    /// Without sizes, the first `single` values each stand alone, and the rest are one group.
    fn parts(&self, single: usize) -> Vec<&'a [Value]> {
        let ones = || [vec![1; single], vec![i64::MAX]].concat();
        let mut rest = self.values;
        let take = |size: i64| {
            let part;
            (part, rest) = rest.split_at(usize::try_from(size).unwrap_or(0).min(rest.len()));
            part
        };
        self.sizes.clone().unwrap_or_else(ones).into_iter().map(take).collect()
    }
}

fn groups(what: &str, runs: &[Run<'_>]) -> Vec<Group> {
    let single = runs.iter().map(|run| run.values.len()).min().unwrap_or(0);
    let parts: Vec<Vec<&[Value]>> = runs.iter().map(|run| run.parts(single)).collect();
    let has_sizes = runs.iter().any(|run| run.sizes.is_some());
    let mut groups = Vec::new();
    for at in 0..parts.iter().map(Vec::len).max().unwrap_or(0) {
        let seen: Vec<&[Value]> = parts.iter().filter_map(|parts| parts.get(at).copied()).collect();
        let arity = match seen.iter().map(|part| part.len()).max() {
            Some(0) if !has_sizes => continue,
            _ if seen.iter().all(|part| part.len() == 1) => Arity::One,
            Some(0 | 1) => Arity::Optional,
            _ => Arity::Variadic,
        };
        let types = distinct(seen.iter().copied().flatten().map(|value| &value.ty), usize::MAX);
        // No attribute's name has a `#`.
        groups.push(Group::new(&format!("{what}#{at}"), arity, type_constraint(&types)));
    }
    groups
}

fn attributes(ops: &[&Op]) -> Vec<Attribute> {
    let mut values = BTreeMap::<&str, Vec<&Attr>>::new();
    ops.iter().flat_map(|op| op.all_attrs()).for_each(|(name, value)| values.entry(name).or_default().push(value));
    values.retain(|name, _| !OPERAND_SEGMENTS.contains(name) && !RESULT_SEGMENTS.contains(name));
    let attribute = |(name, values): (&str, Vec<&Attr>)| Attribute {
        // A name with a dot belongs to another dialect.
        optional: values.len() < ops.len() || name.contains('.'),
        ..Attribute::required(name, attr_constraint(name, &distinct(values, usize::MAX)))
    };
    values.into_iter().map(attribute).collect()
}

fn bodies(ops: &[&Op], terminators: &[&str], is_function: bool) -> Vec<Body> {
    let counts = distinct(ops.iter().map(|op| op.regions.len()), usize::MAX);
    let fixed = counts.iter().copied().min().unwrap_or(0);
    let body = |at: usize| {
        let variadic = at == fixed;
        let taken = if variadic { usize::MAX } else { 1 };
        let regions: Vec<_> = ops.iter().flat_map(|op| op.regions.iter().skip(at).take(taken)).collect();
        let exits: Vec<&Op> = regions.iter().flat_map(|region| region.exits()).collect();
        let ends = |op: &&Op| op.is_terminator() || terminators.contains(&op.name());
        let terminator = match distinct(exits.iter().map(|exit| exit.name()), 2).as_slice() {
            _ if !exits.iter().all(ends) => Terminator::None,
            [name] => Terminator::Named((*name).to_owned()),
            _ => Terminator::Any,
        };
        let blocks = match regions.iter().map(|region| region.blocks.len()).max() {
            _ if is_function => Blocks::Any,
            Some(0 | 1) if regions.iter().any(|region| region.blocks.is_empty()) => Blocks::AtMostOne,
            Some(1) => Blocks::One,
            _ => Blocks::Any,
        };
        let run = |values| Run { values, sizes: None };
        let args: Vec<_> = regions.iter().filter_map(|region| region.blocks.first()).map(|it| run(&it.args)).collect();
        let yields: Vec<_> = exits.iter().map(|exit| run(&exit.operands)).collect();
        let name = format!("region#{at}");
        let mut body = Body { blocks, variadic, terminator, ..Body::new(&name) };
        body.args = Some(groups(&format!("{name}-argument"), &args));
        if !is_function && body.needs_terminator() {
            body.yields = Some(groups(&format!("{name}-yield"), &yields));
        }
        body
    };
    (0..fixed + usize::from(counts.len() > 1)).map(body).collect()
}

/// Examples, and the types and values that were seen.
fn add_what_works(description: &mut Description, ops: &[&Op]) {
    let known = description.clone();
    let of_bodies = description.regions.iter_mut().flat_map(|body| body.args.iter_mut().chain(&mut body.yields));
    for group in description.operands.iter_mut().chain(&mut description.results).chain(of_bodies.flatten()) {
        let seen = ops.iter().flat_map(|op| known.types_named(op, &group.name)).flatten();
        group.seen = distinct(std::mem::take(&mut group.seen).into_iter().chain(seen), MOST_KEPT);
    }
    for attr in &mut description.attrs {
        // Another program does not have the symbol.
        let seen = ops.iter().filter_map(|op| op.attr(&attr.name)).filter(|value| !matches!(value, Attr::Symbol(_)));
        attr.seen = distinct(std::mem::take(&mut attr.seen).into_iter().chain(seen.cloned()), MOST_KEPT);
    }
    let can_be_copied = |op: &&&Op| size_of(op) <= MOST_OPS_IN_AN_EXAMPLE && !refers_to_a_symbol(op);
    for &op in ops.iter().filter(can_be_copied) {
        let is_alike = |other: &Op| op.types().eq(other.types()) && op.all_attrs().eq(other.all_attrs());
        if description.examples.len() < MOST_KEPT && !description.examples.iter().any(is_alike) {
            description.examples.push(op.clone());
        }
    }
}

fn add_palette<'a>(registry: &mut Registry, ops: impl Iterator<Item = &'a Op> + Clone) {
    let types = ops.clone().flat_map(Op::types).map(Type::elem).filter(|ty| ty.text().is_some());
    registry.types.extend(distinct(types, MOST_IN_THE_PALETTE).into_iter().cloned());
    let attrs = ops.flat_map(Op::all_attrs).map(|(_, attr)| attr).filter(|attr| matches!(attr, Attr::Dialect(..)));
    registry.attrs.extend(distinct(attrs, MOST_IN_THE_PALETTE).into_iter().cloned());
}
