//! Puts a judgement into the lines that `check` prints.

use plumbline_ir::Pipeline;
use plumbline_targets::one_line;

use crate::judge::{Claim, Detour, Judgement, Subject, Tally};

fn describe_call(tally: &Tally) -> String {
    let entry = one_line(&tally.entry, 80);
    if let (0, Some(skip)) = (tally.tried, &tally.skip) {
        return format!("@{entry}: not judged; {}", skip.detail);
    }
    let count = format!("{} input{}", tally.tried, if tally.tried == 1 { "" } else { "s" });
    let extent = if tally.exhaustive { "all that there are" } else { "not all that there are" };
    let skipped = tally
        .skip
        .as_ref()
        .map(|skip| format!("; {} skipped ({})", tally.tried - tally.judged, skip.detail))
        .unwrap_or_default();
    let verdict = match tally.judged {
        _ if tally.failed => "wrong result",
        0 => "not judged",
        _ if tally.is_judged() => "same results",
        _ => "judged only in part",
    };
    let how = match tally.detour {
        Some(Detour::Native) => " in native code",
        Some(Detour::Smaller) => " at smaller sizes",
        Some(Detour::Initialised) => " with its empty tensors filled",
        None => "",
    };
    format!("@{entry}: {verdict}{how}; tried {count}, {extent}{skipped}")
}

/// `ran` says that the program was run as machine code.
pub(super) fn describe(subject: &Subject, pipeline: &Pipeline, judgement: &Judgement, ran: bool) -> Vec<String> {
    let passes = if pipeline.is_empty() { "the compiler".to_owned() } else { format!("`{pipeline}`") };
    let headline = match (&subject.claim, &judgement.skip, judgement.failures.first()) {
        (_, _, Some(failure)) if failure.wrong.is_none() => format!("{passes} failed"),
        _ if judgement.changed => format!("{passes} changed the program"),
        _ if ran && judgement.tallies.iter().any(|tally| tally.judged > 0) => "the compiled code was run".to_owned(),
        _ if !ran && !judgement.tallies.is_empty() => format!("{passes} changed nothing"),
        (Claim::Breaks(violation), None, _) => {
            format!("the compiler rightly rejects it: it breaks {}", violation.name())
        }
        (_, None, _) => "the compiler accepts it".to_owned(),
        (_, Some(_), _) => format!("{passes} could not be judged"),
    };
    let mut lines = vec![headline];
    lines.extend(judgement.tallies.iter().map(describe_call));
    if let (Some(skip), []) = (&judgement.skip, judgement.tallies.as_slice()) {
        lines.push(format!("skipped: {skip}"));
    }
    lines.extend(judgement.failures.iter().map(|failure| format!("{}: {}", failure.kind, failure.message)));
    lines
}
