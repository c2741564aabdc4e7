//! Joins lowered modules into one, so that the runner compiles many programs at once.
//!
//! It works on the text that the tool printed, because that must go back to the same release unchanged.

use std::collections::BTreeSet;

const NAMED: &str = "sym_name = \"";

/// The top-level ops of a module in the `llvm` dialect.
#[derive(Default)]
pub(super) struct Unit {
    definitions: String,
    defined: BTreeSet<String>,
    /// Each function without a body, by name.
    declarations: Vec<(String, String)>,
}

impl Unit {
    /// From a module in generic form. Each symbol that it defines gets `suffix`. Fails with an op that was not lowered.
    pub fn new(module: &str, suffix: &str) -> Result<Unit, String> {
        let (head, body) = module.split_once('\n').unwrap_or_default();
        // Casts are only left over because of some other op.
        let left = body.lines().filter_map(op_name).filter(|name| !name.starts_with("llvm."));
        if let Some(name) = left.min_by_key(|name| name.starts_with("builtin.")) {
            return Err(name.to_owned());
        }
        let indent = head.len() - head.trim_start().len();
        let starts = |line: &str, at: usize, text: &str| line.get(at..).is_some_and(|rest| rest.starts_with(text));
        let mut ops = Vec::<Vec<&str>>::new();
        for line in body.lines().take_while(|line| !starts(line, indent, "})")) {
            match ops.last_mut() {
                Some(op) if !starts(line, indent + 2, "\"") => op.push(line),
                _ => ops.push(vec![line]),
            }
        }
        let mut unit = Unit::default();
        for op in ops {
            // Before properties, the attributes stood after the body.
            let named = [op.first(), op.last()].into_iter().flatten().find_map(|line| line.split_once(NAMED));
            let (name, text) = (named.map_or("", |(_, rest)| leading_symbol(rest)).to_owned(), op.join("\n") + "\n");
            if op.len() <= 2 && op_name(&text) == Some("llvm.func") {
                unit.declarations.push((name, text));
            } else {
                unit.defined.insert(name);
                unit.definitions += &text;
            }
        }
        for before in ["@", NAMED] {
            let mut parts = unit.definitions.split(before);
            let mut renamed = parts.next().unwrap_or_default().to_owned();
            for part in parts {
                let (name, rest) = part.split_at(leading_symbol(part).len());
                renamed.extend([before, name, if unit.defined.contains(name) { suffix } else { "" }, rest]);
            }
            unit.definitions = renamed;
        }
        Ok(unit)
    }
}

/// The name of the op that starts on this line.
fn op_name(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let op = if line.starts_with('%') { line.split_once(" = ")?.1 } else { line };
    Some(op.strip_prefix('"')?.split_once('"')?.0)
}

fn leading_symbol(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '$' | '.')).next().unwrap_or_default()
}

/// The runtime, which was given no suffix, and the programs. Each declaration appears once.
pub(super) fn link<'a>(runtime: &'a Unit, programs: impl Iterator<Item = &'a Unit>) -> String {
    let (mut text, mut known) = (String::new(), runtime.defined.clone());
    for unit in std::iter::once(runtime).chain(programs) {
        text.extend(unit.declarations.iter().filter(|(name, _)| known.insert(name.clone())).map(|(_, op)| op.as_str()));
        text += &unit.definitions;
    }
    text
}
