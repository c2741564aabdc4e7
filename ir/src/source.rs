//! A source file: its pieces, and messages that point into it.

use std::ops::Range;
use std::sync::OnceLock;

#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

/// The part of a file between two `// -----` lines. Offsets in what is parsed from it count from the file's start.
#[derive(Clone, Debug)]
pub struct Piece<'a> {
    pub(crate) file: &'a str,
    pub(crate) range: Range<usize>,
}

impl<'a> Piece<'a> {
    pub fn text(&self) -> &'a str {
        &self.file[self.range.clone()]
    }

    pub fn offset(&self) -> usize {
        self.range.start
    }
}

impl Source {
    pub fn new(name: impl Into<String>, text: &str) -> Source {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).to_owned();
        Source { name: name.into(), text, line_starts: OnceLock::new() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// All of it, for a reader that does not split.
    pub fn whole(&self) -> Piece<'_> {
        Piece { file: &self.text, range: 0..self.text.len() }
    }

    pub fn pieces(&self) -> Vec<Piece<'_>> {
        let mut pieces = Vec::new();
        let (mut start, mut at) = (0, 0);
        for line in self.text.split_inclusive('\n') {
            if line.trim() == "// -----" {
                pieces.push(Piece { file: &self.text, range: start..at });
                start = at + line.len();
            }
            at += line.len();
        }
        pieces.push(Piece { file: &self.text, range: start..at });
        pieces
    }

    /// The line and column of a byte offset, both counted from 1. As in MLIR's own messages, columns count bytes.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let starts = self
            .line_starts
            .get_or_init(|| std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect());
        let line = starts.partition_point(|&start| start <= offset);
        (line, offset - starts[line - 1] + 1)
    }

    /// `name:line:column: message`, the source line, and a caret under the place.
    pub fn message(&self, offset: usize, message: &str) -> String {
        /// Characters shown on each side of the place; printed IR can have lines of megabytes.
        const CONTEXT: usize = 100;
        let (line, column) = self.position(offset);
        let (before, after) = self.text.split_at_checked(offset).unwrap_or((&self.text, ""));
        let in_line = |c: &char| !matches!(c, '\n' | '\r');
        let shown = |c: char| if c.is_control() { ' ' } else { c };
        let before: Vec<char> = before.chars().rev().take_while(in_line).take(CONTEXT).map(shown).collect();
        let after = after.chars().take_while(in_line).take(CONTEXT).map(shown);
        let excerpt: String = before.iter().rev().copied().chain(after).collect();
        format!("{}:{line}:{column}: {message}\n{excerpt}\n{}^", self.name, " ".repeat(before.len()))
    }
}
