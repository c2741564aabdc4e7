//! The meaning of `llvm` ops. Most mean what an op of `arith` or `math` means, and are run as that.

pub(super) mod aggregates;
pub(crate) mod boundary;
pub(crate) mod descriptors;
pub(crate) mod globals;
mod intrinsics;
pub(crate) mod memory;

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::llvm::{Llvm, OVERFLOW_FLAGS, is_pointer, rounding_mode, signature, structure};
use plumbline_ir::dialects::math::Math;
use plumbline_ir::int::{min_signed, signed};
use plumbline_ir::{Attr, Op, OpKind, Type};

use super::arith::{format, width};
use crate::datum::lanewise;
use crate::machine::Machine;
use crate::scalar::fastmath::FastMath;
use crate::scalar::float::{self, FloatOp};
use crate::scalar::int::{Flags, IntOp};
use crate::scalar::sum::in_any_order;
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane, State};
use aggregates::{filled, selected, shaped};

/// The ops that are verified but never run.
pub(super) const WITHOUT_MEANING: &[OpKind] = &[];

pub(super) fn eval(m: &mut Machine<'_>, kind: Llvm, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    use Llvm::*;
    let symbol = |attr| op.attr(attr).and_then(Attr::as_str);
    let result_type = || &op.results[0].ty;
    let arith = |kind: Arith| super::twin::run(&twin(kind, op), args);
    let math = |kind: Math| super::twin::run(&twin(kind, op), args);
    // The result, with poison in the lanes that break the promise of a flag that is set.
    let promising = |flag, result: Result<Datum>, broken: &dyn Fn(u32, Lane, Lane) -> bool| {
        if !op.is_set(flag) {
            return result;
        }
        let (width, all) = (width(&op.operands)?, [result?, args[0].clone(), args[args.len() - 1].clone()]);
        lanewise(&all, |[result, a, b]| Ok(if broken(width, a, b) { Lane::POISON.given(&[a, b]) } else { result }))
    };
    let reduce = |operator: IntOp| {
        let (width, (&first, rest)) = (width(&op.operands)?, args[0].lanes().split_first().verified()?);
        rest.iter().try_fold(first, |total, &lane| operator.apply(width, total, lane)).map(Datum::from)
    };
    let result = match kind {
        Call => {
            return match (symbol("callee"), args) {
                (Some(name), _) => m.call(m.symbol(name)?, args.to_vec()),
                (None, [Datum::Function(name), args @ ..]) => m.call(m.symbol(name)?, args.to_vec()),
                _ => Err(Stop::unsupported("a call through memory")),
            };
        }
        Func | Return | Br | CondBr | Switch => Err(Stop::unsupported(op.name())),
        AddressOf => match symbol("global_name").verified()? {
            name if m.symbol(name)?.is(Func) => Ok(Datum::Function(name.into())),
            name => globals::address_of(m, name).map(Datum::from),
        },
        Constant => aggregates::constant(op),
        Poison => filled(result_type(), Lane::POISON),
        Undef => filled(result_type(), Lane::UNINITIALISED),
        Zero => filled(result_type(), Lane::exact(0)),

        Add => arith(Arith::AddI),
        Sub => arith(Arith::SubI),
        Mul => arith(Arith::MulI),
        Shl => arith(Arith::ShLI),
        UDiv => arith(Arith::DivUI),
        SDiv => arith(Arith::DivSI),
        LShr => arith(Arith::ShRUI),
        AShr => arith(Arith::ShRSI),
        URem => arith(Arith::RemUI),
        SRem => arith(Arith::RemSI),
        And => arith(Arith::AndI),
        Or => promising("isDisjoint", arith(Arith::OrI), &|_, a, b| a.bits & b.bits != 0),
        Xor => arith(Arith::XOrI),
        FNeg => arith(Arith::NegF),
        FAdd => arith(Arith::AddF),
        FSub => arith(Arith::SubF),
        FMul => arith(Arith::MulF),
        FDiv => arith(Arith::DivF),
        FRem => arith(Arith::RemF),
        ICmp => memory::compare_addresses(m, op, args).map_or_else(|| arith(Arith::CmpI), |lane| Ok(lane.into())),
        FCmp => arith(Arith::CmpF),
        // An address is used even though it is not exact, so a guess must not choose one.
        Select if has_pointers(result_type()) && !args[0].lanes().iter().all(|lane| lane.is_exact()) => {
            Err(Stop::Unclear("it depends on a value that is not exactly known"))
        }
        Select => arith(Arith::Select),
        ZExt => promising("nonNeg", arith(Arith::ExtUI), &|width, a, _| signed(a.bits, width) < 0),
        UIToFP => promising("nonNeg", arith(Arith::UIToFP), &|width, a, _| signed(a.bits, width) < 0),
        SExt => arith(Arith::ExtSI),
        Trunc => arith(Arith::TruncI),
        FPExt => arith(Arith::ExtF),
        FPTrunc => arith(Arith::TruncF),
        ConstrainedFPTrunc if rounding_mode(op).is_none() => Err(Stop::unsupported("a dynamic rounding mode")),
        ConstrainedFPTrunc => arith(Arith::TruncF),
        SIToFP => arith(Arith::SIToFP),
        FPToUI | FPToSI => {
            let (from, to) = (format(&op.operands)?, width(&op.results)?);
            lanewise(args, |[a]| Ok(float::to_int(a, from, to, kind == FPToSI, Lane::POISON)))
        }
        Bitcast if has_pointers(result_type()) => Ok(args[0].clone()),
        Bitcast => aggregates::bitcast(op, &args[0]),

        InsertValue => aggregates::insert(&args[0], &args[1], &op.ints("position").verified()?).verified(),
        ExtractValue => aggregates::extract(&args[0], &op.ints("position").verified()?).verified(),
        InsertElement => selected(&args[0], &args[2])?.map_or_else(
            || filled(result_type(), Lane::POISON),
            |at| aggregates::insert(&args[0], &args[1], &[at as i64]).verified(),
        ),
        ExtractElement => Ok(selected(&args[0], &args[1])?.map_or(Lane::POISON, |at| args[0].lanes()[at]).into()),
        ShuffleVector => {
            let both = [args[0].lanes(), args[1].lanes()].concat();
            let lane = |at: i64| usize::try_from(at).ok().and_then(|at| both.get(at).copied()).unwrap_or(Lane::POISON);
            shaped(result_type(), op.ints("mask").verified()?.into_iter().map(lane).collect())
        }
        StepVector => {
            let (count, width) = (filled(result_type(), Lane::POISON)?.lanes().len(), width(&op.results)?);
            shaped(result_type(), (0..count).map(|at| Lane::int(at as i128, width)).collect())
        }
        Interleave => {
            shaped(result_type(), args[0].lanes().iter().zip(args[1].lanes()).flat_map(|(&a, &b)| [a, b]).collect())
        }

        SMax => arith(Arith::MaxSI),
        SMin => arith(Arith::MinSI),
        UMax => arith(Arith::MaxUI),
        UMin => arith(Arith::MinUI),
        Abs => {
            let width = width(&op.operands)?;
            let result = lanewise(args, |[a]| Ok(Lane::int(signed(a.bits, width).wrapping_abs(), width).given(&[a])));
            promising("is_int_min_poison", result, &|width, a, _| signed(a.bits, width) == min_signed(width))
        }
        Ctlz => promising("is_zero_poison", math(Math::Ctlz), &|_, a, _| a.bits == 0),
        Cttz => promising("is_zero_poison", math(Math::Cttz), &|_, a, _| a.bits == 0),
        CtPop => math(Math::CtPop),
        SAddWithOverflow | UAddWithOverflow => with_overflow(IntOp::Add, kind == SAddWithOverflow, op, args),
        SSubWithOverflow | USubWithOverflow => with_overflow(IntOp::Sub, kind == SSubWithOverflow, op, args),
        SMulWithOverflow | UMulWithOverflow => with_overflow(IntOp::Mul, kind == SMulWithOverflow, op, args),

        Maximum => arith(Arith::MaximumF),
        Minimum => arith(Arith::MinimumF),
        MaxNum => arith(Arith::MaxNumF),
        MinNum => arith(Arith::MinNumF),
        CopySign => math(Math::CopySign),
        Pow => math(Math::PowF),
        Atan2 => math(Math::Atan2),
        PowI => math(Math::FPowI),
        Fma | FMulAdd => math(Math::Fma),
        FAbs => math(Math::AbsF),
        Ceil => math(Math::Ceil),
        Floor => math(Math::Floor),
        Round => math(Math::Round),
        RoundEven => math(Math::RoundEven),
        FTrunc => math(Math::Trunc),
        Sqrt => math(Math::Sqrt),
        Exp => math(Math::Exp),
        Exp2 => math(Math::Exp2),
        Log => math(Math::Log),
        Log2 => math(Math::Log2),
        Log10 => math(Math::Log10),
        Sin => math(Math::Sin),
        Cos => math(Math::Cos),
        Tan => math(Math::Tan),
        Asin => math(Math::Asin),
        Acos => math(Math::Acos),
        Atan => math(Math::Atan),
        Sinh => math(Math::Sinh),
        Cosh => math(Math::Cosh),
        Tanh => math(Math::Tanh),
        SinCos => Ok(Datum::Tuple([math(Math::Sin)?, math(Math::Cos)?].into())),
        IsFPClass => {
            let (format, classes) = (format(&op.operands)?, op.int("bit").verified()?);
            lanewise(args, |[a]| Ok(Lane::bool(classes >> class(format, a.bits) & 1 == 1).given(&[a])))
        }

        ReduceAdd => reduce(IntOp::Add),
        ReduceMul => reduce(IntOp::Mul),
        ReduceAnd => reduce(IntOp::And),
        ReduceOr => reduce(IntOp::Or),
        ReduceXor => reduce(IntOp::Xor),
        ReduceSMax => reduce(IntOp::MaxS),
        ReduceSMin => reduce(IntOp::MinS),
        ReduceUMax => reduce(IntOp::MaxU),
        ReduceUMin => reduce(IntOp::MinU),
        ReduceFMax => reduce_floats(FloatOp::MaxNum, op, args),
        ReduceFMin => reduce_floats(FloatOp::MinNum, op, args),
        ReduceFMaximum => reduce_floats(FloatOp::Maximum, op, args),
        ReduceFMinimum => reduce_floats(FloatOp::Minimum, op, args),
        ReduceFAdd => reduce_floats(FloatOp::Add, op, args),
        ReduceFMul => reduce_floats(FloatOp::Mul, op, args),
    };
    Ok(vec![result?])
}

