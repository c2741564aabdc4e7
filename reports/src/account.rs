//! How much of a suite `check` judged, and why not the rest.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Functions;

const SHOWN_REASONS: usize = 8;
const SHOWN_DETAILS: usize = 2;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Account {
    /// The functions in which plumbline knows every op and type, before the passes.
    pub interpretable: Functions,
    /// Of the judged functions, those that were too large for the interpreter, by what was done instead.
    pub natively: u64,
    pub at_smaller_sizes: u64,
    /// Of the judged functions, those that read empty tensors, and were judged with those filled.
    pub initialised: u64,
    /// The other functions, by reason and then by what lay behind it.
    pub unjudged: BTreeMap<String, BTreeMap<String, u64>>,
}

impl Account {
    pub fn count_unjudged(&mut self, reason: &str, detail: &str, functions: u64) {
        let count = self.unjudged.entry(reason.to_owned()).or_default().entry(detail.to_owned()).or_default();
        *count = count.saturating_add(functions);
    }

    pub(crate) fn add(&mut self, other: Account) {
        self.interpretable.add(other.interpretable);
        self.natively = self.natively.saturating_add(other.natively);
        self.at_smaller_sizes = self.at_smaller_sizes.saturating_add(other.at_smaller_sizes);
        self.initialised = self.initialised.saturating_add(other.initialised);
        for (reason, details) in other.unjudged {
            details.into_iter().for_each(|(detail, functions)| self.count_unjudged(&reason, &detail, functions));
        }
    }

    /// For a person to read after the count of `all` functions.
    pub fn lines(&self, all: Functions) -> Vec<String> {
        let mut lines = Vec::new();
        if self.interpretable.total < all.total {
            let Functions { judged, total } = self.interpretable;
            lines.push(format!("{judged} of the {total} in which plumbline knows every op and type"));
        }
        let detours = [
            (self.natively, "as native code, being too large for the interpreter"),
            (self.at_smaller_sizes, "only at smaller sizes"),
            (self.initialised, "only with their empty tensors filled"),
        ];
        lines
            .extend(detours.iter().filter(|(count, _)| *count > 0).map(|(count, how)| format!("{count} judged {how}")));
        let total = |details: &BTreeMap<String, u64>| details.values().copied().fold(0, u64::saturating_add);
        let mut reasons = Vec::from_iter(&self.unjudged);
        reasons.sort_by_key(|(_, details)| Reverse(total(details)));
        for (reason, details) in reasons.into_iter().take(SHOWN_REASONS) {
            lines.push(format!("{} not judged: {reason}", total(details)));
            let mut details = Vec::from_iter(details);
            details.sort_by_key(|(_, count)| Reverse(**count));
            lines.extend(details.iter().take(SHOWN_DETAILS).map(|(detail, count)| format!("    {count}: {detail}")));
        }
        lines
    }
}
