//! Shrinks a program, its inputs and a pipeline while a predicate holds.
//!
//! ```
//! use plumbline_reducer::{Case, Predicate, reduce};
//!
//! struct Multiplies;
//! impl Predicate for Multiplies {
//!     fn first_failing(&mut self, candidates: &[Case]) -> Option<usize> {
//!         candidates.iter().position(|case| case.module.op_names().contains("arith.muli"))
//!     }
//! }
//! let module = plumbline_ir::parse("func.func @f(%x: i8) -> i8 {
//!   %y = arith.xori %x, %x : i8
//!   %z = arith.muli %x, %y : i8
//!   return %z : i8
//! }")?;
//! let reduced = reduce(Case { module, ..Case::default() }, &mut Multiplies);
//! assert_eq!(reduced.module.counted_ops().len(), 1);
//! # Ok::<(), plumbline_ir::ParseError>(())
//! ```

mod constants;
mod draft;
mod edits;
mod pipeline;
mod search;
mod size;
mod tidy;
mod tree;

use plumbline_ir::{Attr, Module, Pipeline, ValueId};
use rustc_hash::FxHashMap;

use self::search::Aim;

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

    /// The positions of the candidates that still fail: the first, and any others that it costs nothing more to know.
    /// The edits behind those are tried together next, which saves most starts of the compiler.
    fn failing(&mut self, candidates: &[Case]) -> Vec<usize> {
        self.first_failing(candidates).into_iter().collect()
    }

    /// A value that each SSA value took when the case ran, as far as that is known and defined.
    fn observe(&mut self, _case: &Case) -> FxHashMap<ValueId, Attr> {
        FxHashMap::default()
    }

    /// Whether to stop with the best case so far.
    fn exhausted(&self) -> bool {
        false
    }
}

/// The smallest case found that still fails, given one that does.
///
/// Each candidate is strictly smaller than the last that failed, and breaks no typing rule or learned constraint
/// that the original keeps.
/// The ops' source offsets are not preserved.
pub fn reduce(case: Case, predicate: &mut dyn Predicate) -> Case {
    let mut case = shrink_shapes(case, predicate);
    pipeline::shrink(&mut case, predicate);
    // A smaller program may need fewer passes, and the other way round.
    while search::shrink(&mut case, Aim::Everything, predicate) && pipeline::shrink(&mut case, predicate) {}
    case
}

/// The first part of [`reduce`]: makes large shapes smaller, and leaves the ops and the pipeline as they are.
pub fn shrink_shapes(mut case: Case, predicate: &mut dyn Predicate) -> Case {
    search::shrink(&mut case, Aim::LargeShapes, predicate);
    case
}
