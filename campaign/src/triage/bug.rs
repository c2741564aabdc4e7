//! A reduced failure with all that is known of its cause, and whether two of them are the same bug.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use plumbline_reports::Kind;
use plumbline_targets::crash::Frame;

use super::culprit::{Culprit, Place};
use super::features::{Features, telling};
use super::outline::{Manner, Outline};
use super::{Cause, Failing, telling_ops, wording};
use crate::Result;
use crate::judge::Judge;

pub(crate) struct Bug {
    pub failing: Failing,
    /// That of the smallest case, and that of `failing` if making it ordinary gave it another id.
    pub(super) causes: Vec<Cause>,
    pub(super) needs: Features,
    /// For a wrong result.
    pub(super) outline: Option<Outline>,
    pub(super) stored: Option<Stored>,
    /// These two cost runs of a compiler, so of a stored case they are asked only when another looks like it.
    pub(super) culprit: OnceLock<Culprit>,
    pub(super) in_baseline: OnceLock<bool>,
}

/// What the header of a stored case says.
#[derive(Clone, Debug, Default)]
pub(super) struct Stored {
    pub id: Option<String>,
    pub pattern: Option<String>,
    /// It lists the needs, so they were tested, and are not just what the case happens to have.
    pub has_needs: bool,
}

impl Bug {
    pub(super) fn new(failing: Failing, needs: Features, stored: Option<Stored>) -> Bug {
        let outline = failing.failure.wrong.as_ref().map(|wrong| {
            let whole = &failing.case.module;
            // A case written by hand may show several variants at once.
            let slice = if stored.is_some() { None } else { telling_ops::slice(whole, wrong) };
            Outline::new(slice.as_ref().unwrap_or(whole), wrong)
        });
        let causes = vec![Cause::of(&failing)];
        Bug { failing, causes, needs, outline, stored, culprit: OnceLock::new(), in_baseline: OnceLock::new() }
    }

    pub(super) fn kind(&self) -> Kind {
        self.failing.failure.kind
    }

    /// The id that it gets unless another bug has that already.
    pub(super) fn id(&self) -> &str {
        &self.causes[0].id
    }

    pub(super) fn find_culprit(&self, judge: Judge<'_>) -> Result<&Culprit> {
        if let Some(culprit) = self.culprit.get() {
            return Ok(culprit);
        }
        let culprit = Culprit::of(judge, &self.failing)?;
        Ok(self.culprit.get_or_init(|| culprit))
    }

    pub(super) fn place(&self) -> &Place {
        self.culprit.get().map_or(&Place::Unknown, |culprit| &culprit.place)
    }

    fn pattern(&self) -> Option<String> {
        self.place().name().or_else(|| self.stored.as_ref()?.pattern.clone())
    }

    pub(super) fn has_tested_needs(&self) -> bool {
        self.stored.as_ref().is_none_or(|stored| stored.has_needs)
    }

    /// Whether only its ops tell it from other failures, so that another bug can get the same id.
    pub(super) fn is_told_by_ops(&self) -> bool {
        self.causes[0].narrow.is_a_guess()
    }

    pub(super) fn shares_an_id_with(&self, other: &Bug) -> bool {
        let ids = self.causes.iter().map(|cause| &cause.id).chain(self.stored.iter().flat_map(|stored| &stored.id));
        ids.into_iter().any(|id| other.causes.iter().any(|cause| cause.id == *id))
    }

    /// For a stored case whose header names no pattern.
    pub(super) fn may_share_a_pattern_with(&self, other: &Bug) -> bool {
        let pass = |bug: &Bug| bug.failing.pass().map(|pass| pass.name.clone());
        self.pattern().is_none()
            && other.pattern().is_some()
            && pass(self) == pass(other)
            && telling(&self.needs) == telling(&other.needs)
    }

    /// Whether a later failure is this bug again.
    pub(super) fn explains(&self, other: &Bug) -> bool {
        if self.shares_an_id_with(other) {
            return !other.is_told_by_ops() || self.is_compatible_with(other);
        }
        (self.dies_like(other) && self.is_compatible_with(other))
            || self.hangs_like(other)
            || self.overlooks_the_same_as(other)
            || (self.shares_pattern_and_needs_with(other) && self.goes_wrong_like(other))
    }

    /// Whether nothing shows the two to be different bugs.
    fn is_compatible_with(&self, other: &Bug) -> bool {
        !self.place().excludes(other.place()) && self.goes_wrong_like(other)
    }

