//! Programs built from descriptions, for ops that plumbline does not declare. A round has one dialect as its theme. The
//! verifier first sees each of its ops alone. Those that it accepts are chained, varied and taken through passes.

mod rarities;

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use arbitrary::Unstructured;
use plumbline_generators::{Corpus, Learner, is_small, is_stock_op, learned_mutant};
use plumbline_ir::{Dialect, Module, Pipeline};
use plumbline_targets::{Goal, Info, Outcome, normalise};

use self::rarities::Rarities;
use super::offers::{self, Experience, Offers};
use super::variants::skip;
use super::{Block, Campaign, Purpose, Round, Source, weighted};
use crate::Result;
use crate::input::Wanted;
use crate::judge::{Judgement, Reason, Route, Skip, Subject, contained};
use crate::search::impatient;

/// Enough for a program, and for a few attempts at it.
const PROGRAM_BYTES: usize = 24_000;
/// The most ops that a round tries for the first time, and the most that it tries again.
const NEW_OPS: usize = 400;
const OLD_OPS: usize = 12;
/// How often a round asks the verifier about the ops that it has not accepted.
const WAVES: usize = 3;
/// The programs of a round come from so many swarms of ops.
const SWARMS: usize = 4;
const PROGRAMS_PER_SWARM: usize = 12;
const PIPELINES: usize = 8;
/// Until every dialect has been the theme once, a round moves on sooner.
const PIPELINES_AT_FIRST: usize = 1;
/// How many kept programs join those of a round of declared ops, and those of any other.
const RARITIES: usize = 256;
const RARITIES_BESIDE_A_THEME: usize = 32;
/// So many programs try a pipeline first. The rest follow unless it fails on or refuses most of them.
const SAMPLE: usize = 6;
/// How often a round has declared ops alone, with the theme only in their types and attributes.
const DECLARED_PERCENT: u8 = 30;
const DECLARED_PERCENT_IF_OWN: u8 = 5;
/// How often the output of a pipeline goes through another, and through how many at most.
const ONWARD_PERCENT: u8 = 50;
const DEEPEST: usize = 3;
/// On a tool with dialects of its own, one of those is this much likelier than a stock one.
const OWN_WEIGHT: usize = 200;
/// Of a dialect that has never been the theme. Any other has some tens.
const UNVISITED_WEIGHT: usize = 1000;

/// Its share of the time until every dialect has been the theme, if the campaign is long enough to even that out later.
const SURVEY_PERCENT: u8 = 40;
const TIME_TO_REPAY: Duration = Duration::from_secs(200);

/// What the source starts from in each block.
pub(crate) struct Descriptions {
    learner: Learner,
    pub(super) offers: Offers,
    /// Its share of a timed campaign's time, or of a counted one's rounds.
    percent: u8,
    /// `--ops` or `--dialect` named its ops.
    is_named: bool,
    has_own_ops: bool,
    /// The dialects that no job of a timed campaign has had as its theme.
    unvisited: Mutex<BTreeSet<String>>,
}

impl Descriptions {
    /// `None` if the source has no part in the campaign. `with_tests` says that `--mutate` has programs of its ops.
    pub fn new(learner: Learner, info: &Info, wanted: &Wanted, with_tests: bool) -> Option<Descriptions> {
        let (has_ops, is_named) = (learner.dialects().next().is_some(), !wanted.is_empty());
        if info.tool.is_none() || (is_named && !has_ops) {
            return None;
        }
        let described = learner.registry().descriptions().map(|op| op.dialect());
        let offers = Offers::new(info, &described.chain(Dialect::ALL.iter().map(|dialect| dialect.name())).collect());
        let has_own_ops = learner.dialects().any(|(dialect, _)| !is_stock_op(dialect));
        let percent = match is_named {
            _ if with_tests => 15,
            true if learner.has_required_ops() || wanted.declared(learner.registry()).is_empty() => 100,
            true => 50,
            false if has_own_ops => 80,
            false if offers.has_own() => 60,
            false if has_ops => 13,
            false => 12,
        };
        let unvisited = Mutex::new(learner.dialects().map(|(dialect, _)| dialect.to_owned()).collect());
        Some(Descriptions { learner, offers, percent, is_named, has_own_ops, unvisited })
    }

