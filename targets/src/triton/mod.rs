//! The `triton` target: Triton's own passes down to the LLVM dialect, with no GPU.

mod admission;
mod jit;
mod release;
mod script;
mod spelling;
mod verdict;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use plumbline_ir::dialects::triton::kernel::{has_layouts, warps};
use plumbline_ir::versions::Spelling;
use plumbline_ir::{Module, Pass, Pipeline};
use serde_json::{Value, json};

use crate::python::{Launch, PROBE_TIME, Packaged, Pool, Release, Reply};
use crate::{
    Batch, Capabilities, Goal, Info, Outcome, PipelineCheck, Reproducer, Settings, Speed, Syntax, Target, TargetError,
    TargetKind,
};

pub(crate) const RELEASES: Packaged = Packaged { releases: release::releases, open };

const WORKER: (&str, &str) = ("triton_worker.py", include_str!("../../workers/triton_worker.py"));
/// The last stage as one pass. Halfway through it a kernel has no meaning of its own.
const LOWERING: &str = "lower-to-llvm";
/// The option that tells apart the runs of a pass that the back end repeats.
const RUN: &str = "run";
/// A generated kernel takes a small fraction of this.
const PATIENCE: Duration = Duration::from_secs(8);

fn open(release: Release, python: PathBuf, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
    release.refuse_args(settings)?;
    let gpu = release::gpu(&release);
    let [generic, custom] = ["generic", "custom"].map(|form| {
        let (files, args) =
            (vec![WORKER, script::NATIVE, script::PASSES], vec![gpu.arch.name().to_owned(), form.to_owned()]);
        Pool::new(Launch { python: python.clone(), files, args }, &settings.cancel)
    });
    let listed = generic.ask_one(json!({}), PROBE_TIME)?.text();
    let names = listed.and_then(|names| serde_json::from_str(&names).map_err(|error| error.to_string()));
    let passes = numbered(names.map_err(|why| TargetError::Broken(format!("Triton did not list its passes: {why}")))?);
    let info = Info {
        assertions: true,
        kind: TargetKind::Pipelines(vec![passes.clone().into()]),
        speed: Speed::Slow,
        passes: passes.iter().map(|pass| (pass.name.clone(), BTreeSet::from([RUN.to_owned()]))).collect(),
        dialects: vec!["triton"],
        takes_kernels: true,
        patience: Some(PATIENCE),
        ..release.info(settings)
    };
    let spelling = Arc::new(spelling::of(gpu));
    Ok(Box::new(Triton { info, release, python, spelling, passes, generic, custom, latest: Mutex::default() }))
}

fn numbered(mut names: Vec<String>) -> Vec<Pass> {
    names.push(LOWERING.to_owned());
    let pass = |(at, name): (usize, &String)| match names[..at].iter().filter(|earlier| *earlier == name).count() {
        0 => Pass::new(name, ""),
        earlier => Pass::new(name, &format!("{RUN}={}", earlier + 1)),
    };
    names.iter().enumerate().map(pass).collect()
}

struct Triton {
    info: Info,
    release: Release,
    python: PathBuf,
    spelling: Arc<Spelling>,
    /// What the back end runs, in order.
    passes: Vec<Pass>,
    generic: Pool,
    /// A process prints one form only. None of these starts before a finding is written up.
    custom: Pool,
    /// The last case that compiled on its own, and its reply. A reducer tries many inputs on one kernel.
    latest: Mutex<Option<(Value, Reply)>>,
}

impl Triton {
    /// How many of the back end's passes a pipeline stands for: all up to the latest that it names. Triton's passes
    /// rely on those before them, so any other order could fail with no bug behind it.
    fn length(&self, pipeline: &Pipeline) -> Result<usize, TargetError> {
        self.info.check_names(pipeline)?;
        let end = |named: &Pass| {
            let at = self.passes.iter().position(|pass| (&pass.name, &pass.options) == (&named.name, &named.options));
            at.map(|at| at + 1).ok_or_else(|| {
                TargetError::Usage(format!("{} does not run `{}` that many times", self.info.name, named.name))
            })
        };
        pipeline.passes.iter().try_fold(0, |length, pass| Ok(end(pass)?.max(length)))
    }

