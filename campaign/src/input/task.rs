//! One piece of a user's file as a thing to judge: its target, its pipelines, its functions and their inputs.

use std::path::Path;
use std::sync::Arc;

use plumbline_generators::stand_ins::work;
use plumbline_generators::{USUAL_PASSES, plain_inputs};
use plumbline_ir::{Module, Op, Pass, Piece, Pipeline, is_public, parse_attr, schedule};
use plumbline_reports::{Header, Kind};
use plumbline_targets::Target;

use super::Options;
use super::files::{self, File};
use crate::judge::{Call, Claim, Judge, Judgement, Lowerings, Preserving, Route, Subject, entry};
use crate::{Error, Result};

/// How many inputs a function gets at most, and up to how many it gets all of them.
const INPUTS: usize = 500;
const EXHAUSTIVE: usize = 1 << 16;
/// With more work, a function gets no inputs: native code would take too long.
const MOST_NATIVE_WORK: u64 = 1 << 31;

/// What is spent on one function. It is counted in lanes and steps, so that a result does not depend on the machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Effort {
    /// Of all its inputs together.
    lanes: usize,
    /// For both programs, on all inputs together. The first that can be judged may take more.
    budget: u64,
    /// For the original, on one input.
    step_limit: u64,
    /// With more [`work`], it is not interpreted at its own size.
    most_work: u64,
}

impl Effort {
    /// About a second.
    pub const THOROUGH: Effort = Effort {
        lanes: 4_000_000,
        budget: 40_000_000,
        step_limit: plumbline_oracle::DEFAULT_STEPS,
        most_work: 20_000_000,
    };
    /// For one of the thousands in a test suite.
    pub const BRISK: Effort = Effort { lanes: 100_000, budget: 600_000, step_limit: 4_000_000, most_work: 500_000 };
}

/// What a piece holds.
pub(crate) struct Program {
    /// `file:line`.
    pub place: String,
    pub header: Header,
    pub module: Module,
}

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
    lowerings: Lowerings,
    effort: Effort,
    /// The program, if it has private functions.
    closed: Option<Module>,
    /// Its pipelines come from `RUN` lines, so nobody has said that they keep floats exact.
    is_tested: bool,
    /// The program and, if it has private functions, a copy in which they are public.
    pub subjects: Vec<Subject>,
}

fn call(path: &str, function: &Op, literals: &[String], is_lowered: bool, effort: Effort) -> Result<Call> {
    if !literals.is_empty() {
        let input = match files::arguments(function, literals) {
            // Only the lowering knows the types, so each literal brings its own.
            Err(error) if is_lowered => literals
                .iter()
                .map(|text| parse_attr(text))
                .collect::<std::result::Result<_, _>>()
                .map_err(|_| error)?,
            input => input?,
        };
        return Ok(Call { is_given: true, ..Call::new(path, vec![input]) });
    }
    if work(function) > effort.most_work {
        let inputs = match plain_inputs(function, 0) {
            _ if work(function) > MOST_NATIVE_WORK => Vec::new(),
            _ if function.block(0).is_some_and(|entry| entry.args.is_empty()) => vec![Vec::new()],
            plain => plain,
        };
        return Ok(Call::new(path, inputs));
    }
    // Only the function itself is searched for constants, or a file of many would take quadratic time.
    let mut alone = Module::default();
    alone.ops.push(function.clone());
    let parameters = function.block(0).into_iter().flat_map(|entry| &entry.args);
    let lanes = parameters.map(|parameter| parameter.ty.element_count().unwrap_or(16)).fold(1, usize::saturating_add);
    let (name, count) = (function.symbol().unwrap_or_default(), (effort.lanes / lanes).clamp(1, INPUTS));
    let mut inputs = plumbline_generators::inputs(&alone, name, &[], 0, count, EXHAUSTIVE);
    if !inputs.exhaustive {
        inputs.sets.splice(..0, plain_inputs(function, effort.lanes));
        inputs.sets.dedup();
    }
    Ok(Call { inputs, budget: Some(effort.budget), ..Call::new(path, Vec::new()) })
}

/// A pass may fit a private function to its callers, or drop it, so it is judged as if anyone could call it.
fn with_public_functions(module: &Module) -> Module {
    let mut opened = module.clone();
    opened.walk_mut(&mut |op| {
        if op.block(0).is_some() && op.step_name().is_none() {
            op.remove_attr("sym_visibility");
        }
    });
    opened
}

