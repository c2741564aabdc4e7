//! Arithmetic on single lanes, shared by all dialects.

pub(crate) mod float;
pub(crate) mod int;
