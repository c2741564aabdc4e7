//! Generated programs under a pipeline that the user named, or that the target always runs.

use arbitrary::Unstructured;

use super::{Block, CHOICE_BYTES, Campaign, Purpose, Round, Source};
use crate::Result;
use crate::judge::Route;

/// The profiles in a group.
const PROFILES: u64 = 4;
/// One process start serves a whole group, and under named passes there is no other pipeline to move on to.
const PROFILES_UNDER_NAMED_PASSES: u64 = 16;
/// A compiler that makes code takes up to a second for a program.
const COMPILED_PER_PROFILE: usize = 4;

pub(super) struct Given;

impl Source for Given {
    fn takes(&self, _: &Campaign<'_>, round: &mut Round<'_>) -> bool {
        round.given.is_some()
    }

    fn run(&mut self, block: &mut Block<'_>, round: &mut Round<'_>) -> Result<()> {
        let campaign = block.campaign;
        let makes_code = !campaign.judge.target.info().kind.prints_ir();
        let profiles = if campaign.passes.is_empty() || makes_code { PROFILES } else { PROFILES_UNDER_NAMED_PASSES };
        let mut subjects = Vec::new();
        for part in 0..profiles {
            let bytes = block.entropy(Purpose::Profile(part), CHOICE_BYTES);
            let profile = campaign.generator.profile(&mut Unstructured::new(&bytes));
            let count = if makes_code { COMPILED_PER_PROFILE } else { profile.group_size() / 4 };
            subjects.extend(block.programs(&profile, count));
        }
        block.judge(&subjects, Route::Passes(&round.given.take().unwrap_or_default())).map(drop)
    }
}
