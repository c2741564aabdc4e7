//! What a timed campaign learns about passes, so that it spends less on those that waste its time. It counts cases and
//! never seconds, so a slower machine learns the same.

use std::collections::BTreeMap;

use plumbline_ir::Pipeline;
use plumbline_reports::Kind;

use crate::judge::Judgement;

/// A pass starts as if it had this many useful cases behind it.
const TRUST: usize = 100;

#[derive(Default)]
pub(crate) struct Learning {
    /// By pass: its useful cases, and the cost of the others.
    passes: BTreeMap<String, (usize, usize)>,
}

impl Learning {
    /// The pass's weight, in percent of its usual one. No pass is ever dropped.
    pub fn scale(&self, pass: &str) -> usize {
        let (useful, wasted) = self.passes.get(pass).copied().unwrap_or_default();
        (100 * (useful + TRUST) / (useful + TRUST + wasted)).max(4)
    }

    pub fn record(&mut self, pipeline: &Pipeline, judgement: &Judgement) {
        let (useful, wasted) =
            match (judgement.failures.first().map(|failure| failure.kind), &judgement.skip, judgement.changed) {
                // Isolating one of these costs as much as this many ordinary cases.
                (Some(Kind::Hang), ..) => (0, 400),
                (Some(Kind::Crash), ..) => (0, 40),
                (Some(_), ..) | (_, Some(_), _) => (0, 4),
                (None, None, false) => (0, 1),
                (None, None, true) => (2, 0),
            };
        for pass in &pipeline.passes {
            let record = self.passes.entry(pass.name.clone()).or_default();
            *record = (record.0 + useful, record.1 + wasted);
        }
    }
}
