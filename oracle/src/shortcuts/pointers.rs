//! Shortcuts for what the conversion to `llvm` makes of an access: a field of a descriptor, an address, a load or a store.

use plumbline_ir::dialects::llvm::{Llvm, is_pointer, stored};
use plumbline_ir::dialects::unverified::Unverified;
use plumbline_ir::dialects::unverified::llvm::{DYNAMIC_INDEX, LowLevel};
use plumbline_ir::int::signed;
use plumbline_ir::{Op, Type};

use super::Shortcut;
use super::access::overwrite;
use crate::dialects::unverified::understood;
use crate::pointers::moved;
use crate::values::{Slot, Values};
use crate::{Datum, Lane, State};

pub(super) fn find(op: &Op, operands: &[Slot], result: Option<Slot>) -> Option<Shortcut> {
    if op.is(Llvm::ExtractValue) {
        return field(op, *operands.first()?, result?);
    }
    let Some(Unverified::LowLevel(kind)) = op.unverified() else { return None };
    understood(op).ok()?;
    match (kind, operands) {
        (LowLevel::GetElementPtr, &[pointer, index]) => element_pointer(op, pointer, index, result?),
        (LowLevel::Load, &[pointer]) => load(&op.results[0].ty, pointer, result?),
        (LowLevel::Store, &[value, pointer]) => store(&op.operands[0].ty, value, pointer),
        _ => None,
    }
}

#[inline(always)]
fn address(values: &Values, pointer: Slot) -> Option<Lane> {
    let lane = values.lane(pointer).filter(|lane| lane.state == State::Unknown)?;
    Some(Lane::new((lane.bits as u64).into(), State::Unknown))
}

fn field(op: &Op, container: Slot, result: Slot) -> Option<Shortcut> {
    let (ty, &[position]) = (&op.results[0].ty, &op.ints("position")?[..]) else { return None };
    if !is_pointer(ty) && *ty != Type::I64 {
        return None;
    }
    Some(Box::new(move |world| {
        let Datum::Tuple(fields) = world.values.at(container)? else { return None };
        match *fields.get(position as usize)? {
            Datum::Scalar(Lane { bits, state: state @ (State::Exact | State::Unknown), .. }) => {
                world.values.set_bits(result, bits as u64, state);
                Some(())
            }
            _ => None,
        }
    }))
}

fn element_pointer(op: &Op, pointer: Slot, index: Slot, result: Slot) -> Option<Shortcut> {
    let (stride, width) = (stored(op.attr("elem_type")?.as_type()?)?.size(), op.operands[1].ty.width()?);
    if op.ints("rawConstantIndices")? != [DYNAMIC_INDEX] || width > 64 || !is_pointer(&op.results[0].ty) {
        return None;
    }
    Some(Box::new(move |world| {
        let bytes = (signed(world.values.exact(index)?.into(), width) as u64).wrapping_mul(stride);
        let Lane { bits, state: State::Unknown, .. } =
            moved(address(&world.values, pointer)?, Lane::exact(bytes.into()))
        else {
            return None;
        };
        world.values.set_bits(result, bits as u64, State::Unknown);
        Some(())
    }))
}

/// The width of a number that fills a power of two of bytes.
fn whole_width(ty: &Type) -> Option<u32> {
    ty.width().filter(|width| ty.is_scalar() && matches!(width, 8 | 16 | 32 | 64))
}

fn load(ty: &Type, pointer: Slot, result: Slot) -> Option<Shortcut> {
    let (width, format) = (whole_width(ty)?, ty.float());
    Some(Box::new(move |world| {
        let (buffer, position) = world.memory.whole_lane(address(&world.values, pointer)?, width, format)?;
        let lane = world.memory.lanes(buffer).ok()?.get(position).filter(|lane| lane.state < State::Uninitialised)?;
        world.values.copy_lane(result, lane);
        Some(())
    }))
}

fn store(ty: &Type, value: Slot, pointer: Slot) -> Option<Shortcut> {
    let (width, format) = (whole_width(ty)?, ty.float());
    Some(Box::new(move |world| {
        let (buffer, position) = world.memory.whole_lane(address(&world.values, pointer)?, width, format)?;
        let lane = world.values.lane(value)?;
        overwrite(world.memory.lanes_mut(buffer).ok()?.get_mut(position)?, lane);
        Some(())
    }))
}
