//! Reductions, and ops that move elements.

use plumbline_ir::dialects::tosa::Tosa::*;
use plumbline_ir::{Attr, Op, Type, Value};

use super::maker::{Input, Maker, whole_numbers};
use crate::builder::Builder;
use crate::constants;
use crate::draw::Draw;
use crate::generator::Result;

impl Maker<'_, '_, '_> {
    pub fn along_axis(&mut self) -> Result<Value> {
        let Input { value, mut sizes, elem, result } = self.input(1..=5)?;
        let axis = self.b.below(sizes.len());
        let mut op = Op::new(self.kind, &[value]).with_attr("axis", Attr::i32(axis as i64));
        if self.kind == Concat {
            for _ in 0..self.b.one_of([1, 1, 1, 2, 3, 0]) {
                sizes[axis] = if self.b.chance(50) { sizes[axis] } else { self.b.within(1..=3) };
                op.operands.push(self.operand(&elem, &sizes)?);
            }
            self.b.shuffle(&mut op.operands);
        }
        self.finish(op, &result)
    }

    /// Pad, slice or tile. Each leaves some dimensions as they are.
    pub fn resized(&mut self) -> Result<Value> {
        let Input { value, sizes, elem, .. } = self.input(1..=5)?;
        let (percent, mut first, mut second) = (self.b.one_of([70, 40, 100, 0]), Vec::new(), Vec::new());
        for size in sizes {
            let changes = i64::from(self.b.chance(percent));
            match self.kind {
                Pad => first.extend([(); 2].map(|()| self.b.within(0..=2 * changes))),
                Tile => first.push(self.b.within(1..=1 + 2 * changes)),
                _ => {
                    let start = self.b.within(0..=(size - 1) * changes);
                    let length = size - start - self.b.within(0..=(size - start - 1) * changes);
                    first.push(start);
                    second.push(if start + length == size && self.wide && self.b.chance(15) { -1 } else { length });
                }
            }
        }
        let mut op = Op::new(self.kind, &[value, self.shape(&first)?]);
        match self.kind {
            Pad => op.operands.push(self.filler(&elem)?),
            Slice => op.operands.push(self.shape(&second)?),
            _ => {}
        }
        self.finish(op, &elem)
    }

    /// A value to pad with.
    pub fn filler(&mut self, elem: &Type) -> Result<Value> {
        let (ty, numbers) = (Type::tensor(&[1], elem.clone()), self.numbers);
        if self.b.chance(40) {
            return self.parameter(elem, &[0]);
        }
        self.supplied(&ty, if self.wide { 75 } else { 100 }, |b| constants::constant(b.u, &ty, numbers, 100))
    }

    pub fn reshape(&mut self) -> Result<Value> {
        let (input, rank) = (self.input(0..=6)?, self.b.one_of([1, 2, 2, 3, 3, 4, 5, 0]));
        self.reshaped(&input.value, rank)
    }

    pub fn transpose(&mut self) -> Result<Value> {
        let Input { value, sizes, elem, .. } = self.input(1..=5)?;
        let mut perms: Vec<i64> = (0..sizes.len() as i64).collect();
        let earlier = self.b.visible(|value| value.ty.rank() == Some(sizes.len()));
        match earlier.iter().rev().find_map(|value| self.b.definition(value)?.ints("perms")) {
            // The inverse of an earlier transpose, with whatever has been done in between.
            Some(earlier) if self.b.chance(50) => perms.sort_by_key(|&dim| earlier[dim as usize]),
            _ => self.b.shuffle(&mut perms),
        }
        self.finish(Op::new(Transpose, &[value]).with_attr("perms", Attr::i32s(&perms)), &elem)
    }

    pub fn indexed(&mut self) -> Result<Value> {
        let Input { value, sizes, elem, .. } = self.input(3..=3)?;
        let (scatters, batch, rows) = (self.kind == Scatter, sizes[0], sizes[1]);
        let count = self.b.within(1..=if scatters { rows } else { 4 });
        let index = if self.wide && self.b.chance(30) { Type::I64 } else { Type::I32 };
        let pick_rows = |b: &mut Builder<'_, '_>| {
            let mut picked: Vec<i64> =
                if scatters { (0..rows).collect() } else { (0..count).map(|_| b.within(0..=rows - 1)).collect() };
            b.shuffle(&mut picked);
            picked.into_iter().take(count as usize)
        };
        let make = |b: &mut Builder<'_, '_>| {
            whole_numbers(&index, &[batch, count], &(0..batch).flat_map(|_| pick_rows(b)).collect::<Vec<_>>())
        };
        let indices =
            self.supplied(&Type::tensor(&[batch, count], index.clone()), self.b.profile.constant_percent, make)?;
        let mut op = Op::new(self.kind, &[value, indices]);
        if scatters {
            op.operands.push(self.operand(&elem, &[batch, count, sizes[2]])?);
        }
        self.finish(op, &elem)
    }
}
