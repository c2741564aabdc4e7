//! Joins lowered modules into one, so that the runner compiles many programs at once.
//!
//! It works on the text that the tool printed, because that must go back to the same release unchanged.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::super::crash::regex;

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
        static OP: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?m)^ *(?:%[^ ]+ = )?"([a-z_0-9.]+)"\("#));
        static SYMBOL: LazyLock<Regex> = LazyLock::new(|| regex(r#"(@|sym_name = ")([A-Za-z0-9_$.]+)"#));
        let (head, body) = module.split_once('\n').unwrap_or_default();
        if let Some(left) = OP.captures_iter(body).find(|op| !op[1].starts_with("llvm.")) {
            return Err(left[1].to_owned());
        }
        let indent = head.len() - head.trim_start().len() + 2;
        let mut ops = Vec::<String>::new();
        for line in body.lines().take_while(|line| !line.get(indent - 2..).is_some_and(|rest| rest.starts_with("})"))) {
            if line.get(indent..).is_some_and(|rest| rest.starts_with('"')) {
                ops.push(String::new());
            }
            ops.last_mut().into_iter().for_each(|op| op.extend([line, "\n"]));
        }
        let mut unit = Unit::default();
        for op in ops {
            let name = SYMBOL
                .captures_iter(op.lines().next().into_iter().chain(op.lines().last()).collect::<String>().as_str())
                .find(|symbol| &symbol[1] != "@")
                .map(|symbol| symbol[2].to_owned())
                .unwrap_or_default();
            if op.trim_start().starts_with("\"llvm.func\"") && op.lines().count() <= 2 {
                unit.declarations.push((name, op));
            } else {
                unit.defined.insert(name);
                unit.definitions += &op;
            }
        }
        let rename = |symbol: &Captures<'_>| {
            format!("{}{}", &symbol[0], if unit.defined.contains(&symbol[2]) { suffix } else { "" })
        };
        unit.definitions = SYMBOL.replace_all(&unit.definitions, rename).into_owned();
        Ok(unit)
    }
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
