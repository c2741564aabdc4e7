//! Ops that move elements or change a vector's shape, and so its layout.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::tpu::{DotDims, SI32, Tpu};
use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Attr, Op, OpKind, Type, Value};

use super::draft::{Draft, dims, is_mask, is_packed};
use crate::config::{self, Reshape};
use crate::draw::Draw;

fn on(kind: impl Into<OpKind>, x: &Value) -> Op {
    Op::new(kind, std::slice::from_ref(x))
}

fn int_array(values: &[i64]) -> Attr {
    Attr::array(values.iter().copied().map(Attr::i64))
}

impl Draft<'_, '_> {
    /// A dimension, most often one of the two that registers tile.
    fn axis(&mut self, rank: usize) -> Option<usize> {
        let from_minor = self.weighted(&config::AXES[..rank.min(4)]).cloned()?;
        Some(rank - 1 - from_minor)
    }

    pub fn broadcast(&mut self, x: &Value) -> Option<Value> {
        let mut shape = dims(x);
        if !shape.contains(&1) || self.chance(config::BROADCAST_RANK_PERCENT) {
            shape.insert(0, 1);
        }
        for (from_minor, size) in shape.iter_mut().rev().enumerate() {
            if *size == 1 && self.chance(config::STRETCH_PERCENT) {
                *size = self.size(from_minor)?;
            }
        }
        self.turn(Vector::Broadcast, x, Some(x.ty.with_dims(&shape)).filter(|ty| *ty != x.ty)?)
    }

    pub fn reshape(&mut self, x: &Value) -> Option<Value> {
        if is_mask(&x.ty) && !self.chance(config::RESHAPE_MASK_PERCENT) {
            return None;
        }
        let mut shape = dims(x);
        let at = self.axis(shape.len())?;
        // Sizes that cut across a register are seldom supported when they involve the minor dimension.
        let whole_lanes = |draft: &mut Self, size: i64, minor: bool| !minor || size % 128 == 0 || draft.daring;
        match self.one_by_weight(config::RESHAPES) {
            Reshape::AddUnit => shape.insert(at + usize::from(self.chance(config::TRAILING_UNIT_PERCENT)), 1),
            Reshape::DropUnit => drop(shape.remove(shape.iter().rposition(|&size| size == 1)?)),
            Reshape::Merge => {
                let inner = shape.remove(Some(at).filter(|&at| at > 0)?);
                if !whole_lanes(self, inner, at == shape.len()) {
                    return None;
                }
                shape[at - 1] *= inner;
            }
            Reshape::Split => {
                let factors: Vec<i64> = (2..shape[at].min(17)).filter(|factor| shape[at] % factor == 0).collect();
                let outer = self.pick(&factors)?;
                shape[at] /= outer;
                if !whole_lanes(self, shape[at], at + 1 == shape.len()) {
                    return None;
                }
                shape.insert(at, outer);
            }
        }
        self.turn(Vector::ShapeCast, x, x.ty.with_dims(&shape))
    }

    pub fn transpose(&mut self, x: &Value) -> Option<Value> {
        let shape = dims(x);
        let mut order: Vec<i64> = (0..shape.len() as i64).collect();
        for _ in 0..self.one_by_weight(config::TRANSPOSE_SWAPS) {
            let at = self.axis(shape.len().checked_sub(1).filter(|&pairs| pairs > 0)?)?;
            order.swap(at, at + 1);
        }
        let moved: Vec<i64> = order.iter().map(|&dim| shape[dim as usize]).collect();
        self.emit(on(Vector::Transpose, x).with_attr("permutation", Attr::i64s(&order)), x.ty.with_dims(&moved))
    }

    pub fn slice(&mut self, x: &Value) -> Option<Value> {
        let part = self.part_of(&x.ty).filter(|part| *part != x.ty)?;
        let sizes = part.dims()?.to_vec();
        let offsets: Vec<i64> = dims(x).iter().zip(&sizes).map(|(whole, size)| self.within(0..=whole - size)).collect();
        let op = on(Vector::ExtractStridedSlice, x)
            .with_attr("offsets", int_array(&offsets))
            .with_attr("strides", int_array(&vec![1; sizes.len()]))
            .with_attr("sizes", int_array(&sizes));
        self.emit(op, part)
    }

