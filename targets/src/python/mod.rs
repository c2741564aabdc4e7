//! Python environments, and the workers that run in them.

mod environment;
mod failure;
mod worker;

pub(crate) use environment::Environment;
pub(crate) use failure::{crash_signature, without_particulars};
pub(crate) use worker::{Failure, Launch, Pool, Reply};
