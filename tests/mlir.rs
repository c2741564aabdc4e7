//! Against real MLIR releases. `.ci/run` installs them; without them these tests fail.

mod common;

use std::collections::HashSet;
use std::process::Command;

use common::{Desk, project};
use regex::Regex;

const DEBIAN: [u32; 3] = [16, 19, 22];
const SEPARATOR: &str = "// -----\n";

fn header<'t>(text: &'t str, key: &str) -> &'t str {
    text.lines().find_map(|line| line.strip_prefix(&format!("// {key}: "))).unwrap_or_default()
}

#[test]
#[ignore = "needs mlir@16, mlir@19, mlir@21 and mlir@22"]
fn check_reports_each_corpus_bug_on_each_release_that_it_affects() {
    let mut checked = 0;
    for path in std::fs::read_dir(project("corpus")).unwrap().map(|entry| entry.unwrap().path()) {
        let text = if path.is_dir() { continue } else { std::fs::read_to_string(&path).unwrap() };
        for target in header(&text, "affects").split(' ').filter(|target| target.starts_with("mlir@")) {
            let summary = Desk::new()
                .run(&format!("check '{}' --target {target} --timeout 5 --json", path.display()))
                .exits(1)
                .json();
            assert_eq!(summary["findings"][0]["kind"], header(&text, "kind"), "{path:?} on {target}");
            checked += 1;
        }
    }
    assert!(checked >= 67);
}

/// How many of the pieces the real verifier accepts, and how many it rejects. One that crashes it counts as neither.
fn verdicts(desk: &Desk, version: u32, pieces: &[&str]) -> (usize, usize) {
    desk.write("some.mlir", pieces.join(SEPARATOR));
    // One verifier allocates by a number that it reads from freed memory.
    let mut command = Command::new("prlimit");
    command.args(["--as=2000000000".to_owned(), format!("mlir-opt-{version}")]);
    command.args(["--split-input-file", "--mlir-disable-threading"]).arg(desk.path("some.mlir"));
    let output = command.env("LLVM_DISABLE_SYMBOLIZATION", "1").output().unwrap();
    if output.status.code().is_some() {
        let accepted = String::from_utf8_lossy(&output.stdout).matches("@main").count();
        return (accepted, pieces.len() - accepted);
    }
    let halves = pieces.chunks(pieces.len().div_ceil(2)).filter(|half| half.len() < pieces.len());
    halves.map(|half| verdicts(desk, version, half)).fold((0, 0), |sum, half| (sum.0 + half.0, sum.1 + half.1))
}

#[test]
#[ignore = "needs mlir@16, mlir@19 and mlir@22"]
fn real_verifiers_agree_with_the_reference() {
    let desk = Desk::new();
    for version in DEBIAN {
        let verdicts = |flags: &str| {
            let text =
                desk.run(&format!("generate --target mlir@{version} --seed 1 --count 1000 {flags}")).exits(0).out;
            verdicts(&desk, version, &text.split(SEPARATOR).collect::<Vec<_>>())
        };
        assert!(verdicts("").0 >= 995, "mlir@{version}");
        assert!(verdicts("--ill-typed --dialect arith,math,index,func").1 >= 900, "mlir@{version}");
    }
}

