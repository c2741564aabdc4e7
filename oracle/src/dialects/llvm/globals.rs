//! `llvm.mlir.global`. One that has the layout of a memref is kept and compared as a `memref.global` is.

use plumbline_ir::dialects::llvm::{Llvm, is_held_as_integer};
use plumbline_ir::dialects::unverified::llvm::{LowLevel, as_memref, is_exported};
use plumbline_ir::{Attr, Op, Type};

use super::memory::{for_each_scalar, in_memory, store};
use crate::datum::resolve_dims;
use crate::dialects::unverified::understood;
use crate::machine::Machine;
use crate::memory::Storage;
use crate::pointers::{address, owner};
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Lane, MemRef};

/// Whether a caller can see what the program writes to it.
fn is_seen(global: &Op) -> bool {
    global.is_unverified(LowLevel::Global) && is_exported(global) && !global.is_set("constant")
}

/// The first op of an initializer, if that is all that it returns.
fn sole_initializer(global: &Op) -> Option<&Op> {
    match global.block(0)?.ops.as_slice() {
        [only, exit] if only.results == exit.operands => Some(only),
        _ => None,
    }
}

/// For a global that a caller sees: its type and its initial value, as a `memref.global` would state them.
pub(crate) fn seen_as_memref(global: &Op) -> Option<(Type, Attr)> {
    if !is_seen(global) {
        return None;
    }
    let ty = as_memref(global)?;
    let contents = Type::tensor(ty.dims()?, ty.elem().clone());
    let initial = match (global.attr("value"), sole_initializer(global)) {
        (Some(value), _) => Attr::dense(contents, value.bits()?.to_vec()),
        (None, Some(only)) if only.is(Llvm::Undef) || only.is(Llvm::Poison) => Attr::Unit,
        (None, Some(only)) if only.is(Llvm::Zero) => Attr::splat(&contents, 0),
        _ => return None,
    };
    Some((ty, initial))
}

pub(super) fn address_of(m: &mut Machine<'_>, name: &str) -> Result<Lane> {
    let global = m.symbol(name)?;
    ensure(understood(global)? == LowLevel::Global.into())?;
    if let Some(view) = m.world.memory.globals.get(name) {
        return Ok(address(view.buffer));
    }
    let (ty, memory) = (global.attr("global_type").and_then(Attr::as_type).verified()?, &mut m.world.memory);
    let view = match seen_as_memref(global) {
        Some((memref, _)) => {
            let view = memory.allocate(&memref, &resolve_dims(&memref, &[])?, Storage::Global)?;
            memory.share_with_pointers(view.buffer, memref.elem()).map(|_| view)?
        }
        None if is_seen(global) => return Err(Stop::unsupported(format_args!("an exported global of type {ty}"))),
        None => {
            let (buffer, _) = owner(memory.allocate_bytes(in_memory(ty)?.size(), Storage::Global)?).verified()?;
            MemRef { buffer, offset: 0, sizes: Vec::new(), strides: Vec::new() }
        }
    };
    let buffer = view.buffer;
    memory.globals.insert(name.into(), view);
    initialise(m, global, ty, address(buffer))?;
    if global.is_set("constant") {
        m.world.memory.buffers[buffer].storage = Storage::Constant;
    }
    Ok(address(buffer))
}

fn initialise(m: &mut Machine<'_>, global: &Op, ty: &Type, pointer: Lane) -> Result<()> {
    let elements: Vec<u128> = match (global.attr("value"), sole_initializer(global)) {
        (Some(Attr::Str(text)), _) => text.bytes().map(u128::from).collect(),
        (Some(value), _) => value.bits().ok_or_else(|| Stop::unsupported("this kind of constant"))?.to_vec(),
        (None, Some(only)) if only.is(Llvm::Undef) || only.is(Llvm::Poison) => return Ok(()),
        (None, Some(only)) if only.is(Llvm::Zero) => vec![0],
        _ if global.block(0).is_none() => return Err(Stop::unsupported("a global that is defined elsewhere")),
        _ => {
            let value = m.call(global, Vec::new())?.pop().verified()?;
            return store(m, pointer, ty, &value);
        }
    };
    let stated = global.attr("value").and_then(Attr::ty);
    // A splat holds one element.
    let mut elements = elements.iter().cycle();
    for_each_scalar(m, pointer, &in_memory(ty)?, &mut |m, pointer, scalar| {
        ensure(
            stated.is_none_or(|ty| ty.representation() == scalar.representation() || is_held_as_integer(ty, scalar)),
        )?;
        m.world.memory.store_at(pointer, scalar, Lane::exact(*elements.next().verified()?))
    })
}
