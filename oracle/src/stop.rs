//! Why a run ends without results.

use std::borrow::Cow;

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
}

pub(crate) type Result<T> = std::result::Result<T, Stop>;

impl Stop {
    /// The name under which a case that stops so is counted as skipped.
    pub fn skip_reason(&self) -> &'static str {
        match self {
            Stop::Undefined(_) | Stop::UsesPoison(_) => "undefined-behaviour",
            Stop::Unclear(_) => "unspecified-behaviour",
            Stop::Unsupported(_) => "unsupported",
            Stop::Limit(_) => "interpreter-limit",
            Stop::CheckFailed { .. } => "check-failed",
        }
    }

    pub(crate) fn unsupported(what: impl std::fmt::Display) -> Stop {
        Stop::Unsupported(what.to_string().into())
    }
}

/// For what the verifier vouches for, such as a declared attribute: `op.int("axis").verified()?`.
pub(crate) trait Verified<T> {
    fn verified(self) -> Result<T>;
}

impl<T> Verified<T> for Option<T> {
    fn verified(self) -> Result<T> {
        self.ok_or(Stop::Unsupported(Cow::Borrowed("this form of an op")))
    }
}
