//! The targets that compile TPU kernels, without a TPU: `mosaic`, `libtpu` and `pallas`.

mod jaxlib;
mod kernel;
mod pallas;
mod release;
mod reproducer;
mod script;
mod verdict;

use std::path::PathBuf;
use std::time::Duration;

use plumbline_ir::{Module, Pipeline};
use serde_json::{Value, json};

use self::release::{Language, Toolchain};
use crate::python::{Bindings, Launch, OFFLINE, Packaged, Pool, Release, Reply};
use crate::tables::is_newer_jaxlib;
use crate::{
    Batch, Capabilities, Goal, Info, Outcome, Reproducer, Settings, Speed, Stages, Target, TargetError, TargetKind,
};

pub(crate) const RELEASES: Packaged = Packaged { releases: release::releases, open };

const LIBTPU_WORKER: (&str, &str) = ("libtpu_worker.py", include_str!("../../workers/libtpu_worker.py"));
const PALLAS_WORKER: (&str, &str) = ("pallas_worker.py", include_str!("../../workers/pallas_worker.py"));
/// The stage from Python to Mosaic, as findings name it.
const PALLAS_STAGE: &str = "pallas-lowering";

fn open(release: Release, python: PathBuf, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
    let toolchain @ Toolchain { language, jax, libtpu, chip } = Toolchain::of(&release);
    if libtpu.is_none() {
        release.refuse_args(settings)?;
    }
    let jaxlib = jaxlib::open(jax, python.clone(), &settings.cancel)?;
    let passes = if toolchain.jaxlib_has_passes() { jaxlib::passes(&jaxlib, chip.generation)? } else { Vec::new() };
    let mut info = Info {
        kind: TargetKind::ToIr,
        speed: Speed::Slow,
        dialects: vec!["kernel"],
        takes_kernels: true,
        newer_than_tables: is_newer_jaxlib(jax),
        ..release.info(settings)
    };
    if let (Language::Pallas, Some(libtpu)) = (language, libtpu) {
        info.version += &format!(" with libtpu {libtpu}");
    }
    let pool = |worker, library, args| {
        let files = vec![worker, OFFLINE, script::MOSAIC_CONTEXT, library];
        Pool::new(Launch { python: python.clone(), files, args }, &settings.cancel)
    };
    let pallas = pool(PALLAS_WORKER, script::PALLAS_LOWERING, vec![chip.device_kind.to_owned()]);
    let libtpu = pool(LIBTPU_WORKER, script::AHEAD_OF_TIME, [&[chip.topology.to_owned()], &settings.args[..]].concat());
    Ok(Box::new(TpuTarget { info, release, toolchain, python, jaxlib, passes, pallas, libtpu }))
}

/// No worker of a pool starts until it is needed.
struct TpuTarget {
    info: Info,
    release: Release,
    toolchain: Toolchain,
    python: PathBuf,
    jaxlib: Bindings,
    /// Mosaic's passes, where jaxlib holds them.
    passes: Vec<String>,
    pallas: Pool,
    libtpu: Pool,
}

/// For each program, a worker's reply, or what could not be put to it.
type Replies = Vec<Result<Reply, String>>;

/// Sends each program as `case` writes it.
fn ask(
    pool: &Pool,
    batch: &Batch<'_>,
    case: impl Fn(&Module) -> Result<Value, String>,
) -> Result<Replies, TargetError> {
    pool.ask_some(batch.programs.iter().map(|program| case(program)).collect(), batch.time())
}

fn lowering_case(text: &str, passes: &[String]) -> Value {
    json!({ "text": text, "passes": passes, "print": "generic" })
}

impl TpuTarget {
    fn through_libtpu(&self, language: Language, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        let replies = ask(&self.libtpu, batch, |program| {
            Ok(match language {
                Language::Mosaic => {
                    json!({ "text": self.jaxlib.spell(program)?, "script": script::custom_call(program)? })
                }
                Language::Pallas => json!({ "text": "", "script": pallas::call(program, self.toolchain.jax)? }),
            })
        })?;
        Ok(self.outcomes(batch, replies))
    }

    /// Pallas's lowering, if the target starts from Python, and then `passes`.
    fn through_passes(&self, passes: &[String], batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        let replies = match self.toolchain.language {
            Language::Mosaic => {
                ask(&self.jaxlib.pool, batch, |program| Ok(lowering_case(&self.jaxlib.spell(program)?, passes)))?
            }
            Language::Pallas => {
                let modules = ask(&self.pallas, batch, |program| {
                    Ok(json!({ "script": pallas::call(program, self.toolchain.jax)? }))
                })?;
                if passes.is_empty() { modules } else { self.run_passes(passes, modules, batch)? }
            }
        };
        Ok(self.outcomes(batch, replies))
    }

    /// Replaces each module among the replies by what the passes make of it. They run in jaxlib's worker, where a crash
    /// costs a fork and not another import of jax.
    fn run_passes(&self, passes: &[String], mut replies: Replies, batch: &Batch<'_>) -> Result<Replies, TargetError> {
        let (mut cases, mut places) = (Vec::new(), Vec::new());
        for reply in replies.iter_mut().flatten() {
            if let Reply::Done(text) = reply {
                cases.push(lowering_case(text, passes));
                places.push(reply);
            }
        }
        for (place, lowered) in places.into_iter().zip(self.jaxlib.pool.ask(&cases, batch.time())?) {
            *place = lowered;
        }
        Ok(replies)
    }

    fn outcomes(&self, batch: &Batch<'_>, replies: Replies) -> Vec<Outcome> {
        let outcome = |(program, reply): (&&Module, Result<Reply, String>)| {
            let done = |text: &str| match batch.goal {
                Goal::Compile => verdict::lowered(text, program, &self.jaxlib.spelling),
                _ => Outcome::Accepted,
            };
            reply.map_or_else(Outcome::Lacks, |reply| reply.outcome(done, verdict::outcome))
        };
        batch.programs.iter().zip(replies).map(outcome).collect()
    }
}

impl Target for TpuTarget {
    fn info(&self) -> &Info {
        &self.info
    }

    fn compile(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        self.info.check_names(batch.pipeline)?;
        if batch.goal != Goal::Compile {
            let replies = ask(&self.jaxlib.pool, batch, |program| Ok(json!({ "text": self.jaxlib.spell(program)? })))?;
            return Ok(self.outcomes(batch, replies));
        }
        match self.toolchain.libtpu {
            Some(_) => self.through_libtpu(self.toolchain.language, batch),
            None => self.through_passes(&self.passes, batch),
        }
    }

    fn reproducer(&self, program: &Module, _: &Pipeline) -> Result<Reproducer, TargetError> {
        reproducer::of(self, program)
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities {
            dialects: Some(&self.jaxlib.spelling),
            syntax: Some(&self.jaxlib),
            stages: Some(self),
            ..Capabilities::default()
        }
    }
}

impl Stages for TpuTarget {
    fn stages(&self, program: &Module, timeout: Duration) -> Result<Vec<(String, Outcome)>, TargetError> {
        let pipeline = &Pipeline::default();
        let batch = Batch { programs: &[program], pipeline, goal: Goal::Compile, timeout, deadline: None };
        let mut stages = Vec::new();
        for length in usize::from(self.toolchain.language == Language::Mosaic)..=self.passes.len() {
            let passes = &self.passes[..length];
            let name = passes.last().and_then(|pass| pass.split('{').next()).unwrap_or(PALLAS_STAGE);
            stages.extend(self.through_passes(passes, &batch)?.pop().map(|outcome| (name.to_owned(), outcome)));
        }
        Ok(stages)
    }
}
