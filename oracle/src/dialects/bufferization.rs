//! The meaning of `bufferization` ops.
//!
//! A conversion or a clone copies here, while a compiler may let both sides share one buffer. So the buffers are
//! marked as shared, and a program that could tell the difference is not judged. Compiled programs get a second run,
//! in which tensors are views of their buffers.

use plumbline_ir::dialects::bufferization::Bufferization;
use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::{Op, OpKind, Value};

use super::memref::{allocate, views};
use super::tensor::SIZES_DIFFER;
use crate::datum::resolve_dims;
use crate::machine::Machine;
use crate::memory::Storage;
use crate::stop::{Result, Stop};
use crate::{Array, Datum, Lane, MemRef, Memory};

/// The ops that are verified but never run. Which tensors die with a freed one depends on the compiler's choices.
pub(super) const WITHOUT_MEANING: &[OpKind] = &[OpKind::Bufferization(Bufferization::DeallocTensor)];

pub(super) fn eval(m: &mut Machine<'_>, kind: Bufferization, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let datum: Datum = match kind {
        Bufferization::AllocTensor => match args[op.range("copy")].first() {
            Some(copy) => copy.clone(),
            None => Array::filled(&resolve_dims(&op.results[0].ty, args)?, Lane::UNINITIALISED)?.into(),
        },
        Bufferization::ToTensor if m.world.tensors_are_views && !op.is_set("writable") => {
            keep_alive(&mut m.world.memory, args[0].memref()?)?;
            args[0].clone()
        }
        Bufferization::ToBuffer if args[0].memref().is_ok() => views::as_type(&op.results[0].ty, args[0].memref()?)?,
        Bufferization::ToTensor => to_tensor(m, op, args[0].memref()?)?.into(),
        Bufferization::ToBuffer => shared_copy(m, op, args[0].array()?, Storage::Borrowed)?.into(),
        Bufferization::Clone => {
            let input = args[0].memref()?;
            let contents = m.world.memory.read(input)?;
            m.world.memory.buffers[input.buffer].shared = true;
            shared_copy(m, op, &contents, Storage::Heap)?.into()
        }
        Bufferization::MaterializeInDestination => match &args[1] {
            dest if dest.dims() != args[0].dims() => return Err(SIZES_DIFFER),
            Datum::MemRef(dest) => {
                m.spend(args[0].lanes().len())?;
                m.world.memory.write(dest, args[0].array()?)?;
                if op.is_set("restrict") {
                    // The source may now live in the destination.
                    lend_to_tensor(&mut m.world.memory, dest)?;
                }
                return Ok(Vec::new());
            }
            _ => args[0].clone(),
        },
        Bufferization::Dealloc => return dealloc(m, op, args),
        Bufferization::DeallocTensor => return Err(Stop::unsupported(op.name())),
    };
    Ok(vec![datum])
}

/// The operands with each tensor that is a view read from its buffer, now. `None` if they can stay as they are, as
/// for the ops that only hand a tensor on.
pub(crate) fn read_views(m: &Machine<'_>, op: &Op, args: &[Datum]) -> Result<Option<Vec<Datum>>> {
    let hands_on = || match op.kind() {
        Some(OpKind::Scf(kind)) => kind != Scf::Forall,
        Some(OpKind::Func(_) | OpKind::Bufferization(Bufferization::ToBuffer)) => true,
        _ => false,
    };
    if !m.world.tensors_are_views || hands_on() {
        return Ok(None);
    }
    let read = |(arg, operand): (&Datum, &Value)| {
        if operand.ty.is_tensor() { m.world.memory.contents(arg) } else { Ok(arg.clone()) }
    };
    args.iter().zip(&op.operands).map(read).collect::<Result<_>>().map(Some)
}

fn lend_to_tensor(memory: &mut Memory, view: &MemRef) -> Result<()> {
    memory.buffers[view.buffer].shared = true;
    keep_alive(memory, view)
}

/// Nothing says how long a tensor lives, so its buffer is no longer the program's to free.
fn keep_alive(memory: &mut Memory, view: &MemRef) -> Result<()> {
    let buffer = &mut memory.buffers[view.buffer];
    match buffer.storage {
        Storage::Heap | Storage::Caller => buffer.storage = Storage::Borrowed,
        Storage::Stack => return Err(Stop::Unclear("a tensor may outlive its stack buffer")),
        _ => {}
    }
    Ok(())
}

fn to_tensor(m: &mut Machine<'_>, op: &Op, buffer: &MemRef) -> Result<Array> {
    let memory = &mut m.world.memory;
    let contents = memory.read(buffer)?;
    if op.is_set("restrict") && memory.buffers[buffer.buffer].shared {
        return Err(Stop::Unclear("a tensor that is declared `restrict` may not be the only way to its buffer"));
    }
    if op.is_set("writable") {
        // Any op on the tensor may from now on work in place.
        memory.write(buffer, &Array::filled(&contents.dims, Lane::UNKNOWN)?)?;
    }
    lend_to_tensor(memory, buffer).map(|()| contents)
}

fn shared_copy(m: &mut Machine<'_>, op: &Op, contents: &Array, storage: Storage) -> Result<MemRef> {
    let copy = allocate(m, &op.results[0].ty, &contents.dims, storage)?;
    m.world.memory.write(&copy, contents)?;
    m.world.memory.buffers[copy.buffer].shared = true;
    Ok(copy)
}

fn dealloc(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let buffers = |name| args[op.range(name)].iter().map(|arg| Ok(arg.memref()?.buffer)).collect::<Result<Vec<_>>>();
    let (mut owned, retained) = (Vec::new(), buffers("retained")?);
    for (buffer, condition) in buffers("memrefs")?.into_iter().zip(&args[op.range("conditions")]) {
        if condition.condition()? && !owned.contains(&buffer) {
            owned.push(buffer);
        }
    }
    owned.iter().filter(|buffer| !retained.contains(buffer)).try_for_each(|&buffer| m.world.memory.free(buffer))?;
    Ok(retained.iter().map(|buffer| Lane::bool(owned.contains(buffer)).into()).collect())
}
