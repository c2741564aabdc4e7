//! The compilers under test. Each one is a [`Target`]: programs go in by the batch, and an [`Outcome`] comes out for
//! each, whatever happened to the others.

mod budget;
#[doc(hidden)]
pub mod builtin;
mod cache;
mod catalog;
mod harmless;
mod hlo;
mod mlir;
mod process;
mod python;
mod script;
mod tables;
mod target;
mod tpu;

pub use catalog::{Listing, install, is_known_name, list, open};
pub use script::{Ending, run_reproducer, run_script};
pub use target::{
    Batch, Cancel, Execution, Goal, Info, OptTool, Outcome, Reproducer, Run, Settings, Target, TargetError,
};
