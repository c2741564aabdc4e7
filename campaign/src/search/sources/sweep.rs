//! Chains of two and three ops, affine expressions and loops, each next in its sweep.

use std::collections::BTreeMap;

use arbitrary::Unstructured;
use plumbline_generators::{CANONICALIZE, Sweep};
use plumbline_ir::{Module, Pass, Pipeline};

use super::variants::skip;
use super::{Block, Campaign, Purpose, Round, Source};
use crate::Result;
use crate::judge::{Subject, contained};

const PERCENT: u8 = 7;
const PROGRAMS: usize = 128;
const PROGRAM_BYTES: usize = 6000;
/// Beside the canonicalizer.
const DRAWN_PIPELINES: usize = 2;

#[derive(Default)]
pub(super) struct Sweeps {
    /// How far each has come. It starts anywhere, so that jobs and nights do not repeat each other.
    positions: BTreeMap<Sweep, u64>,
}

fn pipelines(block: &Block<'_>, round: &mut Round<'_>, subjects: &[Subject]) -> Vec<Pipeline> {
    if let Some(given) = round.given.take() {
        return vec![given];
    }
    let (campaign, programs) = (block.campaign, Vec::<&Module>::from_iter(subjects.iter().map(|it| &it.module)));
    let weight = |pass: &str| if pass == CANONICALIZE { 0 } else { block.feedback.pass_weight(pass) };
    let mut pipelines: Vec<Pipeline> =
        (0..DRAWN_PIPELINES).map(|_| campaign.menu.pipeline(&mut round.u, &programs, None, 0, &weight)).collect();
    if campaign.judge.target.info().passes.contains_key(CANONICALIZE) {
        pipelines.insert(0, vec![Pass::new(CANONICALIZE, "")].into());
    }
    pipelines
}

impl Source for Sweeps {
    fn takes(&self, campaign: &Campaign<'_>, round: &mut Round<'_>) -> bool {
        let has_passes = round.given.as_ref().is_none_or(|given| !given.is_empty());
        let percent = if campaign.seed_index.has_own { 1 } else { PERCENT };
        campaign.judge.target.info().tool.is_some() && has_passes && round.is_due(percent)
    }

    fn run(&mut self, block: &mut Block<'_>, round: &mut Round<'_>) -> Result<()> {
        let generator = &block.campaign.generator;
        block.take_spare_number();
        let Some(sweep) = generator.sweep(&mut round.u) else { return Ok(()) };
        let position = self.positions.entry(sweep).or_insert(round.u.arbitrary::<u32>().unwrap_or(0).into());
        let mut subjects = Vec::new();
        for _ in 0..block.room(PROGRAMS) {
            let (bytes, seed) = (block.entropy(Purpose::Case, PROGRAM_BYTES), block.take_spare_number());
            *position += 1;
            match contained(|| generator.swept(&mut Unstructured::new(&bytes), sweep, *position)) {
                Ok(Ok(program)) => subjects.push(Subject::generated(program, seed)),
                Ok(Err(discard)) => block.discard(discard),
                Err(defect) => skip(block, defect),
            }
        }
        for pipeline in pipelines(block, round, &subjects).iter().filter(|pipeline| !pipeline.is_empty()) {
            let mut subjects = subjects.clone();
            subjects.retain(|subject| super::lowering_path::is_acted_on(subject, pipeline));
            block.judge_sample_first(subjects, pipeline)?;
        }
        Ok(())
    }
}
