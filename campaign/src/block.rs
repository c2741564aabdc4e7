//! One block of cases. What it generates depends on the seed and its own number alone, so any job or shard may run it.
//!
//! A block is a series of rounds. A round is a group of programs under one pipeline; what a lowering
//! makes of them is the next round's group, so every stage on the way to machine code is judged on its own.
//!
//! A compiler that reads freed memory answers differently from run to run. So in a block of counted cases an answer
//! steers only its own group. It can move the block's end, but not change the programs that are generated.

use arbitrary::Unstructured;
use plumbline_generators::{Generator, PassMenu, Profile, Program, Rota, entropy, looks_for};
use plumbline_ir::{Module, Pipeline};

use crate::Result;
use crate::fuzz::Campaign;
use crate::judge::{Claim, Judgement, Reason, Skip, Subject, contained};
use crate::learning::Learning;
use crate::novelty::Novelty;

/// The cases in a block, when a campaign counts cases.
pub(crate) const BLOCK_CASES: u64 = 1024;
/// The length of a block, when a campaign runs by the clock.
pub(crate) const ENDLESS: u64 = u64::MAX;
/// The most pipelines that one group goes through.
const DEEPEST: usize = 7;
/// A group is made of about this many profiles. One would often miss the ops and types that its pipeline gets wrong.
const PROFILES: usize = 6;
/// A timed campaign generates this many programs for each that it compiles, and takes the least familiar.
const SURPLUS: usize = 2;
/// Verifier rounds, in percent. A rejected program costs ten times what an accepted one does.
const VERIFIER_PERCENT: u8 = 9;
/// With `--mutate`, this many of the other rounds start from the user's files.
const VARIED_PERCENT: u8 = 60;
/// Generated programs need a few thousand steps; an input that takes many more has hit a long loop.
pub(crate) const SEARCH_STEPS: u64 = 50_000;

pub(crate) struct Block<'c> {
    campaign: &'c Campaign<'c>,
    number: u64,
    /// How many cases it has generated. The random choices hang on this.
    done: u64,
    /// How many cases the compiler's own output has given.
    fed_back: u64,
    length: u64,
    learning: Learning,
    rota: Rota,
    /// Only in a timed campaign: a block of counted cases runs every program that it generates.
    novelty: Option<Novelty>,
}

/// A number in `0..100`.
fn percent(u: &mut Unstructured<'_>) -> u8 {
    (u.arbitrary::<u16>().unwrap_or(0) % 100) as u8
}

