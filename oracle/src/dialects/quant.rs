//! The meaning of `quant` ops.

use plumbline_ir::Op;
use plumbline_ir::dialects::quant::Quant;

use crate::Datum;
use crate::scalar::quantized::{Whole, dequantize, quantize};
use crate::stop::{Result, Stop};

pub(super) fn eval(kind: Quant, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    if let Some(ty) = op.types().find(|ty| !ty.has_numbers()) {
        return Err(Stop::unsupported(ty.elem()));
    }
    Ok(vec![match kind {
        Quant::QCast => quantize(&op.results[0].ty, &args[0], Whole::Unstated)?,
        Quant::DCast => dequantize(&op.operands[0].ty, &args[0])?,
        Quant::SCast => args[0].clone(),
    }])
}
