//! Files each confirmed failure under its cause, and keeps the best case of each cause in the output folder.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use plumbline_ir::{Module, Pipeline};
use plumbline_reports::{Finding, History, Kind, Priority, Status};

use super::assess::assess;
use super::bug::Bug;
use super::cause::Symptoms;
use super::confirm::confirm;
use super::deduplicate::{Causes, Match, symptom};
use super::failing::fingerprint;
use super::known::KnownCase;
use super::ordinary::{Ordinary, features_of, make_ordinary};
use super::origin::{Releases, history, note_build};
use super::write_up::{record, write_up};
use super::{Baseline, Cause, Failing, Presence, blame_and_reduce, reduction_time};
use crate::Result;
use crate::judge::{Failure, Judge};
use crate::output::Ledger;
use crate::output::store::BACKLOG;

/// The time that all jobs together may spend on the backlog: this much, and a share of the campaign's so far.
const BACKLOG_TIME: Duration = Duration::from_secs(10);
const BACKLOG_SHARE: f64 = 0.25;

/// All jobs share one.
pub(crate) struct Findings {
    pub ledger: Ledger,
    pub baseline: Option<Baseline>,
    /// Locked before the ledger, never after it.
    causes: Mutex<Causes>,
    releases: Releases,
    spent_on_backlog: Mutex<Duration>,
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
    /// What the baseline did with the case as it came.
    pub baseline: Presence,
}

