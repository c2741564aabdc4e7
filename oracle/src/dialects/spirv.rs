//! The meaning of `spirv` ops. Most mean what an op of `arith` or `math` means, and are run as that. Floats are taken
//! to be as exact as there, though a device may be less so.

use std::collections::HashSet;

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::math::Math;
use plumbline_ir::dialects::unverified::Unverified;
use plumbline_ir::dialects::unverified::spirv::{Spirv, variable_type};
use plumbline_ir::int::{mask, signed};
use plumbline_ir::{Op, Type};

use super::arith::{select, width};
use super::llvm::aggregates::{bitcast, extract, flattened, shaped};
use super::twin;
use crate::datum::{lanewise, resolve_dims};
use crate::machine::Machine;
use crate::memory::Storage;
use crate::scalar::int::{self, IntOp};
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Datum, Interpreter, Lane};

pub(super) fn eval(m: &mut Machine<'_>, kind: Spirv, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let result = match kind {
        Spirv::FunctionCall => return super::unverified::call(m, op, args),
        Spirv::Selection | Spirv::Loop if op.block(0).is_none() => return Ok(Vec::new()),
        Spirv::Selection | Spirv::Loop => {
            if !op.regions[0]
                .exits()
                .all(|exit| exit.is_unverified(Spirv::Merge) || exit.is_unverified(Spirv::Unreachable))
            {
                return Err(Stop::unsupported("a return from inside structured control flow"));
            }
            return m.run_region(&op.regions[0], Vec::new());
        }
        Spirv::Variable => {
            let ty = &op.results[0].ty;
            let ty = variable_type(ty).filter(|ty| ty.elem().is_scalar()).ok_or_else(|| Stop::unsupported(ty))?;
            let cell = Type::memref(ty.dims().verified()?, ty.elem().clone());
            let variable = m.world.memory.allocate(&cell, &resolve_dims(&ty, &[])?, Storage::Stack)?.into();
            args.iter().try_for_each(|value| store(m, &variable, value))?;
            variable
        }
        Spirv::Load => shaped(&op.results[0].ty, m.world.memory.read(args[0].memref()?)?.lanes)?,
        Spirv::Store => return store(m, &args[0], &args[1]).map(|()| Vec::new()),
        _ => compute(kind, op, args)?,
    };
    Ok(vec![result])
}

fn store(m: &mut Machine<'_>, variable: &Datum, value: &Datum) -> Result<()> {
    let lanes = flattened(std::slice::from_ref(value))?;
    m.world.memory.write(variable.memref()?, &Array { dims: value.dims().to_vec(), lanes })
}

