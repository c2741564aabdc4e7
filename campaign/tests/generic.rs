//! The layers that serve every dialect know none by name.

use std::path::{Path, PathBuf};

use plumbline_ir::Dialect;
use regex::Regex;

const GENERIC: [&str; 11] = [
    "campaign/src",
    "reports/src",
    "reducer/src",
    "generators/src/builder",
    "generators/src/config",
    "generators/src/mutants",
    "generators/src/generator.rs",
    "generators/src/profile.rs",
    "generators/src/selection.rs",
    "generators/src/passes/menu.rs",
    "generators/src/passes/scheduler.rs",
];
/// The files among those whose job is one dialect. MLIR's own `builtin` ops stand in for values of any other.
const FOR_ONE_DIALECT: [&str; 5] = [
    "campaign/src/harness/relayout.rs",
    "reducer/src/edits/kernels.rs",
    "reducer/src/edits/tosa.rs",
    "reducer/src/edits/triton",
    "generators/src/builder/stand_ins.rs",
];

fn files(path: PathBuf) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path];
    }
    std::fs::read_dir(path).unwrap().flat_map(|entry| files(entry.unwrap().path())).collect()
}

/// Matches a path into a dialect's module, a variant for a dialect, and a string that starts with an op's name.
fn dialect_name() -> Regex {
    let names = Vec::from_iter(Dialect::ALL.iter().map(|dialect| dialect.name())).join("|");
    Regex::new(&format!(
        r#"plumbline_ir::dialects\b|\bdialects::(?:{names})\b|\b(?:Dialect|OpKind)::[A-Z][a-z]|"(?:{names})\.\w*""#
    ))
    .unwrap()
}

/// The lines of code that match, without comments and tests.
fn matching<'t>(pattern: &Regex, text: &'t str) -> Vec<&'t str> {
    let code = text.lines().take_while(|line| *line != "#[cfg(test)]").filter(|line| !line.trim().starts_with("//"));
    // The start page of a report is no op of the `index` dialect.
    code.filter(|line| pattern.is_match(&line.replace("index.html", ""))).collect()
}

#[test]
fn no_generic_file_names_a_dialect_or_an_op() {
    let (root, pattern) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), dialect_name());
    let mut found = Vec::new();
    for path in GENERIC.iter().flat_map(|path| files(root.join(path))) {
        if !FOR_ONE_DIALECT.iter().any(|file| path.ancestors().any(|part| part.ends_with(file))) {
            let text = std::fs::read_to_string(&path).unwrap();
            found.extend(matching(&pattern, &text).iter().map(|line| format!("{}: {line}", path.display())));
        }
    }
    assert!(
        found.is_empty(),
        "make these properties of a declaration, as in ir/src/decl/role.rs:\n{}",
        found.join("\n")
    );
}

#[test]
fn every_way_to_name_one_is_seen() {
    let named = [
        "use plumbline_ir::dialects::scf::Scf;",
        "d == Dialect::Tosa",
        "OpKind::Linalg(_)",
        r#"name == "arith.addi""#,
        r#"starts_with("tosa.")"#,
    ];
    let harmless = ["Dialect::ALL", "OpKind::named(name)", r#"// "arith.addi""#, "#[cfg(test)]", r#""arith.addi""#];
    assert_eq!(matching(&dialect_name(), &[named, harmless].concat().join("\n")), named);
}
