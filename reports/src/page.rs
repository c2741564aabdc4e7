//! What the HTML page and the JUnit file show, worked out for their templates.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use minijinja::{Value, context};
use plumbline_ir::{OpKind, rules_of};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::markdown::claim;
use crate::template::{RenderError, render};
use crate::{Details, Finding, Summary};

/// The size of the chart, in its own units.
const CHART: (f64, f64) = (960.0, 140.0);

/// What a finding's folder says of it.
#[derive(Clone, Debug, Default)]
pub struct Story {
    pub details: Details,
    /// The text of `report.md`.
    pub report: String,
}

/// The lines of both texts, each with whether the other text lacks it. Without `after`, none is marked.
fn side_by_side<'t>(before: &'t str, after: Option<&'t str>) -> [Vec<(&'t str, bool)>; 2] {
    let mut sides = [before, after.unwrap_or_default()]
        .map(|text| text.trim_end().lines().map(|line| (line, after.is_some())).collect::<Vec<_>>());
    let [old, new] = sides.each_ref().map(|lines| lines.iter().map(|(line, _)| line.trim()).collect::<Vec<_>>());
    let deadline = Instant::now() + Duration::from_millis(200);
    for step in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline)) {
        if let (DiffTag::Equal, old, new) = step.as_tag_tuple() {
            sides[0][old].iter_mut().for_each(|line| line.1 = false);
            sides[1][new].iter_mut().for_each(|line| line.1 = false);
        }
    }
    sides
}

fn targets(finding: &Finding) -> Vec<&String> {
    [&finding.target].into_iter().chain(&finding.other_targets).collect()
}

fn card(finding: &Finding, story: &Story) -> Value {
    let details = &story.details;
    let [before, after] = side_by_side(&details.before, details.after.as_deref());
    context! {
        finding, details, before, after,
        targets => targets(finding),
        title => finding.title(),
        reduced => finding.is_reduced(),
        claim => claim(finding.kind, details),
        command => details.command_line(),
        report => story.report,
    }
}

/// An SVG path of how many of `findings` had been found at each moment.
fn steps<'f>(summary: &Summary, findings: impl Iterator<Item = &'f Finding>) -> String {
    let mut moments: Vec<f64> = findings.map(|finding| finding.found_after).collect();
    moments.sort_by(f64::total_cmp);
    let step = |(before, moment): (usize, &f64)| {
        let x = CHART.0 * (moment / summary.seconds.max(0.001)).min(1.0);
        format!("H{x:.1}V{:.1}", CHART.1 * (1.0 - (before + 1) as f64 / summary.findings.len() as f64))
    };
    format!("M0 {}{}H{}", CHART.1, moments.iter().enumerate().map(step).collect::<String>(), CHART.0)
}

/// `counts` by dialect, with a zero for each name in `all` that it lacks.
fn by_dialect(counts: &BTreeMap<String, u64>, all: impl Iterator<Item = String>) -> Vec<Value> {
    let mut dialects = BTreeMap::<String, BTreeMap<String, u64>>::new();
    for (name, count) in all.map(|name| (name, 0)).chain(counts.clone()) {
        dialects.entry(name.split('.').next().unwrap_or_default().to_owned()).or_default().insert(name, count);
    }
    let row = |(name, items): (String, BTreeMap<String, u64>)| {
        let (used, unused): (Vec<_>, Vec<_>) = items.into_iter().partition(|(_, count)| *count > 0);
        context! { name, used, unused }
    };
    dialects.into_iter().map(row).collect()
}

fn cards(summary: &Summary, stories: &BTreeMap<String, Story>) -> Vec<Value> {
    let blank = Story::default();
    summary.findings.iter().map(|finding| card(finding, stories.get(&finding.id).unwrap_or(&blank))).collect()
}

fn problems(summary: &Summary) -> Vec<String> {
    [summary.problems.clone(), summary.doubts()].concat()
}

/// One page that needs no other file. `stories` are by id.
pub fn html_page(summary: &Summary, stories: &BTreeMap<String, Story>) -> Result<String, RenderError> {
    let (findings, coverage) = (&summary.findings, &summary.coverage);
    let mut skips: Vec<_> = summary.skipped.iter().collect();
    skips.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let skip = |(reason, count): (&String, &u64)| {
        let mut details: Vec<_> = summary.skip_details.get(reason).into_iter().flatten().collect();
        details.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        details.truncate(12);
        context! { reason, count, details }
    };
    let page = context! {
        summary,
        verdict => summary.verdict(),
        problems => problems(summary),
        new => summary.new_findings(),
        skipped => summary.skipped_total(),
        exercised => coverage.exercised(),
        cards => cards(summary, stories),
        kinds => findings.iter().map(|finding| finding.kind).collect::<BTreeSet<_>>(),
        passes => findings.iter().filter_map(|finding| finding.pass.as_ref()).collect::<BTreeSet<_>>(),
        targets => findings.iter().flat_map(targets).collect::<BTreeSet<_>>(),
        all_steps => steps(summary, findings.iter()),
        new_steps => steps(summary, findings.iter().filter(|finding| finding.is_new())),
        ops => by_dialect(&coverage.ops, OpKind::all().map(|op| op.name().to_owned())),
        rules => by_dialect(&coverage.rules, OpKind::all().flat_map(rules_of).map(|rule| rule.name())),
        skips => skips.into_iter().map(skip).collect::<Vec<_>>(),
    };
    render("page.html", page)
}

/// A new finding is a failure, a known one is skipped, and a problem with the shards or a blind spot is an error.
pub fn junit_xml(summary: &Summary, stories: &BTreeMap<String, Story>) -> Result<String, RenderError> {
    let (new, problems) = (summary.new_findings(), problems(summary));
    render("junit.xml", context! { summary, new, problems, cards => cards(summary, stories) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lines_that_changed_are_marked() {
        let [before, after] = side_by_side("a\nb\nc\n", Some("a\n  c\nd\n"));
        assert_eq!(before, [("a", false), ("b", true), ("c", false)]);
        assert_eq!(after, [("a", false), ("  c", false), ("d", true)]);
    }
}
