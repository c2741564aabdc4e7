//! Has a target compile some programs, and holds each answer against the reference verifier and interpreter.

use std::time::{Duration, Instant};

use plumbline_generators::{Inputs, Program, allows_aliasing, preserves_meaning};
use plumbline_ir::dialects::tosa;
use plumbline_ir::{Attr, Module, Pipeline, Placement, Violation, verify};
use plumbline_oracle::{Interpreter, Stop, Verdict};
use plumbline_reducer::Case;
use plumbline_reports::Kind;
use plumbline_targets::{Batch, Goal, Outcome, Target};

use crate::Result;
use crate::block::SEARCH_STEPS;
use crate::cause::normalise;
use crate::failure::{Failure, Wrong};
pub(crate) use crate::skip::{Reason, Skip, contained};

/// What the reference verifier says of a program.
#[derive(Clone, Debug)]
pub(crate) enum Claim {
    WellTyped,
    Breaks(Box<Violation>),
    /// It has ops or types that plumbline does not know, or breaks a rule that the target never stated.
    Unknown,
}

/// A function to run, and what to run it on.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub entry: String,
    pub inputs: Inputs,
    /// A seed for further inputs, made only when the passes changed something.
    pub more: Option<u64>,
    /// It is one of many in a search: it gets few steps and inputs, and one input settles an unchanged program.
    pub brief: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub module: Module,
    pub claim: Claim,
    pub calls: Vec<Call>,
}

/// How one call went.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub entry: String,
    pub tried: usize,
    pub judged: usize,
    pub exhaustive: bool,
    pub failed: bool,
    /// Why the last input that was not judged was not.
    pub skip: Option<Skip>,
    pub met_unsupported: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Judgement {
    /// At most one for each call.
    pub failures: Vec<Failure>,
    /// Set when nothing was judged.
    pub skip: Option<Skip>,
    /// What the compiler printed, if that is not the program as it went in.
    pub output: Option<Module>,
    /// Whether there is such an output. [`Judge::discount_reprinting`] narrows this to the work of the passes.
    pub changed: bool,
    pub tallies: Vec<Tally>,
}

#[derive(Clone, Copy)]
pub(crate) struct Judge<'t> {
    pub target: &'t dyn Target,
    /// The passes were named, by a person or by the target, so all of them must preserve meaning.
    pub named: bool,
    /// Not even a target that always runs its own passes is to run them.
    pub verifies_only: bool,
    pub timeout: Duration,
    pub step_limit: u64,
    /// No compiler is started after this.
    pub deadline: Option<Instant>,
}

impl Tally {
    /// Whether some input was judged, and none was left out for want of understanding.
    pub fn is_judged(&self) -> bool {
        self.failed || (self.judged > 0 && !self.met_unsupported)
    }

    pub fn count_skip(&mut self, skip: Skip) {
        // That is the reason to show, whatever later inputs meet.
        if !self.met_unsupported {
            self.met_unsupported = matches!(skip.reason, Reason::Unsupported | Reason::Defect);
            self.skip = Some(skip);
        }
    }
}

impl Judgement {
    pub fn was_not_run(&self) -> bool {
        self.skip.as_ref().is_some_and(|skip| skip.reason == Reason::NotRun)
    }
}

impl From<Skip> for Judgement {
    fn from(skip: Skip) -> Judgement {
        Judgement { skip: Some(skip), ..Judgement::default() }
    }
}

impl From<Failure> for Judgement {
    fn from(failure: Failure) -> Judgement {
        Judgement { failures: vec![failure], ..Judgement::default() }
    }
}

impl Subject {
    /// `seed` is for further inputs.
    pub fn generated(program: Program, seed: u64) -> Subject {
        // One run of a kernel costs as much as a hundred of a scalar program, and has thousands of lanes anyway.
        let call = Call::new(Program::ENTRY, program.inputs);
        let call = if program.module.has_kernel() { call } else { call.in_search(seed) };
        Subject { module: program.module, claim: Claim::WellTyped, calls: vec![call] }
    }
}

impl Call {
    pub fn new(entry: &str, sets: Vec<Vec<Attr>>) -> Call {
        let mut inputs = Inputs::default();
        inputs.sets = sets;
        Call { entry: entry.to_owned(), inputs, more: None, brief: false }
    }

