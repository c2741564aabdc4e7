//! Arithmetic on positions. Triton works out where such values are constant, contiguous or divisible, and from that
//! vectorises accesses and shares computations between elements.

use plumbline_ir::dialects::arith::Arith::*;
use plumbline_ir::{Op, Type, Value};

use super::draft::Draft;
use crate::config;
use crate::draw::Draw;

/// A tensor of `i32`, with what is known of its elements.
#[derive(Clone)]
pub(super) struct Index {
    pub value: Value,
    /// None is further from zero.
    pub reach: i64,
    pub may_be_negative: bool,
}

impl Draft<'_, '_> {
    /// In the shape and layout of `ty`, which must suit addresses.
    pub fn index(&mut self, ty: &Type) -> Index {
        let mut index = self.position(ty);
        for _ in 0..self.u.within(config::INDEX_STEPS) {
            let next = self.altered(&index);
            if next.reach <= config::FURTHEST_INDEX {
                index = next;
            }
        }
        index
    }

    fn position(&mut self, ty: &Type) -> Index {
        let dims = ty.dims().unwrap_or_default();
        let axis = self.u.below(dims.len());
        Index { value: self.out.positions(ty, axis, 1), reach: dims[axis] - 1, may_be_negative: false }
    }

    /// The number in each element, as a constant or from an argument.
    fn spread_number(&mut self, number: i64, like: &Type) -> Value {
        if self.u.chance(config::UNKNOWN_NUMBER_PERCENT) {
            let scalar = self.scalar(number);
            return self.out.splat(&scalar, like);
        }
        self.out.constant(like, number)
    }

    fn altered(&mut self, x: &Index) -> Index {
        let kind = self.u.one_of([
            AddI, AddI, SubI, SubI, MulI, DivSI, DivSI, RemSI, RemSI, DivUI, RemUI, ShLI, ShRSI, AndI, OrI, XOrI,
            MinSI, MaxSI, Select,
        ]);
        let ty = x.value.ty.clone();
        let y = match kind {
            AddI | SubI | MulI | MinSI | MaxSI | XOrI | OrI | AndI | Select
                if self.u.chance(config::SECOND_POSITION_PERCENT) =>
            {
                self.position(&ty)
            }
            _ => {
                let number = match kind {
                    ShLI | ShRSI => self.u.within(0..=3),
                    DivSI | RemSI | DivUI | RemUI => self.u.one_of(config::INDEX_NUMBERS).abs().max(1),
                    _ => self.u.one_of(config::INDEX_NUMBERS),
                };
                Index { value: self.spread_number(number, &ty), reach: number.abs(), may_be_negative: number < 0 }
            }
        };
        let (larger, either) = (x.reach.max(y.reach), x.may_be_negative || y.may_be_negative);
        let (reach, may_be_negative) = match kind {
            AddI => (x.reach + y.reach, either),
            SubI => (x.reach + y.reach, true),
            MulI => (x.reach * y.reach, either),
            ShLI => (x.reach << y.reach, either),
            DivUI if either => (i64::from(i32::MAX), true),
            RemUI => (y.reach, false),
            AndI | OrI | XOrI => (2 * larger, either),
            _ => (larger, either),
        };
        let swaps = matches!(kind, SubI | MinSI | MaxSI | Select) && self.u.coin();
        let [a, b] = if swaps { [y.value, x.value.clone()] } else { [x.value.clone(), y.value] };
        let value = match kind {
            Select => {
                let condition = self.test_of(x);
                self.out.emit(Op::new(Select, &[condition, a, b]), ty)
            }
            _ => self.out.binary(kind, &a, &b),
        };
        Index { value, reach, may_be_negative }
    }

    /// A comparison of the index with a number, either way round.
    pub fn test_of(&mut self, index: &Index) -> Value {
        let number = if self.u.coin() { self.u.one_of(config::INDEX_NUMBERS) } else { self.u.within(0..=index.reach) };
        let mut sides = [index.value.clone(), self.spread_number(number, &index.value.ty)];
        self.u.shuffle(&mut sides);
        self.out.compare(self.u.one_of(["slt", "sle", "sgt", "sge", "ult", "uge", "eq", "ne"]), &sides[0], &sides[1])
    }
}
