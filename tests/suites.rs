//! `check` on test suites, on two files, on transform schedules and on large programs.

mod common;

use common::Desk;
use serde_json::json;

const FINE: &str = "func.func @fine(%x: i8) -> i8 { return %x : i8 }\n";
const WIDEN: &str = "func.func @widen() -> i32 {
  %t = arith.constant true
  %w = arith.extui %t : i1 to i32
  return %w : i32
}\n";

fn binary(name: &str, op: &str, other: &str) -> String {
    format!("func.func @{name}(%x: i4, %y: i4) -> i4 {{\n  %z = arith.{op} %x, {other} : i4\n  return %z : i4\n}}\n")
}

fn suite(files: &[(&str, String)]) -> Desk {
    let desk = Desk::new();
    std::fs::create_dir_all(desk.path("test/inner")).unwrap();
    files.iter().for_each(|(name, text)| desk.write(&format!("test/{name}"), text));
    desk
}

/// A tool that is `mlir-opt`, but for an edit of what it prints after a pass.
fn tampered(desk: &Desk, pass: &str, edit: &str) {
    desk.script(
        "my-opt",
        &format!("mlir-opt-22 \"$@\" | case \"$*\" in *pipeline=*{pass}*) sed '{edit}' ;; *) cat ;; esac"),
    );
}

#[test]
fn a_folder_goes_through_its_run_lines_and_nothing_else_is_run() {
    let invalid = "func.func @bad() {\n  // expected-error @+1 {{expected operation name}}\n  %x = 3\n}\n// -----\n";
    let lines = "// DEFINE: %{opt} = my-opt %s -split-input-file\n// RUN: touch ran; %{opt} \\\n// RUN: --fold | FileCheck %s\n";
    let desk = suite(&[
        ("inner/fold.mlir", format!("{lines}{invalid}{FINE}// -----\n{WIDEN}")),
        ("other.mlir", format!("// RUN: my-opt %s --lower-loops\n{WIDEN}")),
    ]);
    desk.run("check test").exits(0).says("fold.mlir: 2 of 2 functions judged").says("3 of 3 functions judged");
    let faulty = "check test --fault bool-sign-extended";
    let summary = desk.run(&format!("{faulty} --jobs 2 --out out --json")).exits(1).json();
    assert_eq!((&summary["findings"][0]["pass"], &summary["findings"][0]["hits"]), (&json!("fold"), &json!(1)));
    desk.run("report out --out page").exits(1);
    desk.run(&format!("{faulty} --known out")).exits(0).says("1 known finding");
    assert!(!desk.path("ran").exists());
}

#[test]
fn what_was_not_judged_is_counted_by_its_reason() {
    let unknown = "func.func @odd() -> i8 {\n  %z = \"my.op\"() : () -> i8\n  return %z : i8\n}\n";
    let desk = suite(&[
        ("a.mlir", format!("// RUN: my-opt %s --fold\n{FINE}{unknown}")),
        ("b.mlir", format!("// RUN: my-opt %s --fold --gone\n{FINE}")),
    ]);
    let ran = desk.run("check test --json").exits(3).says("1 of the 2 in which").says("no pass `gone`");
    let account = &ran.json()["account"];
    assert_eq!(account["unjudged"]["unsupported"], json!({"the interpreter has no meaning for my.op": 1}));
    assert_eq!(account["interpretable"], json!({"judged": 1, "total": 2}));
    desk.run("check test/inner").exits(2).says("no .mlir file");
}

#[test]
fn one_file_is_held_against_another() {
    let desk = Desk::new();
    desk.write("before.mlir", binary("f", "xori", "%x"));
    desk.write("right.mlir", binary("f", "subi", "%x"));
    desk.write("wrong.mlir", binary("f", "addi", "%x"));
    desk.write("other.mlir", FINE);
    desk.run("check before.mlir --against right.mlir").exits(0).says("all that there are");
    desk.run("check before.mlir --against other.mlir").exits(3);
    let summary = desk.run("check before.mlir --against wrong.mlir --out out --json").exits(1).json();
    let folder = format!("out/{}", summary["findings"][0]["path"].as_str().unwrap());
    desk.run(&format!("check {folder}/case.mlir --against {folder}/after.mlir")).exits(1).says("expected 0");
}