#[test]
#[ignore = "needs mlir@16"]
fn a_blind_campaign_finds_both_encoding_bugs_and_they_reproduce_with_mlir_opt_alone() {
    let desk = Desk::new();
    let summary = desk
        .run("fuzz --target mlir@16 --dialect arith --passes none --seed 1 --cases 4000 --out out --json")
        .exits(1)
        .json();
    let findings = summary["findings"].as_array().unwrap();
    let reproducer_succeeds = |kind: &str, op: &str| {
        let found =
            findings.iter().find(|finding| finding["kind"] == kind && finding["id"].to_string().contains(op)).unwrap();
        Command::new(desk.path(format!("out/{}/repro.sh", found["path"].as_str().unwrap())))
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(reproducer_succeeds("accepts-invalid", "arith-cast-same-encoding"));
    assert!(!reproducer_succeeds("rejects-valid", ""));
}

#[test]
#[ignore = "needs mlir@22"]
fn a_crash_is_isolated_blamed_and_reduced_and_its_batch_is_still_judged() {
    let desk = Desk::new();
    let crash = "case \"$*\" in *cse*) if grep -q '\"arith.ori\"(%' \"$t\"; then rm \"$t\"; kill -SEGV $$; fi;; esac";
    desk.script(
        "opt",
        &format!("t=$(mktemp -p .); cat > \"$t\"; {crash}; mlir-opt-22 \"$@\" < \"$t\"; s=$?; rm \"$t\"; exit $s"),
    );
    let summary = desk
        .run("fuzz --target ./opt --dialect arith --passes '--symbol-dce --cse' --seed 2 --cases 150 --json")
        .exits(1)
        .json();
    let crash = summary["findings"].as_array().unwrap().iter().find(|finding| finding["kind"] == "crash").unwrap();
    assert_eq!((&crash["pass"], &crash["ops"]), (&"cse".into(), &serde_json::json!(["arith.ori"])));
    assert!(summary["cases"].as_u64() > Some(135));
}

#[test]
#[ignore = "needs mlir@22"]
fn bytecode_unknown_custom_syntax_and_crash_reproducers_are_read() {
    let desk = Desk::new();
    let case = project("corpus/arith-index-cast-roundtrip.mlir");
    assert!(
        Command::new("mlir-opt-22")
            .args([&case, "--emit-bytecode", "-o"])
            .arg(desk.path("f.mlirbc"))
            .status()
            .unwrap()
            .success()
    );
    desk.run("check f.mlirbc --target mlir@22 --arg 70000").exits(1).says("expected 4464");
    let program: String = std::fs::read_to_string(case)
        .unwrap()
        .lines()
        .filter(|line| !line.starts_with("//"))
        .collect::<Vec<_>>()
        .join("\n");
    let foreign = "func.func @g(%x: vector<8xf32>) {\n  %y = x86vector.avx.rsqrt %x : vector<8xf32>\n  return\n}";
    let pipeline = "{-# external_resources: { mlir_reproducer: { pipeline: \"builtin.module(cse,canonicalize)\", verify_each: true } } #-}";
    desk.write("crash.mlir", format!("{program}\n{foreign}\n{pipeline}\n"));
    desk.run("check crash.mlir --target mlir@22")
        .exits(1)
        .says("builtin.module(cse,canonicalize)")
        .says("arith.index_cast");
}

#[test]
#[ignore = "needs mlir@22"]
fn native_code_agrees_with_the_interpreter() {
    let summary =
        Desk::new().run("fuzz --target mlir@22 --dialect index --native 100 --seed 1 --cases 200 --json").json();
    assert!(summary["native_cases"].as_u64() > Some(180));
    // Where they differ, the interpreter sees a pass go wrong too.
    assert!(summary["findings"].as_array().unwrap().iter().all(|it| it["pass"].is_string()), "{summary}");
}

#[test]
#[ignore = "needs mlir@22"]
fn another_answer_from_the_compiler_does_not_change_the_programs_that_follow() {
    let desk = Desk::new();
    let function = Regex::new(r"(?ms)^func\.func @main.*?^\}").unwrap();
    // Each tool keeps what it is given. An output that holds an unknown op is not fed back.
    let [fed_back, generated] = [("same", ""), ("other", "s/\"arith[.]/\"other./")].map(|(tool, edit)| {
        let log = desk.path(format!("{tool}.log")).display().to_string();
        let compile = format!("out=$(tee -a {log} | mlir-opt-22 \"$@\"); s=$?; printf '\\n{SEPARATOR}' >> {log}");
        desk.script(tool, &format!("{compile}; printf '%s\\n' \"$out\" | sed '{edit}'; exit $s"));
        desk.run(&format!("fuzz --target ./{tool} --dialect arith --native 0 --jobs 1 --seed 1 --cases 1024"));
        let (text, mut seen) = (desk.read(&format!("{tool}.log")), HashSet::new());
        let programs = function.find_iter(&text).map(|found| found.as_str());
        programs.filter(|&program| seen.insert(program)).map(str::to_owned).collect::<Vec<_>>()
    });
    let parted = fed_back.iter().zip(&generated).position(|(a, b)| a != b).expect("no output was fed back");
    // The block's end moves, and reductions try programs of their own. Other random bytes would leave next to none.
    let later = &generated[parted..];
    let shared = later.iter().filter(|program| fed_back.contains(program)).count();
    assert!(shared > 100 && 4 * shared > later.len(), "{shared} of the {} later programs are the same", later.len());
}

#[test]
#[ignore = "needs mlir@22"]
fn a_resource_comes_back_from_the_tool_with_its_elements() {
    let program = r#"func.func @f(%x: tensor<2xi32>) -> tensor<2xi32> {
      %w = arith.constant dense_resource<weights> : tensor<2xi32>
      %y = arith.muli %w, %x : tensor<2xi32>
      return %y : tensor<2xi32>
    }
    {-# dialect_resources: { builtin: { weights: "0x040000000100000002000000" } } #-}"#;
    let desk = Desk::new();
    desk.write("model.mlir", program);
    desk.run("check model.mlir --target mlir@22 --passes=--convert-elementwise-to-linalg")
        .exits(0)
        .says("same results");
}

#[test]
#[ignore = "needs mlir@19"]
fn a_named_op_with_another_body_gives_no_wrong_result() {
    let program = r#"!t = tensor<1x1x1x1xf32>  !r = tensor<1x1x1x1x1xf32>
    func.func @f(%a: !t, %b: !t, %c: !r, %zero: f32) -> !r {
      %r = "linalg.depthwise_conv_2d_nhwc_hwcm_q"(%a, %b, %zero, %zero, %c) ({
      ^bb0(%0: f32, %1: f32, %2: f32, %3: f32, %4: f32):
        "linalg.yield"(%0) : (f32) -> ()
      }) {operandSegmentSizes = array<i32: 4, 1>} : (!t, !t, f32, f32, !r) -> !r
      return %r : !r
    }"#;
    let desk = Desk::new();
    desk.write("f.mlir", program);
    let line = "check f.mlir --target mlir@19 --passes=--linalg-named-op-conversion";
    desk.run(line).exits(3).says("another body than its name implies");
}
