//! lit's directives in a test, as commands and their words. Nothing here runs anything.

/// A `DEFINE` may use others, but one that uses itself must not grow for ever.
const DEEPEST: usize = 16;
const MOST_BYTES: usize = 1 << 16;
const MOST_COMMANDS: usize = 256;

/// One program of a command line.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Stage {
    pub words: Vec<String>,
    /// Its standard output goes to the next.
    pub is_piped: bool,
}

/// The keyword of a comment such as `// RUN: ..`, and the rest.
fn directive(line: &str) -> Option<(&str, &str)> {
    let (keyword, rest) = line.trim_start().strip_prefix("//")?.trim_start_matches(['/', ' ', '\t']).split_once(':')?;
    ["RUN", "DEFINE", "REDEFINE", "XFAIL"].contains(&keyword).then_some((keyword, rest.trim()))
}

/// Whether the test is expected to fail everywhere.
pub(super) fn always_fails(text: &str) -> bool {
    text.lines().filter_map(directive).any(|directive| directive == ("XFAIL", "*"))
}

fn substituted(mut text: String, definitions: &[(String, String)]) -> String {
    for _ in 0..DEEPEST {
        if !text.contains("%{") {
            break;
        }
        for (name, value) in definitions {
            if text.len() + text.matches(name.as_str()).count().saturating_mul(value.len()) <= MOST_BYTES {
                text = text.replace(name, value);
            }
        }
    }
    text
}

/// Each `RUN` line with those that continue it, with the `DEFINE`s filled in, and where it starts.
pub(super) fn commands(text: &str) -> Vec<(usize, String)> {
    let (mut directives, mut continues) = (Vec::<(usize, &str, String)>::new(), false);
    for (number, (keyword, part)) in
        (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, directive(line)?)))
    {
        let text = part.strip_suffix('\\').unwrap_or(part).trim_end();
        match directives.last_mut() {
            Some((_, open, command)) if continues && *open == keyword => *command += &format!(" {text}"),
            _ => directives.push((number, keyword, text.to_owned())),
        }
        continues = part.ends_with('\\');
    }
    let (mut commands, mut definitions) = (Vec::new(), Vec::<(String, String)>::new());
    for (number, keyword, text) in directives.into_iter().take(MOST_COMMANDS) {
        match (keyword, text.split_once('=').map(|(name, value)| (name.trim(), value.trim()))) {
            ("RUN", _) => commands.push((number, substituted(text, &definitions))),
            ("DEFINE" | "REDEFINE", Some((name, value))) if name.starts_with("%{") => {
                definitions.retain(|(other, _)| other != name);
                definitions.push((name.to_owned(), value.to_owned()));
            }
            _ => {}
        }
    }
    commands
}

/// Splits a command at `|`, `||`, `&&` and `;`, outside quotes.
pub(super) fn stages(command: &str) -> Vec<Stage> {
    let (mut stages, mut start, mut quote) = (Vec::new(), 0, None);
    let mut end = |text: &str, is_piped| stages.push(Stage { words: shlex::split(text).unwrap_or_default(), is_piped });
    let mut characters = command.char_indices().peekable();
    while let Some((at, c)) = characters.next() {
        match c {
            _ if quote == Some(c) => quote = None,
            '\\' if quote != Some('\'') => _ = characters.next(),
            _ if quote.is_some() => {}
            '"' | '\'' => quote = Some(c),
            '|' | '&' | ';' => {
                let is_double = characters.next_if(|&(_, next)| next == c).is_some();
                // A single `&` is part of a redirection.
                if is_double || c != '&' {
                    end(&command[start..at], c == '|' && !is_double);
                    start = at + 1 + usize::from(is_double);
                }
            }
            _ => {}
        }
    }
    end(&command[start..], false);
    stages
}
