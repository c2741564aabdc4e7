//! Where a campaign's programs come from. A block is a series of rounds, and each round belongs to one source.

mod crossing;
mod given;
mod ill_typed;
mod learned;
mod lowering_path;
mod mutation;
mod native;
mod offers;
mod schedules;
mod seeds;
mod sweep;
mod variants;

use std::time::Duration;

use arbitrary::Unstructured;
use plumbline_ir::Pipeline;

pub(crate) use self::learned::Descriptions;
pub(crate) use self::seeds::SeedIndex;
use super::Campaign;
use super::block::{Block, Purpose};
use crate::Result;

/// The random bytes for the choices of one round, or of one profile.
const CHOICE_BYTES: usize = 4096;

/// A source lives as long as its block, so it may remember earlier rounds.
trait Source {
    /// Whether it takes this round.
    fn takes(&self, campaign: &Campaign<'_>, round: &mut Round<'_>) -> bool;

    /// Makes programs, and has [`Block::judge`] judge them. It must use up at least one case number.
    fn run(&mut self, block: &mut Block<'_>, round: &mut Round<'_>) -> Result<()>;
}

/// A round goes to the first of these that takes it.
fn sources() -> Vec<Box<dyn Source>> {
    vec![
        Box::new(Stock(schedules::Schedules::default())),
        Box::new(mutation::Mutation),
        Box::new(crossing::Crossing),
        Box::new(learned::Learned::default()),
        Box::new(Stock(sweep::Sweeps::default())),
        Box::new(Stock(native::Native)),
        Box::new(Stock(ill_typed::IllTyped)),
        Box::new(seeds::Seeds::default()),
        Box::new(Stock(given::Given)),
        Box::new(Stock(lowering_path::LoweringPath::default())),
    ]
}

/// A source whose programs have none of a project's own ops. Its rounds are short where the project's tests have some.
struct Stock<S>(S);

impl<S: Source> Source for Stock<S> {
    fn takes(&self, campaign: &Campaign<'_>, round: &mut Round<'_>) -> bool {
        !campaign.seed_index.is_all_that_is_wanted && self.0.takes(campaign, round)
    }

    fn run(&mut self, block: &mut Block<'_>, round: &mut Round<'_>) -> Result<()> {
        const CASES: u64 = 24;
        block.ration(block.campaign.seed_index.has_own.then_some(CASES));
        let ran = self.0.run(block, round);
        block.ration(None);
        ran
    }
}

struct Round<'b> {
    u: Unstructured<'b>,
    /// The pipeline to use, where the user or the target leaves plumbline no choice.
    given: Option<Pipeline>,
    /// In a timed campaign, the part of the search time that the source which is being asked has had.
    time_share: Option<f64>,
}

impl<'b> Round<'b> {
    fn new(campaign: &Campaign<'_>, bytes: &'b [u8]) -> Round<'b> {
        let (info, mut u) = (campaign.judge.target.info(), Unstructured::new(bytes));
        let pipelines = if campaign.passes.is_empty() { info.kind.pipelines() } else { campaign.passes };
        let given = u.choose(pipelines).ok().cloned().or_else(|| (!info.kind.takes_passes()).then(Pipeline::default));
        Round { u, given, time_share: None }
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.u.arbitrary::<u16>().unwrap_or(0) % 100 < percent.into()
    }

    /// Whether a source that is to have this share of the time, or of counted rounds, has its turn.
    fn is_due(&mut self, percent: u8) -> bool {
        self.time_share.map_or_else(|| self.chance(percent), |share| 100.0 * share <= percent.into())
    }
}

pub(super) fn weighted<T: Copy>(u: &mut Unstructured<'_>, choices: &[(T, usize)]) -> Option<T> {
    let total: usize = choices.iter().map(|(_, weight)| weight).sum();
    let (ticket, mut sum) = (u.choose_index(total).ok()?, 0);
    let reaches = |(_, weight): &&(T, usize)| {
        sum += weight;
        sum > ticket
    };
    choices.iter().find(reaches).map(|(choice, _)| *choice)
}

/// Plays rounds until the block is full or the campaign ends.
pub(super) fn fill(block: &mut Block<'_>) -> Result<()> {
    let mut sources = Vec::from_iter(sources().into_iter().map(|it| (it, Duration::ZERO)));
    while !block.is_over() {
        let (bytes, now) = (block.entropy(Purpose::Round, CHOICE_BYTES), block.search_time());
        let round = &mut Round::new(block.campaign, &bytes);
        let taker = sources.iter_mut().find(|(source, spent)| {
            round.time_share = block.is_timed().then(|| spent.div_duration_f64(now.max(Duration::from_nanos(1))));
            source.takes(block.campaign, round)
        });
        let Some((source, spent)) = taker else { break };
        source.run(block, round)?;
        *spent += block.search_time().saturating_sub(now);
    }
    Ok(())
}
