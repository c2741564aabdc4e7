//! Edits of TPU kernels, which take grid indices and memrefs and return nothing.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::func::{Func, update_signature};
use plumbline_ir::dialects::tpu::kernel::{is_kernel, reference, scratch_count};
use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Attr, Op, Type, Value};

use super::Edits;
use super::functions::drop_parameter;
use crate::constants;
use crate::draft::Draft;
use crate::tree::{self, Site};

impl Edits<'_> {
    /// Stores an intermediate vector as the kernel's output, and stops there.
    pub(super) fn early_stores(&mut self) {
        for site in self.base.sites.iter().filter(|site| site.is_outermost() && site.is_work()) {
            let Some(kernel) = site.function.filter(|function| is_kernel(function)) else { continue };
            for value in site.op.results.iter().filter(|value| value.ty.is_vector()) {
                self.add(("store", value.id), move |draft| store_after(draft, site, kernel, value));
            }
        }
    }

    /// Loads an intermediate vector from a new input, in place of computing it.
    pub(super) fn late_loads(&mut self) {
        for site in self.base.sites.iter().rev().filter(|site| site.is_work()) {
            let Some(kernel) = site.function.filter(|function| is_kernel(function)) else { continue };
            if let [value] = &site.op.results[..]
                && value.ty.is_vector()
                && *value.ty.elem() != Type::I1
            {
                self.add(("load", value.id), move |draft| load_instead(draft, site, kernel, value));
            }
        }
    }

    pub(super) fn kernel_signatures(&mut self) {
        for kernel in self.base.case.module.functions().filter(|function| is_kernel(function)) {
            let parameters = kernel.block(0).map_or(&[][..], |entry| &entry.args);
            let indices = parameters.iter().take_while(|parameter| !parameter.ty.is_memref()).count();
            self.add(("drop-grid", kernel.offset), move |draft| {
                let op = draft.op(kernel.offset)?;
                op.attrs.retain(|name, _| !matches!(name, "iteration_bounds" | "window_params"));
                op.attrs.set("dimension_semantics", Attr::array([]));
                (0..indices).try_for_each(|_| drop_parameter(draft, kernel, 0))
            });
            for (position, parameter) in parameters.iter().enumerate().skip(indices) {
                self.add(("drop-buffer", parameter.id), move |draft| {
                    let op = draft.op(kernel.offset)?;
                    let (prefetched, scratch) = (prefetch_count(op), scratch_count(op));
                    if position - indices < prefetched {
                        op.attrs.set("scalar_prefetch", Attr::i64(prefetched as i64 - 1));
                    } else if parameters.len() - position <= scratch {
                        op.attrs.set("scratch_operands", Attr::i64(scratch as i64 - 1));
                    } else {
                        tree::remove_entry(op, "window_params", position - indices - prefetched);
                    }
                    drop_parameter(draft, kernel, position)
                });
            }
        }
    }
}

fn prefetch_count(kernel: &Op) -> usize {
    kernel.int("scalar_prefetch").and_then(|count| usize::try_from(count).ok()).unwrap_or(0)
}

/// An index of zero for each dimension, and the op that defines it.
fn origin(draft: &mut Draft<'_>, rank: usize) -> Option<(Op, Vec<Value>)> {
    let zero = draft.module.new_value(Type::Index);
    Some((constants::define(&zero, &Attr::index(0), None)?, vec![zero; rank]))
}

fn load_instead(draft: &mut Draft<'_>, site: &Site<'_>, kernel: &Op, value: &Value) -> Option<()> {
    let (dims, elem) = (value.ty.dims()?, value.ty.elem());
    let input = draft.module.new_value(reference(dims, elem.clone(), "vmem"));
    if let Some(lanes) = draft.base.observed.get(&value.id).and_then(Attr::bits) {
        draft.inputs.insert(input.id, Attr::dense(Type::tensor(dims, elem.clone()), lanes.to_vec()));
    }
    let (zero, indices) = origin(draft, dims.len())?;
    let load = Op::new(Vector::Load, &[vec![input.clone()], indices].concat()).with_results(vec![value.clone()]);
    draft.splice(site.id(), vec![zero, load])?;

    // A new buffer would need a window of its own.
    let kernel = draft.op(kernel.offset).filter(|kernel| kernel.attr("window_params").is_none())?;
    let prefetched = prefetch_count(kernel);
    let parameters = &mut tree::entry_block(kernel, 0)?.args;
    let position = (0..parameters.len()).filter(|&at| parameters[at].ty.is_memref()).nth(prefetched)?;
    parameters.insert(position, input);
    update_signature(kernel);
    Some(())
}

fn store_after(draft: &mut Draft<'_>, site: &Site<'_>, kernel: &Op, value: &Value) -> Option<()> {
    let dims = value.ty.dims()?;
    let mut tail = Vec::new();
    let mut value = value.clone();
    // Memory holds no masks.
    if *value.ty.elem() == Type::I1 {
        let wide = draft.module.new_value(value.ty.with_elem(Type::I32));
        tail.push(Op::new(Arith::ExtUI, &[value]).with_results(vec![wide.clone()]));
        value = wide;
    }
    // The last buffer before the scratch ones is an output. Its earlier uses go, since nothing defines it any more.
    let parameters = &kernel.block(0)?.args;
    let position = parameters.len().checked_sub(scratch_count(kernel).checked_add(1)?)?;
    let output = draft.module.new_value(parameters[position].ty.with_dims(dims).with_elem(value.ty.elem().clone()));
    let (zero, indices) = origin(draft, dims.len())?;
    tail.push(zero);
    let operands = [vec![value, output.clone()], indices].concat();
    tail.extend([Op::new(Vector::Store, &operands), Op::new(Func::Return, &[])]);

    let kernel = draft.op(kernel.offset)?;
    let entry = tree::entry_block(kernel, 0)?;
    entry.args[position] = output;
    entry.ops.truncate(site.before.len() + 1);
    entry.ops.extend(tail);
    update_signature(kernel);
    Some(())
}
