//! The meaning of `memref` ops.

pub(super) mod views;

use plumbline_ir::dialects::memref::{Layout, MemRef as Kind, layout_symbols};
use plumbline_ir::{Attr, Op, OpKind, Type};
use rustc_hash::FxHashSet;

use super::tensor::{SIZES_DIFFER, dim, rank, to_dims};
use crate::datum::{for_each_index, indices, lane_count, resolve_dims};
use crate::machine::Machine;
use crate::memory::Storage;
use crate::scalar::float::FloatOp;
use crate::scalar::int::IntOp;
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane, MemRef};

/// The ops that are verified but never run. Buffers hold elements, not the bytes that `view` regroups.
pub(super) const WITHOUT_MEANING: &[OpKind] = &[OpKind::MemRef(Kind::View)];

pub(super) fn eval(m: &mut Machine<'_>, kind: Kind, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let nothing = |()| Vec::new();
    let datum: Datum = match kind {
        Kind::Alloc | Kind::Alloca => {
            let (ty, storage) = (&op.results[0].ty, if kind == Kind::Alloc { Storage::Heap } else { Storage::Stack });
            if layout_symbols(ty) > 0 {
                return Err(Stop::unsupported("an allocation whose layout has symbols"));
            }
            // Passes hoist allocations out of code that never runs, and an allocator only fails on such a size.
            let sizes = resolve_dims(ty, args).map_err(|stop| match stop {
                Stop::Undefined(_) => Stop::Unclear("an allocation's size is negative"),
                stop => stop,
            })?;
            allocate(m, ty, &sizes, storage)?.into()
        }
        Kind::AllocaScope => {
            let buffers = m.world.memory.buffers.len();
            let results = m.run_region(&op.regions[0], Vec::new())?;
            m.world.memory.leave_scope(buffers);
            return Ok(results);
        }
        Kind::Dealloc => return m.world.memory.free(args[0].memref()?.buffer).map(nothing),
        Kind::Realloc => realloc(m, &op.results[0].ty, args)?.into(),
        Kind::GetGlobal => global(m, op.attr("name").and_then(Attr::as_str).verified()?)?.into(),

        Kind::Load => m.world.memory.load(args[0].memref()?, &indices(&args[1..])?)?.into(),
        Kind::Store => {
            return m.world.memory.store(args[1].memref()?, &indices(&args[2..])?, args[0].lane()?).map(nothing);
        }
        Kind::Copy => return copy(m, args[0].memref()?, args[1].memref()?).map(nothing),
        Kind::Prefetch => return Ok(Vec::new()),
        Kind::AtomicRmw => {
            let (kind, ty) = (op.keyword("kind").verified()?, &op.operands[0].ty);
            update(m, &args[1..], |_, old| combine(kind, ty, old, args[0].lane()?))?
        }
        Kind::GenericAtomicRmw => {
            update(m, args, |m, old| m.run_region(&op.regions[0], vec![old.into()])?.first().verified()?.lane())?
        }

        Kind::Dim => dim(args)?,
        Kind::Rank => rank(args),
        Kind::ExtractAlignedPointerAsIndex => views::address(m, op, args)?,
        Kind::ExtractStridedMetadata => return views::strided_metadata(m, op, args),
        Kind::MemorySpaceCast | Kind::AssumeAlignment => args[0].clone(),
        Kind::DistinctObjects => {
            let buffers = args.iter().map(|arg| Ok(arg.memref()?.buffer)).collect::<Result<FxHashSet<_>>>()?;
            let distinct = (buffers.len() == args.len()).then(|| args.to_vec());
            return distinct.ok_or(Stop::Unclear("memrefs that are declared distinct share a buffer"));
        }
        Kind::Cast => views::cast(m, op, args)?,
        Kind::SubView => views::subview(op, args)?,
        Kind::ReinterpretCast => views::reinterpret(op, args)?,
        Kind::ExpandShape => views::expand(op, args)?,
        Kind::CollapseShape => views::collapse(op, args)?,
        Kind::Reshape => views::reshape(m, op, args)?,
        Kind::Transpose => views::transpose(op, args)?,
        Kind::View | Kind::Global | Kind::AllocaScopeReturn | Kind::AtomicYield => {
            return Err(Stop::unsupported(op.name()));
        }
    };
    Ok(vec![datum])
}

