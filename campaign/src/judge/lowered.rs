//! Judges a program with unknown ops by its lowering: what a lowering makes of the passes' output must refine what it
//! makes of their input.

use std::collections::BTreeSet;

use plumbline_ir::adapters::{
    common_signature, narrow_function, unknown_dialects, with_hidden_constants, with_plain_functions,
};
use plumbline_ir::{Attr, Module, Pipeline, Type};

use super::domain::Domain;
use super::reprint::outputs;
use super::{Call, Claim, Judge, Judgement, Reason, Skip, Subject, contained, refinement, vote};
use crate::Result;

/// The inputs for a function in a search, and in a user's file or a reduction. The first are among the second.
const BRIEF_INPUTS: usize = 24;
const INPUTS: usize = 200;
/// One op may lower to a nest of loops.
const LEAST_STEPS: u64 = 300_000;

/// The pipelines that give unknown ops their meaning. The first is the reference, and the others must agree with it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Lowerings {
    pub pipelines: Vec<Pipeline>,
    /// The dialects that they take, if that is known.
    pub dialects: Option<BTreeSet<String>>,
}

/// How a wrong result was seen through a lowering.
#[derive(Clone, Debug)]
pub(crate) struct Lowered {
    pub lowerings: Lowerings,
    /// The lowered input and the lowered output.
    pub before: Module,
    pub after: Module,
    /// With several lowerings: what each gives.
    pub values: Vec<(Pipeline, String)>,
    /// The reference itself is the odd one out, so it takes the blame in place of the passes.
    pub reference_is_odd: bool,
    pub assumption: String,
}

impl From<Vec<Pipeline>> for Lowerings {
    fn from(pipelines: Vec<Pipeline>) -> Lowerings {
        Lowerings { pipelines, dialects: None }
    }
}

impl Lowerings {
    /// Whether the program has something to lower, and nothing that they are known to leave.
    pub fn may_take(&self, program: &Module) -> bool {
        if self.pipelines.is_empty() {
            return false;
        }
        let unknown = unknown_dialects(program);
        !unknown.is_empty() && self.dialects.as_ref().is_none_or(|dialects| unknown.is_subset(dialects))
    }
}

/// Each program, lowered. Its constants are hidden first where that works, or a lowering would run the very folders
/// that are under test.
pub(super) fn lower(judge: &Judge<'_>, programs: &[&Module], lowering: &Pipeline) -> Result<Vec<Option<Module>>> {
    // Most passes run on `func.func`, and few on a project's own function op.
    let programs: Vec<_> = programs.iter().map(|program| with_plain_functions(program)).collect();
    let programs: Vec<&Module> = programs.iter().map(AsRef::as_ref).collect();
    let hidden: Vec<Option<Module>> = programs.iter().map(|program| with_hidden_constants(program)).collect();
    let first: Vec<&Module> =
        hidden.iter().zip(&programs).map(|(hidden, plain)| hidden.as_ref().unwrap_or(plain)).collect();
    let mut lowered = outputs(judge, &first, lowering)?;
    let is_done = |lowered: &Option<Module>| lowered.as_ref().is_some_and(|it| unknown_dialects(it).is_empty());
    let again: Vec<usize> = (0..programs.len()).filter(|&at| hidden[at].is_some() && !is_done(&lowered[at])).collect();
    if !again.is_empty() {
        let plain: Vec<&Module> = again.iter().map(|&at| programs[at]).collect();
        again.into_iter().zip(outputs(judge, &plain, lowering)?).for_each(|(at, module)| lowered[at] = module);
    }
    Ok(lowered)
}

/// Whether the interpreter met an op or a type without a meaning, and a lowering could settle something.
fn needs_lowering(lowerings: &Lowerings, subject: &Subject, judgement: &Judgement) -> bool {
    let is_idle = judgement.output.is_none() && subject.calls.iter().all(|call| call.brief);
    !is_idle
        && judgement.failures.is_empty()
        && judgement.tallies.iter().any(|tally| tally.met_unsupported)
        && std::iter::once(&subject.module).chain(&judgement.output).any(|program| lowerings.may_take(program))
}

