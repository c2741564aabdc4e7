//! Shared memory. A descriptor is a view of a buffer, as a memref is.

use plumbline_ir::dialects::triton::MemDesc;
use plumbline_ir::dialects::triton::ttg::Ttg;
use plumbline_ir::{Op, Type, int};

use crate::datum::{OUT_OF_BOUNDS, lane_count, resolve_dims};
use crate::machine::Machine;
use crate::memory::Storage;
use crate::stop::{Result, Verified, ensure};
use crate::{Datum, MemRef};

fn sizes(ty: &Type) -> Result<Vec<usize>> {
    resolve_dims(&MemDesc::read(ty).verified()?.tensor, &[])
}

pub(super) fn allocate(m: &mut Machine<'_>, ty: &Type, contents: Option<&Datum>) -> Result<Datum> {
    let sizes = sizes(ty)?;
    let buffer = m.world.memory.allocate_lanes(lane_count(&sizes)?, Storage::Heap)?;
    let view = Datum::from(MemRef { buffer, ..MemRef::row_major(&sizes) });
    contents.map_or(Ok(()), |contents| store(m, &view, contents)).map(|()| view)
}

pub(super) fn store(m: &mut Machine<'_>, view: &Datum, contents: &Datum) -> Result<()> {
    ensure(view.dims() == contents.dims())?;
    m.spend(contents.lanes().len())?;
    m.world.memory.write(view.memref()?, contents.array()?)
}

pub(super) fn view(kind: Ttg, op: &Op, args: &[Datum]) -> Result<Datum> {
    let (source, sizes) = (args[0].memref()?, sizes(&op.results[0].ty)?);
    if kind == Ttg::MemDescTrans {
        let order = op.ints("order").verified()?;
        ensure(order.iter().map(|&dim| source.sizes.get(dim as usize)).eq(sizes.iter().map(Some)))?;
        let strides = order.iter().map(|&dim| source.strides[dim as usize]).collect();
        return Ok(MemRef { sizes, strides, ..source.clone() }.into());
    }
    let index = |arg: &Datum| Ok(int::signed(arg.lane()?.decided("an index")?, 32) as i64);
    let mut start = op.ints("offsets").map_or_else(|| args[1..].iter().map(index).collect::<Result<_>>(), Ok)?;
    start.resize(source.sizes.len(), 0);
    // The leading dimensions are dropped.
    let dropped = source.sizes.len().checked_sub(sizes.len()).verified()?;
    let offset = source.address(&start)? as i64;
    let mut kept = start.iter().zip(&source.sizes).skip(dropped).zip(&sizes);
    if !kept.all(|((&start, &whole), &size)| start as usize + size <= whole) {
        return Err(OUT_OF_BOUNDS);
    }
    Ok(MemRef { buffer: source.buffer, offset, sizes, strides: source.strides[dropped..].to_vec() }.into())
}
