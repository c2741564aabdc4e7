//! Reads a crash from what LLVM's signal handler prints.

use std::collections::BTreeMap;
use std::process::ExitStatus;
use std::sync::LazyLock;

use regex::Regex;

use crate::crash::{Crash, Frame, Reason};
use crate::normalise::{Source, regex};

/// Frames of the crash handler and of the ways to abort.
const RUNTIME: [&str; 12] = [
    "llvm::sys::",
    "SignalHandler",
    "PrintStackTrace",
    "llvm::report_",
    "llvm::llvm_unreachable",
    "mlir::detail::reportFatal",
    "__restore_rt",
    "__assert",
    "__GI_",
    "__pthread",
    "raise",
    "abort",
];
/// Frames that call every pass, pattern or folder. What lies below them depends on the way there, not on the cause.
const DRIVERS: [&str; 6] = [
    "mlir::detail::OpToOpPassAdaptor",
    "mlir::PatternApplicator",
    "mlir::Operation::fold",
    "mlir::verify",
    "mlir::MlirOptMain",
    "main",
];
/// LLVM prints at most 256 frames, and only runaway recursion comes near that.
const OVERFLOW_FRAMES: usize = 240;

/// A report of UBSan, with its file and line. It goes on after one, unless it was built not to.
static RUNTIME_ERROR: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)^/?(?:[^\s/]+/)*([^\s/:]+(?::\d+)?)(?::\d+)?: runtime error: "));
/// The first line of any other sanitizer's report.
static SANITIZER: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^(==\d+== ?)?(ERROR|WARNING): \w+Sanitizer: "));

/// Whether the process died, as opposed to reporting an error. Sanitizers and some fatal errors exit with 1, or with 0.
pub(crate) fn died(status: ExitStatus, stderr: &str) -> bool {
    static FATAL: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?m)^(LLVM ERROR: |Stack dump:|SUMMARY: (Address|Memory|UndefinedBehavior)San)"));
    sanitizer_report(stderr).is_some() || (!status.success() && (status.code() != Some(1) || FATAL.is_match(stderr)))
}

/// Whether a sanitizer reported something that does not stop the work where it happens.
pub(super) fn outlived_its_report(stderr: &str) -> bool {
    RUNTIME_ERROR.is_match(stderr) || stderr.contains("ERROR: LeakSanitizer")
}

/// The text from the start of the first report of a sanitizer.
fn sanitizer_report(stderr: &str) -> Option<&str> {
    let start = [&RUNTIME_ERROR, &SANITIZER].into_iter().filter_map(|head| Some(head.find(stderr)?.start())).min()?;
    Some(&stderr[start..])
}

/// A report up to the end of its first stack. The later ones tell who allocated or freed the memory.
fn first_stack(report: &str) -> &str {
    static TOP: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^ *#0 0x|^SUMMARY: |^Stack dump:"));
    let mut marks = TOP.find_iter(report);
    let end = match marks.next() {
        Some(top) if top.as_str().ends_with("0x") => marks.next(),
        other => other,
    };
    &report[..end.map_or(report.len(), |end| end.start())]
}

pub(super) fn read(status: ExitStatus, stderr: &str) -> Crash {
    let crash = |reason, frames| Crash { reason, frames, log: log(stderr) };
    let report = sanitizer_report(stderr);
    let stack = stack(report.map_or(stderr, first_stack));
    if stack.len() >= OVERFLOW_FRAMES {
        return crash(Reason::StackOverflow, cycle(&stack));
    }
    let said = last_words(stderr);
    let checks_a_pass = |pair: &[Line]| pair[0].frame.name() == "mlir::verify" && pair[1].is_in(&DRIVERS[..1]);
    if said.is_none() && stack.windows(2).any(checks_a_pass) {
        return crash(Reason::DanglingValue, Vec::new());
    }
    // The handler's own frames may have no names, but they end where libc's begin.
    let handler = if report.is_some() { None } else { stack.iter().take(6).position(|line| line.in_libc) };
    let own = stack[handler.unwrap_or(0)..].iter().filter(|line| !line.in_libc && !line.is_in(&RUNTIME));
    let top: Vec<Frame> = own.take_while(|line| !line.is_in(&DRIVERS)).take(3).map(|line| line.frame.clone()).collect();
    if let Some(place) = report.and_then(|report| RUNTIME_ERROR.captures(report.lines().next()?)) {
        let frames = if top.is_empty() { vec![Frame::Named(place[1].to_owned())] } else { top };
        return crash(Reason::Said("UndefinedBehaviorSanitizer: undefined-behavior".to_owned()), frames);
    }
    crash(said.map_or(Reason::Ended(status.into()), Reason::Said), top)
}

