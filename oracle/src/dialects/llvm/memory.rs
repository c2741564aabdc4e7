//! The meaning of the `llvm` ops that touch memory.
//!
//! Alignments and the flags of `llvm.getelementptr` are promises that are not checked.

use plumbline_ir::dialects::llvm::{Stored, bit_width, byte_size, pointee, stored, structure};
use plumbline_ir::dialects::unverified::llvm::{ATOMIC_OPERATORS, DYNAMIC_INDEX, LowLevel};
use plumbline_ir::int::{mask, signed};
use plumbline_ir::{Attr, Op, Type};

use super::aggregates::{assembled, filled, flattened, shaped};
use super::intrinsics;
use crate::datum::lanewise;
use crate::dialects::memref::combine;
use crate::machine::Machine;
use crate::memory::Storage;
use crate::pointers::{address, moved, owner};
use crate::scalar::float::FloatOp;
use crate::scalar::int::{self, IntOp};
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane, State};

/// LLVM packs them bit by bit, and memrefs do not. The documentation of `vector` leaves the difference open.
pub(crate) const PACKED: Stop = Stop::Unclear("a vector whose elements are not whole bytes is kept in memory");

pub(in crate::dialects) fn eval(m: &mut Machine<'_>, kind: LowLevel, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    use LowLevel::*;
    let (nothing, result_type) = (|()| Vec::new(), || &op.results[0].ty);
    let result = match kind {
        Global | Unreachable => return Err(Stop::unsupported(op.name())),
        Null => filled(result_type(), Lane::exact(0))?,
        Alloca => {
            let bytes = element_type(op, result_type())?.size().saturating_mul(length(&args[0])?);
            m.world.memory.allocate_bytes(bytes, Storage::Stack)?.into()
        }
        GetElementPtr => element_pointer(op, args)?,
        Load => load(m, args[0].lane()?, result_type())?,
        Store => return store(m, args[1].lane()?, &op.operands[0].ty, &args[0]).map(nothing),
        AtomicRmw => {
            let (pointer, ty) = (args[0].lane()?, &op.operands[1].ty);
            let old = load(m, pointer, ty)?;
            store(m, pointer, ty, &updated(atomic_operator(op)?, ty, old.lane()?, args[1].lane()?)?.into())?;
            old
        }
        CmpXchg => {
            let (pointer, ty, expected) = (args[0].lane()?, &op.operands[2].ty, args[1].lane()?);
            let old = load(m, pointer, ty)?.lane()?;
            let is_expected = old == expected || old.decided("a condition")? == expected.decided("a condition")?;
            if is_expected {
                store(m, pointer, ty, &args[2])?;
            }
            Datum::Tuple([old.into(), Lane::bool(is_expected).into()].into())
        }
        PtrToInt | IntToPtr | AddrSpaceCast => {
            let width = bit_width(structure(result_type()).elem()).verified()?;
            lanewise(args, |[a]| Ok(Lane::new(a.bits & mask(width), a.state)))?
        }
        Freeze => lanewise(args, |[a]| Ok(if a.state > State::Unknown { Lane::UNKNOWN } else { a }))?,

        Memcpy | Memmove => return copy(m, args, kind == Memmove).map(nothing),
        Memset => return fill(m, args).map(nothing),
        MaskedLoad | Gather | ExpandLoad => {
            let others = args.get(2).cloned().map_or_else(|| filled(result_type(), Lane::POISON), Ok)?;
            let (mut lanes, element) = (others.lanes().to_vec(), vector_element(result_type())?);
            for (at, pointer) in enabled(kind, &args[0], &args[1], &element)? {
                *lanes.get_mut(at).verified()? = m.world.memory.load_at(pointer, &element)?;
            }
            shaped(&structure(result_type()), lanes)?
        }
        MaskedStore | Scatter | CompressStore => {
            let element = vector_element(&op.operands[0].ty)?;
            m.spend(args[0].lanes().len())?;
            for (at, pointer) in enabled(kind, &args[1], &args[2], &element)? {
                m.world.memory.store_at(pointer, &element, *args[0].lanes().get(at).verified()?)?;
            }
            return Ok(Vec::new());
        }
        StackSave => address(m.world.memory.buffers.len()).into(),
        StackRestore => {
            m.world.memory.leave_scope(owner(args[0].lane()?).verified()?.0);
            return Ok(Vec::new());
        }
        Assume if args[0].lane()? == Lane::bool(false) => return Err(Stop::Undefined("an assumption does not hold")),
        Prefetch | Assume => return Ok(Vec::new()),
        _ => intrinsics::eval(m, kind, op, args)?,
    };
    Ok(vec![result])
}

