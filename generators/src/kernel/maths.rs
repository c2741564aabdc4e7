//! Operands, elementwise maths, masks and casts.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::math::Math;
use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Attr, Op, OpKind, Type, Value};

use super::draft::{Draft, is_mask, is_packed};
use crate::config::{self, MaskOrigin, Origin};
use crate::draw::Draw;

impl Draft<'_, '_> {
    /// A vector of this type. Each way of making one gives it another layout: loaded, or replicated along some axes.
    pub fn operand(&mut self, ty: &Type) -> Option<Value> {
        let older = self.vectors.split_last().map_or(&[][..], |(_, older)| older);
        let known: Vec<Value> = older.iter().filter(|value| value.ty == *ty).cloned().collect();
        if !known.is_empty() && self.chance(config::REUSE_VECTOR_PERCENT) {
            return self.pick(&known);
        }
        if is_mask(ty) {
            return self.mask(ty);
        }
        let made = self.attempt(|draft| match draft.one_by_weight(config::ORIGINS) {
            Origin::Load => None,
            Origin::Constant => draft.small_constant(ty),
            Origin::Scalar => {
                draft.scalar(ty.elem()).and_then(|scalar| draft.turn(Vector::Broadcast, &scalar, ty.clone()))
            }
            Origin::Spread => draft.spread(ty),
            Origin::Iota => draft.iota(ty),
        });
        made.or_else(|| self.load(ty))
    }

    fn small_constant(&mut self, ty: &Type) -> Option<Value> {
        let value = self.pick(&[0, 1, -1, 2, 3, 7, -5, 20])?;
        self.constant(ty, value.into())
    }

    pub fn scalar(&mut self, elem: &Type) -> Option<Value> {
        match self.counters.last().cloned() {
            Some((counter, _)) if *elem == Type::I32 && self.coin() => Some(counter),
            _ if !is_packed(elem) && self.chance(config::LOADED_SCALAR_PERCENT) => self.load_scalar(elem),
            _ => self.small_constant(elem),
        }
    }

    /// A row, a column or a layer, broadcast.
    fn spread(&mut self, ty: &Type) -> Option<Value> {
        let dims: Vec<i64> = ty.dims()?.iter().map(|&size| if self.coin() { 1 } else { size }).collect();
        let small = Some(ty.with_dims(&dims)).filter(|small| small != ty)?;
        let source = if is_mask(ty) { self.mask(&small) } else { self.load(&small) }?;
        self.turn(Vector::Broadcast, &source, ty.clone())
    }

    fn iota(&mut self, ty: &Type) -> Option<Value> {
        let dim = self.within(0..=ty.rank().filter(|&rank| rank > 1 || self.daring)? as i64 - 1);
        let counted = if self.daring && *ty.elem() == Type::I16 { ty.clone() } else { ty.with_elem(Type::I32) };
        let iota = self.emit(Op::new(Tpu::Iota, &[]).with_attr("dimensions", Attr::i32s(&[dim])), counted)?;
        self.convert(&iota, ty.elem())
    }

    /// A mask is as wide as what it was compared from, whatever it is then used on.
    fn mask(&mut self, ty: &Type) -> Option<Value> {
        match self.one_by_weight(config::MASK_ORIGINS) {
            MaskOrigin::Constant => {
                let bit = self.one_of([0.0, 1.0]);
                self.constant(ty, bit)
            }
            MaskOrigin::Spread => self.spread(ty),
            MaskOrigin::Comparison => {
                let elem = self.one_by_weight(config::COMPARED_ELEMENTS);
                let source = self.operand(&ty.with_elem(elem))?;
                self.compare(&source)
            }
        }
    }

    pub fn compare(&mut self, x: &Value) -> Option<Value> {
        if is_mask(&x.ty) || (!self.daring && *x.ty.elem() == Type::I8) {
            return None;
        }
        let y = if x.ty.is_vector() && self.coin() { self.operand(&x.ty) } else { self.small_constant(&x.ty) }?;
        let (kind, predicate) = match x.ty.float() {
            Some(_) => (Arith::CmpF, self.pick(&["ogt", "olt", "oge", "ole", "oeq", "one"])?),
            None => (Arith::CmpI, self.pick(&["sgt", "slt", "sge", "sle", "sgt", "slt", "eq", "ne", "ult", "uge"])?),
        };
        self.emit(Op::new(kind, &[x.clone(), y]).with_keyword("predicate", predicate), x.ty.with_elem(Type::I1))
    }

    /// Turns a mask into numbers.
    pub fn use_mask(&mut self, mask: &Value) -> Option<Value> {
        let ty = mask.ty.with_elem(self.element()?);
        if self.chance(config::CAST_MASK_PERCENT) {
            return self.convert(mask, ty.elem());
        }
        let (a, b) = (self.operand(&ty)?, self.operand(&ty)?);
        self.apply(Arith::Select, &[mask, &a, &b])
    }

