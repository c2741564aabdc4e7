//! The arithmetic of matrix instructions. Which thread holds which element is up to each vendor's file.

use plumbline_ir::int::signed;
use plumbline_ir::{Float, Type};

use super::word::{Word, mask};
use crate::scalar::int::fits_signed;
use crate::scalar::sum::{Sum, Term};
use crate::{Lane, State};

/// The type of an operand's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    Float(Float),
    /// An `f32` of which only ten bits of the fraction count.
    Tf32,
    Signed(u32),
    Unsigned(u32),
}

impl Element {
    /// As PTX spells it. Untyped bits count as unsigned.
    pub fn named(name: &str) -> Option<Element> {
        let width = || name.get(1..)?.parse().ok().filter(|width| matches!(width, 8 | 16 | 32 | 64));
        match name {
            "tf32" => Some(Element::Tf32),
            "f16" | "bf16" | "f32" | "f64" => Float::named(name).map(Element::Float),
            _ if name.starts_with('s') => width().map(Element::Signed),
            _ if name.starts_with(['u', 'b']) => width().map(Element::Unsigned),
            _ => None,
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Element::Float(format) => Type::Float(format),
            Element::Tf32 => Type::F32,
            Element::Signed(width) | Element::Unsigned(width) => Type::int(width),
        }
    }

    pub fn width(self) -> u32 {
        self.ty().width().unwrap_or(32)
    }

    fn term(self, word: Word) -> Term {
        const DROPPED: u32 = 13;
        match self {
            Element::Float(format) => Term::new(format, word.lane()),
            // The manuals do not say how the other bits are rounded away.
            _ if word.bits & mask(DROPPED) != 0 => Term::new(Float::F32, word.lane().at_most(State::Inexact)),
            _ => Term::new(Float::F32, word.lane()),
        }
    }

    fn integer(self, word: Word) -> i128 {
        if let Element::Signed(width) = self { signed(word.bits.into(), width) } else { word.bits.into() }
    }
}

/// The types in `d = a * b + c`. `c` has that of `d`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Product {
    pub a: Element,
    pub b: Element,
    pub d: Element,
    /// Whether an integer that overflows is clamped.
    pub saturates: bool,
}

impl Product {
    pub fn is_consistent(self) -> bool {
        let is_float = |element| matches!(element, Element::Float(_) | Element::Tf32);
        match self.d {
            Element::Float(_) => is_float(self.a) && is_float(self.b),
            Element::Signed(32) => [self.a, self.b].into_iter().all(|it| !is_float(it) && it.width() <= 16),
            _ => false,
        }
    }

    /// One element of `d`. Neither vendor promises the order in which floats are added.
    pub fn element(self, pairs: impl Iterator<Item = (Word, Word)>, c: Word) -> Word {
        if let Element::Float(format) = self.d {
            let products = pairs.map(|(a, b)| self.a.term(a).times(self.b.term(b)));
            return Word::of(Sum::of(format, products.chain([self.d.term(c)])).lane(format), format.width());
        }
        let (mut sum, mut state) = (self.d.integer(c), c.lane().state);
        for (a, b) in pairs {
            sum += self.a.integer(a) * self.b.integer(b);
            state = state.max(a.lane().state).max(b.lane().state);
        }
        // Whether a kernel's sum wraps or is clamped, Triton leaves open.
        let result = if self.saturates && !fits_signed(sum, 32) { Lane::UNKNOWN } else { Lane::int(sum, 32) };
        Word::of(result.at_most(state), 32)
    }
}
