//! Following a compiler's passes one rewrite pattern at a time.

use crate::{Batch, Crash, Outcome, TargetError};

/// For a compiler that lists the patterns that it tries, and can leave out the later ones. Each batch has one program.
pub trait Rewrites: Sync {
    fn trace(&self, batch: &Batch<'_>) -> Result<Trace, TargetError>;

    /// Invalid output is not told from a refusal, which would take further runs.
    fn compile_up_to(&self, batch: &Batch<'_>, limit: Limit) -> Result<Outcome, TargetError>;

    /// What the passes leave, valid or not, as the compiler prints it.
    fn print_up_to(&self, batch: &Batch<'_>, limit: Limit) -> Result<Option<String>, TargetError>;
}

/// How much rewriting the passes may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// Their drivers neither apply patterns nor fold.
    Nothing,
    /// They fold, and try only so many patterns.
    Attempts(usize),
}

/// What the passes tried on one program.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// In the order in which they began. The compiler does not say which ones changed anything.
    pub attempts: Vec<Attempt>,
    /// A driver ran that folds ops as it goes.
    pub folds: bool,
    pub crash: Option<Crash>,
    /// The innermost work that had begun, and never ended.
    pub unfinished: Option<Work>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    /// Empty for a pattern that is a plain function.
    pub pattern: String,
    /// The name of the op that it was tried on.
    pub op: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// The attempt at this position.
    Attempt(usize),
    /// A driver that folds, between two attempts.
    Folding,
}