    /// A brief call that gets further inputs from `seed`.
    pub fn in_search(self, seed: u64) -> Call {
        Call { more: Some(seed), brief: true, ..self }
    }
}

impl Judge<'_> {
    /// Asks the reference verifier about a program that did not come with a claim.
    pub fn subject(&self, module: Module, calls: Vec<Call>) -> Result<Subject> {
        let verdict = verify(&module);
        let claim = if verdict.is_well_typed() {
            Claim::WellTyped
        } else {
            let dialects: Vec<_> =
                verdict.violations.iter().filter_map(|violation| Some(violation.op?.dialect())).collect();
            let spelling = self.target.spelling(&dialects)?;
            let stated = verdict.violations.into_iter().find(|violation| spelling.has_rule(violation));
            stated.map_or(Claim::Unknown, |violation| Claim::Breaks(violation.into()))
        };
        Ok(Subject { module, claim, calls })
    }

    pub fn subject_of(&self, case: &Case) -> Result<Subject> {
        let calls = case.entry.iter().map(|entry| Call::new(entry, vec![case.args.clone()]));
        self.subject(case.module.clone(), calls.collect())
    }

    /// One judgement for each subject. Ill-typed ones only meet the verifier.
    pub fn all(&self, subjects: &[Subject], pipeline: &Pipeline) -> Result<Vec<Judgement>> {
        let compiles = !self.verifies_only && (!pipeline.is_empty() || self.target.info().fixed_pipeline);
        let goal = |subject: &Subject| match subject.claim {
            Claim::Breaks(_) => Goal::Reject,
            _ if compiles => Goal::Compile,
            _ => Goal::Verify,
        };
        let mut judgements = vec![Judgement::default(); subjects.len()];
        for wanted in [Goal::Reject, Goal::Verify, Goal::Compile] {
            let positions: Vec<usize> = (0..subjects.len()).filter(|&i| goal(&subjects[i]) == wanted).collect();
            if positions.is_empty() {
                continue;
            }
            if wanted == Goal::Compile && self.target.info().runs_only {
                let chosen: Vec<Subject> = positions.iter().map(|&i| subjects[i].clone()).collect();
                positions.into_iter().zip(self.natively(&chosen)?).for_each(|(i, judgement)| judgements[i] = judgement);
                continue;
            }
            let programs: Vec<&Module> = positions.iter().map(|&i| &subjects[i].module).collect();
            let pipeline = if wanted == Goal::Compile { pipeline } else { &Pipeline::default() };
            let outcomes = self.target.compile(&self.batch(&programs, pipeline, wanted))?;
            for (i, outcome) in positions.into_iter().zip(outcomes) {
                judgements[i] =
                    contained(|| self.outcome(&subjects[i], pipeline, outcome)).unwrap_or_else(Judgement::from);
            }
        }
        if self.target.info().newer_than_tables {
            self.defer_to_newer_rules(subjects, &mut judgements)?;
        }
        Ok(judgements)
    }

    pub fn batch<'a>(&self, programs: &'a [&'a Module], pipeline: &'a Pipeline, goal: Goal) -> Batch<'a> {
        Batch { programs, pipeline, goal, timeout: self.timeout, deadline: self.deadline }
    }

    /// In a process of its own, as its reproducer would run it.
    pub fn alone(&self, subject: &Subject, pipeline: &Pipeline) -> Result<Judgement> {
        Ok(self.all(std::slice::from_ref(subject), pipeline)?.pop().unwrap_or_default())
    }

    pub fn outcome(&self, subject: &Subject, pipeline: &Pipeline, outcome: Outcome) -> Judgement {
        let against_specification = || self.specification_violation(subject, pipeline);
        match (outcome, &subject.claim) {
            (Outcome::Accepted, Claim::Breaks(violation)) => Failure::accepted(violation).into(),
            (Outcome::Accepted, Claim::WellTyped) | (Outcome::Rejected(_), Claim::Breaks(_)) => Judgement::default(),
            (Outcome::Rejected(message), Claim::WellTyped) => Failure::said(Kind::RejectsValid, &message).into(),
            (Outcome::Rejected(message), _) => Skip::new(Reason::Rejected, normalise(&message)).into(),
            (Outcome::Accepted, _) => {
                Skip::new(Reason::Unsupported, "the reference verifier cannot check all of it").into()
            }
            (Outcome::Compiled(output), _) => match against_specification() {
                Some(violation) => Failure::accepted(&violation).into(),
                None => self.compiled(subject, pipeline, output),
            },
            (Outcome::Refused(_), _) if against_specification().is_some() => Judgement::default(),
            (Outcome::Refused(message), _) => Skip::new(Reason::Refused, normalise(&message)).into(),
            (Outcome::Lacks(what), _) => Skip::new(Reason::TargetLacks, normalise(&what)).into(),
            (Outcome::Unreadable(message), _) => Skip::new(Reason::UnreadableOutput, normalise(&message)).into(),
            (Outcome::InvalidOutput(message), _) => Failure::said(Kind::InvalidOutput, &message).into(),
            (Outcome::InternalError(message), _) => Failure::said(Kind::InternalError, &message).into(),
            (Outcome::Crash { signature, log }, _) => {
                Failure { log: Some(log), signature: signature.clone(), ..Failure::said(Kind::Crash, &signature) }
                    .into()
            }
            (Outcome::Hang(limit), _) => {
                Failure { signature: String::new(), ..Failure::said(Kind::Hang, &limit) }.into()
            }
            (Outcome::NotRun, _) => Skip::new(Reason::NotRun, "its batch was cut short").into(),
            _ => Skip::new(Reason::Unsupported, "an outcome that this version does not know").into(),
        }
    }

    /// TOSA's dialect is wider than its specification, whose own rules are `tosa-validate`'s to enforce. Releases
    /// that validate against an older specification have no such options.
    fn specification_violation(&self, subject: &Subject, pipeline: &Pipeline) -> Option<Violation> {
        let set = |option| pipeline.passes.iter().any(|pass| pass.options.contains(option));
        let only_validates =
            pipeline.passes.iter().all(|pass| matches!(pass.name.as_str(), "tosa-attach-target" | "tosa-validate"));
        let strict = only_validates && set("strict-op-spec-alignment=true") && set("level=8k");
        let modern = self
            .target
            .info()
            .passes
            .get("tosa-validate")
            .is_some_and(|options| options.contains("allow-invalid-op-datatype-combinations"));
        (strict && modern && matches!(subject.claim, Claim::WellTyped))
            .then(|| tosa::specification_violations(&subject.module).pop())?
    }

    fn compiled(&self, subject: &Subject, pipeline: &Pipeline, output: Module) -> Judgement {
        let changed = output.to_string() != subject.module.to_string();
        let changes_meaning =
            pipeline.passes.iter().find(|pass| !self.named && !preserves_meaning(pass, &subject.module));
        let broken = |module| verify(module).violations.first().map(Violation::name);
        let obstacle = match (changes_meaning, &subject.claim) {
            (Some(pass), _) if changed => Some(Skip::new(Reason::MeaningNotCompared, &*pass.name)),
            (_, Claim::Unknown) if broken(&subject.module).is_some() => {
                broken(&subject.module).map(|rule| Skip::new(Reason::IllTyped, rule))
            }
            _ if changed => broken(&output).map(|rule| Skip::new(Reason::IllTypedOutput, rule)),
            _ => None,
        };
        let mut judgement = Judgement { skip: obstacle, ..Judgement::default() };
        if judgement.skip.is_none() {
            // A group may mix kernels, which need many steps, with programs that a made-up input sends into a long loop.
            let searching = subject.calls.iter().any(|call| call.brief);
            let judge =
                Judge { step_limit: self.step_limit.min(if searching { SEARCH_STEPS } else { u64::MAX }), ..*self };
            let scope = |call: &Call| call.entry.rsplit_once("::").map(|(scope, _)| scope.to_owned());
            for calls in subject.calls.chunk_by(|one, other| scope(one) == scope(other)) {
                let (original, name) = subject.module.scope_of(&calls[0].entry);
                let (compiled, prefix) = (output.scope_of(&calls[0].entry).0, calls[0].entry.len() - name.len());
                let before = Interpreter::new(&original).with_step_limit(judge.step_limit);
                let mut after = changed.then(|| (&output, Interpreter::new(&compiled)));
                for call in calls {
                    let (tally, failure) =
                        judge.call(&original, &call.entry[prefix..], call, pipeline, &before, after.as_mut());
                    judgement.failures.extend(failure);
                    judgement.tallies.push(tally);
                }
            }
            if judgement.tallies.iter().all(|tally| tally.judged == 0) {
                let first = judgement.tallies.iter().find_map(|tally| tally.skip.clone());
                judgement.skip =
                    first.or_else(|| Some(Skip::new(Reason::Unsupported, "no function that can be given inputs")));
            }
        }
        Judgement { output: changed.then_some(output), changed, ..judgement }
    }

    /// Runs the function `name` of `module` before and after. Where nothing changed, one defined input settles it.
    fn call(
        &self,
        module: &Module,
        name: &str,
        call: &Call,
        pipeline: &Pipeline,
        before: &Interpreter<'_>,
        mut after: Option<&mut (&Module, Interpreter<'_>)>,
    ) -> (Tally, Option<Failure>) {
        /// Further inputs for a generated program: how many, up to how many to try them all, and the steps to spend.
        const MORE: (usize, usize, u64) = (16, 256, 12_000);
        let more = call.more.filter(|_| after.is_some());
        let more = more.map(|seed| plumbline_generators::inputs(module, name, &call.inputs.sets, seed, MORE.0, MORE.1));
        let (inputs, mut budget) = match &more {
            Some(more) if !more.sets.is_empty() => (more, MORE.2),
            _ => (&call.inputs, self.step_limit.saturating_mul(2)),
        };
        let mut tally = Tally { entry: call.entry.clone(), ..Tally::default() };
        if inputs.sets.is_empty() {
            tally.count_skip(Skip::new(Reason::Unsupported, "no function that can be given inputs"));
        }
        for input in &inputs.sets {
            tally.tried += 1;
            if Placement::any_alias(input)
                && after.is_some()
                && let Some(pass) = pipeline.passes.iter().find(|pass| !allows_aliasing(pass))
            {
                let detail = format!("{} may assume that arguments do not alias", pass.name);
                tally.count_skip(Skip::new(Reason::MeaningNotCompared, detail));
                continue;
            }
            let expected = before.run(name, input);
            budget = budget.saturating_sub(match &expected {
                Ok(evaluation) => evaluation.steps,
                Err(Stop::Limit(_) | Stop::Endless) => self.step_limit,
                Err(_) => 1,
            });
            let verdict = expected.map_err(Skip::from).and_then(|expected| match &mut after {
                None => Ok(None),
                Some((output, interpreter)) => {
                    // Lowering multiplies the steps, but not without bound.
                    interpreter.set_step_limit(
                        expected
                            .steps
                            .saturating_mul(300)
                            .saturating_add(20_000)
                            .min(self.step_limit.saturating_mul(8)),
                    );
                    let actual = match interpreter.refines(before, name, input, &expected) {
                        Verdict::Same => return Ok(None),
                        Verdict::NotJudged(why) => return Err(why.into()),
                        Verdict::Wrong(mismatch) => mismatch,
                    };
                    let (entry, compiled) = (call.entry.clone(), Some((*output).clone()));
                    Ok(Some(Wrong { entry, input: input.clone(), expected, actual, compiled }))
                }
            });
            match verdict {
                Ok(Some(wrong)) => {
                    return (Tally { judged: tally.judged + 1, failed: true, ..tally }, Some(Failure::wrong(wrong)));
                }
                Ok(None) => tally.judged += 1,
                Err(skip) => tally.count_skip(skip),
            }
            let hopeless = tally.judged == 0
                && tally.tried >= 3
                && tally.skip.as_ref().is_some_and(|skip| skip.reason == Reason::Unsupported);
            if hopeless || (budget == 0 && tally.tried >= 3) || (after.is_none() && call.brief && tally.judged > 0) {
                break;
            }
        }
        tally.exhaustive = inputs.exhaustive && tally.tried == inputs.sets.len();
        (tally, None)
    }
}
