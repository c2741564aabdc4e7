//! The bytes of global and of shared memory.

use plumbline_ir::Type;

use super::races::{Races, RacyReads};
use super::word::Word;
use crate::Lane;
use crate::stop::{Result, Stop, Verified};

/// Buffers lie so far apart that no 32-bit offset leads from one into another.
const BUFFER_BITS: u32 = 40;

const OUTSIDE_GLOBAL: Stop = Stop::Undefined("an access to global memory is out of bounds");
const OUTSIDE_SHARED: Stop = Stop::Undefined("a write to shared memory is out of bounds");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Global,
    Shared,
}

impl Space {
    /// Both vendors number them alike. A generic pointer can be made only from a global one.
    pub fn of(pointer: &Type) -> Result<Space> {
        match pointer {
            Type::Opaque(text) if matches!(&**text, "!llvm.ptr" | "!llvm.ptr<1>") => Ok(Space::Global),
            Type::Opaque(text) if &**text == "!llvm.ptr<3>" => Ok(Space::Shared),
            _ => Err(Stop::unsupported(format_args!("an access through {pointer} in a thread"))),
        }
    }
}

/// The bits, the garbage and the inexact bits of a [`Word`].
type Byte = [u8; 3];

const GARBAGE: Byte = [0, u8::MAX, 0];

fn byte_of(word: Word, at: usize) -> Byte {
    [word.bits, word.garbage, word.inexact].map(|bits| (bits >> (8 * at)) as u8)
}

fn word_of(bytes: impl Iterator<Item = Byte>) -> Word {
    (0..).zip(bytes).fold(Word::exact(0), |word, (at, [bits, garbage, inexact])| {
        word.with_field(8 * at, Word { bits: bits.into(), garbage: garbage.into(), inexact: inexact.into() })
    })
}

/// The bytes that an element of this width takes.
pub(super) fn size(width: u32) -> usize {
    width.div_ceil(8).next_power_of_two() as usize
}

/// One element of one thread's access.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub space: Space,
    pub address: u64,
    pub size: usize,
    pub warp: usize,
}

impl Place {
    /// Shared memory starts at 0, and its addresses have 32 bits.
    fn shared_bytes(self) -> std::ops::Range<usize> {
        let start = self.address as u32 as usize;
        start..start + self.size
    }
}

pub(super) struct Memory {
    buffers: Vec<Vec<Byte>>,
    shared: Vec<Byte>,
    pub races: Races,
}

impl Memory {
    pub fn new(shared_bytes: usize, spoiled: RacyReads) -> Memory {
        Memory { buffers: Vec::new(), shared: vec![GARBAGE; shared_bytes], races: Races::new(shared_bytes, spoiled) }
    }

    pub fn start_block(&mut self) {
        self.shared.fill(GARBAGE);
        self.races.start_block();
    }

    /// The address of a new buffer with these elements.
    pub fn allocate(&mut self, lanes: &[Lane], width: u32) -> u64 {
        let bytes = |&lane| (0..size(width)).map(move |at| byte_of(Word::of(lane, width), at));
        self.buffers.push(lanes.iter().flat_map(bytes).collect());
        (self.buffers.len() as u64) << BUFFER_BITS
    }

    /// The elements of the buffer at `address`. A boolean is true if its byte is not zero.
    pub fn contents(&self, address: u64, width: u32) -> Result<Vec<Lane>> {
        let element = |bytes: &[Byte]| match word_of(bytes.iter().copied()) {
            word if width == 1 => Word::exact((word.bits != 0).into()).given(word, 1).lane(),
            word => word.field(0, width).lane(),
        };
        Ok(self.buffers.get(buffer_at(address)).verified()?.chunks(size(width)).map(element).collect())
    }

    fn global(&mut self, place: Place) -> Result<&mut [Byte]> {
        let (buffer, start) = (self.buffers.get_mut(buffer_at(place.address)), place.address % (1 << BUFFER_BITS));
        buffer.and_then(|buffer| buffer.get_mut(start as usize..start as usize + place.size)).ok_or(OUTSIDE_GLOBAL)
    }

    /// Beyond the end of shared memory there is more garbage, which does no harm unless it is used.
    pub fn read(&mut self, place: Place) -> Result<Word> {
        if place.space == Space::Global {
            return Ok(word_of(self.global(place)?.iter().copied()));
        }
        Ok(word_of(place.shared_bytes().map(|at| match self.shared.get(at) {
            Some(&byte) if !self.races.read(at, place.warp) => byte,
            _ => GARBAGE,
        })))
    }

    pub fn write(&mut self, place: Place, word: Word) -> Result<()> {
        if place.space == Space::Global {
            self.global(place)?.iter_mut().enumerate().for_each(|(at, byte)| *byte = byte_of(word, at));
            return Ok(());
        }
        for (part, at) in place.shared_bytes().enumerate() {
            let (byte, new) = (self.shared.get_mut(at).ok_or(OUTSIDE_SHARED)?, byte_of(word, part));
            self.races.write(at, place.warp, std::mem::replace(byte, new) != new);
        }
        Ok(())
    }

    /// An atomic. Gives what was there before.
    pub fn update(&mut self, place: Place, change: impl FnOnce(Word) -> Result<Word>) -> Result<Word> {
        let bytes = match place.space {
            Space::Global => self.global(place)?,
            Space::Shared => {
                let bytes = self.shared.get_mut(place.shared_bytes()).ok_or(OUTSIDE_SHARED)?;
                for (byte, at) in bytes.iter_mut().zip(place.shared_bytes()) {
                    if self.races.update(at, place.warp) {
                        *byte = GARBAGE;
                    }
                }
                bytes
            }
        };
        let old = word_of(bytes.iter().copied());
        let new = change(old)?;
        bytes.iter_mut().enumerate().for_each(|(at, byte)| *byte = byte_of(new, at));
        Ok(old)
    }
}

fn buffer_at(address: u64) -> usize {
    ((address >> BUFFER_BITS) as usize).wrapping_sub(1)
}
