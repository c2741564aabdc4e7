//! The loop that joins the other crates: generate, batch, judge, blame, reduce, deduplicate, store.

mod error;
pub mod files;

pub use error::{Error, Result};
