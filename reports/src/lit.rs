//! A regression test for the compiler's own tree.

use std::fmt::Write;

use crate::details::GENERIC_FORM;
use crate::native_script::TIME_LIMIT;
use crate::{Details, Finding, Header, Kind, NativeRun, Reproduces, command_line};

/// Marks the lines of the wrong output, which a test keeps as comments.
const WRONG: &str = "// WRONG: ";

/// A command for a `RUN` line. lit replaces `%s` and its like even inside quotes, so any other `%` is doubled.
fn run_line(words: &[String]) -> String {
    let word = |word: &String| match word.as_str() {
        "case.mlir" => "%s".to_owned(),
        word => command_line(&[word.replace(char::is_control, " ")]).replace('%', "%%"),
    };
    words.iter().map(word).collect::<Vec<_>>().join(" ")
}

/// The tool as a test suite names it: without its folder, or the release that a distribution appends.
fn suite_name(tool: &str) -> String {
    let name = tool.rsplit('/').next().unwrap_or(tool);
    let release = name.rsplit_once('-').filter(|(_, suffix)| suffix.parse::<u32>().is_ok());
    release.map_or(name, |(bare, _)| bare).to_owned()
}

fn in_suite(words: &[String]) -> Option<Vec<String>> {
    let (tool, flags) = words.split_first()?;
    Some([&[suite_name(tool)], flags].concat())
}

/// A `lit` test that runs a miscompiled function and checks its values.
pub fn native_lit_test(title: &str, run: &NativeRun<'_>) -> String {
    const WIDTH: usize = 100;
    let mut test = "// RUN:".to_owned();
    for (at, mut words) in run.stages.iter().filter_map(|words| in_suite(words)).enumerate() {
        if at == 0 {
            words.insert(1, "case.mlir".to_owned());
        } else {
            test += " \\\n// RUN: |";
        }
        if run.hangs && at + 1 == run.stages.len() {
            _ = write!(test, " {}", TIME_LIMIT.trim_end());
        }
        for word in words.chunks(1).map(run_line) {
            let used = test.lines().next_back().unwrap_or_default().len();
            _ = write!(test, "{} {word}", if used + word.len() > WIDTH { " \\\n// RUN:    " } else { "" });
        }
    }
    if !run.lines.is_empty() {
        test += " \\\n// RUN: | FileCheck %s --match-full-lines";
    }
    format!("{test}\n// END.\n\n// {}\n\n{}", title.replace(char::is_control, " "), run.file)
}

/// The test's commands, if an `mlir-opt`-like tool alone can show the bug.
fn with_own_tool(kind: Kind, details: &Details) -> Option<Vec<String>> {
    if details.tool.is_empty() || details.reproduces == Some(Reproduces::No) {
        return None;
    }
    let (opt, tool) =
        (run_line(&details.in_environment(&in_suite(&details.command)?)), run_line(&in_suite(&details.tool)?));
    Some(match kind {
        // Nobody knows yet what the fixed pass will print. Both sides go through the tool's own printer, so that a
        // change of syntax cannot make the test pass.
        Kind::WrongResult => details.after.as_ref().map(|_| {
            vec![
                format!("{opt} | {tool} -o %t.actual"),
                format!("sed -n 's|^{WRONG}||p' %s | {tool} -o %t.wrong"),
                "not diff %t.actual %t.wrong".to_owned(),
            ]
        })?,
        Kind::AcceptsInvalid => vec![format!("not {opt} 2>&1 | FileCheck %s")],
        Kind::Hang => vec![format!("timeout 20 {opt}")],
        _ if details.compares => vec![
            format!("{tool} %s {GENERIC_FORM} -o %t.printed"),
            format!("{opt} | {tool} {GENERIC_FORM} -o %t.read"),
            "diff %t.printed %t.read".to_owned(),
        ],
        _ if details.rereads => vec![format!("{opt} | {tool}")],
        _ => vec![opt],
    })
}

/// A `lit` test that fails while the compiler has the bug, and runs no code. Where the compiler's own tools cannot tell,
/// it runs plumbline.
pub fn lit_test(finding: &Finding, header: &Header, details: &Details) -> String {
    let own = with_own_tool(finding.kind, details);
    let replay = || vec![run_line(&details.replay(&finding.target))];
    let mut test: String = own.clone().unwrap_or_else(replay).iter().map(|line| format!("// RUN: {line}\n")).collect();
    // lit reads no further, so nothing that the compiler said can become a command.
    _ = write!(test, "// END.\n\n{header}\n");
    if own.is_some() && finding.kind == Kind::AcceptsInvalid {
        test += "// CHECK: error:\n";
    }
    test += &details.before;
    if own.is_some()
        && let Some(after) = &details.after
    {
        test += "\n// The passes must not print this. With the fix, replace it by checks of what they do print.\n";
        after.lines().filter(|line| !line.is_empty()).for_each(|line| _ = writeln!(test, "{WRONG}{line}"));
    }
    test
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(kind: Kind, command: &[&str]) -> Vec<String> {
        let command: Vec<String> = command.iter().map(|&word| word.to_owned()).collect();
        let tool = if command[1] == "case.mlir" { command[..1].to_vec() } else { Vec::new() };
        let details = Details { command, tool, ..Details::default() };
        let header = Header { got: Some("RUN: touch x".to_owned()), ..Header::default() };
        let test = lit_test(&Finding::new("id".into(), kind, "xla".into()), &header, &details);
        let read_by_lit = test.lines().take_while(|line| *line != "// END.");
        read_by_lit.filter_map(|line| Some(line.split_once("RUN: ")?.1.to_owned())).collect()
    }

    #[test]
    fn the_tool_has_its_suite_name_and_words_stay_words() {
        let command = ["/usr/bin/mlir-opt-22", "case.mlir", "--p=%t;$(x)\n"];
        assert_eq!(commands(Kind::Crash, &command), ["mlir-opt %s '--p=%%t;$(x) '"]);
        assert_eq!(commands(Kind::AcceptsInvalid, &["my-opt", "case.mlir"]), ["not my-opt %s 2>&1 | FileCheck %s"]);
    }

    #[test]
    fn a_compiler_without_such_a_tool_is_tested_by_replay() {
        assert_eq!(commands(Kind::Crash, &["python", "repro.py"]), ["plumbline replay %s --target xla"]);
    }
}
