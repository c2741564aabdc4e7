//! What a register holds in one thread, and in all of them.

use std::rc::Rc;

use plumbline_ir::Type;
use plumbline_ir::dialects::llvm::bit_width;

use crate::stop::{Result, Stop, ensure};
use crate::{Lane, State};

/// Up to 64 bits, each with a state of its own: kernels pack several elements, and padding, into one register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Word {
    pub bits: u64,
    /// The bits that are undefined or poison.
    pub garbage: u64,
    /// The bits that are only one of the right answers. Where both masks are set, the simulator cannot tell.
    pub inexact: u64,
}

pub(super) fn mask(width: u32) -> u64 {
    plumbline_ir::int::mask(width) as u64
}

/// The width of an element, or of a pointer.
pub(super) fn width(ty: &Type) -> Result<u32> {
    bit_width(ty.elem()).filter(|&width| width <= 64).ok_or_else(|| Stop::unsupported(format_args!("{ty} in a thread")))
}

impl Word {
    pub const GARBAGE: Word = Word { bits: 0, garbage: u64::MAX, inexact: 0 };
    pub const UNKNOWN: Word = Word { bits: 0, garbage: u64::MAX, inexact: u64::MAX };

    pub fn exact(bits: u64) -> Word {
        Word { bits, garbage: 0, inexact: 0 }
    }

    /// A float loses its bounds, as only those of the original program count.
    pub fn of(lane: Lane, width: u32) -> Word {
        let (garbage, inexact) = match lane.state {
            State::Exact => return Word::exact(lane.bits as u64),
            State::Bounded | State::Inexact => (0, mask(width)),
            State::Unknown => (mask(width), mask(width)),
            State::Unspecified | State::Uninitialised | State::Poison => (mask(width), 0),
        };
        Word { bits: lane.bits as u64, garbage, inexact }
    }

    pub fn lane(self) -> Lane {
        let state = match self {
            Word { garbage: 0, inexact: 0, .. } => State::Exact,
            Word { garbage: 0, .. } => State::Inexact,
            _ if self.garbage & !self.inexact == 0 => State::Unknown,
            _ => State::Unspecified,
        };
        Lane::new(self.bits.into(), state)
    }

    pub fn is_exact(self) -> bool {
        self.garbage | self.inexact == 0
    }

    /// Moves, copies or clears bits, and their states with them.
    pub fn moved(self, how: impl Fn(u64) -> u64) -> Word {
        Word { bits: how(self.bits), garbage: how(self.garbage), inexact: how(self.inexact) }
    }

    pub fn field(self, lowest: u32, width: u32) -> Word {
        let mask = mask(width);
        self.moved(|bits| bits >> lowest & mask)
    }

    pub fn sign_extended(self, from: u32, to: u32) -> Word {
        self.moved(|bits| plumbline_ir::int::signed(bits.into(), from) as u64 & mask(to))
    }

    /// With `other` in a field that is clear.
    pub fn with_field(self, lowest: u32, other: Word) -> Word {
        let Word { bits, garbage, inexact } = other.moved(|bits| bits << lowest);
        Word { bits: self.bits | bits, garbage: self.garbage | garbage, inexact: self.inexact | inexact }
    }

    /// This result, all of whose bits depend on all those of `other`.
    pub fn given(self, other: Word, width: u32) -> Word {
        if other.is_exact() { self } else { Word::of(self.lane().at_most(other.lane().state), width) }
    }

    /// As [`Lane::decided`].
    pub fn decided(self, role: &'static str) -> Result<u64> {
        match self.lane() {
            lane if lane.state == State::Unspecified => Err(Stop::UsesPoison(role)),
            lane => lane.decided(role).map(|bits| bits as u64),
        }
    }
}

/// A word for each thread of a block, or one that all have.
#[derive(Clone, Debug)]
pub(super) struct Column(Rc<[Word]>);

impl FromIterator<Word> for Column {
    fn from_iter<I: IntoIterator<Item = Word>>(words: I) -> Column {
        Column(words.into_iter().collect())
    }
}

impl Column {
    pub fn uniform(word: Word) -> Column {
        Column([word].into())
    }

    pub fn exact(bits: u64) -> Column {
        Column::uniform(Word::exact(bits))
    }

    pub fn words(&self) -> &[Word] {
        &self.0
    }

    #[inline]
    pub fn at(&self, thread: usize) -> Word {
        if let [word] = *self.0 { word } else { self.0[thread] }
    }

    /// The bits that all threads are known to have.
    pub fn constant(&self) -> Option<u64> {
        match *self.0 {
            [word] if word.is_exact() => Some(word.bits),
            _ => None,
        }
    }

    pub fn map(&self, function: impl Fn(Word) -> Word) -> Column {
        self.0.iter().copied().map(function).collect()
    }

    /// Addresses that lie so many bytes further on.
    pub fn advanced(&self, bytes: u64) -> Column {
        self.map(|base| Word::exact(base.bits.wrapping_add(bytes)).given(base, 64))
    }

    pub fn zip<const N: usize>(columns: [&Column; N], function: impl Fn([Word; N]) -> Word) -> Column {
        let threads = columns.iter().map(|column| column.0.len()).max().unwrap_or(1);
        (0..threads).map(|thread| function(std::array::from_fn(|at| columns[at].at(thread)))).collect()
    }
}

/// The same bits in elements of another width. The first element holds the lowest bits.
pub(super) fn regrouped(columns: &[Column], from: u32, to: u32) -> Result<Vec<Column>> {
    if from == to {
        return Ok(columns.to_vec());
    }
    if from.is_multiple_of(to) {
        let part = |column: &Column, at| column.map(|word| word.field(at * to, to));
        return Ok(columns.iter().flat_map(|column| (0..from / to).map(move |at| part(column, at))).collect());
    }
    let count = (to / from) as usize;
    ensure(to.is_multiple_of(from) && columns.len().is_multiple_of(count))?;
    let append = |low: Column, (at, high): (u32, &Column)| {
        Column::zip([&low, high], |[low, high]| low.with_field(at * from, high))
    };
    Ok(columns.chunks(count).map(|parts| (1..).zip(&parts[1..]).fold(parts[0].clone(), append)).collect())
}
