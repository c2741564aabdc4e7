//! Spends less on passes that change nothing, reach nothing new or keep failing. It counts cases and never seconds, so a
//! slower machine learns the same.

use std::collections::BTreeMap;

use plumbline_ir::Pipeline;
use plumbline_reports::Kind;

use super::Feedback;
use crate::judge::{Judgement, Subject};

/// A pass starts as if it had this much useful work behind it.
const TRUST: usize = 100;
/// No pass is ever dropped.
const LEAST_PERCENT: usize = 4;

#[derive(Clone, Copy, Default)]
struct Work {
    useful: usize,
    wasted: usize,
}

#[derive(Default)]
pub(super) struct Waste {
    by_pass: BTreeMap<String, Work>,
}

/// In ordinary cases: isolating a hang or a crash costs as much as many of them.
fn work(judgement: &Judgement) -> Work {
    let wasted = |wasted| Work { useful: 0, wasted };
    match judgement.failures.first().map(|failure| failure.kind) {
        Some(Kind::Hang) => wasted(400),
        Some(Kind::Crash) => wasted(40),
        Some(_) => wasted(4),
        None if !judgement.new_blocks.is_empty() => Work { useful: 8, wasted: 0 },
        None if judgement.skip.is_some() => wasted(4),
        None if !judgement.changed => wasted(1),
        None => Work { useful: 2, wasted: 0 },
    }
}

impl Feedback for Waste {
    fn observe(&mut self, pipeline: &Pipeline, _: &[Subject], judgements: &[Judgement]) {
        for pass in &pipeline.passes {
            let total = self.by_pass.entry(pass.name.clone()).or_default();
            for Work { useful, wasted } in judgements.iter().map(work) {
                total.useful += useful;
                total.wasted += wasted;
            }
        }
    }

    fn pass_weight(&self, pass: &str) -> usize {
        let Work { useful, wasted } = self.by_pass.get(pass).copied().unwrap_or_default();
        (100 * (useful + TRUST) / (useful + TRUST + wasted)).max(LEAST_PERCENT)
    }
}
