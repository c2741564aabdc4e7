//! What a reader sees first of a finding: its title, its priority, and the sort of mistake that it is.

use std::sync::LazyLock;

use plumbline_ir::{schedule, verify};
use plumbline_reports::{Finding, Kind, Priority};
use plumbline_targets::crash::{Frame, Reason};
use plumbline_targets::one_line;
use regex::Regex;

use super::culprit::Place;
use super::features::{Feature, Features};
use super::origin::has_own_ops;
use super::outline::{Manner, is_only_the_sign_of_zero};
use super::telling_ops;
use super::{Failing, wording};
use crate::judge::Failure;

/// A case that needs more ops than this needs them in a way that few programs have.
const FEW_OPS: usize = 8;
const OPS_IN_TITLE: usize = 4;
static UNFINISHED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)error: .*(not (yet )?|un)implemented").expect("the pattern is valid"));

fn priority(failing: &Failing, needs: &Features) -> Priority {
    let Failing { case, failure } = failing;
    let in_no_pass = failure.round_trip.is_some() || (case.pipeline.is_empty() && failure.kind == Kind::Crash);
    // Made up from a definition or a test, and valid only as far as the compiler's verifier looks.
    let is_made_up = !verify(&schedule::payload(&case.module)).unchecked.is_empty() && !has_own_ops(failing);
    let doubts = [
        in_no_pass || failure.kind == Kind::RejectsValid,
        is_made_up,
        is_made_up && in_no_pass,
        // Native code often gives the right value all the same.
        failure.wrong.as_ref().is_some_and(|wrong| Manner::of(wrong) == Manner::Poison),
        !needs.contains(&Feature::SignedZero) && failure.wrong.as_ref().is_some_and(is_only_the_sign_of_zero),
        case.module.ops_beside_addressing().len() > FEW_OPS,
    ];
    // Some compilers abort where others refuse. Their makers know of that gap.
    if failure.crash.as_ref().is_some_and(|crash| UNFINISHED.is_match(&crash.log)) {
        return Priority::Low;
    }
    match needs.iter().map(|need| need.rarity()).chain(doubts.map(u32::from)).sum() {
        0 => Priority::High,
        1 | 2 => Priority::Normal,
        _ => Priority::Low,
    }
}

/// A C++ name without its namespaces and template arguments.
fn short(name: &str) -> &str {
    let name = name.split('<').next().unwrap_or(name);
    name.rsplit("::").next().unwrap_or(name)
}

/// The op that a verifier's message is about, and the rest of the message.
fn complaint(message: &str) -> (Option<&str>, &str) {
    static OP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^'([\w.*]+)' op ").expect("the pattern is valid"));
    let op = OP.captures(message).and_then(|found| found.get(0).zip(found.get(1)));
    op.map_or((None, message), |(whole, op)| (Some(op.as_str()), &message[whole.end()..]))
}

fn what_went_wrong(failure: &Failure, is_scalable: bool) -> String {
    let what = match (failure.kind, failure.wrong.as_ref().map(Manner::of)) {
        (_, Some(Manner::Value)) => "gives a wrong value",
        (_, Some(Manner::Nan)) => "gives NaN",
        (_, Some(Manner::Poison)) => "gives poison",
        (_, Some(Manner::Shape)) => "gives a wrong shape",
        (_, Some(Manner::Undefined)) => "becomes undefined",
        (_, Some(Manner::Effect)) if is_scalable => "goes wrong on longer vectors",
        (_, Some(Manner::Effect)) => "has other effects",
        (Kind::Crash, _) if failure.round_trip.is_some() => "cannot be printed and read",
        (Kind::Crash, _) => "crashes the compiler",
        (Kind::Hang, _) => "makes the compiler hang",
        (Kind::RejectsValid, _) => "is refused though valid",
        _ if failure.round_trip.is_some() => "does not read back as printed",
        (Kind::InvalidOutput, _) => match complaint(&failure.message).0 {
            Some(op) => return format!("leaves an invalid {op}"),
            None => "becomes invalid IR",
        },
        _ => "fails to compile",
    };
    what.to_owned()
}

