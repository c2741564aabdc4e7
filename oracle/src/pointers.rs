//! Memory as bytes, reached through pointers.
//!
//! A pointer is a lane that holds an address. Each buffer has a range of addresses to itself, so an address tells its
//! buffer even after it has been an integer. The state of an address is [`State::Unknown`], because a compiler may put a
//! buffer anywhere: what is computed from one is never compared, but it can be made a pointer again.
//!
//! A buffer still holds lanes. One that a memref shows has a lane for each element. Any other is cut into lanes as fine
//! as its accesses need.

use std::sync::Arc;

use plumbline_ir::dialects::llvm::{bit_width, byte_size};
use plumbline_ir::int::mask;
use plumbline_ir::{Float, Type};

use crate::datum::{MAX_LANES, OUT_OF_BOUNDS};
use crate::memory::{MAX_ALLOCATED, Storage};
use crate::scalar::float::bitcast;
use crate::stop::{Result, Stop, Verified};
use crate::{Lane, Memory, State};

/// The bits of an address that lie within one buffer's range.
const RANGE_BITS: u32 = 32;
const MAX_BYTES: u64 = 16 * MAX_LANES as u64;

/// How a buffer whose address is known lies in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cells {
    bytes: u64,
    /// The bytes of one lane. 0 until the first access.
    size: u64,
    /// The width of the elements, once a memref shows them.
    element_width: Option<u32>,
    /// The format of the floats in it, whose NaNs have no known bits.
    floats: Option<Float>,
}

/// Where a buffer starts.
pub(crate) fn address(buffer: usize) -> Lane {
    Lane::new((buffer as u128 + 1) << RANGE_BITS, State::Unknown)
}

/// The buffer whose range holds an address, and the address's distance from its start. The range reaches both ways.
#[inline]
pub(crate) fn owner(pointer: Lane) -> Option<(usize, i64)> {
    let nearest = (pointer.bits as u64).wrapping_add(1 << (RANGE_BITS - 1)) >> RANGE_BITS;
    Some((nearest.checked_sub(1)? as usize, (pointer.bits as u64).wrapping_sub(nearest << RANGE_BITS) as i64))
}

/// A pointer, moved by some bytes. One that strays into another buffer's range must not pass for that buffer's.
#[inline(always)]
pub(crate) fn moved(pointer: Lane, bytes: Lane) -> Lane {
    let result = Lane::exact(pointer.bits.wrapping_add(bytes.bits) & mask(64)).given(&[pointer, bytes]);
    let buffer = |pointer| owner(pointer).map(|(buffer, _)| buffer);
    let strays = !pointer.is_exact() && buffer(pointer) != buffer(result);
    if strays || !bytes.is_exact() { result.at_most(State::Unspecified) } else { result }
}

/// The largest power of two that divides each of the numbers.
fn common_unit(numbers: [u64; 3]) -> u64 {
    1 << numbers.iter().fold(16, |bits, number| bits | number).trailing_zeros()
}

/// The `count` parts of a lane, lowest first.
fn parts(lane: Lane, count: u64, size: u64) -> impl Iterator<Item = Lane> {
    let part = move |at: u64| Lane::exact(lane.bits >> (8 * size * at) & mask(8 * size as u32)).given(&[lane]);
    (0..count).map(move |at| if count == 1 { lane } else { part(at) })
}

impl Cells {
    /// A lane of `size` bytes from this buffer, as it reads in another format or as an integer.
    fn read_as(self, lane: Lane, size: u64, format: Option<Float>) -> Lane {
        match self.floats {
            Some(held) if u64::from(held.width()) == 8 * size => bitcast(lane, Some(held), format),
            _ => lane,
        }
    }
}

impl Memory {
    pub(crate) fn allocate_bytes(&mut self, bytes: u64, storage: Storage) -> Result<Lane> {
        if bytes > MAX_BYTES {
            return Err(Stop::Limit("memory"));
        }
        let buffer = self.allocate_lanes(0, storage)?;
        self.cells.insert(buffer, Cells { bytes, size: 0, element_width: None, floats: None });
        Ok(address(buffer))
    }

