//! The user's own test of whether a file is interesting.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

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
