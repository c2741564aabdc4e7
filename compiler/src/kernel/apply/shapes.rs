//! Ops that take elements from one place to another.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Attr, Op, Type};

use super::emit::wide;
use super::{Lowering, Tiled};
use crate::fault::Fault;
use crate::kernel::infer::slice_start;
use crate::kernel::layout::{Layout, dims, flatten, positions, unflatten};
use crate::kernel::list;

fn axis(op: &Op, name: &str) -> usize {
    op.int(name).unwrap_or(0) as usize
}

impl Lowering<'_> {
    pub fn broadcast(&mut self, source: &Tiled, ty: &Type, layout: Layout) -> Tiled {
        let sizes = dims(&source.ty);
        self.rearrange(source, ty, layout, |index| {
            index.drain(..index.len() - sizes.len());
            index.iter_mut().zip(sizes).for_each(|(at, size)| *at %= size);
        })
    }

    pub fn slice(&mut self, op: &Op, source: &Tiled, ty: &Type, layout: Layout) -> Tiled {
        let start = slice_start(op);
        self.rearrange(source, ty, layout, |index| {
            while index.len() < start.len() {
                index.insert(0, 0);
            }
            index.iter_mut().zip(&start).for_each(|(at, start)| *at += start);
        })
    }

    pub fn extract_scalar(&mut self, op: Op, source: &Tiled) {
        let (grid, packing) = (source.layout.grid(&source.ty), source.layout.packing);
        let (register, row, lane) = source.layout.locate(&grid, &slice_start(&op), 0);
        // The first row of a word is in its lowest bits.
        let within =
            if self.faults.has(Fault::SubelementsSwapped) { packing - 1 - row % packing } else { row % packing };
        let position = &[row / packing, lane.unwrap_or(0), within][..if packing == 1 { 2 } else { 3 }];
        let extract = Op::new(Vector::Extract, &source.registers[register..=register]);
        self.push(extract.with_attr("static_position", Attr::i64s(position)).with_results(op.results));
    }

    pub fn reshape(&mut self, source: &Tiled, ty: &Type, layout: Layout) -> Tiled {
        self.rearrange(source, ty, layout, |index| unflatten(flatten(index, dims(ty)), dims(&source.ty), index))
    }

    pub fn concatenate(&mut self, op: &Op, sources: &[Tiled], ty: &Type, layout: Layout) -> Tiled {
        let along = axis(op, "dimension");
        self.arrange(ty, layout, sources, &|index| {
            let mut source = 0;
            while index[along] >= dims(&sources[source].ty)[along] {
                index[along] -= dims(&sources[source].ty)[along];
                source += 1;
            }
            source
        })
    }

    pub fn rotate(&mut self, op: &Op, source: &Tiled, layout: Layout) -> Tiled {
        let (along, across, stride) =
            (axis(op, "dimension"), axis(op, "stride_dimension"), op.int("stride").unwrap_or(0));
        let size = dims(&source.ty)[along];
        let wrap = if self.faults.has(Fault::RotateOffByOne) { (size - 1).max(1) } else { size };
        let rotated = |lowering: &mut Self, source: &Tiled, amount: i64, stride: i64| {
            lowering.rearrange(source, &source.ty, layout, |index| {
                let from = index[along] - (amount + stride * index[across]).rem_euclid(size);
                index[along] = if from < 0 { from + wrap } else { from };
            })
        };
        let fixed = self.constants.get(&op.operands[1].id).copied();
        let mut result = rotated(self, source, fixed.unwrap_or(0), stride);
        if fixed.is_none() {
            // A barrel shifter: each bit of the amount decides on a rotation by its own weight.
            let amount = self.by(Arith::RemUI, &op.operands[1], size);
            for weight in (0..).map(|bit| 1 << bit).take_while(|&weight| weight < size) {
                let bit = self.by(Arith::AndI, &amount, weight);
                let (set, further) = (self.compare("ne", &bit, 0), rotated(self, &result, weight, 0));
                let pairs = further.registers.iter().zip(&result.registers);
                result = result.with(pairs.map(|(yes, no)| self.apply(Arith::Select, [&set, yes, no])).collect());
            }
        }
        result
    }

    /// The machine gathers within a register, so each register along the axis is tried, and the right one is kept.
    pub fn gather(&mut self, op: &Op, source: &Tiled, indices: &Tiled, layout: Layout) -> Tiled {
        let along = list(op, "dimensions")[0] as usize;
        let (size, span) = (dims(&source.ty)[along], indices.layout.span()[along]);
        let unpacked = self.convert(source, &wide(&source.ty), indices.layout);
        let (grid, mut registers) = (indices.layout.grid(&source.ty), Vec::new());
        for (mut position, index) in positions(&grid).zip(&indices.registers) {
            let signed = self.by(Arith::RemSI, index, size);
            let positive = self.by(Arith::AddI, &signed, size);
            let (index, mut result) = (self.by(Arith::RemUI, &positive, size), None);
            for candidate in 0..grid[along] {
                position[along] = candidate;
                let from = unpacked.registers[flatten(&position, &grid) as usize].clone();
                let gather = Op::new(Tpu::DynamicGather, &[from.clone(), self.by(Arith::RemUI, &index, span)]);
                let found = self.emit(gather.with_attr("dimensions", Attr::i32s(&[along as i64])), &from.ty);
                let here = self.compare("uge", &index, candidate * span);
                result =
                    Some(result.map_or(found.clone(), |before| self.apply(Arith::Select, [&here, &found, &before])));
            }
            registers.extend(result);
        }
        self.convert(&unpacked.with(registers), source.ty.elem(), layout)
    }
}
