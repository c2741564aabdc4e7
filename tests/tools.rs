//! Compilers as people have them: behind wrappers, with plugins, and with bugs that show late.

mod common;

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use common::{Desk, project};
use serde_json::Value;

const SQUARE: &str = "func.func @f(%x: i8) -> i8 {\n  %r = arith.muli %x, %x : i8\n  return %r : i8\n}\n";

/// A desk with `my-opt`, which runs `before` and then the stand-in for `mlir-opt`.
fn desk_with_tool(before: &str) -> Desk {
    let desk = Desk::new();
    desk.script("my-opt", &format!("{before}\nexec {} \"$@\"", project("targets/tests/fake-opt")));
    desk
}

fn only_finding(desk: &Desk) -> PathBuf {
    let folders: Vec<_> = desk.path("out/findings").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(folders.len(), 1, "{folders:?}");
    folders[0].clone()
}

fn file(desk: &Desk, name: &str) -> String {
    std::fs::read_to_string(only_finding(desk).join(name)).unwrap()
}

fn reproduces(desk: &Desk) -> Value {
    serde_json::from_str::<Value>(&file(desk, "details.json")).unwrap()["reproduces"].clone()
}

fn reproducer_succeeds(desk: &Desk) -> bool {
    Command::new(only_finding(desk).join("repro.sh")).current_dir("/").output().unwrap().status.success()
}

#[test]
fn a_wrapper_in_bash_works() {
    let desk = Desk::new();
    desk.write("my-opt", format!("#!/bin/bash\nexec {} \"$@\"\n", project("targets/tests/fake-opt")));
    std::fs::set_permissions(desk.path("my-opt"), std::fs::Permissions::from_mode(0o755)).unwrap();
    desk.write("case.mlir", "\"fake.crash\"() : () -> ()\n");
    desk.run("check case.mlir --target ./my-opt --passes=--tidy --out out").exits(1).says("Assertion `sound'");
    assert_eq!(reproduces(&desk), "yes");
}

#[test]
fn an_abort_at_exit_is_a_crash_and_its_reproducer_finds_the_files_that_arguments_name() {
    let desk = desk_with_tool("for arg; do case $arg in --load=*) test -f \"${arg#*=}\" || exit 0 ;; esac; done");
    desk.write("plugin.so", "");
    desk.write("case.mlir", "\"fake.abort_at_exit\"() : () -> ()\n");
    desk.run("check case.mlir --target ./my-opt --target-arg=--load=plugin.so --passes=--tidy --out out").exits(1);
    assert!(reproduces(&desk) == "yes" && !reproducer_succeeds(&desk));
}

#[test]
fn a_reproducer_that_shows_nothing_says_so() {
    let desk = desk_with_tool("[ \"$1\" = case.mlir ] && exit 0");
    desk.write("case.mlir", "\"fake.crash\"() : () -> ()\n");
    desk.run("check case.mlir --target ./my-opt --passes=--tidy --out out").exits(1);
    assert_eq!(reproduces(&desk), "no");
    assert!(file(&desk, "report.md").contains("did not show the bug"));
    assert!(file(&desk, "lit.mlir").starts_with("// RUN: plumbline replay"));
}

#[test]
fn a_crash_that_needs_the_environment_of_a_campaign_gets_it() {
    let desk = desk_with_tool("[ \"$1\" = case.mlir ] && [ -z \"$LD_BIND_NOW\" ] && exit 0");
    desk.write("case.mlir", "\"fake.crash\"() : () -> ()\n");
    desk.run("check case.mlir --target ./my-opt --passes=--tidy --out out").exits(1);
    assert!(reproduces(&desk) == "yes" && !reproducer_succeeds(&desk));
    assert!(file(&desk, "lit.mlir").starts_with("// RUN: env LD_BIND_NOW=1 my-opt %s --tidy\n"));
}

#[test]
fn a_tool_that_vanishes_is_an_error() {
    let desk = desk_with_tool("case \"$*\" in *--pass-pipeline=*) rm \"$0\"; kill -SEGV $$ ;; esac");
    let ran = desk.run("fuzz --target ./my-opt --dialect arith --passes=--tidy --cases 50 --jobs 1 --out out");
    ran.exits(2).says("can no longer be run");
    assert!(desk.path("out/findings").read_dir().into_iter().flatten().next().is_none());
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn output_that_only_the_parser_refuses_gets_a_reproducer_that_reads_it_again() {
    let desk = Desk::new();
    let spoil = "mlir-opt-22 \"$@\" | sed 's/overflow<none>/overflow<none/'";
    desk.script("my-opt", &format!("case \"$*\" in *cse*) {spoil} ;; *) exec mlir-opt-22 \"$@\" ;; esac"));
    desk.write("case.mlir", SQUARE);
    desk.run("check case.mlir --target ./my-opt --passes=--cse --out out").exits(1).says("parser refuses");
    assert!(reproduces(&desk) == "yes" && !reproducer_succeeds(&desk));
    assert!(file(&desk, "lit.mlir").lines().next().unwrap().ends_with("| my-opt"));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn native_code_gets_no_unlisted_attribute_and_leaves_no_file() {
    let (desk, header) = (Desk::new(), "// plumbline: 1\n// run: native\n// passes: none\n// affects: mlir@22\n");
    desk.write("plain.mlir", format!("{header}{SQUARE}"));
    desk.write(
        "marked.mlir",
        format!("{header}{}", SQUARE.replacen('{', "attributes {passthrough = [\"cold\"]} {", 1)),
    );
    std::fs::create_dir(desk.path("home")).unwrap();
    let replay = |name: &str| {
        let mut command = desk.command(&format!("replay {name}"));
        command.env("HOME", desk.path("home")).env("TMPDIR", desk.path("home")).output().unwrap()
    };
    assert!(replay("plain.mlir").status.success());
    assert!(String::from_utf8_lossy(&replay("marked.mlir").stdout).contains("passthrough"));
    assert!(desk.path("home").read_dir().unwrap().next().is_none());
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn large_weights_are_no_hang() {
    let (desk, ty) = (Desk::new(), "tensor<4000000xf32>");
    let weights = format!("arith.constant dense<\"0x{}\"> : {ty}", "1785EB3E9A99993E".repeat(2_000_000));
    desk.write("case.mlir", format!("func.func @w() -> {ty} {{\n  %w = {weights}\n  return %w : {ty}\n}}\n{SQUARE}"));
    desk.run("check case.mlir --target mlir@22 --passes=--cse --entry f").exits(0).says("changed nothing");
}
