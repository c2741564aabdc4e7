//! Small networks on ordinary floats, through a real lowering to loops. Without mlir-opt-22 these tests fail.

mod common;

use common::{Desk, Ran};

const TO_LOOPS: &str = "--one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-loops --symbol-dce";

/// Bugs, as `sed` scripts for the lowered program in generic form.
const SWAPPED_OPERATOR: &str = r#"s/"arith.mulf"/"arith.addf"/"#;
/// The innermost loop of each matmul starts from its step, and so leaves out the first term.
const DROPPED_TERM: &str = r#"s/^( {8}"scf.for"\()%[0-9]+, (%[0-9]+), (%[0-9]+)/\1\3, \2, \3/"#;
const BF16_PRODUCT: &str = r#"s/(%[0-9]+) = "arith.mulf"(.*)/%p = "arith.mulf"\2\n%n = "arith.truncf"(%p) : (f32) -> bf16\n\1 = "arith.extf"(%n) : (bf16) -> f32/"#;

/// Seeded weights, scaled so that each layer keeps the size of its input.
fn weights(seed: u64, rows: usize, columns: usize) -> String {
    let mut state = seed;
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        format!("{:.7}", ((state >> 40) as f64 / f64::from(1 << 23) - 1.0) * (6.0 / rows as f64).sqrt())
    };
    let rows: Vec<String> = (0..rows).map(|_| (0..columns).map(|_| next()).collect::<Vec<_>>().join(", ")).collect();
    format!("dense<[[{}]]>", rows.join("], ["))
}

fn mlp() -> String {
    const WIDTHS: [usize; 4] = [16, 32, 32, 4];
    let mut body = String::new();
    for (i, pair) in WIDTHS.windows(2).enumerate() {
        let (from, to, next) = (pair[0], pair[1], i + 1);
        let (x, w, y) =
            (format!("tensor<1x{from}xf32>"), format!("tensor<{from}x{to}xf32>"), format!("tensor<1x{to}xf32>"));
        body += &format!(
            "%w{i} = arith.constant {} : {w}
             %b{i} = arith.constant {} : {y}
             %z{i} = arith.constant dense<0.0> : {y}
             %y{i} = linalg.matmul ins(%x{i}, %w{i} : {x}, {w}) outs(%b{i} : {y}) -> {y}
             %x{next} = linalg.max ins(%y{i}, %z{i} : {y}, {y}) outs(%y{i} : {y}) -> {y}\n",
            weights(i as u64 + 1, from, to),
            weights(i as u64 + 11, 1, to),
        );
    }
    format!("func.func @mlp(%x0: tensor<1x16xf32>) -> tensor<1x4xf32> {{\n{body} return %y2 : tensor<1x4xf32>\n}}")
}

/// No pass of `mlir-opt` lowers `linalg.softmax`, so the softmax is spelled out.
const ATTENTION: &str = r#"
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @attention(%q: tensor<4x8xf32>, %k: tensor<8x4xf32>, %v: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %no_scores = arith.constant dense<0.0> : tensor<4x4xf32>
  %no_output = arith.constant dense<0.0> : tensor<4x8xf32>
  %no_sums = arith.constant dense<0.0> : tensor<4xf32>
  %lowest = arith.constant dense<0xFF800000> : tensor<4xf32>
  %s = linalg.matmul ins(%q, %k : tensor<4x8xf32>, tensor<8x4xf32>) outs(%no_scores : tensor<4x4xf32>) -> tensor<4x4xf32>
  %m = linalg.reduce { arith.maximumf } ins(%s : tensor<4x4xf32>) outs(%lowest : tensor<4xf32>) dimensions = [1]
  %e = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%m : tensor<4xf32>) outs(%s : tensor<4x4xf32>) {
  ^bb0(%max: f32, %x: f32):
    %d = arith.subf %x, %max : f32
    %y = math.exp %d : f32
    linalg.yield %y : f32
  } -> tensor<4x4xf32>
  %t = linalg.reduce { arith.addf } ins(%e : tensor<4x4xf32>) outs(%no_sums : tensor<4xf32>) dimensions = [1]
  %p = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%t : tensor<4xf32>) outs(%e : tensor<4x4xf32>) {
  ^bb0(%sum: f32, %x: f32):
    %y = arith.divf %x, %sum : f32
    linalg.yield %y : f32
  } -> tensor<4x4xf32>
  %o = linalg.matmul ins(%p, %v : tensor<4x4xf32>, tensor<4x8xf32>) outs(%no_output : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %o : tensor<4x8xf32>
}"#;

