//! Finds the one pass that causes a failure.

use plumbline_generators::{is_stock_pass, looks_for, runs_code_of};
use plumbline_ir::{Module, Pass, Type};
use plumbline_reducer::Case;
use plumbline_reports::Kind;
use plumbline_targets::Lineage;

use super::Failing;
use super::confirm::{confirm, judge_again, subject_of};
use super::origin::has_own_ops;
use crate::Result;
use crate::judge::{Judge, Preserving, Route};

/// Cuts the pipeline short after the first pass that fails and, where that is enough, starts from that pass's input.
pub(super) fn first_bad_pass(judge: Judge<'_>, failing: Failing) -> Result<Failing> {
    if failing.failure.is_native() {
        return first_bad_step(judge.holding_every_pass(), failing);
    }
    let passes = &failing.case.pipeline.passes;
    let with = |module: &Module, passes: &[Pass]| Case {
        module: module.clone(),
        pipeline: passes.to_vec().into(),
        ..failing.case.clone()
    };
    // With no passes at all, a crash is the parser's or the verifier's.
    let may_need_no_pass =
        matches!(failing.failure.kind, Kind::Crash | Kind::AcceptsInvalid) && judge.target.info().kind.takes_passes();
    let (mut shortest, mut input) = (failing.clone(), failing.case.module.clone());
    for length in usize::from(!may_need_no_pass)..passes.len() {
        let case = with(&failing.case.module, &passes[..length]);
        let judgement = judge_again(judge, std::slice::from_ref(&case), &failing.failure)?.pop().unwrap_or_default();
        if let Some(failure) = judgement.failures.into_iter().find(|failure| failure.kind == failing.failure.kind) {
            shortest = Failing { case, failure };
            break;
        }
        input = judgement.output.unwrap_or(input);
    }
    match shortest.case.pipeline.passes.as_slice() {
        // Halfway through its lowering a kernel carries layouts, which the reducer cannot keep consistent.
        [_, .., last] if !input.has_kernel() => {
            Ok(confirm(judge, with(&input, std::slice::from_ref(last)), &shortest.failure)?.unwrap_or(shortest))
        }
        _ => Ok(shortest),
    }
}

/// The stage of a whole compiler from which on the case fails. None, if what that stage was given cannot be judged.
pub(super) fn first_bad_stage(judge: Judge<'_>, failing: &Failing) -> Result<Option<String>> {
    // Only the verifier has a part in the first two, and a hang would cost a time-out for each stage.
    if matches!(failing.failure.kind, Kind::AcceptsInvalid | Kind::RejectsValid | Kind::Hang)
        || judge.target.capabilities().stages.is_none()
    {
        return Ok(None);
    }
    let mut blamed = None;
    for (name, judgement) in judge.stages(&subject_of(judge, &failing.case)?)?.into_iter().rev() {
        if judgement.failures.iter().any(|failure| failing.failure.is_like(failure)) {
            blamed = Some(name);
        } else if failing.failure.kind == Kind::WrongResult && judgement.skip.is_some() {
            return Ok(None);
        } else {
            break;
        }
    }
    Ok(blamed)
}

/// Looks for the step of the native lowering at which the interpreter sees the program go wrong.
fn first_bad_step(judge: Judge<'_>, failing: Failing) -> Result<Failing> {
    let mut case = failing.case.clone();
    for pass in judge.target.runner().map(|runner| runner.lowering(&case.module)).unwrap_or_default().passes {
        // Each step costs a process. Passes on tensors go by types as well as by ops.
        let mut idle = true;
        case.module.walk(&mut |op| idle &= !looks_for(&pass, op.name()) && !op.types().any(Type::is_tensor));
        if idle {
            continue;
        }
        case.pipeline = vec![pass].into();
        let mut judgement = judge.alone(&subject_of(judge, &case)?, Route::Passes(&case.pipeline))?;
        if let Some(failure) = judgement.failures.pop() {
            return Ok(Failing { case, failure });
        }
        case.module = judgement.output.unwrap_or(case.module);
    }
    Ok(failing)
}

/// The same case under a pass whose code the blamed one runs, if that fails in the same way. A pass that the user
/// named keeps the blame, unless it is a project's own and the bug is one of upstream's.
pub(super) fn shared_code(judge: Judge<'_>, failing: &Failing) -> Result<Option<Failing>> {
    let Some(pass) = failing.pass() else { return Ok(None) };
    let may_be_upstream =
        judge.target.info().lineage == Lineage::Downstream && !is_stock_pass(&pass.name) && !has_own_ops(failing);
    if judge.preserving == Preserving::All && !may_be_upstream {
        return Ok(None);
    }
    for name in runs_code_of(pass) {
        let case = Case { pipeline: vec![Pass::new(name, "")].into(), ..failing.case.clone() };
        if judge.target.info().passes.contains_key(name)
            && let Some(failing) = confirm(judge, case, &failing.failure)?
        {
            return Ok(Some(failing));
        }
    }
    Ok(None)
}
