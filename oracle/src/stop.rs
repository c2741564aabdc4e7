//! Why a run ends without results.

use std::borrow::Cow;
use std::fmt;

use crate::{Event, Site};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// A pass that leads a defined program here has broken it.
    #[error("undefined behaviour: {0}")]
    Undefined(&'static str),
    /// Undefined as well, but passes do not all keep poison away from branches and divisions.
    #[error("undefined behaviour: poison is used as {0}")]
    UsesPoison(&'static str),
    /// The documentation does not say what happens, or it hangs on a value that is not exactly known.
    #[error("the outcome is unspecified: {0}")]
    Unclear(&'static str),
    #[error("the interpreter has no meaning for {0}")]
    Unsupported(Cow<'static, str>),
    #[error("the run passed the limit on {0}")]
    Limit(&'static str),
    /// A `check` op, at this offset in the source, did not hold.
    #[error("check failed: {message}")]
    CheckFailed { message: String, offset: usize },
    /// A loop came back to a state that it had been in.
    #[error("the run never ends: a loop repeats its state")]
    Endless,
    /// Unwinds the interpreter. A whole run that ends so is defined, and gives an [`Abort`](crate::Abort) instead.
    #[doc(hidden)]
    #[error("an assertion fails: {message}")]
    AssertionFailed { message: String, offset: usize, unordered: bool },
}

/// A [`Stop`], with the op that it came from and the events before it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stopped {
    pub stop: Stop,
    pub site: Option<Site>,
    pub events: Vec<Event>,
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.stop, &self.site) {
            (Stop::Undefined(_) | Stop::UsesPoison(_), Some(site)) => write!(f, "{}, in {site}", self.stop),
            (stop, _) => stop.fmt(f),
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Stop>;

impl Stop {
    /// The name under which a case that stops so is counted as skipped.
    pub fn skip_reason(&self) -> &'static str {
        match self {
            Stop::Undefined(_) | Stop::UsesPoison(_) => "undefined-behaviour",
            Stop::Unclear(_) => "unspecified-behaviour",
            Stop::Unsupported(_) => "unsupported",
            Stop::Limit(_) | Stop::Endless => "interpreter-limit",
            Stop::CheckFailed { .. } | Stop::AssertionFailed { .. } => "check-failed",
        }
    }

    pub(crate) fn unsupported(what: impl std::fmt::Display) -> Stop {
        Stop::Unsupported(what.to_string().into())
    }
}

pub(crate) const MASKED_OUT_OF_BOUNDS: Stop = Stop::Unclear("a lane that is not touched breaks `in_bounds`");
const UNKNOWN_FORM: Stop = Stop::Unsupported(Cow::Borrowed("this form of an op"));

/// For what the verifier vouches for, such as a declared attribute: `op.int("axis").verified()?`.
pub(crate) trait Verified<T> {
    fn verified(self) -> Result<T>;
}

impl<T> Verified<T> for Option<T> {
    #[inline]
    fn verified(self) -> Result<T> {
        let Some(value) = self else { return Err(UNKNOWN_FORM) };
        Ok(value)
    }
}

/// For a condition that a meaning relies on, and that no typing rule vouches for in every case.
#[inline]
pub(crate) fn ensure(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(UNKNOWN_FORM) }
}
