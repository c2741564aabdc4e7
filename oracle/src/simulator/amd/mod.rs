//! AMD's instructions, as the `rocdl` dialect and LLVM's intrinsics ask for them. The CDNA 3 manual defines them.

mod buffers;
mod lanes;
mod mfma;

use plumbline_ir::dialects::math::Math;
use plumbline_ir::{Float, Op, Rounding};

use super::library::{approximate, convert, on_floats};
use super::matrix::{Element, Product};
use super::threads::{Threads, Value, result_type, scalars, understands};
use super::word::{Column, Word, regrouped, width};
use crate::Lane;
use crate::scalar::float::{FloatOp, from_int};
use crate::stop::{Result, Stop, Verified, ensure};
pub(super) use buffers::is_buffer;

const WAVE: usize = 64;

pub(super) fn eval(t: &mut Threads<'_, '_>, name: &str, op: &Op, args: &[Value]) -> Result<Vec<Column>> {
    let (register, axis) = name.rsplit_once('.').unwrap_or_default();
    let result = match (register, ["x", "y", "z"].iter().position(|&other| other == axis)) {
        ("workitem.id", Some(0)) => t.numbered(|thread| thread),
        ("workitem.id", Some(_)) => Column::exact(0),
        ("workgroup.id", Some(axis)) => Column::exact(t.position[axis] as u64),
        ("grid.dim", Some(axis)) => Column::exact(t.launch.grid[axis] as u64),
        _ => return intrinsic(t, name, op, args),
    };
    Ok(vec![result])
}

/// `name` follows `rocdl.` or `llvm.amdgcn.`.
pub(super) fn intrinsic(t: &mut Threads<'_, '_>, name: &str, op: &Op, args: &[Value]) -> Result<Vec<Column>> {
    let format = || result_type(op)?.float().verified();
    if let Some(name) = name.strip_prefix("raw.ptr.buffer.") {
        return buffers::access(t, name, op, args);
    }
    if let Some(name) = name.strip_prefix("mfma.") {
        return mfma::eval(t, name, op, args);
    }
    let result = match name {
        "barrier" | "s.barrier" => return t.barrier().map(|()| Vec::new()),
        // They steer the scheduler, or wait for what has happened at once here.
        "wave.barrier" | "sched.barrier" | "sched.group.barrier" | "iglp.opt" | "s.setprio" | "s.waitcnt" => {
            return Ok(Vec::new());
        }
        "make.buffer.rsrc" => return buffers::resource(op, args),
        "readfirstlane" | "readlane" => return lanes::read_lane(t, args),
        "update.dpp" => {
            understands(op, &["dppCtrl", "rowMask", "bankMask", "boundCtrl"])?;
            lanes::update_dpp(t, op, scalars(args)?)?
        }
        "ds_bpermute" | "ds.bpermute" => lanes::pull(t, scalars(args)?)?,
        "ds.permute" => lanes::push(t, scalars(args)?)?,
        "ds_swizzle" => lanes::swizzle(t, scalars(args)?)?,
        "mbcnt.lo" => lanes::count_below(t, 0, scalars(args)?)?,
        "mbcnt.hi" => lanes::count_below(t, 32, scalars(args)?)?,
        "ballot" => lanes::ballot(t, scalars::<1>(args)?[0]),
        "perm" => Column::zip(scalars(args)?, permute),
        "exp2" | "exp2.f32" => on_floats(t, Math::Exp2, format()?, &scalars::<1>(args)?)?,
        "rsq" | "rsq.f32" => on_floats(t, Math::Rsqrt, format()?, &scalars::<1>(args)?)?,
        "sqrt" | "sqrt.f32" => approximate(&on_floats(t, Math::Sqrt, format()?, &scalars::<1>(args)?)?, format()?),
        "fmed3" => {
            let format = format()?;
            Column::zip(scalars(args)?, |words| Word::of(median(format, words.map(Word::lane)), format.width()))
        }
        "cvt.pkrtz" => {
            return Ok(scalars::<2>(args)?
                .map(|it| convert(it, Float::F32, Float::F16, Rounding::TowardZero))
                .to_vec());
        }
        "fdot2" => dot(t, Element::Float(Float::F16), Element::Float(Float::F32), op, args)?,
        "sdot4" => dot(t, Element::Signed(8), Element::Signed(32), op, args)?,
        _ if op.name.dialect() == "rocdl" => return Err(Stop::unsupported(op.name())),
        _ => return Err(Stop::unsupported(format_args!("a call of llvm.amdgcn.{name} in a thread"))),
    };
    Ok(vec![result])
}

/// The single instructions that older releases of Triton write as inline assembly.
pub(super) fn assembly(text: &str, args: &[Value]) -> Result<Vec<Column>> {
    let source = || scalars::<1>(args).map(|[source]| source);
    let result = match text.trim() {
        text if text.starts_with("s_waitcnt") && !text.contains(['\n', ';']) => return Ok(Vec::new()),
        "v_cvt_f16_f32 $0, $1" => convert(source()?, Float::F32, Float::F16, Rounding::NearestEven),
        "v_cvt_f32_f16 $0, $1" => convert(source()?, Float::F16, Float::F32, Rounding::NearestEven),
        "v_cvt_f32_i32 $0, $1" => source()?.map(|word| Word::of(from_int(word.lane(), 32, true, Float::F32), 32)),
        _ => return Err(Stop::unsupported("this inline assembly of AMD's")),
    };
    Ok(vec![result])
}

/// With a NaN among them it is the least of the others.
fn median(format: Float, lanes @ [a, b, c]: [Lane; 3]) -> Lane {
    let (least, greatest) = (|a, b| FloatOp::MinNum.apply(format, a, b), |a, b| FloatOp::MaxNum.apply(format, a, b));
    if lanes.iter().any(|lane| format.is_nan(lane.bits)) {
        least(least(a, b), c)
    } else {
        greatest(least(a, b), least(greatest(a, b), c))
    }
}

/// `v_perm_b32`: each byte of the selector picks one of the eight bytes, the sign of an odd one, or a constant.
fn permute([high, low, selector]: [Word; 3]) -> Word {
    let source = low.with_field(32, high);
    let byte = |at: u32| match selector.field(8 * at, 8).bits as u32 {
        byte @ 0..8 => source.field(8 * byte, 8),
        sign @ 8..12 => source.field(16 * (sign - 8) + 15, 1).sign_extended(1, 8),
        12 => Word::exact(0),
        _ => Word::exact(0xff),
    };
    (0..4).fold(Word::exact(0), |word, at| word.with_field(8 * at, byte(at))).given(selector, 32)
}

/// The elements of the operand at `position`, whatever type carries their bits.
fn elements(op: &Op, args: &[Value], position: usize, element: Element) -> Result<Vec<Column>> {
    let (operand, arg) = op.operands.get(position).zip(args.get(position)).verified()?;
    regrouped(arg, width(&operand.ty)?, element.width())
}

/// A short dot product within each thread.
fn dot(t: &Threads<'_, '_>, factor: Element, sum: Element, op: &Op, args: &[Value]) -> Result<Column> {
    let (a, b) = (elements(op, args, 0, factor)?, elements(op, args, 1, factor)?);
    let [c, clamps] = scalars(&args[2..])?;
    ensure(a.len() == b.len() && clamps.constant() == Some(0))?;
    let product = Product { a: factor, b: factor, d: sum, saturates: false };
    t.each(|thread| Ok(product.element(a.iter().zip(&b).map(|(a, b)| (a.at(thread), b.at(thread))), c.at(thread))))
}