/// The part of what it wrote that shows the crash: the start of a sanitizer's report, or else the end.
fn log(stderr: &str) -> String {
    let report = sanitizer_report(stderr);
    let lines: Vec<&str> = report.unwrap_or(stderr).lines().collect();
    let dump = lines.iter().rposition(|line| line.starts_with("Stack dump:"));
    let from = match (report, dump) {
        (Some(_), _) => 0,
        (None, Some(dump)) => dump.saturating_sub(8),
        (None, None) => lines.len().saturating_sub(60),
    };
    lines[from..].iter().take(60).map(|line| line.chars().take(300).chain(['\n']).collect::<String>()).collect()
}

/// What the process said as it died.
fn last_words(stderr: &str) -> Option<String> {
    static SAID: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"(?m): (Assertion [`'].*) failed\.$",
            r"(?m)^(LLVM ERROR: .*)",
            r"(?m)^(?:(.*)\n)?(UNREACHABLE executed)",
            r"(?m)^SUMMARY: (\w+Sanitizer: [\w-]+)(?:.*( in [^(\n]*))?",
        ]
        .map(regex)
    });
    let said = SAID.iter().find_map(|pattern| pattern.captures(stderr))?;
    let parts: Vec<&str> = said.iter().skip(1).flatten().map(|part| part.as_str().trim()).collect();
    Some(Source::Llvm.normalise(&parts.join(" ")))
}

/// A line of a stack trace.
struct Line {
    frame: Frame,
    in_libc: bool,
}

impl Line {
    fn is_in(&self, functions: &[&str]) -> bool {
        functions.iter().any(|function| self.frame.name().starts_with(function))
    }
}

fn stack(stderr: &str) -> Vec<Line> {
    // `3 libMLIR.so 0x7f.. f(int) + 18` without a symbolizer, and `#3 0x7f.. f(int) (/lib/libMLIR.so+0x12)` with one.
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?m-u)^ *(?:[0-9]+ +([!-~]+) +|#[0-9]+ )0x[0-9a-f]+([0-9a-f]{3})\b ?(?u:(.*))$"));
    let frame = |line: regex::Captures<'_>| {
        let (file, rest) = (line.get(1).map_or("", |file| file.as_str()), &line[3]);
        let function = function(rest);
        let stem = file.split('.').next().unwrap_or(file);
        let in_libc = ["libc.so", "libpthread", "libstdc++"].iter().any(|c| file.starts_with(c) || rest.contains(c));
        let frame = match file {
            _ if !function.is_empty() => Frame::Named(function),
            // It jumped to an address that is in no file, and differs from run to run.
            "(error)" => Frame::Address("nowhere".to_owned()),
            // Address randomization leaves the place in a page alone.
            _ => Frame::Address(format!("{stem}+0x{}", &line[2])),
        };
        Line { frame, in_libc }
    };
    LINE.captures_iter(stderr).map(frame).collect()
}

/// A function's name without its return type, template arguments and parameters.
fn function(text: &str) -> String {
    let (mut name, mut depth) = (String::new(), 0usize);
    for c in text.replace("(anonymous namespace)::", "").chars() {
        match c {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            '(' | '+' | '/' if depth == 0 => break,
            _ if depth == 0 => name.push(c),
            _ => {}
        }
    }
    name.split_whitespace().last().unwrap_or_default().to_owned()
}

