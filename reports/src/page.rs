//! What the HTML page and the JUnit file show, worked out for their templates.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use minijinja::{Value, context};
use plumbline_ir::{OpKind, rules_of};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::facts::{facts, needs_beyond_title};
use crate::markdown::claim;
use crate::short_names::short_names;
use crate::template::{RenderError, render};
use crate::{CodeCoverage, Details, Finding, Origin, Priority, Summary};

/// The size of the chart, in its own units.
const CHART: (f64, f64) = (960.0, 140.0);
/// How many findings are listed until the reader asks for more.
const PAGE_SIZE: usize = 100;
/// What findings can be filtered and grouped by.
const FACETS: [&str; 10] =
    ["status", "priority", "kind", "pass", "pattern", "needs", "group", "origin", "history", "target"];

/// By the full name.
type ShortNames<'s> = BTreeMap<&'s str, &'s str>;
/// A finding's values of each of [`FACETS`].
type Facets = BTreeMap<&'static str, BTreeSet<String>>;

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

fn facets(finding: &Finding, names: &ShortNames<'_>) -> Facets {
    let symptoms = || finding.symptoms.iter();
    let targets = [&finding.target].into_iter().chain(&finding.other_targets);
    let values: [BTreeSet<String>; FACETS.len()] = [
        [Value::from_serialize(finding.status).to_string()].into(),
        [finding.priority.to_string()].into(),
        symptoms().map(|symptom| symptom.kind).chain([finding.kind]).map(|kind| kind.to_string()).collect(),
        symptoms().flat_map(|symptom| &symptom.pass).chain(&finding.pass).cloned().collect(),
        finding.pattern.iter().cloned().collect(),
        finding.needs.iter().cloned().collect(),
        finding.group.iter().cloned().collect(),
        finding.origin.iter().map(|origin| Value::from_serialize(origin).to_string()).collect(),
        finding.history.iter().map(|history| history.name().to_owned()).collect(),
        targets.map(|target| names[target.as_str()].to_owned()).collect(),
    ];
    // The page keeps a facet's values apart by line breaks.
    let on_one_line =
        |values: BTreeSet<String>| values.iter().map(|value| value.replace(char::is_control, " ")).collect();
    FACETS.into_iter().zip(values.map(on_one_line)).collect()
}

/// For each facet that some finding has: its values, with how many findings have each.
fn choices(all: &[Facets]) -> Vec<(&'static str, Vec<(&str, usize)>)> {
    let choice = |facet| {
        let mut counts = BTreeMap::<&str, usize>::new();
        all.iter().flat_map(|facets| &facets[facet]).for_each(|value| *counts.entry(value).or_default() += 1);
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(value, _)| value.parse::<Priority>().ok());
        (facet, counts)
    };
    FACETS.into_iter().map(choice).filter(|(_, counts)| !counts.is_empty()).collect()
}

fn card(finding: &Finding, facets: &Facets, story: &Story, names: &ShortNames<'_>) -> Value {
    let details = &story.details;
    let rewrite = details.rewrite.as_ref().filter(|it| !it.is_all_of(details));
    context! {
        finding, details, facets,
        texts => side_by_side(&details.before, details.after.as_deref()),
        rewrite => rewrite.map(|rewrite| side_by_side(&rewrite.before, rewrite.after.as_deref())),
        facts => facts(finding, |target| names[target]),
        title => finding.title(),
        needs => needs_beyond_title(finding),
        folder => format!("./{}", finding.path),
        reduced => finding.is_reduced(),
        claim => claim(finding.kind, details),
        command => details.command_line(),
        report => story.report,
    }
}

/// An SVG path of the blocks that had been reached at each moment, and the numbers at the ends of its axis.
fn code_chart(code: &CodeCoverage, seconds: f64) -> Option<Value> {
    let blocks = || code.over_time.iter().map(|sample| sample.blocks);
    let (least, most) = (blocks().min()?.min(code.blocks_at_start), blocks().max()?);
    let height = |blocks: u64| CHART.1 * (1.0 - (blocks - least) as f64 / (most - least).max(1) as f64);
    let lines = code.over_time.iter().map(|sample| {
        format!("L{:.1} {:.1}", CHART.0 * (sample.seconds / seconds.max(0.001)).min(1.0), height(sample.blocks))
    });
    Some(context! { least, most, path => format!("M0 {}{}", CHART.1, lines.collect::<String>()) })
}

