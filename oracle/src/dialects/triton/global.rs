//! Pointers into global memory, and accesses through them.
//!
//! Nothing orders the threads of a program, or the programs of a grid. So an element may be read, or written with one
//! value, or updated by atomics of one kind, but a kernel that mixes these has no one result.

use plumbline_ir::dialects::triton::pointee;
use plumbline_ir::dialects::triton::tt::ATOMICS;
use plumbline_ir::{Float, Op, Type, int};

use super::launch::running;
use crate::datum::{OUT_OF_BOUNDS, lanewise};
use crate::machine::Machine;
use crate::scalar::float::FloatOp;
use crate::scalar::int::IntOp;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Datum, Lane};

const UNORDERED: Stop = Stop::Unclear("accesses to one element of global memory have no order");
/// A pointer's lane holds an offset in bytes, then from this bit on the [`kind`] of the buffer, then its number.
const KIND_BIT: u32 = 64;
const BUFFER_BIT: u32 = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Untouched,
    Read,
    Written,
    /// With its position in [`ATOMICS`].
    Atomic(u8),
}

fn bytes(elem: &Type) -> Result<u32> {
    elem.width().map(|width| width.div_ceil(8)).ok_or_else(|| Stop::unsupported(elem))
}

/// A number that is the same for two element types if a buffer of the one can be accessed as the other.
fn kind(elem: &Type) -> Result<u16> {
    match (elem, elem.float()) {
        (Type::Int(8 | 16 | 32 | 64, _), _) => Ok(bytes(elem)? as u16),
        (_, Some(format)) => Ok(0x100 + Float::ALL.iter().position(|&known| known == format).unwrap_or(0xff) as u16),
        _ => Err(Stop::unsupported(format_args!("{elem} in global memory"))),
    }
}

pub(super) fn start_of(buffer: usize, elem: &Type) -> Result<Lane> {
    Ok(Lane::exact((buffer as u128) << BUFFER_BIT | u128::from(kind(elem)?) << KIND_BIT))
}

/// `args` are pointers and offsets, of these types.
pub(super) fn advance(pointers: &Type, offsets: &Type, args: &[Datum]) -> Result<Datum> {
    let (size, width) = (bytes(&pointee(pointers).verified()?)?, offsets.width().verified()?);
    lanewise(args, |[pointer, offset]| {
        let moved =
            (pointer.bits as u64).wrapping_add((int::signed(offset.bits, width) as u64).wrapping_mul(size.into()));
        Ok(Lane::exact(pointer.bits >> KIND_BIT << KIND_BIT | u128::from(moved)).given(&[pointer, offset]))
    })
}

/// The elements that pointers of one type reach.
struct Elements {
    kind: u16,
    size: u64,
}

impl Elements {
    fn of(pointers: &Type) -> Result<Elements> {
        let elem = pointee(pointers).verified()?;
        Ok(Elements { kind: kind(&elem)?, size: bytes(&elem)?.into() })
    }

    /// Notes the access. Gives the element, and whether it was accessed like this before.
    fn touch<'m>(&self, m: &'m mut Machine<'_>, pointer: Lane, access: Access) -> Result<(&'m mut Lane, bool)> {
        let bits = pointer.decided("a pointer")?;
        if (bits >> KIND_BIT) as u16 != self.kind || !(bits as u64).is_multiple_of(self.size) {
            return Err(Stop::unsupported("a buffer that is accessed as another type"));
        }
        let (buffer, index) = ((bits >> BUFFER_BIT) as usize, (bits as u64 / self.size) as usize);
        let seen =
            running(m)?.accesses.get_mut(buffer).and_then(|buffer| buffer.get_mut(index)).ok_or(OUT_OF_BOUNDS)?;
        let before = std::mem::replace(seen, access);
        if before != Access::Untouched && before != access {
            return Err(UNORDERED);
        }
        Ok((&mut m.world.memory.lanes_mut(buffer)?[index], before == access))
    }
}

