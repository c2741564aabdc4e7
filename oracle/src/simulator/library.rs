//! The vendors' maths libraries and intrinsics, which a kernel calls by name.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::llvm::Llvm;
use plumbline_ir::dialects::math::Math;
use plumbline_ir::{Attr, Float, Op, OpKind, Rounding, Type, ValueId};

use super::llvm::interpreted;
use super::threads::{Threads, Value, result_type, scalars};
use super::word::{Column, Word, width};
use super::{amd, integers};
use crate::State;
use crate::scalar::float::{self, FloatOp};
use crate::scalar::int::{Flags, IntOp};
use crate::stop::{Result, Stop, Verified, ensure};

/// The functions that C, `libdevice`, `ocml` and the `math` dialect all call by one name.
const UNARY: &str = "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log log10 log1p \
    log2 round rsqrt sin sinh sqrt tan tanh trunc";

/// The op of `arith` or `math` that means what the C function does, and how many operands it takes.
fn meaning(name: &str) -> Option<(OpKind, usize)> {
    Some(match name {
        "fabs" => (Math::AbsF.into(), 1),
        "rint" | "nearbyint" => (Math::RoundEven.into(), 1),
        "atan2" => (Math::Atan2.into(), 2),
        "copysign" => (Math::CopySign.into(), 2),
        "pow" => (Math::PowF.into(), 2),
        "fmax" => (Arith::MaxNumF.into(), 2),
        "fmin" => (Arith::MinNumF.into(), 2),
        "fmod" => (Arith::RemF.into(), 2),
        "fma" | "fmuladd" => (Math::Fma.into(), 3),
        _ if UNARY.split_whitespace().any(|known| known == name) => (OpKind::named(&format!("math.{name}"))?, 1),
        _ => return None,
    })
}

/// Runs an op of `arith` or `math` whose operands and result all have one format.
pub(super) fn on_floats(
    t: &mut Threads<'_, '_>,
    kind: impl Into<OpKind>,
    format: Float,
    columns: &[&Column],
) -> Result<Column> {
    let value = plumbline_ir::Value { id: ValueId(0), ty: Type::Float(format) };
    interpreted(t, &Op::new(kind, &vec![value.clone(); columns.len()]).with_results(vec![value]), columns)
}

/// The result of an instruction that may be an ulp or two off.
pub(super) fn approximate(result: &Column, format: Float) -> Column {
    result.map(|word| Word::of(word.lane().at_most(State::Inexact), format.width()))
}

pub(super) fn convert(column: &Column, from: Float, to: Float, rounding: Rounding) -> Column {
    column.map(|word| Word::of(float::convert(word.field(0, from.width()).lane(), from, to, rounding), to.width()))
}

/// NVIDIA's `min.xorsign.abs`: the lesser magnitude, with the product of the signs.
pub(super) fn least_magnitude(format: Float, lhs: &Column, rhs: &Column) -> Column {
    Column::zip([lhs, rhs], |[a, b]| {
        let least = FloatOp::MinNum.apply(format, float::absolute(format, a.lane()), float::absolute(format, b.lane()));
        let is_negative = u128::from(a.bits ^ b.bits) & format.sign_bit() != 0;
        let result = if is_negative { float::negate(format, least) } else { least };
        // The sign of a NaN belongs to its payload.
        let has_nan = format.is_nan(a.bits.into()) || format.is_nan(b.bits.into());
        Word::of(if has_nan { result.at_most(State::Inexact) } else { result }, format.width())
    })
}

/// The name of the C function behind one of `libdevice`, `ocml` or LLVM.
fn c_name(name: &str, format: Float) -> Option<&str> {
    let suffix = format.name();
    match name.strip_prefix("__nv_") {
        Some(rest) if format == Float::F32 => rest.strip_suffix('f'),
        Some(rest) => Some(rest),
        None => {
            let rest = name.strip_prefix("__ocml_").or_else(|| name.strip_prefix("llvm."))?;
            rest.strip_suffix(suffix)?.strip_suffix(['_', '.'])
        }
    }
}

