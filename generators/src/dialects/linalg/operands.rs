//! Operands that fit a loop nest.

use plumbline_ir::affine::{AffineExpr, AffineMap};
use plumbline_ir::dialects::linalg::{Linalg, Nest, implicit_body};
use plumbline_ir::dialects::tensor::Tensor;
use plumbline_ir::{DYNAMIC, Op, Type, Value};

use crate::builder::Builder;
use crate::constants::Numbers;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// The most points in one nest.
const MOST_POINTS: i64 = 160;

/// What an op works on: tensors or memrefs, and perhaps an earlier value that it should carry on from.
pub(super) struct Site {
    memrefs: bool,
    pub seed: Option<Value>,
    pub numbers: Numbers,
}

/// The trip count of each loop, and how types show it.
pub(super) struct Loops {
    pub counts: Vec<i64>,
    shown: Vec<i64>,
}

fn is_array(value: &Value) -> bool {
    let signless = matches!(value.ty.elem(), Type::Int(_, plumbline_ir::Sign::Signless) | Type::Float(_) | Type::Index);
    (value.ty.is_tensor() || value.ty.is_memref()) && value.ty.rank().is_some() && signless
}

impl Site {
    pub fn draw(b: &mut Builder<'_, '_>) -> Site {
        let seed = b.pick(|_, value| is_array(value));
        let memrefs = seed.as_ref().map_or_else(|| b.chance(30), |seed| seed.ty.is_memref());
        Site { memrefs, seed: b.sometimes(80, seed), numbers: b.profile.numbers }
    }

    pub fn of_tensors(b: &mut Builder<'_, '_>) -> Site {
        let seed = b.pick(|_, value| is_array(value) && value.ty.is_tensor());
        Site { memrefs: false, seed: b.sometimes(70, seed), numbers: b.profile.numbers }
    }

    /// The rank of the seed, or any.
    pub fn rank(&self, b: &mut Builder<'_, '_>) -> usize {
        self.seed.as_ref().and_then(|seed| seed.ty.rank()).unwrap_or_else(|| b.one_of([2, 1, 2, 1, 3, 3, 0]))
    }

    /// The element type of the seed if it passes `test`, or any that does.
    pub fn elem(&self, b: &mut Builder<'_, '_>, test: impl Fn(&Type) -> bool) -> Result<Type> {
        let fits = |elem: &Type| {
            is_array(&Value { id: plumbline_ir::ValueId(0), ty: Type::tensor(&[], elem.clone()) }) && test(elem)
        };
        self.seed.as_ref().map(|seed| seed.ty.elem().clone()).filter(fits).map_or_else(|| b.elem_such(fits), Ok)
    }

    /// Trip counts, such that the first operand can be the seed.
    pub fn loops(&self, b: &mut Builder<'_, '_>, nest: &Nest) -> Loops {
        let plain = nest.maps.iter().flat_map(|map| &map.results).all(|expr| expr.as_dim().is_some());
        let mut counts: Vec<i64> = nest.reduces.iter().map(|_| b.size().max(i64::from(!plain))).collect();
        while counts.iter().map(|&count| count.max(1)).product::<i64>() > MOST_POINTS {
            let i = b.below(counts.len());
            let i = if counts[i] > 2 { i } else { (0..counts.len()).max_by_key(|&i| counts[i]).unwrap_or(i) };
            counts[i] = (counts[i] + 1) / 2;
        }
        let mut shown = b.blur(&counts);
        let first = nest.maps.first().map_or(&[][..], |map| &map.results);
        if let Some(seed) = self.seed.as_ref().filter(|seed| plain && seed.ty.rank() == Some(first.len())) {
            for ((expr, size), &dim) in first.iter().zip(b.sizes(seed)).zip(seed.ty.dims().unwrap_or_default()) {
                expr.as_dim().into_iter().for_each(|i| (counts[i], shown[i]) = (size, dim));
            }
        }
        Loops { counts, shown }
    }

    fn fits(&self, b: &Builder<'_, '_>, value: &Value, dims: &[i64], sizes: &[i64], elem: &Type) -> bool {
        let alike = is_array(value) && value.ty.is_memref() == self.memrefs && value.ty.elem() == elem;
        alike && value.ty.dims() == Some(dims) && b.sizes(value) == sizes
    }

    fn ty(&self, b: &mut Builder<'_, '_>, dims: &[i64], elem: &Type) -> Type {
        if self.memrefs { Type::memref(dims, elem.clone()) } else { b.tensor_type(&[], elem.clone()).with_dims(dims) }
    }

