//! `stablehlo` and `mhlo`: a dialect's verifier and, for StableHLO, its passes and its reference interpreter.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plumbline_ir::versions::{Change, Difference, Spelling, When, differences};
use plumbline_ir::{Dialect, Module, OpKind, Pass, Pipeline};
use serde_json::{Value, json};

use super::bindings::{self, Context};
use super::bundle::{MAIN, is_check, joined};
use super::script::{self, SCRIPT};
use super::{in_jaxlib, verdict};
use crate::budget::Time;
use crate::python::{Bindings, Environment, Packaged, Release, Reply};
use crate::tables::is_newer_jaxlib;
use crate::{
    Batch, Capabilities, Execution, ExpectedValue, Info, Outcome, PipelineCheck, Reproducer, Run, Runner, Settings,
    Target, TargetError, TargetKind, harmless,
};

pub(crate) const RELEASES: Packaged = Packaged {
    releases: || vec![in_jaxlib("stablehlo"), old_mhlo("20220109.9"), old_mhlo("20220415.108"), in_jaxlib(MHLO)],
    open: DialectTarget::open,
};

const MHLO: &str = "mhlo";

/// The passes of jaxlib that bear on StableHLO: each with its options, and whether it runs on functions. The bindings
/// cannot list theirs, and some of the others write files.
const PASSES: [(&str, &[&str], bool); 18] = [
    ("canonicalize", &["top-down", "region-simplify", "max-iterations"], false),
    ("cse", &[], false),
    ("sccp", &[], false),
    ("inline", &[], false),
    ("symbol-dce", &[], false),
    ("chlo-legalize-to-stablehlo", &[], true),
    ("hlo-legalize-to-stablehlo", &[], false),
    ("stablehlo-canonicalize-dynamism", &[], true),
    ("stablehlo-compatibility-expander", &["target"], false),
    ("stablehlo-convert-to-signless", &[], false),
    ("stablehlo-legalize-composite-to-call", &[], true),
    ("stablehlo-legalize-deprecated-ops", &["fail-on-unused"], true),
    ("stablehlo-legalize-to-hlo", &[], false),
    ("stablehlo-legalize-to-linalg", &["enable-primitive-ops", "capture-scalar-inputs"], false),
    ("stablehlo-legalize-to-vhlo", &[], false),
    ("stablehlo-refine-shapes", &[], false),
    ("vhlo-legalize-to-stablehlo", &[], false),
    ("vhlo-to-version", &["target"], false),
];

struct DialectTarget {
    info: Info,
    release: Release,
    python: PathBuf,
    bindings: Bindings,
    context: Context,
}

/// A release of `iree-compiler`, which held MHLO.
fn old_mhlo(version: &'static str) -> Release {
    Release::new(MHLO, version, Environment::pinned("iree-compiler", &["iree-compiler"], version, 9..=9))
}

/// The date, as YYYYMMDD, of a release that is named by one.
fn date(release: &Release) -> Option<u32> {
    release.version.split('.').next().filter(|first| first.len() == 8)?.parse().ok()
}

/// The pass's name, and a textual pipeline that runs it alone.
fn step(pass: &Pass) -> (String, String) {
    let mut pass = pass.clone();
    let on_functions = PASSES.iter().any(|&(name, _, on_functions)| on_functions && name == pass.name);
    pass.anchor = pass.anchor.or_else(|| on_functions.then(|| vec!["func.func".to_owned()]));
    (pass.name.clone(), Pipeline::from(vec![pass]).textual())
}

fn steps(pipeline: &Pipeline) -> Vec<(String, String)> {
    pipeline.passes.iter().map(step).collect()
}

