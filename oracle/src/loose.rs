//! What is still known of floats under a compiler that flushes subnormals and rewrites float arithmetic, as XLA and
//! IREE do on purpose: they regroup sums and products, fuse them, multiply by reciprocals, and keep excess precision.

use plumbline_ir::{Float, Op};

use crate::machine::Machine;
use crate::scalar::float::approximate;
use crate::stop::{Result, Stop};
use crate::{Array, Datum, Lane, State, dialects};

/// What a compiler may do to an op with a float result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Freedom {
    /// Regroup it with its neighbours.
    Arithmetic,
    /// Compute it in another way altogether.
    Expansion,
    /// Leave its rounding out.
    Conversion,
    /// Give either of two zeros.
    Choice,
}

fn freedom(op: &Op) -> Option<Freedom> {
    Some(match op.name().split_once('.')?.1 {
        "add" | "subtract" | "sub" | "multiply" | "mul" | "addf" | "subf" | "mulf" => Freedom::Arithmetic,
        "divide" | "reciprocal" | "sqrt" | "divf" => Freedom::Expansion,
        "convert" | "cast" | "truncf" => Freedom::Conversion,
        "maximum" | "minimum" | "clamp" | "reduce_max" | "reduce_min" | "max_pool2d" => Freedom::Choice,
        _ => return None,
    })
}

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
    map(datum, |_, lane| if format.is_subnormal(lane.bits) { lane.at_most(State::Inexact) } else { lane })
}

/// [`dialects::eval`], with no lane called exact that such a compiler may change.
pub(crate) fn eval(machine: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let args: Vec<Datum> = args.iter().zip(&op.operands).map(|(arg, value)| flushed(arg, value.ty.float())).collect();
    let results = dialects::eval(machine, op, &args)?;
    // What an integer division by zero does is the implementation's choice, and IREE's is to trap.
    let divides = matches!(op.name(), "stablehlo.divide" | "stablehlo.remainder") && op.results[0].ty.float().is_none();
    if divides && results.iter().flat_map(Datum::lanes).any(|lane| !lane.is_exact()) {
        return Err(Stop::Unclear("an integer division may trap"));
    }
    let loosen = |(result, value): (&Datum, &plumbline_ir::Value)| match (value.ty.float(), freedom(op)) {
        (Some(format), Some(freedom)) => flushed(&loosened(op, freedom, format, &args, result), Some(format)),
        (format, _) => flushed(result, format),
    };
    Ok(results.iter().zip(&op.results).map(loosen).collect())
}

fn loosened(op: &Op, freedom: Freedom, format: Float, args: &[Datum], result: &Datum) -> Datum {
    let floats = || args.iter().zip(&op.operands).filter(|(_, value)| value.ty.float() == Some(format));
    // All lanes of an operand of another shape may bear on each lane of the result.
    let operands = |at: usize| -> Vec<Lane> {
        let lanes =
            floats().map(|(arg, _)| if arg.dims() == result.dims() { &arg.lanes()[at..=at] } else { arg.lanes() });
        lanes.flatten().copied().collect()
    };
    let is_zero = |lane: Lane| lane.bits & !format.sign_bit() == 0;
    map(result, |at, lane| {
        if !lane.is_exact() {
            return lane;
        }
        let exact = match freedom {
            Freedom::Arithmetic => {
                lane.bits != format.sign_bit() && operands(at).iter().all(|operand| is_plain(format, operand.bits))
            }
            Freedom::Expansion => false,
            Freedom::Choice if is_zero(lane) => {
                let mixed = operands(at).iter().any(|&operand| is_zero(operand) && operand.bits != lane.bits);
                return if mixed { lane.at_most(State::Approximate) } else { lane };
            }
            Freedom::Choice => true,
            Freedom::Conversion => {
                let source = op.operands.first().zip(args.first().and_then(|arg| arg.lanes().get(at)));
                source.is_none_or(|(value, source)| match value.ty.float() {
                    Some(from) => from.is_nan(source.bits) || from.decode(source.bits) == format.decode(lane.bits),
                    None => format.decode(lane.bits).abs() < (2u64 << format.fraction_bits()) as f64,
                })
            }
        };
        if exact { lane } else { approximate(format, lane.bits, &operands(at)) }
    })
}
