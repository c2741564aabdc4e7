//! `plumbline targets`.

use plumbline_campaign::Result;

use super::{Status, cancel_on_signals};
use crate::args::{Targets, TargetsAction};

pub fn targets(args: &Targets) -> Result<Status> {
    if let Some(TargetsAction::Install { target, base_python }) = &args.action {
        plumbline_targets::install(target, base_python.as_deref(), &cancel_on_signals()?, &|line| note!("{line}"))?;
        say!("{target} is installed");
        return Ok(Status::Clean);
    }
    let listings = plumbline_targets::list();
    let widest = |width: fn(&plumbline_targets::Listing) -> usize| listings.iter().map(width).max().unwrap_or(0);
    let (name_width, package_width) = (widest(|listing| listing.name.len()), widest(|listing| listing.package.len()));
    for listing in &listings {
        let state =
            listing.install.as_ref().map_or_else(|| "installed".to_owned(), |command| format!("to install: {command}"));
        say!("{:name_width$}  {:package_width$}  {state}", listing.name, listing.package);
    }
    say!("\nFaults of the built-in target (--fault NAME):");
    for fault in plumbline_compiler::FAULTS {
        say!("  {:24} {:17} {}", fault.name, fault.pass.unwrap_or("verifier"), fault.effect);
    }
    Ok(Status::Clean)
}
