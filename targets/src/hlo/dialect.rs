//! `stablehlo` and `mhlo`: a dialect's verifier and, for StableHLO, its passes and its reference interpreter.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plumbline_ir::versions::{Change, Difference, Spelling, When, differences};
use plumbline_ir::{Dialect, Module, OpKind, Pass, Pipeline};
use serde_json::{Value, json};

use super::bindings::{Bindings, PROBE_TIME};
use super::bundle::{MAIN, is_check, joined};
use super::release::{Product, Release};
use super::script::{self, SCRIPT};
use super::verdict;
use crate::budget::Time;
use crate::harmless;
use crate::python::Reply;
use crate::{Batch, Execution, Info, Outcome, Reproducer, Run, Settings, Target, TargetError};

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

pub(super) struct DialectTarget {
    info: Info,
    release: Release,
    python: PathBuf,
    bindings: Bindings,
    spelling: Arc<Spelling>,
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
    let is_mhlo = release.product == Product::Mhlo;
    let date = release.date().unwrap_or(u32::MAX - 1);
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
    let cases: Vec<Value> = OpKind::all().map(|op| json!({ "op": name(op) })).collect();
    let answers = OpKind::all().zip(bindings.pool.ask(&cases, PROBE_TIME)?);
    // Old bindings load the dialect of functions only once they meet one.
    let missing = answers.filter(|(op, reply)| op.dialect() != Dialect::Func && *reply != Reply::Done("True".into()));
    Ok(Spelling::new(rows.iter().copied(), missing.map(|(op, _)| op)))
}

impl DialectTarget {
    pub fn open(release: Release, python: PathBuf, settings: &Settings) -> Result<DialectTarget, TargetError> {
        let name = release.name();
        if !settings.args.is_empty() {
            return Err(TargetError::Usage(format!("{name} takes no --target-arg")));
        }
        let bindings = Bindings::new(&release, python.clone(), &settings.cancel);
        let spelling = Arc::new(probe_spelling(&release, &bindings)?);
        let mut info =
            Info { name, version: release.version.to_owned(), dialects: vec!["stablehlo"], ..Info::default() };
        info.settings = settings.clone();
        info.newer_than_tables = release.is_newer_jaxlib();
        if release.product == Product::Stablehlo {
            let options = |options: &[&str]| options.iter().map(|&option| option.to_owned()).collect::<BTreeSet<_>>();
            info.passes = PASSES.iter().map(|&(name, own, _)| (name.to_owned(), options(own))).collect();
            info.native = true;
        } else {
            info.usual_pipelines = vec![Pipeline::default()];
        }
        Ok(DialectTarget { info, release, python, bindings, spelling })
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
        self.bindings.compile(batch, &self.spelling, &steps(batch.pipeline))
    }

    fn check_pipeline(&self, pipeline: &Pipeline) -> Result<(), TargetError> {
        let usage = |why: String| Err(TargetError::Usage(format!("{} {why}", self.info.name)));
        for pass in &pipeline.passes {
            if self.info.passes.is_empty() {
                return usage("is only a verifier; use --passes none".to_owned());
            }
            let options = self.info.passes.get(&pass.name);
            let options = options.ok_or_else(|| TargetError::unknown_pass(&self.info, &pass.name))?;
            let mut given = pass.options.split_whitespace().filter_map(|option| option.split('=').next());
            if let Some(option) = given.find(|&option| !options.contains(option)) {
                return usage(format!("has no option `{option}` for `{}`", pass.name));
            }
            // Some passes fail on a module with no function.
            let trial = json!({ "text": "func.func @main() { return }", "passes": [step(pass)] });
            if let Reply::Failed(failure) = self.bindings.ask(trial)? {
                return usage(format!("cannot run `{}`: {}", pass.name, verdict::core(&failure.message)));
            }
        }
        Ok(())
    }

    fn reproducer(&self, _: &Module, pipeline: &Pipeline) -> Result<Reproducer, TargetError> {
        Ok(self.reproducer_with(script::with_passes(self.bindings.context, &steps(pipeline))))
    }

    fn spelling(&self, _: &[Dialect]) -> Result<Arc<Spelling>, TargetError> {
        Ok(Arc::clone(&self.spelling))
    }

    fn execute_until(
        &self,
        runs: &[Run<'_>],
        timeout: Duration,
        deadline: Option<Instant>,
    ) -> Result<Vec<Execution>, TargetError> {
        if !self.info.native {
            return Ok(vec![Execution::Unavailable("the target is only a verifier".to_owned()); runs.len()]);
        }
        let prepared: Vec<_> = runs.iter().map(DialectTarget::interpreted).collect();
        let cases: Vec<Value> = prepared.iter().flatten().cloned().collect();
        let mut replies = self.bindings.pool.ask(&cases, Time { timeout, deadline })?.into_iter();
        let execution = |(run, prepared): (&Run<'_>, Result<Value, String>)| match prepared {
            Err(why) => Some(Execution::Unavailable(why)),
            Ok(_) => replies.next().map(|reply| verdict::of_interpreter(reply, run.inputs.len())),
        };
        Ok(runs.iter().zip(prepared).filter_map(execution).collect())
    }

    fn native_reproducer(&self, run: &Run<'_>, pipeline: &Pipeline) -> Result<Option<Reproducer>, TargetError> {
        let (Some(input), MAIN) = (run.inputs.first(), run.entry) else { return Ok(None) };
        let name = if pipeline.is_empty() { SCRIPT } else { "interpret.py" };
        Ok(Some(Reproducer {
            command: vec![self.python.display().to_string(), name.to_owned()],
            files: vec![(name.to_owned(), script::with_interpreter(self.bindings.context, &steps(pipeline), input))],
            notes: vec![self.release.needs(name), "Native code here means StableHLO's own interpreter.".to_owned()],
            ..Reproducer::default()
        }))
    }

    fn to_generic(&self, file: &[u8]) -> Result<Option<Result<String, String>>, TargetError> {
        self.bindings.to_generic(file).map(Some)
    }

    fn print(&self, program: &Module) -> Result<String, TargetError> {
        self.bindings.print(program, &self.spelling)
    }
}
