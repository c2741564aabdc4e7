//! The loop that joins the other crates: generate, batch, judge, blame, reduce, deduplicate, store.
//!
//! This crate serves the `plumbline` binary, whose command line is the stable way in.
#![doc(hidden)]

pub mod accept;
mod baseline;
mod blame;
mod block;
mod cause;
pub mod check;
mod coverage;
mod error;
mod failure;
pub mod files;
pub mod fuzz;
pub mod harness;
mod judge;
mod known;
mod lanes;
mod learning;
mod ledger;
mod named;
mod native;
mod recognition;
pub mod reduce;
pub mod replay;
pub mod report;
mod setup;
mod shrink;
mod store;
mod triage;
mod write_up;

pub use error::{Error, Result};
pub use named::Named;
pub use setup::{Options, STACK_BYTES};
