//! The meaning of `complex` ops.

use plumbline_ir::dialects::complex::Complex;
use plumbline_ir::dialects::llvm::structure;
use plumbline_ir::{Float, Op, Signature, Type, int};

use crate::scalar::complex::{self, Area, Function, Parts, approximate};
use crate::scalar::fastmath::FastMath;
use crate::scalar::float::{self, FloatOp};
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane};

pub(super) fn eval(kind: Complex, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    if kind == Complex::Bitcast
        && op.operands.iter().map(|value| &value.ty).eq(op.results.iter().map(|value| &value.ty))
    {
        return Ok(args.to_vec());
    }
    let format = op.types().find_map(Type::complex);
    let (Some(format), true) = (format, op.types().all(Type::has_numbers)) else {
        return Err(Stop::unsupported(format_args!("{} on this type", op.name())));
    };
    if kind == Complex::Constant {
        return Ok(vec![Datum::from_attr(op.constant().verified()?)?]);
    }
    let lanes = args.iter().map(Datum::lane).collect::<Result<Vec<_>>>()?;
    let complex = lanes.iter().zip(&op.operands).filter(|(_, value)| value.ty.complex().is_some());
    let operands: Vec<Parts> = complex.map(|(lane, _)| lane.parts(format)).collect();
    let fast = FastMath::of(op, "fastmath");
    let parts = match kind {
        Complex::Bitcast => return Ok(vec![bitcast(op, lanes[0]).into()]),
        Complex::Create => [lanes[0], lanes[1]],
        Complex::Eq | Complex::Neq => {
            let equal = complex::equal(format, operands[0], operands[1]);
            return Ok(vec![Lane::new(equal.bits ^ u128::from(kind == Complex::Neq), equal.state).into()]);
        }
        Complex::Powi => {
            let exponent = int::signed(lanes[1].bits, op.operands[1].ty.width().verified()?);
            complex::integer_power(format, operands[0], exponent).map(|part| part.at_most(lanes[1].state))
        }
        Complex::Mul if fast.rewrites => approximate(format, [operands[0], operands[1]], |[a, b]| a.times(b)),
        _ => compute(kind, format, &operands).verified()?,
    };
    let parts = parts.map(|part| fast.apply(format, operands.as_flattened(), part, Some(format)));
    Ok(vec![if op.results[0].ty.complex().is_some() { Lane::from_parts(format, parts) } else { parts[0] }.into()])
}

/// The result of an op that takes only complex numbers. A real result is the first of the two parts.
pub(crate) fn compute(kind: Complex, format: Float, operands: &[Parts]) -> Option<Parts> {
    let (&a, &b) = (operands.first()?, operands.last()?);
    let function = |function| approximate(format, [a], |[z]| z.apply(function));
    let binary = |compute: fn(Area, Area) -> Area| approximate(format, [a, b], |[a, b]| compute(a, b));
    Some(match kind {
        Complex::Re => a,
        Complex::Im => [a[1], a[0]],
        Complex::Neg => a.map(|part| float::negate(format, part)),
        Complex::Conj => complex::conjugate(format, a),
        Complex::Add => complex::partwise(FloatOp::Add, format, a, b),
        Complex::Sub => complex::partwise(FloatOp::Sub, format, a, b),
        Complex::Mul => complex::sum_of_products(format, [[a, b]]),
        Complex::Div => binary(Area::over),
        Complex::Pow => binary(Area::power),
        Complex::Atan2 => binary(Area::atan2),
        Complex::Abs => function(Function::Abs),
        Complex::Angle => function(Function::Angle),
        Complex::Sign => function(Function::Sign),
        Complex::Sqrt => function(Function::Sqrt),
        Complex::Rsqrt => approximate(format, [a], |[z]| complex::reciprocal_root(z)),
        Complex::Exp => function(Function::Exp),
        Complex::Expm1 => function(Function::ExpM1),
        Complex::Log => function(Function::Log),
        Complex::Log1p => function(Function::Log1p),
        Complex::Sin => function(Function::Sin),
        Complex::Cos => function(Function::Cos),
        Complex::Tan => function(Function::Tan),
        Complex::Tanh => function(Function::Tanh),
        Complex::Constant | Complex::Create | Complex::Bitcast | Complex::Powi | Complex::Eq | Complex::Neq => {
            return None;
        }
    })
}

/// The real part holds the low bits, as it does in memory on a little-endian machine.
fn bitcast(op: &Op, lane: Lane) -> Lane {
    let from = &op.operands[0].ty;
    match from.complex() {
        Some(format) => {
            let parts = lane.parts(format).map(|part| float::bitcast(part, Some(format), None));
            Lane::exact(lane.bits).given(&parts)
        }
        None => float::bitcast(lane, from.float(), None).given(&[lane]),
    }
}

/// A cast between a complex number and the struct of its parts, which is what it becomes in the `llvm` dialect.
pub(super) fn conversion_cast(op: &Op, args: &[Datum]) -> Option<Datum> {
    let ([from], [to]) = (&op.operands[..], &op.results[..]) else { return None };
    let is_pair = |ty: &Type, format| structure(ty) == Type::Tuple([Type::Float(format), Type::Float(format)].into());
    match (&from.ty, &to.ty, args) {
        (&Type::Complex(format), other, [Datum::Scalar(lane)]) if is_pair(other, format) => {
            Some(Datum::Tuple(lane.parts(format).map(Datum::from).into()))
        }
        (other, &Type::Complex(format), [Datum::Tuple(parts)]) if is_pair(other, format) => {
            Some(Lane::from_parts(format, [parts.first()?.lane().ok()?, parts.get(1)?.lane().ok()?]).into())
        }
        _ => None,
    }
}

/// A call of one of C's complex functions, such as `cexpf`.
pub(crate) fn library_call(name: &str, signature: &Signature, args: &[Datum]) -> Option<Datum> {
    use Complex::*;
    const FUNCTIONS: [(&str, Complex); 11] = [
        ("cabs", Abs),
        ("carg", Angle),
        ("ccos", Cos),
        ("cexp", Exp),
        ("clog", Log),
        ("conj", Conj),
        ("cpow", Pow),
        ("csin", Sin),
        ("csqrt", Sqrt),
        ("ctan", Tan),
        ("ctanh", Tanh),
    ];
    let (base, format) = name.strip_suffix('f').map_or((name, Float::F64), |base| (base, Float::F32));
    let &(_, kind) = FUNCTIONS.iter().find(|(known, _)| *known == base)?;
    let is_real = matches!(kind, Abs | Angle);
    let inputs = vec![Type::Complex(format); if kind == Pow { 2 } else { 1 }];
    let results = vec![if is_real { Type::Float(format) } else { Type::Complex(format) }];
    if *signature != (Signature { inputs, results }) {
        return None;
    }
    let operands: Vec<Parts> = args.iter().map(|arg| Some(arg.lane().ok()?.parts(format))).collect::<Option<_>>()?;
    let parts = compute(kind, format, &operands)?;
    Some(if is_real { parts[0] } else { Lane::from_parts(format, parts) }.into())
}
