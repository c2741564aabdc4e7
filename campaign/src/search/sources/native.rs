//! Generated programs that are run as machine code, which tests the whole lowering and the interpreter itself.

use super::{Block, Campaign, Round, Source};
use crate::Result;
use crate::judge::Route;

const PROGRAMS: usize = 48;

pub(super) struct Native;

impl Source for Native {
    fn takes(&self, campaign: &Campaign<'_>, round: &mut Round<'_>) -> bool {
        let target = campaign.judge.target;
        // A compiler that prints no IR has its code run in every round.
        target.runner().is_some() && target.info().kind.prints_ir() && round.chance(campaign.native_percent)
    }

    fn run(&mut self, block: &mut Block<'_>, round: &mut Round<'_>) -> Result<()> {
        let profile = block.campaign.generator.profile(&mut round.u);
        let subjects = block.programs(&profile, PROGRAMS);
        block.judge(&subjects, Route::Native).map(drop)
    }
}
