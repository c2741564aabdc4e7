//! `--known`, `accept` and `--baseline`.

use serde_json::Value;

use crate::common::{Desk, project};
use crate::{EXTUI, WIDEN, each};

fn fuzz(desk: &Desk, flags: &str, code: i32) -> Value {
    desk.run(&format!("fuzz {EXTUI} --cases 1000 --json {flags}")).exits(code).json()
}

/// A desk whose corpus holds the bug, with the name of its file.
fn with_corpus() -> (Desk, String) {
    let desk = Desk::new();
    desk.write("f.mlir", WIDEN);
    let found = desk.run("check f.mlir --fault bool-sign-extended --passes=--fold --out found --json").exits(1).json();
    desk.run("accept found --into corpus").exits(0).says("added corpus/wrong-result-fold-");
    let case = format!("corpus/{}.mlir", each(&found, "id")[0]);
    (desk, case)
}

#[test]
fn a_known_cause_is_counted_and_hardly_ever_reduced() {
    let desk = Desk::new();
    let first = fuzz(&desk, "--seed 1 --out first", 1);
    desk.run("accept first --into corpus").exits(0);
    for flags in ["--seed 1 --known first", "--seed 2 --known corpus"] {
        let again = fuzz(&desk, flags, 0);
        assert_eq!((each(&again, "id"), each(&again, "status")), (each(&first, "id"), vec!["known"]));
        let (hits, reductions) =
            (again["findings"][0]["hits"].as_u64().unwrap(), again["reductions"].as_u64().unwrap());
        assert!(hits >= 5 && reductions <= hits / 10, "{hits} hits, {reductions} reductions");
    }
    fuzz(&desk, "--seed 3 --known plumbline-out-2", 0);
}

#[test]
fn another_bug_in_the_same_pass_is_new() {
    let (desk, _) = with_corpus();
    let faults = "--fault bool-sign-extended,ceildiv-negates-min --passes=--fold";
    let line = format!("fuzz --ops arith.extui,arith.ceildivsi {faults} --seed 1 --cases 8000 --known corpus --json");
    let summary = desk.run(&line).exits(1).json();
    assert_eq!((each(&summary, "pass"), each(&summary, "status")), (vec!["fold"; 2], vec!["known", "new"]));
    let new = summary["findings"].as_array().unwrap().iter().find(|finding| finding["status"] == "new").unwrap();
    assert_eq!(new["ops"][0], "arith.ceildivsi");
}

#[test]
fn a_case_is_known_by_how_it_fails_whatever_its_id() {
    let (desk, case) = with_corpus();
    let text = desk.read(&case);
    desk.write(&case, text.replace("// id: wrong-result-fold-", "// id: from-long-ago-").replace('\n', "\r\n"));
    assert!(each(&fuzz(&desk, "--seed 1 --known corpus", 0), "id")[0].starts_with("from-long-ago-"));
    desk.write(&case, text.replace("// id:", "// was:"));
    // The other compilers' cases in the project's corpus are no obstacle.
    fuzz(&desk, &format!("--seed 1 --known corpus --known '{}'", project("corpus")), 0);
}

#[test]
fn a_bug_that_was_fixed_and_is_back_is_new() {
    let (desk, case) = with_corpus();
    desk.write(&case, desk.read(&case).replace("// affects:", "// fixed:"));
    fuzz(&desk, "--seed 1 --known corpus --out back", 1);
    desk.run("accept back --into corpus").exits(2).says("says that builtin has the fix");
}

#[test]
fn accept_keeps_edits_and_adds_targets() {
    let (desk, case) = with_corpus();
    let edited = desk.read(&case).replace("// affects: builtin", "// affects: mlir@22\n// why: true is 1");
    std::fs::remove_file(desk.path(&case)).unwrap();
    desk.write("corpus/renamed.mlir", &edited);
    desk.run("accept found --into corpus").exits(0).says("added a target to corpus/renamed.mlir");
    desk.run("accept found/findings --into corpus").exits(0).says("already there");
    assert_eq!(desk.read("corpus/renamed.mlir"), edited.replace("mlir@22", "mlir@22 builtin"));
    desk.write("escape.mlir", format!("// plumbline: 1\n// id: ../escaped\n{WIDEN}"));
    desk.run("accept escape.mlir --into corpus").exits(2).says("is no finding");
    desk.run("fuzz --cases 1 --known absent").exits(2).says("cannot read absent");
}

