//! One file for each command.

/// Like `println!`, but a failure is no reason to panic or to stop.
macro_rules! say {
    ($($text:tt)*) => {{ use std::io::Write; $crate::commands::stdout::written(writeln!(std::io::stdout(), $($text)*)); }};
}

/// The same for standard error.
macro_rules! note {
    ($($text:tt)*) => {{ use std::io::Write; _ = writeln!(std::io::stderr(), $($text)*); }};
}

mod accept;
mod check;
mod fuzz;
mod generate;
mod ops;
mod reduce;
mod replay;
mod report;
mod run;
mod stdout;
mod targets;
mod verify;

use plumbline_campaign::input::{Options, Wanted};
use plumbline_campaign::{Error, Result};
use plumbline_reports::Summary;
use plumbline_targets::{Cancel, Settings};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::args::{Cli, Command, Programs, TargetArgs};
use crate::config::Config;

/// How a command, or one part of its work, ended. Of several, the greatest is the command's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Clean,
    NotJudged,
    Found,
    Trouble,
    /// `git bisect run` is to skip this revision.
    Untestable,
}

impl Status {
    pub fn code(self) -> u8 {
        match self {
            Status::Clean => 0,
            Status::Found => 1,
            Status::Trouble => 2,
            Status::NotJudged => 3,
            Status::Untestable => 125,
        }
    }

    fn of(summary: &Summary) -> Status {
        if summary.findings.iter().any(|finding| summary.fails_on(finding)) {
            Status::Found
        } else if summary.cases == 0 || !summary.doubts().is_empty() {
            Status::NotJudged
        } else {
            Status::Clean
        }
    }
}

fn complain(error: Error) -> Status {
    note!("error: {error}");
    Status::Trouble
}

/// Complains of each error once, however many files met it.
fn complain_of_all(errors: Vec<Error>) -> Option<Status> {
    let mut seen = std::collections::BTreeSet::new();
    errors.into_iter().filter(|error| seen.insert(error.to_string())).map(complain).max()
}

/// From here on, a signal asks the work to stop cleanly, and a second Ctrl-C ends the process. A second SIGTERM does
/// not: `timeout` and some schedulers send one to the process, and another to its group.
fn cancel_on_signals() -> Result<Cancel> {
    let cancel = Cancel::default();
    let failed = |source| Error::Io { doing: "handle signals".to_owned(), source };
    signal_hook::flag::register_conditional_default(SIGINT, cancel.flag()).map_err(failed)?;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, cancel.flag()).map_err(failed)?;
    }
    Ok(cancel)
}

impl TargetArgs {
    fn options(&self) -> Result<Options> {
        self.configured().map(|(options, _)| options)
    }

    fn configured(&self) -> Result<(Options, Config)> {
        let (mut options, config) = (Options::default(), Config::load(self.config.as_deref())?);
        (options.target, options.passes, options.timeout) = (self.target.clone(), self.passes.clone(), self.timeout);
        (options.settings.args, options.settings.faults) = (self.target_args.clone(), self.faults.clone());
        (options.default_target, options.named) = (config.target.clone(), config.named());
        options.lower = self.lower.clone();
        options.fail_on = config.fail_on;
        options.skip_passes = self.skip_passes.clone();
        options.settings.cancel = cancel_on_signals()?;
        if let Some(mebibytes) = self.memory.or(config.memory) {
            Settings::limit_memory((mebibytes.get() as usize).saturating_mul(1 << 20));
        }
        options.expand_globs()?;
        Ok((options, config))
    }
}

impl Programs {
    fn wanted(&self, options: &Options) -> Wanted {
        options.wanted(Wanted { dialects: self.dialects.clone(), ops: self.ops.clone(), defs: self.defs.clone() })
    }

    /// A random seed has 32 bits, so that every JSON reader keeps it exactly.
    fn seed(&self) -> u64 {
        self.seed.unwrap_or_else(|| rand::random::<u32>().into())
    }
}

fn print_json(summary: &Summary) {
    say!("{}", serde_json::to_string_pretty(summary).unwrap_or_default());
}

/// The new ones.
fn print_findings(summary: &Summary, folder: &std::path::Path) {
    let mut after_own = false;
    for finding in summary.findings.iter().filter(|finding| finding.is_new()) {
        if std::mem::replace(&mut after_own, !finding.is_upstream()) && finding.is_upstream() {
            say!("\nIn upstream MLIR's code:");
        }
        say!(
            "[{}] {}\n    {}\n    {}",
            finding.priority,
            finding.title(),
            finding.message,
            folder.join(&finding.path).join("report.md").display()
        );
    }
}

/// What a run left unjudged, and its notes.
fn print_doubts(summary: &Summary) {
    summary.notes.iter().for_each(|text| note!("note: {text}"));
    summary.doubts().iter().for_each(|text| note!("no all-clear: {text}"));
}

fn completions(shell: clap_complete::Shell) -> Status {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut <Cli as clap::CommandFactory>::command(), "plumbline", &mut script);
    say!("{}", String::from_utf8_lossy(&script).trim_end());
    Status::Clean
}

pub fn dispatch(command: Command) -> Status {
    let status = perform(command).unwrap_or_else(complain);
    let Some(error) = stdout::failure() else { return status };
    note!("error: cannot write to standard output: {error}");
    status.max(Status::Trouble)
}

fn perform(command: Command) -> Result<Status> {
    match command {
        Command::Fuzz(args) => fuzz::fuzz(&args),
        Command::Check(args) => check::check(&args),
        Command::Reduce(args) => reduce::reduce(&args),
        Command::Replay(args) => Ok(replay::replay(&args)),
        Command::Report(args) => report::report(&args),
        Command::Accept(args) => accept::accept(&args),
        Command::Completions { shell } => Ok(completions(shell)),
        Command::Generate(args) => generate::generate(&args),
        Command::Verify(args) => Ok(verify::verify(&args)),
        Command::Run(args) => run::run(&args),
        Command::Targets(args) => targets::targets(&args),
        Command::Ops(args) => ops::ops(&args),
    }
}
