//! Tells a change by a pass from the compiler's own way of printing the same program.

use plumbline_ir::{Module, Pipeline};
use plumbline_targets::{Goal, Outcome};

use super::{Judge, Judgement, Subject};
use crate::Result;

fn op_names(module: &Module) -> Vec<&str> {
    module.counted_ops().into_iter().map(|op| op.name()).collect()
}

/// What the passes make of each program. `None` where they fail.
pub(crate) fn outputs(judge: &Judge<'_>, programs: &[&Module], pipeline: &Pipeline) -> Result<Vec<Option<Module>>> {
    let output = |outcome| if let Outcome::Compiled(output) = outcome { Some(output) } else { None };
    Ok(judge.target.compile(&judge.batch(programs, pipeline, Goal::Compile))?.into_iter().map(output).collect())
}

/// Clears `changed` where the compiler prints the same with no passes. Printing adds and drops no op, so the
/// compiler is asked only about outputs with the ops of their inputs.
pub(crate) fn discount(judge: &Judge<'_>, subjects: &[Subject], judgements: &mut [Judgement]) -> Result<()> {
    let same_ops = |(subject, judgement): &(&Subject, &mut Judgement)| {
        judgement.output.as_ref().is_some_and(|output| op_names(output) == op_names(&subject.module))
    };
    let (subjects, doubtful): (Vec<_>, Vec<_>) = subjects.iter().zip(judgements).filter(same_ops).unzip();
    if doubtful.is_empty() || !judge.target.info().kind.takes_passes() {
        return Ok(());
    }
    let programs: Vec<&Module> = subjects.iter().map(|subject| &subject.module).collect();
    for (judgement, reprinted) in doubtful.into_iter().zip(outputs(judge, &programs, &Pipeline::default())?) {
        judgement.changed = judgement.output.as_ref().map(Module::to_string) != reprinted.map(|it| it.to_string());
    }
    Ok(())
}
