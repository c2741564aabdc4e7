//! Finding and changing ops in a module. While a case is reduced, each op's `offset` holds a number that names it.

use plumbline_ir::decl::SEGMENT_SIZES;
use plumbline_ir::{Attr, Block, Module, Op, Region, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) type OpId = usize;

/// What a new op has until its case is accepted.
pub(crate) const UNNUMBERED: OpId = 0;

/// Gives a number of its own to each op that is new or a copy. The others keep theirs, so that an edit can be
/// recognised from one step to the next.
pub(crate) fn number(module: &mut Module, last: &mut OpId) {
    let mut taken = FxHashSet::from_iter([UNNUMBERED]);
    module.walk_mut(&mut |op| {
        if !taken.insert(op.offset) {
            *last += 1;
            op.offset = *last;
        }
    });
}

/// An op and its surroundings.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub op: &'a Op,
    pub parent: Option<&'a Op>,
    pub function: Option<&'a Op>,
    /// The arguments of its block, and the ops before it there.
    pub args: &'a [Value],
    pub before: &'a [Op],
}

impl Site<'_> {
    pub fn id(&self) -> OpId {
        self.op.offset
    }

    /// Whether it stands in a function's own blocks.
    pub fn is_outermost(&self) -> bool {
        self.parent.is_some_and(Op::is_function)
    }

    /// Whether it is an op that computes something, and can go without leaving its block unfinished.
    pub fn is_work(&self) -> bool {
        !self.op.is_terminator() && self.op.constant().is_none() && self.op.symbol().is_none()
    }
}

/// Every op, parents first.
pub(crate) fn sites(module: &Module) -> Vec<Site<'_>> {
    fn collect<'a>(ops: &'a [Op], args: &'a [Value], around: Option<Site<'a>>, sites: &mut Vec<Site<'a>>) {
        let parent = around.map(|site| site.op);
        let function = parent.filter(|parent| parent.is_function()).or(around.and_then(|site| site.function));
        for (position, op) in ops.iter().enumerate() {
            let site = Site { op, parent, function, args, before: &ops[..position] };
            sites.push(site);
            op.blocks().for_each(|block| collect(&block.ops, &block.args, Some(site), sites));
        }
    }
    let mut sites = Vec::new();
    collect(&module.ops, &[], None, &mut sites);
    sites
}

/// The list of ops that holds `id`, and its position there.
pub(crate) fn locate(ops: &mut Vec<Op>, id: OpId) -> Option<(&mut Vec<Op>, usize)> {
    match ops.iter().position(|op| op.offset == id) {
        Some(position) => Some((ops, position)),
        None => ops.iter_mut().flat_map(Op::blocks_mut).find_map(|block| locate(&mut block.ops, id)),
    }
}

/// The region that holds `id`, and the position of its block.
pub(crate) fn locate_block(ops: &mut [Op], id: OpId) -> Option<(&mut Region, usize)> {
    ops.iter_mut().flat_map(|op| &mut op.regions).find_map(|region| {
        match region.blocks.iter().position(|block| block.ops.iter().any(|op| op.offset == id)) {
            Some(position) => Some((region, position)),
            None => region.blocks.iter_mut().find_map(|block| locate_block(&mut block.ops, id)),
        }
    })
}

/// Removes the ops, at any depth, that `keep` turns down.
pub(crate) fn retain(ops: &mut Vec<Op>, keep: &mut impl FnMut(&Op) -> bool) {
    ops.retain(&mut *keep);
    ops.iter_mut().flat_map(Op::blocks_mut).for_each(|block| retain(&mut block.ops, keep));
}

