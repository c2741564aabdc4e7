//! What a worker's reply, or a compiler's complaint, says about the compiler.

use std::sync::LazyLock;

use plumbline_ir::parse_attr;
use regex::Regex;

use super::bundle::Attempt;
use crate::crash::{Ending, Frame, Reason};
use crate::mlir::lacks;
use crate::mlir::tool::errors;
use crate::normalise::{Source, regex};
use crate::python::{Failure, Reply};
use crate::{Diagnostic, Execution, Outcome};

const SIGFPE: i32 = 8;

/// The sentence that says what went wrong, without the wrappers and locations around it.
pub(super) fn core(message: &str) -> &str {
    static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r"^(\s|Unable to parse module assembly:|Failure while executing pass pipeline:?|Verification failed:",
            r#"|(INTERNAL|INVALID_ARGUMENT|UNKNOWN|FAILED_PRECONDITION):|error:|unknown:|<unknown>:0:|"?-"?:\d+:\d+:)*"#,
        ))
    });
    message[WRAPPER.find(message).map_or(0, |wrapper| wrapper.end())..].lines().next().unwrap_or_default().trim()
}

fn is_refusal(message: &str) -> bool {
    static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r"(?i)not (\w+ )?(implemented|supported)|unimplemented|unsupported|(not|n't) support|only\b.*\b(support|implement)",
            r"|support\w* only|RESOURCE_EXHAUSTED|\bNYI\b",
            // How a compiler built on MLIR says that it has no lowering for an op.
            r"|failed to legalize|illegal operations still remain|can't be translated|cannot be translated",
            // From `tosa-validate`, which IREE runs first.
            r"|op illegal: |not profile-aligned|failed level check",
        ))
    });
    REFUSAL.is_match(message)
}

/// A refusal, or else an internal error. Its first line names the cause, and the compiler's own words follow.
fn complaint(core: &str, said: &str) -> Outcome {
    // Some messages go on to print the op, or its types.
    static PARTICULARS: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(: %| in %?\S+ = |[:,]? \(?(pred|[su]\d+|b?f\d+)\[).*"));
    let message = Source::Package.normalise(&PARTICULARS.replace(core, ""));
    if is_refusal(core) {
        return Outcome::Refused(message.into());
    }
    Outcome::InternalError(Diagnostic::quoting(message, said))
}

pub(super) fn of_bindings(failure: &Failure) -> Outcome {
    let core = core(&failure.message).to_owned();
    match failure.stage.as_str() {
        "parse" if lacks(&core) => Outcome::Lacks(core),
        "parse" => Outcome::Rejected(core.into()),
        "verify" => Outcome::InvalidOutput(core.into()),
        _ => Outcome::Refused(core.into()),
    }
}

/// From StableHLO's interpreter, which prints one result a line, and aborts on what it lacks.
pub(super) fn of_interpreter(reply: Reply, inputs: usize) -> Execution {
    match reply {
        Reply::Done(text) => match text.lines().map(parse_attr).collect::<Result<Vec<_>, _>>() {
            Ok(values) if values.is_empty() => Execution::Returned(vec![Vec::new(); inputs]),
            Ok(values) => {
                Execution::Returned(values.chunks(values.len().div_ceil(inputs)).map(<[_]>::to_vec).collect())
            }
            Err(error) => Execution::Unavailable(format!("its results cannot be read: {}", error.message)),
        },
        Reply::Failed(failure) => Execution::Unavailable(core(&failure.message).to_owned()),
        Reply::Crash(crash) if is_refusal(&crash.signature()) => Execution::Unavailable(crash.signature()),
        // The specification leaves it to the implementation.
        Reply::Crash(crash) if crash.reason == Reason::Ended(Ending::Signal(SIGFPE)) => {
            Execution::Unavailable("it traps on an integer division by zero".to_owned())
        }
        Reply::Crash(crash) => Execution::Died(crash.signature()),
        Reply::Hang(limit) => Execution::Died(limit),
        Reply::NotRun => Execution::NotRun,
    }
}

/// From a worker that runs code, and may have compiled it too.
pub(super) fn of_runtime(reply: Reply) -> Attempt {
    static LINE: LazyLock<Regex> = LazyLock::new(|| regex(r#"-"?:(\d+):\d+"#));
    let failed = |outcome| Attempt::Failed(Execution::Failed(outcome), None);
    match reply {
        Reply::Done(text) => match serde_json::from_str(&text) {
            Ok(rounds) => Attempt::Ran(rounds),
            Err(error) => Attempt::Failed(Execution::Unavailable(format!("its results cannot be read: {error}")), None),
        },
        Reply::Failed(Failure { stage, message, .. }) => {
            let line = LINE.captures(&message).and_then(|line| line[1].parse().ok());
            let execution = match core(&message) {
                core if stage == "run" && !is_refusal(core) => Execution::Died(core.to_owned()),
                core if lacks(core) => Execution::Failed(Outcome::Lacks(core.to_owned())),
                core => Execution::Failed(complaint(core, &message)),
            };
            Attempt::Failed(execution, line)
        }
        Reply::Crash(crash) if crash.frames == [Frame::Stage("run".to_owned())] => {
            Attempt::Failed(Execution::Died(crash.signature()), None)
        }
        Reply::Crash(crash) => failed(Outcome::Crash(crash)),
        Reply::Hang(limit) => failed(Outcome::Hang(limit)),
        Reply::NotRun => Attempt::Failed(Execution::NotRun, None),
    }
}

/// From what `iree-compile` printed as it failed. Also gives the line that it points at.
pub(super) fn of_iree(stderr: &str) -> (Outcome, Option<usize>) {
    let (line, first) = errors(stderr).next().unwrap_or((None, stderr.lines().next().unwrap_or("it gave no reason")));
    let outcome = if lacks(first) { Outcome::Lacks(first.to_owned()) } else { complaint(first, stderr) };
    (outcome, line.or_else(|| errors(stderr).find_map(|(line, _)| line)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_cause_has_one_first_line_whatever_the_types_and_the_op() {
        let first_line = |core| match complaint(core, "") {
            Outcome::InternalError(diagnostic) => Some(diagnostic.message),
            _ => None,
        };
        assert_eq!(first_line("shapes differ: s64[] vs u8[]").as_deref(), Some("shapes differ"));
        assert_eq!(first_line("bad operand in %reduce.4 = f64[] reduce(%a.1)").as_deref(), Some("bad operand"));
        assert_eq!(first_line("NYI variadic operands"), None);
    }
}
