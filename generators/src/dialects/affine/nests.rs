//! Loop nests over a few shared buffers. Neighbouring nests mostly agree in their bounds and indices, so that passes
//! find something to fuse, forward and tile.

use plumbline_ir::affine::AffineOperator::{Add, Mul};
use plumbline_ir::affine::{AffineExpr, AffineMap, IntegerSet};
use plumbline_ir::dialects::affine::Affine;
use plumbline_ir::dialects::memref::{ATOMIC_KINDS, MemRef};
use plumbline_ir::{Attr, Block, Op, OpKind, Region, Type, Value, types_of};

use super::exprs::{Inputs, with};
use super::mix;
use crate::builder::{Builder, Sample};
use crate::constants::Numbers;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

#[derive(Clone)]
pub(super) struct Context {
    /// Its dimensions are the induction variables around, outermost first, and values computed from them.
    inputs: Inputs,
    /// The positions of the induction variables among those.
    loops: Vec<usize>,
    buffers: Vec<Value>,
    /// The usual trip count at each depth.
    extents: [i64; 3],
    elem: Type,
    /// Values for the next store or yield to depend on.
    loose: Vec<Value>,
}

/// The lower bounds, the upper bounds and the step of one loop.
type Bounds = (Vec<AffineExpr>, Vec<AffineExpr>, i64);

/// A few nests in a row. The first may fill a temporary for the others.
pub(super) fn sequence(b: &mut Builder<'_, '_>, _: OpKind) -> Result<()> {
    let mut context = Context::draw(b)?;
    let depth = b.one_of([1, 2, 1, 2, 2, 3]).min(3 - b.depth().min(2));
    let temporary = if b.depth() == 0 && b.chance(35) { Some(context.temporary(b, depth.min(2))?) } else { None };
    context.for_loop(b, depth)?;
    for _ in 0..b.one_of([0, 1, 0, 1, 2]) {
        let depth = if b.chance(75) { depth } else { 1 };
        _ = b.attempt(|b| context.clone().for_loop(b, depth));
    }
    if let Some(buffer) = temporary
        && b.chance(60)
    {
        b.retire(&buffer);
    }
    Ok(())
}

fn constant(value: i64) -> Vec<AffineExpr> {
    vec![AffineExpr::Constant(value)]
}

impl Context {
    pub fn draw(b: &mut Builder<'_, '_>) -> Result<Context> {
        let usable = |b: &Builder<'_, '_>, value: &Value| {
            let arithmetic = !matches!(value.ty.elem(), Type::Int(_, sign) if *sign != plumbline_ir::Sign::Signless);
            value.ty.is_memref()
                && value.ty.rank().is_some()
                && value.ty.elem().is_scalar()
                && arithmetic
                && !b.sizes(value).contains(&0)
        };
        let elem = b.pick(usable).map_or_else(|| b.elem(), |buffer| buffer.ty.elem().clone());
        let extents =
            [b.size().max(1) + b.one_of([0, 1, 2]), b.size().clamp(1, 4) + b.one_of([0, 1]), b.size().clamp(1, 3)];
        let mut buffers = Vec::new();
        for _ in 0..b.one_of([2, 1, 2, 3]) {
            buffers.push(match b.pick(usable).filter(|old| !buffers.contains(old) && b.chance(60)) {
                Some(old) => old,
                None => {
                    let spare = b.one_of([0, 0, 1, 2]);
                    let sizes: Vec<i64> =
                        extents[..b.one_of([1, 2, 1, 2, 1, 0])].iter().map(|extent| extent + spare).collect();
                    let numbers = if elem.float().is_some() { Numbers::Small } else { b.profile.numbers };
                    let ty = Type::memref(&b.blur(&sizes), elem.clone());
                    b.fresh_sized(&ty, &sizes, numbers)?
                }
            });
        }
        Ok(Context { inputs: Inputs::default(), loops: Vec::new(), buffers, extents, elem, loose: Vec::new() })
    }

