//! StableHLO's arithmetic on complex numbers. Most of it is that of the `complex` dialect.

use std::f64::consts::{LN_2, LOG2_E};

use plumbline_ir::Float;
use plumbline_ir::dialects::complex::Complex;
use plumbline_ir::dialects::stablehlo::Stablehlo;

use super::number::Number;
use crate::dialects::complex::compute;
use crate::scalar::complex::{self, Area, Function, approximate};
use crate::scalar::float::FloatOp;
use crate::scalar::sum;
use crate::stop::{Result, Stop, Verified};
use crate::{Lane, State};

fn counterpart(kind: Stablehlo) -> Result<Complex> {
    use Stablehlo as Hlo;
    Ok(match kind {
        Hlo::Abs => Complex::Abs,
        Hlo::Real => Complex::Re,
        Hlo::Imag => Complex::Im,
        Hlo::Negate => Complex::Neg,
        Hlo::Sign => Complex::Sign,
        Hlo::Sqrt => Complex::Sqrt,
        Hlo::Rsqrt => Complex::Rsqrt,
        Hlo::Exponential => Complex::Exp,
        Hlo::ExponentialMinusOne => Complex::Expm1,
        Hlo::Log => Complex::Log,
        Hlo::LogPlusOne => Complex::Log1p,
        Hlo::Sine => Complex::Sin,
        Hlo::Cosine => Complex::Cos,
        Hlo::Tan => Complex::Tan,
        Hlo::Tanh => Complex::Tanh,
        Hlo::Add => Complex::Add,
        Hlo::Subtract => Complex::Sub,
        Hlo::Multiply => Complex::Mul,
        Hlo::Divide => Complex::Div,
        Hlo::Power => Complex::Pow,
        Hlo::Atan2 => Complex::Atan2,
        _ => return Err(Stop::unsupported(format_args!("{} on complex numbers", kind.name()))),
    })
}

pub(super) fn unary(kind: Stablehlo, format: Float, lane: Lane) -> Result<Lane> {
    let real = |value: f64| Area::point(format, complex::Number::new(value, 0.0));
    let composed = |compute: &dyn Fn(Area) -> Area| approximate(format, [lane.parts(format)], |[z]| compute(z));
    let parts = match kind {
        Stablehlo::Cbrt => composed(&|z| z.power(real(1.0 / 3.0))),
        Stablehlo::Exp2 => composed(&|z| z.times(real(LN_2)).apply(Function::Exp)),
        Stablehlo::Log2 => composed(&|z| z.apply(Function::Log).times(real(LOG2_E))),
        Stablehlo::Logistic => {
            composed(&|z| z.times(real(-1.0)).apply(Function::Exp).plus(real(1.0)).apply(Function::Reciprocal))
        }
        _ => compute(counterpart(kind)?, format, &[lane.parts(format)]).verified()?,
    };
    let is_real = matches!(kind, Stablehlo::Abs | Stablehlo::Real | Stablehlo::Imag);
    Ok(if is_real { parts[0] } else { Lane::from_parts(format, parts) })
}

pub(super) fn binary(kind: Stablehlo, format: Float, a: Lane, b: Lane) -> Result<Lane> {
    if let Stablehlo::Maximum | Stablehlo::Minimum = kind {
        // The order is lexicographic. Nothing is said of NaNs, or of the two zeros.
        let number = Number::Complex(format);
        let order = number.order(a, b);
        let chosen = if order.is_some_and(|order| order.is_gt()) == (kind == Stablehlo::Maximum) { a } else { b };
        let is_open = number.is_nan(a) || number.is_nan(b) || (a != b && order.is_some_and(|order| order.is_eq()));
        return Ok(if is_open { chosen.at_most(State::Inexact) } else { chosen }.given(&[a, b]));
    }
    let parts = compute(counterpart(kind)?, format, &[a.parts(format), b.parts(format)]).verified()?;
    Ok(Lane::from_parts(format, parts))
}

/// The sum or product of `terms`, in an order that the implementation chooses.
pub(super) fn in_any_order(kind: Stablehlo, format: Float, terms: &[Lane]) -> Result<Lane> {
    if kind == Stablehlo::Multiply {
        let product = terms[1..].iter().try_fold(terms[0], |product, &term| binary(kind, format, product, term))?;
        return Ok(product.at_most(State::Inexact));
    }
    let sum = |part: usize| {
        let parts: Vec<Lane> = terms.iter().map(|term| term.parts(format)[part]).collect();
        sum::in_any_order(FloatOp::Add, format, &parts)
    };
    Ok(Lane::from_parts(format, [sum(0), sum(1)]))
}
