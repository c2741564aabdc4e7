//! Reads many pieces of users' files through one process.
//!
//! Such a piece may define aliases, so it cannot be nested as a program of a batch is. A marked piece follows each one
//! instead, and tells where its output ends.

use std::fmt::Write;
use std::time::Duration;

use super::Mlir;
use super::compile::{read, refusal, settle};
use super::pieces::{MARK, PADDING};
use super::tool::{Answer, GENERIC, errors, gist};
use crate::process::Limits;
use crate::{BulkReader, Outcome, TargetError};

const MOST_PIECES: usize = 512;
/// Expanded aliases make the output many times as long, and that has a limit.
const MOST_BYTES: usize = 2 << 20;
const SEPARATOR: &str = "// -----\n";

impl BulkReader for Mlir {
    fn read(&self, pieces: &[&str], timeout: Duration) -> Result<Vec<Outcome>, TargetError> {
        // MLIR 16 runs the pipeline of a crash reproducer unasked.
        let would_run = |piece: &str| self.major < 17 && piece.contains("external_resources");
        let safe: Vec<&str> = pieces.iter().map(|&piece| if would_run(piece) { "" } else { piece }).collect();
        let mut answers = Vec::new();
        while answers.len() < safe.len() {
            let rest = &safe[answers.len()..];
            answers.extend(self.read_until_death(&rest[..share(rest)], timeout)?);
        }
        let mut outcomes = Vec::new();
        for (answer, piece) in answers.iter().zip(pieces) {
            let mut outcome = match would_run(piece) {
                true => {
                    Outcome::Rejected(format!("{} would run the pipeline that the file holds", self.info.name).into())
                }
                false => settle(answer, read, refusal),
            };
            if let Outcome::Compiled(module) = &mut outcome {
                self.decode(module)?;
            }
            outcomes.push(outcome);
        }
        Ok(outcomes)
    }
}

impl Mlir {
    /// The answers of one process, up to the piece that it died in. There is at least one.
    fn read_until_death(&self, pieces: &[&str], timeout: Duration) -> Result<Vec<Answer>, TargetError> {
        let (input, first_lines) = input(pieces);
        let flags = [&GENERIC[..], &["--split-input-file", "--mlir-print-op-on-diagnostic=false"]].concat();
        let limits = Limits { rounds: pieces.len() as u32, ..Limits::new(timeout) };
        let ran = self.tool.transform(&flags, input.as_bytes(), limits)?;
        let mut complaints = vec![None; pieces.len()];
        for (line, message) in errors(&ran.stderr) {
            let after = line.map_or(0, |line| first_lines.partition_point(|&first| first <= line));
            if let Some(piece) = after.checked_sub(1) {
                complaints[piece].get_or_insert_with(|| gist(message));
            }
        }
        let answer = |(printed, complaint): (&str, Option<String>)| match printed.contains("\"builtin.module\"") {
            true => Answer::Printed(printed.to_owned()),
            false => Answer::Failed(complaint),
        };
        let mut answers: Vec<Answer> = outputs(&ran.stdout).into_iter().zip(complaints).map(answer).collect();
        if let Some(fatal) = pieces.get(answers.len()) {
            answers.push(match ran.death {
                Some(hang @ Answer::Hang(_)) if answers.is_empty() => hang,
                _ => self.tool.alone(&[], fatal, timeout)?,
            });
        }
        Ok(answers)
    }
}

/// How many of the pieces the next process takes.
fn share(pieces: &[&str]) -> usize {
    let mut bytes = 0;
    let fits = |piece: &&&str| {
        bytes += piece.len();
        bytes <= MOST_BYTES
    };
    pieces.iter().take(MOST_PIECES).take_while(fits).count().max(1)
}

/// The text for the tool, and the line that each piece starts in.
fn input(pieces: &[&str]) -> (String, Vec<usize>) {
    let (mut text, mut first_lines, mut line) = (String::new(), Vec::new(), 1);
    let padding = " ".repeat(PADDING);
    for piece in pieces {
        first_lines.push(line);
        _ = write!(text, "{piece}\n{SEPARATOR}module attributes {{{MARK} = \"{padding}\"}} {{}}\n{SEPARATOR}");
        line += 4 + piece.bytes().filter(|&byte| byte == b'\n').count();
    }
    (text, first_lines)
}

/// What was printed before each marked piece.
fn outputs(stdout: &str) -> Vec<&str> {
    let end_of_mark = format!("}}) {{{MARK} = ");
    let (mut outputs, mut start, mut last_module, mut at) = (Vec::new(), 0, 0, 0);
    for line in stdout.split_inclusive('\n') {
        if line.starts_with("\"builtin.module\"") {
            last_module = at;
        } else if line.starts_with(&end_of_mark) {
            outputs.push(&stdout[start..last_module.max(start)]);
            start = at + line.len();
        }
        at += line.len();
    }
    outputs
}
