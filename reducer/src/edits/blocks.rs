//! Edits of branches and the blocks that they join.

use plumbline_ir::decl::Role;
use plumbline_ir::{Attr, Op, Region, Value, ValueId, types_of};
use rustc_hash::FxHashSet;

use super::{Edits, long_runs};
use crate::draft::{Draft, Fill};
use crate::tidy::{dead_blocks, keep_blocks, reached};
use crate::tree::{self, OpId};

impl Edits<'_> {
    pub(super) fn branches(&mut self) {
        let branches = self.base.sites.iter().map(|site| site.op).filter(|op| !op.successors.is_empty());
        self.add("merge-all", |draft| merge(draft, |_| true));
        for op in branches {
            let id = op.offset;
            self.add(("merge", id), move |draft| merge(draft, |other| other == id));
            self.add(("exit", id), move |draft| exit(draft, id));
            for successor in 0..op.successors.len() {
                self.add(("take-and-merge", id, successor), move |draft| {
                    take(draft, op, successor)?;
                    merge(draft, |_| true)
                });
                self.add(("take", id, successor), move |draft| take(draft, op, successor));
                self.add(("bypass", id, successor), move |draft| bypass(draft, op, successor));
                self.add(("drop-case", id, successor), move |draft| drop_case(draft, op, successor));
            }
        }
    }

    /// Makes one block of a long run of them, by taking the first or the last way out of each.
    pub(super) fn straightened_runs(&mut self, shortest: usize) {
        let branches = self.base.sites.iter().filter(|site| !site.op.successors.is_empty());
        let ids: Vec<OpId> = branches.map(|site| site.id()).collect();
        for run in long_runs(&ids, shortest) {
            for is_last in [true, false] {
                let (name, run) = ((run[0], run[run.len() - 1], is_last), FxHashSet::from_iter(run.iter().copied()));
                self.add(("straighten", name), move |draft| {
                    draft.module.walk_mut(&mut |op| op.regions.iter_mut().for_each(|it| straighten(it, &run, is_last)));
                    merge(draft, |id| run.contains(&id)).or(Some(()))
                });
            }
        }
    }

    /// Drops all the blocks that never run, all but one, or one with those that lead to it.
    pub(super) fn dead_code(&mut self) {
        for site in &self.base.sites {
            for (index, region) in site.op.regions.iter().enumerate().filter(|(_, region)| region.blocks.len() > 1) {
                let keep = move |draft: &mut Draft<'_>, kept: &[usize]| {
                    keep_blocks(draft.op(site.id())?.regions.get_mut(index)?, kept);
                    Some(())
                };
                self.add(("live-blocks", site.id(), index), move |draft| keep(draft, &[]));
                for block in dead_blocks(region) {
                    let name = region.blocks[block].ops.last().map(|end| end.offset);
                    self.add(("only-dead-block", name), move |draft| keep(draft, &[block]));
                    self.add(("drop-dead-block", name), move |draft| {
                        let others = dead_blocks(region).into_iter().filter(|&other| !reached(region, &[other])[block]);
                        keep(draft, &others.collect::<Vec<_>>())
                    });
                }
            }
        }
    }

    pub(super) fn block_arguments(&mut self) {
        let regions = self.base.sites.iter().flat_map(|site| &site.op.regions);
        for (target, block) in regions.flat_map(|region| region.blocks.iter().enumerate().skip(1)) {
            let Some(inside) = block.ops.last().map(|op| op.offset) else { continue };
            for (position, arg) in block.args.iter().enumerate() {
                for fill in [None, Some(Fill::Arguments), Some(Fill::Constants)] {
                    self.add(("drop-block-argument", arg.id, fill), move |draft| {
                        let passed = drop_argument(draft, inside, target, position)?;
                        match fill {
                            Some(fill) => draft.fill = fill,
                            None => draft.substitute([(arg.id, passed.into_iter().next()?)]),
                        }
                        Some(())
                    });
                }
            }
        }
    }
}

fn passed(op: &Op, successor: usize) -> Option<&[Value]> {
    op.operands.get(op.successor_ranges()?.get(successor)?.clone())
}

fn is_jump(op: &Op) -> bool {
    op.successors.len() == 1 && passed(op, 0) == Some(&op.operands)
}

/// Replaces the branch, and drops the blocks that nothing reaches any more.
fn redirect(draft: &mut Draft<'_>, id: OpId, branch: Op) -> Option<()> {
    let (region, position) = tree::locate_block(&mut draft.module.ops, id)?;
    let dead = dead_blocks(region);
    let end = region.blocks[position].ops.last_mut()?;
    *end = branch;
    end.offset = id;
    keep_blocks(region, &dead);
    Some(())
}

/// Always goes to one successor.
fn take(draft: &mut Draft<'_>, op: &Op, successor: usize) -> Option<()> {
    redirect(draft, op.offset, jump_to(op, successor)?)
}

fn jump_to(op: &Op, successor: usize) -> Option<Op> {
    let kind = op.kind()?.dialect().op_with(Role::Jump)?;
    let mut jump = Op::new(kind, passed(op, successor)?).with_successors(&[op.successors[successor]]);
    jump.offset = op.offset;
    Some(jump)
}

