//! What is still known of floats under a compiler that flushes subnormals and rewrites float arithmetic, as XLA and
//! IREE do on purpose: they regroup sums and products, fuse them, multiply by reciprocals, and keep excess precision.

use plumbline_ir::dialects::stablehlo::Stablehlo;
use plumbline_ir::{Float, Op};

use crate::machine::Machine;
use crate::scalar::fastmath::Freedom;
use crate::scalar::interval::{Interval, least_normal};
use crate::stop::{Result, Stop};
use crate::{Array, Datum, Lane, State, dialects};

/// Sums and products of a few such numbers are exact however they are grouped. -0 is not one: `x + 0` becomes `x`.
fn is_plain(format: Float, bits: u128) -> bool {
    let value = format.decode(bits);
    let limit = f64::from(1u32 << (format.fraction_bits().div_ceil(2)));
    !value.is_finite() || (value.fract() == 0.0 && value.abs() <= limit && bits != format.sign_bit())
}

fn map(datum: &Datum, change: impl Fn(usize, Lane) -> Lane) -> Datum {
    match datum {
        Datum::Scalar(lane) => change(0, *lane).into(),
        Datum::Array(array) => {
            let lanes = array.lanes.iter().enumerate().map(|(at, &lane)| change(at, lane)).collect();
            Array { dims: array.dims.clone(), lanes }.into()
        }
        other => other.clone(),
    }
}

/// A subnormal may be read as zero or as itself.
fn flushed(datum: &Datum, format: Option<Float>) -> Datum {
    let Some(format) = format else { return datum.clone() };
    let least = least_normal(format);
    map(datum, |_, lane| {
        let values = lane.interval(format);
        let is_subnormal = |end: f64| end != 0.0 && end.abs() < least;
        if is_subnormal(values.low) || is_subnormal(values.high) {
            lane.or_within(format, Interval::ZEROS)
        } else {
            lane
        }
    })
}

/// [`dialects::eval`], with bounds that hold whatever such a compiler may give.
pub(crate) fn eval(machine: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let args: Vec<Datum> = args.iter().zip(&op.operands).map(|(arg, value)| flushed(arg, value.ty.float())).collect();
    let results = dialects::eval(machine, op, &args)?;
    // What an integer division by zero does is the implementation's choice, and IREE's is to trap.
    let divides = (op.is(Stablehlo::Divide) || op.is(Stablehlo::Remainder)) && op.results[0].ty.float().is_none();
    if divides && results.iter().flat_map(Datum::lanes).any(|lane| !lane.is_exact()) {
        return Err(Stop::Unclear("an integer division may trap"));
    }
    let loosen = |(result, value): (&Datum, &plumbline_ir::Value)| match (value.ty.float(), Freedom::of(op)) {
        (Some(format), Some(freedom)) => flushed(&loosened(op, freedom, format, &args, result), Some(format)),
        (None, Some(_)) if value.ty.complex().is_some() => map(result, |_, lane| lane.at_most(State::Inexact)),
        (format, _) => flushed(result, format),
    };
    Ok(results.iter().zip(&op.results).map(loosen).collect())
}

fn loosened(op: &Op, freedom: Freedom, format: Float, args: &[Datum], result: &Datum) -> Datum {
    let source = op.operands.first().and_then(|value| value.ty.float());
    let from = source.unwrap_or(format);
    let floats = || args.iter().zip(&op.operands).filter(|(_, value)| value.ty.float() == Some(from));
    // All lanes of an operand of another shape may bear on each lane of the result.
    let operands = |at: usize| -> Vec<Lane> {
        let lanes =
            floats().map(|(arg, _)| if arg.dims() == result.dims() { &arg.lanes()[at..=at] } else { arg.lanes() });
        lanes.flatten().copied().collect()
    };
    map(result, |at, lane| {
        if !lane.is_bounded() {
            return lane;
        }
        let (operands, value) = (operands(at), format.decode(lane.bits));
        let stays = match freedom {
            Freedom::Sum | Freedom::Product => {
                let plain = |operand: &Lane| operand.is_exact() && is_plain(format, operand.bits);
                lane.bits != format.sign_bit() && operands.iter().all(plain)
            }
            Freedom::Conversion if source.is_none() => value.abs() < (2u64 << format.fraction_bits()) as f64,
            Freedom::Conversion => operands.iter().all(|operand| operand.interval(from) == lane.interval(format)),
            Freedom::Expansion | Freedom::Choice => false,
        };
        if stays { lane } else { freedom.loosen(from, &operands, lane, format) }
    })
}
