//! The one order in which findings are listed, and their groups.

use std::cmp::Reverse;

use crate::{Finding, History};

pub(crate) fn arrange(findings: &mut [Finding]) {
    findings.sort_by_cached_key(|finding| {
        (
            (!finding.is_new(), finding.is_upstream(), finding.priority),
            (finding.history != Some(History::Regression), finding.kind),
            (finding.needs.len(), Reverse(finding.hits), finding.id.clone()),
        )
    });
}