/// Judges again those of `judgements` that stopped at an unknown op.
pub(super) fn judge(
    judge: &Judge<'_>,
    subjects: &[Subject],
    pipeline: &Pipeline,
    judgements: &mut [Judgement],
) -> Result<()> {
    let Some((lowerings, lowering)) = judge.lowerings.and_then(|all| Some((all, all.pipelines.first()?))) else {
        return Ok(());
    };
    let mut open = Vec::new();
    for (subject, judgement) in subjects.iter().zip(judgements) {
        if !needs_lowering(lowerings, subject, judgement) {
            continue;
        }
        match Domain::of(&subject.module) {
            Some(domain) => open.push((subject, judgement, domain)),
            None => judgement.leave_out(Skip::new(Reason::MayBeUndefined, "a value may lie outside its dialect type")),
        }
    }
    let is_a_lowering = lowerings.pipelines.contains(pipeline);
    let sides = open.iter().map(|(subject, judgement, _)| match &judgement.output {
        Some(output) if !is_a_lowering => vec![&subject.module, output],
        _ => vec![&subject.module],
    });
    let programs: Vec<&Module> = sides.flatten().collect();
    if programs.is_empty() {
        return Ok(());
    }
    let mut lowered = lower(judge, &programs, lowering)?.into_iter();
    for (subject, judgement, domain) in open {
        let before = lowered.next().flatten();
        let after = match &judgement.output {
            None => before.clone(),
            Some(output) if is_a_lowering => Some(output.clone()),
            Some(_) => lowered.next().flatten(),
        };
        let Some((before, after)) = before.zip(after) else {
            judgement.leave_out(Skip::new(Reason::NotLowered, format!("`{lowering}` fails on it")));
            continue;
        };
        // The passes keep their allowances, such as for regrouped floats. A lowering has none.
        let passes = if is_a_lowering { &Pipeline::default() } else { pipeline };
        let Judgement { mut failures, skip, tallies, .. } =
            contained(|| compare(judge, subject, passes, &domain, &before, &after)).unwrap_or_else(Judgement::from);
        for failure in &mut failures {
            let Some(wrong) = &mut failure.wrong else { continue };
            let mut seen = Lowered {
                lowerings: lowerings.clone(),
                before: before.clone(),
                after: after.clone(),
                values: Vec::new(),
                reference_is_odd: false,
                assumption: domain.assumption(),
            };
            vote::among_lowerings(judge, &subject.module, pipeline, wrong, &mut seen)?;
            (wrong.compiled, wrong.lowered) = (judgement.output.clone(), Some(seen.into()));
        }
        judgement.was_lowered = skip.is_none();
        (judgement.failures, judgement.skip, judgement.tallies) = (failures, skip, tallies);
    }
    Ok(())
}

/// Gives a top-level function one signature in both modules, where two lowerings chose integers of different widths.
pub(super) fn align(before: &mut Module, after: &mut Module, name: &str) -> Option<()> {
    let common = common_signature(before.signature(name)?, after.signature(name)?)?;
    narrow_function(before, name, &common).and(narrow_function(after, name, &common))
}

/// An input that the user gave, as the type that the lowering chose for it.
pub(super) fn fitted(input: &Attr, parameter: &Type) -> Attr {
    match (input.as_int(), input.as_ints(), input.ty()) {
        (Some(value), ..) if parameter.is_scalar() && parameter.float().is_none() => {
            Attr::int(value.into(), parameter.clone())
        }
        (None, Some(values), Some(ty)) if ty.elem() != parameter.elem() && parameter.float().is_none() => {
            let wrap = |value: i64| plumbline_ir::int::wrap(value.into(), parameter.width().unwrap_or(64));
            Attr::dense(ty.with_elem(parameter.elem().clone()), values.into_iter().map(wrap).collect())
        }
        _ => input.clone(),
    }
}

