//! Edits of Triton kernels, which take pointers and return nothing.

mod layouts;
mod shapes;

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::triton::kernel::{entry, has_layouts};
use plumbline_ir::dialects::triton::tt::Tt;
use plumbline_ir::dialects::triton::{Blocked, Emitter, Layout, layout_of, pointee, pointer, with_layout};
use plumbline_ir::{Attr, Attrs, Dialect, Module, Op, Type, Value, update_signature};

pub(crate) use self::layouts::layout_cost;
use super::Edits;
use crate::draft::Draft;
use crate::tree::{self, Site};

impl Edits<'_> {
    /// Cuts the chain of steps short at either end.
    pub(super) fn triton_cuts(&mut self) {
        let module = &self.base.case.module;
        let Some(kernel) = entry(module) else { return };
        self.add("unused-parameters", move |draft| drop_unused_parameters(draft, kernel));
        let steps = module.ops_beside_addressing();
        let is_step = |site: &&Site<'_>| site.op.is(Tt::Load) || steps.iter().any(|step| std::ptr::eq(*step, site.op));
        let sites = Vec::from_iter(self.base.sites.iter().filter(is_step));
        let data = |op: &'_ Op| {
            Vec::from_iter(op.results.iter().filter(|it| it.ty.is_tensor() && it.ty.has_numbers()).cloned())
        };
        for &site in sites.iter().filter(|site| site.is_outermost()) {
            for value in data(site.op) {
                self.add(("store", value.id), move |draft| store_after(draft, site, kernel, &value));
            }
        }
        for &site in sites.iter().rev() {
            for value in data(site.op) {
                self.add(("load", value.id), move |draft| load_instead(draft, site, kernel, &value));
            }
        }
    }

    pub(super) fn triton_forms(&mut self) {
        let module = &self.base.case.module;
        let Some(kernel) = entry(module) else { return };
        self.add("no-promises", move |draft| draft.op(kernel.offset)?.attrs.remove("arg_attrs").map(drop));
        if has_layouts(module) {
            self.plainer_layouts();
        }
        self.halved_dimensions();
        for site in self.base.sites.iter().filter(|site| site.op.operands.len() > 1) {
            if site.op.is(Tt::Reduce) || site.op.is(Tt::Scan) {
                for position in 0..site.op.operands.len() {
                    self.add(("one-operand", site.id(), position), move |draft| sum_only(draft, site.op, position));
                }
            }
        }
        for (id, input) in self.base.inputs.iter().flatten() {
            self.add(("half-buffer", id), move |draft| {
                let (dense, length) = (input.as_dense()?, input.ty()?.element_count()?.div_ceil(2));
                let kept = dense.bits.iter().copied().take(length).collect();
                draft.inputs.insert(*id, Attr::dense(dense.ty.with_dims(&[length as i64]), kept)).map(drop)
            });
        }
    }
}

/// Whether the input is a buffer that a parameter of this type can point to.
pub(crate) fn is_buffer_for(contents: &Attr, parameter: &Type) -> bool {
    parameter.shaped().is_none()
        && contents.as_dense().is_some_and(|dense| Some(dense.ty.elem()) == pointee(parameter).as_ref())
}

/// What a constant of this program holds in place of `contents`. Triton takes only splats.
pub(crate) fn as_constant(program: &Module, contents: &Attr) -> Attr {
    match contents.as_dense().zip(contents.bits().and_then(<[u128]>::last)) {
        Some((dense, &bits)) if entry(program).is_some() => Attr::splat(&dense.ty, bits),
        _ => contents.clone(),
    }
}

pub(super) fn is_launch_attr(name: &str) -> bool {
    name.split_once('.').is_some_and(|(dialect, _)| dialect == Dialect::Ttg.name())
}

fn argument_attrs(kernel: &Op) -> Vec<Attr> {
    let mut attrs = kernel.attr("arg_attrs").and_then(Attr::as_array).unwrap_or_default().to_vec();
    attrs.resize(kernel.block(0).map_or(0, |entry| entry.args.len()), Attr::Dict(Attrs::default()));
    attrs
}

fn set_parameters(kernel: &mut Op, parameters: Vec<(Value, Attr)>) -> Option<()> {
    let (values, attrs): (Vec<Value>, Vec<Attr>) = parameters.into_iter().unzip();
    tree::entry_block(kernel, 0)?.args = values;
    update_signature(kernel);
    kernel.attrs.remove("arg_attrs");
    if attrs.iter().any(|attrs| *attrs != Attr::Dict(Attrs::default())) {
        kernel.attrs.set("arg_attrs", Attr::array(attrs));
    }
    Some(())
}

fn parameters(kernel: &Op) -> Option<Vec<(Value, Attr)>> {
    Some(kernel.block(0)?.args.iter().cloned().zip(argument_attrs(kernel)).collect())
}

