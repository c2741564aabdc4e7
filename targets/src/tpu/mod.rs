//! The targets that compile TPU kernels, without a TPU: `mosaic`, `libtpu` and `pallas`.

mod jaxlib;
mod kernel;
mod pallas;
mod release;
mod script;
mod verdict;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use plumbline_ir::versions::Spelling;
use plumbline_ir::{Dialect, Module, Pipeline};
use serde_json::{Value, json};

use self::jaxlib::Jaxlib;
use self::release::{Release, Route};
use crate::catalog::Spec;
use crate::python::{Launch, Pool, Reply};
use crate::tables::is_newer_jaxlib;
use crate::{Batch, Cancel, Goal, Info, Listing, Outcome, Reproducer, Settings, Target, TargetError};

const LIBTPU_WORKER: (&str, &str) = ("libtpu_worker.py", include_str!("../../workers/libtpu_worker.py"));
const SCRIPT: &str = "reproduce.py";
const PALLAS_SCRIPT: &str = "kernel.py";
/// How long the compilations that choose a finding's script may take.
const COMPARISON_TIME: Duration = Duration::from_secs(30);

pub(crate) fn open(spec: Spec<'_>, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
    let release = Release::named(spec)?;
    let name = release.name();
    if release.route == Route::Mosaic && !settings.args.is_empty() {
        return Err(TargetError::Usage(format!("{name} takes no --target-arg")));
    }
    let missing = || TargetError::Missing(format!("{name} is not installed; run `{}`", install_command(&release)));
    let python = release.environment().python().ok_or_else(missing)?;
    let jaxlib = Jaxlib::new(python.clone(), &settings.cancel);
    let passes = if release.route == Route::Mosaic { jaxlib.passes(release.chip.generation)? } else { Vec::new() };
    let launch = Launch {
        python: python.clone(),
        files: vec![LIBTPU_WORKER, script::OFFLINE, script::MOSAIC_CONTEXT, script::AHEAD_OF_TIME],
        args: [&[release.chip.topology.to_owned()], &settings.args[..]].concat(),
    };
    let version = release.version().to_owned();
    Ok(Box::new(TpuTarget {
        info: Info {
            name,
            version,
            dialects: vec!["kernel"],
            fixed_pipeline: true,
            newer_than_tables: is_newer_jaxlib(release.jax),
            settings: settings.clone(),
            ..Info::default()
        },
        spelling: Arc::new(jaxlib.spelling(&release)?),
        libtpu: Pool::new(launch, &settings.cancel),
        flags: settings.args.clone(),
        release,
        python,
        jaxlib,
        passes,
    }))
}

fn install_command(release: &Release) -> String {
    format!("plumbline targets install {}", release.name())
}

pub(crate) fn list() -> Vec<Listing> {
    let listing = |release: Release| {
        let environment = release.environment();
        let install = environment.python().is_none().then(|| install_command(&release));
        Listing { name: release.name(), package: format!("{} from PyPI", environment.packages.join(" ")), install }
    };
    Release::all().into_iter().map(listing).collect()
}

pub(crate) fn install(
    spec: Spec<'_>,
    base_python: Option<&Path>,
    cancel: &Cancel,
    progress: &dyn Fn(&str),
) -> Result<(), TargetError> {
    Release::named(spec)?.environment().install(base_python, cancel, progress)
}

struct TpuTarget {
    info: Info,
    release: Release,
    python: PathBuf,
    spelling: Arc<Spelling>,
    jaxlib: Jaxlib,
    /// What [`Route::Mosaic`] runs.
    passes: Vec<String>,
    /// The workers of the other routes. None starts until it is needed.
    libtpu: Pool,
    flags: Vec<String>,
}

impl TpuTarget {
    /// What to send to a worker, or what the route cannot express.
    fn case(&self, route: Route, goal: Goal, program: &Module) -> Result<Value, String> {
        let text = || self.spelling.spell(program).map(|spelled| spelled.to_string());
        Ok(match (goal, route) {
            (Goal::Verify | Goal::Reject, _) => json!({ "text": text()? }),
            (_, Route::Mosaic) => json!({ "text": text()?, "passes": self.passes, "print": "generic" }),
            (_, Route::Libtpu) => json!({ "text": text()?, "script": script::custom_call(program)? }),
            (_, Route::Pallas) => json!({ "text": "", "script": pallas::call(program)? }),
        })
    }

