//! What a command has counted and found so far. All jobs share one, behind a lock.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use plumbline_reports::{Finding, Summary};
use plumbline_targets::Info;

use crate::Result;
use crate::cause::{Cause, Mark, Sighting};
use crate::judge::Judgement;
use crate::store::Store;

/// A cause that has been reduced to this many times is from then on recognised by its telling ops alone.
const REDUCTIONS_BEFORE_WIDENING: u32 = 3;

struct Recognised {
    id: String,
    marks: Vec<Mark>,
    reductions: u32,
    sightings: u64,
}

struct State {
    summary: Summary,
    store: Option<Store>,
    causes: Vec<Recognised>,
    drafts: u64,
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
}

impl Ledger {
    pub fn new(summary: Summary, store: Option<Store>) -> Result<Ledger> {
        let state = State { summary, store, causes: Vec::new(), drafts: 0 };
        state.save().map(|()| Ledger { state: Mutex::new(state), started: Instant::now() })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.summary.seconds = self.seconds();
        state
    }

    pub fn seconds(&self) -> f64 {
        self.started.elapsed().as_millis() as f64 / 1000.0
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut Summary) -> T) -> T {
        change(&mut self.lock().summary)
    }

    pub fn note_target(&self, info: &Info) {
        let record = crate::write_up::target_record(info);
        self.update(|summary| summary.targets.extend((!summary.targets.contains(&record)).then_some(record)));
    }

    pub fn count(&self, judgement: &Judgement) {
        self.update(|summary| match &judgement.skip {
            Some(skip) => summary.count_skip(skip.reason, &skip.detail),
            None => summary.cases += 1,
        });
    }

    pub fn folder(&self) -> Option<PathBuf> {
        self.lock().store.as_ref().map(Store::folder).map(Path::to_owned)
    }

    /// Writes the summary as it stands, and returns it.
    pub fn save(&self) -> Result<Summary> {
        let state = self.lock();
        state.save().map(|()| state.summary.clone())
    }

    /// Counts a failure as a hit of a cause that is already known, if it looks like one. A match by ops is a guess, so
    /// ever more rarely one is let through to be reduced, in case it is something else.
    pub fn recognise(&self, sighting: &Sighting<'_>) -> bool {
        let mut state = self.lock();
        let matching =
            |cause: &Recognised| cause.marks.iter().find(|mark| sighting.matches(mark)).map(Mark::is_a_guess);
        let Some((cause, guess)) =
            state.causes.iter_mut().find_map(|cause| matching(cause).map(|guess| (cause, guess)))
        else {
            return false;
        };
        cause.sightings += 1;
        if guess
            && cause.sightings >= 8
            && cause.sightings.is_power_of_two()
            && cause.sightings.trailing_zeros() % 2 == 1
        {
            return false;
        }
        let id = cause.id.clone();
        state.finding(&id).into_iter().for_each(|finding| finding.hits += 1);
        true
    }

    /// A name for a finding that is stored before it is reduced, so that no stop can lose it.
    pub fn draft_id(&self) -> String {
        let mut state = self.lock();
        state.drafts += 1;
        format!("{}{}", Finding::UNREDUCED, state.drafts)
    }

    /// Learns a cause's marks, and says whether it is new. If it is not, this counts as a hit.
    pub fn learn(&self, cause: &Cause, seen_as: Mark) -> bool {
        let mut state = self.lock();
        let position = state.causes.iter().position(|known| known.id == cause.id);
        if position.is_none() {
            state.causes.push(Recognised { id: cause.id.clone(), marks: Vec::new(), reductions: 0, sightings: 0 });
        }
        let last = state.causes.len() - 1;
        let known = &mut state.causes[position.unwrap_or(last)];
        known.reductions += 1;
        let wide = (known.reductions >= REDUCTIONS_BEFORE_WIDENING).then(|| cause.wide.clone());
        for mark in [cause.narrow.clone(), seen_as].into_iter().chain(wide) {
            if !known.marks.contains(&mark) {
                known.marks.push(mark);
            }
        }
        state.finding(&cause.id).into_iter().for_each(|finding| finding.hits += 1);
        position.is_none()
    }

    /// The size of the stored program for a cause.
    pub fn op_count(&self, id: &str) -> Option<usize> {
        self.lock().finding(id).map(|finding| finding.op_count)
    }

    /// Stores a finding. One with the same id is replaced, and its counts are kept.
    pub fn add(&self, mut finding: Finding, mut files: Vec<(String, String)>) -> Result<()> {
        let mut state = self.lock();
        let earlier = state.finding(&finding.id).map(|earlier| (earlier.hits, earlier.found_after));
        (finding.hits, finding.found_after) = earlier.unwrap_or((finding.hits, finding.found_after));
        files.push(("finding.json".to_owned(), serde_json::to_string_pretty(&finding).unwrap_or_default() + "\n"));
        if earlier.is_some() {
            state.store()?.remove_finding(&finding.path)?;
        }
        state.store()?.write_finding(&finding.path, &files)?;
        match state.finding(&finding.id) {
            Some(earlier) => *earlier = finding,
            None => state.summary.findings.push(finding),
        }
        state.save()
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        let mut state = self.lock();
        let Some(position) = state.summary.findings.iter().position(|finding| finding.id == id) else { return Ok(()) };
        let finding = state.summary.findings.remove(position);
        state.save()?;
        state.store()?.remove_finding(&finding.path)
    }
}
