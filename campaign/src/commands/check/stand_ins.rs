//! Judges a copy in the place of a function that is too large, or that reads empty tensors.

use std::collections::BTreeSet;

use plumbline_generators::stand_ins::{initialised, smaller};
use plumbline_ir::{Module, Op, Pipeline, signature};

use super::account::is_interpretable;
use super::verdicts::{Case, function_at};
use crate::Result;
use crate::judge::{Detour, Judge, Judgement, Reason, Route, Skip, Subject, Tally, contained};
use crate::triage::Failing;

/// The names of the ops in a function that compute something.
fn op_names<'m>(module: &'m Module, path: &str) -> BTreeSet<&'m str> {
    let mut names = BTreeSet::new();
    if let Some(function) = function_at(module, path) {
        function.walk(&mut |op| names.extend(op.constant().is_none().then(|| op.name())));
    }
    names
}

/// Whether the copy's output has each kind of op that the passes brought into the function itself.
fn is_treated_alike(own: (&Subject, &Judgement), copy: (&Subject, &Judgement), path: &str) -> bool {
    let [own_after, copy_after] =
        [own, copy].map(|(subject, judgement)| op_names(judgement.output.as_ref().unwrap_or(&subject.module), path));
    own_after.difference(&op_names(&own.0.module, path)).all(|name| copy_after.contains(name))
}

/// Whether an op has a setting in an unknown dialect. Such a one is often made for the op's sizes.
fn is_configured(function: &Op) -> bool {
    let is_foreign = |attr: &plumbline_ir::Attr| {
        let text = attr.to_string();
        text.split('#')
            .skip(1)
            .any(|name| plumbline_ir::Dialect::named(name.split(['.', '<']).next().unwrap_or(name)).is_none())
    };
    let mut found = false;
    function.walk(&mut |op| found |= op.constant().is_none() && op.all_attrs().any(|(_, attr)| is_foreign(attr)));
    found
}

/// A reason not to report a wrong result of a test's function whose sizes plumbline chose.
pub(super) fn may_assume_sizes(program: &Module, entry: &str) -> Option<Skip> {
    let function = function_at(program, entry)?;
    let is_open = signature(function)?.inputs.iter().any(|ty| ty.shaped().is_some() && ty.element_count().is_none());
    let why = "its settings may be made for other sizes than those on which its results differ";
    (is_open && is_configured(function)).then(|| Skip::new(Reason::MeaningNotCompared, why))
}

fn copy_for(program: &Module, tally: &Tally) -> Option<(Module, Detour)> {
    let (entry, reason) = (&tally.entry, tally.skip.as_ref()?.reason);
    let is_worth_it = tally.judged == 0 && matches!(reason, Reason::InterpreterLimit | Reason::Stopped(_));
    if !is_worth_it || !is_interpretable(function_at(program, entry)?) {
        return None;
    }
    if !tally.is_too_large() {
        return Some((initialised(program, entry)?, Detour::Initialised));
    }
    let copy = smaller(program, entry)?;
    Some((initialised(&copy, entry).unwrap_or(copy), Detour::Smaller))
}

/// A copy stands in for its function if the passes bring the same ops into both. Gives the wrong results of each case's
/// copies.
pub(super) fn judge(judge: Judge<'_>, pipeline: &Pipeline, cases: &mut [Case<'_>]) -> Result<Vec<Vec<Failing>>> {
    let (mut owners, mut copies) = (Vec::new(), Vec::new());
    for (_, subject, judgement) in cases.iter_mut() {
        // Its size is not what stands in the way.
        let is_unknown = |tally: &Tally| !function_at(&subject.module, &tally.entry).is_some_and(is_interpretable);
        for tally in judgement.tallies.iter_mut().filter(|tally| tally.is_too_large() && is_unknown(tally)) {
            tally.skip = Some(Skip::new(Reason::Unsupported, "it is large, and has an unknown op or type"));
        }
    }
    for (position, (unit, subject, judgement)) in cases.iter().enumerate() {
        for (tally, call) in judgement.tallies.iter().zip(&subject.calls) {
            if !call.is_given
                && let Ok(Some((copy, detour))) = contained(|| copy_for(&subject.module, tally))
            {
                owners.push((position, call.entry.clone(), detour));
                copies.push(unit.task.subject_like(copy, &call.entry)?);
            }
        }
    }
    let (mut failings, route) = (vec![Vec::new(); cases.len()], Route::Passes(pipeline));
    for (((position, entry, detour), copy), mut of_copy) in
        owners.into_iter().zip(&copies).zip(judge.all(&copies, route)?)
    {
        if copies.len() > 1 && of_copy.failures.iter().any(|failure| failure.wrong.is_some()) {
            of_copy = judge.alone(copy, route)?;
        }
        let (_, subject, judgement) = &mut cases[position];
        let is_alike = is_treated_alike((subject, judgement), (copy, &of_copy), &entry);
        let tally = judgement.tallies.iter_mut().find(|tally| tally.entry == entry);
        let Some((tally, stand_in)) = tally.zip(of_copy.tallies.pop()) else { continue };
        if stand_in.failed && detour == Detour::Smaller && copy.module.ops.iter().any(is_configured) {
            let why = "it is too large, and its settings may not suit a smaller copy, whose results differ";
            tally.skip = Some(Skip::new(Reason::InterpreterLimit, why));
        } else if stand_in.failed || (stand_in.is_judged() && is_alike) {
            (*tally, judgement.skip) = (Tally { detour: Some(detour), ..stand_in }, None);
            let wrong = of_copy.failures.into_iter().filter(|failure| failure.wrong.is_some());
            failings[position].extend(wrong.map(|failure| Failing::new(&copy.module, pipeline, failure)));
        } else if !stand_in.is_judged() {
            tally.skip = stand_in.skip.or(tally.skip.take());
        } else if detour == Detour::Smaller {
            tally.skip =
                Some(Skip::new(Reason::InterpreterLimit, "it is too large, and the passes do less to a smaller copy"));
        }
    }
    Ok(failings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_foreign_setting_beside_an_open_size_may_assume_sizes() {
        let may_assume = |(size, attrs): (&str, &str)| {
            let ty = format!("tensor<{size}xi8>");
            let body = format!("%y = \"arith.addi\"(%x, %x) {attrs} : ({ty}, {ty}) -> {ty}");
            let text = format!("func.func @f(%x: {ty}) -> {ty} {{ {body}  return %y : {ty} }}");
            may_assume_sizes(&plumbline_ir::parse(&text).unwrap(), "f").is_some()
        };
        let setting = "{lanes = #my.config<4>}";
        assert_eq!([("?", setting), ("4", setting), ("?", "{lanes = 4}")].map(may_assume), [true, false, false]);
    }
}