/// Replaces uses, leaving the definitions as they are.
pub(crate) fn substitute(ops: &mut [Op], pairs: impl IntoIterator<Item = (ValueId, Value)>) {
    let mut pairs: FxHashMap<ValueId, Value> = pairs.into_iter().collect();
    let mut replace = |op: &mut Op| {
        for operand in &mut op.operands {
            // Replacements may be chained. In dead code they may also go round in a circle.
            let mut passed = Vec::new();
            while let Some(new) =
                pairs.get(&operand.id).filter(|new| new.id != operand.id && passed.len() < pairs.len())
            {
                passed.push(std::mem::replace(operand, new.clone()).id);
            }
            if let Some(retyped) = pairs.get(&operand.id).filter(|new| new.id == operand.id) {
                *operand = retyped.clone();
            }
            // The next use need not follow the chain again.
            pairs.extend(passed.into_iter().map(|id| (id, operand.clone())));
        }
    };
    ops.iter_mut().for_each(|op| op.walk_mut(&mut replace));
}

/// Pairs values up from the end of both lists, where their types agree.
pub(crate) fn matching(old: &[Value], new: &[Value]) -> Vec<(ValueId, Value)> {
    let pairs = old.iter().rev().zip(new.iter().rev());
    pairs.filter(|(old, new)| old.ty == new.ty).map(|(old, new)| (old.id, new.clone())).collect()
}

/// The values defined by the op and under it.
pub(crate) fn definitions(op: &Op, values: &mut FxHashSet<ValueId>) {
    op.walk(&mut |op| {
        values.extend(op.results.iter().chain(op.blocks().flat_map(|block| &block.args)).map(|value| value.id));
    });
}

/// The values that the op, or one under it, takes from outside.
pub(crate) fn captures(op: &Op) -> Vec<&Value> {
    let (mut inner, mut used) = (FxHashSet::default(), Vec::new());
    definitions(op, &mut inner);
    op.walk(&mut |op| used.extend(op.operands.iter().filter(|operand| !inner.contains(&operand.id))));
    used
}

pub(crate) fn refers_to(op: &Op, is_meant: impl Fn(&str) -> bool) -> bool {
    op.all_attrs().any(|(_, attr)| matches!(attr, Attr::Symbol(name) if is_meant(name)))
}

/// Removes an element of a list attribute, if the op has one that long.
pub(crate) fn remove_entry(op: &mut Op, name: &'static str, position: usize) {
    fn without<T: Clone>(items: &[T], position: usize) -> std::sync::Arc<[T]> {
        items.iter().enumerate().filter(|&(at, _)| at != position).map(|(_, item)| item.clone()).collect()
    }
    match op.attrs.get(name) {
        Some(Attr::Array(items)) => op.attrs.set(name, Attr::Array(without(items, position))),
        Some(Attr::List(ty, items)) => op.attrs.set(name, Attr::List(ty.clone(), without(items, position))),
        _ => {}
    }
}

/// Removes an operand, and keeps in step the attributes that count or describe operands.
pub(crate) fn remove_operand(op: &mut Op, position: usize) -> Option<Value> {
    op.operands.get(position)?;
    if let Some(ranges) = op.description().and_then(|description| description.operand_ranges(op)) {
        let (removed, mut groups) = (op.operands[position].clone(), op.groups()?);
        let group = ranges.iter().position(|range| range.contains(&position))?;
        groups[group].remove(position - ranges[group].start);
        op.set_groups(&groups);
        return Some(removed);
    }
    for (name, start) in [("case_operand_segments", op.range("caseOperands").start), (SEGMENT_SIZES, 0)] {
        let Some((mut sizes, offset)) = op.ints(name).zip(position.checked_sub(start)) else { continue };
        let mut end = 0i64;
        *sizes.iter_mut().find(|size| {
            end = end.saturating_add(**size);
            end > offset as i64
        })? -= 1;
        op.set_attr(name, Attr::i32s(&sizes));
    }
    if op.attr("indexing_maps").and_then(Attr::as_array).is_some_and(|maps| maps.len() == op.operands.len()) {
        remove_entry(op, "indexing_maps", position);
    }
    Some(op.operands.remove(position))
}

pub(crate) fn entry_block(op: &mut Op, region: usize) -> Option<&mut Block> {
    op.regions.get_mut(region)?.blocks.first_mut()
}
