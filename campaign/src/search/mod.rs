//! A campaign: where its programs come from, what steers it, and how its jobs share the work.

mod batch;
mod blindness;
mod block;
mod calibration;
mod feedback;
mod find_lowering;
mod follow_up;
mod scheduler;
mod sources;

use std::time::{Duration, Instant};

use plumbline_generators::{Generator, PassMenu};
use plumbline_ir::Pipeline;
use plumbline_reports::Summary;
use plumbline_targets::Cancel;
use plumbline_targets::Speed;

pub(crate) use self::blindness::Blindness;
pub(crate) use self::calibration::Calibration;
pub(crate) use self::find_lowering::find_lowering;
pub use self::scheduler::{Budget, STACK_BYTES};
pub(crate) use self::scheduler::{Schedule, check_address_space};
pub(crate) use self::sources::{Descriptions, SeedIndex};
use crate::Result;
use crate::input::seeds::SeedFile;
use crate::judge::Judge;
use crate::triage::Findings;

/// What all the jobs of a campaign share.
pub(crate) struct Campaign<'a> {
    pub seed: u64,
    pub generator: Generator,
    pub menu: PassMenu,
    pub seeds: Vec<SeedFile>,
    pub seed_index: SeedIndex,
    pub descriptions: Option<Descriptions>,
    /// The pipelines that the user named.
    pub passes: &'a [Pipeline],
    pub native_percent: u8,
    /// With the full time limit.
    pub judge: Judge<'a>,
    pub findings: Findings,
    pub blindness: Blindness,
    pub calibration: Calibration,
    /// Bugs listed in `--known` or shared with the baseline are left out, so a failure must be reduced far enough to
    /// tell, even past the deadline.
    pub leaves_out_old_bugs: bool,
    /// The most programs for one compiler process.
    pub batch: usize,
    pub deadline: Option<Instant>,
    pub cancel: Cancel,
}

/// A judge that gives up on a program early. A new hang is then confirmed under the full limit.
pub(crate) fn impatient(judge: Judge<'_>) -> Judge<'_> {
    match judge.target.info().speed {
        Speed::Fast => judge.within(Duration::from_secs(2)),
        Speed::Slow => judge,
    }
}

impl Campaign<'_> {
    fn is_over(&self) -> bool {
        self.cancel.is_cancelled() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Writes the summary as it stands, and returns it.
    fn save(&self) -> Result<Summary> {
        let (ledger, blind) = (&self.findings.ledger, self.blindness.reasons(self.judge.target));
        ledger.update(|summary| summary.blind = summary.mostly_skipped().into_iter().chain(blind).collect());
        ledger.save()
    }
}
