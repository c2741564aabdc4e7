//! Judges a function that is too large for the interpreter by running it as native code, before the passes and after.
//!
//! Native code shows neither undefined behaviour nor error bounds. So a difference counts only if the interpreter finds a
//! smaller copy defined, and if it is far more than rounding could explain.

use plumbline_generators::plain_inputs;
use plumbline_generators::stand_ins::smaller;
use plumbline_ir::{Attr, Float, Module, Placement, schedule};
use plumbline_oracle::{Evaluation, Interpreter, Mismatch, State, compare_native};
use plumbline_targets::{Execution, Run, Runner};

use super::{Detour, Failure, Judge, Judgement, Reason, Skip, Subject, Wrong};
use crate::Result;

/// How many times as much as a nudge of the inputs a difference must be.
const NOISE_MARGIN: f64 = 64.0;
/// The steps that a failure is said to have taken. Its reduction tries no candidate that takes many more.
const NOMINAL_STEPS: u64 = 1_000_000;

enum Agreement {
    Same,
    /// The position of the output.
    Differs(usize),
    Unsure,
}

/// Each float moved by up to two ulps.
fn nudged(input: &Attr) -> Attr {
    let (Some(dense), Some(format)) = (input.as_dense(), input.ty().and_then(|ty| ty.float())) else {
        return input.clone();
    };
    let nudge = |(position, &bits): (usize, &u128)| {
        let moved = bits ^ (1 + position as u128 % 3);
        if format.decode(bits).is_normal() && format.decode(moved).is_normal() { moved } else { bits }
    };
    Attr::dense(dense.ty.clone(), dense.bits.iter().enumerate().map(nudge).collect())
}

/// The largest difference between two outputs of one shape. It is infinite where only one of two lanes is finite.
fn distance(format: Float, one: &[u128], other: &[u128]) -> f64 {
    let lanes = one.iter().cycle().zip(other.iter().cycle()).take(one.len().max(other.len()));
    let apart = |(&one, &other): (&u128, &u128)| {
        let difference = (format.decode(one) - format.decode(other)).abs();
        match difference.is_nan() {
            true if one == other || (format.is_nan(one) && format.is_nan(other)) => 0.0,
            true => f64::INFINITY,
            false => difference,
        }
    };
    lanes.map(apart).fold(0.0, f64::max)
}

/// `floats` are the formats in the program. `shaken` is what the original gave for nudged inputs.
fn agreement(floats: &[Float], expected: &[Attr], shaken: &[Attr], actual: &[Attr]) -> Agreement {
    // The error of a long sum of narrow floats can be as large as the sum.
    let is_coarse = floats.iter().any(|format| format.width() < 32);
    let mut agreement = if expected.len() == actual.len() { Agreement::Same } else { return Agreement::Unsure };
    for (position, ((expected, shaken), actual)) in expected.iter().zip(shaken).zip(actual).enumerate() {
        if expected == actual {
            continue;
        }
        let (Some(ty), Some(bits), Some(shaken), Some(got)) =
            (expected.ty(), expected.bits(), shaken.bits(), actual.bits())
        else {
            return Agreement::Unsure;
        };
        let (is_close, is_far) = match ty.float() {
            _ if actual.ty() != Some(ty) => (false, false),
            None => (false, floats.is_empty()),
            Some(format) => {
                let (apart, scale) = (distance(format, bits, got), distance(format, bits, &[0]));
                let fraction_bits = floats.iter().map(|format| format.fraction_bits()).min().unwrap_or(0);
                let rounding = scale / f64::from(fraction_bits / 2).exp2();
                let is_far = !is_coarse && apart > rounding.max(NOISE_MARGIN * distance(format, bits, shaken));
                (apart == 0.0 || (scale.is_finite() && apart <= rounding), is_far)
            }
        };
        if is_far {
            return Agreement::Differs(position);
        } else if !is_close {
            agreement = Agreement::Unsure;
        }
    }
    agreement
}

/// Whether the function computes defined values, as far as the interpreter can show.
fn seems_defined(program: &Module, entry: &str) -> bool {
    let Some(copy) = smaller(program, entry) else {
        // Its first steps were defined, and it has no memory to leave uninitialised.
        return program.counted_ops().iter().flat_map(|op| op.types()).all(|ty| !ty.is_tensor() && !ty.is_memref());
    };
    let input = copy.function(entry).and_then(|function| plain_inputs(function, 0).pop()).unwrap_or_default();
    Interpreter::new(&copy).run(entry, &input).is_ok_and(|run| {
        !run.saw_poison && run.outputs.iter().flat_map(|it| it.datum.lanes()).all(|lane| lane.state <= State::Inexact)
    })
}

