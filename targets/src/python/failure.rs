//! Messages and crash logs, cut down to what is the same for every program that has the same trouble.

use std::process::ExitStatus;
use std::sync::LazyLock;

use regex::Regex;

use crate::mlir::{ending, regex};

const LONGEST_MESSAGE: usize = 200;
const SIGNATURE_FRAMES: usize = 3;

/// The message with its types, shapes, layouts and numbers replaced by `_`. `file.cc:12` and `32-bit` stay.
pub(crate) fn without_particulars(message: &str) -> String {
    static PARTICULAR: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r"(?<kept>\w\.(cc|h|cpp|py):\d+|-?\d+-bit)",
            r"|'?(\b(vector|memref|tensor|array)|[#!][\w.]+)<([^<>]|<[^<>]*>)*>'?",
            r"|VectorLayout\(([^()]|\([^()]*\))*\)",
            r"|\d+,\{[-\d*, ]*\},\([\d, ]*\)(,-\d)*",
            r"|\([-\d*, ]*\d[-\d*, ]*\)|\[[-\d*, ]+\]|\{[-\d*, ]+\}",
            r"|'?\b([su]?i|b?f|u?int|b?float)\d+\b'?",
            r"|%\w+|-?\b(0x[[:xdigit:]]+|\d+(x\d+)*(\.\d+)?)\b",
        ))
    });
    let general = PARTICULAR.replace_all(message, |found: &regex::Captures<'_>| {
        found.name("kept").map_or("_", |kept| kept.as_str()).to_owned()
    });
    general.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_MESSAGE).collect()
}

/// What names the cause of a death, and the log from where it shows that.
///
/// It is the failed check, else the top frames of the stack, else just the signal and the stage.
pub(crate) fn crash_signature<'a>(status: ExitStatus, stage: &str, log: &'a str) -> (String, Option<&'a str>) {
    static FATAL: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"(?m)^(F\d{4} [\d:. ]+|[-\d:. ]+ F )(\S*/)?(?<check>\S+\] .*)|^.*?(?<other>(LLVM ERROR: |Assertion `|what\(\): ).*)",
        )
    });
    static FRAME: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?m)^(?:PC:)?\s+@\s+0x[[:xdigit:]]+ .*?((?:mlir|xla)::\S+)"));
    if let Some(fatal) = FATAL.captures(log) {
        let cause = fatal.name("check").or(fatal.name("other")).map_or("", |cause| cause.as_str());
        return (without_particulars(cause), fatal.get(0).map(|line| &log[line.start()..]));
    }
    let end = ending(status);
    let frames: Vec<&str> =
        FRAME.captures_iter(log).take(SIGNATURE_FRAMES).map(|frame| frame.extract::<1>().1[0]).collect();
    match FRAME.find(log) {
        Some(top) => (format!("{end} in {}", frames.join(" < ")), Some(&log[top.start()..])),
        None if stage.is_empty() => (end, None),
        None => (format!("{end} in {stage}"), None),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    fn signature(signal: i32, log: &str) -> String {
        crash_signature(ExitStatus::from_raw(signal), "a-pass", log).0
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
