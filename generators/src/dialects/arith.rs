//! Generates `arith` ops.

use plumbline_ir::decl::{FLOAT_LIKE, TypeSet, elems, shapes};
use plumbline_ir::dialects::arith::Arith::{self, *};
use plumbline_ir::dialects::complex::Complex;
use plumbline_ir::{Attr, Float, Op, OpKind, Type, Value};

use super::Recipe;
use crate::builder::Builder;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// Defined on every input, and all that most loop bodies need.
pub(crate) const PLAIN_ARITHMETIC: [Arith; 5] = [AddI, MulI, SubI, AddF, MulF];

const VALUES: TypeSet = TypeSet::new(shapes::LIKE, elems::SIGNLESS | elems::INDEX | elems::FLOAT);

pub(super) fn recipe(op: Arith) -> Recipe {
    match op {
        Constant => Recipe::Built(1, constant),
        Select => Recipe::Built(25, select),
        CmpI => Recipe::Regular(35),
        CmpF | ExtSI | ExtUI | TruncI | IndexCast | IndexCastUI | AddI | AndI => Recipe::Regular(15),
        ScalingExtF | ScalingTruncF => Recipe::Built(2, scaling_cast),
        _ => Recipe::Regular(10),
    }
}

/// An op's inverses and near relations.
pub(super) fn followers(op: Arith) -> &'static [Arith] {
    match op {
        AddI | SubI => &[AddI, SubI, CmpI],
        MulI | DivSI | DivUI | CeilDivSI | CeilDivUI | FloorDivSI | RemSI | RemUI => {
            &[MulI, DivSI, DivUI, RemSI, RemUI]
        }
        ShLI | ShRSI | ShRUI => &[ShLI, ShRSI, ShRUI, TruncI],
        AndI | OrI | XOrI => &[AndI, OrI, XOrI, CmpI],
        MinSI | MinUI | MaxSI | MaxUI => &[MinSI, MinUI, MaxSI, MaxUI, CmpI],
        ExtSI | ExtUI | TruncI => &[ExtSI, ExtUI, TruncI, IndexCast, CmpI],
        IndexCast | IndexCastUI => &[IndexCast, IndexCastUI],
        ExtF | TruncF => &[ExtF, TruncF],
        SIToFP | UIToFP => &[FPToSI, FPToUI, CmpF, TruncF, ExtF],
        FPToSI | FPToUI => &[SIToFP, UIToFP],
        AddF | SubF | NegF | MulF | DivF => &[AddF, SubF, NegF, MulF, DivF],
        CmpI | CmpF | Select => &[Select, Select, XOrI, ExtUI],
        _ => &[],
    }
}

fn constant(b: &mut Builder<'_, '_>, _: OpKind) -> Result<()> {
    let (ty, _) =
        b.type_in(&VALUES.such_that("of static shape", |ty| ty.element_count().is_some() && !ty.is_scalable()))?;
    let value = crate::constants::constant(b.u, &ty, b.profile.numbers, 40);
    let constant = b.constant(value)?;
    let user = if ty.float().is_some() { AddF } else { AddI };
    b.regular(user.into(), Some(&constant)).map(drop)
}

fn select(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    // Choosing between the two sides of a comparison is a minimum or a maximum, or looks like one.
    let comparison = b.pick(|b, value| b.definition(value).is_some_and(|op| op.is(CmpI) || op.is(CmpF)));
    let comparison = b.sometimes(30, comparison);
    let mut operands = match comparison.as_ref().and_then(|condition| Some((condition, b.definition(condition)?))) {
        Some((condition, op)) => [std::slice::from_ref(condition), &op.operands].concat(),
        None => {
            let value = b.value_in(&VALUES)?;
            let sizes = b.sizes(&value);
            let other = b.value_sized(&value.ty, &sizes)?;
            let condition =
                if b.chance(60) { b.value_sized(&value.ty.with_elem(Type::I1), &sizes) } else { b.value(&Type::I1) };
            vec![condition?, value, other]
        }
    };
    b.shuffle(&mut operands[1..]);
    b.emit_one(Op::new(kind, &operands), operands[1].ty.clone()).map(drop)
}

