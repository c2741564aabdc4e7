//! Runs a finding's reproducer before it is stored, and picks a form of it that shows the bug.

use std::time::Duration;

use plumbline_reports::{Details, Kind, Reproduces};
use plumbline_targets::{Ending, run_reproducer};

use crate::Result;
use crate::judge::{Failure, Judge};
use crate::output::store::CASE;

/// A hang has been held to the full limit already. This is enough to see that its reproducer does not just end.
const HANG_TIME: Duration = Duration::from_secs(2);

/// Forms of a reproducer that are less pleasant to read, and closer to how plumbline ran the tool.
pub(super) fn exact_forms(usual: &Details, flags: &[String], generic: String, kind: Kind) -> Vec<Details> {
    let mut exact = usual.clone();
    exact.command.extend_from_slice(flags);
    exact.before = generic;
    if kind != Kind::InvalidOutput {
        return vec![exact];
    }
    // Some invalid attributes get past every verifier, and only the parser refuses them.
    let mut reread = exact.clone();
    reread.rereads = true;
    vec![exact, reread]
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

fn shows(judge: Judge<'_>, failure: &Failure, ending: &Ending) -> Result<Option<Reproduces>> {
    let shown = match (&failure.wrong, ending) {
        (Some(wrong), Ending::Succeeded(printed)) => match &wrong.compiled {
            Some(compiled) => reads_as(judge, printed, &compiled.to_string())?,
            // Each runtime prints values in its own way.
            None if wrong.output().is_some() => return Ok(Some(Reproduces::Runs)),
            None => false,
        },
        (Some(wrong), Ending::Failed | Ending::Crashed | Ending::Hung) => {
            wrong.compiled.is_none() && wrong.output().is_none()
        }
        (None, Ending::Succeeded(_)) => failure.kind == Kind::AcceptsInvalid,
        (None, Ending::Failed) => {
            matches!(failure.kind, Kind::RejectsValid | Kind::InvalidOutput | Kind::InternalError)
        }
        (None, Ending::Crashed) => failure.kind == Kind::Crash,
        (None, Ending::Hung) => failure.kind == Kind::Hang,
        (_, Ending::NotStarted) => false,
    };
    Ok(shown.then_some(Reproduces::Yes))
}

/// Whether the compiler printed the program that plumbline prints as `expected`.
fn reads_as(judge: Judge<'_>, printed: &[u8], expected: &str) -> Result<bool> {
    let Some(Ok(generic)) = judge.target.to_generic(printed)? else { return Ok(false) };
    Ok(plumbline_ir::parse(&generic).is_ok_and(|module| module.to_string() == expected))
}
