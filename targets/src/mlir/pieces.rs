//! The text of a batch. It is split at `// -----` into pieces, and each piece is a module that holds a group of programs,
//! each in a module of its own.

use std::fmt::Write;

use super::tool::{Ran, errors};
use super::trace::Landmarks;

/// The attribute that numbers a piece. It is printed last.
pub(super) const MARK: &str = "plumbline.piece";
/// The mark is longer than the tool's output buffer, so that a crash loses nothing of the pieces before it.
pub(super) const PADDING: usize = 4200;

/// Positions of programs.
pub(super) type Group = Vec<usize>;

/// Where a program starts in the input.
#[derive(Clone, Copy)]
pub(super) struct Start {
    line: usize,
    piece: usize,
    program: usize,
}

/// What one process showed of a piece.
#[derive(Default)]
pub(super) struct Seen<'a> {
    pub printed: Option<Vec<&'a str>>,
    /// The first error in each program that had one.
    pub errors: Vec<(usize, &'a str)>,
}

impl Seen<'_> {
    pub fn left_a_trace(&self) -> bool {
        self.printed.is_some() || !self.errors.is_empty()
    }
}

/// Aliases and resources can only stand at the top of a file, and a string may hold the marker that splits it.
pub(super) fn can_nest(program: &str) -> bool {
    !program.starts_with(['#', '!']) && !program.contains("{-#") && !program.contains("// ---")
}

/// The text for the tool after the lines that it has already, and where each program starts.
pub(super) fn input(mut text: String, programs: &[&str], groups: &[Group]) -> (String, Vec<Start>) {
    let (mut starts, mut line) = (Vec::new(), 1 + text.lines().count());
    let padding = " ".repeat(PADDING);
    for (piece, group) in groups.iter().enumerate() {
        if piece > 0 {
            text += "// -----\n";
            line += 1;
        }
        _ = writeln!(text, "module attributes {{{MARK} = \"{piece}{padding}\"}} {{");
        line += 1;
        for &at in group {
            starts.push(Start { line, piece, program: at });
            let program = programs[at].trim_end();
            let (open, close) = if is_module(program) { ("", "") } else { ("module {", "}") };
            _ = writeln!(text, "{open}\n{program}\n{close}");
            line += 3 + program.bytes().filter(|&byte| byte == b'\n').count();
        }
        text += "}\n";
        line += 1;
    }
    (text, starts)
}

/// Whether the text is one module, as plumbline or the tool prints it.
pub(super) fn is_module(program: &str) -> bool {
    program.starts_with("module ") || program.starts_with("  \"builtin.module\"")
}

/// The number of each piece that was printed to its end, where its last line starts, and the modules in it.
fn printed_pieces(stdout: &str) -> Vec<(usize, usize, Vec<&str>)> {
    let (mut pieces, mut modules, mut start, mut at) = (Vec::new(), Vec::new(), None, 0);
    for line in stdout.split_inclusive('\n') {
        if line.starts_with("  \"builtin.module\"") {
            start = Some(at);
        } else if line.starts_with("  })") {
            modules.extend(start.take().map(|start| &stdout[start..at + line.len()]));
        } else if line.starts_with("})") {
            let value = line.split_once(MARK).and_then(|(_, rest)| rest.strip_prefix(" = \"")?.split_once(' '));
            let modules = std::mem::take(&mut modules);
            pieces.extend(value.and_then(|(number, _)| number.parse().ok()).map(|number| (number, at, modules)));
        }
        at += line.len();
    }
    pieces
}

/// What a process showed of each piece.
pub(super) fn seen<'a>(ran: &'a Ran, groups: &[Group], starts: &[Start]) -> Vec<Seen<'a>> {
    let mut seen: Vec<Seen<'_>> = groups.iter().map(|_| Seen::default()).collect();
    for (piece, _, modules) in printed_pieces(&ran.stdout) {
        if groups.get(piece).is_some_and(|group| group.len() == modules.len()) {
            seen[piece].printed = Some(modules);
        }
    }
    for (start, message) in owned_errors(ran, starts) {
        if seen[start.piece].errors.iter().all(|&(known, _)| known != start.program) {
            seen[start.piece].errors.push((start.program, message));
        }
    }
    seen
}

/// The errors that point at a program.
fn owned_errors<'a>(ran: &'a Ran, starts: &[Start]) -> impl Iterator<Item = (Start, &'a str)> {
    errors(&ran.stderr).filter_map(|(line, message)| {
        let line = line?;
        Some((*starts[..starts.partition_point(|start| start.line <= line)].last()?, message))
    })
}

pub(super) fn landmarks(ran: &Ran, starts: &[Start]) -> Landmarks {
    let place = |message: &str| message.as_ptr().addr() - ran.stderr.as_ptr().addr();
    Landmarks {
        errors: owned_errors(ran, starts).map(|(start, message)| (place(message), start.piece)).collect(),
        printed: printed_pieces(&ran.stdout).into_iter().map(|(piece, end, _)| (end, piece)).collect(),
    }
}
