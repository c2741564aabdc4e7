//! Takes into the corpus what a batch brought that is new, cut down to the smallest programs that bring the same.

use plumbline_generators::{defined_inputs, is_small, windows};
use plumbline_ir::{Attr, Module, Pipeline, verify};
use plumbline_targets::{BlockId, Goal, Outcome};

use super::entry::Course;
use super::{Entry, MOST_ENTRIES};
use crate::Result;
use crate::judge::{Claim, Judge, Judgement, Reason, Subject, contained};
use crate::search::Campaign;

/// A program with no more ops is kept as it is.
const SMALL_ENOUGH: usize = 2;
/// The blocks that are watched in one run of the compiler, and the most for one program.
const WATCHED: usize = 1500;
const WATCHED_FOR_ONE: usize = 64;

/// A program that reached new blocks, or that has ops of which there is no example.
struct Find {
    /// The whole program is the last, and the others are in the order of their sizes.
    candidates: Vec<(Module, Vec<Vec<Attr>>)>,
    blocks: Vec<BlockId>,
    ops: Vec<String>,
    course: Course,
}

fn is_worth_keeping(subject: &Subject, judgement: &Judgement) -> bool {
    let was_taken =
        |reason| !matches!(reason, Reason::Rejected | Reason::TargetLacks | Reason::NotRun | Reason::Defect);
    judgement.skip.as_ref().is_none_or(|skip| was_taken(skip.reason))
        && !matches!(subject.claim, Claim::Breaks(_))
        && !subject.module.has_kernel()
}

/// `program` is the subject's own, or what the passes made of it.
fn candidates(program: &Module, subject: &Subject) -> Vec<(Module, Vec<Vec<Attr>>)> {
    let (mut whole, call) = (program.clone(), subject.calls.first());
    whole.ops.sort_by_key(|op| op.symbol() != call.map(|call| call.entry.as_str()));
    let inputs = |module: &Module, known: &[Vec<Attr>]| match verify(module).is_well_typed() {
        true => defined_inputs(module, &whole, known, 0),
        false => Vec::new(),
    };
    let known = call.map_or(&[][..], |call| &call.inputs.sets);
    let has_its_signature = call.is_some_and(|it| whole.signature(&it.entry) == subject.module.signature(&it.entry));
    let known = inputs(&whole, if has_its_signature { known } else { &[] });
    let mut smaller = if whole.counted_ops().len() > SMALL_ENOUGH { windows(&whole) } else { Vec::new() };
    smaller.retain(|window| verify(window).violations.is_empty());
    smaller.sort_by_cached_key(|window| window.counted_ops().len());
    let with_inputs = |window: Module| {
        let inputs = if known.is_empty() { Vec::new() } else { inputs(&window, &known) };
        (window, inputs)
    };
    let mut candidates: Vec<_> = smaller.into_iter().map(with_inputs).collect();
    candidates.retain(|(_, inputs)| inputs.is_empty() == known.is_empty());
    candidates.push((whole, known));
    candidates
}

impl Find {
    /// The candidates that each bring something that no smaller one does. `answers` has one for each.
    fn covering(
        mut self,
        mut watched: Vec<BlockId>,
        answers: &[(Outcome, Vec<BlockId>)],
    ) -> Vec<(Module, Vec<Vec<Attr>>)> {
        let (mut kept, is_all_watched) = (Vec::new(), watched.len() == self.blocks.len());
        let whole = self.candidates.len() - 1;
        for (at, (candidate, (outcome, reached))) in self.candidates.into_iter().zip(answers).enumerate() {
            if matches!(outcome, Outcome::Compiled(_) | Outcome::Accepted | Outcome::Refused(_)) {
                let (open, ops) = (watched.len() + self.ops.len(), candidate.0.op_names());
                watched.retain(|block| !reached.contains(block));
                self.ops.retain(|op| !ops.contains(op.as_str()));
                if watched.len() + self.ops.len() < open || (at == whole && !is_all_watched) {
                    kept.push(candidate);
                }
            }
        }
        kept
    }
}