/// The rows of the version tables that apply to a release, and the ops that it has under no name.
fn probe_spelling(release: &Release, bindings: &Bindings) -> Result<Spelling, TargetError> {
    let is_mhlo = release.product == MHLO;
    let date = date(release).unwrap_or(u32::MAX - 1);
    let applies = |row: &&Difference| is_mhlo && matches!(row.when, When::Mhlo(before) if date < before);
    let rows: Vec<&Difference> = differences().iter().filter(applies).collect();
    let name = |op: OpKind| {
        let renamed = |row: &&Difference| match row.change {
            Change::Renamed(then) if row.ops.contains(&op) => Some(then.to_owned()),
            _ => None,
        };
        let usual = || if is_mhlo { op.name().replacen("stablehlo.", "mhlo.", 1) } else { op.name().to_owned() };
        rows.iter().find_map(renamed).unwrap_or_else(usual)
    };
    let names: Vec<String> = OpKind::all().map(name).collect();
    let known = bindings.registered(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
    // Old bindings load the dialect of functions only once they meet one.
    let missing = OpKind::all().filter(|&op| op.dialect() != Dialect::Func && !known.contains(name(op).as_str()));
    Ok(Spelling::new(rows.iter().copied(), missing))
}

impl DialectTarget {
    fn open(release: Release, python: PathBuf, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
        release.refuse_args(settings)?;
        let is_old = date(&release).is_some();
        let context = if is_old { bindings::OLD_MHLO } else { bindings::JAXLIB };
        let mut bindings = bindings::open(context, python.clone(), &settings.cancel);
        bindings.spelling = Arc::new(probe_spelling(&release, &bindings)?);
        let mut info = Info {
            dialects: vec!["stablehlo"],
            newer_than_tables: !is_old && is_newer_jaxlib(release.version),
            ..release.info(settings)
        };
        if release.product == MHLO {
            info.kind = TargetKind::Pipelines(vec![Pipeline::default()]);
        } else {
            let options = |options: &[&str]| options.iter().map(|&option| option.to_owned()).collect::<BTreeSet<_>>();
            info.passes = PASSES.iter().map(|&(name, own, _)| (name.to_owned(), options(own))).collect();
        }
        Ok(Box::new(DialectTarget { info, release, python, bindings, context }))
    }

    /// What the interpreter is given, or why it cannot run the program.
    fn interpreted(run: &Run<'_>) -> Result<Value, String> {
        let signature = run.program.signature(run.entry).ok_or("there is no function to run")?;
        harmless::check(run.program, is_check)?;
        let foreign = |name: &&str| !["stablehlo.", "func.", "check."].iter().any(|own| name.starts_with(own));
        if let Some(name) = run.program.op_names().into_iter().find(foreign) {
            return Err(format!("StableHLO's interpreter does not run {name}"));
        }
        let fixed = |ty: &plumbline_ir::Type| ty.is_tensor() && ty.element_count().is_some() && ty.encoding().is_none();
        let mut odd = signature.inputs.iter().chain(&signature.results).find(|ty| !fixed(ty));
        run.program.walk(&mut |op| odd = odd.or(op.types().find(|ty| ty.is_tensor() && !fixed(ty))));
        if let Some(ty) = odd {
            return Err(format!("StableHLO's interpreter is not given {ty}"));
        }
        let inputs: Vec<Vec<String>> =
            run.inputs.iter().map(|xs| xs.iter().map(ToString::to_string).collect()).collect();
        Ok(json!({ "text": joined(&[(run.program, run.entry, signature)]).0, "inputs": inputs }))
    }

    fn reproducer_with(&self, script: String) -> Reproducer {
        Reproducer {
            command: vec![self.python.display().to_string(), SCRIPT.to_owned()],
            files: vec![(SCRIPT.to_owned(), script)],
            notes: vec![self.release.needs(SCRIPT)],
            ..Reproducer::default()
        }
    }
}

impl Target for DialectTarget {
    fn info(&self) -> &Info {
        &self.info
    }

    fn compile(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        bindings::compile(&self.bindings, batch, &steps(batch.pipeline))
    }

    fn reproducer(&self, _: &Module, pipeline: &Pipeline) -> Result<Reproducer, TargetError> {
        Ok(self.reproducer_with(script::with_passes(self.context.1, &steps(pipeline))))
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities {
            dialects: Some(&self.bindings.spelling),
            syntax: Some(&self.bindings),
            pipeline_check: Some(self),
            runner: if self.release.product == MHLO { None } else { Some(self) },
            ..Capabilities::default()
        }
    }
}

impl PipelineCheck for DialectTarget {
    fn check_pipeline(&self, pipeline: &Pipeline) -> Result<(), TargetError> {
        let usage = |why: String| Err(TargetError::Usage(format!("{} {why}", self.info.name)));
        if self.info.passes.is_empty() && !pipeline.is_empty() {
            return usage("is only a verifier; use --passes none".to_owned());
        }
        self.info.check_names(pipeline)?;
        for pass in &pipeline.passes {
            // Some passes fail on a module with no function.
            let trial = json!({ "text": "func.func @main() { return }", "passes": [step(pass)] });
            if let Reply::Failed(failure) = self.bindings.ask(trial)? {
                return usage(format!("cannot run `{}`: {}", pass.name, verdict::core(&failure.message)));
            }
        }
        Ok(())
    }
}

impl Runner for DialectTarget {
    fn execute(
        &self,
        runs: &[Run<'_>],
        timeout: Duration,
        deadline: Option<Instant>,
    ) -> Result<Vec<Execution>, TargetError> {
        let cases = runs.iter().map(DialectTarget::interpreted).collect();
        let replies = self.bindings.pool.ask_some(cases, Time { timeout, deadline })?;
        let execution = |(run, reply): (&Run<'_>, Result<Reply, String>)| {
            reply.map_or_else(Execution::Unavailable, |reply| verdict::of_interpreter(reply, run.inputs.len()))
        };
        Ok(runs.iter().zip(replies).map(execution).collect())
    }

    fn native_reproducer(
        &self,
        run: &Run<'_>,
        pipeline: &Pipeline,
        _: &[ExpectedValue],
    ) -> Result<Option<Reproducer>, TargetError> {
        let (Some(input), MAIN) = (run.inputs.first(), run.entry) else { return Ok(None) };
        let name = if pipeline.is_empty() { SCRIPT } else { "interpret.py" };
        Ok(Some(Reproducer {
            command: vec![self.python.display().to_string(), name.to_owned()],
            files: vec![(name.to_owned(), script::with_interpreter(self.context.1, &steps(pipeline), input))],
            notes: vec![self.release.needs(name), "Native code here means StableHLO's own interpreter.".to_owned()],
            ..Reproducer::default()
        }))
    }
}
