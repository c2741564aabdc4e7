//! All the oracles, on the user's own files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use plumbline_ir::dialects::func::is_public;
use plumbline_ir::{Module, Op, Pass, Piece, Pipeline};
use plumbline_reports::{Finding, Header, Summary};
use plumbline_targets::Target;

use crate::blame::{FOLDER, Failing};
use crate::files::{self, File};
use crate::judge::{Call, Claim, Judge, Judgement, Subject, Tally};
use crate::ledger::Ledger;
use crate::store::Store;
use crate::{Error, Options, Result};

/// How many inputs a function gets, and up to how many it gets all of them.
const INPUTS: usize = 500;
const EXHAUSTIVE: usize = 1 << 16;
const REDUCTION: Duration = Duration::from_secs(20);

/// The function and the inputs that the flags ask for.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub entry: Option<String>,
    pub args: Vec<String>,
}

/// One piece of a file, with everything settled that flags, header and defaults have to say.
pub(crate) struct Task {
    /// `file:line`.
    pub place: String,
    pub header: Header,
    pub target: Arc<dyn Target>,
    pub pipelines: Vec<Pipeline>,
    /// The program and, if it has private functions, a copy in which they are public.
    pub subjects: Vec<Subject>,
}

/// How one program fared under one pipeline.
#[derive(Clone, Debug)]
pub struct Checked {
    pub place: String,
    /// Lines for the user.
    pub lines: Vec<String>,
}

fn calls<'m>(module: &Module, functions: impl Iterator<Item = &'m Op>, literals: &[String]) -> Result<Vec<Call>> {
    let call = |function: &Op| {
        let entry = function.symbol().unwrap_or_default();
        if !literals.is_empty() {
            return Ok(Call::new(entry, vec![files::arguments(function, literals)?]));
        }
        // Only the function itself is searched for constants, or a file of many would take quadratic time.
        let mut alone = Module::default();
        alone.ops.push(function.clone());
        let lanes: usize = module
            .signature(entry)
            .into_iter()
            .flat_map(|signature| &signature.inputs)
            .map(|ty| ty.element_count().unwrap_or(16))
            .fold(1, usize::saturating_add);
        let inputs =
            plumbline_generators::inputs(&alone, entry, &[], 0, (4_000_000 / lanes).clamp(3, INPUTS), EXHAUSTIVE);
        Ok(Call { inputs, ..Call::new(entry, Vec::new()) })
    };
    functions.map(call).collect()
}

impl Task {
    /// `None` when the piece lacks the function that `--entry` names.
    pub fn new(options: &Options, request: &Request, file: &File, piece: &Piece<'_>) -> Result<Option<Task>> {
        let header = file.header(piece)?;
        let target = options.target(header.as_ref())?;
        let (header, module) = (header.unwrap_or_default(), file.parse(piece, Some(&*target))?);
        let place = format!("{}:{}", file.source.name(), file.source.position(piece.offset()).0);
        let pipelines = match header.passes.as_ref().or(module.pipeline.as_ref()) {
            _ if !options.passes.is_empty() => options.passes.clone(),
            Some(text) => vec![text.parse()?],
            None => usual_pipelines(&*target),
        };
        pipelines.iter().try_for_each(|pipeline| target.check_pipeline(pipeline))?;

        let asked = request.entry.as_deref().or(header.entry.as_deref());
        let literals = if request.args.is_empty()
            && (request.entry.is_none() || request.entry == header.entry || module.functions().count() == 1)
        {
            &header.args
        } else {
            &request.args
        };
        let functions: Vec<&Op> = match files::entry(&module, asked) {
            Some(entry) if asked.is_some() || !literals.is_empty() => vec![entry],
            None if asked.is_some() => return Ok(None),
            None if !literals.is_empty() => {
                return Err(Error::Usage(format!("{place}: name the function that --arg is for with --entry")));
            }
            _ => module.functions().collect(),
        };
        let judge = options.judge(&*target, true);
        let (public, private): (Vec<&Op>, Vec<&Op>) = functions.into_iter().partition(|function| is_public(function));
        let mut subjects = Vec::new();
        if !public.is_empty() || private.is_empty() {
            subjects.push(judge.subject(module.clone(), calls(&module, public.into_iter(), literals)?)?);
        }
        if !private.is_empty() {
            // A pass may fit a private function to its callers, or drop it, so it is judged as if anyone could call it.
            let mut opened = module.clone();
            opened
                .ops
                .iter_mut()
                .filter(|op| op.block(0).is_some())
                .for_each(|op| drop(op.attrs.remove("sym_visibility")));
            subjects.push(judge.subject(opened, calls(&module, private.into_iter(), literals)?)?);
        }
        Ok(Some(Task { place, header, target, pipelines, subjects }))
    }

    pub fn all(options: &Options, request: &Request, path: &Path) -> Result<Vec<Task>> {
        let file = File::read(path)?;
        let tasks = file
            .pieces()
            .iter()
            .filter_map(|piece| Task::new(options, request, &file, piece).transpose())
            .collect::<Result<Vec<_>>>()?;
        if tasks.is_empty() {
            return Err(Error::Usage(format!(
                "{} has no function `{}` with a body",
                file.source.name(),
                request.entry.as_deref().unwrap_or("as its header names")
            )));
        }
        Ok(tasks)
    }

    /// Whether the case is about native code, and no pass.
    fn is_native(&self) -> bool {
        self.header.native && self.pipelines.iter().all(Pipeline::is_empty)
    }