#[test]
fn a_baseline_hides_only_what_it_shows_too() {
    let desk = Desk::new();
    desk.write("plumbline.toml", "[targets.old]\ntool = 'builtin'\nfaults = ['bool-sign-extended']");
    fuzz(&desk, "--seed 1 --baseline builtin", 1);
    let summary = fuzz(&desk, "--seed 1 --baseline old", 0);
    assert!(summary["baseline"]["shared"].as_u64() > Some(4) && summary["reductions"] == 0, "{summary}");
    assert_eq!(each(&summary, "id"), [""; 0]);
}

#[test]
fn a_night_fails_on_a_regression_and_keeps_an_old_bug_in_the_backlog() {
    let desk = Desk::new();
    desk.write("plumbline.toml", "[targets.green]\ntool = 'builtin'\nfaults = ['bool-sign-extended']");
    let night = "fuzz --ops arith.extui,arith.addf --passes '--fold --simplify' --baseline green --seed 1 --cases 1500";
    desk.run(&format!("{night} --fault bool-sign-extended,add-zero-drops-sign --out night")).exits(1);
    let report = desk.run("report night --out report --json").exits(1).json();
    let ([new], [old]) = (&report["findings"].as_array().unwrap()[..], &report["backlog"].as_array().unwrap()[..])
    else {
        panic!("{report}")
    };
    assert_eq!([&new["pass"], &new["history"], &new["builds"][0]["target"]], ["simplify", "regression", "green"]);
    assert_eq!([&old["pass"], &old["history"], &old["status"]], ["fold", "old", "backlog"]);
    assert!(desk.path("report").join(old["path"].as_str().unwrap()).join("case.mlir").exists());
}

#[test]
fn a_case_that_now_gives_another_wrong_value_does_not_explain_it() {
    let (desk, case) = with_corpus();
    let got = desk.read(&case).lines().find(|line| line.starts_with("// got: ")).unwrap().to_owned();
    desk.write(&case, desk.read(&case).replace(&got, "// got: 77"));
    let summary = fuzz(&desk, "--seed 1 --known corpus --out changed", 1);
    assert!(!case.contains(each(&summary, "id")[0]));
    desk.run("accept changed --into corpus").exits(0).says("added corpus/wrong-result-fold-");
    fuzz(&desk, "--seed 2 --known corpus", 0);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_case_written_by_hand_stands_for_its_variants() {
    let line = "fuzz --target mlir@22 --ops arith.index_cast --passes=--canonicalize --seed 1 --cases 1000 --json";
    let corpus = project("corpus/arith-index-cast-roundtrip.mlir");
    let summary = Desk::new().run(&format!("{line} --known '{corpus}'")).json();
    assert!(each(&summary, "status").contains(&"known"));
    for finding in summary["findings"].as_array().unwrap().iter().filter(|finding| finding["kind"] == "wrong-result") {
        let only_casts =
            finding["ops"].as_array().unwrap().iter().all(|op| op.as_str().unwrap().contains("index_cast"));
        assert_eq!(finding["status"] == "known", only_casts, "{finding}");
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_reworded_message_is_still_known() {
    let desk = Desk::new();
    let opt = |words: &str| {
        let dies = format!("echo 'LLVM ERROR: {words}' >&2; exit 134");
        let body = format!("text=$(cat); case \"$*$text\" in *cse*arith.muli*) {dies};; esac");
        desk.script("opt", &format!("{body}\nprintf '%s\\n' \"$text\" | mlir-opt-22 \"$@\""));
    };
    let line = "fuzz --target ./opt --ops arith.muli --passes=--cse --seed 1 --cases 3 --json";
    opt("the table is full");
    let first = desk.run(&format!("{line} --out first")).exits(1).json();
    opt("no room is left in the hash map");
    assert_ne!(each(&desk.run(line).exits(1).json(), "id"), each(&first, "id"));
    // No finding is new, and the campaign is blind because every case crashes.
    assert_eq!(each(&desk.run(&format!("{line} --known first")).exits(3).json(), "id"), each(&first, "id"));
}
