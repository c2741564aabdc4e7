//! Edits of ops that hold regions.

use plumbline_ir::decl::{Blocks, Role};
use plumbline_ir::{Op, Value, types_of};

use super::Edits;
use crate::draft::{Draft, Fill};
use crate::tree;

impl Edits<'_> {
    /// Puts a region's body in the place of its op. Its arguments get the op's operands, or the values that they had.
    pub(super) fn hoists(&mut self) {
        for site in self.base.sites.iter().filter(|site| site.is_work() || site.op.is_module()) {
            for region in 0..site.op.regions.len() {
                for (fill, bind) in Fill::BOTH.into_iter().flat_map(|fill| [(fill, true), (fill, false)]) {
                    self.add(("hoist", site.id(), region, fill, bind), move |draft| {
                        draft.fill = fill;
                        hoist(draft, site.op, region, bind)
                    });
                }
            }
        }
    }

    pub(super) fn region_parts(&mut self) {
        for op in
            self.base.sites.iter().filter(|site| site.is_work() && !site.op.regions.is_empty()).map(|site| site.op)
        {
            for (position, result) in op.results.iter().enumerate() {
                self.add(("only-yield", result.id), move |draft| {
                    (0..op.results.len())
                        .rev()
                        .filter(|&at| at != position)
                        .try_for_each(|at| drop_result(draft, op, at))
                });
                self.add(("drop-yield", result.id), move |draft| drop_result(draft, op, position));
            }
            for position in 0..op.regions.len() {
                self.add(("drop-region", op.offset, position), move |draft| {
                    drop_region(draft.op(op.offset)?, position)
                });
            }
            // Yielding an earlier value leaves the rest of the body unused.
            let yields = op.blocks().filter_map(|block| Some((block, block.ops.last()?)));
            for (block, end) in yields.filter(|(_, end)| end.successors.is_empty()) {
                for (position, old) in end.operands.iter().enumerate() {
                    let defined = block.args.iter().chain(block.ops.iter().flat_map(|op| &op.results));
                    for new in defined.filter(|new| new.ty == old.ty && new.id != old.id).take(EARLIER_YIELDS) {
                        self.add(("yield", end.offset, position, new.id), move |draft| {
                            *draft.op(end.offset)?.operands.get_mut(position)? = new.clone();
                            Some(())
                        });
                    }
                }
            }
        }
    }
}

/// How many of a block's first values are tried in place of one that it yields.
const EARLIER_YIELDS: usize = 8;

fn hoist(draft: &mut Draft<'_>, op: &Op, region: usize, bind: bool) -> Option<()> {
    let [block] = &op.regions[region].blocks[..] else { return None };
    let (mut ops, mut pairs) = (block.ops.clone(), Vec::new());
    if !op.is_module() {
        pairs = tree::matching(&op.results, &ops.pop()?.operands);
    }
    if bind {
        let carried = if op.has_role(Role::TwoPhaseLoop) { op.operands.len() } else { op.results.len() };
        let bound = tree::matching(&block.args[block.args.len().saturating_sub(carried)..], &op.operands);
        if bound.is_empty() {
            return None;
        }
        pairs.extend(bound);
    }
    draft.splice(op.offset, ops)?;
    draft.substitute(pairs);
    Some(())
}

fn remove_from_end(values: &mut Vec<Value>, distance: usize) -> Option<Value> {
    Some(values.remove(values.len().checked_sub(distance)?))
}

/// Drops a result with what is yielded for it and, in a loop, with its initial value and its block argument. These
/// all stand at the ends of their lists, in the order of the results.
fn drop_result(draft: &mut Draft<'_>, original: &Op, position: usize) -> Option<()> {
    let op = draft.op(original.offset)?;
    let (count, distance) = (op.results.len(), op.results.len().checked_sub(position)?);
    let is_while = op.has_role(Role::TwoPhaseLoop);
    let inits =
        op.operands.len().checked_sub(count).filter(|&start| types_of(&op.operands[start..]) == types_of(&op.results));
    let has_arguments = op.block(0).is_some_and(|block| !block.args.is_empty());
    let mut gone = vec![remove_from_end(&mut op.results, distance)?];
    let yielding = match op.def().and_then(|def| def.role) {
        Some(Role::TwoPhaseLoop) => 0..1,
        Some(Role::GuardedLoop) => 1..2,
        _ => 0..op.regions.len(),
    };
    let blocks = op.regions.get_mut(yielding)?.iter_mut().flat_map(|region| &mut region.blocks);
    for end in blocks.filter_map(|block| block.ops.last_mut()).filter(|end| end.successors.is_empty()) {
        if remove_from_end(&mut end.operands, distance).is_some() && position < end.regions.len() {
            end.regions.remove(position);
        }
    }
    if is_while {
        remove_from_end(&mut tree::entry_block(op, 1)?.args, distance)?;
    } else if has_arguments && let Some(start) = inits {
        let init = tree::remove_operand(op, start + position)?;
        if !op.has_role(Role::ReducingLoop) {
            let entries = op.regions.iter_mut().filter_map(|region| region.blocks.first_mut());
            gone.extend(entries.filter_map(|entry| remove_from_end(&mut entry.args, distance)));
        }
        draft.substitute(gone.iter().filter(|value| value.ty == init.ty).map(|value| (value.id, init.clone())));
    }
    Some(())
}

/// Empties an optional region, or removes one case of a switch.
fn drop_region(op: &mut Op, position: usize) -> Option<()> {
    let declared = op.def()?.region_def(position)?;
    if declared.variadic {
        tree::remove_entry(op, "cases", position.checked_sub(1)?);
        op.regions.remove(position);
    } else if declared.blocks == Blocks::AtMostOne {
        op.regions[position].blocks.clear();
    }
    Some(())
}
