//! What a worker's reply says about Triton.

use std::sync::LazyLock;

use plumbline_ir::Module;
use plumbline_ir::dialects::triton::kernel::has_layouts;
use regex::Regex;

use super::spelling;
use crate::crash::Reason;
use crate::normalise::regex;
use crate::python::{Failure, Reply};
use crate::{Crash, Diagnostic, Goal, Outcome, normalise};

/// Triton says this with assertions and fatal errors as often as with diagnostics.
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)not (\w+ )?(implemented|supported)|unimplemented|unsupported|(not|n't) support|only\b.*\bsupport|\bNYI\b",
    )
});

/// The first error that Triton printed, or else its exception.
pub(super) fn sentence(message: &str) -> &str {
    let error = message.lines().find_map(|line| Some(line.split_once("error: ")?.1));
    error.or(message.lines().next()).unwrap_or_default().trim()
}

pub(super) fn outcome(reply: Reply, program: &Module, goal: Goal) -> Outcome {
    let done = |text: &str| match goal {
        Goal::Compile => plumbline_ir::parse(&spelling::read(text))
            .map_or_else(|error| Outcome::Unreadable(error.message), Outcome::Compiled),
        _ => Outcome::Accepted,
    };
    match reply.outcome(done, |failure| failed(failure, program)) {
        Outcome::Crash(crash) => crashed(crash),
        outcome => outcome,
    }
}

fn crashed(mut crash: Crash) -> Outcome {
    static ASSERTED_IN: LazyLock<Regex> = LazyLock::new(|| regex(r"([\w.]+):\d+: .*Assertion `"));
    static UNREACHABLE: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?m)^(.*)\nUNREACHABLE executed at \S*?([\w.]+):\d+"));
    // The worker has no stages. Without one, the blamed pass and the ops tell silent crashes apart.
    crash.frames.clear();
    if let (Reason::Said(words), Some(place)) = (&mut crash.reason, ASSERTED_IN.captures(&crash.log)) {
        *words = format!("{}: {words}", &place[1]);
    } else if let Some(said) = UNREACHABLE.captures(&crash.log) {
        crash.reason = Reason::Said(format!("{}: UNREACHABLE: {}", &said[2], normalise(&said[1])));
    }
    match &crash.reason {
        Reason::Said(words) if REFUSAL.is_match(words) => Outcome::Refused(words.as_str().into()),
        _ => Outcome::Crash(crash),
    }
}

fn failed(failure: &Failure, program: &Module) -> Outcome {
    static UNKNOWN: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"unregistered (operation|dialect)|custom op '.*' is unknown|unknown +(attribute|type) `")
    });
    static LAYOUT: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?i)layout|encoding|#ttg|#triton_gpu|memdesc|kWidth|unexpected key"));
    let words = sentence(&failure.message);
    if !failure.message.starts_with("Parse MLIR file failed") {
        // Lowering turns down layouts that it has no code for in these words.
        let is_refusal = REFUSAL.is_match(words) || (has_layouts(program) && words.contains("failed to legalize"));
        return match is_refusal {
            true => Outcome::Refused(words.into()),
            false => Outcome::InternalError(Diagnostic::quoting(normalise(words), &failure.message)),
        };
    }
    if UNKNOWN.is_match(words) {
        return Outcome::Lacks(words.to_owned());
    }
    // Each release has rules of its own about which layouts an op takes, and plumbline has only the general ones.
    let is_beyond_the_rules = (has_layouts(program) && LAYOUT.is_match(words)) || REFUSAL.is_match(words);
    if is_beyond_the_rules && plumbline_ir::verify(program).violations.is_empty() {
        Outcome::Refused(words.into())
    } else {
        Outcome::Rejected(words.into())
    }
}
