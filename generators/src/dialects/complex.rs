//! Generates `complex` ops.

use std::slice::from_ref;

use plumbline_ir::dialects::complex::COMPLEX;
use plumbline_ir::dialects::complex::Complex::{self, *};
use plumbline_ir::{Attr, Op, OpKind, Type};

use super::Recipe;
use crate::builder::Builder;
use crate::constants::{self, Numbers};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

pub(super) fn recipe(op: Complex) -> Recipe {
    match op {
        Constant => Recipe::Built(2, constant),
        Create => Recipe::Built(15, create),
        Bitcast => Recipe::Built(6, bitcast),
        Powi => Recipe::Built(6, integer_power),
        Re | Im | Abs | Angle => Recipe::Built(10, real_valued),
        Add | Sub | Mul | Div => Recipe::Regular(15),
        _ => Recipe::Regular(8),
    }
}

/// An op's inverses and near relations.
pub(super) fn followers(op: Complex) -> &'static [Complex] {
    match op {
        Add | Sub | Neg | Conj => &[Add, Sub, Neg, Conj, Re, Im],
        Mul | Div | Sqrt | Rsqrt | Powi | Pow => &[Mul, Div, Sqrt, Abs],
        Exp | Expm1 | Log | Log1p => &[Exp, Expm1, Log, Log1p],
        Re | Im | Abs | Angle => &[Re, Im, Create],
        Create | Constant => &[Re, Im, Bitcast],
        _ => &[],
    }
}

/// The same op, now and then with fast-math flags.
fn flagged(b: &mut Builder<'_, '_>, op: Op) -> Op {
    let declared = op.def().and_then(|def| def.attr_def("fastmath"));
    match b.sometimes(b.profile.flag_percent, declared).and_then(|attr| b.attr_for(attr)) {
        Some(flags) => op.with_attr("fastmath", flags),
        None => op,
    }
}

fn constant(b: &mut Builder<'_, '_>, _: OpKind) -> Result<()> {
    let ty = b.elem_such(|elem| COMPLEX.contains(elem))?;
    let value = constants::constant(b.u, &ty, b.profile.numbers, 0);
    let (constant, user) = (b.constant(value)?, b.one_of([Add, Sub, Mul, Div]));
    b.regular(user.into(), Some(&constant)).map(drop)
}

fn create(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let ty = b.elem_such(|elem| COMPLEX.contains(elem))?;
    let part = ty.held().candidate()?;
    let parts = [b.value(&part)?, b.value(&part)?];
    b.emit_one(Op::new(kind, &parts), ty).map(drop)
}

fn real_valued(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let value = b.value_in(&COMPLEX)?;
    let op = flagged(b, Op::new(kind, from_ref(&value)));
    b.emit_one(op, value.ty.held().candidate()?).map(drop)
}

fn integer_power(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (base, ty) = (b.value_in(&COMPLEX)?, b.one_of([Type::I32, Type::I32, Type::I64, Type::I8]));
    let exponent = match b.coin() {
        true => b.fresh_sized(&ty, &[], Numbers::Between(-4, 5))?,
        false => {
            let exponent = Attr::int(b.within(-4..=5).into(), ty);
            b.constant(exponent)?
        }
    };
    let op = flagged(b, Op::new(kind, &[base.clone(), exponent]));
    b.emit_one(op, base.ty).map(drop)
}

/// To or from an integer or a float as wide, and often back again.
fn bitcast(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let complex = b.elem_such(|elem| COMPLEX.contains(elem))?;
    let width = complex.stored_width().candidate()?;
    let float = b.elem_such(|elem| elem.width() == Some(width) && elem.float().is_some()).ok();
    let mut types = [complex, b.sometimes(40, float).unwrap_or(Type::int(width))];
    b.shuffle(&mut types);
    let mut value = b.value(&types[0])?;
    for ty in types.iter().cycle().skip(1).take(b.one_of([1, 1, 2])) {
        value = b.emit_one(Op::new(kind, &[value]), ty.clone())?;
    }
    Ok(())
}
