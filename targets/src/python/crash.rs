//! Reads a crash from what a worker wrote as it died.

use std::process::ExitStatus;
use std::sync::LazyLock;

use regex::Regex;

use crate::crash::{Crash, Frame, Reason};
use crate::normalise::{Source, regex};

const SIGNATURE_FRAMES: usize = 3;
const LOG_LINES: usize = 60;

/// It is named by the failed check, else by the top frames of the stack, else just by the signal and the stage.
pub(super) fn read(status: ExitStatus, stage: &str, stderr: &str) -> Crash {
    static FATAL: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"(?m)^(F\d{4} [\d:. ]+|[-\d:. ]+ F )(\S*/)?(?<check>\S+\] .*)|^.*?(?<other>(LLVM ERROR: |Assertion `|what\(\): ).*)",
        )
    });
    static FRAME: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?m)^(?:PC:)?\s+@\s+0x[[:xdigit:]]+ .*?((?:mlir|xla)::\S+)"));
    let log_from = |start: usize| stderr[start..].lines().take(LOG_LINES).collect::<Vec<_>>().join("\n");
    if let Some(fatal) = FATAL.captures(stderr) {
        let said = fatal.name("check").or(fatal.name("other")).map_or("", |said| said.as_str());
        let log = log_from(fatal.get(0).map_or(0, |line| line.start()));
        return Crash { reason: Reason::Said(Source::Package.normalise(said)), frames: Vec::new(), log };
    }
    let reason = Reason::Ended(status.into());
    if let Some(top) = FRAME.find(stderr) {
        let frames = FRAME.captures_iter(stderr).take(SIGNATURE_FRAMES).map(|line| Frame::Named(line[1].to_owned()));
        return Crash { reason, frames: frames.collect(), log: log_from(top.start()) };
    }
    let lines: Vec<&str> = stderr.lines().collect();
    let frames = if stage.is_empty() { Vec::new() } else { vec![Frame::Stage(stage.to_owned())] };
    Crash { reason, frames, log: lines[lines.len().saturating_sub(LOG_LINES)..].join("\n") }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    fn signature(signal: i32, log: &str) -> String {
        read(ExitStatus::from_raw(signal), "a-pass", log).signature()
    }

    #[test]
    fn a_failed_check_reads_the_same_in_both_log_formats() {
        for head in ["F0000 00:00:17982.004425   31905 ", "2025-01-02 17:35:03.236399: F external/xla/"] {
            let log =
                format!("a warning\n{head}array.h:304] Check failed: n == size() (1 vs. 24) \n  @ 0x7f mlir::f()");
            assert_eq!(signature(6, &log), "array.h:304] Check failed: n == size() (_ vs. _)");
        }
    }

    #[test]
    fn other_deaths_are_named_by_frames_or_else_by_the_stage() {
        let log = "PC: @     0x7f12  (unknown)  mlir::a()\n    @ 0x7f34   1904  Handler()\n    @ 0x7f56   96  xla::b()";
        assert_eq!(signature(11, log), "SIGSEGV in mlir::a() < xla::b()");
        assert_eq!(signature(11, ""), "SIGSEGV in a-pass");
    }
}
