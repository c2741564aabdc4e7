//! Native code as a second witness, of wrong results and of the interpreter itself, and as the only one where a
//! compiler prints no IR.

use plumbline_ir::{Attr, Op, Pipeline, Placement};
use plumbline_oracle::{Comparison, Evaluation, Interpreter, Mismatch, compare_native};
use plumbline_reports::Native;
use plumbline_targets::{Execution, Run, normalise, one_line};

use super::failure::show;
use super::{Call, Failure, Judge, Judgement, Reason, Skip, Subject, Tally, Wrong, contained, entry, outcome};
use crate::Result;

/// How many inputs of one call are run.
const INPUTS: usize = 8;
/// The same for a user's own file, on a compiler that only runs.
const INPUTS_FOR_FILES: usize = 64;

const OUT_OF_REACH: &str = "native runs neither place inputs nor observe effects";
const NO_RUNNER: &str = "the target runs no native code";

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

fn defined<'s>(judge: &Judge<'_>, subject: &'s Subject, call: &'s Call) -> Defined<'s> {
    let runs_only = !judge.target.info().kind.prints_ir();
    let interpreter = Interpreter::new(&subject.module).with_step_limit(judge.step_limit).with_loose_floats(runs_only);
    // Compiling costs so much more than running that further inputs are almost free.
    let more = match call.more {
        Some(seed) if runs_only => {
            Some(plumbline_generators::inputs(&subject.module, &call.entry, &call.inputs.sets, seed, INPUTS, INPUTS))
        }
        _ => None,
    };
    let given = more.as_ref().filter(|more| !more.sets.is_empty()).unwrap_or(&call.inputs);
    let most = if runs_only && !call.brief { INPUTS_FOR_FILES } else { INPUTS };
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
fn runnable<'s>(judge: &Judge<'_>, subject: &'s Subject) -> Vec<Defined<'s>> {
    let runs_only = !judge.target.info().kind.prints_ir();
    let mut calls = Vec::new();
    if plumbline_ir::verify(&subject.module).violations.is_empty() {
        let wanted = subject.calls.iter().take(if runs_only { usize::MAX } else { 1 });
        calls.extend(wanted.map(|call| defined(judge, subject, call)));
    }
    if calls.is_empty() && runs_only {
        let function = entry(&subject.module, None).or(subject.module.functions().next());
        let idle = |entry| Defined { entry, inputs: Vec::new(), expected: Vec::new(), tally: Tally::default() };
        calls.extend(function.and_then(Op::symbol).map(idle));
    }
    calls
}

/// Compares native code with the interpreter: on each subject's first call or, where there is no other way to judge
/// the target, on all of them.
pub(super) fn judge(judge: &Judge<'_>, subjects: &[Subject]) -> Result<Vec<Judgement>> {
    let runs_only = !judge.target.info().kind.prints_ir();
    let is_run = |defined: &Defined<'_>| runs_only || !defined.inputs.is_empty();
    let calls: Vec<_> = subjects.iter().map(|subject| runnable(judge, subject)).collect();
    let mut runs = Vec::new();
    for (subject, calls) in subjects.iter().zip(&calls) {
        let calls = calls.iter().filter(|defined| is_run(defined));
        runs.extend(calls.map(|call| Run { program: &subject.module, entry: call.entry, inputs: &call.inputs }));
    }
    let mut executions = match judge.target.runner() {
        Some(runner) => runner.execute(&runs, judge.timeout, judge.deadline)?,
        None => vec![Execution::Unavailable(NO_RUNNER.to_owned()); runs.len()],
    }
    .into_iter();
    let mut judgements = Vec::new();
    for (subject, calls) in subjects.iter().zip(calls) {
        let (mut tallies, mut failures) = (Vec::new(), Vec::new());
        for defined in calls {
            let execution = if is_run(&defined) { executions.next() } else { None };
            let (tally, found) = match execution {
                Some(Execution::Failed(outcome)) => {
                    let Judgement { failures, skip, .. } =
                        outcome::judge(judge, subject, &Pipeline::default(), outcome);
                    (Tally { skip, ..defined.tally }, failures)
                }
                execution => agreement(defined, execution),
            };
            tallies.push(tally);
            failures.extend(found);
        }
        let mut judgement = Judgement::of_calls(tallies, failures);
        judgement.tallies.retain(|tally| tally.tried > 0);
        judgements.push(judgement);
    }
    Ok(judgements)
}

/// Whether native code built from the passes' output goes wrong too, and what it gives.
pub(crate) fn witness(judge: &Judge<'_>, wrong: &Wrong) -> Result<(Native, Option<String>)> {
    let Some(program) = &wrong.compiled else { return Ok((Native::ShowsIt, None)) };
    if wrong.lowered.is_some() {
        return Ok((Native::NotRun, Some("the program has unknown ops".to_owned())));
    }
    if !can_run(&wrong.input, &wrong.expected) || matches!(wrong.actual, Mismatch::Effect { .. }) {
        return Ok((Native::NotRun, Some(OUT_OF_REACH.to_owned())));
    }
    let program = plumbline_ir::schedule::payload(program);
    let (program, entry) = program.scope_of(&wrong.entry);
    let run = Run { program: &program, entry, inputs: std::slice::from_ref(&wrong.input) };
    let Some(runner) = judge.target.runner() else { return Ok((Native::NotRun, Some(NO_RUNNER.to_owned()))) };
    // A wrong loop often never ends, and what the interpreter could run takes native code no time.
    let patience = if wrong.expected.steps < 1_000_000 {
        judge.timeout.min(std::time::Duration::from_secs(1))
    } else {
        judge.timeout
    };
    Ok(match runner.execute(&[run], patience, None)?.pop() {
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

fn agreement(defined: Defined<'_>, execution: Option<Execution>) -> (Tally, Vec<Failure>) {
    let Defined { entry, inputs, expected, mut tally } = defined;
    let wrong = |position: usize, actual| {
        let (input, expected) = (inputs[position].clone(), expected[position].clone());
        Failure::wrong(Wrong { entry: entry.to_owned(), input, expected, actual, compiled: None, lowered: None })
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