    /// Makes a buffer one that both pointers and memrefs of this element type reach, and gives its address.
    pub(crate) fn share_with_pointers(&mut self, buffer: usize, element: &Type) -> Result<Lane> {
        let width = bit_width(element).ok_or_else(|| Stop::unsupported(format_args!("a pointer to {element}")))?;
        let (size, count) = (byte_size(element), self.buffers.get(buffer).verified()?.lanes.len() as u64);
        let whole = Cells { bytes: count * size, size, element_width: Some(width), floats: element.float() };
        if self.cells.entry(buffer).or_insert(whole).size == 0 {
            self.cut(buffer, size)?;
        }
        let cells = self.cells.get_mut(&buffer).verified()?;
        if cells.size != size || *cells.element_width.get_or_insert(width) != width {
            return Err(other_width());
        }
        cells.floats = element.float();
        Ok(address(buffer))
    }

    /// The buffer that a pointer points into, and how far.
    pub(crate) fn locate(&self, pointer: Lane) -> Result<(usize, i64)> {
        if pointer.state != State::Unknown && pointer.decided("a pointer")? == 0 {
            return Err(Stop::Undefined("a null pointer is used"));
        }
        match owner(pointer) {
            Some(place @ (buffer, _)) if self.cells.contains_key(&buffer) => Ok(place),
            _ => Err(Stop::Unclear("a pointer is not known to point into any buffer")),
        }
    }

    /// The buffer that holds `length` bytes at a pointer, and where they start in it.
    fn span(&self, pointer: Lane, length: u64) -> Result<(usize, u64)> {
        let (buffer, offset) = self.locate(pointer)?;
        self.lanes(buffer)?;
        match u64::try_from(offset) {
            Ok(offset) if offset.saturating_add(length) <= self.cells[&buffer].bytes => Ok((buffer, offset)),
            _ => Err(OUT_OF_BOUNDS),
        }
    }

    /// Cuts a buffer into lanes of a smaller size.
    fn cut(&mut self, buffer: usize, size: u64) -> Result<()> {
        let cells = self.cells.get_mut(&buffer).verified()?;
        let before = std::mem::replace(cells, Cells { size, ..*cells });
        let count = before.bytes.div_ceil(size) as usize;
        self.allocated += count;
        if count > MAX_LANES || self.allocated > MAX_ALLOCATED {
            return Err(Stop::Limit("memory"));
        }
        let old = self.buffers[buffer].lanes.iter().map(|&lane| before.read_as(lane, before.size, None));
        let mut lanes: Vec<Lane> = old.flat_map(|lane| parts(lane, before.size / size, size)).collect();
        lanes.resize(count, Lane::UNINITIALISED);
        self.buffers[buffer].lanes = Arc::new(lanes);
        Ok(())
    }

    /// The lanes that hold `size` bytes at `offset`, after the buffer was cut so that they hold nothing else.
    fn lanes_of(&mut self, (buffer, offset): (usize, u64), size: u64) -> Result<std::ops::Range<usize>> {
        let cells = self.cells[&buffer];
        let unit = common_unit([cells.size, offset, size]);
        if cells.element_width.is_some() && (unit != cells.size || size != unit) {
            return Err(other_width());
        }
        if unit != cells.size {
            self.cut(buffer, unit)?;
        }
        Ok((offset / unit) as usize..((offset + size) / unit) as usize)
    }

    fn read_bytes(&mut self, place: (usize, u64), size: u64) -> Result<Lane> {
        let (range, cells) = (self.lanes_of(place, size)?, self.cells[&place.0]);
        Ok(match self.lanes(place.0)?.get(range).verified()? {
            &[whole] => whole,
            parts => parts.iter().rev().fold(Lane::exact(0), |high, &low| {
                let low = cells.read_as(low, cells.size, None);
                Lane::exact(high.bits << (8 * cells.size) | low.bits).given(&[high, low])
            }),
        })
    }

    fn write_bytes(&mut self, place: (usize, u64), size: u64, lane: Lane, format: Option<Float>) -> Result<()> {
        let range = self.lanes_of(place, size)?;
        let (cells, count) = (self.cells.get_mut(&place.0).verified()?, range.len() as u64);
        let lane = if count > 1 || cells.floats.is_some_and(|held| Some(held) != format) {
            bitcast(lane, format, None)
        } else {
            cells.floats = format;
            lane
        };
        let lanes = self.lanes_mut(place.0)?.get_mut(range).verified()?;
        lanes.iter_mut().zip(parts(lane, count, size / count)).for_each(|(cell, part)| *cell = part);
        Ok(())
    }

