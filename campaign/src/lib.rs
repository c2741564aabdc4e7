//! The loop that joins the other crates: generate, batch, judge, blame, reduce, deduplicate, store.
//!
//! [`harness`] is for compilers written in Rust. The rest serves the `plumbline` binary, whose command line is the
//! stable way in.
//!
//! Each module uses only those after it: `commands`, `harness`, `search`, `triage`, `input`, `output`, `judge`.

#[doc(hidden)]
pub mod commands;
mod error;
pub mod harness;
#[doc(hidden)]
pub mod input;
mod judge;
mod output;
mod search;
mod triage;

#[doc(hidden)]
pub use error::{Error, Result};
#[doc(hidden)]
pub use search::STACK_BYTES;
