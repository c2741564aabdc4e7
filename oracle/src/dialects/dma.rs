//! Transfers that run beside the program, between `affine.dma_start` and `affine.dma_wait`.

use plumbline_ir::dialects::memref::has_identity_layout;
use plumbline_ir::{Op, Type};

use crate::datum::{OUT_OF_BOUNDS, indices, lane_count};
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane, MemRef};

/// A transfer that nothing has waited for yet.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Transfer {
    /// The buffer and the address of its tag.
    tag: (usize, usize),
    source: usize,
    target: usize,
    /// For each element, its address in the source and in the target, and what it held at the start.
    elements: Vec<(usize, usize, Lane)>,
}

/// The memref operands in order, each with its type.
fn memrefs<'a>(op: &'a Op, args: &'a [Datum]) -> Vec<(&'a Type, &'a MemRef)> {
    op.operands.iter().zip(args).filter_map(|(operand, arg)| Some((&operand.ty, arg.memref().ok()?))).collect()
}

fn space(ty: &Type) -> Option<i64> {
    ty.shaped()?.space.as_ref().map_or(Some(0), |space| space.as_int())
}

/// The addresses of `count` elements from `index` on, `chunk` of them every `stride`.
fn addresses(view: &MemRef, index: &[i64], count: usize, (stride, chunk): (usize, usize)) -> Result<Vec<usize>> {
    let size = lane_count(&view.sizes)?;
    let address = |n: usize| {
        let address = (n / chunk).saturating_mul(stride).saturating_add(view.address(index)? + n % chunk);
        if address < size { Ok(address) } else { Err(OUT_OF_BOUNDS) }
    };
    (0..count).map(address).collect()
}

/// `index` has the index into the source, the target and the tag.
pub(super) fn start(m: &mut Machine<'_>, op: &Op, args: &[Datum], index: &[Vec<i64>], sizes: usize) -> Result<()> {
    let [(from, source), (to, target), (_, tag)] = memrefs(op, args).try_into().ok().verified()?;
    if !has_identity_layout(from) || !has_identity_layout(to) || from.elem() != to.elem() {
        return Err(Stop::unsupported("a transfer between memrefs with layouts or with different elements"));
    }
    let sizes = indices(&args[args.len() - sizes..])?.into_iter().map(usize::try_from);
    let sizes = sizes
        .collect::<std::result::Result<Vec<_>, _>>()
        .map_err(|_| Stop::Unclear("a transfer's size is negative"))?;
    const CONTIGUOUS: (usize, usize) = (1, 1);
    // The stride is for the memory space with the lower number.
    let (count, reading, writing) = match (&sizes[..], space(from).zip(space(to))) {
        (&[count], _) => (count, CONTIGUOUS, CONTIGUOUS),
        (&[count, stride, chunk], Some((a, b))) if a != b && 0 < chunk && chunk <= stride && count % chunk == 0 => {
            if a < b { (count, (stride, chunk), CONTIGUOUS) } else { (count, CONTIGUOUS, (stride, chunk)) }
        }
        _ => return Err(Stop::Unclear("a transfer's stride does not say which elements it moves")),
    };
    m.spend(lane_count(&[count])?)?;
    let (read, written) =
        (addresses(source, &index[0], count, reading)?, addresses(target, &index[1], count, writing)?);
    if source.buffer == target.buffer && read.iter().any(|address| written.binary_search(address).is_ok()) {
        return Err(Stop::Undefined("a transfer overlaps itself"));
    }
    let (memory, mut elements) = (&mut m.world.memory, Vec::new());
    for (from, to) in read.into_iter().zip(written) {
        elements.push((from, to, *memory.lanes(source.buffer)?.get(from).ok_or(OUT_OF_BOUNDS)?));
        *memory.lanes_mut(target.buffer)?.get_mut(to).ok_or(OUT_OF_BOUNDS)? = Lane::UNSPECIFIED;
    }
    let tag = (tag.buffer, tag.address(&index[2])?);
    if memory.transfers.iter().any(|other| other.tag == tag) {
        return Err(Stop::Unclear("two transfers have one tag"));
    }
    memory.transfers.push(Transfer { tag, source: source.buffer, target: target.buffer, elements });
    let pending = memory.transfers.len();
    m.spend(pending)
}

pub(super) fn wait(m: &mut Machine<'_>, args: &[Datum], index: &[i64]) -> Result<()> {
    let (memory, tag, count) = (&mut m.world.memory, args[0].memref()?, args.last().verified()?.index()?);
    let tag = (tag.buffer, tag.address(index)?);
    let position = memory.transfers.iter().position(|other| other.tag == tag && other.elements.len() as i64 == count);
    let transfer = memory.transfers.remove(position.ok_or(Stop::Unclear("a wait matches no transfer"))?);
    for (from, to, lane) in transfer.elements {
        // An element that was written meanwhile, on either side, raced with the transfer.
        let is_undisturbed =
            memory.lanes(transfer.source)?[from] == lane && memory.lanes(transfer.target)?[to] == Lane::UNSPECIFIED;
        memory.lanes_mut(transfer.target)?[to] = if is_undisturbed { lane } else { Lane::UNSPECIFIED };
    }
    Ok(())
}
