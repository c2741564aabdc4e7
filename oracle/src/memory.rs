//! Buffers, and the strided views of them that memrefs are.

use std::sync::Arc;

use plumbline_ir::{DYNAMIC, Type};
use rustc_hash::FxHashMap;

use crate::datum::{MAX_LANES, OUT_OF_BOUNDS, for_each_index};
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Lane};

/// The most lanes that one run may allocate in all.
const MAX_ALLOCATED: usize = 4 * MAX_LANES;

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
    /// Owned by the caller of the entry function, or by a tensor.
    Argument,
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
    allocated: usize,
}

impl MemRef {
    /// Where an index lies in the buffer. One outside the view's own sizes is undefined.
    pub fn address<I: Copy + TryInto<usize>>(&self, index: &[I]) -> Result<usize> {
        let step = |address: i64, ((&i, &size), &stride): ((&I, &usize), &i64)| {
            address.checked_add((i.try_into().ok().filter(|&i| i < size)? as i64).checked_mul(stride)?)
        };
        let address = index.iter().zip(&self.sizes).zip(&self.strides).try_fold(self.offset, step);
        address
            .filter(|_| index.len() == self.sizes.len())
            .and_then(|address| usize::try_from(address).ok())
            .ok_or(OUT_OF_BOUNDS)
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

    /// A new buffer, laid out as the memref type says. The strides and offset that it leaves open are the tightest.
    pub fn allocate(&mut self, ty: &Type, sizes: &[usize], storage: Storage) -> Result<MemRef> {
        crate::datum::lane_count(sizes)?;
        let unranked = ty.rank().is_none().then(|| (vec![DYNAMIC; sizes.len()], 0));
        let layout = unranked.or_else(|| ty.strides_and_offset()).filter(|_| ty.elem().is_scalar());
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
        Ok(MemRef { buffer: self.allocate_lanes(count, storage)?, offset, sizes: sizes.to_vec(), strides })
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
            Buffer { shared: true, .. } => Err(Stop::Unclear("a buffer that a tensor or a clone may share is written")),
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

    pub fn write(&mut self, memref: &MemRef, array: &Array) -> Result<()> {
        if memref.sizes != array.dims {
            return Err(Stop::Undefined("the operands' sizes differ at run time"));
        }
        for_each_index(&memref.sizes, |index| self.store(memref, index, array.get(index)?))
    }

    pub fn free(&mut self, buffer: usize) -> Result<()> {
        let buffer = self.buffers.get_mut(buffer).verified()?;
        match buffer.storage {
            Storage::Heap => {
                (buffer.lanes, buffer.storage) = (Default::default(), Storage::Freed);
                Ok(())
            }
            Storage::Freed => Err(Stop::Undefined("a buffer is freed twice")),
            Storage::Argument => Err(Stop::Unclear("a buffer that belongs to the caller or to a tensor is freed")),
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
