//! Memory. A memref with a tiled layout points into a buffer of 32-bit words, and its type says where its elements
//! lie. Any other memref is an ordinary strided view.

use plumbline_ir::dialects::tpu::kernel::{LANES, SUBLANES, kept_dims};
use plumbline_ir::dialects::tpu::{Tiling, Tpu};
use plumbline_ir::{Op, Type};

use super::registers::{self, join, packing, part};
use super::{ensure, int, signed_i32, width};
use crate::datum::{OUT_OF_BOUNDS, for_each_index, indices, resolve_dims};
use crate::machine::Machine;
use crate::memory::Storage;
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, MemRef, Memory};

fn tiling(ty: &Type) -> Result<Tiling> {
    Tiling::of(ty).ok_or_else(|| Stop::unsupported("this tiled layout"))
}

/// A buffer of garbage.
pub(super) fn allocate(memory: &mut Memory, ty: &Type) -> Result<MemRef> {
    let sizes = resolve_dims(ty, &[]).and_then(|sizes| ensure(ty.is_memref()).map(|()| sizes))?;
    if !Tiling::is_layout_of(ty) {
        return memory.allocate(ty, &sizes, Storage::Borrowed);
    }
    let tiling = tiling(ty)?;
    let last = tiling.offset(&sizes.iter().map(|&size| (size as i64 - 1).max(0)).collect::<Vec<_>>()).verified()?;
    let elements = (last / tiling.tile_size() + 1).saturating_mul(tiling.tile_size()) as usize;
    let buffer = memory.allocate_lanes(elements.div_ceil(packing(ty)?), Storage::Borrowed)?;
    Ok(MemRef { buffer, offset: 0, sizes, strides: Vec::new() })
}

/// The elements of a memref of either kind.
pub(super) struct Elements<'a> {
    memref: &'a MemRef,
    /// With the number of elements in a word.
    tiled: Option<(Tiling, usize)>,
}

impl<'a> Elements<'a> {
    pub fn of(memref: &'a MemRef, ty: &Type) -> Result<Elements<'a>> {
        let tiled = if Tiling::is_layout_of(ty) { Some((tiling(ty)?, packing(ty)?)) } else { None };
        Ok(Elements { memref, tiled })
    }

    /// The word that holds an element of tiled memory, and its place in the word. The index may be out of bounds.
    fn place(&self, index: &[i64]) -> Result<(i64, usize)> {
        let (tiling, packing) = self.tiled.as_ref().verified()?;
        let (offset, packing) = (tiling.offset(index).verified()?, *packing as i64);
        Ok((
            self.memref.offset.checked_add(offset.div_euclid(packing)).verified()?,
            offset.rem_euclid(packing) as usize,
        ))
    }

    fn place_in_bounds(&self, index: &[usize]) -> Result<(usize, usize)> {
        if index.iter().zip(&self.memref.sizes).any(|(at, size)| at >= size) {
            return Err(OUT_OF_BOUNDS);
        }
        let (word, position) = self.place(&index.iter().map(|&at| at as i64).collect::<Vec<_>>())?;
        Ok((usize::try_from(word).map_err(|_| OUT_OF_BOUNDS)?, position))
    }

    /// The word at which an element starts. Nothing is known about addresses inside a word.
    fn word(&self, index: &[i64]) -> Result<i64> {
        let (word, position) = self.place(index)?;
        if position == 0 { Ok(word) } else { Err(Stop::unsupported("an address inside a word")) }
    }

    pub fn load(&self, memory: &Memory, index: &[usize]) -> Result<Lane> {
        let Some((_, packing)) = self.tiled else { return memory.load(self.memref, index) };
        let (word, position) = self.place_in_bounds(index)?;
        Ok(part(*memory.lanes(self.memref.buffer)?.get(word).ok_or(OUT_OF_BOUNDS)?, position, packing))
    }

    pub fn store(&self, memory: &mut Memory, index: &[usize], lane: Lane) -> Result<()> {
        let Some((_, packing)) = self.tiled else { return memory.store(self.memref, index, lane) };
        let (at, position) = self.place_in_bounds(index)?;
        let word = memory.lanes_mut(self.memref.buffer)?.get_mut(at).ok_or(OUT_OF_BOUNDS)?;
        *word = join(packing, at, |i| if i == position { lane } else { part(*word, i, packing) });
        Ok(())
    }
}

/// The operands that all loads and stores have.
struct Access<'a> {
    elements: Elements<'a>,
    start: Vec<i64>,
    mask: Option<&'a Array>,
}

