//! `iree`: TOSA and StableHLO, compiled by `iree-compile` and run by IREE's runtime.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use plumbline_ir::versions::Spelling;
use plumbline_ir::{Module, Pipeline};
use serde_json::json;

use super::bundle::{self, Attempt, Bundle};
use super::script::{self, Call, Input};
use super::xla::ARRAYS;
use super::{reach, verdict};
use crate::budget::Time;
use crate::mlir::tool::{Answer, Ran, Tool};
use crate::process::Limits;
use crate::python::{Environment, Launch, PROBE_TIME, Packaged, Pool, Release};
use crate::{
    Batch, Capabilities, Execution, ExpectedValue, Goal, Info, Outcome, Reproducer, Run, Runner, Settings, Speed,
    Target, TargetError, TargetKind, mlir,
};

pub(crate) const RELEASES: Packaged = Packaged { releases: || vec![release("3.14.0")], open: Iree::open };

/// The back ends that run on a CPU.
const BACK_ENDS: [&str; 2] = ["llvm-cpu", "vmvx"];
const WORKER: (&str, &str) = ("iree_worker.py", include_str!("../../workers/iree_worker.py"));
const SCRIPT: &str = "reproduce.sh";
const DIALECTS: [&str; 2] = ["stablehlo", "tosa"];
/// The most programs in one module. A failure late in the pipeline wastes the work on all of them.
const BUNDLED: usize = 16;

struct Iree {
    info: Info,
    release: Release,
    /// The environment's `bin`.
    tools: PathBuf,
    compiler: Tool,
    /// `iree-opt`, as a verifier, reader and printer.
    opt: Box<dyn Target>,
    runtime: Pool,
    reach: Arc<Spelling>,
}

fn release(version: &'static str) -> Release {
    let mut environment = Environment::pinned("iree", &["iree-base-compiler", "iree-base-runtime"], version, 10..=14);
    environment.packages.push("ml_dtypes".to_owned());
    Release { variants: BACK_ENDS.to_vec(), ..Release::new("iree", version, environment) }
}

/// The folder of the compiler's own programs. Those in `bin` only start Python to start them.
fn programs(python: &Path) -> Option<PathBuf> {
    let versions = python.parent()?.with_file_name("lib").read_dir().ok()?.flatten();
    versions.map(|version| version.path().join("site-packages/iree/compiler/_mlir_libs")).find(|path| path.is_dir())
}

fn flags(back_end: &str, own: &[String]) -> Vec<String> {
    let back_end_flag = format!("--iree-hal-local-target-device-backends={back_end}");
    let mut usual = vec!["--iree-hal-target-device=local", &back_end_flag, "--iree-input-demote-f64-to-f32=false"];
    // So that a finding shows on any x86-64 machine.
    usual.extend((back_end == "llvm-cpu").then_some("--iree-llvmcpu-target-cpu=generic"));
    let key = |flag: &str| flag.split('=').next().map(str::to_owned);
    usual.retain(|flag| own.iter().all(|own| key(own) != key(flag)));
    usual.into_iter().map(str::to_owned).chain(own.iter().cloned()).collect()
}

impl Iree {
    fn open(release: Release, python: PathBuf, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
        let broken = || TargetError::Broken(format!("{} holds no iree-compile; install it again", release.name()));
        let programs = programs(&python).ok_or_else(broken)?;
        let plain = Settings { cancel: settings.cancel.clone(), ..Settings::default() };
        let opt = mlir::open_tool(&release.name(), &programs.join("iree-opt"), &plain)?;
        let iree = Iree {
            info: Info {
                assertions: opt.info().assertions,
                newer_than_tables: opt.info().newer_than_tables,
                kind: TargetKind::ToCode,
                speed: Speed::Slow,
                dialects: DIALECTS.to_vec(),
                ..release.info(settings)
            },
            tools: python.with_file_name(""),
            compiler: Tool::new(
                &programs.join("iree-compile"),
                &flags(BACK_ENDS[release.variant], &settings.args),
                settings,
            ),
            runtime: Pool::new(Launch { python, files: vec![WORKER, ARRAYS], args: Vec::new() }, &settings.cancel),
            reach: Arc::new(reach::spelling(&DIALECTS, true)),
            release,
            opt,
        };
        if !settings.args.is_empty() {
            let ran = iree.build("func.func @main() { return }", Path::new("/dev/null"), PROBE_TIME)?;
            if !ran.succeeded {
                return Err(TargetError::Usage(format!("iree-compile refuses --target-arg: {}", ran.complaint())));
            }
        }
        Ok(Box::new(iree))
    }

