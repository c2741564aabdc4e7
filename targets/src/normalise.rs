//! Takes out of a message what differs from one program to the next: places, types, names and numbers.
//!
//! Stored ids are hashes of the result, so a change to a table here makes known bugs look new.

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub(crate) fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Where a message comes from. Each source has its own things that vary.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    /// An error about IR.
    Diagnostic,
    /// An exception or a failed check in a Python package. `file.cc:12` and `32-bit` stay.
    Package,
    /// What LLVM or a sanitizer says as the process dies.
    Llvm,
    Panic,
}

/// A pattern and its replacement. A match of the group `kept` stays as it is.
type Rule = (&'static str, &'static str);

/// It takes out three levels. A dialect's types nest deeper than the builtin ones.
const BRACKETS: Rule = (r"<[^<>]*(<[^<>]*(<[^<>]*>[^<>]*)*>[^<>]*)*>", "");
const DIAGNOSTIC: &[Rule] = &[
    (r"^(\S+:\d+:\d+: )?(error: )?", ""),
    (r"\((d\d+(, )?)*\)(\[[s\d, ]*\])? -> \([^>']*\)", "MAP"),
    BRACKETS,
    BRACKETS,
    BRACKETS,
    (r"\b(tensor|vector|memref|[su]?i\d+|b?f\d+|index)\b([^._a-z]|$)", "T$2"),
    (r"[@%][\w.$]+", "X"),
    (r"'[^' ]+'( does not reference)", "X$1"),
    (r"-?\b(0x[0-9a-fA-F]+|\d+(\.\d+)?(e[-+]?\d+)?)\b|\?", "N"),
    (r"'?\b[TN]\b'?(,\s*'?\b[TN]\b'?)*", "_"),
    (r"\[_?\]|\(_?\)", "_"),
];
const PACKAGE: &[Rule] = &[
    (
        concat!(
            r"(?<kept>\w\.(cc|h|cpp|py):\d+|-?\d+-bit)",
            r"|'?(\b(vector|memref|tensor|array)|[#!][\w.]+)<([^<>]|<[^<>]*>)*>'?",
            r"|VectorLayout\(([^()]|\([^()]*\))*\)",
            r"|\d+,\{[-\d*, ]*\},\([\d, ]*\)(,-\d)*",
            r"|\([-\d*, ]*\d[-\d*, ]*\)|\[[-\d*, ]+\]|\{[-\d*, ]+\}",
            r"|'?\b([su]?i|b?f|u?int|b?float)\d+\b'?",
            r"|%\w+|-?\b(0x[[:xdigit:]]+|\d+(x\d+)*(\.\d+)?)\b",
        ),
        "_",
    ),
    (r"\s+", " "),
    (r"^ | $", ""),
];
const LLVM: &[Rule] = &[(r"(?-u)\b(0x[0-9a-f]+|\d+)\b", "N")];
const PANIC: &[Rule] = &[(r"\s*[0-9][0-9\s]*", " "), (r"^\s+|\s+$", "")];

impl Source {
    pub fn normalise(self, message: &str) -> String {
        static TABLES: LazyLock<[Vec<(Regex, &str)>; 4]> = LazyLock::new(|| {
            let compile = |rules: &[Rule]| rules.iter().map(|&(pattern, with)| (regex(pattern), with)).collect();
            [DIAGNOSTIC, PACKAGE, LLVM, PANIC].map(compile)
        });
        let general = |text: &str| TABLES[self as usize].iter().fold(text.to_owned(), apply);
        match self {
            Source::Diagnostic => one_line(&general(&one_line(message, 2000)), 160),
            Source::Package | Source::Llvm => general(message).chars().take(200).collect(),
            Source::Panic => general(message.lines().next().unwrap_or_default()),
        }
    }
}

fn apply(text: String, (pattern, with): &(Regex, &str)) -> String {
    let replace = |found: &Captures<'_>| {
        let mut replacement = String::new();
        found.expand(if found.name("kept").is_some() { "$kept" } else { with }, &mut replacement);
        replacement
    };
    pattern.replace_all(&text, replace).into_owned()
}

/// The first line of a compiler's message, as it would read for any other program with the same trouble.
pub fn normalise(message: &str) -> String {
    Source::Diagnostic.normalise(message)
}

/// At most `most` characters of the first line, with nothing that could steer a terminal.
pub fn one_line(text: &str, most: usize) -> String {
    let line = text.trim_start().lines().next().unwrap_or_default();
    let shown: String = line.chars().take(most).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if line.chars().nth(most).is_some() { shown + "..." } else { shown }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_lose_what_varies_and_keep_the_op() {
        let a = "<stdin>:3:8: error: 'tensor.cast' op operand type 'tensor<3x?xi8, #e<[1]>>' at #2 of @f is not [1, 2]";
        let b = "'tensor.cast' op operand type 'i32' at #0 of @main is not [7]";
        assert_eq!(normalise(a), normalise(b));
        assert_eq!(normalise("bad (d0, d1) -> (d0 * 2 + d1)"), normalise("bad (d0)[s0] -> ((d0 + s0) mod 3, d0)"));
        assert_ne!(normalise(b), normalise(&b.replace("tensor.cast", "memref.cast")));
        assert_eq!(normalise("'main' does not reference a symbol"), normalise("'g1' does not reference a symbol"));
        assert_eq!(normalise("got '!d.a<b<c<d<e<one>>>>>' here"), normalise("got '!d.a<other>' here"));
    }

    #[test]
    fn the_words_behind_stored_ids_stay_as_they_are() {
        assert_eq!(normalise("operand #1 of type 'i8' does not dominate"), "operand #_ of type _ does not dominate");
        assert_eq!(Source::Package.normalise(" a.cc:12]  32-bit\\n vector<8xi8> at 3 "), r"a.cc:12] 32-bit\n _ at _");
        assert_eq!(Source::Llvm.normalise("LLVM ERROR: i64 at 0x1f, 3"), "LLVM ERROR: i64 at N, N");
        assert_eq!(Source::Panic.normalise("the len is 3 but u8 is 10\nmore"), "the len is but u is");
    }
}
