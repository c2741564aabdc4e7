//! `tosa.cond_if` and `tosa.while_loop`.

use plumbline_ir::dialects::tosa::Tosa::*;
use plumbline_ir::{Block, Op, Type, Value, types_of};

use super::maker::{Maker, whole_numbers};
use crate::builder::Builder;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

impl Maker<'_, '_, '_> {
    /// Values to pass into a region, and the shape of its condition.
    fn carried(&mut self) -> Result<(Vec<Value>, &'static [i64])> {
        let values =
            (0..self.b.within(1..=2)).map(|_| self.input(0..=4).map(|input| input.value)).collect::<Result<_>>()?;
        Ok((values, if self.b.chance(20) { self.b.one_of([&[1][..], &[1, 1]]) } else { &[] }))
    }

    /// A block with arguments like `inputs`, which yields what `fill` gives. Only a wide op looks outside it.
    fn region(
        &mut self,
        inputs: &[Value],
        fill: impl FnOnce(&mut Maker<'_, '_, '_>, &[Value]) -> Result<Vec<Value>>,
    ) -> Result<Block> {
        let (samples, kind, wide, numbers) = (self.b.samples(inputs), self.kind, self.wide, self.numbers);
        let build = |b: &mut Builder<'_, '_>, args: &[Value]| {
            Ok(Op::new(Yield, &fill(&mut Maker { b, kind, wide, numbers }, args)?))
        };
        if wide { self.b.block(&samples, build) } else { self.b.isolated_block(&samples, build) }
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
                Type::Int(1, _) => LogicalXor,
                Type::Int(..=16, _) => BitwiseXor,
                _ => self.b.one_of([Add, Sub, Maximum]),
            };
            let new = self.b.emit_one(Op::new(combine, &[old.clone(), other]), old.ty.clone());
            Ok(self.b.sometimes(85, new.ok()).unwrap_or_else(|| old.clone()))
        };
        like.iter().map(update).collect()
    }

    pub fn conditional(&mut self) -> Result<Value> {
        let (like, dims) = self.carried()?;
        let inputs = if self.wide && self.b.chance(50) { &[] } else { &like[..] };
        let mut op = Op::new(CondIf, &[&[self.operand(&Type::I1, dims)?], inputs].concat());
        for _ in 0..2 {
            op = op.with_region(
                self.region(inputs, |inside, args| inside.updated(if args.is_empty() { &like } else { args }))?,
            );
        }
        self.b.emit(op, &types_of(&like))?.pop().candidate()
    }

    /// It counts from a small number up to another, which may take no trips at all.
    pub fn while_loop(&mut self) -> Result<Value> {
        let (mut inputs, dims) = self.carried()?;
        inputs.insert(0, self.fresh(&Type::I32, dims, crate::constants::Numbers::Between(0, 2))?);
        let (end, step) = (self.b.within(0..=4), self.b.within(1..=2));
        let test = self.region(&inputs, |inside, args| {
            let end = inside.constant(whole_numbers(&Type::I32, dims, &[end]))?;
            let compare = Op::new(inside.b.one_of([Greater, GreaterEqual]), &[end, args[0].clone()]);
            Ok(vec![inside.b.emit_one(compare, Type::tensor(dims, Type::I1))?])
        })?;
        let body = self.region(&inputs, |inside, args| {
            let mut next = inside.updated(&args[1..])?;
            let step = inside.constant(whole_numbers(&Type::I32, dims, &[step]))?;
            next.insert(0, inside.b.emit_one(Op::new(Add, &[args[0].clone(), step]), args[0].ty.clone())?);
            Ok(next)
        })?;
        self.b
            .emit(Op::new(WhileLoop, &inputs).with_region(test).with_region(body), &types_of(&inputs))?
            .pop()
            .candidate()
    }
}