    pub fn select(&mut self, x: &Value) -> Option<Value> {
        if is_mask(&x.ty) && self.chance(config::MASK_AS_CONDITION_PERCENT) {
            return self.use_mask(x);
        }
        let condition = if self.chance(config::SCALAR_CONDITION_PERCENT) {
            self.condition()
        } else {
            self.operand(&x.ty.with_elem(Type::I1))
        }?;
        let y = self.operand(&x.ty)?;
        let (a, b) = if self.coin() { (x, &y) } else { (&y, x) };
        self.apply(Arith::Select, &[&condition, a, b])
    }

    /// A scalar `i1` that is known only at run time.
    pub fn condition(&mut self) -> Option<Value> {
        let scalar = self.run_time_offset(3)?;
        let operands = [scalar, self.constant(&Type::I32, 1.0)?];
        let predicate = self.pick(&["slt", "sge", "sgt", "ne"])?;
        self.emit(Op::new(Arith::CmpI, &operands).with_keyword("predicate", predicate), Type::I1)
    }

    pub fn combine(&mut self, x: &Value, y: &Value) -> Option<Value> {
        use Arith::*;
        let kinds: &[Arith] = match x.ty.elem() {
            Type::Float(_) => &[AddF, SubF, MulF, MaximumF, MinimumF],
            _ if is_mask(&x.ty) => &[AndI, OrI, XOrI],
            elem if self.daring || *elem == Type::I32 => &[AddI, SubI, MulI, AndI, OrI, XOrI, MaxSI, MinSI],
            &Type::I16 => &[AddI, SubI, AndI, OrI, XOrI],
            _ => &[AndI, OrI, XOrI],
        };
        let kind = self.pick(kinds)?;
        self.apply(kind, &[x, y])
    }

    pub fn binary(&mut self, x: &Value) -> Option<Value> {
        let y = self.operand(&x.ty)?;
        if self.coin() { self.combine(x, &y) } else { self.combine(&y, x) }
    }

    /// An op on one vector, or on one and a constant that keeps it defined.
    pub fn unary(&mut self, x: &Value) -> Option<Value> {
        let (kind, constant): (OpKind, Option<i64>) = match *x.ty.elem() {
            Type::I1 => (Arith::XOrI.into(), Some(1)),
            Type::I32 => {
                let kind = self.pick(&[Arith::ShLI, Arith::ShRSI, Arith::ShRUI, Arith::DivSI, Arith::RemSI])?;
                (kind.into(), Some(self.within(1..=31)))
            }
            Type::Float(_) if self.chance(config::DIVISION_PERCENT) => (Arith::DivF.into(), self.pick(&[2, -4, 3])),
            Type::Float(_) => {
                let kinds = [
                    Arith::NegF.into(),
                    Math::AbsF.into(),
                    Math::Floor.into(),
                    Math::Ceil.into(),
                    Math::RoundEven.into(),
                ];
                (self.pick(&kinds)?, None)
            }
            _ => return None,
        };
        let Some(constant) = constant else { return self.apply(kind, &[x]) };
        let constant = self.constant(&x.ty, constant as f64)?;
        self.apply(kind, &[x, &constant])
    }

    pub fn cast(&mut self, x: &Value) -> Option<Value> {
        let elem = self.element().filter(|elem| elem != x.ty.elem())?;
        if elem.float().is_some() == x.ty.float().is_some() || self.chance(config::DIRECT_CAST_PERCENT) {
            return self.convert(x, &elem);
        }
        // Older releases go between integers and floats only at 32 bits.
        let wide = if x.ty.float().is_some() { [Type::F32, Type::I32] } else { [Type::I32, Type::F32] };
        wide.iter().chain([&elem]).try_fold(x.clone(), |x, elem| self.convert(&x, elem))
    }

    pub fn convert(&mut self, x: &Value, elem: &Type) -> Option<Value> {
        let widens = elem.width() > x.ty.width();
        let kind = match (x.ty.float(), elem.float()) {
            _ if x.ty.elem() == elem => return Some(x.clone()),
            (None, Some(_)) if is_mask(&x.ty) => {
                return self.convert(x, &Type::I32).and_then(|x| self.convert(&x, elem));
            }
            // Mosaic rounds twice here, as XLA does.
            (None, Some(_)) if *x.ty.elem() == Type::I32 && is_packed(elem) => {
                return self.convert(x, &Type::F32).and_then(|x| self.convert(&x, elem));
            }
            (None, None) if is_mask(&x.ty) => Arith::ExtUI,
            (None, None) if widens => self.weighted(&[(Arith::ExtSI, 3), (Arith::ExtUI, 1)]).cloned()?,
            (None, None) => Arith::TruncI,
            (None, Some(_)) => Arith::SIToFP,
            (Some(_), None) => Arith::FPToSI,
            (Some(_), Some(_)) if widens => Arith::ExtF,
            (Some(_), Some(_)) => Arith::TruncF,
        };
        self.turn(kind, x, x.ty.with_elem(elem.clone()))
    }
}
