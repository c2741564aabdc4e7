//! Loads and stores. Both move the sublanes that hold data, and a store masks off the rest of them.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::{Attr, Op, Type, Value};

use super::{Lowering, Tiled};
use crate::kernel::Result;
use crate::kernel::layout::{Run, positions, register_type, split};
use crate::kernel::memory::Access;

/// Adds the attributes that say which sublanes move.
fn moving(op: Op, access: &Access, cells: &[u128]) -> Op {
    let used = cells.chunks(access.layout.packing as usize).map(|rows| i64::from(rows.iter().any(|&lanes| lanes != 0)));
    let op = op.with_attr("sublane_mask", Attr::List(Type::I1, used.collect()));
    let mut op = op.with_attr("sublane_stride", Attr::i32(access.sublane_stride));
    op.drop_defaults();
    op
}

/// For each row of a register of the window, the lanes that belong to the vector.
fn touched(access: &Access, position: &[i64]) -> Vec<u128> {
    let (leading, [down, across]) = split(&access.strides, 1);
    let skipped = position.iter().zip(leading).any(|(at, stride)| at % stride != 0);
    let lanes = |run: Option<Run>| {
        let run = run.filter(|run| !skipped && run.row % down == 0)?;
        let taken = run.lanes.clone().zip(run.column..).filter(|(_, column)| column % across == 0);
        Some(taken.fold(0, |set, (lane, _)| set | 1 << lane))
    };
    access.layout.runs(&access.window, position).into_iter().map(|run| lanes(run).unwrap_or(0)).collect()
}

impl Lowering<'_> {
    fn address(&mut self, access: &Access, position: &[i64]) -> Vec<Value> {
        let index = |(fixed, moving)| match moving {
            None => self.int(&Type::Index, fixed),
            Some(value) if fixed == 0 => value,
            Some(value) => self.by(Arith::AddI, &value, fixed),
        };
        access.address(position).into_iter().map(index).collect()
    }

    pub fn load(&mut self, op: &Op, ty: &Type) -> Result<Tiled> {
        let access = Access::of(op, &self.constants)?;
        let (layout, mut registers) = (access.layout, Vec::new());
        for position in positions(&layout.grid(&access.window)) {
            let operands = [vec![access.memref.clone()], self.address(&access, &position)].concat();
            let load = moving(Op::new(Tpu::Load, &operands), &access, &touched(&access, &position));
            registers.extend(self.emit_all(load, &register_type(ty.elem(), layout.packing), 1));
        }
        let window = Tiled { ty: access.window.clone(), layout, registers };
        let step = |index: &mut Vec<i64>| index.iter_mut().zip(&access.strides).for_each(|(at, stride)| *at *= stride);
        Ok(if window.ty == *ty { window } else { self.rearrange(&window, ty, layout, step) })
    }

    /// `operands` are the value and, if there is one, the mask.
    pub fn store(&mut self, op: &Op, operands: &[Tiled]) -> Result<()> {
        let access = Access::of(op, &self.constants)?;
        let step = |index: &mut Vec<i64>| index.iter_mut().zip(&access.strides).for_each(|(at, stride)| *at /= stride);
        let stretch = |operand: &Tiled| match access.window.with_elem(operand.ty.elem().clone()) {
            window if window == operand.ty => operand.clone(),
            window => self.rearrange(operand, &window, access.layout, step),
        };
        let operands: Vec<Tiled> = operands.iter().map(stretch).collect();
        for (at, position) in positions(&access.layout.grid(&access.window)).enumerate() {
            let cells = touched(&access, &position);
            if cells.iter().all(|&lanes| lanes == 0) {
                continue;
            }
            let mask = match operands.get(1).map(|mask| &mask.registers[at]) {
                // The mask's own padding is garbage, which only a select gets rid of.
                Some(mask) => {
                    let never = self.int(&mask.ty, 0);
                    Some(self.blend(&cells, mask, &never))
                }
                None => self.mask(&cells),
            };
            let (value, indices) = (&operands[0].registers[at..=at], self.address(&access, &position));
            let store =
                Op::grouped(Tpu::Store, &[value, std::slice::from_ref(&access.memref), &indices, mask.as_slice()]);
            self.push(moving(store, &access, &cells));
        }
        Ok(())
    }
}
