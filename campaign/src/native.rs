//! Native code as a second witness, of wrong results and of the interpreter itself, and as the only one where a
//! compiler prints no IR.

use plumbline_ir::{Attr, Op, Pipeline, Placement};
use plumbline_oracle::{Comparison, Evaluation, Interpreter, Mismatch, compare_native};
use plumbline_reports::Native;
use plumbline_targets::{Execution, Run};

use crate::Result;
use crate::cause::normalise;
use crate::failure::{Failure, Wrong, one_line, show};
use crate::judge::{Call, Judge, Judgement, Reason, Skip, Subject, Tally, contained};

/// How many inputs of one call are run: in a campaign, and for a user's own file on a compiler that only runs.
const INPUTS: (usize, usize) = (8, 64);

const OUT_OF_REACH: &str = "native runs neither place inputs nor observe effects";

fn can_run(input: &[Attr], expected: &Evaluation) -> bool {
    !Placement::any(input) && expected.effects.is_quiet()
}

/// One call of a subject, the inputs on which it is defined, and what it gives for each.
struct Defined<'s> {
    entry: &'s str,
    inputs: Vec<Vec<Attr>>,
    expected: Vec<Evaluation>,
    tally: Tally,
}

impl Judge<'_> {
    fn defined<'s>(&self, subject: &'s Subject, call: &'s Call) -> Defined<'s> {
        let runs_only = self.target.info().runs_only;
        let interpreter =
            Interpreter::new(&subject.module).with_step_limit(self.step_limit).with_loose_floats(runs_only);
        // Compiling costs so much more than running that further inputs are almost free.
        let more = call.more.filter(|_| runs_only).map(|seed| {
            plumbline_generators::inputs(&subject.module, &call.entry, &call.inputs.sets, seed, INPUTS.0, INPUTS.0)
        });
        let given = more.as_ref().filter(|more| !more.sets.is_empty()).unwrap_or(&call.inputs);
        let most = if runs_only && !call.brief { INPUTS.1 } else { INPUTS.0 };
        let tried = given.sets.len().min(most);
        let exhaustive = given.exhaustive && tried == given.sets.len();
        let tally = Tally { entry: call.entry.clone(), tried, exhaustive, ..Tally::default() };
        let mut defined = Defined { entry: &call.entry, inputs: Vec::new(), expected: Vec::new(), tally };
        if subject.module.function(&call.entry).is_none() {
            defined.tally.count_skip(Skip::new(Reason::Unsupported, "a function in a nested module"));
            return defined;
        }
        for input in &given.sets[..tried] {
            match contained(|| interpreter.run(&call.entry, input)).and_then(|run| Ok(run?)) {
                Ok(evaluation) if !can_run(input, &evaluation) => {
                    defined.tally.count_skip(Skip::new(Reason::NoNativeCode, OUT_OF_REACH));
                }
                Ok(evaluation) => {
                    defined.inputs.push(input.clone());
                    defined.expected.push(evaluation);
                }
                Err(skip) => defined.tally.count_skip(skip),
            }
        }
        defined
    }

    /// The calls to run. A compiler that only runs is also given a program that cannot run, since it may still crash.
    fn runnable<'s>(&self, subject: &'s Subject) -> Vec<Defined<'s>> {
        let runs_only = self.target.info().runs_only;
        let sound = plumbline_ir::verify(&subject.module).violations.is_empty();
        let calls = subject.calls.iter().take(if runs_only { usize::MAX } else { 1 }).filter(|_| sound);
        let mut calls: Vec<_> = calls.map(|call| self.defined(subject, call)).collect();
        if calls.is_empty() && runs_only {
            let function = crate::files::entry(&subject.module, None).or(subject.module.functions().next());
            let idle = |entry| Defined { entry, inputs: Vec::new(), expected: Vec::new(), tally: Tally::default() };
            calls.extend(function.and_then(Op::symbol).map(idle));
        }
        calls
    }

    /// Compares native code with the interpreter: on each subject's first call or, where there is no other way to judge
    /// the target, on all of them.
    pub fn natively(&self, subjects: &[Subject]) -> Result<Vec<Judgement>> {
        let runs_only = self.target.info().runs_only;
        let is_run = |defined: &Defined<'_>| runs_only || !defined.inputs.is_empty();
        let calls: Vec<_> = subjects.iter().map(|subject| self.runnable(subject)).collect();
        let mut runs = Vec::new();
        for (subject, calls) in subjects.iter().zip(&calls) {
            let calls = calls.iter().filter(|defined| is_run(defined));
            runs.extend(calls.map(|call| Run { program: &subject.module, entry: call.entry, inputs: &call.inputs }));
        }
        let mut executions = self.target.execute_until(&runs, self.timeout, self.deadline)?.into_iter();
        let judge = |(subject, calls): (&Subject, Vec<Defined<'_>>)| {
            let mut judgement = Judgement::default();
            for defined in calls {
                let (tally, failures) = match is_run(&defined).then(|| executions.next()).flatten() {
                    Some(Execution::Failed(outcome)) => {
                        let Judgement { failures, skip, .. } = self.outcome(subject, &Pipeline::default(), outcome);
                        (Tally { skip, ..defined.tally }, failures)
                    }
                    execution => agreement(defined, execution),
                };
                judgement.failures.extend(failures);
                judgement.tallies.push(tally);
            }
            if judgement.failures.is_empty() && judgement.tallies.iter().all(|tally| tally.judged == 0) {
                let first = judgement.tallies.iter().find_map(|tally| tally.skip.clone());
                judgement.skip =
                    first.or_else(|| Some(Skip::new(Reason::Unsupported, "no function that can be given inputs")));
            }
            judgement.tallies.retain(|tally| tally.tried > 0);
            judgement
        };
        Ok(subjects.iter().zip(calls).map(judge).collect())
    }

    /// Whether native code built from the passes' output goes wrong too, and what it gives.
    pub fn witness(&self, wrong: &Wrong) -> Result<(Native, Option<String>)> {
        let Some(program) = &wrong.compiled else { return Ok((Native::ShowsIt, None)) };
        if !can_run(&wrong.input, &wrong.expected) || matches!(wrong.actual, Mismatch::Effect { .. }) {
            return Ok((Native::NotRun, Some(OUT_OF_REACH.to_owned())));
        }
        let (program, entry) = program.scope_of(&wrong.entry);
        let run = Run { program: &program, entry, inputs: std::slice::from_ref(&wrong.input) };
        // A wrong loop often never ends, and what the interpreter could run takes native code no time.
        let patience = if wrong.expected.steps < 1_000_000 {
            self.timeout.min(std::time::Duration::from_secs(1))
        } else {
            self.timeout
        };
        Ok(match self.target.execute(&[run], patience)?.pop() {
            Some(Execution::Returned(mut returned)) => {
                match compare_native(&wrong.expected, &returned.pop().unwrap_or_default()) {
                    (Comparison::Differs { .. }, outputs) => (Native::ShowsIt, Some(show(&outputs).join(", "))),
                    (Comparison::Refines, _) => (Native::HidesIt, None),
                    _ => (Native::NotRun, Some("its results cannot be compared".to_owned())),
                }
            }
            Some(Execution::Died(how)) => (Native::ShowsIt, Some(one_line(&how, 200))),
            Some(Execution::Unavailable(why)) => (Native::NotRun, Some(one_line(&why, 200))),
            _ => (Native::NotRun, None),
        })
    }
}

