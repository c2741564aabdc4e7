//! Whether valid IR survives being printed and read again by the compiler itself.

use plumbline_ir::{Attr, Module, Op, Pipeline};
use plumbline_reports::Kind;
use plumbline_targets::{Diagnostic, Goal, Outcome};
use rustc_hash::FxHashSet;

use super::{Claim, Failure, Judge, Judgement, Subject, outcome, reprint};
use crate::Result;

/// A program that did not come back from its own text or bytecode.
#[derive(Clone, Debug)]
pub(crate) struct RoundTrip {
    pub program: Module,
    /// It was read again, but as another program.
    pub differs: bool,
}

fn ops(module: &Module) -> Vec<&Op> {
    let mut ops = Vec::new();
    module.walk(&mut |op| ops.push(op));
    ops
}

/// Whether an attribute came back with another value. Its spelling, its type and its container are the parser's choice.
fn is_changed(printed: &Attr, read: &Attr) -> bool {
    let squeezed = |attr: &Attr| attr.to_string().split_whitespace().collect::<String>();
    match (printed.bits(), read.bits()) {
        (Some(printed), Some(read)) => printed != read,
        // A list with an entry for each operand or result comes back with that many, whatever a verifier let through.
        _ if printed.as_array().map(<[Attr]>::len) != read.as_array().map(<[Attr]>::len) => false,
        _ => printed != read && squeezed(printed) != squeezed(read),
    }
}

/// How an op came back changed. An attribute that only one side has may be a default, which is not printed.
fn op_difference(printed: &Op, read: &Op) -> Option<String> {
    // Syntax that names operands inside an expression drops those that are unused or repeated, and renumbers the rest.
    if printed.operands.len() != read.operands.len() {
        return None;
    }
    if !printed.types().eq(read.types()) {
        return Some(format!("'{}' op has other types when its custom syntax is read back", printed.name()));
    }
    let differs =
        |name: &&str| printed.attr(name).zip(read.attr(name)).is_some_and(|(one, other)| is_changed(one, other));
    let name = printed.all_attrs().map(|(name, _)| name).find(differs)?;
    Some(format!("'{}' op has another `{name}` when its custom syntax is read back", printed.name()))
}

/// The declared ops right inside unknown ones. They keep their own syntax, so one that comes back changed was in a body
/// that is not printed, and that the parser builds from the op's name.
fn in_unknown_bodies(ops: &[&Op]) -> FxHashSet<*const Op> {
    let unknown = ops.iter().filter(|op| op.kind().is_none() && !op.is_function());
    let inner = unknown.flat_map(|op| op.blocks()).flat_map(|block| &block.ops);
    inner.filter(|op| op.kind().is_some()).map(std::ptr::from_ref).collect()
}

/// The first thing that came back changed.
fn difference(printed: &Module, read: &Module) -> Option<String> {
    let (printed, read) = (ops(printed), ops(read));
    // A parser may add what the syntax leaves out, such as a terminator.
    if !printed.iter().map(|op| op.name()).eq(read.iter().map(|op| op.name())) {
        return None;
    }
    let implied = in_unknown_bodies(&printed);
    let pairs = printed.into_iter().zip(read);
    pairs
        .filter(|(op, _)| !implied.contains(&std::ptr::from_ref(*op)))
        .find_map(|(printed, read)| op_difference(printed, read))
}

/// How each program came back changed. The compiler may spell an attribute or a type in another way than the program
/// does, so what counts is a difference from its own generic form.
fn differences(judge: &Judge<'_>, programs: &[&Module], outcomes: &[Outcome]) -> Result<Vec<Option<String>>> {
    let mut suspects = Vec::new();
    for (at, outcome) in outcomes.iter().enumerate() {
        if let Outcome::Compiled(read) = outcome
            && difference(programs[at], read).is_some()
        {
            suspects.push((at, read));
        }
    }
    let mut differences = vec![None; programs.len()];
    if !suspects.is_empty() {
        let originals: Vec<&Module> = suspects.iter().map(|&(at, _)| programs[at]).collect();
        for ((at, read), generic) in
            suspects.into_iter().zip(reprint::outputs(judge, &originals, &Pipeline::default())?)
        {
            differences[at] = generic.and_then(|generic| difference(&generic, read));
        }
    }
    Ok(differences)
}