    /// Where a scalar of this type lies at a pointer.
    fn place(&self, pointer: Lane, scalar: &Type) -> Result<(usize, u64)> {
        let place = self.span(pointer, byte_size(scalar))?;
        match self.cells[&place.0].element_width {
            Some(width) if Some(width) != bit_width(scalar) => Err(other_width()),
            _ => Ok(place),
        }
    }

    /// The buffer and the position of the lane at a pointer, if that lane is a number of just this width and format.
    #[inline(always)]
    pub(crate) fn whole_lane(&self, pointer: Lane, width: u32, format: Option<Float>) -> Option<(usize, usize)> {
        let ((buffer, offset), size) = (owner(pointer)?, u64::from(width / 8));
        let (cells, offset) = (self.cells.get(&buffer)?, u64::try_from(offset).ok()?);
        let is_whole = cells.size == size && offset & (size - 1) == 0 && offset + size <= cells.bytes;
        let is_alike = cells.floats == format && cells.element_width.is_none_or(|held| held == width);
        (is_whole && is_alike).then(|| (buffer, (offset >> size.trailing_zeros()) as usize))
    }

    pub(crate) fn load_at(&mut self, pointer: Lane, scalar: &Type) -> Result<Lane> {
        let (place, size) = (self.place(pointer, scalar)?, byte_size(scalar));
        let mut lane = self.read_bytes(place, size)?;
        lane = self.cells[&place.0].read_as(lane, size, scalar.float());
        lane.bits &= mask(bit_width(scalar).verified()?);
        Ok(lane)
    }

    pub(crate) fn store_at(&mut self, pointer: Lane, scalar: &Type, lane: Lane) -> Result<()> {
        self.write_bytes(self.place(pointer, scalar)?, byte_size(scalar), lane, scalar.float())
    }

    /// As `memmove`. Lanes stay whole where they can, and so keep their states.
    pub(crate) fn copy_bytes(&mut self, target: Lane, source: Lane, length: u64) -> Result<()> {
        if length == 0 {
            return Ok(());
        }
        let (to, from) = (self.span(target, length)?, self.span(source, length)?);
        let (written, read) = (self.cells[&to.0], self.cells[&from.0]);
        let size = if written.element_width.is_some() || read.size == 0 { written.size } else { read.size };
        if size == 0 {
            return self.lanes_mut(to.0).map(drop);
        }
        let unit = common_unit([size, to.1 | from.1, length]);
        let format = read.floats.filter(|format| u64::from(format.width()) == 8 * unit);
        let lanes = (0..length / unit).map(|at| self.read_bytes((from.0, from.1 + at * unit), unit));
        let lanes = lanes.collect::<Result<Vec<Lane>>>()?;
        if written.element_width.is_some_and(|width| lanes.iter().any(|lane| lane.bits > mask(width))) {
            return Err(other_width());
        }
        (0..).zip(lanes).try_for_each(|(at, lane)| self.write_bytes((to.0, to.1 + at * unit), unit, lane, format))
    }

    /// As `memset`.
    pub(crate) fn fill_bytes(&mut self, target: Lane, byte: Lane, length: u64) -> Result<()> {
        if length == 0 {
            return Ok(());
        }
        let (buffer, offset) = self.span(target, length)?;
        let cells = self.cells[&buffer];
        let unit = common_unit([cells.size, offset, length]);
        let width = cells.element_width.unwrap_or(8 * unit as u32);
        let lane = Lane::exact(u128::from_ne_bytes([byte.bits as u8; 16]) & mask(width)).given(&[byte]);
        (0..length / unit).try_for_each(|at| self.write_bytes((buffer, offset + at * unit), unit, lane, None))
    }

    /// As `free`.
    pub(crate) fn free_at(&mut self, pointer: Lane) -> Result<()> {
        if pointer == Lane::exact(0) {
            return Ok(());
        }
        match self.locate(pointer)? {
            (buffer, 0) => self.free(buffer),
            _ => Err(Stop::Undefined("a pointer into the middle of a buffer is freed")),
        }
    }
}

/// A lowering may have changed the type of the elements, which an opaque pointer would not tell.
fn other_width() -> Stop {
    Stop::unsupported("an access to a memref's elements at another width")
}
