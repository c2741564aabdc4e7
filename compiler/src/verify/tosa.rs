//! Checks for elementwise TOSA and its control flow.

use plumbline_ir::dialects::tosa::Tosa::{self, *};
use plumbline_ir::{Attr, Block, DYNAMIC, Op, Sign, Type, Value};

use super::{COUNT, Checked, Constants, TYPES, optional, require, types};
use crate::fault::{Fault, Faults};
use crate::number::Format;

fn is_tensor(ty: &Type) -> bool {
    let number = matches!(ty.elem(), Type::Int(_, Sign::Signless | Sign::Unsigned) | Type::Float(_));
    ty.is_tensor() && number && !ty.dims().unwrap_or_default().contains(&0)
}

fn is_bool(ty: &Type) -> bool {
    *ty.elem() == Type::I1
}

fn is_single(ty: &Type) -> bool {
    matches!(ty.dims(), None | Some([1]))
}

fn alike(all: &[&Type]) -> Checked {
    require(all.iter().all(|ty| ty.elem() == all[0].elem()), "the element types must be the same")
}

fn keeps_shape(from: &Type, to: &Type) -> Checked {
    require(from.shape_fits(to), "the result must have the operand's shape")
}

fn broadcasts(operands: &[&Type], result: &Type) -> Checked {
    let ranked: Vec<&[i64]> = operands.iter().filter_map(|ty| ty.dims()).collect();
    let Some(rank) = ranked.first().map(|dims| dims.len()) else { return Ok(()) };
    require(ranked.iter().all(|dims| dims.len() == rank), "the operands must have one rank")?;
    let mut shape = Vec::new();
    for dim in 0..rank {
        let sizes = || ranked.iter().map(|dims| dims[dim]);
        let stretched = sizes().find(|&size| size > 1);
        require(sizes().all(|size| size <= 1 || Some(size) == stretched), "the operands must broadcast")?;
        let open = ranked.len() < operands.len() || sizes().any(|size| size == DYNAMIC);
        shape.push(stretched.unwrap_or(if open { DYNAMIC } else { 1 }));
    }
    require(result.with_dims(&shape).shape_fits(result), "the result must have the broadcast shape")
}

fn unary(op: &Op, elements: fn(&Type) -> bool) -> Checked {
    let [from, to] = types(op, 1)?;
    require(elements(from), TYPES).and(alike(&[from, to])).and(keeps_shape(from, to))
}

fn binary(op: &Op, elements: fn(&Type) -> bool) -> Checked {
    let [a, b, result] = types(op, 1)?;
    require(elements(a), TYPES).and(alike(&[a, b, result])).and(broadcasts(&[a, b], result))
}

fn nan_mode(op: &Op) -> Checked {
    optional(op, "nan_mode", |_| op.keyword("nan_mode").is_some())
}

fn negate(op: &Op, constants: &Constants<'_>) -> Checked {
    let [from, first, second, to] = types(op, 1)?;
    require(is_single(first) && is_single(second), TYPES)?;
    let is_zero = |bits: u128| Format::of(from).map_or(bits == 0, |format| format.value(bits) == 0.0);
    let mut points = op.operands[1..].iter().filter_map(|point| constants.get(&point.id)?.bits()?.first());
    let free = from.width() == Some(8) && from.float().is_none();
    alike(&[from, first, second, to]).and(keeps_shape(from, to))?;
    require(free || points.all(|&bits| is_zero(bits)), "only 8-bit integers have zero points")
}

fn clamp(op: &Op) -> Checked {
    unary(op, |_| true).and(nan_mode(op))?;
    let elem = op.results[0].ty.elem();
    let bound = |name| op.attr(name).filter(|bound| matches!(bound, Attr::Scalar(_, ty) if ty == elem));
    let (low, high) = bound("min_val").zip(bound("max_val")).ok_or("the bounds must have the element type")?;
    let ordered = match Format::of(elem).zip(low.bits().zip(high.bits())) {
        Some((format, (low, high))) => format.value(low[0]) <= format.value(high[0]),
        None => low.as_int().zip(high.as_int()).is_none_or(|(low, high)| low <= high),
    };
    require(ordered, "the bounds must be in order")
}

