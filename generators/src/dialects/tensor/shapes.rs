//! The choices that tensors and memrefs have in common: slices, groups of dimensions, and sizes given as operands.

use std::ops::Range;

use plumbline_ir::dialects::tensor::shapes::{SLICE_LISTS, Slice, collapsed_dims, reassociation_attr, regrouped};
use plumbline_ir::{Attr, Container, DYNAMIC, Op, OpKind, Type, Value};

use crate::builder::Builder;
use crate::constants::literal_type;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// A list with some entries as constants and the rest as operands.
#[derive(Default)]
pub(crate) struct Mixed {
    pub constants: Vec<i64>,
    pub operands: Vec<Value>,
}

/// A slice of some base.
#[derive(Default)]
pub(crate) struct Cut {
    /// The offsets, sizes and strides.
    pub lists: [Mixed; 3],
    /// Its sizes at run time.
    pub sizes: Vec<i64>,
    /// The dimensions that rank reduction leaves.
    pub kept: Vec<usize>,
}

impl Cut {
    pub fn slice(&self) -> Slice {
        let [offsets, sizes, strides] = self.lists.each_ref().map(|list| list.constants.clone());
        Slice { offsets, sizes, strides }
    }

    pub fn reduce(&self, list: &[i64]) -> Vec<i64> {
        self.kept.iter().map(|&dim| list[dim]).collect()
    }

    /// The op whose operands are `leading`, then the offsets, sizes and strides.
    pub fn op(&self, kind: impl Into<OpKind>, leading: &[Value]) -> Op {
        let lists = self.lists.iter().map(|list| list.operands.as_slice());
        let mut op = Op::grouped(kind, &leading.chunks(1).chain(lists).collect::<Vec<_>>());
        for (list, (_, attr)) in self.lists.iter().zip(SLICE_LISTS) {
            op.attrs.set(attr, Attr::i64s(&list.constants));
        }
        op
    }
}

/// An op of another kind on the slice that `model` names.
pub(crate) fn same_slice(model: &Op, kind: OpKind, leading: &[Value]) -> Op {
    let list = |(group, attr)| Mixed {
        constants: model.ints(attr).unwrap_or_default(),
        operands: model.group(group).to_vec(),
    };
    Cut { lists: SLICE_LISTS.map(list), ..Cut::default() }.op(kind, leading)
}

impl Builder<'_, '_> {
    /// Adds `entry` to a list as a constant or, at times, an operand that lies in `range`.
    pub(crate) fn push_mixed(&mut self, list: &mut Mixed, entry: i64, range: (i64, i64)) -> Result<()> {
        let dynamic = self.chance(self.profile.dynamic_percent + 5);
        if dynamic {
            list.operands.push(self.index_between(range.0, range.1)?);
        }
        list.constants.push(if dynamic { DYNAMIC } else { entry });
        Ok(())
    }

    /// One operand for each of `dims` that is dynamic, with the size that it has at run time.
    pub(crate) fn size_operands(&mut self, dims: &[i64], sizes: &[i64]) -> Result<Vec<Value>> {
        let dynamic = dims.iter().zip(sizes).filter(|&(&dim, _)| dim == DYNAMIC);
        dynamic.map(|(_, &size)| self.index_between(size, size)).collect()
    }

    /// Each of `known`, or at random a dynamic entry in its place. Casts need more of those than most types have.
    pub(crate) fn forget(&mut self, known: &[i64]) -> Vec<i64> {
        let percent = self.one_of([0, 100, 50]);
        known.iter().map(|&entry| if self.chance(percent) { DYNAMIC } else { entry }).collect()
    }

    /// Sizes for a cast of `source`. Mostly they differ from its own: any other cast is folded before a pattern sees it.
    pub(crate) fn restate(&mut self, source: &Value) -> Vec<i64> {
        let sizes = self.sizes(source);
        (0..4).map(|_| self.forget(&sizes)).find(|dims| source.ty.dims() != Some(dims)).unwrap_or(sizes)
    }

    /// A slice that stays inside `base`.
    pub(crate) fn cut(&mut self, base: &Value) -> Result<Cut> {
        // With several sizes of 1, of which only some are dropped, the compiler has to work out which.
        let ambiguous = self.chance(if self.sizes(base).len() > 2 { 50 } else { 20 });
        let (mut cut, dropping) = (Cut::default(), self.one_of([0, 50, 100, 50]));
        let (mut thin, mut drops) = (self.chance(50), self.chance(50));
        let [offsets, sizes, strides] = &mut cut.lists;
        for (dim, whole) in self.sizes(base).into_iter().enumerate() {
            thin ^= self.chance(80);
            let size = match self.below(24) {
                _ if ambiguous && thin => whole.min(1),
                _ if ambiguous => whole,
                0..=8 => whole,
                9..=15 => whole.min(1),
                16..=22 => self.within(whole.min(1)..=whole),
                _ => 0,
            };
            let widest = if size > 1 { (whole - 1) / (size - 1) } else { 3 };
            let stride = if self.chance(if size > 1 { 35 } else { 8 }) { self.within(1..=widest) } else { 1 };
            let last = (whole - 1 - (size - 1).max(0) * stride).max(0);
            if whole == 0 {
                // Verifiers take even a constant 0 to be out of bounds here.
                offsets.operands.push(self.index_between(0, 0)?);
                offsets.constants.push(DYNAMIC);
            } else {
                let offset = if self.chance(60) { self.within(0..=last) } else { 0 };
                self.push_mixed(offsets, offset, (0, last))?;
            }
            self.push_mixed(sizes, size, (size, size))?;
            self.push_mixed(strides, stride, (1, stride))?;
            cut.sizes.push(size);
            let is_unit = sizes.constants[dim] == 1;
            drops = if ambiguous { drops ^ is_unit } else { self.chance(dropping) };
            if !(is_unit && drops) {
                cut.kept.push(dim);
            }
        }
        Ok(cut)
    }

