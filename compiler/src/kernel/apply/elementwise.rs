//! Ops that compute each element on its own: splats, iotas, arithmetic and casts.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::{Attr, Op, Type, Value};

use super::emit::wide;
use super::{Lowering, Tiled, register_count};
use crate::kernel::layout::{Layout, dims, is_mask, positions, register_type};
use crate::kernel::list;

fn divides(op: &Op) -> bool {
    use Arith::*;
    [DivSI, DivUI, CeilDivSI, CeilDivUI, FloorDivSI, RemSI, RemUI].into_iter().any(|kind| op.is(kind))
}

impl Lowering<'_> {
    pub fn map(&mut self, source: &Tiled, mut each: impl FnMut(&mut Self, &Value) -> Value) -> Tiled {
        source.with(source.registers.iter().map(|register| each(self, register)).collect())
    }

    /// A constant, or a broadcast scalar.
    pub fn splat(&mut self, op: &Op, ty: &Type, layout: Layout) -> Tiled {
        let register = register_type(ty.elem(), layout.packing);
        let register = match op.constant().and_then(Attr::bits) {
            Some(bits) => self.bits(&register, bits[0]),
            None => self.emit(op.clone(), &register),
        };
        Tiled { ty: ty.clone(), layout, registers: vec![register; register_count(ty, layout)] }
    }

    pub fn iota(&mut self, op: &Op, ty: &Type, layout: Layout) -> Tiled {
        let (counted, register) = (layout.repacked(1), register_type(&Type::I32, 1));
        let grid = counted.grid(ty);
        let along = list(op, "dimensions")[0] as usize + grid.len() - dims(ty).len();
        let (first, step) = match (along + 2).checked_sub(grid.len()) {
            Some(axis) => {
                let op = Op::new(Tpu::Iota, &[]).with_attr("dimensions", Attr::i32s(&[axis as i64]));
                (self.emit(op, &register), counted.span()[axis])
            }
            None => (self.int(&register, 0), 1),
        };
        let registers = positions(&grid).map(|position| self.by(Arith::AddI, &first, position[along] * step)).collect();
        self.convert(&Tiled { ty: ty.with_elem(Type::I32), layout: counted, registers }, ty.elem(), layout)
    }

    pub fn elementwise(&mut self, op: &Op, operands: &[Tiled], ty: &Type, layout: Layout) -> Tiled {
        let (register, mut registers) = (register_type(ty.elem(), layout.packing), Vec::new());
        for (at, position) in positions(&layout.grid(ty)).enumerate() {
            let mut each = op.clone();
            let vectors = each.operands.iter_mut().filter(|operand| operand.ty.is_vector());
            vectors.zip(operands).for_each(|(operand, tiled)| *operand = tiled.registers[at].clone());
            if divides(op) {
                // The padding of a divisor could be zero.
                let one = self.int(&register, 1);
                each.operands[1] = self.blend(&layout.cells(ty, &position), &each.operands[1], &one);
            }
            registers.push(self.emit(each, &register));
        }
        Tiled { ty: ty.clone(), layout, registers }
    }

    /// A cast to another width goes through 32 bits: unpacking extends, and packing truncates or rounds.
    pub fn cast(&mut self, kind: Arith, source: &Tiled, ty: &Type, layout: Layout) -> Tiled {
        let unsigned = matches!(kind, Arith::ExtUI | Arith::UIToFP);
        let unpacked = self.convert(source, &wide(&source.ty), layout.repacked(1));
        let cast = self.map(&unpacked, |lowering, register| {
            let extended = match source.ty.width() {
                _ if is_mask(&source.ty) && !unsigned => lowering.by(Arith::MulI, register, -1),
                Some(width @ (8 | 16)) if unsigned => lowering.by(Arith::AndI, register, (1 << width) - 1),
                _ => register.clone(),
            };
            let to = register_type(&wide(ty), 1);
            if extended.ty == to { extended } else { lowering.turn(kind, &extended, &to) }
        });
        self.convert(&cast, ty.elem(), layout)
    }

    /// With no offsets, the rows that make up one wider element already share a word.
    pub fn bitcast(&mut self, source: &Tiled, ty: &Type, layout: Layout) -> Tiled {
        let to = register_type(ty.elem(), layout.packing);
        let registers = source.registers.iter().map(|register| self.turn(Tpu::BitcastVreg, register, &to)).collect();
        Tiled { ty: ty.clone(), layout, registers }
    }
}
