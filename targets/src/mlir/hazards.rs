//! The passes and options that, by the tool's own `--help`, use files or start programs.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use plumbline_ir::Pass;
use regex::Regex;

use crate::normalise::regex;

#[derive(Debug, Default)]
pub(super) struct Hazards {
    passes: BTreeSet<String>,
    /// Each with the name of its pass.
    options: BTreeSet<(String, String)>,
}

impl Hazards {
    pub fn from_help(help: &str) -> Hazards {
        static PASS: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)\b(files?|disk|external (tool|program))\b"));
        static OPTION: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)\b(file(name)?s?|paths?|director(y|ies))\b"));
        // A circuit synthesiser that tools embed. It writes temporary files and starts a solver.
        static PROGRAM: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)\byosys\b"));
        let (mut hazards, mut pass) = (Hazards::default(), None);
        for line in help.lines() {
            let text = line.trim_start();
            let name = text.trim_start_matches('-').split([' ', '=']).next().unwrap_or_default();
            let (indent, about) = (line.len() - text.len(), text.split_once(" - ").map_or("", |(_, about)| about));
            if text.starts_with('-') && indent <= 6 {
                pass = if indent == 6 { Some(name) } else { None };
            }
            let Some(pass) = pass else { continue };
            if PROGRAM.is_match(text) || (indent == 6 && PASS.is_match(about)) {
                hazards.passes.insert(pass.to_owned());
            } else if indent == 8 && text.contains("=<string>") && OPTION.is_match(about) {
                hazards.options.insert((pass.to_owned(), name.to_owned()));
            }
        }
        hazards
    }

    /// An option's value can be a pipeline, so the values are searched too.
    pub fn concern(&self, pass: &Pass) -> bool {
        let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        let options = pass.options.to_string();
        let words: Vec<&str> = options.split(|c| !is_name(c)).chain([pass.name.as_str()]).collect();
        let names = |name: &String| words.contains(&name.as_str());
        self.passes.iter().any(names) || self.options.iter().any(|(pass, option)| names(pass) && names(option))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_help_says_of_files_is_heeded() {
        let hazards = Hazards::from_help(
            "    Passes:
      --spill     -   Move large constants to binary files
      --plan      -   Choose the fast path
        --costs=<string> - Path to a table of costs
        --depth=<int>    - The longest path to follow
  --log=<string> - A file to write to",
        );
        assert!(hazards.concern(&Pass::new("spill", "")) && hazards.concern(&Pass::new("plan", "costs=x")));
        assert!(hazards.concern(&Pass::new("inline", "default-pipeline=plan{costs=x}")));
        assert!(!hazards.concern(&Pass::new("plan", "depth=3")) && !hazards.concern(&Pass::new("log", "")));
    }
}
