//! Programs for the verifier: mutants that break one rule each, and their well-typed twins.

use plumbline_generators::Generator;
use plumbline_ir::Pipeline;

use super::{Block, Campaign, Round, Source};
use crate::Result;
use crate::judge::{Claim, Route, Subject};

/// Its share of the rounds. A rejected program costs ten times what an accepted one does.
const PERCENT: u8 = 9;
/// Its share of a timed campaign on a tool like `mlir-opt`, where the other sources' rounds are long and few.
const TIME_PERCENT: u8 = 5;
/// A target with pipelines of its own has no lowering paths, which take several groups in one round.
const PERCENT_WITHOUT_PATHS: u8 = 27;
const PROFILES: usize = 4;
const MOST_MUTANTS_PER_PROFILE: usize = 16;

pub(super) struct IllTyped;

impl Source for IllTyped {
    fn takes(&self, campaign: &Campaign<'_>, round: &mut Round<'_>) -> bool {
        let info = campaign.judge.target.info();
        if info.kind.takes_passes() && round.given.as_ref().is_some_and(Pipeline::is_empty) {
            return true;
        }
        if !campaign.passes.is_empty() || !info.kind.prints_ir() {
            return false;
        }
        if info.tool.is_some() && campaign.deadline.is_some() && !campaign.seed_index.has_own {
            return round.is_due(TIME_PERCENT);
        }
        round.chance(if info.kind.pipelines().is_empty() { PERCENT } else { PERCENT_WITHOUT_PATHS })
    }

    fn run(&mut self, block: &mut Block<'_>, round: &mut Round<'_>) -> Result<()> {
        let mut subjects = Vec::new();
        for _ in 0..PROFILES {
            let profile = block.campaign.generator.profile(&mut round.u).for_verifiers();
            let count = (profile.group_size() / 6).min(MOST_MUTANTS_PER_PROFILE);
            for (mutant, _) in block.make(count, &profile, Generator::mutant) {
                subjects.push(Subject::uncalled(mutant.module, Claim::Breaks(mutant.violation.into())));
                if block.room(1) == 1 {
                    block.take_number();
                    subjects.push(Subject::uncalled(mutant.twin, Claim::WellTyped));
                }
            }
        }
        block.judge(&subjects, Route::Verifier).map(drop)
    }
}
