//! A test that runs a miscompiled function with the compiler's own tools, and checks its values.

use std::time::Duration;

use plumbline_ir::{Attr, Module, Pipeline};

/// A call that goes wrong, and what it must give.
#[derive(Clone, Copy, Debug)]
pub struct WrongCall<'a> {
    pub program: &'a Module,
    pub entry: &'a str,
    pub input: &'a [Attr],
    pub pipeline: &'a Pipeline,
    /// What the pipeline makes of the program.
    pub compiled: &'a Module,
    pub expected: &'a [ExpectedValue],
    /// After this long, the call counts as one that does not end.
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ExpectedValue {
    pub source: ValueSource,
    pub sizes: Vec<usize>,
    /// Those that are worth checking.
    pub elements: Vec<ExpectedElement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueSource {
    Result(usize),
    /// What a memref argument holds after the call.
    Argument(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ExpectedElement {
    pub index: Vec<usize>,
    pub bits: u128,
    /// For a float with several right values: the least and the greatest.
    pub bounds: Option<(f64, f64)>,
}

/// It has been seen to fail.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NativeTest {
    /// The program, and a `@main` that calls it and prints values, each under a `CHECK` line.
    pub file: String,
    /// The commands of a pipe. The first reads the file, and the last runs it.
    pub stages: Vec<Vec<String>>,
    /// A name for each line that it prints, and the line's right text.
    pub lines: Vec<(String, String)>,
    /// It fails by never ending.
    pub hangs: bool,
    /// Only the compiler's run-time checks make it fail.
    pub needs_runtime_checks: bool,
    /// The lowering alone gets it wrong too, though the passes are no part of it.
    pub fails_without_passes: bool,
}
