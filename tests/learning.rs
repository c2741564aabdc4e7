//! `--mutate` and globs: tests of upstream dialects, read by a real MLIR.

mod common;

use common::Desk;

const COMPLEX: &str = r#"// RUN: mlir-opt %s --split-input-file \
// RUN:   --convert-complex-to-standard | mlir-opt --canonicalize="top-down=false" | FileCheck %s
// RUN: mlir-opt %s --cse --snapshot-op-locations="filename=leak.txt" && touch leak.txt
!c = complex<f32>
func.func private @square(%z: !c) -> !c {
  %0 = complex.mul %z, %z : !c
  return %0 : !c
}
func.func @norm(%z: !c) -> f32 {
  %0 = call @square(%z) : (!c) -> !c
  %1 = complex.abs %0 : !c
  return %1 : f32
}
// -----
func.func @good(%x: f64) -> complex<f64> {
  %0 = complex.create %x, %x : complex<f64>
  return %0 : complex<f64>
}
func.func @bad(%z: complex<f64>) -> i8 {
  %0 = complex.re %z : complex<f64>
  return %0 : f64
}
// -----
func.func @absent() {
  "nowhere.op"() : () -> ()
  return
}
"#;

const GPU: &str = r#"// RUN: mlir-opt %s -pass-pipeline='builtin.module(gpu.module(cse))'
gpu.module @kernels {
  gpu.func @first() kernel {
    %0 = gpu.thread_id x
    gpu.return
  }
}
// -----
ml_program.global private mutable @state(dense<0> : tensor<4xi32>) : tensor<4xi32>
"#;

const ROOTS: &str = "func.func @roots(%x: vector<8xf32>, %y: vector<8xf32>) -> vector<8xf32> {
  %sum = arith.addf %x, %y : vector<8xf32>
  %root = x86vector.avx.rsqrt %sum : vector<8xf32>
  return %root : vector<8xf32>
}";

fn desk_with_tests() -> Desk {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("tests")).unwrap();
    desk.write("tests/complex.mlir", COMPLEX);
    desk.write("tests/gpu.mlir", GPU);
    desk
}

#[test]
#[ignore = "needs mlir@16 and mlir@22"]
fn every_function_that_the_tool_reads_is_used_and_the_rest_is_explained() {
    for target in ["mlir@16", "mlir@22"] {
        let desk = desk_with_tests();
        let summary = desk.run(&format!("fuzz --target {target} --mutate tests --cases 1 --seed 1 --json")).json();
        let seeds = &summary["seeds"];
        assert_eq!(["functions", "used_functions", "pipelines"].map(|key| seeds[key].as_u64().unwrap()), [4, 4, 3]);
        let example = |reason: &str| seeds["unused"][reason]["examples"][0].as_str().unwrap_or_default();
        assert!(example("pieces that the target rejects").starts_with("tests/complex.mlir:15: "), "{seeds}");
        assert!(example("pieces with an op or type that the target lacks").starts_with("tests/complex.mlir:24: "));
        assert!(example("RUN lines, from a pass that cannot be run").contains("snapshot-op-locations"));
        assert!(!desk.path("leak.txt").exists());
    }
}

#[test]
#[ignore = "needs mlir@22"]
fn a_piece_that_crashes_the_tool_loses_no_other() {
    let desk = desk_with_tests();
    desk.write("tests/fatal.mlir", "func.func @fatal() {\n  return\n}\n");
    // It dies where it meets that piece, after printing those before it.
    let body = r#"case "$*" in *--help*|*--version*) exec mlir-opt-22 "$@";; esac
input=$(cat)
case "$input" in *@fatal*) printf %s "${input%%func.func @fatal*}" | mlir-opt-22 "$@"; kill -SEGV $$;; esac
printf %s "$input" | mlir-opt-22 "$@""#;
    desk.script("my-opt", body);
    let summary = desk.run("fuzz --target ./my-opt --mutate tests --cases 1 --seed 1 --json").json();
    assert_eq!(summary["seeds"]["used_functions"], 4);
    assert_eq!(summary["seeds"]["unused"]["pieces that crash the target as it reads them"]["count"], 1);
}

#[test]
#[ignore = "needs mlir@22"]
fn a_learned_op_can_be_asked_for_and_most_variants_verify() {
    let desk = desk_with_tests();
    desk.write("tests/roots.mlir", ROOTS);
    let line = "fuzz --target mlir@22 --mutate tests --ops x86vector.avx.rs* --lower none --cases 200 --seed 1 --json";
    let summary = desk.run(line).json();
    let count = |value: &serde_json::Value| value.as_u64().unwrap();
    assert!(count(&summary["coverage"]["ops"]["x86vector.avx.rsqrt"]) * 2 > count(&summary["cases"]), "{summary}");
    assert!(count(&summary["seeds"]["accepted_variants"]) * 10 > count(&summary["seeds"]["variants"]) * 6);
    desk.run("fuzz --target mlir@22 --mutate tests --ops complex.nothing").exits(2).says("complex.nothing");
}

#[test]
fn globs_choose_passes_and_ops() {
    let desk = Desk::new();
    let line =
        "fuzz --dialect arith --ops arith.ceildiv* --passes=--fo* --skip-pass lower-* --cases 64 --seed 1 --json";
    let summary = desk.run(line).exits(0).json();
    assert_eq!(summary["settings"]["passes"], "--fold | --fold-views");
    let offered = summary["coverage"]["passes"].as_object().unwrap();
    assert!(offered.contains_key("fold") && !offered.keys().any(|name| name.starts_with("lower-")));
    let with = |op: &str| summary["coverage"]["ops"][op].as_u64().unwrap();
    assert!(with("arith.ceildivsi") + with("arith.ceildivui") >= summary["cases"].as_u64().unwrap());
    for flags in ["--passes=--none*", "--skip-pass none*", "--ops none.*"] {
        desk.run(&format!("fuzz {flags} --cases 1")).exits(2).says("that matches `none");
    }
}
