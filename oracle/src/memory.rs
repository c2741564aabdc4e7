//! Buffers, and the strided views of them that memrefs are.

use std::sync::Arc;

use plumbline_ir::{DYNAMIC, Type};
use rustc_hash::FxHashMap;

use crate::datum::{MAX_LANES, OUT_OF_BOUNDS, lane_count};
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane};

/// The most lanes that one run may allocate in all.
pub(crate) const MAX_ALLOCATED: usize = 4 * MAX_LANES;

pub(crate) const SHARED_WRITE: Stop = Stop::Unclear("a buffer that a tensor or a clone may share is written");

#[derive(Clone, Debug, PartialEq)]
pub struct MemRef {
    /// A position in [`Memory::buffers`].
    pub buffer: usize,
    pub offset: i64,
    pub sizes: Vec<usize>,
    pub strides: Vec<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Heap,
    Stack,
    /// Passed to the entry function. Its caller sees whether it was freed.
    Caller,
    /// Not the program's to free, such as the buffer of a tensor.
    Borrowed,
    Global,
    /// A global that must not be written.
    Constant,
    Freed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    /// Shared until written, so that a copy of all memory is cheap.
    pub lanes: Arc<Vec<Lane>>,
    pub storage: Storage,
    /// A tensor or a clone may live in it too, so what a write would change is open.
    pub shared: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    pub buffers: Vec<Buffer>,
    /// The globals that have been asked for so far.
    pub globals: FxHashMap<Arc<str>, MemRef>,
    pub(crate) transfers: Vec<crate::dialects::dma::Transfer>,
    /// The buffers that pointers reach.
    pub(crate) cells: FxHashMap<usize, crate::pointers::Cells>,
    pub(crate) tasks: crate::dialects::asynchronous::Tasks,
    /// How often external functions were called. It stands for their state.
    pub(crate) external_calls: u64,
    /// The lanes of all buffers so far, freed or not.
    pub(crate) allocated: usize,
}

impl MemRef {
    /// A view of buffer 0 as the type lays it out, and how many lanes that buffer needs. The strides and offset that
    /// the type leaves open are the tightest.
    pub(crate) fn laid_out(ty: &Type, sizes: &[usize]) -> Result<(MemRef, usize)> {
        lane_count(sizes)?;
        let unranked = ty.rank().is_none().then(|| (vec![DYNAMIC; sizes.len()], 0));
        let layout = if ty.has_numbers() { unranked.or_else(|| ty.strides_and_offset()) } else { None };
        let (mut strides, offset) = layout.ok_or_else(|| Stop::unsupported("this memref's layout or element type"))?;
        let offset = if offset == DYNAMIC { 0 } else { offset };
        let (mut lowest, mut highest, mut tight) = (i128::from(offset), i128::from(offset), 1i64);
        for (stride, &size) in strides.iter_mut().zip(sizes).rev() {
            *stride = if *stride == DYNAMIC { tight } else { *stride };
            tight = stride.saturating_abs().saturating_mul(size as i64);
            let reach = i128::from(*stride) * (size.max(1) - 1) as i128;
            (lowest, highest) = (lowest + reach.min(0), highest + reach.max(0));
        }
        if lowest < 0 {
            return Err(Stop::unsupported("a layout that reaches below its buffer"));
        }
        let count = if sizes.contains(&0) { 0 } else { usize::try_from(highest + 1).unwrap_or(usize::MAX) };
        Ok((MemRef { buffer: 0, offset, sizes: sizes.to_vec(), strides }, count))
    }

    /// Where an index lies in the buffer. One outside the view's own sizes is undefined.
    pub fn address<I: Copy + TryInto<usize>>(&self, index: &[I]) -> Result<usize> {
        let index = index.iter().map(|&i| i64::try_from(i.try_into().ok()?).ok());
        self.address_of(index).ok_or(OUT_OF_BOUNDS)
    }

    #[inline(always)]
    pub(crate) fn address_of(&self, index: impl ExactSizeIterator<Item = Option<i64>>) -> Option<usize> {
        if index.len() != self.sizes.len() {
            return None;
        }
        let mut address = self.offset;
        for ((i, &size), &stride) in index.zip(&self.sizes).zip(&self.strides) {
            address = address.checked_add(i.filter(|&i| (i as u64) < size as u64)?.checked_mul(stride)?)?;
        }
        usize::try_from(address).ok()
    }

    /// The lanes of an array, seen as a buffer.
    pub(crate) fn row_major(sizes: &[usize]) -> MemRef {
        let mut strides = vec![1i64; sizes.len()];
        for dim in (1..sizes.len()).rev() {
            strides[dim - 1] = strides[dim].saturating_mul(sizes[dim] as i64);
        }
        MemRef { buffer: 0, offset: 0, sizes: sizes.to_vec(), strides }
    }

    /// Whether all of a view that is not empty lies in a buffer of this length.
    pub(crate) fn lies_within(&self, length: usize) -> bool {
        let (mut lowest, mut highest) = (i128::from(self.offset), i128::from(self.offset));
        for (&size, &stride) in self.sizes.iter().zip(&self.strides) {
            let reach = i128::from(stride) * (size as i128 - 1);
            (lowest, highest) = (lowest.saturating_add(reach.min(0)), highest.saturating_add(reach.max(0)));
        }
        lowest >= 0 && highest < length as i128
    }

    /// Where each element lies in a buffer of this length, in row-major order.
    pub(crate) fn addresses(&self, length: usize) -> Result<Vec<usize>> {
        match lane_count(&self.sizes)? {
            0 => Ok(Vec::new()),
            _ if !self.lies_within(length) => Err(OUT_OF_BOUNDS),
            _ => Ok(offsets(self.offset, self.sizes.iter().copied().zip(self.strides.iter().copied()))),
        }
    }