impl<'a> Access<'a> {
    fn of(op: &Op, args: &'a [Datum]) -> Result<Access<'a>> {
        if op.is_set("add") {
            return Err(Stop::unsupported("a store that adds"));
        }
        let group = |name| args.get(op.range(name)).verified();
        Ok(Access {
            elements: Elements::of(group("base")?.first().verified()?.memref()?, op.ty("base").verified()?)?,
            start: indices(group("indices")?)?,
            mask: group("mask")?.first().map(Datum::array).transpose()?,
        })
    }

    /// The index in memory of an element of the vector, whose dimensions are the memref's last.
    fn index(&self, strides: &[i64], index: &[usize]) -> Result<Vec<usize>> {
        let leading = self.start.len().checked_sub(index.len()).verified()?;
        let at = |(dim, &start): (usize, &i64)| {
            let steps = dim.checked_sub(leading).map_or(0, |dim| index[dim] as i64);
            let at = start.checked_add(steps * strides.get(dim).unwrap_or(&1));
            at.and_then(|at| usize::try_from(at).ok()).ok_or(OUT_OF_BOUNDS)
        };
        self.start.iter().enumerate().map(at).collect()
    }

    /// The first word of each sublane that a register-level op moves.
    fn sublanes(&self, op: &Op) -> Result<Vec<Option<i64>>> {
        let (start, mask) = (self.elements.word(&self.start)?, op.ints("sublane_mask").verified()?);
        let offsets = match op.ints("sublane_offsets") {
            Some(offsets) => offsets,
            None => int(op, "sublane_stride").map(|stride| (0..SUBLANES as i64).map(|i| i * stride).collect())?,
        };
        ensure(mask.len() == SUBLANES && offsets.len() == SUBLANES)?;
        if start % LANES as i64 != 0 || start.unsigned_abs() > 1 << 40 {
            return Err(Stop::unsupported("an address inside a sublane"));
        }
        Ok(mask.iter().zip(offsets).map(|(&on, offset)| (on != 0).then_some(start + offset * LANES as i64)).collect())
    }
}

pub(super) fn load_elements(m: &Machine<'_>, op: &Op, args: &[Datum]) -> Result<Datum> {
    let (access, strides) = (Access::of(op, args)?, op.ints("strides").unwrap_or_default());
    ensure(access.mask.is_none())?;
    let load = |index: &[usize]| access.elements.load(&m.world.memory, &access.index(&strides, index)?);
    let ty = op.ty("result").verified()?;
    ensure(ty.elem() == op.ty("base").verified()?.elem())?;
    if ty.is_vector() {
        Array::from_fn(&resolve_dims(ty, &[])?, load).map(Datum::from)
    } else {
        load(&[]).map(Datum::from)
    }
}

pub(super) fn store_elements(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<()> {
    let (access, strides) = (Access::of(op, args)?, op.ints("strides").unwrap_or_default());
    let value = args.first().verified()?;
    ensure(op.ty("value").verified()?.elem() == op.ty("base").verified()?.elem())?;
    m.spend(value.lanes().len())?;
    let (memory, mut lanes) = (&mut m.world.memory, value.lanes().iter().copied());
    for_each_index(value.dims(), |index| {
        let (at, mut lane) = (access.index(&strides, index)?, lanes.next().verified()?);
        if let Some(mask) = access.mask {
            lane = Lane::select(mask.get(index)?, lane, access.elements.load(memory, &at)?, None);
        }
        access.elements.store(memory, &at, lane)
    })
}

/// Sublanes that are not loaded, or that lie outside the buffer, are garbage.
pub(super) fn load_register(m: &Machine<'_>, op: &Op, args: &[Datum]) -> Result<Array> {
    let (access, ty) = (Access::of(op, args)?, op.ty("result").verified()?);
    let (buffer, packing) = (m.world.memory.lanes(access.elements.memref.buffer)?, packing(ty)?);
    let dims = resolve_dims(ty, &[])?;
    ensure(registers::packing_of(&dims)? == packing)?;
    let mut lanes = Vec::with_capacity(SUBLANES * LANES * packing);
    for start in access.sublanes(op)? {
        let words = start.and_then(|start| buffer.get(usize::try_from(start).ok()?..)).unwrap_or_default();
        for lane in 0..LANES {
            let word = words.get(lane).copied().unwrap_or(Lane::UNINITIALISED);
            lanes.extend((0..packing).map(|position| part(word, position, packing)));
        }
    }
    Ok(Array { dims, lanes })
}

pub(super) fn store_register(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<()> {
    let (access, value) = (Access::of(op, args)?, args.first().verified()?.array()?);
    let packing = packing(op.ty("value").verified()?)?;
    ensure(registers::packing_of(&value.dims)? == packing)?;
    let mask = access.mask.map(|mask| registers::cast_mask(mask, &value.dims)).transpose()?;
    ensure(access.mask.is_none_or(|mask| mask.lanes.len() <= value.lanes.len()))?;
    m.spend(value.lanes.len())?;
    let buffer = m.world.memory.lanes_mut(access.elements.memref.buffer)?;
    for (sublane, start) in access.sublanes(op)?.into_iter().enumerate() {
        let Some(start) = start else { continue };
        for lane in 0..LANES {
            let first = (sublane * LANES + lane) * packing;
            let enabled = |position| mask.as_ref().map_or(Lane::bool(true), |mask| mask.lanes[first + position]);
            if (0..packing).all(|position| enabled(position) == Lane::bool(false)) {
                continue;
            }
            let at = usize::try_from(start + lane as i64).map_err(|_| OUT_OF_BOUNDS)?;
            let word = buffer.get_mut(at).ok_or(OUT_OF_BOUNDS)?;
            *word =
                join(packing, at, |i| Lane::select(enabled(i), value.lanes[first + i], part(*word, i, packing), None));
        }
    }
    Ok(())
}

/// Another view of the same buffer.
pub(super) fn view(kind: Tpu, op: &Op, args: &[Datum]) -> Result<MemRef> {
    let (source, rest) = args.split_first().verified()?;
    let (from, to) = (op.ty("source").verified()?, op.ty("result").verified()?);
    let (mut view, tiled) = (source.memref()?.clone(), Tiling::is_layout_of(from));
    ensure(tiled == Tiling::is_layout_of(to) && to.static_dims().is_some())?;
    let (elements, sizes) = (Elements::of(source.memref()?, from)?, resolve_dims(to, &[])?);
    let start: Vec<i64> = rest.iter().map(signed_i32).collect::<Result<_>>()?;
    match kind {
        // A slice of tiled memory may take in the padding, so only accesses are held to the buffer.
        Tpu::MemRefSlice if tiled => {
            ensure(start.len() == sizes.len())?;
            view.offset = elements.word(&start)?;
            let last: Vec<i64> = sizes.iter().map(|&size| size as i64 - 1).collect();
            let far: Vec<i64> = start.iter().zip(&last).map(|(start, last)| start.saturating_add(*last)).collect();
            if Elements::of(&view, to)?.place(&last)? != elements.place(&far)? {
                return Err(Stop::unsupported("a slice that starts inside a tile and leaves it"));
            }
        }
        Tpu::MemRefSlice => {
            let inside =
                |((&start, &size), &limit): ((&i64, &usize), &usize)| start >= 0 && start as usize + size <= limit;
            if !start.iter().zip(&sizes).zip(&view.sizes).all(inside) {
                return Err(OUT_OF_BOUNDS);
            }
            view.offset = view.address(&start)? as i64;
        }
        Tpu::MemRefSqueeze if !tiled => {
            let kept = kept_dims(from.dims().verified()?, to.dims().verified()?).verified()?;
            view.strides =
                kept.into_iter().map(|dim| view.strides.get(dim).copied().verified()).collect::<Result<_>>()?;
        }
        _ => {
            ensure(tiled && start.len() <= 1)?;
            let bits = start.first().map_or(Ok(0), |offset| width(to).map(|width| offset * i64::from(width)))?;
            ensure(bits % 32 == 0)?;
            view.offset = view.offset.checked_add(bits / 32).verified()?;
        }
    }
    Ok(MemRef { sizes, ..view })
}