fn compare(
    judge: &Judge<'_>,
    subject: &Subject,
    passes: &Pipeline,
    domain: &Domain,
    before: &Module,
    after: &Module,
) -> Judgement {
    let (mut before, mut after, mut calls) = (before.clone(), after.clone(), Vec::new());
    for call in &subject.calls {
        // Without a common signature, the comparison says that it changed.
        _ = align(&mut before, &mut after, &call.entry);
        let ((original, name), (lowered, _)) = (subject.module.scope_of(&call.entry), before.scope_of(&call.entry));
        let parameters = |module: &Module| module.signature(name).map(|it| it.inputs.clone()).unwrap_or_default();
        let mut inputs = call.inputs.clone();
        if call.is_given {
            let parameters = parameters(&lowered);
            for set in inputs.sets.iter_mut().filter(|set| set.len() == parameters.len()) {
                *set = set.iter().zip(&parameters).map(|(input, parameter)| fitted(input, parameter)).collect();
            }
        } else {
            let count = if call.brief { BRIEF_INPUTS } else { INPUTS };
            inputs = domain.inputs(&lowered, name, &parameters(&original), count);
        }
        let was_a_value = |&at: &usize| parameters(&original).get(at).is_none_or(|ty| !ty.is_memref());
        let scratch = (0..parameters(&lowered).len()).filter(was_a_value).collect();
        calls.push(Call { inputs, scratch, ..Call::new(&call.entry, Vec::new()) });
    }
    let judge = Judge { step_limit: judge.step_limit.max(LEAST_STEPS), ..judge.holding_every_pass() };
    refinement::judge(&judge, &Subject { module: before, claim: Claim::Unknown, calls }, passes, after)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use plumbline_targets::{Batch, Info, Outcome, Reproducer, Target, TargetError};

    use super::*;
    use crate::judge::{Preserving, Route};

    fn sum(first_op: &str, [second, third]: [&str; 2]) -> Module {
        let text = format!(
            r#"func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {{
              %x = "{first_op}"(%a) : (f32) -> f32
              %s = arith.addf %x, {second} : f32  %t = arith.addf %s, {third} : f32  return %t : f32 }}"#
        );
        plumbline_ir::parse(&text).unwrap()
    }

    /// `--balance` adds in another order, and `--lower` gives `toy.minus` its meaning.
    struct Toy(Info);

    impl Target for Toy {
        fn info(&self) -> &Info {
            &self.0
        }

        fn compile(&self, batch: &Batch<'_>) -> std::result::Result<Vec<Outcome>, TargetError> {
            let output = |program: &&Module| match batch.pipeline.to_string().as_str() {
                "--balance" => sum("toy.minus", ["%c", "%b"]),
                _ => plumbline_ir::parse(&program.to_string().replace("toy.minus", "arith.negf")).unwrap(),
            };
            Ok(batch.programs.iter().map(output).map(Outcome::Compiled).collect())
        }

        fn reproducer(&self, _: &Module, _: &Pipeline) -> std::result::Result<Reproducer, TargetError> {
            Ok(Reproducer::default())
        }
    }

    #[test]
    fn a_pass_that_may_regroup_floats_may_do_so_behind_a_lowering() {
        let (target, lowerings) = (Toy(Info::default()), Lowerings::from(vec!["--lower".parse().unwrap()]));
        let subject = Subject::learned(sum("toy.minus", ["%b", "%c"]), 0);
        let outcome = |is_lenient| {
            let judge = Judge { is_lenient, ..Judge::new(&target, Preserving::Presumed, Duration::from_secs(1)) };
            let route = Route::Passes(&"--balance".parse().unwrap());
            let judgement = judge.through(&lowerings).all(std::slice::from_ref(&subject), route).unwrap().remove(0);
            (judgement.was_lowered, judgement.failures.len())
        };
        assert_eq!([false, true].map(outcome), [(true, 1), (true, 0)]);
    }
}
