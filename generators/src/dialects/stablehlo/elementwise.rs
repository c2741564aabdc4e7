//! Ops that work on each element by itself.

use plumbline_ir::dialects::stablehlo::DIRECTIONS;
use plumbline_ir::dialects::stablehlo::Stablehlo::*;
use plumbline_ir::{Attr, Op, Type, Value};

use super::maker::{Input, Maker, is_integer};
use crate::constants::Numbers;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

impl Maker<'_, '_, '_> {
    pub fn unary(&mut self) -> Result<Value> {
        let Input { value, sizes, elem } = self.input(0..=4)?;
        let mut op = Op::new(self.kind, &[value]);
        if self.kind == ReducePrecision {
            op.attrs.set("exponent_bits", Attr::i32(self.b.one_of([8, 5, 4, 11, 2, 1, 12])));
            op.attrs.set("mantissa_bits", Attr::i32(self.b.one_of([7, 10, 2, 3, 0, 1, 23, 52, 60])));
        }
        let result = match self.kind {
            Convert => self.elem(|_| true)?,
            IsFinite => Type::I1,
            Abs | Real | Imag => elem.held().unwrap_or(elem),
            _ => elem,
        };
        self.finish_sized(op, &sizes, &[result])
    }

    pub fn binary(&mut self) -> Result<Value> {
        let Input { value, sizes, elem } = self.input(0..=4)?;
        let width = i64::from(elem.stored_width().candidate()?);
        let range = match self.kind {
            ShiftLeft | ShiftRightArithmetic | ShiftRightLogical => Some((0, width - 1)),
            Divide | Remainder if is_integer(&elem) => Some(self.b.one_of([(1, 7), (1, 4), (-4, -1), (1, 127)])),
            Power => Some(self.b.one_of([(0, 3), (0, 3), (-2, 5)])),
            _ => None,
        };
        let other = match self.b.sometimes(75, range) {
            Some((low, high)) => self.fresh(&elem, &sizes, Numbers::Between(low, high))?,
            None => self.operand(&elem, &sizes)?,
        };
        let mut operands = [value, other];
        if range.is_none() {
            self.b.shuffle(&mut operands);
        }
        let op = Op::new(self.kind, &operands);
        if self.kind == Complex {
            return self.finish_sized(op, &sizes, &[Type::Complex(elem.float().candidate()?)]);
        }
        if self.kind != Compare {
            return self.finish_sized(op, &sizes, &[elem]);
        }
        let order = match elem {
            _ if self.b.chance(30) => "NOTYPE",
            Type::Float(_) => self.b.one_of(["FLOAT", "FLOAT", "TOTALORDER"]),
            Type::Complex(_) => "FLOAT",
            _ if elem.is_unsigned() || elem == Type::I1 => "UNSIGNED",
            _ => "SIGNED",
        };
        let op = op.with_keyword("comparison_direction", self.b.any_of(DIRECTIONS).candidate()?);
        self.finish_sized(op.with_keyword("compare_type", order), &sizes, &[Type::I1])
    }

    /// `select`, `clamp` and `fma`.
    pub fn ternary(&mut self) -> Result<Value> {
        let Input { value, sizes, elem } = self.input(0..=4)?;
        let [first, last] = [(); 2].map(|()| if self.kind != Fma && self.b.chance(30) { &[] } else { &sizes[..] });
        let mut operands = match self.kind {
            Select => [self.operand(&Type::I1, first)?, value, self.operand(&elem, &sizes)?],
            _ => [self.operand(&elem, first)?, value, self.operand(&elem, last)?],
        };
        // Choosing between what was compared is how minima and maxima are often written.
        if self.kind == Select && self.b.chance(25) {
            let direction = self.b.any_of(DIRECTIONS).candidate()?;
            operands[0] = self.compare(direction, &operands[1], &operands[2])?;
        }
        if self.kind == Select {
            self.b.shuffle(&mut operands[1..]);
        }
        self.finish_sized(Op::new(self.kind, &operands), &sizes, &[elem])
    }

    pub fn bitcast(&mut self) -> Result<Value> {
        let Input { value, mut sizes, elem } = self.input(0..=3)?;
        let width = |ty: &Type| ty.stored_width().map_or(1, i64::from);
        let (old, last) = (width(&elem), sizes.last().copied().unwrap_or(1));
        let result = self.elem(|to| width(to) == old || width(to) == old * last || (8..old).contains(&width(to)))?;
        if width(&result) > old {
            sizes.pop();
        } else if width(&result) < old {
            sizes.push(old / width(&result));
        }
        self.finish_sized(Op::new(BitcastConvert, &[value]), &sizes, &[result])
    }
}