/// Checks the lowering of `program` by an mlir-opt-22 whose output goes through the script `bug`.
fn lowered_with(program: &str, bug: &str, arguments: &str) -> Ran {
    let desk = Desk::new();
    desk.write("network.mlir", program);
    desk.write("bug.sed", bug);
    let edit = format!("sed -E -f '{}'", desk.path("bug.sed").display());
    desk.script(
        "opt",
        &format!(r#"case "$*" in *symbol-dce*) mlir-opt-22 "$@" | {edit} ;; *) exec mlir-opt-22 "$@" ;; esac"#),
    );
    desk.run(&format!("check network.mlir --target ./opt '--passes={TO_LOOPS}' {arguments}"))
}

/// The number that `text` has just before `word`.
fn count_before(text: &str, word: &str) -> Option<usize> {
    text.split_once(word)?.0.rsplit(' ').next()?.parse().ok()
}

/// `ordinary` is an input without special values, so that only the bounds can catch a bug.
fn is_judged(program: &str, ordinary: &[String]) {
    let right = lowered_with(program, "", "").exits(0).says("same results");
    let tried = count_before(&right.out, " inputs").unwrap();
    assert!(tried >= 20 && count_before(&right.out, " skipped").unwrap_or(0) * 10 <= tried, "{}", right.out);
    let ordinary: String = ordinary.iter().map(|argument| format!(" --arg '{argument}'")).collect();
    lowered_with(program, "", &ordinary).exits(0).says("same results");
    for bug in [SWAPPED_OPERATOR, DROPPED_TERM, BF16_PRODUCT] {
        lowered_with(program, bug, &ordinary).exits(1).says("wrong-result");
    }
}

#[test]
#[ignore = "needs mlir@22"]
fn a_three_layer_mlp_is_judged() {
    is_judged(&mlp(), &[weights(21, 1, 16)]);
}

#[test]
#[ignore = "needs mlir@22"]
fn an_attention_block_is_judged() {
    is_judged(ATTENTION, &[weights(22, 4, 8), weights(23, 8, 4), weights(24, 4, 8)]);
}

#[test]
#[ignore = "needs mlir@22"]
fn expansions_are_right_unless_they_lose_the_value() {
    let expanded = |op: &str, argument: &str| {
        let desk = Desk::new();
        desk.write("f.mlir", format!("func.func @f(%x: f32) -> f32 {{ %y = math.{op} %x : f32  return %y : f32 }}"));
        desk.run(&format!("check f.mlir --target mlir@22 --passes=--math-expand-ops --arg {argument}"))
    };
    for (op, argument) in [("asinh", "0.37"), ("sinh", "1.0e-5"), ("exp2", "101.3"), ("tanh", "-70.0")] {
        expanded(op, argument).exits(0);
    }
    for (op, argument) in [("asinh", "-30000.0"), ("ceil", "4.0e25")] {
        expanded(op, argument).exits(1).says("wrong-result");
    }
}

#[test]
#[ignore = "needs mlir@22"]
fn a_pass_that_is_asked_to_regroup_a_sum_may_do_so() {
    let desk = Desk::new();
    let sum = "func.func @sum(%terms: memref<3xf32>, %start: f32) -> f32 {
      %total = affine.for %i = 0 to 3 iter_args(%s = %start) -> f32 {
        %x = affine.load %terms[%i] : memref<3xf32>
        %t = arith.addf %s, %x : f32
        affine.yield %t : f32
      }
      return %total : f32
    }";
    desk.write("sum.mlir", sum);
    // One by one, each term is lost in the rounding.
    let arguments = "--arg 'dense<3.0>' --arg 1.0e8";
    desk.run(&format!("check sum.mlir --target mlir@22 --passes=--affine-parallelize=parallel-reductions {arguments}"))
        .exits(0)
        .says("same results");
}