    /// Whether the strides plainly give each element a place of its own.
    pub(crate) fn keeps_apart(&self) -> bool {
        let moving = self.strides.iter().zip(&self.sizes).filter(|&(_, &size)| size > 1);
        let mut dims: Vec<(u64, u64)> = moving.map(|(stride, &size)| (stride.unsigned_abs(), size as u64)).collect();
        dims.sort_unstable();
        let mut reach = 0u64;
        dims.into_iter().all(|(stride, size)| {
            let is_beyond = stride > reach;
            reach = reach.saturating_add(stride.saturating_mul(size - 1));
            is_beyond
        })
    }
}

/// `start`, moved along each dimension of some size by its stride, in row-major order. A negative offset wraps.
pub(crate) fn offsets(start: i64, dims: impl DoubleEndedIterator<Item = (usize, i64)>) -> Vec<usize> {
    let mut offsets = vec![start as usize];
    for (size, stride) in dims.rev() {
        let inner = offsets.len();
        offsets.resize(inner * size, 0);
        for position in inner..offsets.len() {
            offsets[position] = offsets[position - inner].wrapping_add(stride as usize);
        }
    }
    offsets
}

impl Memory {
    /// A new buffer of uninitialised lanes.
    pub fn allocate_lanes(&mut self, count: usize, storage: Storage) -> Result<usize> {
        self.allocated = self.allocated.saturating_add(count).saturating_add(1);
        if count > MAX_LANES || self.allocated > MAX_ALLOCATED {
            return Err(Stop::Limit("memory"));
        }
        self.buffers.push(Buffer { lanes: Arc::new(vec![Lane::UNINITIALISED; count]), storage, shared: false });
        Ok(self.buffers.len() - 1)
    }

    /// A new buffer, laid out as the memref type says.
    pub fn allocate(&mut self, ty: &Type, sizes: &[usize], storage: Storage) -> Result<MemRef> {
        let (view, count) = MemRef::laid_out(ty, sizes)?;
        Ok(MemRef { buffer: self.allocate_lanes(count, storage)?, ..view })
    }

    #[inline]
    pub fn lanes(&self, buffer: usize) -> Result<&[Lane]> {
        match self.buffers.get(buffer).verified()? {
            Buffer { storage: Storage::Freed, .. } => Err(Stop::Undefined("a buffer is used after it was freed")),
            buffer => Ok(&buffer.lanes),
        }
    }

    #[inline(always)]
    pub fn lanes_mut(&mut self, buffer: usize) -> Result<&mut [Lane]> {
        self.lanes(buffer)?;
        match &mut self.buffers[buffer] {
            Buffer { storage: Storage::Constant, .. } => Err(Stop::Undefined("a constant global is written")),
            Buffer { shared: true, .. } => Err(SHARED_WRITE),
            buffer => Ok(Arc::make_mut(&mut buffer.lanes).as_mut_slice()),
        }
    }

    pub fn load<I: Copy + TryInto<usize>>(&self, memref: &MemRef, index: &[I]) -> Result<Lane> {
        self.lanes(memref.buffer)?.get(memref.address(index)?).copied().ok_or(OUT_OF_BOUNDS)
    }

    pub fn store<I: Copy + TryInto<usize>>(&mut self, memref: &MemRef, index: &[I], lane: Lane) -> Result<()> {
        *self.lanes_mut(memref.buffer)?.get_mut(memref.address(index)?).ok_or(OUT_OF_BOUNDS)? = lane;
        Ok(())
    }

    /// Everything that a view shows.
    pub fn read(&self, memref: &MemRef) -> Result<Array> {
        let source = if lane_count(&memref.sizes)? == 0 { &[] } else { self.lanes(memref.buffer)? };
        let lanes = memref.addresses(source.len())?.into_iter().map(|address| source[address]).collect();
        Ok(Array { dims: memref.sizes.clone(), lanes })
    }

    /// What a memref shows; any other value as it is.
    pub(crate) fn contents(&self, datum: &Datum) -> Result<Datum> {
        if let Datum::MemRef(memref) = datum { self.read(memref).map(Datum::from) } else { Ok(datum.clone()) }
    }

    pub fn write(&mut self, memref: &MemRef, array: &Array) -> Result<()> {
        if memref.sizes != array.dims {
            return Err(Stop::Undefined("the operands' sizes differ at run time"));
        }
        let dest = if lane_count(&memref.sizes)? == 0 { &mut [] } else { self.lanes_mut(memref.buffer)? };
        memref.addresses(dest.len())?.into_iter().zip(&array.lanes).for_each(|(address, &lane)| dest[address] = lane);
        Ok(())
    }

    pub fn free(&mut self, buffer: usize) -> Result<()> {
        let buffer = self.buffers.get_mut(buffer).verified()?;
        match buffer.storage {
            Storage::Heap | Storage::Caller => {
                (buffer.lanes, buffer.storage) = (Default::default(), Storage::Freed);
                Ok(())
            }
            Storage::Freed => Err(Stop::Undefined("a buffer is freed twice")),
            Storage::Borrowed => Err(Stop::Unclear("a buffer that may belong to a tensor is freed")),
            Storage::Stack | Storage::Global | Storage::Constant => {
                Err(Stop::Undefined("a buffer that is not on the heap is freed"))
            }
        }
    }

    /// Frees the stack buffers made since there were `kept` buffers.
    pub fn leave_scope(&mut self, kept: usize) {
        for buffer in self.buffers.iter_mut().skip(kept).filter(|buffer| buffer.storage == Storage::Stack) {
            *buffer = Buffer { lanes: Arc::default(), storage: Storage::Freed, shared: false };
        }
    }
}
