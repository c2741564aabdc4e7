//! The examples in the definitions' own descriptions. They are fragments for people to read, so many are not valid.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::learned::regex;

/// No example that is worth having is longer.
const LONGEST: usize = 3000;

/// What `#name = ..` and `!name = ..` define.
pub(super) type Aliases = BTreeMap<String, String>;

/// The description without comments and ellipses.
pub(super) fn cleaned(description: &str) -> String {
    let lines = description.lines().map(|line| line.split("//").next().unwrap_or(line).trim());
    lines.filter(|line| !line.is_empty() && *line != "...").collect::<Vec<_>>().join("\n")
}

/// How much deeper in brackets the end of the text is than its start.
fn nesting(text: &str) -> isize {
    let count = |brackets: &[char]| text.matches(brackets).count() as isize;
    count(&['<', '(', '[', '{']) - count(&['>', ')', ']', '}']) + text.matches("->").count() as isize
}

/// The word that the text starts with, and the `<..>` after it.
fn term(text: &str) -> Option<String> {
    let word = text.find(|c: char| !c.is_alphanumeric() && !"!#_.".contains(c)).unwrap_or(text.len());
    if !text[word..].starts_with('<') {
        return Some(text[..word].trim_end_matches('.').to_owned());
    }
    let mut ends = text.match_indices('>').map(|(at, _)| at + 1).take_while(|&end| end < LONGEST);
    let end = ends.find(|&end| !text[..end].ends_with("->") && nesting(&text[..end]) == 0)?;
    Some(text[..end].replace('\n', " "))
}

pub(super) fn aliases(text: &str) -> impl Iterator<Item = (String, String)> {
    static DEFINITION: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^([#!][0-9A-Za-z_]+) *= *"));
    DEFINITION.captures_iter(text).filter_map(|found| Some((found[1].to_owned(), term(&text[found.get(0)?.end()..])?)))
}

/// The text with its aliases written out, by the first table that has them.
pub(super) fn expanded(text: &str, tables: [&Aliases; 2]) -> String {
    static USE: LazyLock<Regex> = LazyLock::new(|| regex(r"[#!][0-9A-Za-z_.]+( *= *)?"));
    let meaning = |found: &Captures<'_>| {
        tables.iter().find_map(|table| table.get(&found[0])).map_or_else(|| found[0].to_owned(), String::clone)
    };
    USE.replace_all(text, meaning).into_owned()
}

/// The dialect types and attributes in the text, and the builtin types that hold one.
pub(super) fn terms(text: &str) -> impl Iterator<Item = String> {
    static START: LazyLock<Regex> = LazyLock::new(|| regex(r"[#!][a-z][0-9a-z_]*[.<]|(?:tensor|memref)<"));
    let terms = START.find_iter(text).filter_map(|start| term(&text[start.start()..]));
    terms.filter(|term| term.contains(['#', '!']) && !term.contains("...") && !term.contains(['%', '`']))
}

/// The outermost ops in the blocks of code.
pub(super) fn statements(text: &str) -> Vec<String> {
    static START: LazyLock<Regex> = LazyLock::new(|| regex(r#"^(%[^=(]*= *)?("?[a-z][0-9a-z_]*\.[A-Za-z]|module)"#));
    let mut statements = Vec::new();
    for block in text.split("```").skip(1).step_by(2) {
        let (mut open, mut depth) = (None::<String>, 0);
        for line in block.lines().skip(1) {
            if depth <= 0 && (START.is_match(line) || line.starts_with("return") || aliases(line).next().is_some()) {
                statements.extend(open.take());
                (open, depth) = (START.is_match(line).then(String::new), 0);
            }
            depth += nesting(line);
            open.iter_mut().for_each(|statement| *statement += &format!("{line}\n"));
        }
        statements.extend(open);
    }
    statements
        .retain(|statement| statement.len() < LONGEST && !statement.contains("...") && !statement.contains("{-#"));
    statements
}

/// A statement on its way to a program. The compiler's complaints give the types of the values that it takes from outside.
pub(super) struct Draft {
    statement: String,
    arguments: BTreeMap<String, String>,
}

impl Draft {
    pub fn new(statement: String) -> Draft {
        static VALUE: LazyLock<Regex> = LazyLock::new(|| regex(r"%[0-9A-Za-z_$.]+"));
        let values = |text: &str| VALUE.find_iter(text).map(|value| value.as_str().to_owned()).collect::<Vec<_>>();
        let left_sides = statement.lines().filter(|line| line.starts_with(['%', '^']));
        let defined: BTreeSet<String> =
            left_sides.flat_map(|line| values(line.split('=').next().unwrap_or(line))).collect();
        let free = values(&statement).into_iter().filter(|value| !defined.contains(value));
        Draft { arguments: free.map(|value| (value, "index".to_owned())).collect(), statement }
    }

    pub fn text(&self) -> String {
        let head = self.statement.split(['(', '{', '\n']).next().unwrap_or_default();
        let is_symbol = head.starts_with("module") || (head.contains(" @") && self.statement.trim_end().ends_with('}'));
        if is_symbol && !head.starts_with('%') {
            return self.statement.clone();
        }
        let arguments: Vec<String> = self.arguments.iter().map(|(name, ty)| format!("{name}: {ty}")).collect();
        format!("func.func @main({}) {{\n{}func.return\n}}\n", arguments.join(", "), self.statement)
    }

    /// The draft after what the complaint asks for, if that can be done.
    pub fn amended(mut self, complaint: &str) -> Option<Draft> {
        let quoted: Vec<&str> = complaint.split('\'').skip(1).step_by(2).collect();
        let value = *quoted.first()?;
        if complaint.contains("expects different type than prior uses") {
            let ty = self.arguments.get_mut(value).filter(|ty| *ty == "index")?;
            *ty = (*quoted.get(1)?).to_owned();
        } else if complaint.contains("already in use") || complaint.contains("redefinition of SSA value") {
            self.arguments.remove(value)?;
        } else {
            return None;
        }
        Some(self)
    }
}
