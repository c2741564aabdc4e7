//! `xla`: StableHLO, compiled and run on the CPU as JAX does it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plumbline_ir::versions::Spelling;
use plumbline_ir::{Module, Pipeline};
use serde_json::json;

use super::bundle::{self, Bundle};
use super::script::{self, Call, Input, SCRIPT};
use super::{bindings, in_jaxlib, reach, verdict};
use crate::budget::Time;
use crate::python::{Bindings, Launch, OFFLINE, PROBE_TIME, Packaged, Pool, Release};
use crate::tables::is_newer_jaxlib;
use crate::{
    Batch, Capabilities, Execution, ExpectedValue, Goal, Info, Outcome, Reproducer, Run, Runner, Settings, Speed,
    Target, TargetError, TargetKind,
};

pub(crate) const RELEASES: Packaged = Packaged { releases: || vec![in_jaxlib("xla")], open: Xla::open };

const WORKER: (&str, &str) = ("xla_worker.py", include_str!("../../workers/xla_worker.py"));
const CPU: (&str, &str) = ("xla_cpu.py", include_str!("../../workers/xla_cpu.py"));
pub(super) const ARRAYS: (&str, &str) = ("arrays.py", include_str!("../../workers/arrays.py"));
/// The most programs in one module.
const BUNDLED: usize = 32;

struct Xla {
    info: Info,
    release: Release,
    python: PathBuf,
    flags: Vec<String>,
    bindings: Bindings,
    pool: Pool,
    reach: Arc<Spelling>,
}

impl Xla {
    fn open(release: Release, python: PathBuf, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
        let flags = settings.args.clone();
        let launch = Launch { python: python.clone(), files: vec![WORKER, OFFLINE, CPU, ARRAYS], args: flags.clone() };
        let pool = Pool::new(launch, &settings.cancel);
        // XLA dies on a flag that it does not know, which must not be taken for a finding.
        if !flags.is_empty() {
            let reply = pool.ask_one(json!({ "text": "func.func @main() { return }", "inputs": [] }), PROBE_TIME)?;
            reply.text().map_err(|why| TargetError::Usage(format!("XLA refuses --target-arg: {why}")))?;
        }
        Ok(Box::new(Xla {
            info: Info {
                kind: TargetKind::ToCode,
                speed: Speed::Slow,
                dialects: vec!["stablehlo"],
                newer_than_tables: is_newer_jaxlib(release.version),
                ..release.info(settings)
            },
            bindings: bindings::open(bindings::JAXLIB, python.clone(), &settings.cancel),
            reach: Arc::new(reach::spelling(&["stablehlo"], false)),
            release,
            python,
            flags,
            pool,
        }))
    }

    fn script(&self, program: &Module, entry: &str, call: Option<Call<'_>>) -> Reproducer {
        let file = Input::new(program, entry);
        let script = script::with_xla(CPU.1, &self.flags, file.name, call);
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
            Goal::Compile => bundle::compile_only(self, batch),
            _ => bindings::compile(&self.bindings, batch, &[]),
        }
    }

    fn reproducer(&self, program: &Module, _: &Pipeline) -> Result<Reproducer, TargetError> {
        Ok(self.script(program, script::entry(program), None))
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities {
            dialects: Some(&self.reach),
            syntax: Some(&self.bindings),
            runner: Some(self),
            ..Capabilities::default()
        }
    }
}

impl Runner for Xla {
    fn execute(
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

    fn native_reproducer(
        &self,
        run: &Run<'_>,
        _: &Pipeline,
        expected: &[ExpectedValue],
    ) -> Result<Option<Reproducer>, TargetError> {
        Ok(Some(self.script(run.program, run.entry, Call::of(run, expected))))
    }
}
