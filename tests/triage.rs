//! What a finding says of its cause: the pattern, the needs and the priority; and which findings are one.

mod common;

use common::{Desk, project};
use serde_json::{Value, json};

fn function(arguments: &str, result: &str, body: &str) -> String {
    format!("func.func @f({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}\n")
}

/// The findings of `check` on one file.
fn check(desk: &Desk, program: &str, flags: &str) -> Vec<Value> {
    desk.write("f.mlir", program);
    desk.run(&format!("check f.mlir --json {flags}")).exits(1).json()["findings"].as_array().unwrap().clone()
}

fn add_zero() -> String {
    function("%x: f32", "f32", "%z = arith.constant 0.0 : f32\n%r = arith.addf %x, %z : f32")
}

fn empty_loop() -> String {
    let body = "%one = arith.constant 1 : index
        %r = scf.for %i = %one to %one step %one iter_args(%a = %x) -> i32 { scf.yield %y : i32 }";
    function("%x: i32, %y: i32", "i32", body)
}

const FAULTS: &str = "--fault add-zero-drops-sign,empty-loop-runs-once --passes '--simplify --simplify-control'";

#[test]
fn a_bug_on_ordinary_values_comes_first_and_is_shown_on_plain_ones() {
    let desk = Desk::new();
    let found = check(&desk, &format!("{}// -----\n{}", add_zero(), empty_loop()), &format!("{FAULTS} --out out"));
    let seen: Vec<_> = found.iter().map(|it| json!([it["pass"], it["priority"], it["needs"]])).collect();
    assert_eq!(seen, [json!(["simplify-control", "high", []]), json!(["simplify", "normal", ["signed-zero"]])]);
    assert_eq!(found[1]["title"], "wrong-result in simplify: arith.addf gives a wrong value (signed-zero)");
    let case = desk.read(&format!("out/{}/case.mlir", found[0]["path"].as_str().unwrap()));
    assert!(case.contains("// needs: nothing\n") && !case.contains("// arg: 0\n"), "{case}");
}

#[test]
fn a_team_says_from_which_priority_on_a_job_fails() {
    let desk = Desk::new();
    desk.write("f.mlir", add_zero());
    let check = |flags: &str| desk.run(&format!("check f.mlir {FAULTS} {flags}"));
    check("--fail-on normal").exits(1);
    check("--fail-on high --out out").exits(0).says("[normal] wrong-result in simplify");
    check("--fail-on urgent").exits(2).says("expected high, normal or low");
    desk.run("report out --out a").exits(0);
    desk.run("report out --out b --fail-on low").exits(1);
    desk.write("plumbline.toml", "fail-on = 'high'");
    check("").exits(0);
    check("--fail-on low").exits(1);
}

fn round_trip() -> String {
    let body = "%n = arith.index_cast %x : index to i16\n%r = arith.index_cast %n : i16 to index";
    function("%x: index", "index", body)
}

