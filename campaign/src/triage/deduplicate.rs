//! The causes that a command has met or been told of, and which of them a new failure is.

use std::sync::Arc;

use plumbline_reports::{Kind, Status, Symptom};

use super::bug::Bug;
use super::cause::{Signature, Symptoms, sibling_id};
use super::known::KnownCase;
use super::{Failing, Presence};

/// A cause that has been reduced to this many times is from then on recognised by its telling ops alone.
const REDUCTIONS_BEFORE_WIDENING: u32 = 3;
/// A match by ops is a guess, so a cause's Nth is reduced all the same with a chance of one in N + 4. Sampling is keyed
/// on the case's hash, so the same seed re-checks the same duplicates.
const AUDIT_DELAY: u64 = 4;
/// The chance is this much smaller where a wrong result also has the outline of one of the cause's cases.
const CLOSE_AUDIT_RARITY: u64 = 4;
/// The most cases of one cause that later ones are compared with.
const VARIANTS: usize = 24;

pub(super) enum Standing {
    New,
    Known(Box<KnownCase>),
    /// The baseline shows it too.
    Backlog,
}

pub(super) struct Recognised {
    pub id: String,
    pub standing: Standing,
    pub hits: u64,
    pub symptoms: Vec<Symptom>,
    signatures: Vec<Signature>,
    variants: Vec<Arc<Bug>>,
    reductions: u32,
}

/// What a failure looks like before it is reduced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Match {
    /// The cause with this id.
    Hit(String),
    /// Probably this one, but it is to be reduced in case it is something else.
    Audit(String),
    Unknown,
}

#[derive(Default)]
pub(super) struct Causes(Vec<Recognised>);

pub(super) fn symptom(failing: &Failing) -> Symptom {
    let (kind, message) = (failing.failure.kind, failing.failure.message.clone());
    Symptom { kind, pass: failing.pass().map(|pass| pass.name.clone()), message }
}

impl Recognised {
    fn new(id: String, standing: Standing) -> Recognised {
        let (symptoms, signatures, variants) = Default::default();
        Recognised { id, standing, hits: 0, symptoms, signatures, variants, reductions: 0 }
    }

    pub fn status(&self) -> Status {
        match self.standing {
            Standing::New => Status::New,
            Standing::Known(_) => Status::Known,
            Standing::Backlog => Status::Backlog,
        }
    }

    /// A known case's own failure, until it has been hit: it is written up only when the campaign meets its cause.
    pub fn example(&self) -> Option<Arc<Bug>> {
        if let (Standing::Known(known), 0) = (&self.standing, self.hits) { known.bugs.first().cloned() } else { None }
    }

    fn add_signatures(&mut self, signatures: impl IntoIterator<Item = Signature>) {
        for signature in signatures {
            if !self.signatures.contains(&signature) {
                self.signatures.push(signature);
            }
        }
    }

    fn add_variant(&mut self, bug: &Arc<Bug>) {
        let is_there = |own: &Arc<Bug>| (own.id(), &own.outline, &own.needs) == (bug.id(), &bug.outline, &bug.needs);
        if self.variants.len() < VARIANTS && !self.variants.iter().any(is_there) {
            self.variants.push(Arc::clone(bug));
        }
        let symptom = symptom(&bug.failing);
        if !self.symptoms.iter().any(|own| (own.kind, &own.pass) == (symptom.kind, &symptom.pass)) {
            self.symptoms.push(symptom);
        }
    }

    /// Whether a failure can be this cause, given what the baseline does with it. A bug that the baseline has does not
    /// explain a case that it gets right. But a crash may come and go with the layout of memory.
    fn admits(&self, kind: Kind, baseline: Presence) -> bool {
        let is_old = || self.variants.first().is_some_and(|bug| bug.in_baseline.get() == Some(&true));
        baseline != Presence::Passes || kind == Kind::Crash || !is_old()
    }

    fn explains(&self, bug: &Bug) -> bool {
        let Standing::Known(known) = &self.standing else { return self.variants.iter().any(|own| own.explains(bug)) };
        if known.bugs.is_empty() {
            // A bug may strike only now and then.
            return !known.has_changed && bug.causes.iter().any(|cause| cause.id == self.id);
        }
        // Only the stored cases count, or a chain of near misses could lead to another bug.
        known.bugs.iter().any(|own| own.explains(bug)) || known.has_variant(bug)
    }

