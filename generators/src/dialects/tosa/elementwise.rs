//! Elementwise ops, and those of fixed-point arithmetic.

use plumbline_ir::dialects::tosa::Tosa::{self, *};
use plumbline_ir::{Attr, Op, Type, Value};
use plumbline_oracle::Datum;

use super::maker::{Input, Maker};
use crate::builder::Sample;
use crate::config::WORLDS;
use crate::constants::{self, Numbers};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

impl Maker<'_, '_, '_> {
    pub fn unary(&mut self) -> Result<Value> {
        let Input { value, elem, result, .. } = self.input(0..=6)?;
        let mut op = Op::new(self.kind, &[value]);
        if self.kind == Negate {
            op.operands.extend([self.zero_point(&elem)?, self.zero_point(&elem)?]);
        } else if self.kind == Clamp {
            let mut bounds =
                [(); 2].map(|()| Attr::Scalar(constants::element(self.b.u, &elem, self.numbers), elem.clone()));
            if (bounds[0].as_int(), bounds[0].as_float()) > (bounds[1].as_int(), bounds[1].as_float()) {
                bounds.reverse();
            }
            let [low, high] = bounds;
            op = op.with_attr("min_val", low).with_attr("max_val", high);
        }
        self.finish(op, &result)
    }

    /// Sizes that broadcast with these.
    fn partner_sizes(&mut self, sizes: &[i64]) -> Vec<i64> {
        let percent = self.b.one_of([0, 0, 40, 100]);
        let other = |&size| {
            if !self.b.chance(percent) {
                size
            } else if size == 1 {
                self.b.within(1..=3)
            } else {
                1
            }
        };
        sizes.iter().map(other).collect()
    }

    pub fn broadcasting(&mut self) -> Result<Value> {
        if self.kind == Pow {
            self.numbers = self.b.one_of([Numbers::Between(0, 4), Numbers::Between(1, 3), self.numbers]);
        }
        let Input { value, sizes, elem, result } = self.input(0..=6)?;
        let other_sizes = self.partner_sizes(&sizes);
        let width = i64::from(elem.width().candidate()?);
        let restricted = match self.kind {
            LogicalLeftShift | LogicalRightShift | ArithmeticRightShift => {
                Some(Numbers::Between(0, self.b.one_of([width - 1, 2.min(width - 1)])))
            }
            IntDiv => Some(self.b.one_of([Numbers::Between(1, 1), Numbers::Between(1, 9), Numbers::Between(-9, -1)])),
            _ => None,
        };
        let other = match restricted {
            Some(numbers) if self.b.chance(80) => self.fresh(&elem, &other_sizes, numbers)?,
            _ => self.operand(&elem, &other_sizes)?,
        };
        let mut op = Op::new(self.kind, &[value, other]);
        if restricted.is_none() && self.b.chance(35) {
            op.operands.reverse();
        }
        match self.kind {
            ArithmeticRightShift => op.attrs.set("round", Attr::bool(self.b.chance(50))),
            Select => {
                let sizes = self.partner_sizes(&sizes);
                op.operands.insert(0, self.operand(&Type::I1, &sizes)?);
            }
            Mul => {
                let any = self.b.within(0..=63);
                let shift = if elem == Type::I32 { self.b.one_of([0, 0, 0, 1, 2, 31, 32, any]) } else { 0 };
                op.operands.push(self.parameter(&Type::I8, &[shift])?);
            }
            _ => {}
        }
        self.finish(op, &result)
    }

    pub fn table(&mut self) -> Result<Value> {
        let Input { value, elem, result, .. } = self.input(0..=4)?;
        // Neighbours in a table of i16 must differ by no more than an i16.
        let (length, numbers) =
            if elem == Type::I8 { (256, Numbers::Between(-128, 127)) } else { (513, Numbers::Between(-16384, 16383)) };
        let ty = Type::tensor(&[length], elem);
        let values = constants::constant(self.b.u, &ty, numbers, 5);
        // It is larger than other values may be, so no other op gets to use it.
        let sample = Sample { ty, data: vec![Datum::from_attr(&values).ok().candidate()?; WORLDS] };
        let table =
            self.b.emit_like(Op::new(Tosa::Const, &[]).with_attr("values", values), &[sample])?.pop().candidate()?;
        self.b.retire(&table);
        self.finish(Op::new(Table, &[value, table]), &result)
    }

    /// A multiplier of this width, and a shift that mostly makes the scale a moderate one.
    fn scale(&mut self, width: i64) -> (i64, i64) {
        let half = 1 << (width - 2);
        let (any, near, far) =
            (self.b.within(half..=2 * half - 1), self.b.within(width - 4..=width + 4), self.b.within(2..=62));
        (
            self.b.one_of([half, any, any, any, 2 * half - 1, 1, 0]),
            self.b.one_of([near, near, near, near, width - 2, far]),
        )
    }

    fn rounding(&mut self, scale32: bool) -> &'static str {
        match self.b.below(20) {
            0 => "INEXACT_ROUND",
            1..=9 if scale32 => "DOUBLE_ROUND",
            _ => "SINGLE_ROUND",
        }
    }

    pub fn rescale(&mut self) -> Result<Value> {
        let Input { value, sizes, elem, result } = self.input(0..=4)?;
        let (from, to) = (elem.width().candidate()?, result.width().candidate()?);
        let scale32 = from <= 32 && self.b.chance(70);
        let channels = self.b.sometimes(40, sizes.last().copied());
        let (multipliers, shifts): (Vec<_>, Vec<_>) =
            (0..channels.unwrap_or(1)).map(|_| self.scale(if scale32 { 32 } else { 16 })).unzip();
        let mut op = Op::new(Rescale, &[value])
            .with_attr("scale32", Attr::bool(scale32))
            .with_attr("per_channel", Attr::bool(channels.is_some()))
            .with_keyword("rounding_mode", self.rounding(scale32));
        op.operands.push(self.parameter(&if scale32 { Type::I32 } else { Type::I16 }, &multipliers)?);
        op.operands.push(self.parameter(&Type::I8, &shifts)?);
        let unsigned =
            if from.max(to) <= 16 { self.b.one_of(["", "", "input_unsigned", "output_unsigned"]) } else { "" };
        for (flag, elem) in [("input_unsigned", &elem), ("output_unsigned", &result)] {
            op.attrs.set(flag, Attr::bool(flag == unsigned));
            let middle = flag == unsigned && *elem == Type::I16 && self.b.chance(50);
            op.operands.push(if middle { self.parameter(elem, &[32768])? } else { self.zero_point(elem)? });
        }
        self.finish(op, &result)
    }

    pub fn apply_scale(&mut self) -> Result<Value> {
        let ty = if self.b.chance(30) { Type::tensor(&self.b.filled_shape(0..=2), Type::I32) } else { Type::I32 };
        let (sizes, (multiplier, shift)) = (ty.dims().candidate()?, self.scale(32));
        let operands = [
            self.b.value(&ty)?,
            self.b.fresh_sized(&ty, sizes, Numbers::Between(multiplier / 2, multiplier))?,
            self.b.fresh_sized(&ty.with_elem(Type::I8), sizes, Numbers::Between(shift, 62.min(shift + 2)))?,
        ];
        let op = Op::new(ApplyScale, &operands).with_keyword("rounding_mode", self.rounding(true));
        self.b.emit_one(op, ty.clone())
    }
}