impl Filing<'_> {
    pub fn by(deadline: Instant) -> Filing<'static> {
        Filing { deadline, message: None, suspect: None, baseline: Presence::Unknown }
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
        let (releases, spent_on_backlog) = Default::default();
        Findings { ledger, baseline, causes: Mutex::new(causes), releases, spent_on_backlog }
    }

    fn causes(&self) -> MutexGuard<'_, Causes> {
        self.causes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Which cause a failure looks like before it is reduced.
    pub fn recognise(&self, module: &Module, pipeline: &Pipeline, failure: &Failure, baseline: Presence) -> Match {
        let symptoms = Symptoms::new(module, pipeline, failure);
        self.causes().recognise(&symptoms, baseline, || fingerprint(module, pipeline))
    }

    /// Blames, reduces and stores a confirmed failure.
    pub fn file(&self, judge: Judge<'_>, failing: &Failing, filing: Filing<'_>) -> Result<()> {
        let found = self.ledger.moment();
        // Stored before it is reduced, so that no stop can lose it.
        let draft = failing.unreduced_id();
        if filing.suspect.is_none() {
            let mut folder = write_up(judge, record(&draft, failing, judge.target.info()), failing, None)?;
            folder.record.message = filing.message.map_or(folder.record.message, str::to_owned);
            (folder.record.found_after, folder.record.found_after_cases) = found;
            self.ledger.add(folder)?;
        }
        let reduced = blame_and_reduce(judge, failing.clone(), filing.deadline)?;
        self.ledger.update(|summary| summary.reductions += 1);
        // What is left of a reduction that was cut short says less about the cause than the guess did.
        if let Some(suspect) = filing.suspect
            && Instant::now() >= filing.deadline
        {
            return self.count_hit(judge, suspect);
        }
        let (bug, baseline) = self.examine(judge, failing, reduced, filing.deadline)?;
        self.ledger.count_shared((baseline == Presence::Fails).into());
        // A regression may have been reduced to an old bug, and must not be taken for that when it is met again.
        let is_astray = filing.baseline == Presence::Passes && baseline == Presence::Fails;
        let id = self.causes().learn((!is_astray).then_some(failing), &bug, baseline);
        if let Some(id) = id {
            self.hit(&id);
            self.store(judge, &id, &bug, Meeting { baseline, message: filing.message, found })?;
        }
        self.ledger.remove(&draft)
    }

    /// Follows up a failure that the baseline shows too, as far as the backlog's share of the time allows.
    pub fn file_shared(&self, judge: Judge<'_>, seen: &Failing, deadline: Option<Instant>) -> Result<()> {
        let (Failing { case, failure }, found, started) = (seen, self.ledger.moment(), Instant::now());
        if let Match::Hit(id) = self.recognise(&case.module, &case.pipeline, failure, Presence::Fails) {
            return self.count(judge, &id).map(drop);
        }
        let spent = || self.spent_on_backlog.lock().unwrap_or_else(PoisonError::into_inner);
        let allowed = (BACKLOG_TIME + Duration::from_secs_f64(found.0 * BACKLOG_SHARE)).saturating_sub(*spent());
        let left = deadline.map_or(allowed, |end| allowed.min(end.saturating_duration_since(started)));
        // A hang is held to the full limit several times.
        if left.is_zero() || (failure.kind == Kind::Hang && left < 4 * judge.timeout) {
            return Ok(());
        }
        let own = started + reduction_time(judge);
        let deadline = deadline.map_or(own, |end| own.min(end));
        if let Some(failing) = confirm(judge, case.clone(), failure)? {
            let reduced = blame_and_reduce(judge, failing.clone(), deadline)?;
            if Instant::now() < deadline
                && let (bug, baseline @ Presence::Fails) = self.examine(judge, &failing, reduced, deadline)?
            {
                let id = self.causes().learn(Some(&failing), &bug, baseline);
                if let Some(id) = id {
                    self.hit(&id);
                    self.store(judge, &id, &bug, Meeting { baseline, message: None, found })?;
                }
            }
        }
        *spent() += started.elapsed();
        Ok(())
    }

    /// Counts a failure that was recognised on sight.
    pub fn count_hit(&self, judge: Judge<'_>, id: &str) -> Result<()> {
        let status = self.count(judge, id)?;
        self.ledger.count_shared((status == Some(Status::Backlog)).into());
        Ok(())
    }

    /// Stores a failure as it came, with no compiler run, for `replay` to settle.
    pub fn keep_unconfirmed(&self, judge: Judge<'_>, failing: &Failing) -> Result<()> {
        let finding = record(&failing.unreduced_id(), failing, judge.target.info());
        self.ledger.add_unconfirmed(write_up(judge, finding, failing, None)?)
    }

    fn in_baseline(&self, judge: Judge<'_>, failing: &Failing) -> Result<Presence> {
        self.baseline.as_ref().map_or(Ok(Presence::Unknown), |baseline| baseline.shows_at_all(judge, failing))
    }

    /// Finds out all that it takes to tell a reduced failure from the other causes.
    fn examine(
        &self,
        judge: Judge<'_>,
        original: &Failing,
        reduced: Failing,
        deadline: Instant,
    ) -> Result<(Arc<Bug>, Presence)> {
        let mut ordinary = make_ordinary(judge.holding_every_pass(), &reduced, original, deadline)?;
        let mut baseline = self.in_baseline(judge, &ordinary.failing)?;
        // What is new may be just what was unusual about the case.
        if baseline == Presence::Fails
            && ordinary.failing.case != reduced.case
            && self.in_baseline(judge, &reduced)? == Presence::Passes
        {
            (ordinary, baseline) =
                (Ordinary { needs: features_of(&reduced), failing: reduced.clone() }, Presence::Passes);
        }
        let (mut bug, smallest) = (Bug::new(ordinary.failing, ordinary.needs, None), Cause::of(&reduced));
        if smallest.id != bug.id() {
            bug.causes.insert(0, smallest);
        }
        bug.in_baseline = (baseline == Presence::Fails).into();
        bug.find_culprit(judge)?;
        let lookalikes = self.causes().known_lookalikes(&bug);
        for known in lookalikes {
            known.find_culprit(judge)?;
            if baseline == Presence::Passes && known.in_baseline.get().is_none() {
                _ = known.in_baseline.set(self.in_baseline(judge, &known.failing)? == Presence::Fails);
            }
        }
        Ok((Arc::new(bug), baseline))
    }

    /// A known cause is written up at its first hit.
    fn count(&self, judge: Judge<'_>, id: &str) -> Result<Option<Status>> {
        let Some((status, example)) = self.hit(id) else { return Ok(None) };
        if let Some(bug) = example {
            bug.find_culprit(judge)?;
            self.store(
                judge,
                id,
                &bug,
                Meeting { baseline: Presence::Unknown, message: None, found: self.ledger.moment() },
            )?;
        }
        Ok(Some(status))
    }

    /// On the first hit of a known cause, it also gives the stored case.
    fn hit(&self, id: &str) -> Option<(Status, Option<Arc<Bug>>)> {
        let mut causes = self.causes();
        let cause = causes.get(id)?;
        let example = cause.example();
        cause.hits += 1;
        self.ledger.set_hits(id, cause.hits, &cause.symptoms);
        Some((cause.status(), example))
    }

    /// Writes a case of the cause `id` up, unless the one that is there is as urgent and as small.
    fn store(&self, judge: Judge<'_>, id: &str, bug: &Bug, how: Meeting<'_>) -> Result<()> {
        let (failing, mut finding) = (&bug.failing, record(id, &bug.failing, judge.target.info()));
        if finding.pass.is_none() {
            finding.pass = super::blame::first_bad_stage(judge, failing)?;
        }
        assess(&mut finding, failing, &bug.needs, bug.place());
        let rank = |finding: &Finding| (finding.priority, finding.op_count);
        if self.ledger.with_finding(id, rank).is_some_and(|stored| stored <= rank(&finding)) {
            return Ok(());
        }
        finding.status = self.causes().get(id).map_or(Status::New, |cause| cause.status());
        self.releases.find_origin(judge, failing, &mut finding)?;
        // It takes a fifth of the time that a finding costs.
        if finding.status == Status::New && finding.priority != Priority::Low {
            self.releases.find_history(judge, failing, &mut finding)?;
        }
        if let Some(baseline) = &self.baseline {
            note_build(&mut finding, baseline, how.baseline);
            if finding.history != Some(History::Fixed) {
                finding.history = history(how.baseline).or(finding.history);
            }
        }
        if finding.status == Status::Backlog {
            finding.path = format!("{BACKLOG}/{id}");
        }
        finding.symptoms = vec![symptom(failing)];
        let mut folder = write_up(judge, finding, failing, Some(bug))?;
        let (mut causes, record) = (self.causes(), &mut folder.record);
        (record.found_after, record.found_after_cases) = how.found;
        if let Some(message) = how.message {
            record.message = message.to_owned();
        }
        let Some(cause) = causes.get(id) else { return Ok(()) };
        record.hits = cause.hits;
        self.ledger.add(folder)?;
        self.ledger.set_hits(id, cause.hits, &cause.symptoms);
        Ok(())
    }
}

/// What a finding's record takes from the way in which its case was met.
#[derive(Clone, Copy)]
struct Meeting<'a> {
    baseline: Presence,
    message: Option<&'a str>,
    /// The [`Ledger::moment`] of the failure.
    found: (f64, u64),
}
