//! From a failure in a batch to a finding: confirm, blame, reduce, name, store.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use plumbline_ir::{Module, Pipeline};
use plumbline_reports::{Finding, Kind};

use crate::Result;
use crate::baseline::Baseline;
use crate::blame::Failing;
use crate::judge::Judge;
use crate::ledger::Ledger;

/// How one failure is to be filed.
#[derive(Clone, Copy)]
pub(crate) struct Filing<'a> {
    pub ledger: &'a Ledger,
    pub deadline: Instant,
    /// It replaces that of the reduced case.
    pub message: Option<&'a str>,
    /// The cause that it looks like, when it is reduced only to make sure.
    pub suspect: Option<&'a str>,
    pub baseline: Option<&'a Baseline>,
}

/// A hash of a case, which is the same in every job and shard.
pub(crate) fn fingerprint(module: &Module, pipeline: &Pipeline) -> u64 {
    let mut hasher = DefaultHasher::new();
    (module.to_string(), pipeline).hash(&mut hasher);
    hasher.finish()
}

impl Judge<'_> {
    /// Blames and reduces a confirmed failure.
    pub fn distil(&self, failing: Failing, deadline: Instant) -> Result<Failing> {
        // Each hanging run costs a whole time-out, and the reducer drops passes under a shorter one.
        let blamed = if failing.failure.kind == Kind::Hang { failing } else { self.blame(failing)? };
        // A step of the native lowering is held to preserve meaning, whether or not it is listed.
        let judge = Judge { named: true, ..*self };
        let mut reduced = judge.shrink(blamed, deadline)?;
        if reduced.failure.is_native() {
            // A small program passes through fewer stages that the interpreter cannot run.
            let blamed = judge.blame(reduced)?;
            reduced = if blamed.failure.is_native() { blamed } else { judge.shrink(blamed, deadline)? };
        }
        match self.blame_folder(&reduced)? {
            Some(folded) => judge.shrink(folded, deadline),
            None => Ok(reduced),
        }
    }

    /// The longest that a campaign reduces one failure for.
    pub fn reduction_time(&self) -> Duration {
        Duration::from_secs(if self.target.info().fixed_pipeline { 80 } else { 40 })
    }

    /// Files a confirmed failure in the ledger, and returns its id. `message` replaces that of the reduced case.
    pub fn triage(
        &self,
        ledger: &Ledger,
        failing: &Failing,
        deadline: Instant,
        message: Option<&str>,
    ) -> Result<String> {
        let filing = Filing { ledger, deadline, message, suspect: None, baseline: None };
        self.file(failing, filing).map(Option::unwrap_or_default)
    }

    /// Gives the id that the failure was counted under, if any.
    pub fn file(&self, failing: &Failing, filing: Filing<'_>) -> Result<Option<String>> {
        let (ledger, found) = (filing.ledger, filing.ledger.moment());
        let store = |id: &str, failing: &Failing, hasty: bool| {
            let (mut finding, files) = self.write_up(id, failing, hasty)?;
            (finding.found_after, finding.found_after_cases) = found;
            finding.message = filing.message.map_or(finding.message, str::to_owned);
            ledger.add(finding, files)
        };
        // Stored before it is reduced, so that no stop can lose it.
        let draft =
            format!("{}{:08x}", Finding::UNREDUCED, fingerprint(&failing.case.module, &failing.case.pipeline) >> 32);
        if filing.suspect.is_none() {
            store(&draft, failing, true)?;
        }
        let reduced = self.distil(failing.clone(), filing.deadline)?;
        ledger.update(|summary| summary.reductions += 1);
        // What is left of a reduction that was cut short says less about the cause than the guess did.
        if let Some(suspect) = filing.suspect.filter(|_| Instant::now() >= filing.deadline) {
            return self.count_hit(ledger, suspect).map(|()| Some(suspect.to_owned()));
        }
        let shared = filing.baseline.map_or(Ok(false), |baseline| baseline.shows(*self, &reduced))?;
        let id = ledger.causes(|causes| causes.learn(failing, &reduced, shared));
        match &id {
            Some(id) => {
                ledger.hit(id);
                if ledger.wants(id, reduced.case.module.counted_ops().len()) {
                    store(id, &reduced, false)?;
                }
            }
            None => ledger.count_shared(1),
        }
        ledger.remove(&draft).map(|()| id)
    }

    /// Counts a failure that was recognised on sight.
    pub fn count_hit(&self, ledger: &Ledger, id: &str) -> Result<()> {
        let Some(example) = ledger.hit(id) else { return Ok(()) };
        let (mut finding, files) = self.write_up(id, &example, false)?;
        (finding.found_after, finding.found_after_cases) = ledger.moment();
        ledger.add(finding, files)
    }
}