    /// Fixes the first `count` indices.
    fn extract(&mut self, x: &Value, count: usize) -> Option<Value> {
        let shape = dims(x);
        let position: Vec<i64> = shape.iter().take(count).map(|size| self.within(0..=size - 1)).collect();
        let ty = if count < shape.len() { x.ty.with_dims(&shape[count..]) } else { x.ty.elem().clone() };
        self.emit(on(Vector::Extract, x).with_attr("static_position", Attr::i64s(&position)), ty)
    }

    pub fn layer_of(&mut self, x: &Value) -> Option<Value> {
        if x.ty.rank()? > 1 { self.extract(x, 1) } else { None }
    }

    pub fn element_of(&mut self, x: &Value) -> Option<Value> {
        if self.daring || x.ty.width()? == 32 { self.extract(x, dims(x).len()) } else { None }
    }

    /// Takes one element out to the scalar unit, and brings it back in every lane.
    pub fn through_scalar(&mut self, x: &Value) -> Option<Value> {
        let (scalar, shape) = (self.element_of(x)?, self.shape()?);
        let spread = self.turn(Vector::Broadcast, &scalar, x.ty.with_dims(&shape))?;
        self.binary(&spread)
    }

    pub fn concatenate(&mut self, x: &Value) -> Option<Value> {
        let (mut shape, mut parts) = (dims(x), vec![x.clone()]);
        let along = self.axis(shape.len())?;
        for _ in 0..self.one_by_weight(config::CONCATENATED) {
            let mut other = dims(x);
            if self.chance(config::UNEVEN_PART_PERCENT) {
                other[along] = self.size(shape.len() - 1 - along)?;
            }
            shape[along] += other[along];
            let (at, part) = (self.within(0..=parts.len() as i64), self.operand(&x.ty.with_dims(&other))?);
            parts.insert(at as usize, part);
        }
        self.emit(
            Op::new(Tpu::Concatenate, &parts).with_attr("dimension", Attr::i32(along as i64)),
            x.ty.with_dims(&shape),
        )
    }

    pub fn rotate(&mut self, x: &Value) -> Option<Value> {
        let shape = Some(dims(x)).filter(|shape| shape.len() > 1 && (self.daring || x.ty.width() == Some(32)))?;
        let (along, rank) = (self.axis(shape.len())?, shape.len());
        let aligned = self.daring || shape[rank - 1] % 128 == 0 && shape[rank - 2] % 8 == 0;
        let fixed = self.within(0..=shape[along] + 1);
        let amount = if aligned && self.chance(config::RUN_TIME_AMOUNT_PERCENT) {
            self.run_time_offset(shape[along])
        } else {
            self.constant(&Type::I32, fixed as f64)
        }?;
        let signed = |value: i64| Attr::int(value.into(), SI32);
        let mut op = Op::new(Tpu::DynamicRotate, &[x.clone(), amount]).with_attr("dimension", signed(along as i64));
        if aligned && along > 0 && self.chance(config::STRIDED_ROTATION_PERCENT) {
            let (stride, across) = (self.one_of([1, 2, 3, 0, 9]), self.within(0..=along as i64 - 1));
            op = op.with_attr("stride", signed(stride)).with_attr("stride_dimension", signed(across));
        }
        self.emit(op, x.ty.clone())
    }

    /// Integers only: floats made of arbitrary bits would be inexact in all that follows.
    pub fn bitcast(&mut self, x: &Value) -> Option<Value> {
        let elem =
            self.pick(&[Type::I32, Type::I16, Type::I8]).filter(|elem| elem != x.ty.elem() && !is_mask(&x.ty))?;
        let mut shape = dims(x);
        let rows = shape.len().checked_sub(2)?;
        let (bits, width) = (shape[rows] * i64::from(x.ty.width()?), i64::from(elem.width()?));
        shape[rows] = (bits % width == 0).then_some(bits / width)?;
        self.turn(Tpu::Bitcast, x, Type::vector(&shape, elem))
    }

