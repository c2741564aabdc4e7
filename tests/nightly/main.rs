//! What a nightly job relies on: known causes, the configuration, merged reports, recipes, and surviving bad nights.

#[path = "../common/mod.rs"]
mod common;

mod browser;
mod config;
mod format_1;
mod known;
mod lit;
mod page;
mod recipes;
mod report;
mod robustness;

use std::path::Path;
use std::process::Command;

use common::{Desk, Ran, project};
use serde_json::Value;

/// A campaign that finds one bug, in `fold`, within a few hundred cases.
const EXTUI: &str = "--dialect arith --ops arith.extui --fault bool-sign-extended --jobs 1";
/// Shows the same bug.
const WIDEN: &str = "func.func @f() -> i32 {
  %t = arith.constant true
  %w = arith.extui %t : i1 to i32
  return %w : i32
}";

impl Desk {
    /// Another program, with plumbline on its `PATH`.
    fn program(&self, name: &str) -> Command {
        let own = Path::new(env!("CARGO_BIN_EXE_plumbline")).parent().unwrap();
        let mut command = Command::new(name);
        command.current_dir(self.path("")).env("PATH", format!("{}:{}", own.display(), std::env::var("PATH").unwrap()));
        command
    }

    fn shell(&self, script: &str) -> Ran {
        Ran::of(self.program("sh").args(["-c", script]))
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Writes `NAME.mlir`, on which the stand-in for mlir-opt does as the name says.
    fn provocation(&self, name: &str) {
        self.write(&format!("{name}.mlir"), format!("\"fake.{name}\"() : () -> ()\n"));
    }

    /// Writes `./opt`, which dies on `crash.mlir` with these last words.
    fn dying_opt(&self, words: &str) {
        self.write("words", format!("LLVM ERROR: {words}\n"));
        let (fake, words) = (project("targets/tests/fake-opt"), self.path("words"));
        let body = "\"$@\" 2>/dev/null; status=$?; [ $status = 134 ] || exit $status";
        self.script("opt", &format!("'{fake}' {body}; cat '{}' >&2; exit 134", words.display()));
    }
}

impl Ran {
    fn of(command: &mut Command) -> Ran {
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran { code: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
    }
}

/// One field of each of a summary's findings, sorted.
fn each<'s>(summary: &'s Value, field: &str) -> Vec<&'s str> {
    let mut all: Vec<_> =
        summary["findings"].as_array().unwrap().iter().map(|each| each[field].as_str().unwrap()).collect();
    all.sort();
    all
}