    /// A new buffer, and a nest that writes all of it.
    fn temporary(&mut self, b: &mut Builder<'_, '_>, rank: usize) -> Result<Value> {
        let op = Op::grouped(b.one_of([MemRef::Alloc, MemRef::Alloca]), &[&[], &[]]);
        let buffer = b.emit_one(op, Type::memref(&self.extents[..rank], self.elem.clone()))?;
        self.clone().fill(b, &buffer)?;
        self.buffers.extend([buffer.clone(), buffer.clone()]);
        Ok(buffer)
    }

    fn fill(&mut self, b: &mut Builder<'_, '_>, buffer: &Value) -> Result<()> {
        if let Some(&size) = b.sizes(buffer).get(self.loops.len()) {
            return self.emit_loop(b, (constant(0), constant(size), 1), &[], |inner, b| inner.fill(b, buffer));
        }
        let value = self.computed(b, &self.elem.clone())?;
        let index = self.loops.iter().map(|&dim| AffineExpr::Dim(dim)).collect();
        self.access(b, Affine::Store, &[value, buffer.clone()], index, &[]).map(drop)
    }

    fn bounds(&mut self, b: &mut Builder<'_, '_>) -> Result<Bounds> {
        let extent = self.extents[self.loops.len().min(2)];
        let outer = self.loops.last().map(|&dim| AffineExpr::Dim(dim));
        let (mut lower, mut upper) = (constant(0), constant(extent));
        match (b.below(20), outer) {
            (0..=9, _) => return Ok((lower, upper, 1)),
            (10..=12, _) => upper = vec![self.inputs.symbol(b, 0..=extent)?],
            (13, _) => upper.push(self.inputs.symbol(b, -2..=extent + 2)?),
            (14, _) => lower.insert(0, self.inputs.symbol(b, -2..=3)?),
            (15, Some(outer)) => upper = vec![with(outer, Add, b.one_of([0, 1, 2]))],
            (16, Some(outer)) => (upper, lower) = ([upper, vec![with(outer.clone(), Add, 2)]].concat(), vec![outer]),
            (17, _) => upper = constant(b.one_of([0, 1, 1, -1])),
            _ => {
                lower =
                    if b.chance(30) { vec![self.inputs.symbol(b, 0..=2)?] } else { constant(b.one_of([1, 2, -2, 0])) }
            }
        }
        Ok((lower, upper, b.one_of([1, 1, 1, 2, 2, 3])))
    }

    /// Notes an induction variable. Its range has a value even if the loop never runs.
    fn enter(&mut self, variable: &Value, (lower, upper, _): &Bounds) {
        let low = lower.iter().map(|bound| *self.inputs.range(bound).start()).max().unwrap_or(0);
        let high = upper.iter().map(|bound| self.inputs.range(bound).end() - 1).min().unwrap_or(0);
        self.loops.push(self.inputs.dims.len());
        self.inputs.dims.push((variable.clone(), low..=high.max(low)));
    }

    fn first_iteration(&self, (lower, ..): &Bounds) -> Sample {
        Sample::index(lower.iter().map(|bound| *self.inputs.range(bound).start()).max().unwrap_or(0))
    }

    /// Ends a block with values like these.
    fn finish(&mut self, b: &mut Builder<'_, '_>, like: &[Value]) -> Result<Op> {
        let yielded = like.iter().map(|like| self.computed(b, &like.ty)).collect::<Result<Vec<_>>>()?;
        Ok(Op::new(Affine::Yield, &yielded))
    }

