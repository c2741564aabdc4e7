//! The targets that compile TPU kernels, without a TPU: `mosaic`, `libtpu` and `pallas`.

mod jaxlib;
mod kernel;
mod pallas;
mod release;
mod script;
mod verdict;

use std::path::PathBuf;
use std::time::Duration;

use plumbline_ir::{Module, Pipeline};
use serde_json::{Value, json};

use self::release::{Route, Toolchain};
use crate::python::{Bindings, Launch, OFFLINE, Packaged, Pool, Release, Reply};
use crate::tables::is_newer_jaxlib;
use crate::{Batch, Capabilities, Goal, Info, Outcome, Reproducer, Settings, Speed, Target, TargetError, TargetKind};

pub(crate) const RELEASES: Packaged = Packaged { releases: release::releases, open };

const LIBTPU_WORKER: (&str, &str) = ("libtpu_worker.py", include_str!("../../workers/libtpu_worker.py"));
const SCRIPT: &str = "reproduce.py";
const PALLAS_SCRIPT: &str = "kernel.py";
/// How long the compilations that choose a finding's script may take.
const COMPARISON_TIME: Duration = Duration::from_secs(30);

fn open(release: Release, python: PathBuf, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
    let toolchain @ Toolchain { route, jax, chip } = Toolchain::of(&release);
    if route == Route::Mosaic {
        release.refuse_args(settings)?;
    }
    let jaxlib = jaxlib::open(jax, python.clone(), &settings.cancel)?;
    let passes = if route == Route::Mosaic { jaxlib::passes(&jaxlib, chip.generation)? } else { Vec::new() };
    let launch = Launch {
        python: python.clone(),
        files: vec![LIBTPU_WORKER, OFFLINE, script::MOSAIC_CONTEXT, script::AHEAD_OF_TIME],
        args: [&[chip.topology.to_owned()], &settings.args[..]].concat(),
    };
    let info = Info {
        kind: TargetKind::ToIr,
        speed: Speed::Slow,
        dialects: vec!["kernel"],
        takes_kernels: true,
        newer_than_tables: is_newer_jaxlib(jax),
        ..release.info(settings)
    };
    let libtpu = Pool::new(launch, &settings.cancel);
    Ok(Box::new(TpuTarget { info, release, toolchain, python, jaxlib, passes, libtpu }))
}

struct TpuTarget {
    info: Info,
    release: Release,
    toolchain: Toolchain,
    python: PathBuf,
    jaxlib: Bindings,
    /// What [`Route::Mosaic`] runs.
    passes: Vec<String>,
    /// The workers of the other routes. None starts until it is needed.
    libtpu: Pool,
}

impl TpuTarget {
    /// What to send to a worker, or what the route cannot express.
    fn case(&self, route: Route, goal: Goal, program: &Module) -> Result<Value, String> {
        let text = || self.jaxlib.spell(program);
        Ok(match (goal, route) {
            (Goal::Verify | Goal::Reject, _) => json!({ "text": text()? }),
            (_, Route::Mosaic) => json!({ "text": text()?, "passes": self.passes, "print": "generic" }),
            (_, Route::Libtpu) => json!({ "text": text()?, "script": script::custom_call(program)? }),
            (_, Route::Pallas) => json!({ "text": "", "script": pallas::call(program)? }),
        })
    }

    fn compile_by(&self, route: Route, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        let cases = batch.programs.iter().map(|program| self.case(route, batch.goal, program)).collect();
        let pool = if batch.goal == Goal::Compile && route != Route::Mosaic { &self.libtpu } else { &self.jaxlib.pool };
        let outcome = |(program, reply): (&&Module, Result<Reply, String>)| {
            let done = |text: &str| match batch.goal {
                Goal::Compile => verdict::lowered(text, program, &self.jaxlib.spelling),
                _ => Outcome::Accepted,
            };
            reply.map_or_else(Outcome::Lacks, |reply| reply.outcome(done, verdict::outcome))
        };
        Ok(batch.programs.iter().zip(pool.ask_some(cases, batch.time())?).map(outcome).collect())
    }

    /// Whether the kernel written in Pallas fails just as its Mosaic text does.
    fn fails_alike_in_pallas(&self, program: &Module) -> Result<bool, TargetError> {
        let pipeline = &Pipeline::default();
        let batch =
            Batch { programs: &[program], pipeline, goal: Goal::Compile, timeout: COMPARISON_TIME, deadline: None };
        let failure = |route| {
            self.compile_by(route, &batch).map(|mut outcomes| match outcomes.pop() {
                Some(Outcome::InternalError(diagnostic)) => Some(diagnostic.message),
                Some(Outcome::Crash(crash)) => Some(crash.signature()),
                _ => None,
            })
        };
        let cause = failure(Route::Libtpu)?;
        Ok(cause.is_some() && cause == failure(Route::Pallas)?)
    }
}

impl Target for TpuTarget {
    fn info(&self) -> &Info {
        &self.info
    }

    fn compile(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        self.info.check_names(batch.pipeline)?;
        self.compile_by(self.toolchain.route, batch)
    }

    fn reproducer(&self, program: &Module, _: &Pipeline) -> Result<Reproducer, TargetError> {
        let (Toolchain { route, chip, .. }, flags) = (self.toolchain, &self.info.settings.args);
        let valid = plumbline_ir::verify(program).violations.is_empty();
        let mut in_pallas =
            pallas::call(program).ok().filter(|_| valid).map(|call| script::with_pallas(&call, chip, flags));
        let pallas_shows_it = match route {
            Route::Mosaic => false,
            Route::Libtpu => in_pallas.is_some() && self.fails_alike_in_pallas(program)?,
            Route::Pallas => true,
        };
        let script = in_pallas.take_if(|_| pallas_shows_it).unwrap_or_else(|| match script::custom_call(program) {
            Ok(call) if valid && route != Route::Mosaic => script::with_libtpu(&call, chip, flags),
            _ => script::with_passes(&self.passes),
        });
        let mut files = vec![(SCRIPT.to_owned(), script)];
        let packages = self.release.environment.packages.join(" ");
        let mut notes = vec![format!("`{SCRIPT}` needs no TPU, only `pip install {packages}`.")];
        if let Some(script) = in_pallas {
            files.push((PALLAS_SCRIPT.to_owned(), script));
            notes.push(format!(
                "`{PALLAS_SCRIPT}` is the same kernel in Pallas, for jax with libtpu. Pallas may lower it to other ops, \
                 which need not fail."
            ));
        }
        if route != Route::Mosaic {
            notes.push(
                "The libtpu flag `--xla_mosaic_dump_to=DIR`, in `LIBTPU_INIT_ARGS`, shows each stage.".to_owned(),
            );
        }
        notes.push(
            "Results come from simulating the lowered kernel. The simulator's meanings are inferred, and not checked \
             on hardware."
                .to_owned(),
        );
        Ok(Reproducer {
            command: vec![self.python.display().to_string(), SCRIPT.to_owned()],
            files,
            notes,
            ..Reproducer::default()
        })
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities { dialects: Some(&self.jaxlib.spelling), syntax: Some(&self.jaxlib), ..Capabilities::default() }
    }
}