/// One judgement for each program, which the compiler's verifier is taken to accept.
pub(super) fn judge(judge: &Judge<'_>, programs: &[&Module]) -> Result<Vec<Judgement>> {
    let Some(syntax) = judge.target.capabilities().round_trip else {
        return Ok(vec![Judgement::default(); programs.len()]);
    };
    let none = Pipeline::default();
    let outcomes = syntax.round_trip(&judge.batch(programs, &none, Goal::Verify))?;
    let differences = differences(judge, programs, &outcomes)?;
    let judgement = |((&program, outcome), difference): ((&&Module, Outcome), Option<String>)| {
        let differs = difference.is_some();
        let mut judgement = match (outcome, difference) {
            (_, Some(what)) => Failure::reported(Kind::InvalidOutput, Diagnostic::from(what)).into(),
            (Outcome::Compiled(_), None) => Judgement::default(),
            (other, None) => outcome::judge(judge, &Subject::uncalled(program.clone(), Claim::Learned), &none, other),
        };
        for failure in &mut judgement.failures {
            failure.round_trip = Some(Box::new(RoundTrip { program: program.clone(), differs }));
        }
        judgement
    };
    Ok(programs.iter().zip(outcomes).zip(differences).map(judgement).collect())
}

/// Adds the failure of each program's round trip: that of the passes' output, or of the input where they changed nothing.
pub(super) fn add(
    judge: &Judge<'_>,
    subjects: &[Subject],
    pipeline: &Pipeline,
    judgements: &mut [Judgement],
) -> Result<()> {
    let is_due = |&at: &usize| {
        let (claim, Judgement { failures, skip, output, .. }) = (&subjects[at].claim, &judgements[at]);
        let is_valid =
            !matches!(claim, Claim::Breaks(_)) && skip.as_ref().is_none_or(|skip| skip.reason.is_about_results());
        // A search has a program make the trip once as it is, and again only where a pass has made other ops of it.
        let has_new_ops = |output: &Module| !output.op_names().is_subset(&subjects[at].module.op_names());
        let is_new = || pipeline.is_empty() || output.as_ref().is_some_and(has_new_ops);
        (judge.round_trips_all || (matches!(claim, Claim::Learned) && is_new())) && is_valid && failures.is_empty()
    };
    let due: Vec<usize> = (0..subjects.len()).filter(is_due).collect();
    if due.is_empty() {
        return Ok(());
    }
    let programs: Vec<&Module> =
        due.iter().map(|&at| judgements[at].output.as_ref().unwrap_or(&subjects[at].module)).collect();
    for (at, trip) in due.into_iter().zip(self::judge(judge, &programs)?) {
        if !trip.failures.is_empty() {
            (judgements[at].failures, judgements[at].skip) = (trip.failures, None);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differs(printed: &str, read: &str) -> bool {
        let parse =
            |op: &str| plumbline_ir::parse(&format!("func.func @f(%x: i8, %y: i16) {{ {op}  return }}")).unwrap();
        difference(&parse(printed), &parse(read)).is_some()
    }

    #[test]
    fn a_body_that_the_parser_builds_is_no_difference() {
        let constant = |value: u8| format!("%c = arith.constant {value} : i8");
        let inside =
            |value| format!(r#""dsp.noise"() ({{ {} "dsp.yield"(%c) : (i8) -> () }}) : () -> ()"#, constant(value));
        assert!(differs(&constant(0), &constant(7)) && !differs(&inside(0), &inside(7)));
    }

    #[test]
    fn only_another_value_or_type_is_a_difference() {
        let with = |value: &str| format!(r#""dsp.tap"() {{gain = {value}}} : () -> ()"#);
        assert!(differs(&with("5 : i32"), &with("4 : i32")) && differs(&with("#dsp.at<(a)>"), &with("#dsp.at<(b)>")));
        assert!(
            !differs(&with("5 : i32"), &with("5 : ui4")) && !differs(&with("#dsp.at<( a )>"), &with("#dsp.at<(a)>"))
        );
        assert!(differs(r#""dsp.tap"(%x) : (i8) -> ()"#, r#""dsp.tap"(%y) : (i16) -> ()"#));
        assert!(!differs(r#""dsp.tap"(%x, %x) : (i8, i8) -> ()"#, r#""dsp.tap"(%x) : (i8) -> ()"#));
    }
}
