//! Why an attempt to generate something is thrown away.

use crate::NoCandidate;

/// Trying again with other bytes is always safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
pub enum Discard {
    #[error("no program came of these choices")]
    DeadEnd,
    #[error("the program lacks an op that was asked for")]
    MissingOp,
    /// A recipe's mistake: the builder checks each op as it goes.
    #[error("the program is ill-typed")]
    IllTyped,
    #[error("the target cannot read the program")]
    Unspellable,
    #[error("no edit of the program broke exactly one rule")]
    NoMutation,
    #[error("the program is undefined on every input that was tried")]
    Undefined,
}

impl Discard {
    /// Its key in `summary.json`.
    pub fn name(self) -> &'static str {
        match self {
            Discard::DeadEnd => "dead-end",
            Discard::MissingOp => "missing-op",
            Discard::IllTyped => "ill-typed",
            Discard::Unspellable => "unspellable",
            Discard::NoMutation => "no-mutation",
            Discard::Undefined => "undefined",
        }
    }
}

impl From<NoCandidate> for Discard {
    fn from(_: NoCandidate) -> Discard {
        Discard::DeadEnd
    }
}
