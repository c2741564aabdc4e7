//! Loads, stores, atomics and asynchronous copies, as all the threads that run make them at once.

use std::collections::VecDeque;

use plumbline_ir::Type;

use super::memory::{Place, Space, size};
use super::threads::Threads;
use super::word::{self, Column, Word};
use crate::dialects::llvm::memory::updated;
use crate::stop::{Result, Stop, ensure};

pub(super) const MISALIGNED: Stop = Stop::Undefined("an access is misaligned");

/// Where each thread's elements lie, one after another.
#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    pub space: Space,
    pub address: &'a Column,
    /// Of an element.
    pub width: u32,
    /// What the hardware demands of the address.
    pub alignment: usize,
}

/// The writes of `cp.async` that have not been waited for.
#[derive(Default)]
pub(super) struct Copies {
    open: Vec<(Place, Word)>,
    committed: VecDeque<Vec<(Place, Word)>>,
}

impl Place {
    fn element(self, at: usize) -> Place {
        Place { address: self.address.wrapping_add((at * self.size) as u64), ..self }
    }
}

impl Threads<'_, '_> {
    fn place(&self, access: Access<'_>, thread: usize) -> Result<Place> {
        let bits = if access.space == Space::Shared { 32 } else { 64 };
        let address = access.address.at(thread).field(0, bits).decided("an address")?;
        if !address.is_multiple_of(access.alignment as u64) {
            return Err(MISALIGNED);
        }
        Ok(Place { space: access.space, address, size: size(access.width), warp: thread / self.launch.warp_size })
    }

    /// The threads that run, each with the place of its first element.
    fn places(&self, access: Access<'_>) -> Result<Vec<(usize, Place)>> {
        let threads = (0..self.active.len()).filter(|&thread| self.active[thread]);
        threads.map(|thread| Ok((thread, self.place(access, thread)?))).collect()
    }

    /// Runs `work` in those of the running threads where `predicate` is `wanted`.
    pub fn predicated<T>(
        &mut self,
        predicate: &Column,
        wanted: bool,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let holds = |(thread, &is_active): (usize, &bool)| {
            Ok(is_active && (predicate.at(thread).decided("a condition")? != 0) == wanted)
        };
        let narrowed = self.active.iter().enumerate().map(holds).collect::<Result<Vec<bool>>>()?;
        let converged = self.converged && narrowed == self.active;
        let outer = (std::mem::replace(&mut self.active, narrowed), std::mem::replace(&mut self.converged, converged));
        let result = work(self);
        (self.active, self.converged) = outer;
        result
    }

    pub fn load(&mut self, access: Access<'_>, count: usize) -> Result<Vec<Column>> {
        let (places, mut columns) = (self.places(access)?, Vec::new());
        for at in 0..count {
            let mut words = vec![Word::GARBAGE.field(0, access.width); self.active.len()];
            for &(thread, place) in &places {
                words[thread] = self.memory.read(place.element(at))?.field(0, access.width);
            }
            columns.push(words.into_iter().collect());
        }
        Ok(columns)
    }

    /// Where lanes of a warp write to one address, the hardware lets any one win. Here it is the first.
    pub fn store(&mut self, access: Access<'_>, elements: &[Column]) -> Result<()> {
        for warp in self.places(access)?.chunk_by(|a, b| a.1.warp == b.1.warp) {
            for (lane, &(thread, place)) in warp.iter().enumerate() {
                if warp[..lane].iter().any(|(_, earlier)| earlier.address == place.address) {
                    continue;
                }
                for (at, element) in elements.iter().enumerate() {
                    self.memory.write(place.element(at), element.at(thread).field(0, access.width))?;
                }
            }
        }
        Ok(())
    }

    /// Changes the element at position `at` in one thread after another, and gives what each found there.
    fn update(
        &mut self,
        access: Access<'_>,
        at: usize,
        change: impl Fn(usize, Word) -> Result<Word>,
    ) -> Result<Column> {
        let mut found = vec![Word::GARBAGE.field(0, access.width); self.active.len()];
        for (thread, place) in self.places(access)? {
            found[thread] = self.memory.update(place.element(at), |old| change(thread, old))?;
        }
        Ok(found.into_iter().collect())
    }

    /// `operator` is spelled as in `llvm.atomicrmw`, and `ty` is the type of an element.
    pub fn atomic(&mut self, access: Access<'_>, operator: &str, ty: &Type, values: &[Column]) -> Result<Vec<Column>> {
        let width = word::width(ty)?;
        ensure(width >= 8)?;
        let element = |(at, values): (usize, &Column)| {
            self.update(Access { width, ..access }, at, |thread, old| {
                Ok(Word::of(updated(operator, ty, old.lane(), values.at(thread).field(0, width).lane())?, width))
            })
        };
        values.iter().enumerate().map(element).collect()
    }

    pub fn compare_and_swap(&mut self, access: Access<'_>, expected: &Column, new: &Column) -> Result<Column> {
        self.update(access, 0, |thread, old| {
            let is_expected = old.decided("a condition")? == expected.at(thread).decided("a condition")?;
            Ok(if is_expected { new.at(thread) } else { old })
        })
    }

    /// Starts to copy `bytes` to shared memory, of which `length` come from `source` and the rest are zero. The target
    /// is garbage until the copy is waited for.
    pub fn start_copy(&mut self, target: &Column, source: &Column, bytes: usize, length: &Column) -> Result<()> {
        let access = |space, address| Access { space, address, width: 8, alignment: bytes };
        for (thread, target) in self.places(access(Space::Shared, target))? {
            let length = length.at(thread).decided("a size")?;
            ensure(length <= bytes as u64)?;
            for at in 0..bytes {
                let byte = match (at as u64) < length {
                    true => self
                        .place(access(Space::Global, source), thread)
                        .and_then(|from| self.memory.read(from.element(at)))?,
                    false => Word::exact(0),
                };
                self.memory.write(target.element(at), Word::GARBAGE)?;
                self.copies.open.push((target.element(at), byte));
            }
        }
        self.spend(self.launch.warps * bytes)
    }

    pub fn commit_copies(&mut self) -> Result<()> {
        ensure(self.converged)?;
        self.copies.committed.push_back(std::mem::take(&mut self.copies.open));
        Ok(())
    }

    /// Finishes all but the `pending` newest groups.
    pub fn wait_for_copies(&mut self, pending: usize) -> Result<()> {
        ensure(self.converged)?;
        let finished = self.copies.committed.len().saturating_sub(pending);
        self.copies.committed.drain(..finished).flatten().try_for_each(|(place, byte)| self.memory.write(place, byte))
    }
}
