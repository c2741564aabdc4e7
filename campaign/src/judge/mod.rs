//! Has a target verify, compile or run programs, and holds each answer against the reference verifier and interpreter.

mod domain;
mod failure;
mod judgement;
mod large;
mod lowered;
pub(crate) mod native;
mod newer;
mod outcome;
mod refinement;
pub(crate) mod reprint;
mod round_trip;
mod schedules;
mod skip;
mod subject;
mod vote;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use plumbline_ir::{Module, Pipeline};
use plumbline_targets::{Batch, Goal, Target};

pub(crate) use self::failure::{Failure, Wrong};
pub(crate) use self::judgement::{Detour, Judgement, Tally};
pub(crate) use self::lowered::{Lowered, Lowerings};
pub(crate) use self::refinement::SEARCH_STEPS;
pub(crate) use self::skip::{Reason, Skip, contained};
pub(crate) use self::subject::{Call, Claim, Subject, entry};
use crate::Result;

/// What a program is put through.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Route<'p> {
    /// The verifier alone, even on a target that always runs its own passes.
    Verifier,
    Passes(&'p Pipeline),
    /// All the way to machine code, which is then run.
    Native,
    /// The compiler's printers, and then its parsers.
    RoundTrip,
}

/// Which passes are held to preserve meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Preserving {
    /// A person or the target named them.
    All,
    /// plumbline drew them, so only those that its tables list as doing so.
    Listed,
    /// Those, and any that are not listed at all. The caller checks that presumption before it reports a wrong result.
    Presumed,
}

#[derive(Clone, Copy)]
pub(crate) struct Judge<'t> {
    pub target: &'t dyn Target,
    pub preserving: Preserving,
    /// For the compiler, on one program.
    pub timeout: Duration,
    /// For the interpreter, on one input.
    pub step_limit: u64,
    pub lowerings: Option<&'t Lowerings>,
    /// With more [`plumbline_generators::stand_ins::work`], a function is not interpreted. If this is set, one that is
    /// too large is run as native code instead.
    pub most_work: Option<u64>,
    /// Unknown ops that the passes bring in are taken to mean what their form suggests.
    pub guesses: bool,
    /// Passes that are not listed may regroup float arithmetic, keep excess precision, and assume usual inputs.
    pub is_lenient: bool,
    /// Every program makes a round trip, and not only learned ones.
    round_trips_all: bool,
    /// No compiler is started after this.
    deadline: Option<Instant>,
}

impl<'p> Route<'p> {
    pub fn pipeline(self) -> &'p Pipeline {
        static NONE: LazyLock<Pipeline> = LazyLock::new(Pipeline::default);
        if let Route::Passes(pipeline) = self { pipeline } else { &NONE }
    }
}

impl<'t> Judge<'t> {
    pub fn new(target: &'t dyn Target, preserving: Preserving, timeout: Duration) -> Judge<'t> {
        Judge {
            target,
            preserving,
            timeout,
            step_limit: plumbline_oracle::DEFAULT_STEPS,
            lowerings: None,
            most_work: None,
            guesses: false,
            is_lenient: false,
            round_trips_all: false,
            deadline: None,
        }
    }

    /// The same limits, on another compiler.
    pub fn of(self, target: &'t dyn Target) -> Judge<'t> {
        Judge { target, ..self }
    }

    pub fn holding_every_pass(self) -> Judge<'t> {
        Judge { preserving: Preserving::All, ..self }
    }

    pub fn through(self, lowerings: &'t Lowerings) -> Judge<'t> {
        Judge { lowerings: Some(lowerings), ..self }
    }

    pub fn interpreting_up_to(self, work: u64) -> Judge<'t> {
        Judge { most_work: Some(work), ..self }
    }

    pub fn guessing(self, guesses: bool) -> Judge<'t> {
        Judge { guesses, ..self }
    }

