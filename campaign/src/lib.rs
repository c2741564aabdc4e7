//! The loop that joins the other crates: generate, batch, judge, blame, reduce, deduplicate, store.
//!
//! [`harness`] is for compilers written in Rust. The rest serves the `plumbline` binary, whose command line is the
//! stable way in.

#[doc(hidden)]
pub mod accept;
mod artifact;
mod baseline;
mod blame;
mod blindness;
mod block;
mod cause;
#[doc(hidden)]
pub mod check;
mod coverage;
mod error;
mod failure;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod fuzz;
pub mod harness;
mod judge;
mod known;
mod lanes;
mod learning;
mod ledger;
mod named;
mod native;
mod newer;
mod novelty;
mod recognition;
#[doc(hidden)]
pub mod reduce;
#[doc(hidden)]
pub mod replay;
#[doc(hidden)]
pub mod report;
mod reprint;
mod reproducer;
mod seeds;
mod setup;
mod shrink;
mod skip;
mod store;
mod task;
mod triage;
mod write_up;

#[doc(hidden)]
pub use error::{Error, Result};
#[doc(hidden)]
pub use named::Named;
#[doc(hidden)]
pub use setup::{Options, STACK_BYTES};
