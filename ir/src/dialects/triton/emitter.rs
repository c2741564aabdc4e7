//! Writes the ops that address memory, for the generator and the reducer.

use super::tt::Tt;
use super::ttg::Ttg;
use super::{layout_of, with_layout};
use crate::dialects::arith::Arith;
use crate::{Attr, Module, Op, OpKind, Type, Value, int};

#[derive(Debug, Default)]
pub struct Emitter {
    /// It numbers the new values.
    pub module: Module,
    pub ops: Vec<Op>,
}

impl Emitter {
    pub fn emit(&mut self, op: Op, ty: Type) -> Value {
        let result = self.module.new_value(ty);
        self.ops.push(op.with_results(vec![result.clone()]));
        result
    }

    pub fn unary(&mut self, kind: impl Into<OpKind>, operand: &Value, ty: Type) -> Value {
        self.emit(Op::new(kind, std::slice::from_ref(operand)), ty)
    }

    /// An op whose result has the type of its first operand.
    pub fn binary(&mut self, kind: impl Into<OpKind>, lhs: &Value, rhs: &Value) -> Value {
        self.emit(Op::new(kind, &[lhs.clone(), rhs.clone()]), lhs.ty.clone())
    }

    /// The same whole number in each element.
    pub fn constant(&mut self, ty: &Type, number: i64) -> Value {
        let integer = int::wrap(number.into(), ty.width().unwrap_or(32));
        let bits = ty.float().map_or(integer, |format| format.encode(number as f64));
        self.emit(Op::new(Arith::Constant, &[]).with_attr("value", Attr::splat(ty, bits)), ty.clone())
    }

    pub fn with_constant(&mut self, kind: Arith, lhs: &Value, number: i64) -> Value {
        let rhs = self.constant(&lhs.ty, number);
        self.binary(kind, lhs, &rhs)
    }

    pub fn compare(&mut self, predicate: &str, lhs: &Value, rhs: &Value) -> Value {
        let kind = if lhs.ty.float().is_some() { Arith::CmpF } else { Arith::CmpI };
        let op = Op::new(kind, &[lhs.clone(), rhs.clone()]).with_keyword("predicate", predicate);
        self.emit(op, lhs.ty.with_elem(Type::I1))
    }

    /// A scalar in the shape and layout of `like`.
    pub fn splat(&mut self, scalar: &Value, like: &Type) -> Value {
        if like.is_tensor() { self.unary(Tt::Splat, scalar, like.with_elem(scalar.ty.clone())) } else { scalar.clone() }
    }

    /// The tensor in the layout of `like`.
    pub fn convert(&mut self, tensor: &Value, like: &Type) -> Value {
        if tensor.ty.encoding() == like.encoding() {
            return tensor.clone();
        }
        let ty = tensor.ty.modified(|shaped| shaped.encoding = like.encoding().cloned());
        self.unary(Ttg::ConvertLayout, tensor, ty)
    }

    /// Each element's position along `axis`, times `stride`, in the shape and layout of `like`.
    pub fn positions(&mut self, like: &Type, axis: usize, stride: i64) -> Value {
        let whole = like.with_elem(Type::I32);
        let size = whole.dims().and_then(|dims| dims.get(axis)).copied().unwrap_or(1);
        let mut dims = Vec::from_iter((0..whole.rank().unwrap_or(0)).map(|dim| if dim == axis { size } else { 1 }));
        let (mut ty, mut expansions) = (whole.with_dims(&dims), Vec::new());
        for dim in (0..dims.len()).rev().filter(|&dim| dim != axis) {
            dims.remove(dim);
            let sliced = with_layout(&ty.with_dims(&dims), layout_of(&ty).map(|layout| layout.slice(dim)).as_ref());
            expansions.push((dim, std::mem::replace(&mut ty, sliced)));
        }
        let range = Op::new(Tt::MakeRange, &[]).with_attr("start", Attr::i32(0)).with_attr("end", Attr::i32(size));
        let mut positions = self.emit(range, ty);
        for (dim, ty) in expansions.into_iter().rev() {
            positions = self.emit(Op::new(Tt::ExpandDims, &[positions]).with_attr("axis", Attr::i32(dim as i64)), ty);
        }
        if stride != 1 {
            positions = self.with_constant(Arith::MulI, &positions, stride);
        }
        if positions.ty == whole { positions } else { self.unary(Tt::Broadcast, &positions, whole) }
    }

    /// Each element's offset under these strides.
    pub fn offsets(&mut self, like: &Type, strides: &[i64]) -> Value {
        let mut sum = None;
        for (axis, (&size, &stride)) in like.dims().unwrap_or_default().iter().zip(strides).enumerate() {
            if size > 1 && stride != 0 {
                let term = self.positions(like, axis, stride);
                sum = Some(sum.map_or_else(|| term.clone(), |sum| self.binary(Arith::AddI, &sum, &term)));
            }
        }
        sum.unwrap_or_else(|| self.constant(&like.with_elem(Type::I32), 0))
    }

    pub fn pointers(&mut self, base: &Value, offsets: &Value) -> Value {
        let bases = self.splat(base, &offsets.ty);
        self.binary(Tt::AddPtr, &bases, offsets)
    }
}
