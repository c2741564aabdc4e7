//! Generates `quant` ops.

use plumbline_ir::dialects::quant::{Quant, Quantized};
use plumbline_ir::{Op, OpKind, Sign, Type, Value, parse_type};

use super::Recipe;
use crate::builder::Builder;
use crate::constants::{self, Numbers, literal_type, within_range};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// Mostly powers of two, with which a result is exact and so can be judged.
const SCALES: [&str; 8] = ["1.0", "2.0", "0.5", "0.25", "0.125", "4.0", "0.1", "3.0"];

pub(super) fn recipe(op: Quant) -> Recipe {
    match op {
        Quant::QCast => Recipe::Built(10, quantize),
        Quant::DCast => Recipe::Built(10, dequantize),
        Quant::SCast => Recipe::Built(8, storage_cast),
    }
}

/// A quantized type with the shape of `like`, that expresses its floats. `sizes` are those at run time.
fn quantized_type(b: &mut Builder<'_, '_>, like: &Type, sizes: &[i64]) -> Result<Type> {
    let (width, is_unsigned) = (b.one_of([8, 8, 8, 4, 16, 32]), b.chance(30));
    let whole = Quantized::whole_range(&Type::Int(width, if is_unsigned { Sign::Unsigned } else { Sign::Signless }));
    let (least, most) = match b.below(5) {
        0 => (whole.start() + 1, *whole.end()),
        1 => (*whole.start().max(&-4), 7),
        _ => whole.clone().into_inner(),
    };
    let limits = if whole == (least..=most) { String::new() } else { format!("<{least}:{most}>") };
    let step = |b: &mut Builder<'_, '_>| {
        format!("{}:{}", b.one_of(SCALES), b.one_of([0, 0, 1, 3, 7, least, most / 2 + 1]).max(least))
    };
    let axis = b.below(sizes.len());
    let steps = match sizes.get(axis) {
        Some(&channels @ 1..) if b.chance(35) => {
            format!(":{axis}, {{{}}}", (0..channels).map(|_| step(b)).collect::<Vec<_>>().join(", "))
        }
        _ => format!(", {}", step(b)),
    };
    let text = format!("!quant.uniform<{}{width}{limits}:{}{steps}>", if is_unsigned { 'u' } else { 'i' }, like.elem());
    Ok(like.with_elem(parse_type(&text).ok().candidate()?))
}

fn is_expressible(ty: &Type) -> bool {
    (ty.is_tensor() || ty.shaped().is_none()) && ty.encoding().is_none() && ty.float().is_some_and(|it| !it.is_narrow())
}

/// A type of floats, with its run-time sizes.
fn float_type(b: &mut Builder<'_, '_>) -> Result<(Type, Vec<i64>)> {
    let elem = b.elem_such(is_expressible)?;
    if b.chance(40) {
        return Ok((elem, Vec::new()));
    }
    let sizes = b.shape(0..=3);
    let ty = Type::tensor(&b.blur(&sizes), elem);
    Ok((if b.chance(b.profile.dynamic_percent / 2) { ty.modified(|tensor| tensor.dims = None) } else { ty }, sizes))
}

fn quantized_value(b: &mut Builder<'_, '_>) -> Result<Value> {
    let argument = |b: &mut Builder<'_, '_>| {
        let (like, sizes) = float_type(b)?;
        let ty = quantized_type(b, &like, &sizes)?;
        b.argument_with(&ty, |b| {
            within_range(constants::constant(b.u, &literal_type(&ty, &sizes), b.profile.numbers, 10), &ty)
        })
    };
    b.pick_or(|_, value| Quantized::of(&value.ty).is_some(), argument)
}

fn quantize(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let fresh = |b: &mut Builder<'_, '_>| {
        let (ty, sizes) = float_type(b)?;
        b.fresh_sized(&ty, &sizes, Numbers::Between(-12, 20))
    };
    let value = b.pick_or(|_, value| is_expressible(&value.ty), fresh)?;
    let origin = b.definition(&value).filter(|op| op.is(Quant::DCast)).map(|op| op.operands[0].ty.clone());
    let ty = match b.sometimes(60, origin) {
        Some(origin) => origin,
        None => quantized_type(b, &value.ty, &b.sizes(&value))?,
    };
    b.emit_one(Op::new(kind, &[value]), ty).map(drop)
}

fn dequantize(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let value = quantized_value(b)?;
    let ty = value.ty.with_elem(Type::Float(Quantized::of(&value.ty).candidate()?.expressed));
    b.emit_one(Op::new(kind, &[value]), ty).map(drop)
}

/// To the stored integers, and sometimes back.
fn storage_cast(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let value = quantized_value(b)?;
    let (quantized, width) = (value.ty.clone(), value.ty.stored_width().candidate()?);
    let stored = b.emit_one(Op::new(kind, &[value]), quantized.with_elem(Type::int(width)))?;
    if b.chance(30) {
        b.emit_one(Op::new(kind, &[stored]), quantized)?;
    }
    Ok(())
}
