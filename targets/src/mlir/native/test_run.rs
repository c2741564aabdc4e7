//! Makes the regression test of a wrong result, and runs it to see that it fails.

use std::collections::BTreeSet;

use plumbline_ir::{Module, Pass, Pipeline};

use super::lowering::Level;
use super::seal::{sealed, symbol};
use super::test_main::Main;
use super::{DATA_LAYOUT, FEATURES};
use crate::mlir::Mlir;
use crate::mlir::tool::{Answer, PROBE_TIME, Tool};
use crate::process::Limits;
use crate::{NativeTest, Syntax, TargetError, WrongCall};

/// Turns undefined behaviour that native code would survive into a failed assertion.
const RUNTIME_CHECKS: &str = "generate-runtime-verification";
/// Kept even where they do nothing, since the mended pass may need them.
const BASIC: [&str; 5] = [
    "convert-scf-to-cf",
    "convert-arith-to-llvm",
    "convert-func-to-llvm",
    "convert-cf-to-llvm",
    "reconcile-unrealized-casts",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Right,
    /// It printed a wrong value, or died.
    Wrong,
    Hung,
    NotBuilt,
}

struct Trial<'a> {
    mlir: &'a Mlir,
    runner: &'a Tool,
    call: &'a WrongCall<'a>,
    lines: &'a [(String, String)],
}

impl Mlir {
    pub(super) fn make_test(&self, runner: &Tool, call: &WrongCall<'_>) -> Result<Option<NativeTest>, TargetError> {
        // A pass can turn a harmless op into a call of the C library, so its output is held to the same rule.
        let (Ok(program), Ok(_)) = (sealed(call.program), sealed(call.compiled)) else { return Ok(None) };
        let entry = symbol(call.entry);
        let Some(signature) = program.signature(&entry) else { return Ok(None) };
        let Some(main) = Main::new(&entry, signature, call.input, call.expected, self.major) else { return Ok(None) };
        let mut file = self.print(&program)? + &main.text();
        if file.contains("bf16") {
            file += concat!("\n", include_str!("bf16.mlir"));
        }
        let level = Level::of(call.program).max(Level::of(call.compiled)).max(Level::Buffers);
        let (trial, lowering) = (Trial { mlir: self, runner, call, lines: &main.lines }, level.pipeline(&self.info));
        if let Some(test) = trial.test(file.clone(), &lowering, false)? {
            return Ok(Some(test));
        }
        if !self.info.passes.contains_key(RUNTIME_CHECKS) {
            return Ok(None);
        }
        trial.test(file, &[vec![Pass::new(RUNTIME_CHECKS, "")], lowering.passes].concat().into(), true)
    }
}

fn has_wide_integers(program: &Module) -> bool {
    let mut found = false;
    program.walk(&mut |op| found |= op.types().any(|ty| ty.width() > Some(64)));
    found
}

impl Trial<'_> {
    fn test(&self, mut file: String, lowering: &Pipeline, is_checked: bool) -> Result<Option<NativeTest>, TargetError> {
        let Some(mut compiled) = self.opt(self.call.pipeline, &file)? else { return Ok(None) };
        let (mut needed, copies) = self.needed(lowering, [&compiled, &file])?;
        if copies {
            file += &format!("\n{}", self.mlir.copy_function());
            let Some(again) = self.opt(self.call.pipeline, &file)? else { return Ok(None) };
            compiled = again;
            needed = self.needed(lowering, [&compiled, &file])?.0;
        }
        let ending = self.run(&needed, &compiled)?;
        if matches!(ending, Ending::Right | Ending::NotBuilt) {
            return Ok(None);
        }
        let is_lowering = |pass: &Pass| needed.passes.iter().any(|other| other.name == pass.name);
        let can_leave_out = !self.call.pipeline.passes.iter().all(is_lowering);
        let without_passes = if can_leave_out || is_checked { Some(self.run(&needed, &file)?) } else { None };
        // The checks have false alarms of their own, so the program must pass them before the passes.
        if is_checked && without_passes != Some(Ending::Right) {
            return Ok(None);
        }
        let mut stages = Vec::new();
        for pipeline in [self.call.pipeline, &needed].into_iter().filter(|pipeline| !pipeline.is_empty()) {
            stages.push([self.mlir.tool_words(), self.mlir.flags(pipeline)?].concat());
        }
        let names_features = file.contains("bf16") || compiled.contains("vector<");
        let flags = self.runner.args.iter().filter(|flag| names_features || *flag != FEATURES).cloned();
        stages.push([self.runner.path.display().to_string()].into_iter().chain(flags).collect());
        let (lines, hangs) = (self.lines.to_vec(), ending == Ending::Hung);
        let fails_without_passes = matches!(without_passes, Some(Ending::Wrong | Ending::Hung));
        Ok(Some(NativeTest { file, stages, lines, hangs, needs_runtime_checks: is_checked, fails_without_passes }))
    }

    /// What the tool prints, in the syntax that a pipe would carry.
    fn opt(&self, pipeline: &Pipeline, text: &str) -> Result<Option<String>, TargetError> {
        let flags = self.mlir.flags(pipeline)?;
        let flags: Vec<&str> = flags.iter().map(String::as_str).collect();
        let ran = self.mlir.tool.transform(&flags, text.as_bytes(), Limits::new(PROBE_TIME))?;
        Ok(if ran.succeeded { Some(ran.stdout) } else { None })
    }

    /// The part of `lowering` that changes one of `texts`, and whether its output copies strided memrefs.
    fn needed(&self, lowering: &Pipeline, texts: [&str; 2]) -> Result<(Pipeline, bool), TargetError> {
        let pipeline = format!("--pass-pipeline={}", self.mlir.anchored(lowering)?.textual());
        let flags = [&pipeline, "--mlir-print-ir-after-all", "--mlir-print-ir-after-change"];
        let (mut named, mut copies) = (BTreeSet::from(BASIC.map(str::to_owned)), false);
        for text in texts {
            let ran = self.mlir.tool.transform(&flags, text.as_bytes(), Limits::new(PROBE_TIME))?;
            let headings = ran.stderr.lines().filter(|line| line.starts_with("// -----// IR Dump After"));
            named.extend(headings.flat_map(|line| line.split([' ', '(', ')', '{'])).map(str::to_owned));
            copies |= ran.stdout.contains("@memrefCopy");
        }
        let mut passes: Vec<Pass> = lowering.passes.iter().filter(|pass| named.contains(&pass.name)).cloned().collect();
        passes.dedup();
        let set_layout = Pass::new("set-llvm-module-datalayout", &format!("data-layout={DATA_LAYOUT}"));
        if has_wide_integers(self.call.compiled) && self.mlir.info.passes.contains_key(&set_layout.name) {
            passes.push(set_layout);
        }
        Ok((passes.into(), copies))
    }

    fn run(&self, lowering: &Pipeline, text: &str) -> Result<Ending, TargetError> {
        let Some(lowered) = self.opt(lowering, text)? else { return Ok(Ending::NotBuilt) };
        let ran = self.runner.run(&[], lowered.as_bytes(), Limits::new(self.call.timeout))?;
        let printed = ran.stdout.lines().map(|line| if line == "-nan" { "nan" } else { line });
        Ok(match ran.death {
            Some(Answer::Hang(_)) => Ending::Hung,
            Some(_) => Ending::Wrong,
            None if !ran.succeeded => Ending::NotBuilt,
            None if printed.eq(self.lines.iter().map(|(_, right)| right)) => Ending::Right,
            None => Ending::Wrong,
        })
    }
}
