//! Takes each pass in turn to the corpus's example of each op that it may have code for. A pattern is entered as soon as
//! its pass meets its op, and chance would take long to bring every such pair together.

use std::collections::BTreeMap;

use arbitrary::Unstructured;
use plumbline_generators::{CANONICALIZE, PassMenu, is_small, is_stock_op};
use plumbline_ir::Pipeline;
use plumbline_reports::Kind;

use super::offers::{Offer, Offers};
use super::{Block, Campaign, Purpose, Round, Source, weighted};
use crate::Result;
use crate::judge::contained;
use crate::search::affinity::Prospect;
use crate::search::corpus;

const PERCENT: u8 = 15;
/// A project's own tests say better which passes suit its ops.
const PERCENT_BESIDE_TESTS: u8 = 10;
/// The corpus has examples of too few ops before it has so many entries.
const LEAST_ENTRIES: usize = 200;
/// The ops of promising dialects in one round. Those that the pass has met make up the least.
const MOST_OPS: usize = 384;
const LEAST_OPS: usize = 48;
/// The ops that show whether a dialect is promising.
const PROBES: usize = 2;
/// How much more often the canonicalizer has its turn, and a pass that stock MLIR lacks.
const CANONICALIZE_WEIGHT: usize = 24;
const OWN_WEIGHT: usize = 8;
const CHOICE_BYTES: usize = 32_000;

pub(super) struct Crossing;

/// One of the passes that have had the fewest turns for their weights.
fn next_pass<'o>(block: &Block<'_>, u: &mut Unstructured<'_>, offers: &'o Offers) -> Option<&'o Offer> {
    let mut affinity = block.campaign.affinity();
    let weight = |offer: &Offer| {
        let turns = affinity.turns.get(&offer.name).copied().unwrap_or(0);
        let weight = match offer.name.as_str() {
            CANONICALIZE => CANONICALIZE_WEIGHT,
            _ if offer.is_own => OWN_WEIGHT,
            _ => 1,
        };
        ((weight << 20) >> (3 * turns / weight).min(20)) * block.feedback.pass_weight(&offer.name).max(25)
    };
    let offer = weighted(u, &Vec::from_iter(offers.all().iter().map(|offer| (offer, weight(offer)))))?;
    *affinity.turns.entry(offer.name.clone()).or_default() += 1;
    Some(offer)
}

/// The ops to give a pass, in any order: those of the dialects with this prospect.
fn ops_for(block: &Block<'_>, u: &mut Unstructured<'_>, offer: &Offer, wanted: Prospect) -> Vec<String> {
    let (mut ops, affinity) = (block.campaign.corpus.ops(), block.campaign.affinity());
    ops.sort_by_cached_key(|op| {
        (affinity.has_met(&offer.name, op), is_stock_op(op), u.arbitrary::<u16>().unwrap_or(0))
    });
    let mut counts = BTreeMap::<String, usize>::new();
    ops.retain(|op| {
        let dialect = op.split('.').next().unwrap_or_default();
        let is_named = offer.name == CANONICALIZE || offer.is_about(dialect);
        let prospect = if is_named { Prospect::Promising } else { affinity.prospect(&offer.name, dialect) };
        let count = counts.entry(dialect.to_owned()).or_default();
        *count += 1;
        prospect == wanted && (wanted == Prospect::Promising || *count <= PROBES)
    });
    let new = ops.iter().take_while(|op| !affinity.has_met(&offer.name, op)).count();
    ops.truncate(new.clamp(LEAST_OPS, MOST_OPS));
    ops
}

fn cross(block: &mut Block<'_>, offer: &Offer, pipeline: &Pipeline, prospect: Prospect) -> Result<()> {
    let (campaign, bytes) = (block.campaign, block.entropy(Purpose::Case, CHOICE_BYTES));
    let (u, seed) = (&mut Unstructured::new(&bytes), block.take_spare_number());
    let (mut examples, mut subjects) = (Vec::new(), Vec::new());
    for op in ops_for(block, u, offer, prospect) {
        let is_first = !campaign.affinity().has_met(&offer.name, &op);
        if let Some(entry) = campaign.corpus.example(u, &op, is_first)
            && is_small(&entry.module)
            && PassMenu::suits(pipeline, &entry.module)
            && let Ok(subject) =
                contained(|| corpus::subject(entry.module.clone(), entry.inputs.clone(), pipeline, seed))
        {
            examples.push((op, entry));
            subjects.push(subject);
        }
    }
    let judgements = block.judge_sample_first(subjects, pipeline)?;
    let mut affinity = campaign.affinity();
    for ((op, entry), judgement) in examples.iter().zip(judgements) {
        affinity.add(&offer.name, op, !judgement.new_blocks.is_empty());
        if judgement.failures.iter().any(|failure| matches!(failure.kind, Kind::Crash | Kind::Hang)) {
            entry.count_death();
        }
    }
    Ok(())
}

impl Source for Crossing {
    fn takes(&self, campaign: &Campaign<'_>, round: &mut Round<'_>) -> bool {
        let is_free = round.given.is_none() && campaign.deadline.is_some() && campaign.descriptions.is_some();
        let percent = if campaign.seed_index.has_own { PERCENT_BESIDE_TESTS } else { PERCENT };
        is_free && campaign.is_guided() && campaign.corpus.kept() >= LEAST_ENTRIES && round.is_due(percent)
    }

    fn run(&mut self, block: &mut Block<'_>, round: &mut Round<'_>) -> Result<()> {
        block.take_spare_number();
        let offers = block.campaign.descriptions.as_ref().map(|descriptions| &descriptions.offers);
        let Some(offer) = offers.and_then(|offers| next_pass(block, &mut round.u, offers)) else { return Ok(()) };
        let Some(pipeline) = offer.pipeline(block, &mut round.u) else { return Ok(()) };
        if block.campaign.may_run(&pipeline)? {
            cross(block, offer, &pipeline, Prospect::Open)?;
            cross(block, offer, &pipeline, Prospect::Promising)?;
        }
        Ok(())
    }
}
