//! A campaign: where its programs come from, what steers it, and how its jobs share the work.

mod affinity;
mod batch;
mod blindness;
mod block;
mod calibration;
mod corpus;
mod feedback;
mod find_lowering;
mod follow_up;
mod guide;
mod scheduler;
mod sources;
mod state;
mod warm_up;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use plumbline_generators::{Generator, PassMenu};
use plumbline_ir::registry::Registry;
use plumbline_ir::{Module, Pipeline};
use plumbline_reports::Summary;
use plumbline_targets::{Cancel, Speed, TargetError};

pub(crate) use self::affinity::Affinity;
pub(crate) use self::blindness::Blindness;
pub(crate) use self::calibration::Calibration;
pub(crate) use self::corpus::Corpus;
pub(crate) use self::find_lowering::find_lowering;
pub(crate) use self::guide::Guide;
pub use self::scheduler::{Budget, STACK_BYTES};
pub(crate) use self::scheduler::{Schedule, check_address_space};
pub(crate) use self::sources::{Descriptions, SeedIndex};
pub(crate) use self::state::State;
pub(crate) use self::warm_up::WarmUp;
use crate::Result;
use crate::input::seeds::SeedFile;
use crate::judge::Judge;
use crate::triage::Findings;

/// What all the jobs of a campaign share.
pub(crate) struct Campaign<'a> {
    pub seed: u64,
    pub generator: Generator,
    pub registry: Registry,
    /// Whether a program has the ops that the user asked for.
    pub is_wanted: &'a (dyn Fn(&Module) -> bool + Sync),
    pub menu: PassMenu,
    pub guide: Option<Guide<'a>>,
    pub corpus: Corpus,
    pub affinity: Mutex<Affinity>,
    pub warm_up: WarmUp,
    pub state: Option<State>,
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

    fn is_guided(&self) -> bool {
        self.guide.as_ref().is_some_and(|guide| guide.steers)
    }

    fn affinity(&self) -> MutexGuard<'_, Affinity> {
        self.affinity.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a pipeline from a test, from the state or with drawn options is one that the user and the target allow.
    fn may_run(&self, pipeline: &Pipeline) -> Result<bool> {
        let info = self.judge.target.info();
        let named = if self.passes.is_empty() { info.kind.pipelines() } else { self.passes };
        if !named.is_empty() {
            return Ok(named.contains(pipeline));
        }
        match self.judge.target.check_pipeline(pipeline) {
            Err(TargetError::Usage(_)) => Ok(false),
            checked => Ok(checked.map(|()| pipeline.passes.iter().all(|pass| info.passes.contains_key(&pass.name)))?),
        }
    }

    /// Runs one job's part of the warm-up.
    fn warm_up(&self) -> Result<()> {
        let Some(guide) = self.guide.as_ref().filter(|guide| guide.steers) else { return Ok(()) };
        self.warm_up.run(self)?;
        self.findings.ledger.update(|it| it.coverage.code.get_or_insert_default().blocks_at_start = guide.blocks());
        Ok(())
    }

    /// Writes the summary and the state as they stand, and returns the summary.
    fn save(&self, is_last: bool) -> Result<Summary> {
        let (ledger, blind) = (&self.findings.ledger, self.blindness.reasons(self.judge.target));
        ledger.update(|summary| {
            summary.blind = summary.mostly_skipped().into_iter().chain(blind).collect();
            if let Some(guide) = &self.guide {
                let code = summary.coverage.code.get_or_insert_default();
                guide.record(code, (summary.seconds, summary.cases), is_last);
                code.corpus = self.corpus.kept() as u64;
            }
        });
        let summary = ledger.save()?;
        if let (Some(state), Some(out)) = (&self.state, ledger.folder()) {
            state.keep_passes(&self.affinity().records)?;
            // What a baseline lacks is a regression, and has to fail every night until it is fixed or accepted.
            let bugs =
                summary.findings.iter().filter(|it| it.is_new() && it.is_reduced() && summary.baseline.is_none());
            bugs.into_iter().try_for_each(|finding| state.keep_bug(finding, &out))?;
        }
        Ok(summary)
    }
}
