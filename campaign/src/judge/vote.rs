//! With several lowerings: what each gives on an input that showed a wrong result, and whether the reference is the
//! odd one out.

use plumbline_ir::adapters::with_plain_functions;
use plumbline_ir::{Module, Pipeline};
use plumbline_oracle::{Comparison, Evaluation, Interpreter, compare};
use plumbline_targets::one_line;

use super::failure::show;
use super::lowered::{Lowered, align, fitted, lower};
use super::{Judge, Wrong};
use crate::Result;

const LONGEST_VALUE: usize = 400;

fn run(module: &Module, wrong: &Wrong) -> Option<Evaluation> {
    let (scope, name) = module.scope_of(&wrong.entry);
    let scope = with_plain_functions(&scope);
    let parameters = &scope.signature(name)?.inputs;
    let input: Vec<_> = wrong.input.iter().zip(parameters).map(|(input, parameter)| fitted(input, parameter)).collect();
    Interpreter::new(&scope).run(name, &input).ok()
}

/// Whether the lowered `program` gives what `after` does.
fn sides_with(program: &Module, after: &Module, wrong: &Wrong) -> bool {
    let (mut program, mut after) = (program.clone(), after.clone());
    _ = align(&mut program, &mut after, &wrong.entry);
    run(&program, wrong)
        .zip(run(&after, wrong))
        .is_some_and(|(own, other)| compare(&own, &other) == Comparison::Refines)
}

pub(super) fn among_lowerings(
    judge: &Judge<'_>,
    program: &Module,
    pipeline: &Pipeline,
    wrong: &Wrong,
    seen: &mut Lowered,
) -> Result<()> {
    let [reference, others @ ..] = seen.lowerings.pipelines.as_slice() else { return Ok(()) };
    if others.is_empty() {
        return Ok(());
    }
    let text = |evaluation: Option<&Evaluation>| match evaluation {
        Some(evaluation) => one_line(&show(&evaluation.outputs).join(", "), LONGEST_VALUE),
        None => "no value".to_owned(),
    };
    seen.values.push((reference.clone(), text(Some(&wrong.expected))));
    if !others.contains(pipeline) && pipeline != reference {
        seen.values.push((pipeline.clone(), text(run(&seen.after, wrong).as_ref())));
    }
    let (mut for_reference, mut against) = (0, 0);
    for other in others {
        let lowered = lower(judge, &[program], other)?.pop().flatten();
        seen.values.push((other.clone(), text(lowered.as_ref().and_then(|it| run(it, wrong)).as_ref())));
        if let (Some(lowered), false) = (lowered, other == pipeline) {
            for_reference += usize::from(sides_with(&lowered, &seen.before, wrong));
            against += usize::from(sides_with(&lowered, &seen.after, wrong));
        }
    }
    seen.reference_is_odd = against > for_reference && pipeline != reference;
    Ok(())
}
