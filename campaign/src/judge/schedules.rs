//! Holds a wrong result under a transform schedule against the compiler only where each step's precondition holds.

use plumbline_generators::schedules::{steps_with_preconditions, unmet_by_program, unmet_by_targets};
use plumbline_ir::{Module, Pass, Pipeline, schedule};

use super::reprint::outputs;
use super::{Judge, Judgement, Reason, Skip, Subject, Wrong, contained};
use crate::Result;

pub(super) fn waive(
    judge: &Judge<'_>,
    subjects: &[Subject],
    pipeline: &Pipeline,
    judgements: &mut [Judgement],
) -> Result<()> {
    let Some(last) = pipeline.passes.iter().position(Pass::runs_schedule) else { return Ok(()) };
    let waived = |why: String| Skip::new(Reason::MeaningNotCompared, why);
    let mut open = Vec::new();
    for (at, (subject, judgement)) in subjects.iter().zip(judgements.iter_mut()).enumerate() {
        if judgement.failures.iter().all(|failure| failure.wrong.is_none()) {
            continue;
        }
        match unmet_by_program(&subject.module) {
            Some(why) => judgement.waive(|_| Some(waived(why.clone()))),
            None => open.extend(steps_with_preconditions(&subject.module).into_iter().map(|step| (at, step))),
        }
    }
    if open.is_empty() {
        return Ok(());
    }
    // Only the compiler can tell which ops a step is given, and what the earlier steps have made of them.
    let stopped: Vec<Module> = open.iter().map(|&(at, step)| schedule::until(&subjects[at].module, step)).collect();
    let passes = pipeline.passes[..=last].to_vec().into();
    for ((at, step), payload) in open.into_iter().zip(outputs(&judge.until(None), &Vec::from_iter(&stopped), &passes)?)
    {
        let step = &schedule::steps(&subjects[at].module)[step];
        judgements[at].waive(|wrong: &Wrong| match &payload {
            Some(payload) => match contained(|| unmet_by_targets(step, payload, &wrong.entry, &wrong.input)) {
                Ok(unmet) => unmet.map(waived),
                Err(defect) => Some(defect),
            },
            None => Some(waived(format!("the precondition of {} could not be checked", step.name()))),
        });
    }
    Ok(())
}