fn compute(kind: Spirv, op: &Op, args: &[Datum]) -> Result<Datum> {
    use Spirv::*;
    let alike = |twin: Op| twin::ensure_alike(&op.operands).and_then(|()| twin::run(&twin, args));
    let arith = |kind: Arith| {
        let flags = [("no_signed_wrap", "nsw"), ("no_unsigned_wrap", "nuw")].into_iter().filter(|it| op.is_set(it.0));
        let flags: Vec<&str> = flags.map(|(_, flag)| flag).collect();
        alike(twin::of(kind, op).with_keyword("overflowFlags", &flags.join(", ")))
    };
    let math = |kind: Math| alike(twin::of(kind, op));
    let mixed = |kind: Arith| twin::run(&twin::of(kind, op), args);
    let compare = |kind: Arith, predicate| alike(twin::of(kind, op).with_keyword("predicate", predicate));
    let bits = |function: fn(u128, u32) -> i128| {
        let width = width(&op.operands)?;
        lanewise(args, |[a]| Ok(Lane::int(function(a.bits, width), width).given(&[a])))
    };
    let pairs = |function: &dyn Fn(u32, Lane, Lane) -> Result<Lane>| {
        twin::ensure_alike(&op.operands)?;
        lanewise(args, |[a, b]| function(width(&op.operands)?, a, b))
    };
    let halves = |low: IntOp, high: &dyn Fn(u32, Lane, Lane) -> Result<Lane>| {
        Ok(Datum::Tuple([pairs(&|width, a, b| low.apply(width, a, b))?, pairs(high)?].into()))
    };
    match kind {
        Constant => {
            let (value, ty) = (op.attr("value").verified()?, &op.results[0].ty);
            ensure(value.ty().is_some_and(|stated| (stated.width(), stated.float()) == (ty.width(), ty.float())))?;
            shaped(ty, Datum::from_attr(value)?.lanes().to_vec())
        }
        Undef if op.results[0].ty.elem().is_scalar() => Datum::filled(&op.results[0].ty, Lane::UNINITIALISED),
        Select => select(args, op.results[0].ty.float()),
        CompositeConstruct => shaped(&op.results[0].ty, flattened(args)?),
        CompositeExtract => match extract(&args[0], &op.ints("indices").verified()?).verified()? {
            Datum::Array(array) => shaped(&op.results[0].ty, array.lanes.clone()),
            member => Ok(member),
        },
        Bitcast => bitcast(op, &args[0]),
        SNegate => bits(|a, _| a.wrapping_neg() as i128),
        Not | LogicalNot => bits(|a, width| (!a & mask(width)) as i128),
        GlSAbs => bits(|a, width| signed(a, width).wrapping_abs()),
        GlFindUMsb => bits(|a, _| a.checked_ilog2().map_or(-1, i128::from)),
        // The result has the sign of the divisor.
        SMod => pairs(&|width, a, b| {
            let rest = IntOp::RemS.apply(width, a, b)?;
            let differs = rest.bits != 0 && (signed(rest.bits, width) < 0) != (signed(b.bits, width) < 0);
            if differs { IntOp::Add.apply(width, rest, b) } else { Ok(rest) }
        }),
        IAddCarry => halves(IntOp::Add, &|width, a, b| int::compare("ult", width, IntOp::Add.apply(width, a, b)?, a)),
        SMulExtended => halves(IntOp::Mul, &|width, a, b| IntOp::MulHighS.apply(width, a, b)),
        UMulExtended => halves(IntOp::Mul, &|width, a, b| IntOp::MulHighU.apply(width, a, b)),
        IAdd => arith(Arith::AddI),
        ISub => arith(Arith::SubI),
        IMul => arith(Arith::MulI),
        SDiv => arith(Arith::DivSI),
        UDiv => arith(Arith::DivUI),
        SRem => arith(Arith::RemSI),
        UMod => arith(Arith::RemUI),
        FAdd => arith(Arith::AddF),
        FSub => arith(Arith::SubF),
        FMul => arith(Arith::MulF),
        FDiv => arith(Arith::DivF),
        FRem => arith(Arith::RemF),
        FNegate => arith(Arith::NegF),
        GlSMax => arith(Arith::MaxSI),
        GlSMin => arith(Arith::MinSI),
        GlUMax => arith(Arith::MaxUI),
        GlUMin => arith(Arith::MinUI),
        GlFMax => arith(Arith::MaxNumF),
        GlFMin => arith(Arith::MinNumF),
        BitwiseAnd | LogicalAnd => arith(Arith::AndI),
        BitwiseOr | LogicalOr => arith(Arith::OrI),
        BitwiseXor => arith(Arith::XOrI),
        ShiftLeftLogical => mixed(Arith::ShLI),
        ShiftRightLogical => mixed(Arith::ShRUI),
        ShiftRightArithmetic => mixed(Arith::ShRSI),
        SConvert => mixed(Arith::ExtSI),
        UConvert => mixed(Arith::ExtUI),
        FConvert => mixed(Arith::TruncF),
        ConvertFToS => mixed(Arith::FPToSI),
        ConvertFToU => mixed(Arith::FPToUI),
        ConvertSToF => mixed(Arith::SIToFP),
        ConvertUToF => mixed(Arith::UIToFP),
        IEqual | LogicalEqual => compare(Arith::CmpI, "eq"),
        INotEqual | LogicalNotEqual => compare(Arith::CmpI, "ne"),
        SLessThan => compare(Arith::CmpI, "slt"),
        SLessThanEqual => compare(Arith::CmpI, "sle"),
        SGreaterThan => compare(Arith::CmpI, "sgt"),
        SGreaterThanEqual => compare(Arith::CmpI, "sge"),
        ULessThan => compare(Arith::CmpI, "ult"),
        ULessThanEqual => compare(Arith::CmpI, "ule"),
        UGreaterThan => compare(Arith::CmpI, "ugt"),
        UGreaterThanEqual => compare(Arith::CmpI, "uge"),
        FOrdEqual => compare(Arith::CmpF, "oeq"),
        FOrdNotEqual => compare(Arith::CmpF, "one"),
        FOrdLessThan => compare(Arith::CmpF, "olt"),
        FOrdLessThanEqual => compare(Arith::CmpF, "ole"),
        FOrdGreaterThan => compare(Arith::CmpF, "ogt"),
        FOrdGreaterThanEqual => compare(Arith::CmpF, "oge"),
        FUnordEqual => compare(Arith::CmpF, "ueq"),
        FUnordNotEqual => compare(Arith::CmpF, "une"),
        FUnordLessThan => compare(Arith::CmpF, "ult"),
        FUnordLessThanEqual => compare(Arith::CmpF, "ule"),
        FUnordGreaterThan => compare(Arith::CmpF, "ugt"),
        FUnordGreaterThanEqual => compare(Arith::CmpF, "uge"),
        Ordered => compare(Arith::CmpF, "ord"),
        Unordered => compare(Arith::CmpF, "uno"),
        BitCount => math(Math::CtPop),
        IsNan => math(Math::IsNan),
        IsInf => math(Math::IsInf),
        IsFinite => math(Math::IsFinite),
        GlFAbs => math(Math::AbsF),
        GlInverseSqrt => math(Math::Rsqrt),
        GlPow => math(Math::PowF),
        GlFloor => math(Math::Floor),
        GlCeil => math(Math::Ceil),
        GlRoundEven => math(Math::RoundEven),
        GlSqrt => math(Math::Sqrt),
        GlExp => math(Math::Exp),
        GlLog => math(Math::Log),
        GlSin => math(Math::Sin),
        GlCos => math(Math::Cos),
        GlTan => math(Math::Tan),
        GlAsin => math(Math::Asin),
        GlAcos => math(Math::Acos),
        GlAtan => math(Math::Atan),
        GlSinh => math(Math::Sinh),
        GlCosh => math(Math::Cosh),
        GlTanh => math(Math::Tanh),
        GlAsinh => math(Math::Asinh),
        GlAcosh => math(Math::Acosh),
        GlAtanh => math(Math::Atanh),
        GlFma => math(Math::Fma),
        _ => Err(Stop::unsupported(op.name())),
    }
}

