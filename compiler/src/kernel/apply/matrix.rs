//! Ops for the units that take a whole matrix: the transposer and the multiplier.

use plumbline_ir::dialects::tpu::{DotDims, Tpu};
use plumbline_ir::{Attr, Op, Value};

use super::emit::wide;
use super::{Lowering, Tiled, register_count};
use crate::kernel::layout::{Layout, dims, matrix, register_type};
use crate::kernel::list;

impl Lowering<'_> {
    /// Each matrix of a vector in a native layout, as one value.
    fn roll(&mut self, source: &Tiled) -> Vec<Value> {
        let ty = source.ty.with_dims(&matrix(&source.ty));
        let matrices = source.registers.chunks(register_count(&ty, source.layout));
        matrices.map(|registers| self.emit(Op::new(Tpu::RollVectors, registers), &ty)).collect()
    }

    /// For 32-bit elements.
    fn unroll(&mut self, matrix: Value) -> Vec<Value> {
        let (register, count) = (register_type(matrix.ty.elem(), 1), register_count(&matrix.ty, Layout::native(1)));
        self.emit_all(Op::new(Tpu::UnrollVectors, &[matrix]), &register, count)
    }

    /// Dimension `i` of the result is dimension `order[i]` of the source.
    fn permute(&mut self, source: &Tiled, order: &[usize], elem: &plumbline_ir::Type, layout: Layout) -> Tiled {
        let sizes: Vec<i64> = order.iter().map(|&dim| dims(&source.ty)[dim]).collect();
        self.rearrange(source, &source.ty.with_dims(&sizes).with_elem(elem.clone()), layout, |index| {
            index.extend_from_within(..);
            order.iter().enumerate().for_each(|(at, &dim)| index[dim] = index[order.len() + at]);
            index.truncate(order.len());
        })
    }

    pub fn transpose(&mut self, op: &Op, source: &Tiled, layout: Layout) -> Tiled {
        let order: Vec<usize> = list(op, "permutation").into_iter().map(|dim| dim as usize).collect();
        let (last, minor) = (order.len() - 1, order[order.len() - 1]);
        if minor == last {
            return self.permute(source, &order, source.ty.elem(), layout);
        }
        // Bring the dimension that is to be the minor one next to the present one, swap the two, and sort the rest.
        let mut staged: Vec<usize> = (0..last).filter(|&dim| dim != minor).chain([minor, last]).collect();
        let ready = self.permute(source, &staged, &wide(&source.ty), Layout::native(1));
        let (mut sizes, mut registers) = (dims(&ready.ty).to_vec(), Vec::new());
        sizes.swap(last - 1, last);
        staged.swap(last - 1, last);
        for matrix in self.roll(&ready) {
            let op = Op::new(Tpu::Transpose, &[matrix]).with_attr("permutation", Attr::i64s(&[1, 0]));
            let transposed = self.emit(op, &ready.ty.with_dims(&sizes[last - 1..]));
            registers.extend(self.unroll(transposed));
        }
        let rest: Vec<usize> = order.iter().filter_map(|dim| staged.iter().position(|other| other == dim)).collect();
        self.permute(&Tiled { ty: ready.ty.with_dims(&sizes), registers, ..ready }, &rest, source.ty.elem(), layout)
    }

    pub fn matmul(&mut self, op: &Op, operands: &[Tiled]) -> Tiled {
        let [lhs, rhs, acc] = [0, 1, 2].map(|side| self.roll(&operands[side]));
        let (mut product, mut registers) = (op.clone(), Vec::new());
        if DotDims::of(op) == Some(DotDims::batched()) {
            product.attrs.set("dimension_numbers", DotDims::matrices(false, false).attr());
        }
        for ((lhs, rhs), acc) in lhs.into_iter().zip(rhs).zip(acc) {
            product.operands = vec![lhs, rhs, acc.clone()];
            let sum = self.emit(product.clone(), &acc.ty);
            registers.extend(self.unroll(sum));
        }
        operands[2].with(registers)
    }
}
