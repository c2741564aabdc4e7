//! The bugs in `corpus/found`, and the page that lists them.

mod common;

use std::collections::BTreeMap;
use std::path::PathBuf;

use common::{Desk, project};
use plumbline_reports::Header;

fn cases() -> Vec<(PathBuf, String)> {
    let paths = std::fs::read_dir(project("corpus/found")).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn the_page_has_one_row_for_each_case_with_its_reason() {
    let page = std::fs::read_to_string(project("docs/trophies.md")).unwrap();
    let rows: Vec<&str> = page.lines().filter(|line| line.starts_with("| [")).collect();
    assert_eq!(rows.len(), cases().len());
    for (path, text) in cases() {
        let link = format!("(../corpus/found/{})", path.file_name().unwrap().display());
        let why = text.lines().find_map(|line| line.strip_prefix("// why: ")).unwrap();
        assert!(rows.iter().any(|row| row.contains(&link) && row.contains(why)), "{path:?}");
    }
}

#[test]
#[ignore = "needs mlir@16, mlir@19, mlir@21, mlir@22, xla@0.12.1, iree@3.14.0 and triton@3.9.0"]
fn each_case_replays_on_each_release_that_it_affects() {
    let mut affected: BTreeMap<String, Vec<(String, String)>> = BTreeMap::new();
    for (path, text) in cases() {
        let header = Header::parse(&text).unwrap().unwrap();
        assert!(!header.affects.is_empty(), "{path:?}");
        let case = (path.display().to_string(), header.kind.unwrap().to_string());
        for target in header.affects {
            affected.entry(target).or_default().push(case.clone());
        }
    }
    // Opening a target costs far more than a case does.
    for (target, cases) in affected {
        let paths: Vec<String> = cases.iter().map(|(path, _)| format!("'{path}'")).collect();
        let mut replayed = Desk::new().run(&format!("replay {} --target {target}", paths.join(" "))).exits(1);
        for (path, kind) in cases {
            replayed = replayed.says(&format!("{path}:1: reproduces on {target}: {kind}"));
        }
    }
}
