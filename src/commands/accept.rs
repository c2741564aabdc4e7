//! `plumbline accept`.

use plumbline_campaign::Result;
use plumbline_campaign::commands::accept::{self, Change};

use super::Status;
use crate::args::Accept;

pub fn accept(args: &Accept) -> Result<Status> {
    let mut any = false;
    accept::accept(&args.findings, &args.into, |path, change| {
        any = true;
        match change {
            Change::Added => say!("added {}", path.display()),
            Change::Widened => say!("added a target to {}", path.display()),
            Change::Nothing => say!("already there: {}", path.display()),
        }
    })?;
    if !any {
        note!("there is no new finding to accept");
    }
    Ok(Status::Clean)
}