#[test]
fn a_guess_at_an_unknown_op_can_show_results_the_same_but_not_wrong_by_itself() {
    let wrapped = |op: &str| {
        format!(
            r#"func.func @f(%x: i4, %y: i4) -> i4 {{
              %r = "my.region"() ({{ %z = arith.{op} %x, %x : i4  "my.end"(%z) : (i4) -> () }}) : () -> i4
              return %r : i4 }}"#
        )
    };
    let desk = Desk::new();
    desk.write("before.mlir", binary("f", "xori", "%x"));
    for (op, status, words) in [("subi", 0, "same results"), ("addi", 3, "my.region is a guess")] {
        desk.write("after.mlir", wrapped(op));
        desk.run("check before.mlir --against after.mlir").exits(status).says(words);
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_pass_that_changes_most_results_is_taken_to_mean_it() {
    let test = |functions: &[String]| format!("// RUN: my-opt %s --strip-debuginfo\n{}", functions.concat());
    let (wrong, same) = (binary("larger", "maxsi", "%y"), |name| binary(name, "maxsi", "%x"));
    let desk = suite(&[("a.mlir", test(std::slice::from_ref(&wrong)))]);
    tampered(&desk, "strip-debuginfo", "s/arith.maxsi/arith.minsi/");
    desk.run("check test --target ./my-opt").exits(3).says("may be meant to");
    desk.run("check test --target ./my-opt --passes=--strip-debuginfo").exits(1);
    desk.write("test/b.mlir", test(&[same("one"), same("two")]));
    desk.run("check test --target ./my-opt").exits(1).says("test/a.mlir:1: @larger");
}

const SUM: &str = "func.func @f(%x: tensor<4x6xi32>, %o: tensor<4xi32>) -> tensor<4xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = [\"parallel\", \"reduction\"]} ins(%x : tensor<4x6xi32>) outs(%o : tensor<4xi32>) {
  ^bb0(%a: i32, %sum: i32):
    %j = linalg.index 1 : index
    %b = arith.index_cast %j : index to i32
    %c = arith.addi %a, %b : i32
    %next = arith.addi %c, %sum : i32
    linalg.yield %next : i32
  } -> tensor<4xi32>
  return %r : tensor<4xi32>
}\n";

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_schedule_is_run_if_it_is_harmless_and_one_step_is_blamed_if_its_precondition_holds() {
    let desk = Desk::new();
    desk.write("f.mlir", SUM);
    let check = |steps: &str| {
        let schedule = format!(
            "!h = !transform.any_op
            module attributes {{transform.with_named_sequence}} {{
              transform.named_sequence @__transform_main(%top: !h {{transform.readonly}}) {{
                %all = transform.structured.match ops{{[\"linalg.generic\"]}} in %top : (!h) -> !h
                %op, %loop = transform.structured.tile_using_for %all tile_sizes [2] : (!h) -> (!h, !h)
                {steps}
                transform.yield }} }}"
        );
        desk.write("s.mlir", schedule);
        desk.run("check f.mlir --schedule s.mlir --target mlir@22 --json")
    };
    check("transform.structured.vectorize %op vector_sizes [4, 8] : !h").exits(0).says("same results");
    check("transform.print %op : !h").exits(3).says("not known to be harmless");
    let pad = "{padding_values = [1 : i32, 0 : i32], padding_dimensions = [1]} : (!h) -> (!h, !h, !h)";
    check(&format!("%p:3 = transform.structured.pad %op pad_to_multiple_of [4] {pad}")).exits(3).says("not neutral");
    let split = "%s:4 = transform.structured.split_reduction %op {split_factor = 2} : (!h) -> (!h, !h, !h, !h)";
    let summary = check(&format!("{split}\ntransform.apply_cse to %loop : !h")).exits(1).json();
    assert_eq!(summary["findings"][0]["step"], "transform.structured.split_reduction");
    let ops = summary["findings"][0]["ops"].to_string();
    assert!(!ops.contains("tile") && !ops.contains("scf.") && ops.contains("linalg.index"), "{ops}");
    desk.run("replay plumbline-out").exits(1);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_function_that_is_too_large_is_judged_in_native_code_or_at_smaller_sizes() {
    let desk = Desk::new();
    let ty = "tensor<300x300xf32>";
    let product = format!("linalg.matmul ins(%x, %y : {ty}, {ty}) outs(%z : {ty}) -> {ty}");
    desk.write(
        "f.mlir",
        format!("func.func @f(%x: {ty}, %y: {ty}, %z: {ty}) -> {ty} {{ %r = {product}  return %r : {ty} }}"),
    );
    let passes = "'--passes=--cse --linalg-generalize-named-ops --canonicalize'";
    desk.run(&format!("check f.mlir --target mlir@22 {passes}")).exits(0).says("same results in native code");
    tampered(&desk, "generalize", "s/arith.addf/arith.subf/");
    let blamed = || desk.run(&format!("check f.mlir --target ./my-opt {passes} --json")).exits(1);
    assert_eq!(blamed().says("at smaller sizes").json()["findings"][0]["pass"], "linalg-generalize-named-ops");
    let runner = std::path::Path::new("/usr/bin/mlir-opt-22").canonicalize().unwrap().with_file_name("mlir-runner");
    std::os::unix::fs::symlink(runner, desk.path("mlir-runner")).unwrap();
    assert_eq!(blamed().says("in native code").json()["findings"][0]["pass"], "linalg-generalize-named-ops");
}
