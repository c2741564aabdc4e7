//! Runs a program before and after the passes, to see whether the one refines the other.

use plumbline_generators::stand_ins::work;
use plumbline_generators::{Inputs, allows_aliasing, has_unlisted_options, is_listed, preserves_meaning};
use plumbline_ir::adapters::with_plain_functions;
use plumbline_ir::guesses::with_guesses;
use plumbline_ir::{Attr, Module, Pass, Pipeline, Placement, verify};
use plumbline_oracle::{Evaluation, Interpreter, Stop, Verdict};

use super::{Call, Claim, Failure, Judge, Judgement, Preserving, Reason, Skip, Subject, Tally, Wrong};

/// Generated programs need a few thousand steps; an input that takes many more has hit a long loop.
pub(crate) const SEARCH_STEPS: u64 = 50_000;
/// Further inputs for a program that the passes changed: how many, up to how many to try them all, and their steps.
const MORE_INPUTS: usize = 16;
const MORE_EXHAUSTIVE: usize = 256;
const MORE_STEPS: u64 = 12_000;
/// So many inputs are tried, however they go.
const LEAST_INPUTS: usize = 3;

/// The functions of one module, before the passes and after.
struct Comparison<'m> {
    original: &'m Module,
    before: Interpreter<'m>,
    /// The whole output, and an interpreter for this module of it. `None` where nothing changed.
    after: Option<(&'m Module, Interpreter<'m>)>,
    pipeline: &'m Pipeline,
    step_limit: u64,
    most_work: Option<u64>,
    /// See [`Judge::is_lenient`].
    is_lenient: bool,
}

pub(super) fn judge(judge: &Judge<'_>, subject: &Subject, pipeline: &Pipeline, mut output: Module) -> Judgement {
    let changed = output.to_string() != subject.module.to_string();
    plumbline_ir::source_signature::note_source_signatures(&subject.module, &mut output);
    let output = changed.then_some(output);
    let mut judgement = match obstacle(judge, subject, pipeline, output.as_ref()) {
        Some(skip) => skip.into(),
        None => calls(judge, subject, pipeline, output.as_ref()),
    };
    judgement.waive(|_| altered_body(&subject.module));
    Judgement { output, changed, ..judgement }
}

/// A pass may go by an op's name, where the interpreter goes by its body.
fn altered_body(program: &Module) -> Option<Skip> {
    let mut is_altered = false;
    program.walk(&mut |op| is_altered |= op.defies_custom_syntax());
    is_altered.then(|| Skip::new(Reason::MeaningNotCompared, "an op has another body than its name implies"))
}

/// Why the two programs are not to be compared.
fn obstacle(judge: &Judge<'_>, subject: &Subject, pipeline: &Pipeline, output: Option<&Module>) -> Option<Skip> {
    let broken = |module, reason| verify(module).violations.first().map(|rule| Skip::new(reason, rule.name()));
    let is_held = |pass: &Pass| match judge.preserving {
        Preserving::All => true,
        _ if has_unlisted_options(pass) => false,
        Preserving::Listed => preserves_meaning(pass, &subject.module),
        Preserving::Presumed => !is_listed(pass) || preserves_meaning(pass, &subject.module),
    };
    if output.is_some()
        && let Some(pass) = pipeline.passes.iter().find(|pass| !is_held(pass))
    {
        return Some(Skip::new(Reason::MeaningNotCompared, &*pass.name));
    }
    if let Claim::Unknown | Claim::Learned = subject.claim
        && let Some(skip) = broken(&subject.module, Reason::IllTyped)
    {
        return Some(skip);
    }
    broken(output?, Reason::IllTypedOutput)
}

fn calls(judge: &Judge<'_>, subject: &Subject, pipeline: &Pipeline, output: Option<&Module>) -> Judgement {
    // A group may mix kernels, which need many steps, with programs that a made-up input sends into a long loop.
    let is_brief = subject.calls.iter().any(|call| call.brief);
    let step_limit = if is_brief { judge.step_limit.min(SEARCH_STEPS) } else { judge.step_limit };
    let regroups = pipeline.passes.iter().any(plumbline_generators::reassociates);
    let (mut tallies, mut failures) = (Vec::new(), Vec::new());
    let module_path = |call: &Call| call.entry.rsplit_once("::").map(|(path, _)| path.to_owned());
    for calls in subject.calls.chunk_by(|one, other| module_path(one) == module_path(other)) {
        let path = &calls[0].entry;
        let (original, name) = subject.module.scope_of(path);
        let compiled = output.map(|output| (output, output.scope_of(path).0));
        let original = with_plain_functions(&original);
        let compiled = compiled.as_ref().map(|(output, compiled)| (*output, with_plain_functions(compiled)));
        let guesses = judge.guesses && judge.lowerings.is_none_or(|lowerings| lowerings.pipelines.is_empty());
        let compiled = compiled.map(|(output, plain)| (output, if guesses { with_guesses(plain) } else { plain }));
        let mut comparison = Comparison {
            original: &original,
            before: Interpreter::new(&original).with_step_limit(step_limit).with_loose_floats(regroups),
            after: compiled.as_ref().map(|(output, compiled)| (*output, Interpreter::new(compiled))),
            pipeline,
            step_limit,
            most_work: judge.most_work,
            is_lenient: judge.is_lenient
                && pipeline.passes.iter().any(|pass| !is_listed(pass) && !pass.runs_schedule()),
        };
        for call in calls {
            // A suite's batch may hold minutes of interpreting.
            if call.budget.is_some() && judge.target.info().settings.cancel.is_cancelled() {
                let skip = Some(Skip::new(Reason::NotRun, "the command was stopped"));
                tallies.push(Tally { entry: call.entry.clone(), skip, ..Tally::default() });
                continue;
            }
            let (tally, wrong) = comparison.call(call, &call.entry[path.len() - name.len()..]);
            tallies.push(tally);
            failures.extend(wrong.map(Failure::wrong));
        }
    }
    Judgement::of_calls(tallies, failures)
}

