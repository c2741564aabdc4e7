//! A kernel under construction: its references, its ops so far, and the values in scope.

use arbitrary::Unstructured;
use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::func::Func;
use plumbline_ir::dialects::tpu::kernel::{LANES, SUBLANES, kernel, reference};
use plumbline_ir::versions::Spelling;
use plumbline_ir::{Attr, Block, Module, Op, OpKind, Type, Value};

use crate::config;
use crate::draw::Draw;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Input,
    Output,
    Scratch,
}

pub(super) struct Draft<'a, 'c> {
    u: &'a mut Unstructured<'c>,
    /// The ops that the user asked for.
    pub wanted: &'a [OpKind],
    pub spelling: &'a Spelling,
    module: Module,
    grid: Vec<(Value, i64)>,
    references: Vec<(Role, Value)>,
    ops: Vec<Op>,
    /// The vectors in scope, oldest first.
    pub vectors: Vec<Value>,
    /// The grid positions and loop counters in scope, each with the number of values that it takes from 0 up.
    pub counters: Vec<(Value, i64)>,
    /// How many regions are open.
    pub depth: usize,
    /// It may try what the newest compiler mostly refuses. Other releases and chips take some of that.
    pub daring: bool,
}

pub(super) fn dims(value: &Value) -> Vec<i64> {
    value.ty.dims().unwrap_or_default().to_vec()
}

pub(super) fn is_small(dims: &[i64]) -> bool {
    let tiles = |(&size, tile): (&i64, usize)| (size + tile as i64 - 1) / tile as i64;
    let sizes = [LANES, SUBLANES].into_iter().chain(std::iter::repeat(1));
    (1..=4).contains(&dims.len()) && dims.iter().rev().zip(sizes).map(tiles).product::<i64>() <= config::MAX_REGISTERS
}

pub(super) fn is_mask(ty: &Type) -> bool {
    *ty.elem() == Type::I1
}

pub(super) fn is_packed(ty: &Type) -> bool {
    ty.width().is_some_and(|width| (2..32).contains(&width))
}

impl Draw for Draft<'_, '_> {
    fn below(&mut self, count: usize) -> usize {
        self.u.below(count)
    }

    fn seed(&mut self) -> u64 {
        self.u.seed()
    }
}

impl<'a, 'c> Draft<'a, 'c> {
    pub fn new(
        u: &'a mut Unstructured<'c>,
        spelling: &'a Spelling,
        wanted: &'a [OpKind],
        grid: &[i64],
    ) -> Draft<'a, 'c> {
        let mut module = Module::default();
        let grid: Vec<_> = grid.iter().map(|&size| (module.new_value(Type::I32), size)).collect();
        let (references, ops, vectors, counters) = (Vec::new(), Vec::new(), Vec::new(), grid.clone());
        let daring = u.chance(config::DARING_PERCENT);
        Draft { daring, u, wanted, spelling, module, grid, references, ops, vectors, counters, depth: 0 }
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        self.any_of(items).cloned()
    }

    /// True in `percent` of a hundred draws, or in most when the user asked for `op`.
    pub fn chance_of(&mut self, op: impl Into<OpKind>, percent: usize) -> bool {
        let percent = if self.wanted.contains(&op.into()) { config::WANTED_ACCESS_PERCENT } else { percent };
        self.chance(percent)
    }

    pub fn element(&mut self) -> Option<Type> {
        self.weighted(config::KERNEL_ELEMENTS).cloned()
    }

    /// A size for the dimension that lies this far from the minor end.
    pub fn size(&mut self, from_minor: usize) -> Option<i64> {
        match from_minor {
            0 => self.weighted(config::COLUMNS).cloned(),
            1 => self.weighted(config::ROWS).cloned(),
            _ => Some(self.within(config::OUTER_SIZES)),
        }
    }

    pub fn shape(&mut self) -> Option<Vec<i64>> {
        let rank = self.one_by_weight(config::KERNEL_RANKS);
        let mut dims = (0..rank).rev().map(|from_minor| self.size(from_minor)).collect::<Option<Vec<_>>>()?;
        match dims.as_mut_slice() {
            [.., rows, columns] if self.chance(config::WHOLE_REGISTERS_PERCENT) => {
                (*rows, *columns) = (self.one_of([8, 8, 16]), self.one_of([128, 128, 256]))
            }
            [length] if self.chance(config::LONG_ROW_PERCENT) => *length = self.one_of([384, 512, 1023, 1024, 1025]),
            _ => {}
        }
        is_small(&dims).then_some(dims)
    }

