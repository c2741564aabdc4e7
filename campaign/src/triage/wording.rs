//! The words of a failure that stay the same for one cause, whatever the program and the build.

use std::sync::LazyLock;

use plumbline_ir::OpKind;
use plumbline_reports::Kind;
use regex::{Captures, Regex};

use crate::judge::Failure;

/// Puts something else in place of each op's name.
fn renamed(signature: &str, rename: impl Fn(&str) -> String) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+(\.\w+)+").expect("the pattern is valid"));
    NAME.replace_all(signature, |name: &Captures<'_>| rename(&name[0])).into_owned()
}

/// Whether a program's own text was refused, or read as another program.
pub(super) fn is_of_syntax(failure: &Failure) -> bool {
    failure.round_trip.is_some() && failure.kind == Kind::InvalidOutput
}

/// Whether it is a crash with no words and no named frames.
pub(super) fn is_nameless(failure: &Failure) -> bool {
    failure.crash.as_ref().is_some_and(|crash| crash.portable().is_empty())
}

/// If invalid output shows in an op that any other would do for: the words for that. The pass then tells the cause.
pub(super) fn of_bystander(failure: &Failure) -> Option<&'static str> {
    if failure.kind == Kind::InvalidOutput { failure.diagnostic.as_ref()?.of_bystander() } else { None }
}

pub(super) fn is_in_analysis(frames: &str) -> bool {
    ["::dataflow::", "::inferResultRanges"].iter().any(|frame| frames.contains(frame))
}

/// The words that tell a failure from others. A crash with no names in it is told by its addresses, within one campaign.
pub(super) fn words(failure: &Failure) -> String {
    match &failure.crash {
        Some(crash) if !is_nameless(failure) => {
            // The frames below an analysis only say how it got there.
            crash.portable().split_inclusive(|frame| is_in_analysis(frame)).next().unwrap_or_default().join(" < ")
        }
        _ if failure.kind == Kind::RejectsValid => {
            renamed(&failure.signature, |op| OpKind::named(op).map_or_else(|| op.to_owned(), OpKind::family))
        }
        _ if is_of_syntax(failure) => {
            renamed(&failure.signature, |op| format!("{}.*", op.split('.').next().unwrap_or(op)))
        }
        _ => of_bystander(failure).unwrap_or(&failure.signature).to_owned(),
    }
}
