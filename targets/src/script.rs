//! Scripts: the user's own test of whether a file is interesting, and the reproducers of findings.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::mlir::died;
use crate::process::{self, End, Limits};
use crate::{Cancel, TargetError};

/// Runs `script` on `file`, and gives its exit status as a shell would. `None` if it passes a limit.
pub fn run_script(script: &Path, file: &Path, timeout: Duration, cancel: &Cancel) -> Result<Option<i32>, TargetError> {
    // A bare name means the file in this folder, if there is one.
    let program = if script.is_file() { Path::new(".").join(script) } else { script.to_owned() };
    let limits = Limits { memory: usize::MAX, ..Limits::new(timeout) };
    match process::run(Command::new(program).arg(file), b"", limits, cancel).map(|output| output.end) {
        Ok(End::Exited(status)) => Ok(status.code().or(status.signal().map(|signal| 128 + signal))),
        Ok(End::Limit(_) | End::Answered) => Ok(None),
        Err(TargetError::Io { source, .. }) => {
            Err(TargetError::Missing(format!("cannot run {}: {source}", script.display())))
        }
        Err(error) => Err(error),
    }
}

/// Not 1, which Python and the compilers give for any error.
pub(crate) const WRONG_VALUE: i32 = 10;

/// How a run of a reproducer ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reproduced {
    /// With what it printed.
    Succeeded(Vec<u8>),
    /// It reported an error.
    Failed,
    /// It exited with the status by which a script says that a value is not the expected one.
    WrongValue,
    Crashed,
    /// It passed its limit of time, memory or output.
    Hung,
    /// A program that it names could not be started.
    NotStarted,
}

/// Runs a shell script in a new folder that holds `files`, and that is removed afterwards.
pub fn run_reproducer(
    script: &str,
    files: &[(String, String)],
    timeout: Duration,
    cancel: &Cancel,
) -> Result<Reproduced, TargetError> {
    const DOING: &str = "cannot write a reproducer to the temporary folder";
    let folder = tempfile::TempDir::with_prefix("plumbline-reproducer-").map_err(TargetError::io(DOING))?;
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).map_err(TargetError::io(DOING))?;
    }
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script]).current_dir(&folder).env("TMPDIR", folder.path()).envs(process::QUIET_LLVM);
    let size = files.iter().map(|(_, text)| text.len()).sum();
    let output = process::run(&mut shell, b"", Limits::new(timeout).for_input(size), cancel)?;
    Ok(match output.end {
        End::Exited(status) if matches!(status.code(), Some(126 | 127)) => Reproduced::NotStarted,
        End::Exited(status) if status.code() == Some(WRONG_VALUE) => Reproduced::WrongValue,
        End::Exited(status) if died(status, &String::from_utf8_lossy(&output.stderr)) => Reproduced::Crashed,
        End::Exited(status) if status.success() => Reproduced::Succeeded(output.stdout),
        End::Exited(_) => Reproduced::Failed,
        End::Limit(_) | End::Answered => Reproduced::Hung,
    })
}
