//! `xla`: StableHLO, compiled and run on the CPU as JAX does it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plumbline_ir::versions::Spelling;
use plumbline_ir::{Attr, Dialect, Module, Pipeline};
use serde_json::json;

use super::bindings::{Bindings, OFFLINE, PROBE_TIME};
use super::bundle::{self, Bundle};
use super::release::Release;
use super::script::{self, Input, SCRIPT};
use super::{reach, verdict};
use crate::budget::Time;
use crate::python::{Launch, Pool, Reply};
use crate::{Batch, Execution, Goal, Info, Outcome, Reproducer, Run, Settings, Target, TargetError};

const WORKER: (&str, &str) = ("xla_worker.py", include_str!("../../workers/xla_worker.py"));
const CPU: (&str, &str) = ("xla_cpu.py", include_str!("../../workers/xla_cpu.py"));
pub(super) const ARRAYS: (&str, &str) = ("arrays.py", include_str!("../../workers/arrays.py"));
/// The most programs in one module.
const BUNDLED: usize = 32;

pub(super) struct Xla {
    info: Info,
    release: Release,
    python: PathBuf,
    flags: Vec<String>,
    bindings: Bindings,
    pool: Pool,
    reach: Arc<Spelling>,
}

/// For a compiler that always runs its own passes.
pub(super) fn refuse_passes(info: &Info, pipeline: &Pipeline) -> Result<(), TargetError> {
    if pipeline.is_empty() {
        return Ok(());
    }
    Err(TargetError::Usage(format!("{} always runs its own passes; use --passes none", info.name)))
}

/// The description of a compiler that is judged by running its code.
pub(super) fn runner(release: &Release, dialects: Vec<&'static str>, settings: &Settings) -> Info {
    let (name, version) = (release.name(), release.version.to_owned());
    Info {
        name,
        version,
        dialects,
        fixed_pipeline: true,
        runs_only: true,
        newer_than_tables: release.is_newer_jaxlib(),
        settings: settings.clone(),
        ..Info::default()
    }
}

/// What [`Goal::Compile`] gives on such a compiler: nothing that could be read, unless it fails.
pub(super) fn compile_only(target: &dyn Target, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
    let runs: Vec<Run<'_>> =
        batch.programs.iter().map(|program| Run { program, entry: script::entry(program), inputs: &[] }).collect();
    let outcome = |execution| match execution {
        Execution::Failed(outcome) => outcome,
        Execution::Unavailable(why) => Outcome::Lacks(why),
        Execution::NotRun => Outcome::NotRun,
        _ => Outcome::Unreadable("it prints no IR".to_owned()),
    };
    Ok(target.execute_until(&runs, batch.timeout, batch.deadline)?.into_iter().map(outcome).collect())
}

impl Xla {
    pub fn open(release: Release, python: PathBuf, settings: &Settings) -> Result<Xla, TargetError> {
        let flags = settings.args.clone();
        let launch = Launch { python: python.clone(), files: vec![WORKER, OFFLINE, CPU, ARRAYS], args: flags.clone() };
        let pool = Pool::new(launch, &settings.cancel);
        // XLA dies on a flag that it does not know, which must not be taken for a finding.
        if !flags.is_empty() {
            match pool.ask_one(json!({ "text": "func.func @main() { return }", "inputs": [] }), PROBE_TIME)? {
                Reply::Done(_) | Reply::NotRun => {}
                Reply::Failed(crate::python::Failure { message: why, .. })
                | Reply::Crash { signature: why, .. }
                | Reply::Hang(why) => return Err(TargetError::Usage(format!("XLA refuses --target-arg: {why}"))),
            }
        }
        Ok(Xla {
            info: runner(&release, vec!["stablehlo"], settings),
            bindings: Bindings::new(&release, python.clone(), &settings.cancel),
            reach: Arc::new(reach::spelling(&["stablehlo"], false)),
            release,
            python,
            flags,
            pool,
        })
    }

    fn script(&self, program: &Module, entry: &str, input: Option<&[Attr]>) -> Reproducer {
        let file = Input::new(program, entry);
        let script = script::with_xla(CPU.1, &self.flags, file.name, input);
        Reproducer {
            command: vec![self.python.display().to_string(), SCRIPT.to_owned()],
            files: file.files().chain([(SCRIPT.to_owned(), script)]).collect(),
            notes: vec![
                self.release.needs(SCRIPT),
                "`XLA_FLAGS='--xla_dump_to=DIR --xla_dump_hlo_pass_re=.*'` shows each stage.".to_owned(),
            ],
            ..Reproducer::default()
        }
    }
}

impl Target for Xla {
    fn info(&self) -> &Info {
        &self.info
    }

    fn compile(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        match batch.goal {
            Goal::Compile => compile_only(self, batch),
            _ => self.bindings.compile(batch, &Spelling::default(), &[]),
        }
    }

    fn check_pipeline(&self, pipeline: &Pipeline) -> Result<(), TargetError> {
        refuse_passes(&self.info, pipeline)
    }

    fn execute_until(
        &self,
        runs: &[Run<'_>],
        timeout: Duration,
        deadline: Option<Instant>,
    ) -> Result<Vec<Execution>, TargetError> {
        let attempt = |bundle: &Bundle| {
            let case = json!({ "text": bundle.text, "inputs": bundle.inputs });
            Ok(verdict::of_runtime(self.pool.ask_one(case, bundle.timeout)?))
        };
        bundle::execute(runs, BUNDLED, Time { timeout, deadline }, &attempt)
    }

    fn reproducer(&self, program: &Module, _: &Pipeline) -> Result<Reproducer, TargetError> {
        Ok(self.script(program, script::entry(program), None))
    }

    fn native_reproducer(&self, run: &Run<'_>, _: &Pipeline) -> Result<Option<Reproducer>, TargetError> {
        Ok(Some(self.script(run.program, run.entry, run.inputs.first().map(Vec::as_slice))))
    }

    fn spelling(&self, _: &[Dialect]) -> Result<Arc<Spelling>, TargetError> {
        Ok(Arc::clone(&self.reach))
    }

    fn to_generic(&self, file: &[u8]) -> Result<Option<Result<String, String>>, TargetError> {
        self.bindings.to_generic(file).map(Some)
    }

    fn print(&self, program: &Module) -> Result<String, TargetError> {
        self.bindings.print(program, &Spelling::default())
    }
}
