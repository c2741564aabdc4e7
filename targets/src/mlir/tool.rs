//! One run of the tool.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::Regex;
use rustix::fs::{Access, access};

use super::crash;
use crate::coverage::events::{self, Event};
use crate::normalise::regex;
use crate::process::{self, End, Forks, Limits};
use crate::{Cancel, Crash, Settings, TargetError};

/// For the runs that ask the tool about itself.
pub(super) const PROBE_TIME: Duration = Duration::from_secs(30);
/// Threads only cost time when there is a process for each core.
pub(super) const NO_THREADS: &str = "--mlir-disable-threading";
const LOCAL_SCOPE: &str = "--mlir-print-local-scope";
/// Generic form, without aliases. Only weights are in hexadecimal, because MLIR takes minutes to print them in decimal.
pub(super) const GENERIC: [&str; 3] =
    ["--mlir-print-op-generic", LOCAL_SCOPE, "--mlir-print-elementsattrs-with-hex-if-larger=65536"];

#[derive(Clone)]
pub(crate) struct Tool {
    pub path: PathBuf,
    /// The user's own arguments.
    pub args: Vec<String>,
    pub cancel: Cancel,
    forks: Arc<Forks>,
    /// The variables that put breakpoints into it. Empty for the untouched tool.
    tracing: Vec<(&'static str, String)>,
}

/// What became of one program.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    Printed(String),
    /// With its first error, if it gave one that can be traced to the program.
    Failed(Option<String>),
    Crash(Crash),
    Hang(String),
    NotRun,
}

pub(crate) struct Ran {
    pub stdout: String,
    pub stderr: String,
    pub succeeded: bool,
    /// The crash or hang that ended it.
    pub death: Option<Answer>,
    /// The crash is a sanitizer's report that did not stop the work.
    pub outlived_its_report: bool,
    /// Of a traced run, each with its place in `stderr`.
    pub events: Vec<(usize, Event)>,
}

impl Tool {
    pub fn new(path: &Path, args: &[String], settings: &Settings) -> Tool {
        let forks = match args {
            _ if settings.loads_afresh => Forks::none(),
            [] => Forks::late(),
            _ => Forks::default(),
        };
        let cancel = settings.cancel.clone();
        Tool { path: path.to_owned(), args: args.to_vec(), cancel, forks: forks.into(), tracing: Vec::new() }
    }

    pub fn traced(&self, tracing: Vec<(&'static str, String)>, settings: &Settings) -> Tool {
        Tool { tracing, ..Tool::new(&self.path, &self.args, settings) }
    }

    pub fn run(&self, flags: &[&str], input: &[u8], limits: Limits) -> Result<Ran, TargetError> {
        let command = || {
            let mut command = Command::new(&self.path);
            command.envs(process::QUIET_LLVM).envs(self.tracing.iter().cloned());
            command
        };
        let args: Vec<&str> = self.args.iter().map(String::as_str).chain(flags.iter().copied()).collect();
        let output = self.forks.run(command, &args, input, limits.for_input(input.len()), &self.cancel);
        // Checked afterwards, so that what a shell does about a missing script is not taken for a crash.
        self.check_presence()?;
        let output = output?;
        let exited_well = output.succeeded();
        let text =
            |bytes| String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into());
        let (stderr, events) =
            if self.tracing.is_empty() { (output.stderr, Vec::new()) } else { events::split(&output.stderr) };
        let (stdout, stderr): (String, String) = (text(output.stdout), text(stderr));
        let death = match output.end {
            End::Limit(limit) => Some(Answer::Hang(limit)),
            // The shell and the loader use these for a program that they could not start.
            End::Exited(status) if matches!(status.code(), Some(126 | 127)) => {
                return Err(TargetError::Broken(format!("{} cannot run: {}", self.path.display(), gist(&stderr))));
            }
            End::Exited(status) if crash::died(status, &stderr) => {
                process::check_resources(&stderr)?;
                Some(Answer::Crash(crash::read(status, &stderr)))
            }
            End::Exited(_) | End::Answered => None,
        };
        let outlived_its_report = death.is_some() && crash::outlived_its_report(&stderr);
        Ok(Ran { stdout, stderr, succeeded: exited_well && death.is_none(), death, outlived_its_report, events })
    }

    /// A fork server would go on running a tool that is gone, and whose findings nobody could reproduce.
    fn check_presence(&self) -> Result<(), TargetError> {
        access(&self.path, Access::EXEC_OK)
            .map_err(|why| TargetError::Missing(format!("{} can no longer be run: {why}", self.path.display())))
    }

    /// Runs it on MLIR.
    pub fn transform(&self, flags: &[&str], input: &[u8], limits: Limits) -> Result<Ran, TargetError> {
        // In local scope the tool prints no resources, and bytecode may hold some.
        let has_resources = str::from_utf8(input).map_or(true, |text| text.contains("dialect_resources"));
        let mut flags = [&[NO_THREADS], flags].concat();
        flags.retain(|&flag| !(has_resources && flag == LOCAL_SCOPE));
        self.run(&flags, input, limits)
    }

    /// Runs it on one program, as a user would.
    pub fn alone(&self, flags: &[&str], program: &str, time: Duration) -> Result<Answer, TargetError> {
        Ok(self.transform(&[&GENERIC, flags].concat(), program.as_bytes(), Limits::new(time))?.answer())
    }
}

impl Ran {
    pub fn answer(self) -> Answer {
        match self.death {
            Some(death) => death,
            None if self.succeeded => Answer::Printed(self.stdout),
            None => {
                let said = errors(&self.stderr).next().map(|(_, message)| message).or(self.stderr.lines().next());
                Answer::Failed(said.map(gist))
            }
        }
    }

    /// Why it did not succeed, in a line.
    pub fn complaint(&self) -> String {
        match &self.death {
            Some(Answer::Crash(crash)) => format!("it crashed: {crash}"),
            Some(Answer::Hang(limit)) => limit.clone(),
            _ => gist(errors(&self.stderr).next().map_or(&self.stderr, |(_, message)| message)),
        }
    }
}

/// The first line, made short and printable.
pub(super) fn gist(text: &str) -> String {
    let line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or("it gave no reason");
    line.trim().chars().filter(|c| !c.is_control()).take(600).collect()
}

/// Each error, with the line of the input that it points at.
pub(crate) fn errors(stderr: &str) -> impl Iterator<Item = (Option<usize>, &str)> {
    // Before MLIR 20, lines count from the start of the piece.
    static PLACE: LazyLock<Regex> = LazyLock::new(|| regex(r"<stdin>\x22?:([0-9]+)(?: offset \x22?:([0-9]+))?"));
    stderr.lines().filter(|line| !line.starts_with(' ')).filter_map(|line| {
        let (place, message) = line.strip_prefix("error: ").map(|rest| ("", rest)).or(line.split_once(": error: "))?;
        let line = PLACE.captures(if place.is_empty() { message } else { place }).and_then(|place| {
            let offset = place.get(2).map_or(Some(1), |offset| offset.as_str().parse::<usize>().ok())?;
            place[1].parse::<usize>().ok()?.checked_add(offset)?.checked_sub(1)
        });
        Some((line, message))
    })
}
