//! Affine expressions over values whose ranges are known.

use std::ops::RangeInclusive;

use plumbline_ir::affine::AffineOperator::{self, Add, CeilDiv, FloorDiv, Mod, Mul};
use plumbline_ir::affine::{AffineExpr, AffineMap};
use plumbline_ir::dialects::affine::Affine;
use plumbline_ir::{Op, OpKind, Type, Value};

use crate::builder::Builder;
use crate::constants::Numbers;
use crate::draw::Draw;
use crate::generator::Result;

type Range = RangeInclusive<i64>;

/// The values that may be bound to dimensions and to symbols, each with the range that it lies in.
#[derive(Clone, Default)]
pub(super) struct Inputs {
    pub dims: Vec<(Value, Range)>,
    symbols: Vec<(Value, Range)>,
}

pub(super) fn with(expr: AffineExpr, operator: AffineOperator, constant: i64) -> AffineExpr {
    if operator == Add && constant == 0 {
        expr
    } else {
        AffineExpr::binary(operator, expr, AffineExpr::Constant(constant))
    }
}

impl Inputs {
    /// A symbol that lies in `range`. Arguments and constants are valid symbols anywhere.
    pub fn symbol(&mut self, b: &mut Builder<'_, '_>, range: Range) -> Result<AffineExpr> {
        if let Some(old) = self.symbols.iter().position(|(_, known)| *known == range)
            && b.chance(75)
        {
            return Ok(AffineExpr::Symbol(old));
        }
        let (low, high) = (*range.start(), *range.end());
        let value = if b.depth() == 0 {
            b.index_between(low, high)?
        } else {
            b.fresh_sized(&Type::Index, &[], Numbers::Between(low, high))?
        };
        self.symbols.push((value, range));
        Ok(AffineExpr::Symbol(self.symbols.len() - 1))
    }

    /// Bounds on an expression whose divisors are positive.
    pub fn range(&self, expr: &AffineExpr) -> Range {
        match expr {
            AffineExpr::Dim(i) => self.dims[*i].1.clone(),
            AffineExpr::Symbol(i) => self.symbols[*i].1.clone(),
            AffineExpr::Constant(value) => *value..=*value,
            AffineExpr::Binary(Mod, _, divisor) => 0..=self.range(divisor).end() - 1,
            AffineExpr::Binary(operator, lhs, rhs) => {
                let ends =
                    |expr| Some(self.range(expr)).map(|range| [*range.start(), *range.end()]).unwrap_or_default();
                let corner = |lhs, rhs| with(AffineExpr::Constant(lhs), *operator, rhs).eval(&[], &[]).unwrap_or(0);
                let corners = ends(lhs).map(|lhs| ends(rhs).map(|rhs| corner(lhs, rhs))).concat();
                corners.iter().copied().min().unwrap_or(0)..=corners.iter().copied().max().unwrap_or(0)
            }
        }
    }

    /// The map with these results, and its operands. Those that it does not use are left out.
    pub fn map(&self, mut results: Vec<AffineExpr>) -> (AffineMap, Vec<Value>) {
        fn renumber(expr: &mut AffineExpr, used: &mut [Vec<usize>; 2]) {
            let (position, list) = match expr {
                AffineExpr::Dim(i) => (i, &mut used[0]),
                AffineExpr::Symbol(i) => (i, &mut used[1]),
                AffineExpr::Constant(_) => return,
                AffineExpr::Binary(_, lhs, rhs) => return [lhs, rhs].into_iter().for_each(|side| renumber(side, used)),
            };
            if !list.contains(position) {
                list.push(*position);
            }
            *position = list.iter().position(|known| known == position).unwrap_or(0);
        }
        let mut used = [Vec::new(), Vec::new()];
        results.iter_mut().for_each(|expr| renumber(expr, &mut used));
        let dims = used[0].iter().map(|&i| self.dims[i].0.clone());
        let operands = dims.chain(used[1].iter().map(|&i| self.symbols[i].0.clone())).collect();
        (AffineMap { dims: used[0].len(), symbols: used[1].len(), results }, operands)
    }

    pub fn leaf(&self, b: &mut Builder<'_, '_>) -> AffineExpr {
        if !self.dims.is_empty() && (self.symbols.is_empty() || b.chance(75)) {
            AffineExpr::Dim(b.below(self.dims.len()))
        } else if self.symbols.is_empty() {
            AffineExpr::Constant(b.within(0..=4))
        } else {
            AffineExpr::Symbol(b.below(self.symbols.len()))
        }
    }

    /// Any expression. Its factors divide one another often, since that is what simplifications look for.
    pub fn expr(&self, b: &mut Builder<'_, '_>, depth: usize) -> AffineExpr {
        if depth == 0 || b.chance(12) {
            return self.leaf(b);
        }
        let (inner, factor) = (self.expr(b, depth - 1), b.one_of([2, 4, 2, 3, 4, 6, 8, 1]));
        let positive: Vec<usize> = (0..self.symbols.len()).filter(|&i| *self.symbols[i].1.start() > 0).collect();
        let factor = match b.any_of(&positive) {
            Some(&i) if b.chance(30) => AffineExpr::Symbol(i),
            _ => AffineExpr::Constant(factor),
        };
        match b.below(12) {
            0..=2 => AffineExpr::binary(Add, inner, self.expr(b, depth - 1)),
            3 => with(inner, Add, b.within(-8..=8)),
            4 => with(inner, Mul, b.one_of([-1, -1, -2, -4])),
            5 | 6 => AffineExpr::binary(Mul, inner, factor),
            7 => {
                // A remainder written out, or nearly.
                let quotient =
                    AffineExpr::binary(b.one_of([FloorDiv, FloorDiv, CeilDiv]), inner.clone(), factor.clone());
                AffineExpr::binary(
                    Add,
                    inner,
                    with(AffineExpr::binary(Mul, quotient, factor), Mul, b.one_of([-1, -1, 1])),
                )
            }
            _ => AffineExpr::binary(b.one_of([FloorDiv, Mod, CeilDiv, Mod]), inner, factor),
        }
    }

    /// An index below `size`: mostly `usual`, or that with a small offset.
    pub fn index(&self, b: &mut Builder<'_, '_>, usual: AffineExpr, size: i64) -> AffineExpr {
        let expr = match b.below(20) {
            0..=12 => usual,
            13 => return AffineExpr::Constant(b.within(0..=size - 1)),
            14 => with(usual, Mul, b.one_of([-1, 2])),
            15 => AffineExpr::binary(Add, usual, self.leaf(b)),
            16 => self.expr(b, 2),
            17 => self.leaf(b),
            _ => with(usual, Add, b.one_of([1, -1, 2])),
        };
        let (low, high) = self.range(&expr).into_inner();
        match () {
            () if low >= 0 && high < size => expr,
            () if high - low < size => with(expr, Add, if low < 0 { -low } else { size - 1 - high }),
            () => with(expr, Mod, size),
        }
    }

    /// Emits an `affine.apply`, `min` or `max`. Returns its result, and the range of its first expression.
    pub fn compute(&self, b: &mut Builder<'_, '_>, kind: OpKind) -> Result<(Value, Range)> {
        let (count, depth) = if kind == Affine::Apply.into() { (1, b.within(1..=4)) } else { (b.within(1..=3), 2) };
        let results: Vec<AffineExpr> = (0..count).map(|_| self.expr(b, depth as usize)).collect();
        let range = self.range(&results[0]);
        let (map, operands) = self.map(results);
        Ok((b.emit_one(Op::new(kind, &operands).with_attr("map", map.into()), Type::Index)?, range))
    }
}
