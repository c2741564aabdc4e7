//! The command-line contract, on the built-in target.

mod common;

use std::process::Stdio;

use common::{Desk, project};
use serde_json::{Value, json};

const ADD: &str = "func.func @f(%x: i8, %y: i8) -> i8 {\n  %z = arith.addi %x, %y : i8\n  return %z : i8\n}\n";
const FAULT: &str = "--fault bool-sign-extended";
/// Shows [`FAULT`], among ops that do not matter.
const WIDEN: &str = "func.func @f(%x: i32) -> (i32, i32) {
  %t = arith.constant true
  %a = arith.muli %x, %x : i32
  %w = arith.extui %t : i1 to i32
  %b = arith.subi %a, %x : i32
  %c = arith.xori %b, %w : i32
  return %a, %c : i32, i32
}";

fn desk_with(text: &str) -> Desk {
    let desk = Desk::new();
    desk.write("f.mlir", text);
    desk
}

#[test]
fn run_prints_results_and_wraps() {
    assert_eq!(desk_with(ADD).run("run f.mlir --arg 127 --arg -3").exits(0).out, "124 : i8\n");
    assert_eq!(desk_with(ADD).run("run f.mlir --arg 127 --arg 1").exits(0).out, "-128 : i8\n");
}

#[test]
fn run_prints_effects_and_a_failed_assertion_is_a_failure() {
    let desk = desk_with(
        "memref.global @last : memref<i8> = dense<0>
func.func private @note(i8)
func.func @main(%x: i8, %ok: i1) -> i8 {
  vector.print %x : i8
  call @note(%x) : (i8) -> ()
  cf.assert %ok, \"not ok\"
  %g = memref.get_global @last : memref<i8>
  memref.store %x, %g[] : memref<i8>
  return %x : i8
}",
    );
    let returned = desk.run("run f.mlir --arg -5 --arg true").exits(0);
    assert_eq!(returned.out, "-5\ncall @note(-5)\n-5 : i8\n@last = dense<-5> : memref<i8>\n");
    let aborted = desk.run("run f.mlir --arg -5 --arg false").exits(1).says("f.mlir:6:3").says("not ok");
    assert_eq!(aborted.out, "-5\ncall @note(-5)\n");
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let located = format!(
        "#l = loc(\"a.py\":1:2)\n!t = i8\nmodule {{\n{}}} loc(#l)\n",
        ADD.replace(": i8\n  return", ": !t loc(#l) // sum\n  return")
    );
    let generic = "\"func.func\"() <{function_type = (i8, i8) -> i8, sym_name = \"f\"}> ({\n^bb0(%a: i8, %b: i8):
      %0 = \"arith.addi\"(%a, %b) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8
      \"func.return\"(%0) : (i8) -> ()\n}) : () -> ()";
    for text in [
        &ADD.replace('\n', "\r\n"),
        &format!("\u{feff}{ADD}"),
        &located,
        &format!("// -----\n{ADD}// -----\n"),
        generic,
    ] {
        assert_eq!(desk_with(text).run("run f.mlir --arg 2 --arg 3").exits(0).out, "5 : i8\n", "{text}");
    }
}

#[test]
fn what_cannot_be_judged_exits_3() {
    desk_with(&ADD.replace("addi", "divsi")).run("run f.mlir --arg 1 --arg 0").exits(3).says("division by zero");
    let unknown = desk_with("func.func @f() -> i8 {\n  %z = \"my.op\"() : () -> i8\n  return %z : i8\n}");
    for command in ["run", "verify", "check"] {
        unknown.run(&format!("{command} f.mlir")).exits(3).says("my.op");
    }
    let scalable = "func.func @f(%v: vector<[4]xi8>) -> vector<[4]xi8> {\n  %z = arith.addi %v, %v : vector<[4]xi8>\n  return %z : vector<[4]xi8>\n}";
    desk_with(scalable).run("run f.mlir --vscale 2 --arg dense<[1,2,3,4]>").exits(0).says("[2, 4, 6, 8, 4, 6, 8, 2]");
}

#[test]
fn verify_names_the_rule_and_the_place() {
    let case = project("corpus/arith-cast-changes-encoding.mlir");
    Desk::new().run(&format!("verify '{case}'")).exits(1).says(".mlir:10:3: breaks arith.extsi.same-encoding");
}

