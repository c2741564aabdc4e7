//! Puts a `tpu.relayout` between each definition and each use that wants another layout.

use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::{Block, Module, Op, ValueId};
use rustc_hash::FxHashMap;

use super::infer::vectors;
use super::layout::{GIVEN, Layout, WANTED, annotate, annotation, is_mask};
use super::{Result, refusal};
use crate::CompileError;
use crate::fault::{Fault, Faults};

struct Insertion<'a> {
    module: &'a mut Module,
    faults: Faults,
    layouts: FxHashMap<ValueId, Layout>,
}

pub(super) fn kernel(kernel: &mut Op, module: &mut Module, faults: Faults) -> Result<()> {
    let mut insertion = Insertion { module, faults, layouts: FxHashMap::default() };
    kernel.blocks_mut().try_for_each(|block| insertion.block(block))
}

impl Insertion<'_> {
    fn block(&mut self, block: &mut Block) -> Result<()> {
        for mut op in std::mem::take(&mut block.ops) {
            let (wanted, given) = (annotation(&op, WANTED)?, annotation(&op, GIVEN)?);
            for (operand, to) in op.operands.iter_mut().filter(|operand| operand.ty.is_vector()).zip(wanted) {
                let from = *self.layouts.get(&operand.id).ok_or_else(|| refusal("a vector from outside"))?;
                // Numbers change their width by a cast. A mask has one type at every width, so this is its only way.
                let may_repack = is_mask(&operand.ty) && !self.faults.has(Fault::MaskWidthFixed);
                if from.packing != to.packing && !may_repack {
                    return Err(CompileError::Internal("a relayout cannot change the width".to_owned()));
                } else if from != to {
                    let moved = self.module.new_value(operand.ty.clone());
                    let source = std::mem::replace(operand, moved.clone());
                    let mut relayout = Op::new(Tpu::Relayout, &[source]).with_results(vec![moved]);
                    annotate(&mut relayout, WANTED, &[from]);
                    annotate(&mut relayout, GIVEN, &[to]);
                    block.ops.push(relayout);
                }
            }
            // What a loop carries has the layouts of its results.
            for values in op.blocks().map(|body| &body.args).chain([&op.results]) {
                self.layouts.extend(vectors(values).map(|value| value.id).zip(given.iter().copied()));
            }
            op.blocks_mut().try_for_each(|body| self.block(body))?;
            block.ops.push(op);
        }
        Ok(())
    }
}