    /// On a tool with ops of its own, the stock dialects are never all visited.
    fn is_surveying(&self) -> bool {
        !self.has_own_ops && !self.unvisited().is_empty()
    }

    fn unvisited(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.unvisited.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The theme of a round, and whether it is its first. Dialects that have had no round come first, and then those with
    /// many ops and passes.
    fn theme(&self, round: &mut Round<'_>, is_timed: bool) -> (String, bool) {
        let is_about = |dialect: &str| round.given.as_ref().is_some_and(|given| offers::is_about(given, dialect));
        let is_aimed_at = |dialect: &str| !is_stock_op(dialect) || is_about(dialect);
        let is_aiming = self.learner.dialects().any(|(dialect, _)| is_aimed_at(dialect));
        let mut unvisited = self.unvisited();
        let weight = |dialect: &str, ops: usize| {
            let usual = 2 + ops.isqrt() + 4 * self.offers.count_for(dialect).min(8);
            match (is_aimed_at(dialect), is_timed && unvisited.contains(dialect)) {
                (true, is_new) => OWN_WEIGHT * if is_new { UNVISITED_WEIGHT } else { usual },
                // Where some dialects are aimed at, the others are not worth a survey.
                (false, true) if !is_aiming => UNVISITED_WEIGHT + 8 * ops,
                (false, _) => usual,
            }
        };
        let dialects: Vec<_> = self.learner.dialects().map(|(dialect, ops)| (dialect, weight(dialect, ops))).collect();
        let theme = weighted(&mut round.u, &dialects).unwrap_or_default();
        (theme.to_owned(), is_timed && unvisited.remove(theme))
    }
}

#[derive(Default)]
pub(super) struct Learned {
    /// A copy of the campaign's, made for the first round.
    learner: Option<Learner>,
    experience: Experience,
    rarities: Rarities,
}

impl Source for Learned {
    fn takes(&self, campaign: &Campaign<'_>, round: &mut Round<'_>) -> bool {
        let Some(own) = &campaign.descriptions else { return false };
        let can_repay = campaign.deadline.is_some_and(|deadline| deadline > Instant::now() + TIME_TO_REPAY);
        let borrows = can_repay && campaign.passes.is_empty() && own.is_surveying();
        round.is_due(if borrows { own.percent.max(SURVEY_PERCENT) } else { own.percent })
    }

    fn run(&mut self, block: &mut Block<'_>, round: &mut Round<'_>) -> Result<()> {
        let (Some(shared), room) = (&block.campaign.descriptions, block.room(usize::MAX)) else { return Ok(()) };
        let learner = self.learner.get_or_insert_with(|| shared.learner.clone());
        let (theme, is_first_visit) = shared.theme(round, block.is_timed());
        let mut work =
            Work { block, shared, learner, experience: &mut self.experience, rarities: &mut self.rarities, theme };
        work.play(round, is_first_visit)?;
        if !block.is_timed() && block.room(usize::MAX) == room {
            skip(block, Skip::new(Reason::NotGenerated, "no program came of the descriptions"));
        }
        block.take_spare_number();
        Ok(())
    }
}

/// One round.
struct Work<'w, 'c> {
    block: &'w mut Block<'c>,
    shared: &'w Descriptions,
    learner: &'w mut Learner,
    experience: &'w mut Experience,
    rarities: &'w mut Rarities,
    theme: String,
}

impl Work<'_, '_> {
    fn play(&mut self, round: &mut Round<'_>, is_first_visit: bool) -> Result<()> {
        let percent = if self.shared.has_own_ops { DECLARED_PERCENT_IF_OWN } else { DECLARED_PERCENT };
        let is_declared = self.theme.is_empty() || (!self.shared.is_named && !is_first_visit && round.chance(percent));
        let mut programs = Vec::new();
        if !is_declared {
            programs = self.study(round)?;
        }
        let (generator, mut built) = (&self.block.campaign.generator, Vec::new());
        let is_hurried = is_first_visit && !self.shared.has_own_ops && !self.shared.is_named;
        for _ in 0..if is_hurried { 1 } else { SWARMS } {
            let swarm = if is_declared { Vec::new() } else { self.learner.swarm(&mut round.u, &self.theme) };
            for _ in 0..if is_declared || !swarm.is_empty() { self.block.room(PROGRAMS_PER_SWARM) } else { 0 } {
                built.extend(self.make(|learner, u| learner.program(u, generator, &swarm)));
            }
        }
        if !is_declared {
            built = self.verified(built, true)?;
            programs.extend_from_slice(&built);
        }
        let variants = self.variants(&built, is_declared);
        programs.extend(self.verified(variants, false)?);
        let mut subjects = self.subjects(programs);
        let kept = match is_declared {
            true => RARITIES,
            false if self.shared.is_named || self.shared.has_own_ops => 0,
            false => RARITIES_BESIDE_A_THEME,
        };
        let kept: Vec<Subject> = self.rarities.some(&mut round.u, kept).collect();
        self.rarities.add(&subjects);
        subjects.splice(0..0, kept);
        if let Some(pipeline) = round.given.take() {
            return self.judge(subjects, Route::Passes(&pipeline)).map(drop);
        }
        for _ in 0..if is_hurried { PIPELINES_AT_FIRST } else { PIPELINES } {
            // The sample is another each time.
            let turn = SAMPLE.min(subjects.len());
            subjects.rotate_right(turn);
            self.through_passes(round, &subjects, 1)?;
        }
        Ok(())
    }