fn product(op: &Op, constants: &Constants<'_>) -> Checked {
    let [a, b, shift, result] = types(op, 1)?;
    let widens = a.float().is_none() && result.float().is_none() && a.width() <= result.width();
    require(is_single(shift) && *shift.elem() == Type::I8 && (widens || a.elem() == result.elem()), TYPES)?;
    let shifts = constants.get(&op.operands[2].id).and_then(|shift| shift.bits()).is_some_and(|bits| bits != [0]);
    require(!shifts || result.float().is_none(), "floats cannot be shifted")?;
    alike(&[a, b]).and(broadcasts(&[a, b], result))
}

fn compatible(a: &[Value], b: &[Value]) -> Checked {
    let fits = |(a, b): (&Value, &Value)| a.ty.elem() == b.ty.elem() && a.ty.shape_fits(&b.ty);
    require(a.len() == b.len() && a.iter().zip(b).all(fits), "the values that cross a region's edge do not fit")
}

/// What a region that takes `inputs` hands back.
fn region<'a>(block: Option<&'a Block>, inputs: &[Value]) -> Result<&'a [Value], &'static str> {
    let block = block.ok_or("a region is empty")?;
    compatible(&block.args, inputs)?;
    Ok(&block.ops.last().filter(|last| last.is(Yield)).ok_or("a region has the wrong terminator")?.operands)
}

fn condition(values: &[Value], any_shape: bool) -> Checked {
    let single = |ty: &Type| is_bool(ty) && (any_shape || ty.element_count().is_none_or(|count| count == 1));
    require(matches!(values, [only] if single(&only.ty)), "the condition must be one boolean")
}

fn conditional(op: &Op) -> Checked {
    let (test, inputs) = op.operands.split_at_checked(1).ok_or(COUNT)?;
    condition(test, false)?;
    (0..2).try_for_each(|arm| compatible(region(op.block(arm), inputs)?, &op.results))
}

fn while_loop(op: &Op, faults: Faults) -> Checked {
    condition(region(op.block(0), &op.operands)?, faults.has(Fault::LoopConditionAnyRank))?;
    compatible(region(op.block(1), &op.operands)?, &op.operands).and(compatible(&op.operands, &op.results))
}

pub(super) fn check(kind: Tosa, op: &Op, constants: &Constants<'_>, faults: Faults) -> Option<Checked> {
    let checked = match kind {
        Const => types(op, 1).and_then(|[ty]| {
            let values = op.attr("values").and_then(Attr::ty).filter(|values| values.is_tensor());
            require(values.is_some_and(|values| values.dims() == ty.dims() && values.elem() == ty.elem()), TYPES)
        }),
        Abs | BitwiseNot | Ceil | Clz | Erf | Exp | Floor | Log | Reciprocal | Rsqrt | Sigmoid | Tanh | Identity => {
            unary(op, |_| true)
        }
        Cos | Sin => unary(op, |ty| ty.float().is_some()),
        LogicalNot => unary(op, is_bool),
        Negate => negate(op, constants),
        Clamp => clamp(op),
        Cast => types(op, 1).and_then(|[from, to]| keeps_shape(from, to)),
        Add | Sub | Pow | BitwiseAnd | BitwiseOr | BitwiseXor | LogicalLeftShift | LogicalRightShift => {
            binary(op, |_| true)
        }
        Maximum | Minimum => binary(op, |_| true).and(nan_mode(op)),
        IntDiv => binary(op, |ty| [Type::I32, Type::I64].contains(ty.elem())),
        LogicalAnd | LogicalOr | LogicalXor => binary(op, is_bool),
        ArithmeticRightShift => binary(op, |_| true).and(super::scalar_attr(op, "round", &Type::I1).map(drop)),
        Mul => product(op, constants),
        Equal | Greater | GreaterEqual => types(op, 1).and_then(|[a, b, result]| {
            require(is_bool(result), TYPES).and(alike(&[a, b])).and(broadcasts(&[a, b], result))
        }),
        Select => types(op, 1).and_then(|[test, a, b, result]| {
            require(is_bool(test), TYPES).and(alike(&[a, b, result])).and(broadcasts(&[test, a, b], result))
        }),
        CondIf => conditional(op),
        WhileLoop => while_loop(op, faults),
        Yield => require(op.results.is_empty(), COUNT),
        _ => return None,
    };
    Some(require(op.types().all(is_tensor), TYPES).and(checked))
}
