//! `tests/format-1` holds an output folder and a corpus as release 0.1.0 wrote them. They are never to be edited.

use serde_json::Value;

use crate::common::{Desk, project};
use crate::each;

const FAULTS: &str = "--fault bool-sign-extended,cast-ignores-encoding,truncation-widens,loop-bound-inclusive";

fn stored() -> Value {
    serde_json::from_str(&std::fs::read_to_string(project("tests/format-1/out/summary.json")).unwrap()).unwrap()
}

fn sorted(mut ids: Vec<&str>) -> Vec<&str> {
    ids.sort_unstable();
    ids
}

#[test]
fn an_old_output_folder_opens_whole() {
    let (desk, old) = (Desk::new(), stored());
    let merged = desk.run(&format!("report '{}' --out page --json", project("tests/format-1/out"))).exits(1).json();
    assert_eq!(sorted(each(&merged, "id")), sorted(each(&old, "id")));
    assert_eq!((&merged["cases"], &merged["coverage"]["ops"]), (&old["cases"], &old["coverage"]["ops"]));
    assert!(each(&old, "id").iter().all(|id| desk.read("page/index.html").contains(id)));
}

#[test]
fn old_cases_replay_and_keep_their_ids() {
    let (desk, old) = (Desk::new(), stored());
    for folder in ["out", "corpus"].map(|name| project(&format!("tests/format-1/{name}"))) {
        let replayed = desk.run(&format!("replay '{folder}' {FAULTS} --json")).exits(1).json();
        assert_eq!(sorted(each(&replayed, "id")), sorted(each(&old, "id")));
        desk.run(&format!("replay '{folder}'")).exits(0);
    }
    // `reduce` works an id out afresh.
    for id in each(&old, "id") {
        let case = project(&format!("tests/format-1/corpus/{id}.mlir"));
        desk.run(&format!("reduce '{case}' {FAULTS}")).exits(0).says(&format!("// id: {id}\n"));
    }
}

#[test]
fn old_bugs_stay_known() {
    for folder in ["out", "corpus"].map(|name| project(&format!("tests/format-1/{name}"))) {
        let line = format!("fuzz --dialect arith --ops arith.extui {FAULTS} --seed 7 --cases 600 --json");
        let summary = Desk::new().run(&format!("{line} --known '{folder}'")).exits(0).json();
        assert!(each(&summary, "id").contains(&"wrong-result-fold-d374a12b"), "{summary}");
    }
}
