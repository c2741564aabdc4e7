//! Decides what becomes of each failure in a batch: a hit of a known cause, a new finding, or a case kept for later.

use std::time::{Duration, Instant};

use plumbline_ir::Pipeline;
use plumbline_reports::Kind;

use super::{Campaign, impatient};
use crate::Result;
use crate::error::unless_interrupted;
use crate::judge::{Failure, Judge, Judgement, Preserving, Reason, Route, Skip, Subject};
use crate::triage::{Failing, Filing, Match, Presence, confirm_cheaply, reduction_time};

/// How far triage may run past the campaign's time, or past the last batch if that ended later.
const OVERTIME: Duration = Duration::from_secs(4);

enum Fate {
    /// It is counted under a cause.
    Counted,
    /// A wrong result under a pass that may be meant to change results.
    Excused(String),
    NotReproduced,
    Unconfirmed,
}

/// Triages and counts the failed cases of a batch, which `judge` has judged.
pub(super) fn failures(
    campaign: &Campaign<'_>,
    judge: Judge<'_>,
    mut failed: Vec<(&Subject, &Judgement)>,
    route: Route<'_>,
) -> Result<()> {
    let limit = campaign.deadline.map(|end| end.max(Instant::now()) + OVERTIME);
    // The smallest program is the quickest to reduce, and the others may then be recognised.
    failed.sort_by_cached_key(|(subject, _)| subject.module.counted_ops().len());
    let (findings, mut shared) = (&campaign.findings, vec![Presence::Unknown; failed.len()]);
    if let Some(baseline) = &findings.baseline
        && !failed.is_empty()
    {
        shared = unless_interrupted(baseline.shares(judge.until(None), &failed, route))?.unwrap_or(shared);
    }
    for ((subject, judgement), shared) in failed.into_iter().zip(shared) {
        findings.ledger.count_shared((shared == Presence::Fails).into());
        let skip = case(campaign, subject, route.pipeline(), judgement, shared, limit)?;
        findings.ledger.count(&Judgement { skip, was_lowered: judgement.was_lowered, ..Judgement::default() });
    }
    Ok(())
}

/// Follows up the first of a case's failures that leads somewhere. Gives a reason to skip the case if none does.
fn case(
    campaign: &Campaign<'_>,
    subject: &Subject,
    pipeline: &Pipeline,
    judgement: &Judgement,
    baseline: Presence,
    limit: Option<Instant>,
) -> Result<Option<Skip>> {
    for each in &judgement.failures {
        match failure(campaign, subject, pipeline, each, baseline, limit)? {
            Fate::Counted => return Ok(None),
            Fate::Unconfirmed => return Ok(Some(Skip::new(Reason::OutOfTime, each.kind.name()))),
            Fate::Excused(pass) => return Ok(Some(Skip::new(Reason::MeaningNotCompared, pass))),
            Fate::NotReproduced => {}
        }
    }
    let skip = |first: &Failure| Skip::new(Reason::NotReproducedAlone, format!("{}: {}", first.kind, first.signature));
    Ok(judgement.failures.first().map(skip))
}

fn failure(
    campaign: &Campaign<'_>,
    subject: &Subject,
    pipeline: &Pipeline,
    failure: &Failure,
    baseline: Presence,
    limit: Option<Instant>,
) -> Result<Fate> {
    let (judge, findings) = (campaign.judge, &campaign.findings);
    let count_hit = |id: &str| unless_interrupted(findings.count_hit(judge, id)).map(|_| Fate::Counted);
    if failure.wrong.is_some()
        && judge.preserving == Preserving::Presumed
        && let Some(Some(pass)) = unless_interrupted(campaign.calibration.doubted(campaign, pipeline))?
    {
        return Ok(Fate::Excused(pass.name.clone()));
    }
    if baseline == Presence::Fails {
        let seen = Failing::new(&subject.module, pipeline, failure.clone());
        return unless_interrupted(findings.file_shared(judge, &seen, campaign.deadline)).map(|_| Fate::Counted);
    }
    let late = is_too_late(campaign, failure, limit);
    let suspect = match findings.recognise(&subject.module, pipeline, failure, baseline) {
        Match::Audit(id) if !late && failure.kind != Kind::Hang => Some(id),
        Match::Audit(id) | Match::Hit(id) => return count_hit(&id),
        Match::Unknown => None,
    };
    let seen = Failing::new(&subject.module, pipeline, failure.clone());
    let confirm =
        || confirm_cheaply(judge, impatient(judge), seen.case.clone(), failure, reduction_deadline(campaign, limit));
    let confirmation = if late { None } else { unless_interrupted(confirm())? };
    match (confirmation, suspect.as_deref()) {
        (Some(Some(failing)), suspect) => {
            let filing = Filing { suspect, baseline, ..Filing::by(reduction_deadline(campaign, limit)) };
            unless_interrupted(findings.file(judge, &failing, filing)).map(|_| Fate::Counted)
        }
        (Some(None), _) => Ok(Fate::NotReproduced),
        (None, Some(id)) => count_hit(id),
        (None, None) => findings.keep_unconfirmed(judge, &seen).map(|()| Fate::Unconfirmed),
    }
}

fn is_too_late(campaign: &Campaign<'_>, failure: &Failure, limit: Option<Instant>) -> bool {
    // Confirming a hang takes a whole time-out.
    let needed = if failure.kind == Kind::Hang { campaign.judge.timeout } else { OVERTIME / 2 };
    campaign.cancel.is_cancelled() || limit.is_some_and(|limit| Instant::now() + needed > limit)
}

fn reduction_deadline(campaign: &Campaign<'_>, limit: Option<Instant>) -> Instant {
    let own = Instant::now() + reduction_time(campaign.judge);
    match limit {
        Some(limit) if !campaign.leaves_out_old_bugs => own.min(limit),
        _ => own,
    }
}