    fn emit_loop(
        &mut self,
        b: &mut Builder<'_, '_>,
        bounds: Bounds,
        inits: &[Value],
        fill: impl FnOnce(&mut Context, &mut Builder<'_, '_>) -> Result<()>,
    ) -> Result<()> {
        let body = b.block(&[vec![self.first_iteration(&bounds)], b.samples(inits)].concat(), |b, args| {
            let mut inner = Context { loose: Vec::new(), ..self.clone() };
            inner.enter(&args[0], &bounds);
            fill(&mut inner, b)?;
            let mut next = Vec::new();
            for carried in &args[1..] {
                next.push(match b.below(8) {
                    0 => b.value(&carried.ty)?,
                    _ => {
                        let term = inner.computed(b, &carried.ty)?;
                        mix(b, &[carried.clone(), term], &carried.ty)?
                    }
                });
            }
            Ok(Op::new(Affine::Yield, &next))
        })?;
        let (lower, upper) = (self.inputs.map(bounds.0), self.inputs.map(bounds.1));
        let op = Op::grouped(Affine::For, &[&lower.1, &upper.1, inits])
            .with_attr("lowerBoundMap", lower.0.into())
            .with_attr("upperBoundMap", upper.0.into())
            .with_attr("step", Attr::index(bounds.2));
        b.emit(op.with_region(body), &types_of(inits)).map(|results| self.loose.extend(results))
    }

    fn for_loop(&mut self, b: &mut Builder<'_, '_>, depth: usize) -> Result<()> {
        let bounds = self.bounds(b)?;
        let inits = (0..b.one_of([0, 0, 0, 0, 0, 1, 1, 2])).map(|_| b.value(&self.elem)).collect::<Result<Vec<_>>>()?;
        self.emit_loop(b, bounds, &inits, |inner, b| {
            if depth > 1 {
                if b.chance(20) {
                    inner.statements(b);
                }
                inner.for_loop(b, depth - 1)?;
            }
            if inits.is_empty() && (depth == 1 || !inner.loose.is_empty()) || b.chance(15) {
                inner.statements(b);
            }
            Ok(())
        })
    }

    /// A few statements, the last of which stores.
    fn statements(&mut self, b: &mut Builder<'_, '_>) {
        use Affine::*;
        for _ in 0..b.one_of([0, 0, 0, 1, 1, 2]) {
            let kind = b.one_of([Store, Store, Store, Load, Load, If, If, Apply, Apply, Min, Max, VectorStore, For]);
            let mut changed = self.clone();
            if b.attempt(|b| changed.statement(b, kind)).is_ok() {
                *self = changed;
            }
        }
        if b.chance(6) {
            b.body();
        }
        // What does not change from one iteration to the next is what passes hoist, sink and forward.
        let mut last = if b.chance(20) { self.without_innermost() } else { self.clone() };
        _ = b.attempt(|b| last.statement(b, Store));
        self.loose.clear();
    }

    /// The same place, for statements that do not depend on the innermost induction variable.
    fn without_innermost(&self) -> Context {
        let mut outer = self.clone();
        if let Some(dim) = outer.loops.pop() {
            outer.inputs.dims.truncate(dim);
        }
        outer
    }

    pub fn statement(&mut self, b: &mut Builder<'_, '_>, kind: Affine) -> Result<()> {
        let buffer = b.any_of(&self.buffers).candidate()?.clone();
        match kind {
            Affine::For => self.for_loop(b, 1),
            Affine::Parallel => self.parallel(b),
            Affine::If => self.conditional(b),
            Affine::Load => self.load(b, &buffer).map(|value| self.loose.push(value)),
            Affine::Store => {
                let value = self.computed(b, buffer.ty.elem())?;
                let index = self.index(b, &buffer, 1)?;
                self.access(b, kind, &[value, buffer], index, &[]).map(drop)
            }
            Affine::VectorLoad | Affine::VectorStore => {
                // Vectors of elements narrower than a byte are packed, and memrefs of them are not.
                if !buffer.ty.width().is_some_and(|width| width.is_power_of_two() && width >= 8) {
                    return Err(crate::NoCandidate);
                }
                let length = b.within(1..=*b.sizes(&buffer).last().candidate()?);
                let (ty, index) = (Type::vector(&[length], buffer.ty.elem().clone()), self.index(b, &buffer, length)?);
                let mut value = self.access(
                    b,
                    Affine::VectorLoad,
                    std::slice::from_ref(&buffer),
                    index,
                    std::slice::from_ref(&ty),
                )?;
                if kind == Affine::VectorStore {
                    value = vec![if b.chance(50) { b.value(&ty)? } else { value.remove(0) }, buffer.clone()];
                    let index = self.index(b, &buffer, length)?;
                    self.access(b, kind, &value, index, &[])?;
                }
                Ok(())
            }
            _ => {
                let (value, range) = self.inputs.compute(b, kind.into())?;
                self.loose.push(value.clone());
                self.inputs.dims.extend((kind == Affine::Apply).then_some((value, range)));
                Ok(())
            }
        }
    }

