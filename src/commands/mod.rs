//! One file for each command.

/// Like `println!`, but a closed pipe is no reason to panic or to stop.
macro_rules! say {
    ($($text:tt)*) => {{ use std::io::Write; _ = writeln!(std::io::stdout(), $($text)*); }};
}

/// The same for standard error.
macro_rules! note {
    ($($text:tt)*) => {{ use std::io::Write; _ = writeln!(std::io::stderr(), $($text)*); }};
}

mod generate;
mod run;
mod verify;

use plumbline_campaign::Error;

use crate::args::Command;

/// How a command, or one part of its work, ended. Of several, the greatest is the command's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    NothingJudged,
    Clean,
    Found,
    Trouble,
}

impl Status {
    pub fn code(self) -> u8 {
        match self {
            Status::Clean => 0,
            Status::Found => 1,
            Status::Trouble => 2,
            Status::NothingJudged => 3,
        }
    }
}

fn complain(error: Error) -> Status {
    note!("error: {error}");
    Status::Trouble
}

pub fn dispatch(command: Command) -> Status {
    match command {
        Command::Generate(args) => generate::generate(&args),
        Command::Verify(args) => Ok(verify::verify(&args)),
        Command::Run(args) => run::run(&args),
    }
    .unwrap_or_else(complain)
}
