//! Edits of functions: what they take, what they return, and calls to them.

use plumbline_ir::decl::Role;
use plumbline_ir::{Op, Value, signature, types_of, update_signature};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edits, long_runs};
use crate::draft::{Draft, Fill};
use crate::tree::{self, Site};

impl Edits<'_> {
    /// Returns a value as soon as it is known, or a buffer as soon as it is written.
    pub(super) fn early_returns(&mut self) {
        let base = self.base;
        for site in base.sites.iter().filter(|site| site.is_outermost() && site.is_work()) {
            let Some(function) = site.function.filter(|function| base.is_open(function)) else { continue };
            let buffers = site.op.operands.iter().filter(|value| value.ty.is_memref() && site.op.results.is_empty());
            for value in
                site.op.results.iter().chain(buffers).map(Some).chain(site.op.results.is_empty().then_some(None))
            {
                self.add(("return", site.id(), value.map(|value| value.id)), move |draft| {
                    return_after(draft, site, function, value.cloned().as_slice())
                });
            }
        }
    }

    pub(super) fn signatures(&mut self) {
        for function in self.base.sites.iter().map(|site| site.op).filter(|op| op.is_function() && !op.is_kernel()) {
            let Some(signature) = signature(function) else { continue };
            for position in 0..signature.results.len() {
                self.add(("only-result", function.offset, position), move |draft| {
                    keep_results(draft, function, |at| at == position)
                });
                self.add(("drop-result", function.offset, position), move |draft| {
                    keep_results(draft, function, |at| at != position)
                });
            }
            for (position, parameter) in function.block(0).into_iter().flat_map(|entry| &entry.args).enumerate() {
                if !(self.base.is_open(function) && self.base.used.contains(&parameter.id)) {
                    self.add(("drop-parameter", parameter.id), move |draft| drop_parameter(draft, function, position));
                }
            }
        }
    }

    /// Inlines a long run of the functions that are called only once, so that a chain of calls goes in a few steps.
    pub(super) fn inlined_runs(&mut self, shortest: usize) {
        let (base, mut uses) = (self.base, FxHashMap::<&str, usize>::default());
        base.case.module.ops.iter().for_each(|op| op.walk_symbol_uses(&mut |name| *uses.entry(name).or_default() += 1));
        let calls = base.sites.iter().filter(|site| site.is_outermost()).filter_map(|site| callee(site.op));
        let callees: Vec<&str> = calls.filter(|name| uses.get(name) == Some(&1)).collect();
        for run in long_runs(&callees, shortest) {
            let names = FxHashSet::from_iter(run.iter().copied());
            self.add(("inline-run", run[0], run[run.len() - 1]), move |draft| move_into_callers(draft, &names));
        }
    }

    pub(super) fn inlined_calls(&mut self) {
        let named = self.base.case.module.functions().filter_map(|function| Some((function.symbol()?, function)));
        let functions: FxHashMap<&str, &Op> = named.collect();
        for site in &self.base.sites {
            if let Some(&callee) = callee(site.op).and_then(|name| functions.get(name)) {
                self.add(("inline", site.id()), move |draft| inline(draft, site.op, callee));
            }
        }
    }
}

fn callee(op: &Op) -> Option<&str> {
    if op.has_role(Role::Call) { op.attr("callee")?.as_str() } else { None }
}

/// Puts the bodies of these functions in the place of their only calls.
fn move_into_callers(draft: &mut Draft<'_>, names: &FxHashSet<&str>) -> Option<()> {
    let (base, mut bodies, mut pairs) = (draft.base, FxHashMap::default(), Vec::new());
    draft.module.ops.retain_mut(|op| {
        let Some(&name) = op.symbol().and_then(|name| names.get(name)) else { return true };
        let moves = op.is_function() && !base.is_entry(op) && op.blocks().count() == 1;
        if moves {
            bodies.extend(tree::entry_block(op, 0).map(|body| (name, std::mem::take(body))));
        }
        !moves
    });
    for block in draft.module.ops.iter_mut().flat_map(Op::blocks_mut) {
        let mut pending: Vec<Op> = block.ops.drain(..).rev().collect();
        while let Some(op) = pending.pop() {
            let Some(mut body) = callee(&op).and_then(|name| bodies.remove(name)) else {
                block.ops.push(op);
                continue;
            };
            pairs.extend(tree::matching(&op.results, &body.ops.pop()?.operands));
            pairs.extend(tree::matching(&body.args, &op.operands));
            pending.extend(body.ops.into_iter().rev());
        }
    }
    draft.substitute(pairs);
    Some(())
}

fn return_after(draft: &mut Draft<'_>, site: &Site<'_>, function: &Op, values: &[Value]) -> Option<()> {
    // Another exit returns values that nothing defines, and so gets constants.
    let others = draft.module.new_values(&types_of(values));
    draft.op(function.offset)?.returns_mut().for_each(|exit| exit.operands = others.clone());
    let (region, position) = tree::locate_block(&mut draft.module.ops, site.id())?;
    let ops = &mut region.blocks[position].ops;
    ops.truncate(site.before.len() + 1);
    ops.push(function.new_return(values)?);
    crate::tidy::keep_blocks(region, &[]);
    update_signature(draft.op(function.offset)?);
    Some(())
}

fn each_call(draft: &mut Draft<'_>, function: &Op, mut change: impl FnMut(&mut Op)) {
    draft.module.walk_mut(&mut |op| {
        if op.has_role(Role::Call) && tree::refers_to(op, |name| function.symbol() == Some(name)) {
            change(op);
        }
    });
}

fn keep(values: &mut Vec<Value>, kept: impl Fn(usize) -> bool) {
    *values =
        std::mem::take(values).into_iter().enumerate().filter(|&(at, _)| kept(at)).map(|(_, value)| value).collect();
}

fn keep_results(draft: &mut Draft<'_>, function: &Op, kept: impl Fn(usize) -> bool) -> Option<()> {
    each_call(draft, function, |call| keep(&mut call.results, &kept));
    let function = draft.op(function.offset)?;
    function.returns_mut().for_each(|exit| keep(&mut exit.operands, &kept));
    update_signature(function);
    Some(())
}

pub(super) fn drop_parameter(draft: &mut Draft<'_>, function: &Op, position: usize) -> Option<()> {
    draft.fill = Fill::Constants;
    each_call(draft, function, |call| keep(&mut call.operands, |at| at != position));
    let function = draft.op(function.offset)?;
    keep(&mut tree::entry_block(function, 0)?.args, |at| at != position);
    update_signature(function);
    Some(())
}

fn inline(draft: &mut Draft<'_>, call: &Op, callee: &Op) -> Option<()> {
    let mut defined = FxHashSet::default();
    tree::definitions(callee, &mut defined);
    let (mut copy, mut renamed) = (callee.clone(), FxHashMap::default());
    copy.walk_values_mut(&mut |value| {
        if defined.contains(&value.id) {
            value.id = *renamed.entry(value.id).or_insert_with(|| draft.module.new_value(value.ty.clone()).id);
        }
    });
    let [mut body] = <[_; 1]>::try_from(copy.regions.pop()?.blocks).ok()?;
    let exit = body.ops.pop()?;
    draft.splice(call.offset, body.ops)?;
    draft.substitute(
        [tree::matching(&body.args, &call.operands), tree::matching(&call.results, &exit.operands)].concat(),
    );
    Some(())
}
