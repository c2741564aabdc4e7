//! `details.json`: all that a report shows of a finding beyond its record.

use serde::{Deserialize, Serialize};

use crate::{Rewrite, command_line};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Details {
    pub command: Vec<String>,
    /// If `command` is a run of a tool like `mlir-opt`: that tool with the user's own arguments, and no passes.
    pub tool: Vec<String>,
    /// The variables that `command` needs, as `NAME=value`.
    pub environment: Vec<String>,
    /// The bug is in printing a program or in reading it back, and not in a pass.
    pub round_trip: bool,
    /// The bug shows only when `tool` reads what `command` printed.
    pub rereads: bool,
    /// And then it shows as a difference from the program that was printed.
    pub compares: bool,
    /// The flags that `plumbline replay` needs to set the target up, besides `--target`.
    pub target_flags: Vec<String>,
    /// What came of running the reproducer. `None` if it was not run.
    pub reproduces: Option<Reproduces>,
    pub before: String,
    pub after: Option<String>,
    /// Where the finding's `pattern` is known, and the compiler can stop around it.
    pub rewrite: Option<Rewrite>,
    /// For a wrong result: the inputs, the right values and the wrong ones.
    pub values: Option<[Vec<String>; 3]>,
    /// The wrong outputs, lane by lane.
    pub lanes: Vec<Lanes>,
    pub lowering: Option<Lowering>,
    /// What native code returned, or why it was not run.
    pub native: Option<String>,
    /// The broken rule, with its wording and its source.
    pub rule: Option<String>,
    /// What the compiler printed.
    pub log: Option<String>,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reproduces {
    Yes,
    /// It ran the compiled code and printed values, which were not compared with the finding's.
    Runs,
    No,
}

/// How a wrong result in unknown ops was seen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Lowering {
    pub passes: String,
    /// What it makes of the input, and of the output.
    pub before: String,
    pub after: String,
    /// With several lowerings: each one's passes, and the values that it gives.
    pub values: Vec<(String, String)>,
    pub assumption: String,
}

pub(crate) const GENERIC_FORM: &str = "--mlir-print-op-generic";

/// A program's lines, without their indentation or an anonymous module around them.
fn lines(program: &str) -> Vec<&str> {
    let inside = program.trim().strip_prefix("module {\n").and_then(|body| body.strip_suffix('}'));
    inside.unwrap_or(program).trim().lines().map(str::trim).collect()
}

impl Rewrite {
    /// Whether it is all that the passes do, so that the input and the output show it already.
    pub(crate) fn is_all_of(&self, details: &Details) -> bool {
        lines(&self.before) == lines(&details.before)
            && self.after.as_deref().map(lines) == details.after.as_deref().map(lines)
    }
}

impl Details {
    /// The reproducer, as a shell reads it.
    pub fn command_line(&self) -> String {
        let command = command_line(&self.in_environment(&self.command));
        let tool = command_line(&self.tool);
        match (self.rereads, self.compares) {
            (true, true) => {
                format!(r#"test "$({command} | {tool} {GENERIC_FORM})" = "$({tool} case.mlir {GENERIC_FORM})""#)
            }
            (true, false) => format!("{command} | {tool}"),
            (false, _) => command,
        }
    }

    pub(crate) fn in_environment(&self, command: &[String]) -> Vec<String> {
        if self.environment.is_empty() {
            command.to_vec()
        } else {
            [&["env".to_owned()], &self.environment[..], command].concat()
        }
    }

    /// The command that has plumbline itself judge `case.mlir`.
    pub(crate) fn replay(&self, target: &str) -> Vec<String> {
        let words = ["plumbline", "replay", "case.mlir", "--target", target].map(str::to_owned);
        [&words[..], &self.target_flags].concat()
    }
}

/// One wrong output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lanes {
    /// Which output it is, and its type.
    pub label: String,
    pub wrong: usize,
    pub total: usize,
    /// Of a large value, only some rows with wrong lanes.
    pub rows: Vec<LaneRow>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaneRow {
    /// The index of its first lane.
    pub at: Vec<usize>,
    pub lanes: Vec<Lane>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lane {
    pub expected: String,
    pub actual: String,
    /// The oracle's verdict. Two texts can differ rightly, as poison and a number do.
    pub wrong: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewrite_is_shown_again_only_if_the_passes_did_more() {
        let details = Details { before: "a\nb\n".to_owned(), after: Some("c\n".to_owned()), ..Details::default() };
        let rewrite =
            |after: &str| Rewrite { before: "module {\n  a\n  b\n}\n".to_owned(), after: Some(after.to_owned()) };
        assert!(rewrite("module {\n  c\n}\n").is_all_of(&details));
        assert!(!rewrite("module {\n  a\n  c\n}\n").is_all_of(&details));
    }
}
