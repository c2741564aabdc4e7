//! The scripts of a finding, and what its report says of them.

use std::time::Duration;

use plumbline_ir::{Module, Op, Pipeline};

use super::release::{Language, Toolchain};
use super::{TpuTarget, kernel, pallas, script};
use crate::{Batch, Goal, Outcome, Reproducer, TargetError};

const SCRIPT: &str = "reproduce.py";
const PALLAS_SCRIPT: &str = "kernel.py";
/// How long the compilations that choose a finding's script may take.
const COMPARISON_TIME: Duration = Duration::from_secs(30);

pub(super) fn of(target: &TpuTarget, program: &Module) -> Result<Reproducer, TargetError> {
    let Toolchain { language, jax, libtpu, .. } = target.toolchain;
    let packages = target.release.environment.packages.join(" ");
    let mut notes = vec![format!("`{SCRIPT}` needs no TPU, only `pip install {packages}`.")];
    // Only the verifier has seen an ill-typed kernel.
    let is_valid = plumbline_ir::verify(program).violations.is_empty();
    let in_pallas = if is_valid { from_pallas(target, program) } else { None };
    let files = match in_pallas {
        None if !is_valid => vec![(SCRIPT, script::with_passes(&target.passes))],
        None => vec![(SCRIPT, from_mosaic(target, program))],
        Some(python) if language == Language::Pallas || fails_alike_in_pallas(target, program)? => {
            vec![(SCRIPT, python)]
        }
        Some(python) => {
            notes.push(format!(
                "`{PALLAS_SCRIPT}` is the same kernel in Pallas, and also needs `jax=={jax}` and `absl-py`. Pallas may \
                 lower it to other ops, which need not fail."
            ));
            vec![(SCRIPT, from_mosaic(target, program)), (PALLAS_SCRIPT, python)]
        }
    };
    if libtpu.is_some() {
        notes.push("The libtpu flag `--xla_mosaic_dump_to=DIR`, in `LIBTPU_INIT_ARGS`, shows each stage.".to_owned());
    }
    let how = if libtpu.is_none() && target.passes.is_empty() {
        "Results come from interpreting the Mosaic module that Pallas made. Nothing was run on hardware."
    } else {
        "Results come from simulating the lowered kernel. The simulator's meanings are inferred, and not checked on \
         hardware."
    };
    notes.push(how.to_owned());
    Ok(Reproducer {
        command: vec![target.python.display().to_string(), SCRIPT.to_owned()],
        files: files.into_iter().map(|(name, text)| (name.to_owned(), text)).collect(),
        notes,
        ..Reproducer::default()
    })
}

/// A script that compiles `case.mlir`.
fn from_mosaic(target: &TpuTarget, program: &Module) -> String {
    match (target.toolchain.libtpu, script::custom_call(program)) {
        (Some(_), Ok(call)) => script::with_libtpu(&call, target.toolchain.chip, &target.info.settings.args),
        _ => script::with_passes(&target.passes),
    }
}

/// A script that holds the kernel in Pallas, if it can be written so.
fn from_pallas(target: &TpuTarget, program: &Module) -> Option<String> {
    let (call, chip) = (pallas::call(program, target.toolchain.jax).ok()?, target.toolchain.chip);
    let name = kernel::entry(program).and_then(Op::symbol)?;
    Some(match target.toolchain.libtpu {
        Some(_) => script::with_pallas_and_libtpu(&call, chip, &target.info.settings.args),
        None => script::with_pallas_and_passes(&call, name, chip, &target.passes),
    })
}

/// Whether libtpu fails on the kernel written in Pallas just as it does on its Mosaic text.
fn fails_alike_in_pallas(target: &TpuTarget, program: &Module) -> Result<bool, TargetError> {
    if target.toolchain.libtpu.is_none() {
        return Ok(false);
    }
    let pipeline = &Pipeline::default();
    let batch = Batch { programs: &[program], pipeline, goal: Goal::Compile, timeout: COMPARISON_TIME, deadline: None };
    let failure = |language| {
        target.through_libtpu(language, &batch).map(|mut outcomes| match outcomes.pop() {
            Some(Outcome::InternalError(diagnostic)) => Some(diagnostic.message),
            Some(Outcome::Crash(crash)) => Some(crash.signature()),
            _ => None,
        })
    };
    let cause = failure(Language::Mosaic)?;
    Ok(cause.is_some() && cause == failure(Language::Pallas)?)
}