impl Comparison<'_> {
    /// Tries the call's inputs on the function `name`, until one shows a wrong result.
    fn call(&mut self, call: &Call, name: &str) -> (Tally, Option<Wrong>) {
        let more = self.more_inputs(call, name);
        let (inputs, mut steps_left) = match &more {
            Some(more) if !more.sets.is_empty() => (more, MORE_STEPS),
            _ => (&call.inputs, call.budget.unwrap_or(self.step_limit.saturating_mul(2))),
        };
        let mut tally = Tally { entry: call.entry.clone(), ..Tally::default() };
        let work = self.most_work.and(self.original.function(name)).map_or(0, work);
        if self.most_work.is_some_and(|most| work > most) {
            tally.count_skip(Skip::new(Reason::InterpreterLimit, "its shapes are too large for the interpreter"));
            return (tally, None);
        }
        if inputs.sets.is_empty() {
            tally.count_skip(Skip::no_inputs());
        }
        for input in &inputs.sets {
            tally.tried += 1;
            if let Some(skip) = self.assumption_against(input) {
                tally.count_skip(skip);
                continue;
            }
            let is_extra = call.budget.is_some() && tally.judged > 0;
            self.before.set_step_limit(if is_extra { self.step_limit.min(steps_left) } else { self.step_limit });
            let taken = self.steps_taken();
            let expected = self.before.run(name, input);
            if is_extra && steps_left < self.step_limit && matches!(expected, Err(Stop::Limit(_))) {
                tally.tried -= 1;
                break;
            }
            let mut cost = match &expected {
                Ok(evaluation) => evaluation.steps,
                Err(Stop::Limit(_) | Stop::Endless) => self.step_limit,
                Err(_) => 1,
            };
            let is_defined = expected.is_ok();
            match expected.map_err(Skip::from).and_then(|expected| self.compare(call, name, input, expected)) {
                Ok(Some(wrong)) => return (Tally { judged: tally.judged + 1, failed: true, ..tally }, Some(wrong)),
                Ok(None) => tally.judged += 1,
                Err(skip) => tally.count_skip(skip),
            }
            if call.budget.is_some() {
                // The steps of a long contraction count for less than they take.
                cost = cost.max(self.steps_taken() - taken).max(if is_defined { work } else { 0 });
            }
            steps_left = steps_left.saturating_sub(cost);
            let is_hopeless = tally.judged == 0 && tally.met_unsupported;
            // Where nothing changed, one defined input settles a brief call.
            let is_settled = self.after.is_none() && call.brief && tally.judged > 0;
            if is_settled || (tally.tried >= LEAST_INPUTS && (is_hopeless || steps_left == 0)) {
                break;
            }
        }
        tally.exhaustive = inputs.exhaustive && tally.tried == inputs.sets.len();
        (tally, None)
    }

    fn steps_taken(&self) -> u64 {
        self.before.steps_taken() + self.after.as_ref().map_or(0, |(_, after)| after.steps_taken())
    }

    fn more_inputs(&self, call: &Call, name: &str) -> Option<Inputs> {
        let (Some(seed), Some(_)) = (call.more, &self.after) else { return None };
        Some(plumbline_generators::inputs(self.original, name, &call.inputs.sets, seed, MORE_INPUTS, MORE_EXHAUSTIVE))
    }

    /// A reason to leave out an input that one of the passes is free to rule out.
    fn assumption_against(&self, input: &[Attr]) -> Option<Skip> {
        if self.after.is_none() || !Placement::any_alias(input) {
            return None;
        }
        let pass = self.pipeline.passes.iter().find(|pass| !allows_aliasing(pass))?;
        Some(Skip::new(Reason::MeaningNotCompared, format!("{} may assume that arguments do not alias", pass.name)))
    }

    fn compare(
        &mut self,
        call: &Call,
        name: &str,
        input: &[Attr],
        mut expected: Evaluation,
    ) -> Result<Option<Wrong>, Skip> {
        let Some((output, after)) = &mut self.after else { return Ok(None) };
        expected.outputs.retain(|output| output.argument.is_none_or(|position| !call.scratch.contains(&position)));
        // Lowering multiplies the steps, but not without bound.
        let steps = expected.steps.saturating_mul(300).saturating_add(20_000);
        after.set_step_limit(steps.min(self.step_limit.saturating_mul(8)));
        let mut verdict = after.refines(&self.before, name, input, &expected);
        if self.is_lenient && matches!(verdict, Verdict::Wrong(_)) {
            if input.iter().any(plumbline_generators::is_unusual) {
                return Err(Skip::new(Reason::MeaningNotCompared, "the passes may assume ordinary floats and masks"));
            }
            let loose = Interpreter::new(self.original).with_step_limit(self.step_limit).with_loose_floats(true);
            expected = loose.run(name, input)?;
            verdict = after.refines(&loose, name, input, &expected);
        }
        match verdict {
            Verdict::Same => Ok(None),
            Verdict::NotJudged(why) => Err(why.into()),
            Verdict::Wrong(actual) => {
                let (entry, compiled) = (call.entry.clone(), Some((*output).clone()));
                Ok(Some(Wrong { entry, input: input.to_vec(), expected, actual, compiled, lowered: None }))
            }
        }
    }
}