/// The functions that recur, in an order that does not depend on which of them ran out of stack.
fn cycle(stack: &[Line]) -> Vec<Frame> {
    let mut counts = BTreeMap::<&Frame, usize>::new();
    stack.iter().for_each(|line| *counts.entry(&line.frame).or_default() += 1);
    counts.into_iter().filter(|&(_, count)| count >= 5).map(|(frame, _)| frame.clone()).take(3).collect()
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    fn signature(status: ExitStatus, stderr: &str) -> String {
        read(status, stderr).signature()
    }

    fn trace(base: u64, said: &str, frames: &[&str]) -> String {
        let handler = ["libLLVM.so.22.1 llvm::sys::RunSignalHandlers() + 131", "libLLVM.so.22.1 ", "libc.so.6 "];
        let line = |(number, frame): (usize, &&str)| {
            let (file, function) = frame.split_once(' ').unwrap();
            format!("{number}  {file} {:#018x} {function}\n", base + 0x123)
        };
        format!("{said}\nStack dump:\n{}", handler.iter().chain(frames).enumerate().map(line).collect::<String>())
    }

    #[test]
    fn frames_name_the_cause_at_any_load_address() {
        let frames = [
            "libMLIR.so.22.1 mlir::Type llvm::cast<mlir::A<int>>(mlir::Value) + 4",
            "libMLIR.so.22.1 ",
            "libMLIR.so.22.1 mlir::Operation::fold(int) + 9",
            "libMLIR.so.22.1 mlir::Caller() + 1",
        ];
        for (base, status) in [(0x7f00_0000_1000, 11), (0x7f12_3456_7000, 139 << 8)] {
            let signature = signature(ExitStatus::from_raw(status), &trace(base, "", &frames));
            assert_eq!(signature, "SIGSEGV in llvm::cast < libMLIR+0x123");
        }
    }

    #[test]
    fn what_trips_over_a_dangling_value_is_no_part_of_the_name() {
        let name = |frames: &[&str]| signature(ExitStatus::from_raw(11), &trace(0x1000, "", frames));
        let (verify, pass) = ("x.so mlir::verify() + 1", "x.so mlir::detail::OpToOpPassAdaptor::run() + 1");
        assert_eq!(name(&["x.so print() + 1", verify, pass]), name(&["x.so getType() + 1", verify, pass]));
        assert_eq!(name(&["x.so getType() + 1", verify, "x.so parse() + 1"]), "SIGSEGV in getType");
    }

    #[test]
    fn an_assertion_is_named_without_its_path() {
        let said = "mlir-opt: /src/Casting.h:566: auto cast(): Assertion `isa<To>(Val)' failed.";
        let log = trace(0x1000, said, &["libc.so.6 abort + 211", "mlir-opt mlir::Foo::verify() + 1"]);
        assert_eq!(signature(ExitStatus::from_raw(6), &log), "Assertion `isa<To>(Val)' in mlir::Foo::verify");
    }

    #[test]
    fn a_stack_overflow_is_named_by_its_cycle() {
        let cycle = ["x.so b() + 1", "x.so a() + 1"].repeat(126);
        for frames in [&cycle[1..], &[&["x.so leaf() + 1"], &cycle[2..]].concat()] {
            assert_eq!(signature(ExitStatus::from_raw(11), &trace(0x1000, "", frames)), "stack overflow in a, b");
        }
    }

    #[test]
    fn a_sanitizer_report_keeps_its_first_stack() {
        let stack = |name: &str, depth: usize| -> String {
            (0..depth).map(|at| format!("    #{at} 0x55d0c0de1234 in {name}{at}(int) /src/a.cpp:3:1\n")).collect()
        };
        let report = format!(
            "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x60\n{}\nfreed by thread T0 here:\n{}\n\
             previously allocated here:\n{}\nSUMMARY: AddressSanitizer: heap-use-after-free /src/a.cpp:3:1 in use0(int)\n",
            stack("use", 90),
            stack("erase", 90),
            stack("create", 90),
        );
        let named = signature(ExitStatus::from_raw(1 << 8), &report);
        assert_eq!(named, "AddressSanitizer: heap-use-after-free in use0 in use0 < use1 < use2");
        assert!(log(&report).starts_with("==7==ERROR") && log(&report).contains("use40"));
    }

    #[test]
    fn undefined_behaviour_is_a_death_even_if_the_tool_goes_on() {
        let (status, log) =
            (ExitStatus::default(), "/src/lib/Fold.cpp:41:9: runtime error: shift exponent 64 is too large");
        assert!(died(status, log) && !died(status, "// a.cpp:1:1: runtime error: quoted from the input"));
        assert_eq!(signature(status, log), "UndefinedBehaviorSanitizer: undefined-behavior in Fold.cpp:41");
    }

    #[test]
    fn a_sanitizer_report_is_a_death_but_a_diagnostic_is_not() {
        let (status, log) = (ExitStatus::from_raw(1 << 8), "SUMMARY: AddressSanitizer: double-free a.cpp:3 in f(int)");
        assert!(died(status, log) && !died(status, "<stdin>:1:1: error: LLVM ERROR: no"));
        assert_eq!(signature(status, log), "AddressSanitizer: double-free in f");
    }
}
