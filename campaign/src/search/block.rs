//! A numbered run of cases. What it generates depends on the seed and its own number alone, so any job or shard may
//! run it.
//!
//! A compiler that reads freed memory answers differently from run to run. So in a block of counted cases an answer
//! steers only its own group. It can move the block's end, but not change the programs that are generated.

use std::time::{Duration, Instant};

use arbitrary::Unstructured;
use plumbline_generators::{Discard, Generator, PassMenu, Profile, entropy};
use plumbline_ir::Pipeline;

use super::feedback::Feedbacks;
use super::{Campaign, batch, impatient};
use crate::Result;
use crate::judge::{Judge, Judgement, Reason, Route, SEARCH_STEPS, Skip, Subject, contained};

/// What random bytes are for. Each purpose gets its own, so that drawing more for one shifts no other.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Round,
    Case,
    /// The Nth profile of a group.
    Profile(u64),
}

/// A method of the generator that makes one case's worth of something.
type Make<T> = fn(&Generator, &mut Unstructured<'_>, &Profile) -> std::result::Result<T, Discard>;

pub(super) struct Block<'c> {
    pub campaign: &'c Campaign<'c>,
    pub feedback: Feedbacks,
    number: u64,
    /// `None` when the campaign runs by the clock.
    length: Option<u64>,
    /// How many cases it has generated. The random choices hang on this.
    generated: u64,
    /// How many cases the compiler's own output has given.
    fed_back: u64,
    /// How many of the generated programs are no cases in themselves.
    spare: u64,
    /// The count of cases at which the current round must end, if it is rationed.
    round_end: Option<u64>,
    /// How many groups have had ops that a lowering takes.
    lowerable_groups: usize,
    started: Instant,
    triage_time: Duration,
}

