//! `dot_general` and `convolution`.

use plumbline_ir::dialects::stablehlo::Stablehlo::*;
use plumbline_ir::dialects::stablehlo::{Record, RecordKind, padding, precision};
use plumbline_ir::{Attr, Op, Type, Value};

use super::maker::{Input, Maker};
use crate::draw::Draw;
use crate::generator::Result;

const ALGORITHM: &str = "lhs_precision_type = f32, rhs_precision_type = f32, accumulation_type = f32, \
    lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false";

/// The sizes, each moved to its place in `layout`.
fn arranged(sizes: &[i64], layout: &[i64]) -> Vec<i64> {
    let mut arranged = sizes.to_vec();
    layout.iter().zip(sizes).for_each(|(&dim, &size)| arranged[dim as usize] = size);
    arranged
}

impl Maker<'_, '_, '_> {
    fn finish_product(&mut self, mut op: Op, elem: &Type) -> Result<Value> {
        if self.b.chance(40) {
            let precisions = [(); 2].map(|()| self.b.one_of(["DEFAULT", "DEFAULT", "HIGH", "HIGHEST"]));
            op.attrs.set("precision_config", Attr::array(precisions.into_iter().filter_map(precision)));
        }
        let result = self.promoted(elem, 25)?;
        self.finish(op, &[result])
    }

    /// A layout of this rank: as it comes, or shuffled.
    fn layout(&mut self, rank: usize) -> Vec<i64> {
        if self.b.chance(60) { self.permutation(rank) } else { (0..rank as i64).collect() }
    }

    pub fn dot_general(&mut self) -> Result<Value> {
        let Input { value, sizes, elem } = self.input(1..=4)?;
        let contracted = self.b.one_of([1, 1, 1, 1, 2, 0]).min(sizes.len());
        let batched = self.b.one_of([0, 0, 1, 1, 2]).min(sizes.len() - contracted);
        let (shared, lhs) = (batched + contracted, self.permutation(sizes.len()));
        let mut other: Vec<i64> = lhs[..shared].iter().map(|&dim| sizes[dim as usize]).collect();
        let free = self.b.one_of([1, 1, 0, 2]);
        other.extend(self.b.filled_shape(free..=free));
        let rhs = self.layout(other.len());
        let mut sides = [(value, lhs), (self.operand(&elem, &arranged(&other, &rhs))?, rhs)];
        self.b.shuffle(&mut sides);
        let [(a, lhs), (b, rhs)] = sides;
        let fields =
            [&lhs[..batched], &rhs[..batched], &lhs[batched..shared], &rhs[batched..shared]].map(<[i64]>::to_vec);
        let numbers = Record { kind: RecordKind::Dot, fields: fields.into() }.to_attr();
        let mut op = Op::new(DotGeneral, &[a, b]).with_attr("dot_dimension_numbers", numbers);
        if elem == Type::F32 && self.b.chance(self.b.profile.flag_percent * 5) {
            op.attrs.set("algorithm", Attr::dialect("stablehlo.dot_algorithm", ALGORITHM));
        }
        self.finish_product(op, &elem)
    }

    /// Half of the time, sets a list with one of these choices for each of `count` dimensions.
    pub fn maybe_list(&mut self, op: &mut Op, name: &'static str, count: usize, choices: [i64; 4]) {
        if self.b.chance(50) {
            op.attrs.set(name, Attr::i64s(&(0..count).map(|_| self.b.one_of(choices)).collect::<Vec<_>>()));
        }
    }

    /// The strides and padding of a window.
    pub fn sliding(&mut self, op: &mut Op, count: usize, paddings: [i64; 8]) {
        self.maybe_list(op, "window_strides", count, [1, 1, 2, 3]);
        if self.as_dynamic || self.b.chance(60) {
            op.attrs.set("padding", padding(&(0..2 * count).map(|_| self.b.one_of(paddings)).collect::<Vec<_>>()));
        }
    }

    pub fn convolution(&mut self) -> Result<Value> {
        let rank = self.b.one_of([3, 4, 4, 3, 4, 5, 2]);
        let Input { value, sizes, elem } = self.input(rank..=rank)?;
        let [input, kernel, output] = [(); 3].map(|()| self.layout(sizes.len()));
        let size = |part: usize| sizes[input[part] as usize];
        let grouped = self.b.one_of([1, 1, 0]);
        let divisors: Vec<i64> = (1..=4).filter(|count| size(grouped) % count == 0).collect();
        let mut groups = [1, 1];
        groups[grouped] = self.b.any_of(&divisors).copied().unwrap_or(1);
        let mut weights = vec![size(1) / groups[1], groups[grouped] * self.b.within(1..=3)];
        weights.extend((2..sizes.len()).map(|part| self.b.within(1..=size(part).clamp(1, 3))));
        let fields =
            [&input, &kernel, &output].into_iter().flat_map(|dims| [vec![dims[0]], vec![dims[1]], dims[2..].to_vec()]);
        let mut op = Op::new(Convolution, &[value, self.operand(&elem, &arranged(&weights, &kernel))?])
            .with_attr("dimension_numbers", Record { kind: RecordKind::Conv, fields: fields.collect() }.to_attr())
            .with_attr("batch_group_count", Attr::i64(groups[0]))
            .with_attr("feature_group_count", Attr::i64(groups[1]));
        let spatial = sizes.len() - 2;
        self.sliding(&mut op, spatial, [0, 0, 0, 1, 1, 1, 2, -1]);
        self.maybe_list(&mut op, "lhs_dilation", spatial, [1, 1, 2, 3]);
        self.maybe_list(&mut op, "rhs_dilation", spatial, [1, 1, 1, 2]);
        if self.b.chance(20) {
            op.attrs.set("window_reversal", Attr::List(Type::I1, (0..spatial).map(|_| self.b.within(0..=1)).collect()));
        }
        self.finish_product(op, &elem)
    }
}