fn agreement(defined: Defined<'_>, execution: Option<Execution>) -> (Tally, Vec<Failure>) {
    let Defined { entry, inputs, expected, mut tally } = defined;
    let wrong = |position: usize, actual| {
        let (input, expected) = (inputs[position].clone(), expected[position].clone());
        Failure::wrong(Wrong { entry: entry.to_owned(), input, expected, actual, compiled: None })
    };
    let mut failures = Vec::new();
    match execution {
        Some(Execution::Returned(returned)) => {
            for (position, (expected, returned)) in expected.iter().zip(&returned).enumerate() {
                match compare_native(expected, returned) {
                    (Comparison::Differs { output, .. }, outputs) => {
                        failures.push(wrong(position, Mismatch::Output { actual: outputs, position: output }));
                        tally.tried = position + 1;
                        break;
                    }
                    (Comparison::Refines, _) => tally.judged += 1,
                    _ => tally.skip = Some(Skip::new(Reason::Inexact, "no result is known exactly enough")),
                }
            }
        }
        // Which input it died on is not known, so each is a suspect.
        Some(Execution::Died(how)) => {
            failures.extend((0..inputs.len()).map(|position| wrong(position, Mismatch::Stopped(one_line(&how, 200)))));
        }
        Some(Execution::Unavailable(why)) => tally.skip = Some(Skip::new(Reason::NoNativeCode, normalise(&why))),
        Some(Execution::NotRun) => tally.skip = Some(Skip::new(Reason::NotRun, "its batch was cut short")),
        _ => {}
    }
    tally.failed = !failures.is_empty();
    tally.judged += usize::from(tally.failed);
    tally.exhaustive &= !tally.failed;
    (tally, failures)
}