#[test]
fn bad_input_exits_2_with_its_cause() {
    let desk = desk_with(ADD);
    desk.write("cut.mlir", &ADD[..60]);
    desk.write("deep.mlir", format!("func.func private @f({}i8{})", "tuple<".repeat(100_000), ">".repeat(100_000)));
    let aliases: String = (0..60).map(|i| format!("!t{} = tuple<!t{i}, !t{i}>\n", i + 1)).collect();
    desk.write("bomb.mlir", format!("!t0 = i8\n{aliases}"));
    desk.write("program.mlir", format!("// plumbline: 1\n// affects: ./evil\n{ADD}"));
    for (line, cause) in [
        ("verify cut.mlir", "cut.mlir:2:"),
        ("verify deep.mlir", "nested more than 200"),
        ("verify bomb.mlir", "aliases expanded"),
        ("verify absent.mlir", "cannot read absent.mlir"),
        ("run f.mlir --arg 1", "needs 2 --arg"),
        ("run f.mlir --arg 1 --arg 300", "`300` is not a value of type i8"),
        ("run f.mlir --entry g", "no function `g`"),
        ("check f.mlir --passes=--canonicalise", "did you mean `canonicalize`"),
        ("check f.mlir --target ./absent-opt", "absent-opt"),
        ("replay program.mlir", "cannot choose a program"),
        ("fuzz --cases 1 --out f.mlir/out", "cannot create"),
        ("fuzz --cases 1 --out .", "not empty"),
        ("fuzz --cases 1 --dialect nope", "`nope`"),
        ("fuzz --cases 1 --shard 2/2", "I/N"),
    ] {
        desk.run(line).exits(2).says(cause);
    }
    desk.run("replay cut.mlir --bisect").exits(125);
}

#[test]
fn check_says_how_far_it_looked() {
    let desk = desk_with("func.func @f(%x: i8) -> i8 {\n  %z = arith.xori %x, %x : i8\n  return %z : i8\n}");
    desk.run("check f.mlir --passes=--canonicalize")
        .exits(0)
        .says("changed the program")
        .says("tried 256 inputs, all that there are");
    desk_with(ADD).run("check f.mlir --arg 1 --arg 2").exits(0).says("changed nothing").says("tried 1 input, not all");
    assert!(!desk.path("plumbline-out").exists());
}

#[test]
fn a_private_function_is_checked_too() {
    desk_with(&WIDEN.replace("func @f", "func private @f"))
        .run(&format!("check f.mlir {FAULT}"))
        .exits(1)
        .says("wrong-result");
}

#[test]
fn a_function_without_results_can_be_made_undefined() {
    let text = "func.func @f(%x: i8) {
        %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %m = memref.alloca() : memref<1xi8>
        scf.for %i = %c0 to %c1 step %c1 { memref.store %x, %m[%i] : memref<1xi8> }
        return }";
    desk_with(text)
        .run("check f.mlir --fault loop-bound-inclusive --passes=--lower-loops")
        .exits(1)
        .says("expected no results, got undefined behaviour");
}

#[test]
fn a_finding_is_reduced_stored_and_replayed() {
    let desk = desk_with(WIDEN);
    let summary = desk.run(&format!("check f.mlir {FAULT} --passes=--fold --out out --json")).exits(1).json();
    assert_eq!(summary, serde_json::from_str::<Value>(&desk.read("out/summary.json")).unwrap());
    let finding = &summary["findings"][0];
    assert_eq!(
        [&finding["kind"], &finding["pass"], &finding["ops"]],
        [&json!("wrong-result"), &json!("fold"), &json!(["arith.extui"])]
    );
    let folder = format!("out/{}", finding["path"].as_str().unwrap());
    assert!(desk.read(&format!("{folder}/report.md")).contains("expected: 1\nactual:   -1"));
    for path in ["out", &folder, &format!("{folder}/case.mlir")] {
        desk.run(&format!("replay {path} {FAULT}")).exits(1).says("reproduces");
        desk.run(&format!("replay {path} {FAULT} --expect")).exits(0);
        desk.run(&format!("replay {path}")).exits(0);
        desk.run(&format!("replay {path} --expect")).exits(1).says("is fixed");
    }
}