fn straighten(region: &mut Region, run: &FxHashSet<OpId>, is_last: bool) {
    if region.blocks.len() == 1 {
        return;
    }
    let dead = dead_blocks(region);
    for end in region.blocks.iter_mut().filter_map(|block| block.ops.last_mut()) {
        if run.contains(&end.offset)
            && let Some(jump) = jump_to(end, if is_last { end.successors.len().saturating_sub(1) } else { 0 })
        {
            *end = jump;
        }
    }
    keep_blocks(region, &dead);
}

/// Leaves the region as its last exit does, with constants for values.
fn exit(draft: &mut Draft<'_>, id: OpId) -> Option<()> {
    let (region, _) = tree::locate_block(&mut draft.module.ops, id)?;
    let mut ends = region.blocks.iter().filter_map(|block| block.ops.last());
    let mut end = ends.rfind(|end| end.successors.is_empty())?.clone();
    end.operands = draft.module.new_values(&types_of(&end.operands));
    redirect(draft, id, end)
}

/// Joins each block that ends in a chosen jump with its target, if nothing else leads there. `None` if there is none.
fn merge(draft: &mut Draft<'_>, chosen: impl Fn(OpId) -> bool) -> Option<()> {
    let (mut pairs, mut any) = (Vec::new(), false);
    draft.module.walk_mut(&mut |op| {
        for region in op.regions.iter_mut().filter(|region| region.blocks.len() > 1) {
            any |= merge_within(region, &chosen, &mut pairs);
        }
    });
    any.then(|| draft.substitute(pairs))
}

fn merge_within(region: &mut Region, chosen: &impl Fn(OpId) -> bool, pairs: &mut Vec<(ValueId, Value)>) -> bool {
    let mut edges = vec![0; region.blocks.len()];
    for &target in region.blocks.iter().filter_map(|block| block.ops.last()).flat_map(|op| &op.successors) {
        edges.get_mut(target).into_iter().for_each(|count| *count += 1);
    }
    let (mut dead, mut merged) = (dead_blocks(region), FxHashSet::default());
    for position in 0..region.blocks.len() {
        while let Some(jump) = region.blocks[position].ops.pop_if(|end| {
            let is_only_way = |&target: &usize| target != position && target != 0 && edges.get(target) == Some(&1);
            is_jump(end) && chosen(end.offset) && end.successors.iter().all(is_only_way)
        }) {
            let next = std::mem::take(&mut region.blocks[jump.successors[0]]);
            region.blocks[position].ops.extend(next.ops);
            pairs.extend(tree::matching(&next.args, &jump.operands));
            merged.insert(jump.successors[0]);
        }
    }
    dead.retain(|position| !merged.contains(position));
    keep_blocks(region, &dead);
    !merged.is_empty()
}

/// Goes straight past a block that only jumps on.
fn bypass(draft: &mut Draft<'_>, op: &Op, successor: usize) -> Option<()> {
    let (region, _) = tree::locate_block(&mut draft.module.ops, op.offset)?;
    let middle = region.blocks.get(op.successors[successor])?;
    let [jump] = &middle.ops[..] else { return None };
    let bound: Vec<(ValueId, Value)> = tree::matching(&middle.args, passed(op, successor)?);
    let mut jump = [Some(jump).filter(|jump| is_jump(jump))?.clone()];
    tree::substitute(&mut jump, bound);
    let mut branch = op.clone();
    branch.successors[successor] = jump[0].successors[0];
    let range = op.successor_ranges()?[successor].clone();
    for _ in jump[0].operands.len()..range.len() {
        tree::remove_operand(&mut branch, range.start)?;
    }
    let range = branch.successor_ranges()?[successor].clone();
    branch.operands.splice(range, jump[0].operands.iter().cloned());
    redirect(draft, op.offset, branch)
}

fn drop_case(draft: &mut Draft<'_>, op: &Op, successor: usize) -> Option<()> {
    let (case, values) = (successor.checked_sub(1)?, op.attr("case_values")?.as_dense()?);
    let mut switch = op.clone();
    for position in op.successor_ranges()?[successor].clone().rev() {
        tree::remove_operand(&mut switch, position)?;
    }
    switch.successors.remove(successor);
    tree::remove_entry(&mut switch, "case_operand_segments", case);
    let others = (0..op.successors.len() - 1).filter(|&at| at != case);
    let others: Vec<u128> = others.map(|at| values.element(at)).collect::<Option<_>>()?;
    switch.attrs.remove("case_values");
    if !others.is_empty() {
        switch.attrs.set("case_values", Attr::dense(values.ty.with_dims(&[others.len() as i64]), others));
    }
    redirect(draft, op.offset, switch)
}

/// Removes an argument of the block `target`, and returns what the branches passed for it.
fn drop_argument(draft: &mut Draft<'_>, inside: OpId, target: usize, position: usize) -> Option<Vec<Value>> {
    let (region, _) = tree::locate_block(&mut draft.module.ops, inside)?;
    region.blocks[target].args.remove(position);
    let mut passed = Vec::new();
    for branch in region.blocks.iter_mut().filter_map(|block| block.ops.last_mut()) {
        for successor in 0..branch.successors.len() {
            if branch.successors[successor] == target {
                let operand = branch.successor_ranges()?[successor].clone().nth(position)?;
                passed.push(tree::remove_operand(branch, operand)?);
            }
        }
    }
    Some(passed)
}