impl<'c> Block<'c> {
    pub fn new(campaign: &'c Campaign<'c>, number: u64, length: u64) -> Block<'c> {
        let novelty = (length == ENDLESS).then(Novelty::default);
        Block {
            campaign,
            number,
            done: 0,
            fed_back: 0,
            length,
            learning: Learning::default(),
            rota: Rota::default(),
            novelty,
        }
    }

    fn is_over(&self) -> bool {
        self.room(1) == 0 || self.campaign.is_over()
    }

    fn room(&self, wanted: usize) -> usize {
        wanted.min(usize::try_from(self.length - self.done - self.fed_back).unwrap_or(usize::MAX))
    }

    pub fn run(mut self) -> Result<()> {
        let campaign = self.campaign;
        let info = campaign.judge.target.info();
        // A target with its own pipelines has no lowering paths, which take several rounds each.
        let verifier_percent = VERIFIER_PERCENT * if info.usual_pipelines.is_empty() { 1 } else { 3 };
        while !self.is_over() {
            let bytes = entropy(&[campaign.seed, self.number, self.done, 0], 4096);
            let u = &mut Unstructured::new(&bytes);
            let given = if campaign.passes.is_empty() { &info.usual_pipelines } else { campaign.passes };
            let given = u.choose(given).ok().cloned().or_else(|| info.fixed_pipeline.then(Pipeline::default));
            let only_verifies = !info.fixed_pipeline && given.as_ref().is_some_and(Pipeline::is_empty);
            let unprompted = campaign.passes.is_empty();
            if info.native && percent(u) < campaign.native_percent {
                let profile = campaign.generator.profile(u);
                let subjects = self.programs(&profile, 48);
                self.judge(&subjects, None)?;
            } else if only_verifies || (unprompted && !info.runs_only && percent(u) < verifier_percent) {
                self.verifier_round(u)?;
            } else if !campaign.seeds.is_empty() && percent(u) < VARIED_PERCENT {
                self.varied_round(u, given)?;
            } else if let Some(pipeline) = given {
                // One process start serves the whole group, and here there is no other pipeline to move on to.
                let mut subjects = Vec::new();
                for part in 0..if unprompted || info.runs_only { 4 } else { 16 } {
                    let profile = self.profile(part);
                    // A compiler that makes code takes up to a second for a program.
                    subjects.extend(self.programs(&profile, if info.runs_only { 4 } else { profile.group_size() / 4 }));
                }
                self.judge(&subjects, Some(&pipeline))?;
            } else {
                self.lowering_path(u)?;
            }
        }
        Ok(())
    }

    /// One of several profiles for the cases that come next.
    fn profile(&self, part: u64) -> Profile {
        let bytes = entropy(&[self.campaign.seed, self.number, self.done, 2 + part], 4096);
        self.campaign.generator.profile(&mut Unstructured::new(&bytes))
    }

    /// Makes up to `count` things, one for each of the next case numbers, which it uses up.
    fn make<T>(
        &mut self,
        count: usize,
        profile: &Profile,
        make: fn(
            &Generator,
            &mut Unstructured<'_>,
            &Profile,
        ) -> std::result::Result<T, plumbline_generators::NoCandidate>,
    ) -> Vec<(T, u64)> {
        let campaign = self.campaign;
        let mut made = Vec::new();
        for _ in 0..self.room(count) {
            let path = [campaign.seed, self.number, self.done, 1];
            self.done += 1;
            let attempt = contained(|| campaign.generator.persist(&path, profile, make));
            match attempt
                .and_then(|attempt| attempt.map_err(|error| Skip::new(Reason::NotGenerated, error.to_string())))
            {
                Ok(thing) => made.push((thing, campaign.seed ^ self.number << 40 ^ self.done)),
                Err(skip) => campaign.ledger.count(&skip.into()),
            }
        }
        made
    }

    fn programs(&mut self, profile: &Profile, count: usize) -> Vec<Subject> {
        let subject = |(program, seed)| Subject::generated(program, seed);
        self.make(count, profile, Generator::program).into_iter().map(subject).collect()
    }

    /// Mutants and their twins.
    fn verifier_round(&mut self, u: &mut Unstructured<'_>) -> Result<()> {
        let mut subjects = Vec::new();
        for _ in 0..4 {
            let profile = self.campaign.generator.profile(u).for_verifiers();
            for (mutant, _) in self.make(profile.group_size().min(96) / 6, &profile, Generator::mutant) {
                subjects.push(Subject {
                    module: mutant.module,
                    claim: Claim::Breaks(mutant.violation.into()),
                    calls: Vec::new(),
                });
                if self.room(1) == 1 {
                    self.done += 1;
                    subjects.push(Subject { module: mutant.twin, claim: Claim::WellTyped, calls: Vec::new() });
                }
            }
        }
        let judge = crate::judge::Judge { verifies_only: true, ..self.campaign.searching() };
        self.campaign.settle(&subjects, Some(&Pipeline::default()), judge).map(drop)
    }

    /// Variations of the functions of one of the user's files.
    fn varied_round(&mut self, u: &mut Unstructured<'_>, given: Option<Pipeline>) -> Result<()> {
        let campaign = self.campaign;
        let Ok(file) = u.choose(&campaign.seeds) else { return Ok(()) };
        let mut subjects = Vec::new();
        for _ in 0..self.room(64) {
            let bytes = entropy(&[campaign.seed, self.number, self.done, 1], 2048);
            self.done += 1;
            let u = &mut Unstructured::new(&bytes);
            let Ok(program) = u.choose(&file.programs) else { continue };
            match contained(|| campaign.judge.varied(u, program, campaign.seed ^ self.done)) {
                Ok(subject) => subjects.push(subject?),
                Err(skip) => campaign.ledger.count(&skip.into()),
            }
        }
        let own = u.choose(&file.pipelines).ok().filter(|_| percent(u) < 50).cloned();
        let pipeline = given.or(own).unwrap_or_else(|| {
            let modules: Vec<&Module> = subjects.iter().map(|subject| &subject.module).collect();
            campaign.menu.pipeline(u, &modules, None, 0, &|pass| self.learning.scale(pass))
        });
        self.drop_unsuited(&mut subjects, &pipeline);
        self.judge(&subjects, Some(&pipeline)).map(drop)
    }

    fn drop_unsuited(&self, subjects: &mut Vec<Subject>, pipeline: &Pipeline) {
        for _ in subjects.extract_if(.., |subject| !PassMenu::suits(pipeline, &subject.module)) {
            let skip = Skip::new(Reason::Refused, "the pass documents that it does not take such a program");
            self.campaign.ledger.count(&skip.into());
        }
    }

    /// Programs that suit a pipeline, from this many profiles.
    fn programs_for(&mut self, pipeline: &Pipeline, parts: usize) -> Vec<Subject> {
        let (campaign, mut subjects) = (self.campaign, Vec::new());
        let surplus = if self.novelty.is_some() { SURPLUS } else { 1 };
        for part in 0..(parts * surplus) as u64 {
            let bytes = entropy(&[campaign.seed, self.number, self.done, 2 + part], 4096);
            let profile = campaign.menu.profile_for(&mut Unstructured::new(&bytes), &campaign.generator, pipeline);
            subjects.extend(self.programs(&profile, profile.group_size() / PROFILES));
        }
        let count = subjects.len() / surplus;
        match (&mut self.novelty, PassMenu::main_pass(pipeline)) {
            (Some(novelty), Some(pass)) => novelty.rarest(pass, subjects, count, |subject| &subject.module),
            _ => subjects,
        }
    }

    fn lowering_path(&mut self, u: &mut Unstructured<'_>) -> Result<()> {
        let campaign = self.campaign;
        let (profile, mut focus) = campaign.menu.profile(u, &campaign.generator, &mut self.rota);
        // A few programs show which passes are worth running, and the pipeline then says how many more to make.
        let mut subjects = self.programs(&profile, 12);
        for depth in 0..DEEPEST {
            let modules: Vec<&Module> = subjects.iter().map(|subject| &subject.module).collect();
            let pipeline = campaign.menu.pipeline(u, &modules, focus.take(), depth, &|pass| self.learning.scale(pass));
            let preserves = |module: &&Module| {
                pipeline.passes.iter().all(|pass| plumbline_generators::preserves_meaning(pass, module))
            };
            let scale = pipeline.passes.iter().map(|pass| self.learning.scale(&pass.name)).min().unwrap_or(100);
            let parts = if modules.iter().any(preserves) { 1 + PROFILES * scale / 100 } else { 0 };
            if depth == 0 {
                subjects.extend(self.programs_for(&pipeline, parts));
            } else {
                let is_sought = |op: &str| pipeline.passes.iter().any(|pass| looks_for(pass, op));
                subjects.retain(|subject| {
                    PassMenu::suits(&pipeline, &subject.module) && subject.module.op_names().into_iter().any(is_sought)
                });
                subjects.truncate(self.room(16 + 16 * parts));
                self.fed_back += subjects.len() as u64;
            }
            self.drop_unsuited(&mut subjects, &pipeline);
            let judgements = self.judge(&subjects, Some(&pipeline))?;
            let sound = subjects
                .into_iter()
                .zip(judgements)
                .filter(|(_, judgement)| judgement.failures.is_empty() && judgement.skip.is_none());
            subjects = sound
                .filter_map(|(subject, judgement)| Some(Subject { module: judgement.output?, ..subject }))
                .collect();
            // What the compiler printed is valid, but it may hold ops that plumbline cannot vouch for.
            subjects.retain(|subject| {
                subject.module.function(Program::ENTRY).is_some()
                    && !subject.module.counted_ops().is_empty()
                    && campaign.generator.can_spell(&subject.module)
            });
            subjects.iter_mut().for_each(|subject| subject.claim = Claim::Unknown);
            let goes_on = percent(u) < if PassMenu::lowers(&pipeline) { 90 } else { 25 };
            if !goes_on || subjects.len() < 12 || self.is_over() {
                break;
            }
        }
        Ok(())
    }

    /// With no pipeline, the programs are run natively.
    fn judge(&mut self, subjects: &[Subject], pipeline: Option<&Pipeline>) -> Result<Vec<Judgement>> {
        let mut judge = self.campaign.searching();
        if !subjects.iter().any(|subject| subject.module.has_kernel()) {
            judge.step_limit = judge.step_limit.min(SEARCH_STEPS);
        }
        // Making machine code takes far longer than a pass, and counted cases must not depend on the machine's speed.
        let learns_from = pipeline.filter(|_| self.length == ENDLESS);
        if let Some(patience) = learns_from.and(judge.target.info().patience) {
            judge.timeout = judge.timeout.min(patience);
        }
        let judgements = self.campaign.settle(subjects, pipeline, judge)?;
        if let Some(pipeline) = learns_from {
            judgements.iter().for_each(|judgement| self.learning.record(pipeline, judgement));
        }
        Ok(judgements)
    }
}
