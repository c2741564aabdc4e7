//! One summary out of many, with every shard that is missing, repeated or unfinished named.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::coverage::add_counts;
use crate::{Finding, Priority, ShardRecord, Status, Summary};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Merged {
    pub summary: Summary,
    /// By id: the position of the folder that has the smallest case.
    pub sources: BTreeMap<String, usize>,
}

/// The shard's number, and how many there are.
fn shard_of(summary: &Summary) -> (u64, u64) {
    let parts = summary.shard.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    parts.filter(|(index, count)| index < count).unwrap_or((0, 1))
}

fn target_names(summary: &Summary) -> Vec<String> {
    summary.targets.iter().map(|target| target.name.clone()).collect()
}

/// `1/4`, or `0/9, 3/9 to 8/9`: the shards below `count` that are not among `present`.
fn gaps(present: &BTreeSet<u64>, count: u64) -> Vec<String> {
    let starts = [0].into_iter().chain(present.iter().map(|index| index + 1));
    let name = |(start, end): (u64, u64)| match end - start {
        0 => Vec::new(),
        1..=8 => (start..end).map(|index| format!("{index}/{count}")).collect(),
        _ => vec![format!("{start}/{count} to {}/{count}", end - 1)],
    };
    starts.zip(present.iter().copied().chain([count])).flat_map(name).collect()
}

/// What is amiss among folders that have the same targets, settings and number of shards.
fn audit(kin: &[&(String, Summary)], problems: &mut Vec<String>) {
    let Some((_, first)) = kin.first() else { return };
    let (count, targets) = (shard_of(first).1, target_names(first).join(", "));
    let mut by_seed = BTreeMap::<u64, BTreeSet<u64>>::new();
    kin.iter().for_each(|(_, part)| _ = by_seed.entry(part.seed).or_default().insert(shard_of(part).0));
    let all: BTreeSet<u64> = by_seed.values().flatten().copied().collect();
    let mut missing = |present: &BTreeSet<u64>, of: String| match gaps(present, count).as_slice() {
        [] => {}
        [one] if count - present.len() as u64 == 1 => problems.push(format!("shard {one} is missing ({of})")),
        many => problems.push(format!("shards {} are missing ({of})", many.join(", "))),
    };
    // No shard comes twice, so this is one campaign whose shards each drew their own seed.
    if by_seed.len() > 1 && all.len() == by_seed.values().map(BTreeSet::len).sum::<usize>() {
        missing(&all, targets.clone());
        let seeds: Vec<_> = by_seed.keys().map(u64::to_string).collect();
        problems
            .push(format!("the shards on {targets} have different seeds ({}); give all one --seed", seeds.join(", ")));
    } else {
        by_seed.iter().for_each(|(seed, present)| missing(present, format!("{targets}, seed {seed}")));
    }
    let versions: BTreeSet<_> = kin.iter().flat_map(|(_, part)| &part.targets).map(|target| &*target.version).collect();
    if count > 1 && by_seed.len() == 1 && versions.len() > first.targets.len() {
        problems
            .push(format!("the shards ran different versions of {targets}: {}", Vec::from_iter(versions).join(", ")));
    }
}

/// The positions of the folders that repeat another. Of each set, the one that got furthest counts.
fn repeats(parts: &[(String, Summary)], problems: &mut Vec<String>) -> BTreeSet<usize> {
    let mut same = BTreeMap::<_, Vec<usize>>::new();
    // Only a campaign has settings: two folders from `check` are not one another's repeats.
    for (at, (_, part)) in parts.iter().enumerate().filter(|(_, (_, part))| !part.settings.is_empty()) {
        let versions: Vec<_> = part.targets.iter().map(|target| (&target.name, &target.version)).collect();
        same.entry((versions, &part.settings, part.seed, shard_of(part))).or_default().push(at);
    }
    let mut repeated = BTreeSet::new();
    for mut positions in same.into_values().filter(|positions| positions.len() > 1) {
        positions.sort_by_key(|&at| Reverse((parts[at].1.complete, parts[at].1.cases)));
        let folders: Vec<&str> = positions.iter().map(|&at| parts[at].0.as_str()).collect();
        let shard = &parts[positions[0]].1.shard;
        problems.push(format!("shard {shard} is repeated, in {}; only the first is counted", folders.join(" and ")));
        repeated.extend(&positions[1..]);
    }
    repeated
}

