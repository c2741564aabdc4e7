//! The meaning of `chlo` ops.

use std::cmp::Ordering;

use plumbline_ir::dialects::chlo::Chlo;
use plumbline_ir::{Float, Op};

use super::stablehlo::Number;
use crate::datum::lanewise;
use crate::scalar::fastmath::unrounded;
use crate::scalar::float::FloatOp;
use crate::scalar::function::Function;
use crate::scalar::int::IntOp;
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, State};

pub(super) fn eval(kind: Chlo, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let (number, ty) = (Number::of(&op.operands[0].ty)?, &op.operands[0].ty);
    let format = ty.float().verified();
    let rough = |function: Function| lanewise(args, |[x]| Ok(function.apply(format.clone()?, x)));
    let result = match kind {
        Chlo::Acos => rough(Function::Acos),
        Chlo::Acosh => rough(Function::Acosh),
        Chlo::Asin => rough(Function::Asin),
        Chlo::Asinh => rough(Function::Asinh),
        Chlo::Atan => rough(Function::Atan),
        Chlo::Atanh => rough(Function::Atanh),
        Chlo::Cosh => rough(Function::Cosh),
        Chlo::Erf => rough(Function::Erf),
        Chlo::Erfc => rough(Function::Erfc),
        Chlo::ErfInv => rough(Function::ErfInv),
        Chlo::Lgamma => rough(Function::Lgamma),
        Chlo::Sinh => rough(Function::Sinh),
        Chlo::Tan => rough(Function::Tan),
        // As a product it may be fused with a sum.
        Chlo::Square => lanewise(args, |[x]| {
            let format = format.clone()?;
            Ok(unrounded([x.interval(format)].into_iter(), FloatOp::Mul.apply(format, x, x), format))
        }),
        Chlo::NextAfter => lanewise(args, |[from, to]| Ok(next_after(format.clone()?, from, to))),
        Chlo::MulHi => {
            let high = if ty.is_unsigned() { IntOp::MulHighU } else { IntOp::MulHighS };
            lanewise(args, |[a, b]| high.apply(ty.width().verified()?, a, b))
        }
        Chlo::TopK => return top_k(op, number, args[0].array()?),
    };
    Ok(vec![result?])
}

fn next_after(format: Float, from: Lane, to: Lane) -> Lane {
    let (x, y) = (format.decode(from.bits), format.decode(to.bits));
    let bits = match x.partial_cmp(&y) {
        None => format.quiet_nan(),
        Some(Ordering::Equal) => to.bits,
        _ if x == 0.0 => to.bits & format.sign_bit() | 1,
        _ if (x < y) == (x > 0.0) => from.bits + 1,
        _ => from.bits - 1,
    };
    Lane::exact(bits).given(&[from, to])
}

/// Of equal elements the earlier comes first. Nothing is said of NaNs, or of the two zeros.
fn top_k(op: &Op, number: Number, operand: &Array) -> Result<Vec<Datum>> {
    let (mut dims, k) = (operand.dims.clone(), op.int("k").verified()? as usize);
    let length = dims.pop().filter(|&length| k <= length).ok_or(Stop::Undefined("`k` is larger than the operand"))?;
    let (mut values, mut indices) = (Vec::new(), Vec::new());
    for row in operand.lanes.chunks(length.max(1)) {
        let mut order: Vec<usize> = (0..length).collect();
        let nan_first = |a: Lane, b: Lane| number.order(b, a).unwrap_or(number.is_nan(b).cmp(&number.is_nan(a)));
        order.sort_by(|&a, &b| nan_first(row[a], row[b]));
        let is_open = |pair: &[usize]| {
            let (a, b) = (row[pair[0]], row[pair[1]]);
            number.is_nan(a) || (nan_first(a, b).is_eq() && (a.bits != b.bits || !op.is_set("is_stable")))
        };
        let settled = order
            .windows(2)
            .map(|pair| number.test(row[pair[0]], row[pair[1]], |order| order.is_some_and(Ordering::is_gt)));
        let state = settled.map(|lane| lane.state).max().unwrap_or(State::Exact);
        let state = if order.windows(2).any(is_open) { state.max(State::Inexact) } else { state };
        values.extend(order[..k].iter().map(|&i| row[i].at_most(state)));
        indices.extend(order[..k].iter().map(|&i| Lane::int(i as i128, 32).at_most(state)));
    }
    dims.push(k);
    Ok([values, indices].map(|lanes| Array { dims: dims.clone(), lanes }.into()).into())
}
