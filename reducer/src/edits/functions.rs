//! Edits of functions: what they take, what they return, and calls to them.

use plumbline_ir::decl::Role;
use plumbline_ir::{Attr, Op, Value, signature, types_of, update_signature};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Edits;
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

    pub(super) fn inlined_calls(&mut self) {
        let module = &self.base.case.module;
        for site in self.base.sites.iter().filter(|site| site.op.has_role(Role::Call)) {
            if let Some(callee) = site.op.attr("callee").and_then(Attr::as_str).and_then(|name| module.function(name)) {
                self.add(("inline", site.id()), move |draft| inline(draft, site.op, callee));
            }
        }
    }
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