    pub fn with_round_trips(self, round_trips_all: bool) -> Judge<'t> {
        Judge { round_trips_all, ..self }
    }

    /// A shorter time limit. A longer one changes nothing.
    pub fn within(self, timeout: Duration) -> Judge<'t> {
        Judge { timeout: self.timeout.min(timeout), ..self }
    }

    pub fn within_steps(self, steps: u64) -> Judge<'t> {
        Judge { step_limit: self.step_limit.min(steps), ..self }
    }

    pub fn until(self, deadline: Option<Instant>) -> Judge<'t> {
        Judge { deadline, ..self }
    }

    pub fn batch<'a>(&self, programs: &'a [&'a Module], pipeline: &'a Pipeline, goal: Goal) -> Batch<'a> {
        Batch { programs, pipeline, goal, timeout: self.timeout, deadline: self.deadline }
    }

    /// One judgement for each subject.
    pub fn all(&self, subjects: &[Subject], route: Route<'_>) -> Result<Vec<Judgement>> {
        let compiles = match route {
            Route::Native => return native::judge(self, subjects),
            Route::RoundTrip => return round_trip::judge(self, &Vec::from_iter(subjects.iter().map(|it| &it.module))),
            Route::Verifier => false,
            Route::Passes(pipeline) => !pipeline.is_empty() || !self.target.info().kind.takes_passes(),
        };
        let goal_of = |subject: &Subject| match subject.claim {
            Claim::Breaks(_) => Goal::Reject,
            _ if compiles => Goal::Compile,
            _ => Goal::Verify,
        };
        let mut judgements = vec![Judgement::default(); subjects.len()];
        for goal in [Goal::Reject, Goal::Verify, Goal::Compile] {
            let (positions, group): (Vec<usize>, Vec<&Subject>) =
                subjects.iter().enumerate().filter(|(_, subject)| goal_of(subject) == goal).unzip();
            let route = if goal == Goal::Compile { route } else { Route::Verifier };
            for (at, judgement) in positions.into_iter().zip(self.group(&group, route.pipeline(), goal)?) {
                judgements[at] = judgement;
            }
        }
        if self.target.info().newer_than_tables {
            newer::defer_to_the_target(self, subjects, route.pipeline(), &mut judgements)?;
        }
        lowered::judge(self, subjects, route.pipeline(), &mut judgements)?;
        large::judge(self, subjects, &mut judgements)?;
        schedules::waive(self, subjects, route.pipeline(), &mut judgements)?;
        round_trip::add(self, subjects, route.pipeline(), &mut judgements)?;
        for (subject, judgement) in subjects.iter().zip(&mut judgements) {
            if let Claim::Learned = subject.claim {
                judgement.count_survival();
            }
        }
        Ok(judgements)
    }

    /// In a process of its own, as its reproducer would run it.
    pub fn alone(&self, subject: &Subject, route: Route<'_>) -> Result<Judgement> {
        Ok(self.all(std::slice::from_ref(subject), route)?.pop().unwrap_or_default())
    }

    /// Each stage of a whole compiler, with the judgement of what has become of the subject by its end.
    pub fn stages(&self, subject: &Subject) -> Result<Vec<(String, Judgement)>> {
        let Some(compiler) = self.target.capabilities().stages else { return Ok(Vec::new()) };
        let judge = |(name, outcome)| {
            let judgement = contained(|| outcome::judge(self, subject, &Pipeline::default(), outcome));
            (name, judgement.unwrap_or_else(Judgement::from))
        };
        Ok(compiler.stages(&subject.module, self.timeout)?.into_iter().map(judge).collect())
    }

    /// Subjects that have one goal, in one batch.
    fn group(&self, subjects: &[&Subject], pipeline: &Pipeline, goal: Goal) -> Result<Vec<Judgement>> {
        if subjects.is_empty() {
            return Ok(Vec::new());
        }
        if goal == Goal::Compile && !self.target.info().kind.prints_ir() {
            return native::judge(self, &subjects.iter().copied().cloned().collect::<Vec<_>>());
        }
        let programs: Vec<&Module> = subjects.iter().map(|subject| &subject.module).collect();
        let outcomes = self.target.compile(&self.batch(&programs, pipeline, goal))?;
        let judge = |(subject, outcome): (&&Subject, _)| {
            contained(|| outcome::judge(self, subject, pipeline, outcome)).unwrap_or_else(Judgement::from)
        };
        Ok(subjects.iter().zip(outcomes).map(judge).collect())
    }
}
