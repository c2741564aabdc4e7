//! The compilers under test. Each one is a [`Target`]: programs go in by the batch, and an [`Outcome`] comes out for
//! each, whatever happened to the others.

mod target;

pub use target::{Batch, Cancel, Execution, Goal, Info, Outcome, Reproducer, Run, Settings, Target, TargetError};