fn add_finding(all: &mut BTreeMap<String, (Finding, usize)>, mut finding: Finding, at: usize, repeated: bool) {
    let Some((kept, source)) = all.get_mut(&finding.id) else {
        all.insert(finding.id.clone(), (finding, at));
        return;
    };
    let hits = kept.hits.saturating_add(if repeated { 0 } else { finding.hits });
    if (finding.priority, finding.op_count) < (kept.priority, kept.op_count) {
        std::mem::swap(kept, &mut finding);
        *source = at;
    }
    (kept.hits, kept.found_after) = (hits, kept.found_after.min(finding.found_after));
    if finding.is_new() || kept.status == Status::Backlog {
        (kept.status, kept.history) = (finding.status, finding.history);
    }
    for symptom in finding.symptoms {
        if !kept.symptoms.iter().any(|own| (own.kind, &own.pass) == (symptom.kind, &symptom.pass)) {
            kept.symptoms.push(symptom);
        }
    }
    for build in finding.builds {
        if !kept.builds.iter().any(|own| own.target == build.target) {
            kept.builds.push(build);
        }
    }
    let others = finding.other_targets.into_iter().chain([finding.target]).chain(kept.other_targets.drain(..));
    kept.other_targets = Vec::from_iter(others.filter(|target| *target != kept.target).collect::<BTreeSet<_>>());
}

fn add_totals(sum: &mut Summary, part: Summary) {
    // One shard's blindness must not drown in the others' counts. Summaries without the field show it in theirs.
    let is_campaign = !part.settings.is_empty();
    let blind = if part.blind.is_empty() && is_campaign { Vec::from_iter(part.mostly_skipped()) } else { part.blind };
    for reason in blind {
        if !sum.blind.contains(&reason) {
            sum.blind.push(reason);
        }
    }
    if let Some(functions) = part.functions {
        sum.functions.get_or_insert_default().add(functions);
    }
    if let Some(account) = part.account {
        sum.account.get_or_insert_default().add(account);
    }
    sum.notes.extend(part.notes);
    sum.cases = sum.cases.saturating_add(part.cases);
    sum.native_cases = sum.native_cases.saturating_add(part.native_cases);
    sum.lowered_cases = sum.lowered_cases.saturating_add(part.lowered_cases);
    for lowering in part.lowerings {
        if !sum.lowerings.contains(&lowering) {
            sum.lowerings.push(lowering);
        }
    }
    sum.reductions = sum.reductions.saturating_add(part.reductions);
    sum.seconds = sum.seconds.max(part.seconds);
    sum.coverage.add(part.coverage);
    if let Some(seeds) = part.seeds {
        sum.seeds.get_or_insert_default().add(seeds);
    }
    add_counts(&mut sum.skipped, part.skipped);
    add_counts(&mut sum.uncompared, part.uncompared);
    add_counts(&mut sum.discarded, part.discarded);
    for (reason, details) in part.skip_details {
        add_counts(sum.skip_details.entry(reason).or_default(), details);
    }
    for target in part.targets {
        sum.targets.extend((!sum.targets.contains(&target)).then_some(target));
    }
    match (&mut sum.baseline, part.baseline) {
        (Some(sum), Some(more)) => sum.shared = sum.shared.saturating_add(more.shared),
        (sum, more) => *sum = sum.take().or(more),
    }
}

