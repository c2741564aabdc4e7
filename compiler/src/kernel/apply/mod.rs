//! Replaces each vector by the registers that hold it, and each op on vectors by ops on those.

mod access;
mod arrange;
mod elementwise;
mod emit;
mod matrix;
mod reduce;
mod shapes;

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::func::update_signature;
use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Block, Module, Op, OpKind, Type, Value, ValueId};
use rustc_hash::FxHashMap;

use super::infer::{changes_width, vectors};
use super::layout::{GIVEN, Layout, WANTED, annotation, register_type};
use super::memory::{is_vector_memory, tiled};
use super::{Constants, Result, constants, refusal, support};
use crate::fault::Faults;
use emit::Scope;

/// A vector as the registers that hold it, in row-major order of its grid.
#[derive(Clone, Debug)]
struct Tiled {
    ty: Type,
    layout: Layout,
    registers: Vec<Value>,
}

struct Lowering<'a> {
    module: &'a mut Module,
    faults: Faults,
    constants: Constants,
    vectors: FxHashMap<ValueId, Tiled>,
    /// The blocks that are being written, outermost first.
    scopes: Vec<Scope>,
    /// For each result of `unpack`, the register and the part of it.
    unpacked: FxHashMap<ValueId, (Value, i64)>,
}

pub(super) fn kernel(kernel: &mut Op, module: &mut Module, faults: Faults) -> Result<()> {
    let (vectors, scopes, unpacked) = Default::default();
    let mut lowering = Lowering { module, faults, constants: constants(kernel), vectors, scopes, unpacked };
    kernel.blocks_mut().try_for_each(|block| lowering.block(block))?;
    let buffers = kernel.blocks().flat_map(|block| &block.args).filter(|argument| is_vector_memory(&argument.ty));
    let types = buffers.map(|buffer| Ok((buffer.id, tiled(&buffer.ty)?))).collect::<Result<FxHashMap<_, _>>>()?;
    kernel.walk_values_mut(&mut |value| types.get(&value.id).into_iter().for_each(|ty| value.ty = ty.clone()));
    update_signature(kernel);
    Ok(())
}

fn without_layouts(mut op: Op) -> Op {
    op.attrs.retain(|name, _| name != WANTED && name != GIVEN);
    op
}

