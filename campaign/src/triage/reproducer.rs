//! Runs a finding's reproducer before it is stored, and picks a form of it that shows the bug.

use std::time::Duration;

use plumbline_ir::{Module, Pipeline};
use plumbline_reports::{Details, Kind, Reproduces};
use plumbline_targets::{OptTool, Reproduced, run_reproducer};

use crate::Result;
use crate::judge::{Failure, Judge};
use crate::output::store::CASE;

/// A hang has been held to the full limit already. This is enough to see that its reproducer does not just end.
const HANG_TIME: Duration = Duration::from_secs(1);

/// How often a crash is tried in a fresh process, before a compiler is cleared of it.
const FRESH_RUNS: usize = 6;

/// A stray read crashes only under some layouts of memory, and the judge's runs may all be forks with the same one.
pub(crate) fn crashes_afresh(judge: Judge<'_>, module: &Module, pipeline: &Pipeline) -> Result<bool> {
    let command = plumbline_reports::command_line(&judge.target.reproducer(module, pipeline)?.command);
    let (files, cancel) = ([(CASE.to_owned(), judge.target.print(module)?)], &judge.target.info().settings.cancel);
    for _ in 0..FRESH_RUNS {
        if let Reproduced::Crashed = run_reproducer(&command, &files, judge.timeout, cancel)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Forms of a reproducer that are less pleasant to read, and closer to how plumbline ran the tool.
pub(super) fn exact_forms(usual: &Details, opt: &OptTool, generic: String, failure: &Failure) -> Vec<Details> {
    if let Some(round_trip) = &failure.round_trip {
        let form = |flags: &[String], rereads: bool| {
            let mut form = usual.clone();
            form.command.extend_from_slice(flags);
            (form.before, form.rereads, form.compares) = (generic.clone(), rereads, round_trip.differs);
            form
        };
        return vec![form(&[], true), form(&opt.custom_flags, true), form(&opt.round_trip_flags, false)];
    }
    let mut exact = usual.clone();
    exact.command.extend_from_slice(&opt.exact_flags);
    exact.before = generic;
    let mut forms = vec![exact.clone()];
    if failure.kind == Kind::InvalidOutput {
        // Some invalid attributes get past every verifier, and only the parser refuses them.
        let mut reread = exact.clone();
        reread.rereads = true;
        forms.push(reread);
    }
    for mut form in [usual.clone(), exact] {
        form.environment = opt.exact_environment.clone();
        forms.push(form);
    }
    forms
}

/// The first form that shows the failure, or else the usual one, marked as not doing so. `files` stand beside the case.
pub(super) fn working_reproducer(
    judge: Judge<'_>,
    failure: &Failure,
    mut usual: Details,
    others: Vec<Details>,
    files: &[(String, String)],
) -> Result<Details> {
    let timeout = if failure.kind == Kind::Hang { judge.timeout.min(HANG_TIME) } else { judge.timeout };
    for mut form in std::iter::once(usual.clone()).chain(others) {
        let files = [files, &[(CASE.to_owned(), form.before.clone())]].concat();
        let ending = run_reproducer(&form.command_line(), &files, timeout, &judge.target.info().settings.cancel)?;
        form.reproduces = shows(judge, failure, &ending)?;
        if form.reproduces.is_some() {
            return Ok(form);
        }
    }
    usual.reproduces = Some(Reproduces::No);
    Ok(usual)
}

fn shows(judge: Judge<'_>, failure: &Failure, ending: &Reproduced) -> Result<Option<Reproduces>> {
    let shown = match (&failure.wrong, ending) {
        (Some(wrong), Reproduced::Succeeded(printed)) => match &wrong.compiled {
            Some(compiled) => reads_as(judge, printed, &compiled.to_string())?,
            // Each runtime prints values in its own way.
            None if wrong.output().is_some() => return Ok(Some(Reproduces::Runs)),
            None => false,
        },
        (Some(wrong), Reproduced::WrongValue) => wrong.compiled.is_none(),
        (Some(wrong), Reproduced::Failed | Reproduced::Crashed | Reproduced::Hung) => {
            wrong.compiled.is_none() && wrong.output().is_none()
        }
        (None, Reproduced::Succeeded(_)) => failure.kind == Kind::AcceptsInvalid,
        (None, Reproduced::Failed) => {
            matches!(failure.kind, Kind::RejectsValid | Kind::InvalidOutput | Kind::InternalError)
        }
        // From a compiler, a wrong value's status is a crash like any other unusual one. And the tool's own test of round
        // trips may die on the text that its parser refuses.
        (None, Reproduced::Crashed | Reproduced::WrongValue) => {
            failure.kind == Kind::Crash || failure.round_trip.is_some()
        }
        (None, Reproduced::Hung) => failure.kind == Kind::Hang,
        (_, Reproduced::NotStarted) => false,
    };
    Ok(shown.then_some(Reproduces::Yes))
}

/// Whether the compiler printed the program that plumbline prints as `expected`.
fn reads_as(judge: Judge<'_>, printed: &[u8], expected: &str) -> Result<bool> {
    let Some(syntax) = judge.target.syntax() else { return Ok(false) };
    let Ok(generic) = syntax.to_generic(printed)? else { return Ok(false) };
    Ok(plumbline_ir::parse(&generic).is_ok_and(|module| module.to_string() == expected))
}