/// What a file is checked under when nobody names passes.
fn usual_pipelines(target: &dyn Target, program: &Module) -> Vec<Pipeline> {
    let info = target.info();
    if info.passes.contains_key(schedule::INTERPRETER) && !schedule::steps(program).is_empty() {
        return vec![vec![Pass::new(schedule::INTERPRETER, "")].into()];
    }
    let usual = USUAL_PASSES.into_iter().filter(|name| info.passes.contains_key(*name) && info.kind.takes_passes());
    let pipelines = if info.kind.pipelines().is_empty() {
        usual.map(|name| vec![Pass::new(name, "")].into()).collect()
    } else {
        info.kind.pipelines().to_vec()
    };
    if pipelines.is_empty() { vec![Pipeline::default()] } else { pipelines }
}

impl Task {
    /// `None` when the piece lacks the function that `--entry` names.
    pub fn new(options: &Options, request: &Request, file: &File, piece: &Piece<'_>) -> Result<Option<Task>> {
        let header = file.header(piece)?;
        let target = options.target(header.as_ref())?;
        let module = file.parse(piece, Some(&*target))?;
        let program = Program { place: file.place(piece), header: header.unwrap_or_default(), module };
        Task::of(options, request, target, program, &[], Effort::THOROUGH)
    }

    /// The same for a program that has been read. `tested` are the pipelines of its file's `RUN` lines.
    pub fn of(
        options: &Options,
        request: &Request,
        target: Arc<dyn Target>,
        Program { place, header, mut module }: Program,
        tested: &[Pipeline],
        effort: Effort,
    ) -> Result<Option<Task>> {
        let lowerings = options.lowerings(&*target, &header.lower)?;
        if let Some(named) = &options.schedule {
            module = schedule::attach(&module, named);
        }
        let mut pipelines = match header.passes.as_ref().or(module.pipeline.as_ref()) {
            _ if !options.passes.is_empty() => options.passes.clone(),
            _ if options.schedule.is_some() => vec![Pipeline::default()],
            Some(text) => vec![text.parse()?],
            None if tested.is_empty() => usual_pipelines(&*target, &module),
            None => tested.to_vec(),
        };
        for pipeline in pipelines.iter_mut().filter(|it| options.schedule.is_some() && !it.runs_schedule()) {
            pipeline.passes.insert(0, Pass::new(schedule::INTERPRETER, ""));
        }
        pipelines.iter().try_for_each(|pipeline| target.check_pipeline(pipeline))?;
        // A lowering is under test too where it has others to agree with, or nobody named what is.
        let is_usual =
            options.passes.is_empty() && header.passes.is_none() && module.pipeline.is_none() && tested.is_empty();
        if header.kind.is_none() && (is_usual || lowerings.pipelines.len() > 1) {
            pipelines.extend(lowerings.pipelines.iter().cloned());
        }

        let mut functions = module.all_functions();
        let same_entry = request.entry.is_none() || request.entry == header.entry || functions.len() == 1;
        let literals = if request.args.is_empty() && same_entry { &header.args } else { &request.args };
        if let Some(asked) = request.entry.as_deref().or(header.entry.as_deref()) {
            let asked = asked.trim_start_matches('@').replace("::@", "::");
            functions.retain(|(path, _)| *path == asked);
            if functions.is_empty() {
                return Ok(None);
            }
        } else if !literals.is_empty() {
            let entry = entry(&module, None).and_then(Op::symbol);
            functions.retain(|(path, _)| Some(path.as_str()) == entry);
            if functions.is_empty() {
                return Err(Error::Usage(format!("{place}: name the function that --arg is for with --entry")));
            }
        }
        let calls = |functions: &[(String, &Op)]| -> Result<Vec<Call>> {
            functions
                .iter()
                .map(|(path, function)| call(path, function, literals, !lowerings.pipelines.is_empty(), effort))
                .collect()
        };
        let (public, private): (Vec<_>, Vec<_>) = functions.into_iter().partition(|(_, function)| is_public(function));
        let mut subjects = Vec::new();
        if !public.is_empty() || private.is_empty() {
            subjects.push(Subject::new(&*target, module.clone(), calls(&public)?)?);
        }
        if !private.is_empty() {
            subjects.push(Subject::new(&*target, with_public_functions(&module), calls(&private)?)?);
        }
        let is_tested = !tested.is_empty();
        let closed = (!private.is_empty()).then(|| module.clone());
        Ok(Some(Task { place, header, target, pipelines, lowerings, effort, closed, is_tested, subjects }))
    }