#[test]
#[ignore = "needs mlir-opt-19 and mlir-opt-22"]
fn the_named_pattern_is_the_one_to_switch_off() {
    for (target, out) in [("mlir@19", "a"), ("mlir@22", "b")] {
        let desk = Desk::new();
        let found = check(&desk, &round_trip(), &format!("--target {target} --passes=--canonicalize --out {out}"));
        let pattern = found[0]["pattern"].as_str().unwrap();
        assert!(pattern.ends_with("::IndexCastOfIndexCast"), "{pattern}");
        assert_eq!(found[0]["builds"][0]["has_bug"], true);
        let details = desk.read(&format!("{out}/{}/details.json", found[0]["path"].as_str().unwrap()));
        let rewrite = &serde_json::from_str::<Value>(&details).unwrap()["rewrite"];
        let casts = |side: &str| rewrite[side].as_str().unwrap().matches("index_cast").count();
        assert_eq!([casts("before"), casts("after")], [2, 0]);
        let without = format!(r#"--passes 'builtin.module(canonicalize{{disable-patterns="{pattern}"}})'"#);
        desk.run(&format!("check f.mlir --target {target} {without}")).exits(0);
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_folder_is_named_and_a_case_stays_ordinary() {
    let desk = Desk::new();
    let fold = function("", "f32", "%z = arith.constant 0.0 : f32\n%r = math.atan2 %z, %z : f32");
    assert_eq!(check(&desk, &fold, "--target mlir@22 --passes=--canonicalize")[0]["pattern"], "fold of math.atan2");
    let power = function("%x: f32, %n: i32", "f32", "%r = math.fpowi %x, %n : f32, i32");
    let found = check(&desk, &power, "--target mlir@22 --passes=--math-expand-ops --arg 0.0 --arg 0 --out out");
    let case = desk.read(&format!("out/{}/case.mlir", found[0]["path"].as_str().unwrap()));
    assert!(found[0]["priority"] == "high" && case.contains("// arg: -"), "{case}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_crash_and_invalid_output_of_one_pattern_are_one_finding() {
    let any = |axis: u8, input: &str, output: &str| {
        let body = format!("%r = tosa.reduce_any %x {{axis = {axis} : i32}} : ({input}) -> {output}");
        function(&format!("%x: {input}"), output, &body)
    };
    let file =
        [any(1, "tensor<1x?xi1>", "tensor<?x?xi1>"), any(2, "tensor<2x?x?xi1>", "tensor<?x?x?xi1>")].join("// -----\n");
    let found = check(&Desk::new(), &file, "--target mlir@22 --passes=--tosa-to-linalg");
    let [finding] = &found[..] else { panic!("{found:#?}") };
    assert_eq!([&finding["symptoms"][0]["kind"], &finding["symptoms"][1]["kind"]], ["invalid-output", "crash"]);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn one_slip_in_the_syntax_of_many_ops_is_one_finding() {
    let atomic = |op: &str| {
        let body = format!(r#""rocdl.raw.buffer.atomic.{op}"(%x, %x, %x, %x, %x) : (i8, i8, i8, i8, i8) -> ()"#);
        format!("func.func @f(%x: i8) {{\n{body}\nreturn\n}}\n")
    };
    let found =
        check(&Desk::new(), &["smax", "umin", "fadd"].map(atomic).join("// -----\n"), "--target mlir@22 --passes none");
    assert_eq!(Vec::from_iter(found.iter().map(|it| &it["hits"])), [3]);
}

/// With `corpus` known, whether a campaign reports what `edit`, a `sed` script, plants in the output of `pass`.
fn plant(desk: &Desk, corpus: &str, pass: &str, op: &str, edit: &str) {
    let run = format!("out=$(mlir-opt-22 \"$@\"); status=$?; printf '%s\\n' \"$out\" | sed -E '{edit}'; exit $status");
    desk.script("opt", &format!("case \"$*\" in *{pass}*) {run};; esac\nexec mlir-opt-22 \"$@\""));
    let dialects = format!("--dialect arith,{}", op.split('.').next().unwrap());
    let line = format!("fuzz --target ./opt {dialects} --ops {op} --passes=--{pass} --seed 1 --jobs 1");
    let finds_it = |cases: &u32| {
        let summary = desk.run(&format!("{line} --cases {cases} --known '{corpus}' --out {cases} --json")).json();
        let is_planted = |finding: &Value| {
            let replay = format!("replay {cases}/{} --target mlir@22", finding["path"].as_str().unwrap());
            finding["status"] == "new"
                && finding["ops"].as_array().unwrap().contains(&json!(op))
                && desk.run(&replay).code == 0
        };
        summary["findings"].as_array().unwrap().iter().any(is_planted)
    };
    // A known bug that strikes on most inputs leaves few cases to the planted one.
    assert!([60, 500].iter().any(finds_it), "{op}, {edit}");
}

/// The same, once the real bug in `program` has been stored. `inputs` are the flags that show that one.
fn plant_beside(program: &str, inputs: &str, pass: &str, op: &str, edit: &str) {
    let desk = Desk::new();
    check(&desk, program, &format!("--target mlir@22 --passes=--{pass} {inputs} --out known"));
    plant(&desk, "known", pass, op, edit);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_wrong_canonicalization_beside_a_known_one_is_new() {
    let (pass, unsigned) = ("canonicalize", r#"s/index_cast"/index_castui"/"#);
    plant(&Desk::new(), &project("corpus/arith-index-cast-roundtrip.mlir"), pass, "arith.index_cast", unsigned);
    plant_beside(&round_trip(), "", pass, "arith.index_cast", unsigned);
    plant_beside(&round_trip().replace("_cast", "_castui"), "", pass, "arith.index_castui", "s/castui/cast/");
    let atan2 = function("", "f32", "%z = arith.constant 0.0 : f32\n%r = math.atan2 %z, %z : f32");
    plant_beside(&atan2, "", pass, "math.atan2", r#"s/("math.atan2"\()(%[a-z0-9]+), (%[a-z0-9]+)/\1\3, \2/"#);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_second_slip_in_a_known_expansion_is_new() {
    let (pass, unary) = ("math-expand-ops", |op: &str| function("%x: f32", "f32", &format!("%r = {op} %x : f32")));
    plant_beside(&unary("math.ceil"), "", pass, "math.ceil", "s/arith.addf/arith.subf/");
    plant_beside(&unary("math.asinh"), "", pass, "math.asinh", r#"s/math.log"/math.log2"/"#);
    let power = function("%x: f32, %n: i32", "f32", "%r = math.fpowi %x, %n : f32, i32");
    plant_beside(&power, "", pass, "math.fpowi", "s/arith.sitofp/arith.uitofp/");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_second_slip_in_a_known_lowering_is_new() {
    let binary = |op: &str| function("%x: f32, %y: f32", "f32", &format!("%r = {op} %x, %y : f32"));
    let (pass, maximum, minimum) = ("arith-expand", "arith.maximumf", "arith.minimumf");
    plant_beside(&binary(maximum), "--arg 0.0 --arg -0.0", pass, maximum, "s/predicate = 9 /predicate = 11 /");
    plant_beside(&binary(minimum), "--arg -0.0 --arg 0.0", pass, minimum, "s/predicate = 14 /predicate = 0 /");
    let divide = function("%x: index, %y: index", "index", "%r = index.ceildivs %x, %y");
    plant_beside(&divide, "", "convert-index-to-llvm", "index.ceildivs", "s/llvm.sdiv/llvm.udiv/");
}

#[test]
#[ignore = "needs mlir-opt-19"]
fn what_a_pass_overlooks_on_each_op_of_a_dialect_is_one_finding() {
    let unary = |op: &str| {
        let body = format!("%r = linalg.{op} ins(%x : tensor<0xf32>) outs(%x : tensor<0xf32>) -> tensor<0xf32>");
        function("%x: tensor<0xf32>", "tensor<0xf32>", &body)
    };
    let program = ["copy", "exp", "abs"].map(unary).join("// -----\n");
    let found = check(&Desk::new(), &program, "--target mlir@19 --passes=--generate-runtime-verification");
    assert_eq!(Vec::from_iter(found.iter().map(|it| &it["hits"])), [3]);
}

#[test]
#[ignore = "needs mlir-opt-16"]
fn a_terminator_that_is_converted_under_any_op_is_one_finding() {
    let on_vector = |body: &str| function("%x: tensor<2xf32>, %y: f32", "tensor<2xf32>", body);
    let program = ["fill ins(%y : f32)", "copy ins(%x : tensor<2xf32>)"]
        .map(|op| on_vector(&format!("%r = linalg.{op} outs(%x : tensor<2xf32>) -> tensor<2xf32>")));
    let found = check(&Desk::new(), &program.join("// -----\n"), "--target mlir@16 --passes=--convert-linalg-to-llvm");
    assert_eq!(Vec::from_iter(found.iter().map(|it| &it["hits"])), [2]);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_stored_crash_that_strikes_only_in_some_runs_is_not_called_clean() {
    let desk = Desk::new();
    // A reproducer names its file, where the judge's own runs use standard input.
    desk.script("opt", "case \"$*\" in *case.mlir*) kill -SEGV $$;; esac\nexec mlir-opt-22 \"$@\"");
    desk.write("stray.mlir", format!("// plumbline: 1\n// kind: crash\n// passes: --cse\n{}", add_zero()));
    desk.run("replay stray.mlir --target ./opt").exits(1).says("crashes in some runs");
    desk.run("replay stray.mlir --target mlir@22").exits(0);
}
