//! Counts what a batch of cases exercised.

use plumbline_ir::Pipeline;
use plumbline_reports::Coverage;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::judge::{Claim, Judgement, Subject};

/// `judged` leaves out the skipped cases.
pub(crate) fn of<'a>(judged: impl Iterator<Item = (&'a Subject, &'a Judgement)>, pipeline: &Pipeline) -> Coverage {
    let (mut coverage, mut ops, mut seen) =
        (Coverage::default(), FxHashMap::<&str, u64>::default(), FxHashSet::default());
    let (mut cases, mut changed) = (0, 0);
    for (subject, judgement) in judged {
        subject.module.walk(&mut |op| _ = seen.insert(op.name()));
        seen.drain().for_each(|op| *ops.entry(op).or_default() += 1);
        match &subject.claim {
            Claim::Breaks(violation) => *coverage.rules.entry(violation.name()).or_default() += 1,
            _ => (cases, changed) = (cases + 1, changed + u64::from(judgement.changed)),
        }
    }
    coverage.ops = ops.into_iter().map(|(op, count)| (op.to_owned(), count)).collect();
    for pass in &pipeline.passes {
        let pass = coverage.passes.entry(pass.name.clone()).or_default();
        (pass.cases, pass.changed) = (cases, changed);
    }
    coverage
}
