//! Drives the reducer, and tells it whether a candidate still fails in the same way.

use std::time::{Duration, Instant};

use plumbline_ir::{Attr, Module, Op, ValueId, verify};
use plumbline_oracle::{Interpreter, Stop};
use plumbline_reducer::{Case, Predicate};
use plumbline_reports::Kind;
use plumbline_targets::{Diagnostic, Goal, Speed};
use rustc_hash::FxHashMap;

use super::Failing;
use super::confirm::{confirm, judge_again};
use super::narrow::MANY_STEPS;
use super::outline::Manner;
use crate::judge::{Failure, Judge, contained, entry};
use crate::{Error, Result};

struct StillFails<'a> {
    judge: Judge<'a>,
    like: &'a Failure,
    deadline: Instant,
    /// A pass may rightly trip over a program that can never run, so reduction must not turn a sound one into that.
    keeps_defined: bool,
    /// Each candidate runs alone.
    careful: bool,
    /// The error that ended the search, such as an interruption.
    error: Option<Error>,
}

/// The function to run, unless the program is ill-typed.
fn runnable_entry(case: &Case) -> Option<&str> {
    let name = entry(&case.module, case.entry.as_deref()).and_then(Op::symbol)?;
    verify(&case.module).violations.is_empty().then_some(name)
}

/// What each value was on the case's input or, if it has none, on one that is made up.
pub(crate) fn observe(case: &Case, step_limit: u64) -> FxHashMap<ValueId, Attr> {
    let Some(entry) = runnable_entry(case) else { return FxHashMap::default() };
    let made_up = || plumbline_generators::inputs(&case.module, entry, &[], 0, 1, 1).sets.pop().unwrap_or_default();
    let input = if case.args.is_empty() { made_up() } else { case.args.clone() };
    Interpreter::new(&case.module).with_step_limit(step_limit).observe(entry, &input)
}

/// Whether the entry has undefined behaviour on each of a few inputs.
fn is_always_undefined(case: &Case) -> bool {
    let Some(entry) = runnable_entry(case) else { return false };
    let (interpreter, inputs) = (
        Interpreter::new(&case.module).with_step_limit(20_000),
        plumbline_generators::inputs(&case.module, entry, &[], 0, 24, 24),
    );
    !inputs.sets.is_empty()
        && inputs.sets.iter().all(|input| matches!(interpreter.run(entry, input), Err(Stop::Undefined(_))))
}

/// Smaller inputs often run into another bug of the same op, which gives NaN.
fn stays_like(like: &Failure, other: &Failure) -> bool {
    let gives_nan = |failure: &Failure| failure.wrong.as_ref().is_some_and(|wrong| Manner::of(wrong) == Manner::Nan);
    like.is_like(other) && (gives_nan(like) || !gives_nan(other))
}

impl StillFails<'_> {
    /// A wrong result needs a defined program, and the interpreter can say so without troubling the compiler.
    fn is_worth_compiling(&self, case: &Case) -> bool {
        let run = |entry: &String| {
            Interpreter::new(&case.module).with_step_limit(self.judge.step_limit).run(entry, &case.args)
        };
        let needs_a_pass =
            self.judge.target.info().kind.takes_passes() && self.like.round_trip.is_none() && !self.like.is_native();
        match self.like.kind {
            Kind::WrongResult if self.like.lowered().is_some() => true,
            Kind::WrongResult | Kind::InvalidOutput if needs_a_pass && case.pipeline.is_empty() => false,
            Kind::WrongResult => {
                verify(&case.module).violations.is_empty()
                    && case.entry.as_ref().is_some_and(|entry| run(entry).is_ok())
            }
            _ => !(self.keeps_defined && is_always_undefined(case)),
        }
    }

    /// Those after the first that fails are wasted, which matters where each costs a time-out or a slow compiler's run.
    fn chunk_size(&self) -> usize {
        match self.like.kind {
            _ if self.careful => 1,
            Kind::Hang => 1,
            _ if self.like.is_native() && self.like.wrong.as_ref().is_some_and(|wrong| wrong.output().is_none()) => 1,
            Kind::WrongResult if !self.judge.target.info().kind.prints_ir() => 8,
            _ if self.judge.target.info().speed == Speed::Slow => 1,
            _ => usize::MAX,
        }
    }

    /// On programs that are known to be valid, the verifier's words can only be about the passes' output.
    fn is_told_by_complaint(&self, cases: &[Case]) -> bool {
        !self.careful
            && self.like.kind == Kind::InvalidOutput
            && self.like.round_trip.is_none()
            && self.like.diagnostic.as_ref().is_some_and(|diagnostic| !diagnostic.on_rereading)
            && cases.iter().all(|case| verify(&case.module).is_well_typed())
    }

    /// The positions of the cases that fail: all of them or, where each would cost a process, the first.
    fn among(&self, cases: &[Case]) -> Result<Vec<usize>> {
        let Some(first) = cases.first() else { return Ok(Vec::new()) };
        if self.like.kind == Kind::Crash && self.like.round_trip.is_none() && cases.len() > 1 {
            let programs: Vec<&Module> = cases.iter().map(|case| &case.module).collect();
            let goal = if first.pipeline.is_empty() { Goal::Verify } else { Goal::Compile };
            let mut rest = self.judge.batch(&programs, &first.pipeline, goal);
            while let Some((at, crash)) = self.judge.target.first_crash(&rest)? {
                if crash.signature() == self.like.signature {
                    return Ok(vec![programs.len() - rest.programs.len() + at]);
                }
                rest.programs = &rest.programs[at + 1..];
            }
            return Ok(Vec::new());
        }
        if let Some(compiler) = self.judge.target.capabilities().complaints
            && self.is_told_by_complaint(cases)
        {
            let programs: Vec<&Module> = cases.iter().map(|case| &case.module).collect();
            let is_like = |said: Diagnostic| self.like.is_like(&Failure::reported(Kind::InvalidOutput, said));
            return Ok(compiler.complaining(&self.judge.batch(&programs, &first.pipeline, Goal::Compile), &is_like)?);
        }
        let judgements = judge_again(self.judge, cases, self.like)?;
        let fails = |&at: &usize| judgements[at].failures.iter().any(|failure| stays_like(self.like, failure));
        Ok((0..judgements.len()).filter(fails).collect())
    }
}

