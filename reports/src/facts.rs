//! What is known of a finding's cause, in the words that `report.md` and the page share.

use crate::{Finding, History};

/// Each with its label. `name` gives what a compiler is called.
pub(crate) fn facts<'f>(finding: &'f Finding, name: impl Fn(&'f str) -> &'f str) -> Vec<(&'static str, String)> {
    let builds = |has_bug: bool| {
        let builds = finding.builds.iter().filter(|build| build.has_bug == has_bug);
        builds.map(|build| name(&build.target)).collect::<Vec<_>>().join(", ")
    };
    let history = match finding.history {
        Some(History::Regression) => "a regression: the build before gets it right",
        Some(History::Old) => "old: the build before has it too",
        Some(History::Fixed) => "already fixed in a later release",
        None => "",
    };
    let facts = [
        ("Rewrite", finding.pattern.clone().unwrap_or_default()),
        ("Needs", finding.needs.join(", ")),
        ("History", history.to_owned()),
        ("Also in", builds(true)),
        ("Not in", builds(false)),
    ];
    facts.into_iter().filter(|(_, fact)| !fact.is_empty()).collect()
}

/// The needs that a list has to add, since the title does not name them.
pub(crate) fn needs_beyond_title(finding: &Finding) -> Vec<&str> {
    finding.needs.iter().map(String::as_str).filter(|need| !finding.title.contains(need)).collect()
}
