//! `--mutate`: variants of the programs of one of the user's files. Those that the verifier accepts go through a few
//! pipelines, and what comes out of one may go through the next.

mod index;
mod pipelines;

use std::collections::VecDeque;

use arbitrary::Unstructured;
use plumbline_generators::{Variant, cost, is_small};
use plumbline_ir::{Module, verify};

pub(crate) use self::index::SeedIndex;
use self::index::weighted;
use self::pipelines::Drawn;
use super::variants::{self, skip};
use super::{Block, CHOICE_BYTES, Campaign, Purpose, Round, Source};
use crate::Result;
use crate::judge::{Claim, Judgement, Route, Subject, contained};

/// Its share of the rounds that are left to it, and that share where the tests have the project's own ops or passes.
const PERCENT: u8 = 60;
const PERCENT_IF_OWN: u8 = 80;
const VARIANTS: usize = 32;
/// A group ends early at this [`cost`].
const GROUP_COST: usize = 1500;
/// The verifier is asked once for so many pipelines.
const PIPELINES: usize = 3;
/// So many programs try a pipeline first. The rest follow only if it took some and changed some.
const SAMPLE: usize = 6;
/// How often the output of a pipeline goes through another.
const ONWARD_PERCENT: u8 = 30;
/// How many groups of output a timed campaign keeps to make variants of, and how often it does.
const KEPT_GROUPS: usize = 256;
const KEPT_PERCENT: u8 = 15;

#[derive(Default)]
pub(super) struct Seeds {
    /// What passes made of earlier variants. It has ops and types in combinations that no test has.
    kept: VecDeque<Vec<Module>>,
}

/// A group of different variants, the smaller programs more often.
fn variants(block: &mut Block<'_>, programs: &[&Module]) -> Vec<(Variant, ())> {
    let corpus = &block.campaign.seed_index.corpus;
    let weights: Vec<_> = programs.iter().map(|&program| (program, 1 + 10_000 / (20 + cost(program)))).collect();
    let (mut group, mut total) = (Vec::<(Variant, ())>::new(), 0);
    for _ in 0..block.room(VARIANTS) {
        let bytes = block.entropy(Purpose::Case, CHOICE_BYTES);
        block.take_spare_number();
        let u = &mut Unstructured::new(&bytes);
        let Some(program) = weighted(u, &weights) else { break };
        match contained(|| corpus.vary(u, program, &|edit| block.feedback.edit_weight(edit))) {
            Ok(variant) if group.iter().any(|(other, _)| other.module.ops == variant.module.ops) => {}
            Ok(variant) => {
                total += cost(&variant.module);
                group.push((variant, ()));
            }
            Err(defect) => skip(block, defect),
        }
        if total > GROUP_COST {
            break;
        }
    }
    group
}

/// The variants that the target's verifier accepts.
fn accepted(block: &mut Block<'_>, variants: Vec<(Variant, ())>) -> Result<Vec<Subject>> {
    let (campaign, (accepted, asked)) = (block.campaign, variants::accepted(block, variants)?);
    campaign.findings.ledger.update(|summary| {
        if let Some(seeds) = &mut summary.seeds {
            seeds.variants += asked;
            seeds.accepted_variants += accepted.len() as u64;
        }
    });
    // On a project's own passes a well-typed program is worth running even where its results cannot be compared.
    let vouched_for =
        |(subject, ()): (Subject, ())| match !campaign.seed_index.has_own && verify(&subject.module).is_well_typed() {
            true => Subject { claim: Claim::WellTyped, ..subject },
            false => subject,
        };
    Ok(accepted.into_iter().map(vouched_for).collect())
}

/// Judges programs under a pipeline, and gives what it made of them.
fn run(block: &mut Block<'_>, subjects: &[Subject], drawn: &Drawn) -> Result<Vec<Module>> {
    let mut sample: Vec<Subject> = subjects.iter().filter(|it| drawn.suits(&it.module)).cloned().collect();
    let rest = sample.split_off(if drawn.is_given { sample.len() } else { SAMPLE.min(sample.len()) });
    let is_useful = |judgement: &Judgement| judgement.changed && judgement.failures.is_empty();
    let mut judgements = Vec::new();
    for mut part in [sample, rest] {
        part.truncate(block.room(part.len()));
        block.count_fed_back(part.len());
        block.drop_unsuited(&mut part, &drawn.pipeline);
        judgements.extend(block.judge(&part, Route::Passes(&drawn.pipeline))?);
        if !judgements.iter().any(is_useful) {
            break;
        }
    }
    let mut outputs: Vec<Module> = judgements.into_iter().filter(is_useful).filter_map(|it| it.output).collect();
    outputs.retain(|output| is_small(output) && !output.counted_ops().is_empty());
    outputs.iter_mut().for_each(|output| block.campaign.registry.bind(output));
    Ok(outputs)
}

impl Seeds {
    /// Takes the output of one pipeline through another, and keeps some of it.
    fn go_on(&mut self, block: &mut Block<'_>, round: &mut Round<'_>, mut outputs: Vec<Module>) -> Result<()> {
        let campaign = block.campaign;
        outputs.retain(|output| campaign.seed_index.is_of_interest(output));
        if outputs.is_empty() {
            return Ok(());
        }
        if block.is_timed() {
            self.kept.truncate(KEPT_GROUPS - 1);
            self.kept.push_front(outputs.iter().take(SAMPLE).cloned().collect());
        }
        if round.chance(ONWARD_PERCENT) {
            let subject = |output| contained(|| Subject::learned(output, campaign.seed)).ok();
            let subjects: Vec<_> = outputs.into_iter().filter_map(subject).collect();
            let drawn = pipelines::draw(block, round, &[], &subjects);
            run(block, &subjects, &drawn)?;
        }
        Ok(())
    }
}

impl Source for Seeds {
    fn takes(&self, campaign: &Campaign<'_>, round: &mut Round<'_>) -> bool {
        let index = &campaign.seed_index;
        let percent = if index.has_own { PERCENT_IF_OWN } else { PERCENT };
        !campaign.seeds.is_empty() && (index.is_all_that_is_wanted || round.chance(percent))
    }

    fn run(&mut self, block: &mut Block<'_>, round: &mut Round<'_>) -> Result<()> {
        let (campaign, index) = (block.campaign, &block.campaign.seed_index);
        let (programs, own) = match round.u.choose_index(self.kept.len()) {
            Ok(at) if round.chance(KEPT_PERCENT) => (self.kept[at].iter().collect(), Vec::new()),
            _ => index.draw(&mut round.u, &campaign.seeds, round.given.as_ref()),
        };
        let variants = variants(block, &programs);
        let subjects = accepted(block, variants)?;
        if subjects.is_empty() {
            return Ok(());
        }
        if let Some(pipeline) = round.given.take() {
            return run(block, &subjects, &Drawn::given(pipeline)).map(drop);
        }
        let mut tried = Vec::new();
        for _ in 0..PIPELINES {
            let drawn = pipelines::draw(block, round, &own, &subjects);
            if !tried.contains(&drawn.pipeline) {
                let outputs = run(block, &subjects, &drawn)?;
                self.go_on(block, round, outputs)?;
                tried.push(drawn.pipeline);
            }
        }
        Ok(())
    }
}
