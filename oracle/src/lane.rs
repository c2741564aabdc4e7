//! One element of a value: its bits, and how far they can be trusted.

use plumbline_ir::int;

use crate::stop::{Result, Stop};

/// Ordered by how little is promised. A computation has the worst state among its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Exact,
    /// One inexact float op on moderate exact operands: any answer within a wide tolerance is right.
    Approximate,
    /// Computed from an inexact value. The bits are one possible answer, and no tolerance is sound.
    Inexact,
    /// Some value, but the documentation does not say which.
    Unspecified,
    /// Read from memory, or from a tensor, that nothing wrote.
    Uninitialised,
    Poison,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    /// Zero-extended from the element's width.
    pub bits: u128,
    pub state: State,
}

impl Lane {
    pub const POISON: Lane = Lane { bits: 0, state: State::Poison };
    pub const UNINITIALISED: Lane = Lane { bits: 0, state: State::Uninitialised };
    pub const UNSPECIFIED: Lane = Lane { bits: 0, state: State::Unspecified };

    pub const fn exact(bits: u128) -> Lane {
        Lane { bits, state: State::Exact }
    }

    pub fn int(value: i128, width: u32) -> Lane {
        Lane::exact(int::wrap(value, width))
    }

    pub fn index(value: i64) -> Lane {
        Lane::int(value.into(), 64)
    }

    pub fn bool(value: bool) -> Lane {
        Lane::exact(value.into())
    }

    pub fn is_exact(self) -> bool {
        self.state == State::Exact
    }

    /// The same bits, trusted no more than `state`.
    pub fn at_most(self, state: State) -> Lane {
        Lane { bits: self.bits, state: self.state.max(state) }
    }

    /// This result, given what it was computed from. When an operand is not exact, its state replaces the result's
    /// own: an overflow of bits that were a guess proves nothing.
    pub fn given(self, operands: &[Lane]) -> Lane {
        match operands.iter().map(|operand| operand.state).max() {
            None | Some(State::Exact) => self,
            Some(worst) => Lane { bits: self.bits, state: worst.max(State::Inexact) },
        }
    }

    /// The bits of a value that decides what happens next, as `role` says: "a condition", "an index", "a divisor".
    pub fn decided(self, role: &'static str) -> Result<u128> {
        match self.state {
            State::Exact => Ok(self.bits),
            State::Poison => Err(Stop::UsesPoison(role)),
            _ => Err(Stop::Unclear("it depends on a value that is not exactly known")),
        }
    }

    /// Whatever is in the arm not taken does not matter.
    pub fn select(condition: Lane, if_true: Lane, if_false: Lane) -> Lane {
        if condition.bits != 0 { if_true } else { if_false }.given(&[condition])
    }
}
