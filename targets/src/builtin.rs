//! The built-in compiler.

use std::path::Path;

use crate::catalog::Spec;
use crate::{Cancel, Listing, Settings, Target, TargetError};

pub(crate) fn open(spec: Spec<'_>, _settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
    Err(TargetError::Missing(format!("{} has no adapter", spec.text)))
}

pub(crate) fn list() -> Vec<Listing> {
    Vec::new()
}

pub(crate) fn install(
    spec: Spec<'_>,
    _base_python: Option<&Path>,
    _cancel: &Cancel,
    _progress: &dyn Fn(&str),
) -> Result<(), TargetError> {
    Err(TargetError::Missing(format!("{} has no adapter", spec.text)))
}