fn has_pointers(ty: &Type) -> bool {
    ty.is_opaque() && is_pointer(structure(ty).elem())
}

/// The op as one of `arith` or `math`, with its flags spelled their way.
fn twin(kind: impl Into<OpKind>, op: &Op) -> Op {
    let mut twin = super::twin::of(kind, op);
    for pointer in twin.operands.iter_mut().filter(|operand| is_pointer(operand.ty.elem())) {
        pointer.ty = pointer.ty.with_elem(Type::I64);
    }
    twin.attrs = op.attrs.clone();
    twin.attrs.rename("fastmathFlags", "fastmath");
    if let Some(bits) = twin.attrs.remove("overflowFlags").and_then(|bits| bits.as_int()) {
        let flags = OVERFLOW_FLAGS.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, flag)| *flag);
        twin = twin.with_keyword("overflowFlags", &flags.collect::<Vec<_>>().join(", "));
    }
    let rounding = rounding_mode(op).map(|mode| match mode {
        "towardzero" => "toward_zero",
        "tonearest" => "to_nearest_even",
        "tonearestaway" => "to_nearest_away",
        same => same,
    });
    rounding.into_iter().fold(twin, |twin, mode| twin.with_keyword("roundingmode", mode))
}

fn with_overflow(operator: IntOp, is_signed: bool, op: &Op, args: &[Datum]) -> Result<Datum> {
    let (width, flags) = (width(&op.operands)?, Flags { nsw: is_signed, nuw: !is_signed, exact: false });
    let overflow = lanewise(args, |[a, b]| {
        let checked = operator.apply_with(flags, width, Lane::exact(a.bits), Lane::exact(b.bits))?;
        Ok(Lane::bool(checked.state == State::Poison).given(&[a, b]))
    })?;
    Ok(Datum::Tuple([lanewise(args, |[a, b]| operator.apply(width, a, b))?, overflow].into()))
}

