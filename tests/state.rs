//! `--state` and `--guide`.

mod common;

use std::time::Duration;

use common::Desk;
use serde_json::Value;

fn files(desk: &Desk, folder: &str) -> usize {
    std::fs::read_dir(desk.path(folder)).map_or(0, Iterator::count)
}

fn blocks(summary: &Value, field: &str) -> u64 {
    summary["coverage"]["code"][field].as_u64().unwrap()
}

#[test]
fn a_bug_that_the_state_has_seen_is_not_new_and_its_corpus_replays() {
    let desk = Desk::new();
    let campaign = "fuzz --fault loop-bound-inclusive --dialect scf --seed 1 --cases 400 --json --state state";
    let first = desk.run(campaign).exits(1).json();
    let second = desk.run(campaign).exits(0).json();
    assert_eq!((&first["findings"][0]["status"], &second["findings"][0]["status"]), (&"new".into(), &"known".into()));
    let replayed = desk.run("replay state/corpus").says("is clean on builtin");
    assert_eq!(replayed.out.matches(".mlir:1: ").count(), files(&desk, "state/corpus"));
    assert!(!replayed.out.contains("reproduces"), "{}", replayed.out);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_tool_that_cannot_be_measured_is_searched_unguided() {
    let desk = Desk::new();
    desk.script("opt", "exec env -u LD_PRELOAD mlir-opt-22 \"$@\"");
    let ran = desk.run("fuzz --target ./opt --passes=--cse --dialect arith --cases 8 --json");
    assert_eq!(ran.json()["cases"], 8);
    assert_eq!(ran.err.matches("the search is unguided").count(), 1, "{}", ran.err);
    assert!(ran.json()["coverage"]["code"].is_null());
}

#[test]
#[ignore = "needs mlir@19"]
fn the_next_campaign_starts_where_a_killed_one_ended() {
    let desk = Desk::new();
    let campaign = "fuzz --target mlir@19 --dialect arith --passes=--canonicalize --json";
    let mut killed = desk.command(&format!("{campaign} --time 10m --state state --out killed")).spawn().unwrap();
    while files(&desk, "state/corpus") < 400 && killed.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(50));
    }
    killed.kill().and_then(|()| killed.wait()).unwrap();

    let [cold, warm] = ["", "--state state"].map(|state| desk.run(&format!("{campaign} --seed 1 --cases 20 {state}")));
    assert!(!warm.err.contains("left out"), "{}", warm.err);
    assert!(blocks(&warm.json(), "blocks_at_start") > blocks(&cold.json(), "blocks"));
    let missed = |summary: Value| summary["coverage"]["code"]["folders"]["never_entered"].as_array().unwrap().clone();
    let (missed_cold, missed_warm) = (missed(cold.json()), missed(warm.json()));
    assert!(missed_warm.len() < missed_cold.len() && missed_warm.contains(&"mlir::tosa::AddOp".into()));
}

#[test]
#[ignore = "needs mlir@19"]
fn counted_cases_depend_on_the_starting_state_and_not_on_the_jobs() {
    let desk = Desk::new();
    let campaign = "fuzz --target mlir@19 --dialect index --passes=--cse --json";
    desk.run(&format!("{campaign} --seed 1 --cases 300 --state one"));
    assert!(
        std::process::Command::new("cp")
            .arg("-r")
            .args([desk.path("one"), desk.path("two")])
            .status()
            .unwrap()
            .success()
    );
    let ops =
        |flags: &str| desk.run(&format!("{campaign} --seed 3 --cases 3000 {flags}")).json()["coverage"]["ops"].clone();
    let alone = ops("--state one --jobs 1");
    assert_eq!(alone, ops("--state two --jobs 3"));
    assert_ne!(alone, ops("--state two --guide off"));
}
