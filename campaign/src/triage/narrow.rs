//! Narrows a failure down to one step of a transform schedule, or to one pass of a pipeline that is dear to judge.

use plumbline_ir::{Module, Pass, schedule};
use plumbline_reducer::Case;
use plumbline_reports::Kind;

use super::Failing;
use super::confirm::{confirm, judge_again};
use crate::Result;
use crate::judge::{Judge, reprint};

/// From this many interpreter steps on, it pays to halve a pipeline and not to try each of its prefixes.
pub(super) const MANY_STEPS: u64 = 200_000;

/// Cuts the schedule short after the first step that fails and, where that is enough, starts from that step's input.
pub(super) fn first_bad_step(judge: Judge<'_>, failing: Failing) -> Result<Failing> {
    let count = schedule::steps(&failing.case.module).len();
    // Two are a step and the op that finds its target.
    if count <= 2 || !failing.pass().is_some_and(Pass::runs_schedule) || failing.failure.kind == Kind::Hang {
        return Ok(failing);
    }
    let with = |module: Module| Case { module, ..failing.case.clone() };
    let cases: Vec<Case> = (1..count).map(|length| with(schedule::cut(&failing.case.module, length))).collect();
    let judgements = judge_again(judge, &cases, &failing.failure)?;
    let fails = judgements.iter().position(|it| it.failures.iter().any(|failure| failing.failure.is_like(failure)));
    let shortest = match fails {
        Some(position) => confirm(judge, cases[position].clone(), &failing.failure)?.unwrap_or(failing),
        None => failing,
    };
    let (case, steps) = (&shortest.case, schedule::steps(&shortest.case.module));
    let input = reprint::outputs(&judge, &[&schedule::until(&case.module, steps.len() - 1)], &case.pipeline)?.pop();
    let alone = input.flatten().and_then(|input| schedule::with_step(schedule::payload(&input), steps.last()?));
    let (Some(module), Some(pass)) = (alone, shortest.pass()) else { return Ok(shortest) };
    let case = Case { module, pipeline: vec![pass.clone()].into(), ..case.clone() };
    Ok(confirm(judge, case, &shortest.failure)?.unwrap_or(shortest))
}

/// For a wrong result of a large program: the passes from the last stage that is right to the first that is wrong.
pub(super) fn bisect(judge: Judge<'_>, failing: Failing) -> Result<Failing> {
    if failing.failure.wrong.as_ref().is_none_or(|wrong| wrong.expected.steps < MANY_STEPS || wrong.lowered.is_some()) {
        return Ok(failing);
    }
    let (whole, passes) = (failing.case.clone(), failing.case.pipeline.passes.clone());
    let (mut good, mut input, mut shortest) = (0, whole.module.clone(), failing);
    // The lengths that may yet be tried. A stage that cannot be judged only drops out.
    let mut open: Vec<usize> = (1..passes.len()).collect();
    while let Some(&length) = open.get(open.len() / 2) {
        let case = Case { pipeline: passes[..length].to_vec().into(), ..whole.clone() };
        let judgement = judge_again(judge, std::slice::from_ref(&case), &shortest.failure)?.pop().unwrap_or_default();
        match judgement.failures.into_iter().find(|failure| failure.wrong.is_some()) {
            Some(failure) => {
                shortest = Failing { case, failure };
                open.retain(|&other| other < length);
            }
            None if judgement.skip.is_some() => open.retain(|&other| other != length),
            None => {
                (good, input) = (length, judgement.output.unwrap_or_else(|| whole.module.clone()));
                open.retain(|&other| other > length);
            }
        }
    }
    // A kernel's passes run only from the start of their pipeline.
    if good == 0 || input.has_kernel() {
        return Ok(shortest);
    }
    let case = Case { module: input, pipeline: shortest.case.pipeline.passes[good..].to_vec().into(), ..whole };
    Ok(confirm(judge, case, &shortest.failure)?.unwrap_or(shortest))
}
