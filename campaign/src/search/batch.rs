//! Takes a group of programs through the judge in batches, and counts what comes back.

use std::time::{Duration, Instant};

use plumbline_generators::is_stock_op;

use super::{Campaign, corpus, follow_up};
use crate::Result;
use crate::error::unless_interrupted;
use crate::judge::{Judge, Judgement, Route, Subject, reprint};
use crate::output::coverage;

/// One judgement for each subject, or fewer if the campaign ends first. Adds the time that failures take to `triage_time`.
pub(super) fn settle(
    campaign: &Campaign<'_>,
    judge: Judge<'_>,
    subjects: &[Subject],
    route: Route<'_>,
    triage_time: &mut Duration,
) -> Result<Vec<Judgement>> {
    let mut all = Vec::with_capacity(subjects.len());
    for batch in subjects.chunks(campaign.batch) {
        if campaign.is_over() {
            break;
        }
        let mut judgements = match &campaign.guide {
            Some(guide) => guide.judge(judge, batch, route)?,
            None => judge.all(batch, route)?,
        };
        unless_interrupted(reprint::discount(&judge, batch, &mut judgements))?;
        unless_interrupted(campaign.blindness.watch(&judge, batch, route, &judgements))?;
        let cases: Vec<(&Subject, &Judgement)> = batch.iter().zip(&judgements).collect();
        count_coverage(campaign, &cases, route);
        let (sound, failed): (Vec<_>, Vec<_>) =
            cases.into_iter().partition(|(_, judgement)| judgement.failures.is_empty());
        for (_, judgement) in &sound {
            // What the campaign's end cut off is no more a case than what it never generated.
            if !(judgement.was_not_run() && campaign.is_over()) {
                campaign.findings.ledger.count(judgement);
            }
        }
        let started = Instant::now();
        follow_up::failures(campaign, judge, failed, route)?;
        *triage_time += started.elapsed();
        corpus::admit(campaign, judge, route.pipeline(), &sound)?;
        all.extend(judgements);
    }
    Ok(all)
}

fn count_coverage(campaign: &Campaign<'_>, cases: &[(&Subject, &Judgement)], route: Route<'_>) {
    let judged = || cases.iter().copied().filter(|(_, judgement)| judgement.skip.is_none());
    let coverage = coverage::of(judged(), route.pipeline());
    campaign.findings.ledger.update(|summary| {
        summary.coverage.add(coverage);
        if let Some(seeds) = &mut summary.seeds {
            let has_own_op = |subject: &Subject| !subject.module.op_names().into_iter().all(is_stock_op);
            seeds.cases_with_own_ops += judged().filter(|(subject, _)| has_own_op(subject)).count() as u64;
        }
        if let Route::Native = route {
            summary.native_cases += judged().count() as u64;
        }
    });
}