    /// Each subject under each pipeline, alone. Verifiers are asked once.
    pub fn judgements(&self, judge: &Judge<'_>) -> Result<Vec<(&Subject, Pipeline, Judgement)>> {
        let mut all = Vec::new();
        for subject in &self.subjects {
            if self.is_native() {
                all.extend(
                    judge
                        .natively(std::slice::from_ref(subject))?
                        .pop()
                        .map(|judgement| (subject, Pipeline::default(), judgement)),
                );
            } else if let Claim::Breaks(_) = subject.claim {
                all.push((subject, Pipeline::default(), judge.alone(subject, &Pipeline::default())?));
            } else {
                for pipeline in &self.pipelines {
                    all.push((subject, pipeline.clone(), judge.alone(subject, pipeline)?));
                }
            }
        }
        Ok(all)
    }
}

/// What a file is checked under when nobody names passes.
fn usual_pipelines(target: &dyn Target) -> Vec<Pipeline> {
    let info = target.info();
    let usual =
        [FOLDER, "cse", "sccp"].into_iter().filter(|name| info.passes.contains_key(*name) && !info.fixed_pipeline);
    let pipelines = if info.usual_pipelines.is_empty() {
        usual.map(|name| vec![Pass::new(name, "")].into()).collect()
    } else {
        info.usual_pipelines.clone()
    };
    if pipelines.is_empty() { vec![Pipeline::default()] } else { pipelines }
}

fn describe_call(tally: &Tally) -> String {
    let count = format!("{} input{}", tally.tried, if tally.tried == 1 { "" } else { "s" });
    let extent = if tally.exhaustive { "all that there are" } else { "not all that there are" };
    let skipped = tally
        .skip
        .as_ref()
        .map(|skip| format!("; {} skipped ({})", tally.tried - tally.judged, skip.detail))
        .unwrap_or_default();
    let verdict = match tally.judged {
        _ if tally.failed => "wrong result",
        0 => "not judged",
        _ => "same results",
    };
    format!("@{}: {verdict}; tried {count}, {extent}{skipped}", crate::failure::one_line(&tally.entry, 80))
}

fn describe(subject: &Subject, pipeline: &Pipeline, judgement: &Judgement, ran: bool) -> Vec<String> {
    let passes = if pipeline.is_empty() { "the compiler".to_owned() } else { format!("`{pipeline}`") };
    let headline = match (&subject.claim, &judgement.skip, judgement.failures.first()) {
        (_, _, Some(failure)) if failure.wrong.is_none() => format!("{passes} failed"),
        _ if judgement.output.is_some() => format!("{passes} changed the program"),
        _ if ran && judgement.tallies.iter().any(|tally| tally.judged > 0) => "the compiled code was run".to_owned(),
        _ if !ran && !judgement.tallies.is_empty() => format!("{passes} changed nothing"),
        (Claim::Breaks(violation), None, _) => {
            format!("the compiler rightly rejects it: it breaks {}", violation.name())
        }
        (_, None, _) => "the compiler accepts it".to_owned(),
        (_, Some(_), _) => format!("{passes} could not be judged"),
    };
    let skip = judgement.skip.iter().filter(|_| judgement.tallies.is_empty()).map(|skip| format!("skipped: {skip}"));
    let failures = judgement.failures.iter().map(|failure| format!("{}: {}", failure.kind, failure.message));
    std::iter::once(headline).chain(judgement.tallies.iter().map(describe_call)).chain(skip).chain(failures).collect()
}

/// The outcome of [`check`]. `errors` are about files that could not be checked; the others still were.
pub struct Report {
    pub summary: Summary,
    pub folder: Option<PathBuf>,
    pub errors: Vec<Error>,
}

/// Without `out`, a folder is made only if there is a finding to put in it.
pub fn check(
    options: &Options,
    request: &Request,
    paths: &[PathBuf],
    out: Option<&Path>,
    mut tell: impl FnMut(Checked),
) -> Result<Report> {
    let ledger = Ledger::new(Summary::default(), out.map(|out| Store::create(Some(out))).transpose()?)?;
    let mut check_task = |task: &Task| -> Result<()> {
        let judge = options.judge(&*task.target, true);
        ledger.note_target(task.target.info());
        let ran = task.target.info().runs_only || task.is_native();
        for (subject, pipeline, judgement) in task.judgements(&judge)? {
            ledger.count(&judgement);
            tell(Checked { place: task.place.clone(), lines: describe(subject, &pipeline, &judgement, ran) });
            for failure in judgement.failures {
                let failing = Failing::new(&subject.module, &pipeline, failure);
                judge.triage(&ledger, &failing, Instant::now() + REDUCTION, Some(&failing.failure.message))?;
            }
        }
        Ok(())
    };
    let mut errors = Vec::new();
    for path in paths.iter().take_while(|_| !options.settings.cancel.is_cancelled()) {
        errors.extend(
            Task::all(options, request, path).and_then(|tasks| tasks.iter().try_for_each(&mut check_task)).err(),
        );
    }
    ledger.update(|summary| summary.complete = errors.is_empty());
    Ok(Report { summary: ledger.save()?, folder: ledger.folder(), errors })
}

/// The record of a failure that is reported as it is, without being reduced or stored.
pub(crate) fn unreduced(task: &Task, failing: &Failing) -> Finding {
    let id = task.header.id.clone().filter(|_| task.header.kind == Some(failing.failure.kind));
    crate::write_up::record(&id.unwrap_or_else(|| crate::cause::Cause::of(failing).id), failing, task.target.info())
}
