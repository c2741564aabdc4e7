//! `gather` and `scatter`.

use plumbline_ir::dialects::stablehlo::Stablehlo::*;
use plumbline_ir::dialects::stablehlo::{Indexing, RecordKind};
use plumbline_ir::{Attr, Op, Value};

use super::maker::{Input, Maker};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

impl Maker<'_, '_, '_> {
    /// Dimension numbers for an operand of these sizes, the sizes of a slice, and the indices.
    fn indexing(&mut self, sizes: &[i64]) -> Result<(Indexing, Vec<i64>, Value)> {
        let (order, batched) = (self.permutation(sizes.len()), !self.as_dynamic && self.b.chance(40));
        let (batching, rest) =
            order.split_at(if batched { self.b.within(1..=2).min(sizes.len() as i64 - 1) as usize } else { 0 });
        let map = rest[..self.b.within(1..=rest.len().min(3) as i64) as usize].to_vec();
        let mut collapsed: Vec<i64> =
            rest.iter().copied().filter(|dim| self.b.chance(if map.contains(dim) { 55 } else { 15 })).collect();
        let mut batching = batching.to_vec();
        collapsed.sort_unstable();
        batching.sort_unstable();
        let thin = |dim: i64| collapsed.contains(&dim) || batching.contains(&dim);
        let slice: Vec<i64> =
            (0..).zip(sizes).map(|(dim, &size)| if thin(dim) { 1 } else { self.part_of(size) }).collect();

        let mut shape = self.b.filled_shape(0..=2);
        shape.iter_mut().for_each(|size| *size = (*size).min(4));
        shape.extend(batching.iter().map(|_| 1));
        let (batch_rank, places) = (shape.len(), self.permutation(shape.len()));
        let has_vectors = map.len() != 1 || self.b.chance(60);
        let vector_dim = if has_vectors && self.b.chance(40) { self.b.below(batch_rank + 1) } else { batch_rank };
        batching.iter().zip(&places).for_each(|(&dim, &place)| shape[place as usize] = sizes[dim as usize]);
        if has_vectors {
            shape.insert(vector_dim, map.len() as i64);
        }
        let vector_dim = vector_dim as i64;
        let index_batching =
            places[..batching.len()].iter().map(|&place| place + i64::from(place >= vector_dim)).collect();

        let window_rank = sizes.len() - collapsed.len() - batching.len();
        let mut window = self.permutation(batch_rank + window_rank);
        if self.b.chance(50) {
            window.sort_unstable();
        }
        window.drain(..batch_rank);
        window.sort_unstable();
        let index = self.index_type()?;
        let indices = self.indices(&index, &shape, sizes[map[0] as usize])?;
        Ok((Indexing { window, collapsed, batching, index_batching, map, vector_dim }, slice, indices))
    }

    pub fn gather(&mut self) -> Result<Value> {
        let Input { value, sizes, elem } = self.input(1..=4)?;
        let (numbers, slice, indices) = self.indexing(&sizes)?;
        let op = Op::new(Gather, &[value, indices])
            .with_attr("dimension_numbers", numbers.into_attr(RecordKind::Gather))
            .with_attr("slice_sizes", Attr::i64s(&slice))
            .with_attr("indices_are_sorted", Attr::bool(self.b.chance(8)));
        self.finish(op, &[elem])
    }

    pub fn scatter(&mut self) -> Result<Value> {
        let (inputs, sizes) = self.inputs(1..=4)?;
        let (numbers, slice, indices) = self.indexing(&sizes)?;
        let shape = numbers.shape(&slice, &self.b.sizes(&indices)).candidate()?;
        let updates = inputs.iter().map(|input| self.operand(input.ty.elem(), &shape)).collect::<Result<Vec<_>>>()?;
        let (elems, kinds) = self.monoids(&inputs)?;
        let body = match self.b.below(8) {
            0 | 1 => self.on_elements(&[&elems[..], &elems].concat(), |_, args| Ok(args[args.len() / 2..].to_vec()))?,
            2 => self.on_elements(&[&elems[..], &elems].concat(), |inside, args| inside.mixed(args, &elems))?,
            _ => self.combiner(&elems, &kinds)?,
        };
        let op = Op::new(Scatter, &[inputs, vec![indices], updates].concat())
            .with_attr("scatter_dimension_numbers", numbers.into_attr(RecordKind::Scatter))
            .with_attr("indices_are_sorted", Attr::bool(self.b.chance(8)))
            .with_attr("unique_indices", Attr::bool(self.b.chance(15)));
        self.finish(op.with_region(body), &elems)
    }
}