fn title(finding: &Finding, Failing { case, failure }: &Failing, place: &Place) -> String {
    let mut ops: Vec<&str> = Vec::new();
    // The pattern may have been at work on an op that the pass itself made.
    let root = place.op().filter(|&op| finding.ops.is_empty() || finding.ops.iter().any(|own| own == op));
    let own = telling_ops::beside_addressing(&case.module);
    for op in root.into_iter().chain(own.iter().rev().map(|op| op.name())) {
        if !ops.contains(&op) {
            ops.push(op);
        }
    }
    let subject = match ops.split_first() {
        None => "a program without ops".to_owned(),
        Some((only, [])) => (*only).to_owned(),
        Some((first, others)) if ops.len() <= OPS_IN_TITLE => format!("{first} with {}", others.join(", ")),
        Some((first, others)) => format!("{first} with {}, ...", others[..OPS_IN_TITLE - 1].join(", ")),
    };
    let pass = finding.pass.as_ref().map(|pass| format!(" in {pass}")).unwrap_or_default();
    let place = match place {
        Place::Pattern { name, .. } if !name.is_empty() => format!(" in {}", short(name)),
        Place::Fold { .. } => " when it is folded".to_owned(),
        _ => String::new(),
    };
    let needs = if finding.needs.is_empty() { String::new() } else { format!(" ({})", finding.needs.join(", ")) };
    let is_quiet = failure.wrong.as_ref().is_some_and(|wrong| wrong.expected.effects.is_quiet());
    let is_scalable = is_quiet && finding.needs.iter().any(|need| need == Feature::Scalable.name());
    format!("{}{pass}: {subject} {}{place}{needs}", finding.kind, what_went_wrong(failure, is_scalable))
}

/// The words that findings share if they are one mistake, made in different places.
fn mistake(failure: &Failure, needs: &Features, place: &Place) -> Option<String> {
    if let Some(violation) = &failure.violation {
        return Some(format!("a verifier lacks the rule {}", violation.rule));
    }
    let overlooked = needs.iter().find(|&&need| (Feature::RankReducing..=Feature::IndexElements).contains(&need));
    if let (Some(need), None) = (overlooked, &failure.round_trip) {
        return Some(format!("{} is overlooked", need.name()));
    }
    let words = wording::words(failure);
    // A crash that says something has the function that prints it on top.
    let silent = failure.crash.as_ref().filter(|crash| matches!(crash.reason, Reason::Ended(_)));
    match (silent.and_then(|crash| crash.frames.first()), place) {
        (Some(Frame::Named(top) | Frame::Address(top)), _) => Some(format!("a crash in {top}")),
        _ if !words.is_empty() => Some(one_line(complaint(&words).1, 100)),
        _ if needs.contains(&Feature::SignedZero) => Some("the sign of zero is overlooked".to_owned()),
        _ if needs.contains(&Feature::NonFinite) => Some("infinities or NaNs are overlooked".to_owned()),
        (_, Place::Pattern { name, .. }) if !name.is_empty() => Some(format!("a mistake in {}", short(name))),
        _ => None,
    }
}

/// Fills in the record of a reduced failure.
pub(super) fn assess(finding: &mut Finding, failing: &Failing, needs: &Features, place: &Place) {
    finding.pattern = place.name();
    if failing.case.pipeline.runs_schedule() {
        finding.step = schedule::last_step(&failing.case.module).map(str::to_owned);
    }
    finding.needs = needs.iter().map(|need| need.name().to_owned()).collect();
    finding.priority = priority(failing, needs);
    finding.mistake = mistake(&failing.failure, needs, place);
    finding.title = if finding.rule.is_some() { finding.title() } else { title(finding, failing, place) };
}