    /// Mosaic gathers only within one register.
    pub fn gather(&mut self, x: &Value) -> Option<Value> {
        let &[rows, columns] = dims(x).as_slice() else { return None };
        let (along, size) = self.pick(&[(0, rows), (1, columns)])?;
        let supported = x.ty.width() == Some(32) && size <= [8, 128][along];
        if size <= 1 || !(self.daring || supported) {
            return None;
        }
        let ty = x.ty.with_elem(Type::I32);
        let (any, bits) = (self.operand(&ty)?, self.constant(&ty, f64::from((1 << size.ilog2()) - 1))?);
        let indices = self.apply(Arith::AndI, &[&any, &bits])?;
        self.emit(
            Op::new(Tpu::DynamicGather, &[x.clone(), indices]).with_attr("dimensions", Attr::i32s(&[along as i64])),
            x.ty.clone(),
        )
    }

    pub fn reduce(&mut self, x: &Value) -> Option<Value> {
        let kinds: &[(&str, f64)] = match *x.ty.elem() {
            Type::Float(_) => &[("add", 0.0), ("maximumf", f64::NEG_INFINITY), ("minimumf", f64::INFINITY)],
            Type::I32 => &[("add", 0.0), ("maxsi", i32::MIN as f64), ("minsi", i32::MAX as f64)],
            _ => return None,
        };
        let (kind, neutral) = self.pick(kinds)?;
        // Something must remain, so a vector of rank 1 becomes a row first.
        let x = if x.ty.rank()? == 1 {
            self.turn(Vector::ShapeCast, x, x.ty.with_dims(&[1, dims(x)[0]]))?
        } else {
            x.clone()
        };
        let shape = dims(&x);
        let mut along = vec![self.axis(shape.len())? as i64];
        if shape.len() > 2 && self.chance(config::SECOND_AXIS_PERCENT) {
            along.push(self.axis(shape.len())? as i64);
            along.sort_unstable();
            along.dedup();
        }
        let kept = |unit: Option<i64>| -> Vec<i64> {
            (0..).zip(&shape).filter_map(|(dim, &size)| if along.contains(&dim) { unit } else { Some(size) }).collect()
        };
        let ty = x.ty.with_dims(&kept(None));
        let start = if self.daring && self.chance(config::REDUCTION_START_PERCENT) {
            self.operand(&ty)
        } else {
            self.constant(&ty, neutral)
        }?;
        let op = Op::new(Vector::MultiReduction, &[x.clone(), start]).with_keyword("kind", kind);
        let reduced = self.emit(op.with_attr("reduction_dims", Attr::i64s(&along)), ty)?;
        if self.coin() {
            return Some(reduced);
        }
        let unit = self.turn(Vector::ShapeCast, &reduced, x.ty.with_dims(&kept(Some(1))))?;
        if self.coin() { Some(unit) } else { self.turn(Vector::Broadcast, &unit, x.ty.clone()) }
    }

    pub fn matmul(&mut self, x: &Value) -> Option<Value> {
        let sum = match *x.ty.elem() {
            Type::Float(_) => Type::F32,
            Type::I8 => Type::I32,
            _ => return None,
        };
        let columns = self.size(0)?;
        let (dot, rhs, result) = match *dims(x).as_slice() {
            [m, k] if self.chance(config::TRANSPOSED_RHS_PERCENT) => {
                (DotDims::matrices(false, true), vec![columns, k], vec![m, columns])
            }
            [k, m] if self.chance(config::TRANSPOSED_LHS_PERCENT) && !is_packed(&x.ty) => {
                (DotDims::matrices(true, false), vec![k, columns], vec![m, columns])
            }
            [m, k] => (DotDims::matrices(false, false), vec![k, columns], vec![m, columns]),
            [b, m, k] => (DotDims::batched(), vec![b, k, columns], vec![b, m, columns]),
            _ => return None,
        };
        let (rhs, ty) = (self.operand(&x.ty.with_dims(&rhs))?, Type::vector(&result, sum));
        let start =
            if self.chance(config::MATMUL_START_PERCENT) { self.operand(&ty) } else { self.constant(&ty, 0.0) }?;
        let op = Op::new(Tpu::Matmul, &[x.clone(), rhs, start]).with_attr("dimension_numbers", dot.attr());
        self.emit(op.with_attr("transpose_lhs_hint", Attr::bool(false)), ty)
    }
}
