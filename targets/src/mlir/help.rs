//! What `--help` says that each pass does, and which values its options take.

use std::collections::BTreeMap;

use plumbline_ir::Pass;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassHelp {
    pub summary: String,
    /// Those that take no free text.
    pub options: BTreeMap<String, OptionValues>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OptionValues {
    Switch,
    Number,
    OneOf(Vec<String>),
}

/// The passes and options that `is_safe` allows. A pass with an option for a file is left out whole, since the option
/// may have a default.
pub(super) fn passes(help: &str, is_safe: impl Fn(&Pass) -> bool) -> BTreeMap<String, PassHelp> {
    let (mut passes, mut pass, mut option) = (BTreeMap::<String, PassHelp>::new(), "", "");
    for line in
        help.lines().skip_while(|line| line.trim() != "Passes:").take_while(|line| line.trim() != "Pass Pipelines:")
    {
        let text = line.trim_start();
        let (flag, about) = text.split_once(' ').unwrap_or((text, ""));
        let (name, kind) = flag.trim_start_matches('-').split_once('=').unwrap_or((flag.trim_start_matches('-'), ""));
        match (line.len() - text.len(), text.starts_with('-')) {
            (0..=2, true) => break,
            (6, true) => {
                pass = name;
                let summary = about.trim_start_matches([' ', '-']).to_owned();
                if is_safe(&Pass::new(pass, "")) {
                    passes.insert(pass.to_owned(), PassHelp { summary, options: BTreeMap::new() });
                }
            }
            (8, true) => {
                option = name;
                let values = match kind {
                    "" => Some(OptionValues::Switch),
                    "<int>" | "<uint>" | "<long>" | "<ulong>" => Some(OptionValues::Number),
                    "<value>" => Some(OptionValues::OneOf(Vec::new())),
                    _ => None,
                };
                let setting = format!("{option}={}", if kind.is_empty() { "true" } else { "1" });
                match (is_safe(&Pass::new(pass, &setting)), values, passes.get_mut(pass)) {
                    (true, Some(values), Some(help)) => _ = help.options.insert(option.to_owned(), values),
                    (false, None, _) => _ = passes.remove(pass),
                    _ => {}
                }
            }
            _ => {
                let values = passes.get_mut(pass).and_then(|help| help.options.get_mut(option));
                if let (Some(OptionValues::OneOf(values)), true) = (values, name.is_empty() && !kind.is_empty()) {
                    values.push(kind.to_owned());
                }
            }
        }
    }
    passes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_have_their_values_and_unsafe_ones_are_left_out() {
        let help = "    Passes:
      --tile           -   Tile loops
        --peel         - Peel the last iteration
        --size=<uint>  - The size of a tile
        --order=<value> - Which loop goes outside
    =rows              -   By rows
    =columns           -   By columns
        --label=<string> - A name for the tiles
      --spill          -   Spill constants
        --to=<string>  - Where they go
    Pass Pipelines:
      --all            -   Everything";
        let passes = passes(help, |pass| pass.options.get("to").is_none());
        let order = OptionValues::OneOf(vec!["rows".to_owned(), "columns".to_owned()]);
        let options = [("peel", OptionValues::Switch), ("size", OptionValues::Number), ("order", order)];
        let options = options.map(|(name, values)| (name.to_owned(), values)).into();
        assert_eq!(passes, [("tile".to_owned(), PassHelp { summary: "Tile loops".to_owned(), options })].into());
    }
}
