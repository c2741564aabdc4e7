//! From a failure in a batch to a finding: confirm, blame, reduce, name, store.

use std::time::Instant;

use plumbline_reports::Kind;

use crate::Result;
use crate::blame::Failing;
use crate::cause::Cause;
use crate::judge::Judge;
use crate::ledger::Ledger;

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

    /// Files a confirmed failure in the ledger, and returns its id. `message` replaces that of the reduced case.
    pub fn triage(
        &self,
        ledger: &Ledger,
        failing: &Failing,
        deadline: Instant,
        message: Option<&str>,
    ) -> Result<String> {
        let found_after = ledger.seconds();
        let store = |id: &str, failing: &Failing, hasty: bool| {
            let (mut finding, files) = self.write_up(id, failing, hasty)?;
            finding.found_after = found_after;
            finding.message = message.map_or(finding.message, str::to_owned);
            ledger.add(finding, files)
        };
        let draft = ledger.draft_id();
        store(&draft, failing, true)?;
        let reduced = self.distil(failing.clone(), deadline)?;
        let cause = Cause::of(&reduced);
        let is_new = ledger.learn(&cause, cause.mark_for(failing));
        if is_new || ledger.op_count(&cause.id).is_some_and(|stored| reduced.case.module.counted_ops().len() < stored) {
            store(&cause.id, &reduced, false)?;
        }
        ledger.remove(&draft).map(|()| cause.id)
    }
}