    fn make(&mut self, make: impl FnOnce(&mut Learner, &mut Unstructured<'_>) -> Option<Module>) -> Option<Module> {
        let bytes = self.block.entropy(Purpose::Case, PROGRAM_BYTES);
        self.block.take_spare_number();
        let made = contained(|| make(self.learner, &mut Unstructured::new(&bytes)));
        made.map_err(|defect| skip(self.block, defect)).ok()?
    }

    /// Shows the verifier the ops that it has not yet accepted, one at a time. Gives the programs that it now accepts.
    fn study(&mut self, round: &mut Round<'_>) -> Result<Vec<Module>> {
        let generator = &self.block.campaign.generator;
        let (new, old): (Vec<_>, Vec<_>) =
            self.learner.unsettled(&mut round.u, &self.theme).into_iter().partition(|&(_, probes)| probes == 0);
        // A counted block is short, and must have cases left for the passes.
        let most = self.block.room(NEW_OPS * 8).div_ceil(8);
        let mut ops: Vec<String> =
            new.into_iter().take(most).chain(old.into_iter().take(OLD_OPS)).map(|(op, _)| op).collect();
        let mut accepted = Vec::new();
        for _ in 0..WAVES {
            let probes = ops.iter().filter_map(|op| self.make(|learner, u| learner.probe(u, generator, op))).collect();
            let programs = self.verified(probes, true)?;
            ops.retain(|op| !programs.iter().any(|program| program.op_names().contains(op.as_str())));
            accepted.extend(programs);
        }
        let subjects = self.subjects(accepted.clone());
        self.judge(subjects, Route::Verifier)?;
        Ok(accepted)
    }

    /// Programs with other signatures, with the edits that tests get, or that break a learned constraint.
    fn variants(&mut self, programs: &[Module], is_declared: bool) -> Vec<Module> {
        let (corpus, theme) = (Corpus::new(programs), self.theme.clone());
        let vary = |learner: &mut Learner, u: &mut Unstructured<'_>| {
            let mut program = u.choose(programs).ok()?.clone();
            let kind = u.choose_index(8).ok()?;
            if kind == 0 && !is_declared {
                return learned_mutant(u, &program).ok().map(|mutant| mutant.module);
            }
            if kind < 4 {
                program = corpus.vary_around_ops(u, &program);
            }
            if kind >= 3 {
                program = learner.resigned(u, &program, &theme)?;
            }
            if kind >= 6 {
                program = learner.resigned(u, &program, &theme).unwrap_or(program);
            }
            Some(program)
        };
        let count = self.block.room(if is_declared { 2 * programs.len() } else { programs.len() });
        (0..count).filter_map(|_| self.make(vary)).collect()
    }

