//! `native.sh`: runs a miscompiled function, and prints each value beside the right one.

use std::fmt::Write;

use crate::command_line;

/// The file that the script runs.
pub const NATIVE_PROGRAM: &str = "native.mlir";
/// For a program that the bug keeps from ending.
pub(crate) const TIME_LIMIT: &str = "timeout 10 ";

/// A program that prints values, and how the compiler's own tools run it.
#[derive(Clone, Copy, Debug)]
pub struct NativeRun<'a> {
    /// It has a `CHECK` line for each value.
    pub file: &'a str,
    /// The commands of a pipe. The first reads the file, and the last runs it.
    pub stages: &'a [Vec<String>],
    /// A name for each line that it prints, and the line's right text.
    pub lines: &'a [(String, String)],
    pub hangs: bool,
}

const HEAD: &str = r#"#!/bin/sh
# Runs native.mlir. Exits 1 while the bug is there, 0 once it is gone, and 2 if the tools cannot build the program.
# Set MLIR_OPT and MLIR_RUNNER to try another build.
"#;

const CHECK: &str = r#"# The runner takes the program's death for its own, so it is heard only if it could not start the program.
printed=$(run 2>/dev/null)
status=$?
case $status in 1 | 126 | 127) run; exit 2 ;; esac

wrong=0
check() {
  read -r actual
  [ "$actual" != -nan ] || actual=nan
  if [ "$actual" = "$2" ]; then mark=; else mark='   <- WRONG' wrong=1; fi
  printf '%s: expected %s, actual %s%s\n' "$1" "$2" "${actual:-nothing}" "$mark"
}
"#;

const TAIL: &str = r#"case $status in
  0) ;;
  124) echo "expected it to end, but it does not" && exit 1 ;;
  *) echo "expected it to return, but it died with status $status" && exit 1 ;;
esac
exit "$wrong"
"#;

pub fn native_script(run: &NativeRun<'_>) -> String {
    let mut script = HEAD.to_owned();
    let Some((runner, opts)) = run.stages.split_last() else { return script };
    for (variable, words) in [("MLIR_OPT", opts.first().unwrap_or(runner)), ("MLIR_RUNNER", runner)] {
        _ = writeln!(script, "[ -n \"${variable}\" ] || {variable}={}", command_line(&words[..1]));
    }
    _ = writeln!(script, "\nir=$(cat -- \"$(dirname -- \"$0\")/{NATIVE_PROGRAM}\") || exit 2");
    for words in opts {
        _ = writeln!(script, "ir=$(printf '%s\\n' \"$ir\" | \"$MLIR_OPT\" {}) || exit 2", command_line(&words[1..]));
    }
    let (limit, flags) = (if run.hangs { TIME_LIMIT } else { "" }, command_line(&runner[1..]));
    _ = write!(script, "run() {{ printf '%s\\n' \"$ir\" | {limit}\"$MLIR_RUNNER\" {flags}; }}\n{CHECK}");
    if !run.lines.is_empty() {
        script += "{\n";
        for (label, right) in run.lines {
            _ = writeln!(script, "  check {}", command_line(&[label.clone(), right.clone()]));
        }
        script += "} <<END\n$printed\nEND\n";
    }
    script + TAIL
}
