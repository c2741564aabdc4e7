//! Compilers that come as Python packages: their releases, their environments, and the workers that run in them.

mod bindings;
mod crash;
mod environment;
mod release;
mod worker;

pub(crate) use bindings::{Bindings, OFFLINE, PROBE_TIME};
pub(crate) use environment::Environment;
pub(crate) use release::{Packaged, Release};
pub(crate) use worker::{Failure, Launch, Pool, Reply};

/// Text as a Python literal. A JSON string is one too.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
