//! Generated programs under drawn pipelines. What one pipeline makes of a group is the next one's input, so every
//! stage on the way to machine code is judged on its own.

use arbitrary::Unstructured;
use plumbline_generators::{PassMenu, PassScheduler, Program, looks_for, preserves_meaning};
use plumbline_ir::{Module, Pipeline};

use super::{Block, CHOICE_BYTES, Campaign, Purpose, Round, Source};
use crate::Result;
use crate::judge::{Claim, Judgement, Route, Subject};

/// The most pipelines that one group goes through.
const DEEPEST: usize = 7;
/// A group is made of about this many profiles. One would often miss the ops and types that its pipeline gets wrong.
const PROFILES: usize = 6;
/// So many programs show which passes are worth running. Fewer are not worth a process.
const SAMPLE: usize = 12;
/// How many of the compiler's outputs stand for one profile's worth of programs.
const OUTPUTS_PER_PROFILE: usize = 16;
/// How often a path goes on after a lowering, and after any other pipeline.
const ON_AFTER_LOWERING_PERCENT: u8 = 90;
const ON_PERCENT: u8 = 25;

#[derive(Default)]
pub(super) struct LoweringPath {
    scheduler: PassScheduler,
}

/// How many profiles' worth of programs a pipeline deserves. None if it could show no wrong result on the sample.
fn worth(block: &Block<'_>, pipeline: &Pipeline, sample: &[&Module]) -> usize {
    let is_preserved = |module: &&Module| pipeline.passes.iter().all(|pass| preserves_meaning(pass, module));
    let weight = pipeline.passes.iter().map(|pass| block.feedback.pass_weight(&pass.name)).min().unwrap_or(100);
    if sample.iter().any(is_preserved) { 1 + PROFILES * weight / 100 } else { 0 }
}

/// Programs that suit a pipeline, from this many profiles.
fn programs_for(block: &mut Block<'_>, pipeline: &Pipeline, profiles: usize) -> Vec<Subject> {
    let (campaign, mut candidates) = (block.campaign, Vec::new());
    for part in 0..(profiles * block.feedback.surplus()) as u64 {
        let bytes = block.entropy(Purpose::Profile(part), CHOICE_BYTES);
        let profile = campaign.menu.profile_for(&mut Unstructured::new(&bytes), &campaign.generator, pipeline);
        candidates.extend(block.programs(&profile, profile.group_size() / PROFILES));
    }
    block.feedback.select(pipeline, candidates)
}

pub(super) fn is_acted_on(subject: &Subject, pipeline: &Pipeline) -> bool {
    let is_sought = |op: &str| pipeline.passes.iter().any(|pass| looks_for(pass, op));
    PassMenu::suits(pipeline, &subject.module) && subject.module.op_names().into_iter().any(is_sought)
}

/// The compiler's output as the next stage's input, if it was right and there is something left to test.
fn next_stage(campaign: &Campaign<'_>, subject: Subject, judgement: Judgement) -> Option<Subject> {
    let module = judgement.output?;
    let is_sound = judgement.failures.is_empty() && judgement.skip.is_none();
    let has_work = module.function(Program::ENTRY).is_some() && !module.counted_ops().is_empty();
    if !(is_sound && has_work && campaign.generator.can_spell(&module)) {
        return None;
    }
    // What the compiler printed is valid, but it may hold ops that plumbline cannot vouch for.
    Some(Subject { module, claim: Claim::Unknown, ..subject })
}

impl Source for LoweringPath {
    fn takes(&self, _: &Campaign<'_>, _: &mut Round<'_>) -> bool {
        true
    }

    fn run(&mut self, block: &mut Block<'_>, round: &mut Round<'_>) -> Result<()> {
        let campaign = block.campaign;
        let (profile, mut focus) = campaign.menu.profile(&mut round.u, &campaign.generator, &mut self.scheduler);
        let mut subjects = block.programs(&profile, SAMPLE);
        for depth in 0..DEEPEST {
            let modules: Vec<&Module> = subjects.iter().map(|subject| &subject.module).collect();
            let weight = |pass: &str| block.feedback.pass_weight(pass);
            let pipeline = campaign.menu.pipeline(&mut round.u, &modules, focus.take(), depth, &weight);
            let profiles = worth(block, &pipeline, &modules);
            if depth == 0 {
                subjects.extend(programs_for(block, &pipeline, profiles));
            } else {
                subjects.retain(|subject| is_acted_on(subject, &pipeline));
                subjects.truncate(block.room(OUTPUTS_PER_PROFILE * (1 + profiles)));
                block.count_fed_back(subjects.len());
            }
            block.drop_unsuited(&mut subjects, &pipeline);
            let judged = block.judge(&subjects, Route::Passes(&pipeline))?.into_iter().zip(subjects);
            subjects = judged.filter_map(|(judgement, subject)| next_stage(campaign, subject, judgement)).collect();
            let goes_on =
                round.chance(if PassMenu::lowers(&pipeline) { ON_AFTER_LOWERING_PERCENT } else { ON_PERCENT });
            if !goes_on || subjects.len() < SAMPLE || block.is_over() {
                break;
            }
        }
        Ok(())
    }
}