    pub(super) fn goes_wrong_like(&self, other: &Bug) -> bool {
        let Some((own, theirs)) = self.outline.as_ref().zip(other.outline.as_ref()) else { return true };
        let (own_needs, their_needs) = (telling(&self.needs), telling(&other.needs));
        let needs_agree = match &self.stored {
            // In one campaign, the later case may just have been reduced further.
            None => {
                !theirs.contradicts(own) && (own_needs.is_subset(&their_needs) || their_needs.is_subset(&own_needs))
            }
            Some(stored) if stored.has_needs => {
                // A wrong value that serves as an index or a divisor makes the program undefined.
                let may_follow = [own.manner, Manner::Undefined].contains(&theirs.manner);
                own_needs == their_needs || (own_needs.is_subset(&their_needs) && may_follow)
            }
            Some(_) => true,
        };
        needs_agree && !own.contradicts(theirs)
    }

    fn shares_pattern_and_needs_with(&self, other: &Bug) -> bool {
        let Some(pattern) = other.place().name() else { return false };
        // A folder is a list of unrelated cases, which the ops around it tell apart.
        let is_one_case = !matches!(other.place(), Place::Fold { .. })
            || self.failing.case.module.op_names() == other.failing.case.module.op_names();
        let needs = |bug: &Bug| -> Features {
            // Only a wrong result has inputs.
            bug.needs.iter().copied().filter(|need| self.kind() == other.kind() || !need.is_of_values()).collect()
        };
        let (own, theirs) = (needs(self), needs(other));
        let is_same_rarity = telling(&own) == telling(&theirs) && !telling(&own).is_empty();
        // The instances of a template share its code, but may well have a bug each.
        let template = |name: &str| name.split('<').next().map(str::to_owned);
        let is_one_template =
            self.kind() == other.kind() && self.pattern().and_then(|it| template(&it)) == template(&pattern);
        let is_same = match self.pattern() == Some(pattern) {
            // A pattern that builds invalid IR for one type may have a second slip in its arithmetic.
            true if self.outline.is_some() != other.outline.is_some() => is_same_rarity,
            true => own == theirs || is_same_rarity,
            false => is_one_template && is_same_rarity,
        };
        // A pattern that is right for its own op may still not suit the ops around it.
        let has_bystander = |bug: &Bug| wording::of_bystander(&bug.failing.failure).is_some();
        is_same && is_one_case && has_bystander(self) == has_bystander(other)
    }

    /// A pass that works without patterns may treat all of a dialect's ops alike, through an interface. Then one rare
    /// thing that it overlooks shows on each of them.
    fn overlooks_the_same_as(&self, other: &Bug) -> bool {
        let Some((own, theirs)) = self.outline.as_ref().zip(other.outline.as_ref()) else { return false };
        let key = |bug: &Bug| {
            let dialect = bug.failing.case.module.counted_ops().first()?.name.dialect().to_owned();
            let rarest = bug.needs.iter().copied().find(|need| need.is_very_rare())?;
            (*bug.place() == Place::Elsewhere).then_some((bug.failing.pass()?.name.clone(), dialect, rarest))
        };
        key(self).is_some_and(|own| Some(own) == key(other)) && !own.introduced().is_disjoint(&theirs.introduced())
    }

    /// A folder or a driver that loops does so in every pass that runs it.
    fn hangs_like(&self, other: &Bug) -> bool {
        let ops =
            |bug: &Bug| bug.failing.case.module.counted_ops().into_iter().map(|op| op.name().to_owned()).collect();
        let (own, theirs): (BTreeSet<String>, _) = (ops(self), ops(other));
        [self.kind(), other.kind()] == [Kind::Hang; 2] && !own.is_empty() && own == theirs && self.needs == other.needs
    }

    /// Ids leave out addresses, which change with each build. But both of these ran on the same one.
    fn dies_like(&self, other: &Bug) -> bool {
        let (own, theirs) = (&self.failing, &other.failing);
        let Some((crash, again)) = own.failure.crash.as_ref().zip(theirs.failure.crash.as_ref()) else { return false };
        let is_address = |frame: &Frame| matches!(frame, Frame::Address(place) if place.contains("+0x"));
        let in_one_pass = own.pass().is_some() && own.pass().map(|it| &it.name) == theirs.pass().map(|it| &it.name);
        let at_one_instruction = crash.portable().is_empty()
            && again.portable().is_empty()
            && crash.frames.first().is_some_and(is_address)
            && crash.frames.first() == again.frames.first();
        let same_stack = crash.frames.len() > 1 && crash.frames.iter().any(is_address) && crash.frames == again.frames;
        (same_stack && crash.reason == again.reason) || (in_one_pass && at_one_instruction)
    }

    /// What sets it apart from another bug that has its id.
    pub(super) fn distinction(&self) -> String {
        let outline = self.outline.as_ref().map(|outline| Vec::from_iter(outline.introduced()).join(","));
        let needs = Vec::from_iter(telling(&self.needs).into_iter().map(|need| need.name())).join(",");
        format!("{}|{needs}|{}", self.pattern().unwrap_or_default(), outline.unwrap_or_default())
    }
}
