//! Memrefs of vectors, in which lowered transfers keep their rows.
//!
//! Such a memref is held as one of scalars with the vector's dimensions after its own, so `vector.type_cast` changes
//! nothing.

use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::{Op, OpKind, Type};

use crate::datum::{indices, resolve_dims};
use crate::machine::Machine;
use crate::memory::Storage;
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, MemRef, dialects};

/// The results of an op that takes or gives a memref of vectors. `None` for any other op.
pub(crate) fn on_memref_of_vectors(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Option<Result<Vec<Datum>>> {
    let ty = op.types().find(|ty| ty.is_memref() && ty.elem().is_vector())?;
    Some(eval(m, op, ty, args))
}

fn eval(m: &mut Machine<'_>, op: &Op, ty: &Type, args: &[Datum]) -> Result<Vec<Datum>> {
    let (row, plain) = (resolve_dims(ty.elem(), &[])?, ty.shaped().verified()?.layout.is_none());
    let scalar = ty.elem().elem();
    if !plain || !scalar.width().is_some_and(|width| (1..=128).contains(&width)) {
        return Err(Stop::unsupported(ty));
    }
    m.spend(crate::datum::lane_count(&row)?)?;
    match (op.name(), args) {
        _ if op.is(Vector::TypeCast) => Ok(args.to_vec()),
        // These only hand it on, or do not look at its shape.
        ("memref.dealloc" | "memref.copy" | "memref.dim", _) => dialects::eval(m, op, args),
        _ if matches!(op.kind(), Some(OpKind::Func(_) | OpKind::Scf(_))) => dialects::eval(m, op, args),
        (name @ ("memref.alloc" | "memref.alloca"), _) => {
            let storage = if name == "memref.alloc" { Storage::Heap } else { Storage::Stack };
            let sizes = [resolve_dims(ty, args)?, row].concat();
            let flat = Type::memref(&vec![plumbline_ir::DYNAMIC; sizes.len()], scalar.clone());
            Ok(vec![m.world.memory.allocate(&flat, &sizes, storage)?.into()])
        }
        ("memref.load" | "vector.load", [memref, index @ ..]) => {
            Ok(vec![m.world.memory.read(&element(memref.memref()?, index)?)?.into()])
        }
        ("memref.store" | "vector.store", [value, memref, index @ ..]) => {
            m.world.memory.write(&element(memref.memref()?, index)?, value.array()?).map(|()| Vec::new())
        }
        _ => Err(Stop::unsupported(ty)),
    }
}

/// The view of the one vector at `index`.
fn element(memref: &MemRef, index: &[Datum]) -> Result<MemRef> {
    let (mut first, rank) = (indices(index)?, index.len());
    first.resize(memref.sizes.len(), 0);
    let (sizes, strides) = memref.sizes.get(rank..).zip(memref.strides.get(rank..)).verified()?;
    let mut view = memref.clone();
    (view.offset, view.sizes, view.strides) = (memref.address(&first)? as i64, sizes.to_vec(), strides.to_vec());
    Ok(view)
}