impl Lowering<'_> {
    fn block(&mut self, block: &mut Block) -> Result<()> {
        self.scopes.push(Scope::default());
        std::mem::take(&mut block.ops).into_iter().try_for_each(|op| self.op(op))?;
        block.ops = self.scopes.pop().unwrap_or_default().ops;
        Ok(())
    }

    fn op(&mut self, op: Op) -> Result<()> {
        let (wanted, given) = (annotation(&op, WANTED)?, annotation(&op, GIVEN)?);
        let operand =
            |value: &Value| self.vectors.get(&value.id).cloned().ok_or_else(|| refusal("a vector from outside"));
        let operands = vectors(&op.operands).map(operand).collect::<Result<Vec<_>>>()?;
        let agree = operands.iter().map(|operand| operand.layout).eq(wanted);
        support(agree, "layouts that disagree, which `insert-relayout` settles")?;
        let op = without_layouts(op);
        if op.is_terminator() || !op.regions.is_empty() || operands.is_empty() && given.is_empty() {
            return self.carry(op, &given);
        }
        match (&op.results[..], &given[..]) {
            ([result], &[layout]) => {
                let registers = self.rule(&op, &operands, &result.ty, layout)?;
                self.vectors.insert(result.id, Tiled { ty: result.ty.clone(), layout, registers });
            }
            ([_], _) => self.extract_scalar(op, &operands[0]),
            _ => self.store(&op, &operands)?,
        }
        Ok(())
    }

    /// An op that only hands vectors on, as control flow does, hands on their registers instead.
    fn carry(&mut self, mut op: Op, layouts: &[Layout]) -> Result<()> {
        let registers =
            |value: &Value| self.vectors.get(&value.id).map_or_else(|| vec![value.clone()], |v| v.registers.clone());
        op.operands = op.operands.iter().flat_map(registers).collect();
        for block in op.blocks_mut() {
            block.args = self.spread(&block.args, layouts);
            self.block(block)?;
        }
        op.results = self.spread(&op.results, layouts);
        self.push(op);
        Ok(())
    }

    /// The definitions, with new registers in place of each vector.
    fn spread(&mut self, values: &[Value], layouts: &[Layout]) -> Vec<Value> {
        let (mut spread, mut layouts) = (Vec::new(), layouts.iter());
        for value in values {
            let Some(&layout) = value.ty.is_vector().then(|| layouts.next()).flatten() else {
                spread.push(value.clone());
                continue;
            };
            let register = register_type(value.ty.elem(), layout.packing);
            let registers = self.module.new_values(&vec![register; register_count(&value.ty, layout)]);
            spread.extend_from_slice(&registers);
            self.vectors.insert(value.id, Tiled { ty: value.ty.clone(), layout, registers });
        }
        spread
    }

    /// The registers of an op's result, which has this type and layout.
    fn rule(&mut self, op: &Op, operands: &[Tiled], ty: &Type, layout: Layout) -> Result<Vec<Value>> {
        let Some(kind) = op.kind() else { return Err(refusal(op.name())) };
        let result = match (kind, operands) {
            (OpKind::Arith(Arith::Constant) | OpKind::Vector(Vector::Broadcast), []) => self.splat(op, ty, layout),
            (OpKind::Arith(kind), [source]) if changes_width(op) => self.cast(kind, source, ty, layout),
            (OpKind::Arith(_) | OpKind::Math(_), _) => self.elementwise(op, operands, ty, layout),
            (OpKind::Vector(Vector::Load) | OpKind::Tpu(Tpu::VectorLoad | Tpu::StridedLoad), _) => self.load(op, ty)?,
            (OpKind::Tpu(Tpu::Relayout), [source]) => self.convert(source, ty.elem(), layout),
            (OpKind::Vector(Vector::Broadcast), [source]) => self.broadcast(source, ty, layout),
            (OpKind::Vector(Vector::Extract | Vector::ExtractStridedSlice), [source]) => {
                self.slice(op, source, ty, layout)
            }
            (OpKind::Vector(Vector::ShapeCast) | OpKind::Tpu(Tpu::Reshape), [source]) => {
                self.reshape(source, ty, layout)
            }
            (OpKind::Vector(Vector::Transpose) | OpKind::Tpu(Tpu::Transpose), [source]) => {
                self.transpose(op, source, layout)
            }
            (OpKind::Tpu(Tpu::Concatenate), _) => self.concatenate(op, operands, ty, layout),
            (OpKind::Tpu(Tpu::DynamicRotate), [source]) => self.rotate(op, source, layout),
            (OpKind::Tpu(Tpu::Iota), _) => self.iota(op, ty, layout),
            (OpKind::Tpu(Tpu::Bitcast), [source]) => self.bitcast(source, ty, layout),
            (OpKind::Tpu(Tpu::DynamicGather), [source, indices]) => self.gather(op, source, indices, layout),
            (OpKind::Tpu(Tpu::Matmul), _) => self.matmul(op, operands),
            (OpKind::Vector(Vector::MultiReduction), [source, start]) => self.reduce(op, source, start, layout)?,
            _ => return Err(refusal(op.name())),
        };
        Ok(result.registers)
    }
}

fn register_count(ty: &Type, layout: Layout) -> usize {
    layout.grid(ty).iter().product::<i64>() as usize
}

impl Tiled {
    /// The same shape and layout, in other registers, which may hold other elements.
    fn with(&self, registers: Vec<Value>) -> Tiled {
        let elem = registers.first().map_or(self.ty.elem(), |register| register.ty.elem());
        Tiled { ty: self.ty.with_elem(elem.clone()), layout: self.layout, registers }
    }
}
