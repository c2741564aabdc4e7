//! The modules of this crate depend one way.

use std::path::Path;

use regex::Regex;

/// Each may use only those after it.
const LAYERS: [&str; 7] = ["commands", "harness", "search", "triage", "input", "output", "judge"];

/// The layers that a file's text names, from the crate's root or by climbing to it. `depth` is that of its module.
fn layers_used(text: &str, depth: usize) -> Vec<String> {
    let path = Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth}}})(\w+|\{{[^;]*;)")).unwrap();
    let words = path.captures_iter(text).flat_map(|found| {
        found[1].split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_owned).collect::<Vec<_>>()
    });
    words.filter(|word| LAYERS.contains(&word.as_str())).collect()
}

fn backward_uses(folder: &Path, depth: usize, layer: usize) -> Vec<String> {
    let mut found = Vec::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(backward_uses(&path, depth + 1, layer));
            continue;
        }
        let used =
            layers_used(&std::fs::read_to_string(&path).unwrap(), depth + usize::from(!path.ends_with("mod.rs")));
        let backward = used.into_iter().filter(|name| LAYERS[..layer].contains(&name.as_str()));
        found.extend(backward.map(|name| format!("{} uses {name}", path.display())));
    }
    found
}

#[test]
fn no_layer_uses_one_before_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in std::fs::read_dir(&source).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(LAYERS.contains(&name.as_str()) || name == "lib.rs" || name == "error.rs", "{name} is in no layer");
    }
    for (layer, name) in LAYERS.iter().enumerate() {
        assert_eq!(backward_uses(&source.join(name), 1, layer), [""; 0]);
    }
}

#[test]
fn every_way_to_name_a_layer_is_seen() {
    let text = "use crate::search::X; use crate::{Error, triage::Y}; super::super::input::f(); super::output::g();";
    assert_eq!(layers_used(text, 2), ["search", "triage", "input"]);
}
