//! Exit 0 is given only for what was looked at.

mod common;

use std::process::Stdio;

use common::Desk;
use serde_json::json;

const FAULT: &str = "--fault bool-sign-extended --passes=--fold";
const FINE: &str = "func.func @fine(%x: i8) -> i8 { return %x : i8 }\n";
const WIDEN: &str = "func.func @widen() -> i32 {
  %t = arith.constant true
  %w = arith.extui %t : i1 to i32
  return %w : i32
}\n";
const UNKNOWN: &str = "func.func @odd() -> i8 {\n  %z = \"my.op\"() : () -> i8\n  return %z : i8\n}\n";

fn desk_with(text: &str) -> Desk {
    let desk = Desk::new();
    desk.write("f.mlir", text);
    desk
}

#[test]
fn check_counts_the_functions_that_it_judged() {
    desk_with(&format!("{FINE}{WIDEN}")).run("check f.mlir").exits(0).says("2 of 2 functions judged");
    let undefined = "func.func @never(%x: i8) -> i8 {
        %z = arith.constant 0 : i8  %r = arith.divui %x, %z : i8  return %r : i8 }";
    let summary = desk_with(&format!("{FINE}{undefined}")).run("check f.mlir --json").exits(3).json();
    assert_eq!(summary["functions"], json!({"judged": 1, "total": 2}));
    let two_pieces = desk_with(&format!("{FINE}// -----\n{UNKNOWN}"));
    two_pieces.run("check f.mlir").exits(3).says("1 of 2 functions judged");
    two_pieces.run("verify f.mlir").exits(3);
    two_pieces.run("check f.mlir --entry fine").exits(0).says("1 of 1 functions judged");
    desk_with(&format!("{WIDEN}// -----\n{UNKNOWN}")).run("run f.mlir").exits(3);
    desk_with(&format!("{WIDEN}// -----\n{UNKNOWN}")).run(&format!("check f.mlir {FAULT}")).exits(1);
}

