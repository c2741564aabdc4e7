//! Asks the verifier about programs that only it can vouch for.

use plumbline_generators::Variant;
use plumbline_ir::{Module, Pipeline};
use plumbline_targets::{Goal, Outcome, normalise};

use super::Block;
use crate::Result;
use crate::judge::{Reason, Route, Skip, Subject, contained};
use crate::search::impatient;

/// Counts a variant as a case that meets no pass.
pub(super) fn skip(block: &mut Block<'_>, why: Skip) {
    if block.room(1) == 1 {
        block.count_fed_back(1);
        block.skip(why);
    }
}

/// The variants that the verifier accepts, each with its tag, and how many it answered for. Those that it
/// refuses are counted as skipped.
pub(super) fn accepted<T>(block: &mut Block<'_>, variants: Vec<(Variant, T)>) -> Result<(Vec<(Subject, T)>, u64)> {
    let (campaign, none) = (block.campaign, Pipeline::default());
    let judge = impatient(campaign.judge).until(campaign.deadline);
    let programs: Vec<&Module> = variants.iter().map(|(variant, _)| &variant.module).collect();
    // One refusal would lose a whole nested group, so each is asked about apart, as an ill-typed program is.
    let outcomes = judge.target.compile(&judge.batch(&programs, &none, Goal::Reject))?;
    let (mut accepted, mut fatal, mut asked) = (Vec::new(), Vec::new(), 0);
    for ((variant, tag), outcome) in variants.into_iter().zip(outcomes).filter(|(_, it)| *it != Outcome::NotRun) {
        asked += 1;
        block.feedback.observe_edits(&variant.edits, outcome == Outcome::Accepted);
        let seed = block.take_spare_number();
        match (outcome, contained(|| Subject::learned(variant.module, seed))) {
            (Outcome::Rejected(diagnostic), _) => skip(block, Skip::new(Reason::Rejected, diagnostic.signature())),
            (Outcome::Lacks(what), _) => skip(block, Skip::new(Reason::TargetLacks, normalise(&what))),
            (_, Err(defect)) => skip(block, defect),
            (Outcome::Accepted, Ok(subject)) => accepted.push((subject, tag)),
            (_, Ok(subject)) => fatal.push(subject),
        }
    }
    // They are judged once without passes, which has them make a round trip.
    let mut all: Vec<Subject> = accepted.iter().map(|(subject, _)| subject.clone()).chain(fatal).collect();
    all.truncate(block.room(all.len()));
    block.count_fed_back(all.len());
    block.judge(&all, Route::Verifier)?;
    Ok((accepted, asked))
}
