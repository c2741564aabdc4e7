//! Spends less on the edits whose variants the target's verifier refuses.

use std::collections::BTreeMap;

use super::Feedback;

/// An edit starts as if this many of its variants had been accepted.
const TRUST: usize = 10;
/// No edit is ever dropped: the few of its variants that are accepted are the least expected ones.
const LEAST_PERCENT: usize = 15;

#[derive(Clone, Copy, Default)]
struct Counts {
    asked: usize,
    accepted: usize,
}

#[derive(Default)]
pub(super) struct Acceptance {
    by_edit: BTreeMap<&'static str, Counts>,
}

impl Feedback for Acceptance {
    fn observe_edits(&mut self, edits: &[&'static str], accepted: bool) {
        for edit in edits {
            let counts = self.by_edit.entry(edit).or_default();
            counts.asked += 1;
            counts.accepted += usize::from(accepted);
        }
    }

    fn edit_weight(&self, edit: &str) -> usize {
        let Counts { asked, accepted } = self.by_edit.get(edit).copied().unwrap_or_default();
        (100 * (accepted + TRUST) / (asked + TRUST)).max(LEAST_PERCENT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_edit_loses_weight_but_is_never_dropped() {
        let mut acceptance = Acceptance::default();
        for _ in 0..1000 {
            acceptance.observe_edits(&["rank"], false);
            acceptance.observe_edits(&["chain"], true);
        }
        assert_eq!(["rank", "chain", "size"].map(|edit| acceptance.edit_weight(edit)), [LEAST_PERCENT, 100, 100]);
    }
}