/// `parts` are folders, each with its summary. `problems` are those that reading them has shown.
pub fn merge(parts: Vec<(String, Summary)>, mut problems: Vec<String>) -> Merged {
    let mut campaigns = BTreeMap::<_, Vec<_>>::new();
    for part @ (folder, summary) in &parts {
        campaigns.entry((target_names(summary), &summary.settings, shard_of(summary).1)).or_default().push(part);
        problems.extend(summary.problems.iter().cloned());
        if !summary.complete && summary.problems.is_empty() {
            let (shard, cases) = (&summary.shard, summary.cases);
            problems.push(format!("shard {shard} is unfinished: {folder} stops after {cases} cases"));
        }
    }
    campaigns.values().for_each(|kin| audit(kin, &mut problems));
    let repeated = repeats(&parts, &mut problems);

    let mut sum = Summary { complete: problems.is_empty(), problems, ..Summary::default() };
    if let Some((_, first)) = parts.first() {
        sum.seed = first.seed;
        // The strictest shard decides.
        sum.fail_on = parts.iter().try_fold(Priority::High, |lowest, (_, part)| Some(lowest.max(part.fail_on?)));
        sum.settings = first.settings.clone();
        sum.settings.retain(|key, value| parts.iter().all(|(_, part)| part.settings.get(key) == Some(value)));
    }
    let mut parts: Vec<_> = parts.into_iter().enumerate().collect();
    parts.sort_by_cached_key(|(at, (_, part))| (repeated.contains(at), target_names(part), part.seed, shard_of(part)));
    let mut findings = BTreeMap::new();
    for (at, (folder, mut part)) in parts {
        let (repeated, Summary { seed, complete, cases, seconds, .. }) = (repeated.contains(&at), &part);
        sum.shards.push(ShardRecord {
            folder,
            shard: part.shard.clone(),
            seed: *seed,
            targets: target_names(&part),
            complete: *complete,
            cases: *cases,
            seconds: *seconds,
            repeated,
        });
        for finding in part.findings.drain(..).chain(part.backlog.drain(..)) {
            add_finding(&mut findings, finding, at, repeated);
        }
        sum.unconfirmed.append(&mut part.unconfirmed);
        if !repeated {
            add_totals(&mut sum, part);
        }
    }
    sum.unconfirmed.sort_by(|one, other| one.id.cmp(&other.id));
    sum.unconfirmed.dedup_by(|one, other| one.id == other.id);
    let sources = findings.iter().map(|(id, (_, at))| (id.clone(), *at)).collect();
    (sum.backlog, sum.findings) =
        findings.into_values().map(|(finding, _)| finding).partition(|finding| finding.status == Status::Backlog);
    sum.arrange();
    Merged { summary: sum, sources }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kind, TargetRecord};

    fn part(shard: &str, seed: u64) -> (String, Summary) {
        let summary = Summary {
            shard: shard.to_owned(),
            seed,
            complete: true,
            cases: 10,
            targets: vec![TargetRecord::new("t", "1", false)],
            settings: [("cases".to_owned(), "40".to_owned())].into(),
            findings: vec![Finding::new("bug".into(), Kind::Crash, "t".into())],
            ..Summary::default()
        };
        (format!("out-{seed}-{shard}"), summary)
    }

    fn problems(parts: &[(&str, u64)]) -> Vec<String> {
        merge(parts.iter().map(|&(shard, seed)| part(shard, seed)).collect(), Vec::new()).summary.problems
    }

    #[test]
    fn gaps_are_named_for_each_campaign() {
        assert_eq!(problems(&[("0/2", 1), ("1/2", 1), ("0/1", 2), ("0/1", 3)]), [""; 0]);
        assert_eq!(problems(&[("0/2", 1), ("1/2", 1), ("1/2", 2)]), ["shard 0/2 is missing (t, seed 2)"]);
        assert_eq!(
            problems(&[("1/9000000000", 1)]),
            ["shards 0/9000000000, 2/9000000000 to 8999999999/9000000000 are missing (t, seed 1)"]
        );
        assert_eq!(
            problems(&[("0/2", 1), ("1/2", 2)]),
            ["the shards on t have different seeds (1, 2); give all one --seed"]
        );
    }

    #[test]
    fn a_repeat_counts_once_and_loses_no_finding() {
        let mut stopped = part("0/1", 1);
        (stopped.1.complete, stopped.1.cases) = (false, 3);
        stopped.1.findings.push(Finding::new("other".into(), Kind::Hang, "t".into()));
        let merged = merge(vec![stopped, part("0/1", 1)], Vec::new());
        let hits: Vec<_> = merged.summary.findings.iter().map(|finding| (&*finding.id, finding.hits)).collect();
        assert_eq!((merged.summary.cases, hits), (10, vec![("bug", 1), ("other", 1)]));
        assert_eq!((merged.sources["bug"], merged.sources["other"], merged.summary.problems.len()), (1, 0, 2));
    }
}
