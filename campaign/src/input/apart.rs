//! Takes the text of a piece apart at its functions, for when the target does not read all of it.

use std::sync::LazyLock;

use regex::Regex;

/// Each part repeats what they share, so a piece with more is left whole.
const MOST_BYTES: usize = 4 << 20;

/// How many more brackets a line opens than it closes, outside strings and comments.
fn opened(line: &str) -> isize {
    let code: String = line.split('"').step_by(2).collect();
    let change = |c| isize::from("({[".contains(c)) - isize::from(")}]".contains(c));
    code.split("//").next().unwrap_or_default().chars().map(change).sum()
}

/// The aliases and the ops at the outermost level.
fn items(text: &str) -> Vec<String> {
    static START: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"^\s*([#!][\w.]+\s*=|module\b|"?[a-z_]+\.[\w.]+["\s])"#).ok());
    let (mut items, mut depth) = (Vec::<String>::new(), 0);
    for line in text.split_inclusive('\n') {
        let starts = depth == 0 && START.as_ref().is_some_and(|start| start.is_match(line));
        match items.last_mut() {
            Some(item) if !starts => *item += line,
            _ => items.push(line.to_owned()),
        }
        depth += opened(line);
    }
    items
}

fn has_body(item: &str) -> bool {
    !item.trim_start().starts_with(['#', '!']) && item.trim_end().ends_with('}')
}

/// The text up to the line that opens a module's body, and the body.
fn open_module(item: &str) -> Option<(&str, &str)> {
    let (mut depth, mut at) = (0, 0);
    for line in item.split_inclusive('\n') {
        (depth, at) = (depth + opened(line), at + line.len());
        if depth == 1 && line.trim_end().ends_with('{') {
            return Some((&item[..at], item[at..].trim_end().strip_suffix('}')?));
        }
    }
    None
}

/// One text for each op with a body, with the aliases, declarations and module around it. None if there is only one.
pub(super) fn functions(text: &str) -> Vec<String> {
    let (mut bodies, mut shared): (Vec<String>, Vec<String>) = items(text).into_iter().partition(|item| has_body(item));
    let mut end = "";
    if let [module] = bodies.as_slice()
        && module.trim_start().starts_with("module")
        && let Some((start, inside)) = open_module(module)
    {
        let (inner, declarations): (Vec<_>, Vec<_>) = items(inside).into_iter().partition(|item| has_body(item));
        shared.extend([start.to_owned()].into_iter().chain(declarations));
        (bodies, end) = (inner, "}");
    }
    let shared = shared.concat();
    if bodies.len() < 2 || shared.len().saturating_mul(bodies.len()) > MOST_BYTES {
        return Vec::new();
    }
    bodies.iter().map(|body| format!("{shared}\n{body}{end}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_function_keeps_the_aliases_and_the_module_around_it() {
        let function = |name| format!("  func.func @{name}(%x: !t)\n      -> !t {{\n    return %x : !t // }}\n  }}\n");
        let text = format!("!t = i8\nmodule attributes {{a.b = \"{{\"}} {{\n{}{}}}\n", function("f"), function("g"));
        let parts: Vec<_> = functions(&text).iter().map(|part| plumbline_ir::parse(part).unwrap()).collect();
        let names: Vec<Vec<_>> = parts.iter().map(|part| part.ops.iter().map(|op| op.symbol()).collect()).collect();
        assert_eq!(names, [[Some("f")], [Some("g")]]);
        assert!(parts.iter().all(|part| part.attrs.get("a.b").is_some()));
        assert_eq!(functions(&function("f")), [""; 0]);
    }
}
