//! Pass pipelines, read from flags or from MLIR's textual form.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Pass {
    pub name: String,
    pub options: PassOptions,
    /// The ops that it is nested under, inside the top module. `None` leaves the choice to the target.
    pub anchor: Option<Vec<String>>,
}

/// What stands between a pass's braces, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PassOptions(Vec<PassOption>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassOption {
    pub name: String,
    /// As it was written, with any quotes or braces. A switch may have none.
    pub value: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pipeline {
    pub passes: Vec<Pass>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot read the passes `{text}`: {problem}")]
pub struct PipelineError {
    text: String,
    problem: &'static str,
}

const TOP: &str = "builtin.module";

impl PassOptions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &PassOption> {
        self.0.iter()
    }

    /// The value that an option is last set to.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|option| option.name == name)?.value.as_deref()
    }
}

/// Splits at the spaces outside quotes and brackets.
impl From<&str> for PassOptions {
    fn from(text: &str) -> PassOptions {
        let (mut depth, mut quote) = (0usize, None);
        let separates = |c: char| {
            match c {
                _ if quote == Some(c) => quote = None,
                _ if quote.is_some() => {}
                '"' | '\'' => quote = Some(c),
                '{' | '(' => depth += 1,
                '}' | ')' => depth = depth.saturating_sub(1),
                _ => return c.is_whitespace() && depth == 0,
            }
            false
        };
        let option = |text: &str| match text.split_once('=') {
            Some((name, value)) => PassOption { name: name.to_owned(), value: Some(value.to_owned()) },
            None => PassOption { name: text.to_owned(), value: None },
        };
        text.split(separates).filter(|text| !text.is_empty()).map(option).collect()
    }
}

impl FromIterator<PassOption> for PassOptions {
    fn from_iter<I: IntoIterator<Item = PassOption>>(options: I) -> PassOptions {
        PassOptions(options.into_iter().collect())
    }
}

impl fmt::Display for PassOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, PassOption { name, value }) in self.0.iter().enumerate() {
            write!(f, "{}{name}", if position == 0 { "" } else { " " })?;
            value.iter().try_for_each(|value| write!(f, "={value}"))?;
        }
        Ok(())
    }
}

/// As the text: which cases a seed samples depends on their hashes.
impl Hash for PassOptions {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_string().hash(state);
    }
}

impl Pass {
    pub fn new(name: &str, options: &str) -> Pass {
        Pass { name: name.to_owned(), options: options.into(), anchor: None }
    }

    /// The pass as an element of a textual pipeline, under its anchor.
    fn textual(&self) -> String {
        let bare =
            if self.options.is_empty() { self.name.clone() } else { format!("{}{{{}}}", self.name, self.options) };
        self.anchor.iter().flatten().rev().fold(bare, |inner, anchor| format!("{anchor}({inner})"))
    }

    fn flag(&self) -> String {
        match self.options.to_string().as_str() {
            "" => format!("--{}", self.name),
            options if options.contains([' ', '"', '\'', '\\', '#']) => {
                format!("--{}=\"{}\"", self.name, options.replace('\\', "\\\\").replace('"', "\\\""))
            }
            options => format!("--{}={options}", self.name),
        }
    }
}

impl From<Vec<Pass>> for Pipeline {
    fn from(passes: Vec<Pass>) -> Pipeline {
        Pipeline { passes }
    }
}

impl Pipeline {
    pub fn is_empty(&self) -> bool {
        self.passes.is_empty()
    }

    /// The form that `--pass-pipeline` takes.
    pub fn textual(&self) -> String {
        format!("{TOP}({})", self.passes.iter().map(Pass::textual).collect::<Vec<_>>().join(","))
    }
}

/// Flags where they say it all, else the textual form. Either reads back as the same pipeline.
impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            f.write_str("none")
        } else if self.passes.iter().all(|pass| pass.anchor.is_none()) {
            f.write_str(&self.passes.iter().map(Pass::flag).collect::<Vec<_>>().join(" "))
        } else {
            f.write_str(&self.textual())
        }
    }
}

