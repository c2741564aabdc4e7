//! The compiler's own arithmetic, one lane at a time.
//!
//! `None` stands for a result that is poison, undefined or open to choice, and the op is then left unfolded. Flags
//! such as `nsw` are ignored: they only add poison, which any value refines.

mod float;
mod int;

pub(crate) use float::Format;
pub(crate) use int::{Int, IntOp};