    /// One in so many of the failures that match `signature` is reduced all the same. `None` if none is.
    fn audit_odds(&self, symptoms: &Symptoms<'_>, signature: &Signature, baseline: Presence) -> Option<u64> {
        let (is_known, audits) = (self.status() == Status::Known, u64::from(self.reductions));
        // It may be a regression that only looks like the stored case.
        if is_known && baseline == Presence::Passes {
            return Some(1 + audits);
        }
        if !signature.is_a_guess() || baseline == Presence::Fails {
            return None;
        }
        let rarely = (self.hits + AUDIT_DELAY) * CLOSE_AUDIT_RARITY;
        let Some(seen) = &symptoms.outline else {
            return Some(if is_known { rarely } else { self.hits + AUDIT_DELAY });
        };
        let in_one_pass = symptoms.pipeline.passes.len() == 1;
        let is_close = self.variants.iter().flat_map(|bug| &bug.outline).any(|own| own.is_within(seen, in_one_pass));
        // To mistake a new bug for a known one leaves a job green. Beside a new one, it only shows later.
        Some(match (is_close, is_known) {
            (true, _) => rarely * (1 + audits),
            (false, true) => 1 + audits,
            (false, false) => (1 + audits).pow(2),
        })
    }
}

impl Causes {
    pub fn get(&mut self, id: &str) -> Option<&mut Recognised> {
        self.0.iter_mut().find(|cause| cause.id == id)
    }

    pub fn add_known(&mut self, known: KnownCase) {
        let bugs = known.bugs.clone();
        let mut cause = Recognised::new(known.id.clone(), Standing::Known(known.into()));
        for bug in &bugs {
            cause.add_signatures(bug.causes.iter().flat_map(|cause| [cause.narrow.clone(), cause.wide.clone()]));
            cause.add_variant(bug);
        }
        // Of two files with one id, the one that fails is the one to count under it.
        let position = self.0.iter().position(|other| other.id == cause.id && other.variants.is_empty());
        self.0.insert(position.unwrap_or(self.0.len()), cause);
    }

    /// `case_hash` is asked for only where a match is a guess.
    pub fn recognise(&self, symptoms: &Symptoms<'_>, baseline: Presence, case_hash: impl FnOnce() -> u64) -> Match {
        let is_shared = baseline == Presence::Fails;
        let causes = self.0.iter().filter(|cause| !is_shared || cause.status() != Status::New);
        let signatures = causes.flat_map(|cause| cause.signatures.iter().map(move |signature| (cause, signature)));
        let matches = signatures.filter(|(cause, it)| symptoms.matches(it) && cause.admits(symptoms.kind, baseline));
        let odds = matches.map(|(cause, signature)| (cause, cause.audit_odds(symptoms, signature, baseline)));
        match odds.max_by_key(|(_, odds)| odds.unwrap_or(u64::MAX)) {
            Some((cause, Some(odds))) if case_hash() <= u64::MAX / odds => Match::Audit(cause.id.clone()),
            Some((cause, _)) => Match::Hit(cause.id.clone()),
            None => Match::Unknown,
        }
    }

    /// The stored cases that it takes a closer look at to tell from `bug`.
    pub fn known_lookalikes(&self, bug: &Bug) -> Vec<Arc<Bug>> {
        let mut alike = Vec::new();
        for cause in &self.0 {
            if let Standing::Known(known) = &cause.standing {
                let by_id =
                    known.bugs.iter().filter(|own| own.shares_an_id_with(bug) || own.may_share_a_pattern_with(bug));
                alike.extend(by_id.chain(known.relative_of(&bug.failing)).cloned());
            }
        }
        alike
    }

    /// The bug's own id or, if another cause has that, one like it.
    fn free_id(&self, bug: &Bug) -> String {
        let mut id = bug.id().to_owned();
        while self.0.iter().any(|cause| cause.id == id) {
            id = sibling_id(&id, &bug.distinction());
        }
        id
    }

    /// Files a failure that has been reduced, and gives the id that it goes by. `None` for a case that the baseline
    /// shares, while others of the same bug are regressions. `original` is what to recognise it by, if that is safe.
    pub fn learn(&mut self, original: Option<&Failing>, bug: &Arc<Bug>, baseline: Presence) -> Option<String> {
        let is_shared = baseline == Presence::Fails;
        // What the baseline cannot run is reported, whatever it does with other cases.
        let may_be = |cause: &Recognised| {
            cause.admits(bug.kind(), baseline) && (cause.status() != Status::Backlog || baseline != Presence::Unknown)
        };
        let position = self.0.iter().position(|cause| may_be(cause) && cause.explains(bug)).unwrap_or_else(|| {
            self.0.push(Recognised::new(self.free_id(bug), if is_shared { Standing::Backlog } else { Standing::New }));
            self.0.len() - 1
        });
        let learned = &mut self.0[position];
        if is_shared && learned.status() == Status::New {
            return None;
        }
        learned.reductions += 1;
        let cause = &bug.causes[0];
        let wide = (learned.reductions >= REDUCTIONS_BEFORE_WIDENING).then(|| cause.wide.clone());
        let seen = original.map(|original| cause.signature_for(original));
        learned.add_signatures([cause.narrow.clone()].into_iter().chain(seen).chain(wide));
        learned.add_variant(bug);
        // Each further pass would cost a whole time-out.
        if bug.kind() == Kind::Hang && learned.symptoms.len() > 1 {
            learned.add_signatures([cause.narrow.in_any_pass()]);
        }
        Some(learned.id.clone())
    }
}