impl<'c> Block<'c> {
    pub fn new(campaign: &'c Campaign<'c>, number: u64, length: Option<u64>) -> Block<'c> {
        let feedback = if length.is_none() { Feedbacks::all() } else { Feedbacks::default() };
        Block {
            campaign,
            feedback,
            number,
            length,
            generated: 0,
            fed_back: 0,
            spare: 0,
            round_end: None,
            lowerable_groups: 0,
            started: Instant::now(),
            triage_time: Duration::ZERO,
        }
    }

    pub fn is_over(&self) -> bool {
        self.room(1) == 0 || self.campaign.is_over()
    }

    /// How many of `wanted` cases still fit.
    pub fn room(&self, wanted: usize) -> usize {
        let end = self.length.into_iter().chain(self.round_end).min();
        let left = end.map(|end| end.saturating_sub(self.cases()));
        left.map_or(wanted, |left| wanted.min(usize::try_from(left).unwrap_or(usize::MAX)))
    }

    fn cases(&self) -> u64 {
        self.generated + self.fed_back - self.spare
    }

    /// Lets the round have only so many cases. `None` lifts that.
    pub fn ration(&mut self, cases: Option<u64>) {
        self.round_end = cases.map(|cases| self.cases() + cases);
    }

    /// Whether answers may steer what it generates.
    pub fn is_timed(&self) -> bool {
        self.length.is_none()
    }

    /// Its time so far, without that spent on failures. Sources share this, so none loses turns by finding bugs.
    pub fn search_time(&self) -> Duration {
        self.started.elapsed().saturating_sub(self.triage_time)
    }

    fn path(&self, purpose: Purpose) -> [u64; 4] {
        let stream = match purpose {
            Purpose::Round => 0,
            Purpose::Case => 1,
            Purpose::Profile(part) => 2 + part,
        };
        [self.campaign.seed, self.number, self.generated, stream]
    }

    /// Random bytes for the next case.
    pub fn entropy(&self, purpose: Purpose, bytes: usize) -> Vec<u8> {
        entropy(&self.path(purpose), bytes)
    }

    /// Uses up a case number, and gives a seed for that case's inputs.
    pub fn take_number(&mut self) -> u64 {
        self.generated += 1;
        self.campaign.seed ^ self.number << 40 ^ self.generated
    }

    /// The same for a program that makes any number of cases, each of which is then counted as fed back.
    pub fn take_spare_number(&mut self) -> u64 {
        self.spare += 1;
        self.take_number()
    }

    /// Counts cases that are the compiler's own output, or that hang on its answers.
    pub fn count_fed_back(&mut self, cases: usize) {
        self.fed_back += cases as u64;
    }

    pub fn skip(&self, skip: Skip) {
        self.campaign.findings.ledger.count(&skip.into());
    }

    pub fn discard(&self, why: Discard) {
        self.campaign.findings.ledger.update(|summary| summary.count_discard(why.name()));
    }

    /// Makes up to `count` things, each with the seed for its inputs.
    pub fn make<T>(&mut self, count: usize, profile: &Profile, make: Make<T>) -> Vec<(T, u64)> {
        let (mut made, mut discards) = (Vec::new(), Vec::new());
        for _ in 0..self.room(count) {
            let (path, seed) = (self.path(Purpose::Case), self.take_number());
            let note = |discard| discards.push(discard);
            match contained(|| self.campaign.generator.persist_noting(&path, profile, make, note)) {
                Ok(Ok(thing)) => made.push((thing, seed)),
                Ok(Err(error)) => self.skip(Skip::new(Reason::NotGenerated, error.to_string())),
                Err(defect) => self.skip(defect),
            }
        }
        discards.into_iter().for_each(|discard| self.discard(discard));
        made
    }

    /// Up to `count` well-typed programs.
    pub fn programs(&mut self, profile: &Profile, count: usize) -> Vec<Subject> {
        let subject = |(program, seed)| Subject::generated(program, seed);
        self.make(count, profile, Generator::program).into_iter().map(subject).collect()
    }

    /// Takes out, as skipped, the programs that a pass documents that it must not be given.
    pub fn drop_unsuited(&self, subjects: &mut Vec<Subject>, pipeline: &Pipeline) {
        for _ in subjects.extract_if(.., |subject| !PassMenu::suits(pipeline, &subject.module)) {
            self.skip(Skip::new(Reason::Refused, "the pass documents that it does not take such a program"));
        }
    }

    /// Judges, counts and triages a group of programs, and tells the feedback how they fared.
    pub fn judge(&mut self, subjects: &[Subject], route: Route<'_>) -> Result<Vec<Judgement>> {
        let mut judge = impatient(self.campaign.judge).until(self.campaign.deadline);
        if !subjects.iter().any(|subject| subject.module.has_kernel()) {
            judge = judge.within_steps(SEARCH_STEPS);
        }
        let Route::Passes(pipeline) = route else { return self.settle(judge, subjects, route) };
        // Counted cases must not depend on the machine's speed.
        if let (None, Some(patience)) = (self.length, judge.target.info().patience) {
            judge = judge.within(patience);
        }
        let judgements = self.settle(judge, subjects, route)?;
        self.feedback.observe(pipeline, subjects, &judgements);
        self.test_a_lowering(judge, subjects)?;
        Ok(judgements)
    }

    /// Judges programs that are no cases yet. A failure or a refusal costs as much as dozens of cases, so if a timed
    /// campaign's first few mostly end so, the rest are dropped.
    pub fn judge_sample_first(&mut self, mut subjects: Vec<Subject>, pipeline: &Pipeline) -> Result<Vec<Judgement>> {
        const SAMPLE: usize = 32;
        subjects.truncate(self.room(subjects.len()));
        let (sample, rest) = subjects.split_at(if subjects.len() > 2 * SAMPLE { SAMPLE } else { subjects.len() });
        let is_costly = |it: &&Judgement| {
            !it.failures.is_empty() || it.skip.as_ref().is_some_and(|skip| !skip.reason.is_about_results())
        };
        self.count_fed_back(sample.len());
        let mut judgements = self.judge(sample, Route::Passes(pipeline))?;
        if !self.is_timed() || 4 * judgements.iter().filter(is_costly).count() <= sample.len() {
            let rest = &rest[..self.room(rest.len())];
            self.count_fed_back(rest.len());
            judgements.extend(self.judge(rest, Route::Passes(pipeline))?);
        }
        Ok(judgements)
    }

    /// Now and then, puts some of a group through one of the lowerings, as the passes under test.
    fn test_a_lowering(&mut self, judge: Judge<'_>, subjects: &[Subject]) -> Result<()> {
        const EVERY: usize = 3;
        const PROGRAMS: usize = 32;
        let Some(lowerings) = judge.lowerings else { return Ok(()) };
        if !self.campaign.passes.is_empty() && lowerings.pipelines.len() < 2 {
            return Ok(());
        }
        let lowerable = subjects.iter().filter(|subject| lowerings.may_take(&subject.module));
        let lowerable: Vec<Subject> = lowerable.take(self.room(PROGRAMS)).cloned().collect();
        self.lowerable_groups += usize::from(!lowerable.is_empty());
        if lowerable.is_empty() || !self.lowerable_groups.is_multiple_of(EVERY) {
            return Ok(());
        }
        let lowering = &lowerings.pipelines[self.lowerable_groups / EVERY % lowerings.pipelines.len()];
        self.count_fed_back(lowerable.len());
        self.settle(judge, &lowerable, Route::Passes(lowering)).map(drop)
    }

    fn settle(&mut self, judge: Judge<'_>, subjects: &[Subject], route: Route<'_>) -> Result<Vec<Judgement>> {
        batch::settle(self.campaign, judge, subjects, route, &mut self.triage_time)
    }
}
