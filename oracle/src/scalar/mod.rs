//! Arithmetic on single lanes, shared by all dialects.

pub(crate) mod complex;
pub(crate) mod fastmath;
pub(crate) mod float;
pub(crate) mod function;
pub(crate) mod int;
pub(crate) mod interval;
pub(crate) mod quantized;
pub(crate) mod sum;