    pub fn input(&self, b: &mut Builder<'_, '_>, dims: &[i64], sizes: &[i64], elem: &Type) -> Result<Value> {
        let old = b.pick(|b, value| self.fits(b, value, dims, sizes, elem));
        if let Some(old) = old.filter(|old| b.chance(if b.is_argument(old) { 25 } else { 85 })) {
            return Ok(old);
        }
        let ty = self.ty(b, dims, elem);
        if !self.memrefs && b.chance(6) { filled(b, &ty, sizes) } else { b.fresh_sized(&ty, sizes, self.numbers) }
    }

    /// A destination. One that is `read` has contents.
    pub fn output(
        &self,
        b: &mut Builder<'_, '_>,
        dims: &[i64],
        sizes: &[i64],
        elem: &Type,
        read: bool,
    ) -> Result<Value> {
        let ty = self.ty(b, dims, elem);
        match b.below(10) {
            0..=2 if !self.memrefs && read => filled(b, &ty, sizes),
            0..=5 if !self.memrefs && !read => empty(b, &ty, sizes),
            0..=6 => b.fresh_sized(&ty, sizes, self.numbers),
            _ => self.input(b, dims, sizes, elem),
        }
    }

    /// The operands of a nest with these element types. Those from `first_output` on are destinations.
    pub fn operands(
        &self,
        b: &mut Builder<'_, '_>,
        nest: &Nest,
        elems: &[Type],
        first_output: usize,
        read: bool,
    ) -> Result<Vec<Value>> {
        let loops = self.loops(b, nest);
        let operand = |(i, (map, elem)): (usize, (&AffineMap, &Type))| {
            let (dims, sizes) = loops.shape(b, map)?;
            if i < first_output {
                self.input(b, &dims, &sizes, elem)
            } else {
                self.output(b, &dims, &sizes, elem, read)
            }
        };
        nest.maps.iter().zip(elems).enumerate().map(operand).collect()
    }
}

impl Loops {
    /// The dimensions and run-time sizes of an operand that `map` indexes. Its expressions grow with each loop.
    fn shape(&self, b: &mut Builder<'_, '_>, map: &AffineMap) -> Result<(Vec<i64>, Vec<i64>)> {
        let last: Vec<i64> = self.counts.iter().map(|count| count - 1).collect();
        let extent = |expr: &AffineExpr| match expr.as_dim() {
            Some(dim) => Ok((self.shown[dim], self.counts[dim])),
            None => {
                let farthest = expr.eval(&last, &[]).max(expr.eval(&vec![0; last.len()], &[])).candidate()?;
                let size = farthest + 1 + i64::from(b.chance(20));
                Ok((b.blur(&[size])[0], size))
            }
        };
        let (dims, sizes): (Vec<i64>, Vec<i64>) = map.results.iter().map(extent).collect::<Result<_>>()?;
        (sizes.iter().product::<i64>() <= 4 * MOST_POINTS).then_some((dims, sizes)).candidate()
    }
}

fn empty(b: &mut Builder<'_, '_>, ty: &Type, sizes: &[i64]) -> Result<Value> {
    let open = ty.dims().candidate()?.iter().zip(sizes).filter(|&(&dim, _)| dim == DYNAMIC);
    let sizes = open.map(|(_, &size)| b.index_between(size, size)).collect::<Result<Vec<_>>>()?;
    let tensor = b.emit_one(Op::new(Tensor::Empty, &sizes), ty.clone())?;
    b.retire(&tensor);
    Ok(tensor)
}

fn filled(b: &mut Builder<'_, '_>, ty: &Type, sizes: &[i64]) -> Result<Value> {
    let numbers = b.one_of([Numbers::Between(0, 0), Numbers::Small]);
    let op = Op::grouped(Linalg::Fill, &[&[b.fresh_sized(ty.elem(), &[], numbers)?], &[empty(b, ty, sizes)?]]);
    let body = implicit_body(&op, &mut |ty| b.module.new_value(ty)).candidate()?;
    b.emit_one(op.with_region(body), ty.clone())
}

/// Emits a structured op, with the results that its outputs call for.
pub(super) fn emit(b: &mut Builder<'_, '_>, op: Op) -> Result<()> {
    let results: Vec<Type> =
        op.group("outputs").iter().map(|output| output.ty.clone()).filter(Type::is_tensor).collect();
    b.emit(op, &results).map(drop)
}
