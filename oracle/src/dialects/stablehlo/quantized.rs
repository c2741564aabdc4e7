//! Ops on quantized tensors. One that moves elements moves the stored integers. One that computes dequantizes its
//! operands, computes on floats, and quantizes the result.

use plumbline_ir::dialects::quant::Quantized;
use plumbline_ir::dialects::stablehlo::Stablehlo::{self, *};
use plumbline_ir::{Op, Type};

use super::plain;
use crate::datum::lanewise;
use crate::dialects::check_well_typed;
use crate::machine::Machine;
use crate::scalar::quantized::{Whole, dequantize, quantize};
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, State};

/// The same op on other types. It has to be well-typed, since no rule looked at the original.
fn retyped(op: &Op, new: impl Fn(&Type) -> Type) -> Result<Op> {
    let mut op = op.clone();
    op.walk_values_mut(&mut |value| value.ty = new(&value.ty));
    check_well_typed(&op).map(|()| op)
}

fn stored(ty: &Type) -> Type {
    ty.stored().into_owned()
}

fn expressed(ty: &Type) -> Type {
    Quantized::of(ty).map_or_else(|| ty.clone(), |quantized| ty.with_elem(Type::Float(quantized.expressed)))
}

fn floats(op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let float = |(arg, ty): (&Datum, &Type)| if ty.is_quantized() { dequantize(ty, arg) } else { Ok(arg.clone()) };
    args.iter().zip(op.types()).map(float).collect()
}

pub(super) fn eval(m: &mut Machine<'_>, kind: Stablehlo, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let steps: Vec<_> = op.types().filter_map(Quantized::of).map(|quantized| quantized.steps).collect();
    let keeps_scales = steps.windows(2).all(|pair| pair[0] == pair[1]);
    match kind {
        UniformQuantize | UniformDequantize => {
            check_well_typed(op)?;
            let value = floats(op, args)?.pop().verified()?;
            Ok(vec![if kind == UniformQuantize { quantize(&op.results[0].ty, &value, Whole::Nearest)? } else { value }])
        }
        // Its value is of the storage type, which may differ in signedness.
        Constant
            if op.constant().and_then(|value| value.ty()?.stored_width())
                == op.results.first().and_then(|it| it.ty.stored_width()) =>
        {
            plain(m, kind, op, args)
        }
        Case | If | While | OptimizationBarrier => retyped(op, stored).and_then(|_| plain(m, kind, op, args)),
        Composite => plain(m, kind, op, args),
        BitcastConvert | GetDimensionSize => plain(m, kind, &retyped(op, stored)?, args),
        BroadcastInDim
        | Concatenate
        | DynamicBroadcastInDim
        | DynamicGather
        | DynamicPad
        | DynamicReshape
        | DynamicSlice
        | DynamicUpdateSlice
        | Gather
        | Pad
        | RealDynamicSlice
        | Reshape
        | Reverse
        | Select
        | Slice
        | Transpose
            if keeps_scales =>
        {
            plain(m, kind, &retyped(op, stored)?, args)
        }
        _ if kind != Convert
            && (kind.def().elementwise
                || matches!(kind, Clamp | Select | DotGeneral | Dot | Convolution | DynamicConv)) =>
        {
            let value = plain(m, kind, &retyped(op, expressed)?, &floats(op, args)?)?.pop().verified()?;
            let ty = &op.results[0].ty;
            let result = if ty.is_quantized() { quantize(ty, &value, Whole::Nearest)? } else { value };
            // No accuracy is promised, and implementations that compute on the integers round at other points.
            Ok(vec![lanewise(&[result], |[lane]| Ok(lane.at_most(State::Inexact)))?])
        }
        _ => Err(Stop::unsupported(format_args!("{} on these quantized types", op.name()))),
    }
}