    /// Indices into a buffer, with room for `length` elements along its last dimension.
    fn index(&mut self, b: &mut Builder<'_, '_>, buffer: &Value, length: i64) -> Result<Vec<AffineExpr>> {
        let mut sizes = b.sizes(buffer);
        sizes.last_mut().into_iter().for_each(|last| *last -= length - 1);
        let first = if b.chance(80) { 0 } else { b.below(self.loops.len()) };
        let index = |(i, size): (usize, i64)| {
            let usual = match self.loops.get((first + i) % self.loops.len().max(sizes.len())) {
                Some(&dim) => AffineExpr::Dim(dim),
                None if b.chance(25) => self.inputs.symbol(b, 0..=size - 1)?,
                None => AffineExpr::Constant(b.within(0..=1.min(size - 1))),
            };
            Ok(self.inputs.index(b, usual, size))
        };
        sizes.iter().copied().enumerate().map(index).collect()
    }

    fn access(
        &self,
        b: &mut Builder<'_, '_>,
        kind: Affine,
        first: &[Value],
        index: Vec<AffineExpr>,
        results: &[Type],
    ) -> Result<Vec<Value>> {
        let (map, operands) = self.inputs.map(index);
        b.emit(Op::new(kind, &[first, &operands].concat()).with_attr("map", map.into()), results)
    }

    fn load(&mut self, b: &mut Builder<'_, '_>, buffer: &Value) -> Result<Value> {
        let index = self.index(b, buffer, 1)?;
        self.access(b, Affine::Load, std::slice::from_ref(buffer), index, &[buffer.ty.elem().clone()])?
            .pop()
            .candidate()
    }

    /// A value made of the loose ones, some loads, and perhaps an induction variable.
    fn computed(&mut self, b: &mut Builder<'_, '_>, ty: &Type) -> Result<Value> {
        let mut sources = std::mem::take(&mut self.loose);
        for _ in 0..b.one_of([1, 1, 2, 0, 1, 2]) {
            let buffer = b.any_of(&self.buffers).candidate()?.clone();
            sources.push(self.load(b, &buffer)?);
        }
        if let Some((value, _)) = b.any_of(&self.inputs.dims)
            && b.chance(25)
        {
            sources.push(value.clone());
        }
        mix(b, &sources, ty)
    }