pub(super) fn call(t: &mut Threads<'_, '_>, name: &str, op: &Op, args: &[Value]) -> Result<Vec<Column>> {
    let unknown = || Stop::unsupported(format_args!("a call of {name} in a thread"));
    if t.machine.symbols.get(name).is_some_and(|function| function.block(0).is_some()) {
        return Err(Stop::unsupported("a call of a function that was not inlined"));
    }
    if let Some(name) = name.strip_prefix("llvm.amdgcn.") {
        ensure(t.launch.warp_size == 64)?;
        return amd::intrinsic(t, name, op, args);
    }
    let ty = result_type(op).map_err(|_| unknown())?;
    let format = || ty.float().verified();
    let result = match name {
        "__ockl_get_num_groups" => {
            let axis = scalars::<1>(args)?[0].constant().verified()?;
            Column::exact(*t.launch.grid.get(axis as usize).verified()? as u64)
        }
        "__nv_umulhi" | "__nv_umul64hi" | "__ockl_mul_hi_u32" | "__ockl_mul_hi_u64" => {
            let [a, b] = scalars(args)?;
            integers::binary(IntOp::MulHighU, Flags::default(), width(ty)?, a, b)
        }
        "llvm.nvvm.prmt" => Column::zip(scalars(args)?, integers::permute),
        "llvm.nvvm.f2bf16.rn" => convert(scalars::<1>(args)?[0], Float::F32, Float::BF16, Rounding::NearestEven),
        "llvm.nvvm.f2bf16.rz" => convert(scalars::<1>(args)?[0], Float::F32, Float::BF16, Rounding::TowardZero),
        "llvm.nvvm.ex2.approx.f" | "llvm.nvvm.ex2.approx.f32" => {
            on_floats(t, Math::Exp2, format()?, &scalars::<1>(args)?)?
        }
        "llvm.nvvm.sqrt.rn.f" | "llvm.nvvm.sqrt.rn.d" | "__nv_fsqrt_rn" | "__nv_dsqrt_rn" => {
            on_floats(t, Math::Sqrt, format()?, &scalars::<1>(args)?)?
        }
        // Triton lets `libdevice` approximate it.
        "__nv_sqrtf" => approximate(&on_floats(t, Math::Sqrt, format()?, &scalars::<1>(args)?)?, format()?),
        "llvm.nvvm.div.rn.f" | "llvm.nvvm.div.rn.d" | "__nv_fdiv_rn" | "__nv_ddiv_rn" => {
            on_floats(t, Arith::DivF, format()?, &scalars::<2>(args)?)?
        }
        "llvm.nvvm.div.full" => approximate(&on_floats(t, Arith::DivF, format()?, &scalars::<2>(args)?)?, format()?),
        "llvm.nvvm.fmin.xorsign.abs.f" | "llvm.nvvm.fmin.xorsign.abs.f16" => {
            let [a, b] = scalars(args)?;
            least_magnitude(format()?, a, b)
        }
        "llvm.canonicalize" => {
            let (format, [value]) = (format()?, scalars(args)?);
            value.map(|word| {
                if format.is_nan(word.bits.into()) { Word { bits: format.quiet_nan() as u64, ..word } } else { word }
            })
        }
        "llvm.is.fpclass" => {
            let [value, classes] = scalars(args)?;
            let test = Op::new(Llvm::IsFPClass, &op.operands[..1])
                .with_attr("bit", Attr::i32(classes.constant().verified()? as i64));
            interpreted(t, &test.with_results(op.results.clone()), &[value])?
        }
        _ => {
            let (kind, count) = ty.float().and_then(|format| meaning(c_name(name, format)?)).ok_or_else(unknown)?;
            ensure(args.len() == count && op.types().all(|other| other == ty) && ty.is_scalar())?;
            on_floats(t, kind, format()?, &args.iter().map(|arg| &arg[0]).collect::<Vec<_>>())?
        }
    };
    Ok(vec![result])
}
