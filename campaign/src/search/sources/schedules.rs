//! Generated payloads under generated transform schedules. What one step makes of a payload is the next one's input, so
//! each step is judged on its own.

use std::collections::BTreeMap;

use arbitrary::Unstructured;
use plumbline_generators::{entropy, schedules};
use plumbline_ir::{Pass, Pipeline, schedule};

use super::{Block, CHOICE_BYTES, Campaign, Purpose, Round, Source};
use crate::Result;
use crate::judge::{Claim, Judgement, Route, Subject};

const PROFILES: u64 = 6;
const PAYLOADS_PER_PROFILE: usize = 10;
/// The most steps that one payload goes through: enough to tile, pad, vectorize and lower.
const DEEPEST: u64 = 5;
/// Fewer payloads are not worth a process.
const FEWEST: usize = 6;
/// Unrolling can make a payload too large to be worth another step.
const MOST_OPS: usize = 150;
/// A step's weight halves once it has failed this often, because each failure costs runs of its own.
const FAILURES_TO_HALVE: usize = 8;

#[derive(Default)]
pub(super) struct Schedules {
    /// By step. They are counted only where answers may steer.
    failures: BTreeMap<&'static str, usize>,
}

/// The payload for the next step, if this one was right.
fn next_payload(campaign: &Campaign<'_>, subject: Subject, judgement: Judgement) -> Option<Subject> {
    if !judgement.failures.is_empty() || judgement.skip.is_some() {
        return None;
    }
    let mut module = schedule::payload(judgement.output.as_ref().unwrap_or(&subject.module));
    schedule::remove_marks(&mut module);
    let is_usable = module.counted_ops().len() <= MOST_OPS && campaign.generator.can_spell(&module);
    is_usable.then_some(Subject { module, ..subject })
}

impl Source for Schedules {
    fn takes(&self, campaign: &Campaign<'_>, round: &mut Round<'_>) -> bool {
        let percent = match &round.given {
            None => campaign.generator.schedule_percent(),
            Some(pipeline) if pipeline.runs_schedule() => 100,
            Some(_) => 0,
        };
        percent > 0 && campaign.judge.target.info().passes.contains_key(schedule::INTERPRETER) && round.is_due(percent)
    }

    fn run(&mut self, block: &mut Block<'_>, round: &mut Round<'_>) -> Result<()> {
        let campaign = block.campaign;
        let pipeline = round.given.take().unwrap_or_else(|| Pipeline::from(vec![Pass::new(schedule::INTERPRETER, "")]));
        let mut payloads = Vec::new();
        for part in 0..PROFILES {
            let bytes = block.entropy(Purpose::Profile(part), CHOICE_BYTES);
            let profile = campaign.generator.payload_profile(&mut Unstructured::new(&bytes));
            payloads.extend(block.programs(&profile, PAYLOADS_PER_PROFILE));
        }
        for depth in 0..DEEPEST {
            let scale =
                |step: &str| 1 + 99 * FAILURES_TO_HALVE / (FAILURES_TO_HALVE + self.failures.get(step).unwrap_or(&0));
            let scheduled = |payload: Subject| {
                let bytes = entropy(&[payload.calls.first()?.more.unwrap_or(0), depth], CHOICE_BYTES);
                let (module, step) = schedules::schedule(&mut Unstructured::new(&bytes), &payload.module, &scale)?;
                // The reference verifier cannot vouch for a schedule.
                Some((Subject { module, claim: Claim::Unknown, ..payload }, step))
            };
            let (mut subjects, steps): (Vec<_>, Vec<_>) = payloads.into_iter().filter_map(scheduled).unzip();
            if depth > 0 {
                subjects.truncate(block.room(subjects.len()));
                block.count_fed_back(subjects.len());
            }
            let judgements = block.judge(&subjects, Route::Passes(&pipeline))?;
            for (step, judgement) in steps.into_iter().zip(&judgements) {
                if block.is_timed() && !judgement.failures.is_empty() {
                    *self.failures.entry(step).or_default() += 1;
                }
            }
            let judged = subjects.into_iter().zip(judgements);
            payloads = judged.filter_map(|(subject, judgement)| next_payload(campaign, subject, judgement)).collect();
            if payloads.len() < FEWEST || block.is_over() {
                break;
            }
        }
        Ok(())
    }
}
