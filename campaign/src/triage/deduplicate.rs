//! The causes that a command has met or been told of, and which of them a new failure is.

use super::Failing;
use super::cause::{Cause, Signature, Symptoms};
use super::known::KnownCase;

/// A cause that has been reduced to this many times is from then on recognised by its telling ops alone.
const REDUCTIONS_BEFORE_WIDENING: u32 = 3;
/// A match by ops is a guess, so a cause's Nth is reduced all the same with a chance of one in N + 4.
const AUDIT_DELAY: u64 = 4;
/// The chance is this much smaller for a known cause. Sampling is keyed on the case's hash, so the same seed re-checks
/// the same duplicates.
const KNOWN_AUDIT_RARITY: u64 = 4;

pub(super) enum Standing {
    New,
    Known(Box<KnownCase>),
    /// The baseline shows it too.
    Shared,
}

pub(super) struct Recognised {
    pub id: String,
    pub standing: Standing,
    pub hits: u64,
    signatures: Vec<Signature>,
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

impl Recognised {
    fn new(id: &str, standing: Standing) -> Recognised {
        Recognised { id: id.to_owned(), standing, hits: 0, signatures: Vec::new(), reductions: 0 }
    }

    fn add_signatures(&mut self, signatures: impl IntoIterator<Item = Signature>) {
        for signature in signatures {
            if !self.signatures.contains(&signature) {
                self.signatures.push(signature);
            }
        }
    }

    fn audit_odds(&self) -> u64 {
        (self.hits + AUDIT_DELAY) * if matches!(self.standing, Standing::Known(_)) { KNOWN_AUDIT_RARITY } else { 1 }
    }

    /// The known case's own failure, once: it is written up only when the campaign meets its cause.
    pub fn take_example(&mut self) -> Option<Failing> {
        if let Standing::Known(known) = &mut self.standing { known.failing.take() } else { None }
    }
}

impl Causes {
    pub fn get(&mut self, id: &str) -> Option<&mut Recognised> {
        self.0.iter_mut().find(|cause| cause.id == id)
    }

    pub fn add_known(&mut self, known: KnownCase) {
        let signatures =
            known.causes.iter().flat_map(|cause| [cause.narrow.clone(), cause.wide.clone()]).collect::<Vec<_>>();
        let mut cause = Recognised::new(&known.id.clone(), Standing::Known(known.into()));
        cause.add_signatures(signatures);
        self.0.push(cause);
    }

    pub fn recognise(&self, symptoms: &Symptoms<'_>, case_hash: u64) -> Match {
        let signatures =
            self.0.iter().flat_map(|cause| cause.signatures.iter().map(move |signature| (cause, signature)));
        let matches: Vec<_> = signatures.filter(|(_, signature)| symptoms.matches(signature)).collect();
        if let Some((cause, _)) = matches.iter().find(|(_, signature)| !signature.is_a_guess()) {
            return Match::Hit(cause.id.clone());
        }
        match matches.iter().map(|(cause, _)| cause).max_by_key(|cause| cause.audit_odds()) {
            Some(cause) if case_hash < u64::MAX / cause.audit_odds() => Match::Audit(cause.id.clone()),
            Some(cause) => Match::Hit(cause.id.clone()),
            None => Match::Unknown,
        }
    }

    /// Learns the signatures of a failure that has been reduced, and gives the id that it goes by. `None` for a case that
    /// the baseline shares, while others of the same id are regressions.
    pub fn learn(&mut self, original: &Failing, reduced: &Failing, shared: bool) -> Option<String> {
        let cause = Cause::of(reduced);
        let explains = |other: &Recognised| match &other.standing {
            Standing::Known(known) => known.explains(&cause, reduced),
            _ => false,
        };
        let position =
            self.0.iter().position(|other| other.id == cause.id).or_else(|| self.0.iter().position(explains));
        let position = position.unwrap_or_else(|| {
            self.0.push(Recognised::new(&cause.id, Standing::Shared));
            self.0.len() - 1
        });
        let learned = &mut self.0[position];
        match learned.standing {
            Standing::New if shared => return None,
            // What was learned of the baseline's bug must not count for this one.
            Standing::Shared if !shared => *learned = Recognised::new(&cause.id, Standing::New),
            _ => {}
        }
        learned.reductions += 1;
        let wide = (learned.reductions >= REDUCTIONS_BEFORE_WIDENING).then(|| cause.wide.clone());
        learned.add_signatures([cause.narrow.clone(), cause.signature_for(original)].into_iter().chain(wide));
        Some(learned.id.clone())
    }
}
