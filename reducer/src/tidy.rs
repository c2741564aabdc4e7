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
    loop {
        let used: Vec<String> = draft.module.used_symbols().into_iter().map(str::to_owned).collect();
        let count = draft.module.ops.len();
        draft.module.ops.retain(|op| {
            let Some(name) = op.symbol() else { return true };
            if base.is_entry(op) {
                return true;
            }
            let expendable = base.used_symbols.contains(name) || (thorough && base.case.entry.is_some());
            !expendable || used.binary_search_by(|used| used.as_str().cmp(name)).is_ok()
        });
        if draft.module.ops.len() == count {
            return;
        }
    }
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
    for target in region.blocks.iter_mut().flat_map(|block| &mut block.ops).flat_map(|op| &mut op.successors) {
        *target = reached.iter().take(*target).filter(|&&reached| reached).count();
    }
}