#[test]
fn reduce_follows_the_oracles_or_a_script() {
    let desk = desk_with(WIDEN);
    desk.run("reduce f.mlir").exits(3);
    desk.run(&format!("reduce f.mlir {FAULT} -o small.mlir")).exits(0).says("reduced 4 ops to 1");
    desk.run(&format!("replay small.mlir {FAULT}")).exits(1);
    desk.script("test.sh", "grep -q arith.subi \"$1\" && exit 7");
    desk.run("reduce f.mlir --test ./test.sh").exits(3);
    desk.run("reduce f.mlir --test ./test.sh --test-exit 7").exits(0).says("arith.subi").says("reduced 4 ops to 1");
}

#[test]
fn a_campaign_finds_a_fault_and_nothing_without_one() {
    let desk = Desk::new();
    let summary = desk.run("fuzz --dialect arith --seed 1 --cases 1500 --json").exits(0).json();
    let skipped: u64 = summary["skipped"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum();
    assert_eq!((summary["cases"].as_u64().unwrap() + skipped, &summary["complete"]), (1500, &json!(true)));
    let ids = |seed| {
        let summary =
            desk.run(&format!("fuzz --ops arith.extui --seed {seed} --cases 2000 {FAULT} --json")).exits(1).json();
        summary["findings"].as_array().unwrap().iter().map(|finding| finding["id"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(ids(1).len(), 1);
    assert_eq!(ids(1), ids(2));
}

#[test]
fn jobs_batches_and_shards_divide_the_same_cases() {
    let desk = Desk::new();
    let counts = |flags: &str| {
        let summary = desk
            .run(&format!("fuzz --dialect arith --ops arith.extui --seed 5 --cases 2200 {FAULT} --json {flags}"))
            .json();
        let hits =
            summary["findings"].as_array().unwrap().iter().map(|finding| finding["hits"].as_u64().unwrap()).sum();
        let discarded = summary["discarded"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum();
        [summary["cases"].as_u64().unwrap(), hits, discarded]
    };
    let (whole, [first, second]) = (counts("--jobs 1"), ["--shard 0/2", "--shard 1/2"].map(counts));
    assert_eq!(counts("--jobs 3 --batch 7"), whole);
    assert_eq!([0, 1, 2].map(|count| first[count] + second[count]), whole);
    assert!(!whole.contains(&0), "{whole:?}");
}

#[test]
fn generate_repeats_itself_and_keeps_its_promises() {
    let desk = Desk::new();
    let line = "generate --seed 3 --count 20 --ops arith.select,scf.for";
    let programs = desk.run(line).exits(0).out;
    assert_eq!(programs, desk.run(line).out);
    assert_eq!(
        programs.split("// -----").filter(|text| text.contains("arith.select") && text.contains("scf.for")).count(),
        20
    );
    desk.write("good.mlir", programs);
    desk.run("verify good.mlir").exits(0);
    desk.write("bad.mlir", desk.run("generate --seed 3 --count 20 --ill-typed").exits(0).out);
    assert_eq!(desk.run("verify bad.mlir").exits(1).out.matches(": breaks ").count(), 20);
}

#[test]
fn mutate_finds_what_lies_one_edit_away_from_a_users_test() {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("tests")).unwrap();
    desk.write("tests/invalid.mlir", "func.func @cut(");
    desk.run("fuzz --mutate tests --cases 1").exits(2).says("no well-typed function");
    desk.write("tests/widen.mlir", WIDEN.replace("extui", "extsi"));
    let line = format!("fuzz --dialect tosa --passes=--fold {FAULT} --seed 1 --cases 4096");
    desk.run(&line).exits(3).says("`fold` never changed a program");
    desk.run(&format!("{line} --mutate tests"))
        .exits(1)
        .says("not used: 1 pieces that plumbline cannot read")
        .says("arith.extui");
}

#[test]
fn an_interrupt_leaves_a_valid_folder() {
    let desk = Desk::new();
    let mut child =
        desk.command("fuzz --time 1h --jobs 1 --out out").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !desk.path("out/summary.json").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::INT).unwrap();
    assert!(child.wait().unwrap().code().is_some());
    assert_eq!(serde_json::from_str::<Value>(&desk.read("out/summary.json")).unwrap()["complete"], false);
}

#[test]
fn the_table_of_ops_is_current() {
    let table = Desk::new().run("ops").exits(0).out;
    assert!(table == std::fs::read_to_string(project("docs/ops.md")).unwrap(), "run `plumbline ops > docs/ops.md`");
}
