//! Files each confirmed failure under its cause, and keeps the smallest case of each cause in the output folder.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use plumbline_ir::{Module, Pipeline};
use plumbline_reports::Status;

use super::cause::Symptoms;
use super::deduplicate::{Causes, Match, Standing};
use super::failing::fingerprint;
use super::known::KnownCase;
use super::origin::Stock;
use super::write_up::{Effort, record, write_up};
use super::{Baseline, Failing, blame_and_reduce};
use crate::Result;
use crate::judge::{Failure, Judge};
use crate::output::{Folder, Ledger};

/// All jobs share one.
pub(crate) struct Findings {
    pub ledger: Ledger,
    pub baseline: Option<Baseline>,
    /// Locked before the ledger, never after it.
    causes: Mutex<Causes>,
    stock: Stock,
}

/// How one failure is to be filed.
#[derive(Clone, Copy)]
pub(crate) struct Filing<'a> {
    /// When its reduction ends.
    pub deadline: Instant,
    /// It replaces that of the reduced case.
    pub message: Option<&'a str>,
    /// The cause that it looks like, when it is reduced only to make sure.
    pub suspect: Option<&'a str>,
}

impl Filing<'_> {
    pub fn by(deadline: Instant) -> Filing<'static> {
        Filing { deadline, message: None, suspect: None }
    }
}

impl From<Ledger> for Findings {
    fn from(ledger: Ledger) -> Findings {
        Findings::new(ledger, Vec::new(), None)
    }
}

impl Findings {
    pub fn new(ledger: Ledger, known: Vec<KnownCase>, baseline: Option<Baseline>) -> Findings {
        let mut causes = Causes::default();
        known.into_iter().for_each(|case| causes.add_known(case));
        Findings { ledger, baseline, causes: Mutex::new(causes), stock: Stock::default() }
    }

    fn causes(&self) -> MutexGuard<'_, Causes> {
        self.causes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Which cause a failure looks like before it is reduced.
    pub fn recognise(&self, module: &Module, pipeline: &Pipeline, failure: &Failure) -> Match {
        let (symptoms, hash) = (Symptoms::new(module, pipeline, failure), fingerprint(module, pipeline));
        self.causes().recognise(&symptoms, hash)
    }

    /// Blames, reduces and stores a confirmed failure.
    pub fn file(&self, judge: Judge<'_>, failing: &Failing, filing: Filing<'_>) -> Result<()> {
        let found = self.ledger.moment();
        let store = |id: &str, failing: &Failing, effort| {
            let mut folder = self.write_up(judge, id, failing, effort)?;
            folder.record.message = filing.message.map_or(folder.record.message, str::to_owned);
            self.store(folder, found)
        };
        // Stored before it is reduced, so that no stop can lose it.
        let draft = failing.unreduced_id();
        if filing.suspect.is_none() {
            store(&draft, failing, Effort::Draft)?;
        }
        let reduced = blame_and_reduce(judge, failing.clone(), filing.deadline)?;
        self.ledger.update(|summary| summary.reductions += 1);
        // What is left of a reduction that was cut short says less about the cause than the guess did.
        if let Some(suspect) = filing.suspect
            && Instant::now() >= filing.deadline
        {
            return self.count_hit(judge, suspect);
        }
        let shared = self.baseline.as_ref().map_or(Ok(false), |baseline| baseline.shows(judge, &reduced))?;
        let id = self.causes().learn(failing, &reduced, shared);
        match id {
            Some(id) => {
                self.hit(&id);
                if self.wants(&id, reduced.case.module.counted_ops().len()) {
                    store(&id, &reduced, Effort::Full)?;
                }
            }
            None => self.ledger.count_shared(1),
        }
        self.ledger.remove(&draft)
    }

    /// Counts a failure that was recognised on sight. A known cause is written up at its first hit.
    pub fn count_hit(&self, judge: Judge<'_>, id: &str) -> Result<()> {
        let Some(example) = self.hit(id) else { return Ok(()) };
        self.store(self.write_up(judge, id, &example, Effort::Full)?, self.ledger.moment())
    }

    /// Stores a failure as it came, with no compiler run, for `replay` to settle.
    pub fn keep_unconfirmed(&self, judge: Judge<'_>, failing: &Failing) -> Result<()> {
        self.ledger.add_unconfirmed(self.write_up(judge, &failing.unreduced_id(), failing, Effort::Draft)?)
    }

    fn write_up(&self, judge: Judge<'_>, id: &str, failing: &Failing, effort: Effort) -> Result<Folder> {
        let mut finding = record(id, failing, judge.target.info());
        if effort == Effort::Full {
            finding.origin = self.stock.origin(judge, failing)?;
        }
        write_up(judge, finding, failing, effort)
    }

    /// On the first hit of a known cause, it gives the stored case.
    fn hit(&self, id: &str) -> Option<Failing> {
        let mut causes = self.causes();
        let cause = causes.get(id)?;
        cause.hits += 1;
        self.ledger.count_shared(matches!(cause.standing, Standing::Shared).into());
        self.ledger.set_hits(id, cause.hits);
        cause.take_example()
    }

    /// Whether a cause is to be reported, and has no case as small as `op_count` yet.
    fn wants(&self, id: &str, op_count: usize) -> bool {
        self.causes().get(id).is_some_and(|cause| !matches!(cause.standing, Standing::Shared))
            && self.ledger.op_count(id).is_none_or(|stored| op_count < stored)
    }

    /// `found` is the [`Ledger::moment`] of the failure.
    fn store(&self, mut folder: Folder, found: (f64, u64)) -> Result<()> {
        let (mut causes, record) = (self.causes(), &mut folder.record);
        (record.found_after, record.found_after_cases) = found;
        if let Some(cause) = causes.get(&record.id) {
            record.hits = cause.hits;
            record.status = if let Standing::Known(_) = cause.standing { Status::Known } else { Status::New };
        }
        self.ledger.add(folder)
    }
}