/// The evaluation that has these outputs.
fn evaluation(outputs: &[Attr]) -> Option<Evaluation> {
    let types = outputs.iter().map(|output| Some(output.ty()?.to_string())).collect::<Option<Vec<_>>>()?;
    let names: Vec<String> = (0..types.len()).map(|position| format!("%a{position}")).collect();
    let parameters: Vec<String> = names.iter().zip(&types).map(|(name, ty)| format!("{name}: {ty}")).collect();
    let (parameters, names, types) = (parameters.join(", "), names.join(", "), types.join(", "));
    let identity =
        plumbline_ir::parse(&format!("func.func @f({parameters}) -> ({types}) {{ return {names} : {types} }}"));
    let mut evaluation = Interpreter::new(&identity.ok()?).run("f", outputs).ok()?;
    evaluation.steps = NOMINAL_STEPS;
    Some(evaluation)
}

/// `Ok(None)` if the two agree.
type Compared = std::result::Result<Option<Wrong>, String>;

fn compare(
    judge: &Judge<'_>,
    runner: &dyn Runner,
    before: &Module,
    after: &Module,
    entry: &str,
    input: &[Attr],
) -> Result<Compared> {
    let (inputs, payloads) =
        ([input.to_vec(), input.iter().map(nudged).collect()], [before, after].map(schedule::payload));
    let runs = [
        Run { program: &payloads[0], entry, inputs: &inputs },
        Run { program: &payloads[1], entry, inputs: &inputs[..1] },
    ];
    let executions = runner.execute(&runs, judge.timeout, judge.deadline)?;
    let (expected, shaken, actual) = match executions.as_slice() {
        [Execution::Returned(first), Execution::Returned(second)] if first.len() == 2 && second.len() == 1 => {
            (&first[0], &first[1], &second[0])
        }
        [Execution::Died(why) | Execution::Unavailable(why), _]
        | [_, Execution::Died(why) | Execution::Unavailable(why)] => {
            return Ok(Err(format!("native code gave no results: {}", plumbline_targets::normalise(why))));
        }
        _ => return Ok(Err("native code gave no results".to_owned())),
    };
    let mut floats = Vec::new();
    before.walk(&mut |op| floats.extend(op.types().filter_map(|ty| ty.float())));
    let position = match agreement(&floats, expected, shaken, actual) {
        Agreement::Same => return Ok(Ok(None)),
        Agreement::Unsure => return Ok(Err("its native results differ, perhaps by rounding".to_owned())),
        Agreement::Differs(position) => position,
    };
    Ok(match evaluation(expected) {
        Some(mut expected) if seems_defined(&payloads[0], entry) => {
            let parameters = before.signature(entry).map_or(&[][..], |signature| &signature.inputs);
            let buffers = (0..parameters.len()).rev().filter(|&position| parameters[position].is_memref());
            expected
                .outputs
                .iter_mut()
                .rev()
                .zip(buffers)
                .for_each(|(output, position)| output.argument = Some(position));
            let actual = Mismatch::Output { actual: compare_native(&expected, actual).1, position };
            let (entry, input, compiled) = (entry.to_owned(), input.to_vec(), Some(after.clone()));
            Ok(Some(Wrong { entry, input, expected, actual, compiled, lowered: None }))
        }
        _ => Err("its native results differ, but it may be undefined".to_owned()),
    })
}

/// Judges again, on their first input, the calls that were too large.
pub(super) fn judge(judge: &Judge<'_>, subjects: &[Subject], judgements: &mut [Judgement]) -> Result<()> {
    let (Some(_), Some(runner)) = (judge.most_work, judge.target.runner()) else { return Ok(()) };
    for (subject, judgement) in subjects.iter().zip(judgements) {
        let Judgement { output: Some(output), tallies, failures, skip, .. } = judgement else { continue };
        for (call, tally) in subject.calls.iter().zip(tallies).filter(|(_, tally)| tally.is_too_large()) {
            let Some(input) = call.inputs.sets.first().filter(|input| !Placement::any(input)) else { continue };
            match compare(judge, runner, &subject.module, output, &call.entry, input)? {
                Err(why) => {
                    tally.skip = Some(Skip::new(Reason::InterpreterLimit, format!("it is too large, and {why}")))
                }
                Ok(wrong) => {
                    (tally.tried, tally.judged, tally.failed) = (1, 1, wrong.is_some());
                    (tally.skip, tally.detour, *skip) = (None, Some(Detour::Native), None);
                    failures.extend(wrong.map(Failure::wrong));
                }
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_counts_only_beyond_rounding_and_beyond_what_a_nudge_does() {
        let floats = |values: &str| [plumbline_ir::parse_attr(&format!("dense<[{values}]> : tensor<2xf32>")).unwrap()];
        let verdict =
            |shaken, actual| match agreement(&[Float::F32], &floats("100.0, 1.0"), &floats(shaken), &floats(actual)) {
                Agreement::Same => "same",
                Agreement::Differs(_) => "differs",
                Agreement::Unsure => "unsure",
            };
        assert_eq!(verdict("100.0, 1.0", "100.001, 1.001"), "same");
        assert_eq!(verdict("100.0001, 1.0", "100.0, 2.0"), "differs");
        assert_eq!(verdict("100.0, 1.5", "100.0, 2.0"), "unsure");
    }
}
