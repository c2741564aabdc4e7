//! What a command has counted and found so far. All jobs share one, behind a lock.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use plumbline_reports::{Finding, Status, Summary};
use plumbline_targets::Info;

use crate::Result;
use crate::blame::Failing;
use crate::judge::{Judgement, Reason};
use crate::recognition::{Causes, Standing};
use crate::store::Store;

struct State {
    summary: Summary,
    store: Option<Store>,
    causes: Causes,
}

pub(crate) struct Ledger {
    state: Mutex<State>,
    started: Instant,
}

impl State {
    /// Without a folder so far, the first finding gets the default one.
    fn store(&mut self) -> Result<&Store> {
        Ok(match &mut self.store {
            Some(store) => store,
            empty => empty.insert(Store::create(None)?),
        })
    }

    fn finding(&mut self, id: &str) -> Option<&mut Finding> {
        self.summary.findings.iter_mut().find(|finding| finding.id == id)
    }

    fn save(&self) -> Result<()> {
        self.store.as_ref().map_or(Ok(()), |store| store.write_summary(&self.summary))
    }

    fn count_shared(&mut self, cases: u64) {
        self.summary.baseline.iter_mut().for_each(|baseline| baseline.shared += cases);
    }
}

impl Ledger {
    pub fn new(summary: Summary, store: Option<Store>) -> Result<Ledger> {
        let state = State { summary, store, causes: Causes::default() };
        state.save().map(|()| Ledger { state: Mutex::new(state), started: Instant::now() })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.summary.seconds = self.seconds();
        state
    }

    fn seconds(&self) -> f64 {
        self.started.elapsed().as_millis() as f64 / 1000.0
    }

    /// The seconds and the judged cases so far.
    pub fn moment(&self) -> (f64, u64) {
        self.update(|summary| (summary.seconds, summary.cases))
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut Summary) -> T) -> T {
        change(&mut self.lock().summary)
    }

    pub fn causes<T>(&self, change: impl FnOnce(&mut Causes) -> T) -> T {
        change(&mut self.lock().causes)
    }

    pub fn note_target(&self, info: &Info) {
        let record = crate::write_up::target_record(info);
        self.update(|summary| summary.targets.extend((!summary.targets.contains(&record)).then_some(record)));
    }

    pub fn count(&self, judgement: &Judgement) {
        self.update(|summary| match &judgement.skip {
            Some(skip) => {
                summary.count_skip(skip.reason.name(), &skip.detail);
                if skip.reason == Reason::NewerRule {
                    summary.note(format!("the target is newer than plumbline's typing rules, and {}", skip.detail));
                }
            }
            None => summary.cases += 1,
        });
    }

    /// Counts failures that the baseline shows too.
    pub fn count_shared(&self, cases: u64) {
        self.lock().count_shared(cases);
    }

    pub fn folder(&self) -> Option<PathBuf> {
        self.lock().store.as_ref().map(Store::folder).map(Path::to_owned)
    }

    /// Writes the summary as it stands, and returns it.
    pub fn save(&self) -> Result<Summary> {
        let state = self.lock();
        state.save().map(|()| state.summary.clone())
    }

    /// Counts a hit of a cause. On the first of a known one, it gives the stored case, to be written up.
    pub fn hit(&self, id: &str) -> Option<Failing> {
        let mut state = self.lock();
        let cause = state.causes.get(id)?;
        cause.hits += 1;
        let (hits, shared, example) = (cause.hits, matches!(cause.standing, Standing::Shared), cause.take_example());
        state.count_shared(shared.into());
        state.finding(id).into_iter().for_each(|finding| finding.hits = hits);
        example
    }

    /// Whether a cause is to be reported, and has no case as small as `op_count` yet.
    pub fn wants(&self, id: &str, op_count: usize) -> bool {
        let mut state = self.lock();
        state.causes.get(id).is_some_and(|cause| !matches!(cause.standing, Standing::Shared))
            && state.finding(id).is_none_or(|finding| op_count < finding.op_count)
    }

    /// Stores a finding, with its cause's status and hits. One with the same id is replaced.
    pub fn add(&self, mut finding: Finding, mut files: Vec<(String, String)>) -> Result<()> {
        let mut state = self.lock();
        if let Some(cause) = state.causes.get(&finding.id) {
            finding.hits = cause.hits;
            finding.status = if let Standing::Known(_) = cause.standing { Status::Known } else { Status::New };
        }
        if let Some(earlier) = state.finding(&finding.id) {
            (finding.found_after, finding.found_after_cases) = (earlier.found_after, earlier.found_after_cases);
        }
        files.push(crate::store::record_file(&finding));
        state.store()?.write_finding(&finding, &files)?;
        match state.finding(&finding.id) {
            Some(earlier) => *earlier = finding,
            None => state.summary.findings.push(finding),
        }
        state.save()
    }

    /// Stores a failure that there was no time to confirm.
    pub fn keep_unconfirmed(&self, mut failure: Finding, mut files: Vec<(String, String)>) -> Result<()> {
        let mut state = self.lock();
        failure.path = format!("{}/{}", crate::store::UNCONFIRMED, failure.id);
        files.push(crate::store::record_file(&failure));
        state.store()?.write_finding(&failure, &files)?;
        state.summary.unconfirmed.retain(|earlier| earlier.id != failure.id);
        state.summary.unconfirmed.push(failure);
        Ok(())
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        let mut state = self.lock();
        let Some(position) = state.summary.findings.iter().position(|finding| finding.id == id) else { return Ok(()) };
        let finding = state.summary.findings.remove(position);
        state.save()?;
        state.store()?.remove_finding(&finding.path)
    }
}