/// Between a narrow float and a usual one, mostly by a scale that is a power of two.
fn scaling_cast(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let narrow =
        Type::Float(b.one_of([Float::F4E2M1FN, Float::F4E2M1FN, Float::F8E4M3FN, Float::F8E5M2, Float::F6E3M2FN]));
    let wide = b.one_of([Type::F32, Type::F32, Type::F16, Type::BF16]);
    let (from, to) = if kind == ScalingExtF.into() { (narrow, wide.clone()) } else { (wide.clone(), narrow) };
    let (like, sizes) = b.type_in(&FLOAT_LIKE)?;
    let value = b.value_sized(&like.with_elem(from), &sizes)?;
    let scale = like.with_elem(if b.chance(75) { Type::Float(Float::F8E8M0FNU) } else { wide });
    let scale = b.fresh_sized(&scale, &sizes, crate::constants::Numbers::Between(1, 8))?;
    b.emit_one(Op::new(kind, &[value, scale]), like.with_elem(to)).map(drop)
}

/// An argument that is cut down to a range, which gives an analysis something to work with.
pub(crate) fn bounded(b: &mut Builder<'_, '_>) -> Result<Value> {
    let ty = b.elem_such(|elem| VALUES.contains(elem) && elem.float().is_none())?;
    let argument = b.argument_with(&ty, |b| crate::constants::constant(b.u, &ty, b.profile.numbers, 0))?;
    let limit = crate::constants::constant(b.u, &ty, b.profile.numbers, 0);
    let (limit, kind) = (b.constant(limit)?, b.one_of([AndI, AndI, MinUI, RemUI, RemSI, MinSI, MaxSI, MaxUI, OrI]));
    b.emit_one(Op::new(kind, &[argument, limit]), ty)
}

/// Compares an integer with a value that it does take. An analysis that has ruled that value out folds this wrongly.
pub(crate) fn probe_range(b: &mut Builder<'_, '_>, value: &Value) -> Result<Value> {
    let taken: Vec<u128> = b.data(value).filter_map(|(datum, _)| Some(datum.lane().ok()?.bits)).collect();
    let bits = *b.any_of(&taken).candidate()?;
    let operands = [value.clone(), b.constant(Attr::Scalar(bits, value.ty.clone()))?];
    let predicate = b.one_of(["eq", "ne", "slt", "sgt", "ult", "ugt"]);
    b.emit_one(Op::new(CmpI, &operands).with_keyword("predicate", predicate), Type::I1)
}

/// Whether the op is a constant as [`Builder::constant`] makes them.
pub(crate) fn is_literal(op: &Op) -> bool {
    op.is(Constant) || op.is(Complex::Constant)
}

/// The arithmetic that the ops of every dialect need around them.
impl Builder<'_, '_> {
    /// A constant op. Nothing has to use it, and only the op that asked for it is likely to.
    pub fn constant(&mut self, value: Attr) -> Result<Value> {
        let ty = value.ty().candidate()?.clone();
        let constant = self.emit_one(Op::new(OpKind::constant_for(None, &ty), &[]).with_attr("value", value), ty)?;
        self.mark_used(&constant);
        Ok(constant)
    }

    /// A value that depends on both of these, which have one type.
    pub fn combine(&mut self, a: Value, b: Value) -> Result<Value> {
        let ty = a.ty.clone();
        let kind: OpKind = match ty.elem() {
            Type::Complex(_) => Complex::Add.into(),
            Type::Float(_) => AddF.into(),
            _ => self.one_of([AddI, XOrI]).into(),
        };
        self.emit_one(Op::new(kind, &[a, b]), ty)
    }

    /// Casts a scalar to another scalar type.
    pub fn convert(&mut self, value: &Value, to: &Type) -> Result<Value> {
        let widens = value.ty.width() < to.width();
        let cast = match (&value.ty, to) {
            (from, to) if from == to => return Ok(value.clone()),
            (Type::Index, Type::Float(_)) => {
                return self.convert(value, &Type::I32).and_then(|int| self.convert(&int, to));
            }
            (Type::Index, _) | (_, Type::Index) => IndexCast,
            (Type::Int(..), Type::Int(..)) if widens => self.one_of([ExtSI, ExtUI]),
            (Type::Int(..), Type::Int(..)) => TruncI,
            (Type::Int(..), _) => SIToFP,
            (_, Type::Int(..)) => FPToSI,
            _ if widens => ExtF,
            _ => TruncF,
        };
        self.emit_one(Op::new(cast, std::slice::from_ref(value)), to.clone())
    }
}
