//! Control flow, calls and tuples.

use plumbline_ir::dialects::func::{self, Func};
use plumbline_ir::dialects::stablehlo::Stablehlo::*;
use plumbline_ir::{Attr, Op, Type, Value, types_of};

use super::maker::{Maker, is_integer};
use crate::constants::Numbers;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

impl Maker<'_, '_, '_> {
    fn carried(&mut self) -> Result<Vec<Value>> {
        (0..self.b.one_of([1, 1, 2, 3])).map(|_| self.input(0..=3).map(|input| input.value)).collect()
    }

    /// Computes a value of the type and sizes of each of `like`.
    fn updated(&mut self, like: &[Value]) -> Result<Vec<Value>> {
        let count = self.b.below(3);
        self.b.ops(count);
        let update = |old: &Value| {
            let sizes = self.b.sizes(old);
            let other =
                self.b.unused(|value| value.ty == old.ty && value.id != old.id && self.b.sizes(value) == sizes).pop();
            let other = other.map_or_else(|| self.operand(old.ty.elem(), &sizes), Ok)?;
            let combine = match old.ty.elem() {
                Type::Float(_) => self.b.one_of([Add, Subtract, Maximum]),
                elem if is_integer(elem) => self.b.one_of([Xor, Xor, Add, Minimum]),
                _ => Xor,
            };
            match self.b.below(8) {
                0 => Ok(old.clone()),
                1 if other.ty == old.ty => Ok(other),
                _ => self.apply(combine, &[&other, old]),
            }
        };
        like.iter().map(update).collect()
    }

    fn emit(&mut self, op: Op, like: &[Value]) -> Result<Value> {
        self.b.emit(op, &types_of(like))?.pop().candidate()
    }

    /// `if` and `case`.
    pub fn branches(&mut self) -> Result<Value> {
        let (like, count) = (self.carried()?, if self.kind == Case { self.b.within(1..=4) } else { 2 });
        let selector =
            if self.kind == Case { self.indices(&Type::I32, &[], count)? } else { self.operand(&Type::I1, &[])? };
        let mut op = Op::new(self.kind, &[selector]);
        for _ in 0..count {
            op = op.with_region(self.region(&[], false, |inside, _| inside.updated(&like))?);
        }
        self.emit(op, &like)
    }

    /// It counts from a small number up or down to another, which may take no trips at all.
    pub fn while_loop(&mut self) -> Result<Value> {
        let (mut inputs, elem) = (self.carried()?, self.index_type()?);
        let (counter, down) = (self.b.below(inputs.len() + 1), self.b.chance(25));
        let mut start = self.fresh(&elem, &[], if down { Numbers::Between(4, 8) } else { Numbers::Between(0, 2) })?;
        // Any other input must end soon too.
        if self.b.is_argument(&start) {
            let mask = self.integers(&elem, &[], &[7])?;
            start = self.apply(And, &[&start, &mask])?;
        }
        inputs.insert(counter, start);
        let (samples, end, step) = (self.b.samples(&inputs), self.b.within(2..=5), self.b.within(1..=2));
        let cond = self.region(&samples, true, |inside, args| {
            let (end, (strict, loose)) =
                (inside.integers(&elem, &[], &[end])?, if down { ("GT", "GE") } else { ("LT", "LE") });
            let direction = inside.b.one_of([strict, strict, loose]);
            Ok(vec![inside.compare(direction, &args[counter], &end)?])
        })?;
        let isolated = self.b.chance(50);
        let body = self.region(&samples, isolated, |inside, args| {
            let mut next = inside.updated(&[&args[..counter], &args[counter + 1..]].concat())?;
            let step = inside.integers(&elem, &[], &[step])?;
            next.insert(counter, inside.apply(if down { Subtract } else { Add }, &[&args[counter], &step])?);
            Ok(next)
        })?;
        self.emit(Op::new(While, &inputs).with_region(cond).with_region(body), &inputs)
    }

    pub fn composite(&mut self) -> Result<Value> {
        let inputs = self.carried()?;
        let mut body = self.region(&self.b.samples(&inputs), true, |inside, args| inside.updated(args))?;
        let end = body.ops.last_mut().candidate()?;
        *end = Op::new(Func::Return, &end.operands);
        let name = self.b.fresh_symbol("decomposition");
        let function = func::function(&name, vec![body], types_of(&inputs));
        self.b.module.ops.push(function.with_attr("sym_visibility", Attr::str("private")));
        let op = Op::new(Composite, &inputs).with_attr("name", Attr::str("plumbline.composite"));
        self.emit(op.with_attr("decomposition", Attr::Symbol(name.into())), &inputs)
    }

    pub fn barrier(&mut self) -> Result<Value> {
        let inputs = self.carried()?;
        self.emit(Op::new(OptimizationBarrier, &inputs), &inputs)
    }

    /// Packs values, perhaps twice over, and takes one out again: a function cannot return a tuple to every target.
    pub fn tuple(&mut self) -> Result<Value> {
        let (mut items, mut path) = (Vec::new(), Vec::new());
        for _ in 0..self.b.one_of([1, 1, 2]) {
            let index = if items.is_empty() { 0 } else { self.b.below(2) };
            let mut others = self.carried()?;
            others.splice(index..index, items);
            path.push((index, others[index].ty.clone()));
            items = self.b.emit(Op::new(Tuple, &others), &[Type::Tuple(types_of(&others).into())])?;
        }
        for (index, ty) in path.into_iter().rev() {
            items = self.b.emit(Op::new(GetTupleElement, &items).with_attr("index", Attr::i32(index as i64)), &[ty])?;
        }
        items.pop().candidate()
    }
}