    /// A `collapse_shape` of `source`, with its groups and the result's dimensions.
    pub(crate) fn collapsing(&mut self, kind: OpKind, source: &Value) -> Result<(Op, Vec<Range<usize>>, Vec<i64>)> {
        let dims = source.ty.dims().filter(|dims| !dims.is_empty()).candidate()?;
        let undone = self.definition(source).filter(|op| op.attr("static_output_shape").is_some()).and_then(regrouped);
        let groups = match undone {
            Some(groups) if self.chance(40) => groups,
            _ if dims.iter().all(|&dim| dim == 1) && self.chance(40) => Vec::new(),
            _ => {
                let joined = 1 + self.below(dims.len() - 1);
                let mut ends: Vec<usize> = (1..dims.len()).filter(|&end| end != joined && self.chance(60)).collect();
                ends.push(dims.len());
                [0].iter().chain(&ends).zip(&ends).map(|(&start, &end)| start..end).collect()
            }
        };
        let op = Op::new(kind, std::slice::from_ref(source)).with_attr("reassociation", reassociation_attr(&groups));
        let dims = collapsed_dims(dims, &groups);
        Ok((op, groups, dims))
    }

    /// `count` sizes whose product is `size`.
    pub(crate) fn factors(&mut self, mut size: i64, count: usize) -> Vec<i64> {
        let mut factors = Vec::new();
        for _ in 1..count {
            let divisors: Vec<i64> =
                (1..=if size == 0 { 3 } else { size }).filter(|divisor| size % divisor == 0).collect();
            let factor = self.any_of(&divisors).copied().unwrap_or(1);
            size /= factor;
            factors.push(factor);
        }
        factors.push(size);
        self.shuffle(&mut factors);
        factors
    }

    /// An `expand_shape` of `source`, with its groups and the result's dimensions.
    pub(crate) fn expanding(&mut self, kind: OpKind, source: &Value) -> Result<(Op, Vec<Range<usize>>, Vec<i64>)> {
        let (old, mut groups, mut dims, mut sizes) = (self.sizes(source), Vec::new(), Vec::new(), Vec::new());
        let split = self.below(old.len());
        for (position, (&dim, size)) in
            source.ty.dims().filter(|dims| dims.len() < 5).candidate()?.iter().zip(old).enumerate()
        {
            let count = if position == split { self.one_of([2, 2, 3]) } else { self.one_of([1, 1, 2]) };
            let (factors, open) = (self.factors(size, count), self.below(count));
            for (i, &factor) in factors.iter().enumerate() {
                dims.push(if dim == DYNAMIC && (i == open || self.chance(25)) { DYNAMIC } else { factor });
            }
            groups.push(sizes.len()..sizes.len() + count);
            sizes.extend(factors);
        }
        if groups.is_empty() {
            dims = vec![1; self.one_of([1, 2])];
        }
        let op = Op::new(kind, &[vec![source.clone()], self.size_operands(&dims, &sizes)?].concat())
            .with_attr("reassociation", reassociation_attr(&groups))
            .with_attr("static_output_shape", Attr::i64s(&dims));
        Ok((op, groups, dims))
    }

    /// Emits a `reshape` of `source`.
    pub(crate) fn reshape(&mut self, kind: OpKind, source: Value) -> Result<()> {
        let rank = self.one_of([1, 2, 2, 3]);
        let sizes = self.factors(self.sizes(&source).iter().product(), rank);
        let elem = self.one_of([Type::Index, Type::Index, Type::I32, Type::I64]);
        let ty = if source.ty.is_memref() { Type::memref } else { Type::tensor }(&[rank as i64], elem);
        let shape = self.holding(&ty, &[rank as i64], &sizes)?;
        let result = source.ty.with_dims(&self.blur(&sizes)).modified(|shaped| shaped.layout = None);
        self.emit(Op::new(kind, &[source, shape]), &[result]).map(drop)
    }

    /// A tensor or a memref with these integers in it.
    pub(crate) fn holding(&mut self, ty: &Type, sizes: &[i64], integers: &[i64]) -> Result<Value> {
        let contents = Attr::dense(literal_type(ty, sizes), integers.iter().map(|&integer| integer as u128).collect());
        match ty.container() {
            Some(Container::Tensor) if self.chance(35) => {
                let element = |&integer: &i64| self.int_between(ty.elem(), integer, integer);
                let elements = integers.iter().map(element).collect::<Result<Vec<_>>>()?;
                self.emit_one(Op::new(super::Tensor::FromElements, &elements), ty.clone())
            }
            Some(Container::Tensor) if self.chance(70) => self.constant(contents),
            _ => self.argument_with(ty, |_| contents.clone()),
        }
    }

    /// Emits a `dim` of `source`.
    pub(crate) fn measure(&mut self, kind: OpKind, source: Value) -> Result<()> {
        let last = self.sizes(&source).len() as i64 - 1;
        let dim = self.within(0..=last);
        let index = if self.chance(80) { self.index(dim)? } else { self.index_between(0, last)? };
        self.emit(Op::new(kind, &[source, index]), &[Type::Index]).map(drop)
    }
}
