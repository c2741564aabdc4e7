//! Elementwise steps and products. They keep to what Triton's Python front end can write.

use std::cmp::Ordering;

use plumbline_ir::dialects::arith::Arith::{self, *};
use plumbline_ir::dialects::triton::tt::{TF32, Tt};
use plumbline_ir::dialects::triton::{Layout, with_layout};
use plumbline_ir::{Attr, Op, Type, Value};

use super::draft::{Draft, count, dims};
use crate::config;
use crate::draw::Draw;

impl Draft<'_, '_> {
    /// A second operand. Each origin has another layout, and tells the compiler something else about the values.
    pub fn operand(&mut self, ty: &Type) -> Value {
        let alike = Vec::from_iter(self.tensors.iter().filter(|it| it.ty.dims() == ty.dims()).rev().skip(1).cloned());
        let earlier = self.u.any_of(&alike);
        if let Some(earlier) = self.u.sometimes(config::REUSE_PERCENT, earlier) {
            return self.like(earlier, ty);
        }
        match self.u.below(6) {
            0 if *ty.elem() != Type::I1 => self.out.constant(ty, self.u.within(-3..=9)),
            1 | 2 if self.is_addressable(ty) => {
                let index = self.index(ty);
                self.cast_to(&index.value, ty.elem())
            }
            _ => self.load(ty),
        }
    }

    /// The tensor with the elements and the layout of `ty`.
    pub fn like(&mut self, x: &Value, ty: &Type) -> Value {
        let cast = self.cast_to(x, ty.elem());
        self.out.convert(&cast, ty)
    }

    /// A tensor of the first one's type that depends on each element of both.
    pub fn merge(&mut self, x: &Value, y: &Value) -> Value {
        let y = self.like(y, &x.ty);
        let kind = match x.ty.elem() {
            &Type::I1 => XOrI,
            Type::Float(_) => SubF,
            _ => SubI,
        };
        self.out.binary(kind, x, &y)
    }

    pub fn arithmetic(&mut self, x: &Value) -> Option<Value> {
        let kind = match x.ty.elem() {
            &Type::I1 => self.u.one_of([AndI, OrI, XOrI]),
            Type::Float(_) => self.u.one_of([AddF, AddF, SubF, MulF, MaxNumF, MinNumF]),
            _ if self.u.chance(20) => {
                let kind = self.u.one_of([ShLI, ShRSI, ShRUI, DivSI, DivUI, RemSI, RemUI]);
                return Some(self.out.with_constant(kind, x, self.u.within(1..=7)));
            }
            _ => self.u.one_of([AddI, AddI, SubI, MulI, AndI, OrI, XOrI, MaxSI, MinSI, MaxUI, MinUI]),
        };
        let y = self.operand(&x.ty);
        Some(self.out.binary(kind, x, &y))
    }

    pub fn high_product(&mut self, x: &Value) -> Option<Value> {
        if *x.ty.elem() != Type::I32 {
            return None;
        }
        let y = self.operand(&x.ty);
        Some(self.out.binary(Tt::MulHiUI, x, &y))
    }

    pub fn compare(&mut self, x: &Value) -> Option<Value> {
        let predicate = match x.ty.elem() {
            &Type::I1 => self.u.one_of(["eq", "ne"]),
            Type::Float(_) => self.u.one_of(["olt", "oge", "ogt", "une"]),
            _ => self.u.one_of(["slt", "sge", "sgt", "ult", "ule", "ne"]),
        };
        let y = self.operand(&x.ty);
        Some(self.out.compare(predicate, x, &y))
    }

    pub fn select(&mut self, x: &Value) -> Option<Value> {
        let operands = if *x.ty.elem() == Type::I1 {
            let ty = x.ty.with_elem(self.element());
            [x.clone(), self.load(&ty), self.operand(&ty)]
        } else {
            [self.operand(&x.ty.with_elem(Type::I1)), x.clone(), self.operand(&x.ty)]
        };
        Some(self.out.emit(Op::new(Select, &operands), operands[1].ty.clone()))
    }

    pub fn cast(&mut self, x: &Value) -> Option<Value> {
        let to = self.element();
        (to != *x.ty.elem()).then(|| self.cast_to(x, &to))
    }

