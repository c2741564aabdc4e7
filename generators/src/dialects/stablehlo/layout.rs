//! Ops that make or move elements.

use plumbline_ir::dialects::stablehlo::Stablehlo::*;
use plumbline_ir::{Attr, Op, Type, Value};

use super::maker::{Input, Maker, is_integer};
use crate::constants::Numbers;
use crate::draw::Draw;
use crate::generator::Result;

/// Sets three lists from their entries for each dimension.
fn with_lists(op: Op, names: [&'static str; 3], entries: &[[i64; 3]]) -> Op {
    let list = |part: usize| Attr::i64s(&entries.iter().map(|entry| entry[part]).collect::<Vec<_>>());
    (0..3).fold(op, |op, part| op.with_attr(names[part], list(part)))
}

impl Maker<'_, '_, '_> {
    pub fn iota(&mut self) -> Result<Value> {
        let (elem, sizes) = (self.elem(|elem| *elem != Type::I1)?, self.shape(1..=4));
        let op = Op::new(Iota, &[]).with_attr("iota_dimension", Attr::i64(self.b.below(sizes.len()) as i64));
        self.finish_sized(op, &sizes, &[elem])
    }

    pub fn broadcast(&mut self) -> Result<Value> {
        let Input { value, sizes, elem } = self.input(0..=3)?;
        let mut result: Vec<i64> = (0..sizes.len() + self.b.below(3)).map(|_| self.b.size()).collect();
        let mut dims = self.permutation(result.len())[..sizes.len()].to_vec();
        if self.b.chance(65) {
            dims.sort_unstable();
        }
        for (&size, &dim) in sizes.iter().zip(&dims).filter(|&(&size, _)| size != 1 || self.b.chance(40)) {
            result[dim as usize] = size;
        }
        let mut op = Op::new(BroadcastInDim, &[value]).with_attr("broadcast_dimensions", Attr::i64s(&dims));
        if self.as_dynamic && self.b.chance(50) {
            let keeps = |&dim: &i64| result[dims[dim as usize] as usize] == sizes[dim as usize];
            let (kept, grown): (Vec<i64>, Vec<i64>) = (0..sizes.len() as i64).partition(keeps);
            op.attrs.set("known_expanding_dimensions", Attr::i64s(&grown));
            op.attrs.set("known_nonexpanding_dimensions", Attr::i64s(&kept));
        }
        self.finish_sized(op, &result, &[elem])
    }

    pub fn reshape(&mut self) -> Result<Value> {
        let Input { value, sizes, elem } = self.input(0..=4)?;
        let mut left: i64 = sizes.iter().product();
        let mut result = vec![1; self.b.within(i64::from(left != 1)..=4) as usize];
        while let Some(factor) = (2..=left).find(|factor| left % factor == 0) {
            let dim = self.b.below(result.len());
            result[dim] *= factor;
            left /= factor;
        }
        if left == 0 {
            result.iter_mut().for_each(|size| *size = self.b.size());
            result[0] = 0;
            self.b.shuffle(&mut result);
        }
        self.finish_sized(Op::new(Reshape, &[value]), &result, &[elem])
    }

    pub fn along_dims(&mut self) -> Result<Value> {
        let Input { value, mut sizes, elem } = self.input(1..=4)?;
        let (order, mut op) = (self.permutation(sizes.len()), Op::new(self.kind, &[value]));
        match self.kind {
            Transpose => op.attrs.set("permutation", Attr::i64s(&order)),
            Reverse => op.attrs.set("dimensions", Attr::i64s(&order[self.b.below(order.len() + 1)..])),
            _ => op.attrs.set("dimension", Attr::i64(order[0])),
        }
        if self.kind == GetDimensionSize {
            return self.finish_sized(op, &[], &[Type::I32]);
        }
        if self.kind == Concatenate {
            for _ in 0..self.b.one_of([1, 1, 2, 3, 0]) {
                if self.b.chance(50) {
                    sizes[order[0] as usize] = self.b.size();
                }
                op.operands.push(self.operand(&elem, &sizes)?);
            }
            self.b.shuffle(&mut op.operands);
        }
        self.finish(op, &[elem])
    }

    pub fn pad(&mut self) -> Result<Value> {
        let Input { value, sizes, elem } = self.input(1..=4)?;
        let mut edge = || self.b.one_of([0, 0, 0, 1, 1, 2, 3, -1, -1, -2]);
        let edges: Vec<[i64; 2]> = sizes.iter().map(|_| [edge(), edge()]).collect();
        let paddings: Vec<_> =
            edges.into_iter().map(|[low, high]| [low, high, self.b.one_of([0, 0, 0, 1, 2])]).collect();
        let op = Op::new(Pad, &[value, self.operand(&elem, &[])?]);
        self.finish(with_lists(op, ["edge_padding_low", "edge_padding_high", "interior_padding"], &paddings), &[elem])
    }

    /// The size of a part of something of this size. It is often the whole, and rarely nothing.
    pub fn part_of(&mut self, size: i64) -> i64 {
        match self.b.below(16) {
            0..=5 => size,
            15 => self.b.within(0..=size),
            _ => self.b.within(size.min(1)..=size),
        }
    }

    pub fn slice(&mut self) -> Result<Value> {
        let Input { value, sizes, elem } = self.input(1..=4)?;
        let range = |&size: &i64| {
            let length = self.part_of(size);
            let start = self.b.within(0..=size - length);
            [start, start + length, self.b.one_of([1, 1, 1, 2, 2, 3])]
        };
        let ranges: Vec<_> = sizes.iter().map(range).collect();
        self.finish(
            with_lists(Op::new(Slice, &[value]), ["start_indices", "limit_indices", "strides"], &ranges),
            &[elem],
        )
    }

    /// Indices into a dimension of about this size. Some lie outside it.
    pub fn indices(&mut self, elem: &Type, sizes: &[i64], size: i64) -> Result<Value> {
        match self.b.below(8) {
            0..=2 => self.fresh(elem, sizes, Numbers::Between(0, size - 1)),
            3..=5 => self.fresh(elem, sizes, Numbers::Between(-2, size + 1)),
            _ => self.operand(elem, sizes),
        }
    }

    pub fn index_type(&mut self) -> Result<Type> {
        if self.b.chance(50) { Ok(Type::I32) } else { self.elem(|elem| is_integer(elem) && elem.width() >= Some(8)) }
    }

    pub fn dynamic_slice(&mut self) -> Result<Value> {
        let Input { value, sizes, elem } = self.input(1..=4)?;
        let (slice, index): (Vec<i64>, _) =
            (sizes.iter().map(|&size| self.part_of(size)).collect(), self.index_type()?);
        let mut op = match self.kind {
            DynamicSlice => Op::new(self.kind, &[value]).with_attr("slice_sizes", Attr::i64s(&slice)),
            _ => Op::new(self.kind, &[value, self.operand(&elem, &slice)?]),
        };
        for size in sizes {
            op.operands.push(self.indices(&index, &[], size)?);
        }
        self.finish(op, &[elem])
    }
}
