//! `--defs`, and the definitions that are installed beside a tool.

mod common;

use common::{Desk, project};
use serde_json::Value;

/// One op that `mlir-opt` has, in our own words, and one that it lacks.
const DEFINITIONS: &str = r#"include "mlir/IR/OpBase.td"
def Intel : Dialect { let name = "x86vector"; }
def Root : Op<Intel, "avx.rsqrt", [AllTypesMatch<["x", "root"]>]> {
  let arguments = (ins VectorOfLengthAndType<[8], [F32]>:$x);
  let results = (outs AnyType:$root);
}
def Spin : Op<Intel, "spin">;
"#;

/// Runs plumbline with a cache of its own, and gives the exit status with both streams.
fn run(desk: &Desk, line: &str) -> (i32, String, String) {
    let output = desk.command(line).env("PLUMBLINE_CACHE", desk.path("cache")).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn definitions_that_cannot_be_used_are_an_error_only_when_they_were_asked_for() {
    let (desk, tool) = (Desk::new(), project("targets/tests/fake-opt"));
    desk.write("ops.json", "[]");
    desk.run("generate --defs ops.json").exits(2).says("--defs needs a tool like mlir-opt");
    for (defs, complaint) in [("nowhere", "cannot read nowhere"), (".", "no .td file"), ("ops.json", "--dump-json")] {
        let (code, _, err) = run(&desk, &format!("fuzz --target {tool} --defs {defs} --cases 0"));
        assert!(code == 2 && err.contains(complaint), "{code}: {err}");
    }
    let (code, _, err) = run(&desk, &format!("fuzz --target {tool} --cases 0"));
    assert!(code != 2 && err.contains("no op definitions are installed beside the tool"), "{code}: {err}");
}

#[test]
#[ignore = "needs mlir-opt-22, libmlir-22-dev and llvm-22"]
fn ops_are_generated_from_a_file_if_the_tool_has_them() {
    let desk = Desk::new();
    desk.write("ops.td", DEFINITIONS);
    let (code, out, err) =
        run(&desk, "generate --target mlir@22 --defs ops.td --ops x86vector.avx.rsqrt --count 5 --seed 1");
    assert_eq!(code, 0, "{err}");
    let programs: Vec<&str> = out.split("// -----").collect();
    assert!(programs.len() == 5 && programs.iter().all(|it| it.contains("xf32>) -> vector<")), "{out}");
    assert_eq!(run(&desk, "generate --target mlir@22 --defs ops.td --ops x86vector.spin").0, 2);

    let line = "fuzz --target mlir@22 --defs ops.td --cases 0";
    assert!(!run(&desk, line).2.contains("reading the op definitions"));
    desk.write("ops.td", format!("{DEFINITIONS}// Edited.\n"));
    assert!(run(&desk, line).2.contains("reading the op definitions"));
}

#[test]
#[ignore = "needs mlir-opt-22, libmlir-22-dev and llvm-22"]
fn installed_definitions_are_found_and_give_the_same_cases_to_any_number_of_jobs() {
    let desk = Desk::new();
    let campaign = |jobs: usize| -> Value {
        let line = "fuzz --target mlir@22 --dialect smt --passes=--cse --seed 1 --cases 1100 --json";
        serde_json::from_str(&desk.run(&format!("{line} --jobs {jobs} --out out{jobs}")).out).unwrap()
    };
    let (one, two) = (campaign(1), campaign(2));
    assert_eq!(one["coverage"]["ops"], two["coverage"]["ops"]);
    let ops = one["coverage"]["ops"].as_object().unwrap().keys();
    assert!(ops.filter(|op| op.starts_with("smt.")).count() >= 25, "{one}");
    assert!(one["skipped"]["rejected"].as_u64().unwrap_or(0) < 450, "{one}");

    let ran = desk.run("fuzz --target mlir@22 --dialect arith --cases 0 --out none");
    assert!(!ran.err.contains("definitions"), "{}", ran.err);
}

#[test]
#[ignore = "needs mlir-opt-19 and mlir-opt-22"]
fn overflow_flags_reach_the_tool_as_flags() {
    let desk = Desk::new();
    let function = r#"func.func @f(%x: i8) -> i8 {
      %y = "llvm.mul"(%x, %x) {overflowFlags = 1 : i32} : (i8, i8) -> i8
      return %y : i8
    }"#;
    for (target, tool) in [("mlir@19", "mlir-opt-19"), ("mlir@22", "mlir-opt-22")] {
        let target = plumbline_targets::open(target, &Default::default()).unwrap();
        let printed = target.print(&plumbline_ir::parse(function).unwrap()).unwrap();
        desk.write("printed.mlir", printed);
        let output = std::process::Command::new(tool).arg(desk.path("printed.mlir")).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("overflow<nsw> : i8"), "{output:?}");
    }
}
