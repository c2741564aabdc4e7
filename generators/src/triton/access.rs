//! Loads, stores and atomics.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::triton::tt::{ATOMICS, Tt};
use plumbline_ir::{Attr, Op, Type, Value};

use super::draft::Draft;
use super::indices::Index;
use crate::config;
use crate::draw::Draw;

/// `sem` for relaxed and for acquire-release, and `scope` for the whole GPU.
const SEMANTICS: [i64; 2] = [1, 4];
const WHOLE_GPU: i64 = 1;

/// Which elements of a tensor share an address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sharing {
    /// None, in any program or trip of a loop.
    Nothing,
    /// Those along some dimensions, and those of all programs.
    Much,
}

impl Draft<'_, '_> {
    /// The program's position in the grid, as one number.
    fn program(&mut self) -> Option<Value> {
        let mut position: Option<Value> = None;
        for axis in (0..3).filter(|&axis| self.grid[axis] > 1) {
            let ask = |kind| Op::new(kind, &[]).with_attr("axis", Attr::i32(axis as i64));
            let mut id = self.out.emit(ask(Tt::GetProgramId), Type::I32);
            if let Some(outer) = position {
                let size = self.out.emit(ask(Tt::GetNumPrograms), Type::I32);
                let scaled = self.out.binary(Arith::MulI, &outer, &size);
                id = self.out.binary(Arith::AddI, &scaled, &id);
            }
            position = Some(id);
        }
        position
    }

    /// Pointers into a new buffer, whose contents `fill` gives for a length.
    fn pointers(&mut self, ty: &Type, sharing: Sharing, fill: impl FnOnce(&mut Self, i64) -> Vec<u128>) -> Value {
        let dims = ty.dims().unwrap_or_default();
        let [is_permuted, has_gaps, starts_late] = [(); 3].map(|()| self.u.chance(config::ODD_ADDRESSES_PERCENT));
        let order = if is_permuted { self.permutation(dims.len()) } else { (0..dims.len() as i64).rev().collect() };
        let (mut strides, mut span) = (vec![0; dims.len()], 1);
        for axis in order.into_iter().map(|axis| axis as usize) {
            if sharing == Sharing::Nothing || self.u.coin() {
                strides[axis] = span;
                span = span * dims[axis] + if has_gaps && dims[axis] > 2 { self.u.one_of([0, 1, 2, 4]) } else { 0 };
            }
        }
        let own = if self.u.chance(config::CONVERTED_POINTERS_PERCENT) {
            self.addressable(dims, Type::I32)
        } else {
            self.for_addresses(ty)
        };
        let mut offsets = self.out.offsets(&own, &strides);
        if sharing == Sharing::Nothing {
            let program = self.program().map(|program| (program, self.grid.iter().product()));
            for (counter, count) in self.counter.clone().into_iter().chain(program) {
                let start = self.out.with_constant(Arith::MulI, &counter, span);
                let start = self.out.splat(&start, &offsets.ty);
                offsets = self.out.binary(Arith::AddI, &offsets, &start);
                span *= count.max(1);
            }
        }
        if starts_late {
            let start = self.u.one_of([1, 2, 4, 16]);
            offsets = self.out.with_constant(Arith::AddI, &offsets, start);
            span += start;
        }
        let contents = fill(self, span);
        let base = self.buffer(ty.elem(), contents);
        let pointers = self.out.pointers(&base, &offsets);
        self.out.convert(&pointers, ty)
    }

    /// The type itself if addresses can be computed in its layout, or else one of its shape in which they can.
    fn for_addresses(&mut self, ty: &Type) -> Type {
        if self.is_addressable(ty) { ty.clone() } else { self.addressable(ty.dims().unwrap_or_default(), Type::I32) }
    }

    /// Pointers into a new buffer at computed offsets, which may repeat.
    fn indexed_pointers(&mut self, ty: &Type) -> Value {
        let own = self.for_addresses(ty);
        let Index { value: mut offsets, reach, may_be_negative } = self.index(&own);
        // A multiple of 16 keeps whatever alignment the offsets have.
        let middle = if may_be_negative { (reach + 15) / 16 * 16 } else { 0 };
        let contents = self.noise(ty.elem(), middle + reach + 1);
        let mut base = self.buffer(ty.elem(), contents);
        if middle > 0 && self.u.coin() {
            offsets = self.out.with_constant(Arith::AddI, &offsets, middle);
        } else if middle > 0 {
            let middle = self.out.constant(&Type::I32, middle);
            base = self.out.binary(Tt::AddPtr, &base, &middle);
        }
        let pointers = self.out.pointers(&base, &offsets);
        self.out.convert(&pointers, ty)
    }