    /// Integers become floats through their low bits, and floats become integers through an `i32`, so that most fit.
    pub fn cast_to(&mut self, x: &Value, to: &Type) -> Value {
        let from = x.ty.elem();
        let (kind, next): (Arith, &Type) =
            match (from.float().is_some(), to.float().is_some(), from.width().cmp(&to.width())) {
                _ if from == to => return x.clone(),
                (false, ..) if *from == Type::I1 => (ExtUI, if to.float().is_some() { &Type::I32 } else { to }),
                (false, false, _) if *to == Type::I1 => {
                    let (low, zero) = (self.out.with_constant(AndI, x, 1), self.out.constant(&x.ty, 0));
                    return self.out.compare("ne", &low, &zero);
                }
                (false, false, Ordering::Less) => (self.u.one_of([ExtSI, ExtUI]), to),
                (false, false, _) => (TruncI, to),
                (false, true, _) => {
                    let low = self.out.with_constant(AndI, x, config::LARGEST_FLOAT_INPUT);
                    return self.out.unary(SIToFP, &low, x.ty.with_elem(to.clone()));
                }
                (true, false, _) => (FPToSI, &Type::I32),
                (true, true, Ordering::Greater) => (TruncF, to),
                (true, true, _) => (ExtF, &Type::F32),
            };
        let cast = self.out.unary(kind, x, x.ty.with_elem(next.clone()));
        self.cast_to(&cast, to)
    }

    pub fn bitcast(&mut self, x: &Value) -> Option<Value> {
        let to = Type::int(x.ty.float()?.width());
        Some(self.out.unary(Tt::Bitcast, x, x.ty.with_elem(to)))
    }

    /// The left factor is the tensor itself if it is large enough. Otherwise that is stored, and a new chain starts.
    pub fn dot(&mut self, x: &Value) -> Option<Value> {
        let elem = self.u.one_by_weight([(Type::F16, 5), (Type::I8, 4), (Type::BF16, 1), (Type::F32, 1)]);
        let (width, sum) = (elem.width()?, if elem == Type::I8 { Type::I32 } else { Type::F32 });
        let least_depth = if elem == Type::I8 { 32 } else { 16 };
        let (rows, depth, left) = match dims(x)[..] {
            [rows @ 16..=32, depth] if depth >= least_depth && count(x) <= 1024 => (rows, depth, Some(x)),
            _ => (self.u.one_by_weight([(16, 9), (32, 4), (64, 1)]), least_depth << self.u.below(2), None),
        };
        if left.is_none() {
            self.store(x);
        }
        let parent = self.has_layouts.then(|| match elem {
            Type::F32 => Layout::Blocked(self.blocked(2)),
            _ => self.accumulator(width),
        });
        let columns = self.u.one_of([16, 16, 32]);
        let steps = if depth > least_depth && self.gpu.has_linear_layouts() { self.u.one_of([1, 2]) } else { 1 };
        let [a, b] = [(0, [rows, depth]), (1, [depth, columns])].map(|(index, dims)| {
            let layout = parent.as_ref().map(|parent| self.factor(index, parent, width, steps));
            with_layout(&Type::tensor(&dims, elem.clone()), layout.as_ref())
        });
        let left = left.map(|left| self.like(left, &a));
        let multiply = |draft: &mut Self, sum: &Value| {
            let factors = [left.clone().unwrap_or_else(|| draft.load_factor(&a)), draft.load_factor(&b), sum.clone()];
            let op = Op::new(Tt::Dot, &factors);
            let is_tf32 = elem == Type::F32 && !draft.has_layouts && draft.u.coin();
            draft.out.emit(if is_tf32 { op.with_attr("inputPrecision", Attr::i32(TF32)) } else { op }, sum.ty.clone())
        };
        let ty = with_layout(&Type::tensor(&[rows, columns], sum), parent.as_ref());
        let start = self.out.constant(&ty, self.u.one_of([0, 0, 3]));
        Some(if self.u.chance(config::PRODUCT_LOOP_PERCENT) {
            self.looped(&[start], |draft, carried| vec![multiply(draft, &carried[0])])
        } else {
            multiply(self, &start)
        })
    }

    fn load_factor(&mut self, ty: &Type) -> Value {
        let blocked = self.has_layouts.then(|| Layout::Blocked(self.blocked(2)));
        let loaded = self.load(&with_layout(ty, blocked.as_ref()));
        self.out.convert(&loaded, ty)
    }
}