/// The bit that stands for the float's class in the mask of `llvm.intr.is.fpclass`: two kinds of NaN, then the
/// classes from negative infinity to positive infinity.
fn class(format: plumbline_ir::Float, bits: u128) -> u32 {
    let value = format.decode(bits);
    let size = match value {
        _ if value.is_nan() => return u32::from(!format.is_signaling(bits)),
        0.0 => 0,
        _ if format.is_subnormal(bits) => 1,
        _ if value.is_finite() => 2,
        _ => 3,
    };
    if value.is_sign_negative() { 5 - size } else { 6 + size }
}

fn reduce_floats(operator: FloatOp, op: &Op, args: &[Datum]) -> Result<Datum> {
    let (format, fast) = (format(&op.results)?, FastMath::of(op, "fastmathFlags"));
    let terms: Vec<Lane> = args.iter().flat_map(Datum::lanes).copied().collect();
    let result = match operator {
        _ if !fast.is_strict() => in_any_order(operator, format, &terms),
        _ => terms.iter().copied().reduce(|a, b| operator.apply(format, a, b)).verified()?,
    };
    Ok(fast.apply(format, &terms, result, Some(format)).into())
}

/// The results of an entry that is not a `func.func`, each with its type, as the function had them before lowering:
/// several of them were packed into a struct.
pub(crate) fn typed_results(function: &Op, results: Vec<Datum>) -> Option<Vec<(Type, Datum)>> {
    match (&signature(function)?.results[..], &results[..]) {
        ([Type::Tuple(types)], [Datum::Tuple(fields)]) => {
            Some(types.iter().cloned().zip(fields.iter().cloned()).collect())
        }
        (types, _) => Some(types.iter().cloned().zip(results).collect()),
    }
}