/// A new buffer of any layout. Where the layout is not strided, no view can tell where an element lies, so all that
/// matters is that each has a place of its own.
pub(super) fn allocate(m: &mut Machine<'_>, ty: &Type, sizes: &[usize], storage: Storage) -> Result<MemRef> {
    m.spend(lane_count(sizes)?)?;
    let Some(Attr::Map(map)) = ty.shaped().and_then(|shaped| shaped.layout.as_ref()) else {
        return m.world.memory.allocate(ty, sizes, storage);
    };
    if let Some(layout) = Layout::of(ty) {
        return m.world.memory.allocate(&layout.typed_like(ty), sizes, storage);
    }
    let mut places = FxHashSet::default();
    for_each_index(sizes, |index| {
        let place = map.eval(&to_dims(index)).filter(|place| place.iter().all(|&i| i >= 0));
        if place.is_some_and(|place| places.insert(place)) { Ok(()) } else { Err(Stop::unsupported(ty)) }
    })?;
    m.world.memory.allocate(&ty.modified(|shaped| shaped.layout = None), sizes, storage)
}

fn realloc(m: &mut Machine<'_>, ty: &Type, args: &[Datum]) -> Result<MemRef> {
    let (old, new) = (args[0].memref()?, allocate(m, ty, &resolve_dims(ty, &args[1..])?, Storage::Heap)?);
    let memory = &mut m.world.memory;
    for i in 0..lane_count(&old.sizes)?.min(lane_count(&new.sizes)?) {
        memory.store(&new, &[i], memory.load(old, &[i])?)?;
    }
    memory.free(old.buffer).map(|()| new)
}

fn global(m: &mut Machine<'_>, name: &str) -> Result<MemRef> {
    if let Some(memref) = m.world.memory.globals.get(name) {
        return Ok(memref.clone());
    }
    let global = m.symbol(name)?;
    let ty = global.attr("type").and_then(Attr::as_type).verified()?;
    let value = global.attr("initial_value").ok_or_else(|| Stop::unsupported("a global that is defined elsewhere"))?;
    let memref = allocate(m, ty, &resolve_dims(ty, &[])?, Storage::Global)?;
    let memory = &mut m.world.memory;
    if *value != Attr::Unit {
        memory.write(&memref, Datum::from_attr(value)?.array()?)?;
    }
    if global.is_set("constant") {
        memory.buffers[memref.buffer].storage = Storage::Constant;
    }
    memory.globals.insert(name.into(), memref.clone());
    Ok(memref)
}

/// No order is promised, so no element may be written twice, or be both read and overwritten by another.
pub(super) fn copy(m: &mut Machine<'_>, source: &MemRef, target: &MemRef) -> Result<()> {
    if source.sizes != target.sizes {
        return Err(SIZES_DIFFER);
    }
    m.spend(lane_count(&source.sizes)?)?;
    let contents = m.world.memory.read(source)?;
    if source.buffer != target.buffer && target.keeps_apart() {
        return m.world.memory.write(target, &contents);
    }
    let (mut read, mut written, mut repeats) = (FxHashSet::default(), FxHashSet::default(), false);
    for_each_index(&source.sizes, |index| {
        let (from, to) = (source.address(index)?, target.address(index)?);
        repeats |= !written.insert(to);
        if source.buffer == target.buffer && from != to {
            read.insert(from);
        }
        Ok(())
    })?;
    if repeats || !read.is_disjoint(&written) {
        return Err(Stop::Unclear("a copy overlaps itself"));
    }
    m.world.memory.write(target, &contents)
}

/// Replaces the element that a memref and its indices name, and gives the one that was there, as every lowering does.
fn update(
    m: &mut Machine<'_>,
    args: &[Datum],
    new: impl FnOnce(&mut Machine<'_>, Lane) -> Result<Lane>,
) -> Result<Datum> {
    let (memref, index) = (args[0].memref()?, indices(&args[1..])?);
    let old = m.world.memory.load(memref, &index)?;
    let new = new(m, old)?;
    m.world.memory.store(memref, &index, new).map(|()| old.into())
}

pub(super) fn combine(kind: &str, ty: &Type, old: Lane, value: Lane) -> Result<Lane> {
    let float = |op: FloatOp| Ok(op.apply(ty.float().verified()?, old, value));
    let int = |op: IntOp| op.apply(ty.width().verified()?, old, value);
    match kind {
        "addf" => float(FloatOp::Add),
        "mulf" => float(FloatOp::Mul),
        "maximumf" => float(FloatOp::Maximum),
        "minimumf" => float(FloatOp::Minimum),
        "maxnumf" => float(FloatOp::MaxNum),
        "minnumf" => float(FloatOp::MinNum),
        "addi" => int(IntOp::Add),
        "muli" => int(IntOp::Mul),
        "andi" => int(IntOp::And),
        "ori" => int(IntOp::Or),
        "xori" => int(IntOp::Xor),
        "maxs" => int(IntOp::MaxS),
        "mins" => int(IntOp::MinS),
        "maxu" => int(IntOp::MaxU),
        "minu" => int(IntOp::MinU),
        "assign" => Ok(value),
        _ => None.verified(),
    }
}