/// An SVG path of how many of `findings` had been found at each moment.
fn steps<'f>(summary: &Summary, findings: impl Iterator<Item = &'f Finding>) -> String {
    let all = summary.findings.len() + summary.backlog.len();
    let mut moments: Vec<f64> = findings.map(|finding| finding.found_after).collect();
    moments.sort_by(f64::total_cmp);
    let step = |(before, moment): (usize, &f64)| {
        let x = CHART.0 * (moment / summary.seconds.max(0.001)).min(1.0);
        format!("H{x:.1}V{:.1}", CHART.1 * (1.0 - (before + 1) as f64 / all as f64))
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

/// The new findings, the backlog, and then the known ones.
fn listed(summary: &Summary) -> impl Iterator<Item = &Finding> {
    let findings = |new: bool| summary.findings.iter().filter(move |finding| finding.is_new() == new);
    findings(true).chain(&summary.backlog).chain(findings(false))
}

fn problems(summary: &Summary) -> Vec<String> {
    [summary.problems.clone(), summary.doubts()].concat()
}

/// One page that needs no other file. `stories` are by id.
pub fn html_page(summary: &Summary, stories: &BTreeMap<String, Story>) -> Result<String, RenderError> {
    let (coverage, names, blank) = (&summary.coverage, short_names(summary), Story::default());
    let facets: Vec<Facets> = listed(summary).map(|finding| facets(finding, &names)).collect();
    let card =
        |(finding, facets): (&Finding, _)| card(finding, facets, stories.get(&finding.id).unwrap_or(&blank), &names);
    let mut skips: Vec<_> = summary.skipped.iter().collect();
    skips.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let skip = |(reason, count): (&String, &u64)| {
        let mut details: Vec<_> = summary.skip_details.get(reason).into_iter().flatten().collect();
        details.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        details.truncate(12);
        context! { reason, count, details }
    };
    let page = context! {
        summary, names,
        verdict => summary.verdict(),
        problems => problems(summary),
        new => summary.new_findings(),
        skipped => summary.skipped_total(),
        exercised => coverage.exercised(),
        fails => summary.findings.iter().any(|finding| summary.fails_on(finding)),
        has_own => listed(summary).any(|finding| finding.origin == Some(Origin::Own)),
        page_size => PAGE_SIZE,
        cards => listed(summary).zip(&facets).map(card).collect::<Vec<_>>(),
        choices => choices(&facets),
        all_steps => steps(summary, listed(summary)),
        new_steps => steps(summary, listed(summary).filter(|finding| finding.is_new())),
        code_chart => coverage.code.as_ref().and_then(|code| code_chart(code, summary.seconds)),
        ops => by_dialect(&coverage.ops, OpKind::all().map(|op| op.name().to_owned())),
        rules => by_dialect(&coverage.rules, OpKind::all().flat_map(rules_of).map(|rule| rule.name())),
        skips => skips.into_iter().map(skip).collect::<Vec<_>>(),
    };
    render("page.html", page)
}

/// A finding that fails the job is a failure, any other is skipped, and a problem with the shards or a blind spot is an
/// error.
pub fn junit_xml(summary: &Summary, stories: &BTreeMap<String, Story>) -> Result<String, RenderError> {
    let names = short_names(summary);
    let card = |finding: &Finding| {
        let (fails, report) = (summary.fails_on(finding), stories.get(&finding.id).map_or("", |story| &story.report));
        context! { finding, fails, report, title => finding.title(), facets => facets(finding, &names) }
    };
    let cards: Vec<Value> = listed(summary).map(card).collect();
    let failures = summary.findings.iter().filter(|finding| summary.fails_on(finding)).count();
    let (seed, cases, seconds) = (summary.seed, summary.cases, summary.seconds);
    render("junit.xml", context! { seed, cases, seconds, names, failures, cards, problems => problems(summary) })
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