    /// True for the start of one dimension, or else where a computed index passes a test.
    fn bounds_mask(&mut self, ty: &Type) -> Value {
        let dims = ty.dims().unwrap_or_default();
        let (axis, own) = (self.u.below(dims.len()), self.for_addresses(ty));
        if self.u.chance(2 * config::COMPUTED_INDEX_PERCENT) {
            let index = self.index(&own);
            let mask = self.test_of(&index);
            return self.out.convert(&mask, ty);
        }
        let (positions, bound) = (self.out.positions(&own, axis, 1), self.u.within(1..=dims[axis]));
        let bound = self.number(bound);
        let bound = self.out.splat(&bound, &own);
        let mask = self.out.compare("slt", &positions, &bound);
        self.out.convert(&mask, ty)
    }

    fn maybe_mask(&mut self, ty: &Type) -> Vec<Value> {
        if !self.u.chance(config::MASKED_PERCENT) {
            return Vec::new();
        }
        let is_mask = |tensor: &&Value| *tensor.ty.elem() == Type::I1 && tensor.ty.dims() == ty.dims();
        match self.tensors.iter().rfind(is_mask) {
            Some(computed) => vec![self.out.convert(computed, ty)],
            None => vec![self.bounds_mask(ty)],
        }
    }

    pub fn load(&mut self, ty: &Type) -> Value {
        // Memory holds no booleans.
        if *ty.elem() == Type::I1 {
            let bytes = self.load(&ty.with_elem(Type::I8));
            let zero = self.out.constant(&bytes.ty, 0);
            return self.out.compare("slt", &bytes, &zero);
        }
        let pointers = match self.u.chance(config::COMPUTED_INDEX_PERCENT) {
            true => self.indexed_pointers(ty),
            false => self.pointers(ty, Sharing::Nothing, |draft, length| draft.noise(ty.elem(), length)),
        };
        let (mask, filler) = (self.maybe_mask(ty), self.u.one_of([0, 0, 1, -3]));
        let other = Vec::from_iter(mask.first().map(|_| self.out.constant(ty, filler)));
        self.out.emit(Op::grouped(Tt::Load, &[&[pointers], &mask, &other]), ty.clone())
    }

    fn for_memory(&mut self, x: &Value) -> Value {
        if self.u.chance(config::CONVERT_FIRST_PERCENT) { self.relayout(x) } else { None }.unwrap_or_else(|| x.clone())
    }

    pub fn store(&mut self, x: &Value) {
        let mut x = self.for_memory(x);
        if *x.ty.elem() == Type::I1 {
            x = self.cast_to(&x, &Type::I8);
        }
        let untouched = x.ty.float().map_or(77, |format| format.encode(77.0));
        let pointers = self.pointers(&x.ty, Sharing::Nothing, |_, length| vec![untouched; length as usize]);
        let mask = self.maybe_mask(&x.ty);
        self.out.ops.push(Op::grouped(Tt::Store, &[&[pointers], &[x], &mask]));
    }

    fn atomic(&mut self, x: &Value, gives_result: bool) -> Option<Value> {
        let name = match *x.ty.elem() {
            Type::I32 | Type::I64 => {
                self.u.one_of(["add", "add", "add", "xor", "and", "or", "max", "min", "umax", "umin"])
            }
            Type::F16 | Type::F32 => "fadd",
            _ => return None,
        };
        let sharing = if gives_result || name == "fadd" { Sharing::Nothing } else { Sharing::Much };
        let number = ATOMICS.iter().position(|known| *known == name)? as i64 + 1;
        let x = self.for_memory(x);
        let pointers = self.pointers(&x.ty, sharing, |draft, length| draft.noise(x.ty.elem(), length));
        // What a masked lane gives back is unspecified.
        let mask = if gives_result { Vec::new() } else { self.maybe_mask(&x.ty) };
        let op = Op::grouped(Tt::AtomicRmw, &[&[pointers], std::slice::from_ref(&x), &mask])
            .with_attr("atomic_rmw_op", Attr::i32(number))
            .with_attr("sem", Attr::i32(self.u.one_of(SEMANTICS)))
            .with_attr("scope", Attr::i32(WHOLE_GPU));
        Some(self.out.emit(op, x.ty))
    }

    /// An atomic whose integers meet in memory, in any order. Not beside one whose result counts.
    pub fn accumulate(&mut self, x: &Value) -> Option<Value> {
        let mut has_atomic = false;
        self.out.ops.iter().for_each(|op| op.walk(&mut |op| has_atomic |= op.is(Tt::AtomicRmw)));
        if has_atomic { None } else { self.atomic(x, false) }
    }

    /// What an atomic finds at addresses that nothing else touches.
    pub fn exchange(&mut self, x: &Value) -> Option<Value> {
        self.atomic(x, true)
    }
}