    fn conditional(&mut self, b: &mut Builder<'_, '_>) -> Result<()> {
        if self.loops.is_empty() || b.chance(30) {
            self.inputs.symbol(b, -1..=4)?;
        }
        let mut constraint = || {
            let expr = self.inputs.expr(b, 1);
            let expr = if b.chance(40) { with(expr, Mul, -1) } else { expr };
            let pivot = b.within(self.inputs.range(&expr));
            (with(expr, Add, -pivot), b.chance(25))
        };
        let mut constraints = vec![constraint(), constraint()];
        constraints.truncate(1 + usize::from(b.chance(35)));
        let (results, equalities): (Vec<_>, _) = constraints.into_iter().unzip();
        let (map, operands): (AffineMap, _) = self.inputs.map(results);
        let like = Vec::from_iter(b.chance(35).then(|| b.module.new_value(self.elem.clone())));
        let arm = |b: &mut Builder<'_, '_>| -> Result<Block> {
            b.block(&[], |b, _| {
                let mut inner = self.clone();
                if like.is_empty() || b.chance(30) {
                    inner.statements(b);
                }
                inner.finish(b, &like)
            })
        };
        let then = arm(b)?;
        let otherwise = if like.is_empty() && b.chance(60) { Region::default() } else { arm(b)?.into() };
        let op =
            Op::new(Affine::If, &operands).with_attr("condition", Attr::Set(IntegerSet { map, equalities }.into()));
        b.emit(op.with_region(then).with_region(otherwise), &types_of(&like)).map(|results| self.loose.extend(results))
    }

    fn parallel(&mut self, b: &mut Builder<'_, '_>) -> Result<()> {
        let loops = (0..b.one_of([1, 1, 2])).map(|_| self.bounds(b)).collect::<Result<Vec<_>>>()?;
        let like: Vec<Value> = (0..b.one_of([1, 0, 0, 2])).map(|_| b.module.new_value(self.elem.clone())).collect();
        let samples: Vec<Sample> = loops.iter().map(|bounds| self.first_iteration(bounds)).collect();
        let body = b.block(&samples, |b, args| {
            let mut inner = self.clone();
            args.iter().zip(&loops).for_each(|(variable, bounds)| inner.enter(variable, bounds));
            if like.is_empty() {
                // Each iteration has an element of its own to write, and reads other buffers.
                let ranges = inner.loops.iter().map(|&dim| inner.inputs.dims[dim].1.clone());
                let (index, sizes): (Vec<_>, Vec<_>) = ranges
                    .zip(&inner.loops)
                    .map(|(range, &dim)| {
                        (with(AffineExpr::Dim(dim), Add, -range.start()), range.end() - range.start() + 1)
                    })
                    .unzip();
                let target = b.fresh_sized(&Type::memref(&sizes, self.elem.clone()), &sizes, Numbers::Small)?;
                let value = inner.computed(b, &self.elem)?;
                inner.access(b, Affine::Store, &[value, target], index, &[])?;
            }
            inner.finish(b, &like)
        })?;
        let mut op = Op::new(Affine::Parallel, &[]).with_region(body);
        let (lower, upper): (Vec<_>, Vec<_>) =
            loops.iter().map(|(lower, upper, _)| (lower.clone(), upper.clone())).unzip();
        for (bounds, map_name, groups_name) in
            [(lower, "lowerBoundsMap", "lowerBoundsGroups"), (upper, "upperBoundsMap", "upperBoundsGroups")]
        {
            let (map, operands) = self.inputs.map(bounds.concat());
            let sizes = bounds.iter().map(|group| group.len() as u128).collect();
            op.operands.extend(operands);
            op.attrs.set(map_name, map.into());
            op.attrs.set(groups_name, Attr::dense(Type::tensor(&[loops.len() as i64], Type::I32), sizes));
        }
        let applies = |kind: &usize| {
            ATOMIC_KINDS[*kind] != "assign" && ATOMIC_KINDS[*kind].ends_with('f') == self.elem.float().is_some()
        };
        let kinds: Vec<usize> = (0..ATOMIC_KINDS.len()).filter(applies).collect();
        let kind = |_| Attr::i64(kinds[if b.chance(35) { 0 } else { b.below(kinds.len()) }] as i64);
        op.attrs.set("reductions", Attr::array(like.iter().map(kind)));
        op.attrs.set("steps", Attr::array(loops.iter().map(|bounds| Attr::i64(bounds.2))));
        b.emit(op, &types_of(&like)).map(|results| self.loose.extend(results))
    }
}