pub(crate) fn length(count: &Datum) -> Result<u64> {
    Ok(u64::try_from(count.lane()?.decided("a size")?).unwrap_or(u64::MAX))
}

pub(super) fn in_memory(ty: &Type) -> Result<Stored> {
    stored(ty).ok_or_else(|| Stop::unsupported(format_args!("{ty} in memory")))
}

/// The op's `elem_type`, or else what the typed pointer points to.
fn element_type(op: &Op, pointer: &Type) -> Result<Stored> {
    op.attr("elem_type").and_then(Attr::as_type).map_or_else(|| pointee(pointer).verified(), in_memory)
}

fn fills_its_bytes(scalar: &Type) -> bool {
    bit_width(scalar).is_some_and(|width| u64::from(width) == 8 * byte_size(scalar))
}

fn vector_element(ty: &Type) -> Result<Type> {
    match in_memory(ty)? {
        Stored::Vector(_, element) if fills_its_bytes(&element) => Ok(element),
        _ => Err(PACKED),
    }
}

pub(super) fn at_offset(pointer: Lane, bytes: u64) -> Lane {
    moved(pointer, Lane::exact(bytes.into()))
}

/// Visits the address and the type of each scalar in a value at `pointer`.
pub(super) fn for_each_scalar(
    m: &mut Machine<'_>,
    pointer: Lane,
    ty: &Stored,
    visit: &mut impl FnMut(&mut Machine<'_>, Lane, &Type) -> Result<()>,
) -> Result<()> {
    m.spend(1)?;
    match ty {
        Stored::Scalar(scalar) => visit(m, pointer, scalar),
        Stored::Vector(2.., element) if !fills_its_bytes(element) => Err(PACKED),
        Stored::Vector(count, element) => {
            (0..*count).try_for_each(|at| visit(m, at_offset(pointer, at * byte_size(element)), element))
        }
        Stored::Array(count, element) => (0..*count).try_for_each(|at| {
            for_each_scalar(m, at_offset(pointer, at.saturating_mul(element.size())), element, visit)
        }),
        Stored::Struct(fields) => Stored::fields(fields)
            .try_for_each(|(offset, field)| for_each_scalar(m, at_offset(pointer, offset), field, visit)),
    }
}

fn load(m: &mut Machine<'_>, pointer: Lane, ty: &Type) -> Result<Datum> {
    let mut lanes = Vec::new();
    for_each_scalar(m, pointer, &in_memory(ty)?, &mut |m, pointer, scalar| {
        m.world.memory.load_at(pointer, scalar).map(|lane| lanes.push(lane))
    })?;
    assembled(&structure(ty), &mut lanes.into_iter())
}

pub(super) fn store(m: &mut Machine<'_>, pointer: Lane, ty: &Type, value: &Datum) -> Result<()> {
    let mut lanes = flattened(std::slice::from_ref(value))?.into_iter();
    for_each_scalar(m, pointer, &in_memory(ty)?, &mut |m, pointer, scalar| {
        m.world.memory.store_at(pointer, scalar, lanes.next().verified()?)
    })
}

fn element_pointer(op: &Op, args: &[Datum]) -> Result<Datum> {
    let outer = Stored::Array(0, element_type(op, &op.operands[0].ty)?.into());
    let (mut ty, mut pointer) = (outer, args[0].clone());
    let mut dynamic = args[1..].iter().zip(&op.operands[1..]);
    for constant in op.ints("rawConstantIndices").verified()? {
        let (index, width) = match constant {
            DYNAMIC_INDEX => {
                dynamic.next().and_then(|(index, value)| Some((index.clone(), value.ty.width()?))).verified()?
            }
            _ => (Lane::index(constant).into(), 64),
        };
        let (start, stride, inner) = match ty {
            Stored::Array(_, element) => (0, element.size(), *element),
            Stored::Vector(_, element) => (0, byte_size(&element), Stored::Scalar(element)),
            Stored::Struct(fields) => {
                let (offset, field) = Stored::fields(&fields).nth(length(&index)? as usize).verified()?;
                (offset, 0, field.clone())
            }
            Stored::Scalar(_) => return None.verified(),
        };
        ty = inner;
        pointer = lanewise(&[pointer, index], |[pointer, index]| {
            let bytes = (signed(index.bits, width) as u64).wrapping_mul(stride).wrapping_add(start);
            Ok(moved(pointer, Lane::exact(bytes.into()).given(&[index])))
        })?;
    }
    Ok(pointer)
}

/// The lanes that a mask enables, each with its address.
fn enabled(kind: LowLevel, pointers: &Datum, mask: &Datum, element: &Type) -> Result<Vec<(usize, Lane)>> {
    let mut found = Vec::new();
    for (at, bit) in mask.lanes().iter().enumerate() {
        if bit.decided("a mask")? == 0 {
            continue;
        }
        let nth = |position: usize| Ok(at_offset(pointers.lane()?, position as u64 * byte_size(element)));
        let pointer = match kind {
            LowLevel::Gather | LowLevel::Scatter => pointers.lanes().get(at).copied().verified(),
            LowLevel::ExpandLoad | LowLevel::CompressStore => nth(found.len()),
            _ => nth(at),
        };
        found.push((at, pointer?));
    }
    Ok(found)
}

pub(crate) fn atomic_operator(op: &Op) -> Result<&'static str> {
    ATOMIC_OPERATORS.get(op.int("bin_op").verified()? as usize).copied().verified()
}