fn drop_unused_parameters(draft: &mut Draft<'_>, kernel: &Op) -> Option<()> {
    let mut kept = parameters(kernel)?;
    kept.retain(|(value, _)| draft.base.used.contains(&value.id));
    set_parameters(draft.op(kernel.offset)?, kept)
}

/// The ops that `write` makes, given row-major pointers into a new buffer for a tensor of this type.
fn with_buffer(
    draft: &mut Draft<'_>,
    kernel: &Op,
    (ty, contents): (&Type, Vec<u128>),
    write: impl FnOnce(&mut Emitter, Value),
) -> Option<Vec<Op>> {
    // Memory holds no booleans.
    let mut ty = if *ty.elem() == Type::I1 { ty.with_elem(Type::I8) } else { ty.clone() };
    let (dims, length) = (ty.dims()?.to_vec(), ty.element_count()? as i64);
    if ty.encoding().is_some() {
        let layout = layout_of(&ty)?;
        if dims.len() > 1 && layout.depends_on_shape() {
            let [lanes, warps] = layout.threads()?;
            ty = with_layout(&ty, Some(&Layout::Blocked(Blocked::plain(dims.len(), lanes, warps))));
        }
    }
    let mut out = Emitter { module: std::mem::take(&mut draft.module), ops: Vec::new() };
    let base = out.module.new_value(pointer(ty.elem()));
    let strides = Vec::from_iter((0..dims.len()).map(|axis| dims[axis + 1..].iter().product()));
    let offsets = out.offsets(&ty, &strides);
    let pointers = out.pointers(&base, &offsets);
    write(&mut out, pointers);
    draft.module = out.module;
    draft.inputs.insert(base.id, Attr::dense(Type::tensor(&[length], ty.elem().clone()), contents));
    let kernel = draft.op(kernel.offset)?;
    set_parameters(kernel, [parameters(kernel)?, vec![(base, Attr::Dict(Attrs::default()))]].concat())?;
    Some(out.ops)
}

/// Loads a tensor from a new input, in place of computing it.
fn load_instead(draft: &mut Draft<'_>, site: &Site<'_>, kernel: &Op, value: &Value) -> Option<()> {
    let contents = draft.base.observed.get(&value.id).and_then(Attr::bits).map_or(vec![1], <[u128]>::to_vec);
    let mut loaded = None;
    let mut ops = with_buffer(draft, kernel, (&value.ty, contents), |out, pointers| {
        let ty = pointers.ty.with_elem(pointee(&pointers.ty).unwrap_or(Type::I8));
        let mut data = out.emit(Op::grouped(Tt::Load, &[&[pointers], &[], &[]]), ty);
        if *value.ty.elem() == Type::I1 {
            let zero = out.constant(&data.ty, 0);
            data = out.compare("ne", &data, &zero);
        }
        loaded = Some(out.convert(&data, &value.ty));
    })?;
    draft.substitute([(value.id, loaded?)]);
    if site.op.results.len() > 1 {
        ops.push(site.op.clone());
    }
    draft.splice(site.id(), ops).map(drop)
}

/// Stores a tensor as the kernel's output, and stops there.
fn store_after(draft: &mut Draft<'_>, site: &Site<'_>, kernel: &Op, value: &Value) -> Option<()> {
    let tail = with_buffer(draft, kernel, (&value.ty, vec![0]), |out, pointers| {
        let mut data = out.convert(value, &pointers.ty);
        if *data.ty.elem() == Type::I1 {
            data = out.unary(Arith::ExtUI, &data, data.ty.with_elem(Type::I8));
        }
        out.ops.extend([Op::new(Tt::Store, &[pointers, data]), Op::new(Tt::Return, &[])]);
    })?;
    let entry = tree::entry_block(draft.op(kernel.offset)?, 0)?;
    entry.ops.truncate(site.before.len() + 1);
    entry.ops.extend(tail);
    Some(())
}

/// Makes a reduction or a scan the sum of one of its operands.
fn sum_only(draft: &mut Draft<'_>, op: &Op, position: usize) -> Option<()> {
    let (operand, result) = (op.operands.get(position)?, op.results.get(position)?);
    let [a, b, sum] = [(); 3].map(|()| draft.module.new_value(operand.ty.elem().clone()));
    let kind = match &sum.ty {
        &Type::I1 => Arith::XOrI,
        Type::Float(_) => Arith::AddF,
        _ => Arith::AddI,
    };
    let op = draft.op(op.offset)?;
    (op.operands, op.results) = (vec![operand.clone()], vec![result.clone()]);
    let block = tree::entry_block(op, 0)?;
    let mut end = block.ops.pop()?;
    end.operands = vec![sum.clone()];
    block.args = vec![a, b];
    block.ops = vec![Op::new(kind, &block.args).with_results(vec![sum]), end];
    Some(())
}
