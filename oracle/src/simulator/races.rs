//! Finds the reads of shared memory whose value depends on how fast each warp runs.
//!
//! Between two barriers the warps run in any order. The lanes of one warp are taken to stay in step. A write of the
//! value that is already there changes nothing, and Triton relies on that wherever warps hold copies of an element.

use rustc_hash::FxHashMap;

use crate::Site;

/// A bit for each warp.
type Warps = u32;

/// For a phase and a byte, the warps whose reads of it race.
pub(super) type RacyReads = FxHashMap<(u32, usize), Warps>;

/// What has happened to a byte since the last barrier.
#[derive(Clone, Copy, Debug, Default)]
struct History {
    phase: u32,
    /// They may still see an earlier value.
    behind: Warps,
    /// They wrote the value that it has now.
    writers: Warps,
    /// They wrote another value.
    overwritten: Warps,
    /// They read the value that it has now.
    readers: Warps,
    /// They read another value.
    earlier_readers: Warps,
    /// They changed it with atomics, which do not race with each other.
    updaters: Warps,
}

#[derive(Debug)]
pub(super) struct Races {
    /// Counts the barriers and the blocks so far.
    phase: u32,
    bytes: Vec<History>,
    pub found: RacyReads,
    /// The op at which the first was found.
    pub site: Option<Site>,
    /// Those that an earlier run found. They give garbage.
    spoiled: RacyReads,
}

impl Races {
    pub fn new(bytes: usize, spoiled: RacyReads) -> Races {
        Races { phase: 0, bytes: vec![History::default(); bytes], found: RacyReads::default(), site: None, spoiled }
    }

    pub fn start_block(&mut self) {
        self.barrier();
        self.bytes.fill(History::default());
    }

    pub fn barrier(&mut self) {
        self.phase += 1;
    }

    fn history(&mut self, byte: usize) -> &mut History {
        let history = &mut self.bytes[byte];
        if history.phase != self.phase {
            // Where warps left different values, any of them may have come last. That holds until the next write.
            let is_contested = history.overwritten & !history.writers != 0 || history.behind == Warps::MAX;
            let behind = if is_contested { Warps::MAX } else { 0 };
            *history = History { phase: self.phase, behind, ..History::default() };
        }
        history
    }

    fn report(&mut self, byte: usize, warps: Warps) {
        if warps != 0 {
            *self.found.entry((self.phase, byte)).or_default() |= warps;
        }
    }

    /// Whether the read is to give garbage.
    fn observe(&mut self, byte: usize, warp: Warps, changers: Warps) -> bool {
        let history = self.history(byte);
        if history.behind & warp != 0 || (history.overwritten | changers) & !warp != 0 {
            self.report(byte, warp);
        }
        self.spoiled.get(&(self.phase, byte)).is_some_and(|warps| warps & warp != 0)
    }

    /// Whether the read is to give garbage.
    pub fn read(&mut self, byte: usize, warp: usize) -> bool {
        let history = self.history(byte);
        history.readers |= 1 << warp;
        let updaters = history.updaters;
        self.observe(byte, 1 << warp, updaters)
    }

    pub fn write(&mut self, byte: usize, warp: usize, changes: bool) {
        let (history, warp) = (self.history(byte), 1 << warp);
        history.overwritten |= std::mem::take(&mut history.updaters);
        if changes {
            history.earlier_readers |= std::mem::take(&mut history.readers);
            history.overwritten |= std::mem::take(&mut history.writers);
            history.behind = Warps::MAX;
        }
        history.behind &= !warp;
        history.writers |= warp;
        let overtaken = history.earlier_readers & !warp;
        self.report(byte, overtaken);
    }

    /// An atomic. Gives whether what it reads is to be garbage.
    pub fn update(&mut self, byte: usize, warp: usize) -> bool {
        let (history, warp) = (self.history(byte), 1 << warp);
        history.earlier_readers |= std::mem::take(&mut history.readers);
        history.updaters |= warp;
        let (overtaken, writers) = (history.earlier_readers & !warp, history.writers);
        self.report(byte, overtaken);
        self.observe(byte, warp, writers)
    }
}
