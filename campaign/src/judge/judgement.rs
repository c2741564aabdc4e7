//! The answer for one subject: wrong, the same, or not judged.

use plumbline_ir::Module;
use plumbline_targets::BlockId;

use super::{Failure, Reason, Skip, Wrong};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detour {
    /// Both programs were run as native code.
    Native,
    /// A copy with smaller shapes stood in for it.
    Smaller,
    /// A copy stood in for it that fills the empty tensors which it reads.
    Initialised,
}

/// How one call went.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub entry: String,
    pub tried: usize,
    pub judged: usize,
    pub exhaustive: bool,
    pub failed: bool,
    /// Why the last input that was not judged was not.
    pub skip: Option<Skip>,
    pub met_unsupported: bool,
    /// How it was judged, if the interpreter could not judge it as it is.
    pub detour: Option<Detour>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Judgement {
    /// At most one for each call.
    pub failures: Vec<Failure>,
    /// Set when nothing was judged.
    pub skip: Option<Skip>,
    /// Why the results of a learned program were not compared, though the compiler took it.
    pub uncompared: Option<Skip>,
    /// What the compiler printed, if that is not the program as it went in.
    pub output: Option<Module>,
    /// Whether there is such an output. [`super::reprint::discount`] narrows this to the work of the passes.
    pub changed: bool,
    pub tallies: Vec<Tally>,
    /// Its results were compared through a lowering.
    pub was_lowered: bool,
    /// In a guided search, the blocks of the compiler that it was the first to reach.
    pub new_blocks: Vec<BlockId>,
}

impl Tally {
    /// Whether some input was judged, and none was left out for want of understanding.
    pub fn is_judged(&self) -> bool {
        self.failed || (self.judged > 0 && !self.met_unsupported)
    }

    /// Whether the interpreter ran out of steps or memory on every input that it could have judged.
    pub fn is_too_large(&self) -> bool {
        self.judged == 0 && self.skip.as_ref().is_some_and(|skip| skip.reason == Reason::InterpreterLimit)
    }

    pub fn count_skip(&mut self, skip: Skip) {
        // That is the reason to show, whatever later inputs meet.
        if !self.met_unsupported {
            self.met_unsupported = matches!(skip.reason, Reason::Unsupported | Reason::Defect);
            self.skip = Some(skip);
        }
    }
}

impl Judgement {
    /// Adds up the calls of one subject. It is skipped if none of them was judged.
    pub(super) fn of_calls(tallies: Vec<Tally>, failures: Vec<Failure>) -> Judgement {
        let mut skip = None;
        if failures.is_empty() && tallies.iter().all(|tally| tally.judged == 0) {
            skip = tallies.iter().find_map(|tally| tally.skip.clone()).or_else(|| Some(Skip::no_inputs()));
        }
        Judgement { failures, skip, tallies, ..Judgement::default() }
    }

    /// For a learned program: that the compiler got through it is an answer, whatever kept its results from being compared.
    pub(super) fn count_survival(&mut self) {
        self.uncompared = self.skip.take_if(|skip| skip.reason.is_about_results());
    }

    /// Gives the calls that met an unknown op a more exact reason why they were not judged.
    pub(super) fn leave_out(&mut self, skip: Skip) {
        self.tallies.iter_mut().filter(|tally| tally.met_unsupported).for_each(|tally| tally.skip = Some(skip.clone()));
        if self.skip.is_some() {
            self.skip = Some(skip);
        }
    }

    /// Takes back each wrong result for which `excuse` gives a reason. Its call is then not judged.
    pub fn waive(&mut self, mut excuse: impl FnMut(&Wrong) -> Option<Skip>) {
        let mut last = None;
        for failure in std::mem::take(&mut self.failures) {
            let Some((wrong, skip)) = failure.wrong.as_ref().and_then(|wrong| Some((wrong, excuse(wrong)?))) else {
                self.failures.push(failure);
                continue;
            };
            for tally in self.tallies.iter_mut().filter(|tally| tally.entry == wrong.entry) {
                (tally.failed, tally.judged, tally.skip) = (false, 0, Some(skip.clone()));
            }
            last = Some(skip);
        }
        if last.is_some() && self.failures.is_empty() && self.tallies.iter().all(|tally| tally.judged == 0) {
            self.skip = last;
        }
    }

    pub fn was_not_run(&self) -> bool {
        self.skip.as_ref().is_some_and(|skip| skip.reason == Reason::NotRun)
    }
}

impl From<Skip> for Judgement {
    fn from(skip: Skip) -> Judgement {
        Judgement { skip: Some(skip), ..Judgement::default() }
    }
}

impl From<Failure> for Judgement {
    fn from(failure: Failure) -> Judgement {
        Judgement { failures: vec![failure], ..Judgement::default() }
    }
}