    /// The programs that the verifier accepts. The others are counted, or judged if it did not survive them.
    fn verified(&mut self, mut programs: Vec<Module>, learns: bool) -> Result<Vec<Module>> {
        let (campaign, none) = (self.block.campaign, Pipeline::default());
        let judge = impatient(campaign.judge).until(campaign.deadline);
        let (mut accepted, mut fatal) = (Vec::new(), Vec::new());
        // A refusal may say how to put a program right. That gets one try.
        for is_first in [true, false] {
            let mut outcomes = Vec::new();
            for batch in programs.iter().collect::<Vec<_>>().chunks(campaign.batch) {
                // One refusal would lose a whole nested group, so each is asked about apart.
                outcomes.extend(judge.target.compile(&judge.batch(batch, &none, Goal::Reject))?);
            }
            for (program, outcome) in std::mem::take(&mut programs).into_iter().zip(outcomes) {
                match outcome {
                    Outcome::Accepted => accepted.push(program),
                    Outcome::Rejected(diagnostic) => {
                        self.learner.refused_mark(&diagnostic.message);
                        if learns && is_first {
                            programs.extend(self.learner.refused(&program, &diagnostic.message));
                        }
                        skip(self.block, Skip::new(Reason::Rejected, diagnostic.signature()));
                    }
                    Outcome::Lacks(what) => {
                        self.learner.lacks(&what);
                        skip(self.block, Skip::new(Reason::TargetLacks, normalise(&what)));
                    }
                    Outcome::NotRun => {}
                    _ => fatal.push(program),
                }
            }
        }
        if learns {
            self.learner.accepted(&accepted.iter().collect::<Vec<_>>());
        }
        let fatal = self.subjects(fatal);
        self.judge(fatal, Route::Verifier)?;
        Ok(accepted)
    }

    fn subjects(&mut self, programs: Vec<Module>) -> Vec<Subject> {
        let subject = |program| {
            let seed = self.block.take_spare_number();
            contained(|| Subject::learned(program, seed)).map_err(|defect| skip(self.block, defect)).ok()
        };
        programs.into_iter().filter_map(subject).collect()
    }

    fn judge(&mut self, mut subjects: Vec<Subject>, route: Route<'_>) -> Result<Vec<Judgement>> {
        subjects.truncate(self.block.room(subjects.len()));
        self.block.count_fed_back(subjects.len());
        self.block.drop_unsuited(&mut subjects, route.pipeline());
        if subjects.is_empty() { Ok(Vec::new()) } else { self.block.judge(&subjects, route) }
    }

    /// Judges programs under a drawn pass, and at times what that made of them under another.
    fn through_passes(&mut self, round: &mut Round<'_>, subjects: &[Subject], depth: usize) -> Result<()> {
        let (sample, rest) = subjects.split_at(SAMPLE.min(subjects.len()));
        let ops: BTreeSet<&str> = sample.iter().flat_map(|subject| subject.module.op_names()).collect();
        let company = ops.into_iter().filter_map(|op| op.split('.').next()).collect();
        let drawn = self.shared.offers.draw(self.block, &mut round.u, &self.theme, &company, self.experience);
        let (Some(pipeline), false) = (drawn, sample.is_empty() || self.block.is_over()) else { return Ok(()) };
        if !self.block.campaign.may_run(&pipeline)? {
            return Ok(());
        }
        let is_sound = |judgement: &&Judgement| judgement.failures.is_empty() && judgement.skip.is_none();
        let mut judgements = self.judge(sample.to_vec(), Route::Passes(&pipeline))?;
        if 2 * judgements.iter().filter(is_sound).count() > judgements.len() {
            judgements.extend(self.judge(rest.to_vec(), Route::Passes(&pipeline))?);
        }
        let changed = judgements.iter().filter(is_sound).filter(|judgement| judgement.changed);
        let mut outputs: Vec<Module> = changed.filter_map(|judgement| judgement.output.clone()).collect();
        if let (Some(pass), true) = (pipeline.passes.last(), self.block.is_timed()) {
            self.experience.add(&self.theme, &pass.name, !outputs.is_empty());
        }
        let generator = &self.block.campaign.generator;
        outputs.retain(|output| is_small(output) && !output.counted_ops().is_empty() && generator.can_spell(output));
        // In a counted block, what a pass answers must not change the programs that follow.
        if self.block.is_timed() && outputs.len() >= SAMPLE && depth < DEEPEST && round.chance(ONWARD_PERCENT) {
            let subjects = self.subjects(outputs);
            self.through_passes(round, &subjects, depth + 1)?;
        }
        Ok(())
    }
}
