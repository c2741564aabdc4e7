//! The compilers under test. Each one is a [`Target`]: programs go in by the batch, and an [`Outcome`] comes out for
//! each, whatever happened to the others.

mod batch;
mod budget;
#[doc(hidden)]
pub mod builtin;
mod cache;
mod capabilities;
mod catalog;
mod coverage;
pub mod crash;
mod diagnostic;
mod error;
mod harmless;
mod hlo;
mod mlir;
mod native_test;
mod normalise;
mod process;
mod python;
mod rewrites;
mod script;
mod tablegen;
mod tables;
mod target;
mod tpu;
mod triton;

pub use batch::{Batch, Execution, Goal, Outcome, Run};
pub use cache::cached;
pub use capabilities::{
    BulkReader, Capabilities, Complaints, CrashSearch, Dialects, Instrument, Instrumented, PipelineCheck, RoundTrip,
    Runner, Stages, Syntax,
};
pub use catalog::{Listing, install, is_known_name, list, open};
pub use coverage::{BlockId, Code, HookKind, NoCoverage};
pub use crash::Crash;
pub use diagnostic::Diagnostic;
pub use error::TargetError;
pub use mlir::{OptionValues, PassHelp, open_neighbours, open_stock};
pub use native_test::{ExpectedElement, ExpectedValue, NativeTest, ValueSource, WrongCall};
pub use normalise::{normalise, one_line};
pub use rewrites::{Attempt, Limit, Rewrites, Trace, Work};
pub use script::{Reproduced, run_reproducer, run_script};
pub use tablegen::DefinitionFiles;
pub use target::{Cancel, Info, Lineage, OptTool, Reproducer, Settings, Speed, Target, TargetKind};
