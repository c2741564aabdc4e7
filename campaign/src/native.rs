//! Native code as a second witness: of wrong results, and of the interpreter itself.

use plumbline_oracle::{Comparison, Evaluation, Interpreter, compare_native};
use plumbline_reports::Native;
use plumbline_targets::{Execution, Run};

use crate::Result;
use crate::cause::normalise;
use crate::failure::{Failure, Wrong, one_line, show};
use crate::judge::{Judge, Judgement, Skip, Subject, contained};

/// The inputs on which a subject's first call is defined, with what it gives for each.
struct Defined {
    inputs: Vec<Vec<plumbline_ir::Attr>>,
    expected: Vec<Evaluation>,
}

impl Judge<'_> {
    fn defined(&self, subject: &Subject) -> std::result::Result<Defined, Skip> {
        let interpreter = Interpreter::new(&subject.module).with_step_limit(self.step_limit);
        let mut defined = Defined { inputs: Vec::new(), expected: Vec::new() };
        let mut skip = Skip::new("unsupported", "no function that can be given inputs");
        for call in subject.calls.iter().take(1).filter(|_| plumbline_ir::verify(&subject.module).is_well_typed()) {
            for input in call.inputs.sets.iter().take(8) {
                match interpreter.run(&call.entry, input) {
                    Ok(evaluation) => {
                        defined.inputs.push(input.clone());
                        defined.expected.push(evaluation);
                    }
                    Err(stop) => skip = stop.into(),
                }
            }
        }
        if defined.inputs.is_empty() { Err(skip) } else { Ok(defined) }
    }

    /// Compares native code with the interpreter, on each subject's first call.
    pub fn natively(&self, subjects: &[Subject]) -> Result<Vec<Judgement>> {
        let defined: Vec<_> =
            subjects.iter().map(|subject| contained(|| self.defined(subject)).and_then(|defined| defined)).collect();
        let runnable =
            subjects.iter().zip(&defined).filter_map(|(subject, defined)| Some((subject, defined.as_ref().ok()?)));
        let runs: Vec<_> = runnable
            .map(|(subject, defined)| Run {
                program: &subject.module,
                entry: &subject.calls[0].entry,
                inputs: &defined.inputs,
            })
            .collect();
        let mut executions = self.target.execute(&runs, self.timeout)?.into_iter();
        let judge = |(subject, defined): (&Subject, std::result::Result<Defined, Skip>)| match defined {
            Ok(defined) => agreement(&subject.calls[0].entry, defined, executions.next()),
            Err(skip) => skip.into(),
        };
        Ok(subjects.iter().zip(defined).map(judge).collect())
    }

    /// Whether native code built from the passes' output goes wrong too, and what it gives.
    pub fn witness(&self, wrong: &Wrong) -> Result<(Native, Option<String>)> {
        let Some(program) = &wrong.compiled else { return Ok((Native::ShowsIt, None)) };
        let run = Run { program, entry: &wrong.entry, inputs: std::slice::from_ref(&wrong.input) };
        Ok(match self.target.execute(&[run], self.timeout)?.pop() {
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

fn agreement(entry: &str, defined: Defined, execution: Option<Execution>) -> Judgement {
    let wrong = |position: usize, actual, output| {
        let (input, expected) = (defined.inputs[position].clone(), defined.expected[position].clone());
        Failure::wrong(Wrong { entry: entry.to_owned(), input, expected, actual, output, compiled: None })
    };
    let returned = match execution {
        Some(Execution::Returned(returned)) => returned,
        // Which input it died on is not known, so each is a suspect.
        Some(Execution::Died(how)) => {
            let failures = (0..defined.inputs.len()).map(|position| wrong(position, Err(one_line(&how, 200)), None));
            return Judgement { failures: failures.collect(), ..Judgement::default() };
        }
        Some(Execution::Unavailable(why)) => return Skip::new("no-native-code", normalise(&why)).into(),
        _ => Vec::new(),
    };
    let mut judged = false;
    for (position, (expected, returned)) in defined.expected.iter().zip(&returned).enumerate() {
        match compare_native(expected, returned) {
            (Comparison::Differs { output, .. }, outputs) => return wrong(position, Ok(outputs), Some(output)).into(),
            (comparison, _) => judged |= comparison == Comparison::Refines,
        }
    }
    if judged { Judgement::default() } else { Skip::new("inexact", "no result is known exactly enough").into() }
}
