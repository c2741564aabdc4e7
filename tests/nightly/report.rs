//! `plumbline report`.

use serde_json::{Value, json};

use crate::common::Desk;
use crate::{EXTUI, WIDEN, each};

#[test]
fn merged_shards_are_the_unsharded_run() {
    let desk = Desk::new();
    let fuzz = |flags: &str| desk.run(&format!("fuzz {EXTUI} --seed 5 --cases 2100 --json {flags}")).json();
    let whole = fuzz("--batch 7");
    (0..3).for_each(|shard| _ = fuzz(&format!("--shard {shard}/3 --out shards/{shard}")));
    let merged = desk.run("report shards --out report --strict --json").exits(1).json();
    assert!(whole["discarded"]["dead-end"].as_u64() > Some(0), "{}", whole["discarded"]);
    for field in ["cases", "skipped", "skip_details", "discarded", "coverage", "complete", "seed"] {
        assert_eq!(merged[field], whole[field], "{field}");
    }
    let hits = |summary: &Value| summary["findings"][0]["hits"].clone();
    assert_eq!((each(&merged, "id"), hits(&merged)), (each(&whole, "id"), hits(&whole)));
    assert_eq!(merged["coverage"]["ops"]["arith.extui"], merged["cases"]);
    // The report is an output folder like any other.
    desk.run("replay report --fault bool-sign-extended").exits(1);
    assert_eq!(desk.run("report report --out again --json").exits(1).json()["cases"], whole["cases"]);
}

#[test]
fn every_file_names_a_missing_a_repeated_and_an_unfinished_shard() {
    let desk = Desk::new();
    for (shard, folder) in [(0, "a"), (0, "b"), (1, "c")] {
        desk.run(&format!("fuzz --dialect arith --seed 1 --cases 30 --shard {shard}/3 --out {folder}"));
    }
    desk.write("c/summary.json", desk.read("c/summary.json").replace("\"complete\": true", "\"complete\": false"));
    let ran = desk.run("report a b c --out report").exits(0).says("incomplete");
    let files =
        ["summary.json", "summary.md", "junit.xml", "index.html"].map(|name| desk.read(&format!("report/{name}")));
    for text in files.iter().chain([&ran.err]).map(|text| text.replace("&#x2f;", "/")) {
        for problem in ["shard 2/3 is missing", "shard 0/3 is repeated, in a and b", "shard 1/3 is unfinished"] {
            assert!(text.contains(problem), "no `{problem}` in {text}");
        }
    }
    assert_eq!(desk.json("report/summary.json")["cases"], desk.json("a/summary.json")["cases"]);
    desk.run("report a --out strict --strict").exits(2);
}

#[test]
fn a_folder_that_cannot_be_read_is_named_and_the_rest_is_reported() {
    let desk = Desk::new();
    desk.run(&format!("fuzz {EXTUI} --seed 1 --cases 100 --out good")).exits(1);
    desk.shell(
        r#"for name in cut newer lost forged; do cp -r good $name; done
        head -c 99 good/summary.json >cut/summary.json
        echo '{"format": 99}' >newer/summary.json
        rm -r lost/findings/*
        sed -i 's|"id": "|&../../|' forged/findings/*/finding.json"#,
    )
    .exits(0);
    for (folder, cause) in [
        ("absent", "cannot read absent"),
        ("cut", "cannot read cut/summary.json"),
        ("newer", "has format 99"),
        ("lost", "has lost its finding"),
        ("forged", "the id of another folder"),
    ] {
        desk.run(&format!("report good {folder} --out {folder}-report")).exits(2).says(cause).says("1 new finding");
    }
    desk.run("report good --out good").exits(2).says("not empty");
}

#[test]
fn a_symptom_that_another_shard_saw_is_in_the_bug_report() {
    let desk = Desk::new();
    desk.write("widen.mlir", WIDEN);
    desk.run("check widen.mlir --fault bool-sign-extended --out one").exits(1);
    desk.shell("cp -r one other").exits(0);
    let mut summary = desk.json("other/summary.json");
    summary["findings"][0]["symptoms"] = json!([{"kind": "crash", "pass": "inline", "message": "last words"}]);
    desk.write("other/summary.json", summary.to_string());
    let merged = desk.run("report one other --out report --json").exits(1).json();
    let report = desk.read(&format!("report/{}/report.md", each(&merged, "path")[0]));
    assert!(report.contains("- wrong-result in ") && report.contains("- crash in `inline`: `last words`"), "{report}");
}
