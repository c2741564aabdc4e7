//! What a guided campaign runs before it searches: the corpus that it inherited, and the user's tests as they stand. After
//! that, a new block is one that neither reaches.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use plumbline_ir::Pipeline;
use rustc_hash::FxHashMap;

use super::block::Block;
use super::corpus::{self, Corpus, Entry, MOST_ENTRIES};
use super::{Campaign, follow_up, impatient};
use crate::Result;
use crate::judge::{Claim, Route, Subject, contained};

/// The search gets the rest of the time, however much there is to run.
const CORPUS_SHARE: f64 = 0.5;
const TESTS_SHARE: f64 = 0.3;
const ENTRIES_IN_A_GROUP: usize = 256;
/// The block number of a job's warm-up, which no block of the search has.
const NUMBER: u64 = 1 << 23;

/// All jobs share one.
pub(crate) struct WarmUp {
    /// Entries with one pipeline.
    groups: Vec<Vec<Arc<Entry>>>,
    next_group: AtomicUsize,
    next_test: AtomicUsize,
}

impl WarmUp {
    pub fn new(corpus: &Corpus) -> WarmUp {
        let mut by_pipeline = FxHashMap::<Pipeline, Vec<Arc<Entry>>>::default();
        for entry in corpus.entries() {
            by_pipeline.entry(entry.pipeline.clone()).or_default().push(entry);
        }
        let parts = by_pipeline.values().flat_map(|entries| entries.chunks(ENTRIES_IN_A_GROUP));
        let mut groups: Vec<Vec<Arc<Entry>>> = parts.map(<[_]>::to_vec).collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        WarmUp { groups, next_group: 0.into(), next_test: 0.into() }
    }

    /// Does one job's part.
    pub(super) fn run(&self, campaign: &Campaign<'_>) -> Result<()> {
        let share_ends = |share: f64| {
            let now = Instant::now();
            let end = campaign.deadline.map(|end| now + end.saturating_duration_since(now).mul_f64(share));
            move || campaign.is_over() || end.is_some_and(|end| Instant::now() > end)
        };
        let has_ended = share_ends(CORPUS_SHARE);
        while !has_ended()
            && let Some(group) = self.groups.get(self.next_group.fetch_add(1, Ordering::Relaxed))
        {
            replay(campaign, group)?;
        }
        // Counted cases could not build on them.
        if campaign.deadline.is_some() {
            let (has_ended, mut block) = (share_ends(TESTS_SHARE), Block::new(campaign, NUMBER, None));
            let turns = std::iter::repeat_with(|| self.next_test.fetch_add(1, Ordering::Relaxed));
            for turn in turns.take_while(|&turn| turn < campaign.seeds.len() && !has_ended()) {
                run_test(&mut block, turn)?;
            }
        }
        Ok(())
    }
}

/// These are no new cases, so they count only if they fail.
fn replay(campaign: &Campaign<'_>, entries: &[Arc<Entry>]) -> Result<()> {
    let pipeline = &entries[0].pipeline;
    let (Some(guide), true) = (&campaign.guide, pipeline.is_empty() || campaign.may_run(pipeline)?) else {
        return Ok(());
    };
    let subject = |entry: &Arc<Entry>| match entry.inputs.is_empty() {
        true => Subject::uncalled(entry.module.clone(), Claim::Unknown),
        false => Subject {
            claim: Claim::Unknown,
            ..corpus::subject(entry.module.clone(), entry.inputs.clone(), pipeline, 0)
        },
    };
    let subjects: Vec<Subject> = entries.iter().map(subject).collect();
    let (judge, route) = (impatient(campaign.judge).until(campaign.deadline), Route::Passes(pipeline));
    let judgements = guide.judge(judge, &subjects, route)?;
    for (entry, judgement) in entries.iter().zip(&judgements) {
        entry.note(judgement.into());
        let is_redundant = judgement.new_blocks.is_empty() && !judgement.was_not_run() && !pipeline.is_empty();
        if is_redundant && campaign.corpus.kept() > MOST_ENTRIES / 2 {
            campaign.state.iter().for_each(|state| state.forget(entry));
        }
    }
    let failed = subjects.iter().zip(&judgements).filter(|(_, judgement)| !judgement.failures.is_empty());
    follow_up::failures(campaign, judge, failed.collect(), route)
}

/// The programs of one file under each of its `RUN` lines. Each seed has another order, in case the time runs out.
fn run_test(block: &mut Block<'_>, turn: usize) -> Result<()> {
    const PRIME: u64 = 2_654_435_761;
    let (campaign, count) = (block.campaign, block.campaign.seeds.len() as u64);
    let file = &campaign.seeds[((campaign.seed % count + turn as u64 * PRIME) % count) as usize];
    let programs = file.programs.iter().filter(|program| (campaign.is_wanted)(program));
    let subjects: Vec<Subject> = programs.filter_map(|it| contained(|| Subject::learned(it.clone(), 0)).ok()).collect();
    for pipeline in &file.pipelines {
        if campaign.may_run(pipeline)? {
            let mut subjects = subjects.clone();
            block.drop_unsuited(&mut subjects, pipeline);
            block.judge(&subjects, Route::Passes(pipeline))?;
        }
    }
    Ok(())
}
