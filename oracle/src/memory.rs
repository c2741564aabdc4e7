//! Buffers, and the strided views of them that memrefs are.

use std::sync::Arc;

use plumbline_ir::{DYNAMIC, Type};
use rustc_hash::FxHashMap;

use crate::datum::{MAX_LANES, OUT_OF_BOUNDS, for_each_index};
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane};

/// The most lanes that one run may allocate in all.
const MAX_ALLOCATED: usize = 4 * MAX_LANES;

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
    /// How often external functions were called. It stands for their state.
    pub(crate) external_calls: u64,
    /// The lanes of all buffers so far, freed or not.
    pub(crate) allocated: usize,
}

impl MemRef {
    /// A view of buffer 0 as the type lays it out, and how many lanes that buffer needs. The strides and offset that
    /// the type leaves open are the tightest.
    pub(crate) fn laid_out(ty: &Type, sizes: &[usize]) -> Result<(MemRef, usize)> {
        crate::datum::lane_count(sizes)?;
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
        let step = |address: i64, ((&i, &size), &stride): ((&I, &usize), &i64)| {
            address.checked_add((i.try_into().ok().filter(|&i| i < size)? as i64).checked_mul(stride)?)
        };
        if index.len() != self.sizes.len() {
            return Err(OUT_OF_BOUNDS);
        }
        let address = index.iter().zip(&self.sizes).zip(&self.strides).try_fold(self.offset, step);
        address.and_then(|address| usize::try_from(address).ok()).ok_or(OUT_OF_BOUNDS)
    }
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

    pub fn lanes(&self, buffer: usize) -> Result<&[Lane]> {
        match self.buffers.get(buffer).verified()? {
            Buffer { storage: Storage::Freed, .. } => Err(Stop::Undefined("a buffer is used after it was freed")),
            buffer => Ok(&buffer.lanes),
        }
    }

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
        Array::from_fn(&memref.sizes, |index| self.load(memref, index))
    }

    /// What a memref shows; any other value as it is.
    pub(crate) fn contents(&self, datum: &Datum) -> Result<Datum> {
        if let Datum::MemRef(memref) = datum { self.read(memref).map(Datum::from) } else { Ok(datum.clone()) }
    }

    pub fn write(&mut self, memref: &MemRef, array: &Array) -> Result<()> {
        if memref.sizes != array.dims {
            return Err(Stop::Undefined("the operands' sizes differ at run time"));
        }
        for_each_index(&memref.sizes, |index| self.store(memref, index, array.get(index)?))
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
