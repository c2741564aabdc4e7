//! Removes what an edit has left unused.

use plumbline_ir::{Op, Region, ValueId, update_signature};
use rustc_hash::FxHashMap;

use crate::draft::Draft;
use crate::tree;

type Uses = FxHashMap<ValueId, usize>;

fn uses(draft: &Draft<'_>) -> Uses {
    let mut uses = Uses::default();
    draft.module.walk(&mut |op| op.operands.iter().for_each(|operand| *uses.entry(operand.id).or_default() += 1));
    uses
}

fn is_unused(uses: &Uses, id: ValueId) -> bool {
    uses.get(&id).is_none_or(|&count| count == 0)
}

/// Removes pure ops and symbols that nothing uses.
pub(crate) fn sweep(draft: &mut Draft<'_>) {
    let (base, thorough, mut uses) = (draft.base, draft.thorough, uses(draft));
    let was_needed = |op: &Op| {
        thorough || op.offset == tree::UNNUMBERED || op.results.iter().any(|result| base.used.contains(&result.id))
    };
    sweep_ops(&mut draft.module.ops, &mut uses, &was_needed);
    sweep_symbols(draft);
}

/// A symbol that goes may have been the last user of others, and so on down a chain of calls.
fn sweep_symbols(draft: &mut Draft<'_>) {
    let (base, ops) = (draft.base, &draft.module.ops);
    let is_expendable = |op: &Op, name| {
        let is_kept = base.is_entry(op) || op.step_name().is_some();
        !is_kept && (base.used_symbols.contains(name) || (draft.thorough && base.case.entry.is_some()))
    };
    let mut expendable = FxHashMap::<&str, Vec<usize>>::default();
    for (position, op) in ops.iter().enumerate() {
        if let Some(name) = op.symbol().filter(|name| is_expendable(op, *name)) {
            expendable.entry(name).or_default().push(position);
        }
    }
    if expendable.is_empty() {
        return;
    }
    let mut uses = FxHashMap::<&str, usize>::default();
    ops.iter().for_each(|op| op.walk_symbol_uses(&mut |name| *uses.entry(name).or_default() += 1));
    let mut unused: Vec<&str> = expendable.keys().copied().filter(|name| !uses.contains_key(name)).collect();
    let mut stays = vec![true; ops.len()];
    while let Some(name) = unused.pop() {
        for position in expendable.remove(name).unwrap_or_default() {
            stays[position] = false;
            ops[position].walk_symbol_uses(&mut |name| {
                let count = uses.entry(name).or_insert(1);
                *count -= 1;
                if *count == 0 {
                    unused.push(name);
                }
            });
        }
    }
    let mut stays = stays.into_iter();
    draft.module.ops.retain(|_| stays.next() == Some(true));
}

fn sweep_ops(ops: &mut Vec<Op>, uses: &mut Uses, was_needed: &impl Fn(&Op) -> bool) {
    let mut kept = Vec::with_capacity(ops.len());
    for mut op in std::mem::take(ops).into_iter().rev() {
        let unused =
            !op.is_terminator() && op.symbol().is_none() && op.results.iter().all(|result| is_unused(uses, result.id));
        if unused && was_needed(&op) && op.is_pure() {
            op.walk(&mut |op| op.operands.iter().for_each(|operand| *uses.entry(operand.id).or_insert(1) -= 1));
        } else {
            let blocks = op.regions.iter_mut().flat_map(|region| region.blocks.iter_mut().rev());
            blocks.for_each(|block| sweep_ops(&mut block.ops, uses, was_needed));
            kept.push(op);
        }
    }
    ops.extend(kept.into_iter().rev());
}

pub(crate) fn drop_unused_parameters(draft: &mut Draft<'_>) {
    let (base, thorough, uses) = (draft.base, draft.thorough, uses(draft));
    draft.module.walk_mut(&mut |op| {
        if op.is_function()
            && base.is_open(op)
            && let Some(entry) = tree::entry_block(op, 0)
        {
            let count = entry.args.len();
            entry.args.retain(|arg| !is_unused(&uses, arg.id) || !(thorough || base.used.contains(&arg.id)));
            if entry.args.len() != count {
                update_signature(op);
            }
        }
    });
}

/// For each block, whether control gets there from one of `roots`.
pub(crate) fn reached(region: &Region, roots: &[usize]) -> Vec<bool> {
    let mut reached = vec![false; region.blocks.len()];
    let mut pending = roots.to_vec();
    while let Some(position) = pending.pop() {
        if reached.get_mut(position).is_some_and(|seen| !std::mem::replace(seen, true)) {
            pending.extend(region.blocks[position].ops.iter().flat_map(|op| &op.successors));
        }
    }
    reached
}

/// The blocks that never run. Compilers often mishandle them, so an edit elsewhere leaves them in place.
pub(crate) fn dead_blocks(region: &Region) -> Vec<usize> {
    let live = reached(region, &[0]);
    (0..live.len()).filter(|&position| !live[position]).collect()
}

/// Keeps the blocks that the entry block or one of `dead` leads to.
pub(crate) fn keep_blocks(region: &mut Region, dead: &[usize]) {
    let reached = reached(region, &[&[0], dead].concat());
    let mut flags = reached.iter();
    region.blocks.retain(|_| flags.next() == Some(&true));
    let mut kept_before = vec![0];
    reached.iter().for_each(|&is_kept| kept_before.push(kept_before[kept_before.len() - 1] + usize::from(is_kept)));
    for target in region.blocks.iter_mut().flat_map(|block| &mut block.ops).flat_map(|op| &mut op.successors) {
        *target = kept_before[reached.len().min(*target)];
    }
}