    fn build(&self, text: &str, module: &Path, timeout: Duration) -> Result<Ran, TargetError> {
        let limits = Limits { memory: 4 << 30, ..Limits::new(timeout) };
        self.compiler.transform(&["-", "-o", &module.to_string_lossy()], text.as_bytes(), limits)
    }

    fn attempt(&self, bundle: &Bundle) -> Result<Attempt, TargetError> {
        let folder = tempfile::tempdir().map_err(TargetError::io("cannot make a folder for iree-compile"))?;
        let module = folder.path().join("module.vmfb");
        let ran = self.build(&bundle.text, &module, bundle.timeout)?;
        let (outcome, line) = match ran.death {
            Some(Answer::Crash(crash)) => (Outcome::Crash(crash), None),
            Some(Answer::Hang(limit)) => (Outcome::Hang(limit), None),
            _ if !ran.succeeded => verdict::of_iree(&ran.stderr),
            _ if bundle.inputs.is_empty() => return Ok(Attempt::Ran(Vec::new())),
            _ => {
                let case = json!({ "module": module.to_string_lossy(), "inputs": bundle.inputs });
                return Ok(verdict::of_runtime(self.runtime.ask_one(case, bundle.timeout)?));
            }
        };
        Ok(Attempt::Failed(Execution::Failed(outcome), line))
    }

    fn script(&self, program: &Module, entry: &str, call: Option<Call<'_>>) -> Reproducer {
        let file = Input::new(program, entry);
        let script = script::with_iree(&self.compiler.args, file.name, call);
        let path = format!("PATH={}:/usr/bin:/bin", self.tools.display());
        Reproducer {
            command: vec!["env".to_owned(), path, "sh".to_owned(), SCRIPT.to_owned()],
            notes: vec![format!(
                "{} It holds:\n\n    {}",
                self.release.needs(SCRIPT),
                script.trim().replace('\n', "\n    ")
            )],
            files: file.files().chain([(SCRIPT.to_owned(), script)]).collect(),
            ..Reproducer::default()
        }
    }
}

impl Target for Iree {
    fn info(&self) -> &Info {
        &self.info
    }

    fn compile(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        if batch.goal == Goal::Compile { bundle::compile_only(self, batch) } else { self.opt.compile(batch) }
    }

    fn reproducer(&self, program: &Module, _: &Pipeline) -> Result<Reproducer, TargetError> {
        Ok(self.script(program, script::entry(program), None))
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities {
            dialects: Some(&self.reach),
            syntax: self.opt.syntax(),
            runner: Some(self),
            ..Capabilities::default()
        }
    }
}

impl Runner for Iree {
    fn execute(
        &self,
        runs: &[Run<'_>],
        timeout: Duration,
        deadline: Option<Instant>,
    ) -> Result<Vec<Execution>, TargetError> {
        // IREE takes one input dialect for a whole module.
        let is_tosa = |&at: &usize| runs[at].program.op_names().iter().any(|name| name.starts_with("tosa."));
        let (tosa, others): (Vec<usize>, Vec<usize>) = (0..runs.len()).partition(is_tosa);
        let mut executions = Vec::new();
        for positions in [tosa, others] {
            let runs: Vec<Run<'_>> = positions.iter().map(|&at| runs[at]).collect();
            let done = bundle::execute(&runs, BUNDLED, Time { timeout, deadline }, &|bundle| self.attempt(bundle))?;
            executions.extend(positions.into_iter().zip(done));
        }
        executions.sort_by_key(|(at, _)| *at);
        Ok(executions.into_iter().map(|(_, execution)| execution).collect())
    }

    fn native_reproducer(
        &self,
        run: &Run<'_>,
        _: &Pipeline,
        expected: &[ExpectedValue],
    ) -> Result<Option<Reproducer>, TargetError> {
        Ok(Some(self.script(run.program, run.entry, Call::of(run, expected))))
    }
}