fn or_else(given: Option<&Datum>, lane: Lane) -> Datum {
    given.cloned().unwrap_or(lane.into())
}

/// What is masked off comes from `other`, or else is `filler`.
pub(super) fn load(
    m: &mut Machine<'_>,
    ty: &Type,
    pointers: &Datum,
    mask: Option<&Datum>,
    other: Option<&Datum>,
    filler: Lane,
) -> Result<Datum> {
    let (elements, args) =
        (Elements::of(ty)?, [pointers.clone(), or_else(mask, Lane::bool(true)), or_else(other, filler)]);
    lanewise(&args, |[pointer, mask, other]| match mask.decided("a mask")? {
        0 => Ok(other),
        _ => Ok(*elements.touch(m, pointer, Access::Read)?.0),
    })
}

pub(super) fn store(
    m: &mut Machine<'_>,
    ty: &Type,
    pointers: &Datum,
    values: &Datum,
    mask: Option<&Datum>,
) -> Result<()> {
    let (elements, args) = (Elements::of(ty)?, [pointers.clone(), or_else(mask, Lane::bool(true)), values.clone()]);
    m.spend(pointers.lanes().len())?;
    let stored = lanewise(&args, |[pointer, mask, value]| {
        if mask.decided("a mask")? != 0 {
            match elements.touch(m, pointer, Access::Written)? {
                (element, true) if *element != value => return Err(UNORDERED),
                (element, _) => *element = value,
            }
        }
        Ok(value)
    });
    stored.map(drop)
}

/// Some GPUs flush subnormals in an atomic.
fn float_sum(format: Float, old: Lane, value: Lane) -> Lane {
    let (sum, fraction_bits) = (FloatOp::Add.apply(format, old, value), format.fraction_bits());
    let magnitude = |lane: Lane| lane.bits & int::mask(format.width() - 1);
    if [old, value, sum].into_iter().any(|lane| (1..1 << fraction_bits).contains(&magnitude(lane))) {
        Lane::UNKNOWN
    } else {
        sum
    }
}

/// Gives the old values.
pub(super) fn atomic(
    m: &mut Machine<'_>,
    op: &Op,
    ty: &Type,
    pointers: &Datum,
    values: &Datum,
    mask: Option<&Datum>,
) -> Result<Datum> {
    let position = op.int("atomic_rmw_op").and_then(|number| u8::try_from(number.checked_sub(1)?).ok()).verified()?;
    let (elem, name) = (pointee(ty).verified()?, *ATOMICS.get(usize::from(position)).verified()?);
    let operator = match name {
        "fadd" => IntOp::Add,
        "and" => IntOp::And,
        "or" => IntOp::Or,
        "xor" => IntOp::Xor,
        "add" => IntOp::Add,
        "max" => IntOp::MaxS,
        "min" => IntOp::MinS,
        "umax" => IntOp::MaxU,
        "umin" => IntOp::MinU,
        _ => return Err(Stop::unsupported(format_args!("the atomic `{name}`"))),
    };
    ensure(elem.float().is_some() == (name == "fadd"))?;
    let (elements, width, order_matters) = (Elements::of(ty)?, elem.width().verified()?, running(m)?.uses_old_values);
    lanewise(&[pointers.clone(), or_else(mask, Lane::bool(true)), values.clone()], |[pointer, mask, value]| {
        if mask.decided("a mask")? == 0 {
            return Ok(Lane::UNSPECIFIED);
        }
        match elements.touch(m, pointer, Access::Atomic(position))? {
            (_, true) if order_matters => Err(UNORDERED),
            (element, is_repeated) => {
                let new = match elem.float() {
                    Some(_) if is_repeated => Lane::UNKNOWN,
                    Some(format) => float_sum(format, *element, value),
                    None => operator.apply(width, *element, value)?,
                };
                Ok(std::mem::replace(element, new))
            }
        }
    })
}
