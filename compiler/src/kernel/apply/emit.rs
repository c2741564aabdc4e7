//! Writes ops on registers: constants, masks, and the packing of narrow elements.

use std::ops::Range;

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::{Attr, Attrs, Op, OpKind, OpName, Type, Value};
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::kernel::layout::{LANES, SUBLANES, is_mask, lane_set, register_type};
use crate::number::Int;

#[derive(Default)]
pub(super) struct Scope {
    pub ops: Vec<Op>,
    /// What the block has computed. Neighbouring registers often need the same masks and rotations.
    known: FxHashMap<(OpName, Vec<Value>, Attrs, Type), Value>,
}

/// The 32-bit element that holds any of this type. A boolean becomes 0 or 1.
pub(super) fn wide(ty: &Type) -> Type {
    if ty.float().is_some() { Type::F32 } else { Type::I32 }
}

impl Lowering<'_> {
    pub fn push(&mut self, op: Op) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.ops.push(op);
        }
    }

    /// Adds an op with `count` results of one type.
    pub fn emit_all(&mut self, op: Op, ty: &Type, count: usize) -> Vec<Value> {
        let results = self.module.new_values(&vec![ty.clone(); count]);
        self.push(op.with_results(results.clone()));
        results
    }

    /// The result of an op that touches no memory. It is added unless an equal one came before.
    pub fn emit(&mut self, op: Op, ty: &Type) -> Value {
        let key = (op.name.clone(), op.operands.clone(), op.attrs.clone(), ty.clone());
        if let Some(known) = self.scopes.iter().find_map(|scope| scope.known.get(&key)) {
            return known.clone();
        }
        let result = self.emit_all(op, ty, 1).remove(0);
        self.scopes.last_mut().map(|scope| scope.known.insert(key, result.clone()));
        result
    }

    /// An op whose result has the type of its last operand.
    pub fn apply<const N: usize>(&mut self, kind: impl Into<OpKind>, operands: [&Value; N]) -> Value {
        self.emit(Op::new(kind, &operands.map(Value::clone)), &operands[N - 1].ty)
    }

    /// An op that turns one value into one of another type.
    pub fn turn(&mut self, kind: impl Into<OpKind>, source: &Value, ty: &Type) -> Value {
        self.emit(Op::new(kind, std::slice::from_ref(source)), ty)
    }

    pub fn bits(&mut self, ty: &Type, bits: u128) -> Value {
        self.emit(Op::new(Arith::Constant, &[]).with_attr("value", Attr::splat(ty, bits)), ty)
    }

    /// An integer scalar, or a register full of it.
    pub fn int(&mut self, ty: &Type, value: i64) -> Value {
        self.bits(ty, Int::of(value as u128, ty).map_or(0, |int| int.bits))
    }

    /// An integer op whose second operand is a constant.
    pub fn by(&mut self, kind: Arith, value: &Value, constant: i64) -> Value {
        let constant = self.int(&value.ty, constant);
        self.apply(kind, [value, &constant])
    }

    pub fn compare(&mut self, predicate: &str, value: &Value, constant: i64) -> Value {
        let operands = [value.clone(), self.int(&value.ty, constant)];
        self.emit(Op::new(Arith::CmpI, &operands).with_keyword("predicate", predicate), &value.ty.with_elem(Type::I1))
    }

    fn rectangle(&mut self, rows: Range<i64>, lanes: Range<i64>, packing: i64) -> Value {
        let (ty, whole_words) =
            (register_type(&Type::I1, packing), rows.start % packing == 0 && rows.end % packing == 0);
        let sublanes = if whole_words { rows.start / packing..rows.end / packing } else { 0..SUBLANES };
        let bounds = [sublanes.start, lanes.start, sublanes.end, lanes.end].map(|bound| self.int(&Type::Index, bound));
        let words = self.emit(Op::new(Tpu::CreateMask, &bounds), &ty);
        if whole_words {
            return words;
        }
        let op = Op::new(Tpu::CreateSubelementMask, &[]);
        let rows = self.emit(op.with_attr("from", Attr::i32(rows.start)).with_attr("to", Attr::i32(rows.end)), &ty);
        self.apply(Arith::AndI, [&words, &rows])
    }

    /// A mask that is true in these lanes of each row. `None` if that is everywhere.
    pub fn mask(&mut self, cells: &[u128]) -> Option<Value> {
        if cells.iter().all(|&lanes| lanes == u128::MAX) {
            return None;
        }
        let (packing, mut top, mut union) = (cells.len() as i64 / SUBLANES, 0, None);
        for rows in cells.chunk_by(|a, b| a == b) {
            let (mut left, bottom) = (rows[0], top + rows.len() as i64);
            while left != 0 {
                let start = i64::from(left.trailing_zeros());
                let lanes = start..LANES.min(start + i64::from((left >> start).trailing_ones()));
                left &= !lane_set(&lanes);
                let piece = self.rectangle(top..bottom, lanes, packing);
                union = Some(union.map_or(piece.clone(), |union| self.apply(Arith::OrI, [&union, &piece])));
            }
            top = bottom;
        }
        union.or_else(|| Some(self.int(&register_type(&Type::I1, packing), 0)))
    }

    /// `inside` in these lanes of each row, and `outside` elsewhere.
    pub fn blend(&mut self, cells: &[u128], inside: &Value, outside: &Value) -> Value {
        self.mask(cells).map_or_else(|| inside.clone(), |mask| self.apply(Arith::Select, [&mask, inside, outside]))
    }

    /// Eight rows of a register, from row `8 * part` on, as [`wide`] elements. Integers are sign-extended.
    pub fn unpack(&mut self, register: &Value, packing: i64, part: i64) -> Value {
        let mut value = register.clone();
        if is_mask(&register.ty) {
            value = self.turn(Arith::ExtUI, register, &register.ty.with_elem(Type::int(32 / packing as u32)));
        }
        if packing > 1 {
            let op = Op::new(Tpu::UnpackSubelements, &[value]).with_attr("index", Attr::i32(part));
            value = self.emit(op, &register_type(&wide(&register.ty), 1));
        }
        self.unpacked.insert(value.id, (register.clone(), part));
        value
    }

    /// The inverse of [`Lowering::unpack`], for the parts that are not all padding.
    pub fn pack(&mut self, parts: Vec<(i64, Value)>, elem: &Type, packing: i64) -> Value {
        let ty = register_type(elem, packing);
        let whole =
            |(at, part): &(i64, Value)| self.unpacked.get(&part.id).filter(|(from, own)| own == at && from.ty == ty);
        if let Some((from, _)) = parts.first().and_then(whole)
            && parts.iter().all(|part| whole(part).is_some_and(|(other, _)| other == from))
        {
            return from.clone();
        }
        let (positions, mut parts): (Vec<i64>, Vec<Value>) = parts.into_iter().unzip();
        if is_mask(elem) {
            parts = parts.iter().map(|part| self.compare("ne", part, 0)).collect();
        }
        let op = match is_mask(elem) {
            _ if packing == 1 => return parts.remove(0),
            true => Op::new(Tpu::PackMask, &parts),
            false => Op::new(Tpu::PackSubelements, &parts).with_keyword("pack_format", "compressed"),
        };
        self.emit(op.with_attr("positions", Attr::i32s(&positions)), &ty)
    }
}