    /// Every piece of the file. The first that cannot be read is an error.
    pub fn all(options: &Options, request: &Request, path: &Path) -> Result<Vec<Task>> {
        let file = File::read(path)?;
        let tasks = file
            .pieces()
            .iter()
            .filter_map(|piece| Task::new(options, request, &file, piece).transpose())
            .collect::<Result<Vec<_>>>()?;
        if tasks.is_empty() { Err(request.not_in(&file)) } else { Ok(tasks) }
    }

    /// Where a person chose its passes, any of them can be blamed for a wrong result.
    pub fn judge(&self, options: &Options) -> Judge<'_> {
        let are_drawn = self.header.drawn && options.passes.is_empty();
        self.equip(options.judge(&*self.target, if are_drawn { Preserving::Listed } else { Preserving::All }))
    }

    fn equip<'t>(&'t self, mut judge: Judge<'t>) -> Judge<'t> {
        judge.is_lenient = self.is_tested;
        // A stored wrong result may rest on a guess, which was put to the test before the case was stored.
        let guesses = judge.guesses || self.header.kind == Some(Kind::WrongResult);
        judge.within_steps(self.effort.step_limit).interpreting_up_to(self.effort.most_work).guessing(guesses)
    }

    /// The judge for its subjects as they are. A stored case is about one bug, and a round trip could show another.
    pub fn first_judge<'t>(&'t self, judge: Judge<'t>) -> Judge<'t> {
        self.equip(judge).through(&self.lowerings).with_round_trips(self.header.kind.is_none())
    }

    /// The function at `path` of another program, with inputs as this task's functions have them.
    pub fn subject_like(&self, module: Module, path: &str) -> Result<Subject> {
        let functions = module.all_functions();
        let calls = functions
            .iter()
            .filter(|(other, _)| other == path)
            .map(|(_, function)| call(path, function, &[], false, self.effort));
        let calls = calls.collect::<Result<_>>()?;
        Subject::new(&*self.target, module, calls)
    }

    /// For the subject in which private functions are public: the program as it was written.
    pub fn as_written(&self, subject: &Subject) -> Option<Subject> {
        let is_opened = self.subjects.last().is_some_and(|last| std::ptr::eq(last, subject));
        if is_opened { Some(Subject::uncalled(self.closed.clone()?, subject.claim.clone())) } else { None }
    }

    /// Whether each of its subjects simply goes through each of its pipelines, so that it can share a batch.
    pub fn is_plain(&self) -> bool {
        self.header == Header::default() && !self.subjects.iter().any(|it| matches!(it.claim, Claim::Breaks(_)))
    }

    /// Whether the case is about native code, and no pass.
    pub fn is_native(&self) -> bool {
        self.header.native && self.pipelines.iter().all(Pipeline::is_empty)
    }

    /// Each subject under each pipeline, alone. Verifiers are asked once.
    pub fn judgements(&self, judge: Judge<'_>) -> Result<Vec<(&Subject, Pipeline, Judgement)>> {
        let judge = self.first_judge(judge);
        let mut all = Vec::new();
        for subject in &self.subjects {
            if self.is_native() {
                all.push((subject, Pipeline::default(), judge.alone(subject, Route::Native)?));
            } else if self.header.round_trip {
                all.push((subject, Pipeline::default(), judge.alone(subject, Route::RoundTrip)?));
            } else if let (Claim::Breaks(_), false) = (&subject.claim, self.target.info().newer_than_tables) {
                all.push((subject, Pipeline::default(), judge.alone(subject, Route::Verifier)?));
            } else {
                for pipeline in &self.pipelines {
                    all.push((subject, pipeline.clone(), judge.alone(subject, Route::Passes(pipeline))?));
                }
            }
        }
        Ok(all)
    }
}

impl Request {
    /// The error for a file that lacks the function.
    pub(crate) fn not_in(&self, file: &File) -> Error {
        let entry = self.entry.as_deref().unwrap_or("as its header names");
        Error::Usage(format!("{} has no function `{entry}` with a body", file.source.name()))
    }
}