    fn text(&self, program: &Module) -> Result<String, String> {
        Ok(spelling::write(self.spelling.spell(program)?.to_string(), self.spelling.gpu))
    }

    fn ask(
        &self,
        cases: Vec<Result<Value, String>>,
        batch: &Batch<'_>,
    ) -> Result<Vec<Result<Reply, String>>, TargetError> {
        let [Ok(case)] = &cases[..] else { return self.generic.ask_some(cases, batch.time()) };
        let (case, latest) = (case.clone(), || self.latest.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some((known, reply)) = &*latest()
            && *known == case
        {
            return Ok(vec![Ok(reply.clone())]);
        }
        let replies = self.generic.ask_some(cases, batch.time())?;
        if let [Ok(reply @ Reply::Done(_))] = &replies[..] {
            *latest() = Some((case, reply.clone()));
        }
        Ok(replies)
    }

    /// What to send to a worker, or why Triton is not given this program.
    fn case(&self, program: &Module, goal: Goal, length: usize) -> Result<Value, String> {
        admission::check(program, self.spelling.gpu.arch)?;
        let text = self.text(program)?;
        if goal != Goal::Compile {
            return Ok(json!({ "text": text }));
        }
        admission::check_launch(program)?;
        Ok(json!({ "text": text, "passes": length, "warps": warps(program), "has_layouts": has_layouts(program) }))
    }
}

impl Target for Triton {
    fn info(&self) -> &Info {
        &self.info
    }

    fn compile(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        let length = self.length(batch.pipeline)?;
        let cases = batch.programs.iter().map(|program| self.case(program, batch.goal, length)).collect();
        let outcome = |(program, reply): (&&Module, Result<Reply, String>)| {
            reply.map_or_else(Outcome::Lacks, |reply| verdict::outcome(reply, program, batch.goal))
        };
        Ok(batch.programs.iter().zip(self.ask(cases, batch)?).map(outcome).collect())
    }

    fn reproducer(&self, program: &Module, pipeline: &Pipeline) -> Result<Reproducer, TargetError> {
        let generic = self.text(program).unwrap_or_else(|_| program.to_string());
        let custom = self.custom.ask_one(json!({ "text": generic }), PROBE_TIME)?.text();
        let is_valid = custom.is_ok() && plumbline_ir::verify(program).violations.is_empty();
        let text = custom.ok().filter(|_| is_valid).map_or(generic, |custom| script::without_locations(&custom));
        let kernel = script::Kernel { program, text, arch: self.spelling.gpu.arch, is_valid };
        let mut reproducer = kernel.reproducer(self.length(pipeline)?);
        reproducer.command.insert(0, self.python.display().to_string());
        reproducer.notes.insert(0, self.release.needs(script::REPRODUCE));
        Ok(reproducer)
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities {
            dialects: Some(&self.spelling),
            syntax: Some(self),
            pipeline_check: Some(self),
            ..Capabilities::default()
        }
    }
}

impl PipelineCheck for Triton {
    fn check_pipeline(&self, pipeline: &Pipeline) -> Result<(), TargetError> {
        self.length(pipeline).map(drop)
    }
}

impl Syntax for Triton {
    fn to_generic(&self, file: &[u8]) -> Result<Result<String, String>, TargetError> {
        let Ok(text) = str::from_utf8(file) else { return Ok(Err("Triton reads no bytecode".to_owned())) };
        let text = spelling::write(text.to_owned(), self.spelling.gpu);
        let read = self.generic.ask_one(json!({ "text": text }), PROBE_TIME)?.text();
        Ok(read.map(|generic| spelling::read(&generic)).map_err(|why| verdict::sentence(&why).to_owned()))
    }

    /// In generic form and today's spelling, so that the case can be replayed on any release.
    fn print(&self, program: &Module) -> Result<String, TargetError> {
        Ok(program.to_string())
    }
}