impl FromStr for Pipeline {
    type Err = PipelineError;

    fn from_str(text: &str) -> Result<Pipeline, PipelineError> {
        let passes = match text.trim() {
            "none" => Ok(Vec::new()),
            "" => Err("it is empty; write `none` for no passes"),
            flags if flags.starts_with('-') => read_flags(flags),
            textual => read_textual(textual),
        };
        let shown = || text.chars().take(200).collect();
        passes.map(Pipeline::from).map_err(|problem| PipelineError { text: shown(), problem })
    }
}

/// No pass has a `*` in its name, but a glob has.
fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.' | '*')
}

/// The length of the `{..}` group that `text` starts with.
fn braced_length(text: &str) -> Result<usize, &'static str> {
    let mut depth = 0usize;
    for (at, c) in text.char_indices() {
        match c {
            '{' => depth += 1,
            '}' if depth == 1 => return Ok(at + 1),
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Err("a `{` is not closed")
}

fn read_flags(text: &str) -> Result<Vec<Pass>, &'static str> {
    let mut words = shlex::split(text).ok_or("a quote is not closed")?.into_iter();
    let mut passes = Vec::new();
    while let Some(word) = words.next() {
        let flag = word.strip_prefix('-').ok_or("each flag must start with `-`")?.trim_start_matches('-');
        let (name, options) = flag.split_once('=').unwrap_or((flag, ""));
        if matches!(name, "pass-pipeline" | "p") {
            let textual = if options.is_empty() { words.next().unwrap_or_default() } else { options.to_owned() };
            passes.extend(read_textual(&textual)?);
        } else if name.is_empty() || !name.chars().all(is_name_char) {
            return Err("a flag is not a pass name");
        } else if braced_length(&format!("{{{options}}}")) != Ok(options.len() + 2) {
            // Options end up between braces, where a stray one could smuggle in another pass.
            return Err("the braces in an option do not match");
        } else {
            passes.push(Pass::new(name, options));
        }
    }
    Ok(passes)
}

fn read_textual(text: &str) -> Result<Vec<Pass>, &'static str> {
    const DEEPEST: usize = 32;
    let (mut passes, mut anchors, mut rest) = (Vec::new(), Vec::<String>::new(), text);
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        if rest.is_empty() {
            return if anchors.is_empty() { Ok(passes) } else { Err("a `(` is not closed") };
        }
        if let Some(after) = rest.strip_prefix(')') {
            anchors.pop().ok_or("a `)` closes nothing")?;
            rest = after;
            continue;
        }
        let (name, after) = rest.split_at(rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()));
        if name.is_empty() {
            return Err("expected a pass name");
        }
        rest = after.trim_start();
        if let Some(after) = rest.strip_prefix('(') {
            if anchors.len() == DEEPEST {
                return Err("it is nested more than 32 deep");
            }
            anchors.push(name.to_owned());
            rest = after;
            continue;
        }
        let mut pass = Pass::new(name, "");
        if rest.starts_with('{') {
            let (options, after) = rest.split_at(braced_length(rest)?);
            pass.options =
                options[1..options.len() - 1].split_whitespace().collect::<Vec<_>>().join(" ").as_str().into();
            rest = after;
        }
        pass.anchor = anchors
            .split_first()
            .map(|(top, inner)| if top == TOP || top == "any" { inner.to_vec() } else { anchors.clone() });
        passes.push(pass);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_split_outside_their_values_and_print_as_they_were_written() {
        let text = "a=1 b c={d=2 e=3} f='g h' p=i(j, k) a=";
        let options = PassOptions::from(text);
        assert_eq!(options.iter().map(|option| &*option.name).collect::<Vec<_>>(), ["a", "b", "c", "f", "p", "a"]);
        assert_eq!(["a", "b", "c", "d"].map(|name| options.get(name)), [Some(""), None, Some("{d=2 e=3}"), None]);
        assert_eq!(options.to_string(), text);
    }
}
