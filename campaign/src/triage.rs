//! From a failure in a batch to a finding: confirm, blame, reduce, name, store.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use plumbline_ir::{Module, Pipeline};
use plumbline_reducer::Case;
use plumbline_reports::{Finding, Kind};

use crate::Result;
use crate::baseline::Baseline;
use crate::blame::Failing;
use crate::failure::Failure;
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

fn unreduced_id(failing: &Failing) -> String {
    format!("{}{:08x}", Finding::UNREDUCED, fingerprint(&failing.case.module, &failing.case.pipeline) >> 32)
}

impl Judge<'_> {
    /// Blames and reduces a confirmed failure.
    pub fn distil(&self, failing: Failing, deadline: Instant) -> Result<Failing> {
        let failing = self.hoist(failing)?;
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

    /// For a function in a nested module: the same failure in that module alone, if it shows there.
    fn hoist(&self, failing: Failing) -> Result<Failing> {
        let Some(path) = &failing.case.entry else { return Ok(failing) };
        let (Cow::Owned(module), name) = failing.case.module.scope_of(path) else { return Ok(failing) };
        let case = Case { module, entry: Some(name.to_owned()), ..failing.case.clone() };
        Ok(self.confirm(case, &failing.failure)?.unwrap_or(failing))
    }

    /// Stores a failure as it came, with no compiler run, for `replay` to settle.
    pub fn keep_unconfirmed(&self, ledger: &Ledger, failing: &Failing) -> Result<()> {
        let (record, files) = self.write_up(&unreduced_id(failing), failing, true)?;
        ledger.keep_unconfirmed(record, files)
    }

    /// Like [`Judge::confirm`]. Each run of a hang costs a whole time-out, so a hang is first reduced under the limit of
    /// `hasty`, and then held to the full one just once.
    pub fn confirm_cheaply(
        &self,
        case: Case,
        like: &Failure,
        hasty: Judge<'_>,
        deadline: Instant,
    ) -> Result<Option<Failing>> {
        if like.kind == Kind::Hang && hasty.timeout < self.timeout {
            let Some(suspected) = hasty.confirm(case.clone(), like)? else { return Ok(None) };
            let reduced = hasty.distil(suspected, deadline)?.case;
            // What is left may be only slow, though the whole never ends.
            if reduced != case
                && let Some(confirmed) = self.confirm(reduced, like)?
            {
                return Ok(Some(confirmed));
            }
        }
        self.confirm(case, like)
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
        let draft = unreduced_id(failing);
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

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use plumbline_targets::{Batch, Info, Outcome, Reproducer, Target, TargetError};

    use super::*;

    const FULL: Duration = Duration::from_secs(10);

    /// Says how many seconds a program would take, without taking them.
    struct Slow {
        info: Info,
        seconds: fn(&Module) -> u64,
        full_waits: Mutex<usize>,
    }

    impl Target for Slow {
        fn info(&self) -> &Info {
            &self.info
        }

        fn compile(&self, batch: &Batch<'_>) -> std::result::Result<Vec<Outcome>, TargetError> {
            let outcome = |program: &&Module| {
                if batch.pipeline.is_empty() || Duration::from_secs((self.seconds)(program)) <= batch.timeout {
                    return Outcome::Compiled((*program).clone());
                }
                *self.full_waits.lock().unwrap() += usize::from(batch.timeout == FULL);
                Outcome::Hang("it did not finish".to_owned())
            };
            Ok(batch.programs.iter().map(outcome).collect())
        }

        fn reproducer(&self, _: &Module, _: &Pipeline) -> std::result::Result<Reproducer, TargetError> {
            Ok(Reproducer::default())
        }
    }

    fn slow(seconds: fn(&Module) -> u64) -> Slow {
        let mut info = Info::default();
        info.passes.insert("convert-arith-to-llvm".to_owned(), Default::default());
        Slow { info, seconds, full_waits: Mutex::default() }
    }

    fn judge(target: &Slow) -> Judge<'_> {
        Judge { target, named: false, verifies_only: false, timeout: FULL, step_limit: 1000, deadline: None }
    }

    fn hang(passes: &str) -> Failing {
        let text = "func.func @f(%x: i8, %y: i8) -> i8 {
            %a = arith.subi %x, %y : i8  %b = arith.muli %a, %y : i8  return %b : i8 }";
        let failure = Failure { signature: String::new(), ..Failure::said(Kind::Hang, "") };
        Failing::new(&plumbline_ir::parse(text).unwrap(), &passes.parse().unwrap(), failure)
    }

    /// The ops of the confirmed hang, and how often the full limit was waited for.
    fn confirmed(seconds: fn(&Module) -> u64) -> (Option<usize>, usize) {
        let (target, Failing { case, failure }) = (slow(seconds), hang("--tidy"));
        let hasty = Judge { timeout: FULL / 5, ..judge(&target) };
        let failing = judge(&target).confirm_cheaply(case, &failure, hasty, Instant::now() + FULL * 60).unwrap();
        (failing.map(|failing| failing.case.module.counted_ops().len()), target.full_waits.into_inner().unwrap())
    }

    #[test]
    fn a_conversion_takes_the_blame_only_from_the_pass_that_runs_its_patterns() {
        let target = slow(|_| 100);
        let blamed = |passes| {
            let distilled = judge(&target).distil(hang(passes), Instant::now() + FULL * 60).unwrap();
            distilled.pass().unwrap().name.clone()
        };
        assert_eq!(["--convert-to-llvm", "--tidy"].map(blamed), ["convert-arith-to-llvm", "tidy"]);
    }

    fn has(program: &Module, op: &str) -> u64 {
        program.op_names().contains(op).into()
    }

    #[test]
    fn a_hang_is_held_to_the_full_limit_once_and_a_slow_program_is_no_hang() {
        assert_eq!(confirmed(|program| 100 * has(program, "arith.muli")), (Some(1), 1));
        assert_eq!(confirmed(|program| 5 * has(program, "arith.muli")), (None, 0));
        assert_eq!(
            confirmed(|program| has(program, "arith.muli") * (5 + 100 * has(program, "arith.subi"))),
            (Some(2), 1)
        );
    }
}
