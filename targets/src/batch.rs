//! What a target is given, and what comes of each program.

use std::time::{Duration, Instant};

use plumbline_ir::{Attr, Module, Pipeline};

use crate::{Crash, Diagnostic};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    /// Only run the verifier, on programs that it should accept.
    Verify,
    /// Only run the verifier, on programs that it should reject.
    Reject,
    Compile,
}

#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    pub programs: &'a [&'a Module],
    pub pipeline: &'a Pipeline,
    pub goal: Goal,
    /// How long one program may take.
    pub timeout: Duration,
    /// No process starts after this, but for one to find the program that has just ended a group. The programs that are left get [`Outcome::NotRun`].
    pub deadline: Option<Instant>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// The verifier let the program through. The answer to [`Goal::Verify`] and [`Goal::Reject`].
    Accepted,
    Compiled(Module),
    /// The compiler succeeded, but plumbline cannot read what it printed.
    Unreadable(String),
    /// The compiler lacks this op, type or attribute.
    Lacks(String),
    /// Its verifier refused the input.
    Rejected(Diagnostic),
    /// A pass failed cleanly, or said "not supported".
    Refused(Diagnostic),
    /// The passes succeeded, and the compiler's own verifier refuses their output.
    InvalidOutput(Diagnostic),
    InternalError(Diagnostic),
    Crash(Crash),
    /// It passed its limit of time, memory or output, which the text names.
    Hang(String),
    /// The deadline came first, or other programs of the batch had already hung or died after their output.
    NotRun,
}

/// A function to run natively on each of `inputs`.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    pub program: &'a Module,
    pub entry: &'a str,
    pub inputs: &'a [Vec<Attr>],
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Execution {
    /// For each input: the results, then the final contents of the memref arguments. Shaped values are dense
    /// constants with the sizes that they had at run time.
    Returned(Vec<Vec<Attr>>),
    /// The native code died or did not end.
    Died(String),
    /// It could not be lowered or run, for this reason.
    Unavailable(String),
    /// The compiler gave no code, for a reason that is its own. Only from a [`crate::TargetKind::ToCode`].
    Failed(Outcome),
    /// As [`Outcome::NotRun`].
    NotRun,
}
