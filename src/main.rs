//! Arguments in, text out.

mod args;
mod commands;
mod config;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Status;

fn main() -> ExitCode {
    let command = args::Cli::parse().command;
    let work =
        std::thread::Builder::new().stack_size(plumbline_campaign::STACK_BYTES).spawn(|| commands::dispatch(command));
    let status = work.ok().and_then(|work| work.join().ok()).unwrap_or(Status::Trouble);
    ExitCode::from(status.code())
}
