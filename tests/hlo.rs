//! StableHLO: the reference alone, and then the real verifiers and compilers, which `.ci/run` installs.

mod common;

use std::process::Command;

use common::{Desk, project};

fn desk_with(body: &str) -> Desk {
    let desk = Desk::new();
    desk.write("f.mlir", format!("func.func @main() {{\n{body}\n  return\n}}"));
    desk
}

#[test]
fn ops_give_the_values_that_the_specification_does() {
    let matrix = "%m = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
        %z = stablehlo.constant dense<9> : tensor<i32>";
    for (op, result, expected) in [
        (
            "stablehlo.pad %m, %z, low = [0, -1], high = [0, 1], interior = [0, 1] : (tensor<2x3xi32>, tensor<i32>)",
            "tensor<2x5xi32>",
            "[[9, 2, 9, 3, 9], [9, 5, 9, 6, 9]]",
        ),
        (
            "stablehlo.dynamic_slice %m, %z, %z, sizes = [1, 2] : (tensor<2x3xi32>, tensor<i32>, tensor<i32>)",
            "tensor<1x2xi32>",
            "[[5, 6]]",
        ),
        (
            "stablehlo.reduce(%m init: %z) applies stablehlo.minimum across dimensions = [1] : (tensor<2x3xi32>, tensor<i32>)",
            "tensor<2xi32>",
            "[1, 4]",
        ),
        (
            "stablehlo.dot_general %m, %m, contracting_dims = [1] x [1] : (tensor<2x3xi32>, tensor<2x3xi32>)",
            "tensor<2x2xi32>",
            "[[14, 32], [32, 77]]",
        ),
    ] {
        for (expected, status) in [(expected, 0), ("0", 1)] {
            let check = format!("check.expect_eq_const %r, dense<{expected}> : {result}");
            desk_with(&format!("{matrix}\n%r = {op} -> {result}\n{check}")).run("run f.mlir").exits(status);
        }
    }
}

#[test]
fn checks_may_be_custom_calls() {
    for (check, other, status) in
        [("expect_close", "1.0000001", 0), ("expect_close", "1.1", 1), ("expect_eq", "1.0000001", 1)]
    {
        let body = format!(
            "%a = stablehlo.constant dense<1.0> : tensor<f32>\n%b = stablehlo.constant dense<{other}> : tensor<f32>
            stablehlo.custom_call @check.{check}(%a, %b) {{has_side_effect = true}} : (tensor<f32>, tensor<f32>) -> ()"
        );
        desk_with(&body).run("run f.mlir").exits(status);
    }
}

#[test]
fn a_condition_of_rank_one_breaks_a_numbered_rule() {
    let case = project("corpus/mhlo-while-condition-rank.mlir");
    Desk::new().run(&format!("verify '{case}'")).exits(1).says("breaks stablehlo.while.C1");
}

#[test]
#[ignore = "needs mhlo@20220109.9 and mhlo@20220415.108"]
fn a_campaign_finds_the_hole_in_while_and_a_later_release_has_closed_it() {
    let desk = Desk::new();
    let line = "fuzz --target mhlo@20220109.9 --ops stablehlo.while --seed 1 --cases 400 --out out --json";
    let summary = desk.run(line).exits(1).json();
    let hole = summary["findings"].as_array().unwrap().iter().find(|finding| finding["rule"] == "stablehlo.while.C1");
    let path = hole.unwrap()["path"].as_str().unwrap();
    desk.run(&format!("replay out/{path}")).exits(1);
    desk.run(&format!("replay out/{path} --target mhlo@20220415.108")).exits(0);
}

const EXPORT: &str = "import offline, jax, jax.numpy as jnp
def f(x):
    total = jax.lax.fori_loop(0, 3, lambda i, acc: acc + x[i], 0.0)
    return jnp.where(x > 1, jnp.cumsum(x), total), jnp.argmax(x), jnp.sort(-x)
print(jax.jit(f).lower(jnp.ones(4)).as_text())";

#[test]
#[ignore = "needs xla@0.12.1 and iree@3.14.0"]
fn a_module_goes_through_as_jax_exports_it() {
    let desk = Desk::new();
    let cache = std::env::var("PLUMBLINE_CACHE").unwrap_or_else(|_| {
        std::env::var("XDG_CACHE_HOME").unwrap_or_else(|_| std::env::var("HOME").unwrap() + "/.cache") + "/plumbline"
    });
    let mut python = Command::new(format!("{cache}/jax-0.12.1/bin/python"));
    let exported = python.args(["-B", "-c", EXPORT]).env("PYTHONPATH", project("targets/workers")).output().unwrap();
    desk.write("f.mlir", exported.stdout);
    assert!(desk.read("f.mlir").contains("func.func private"), "{}", String::from_utf8_lossy(&exported.stderr));
    desk.run("verify f.mlir").exits(0);
    let ran = desk.run("run f.mlir --arg 'dense<[1.0, 4.0, 2.0, 3.0]>'").exits(0);
    ran.says("[7.0, 5.0, 7.0, 10.0]").says("dense<1> : tensor<i32>").says("[-4.0, -3.0, -2.0, -1.0]");
    for target in ["stablehlo@0.12.1", "xla@0.12.1", "iree@3.14.0"] {
        desk.run(&format!("check f.mlir --entry main --target {target}")).exits(0).says("@main: same results");
    }
}

#[test]
#[ignore = "needs xla@0.12.1 and iree@3.14.0"]
fn campaigns_judge_most_of_what_they_generate() {
    for (target, cases) in [("stablehlo@0.12.1", 300), ("xla@0.12.1", 48), ("iree@3.14.0:vmvx", 16)] {
        let line = format!("fuzz --target {target} --ops stablehlo.add --seed 1 --cases {cases} --jobs 1 --json");
        let summary = Desk::new().run(&line).json();
        assert!(summary["complete"] == true && summary["cases"].as_u64() > Some(cases / 2), "{summary}");
    }
}

#[test]
#[ignore = "needs stablehlo@0.12.1"]
fn a_pass_that_needs_a_function_can_be_named_and_one_that_lacks_an_option_cannot() {
    let desk = desk_with("");
    desk.run("check f.mlir --target stablehlo@0.12.1 --passes=--stablehlo-refine-shapes").exits(0);
    desk.run("check f.mlir --target stablehlo@0.12.1 --passes=--vhlo-to-version").exits(2).says("No target version");
}