    fn compile_by(&self, route: Route, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        let (mut cases, mut lacking) = (Vec::new(), Vec::new());
        for program in batch.programs {
            lacking.push(self.case(route, batch.goal, program).map(|case| cases.push(case)).err());
        }
        let pool = if batch.goal == Goal::Compile && route != Route::Mosaic { &self.libtpu } else { &self.jaxlib.pool };
        let mut replies = pool.ask(&cases, batch.time())?.into_iter();
        let outcome = |(program, lacking): (&&Module, Option<String>)| match lacking {
            Some(what) => Some(Outcome::Lacks(what)),
            None => Some(match replies.next()? {
                Reply::Done(text) if batch.goal == Goal::Compile => verdict::lowered(&text, program, &self.spelling),
                Reply::Done(_) => Outcome::Accepted,
                Reply::Failed(failure) => verdict::outcome(&failure),
                Reply::Crash { signature, log } => Outcome::Crash { signature, log },
                Reply::Hang(limit) => Outcome::Hang(limit),
                Reply::NotRun => Outcome::NotRun,
            }),
        };
        Ok(batch.programs.iter().zip(lacking).filter_map(outcome).collect())
    }

    /// Whether the kernel written in Pallas fails just as its Mosaic text does.
    fn fails_alike_in_pallas(&self, program: &Module) -> Result<bool, TargetError> {
        let pipeline = &Pipeline::default();
        let batch =
            Batch { programs: &[program], pipeline, goal: Goal::Compile, timeout: COMPARISON_TIME, deadline: None };
        let failure = |route| {
            self.compile_by(route, &batch).map(|mut outcomes| match outcomes.pop() {
                Some(Outcome::InternalError(cause) | Outcome::Crash { signature: cause, .. }) => {
                    cause.lines().next().map(str::to_owned)
                }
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
        self.check_pipeline(batch.pipeline)?;
        self.compile_by(self.release.route, batch)
    }

    fn check_pipeline(&self, pipeline: &Pipeline) -> Result<(), TargetError> {
        if pipeline.is_empty() {
            return Ok(());
        }
        Err(TargetError::Usage(format!("{} always runs its own passes; use --passes none", self.info.name)))
    }

    fn reproducer(&self, program: &Module, _: &Pipeline) -> Result<Reproducer, TargetError> {
        let Release { route, chip, .. } = self.release;
        let valid = plumbline_ir::verify(program).violations.is_empty();
        let mut in_pallas =
            pallas::call(program).ok().filter(|_| valid).map(|call| script::with_pallas(&call, chip, &self.flags));
        let pallas_shows_it = match route {
            Route::Mosaic => false,
            Route::Libtpu => in_pallas.is_some() && self.fails_alike_in_pallas(program)?,
            Route::Pallas => true,
        };
        let script = in_pallas.take_if(|_| pallas_shows_it).unwrap_or_else(|| match script::custom_call(program) {
            Ok(call) if valid && route != Route::Mosaic => script::with_libtpu(&call, chip, &self.flags),
            _ => script::with_passes(&self.passes),
        });
        let mut files = vec![(SCRIPT.to_owned(), script)];
        let packages = self.release.environment().packages.join(" ");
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

    fn spelling(&self, _: &[Dialect]) -> Result<Arc<Spelling>, TargetError> {
        Ok(Arc::clone(&self.spelling))
    }

    fn to_generic(&self, file: &[u8]) -> Result<Option<Result<String, String>>, TargetError> {
        Ok(Some(match self.jaxlib.ask(json!({ "bytes": file, "print": "generic" }))? {
            Reply::Done(text) => Ok(text),
            Reply::Failed(failure) => Err(failure.message),
            Reply::Crash { signature: why, .. } | Reply::Hang(why) => {
                Err(format!("jaxlib died while reading it: {why}"))
            }
            Reply::NotRun => Err("there was no time to read it".to_owned()),
        }))
    }

    fn print(&self, program: &Module) -> Result<String, TargetError> {
        let Ok(spelled) = self.spelling.spell(program) else { return Ok(program.to_string()) };
        let generic = spelled.to_string();
        let reads_back =
            |text: &str| plumbline_ir::parse(text).is_ok_and(|read| read.to_string() == program.to_string());
        Ok(match self.jaxlib.ask(json!({ "text": generic, "print": "custom" }))? {
            Reply::Done(custom) if reads_back(&custom) => custom,
            _ => generic,
        })
    }
}