/// What `llvm.atomicrmw` writes.
pub(crate) fn updated(operator: &str, ty: &Type, old: Lane, value: Lane) -> Result<Lane> {
    let kind = match operator {
        "sub" => return IntOp::Sub.apply(ty.width().verified()?, old, value),
        "fsub" => return Ok(FloatOp::Sub.apply(ty.float().verified()?, old, value)),
        "xchg" => "assign",
        "add" => "addi",
        "_and" => "andi",
        "_or" => "ori",
        "_xor" => "xori",
        "max" => "maxs",
        "min" => "mins",
        "umax" => "maxu",
        "umin" => "minu",
        "fadd" => "addf",
        "fmax" => "maxnumf",
        "fmin" => "minnumf",
        "fmaximum" => "maximumf",
        "fminimum" => "minimumf",
        other => return Err(Stop::unsupported(format_args!("llvm.atomicrmw {other}"))),
    };
    combine(kind, ty, old, value)
}

/// `memcpy`, or `memmove` if the bytes `may_overlap`.
pub(crate) fn copy(m: &mut Machine<'_>, args: &[Datum], may_overlap: bool) -> Result<()> {
    let [target, source, count, ..] = args else { return None.verified() };
    let (target, source, count) = (target.lane()?, source.lane()?, length(count)?);
    m.world.memory.copy_bytes(target, source, count)?;
    if !may_overlap && (1..count.into()).contains(&target.bits.abs_diff(source.bits)) {
        return Err(Stop::Undefined("the source and the target of a memcpy overlap"));
    }
    m.spend(count as usize / 4)
}

/// `memset`.
pub(crate) fn fill(m: &mut Machine<'_>, args: &[Datum]) -> Result<()> {
    let [target, byte, count, ..] = args else { return None.verified() };
    m.world.memory.fill_bytes(target.lane()?, byte.lane()?, length(count)?)?;
    m.spend(length(count)? as usize / 4)
}

/// `llvm.icmp` on two addresses, as pointers or as integers, if it holds wherever the buffers lie. The starts of two
/// buffers differ, and none is null.
pub(super) fn compare_addresses(m: &Machine<'_>, op: &Op, args: &[Datum]) -> Option<Lane> {
    let ([Datum::Scalar(a), Datum::Scalar(b)], predicate) = (args, op.keyword("predicate")?) else { return None };
    let place = |lane: Lane| match lane.state {
        State::Exact if lane.bits == 0 => Some((usize::MAX, 0)),
        State::Unknown => m.world.memory.locate(lane).ok(),
        _ => None,
    };
    let (left, right) = (place(*a)?, place(*b)?);
    let are_starts = matches!(predicate, "eq" | "ne") && left.1 == 0 && right.1 == 0;
    if left.0 == right.0 || are_starts {
        int::compare(predicate, 64, Lane::exact(a.bits), Lane::exact(b.bits)).ok()
    } else {
        None
    }
}