#[test]
fn check_goes_on_past_a_piece_that_fails() {
    let expected = "func.func @bad() {\n  // expected-error @+1 {{expected operation name}}\n  %x = 3\n}\n// -----\n";
    desk_with(&format!("{expected}{FINE}")).run("check f.mlir").exits(0).says("1 of 1 functions judged");
    desk_with(&format!("{expected}{WIDEN}")).run(&format!("check f.mlir {FAULT}")).exits(1).says("expected to fail");
    let unexpected = desk_with(&format!("func.func @cut(\n// -----\n{WIDEN}"));
    unexpected.run(&format!("check f.mlir {FAULT}")).exits(2).says("f.mlir:1:16:").says("wrong-result");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn check_judges_functions_in_nested_modules() {
    let desk = Desk::new();
    desk.script(
        "my-opt",
        "mlir-opt-22 \"$@\" | case \"$*\" in *cse*) sed s/arith.maxsi/arith.minsi/ ;; *) cat ;; esac",
    );
    let larger = "func.func private @f(%x: i4, %y: i4) -> i4 { %z = arith.maxsi %x, %y : i4  return %z : i4 }";
    desk.write("f.mlir", format!("{FINE}module @outer {{ module {{ {larger} }} }}"));
    desk.run("check f.mlir --target mlir@22").exits(0).says("@outer::#0::f: same results").says("2 of 2 functions");
    let summary = desk.run("check f.mlir --target ./my-opt --passes=--cse --out out --json").exits(1).json();
    assert_eq!(summary["findings"][0]["ops"], json!(["arith.maxsi"]));
    desk.run("replay out --target ./my-opt").exits(1);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_reprinting_is_no_change() {
    let desk = desk_with(
        "func.func @f(%i: index) -> index { %j = affine.apply affine_map<(d0) -> (1 + d0 + 0)>(%i)  return %j : index }",
    );
    desk.run("check f.mlir --target mlir@22 --passes=--cse").exits(0).says("changed nothing");
    let line = "fuzz --target mlir@22 --dialect affine,linalg --passes=--tosa-to-scf --seed 1 --cases 300 --json";
    assert_eq!(desk.run(line).exits(3).json()["coverage"]["passes"]["tosa-to-scf"]["changed"], 0);
}

#[test]
fn a_named_pass_that_never_fires_makes_a_campaign_blind() {
    let desk = Desk::new();
    let line = "fuzz --dialect arith --seed 1 --cases 200";
    desk.run(&format!("{line} --passes=--fold")).exits(0);
    desk.run(&format!("{line} '--passes=--fold --lower-loops' --out out"))
        .exits(3)
        .says("`lower-loops` never changed a program");
    desk.run("report out --out page").exits(3).says("`lower-loops` never changed a program");
    for file in ["index.html", "summary.md", "junit.xml"] {
        assert!(desk.read(&format!("page/{file}")).contains("never changed a program"), "{file}");
    }
    desk.run(&format!("{line} --native 50")).exits(3).says("has no runner");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_campaign_whose_passes_all_fail_is_blind() {
    let desk = Desk::new();
    let fail = "case \"$*\" in *--dump-pass-pipeline*) ;; *pass-pipeline=*) echo 'error: no' >&2; exit 1 ;; esac";
    desk.script("my-opt", &format!("{fail}\nexec mlir-opt-22 \"$@\""));
    desk.run("fuzz --target ./my-opt --dialect index --seed 1 --cases 300").exits(3).says("were skipped");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_failure_that_comes_too_late_to_be_confirmed_is_kept() {
    let desk = Desk::new();
    let hang = "case \"$*\" in *--dump-pass-pipeline*) ;; *cse*) sleep 1000 ;; esac";
    desk.script("my-opt", &format!("{hang}\nexec mlir-opt-22 \"$@\""));
    let line =
        "fuzz --target ./my-opt --ops arith.addi --passes=--cse --jobs 1 --time 20s --timeout 900 --out out --json";
    let summary = desk.run(line).exits(3).json();
    assert_eq!((&summary["unconfirmed"][0]["kind"], &summary["findings"]), (&json!("hang"), &json!([])));
    desk.run("report out --out page").exits(3).says("too late to be confirmed");
    let path = summary["unconfirmed"][0]["path"].as_str().unwrap();
    desk.run(&format!("replay page/{path} --target ./my-opt --timeout 1")).exits(1);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_newer_release_may_have_other_typing_rules() {
    let desk = desk_with("func.func @f(%x: i8) -> i8 {\n  %z = arith.extsi %x : i8 to i8\n  return %z : i8\n}");
    // A verifier that lets the op through, and a canonicalizer that may die of it.
    let tool = |version: &str, canonicalize: &str| {
        let run = "sed 's/arith.extsi/arith.bitcast/' | mlir-opt-22 \"$@\"";
        let special =
            format!("--version) echo 'LLVM version {version}' ;; *pipeline=*canonicalize*) {canonicalize} ;;");
        desk.script("my-opt", &format!("case \"$*\" in *--dump-pass*) {run} ;; {special} *) {run} ;; esac"));
        desk.run("check f.mlir --target ./my-opt --passes none --json")
    };
    tool("22.1.0", "mlir-opt-22 \"$@\"").exits(1).says("accepts-invalid");
    tool("99.0.0", "kill -ABRT $$").exits(1).says("accepts-invalid");
    let summary = tool("99.0.0", "mlir-opt-22 \"$@\"").exits(3).json();
    assert!(summary["notes"][0].as_str().unwrap().ends_with("accepts what breaks arith.extsi.widens"), "{summary}");
}

#[test]
fn a_failed_write_to_standard_output_is_an_error() {
    let desk = desk_with(FINE);
    for line in ["check f.mlir", "check f.mlir --json", "generate --seed 1", "ops", "fuzz --cases 20 --json"] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let status = desk.command(line).stdout(full).stderr(Stdio::null()).status().unwrap();
        assert_eq!(status.code(), Some(2), "{line}");
    }
}

#[test]
fn many_jobs_under_a_limit_on_the_address_space_work_or_say_why_not() {
    let desk = Desk::new();
    let run = |kibibytes: u64, jobs: u32| {
        let fuzz = format!("ulimit -v {kibibytes}; exec \"$0\" fuzz --dialect arith --cases 100 --jobs {jobs}");
        let mut command = std::process::Command::new("sh");
        let output = command.args(["-c", &fuzz, env!("CARGO_BIN_EXE_plumbline")]).current_dir(desk.path(""));
        let output = output.output().unwrap();
        (output.status.code(), String::from_utf8_lossy(&output.stderr).contains("use fewer --jobs"))
    };
    assert_eq!([run(6 << 20, 32), run(2 << 20, 64)], [(Some(0), false), (Some(2), true)]);
}