/// `builtin.unrealized_conversion_cast` as the conversions to `spirv` leave it: to and from a vector of one element,
/// and between an integer or an index and the 32 bits that stand for it. `None` for any other.
pub(super) fn conversion_cast(m: &Machine<'_>, op: &Op, args: &[Datum]) -> Option<Datum> {
    let ([from], [to]) = (&op.operands[..], &op.results[..]) else { return None };
    let (from, to) = (&from.ty, &to.ty);
    let (old, new) = from.width().zip(to.width())?;
    let are_values = [from, to].iter().all(|ty| ty.is_scalar() || ty.is_vector());
    let is_emulated = from.float().is_none() && (old == 32 || new == 32);
    if !are_values || from.float() != to.float() || !(old == new || is_emulated) || !holds_spirv(m.symbols.values()) {
        return None;
    }
    let resize = |&lane: &Lane| if old == new { lane } else { int::resize(lane, old, new, true) };
    shaped(to, args[0].lanes().iter().map(resize).collect()).ok()
}

fn is_spirv(op: &Op) -> bool {
    matches!(op.unverified(), Some(Unverified::Spirv(_)))
}

fn holds_spirv<'o>(mut ops: impl Iterator<Item = &'o &'o Op>) -> bool {
    fn holds(op: &Op) -> bool {
        is_spirv(op) || op.blocks().flat_map(|block| &block.ops).any(holds)
    }
    ops.any(|op| holds(op))
}

impl Interpreter<'_> {
    /// Whether this program may compute in 32 bits what `original` computes in other types. The conversions to `spirv`
    /// do so on purpose, with `index` and with the types that their target lacks.
    pub(crate) fn may_emulate_types_of(&self, original: &Interpreter<'_>) -> bool {
        let elements = |program: &Interpreter<'_>, counts: fn(&Op) -> bool| {
            let mut found = HashSet::new();
            for symbol in program.symbols.values() {
                symbol.walk(&mut |op| {
                    if counts(op) {
                        found.extend(op.types().map(|ty| ty.elem().clone()));
                    }
                });
            }
            found
        };
        let native = elements(self, is_spirv);
        let is_emulated = |ty: &Type| ty.width().is_some_and(|width| width != 1) && !native.contains(ty);
        let may_differ = |ty: &Type| is_emulated(ty) && !matches!(*ty, Type::I32 | Type::F32);
        !native.is_empty() && elements(original, |_| true).iter().any(may_differ)
    }
}
