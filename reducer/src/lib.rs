//! Shrinks a program, its inputs and a pipeline while a predicate holds.

use plumbline_ir::{Attr, Module, Pipeline, ValueId};
use rustc_hash::FxHashMap;

/// What is being reduced.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    pub module: Module,
    /// The function that `args` are for. `None` when no function is run.
    pub entry: Option<String>,
    /// One constant for each of the entry's arguments, or none at all when the failure needs no input.
    pub args: Vec<Attr>,
    pub pipeline: Pipeline,
}

/// The reducer's view of the failure.
pub trait Predicate {
    /// The position of the first candidate that still fails. Starting a compiler costs as much as a hundred small
    /// programs, so candidates come in batches, the most promising first. All in one batch have the same pipeline.
    fn first_failing(&mut self, candidates: &[Case]) -> Option<usize>;

    /// A value that each SSA value took when the case ran, as far as that is known and defined.
    fn observe(&mut self, _case: &Case) -> FxHashMap<ValueId, Attr> {
        FxHashMap::default()
    }

    /// Whether to stop with the best case so far.
    fn exhausted(&self) -> bool {
        false
    }
}
