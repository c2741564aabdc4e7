//! The targets of StableHLO and MHLO: the verifiers and passes `stablehlo` and `mhlo`, and the compilers `xla` and `iree`.

mod bindings;
mod bundle;
pub(crate) mod dialect;
pub(crate) mod iree;
mod reach;
mod script;
mod verdict;
mod wire;
pub(crate) mod xla;

use crate::python::{Environment, Release};

const JAX: &str = "0.12.1";

/// A product that is part of jaxlib.
fn in_jaxlib(product: &'static str) -> Release {
    Release::new(product, JAX, Environment::pinned("jax", &["jax", "jaxlib"], JAX, 12..=14))
}
