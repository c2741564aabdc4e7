//! What a command has counted and found so far. All jobs share one, behind a lock.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use plumbline_reports::{Finding, Status, Summary, Symptom, TargetRecord};
use plumbline_targets::Info;

use super::store::{Folder, Store, UNCONFIRMED};
use crate::Result;
use crate::judge::{Judgement, Reason};

struct State {
    summary: Summary,
    store: Option<Store>,
}

pub(crate) struct Ledger {
    state: Mutex<State>,
    started: Instant,
}

pub(crate) fn target_record(info: &Info) -> TargetRecord {
    TargetRecord::new(&info.name, &info.version, info.assertions)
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
        self.summary.findings.iter_mut().chain(&mut self.summary.backlog).find(|finding| finding.id == id)
    }

    fn save(&mut self) -> Result<()> {
        self.summary.arrange();
        self.store.as_ref().map_or(Ok(()), |store| store.write_summary(&self.summary))
    }
}

impl Ledger {
    pub fn new(summary: Summary, store: Option<Store>) -> Result<Ledger> {
        let mut state = State { summary, store };
        state.save().map(|()| Ledger { state: Mutex::new(state), started: Instant::now() })
    }

    /// Without `out`, a folder is made only if there is a finding to put in it.
    pub fn with_folder_on_demand(summary: Summary, out: Option<&Path>) -> Result<Ledger> {
        Ledger::new(summary, out.map(|out| Store::create(Some(out))).transpose()?)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.summary.seconds = self.started.elapsed().as_millis() as f64 / 1000.0;
        state
    }

    /// The seconds and the judged cases so far.
    pub fn moment(&self) -> (f64, u64) {
        self.update(|summary| (summary.seconds, summary.cases))
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut Summary) -> T) -> T {
        change(&mut self.lock().summary)
    }

    pub fn note_target(&self, info: &Info) {
        let (record, targets) = (target_record(info), &mut self.lock().summary.targets);
        if !targets.contains(&record) {
            targets.push(record);
        }
    }

    pub fn count(&self, judgement: &Judgement) {
        let summary = &mut self.lock().summary;
        let Some(skip) = &judgement.skip else {
            summary.cases += 1;
            summary.lowered_cases += u64::from(judgement.was_lowered);
            if let Some(why) = &judgement.uncompared {
                summary.count_uncompared(why.reason.name());
            }
            return;
        };
        summary.count_skip(skip.reason.name(), &skip.detail);
        if skip.reason == Reason::NewerRule {
            summary.note(format!("the target is newer than plumbline's typing rules, and {}", skip.detail));
        }
    }

    /// Counts failures that the baseline shows too.
    pub fn count_shared(&self, cases: u64) {
        if let Some(baseline) = &mut self.lock().summary.baseline {
            baseline.shared += cases;
        }
    }

    pub fn folder(&self) -> Option<PathBuf> {
        self.lock().store.as_ref().map(Store::folder).map(Path::to_owned)
    }

    /// Writes the summary as it stands, and returns it.
    pub fn save(&self) -> Result<Summary> {
        let mut state = self.lock();
        state.save().map(|()| state.summary.clone())
    }

    /// Brings a finding's hits up to date, and adds the symptoms that it lacks.
    pub fn set_hits(&self, id: &str, hits: u64, symptoms: &[Symptom]) {
        let mut state = self.lock();
        let Some(finding) = state.finding(id) else { return };
        finding.hits = hits;
        for symptom in symptoms {
            if !finding.symptoms.iter().any(|own| (own.kind, &own.pass) == (symptom.kind, &symptom.pass)) {
                finding.symptoms.push(symptom.clone());
            }
        }
    }

    /// Reads the record that is stored under an id.
    pub fn with_finding<T>(&self, id: &str, read: impl FnOnce(&Finding) -> T) -> Option<T> {
        self.lock().finding(id).map(|finding| read(finding))
    }

    /// Stores a finding. One with the same id is replaced, but keeps the moment when it was found.
    pub fn add(&self, mut folder: Folder) -> Result<()> {
        let (mut state, record) = (self.lock(), &mut folder.record);
        if let Some(earlier) = state.finding(&record.id) {
            (record.found_after, record.found_after_cases) = (earlier.found_after, earlier.found_after_cases);
        }
        state.store()?.write_finding(&folder)?;
        match state.finding(&folder.record.id) {
            Some(earlier) => *earlier = folder.record,
            None if folder.record.status == Status::Backlog => state.summary.backlog.push(folder.record),
            None => state.summary.findings.push(folder.record),
        }
        state.save()
    }

    /// Stores a failure that there was no time to confirm.
    pub fn add_unconfirmed(&self, mut folder: Folder) -> Result<()> {
        let mut state = self.lock();
        folder.record.path = format!("{UNCONFIRMED}/{}", folder.record.id);
        state.store()?.write_finding(&folder)?;
        state.summary.unconfirmed.retain(|earlier| earlier.id != folder.record.id);
        state.summary.unconfirmed.push(folder.record);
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
