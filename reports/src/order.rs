//! The one order in which findings are listed, and their groups.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::{Finding, History};

pub(crate) fn arrange(findings: &mut [Finding]) {
    let mut places = BTreeMap::<String, usize>::new();
    for mistake in findings.iter().filter_map(|finding| finding.mistake.clone()) {
        *places.entry(mistake).or_default() += 1;
    }
    for finding in findings.iter_mut().filter(|finding| finding.mistake.is_some()) {
        finding.group = finding.mistake.clone().filter(|mistake| places[mistake] > 1);
    }
    findings.sort_by_cached_key(|finding| {
        (
            (!finding.is_new(), finding.is_upstream(), finding.priority),
            (finding.kind, finding.history != Some(History::Regression)),
            (finding.needs.len(), Reverse(finding.hits), finding.id.clone()),
        )
    });
}
