//! Reductions: first register by register, then within what is left.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::{Attr, Op, Value};

use super::emit::wide;
use super::{Lowering, Tiled, register_count};
use crate::fault::Fault;
use crate::kernel::layout::{Layout, dims, flatten, positions, register_type};
use crate::kernel::{Result, list, refusal};

/// The op that combines two registers, the name of that for `tpu.all_reduce`, and the 32 bits that change nothing.
fn combiner(op: &Op) -> Result<(Arith, &'static str, u32)> {
    Ok(match (op.keyword("kind").unwrap_or_default(), op.results[0].ty.float()) {
        ("add", Some(_)) => (Arith::AddF, "sum", (-0f32).to_bits()),
        ("maximumf", _) => (Arith::MaximumF, "max", f32::NEG_INFINITY.to_bits()),
        ("minimumf", _) => (Arith::MinimumF, "min", f32::INFINITY.to_bits()),
        ("add", None) => (Arith::AddI, "sum", 0),
        ("maxsi", _) => (Arith::MaxSI, "max", i32::MIN as u32),
        ("minsi", _) => (Arith::MinSI, "min", i32::MAX as u32),
        (other, _) => return Err(refusal(&format!("the reduction `{other}`"))),
    })
}

impl Lowering<'_> {
    pub fn reduce(&mut self, op: &Op, source: &Tiled, start: &Tiled, layout: Layout) -> Result<Tiled> {
        let ((combine, kind, neutral), elem, rank) = (combiner(op)?, wide(&source.ty), dims(&source.ty).len());
        let mut along: Vec<usize> = list(op, "reduction_dims").into_iter().map(|dim| dim as usize).collect();
        along.sort_unstable();
        // A replicated axis counts once for each of its elements, so it is spelled out.
        let spelled = Layout { offsets: source.layout.offsets, ..Layout::native(1) }.unreplicated().shifted([0, 0]);
        let terms = self.convert(source, &elem, spelled);

        // The totals keep the reduced dimensions, at size 1, and end up replicated along those within a register.
        let within: Vec<usize> = along.iter().filter_map(|dim| (dim + 2).checked_sub(rank)).collect();
        let (mut sizes, mut kept) = (dims(&source.ty).to_vec(), spelled);
        along.iter().for_each(|&dim| sizes[dim] = 1);
        within.iter().for_each(|&axis| kept.offsets[axis] = None);
        let ty = terms.ty.with_dims(&sizes);
        let neutral = self.bits(&register_type(&elem, 1), neutral.into());
        let mut totals: Vec<Option<Value>> = vec![None; register_count(&ty, kept)];
        for (mut position, register) in positions(&spelled.grid(&terms.ty)).zip(&terms.registers) {
            let mut cells = spelled.cells(&terms.ty, &position);
            if self.faults.has(Fault::PaddingInReduction) {
                cells.iter_mut().filter(|lanes| **lanes != 0).for_each(|lanes| *lanes = u128::MAX);
            }
            let term = if within.is_empty() { register.clone() } else { self.blend(&cells, register, &neutral) };
            along.iter().for_each(|&dim| position[dim] = 0);
            let total = &mut totals[flatten(&position, &kept.grid(&ty)) as usize];
            *total = Some(total.as_ref().map_or(term.clone(), |total| self.apply(combine, [total, &term])));
        }
        let mut totals = Tiled { ty, layout: kept, registers: totals.into_iter().flatten().collect() };
        for axis in within {
            totals = self.map(&totals, |lowering, total| {
                let op = Op::new(Tpu::AllReduce, std::slice::from_ref(total)).with_keyword("kind", kind);
                lowering.emit(op.with_attr("dim", Attr::i64(axis as i64)), &total.ty)
            });
        }

        let first = self.convert(start, &elem, layout.repacked(1));
        let restore = |index: &mut Vec<i64>| along.iter().for_each(|&dim| index.insert(dim, 0));
        let totals = self.rearrange(&totals, &first.ty, first.layout, restore);
        let sums = first.registers.iter().zip(&totals.registers).map(|(a, b)| self.apply(combine, [a, b])).collect();
        Ok(self.convert(&first.with(sums), start.ty.elem(), layout))
    }
}
