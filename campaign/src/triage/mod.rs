//! From a failure in a batch to a finding: confirm, blame, reduce, make ordinary, identify, deduplicate, write up.

mod assess;
mod baseline;
mod blame;
mod bug;
mod cause;
mod confirm;
mod culprit;
mod deduplicate;
mod failing;
mod features;
mod findings;
pub(crate) mod known;
mod lanes;
mod narrow;
mod native_test;
mod ordinary;
mod origin;
mod outline;
pub(crate) mod reduce;
mod reproducer;
mod telling_ops;
mod wording;
pub(crate) mod write_up;

use std::time::{Duration, Instant};

use plumbline_reducer::Case;
use plumbline_reports::Kind;
use plumbline_targets::Speed;

pub(crate) use self::baseline::{Baseline, Presence};
pub(crate) use self::cause::Cause;
use self::confirm::confirm;
pub(crate) use self::deduplicate::Match;
pub(crate) use self::failing::Failing;
pub(crate) use self::findings::{Filing, Findings};
use self::reduce::reduce;
pub(crate) use self::reproducer::crashes_afresh;
use crate::Result;
use crate::judge::{Failure, Judge};

/// The longest that a campaign reduces one failure for.
pub(crate) fn reduction_time(judge: Judge<'_>) -> Duration {
    Duration::from_secs(if judge.target.info().speed == Speed::Slow { 80 } else { 40 })
}

/// The smallest case of a confirmed failure, under the one pass that is to blame.
pub(crate) fn blame_and_reduce(judge: Judge<'_>, failing: Failing, deadline: Instant) -> Result<Failing> {
    let failing = match failing.failure.lowered() {
        // The blame has moved to another pipeline, whose output is yet to be seen.
        Some(lowered) if lowered.reference_is_odd => {
            confirm(judge, failing.case.clone(), &failing.failure)?.unwrap_or(failing)
        }
        _ => failing,
    };
    let failing = reduce::shrink_shapes(judge, confirm::out_of_its_module(judge, failing)?, deadline)?;
    let failing = narrow::bisect(judge, failing)?;
    // Each hanging run costs a whole time-out, and the reducer drops passes under a shorter one.
    let blamed = if failing.failure.kind == Kind::Hang { failing } else { blame::first_bad_pass(judge, failing)? };
    let blamed = narrow::first_bad_step(judge, blamed)?;
    // A step of the native lowering is held to preserve meaning, whether or not it is listed.
    let strict = judge.holding_every_pass();
    let mut reduced = reduce(strict, blamed, deadline)?;
    if reduced.failure.is_native() {
        // A small program passes through fewer stages that the interpreter cannot run.
        let blamed = blame::first_bad_pass(strict, reduced)?;
        reduced = if blamed.failure.is_native() { blamed } else { reduce(strict, blamed, deadline)? };
    }
    if let Some(shared) = blame::shared_code(judge, &reduced)? {
        reduced = reduce(strict, shared, deadline)?;
    }
    confirm::in_custom_syntax(strict, reduce::shorten_lowering(strict, reduced, deadline)?)
}

/// The case with its failure, if it fails like `like` when it runs alone. Each run of a hang costs a whole time-out,
/// so a hang is first reduced under the limit of `hasty`, and then held to the full one just once.
pub(crate) fn confirm_cheaply(
    judge: Judge<'_>,
    hasty: Judge<'_>,
    case: Case,
    like: &Failure,
    deadline: Instant,
) -> Result<Option<Failing>> {
    if like.kind == Kind::Hang && hasty.timeout < judge.timeout {
        let Some(suspected) = confirm(hasty, case.clone(), like)? else { return Ok(None) };
        let reduced = blame_and_reduce(hasty, suspected, deadline)?.case;
        // What is left may be only slow, though the whole never ends.
        if reduced != case
            && let Some(confirmed) = confirm(judge, reduced, like)?
        {
            return Ok(Some(confirmed));
        }
    }
    confirm(judge, case, like)
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use plumbline_ir::{Module, Pipeline};
    use plumbline_targets::{Batch, Info, Outcome, Reproducer, Target, TargetError};

    use super::*;
    use crate::judge::Preserving;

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
        Judge::new(target, Preserving::Listed, FULL).within_steps(1000)
    }

    fn hang(passes: &str) -> Failing {
        let text = "func.func @f(%x: i8, %y: i8) -> i8 {
            %a = arith.subi %x, %y : i8  %b = arith.muli %a, %y : i8  return %b : i8 }";
        let failure = Failure::hung("");
        Failing::new(&plumbline_ir::parse(text).unwrap(), &passes.parse().unwrap(), failure)
    }

    /// The ops of the confirmed hang, and how often the full limit was waited for.
    fn confirmed(seconds: fn(&Module) -> u64) -> (Option<usize>, usize) {
        let (target, Failing { case, failure }) = (slow(seconds), hang("--tidy"));
        let hasty = judge(&target).within(FULL / 5);
        let failing = confirm_cheaply(judge(&target), hasty, case, &failure, Instant::now() + FULL * 60).unwrap();
        (failing.map(|failing| failing.case.module.counted_ops().len()), target.full_waits.into_inner().unwrap())
    }

    #[test]
    fn a_conversion_takes_the_blame_only_from_the_pass_that_runs_its_patterns() {
        let target = slow(|_| 100);
        let blamed = |passes| {
            let reduced = blame_and_reduce(judge(&target), hang(passes), Instant::now() + FULL * 60).unwrap();
            reduced.pass().unwrap().name.clone()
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
