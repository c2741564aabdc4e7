//! One element of a value: its bits, and how far they can be trusted.

use plumbline_ir::{Float, int};

use crate::scalar::interval::{Interval, Packed};
use crate::stop::{Result, Stop};

/// Ordered by how little is promised. A computation has the worst state among its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum State {
    Exact,
    /// A float with several right answers. The bits are one, and all lie within the lane's bounds.
    Bounded,
    /// The bits are one right answer, and nothing bounds the others.
    Inexact,
    /// plumbline cannot tell, as with an address or the payload of a NaN. The program may well define it.
    Unknown,
    /// The program leaves it open, as with a float that is converted to an integer too narrow for it.
    Unspecified,
    /// Read from memory, or from a tensor, that nothing wrote.
    Uninitialised,
    Poison,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    /// Zero-extended from the element's width.
    pub bits: u128,
    pub state: State,
    pub(crate) bounds: Packed,
}

impl Lane {
    pub const POISON: Lane = Lane::new(0, State::Poison);
    pub const UNINITIALISED: Lane = Lane::new(0, State::Uninitialised);
    pub const UNSPECIFIED: Lane = Lane::new(0, State::Unspecified);
    pub const UNKNOWN: Lane = Lane::new(0, State::Unknown);

    /// Bounds belong to the bits that they were computed for, so other bits in a bounded state are inexact.
    pub const fn new(bits: u128, state: State) -> Lane {
        Lane { bits, state: if matches!(state, State::Bounded) { State::Inexact } else { state }, bounds: Packed::NONE }
    }

    pub const fn exact(bits: u128) -> Lane {
        Lane::new(bits, State::Exact)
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

    /// Whether a wrong value in its place can be told from a right one.
    pub fn is_bounded(self) -> bool {
        self.state <= State::Bounded
    }

    /// The least and the greatest right value of a float that has several, if none of them is NaN.
    pub fn bounds(self, format: Float) -> Option<(f64, f64)> {
        let interval = self.interval(format);
        (self.state == State::Bounded && !interval.nan).then_some((interval.low, interval.high))
    }

    /// The values that a float lane may have.
    #[inline(always)]
    pub(crate) fn interval(self, format: Float) -> Interval {
        match self.state {
            State::Exact => Interval::point(format.decode(self.bits)),
            State::Bounded => self.bounds.interval(),
            _ => Interval::ANYTHING,
        }
    }

    /// The same float, which may also be what any value of `others` rounds to.
    #[inline(always)]
    pub(crate) fn or_within(self, format: Float, others: Interval) -> Lane {
        if !self.is_bounded() {
            return self;
        }
        match self.interval(format).hull(others.rounded(format)) {
            Interval::ANYTHING => self.at_most(State::Inexact),
            interval if interval.is_point() => self,
            interval => Lane { bits: self.bits, state: State::Bounded, bounds: Packed::new(interval) },
        }
    }

    /// The same bits, trusted no more than `state`.
    pub fn at_most(self, state: State) -> Lane {
        if state == State::Exact { self } else { Lane::new(self.bits, self.state.max(state)) }
    }

    /// This result, given what it was computed from. When an operand is not exact, its state replaces the result's
    /// own: an overflow of bits that were a guess proves nothing.
    #[inline]
    pub fn given(self, operands: &[Lane]) -> Lane {
        match operands.iter().map(|operand| operand.state).max() {
            None | Some(State::Exact) => self,
            Some(worst) => Lane::new(self.bits, worst.max(self.state.min(State::Unknown))),
        }
    }

    /// As [`Lane::given`], for a float result. Where operands are bounded, `image` gives what they may lead to.
    pub(crate) fn given_bounds(self, format: Float, operands: &[Lane], image: impl FnOnce() -> Interval) -> Lane {
        let worst = operands.iter().map(|operand| operand.state).max();
        if worst == Some(State::Bounded) && self.is_bounded() {
            self.or_within(format, image())
        } else {
            self.given(operands)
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

    /// The arm not taken matters only if the condition could be otherwise. `float` is the arms' format.
    pub fn select(condition: Lane, if_true: Lane, if_false: Lane, float: Option<Float>) -> Lane {
        let (taken, other) = if condition.bits != 0 { (if_true, if_false) } else { (if_false, if_true) };
        match (condition.state, float) {
            (State::Exact, _) => taken,
            // What is unspecified may become poison, which even equal arms do not hide.
            (State::Unspecified | State::Uninitialised | State::Poison, _) => taken.given(&[condition]),
            _ if taken == other => taken,
            (State::Inexact, Some(format)) if other.is_bounded() && taken.is_bounded() => {
                taken.or_within(format, other.interval(format))
            }
            _ => taken.at_most(other.state).given(&[condition]),
        }
    }
}
