//! One file for each command. They wire the other modules together.

pub mod accept;
pub mod check;
pub mod fuzz;
pub mod generate;
pub mod reduce;
pub mod replay;
pub mod report;

use std::path::PathBuf;

use plumbline_reports::Summary;

use crate::output::Ledger;
use crate::{Error, Result};

/// The outcome of a command on many files. `errors` are about those that could not be used; the others still were.
pub struct Results {
    pub summary: Summary,
    pub folder: Option<PathBuf>,
    pub errors: Vec<Error>,
}

impl Results {
    fn of(ledger: &Ledger, errors: Vec<Error>) -> Result<Results> {
        ledger.update(|summary| summary.complete = errors.is_empty());
        Ok(Results { summary: ledger.save()?, folder: ledger.folder(), errors })
    }
}