impl Predicate for StillFails<'_> {
    fn first_failing(&mut self, candidates: &[Case]) -> Option<usize> {
        self.failing(candidates).first().copied()
    }

    fn failing(&mut self, candidates: &[Case]) -> Vec<usize> {
        let worthy: Vec<usize> = (0..candidates.len()).filter(|&i| self.is_worth_compiling(&candidates[i])).collect();
        for chunk in worthy.chunks(self.chunk_size()) {
            if self.exhausted() {
                break;
            }
            match self.among(&chunk.iter().map(|&i| candidates[i].clone()).collect::<Vec<_>>()) {
                Ok(failing) if failing.is_empty() => {}
                Ok(failing) => return failing.into_iter().map(|at| chunk[at]).collect(),
                Err(error) => self.error = Some(error),
            }
        }
        Vec::new()
    }

    fn observe(&mut self, case: &Case) -> FxHashMap<ValueId, Attr> {
        observe(case, self.judge.step_limit)
    }

    fn exhausted(&self) -> bool {
        self.error.is_some() || Instant::now() >= self.deadline
    }
}

/// A wrong result of a large model, on smaller shapes. Blame runs the case many times, and after a lowering its sizes
/// are spread over loops and addresses, where they can no longer change together.
pub(super) fn shrink_shapes(judge: Judge<'_>, failing: Failing, deadline: Instant) -> Result<Failing> {
    let is_dear = failing.failure.wrong.as_ref().is_some_and(|wrong| wrong.expected.steps >= MANY_STEPS);
    if !is_dear || failing.case.pipeline.passes.len() < 2 {
        return Ok(failing);
    }
    let deadline = deadline - deadline.saturating_duration_since(Instant::now()) / 2;
    let like = &failing.failure;
    let mut predicate = StillFails { judge, like, deadline, keeps_defined: true, careful: true, error: None };
    let smaller = contained(|| plumbline_reducer::shrink_shapes(failing.case.clone(), &mut predicate));
    predicate.error.map_or(Ok(()), Err)?;
    match smaller {
        Ok(smaller) if smaller != failing.case => Ok(confirm(judge, smaller, like)?.unwrap_or(failing)),
        _ => Ok(failing),
    }
}

/// The smallest case found by `deadline` that fails in the same way, confirmed alone.
pub(super) fn reduce(judge: Judge<'_>, failing: Failing, deadline: Instant) -> Result<Failing> {
    let steps = failing.failure.wrong.as_ref().map_or(0, |wrong| wrong.expected.steps);
    let mut quick = judge.within_steps(4 * steps + 100_000);
    if judge.target.info().speed == Speed::Fast {
        // A small program that has run this long is hanging; the result is confirmed under the full limit.
        quick = quick.within(Duration::from_millis(if failing.failure.kind == Kind::Hang { 200 } else { 1000 }));
    }
    let keeps_defined = !is_always_undefined(&failing.case);
    // A bug that reads stale memory may strike a candidate in a batch, and spare it alone.
    for careful in [false, true] {
        let mut predicate =
            StillFails { judge: quick, like: &failing.failure, deadline, keeps_defined, careful, error: None };
        let reduced = contained(|| plumbline_reducer::reduce(failing.case.clone(), &mut predicate));
        predicate.error.map_or(Ok(()), Err)?;
        let Some(reduced) = reduced.ok().filter(|reduced| *reduced != failing.case) else { break };
        if let Some(confirmed) = confirm(judge, reduced, &failing.failure)? {
            return Ok(confirmed);
        }
    }
    Ok(failing)
}

/// Drops each pass of the reference lowering that the reduced case can do without.
pub(super) fn shorten_lowering(judge: Judge<'_>, mut failing: Failing, deadline: Instant) -> Result<Failing> {
    let length = failing.failure.lowered().map_or(0, |lowered| lowered.lowerings.pipelines[0].passes.len());
    for at in (0..length).rev() {
        let mut like = failing.failure.clone();
        let Some(lowered) = like.wrong.as_mut().and_then(|wrong| wrong.lowered.as_mut()) else { break };
        let passes = &mut lowered.lowerings.pipelines[0].passes;
        if passes.len() == 1 || Instant::now() >= deadline {
            break;
        }
        passes.remove(at);
        failing = confirm(judge, failing.case.clone(), &like)?.unwrap_or(failing);
    }
    Ok(failing)
}
