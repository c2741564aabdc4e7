//! The causes that a command has met or been told of, and which of them a new failure is.

use crate::blame::Failing;
use crate::cause::{Cause, Mark, Sighting};
use crate::known::KnownCase;

/// A cause that has been reduced to this many times is from then on recognised by its telling ops alone.
const REDUCTIONS_BEFORE_WIDENING: u32 = 3;
/// A match by ops is a guess, so a cause's Nth is reduced all the same with a chance of one in N + 4.
const AUDIT_DELAY: u64 = 4;
/// The chance is this much smaller for a known cause. As the case itself draws the lot, a second campaign with the same
/// seed audits hardly a case that the first did not.
const KNOWN_AUDIT_RARITY: u64 = 4;

pub(crate) enum Standing {
    New,
    Known(Box<KnownCase>),
    /// The baseline shows it too.
    Shared,
}

pub(crate) struct Recognised {
    pub id: String,
    pub standing: Standing,
    pub hits: u64,
    marks: Vec<Mark>,
    reductions: u32,
}

/// What a failure looks like before it is reduced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Likeness {
    /// The cause with this id.
    Hit(String),
    /// Probably this one, but it is to be reduced in case it is something else.
    Audit(String),
    Unknown,
}

#[derive(Default)]
pub(crate) struct Causes(Vec<Recognised>);

impl Recognised {
    fn new(id: &str, standing: Standing) -> Recognised {
        Recognised { id: id.to_owned(), standing, hits: 0, marks: Vec::new(), reductions: 0 }
    }

    fn mark(&mut self, marks: impl IntoIterator<Item = Mark>) {
        for mark in marks {
            if !self.marks.contains(&mark) {
                self.marks.push(mark);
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
        let marks =
            known.causes.iter().flat_map(|cause| [cause.narrow.clone(), cause.wide.clone()]).collect::<Vec<_>>();
        let mut cause = Recognised::new(&known.id.clone(), Standing::Known(known.into()));
        cause.mark(marks);
        self.0.push(cause);
    }

    /// `lot` is a hash of the case.
    pub fn recognise(&self, sighting: &Sighting<'_>, lot: u64) -> Likeness {
        let marks = self.0.iter().flat_map(|cause| cause.marks.iter().map(move |mark| (cause, mark)));
        let matches: Vec<_> = marks.filter(|(_, mark)| sighting.matches(mark)).collect();
        if let Some((cause, _)) = matches.iter().find(|(_, mark)| !mark.is_a_guess()) {
            return Likeness::Hit(cause.id.clone());
        }
        match matches.iter().map(|(cause, _)| cause).max_by_key(|cause| cause.audit_odds()) {
            Some(cause) if lot < u64::MAX / cause.audit_odds() => Likeness::Audit(cause.id.clone()),
            Some(cause) => Likeness::Hit(cause.id.clone()),
            None => Likeness::Unknown,
        }
    }

    /// Learns the marks of a failure that has been reduced, and gives the id that it goes by. `None` for a case that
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
        learned.mark([cause.narrow.clone(), cause.mark_for(original)].into_iter().chain(wide));
        Some(learned.id.clone())
    }
}