/// One run of the compiler tells, for all the finds, which of their candidates reach the same blocks.
fn keep(campaign: &Campaign<'_>, judge: Judge<'_>, pipeline: &Pipeline, finds: Vec<Find>) -> Result<()> {
    let guide = campaign.guide.as_ref();
    let (small, large): (Vec<_>, Vec<_>) =
        finds.into_iter().partition(|it| it.candidates.len() == 1 || guide.is_none());
    let mut kept = Vec::from_iter(small.into_iter().filter_map(|mut it| Some((it.candidates.pop()?, it.course))));
    if let (Some(guide), false) = (guide, large.is_empty()) {
        let most = (WATCHED / large.len()).clamp(1, WATCHED_FOR_ONE);
        let spread = |all: &[BlockId]| Vec::from_iter(all.iter().copied().step_by(all.len().div_ceil(most).max(1)));
        let watched: Vec<_> = large.iter().map(|find| spread(&find.blocks)).collect();
        let programs: Vec<&Module> = large.iter().flat_map(|find| &find.candidates).map(|it| &it.0).collect();
        let goal = if pipeline.is_empty() { Goal::Verify } else { Goal::Compile };
        let answers = guide.watch(&judge.batch(&programs, pipeline, goal), &watched.concat())?;
        let mut answers = &answers[..];
        for (find, watched) in large.into_iter().zip(watched) {
            let (own, course) = (answers.split_off(..find.candidates.len()).unwrap_or_default(), find.course);
            kept.extend(find.covering(watched, own).into_iter().map(|candidate| (candidate, course)));
        }
    }
    for ((mut module, inputs), course) in kept {
        campaign.registry.bind(&mut module);
        let entry = Entry::new(module, inputs, pipeline.clone());
        entry.note(course);
        campaign.state.iter().try_for_each(|state| state.keep(&entry))?;
        campaign.corpus.add(entry);
    }
    Ok(())
}

/// `cases` leaves out those that failed, whose variants would mostly find the same bugs again.
pub(in crate::search) fn admit(
    campaign: &Campaign<'_>,
    judge: Judge<'_>,
    pipeline: &Pipeline,
    cases: &[(&Subject, &Judgement)],
) -> Result<()> {
    let corpus = &campaign.corpus;
    let is_unwanted = campaign.guide.as_ref().is_some_and(|guide| !guide.steers);
    if is_unwanted || !(corpus.grows || campaign.state.is_some()) || corpus.kept() >= MOST_ENTRIES {
        return Ok(());
    }
    let (mut finds, mut examples) = (Vec::new(), Vec::new());
    for &(subject, judgement) in cases.iter().filter(|(subject, judgement)| is_worth_keeping(subject, judgement)) {
        let find = |program: &Module, blocks: &[BlockId], ops: Vec<String>| {
            if blocks.is_empty() && ops.is_empty() {
                return None;
            }
            let candidates = contained(|| candidates(program, subject)).ok()?;
            Some(Find { candidates, blocks: blocks.to_vec(), ops, course: judgement.into() })
        };
        // A schedule is kept only to regain its coverage. An edit of its steps could break what they assume.
        if pipeline.runs_schedule() {
            let (candidates, blocks) = (vec![(subject.module.clone(), Vec::new())], judgement.new_blocks.clone());
            if !blocks.is_empty() {
                finds.push(Find { candidates, blocks, ops: Vec::new(), course: Course::default() });
            }
            continue;
        }
        let own = find(&subject.module, &judgement.new_blocks, corpus.claim_ops(&subject.module));
        if judgement.new_blocks.is_empty() { &mut examples } else { &mut finds }.extend(own);
        // Passes make ops that nothing generates.
        if let Some(output) = judgement.output.as_ref().filter(|output| judgement.changed && is_small(output)) {
            examples.extend(find(output, &[], corpus.claim_ops(output)));
        }
    }
    keep(campaign, judge, pipeline, finds)?;
    keep(campaign, judge, &Pipeline::default(), examples)
}