    pub fn new_value(&mut self, ty: Type) -> Value {
        self.module.new_value(ty)
    }

    /// Adds an op without results. `None` if the target lacks it.
    pub fn push(&mut self, op: Op) -> Option<()> {
        (!self.spelling.lacks(&op)).then(|| self.ops.push(op))
    }

    /// Adds an op with one result. `None` if the target lacks it, or the result is too big.
    pub fn emit(&mut self, op: Op, ty: Type) -> Option<Value> {
        let result = self.new_value(ty);
        if result.ty.is_vector() && !is_small(&dims(&result)) {
            return None;
        }
        self.push(op.with_results(vec![result.clone()]))?;
        self.vectors.extend(result.ty.is_vector().then(|| result.clone()));
        Some(result)
    }

    /// An op whose result has the type of its last operand.
    pub fn apply(&mut self, kind: impl Into<OpKind>, operands: &[&Value]) -> Option<Value> {
        let operands: Vec<Value> = operands.iter().copied().cloned().collect();
        self.emit(Op::new(kind, &operands), operands.last()?.ty.clone())
    }

    /// An op that turns one value into one of another type.
    pub fn turn(&mut self, kind: impl Into<OpKind>, source: &Value, ty: Type) -> Option<Value> {
        self.emit(Op::new(kind, std::slice::from_ref(source)), ty)
    }

    /// A scalar or a splat.
    pub fn constant(&mut self, ty: &Type, value: f64) -> Option<Value> {
        let scalar =
            ty.float().map_or_else(|| Attr::int(value as i128, ty.elem().clone()), |format| Attr::float(value, format));
        let value = Attr::splat(ty, *scalar.bits()?.first()?);
        if let Some(known) = self.ops.iter().find(|op| op.constant() == Some(&value)) {
            return known.results.first().cloned();
        }
        let (op, result) = (Op::new(Arith::Constant, &[]).with_attr("value", value), self.new_value(ty.clone()));
        self.push(op.with_results(vec![result.clone()])).map(|()| result)
    }

    pub fn reference(&mut self, role: Role, dims: &[i64], elem: &Type, space: &str) -> Value {
        let value = self.new_value(reference(dims, elem.clone(), space));
        self.references.push((role, value.clone()));
        value
    }

    pub fn references(&self, wanted: Role) -> impl Iterator<Item = &Value> {
        self.references.iter().filter(move |(role, _)| *role == wanted).map(|(_, value)| value)
    }

    /// Runs a step, and takes back all that it added if it gives up.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (ops, vectors, references) = (self.ops.len(), self.vectors.len(), self.references.len());
        let result = step(self);
        if result.is_none() {
            self.ops.truncate(ops);
            self.vectors.truncate(vectors);
            self.references.truncate(references);
        }
        result
    }

    /// A block whose ops `body` adds. It returns the terminator.
    pub fn block(&mut self, args: Vec<Value>, body: impl FnOnce(&mut Self) -> Option<Op>) -> Option<Block> {
        let (outer, vectors, counters) = (std::mem::take(&mut self.ops), self.vectors.len(), self.counters.len());
        self.depth += 1;
        let terminator = body(self);
        self.depth -= 1;
        self.vectors.truncate(vectors);
        self.counters.truncate(counters);
        let mut ops = std::mem::replace(&mut self.ops, outer);
        ops.push(terminator?);
        Some(Block { args, ops })
    }

    /// How many ops there are in the open block and under it, constants aside.
    pub fn length(&self) -> usize {
        let mut count = 0;
        self.ops
            .iter()
            .for_each(|op| op.walk(&mut |op| count += usize::from(op.constant().is_none() && !op.is_terminator())));
        count
    }

    pub fn finish(mut self, name: &str) -> Module {
        let (mut args, grid): (Vec<Value>, Vec<i64>) = self.grid.iter().cloned().unzip();
        for role in [Role::Input, Role::Output, Role::Scratch] {
            args.extend(self.references(role).cloned());
        }
        let scratch = self.references(Role::Scratch).count();
        self.ops.push(Op::new(Func::Return, &[]));
        self.module.ops.push(kernel(name, Block { args, ops: self.ops }, &grid, scratch));
        self.module.remove_dead_ops();
        self.module
    }
}
