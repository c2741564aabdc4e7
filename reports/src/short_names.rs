//! Short names for tools that the user named by a path.

use std::collections::{BTreeMap, BTreeSet};

use crate::Summary;

/// The last `parts` components of a path.
pub(crate) fn tail(path: &str, parts: usize) -> &str {
    path.rmatch_indices('/').nth(parts - 1).map_or(path, |(at, _)| &path[at + 1..])
}

/// Each path, with the shortest end of it that no other has.
fn shorten(paths: BTreeSet<&str>) -> BTreeMap<&str, &str> {
    let shortest = |path| {
        let is_distinct = |&parts: &usize| paths.iter().all(|&it| it == path || tail(it, parts) != tail(path, parts));
        (1..=str::matches(path, '/').count()).find(is_distinct).map_or(path, |parts| tail(path, parts))
    };
    paths.iter().map(|&path| (path, shortest(path))).collect()
}

/// For every compiler that the summary names.
pub(crate) fn short_names(summary: &Summary) -> BTreeMap<&str, &str> {
    let baseline = summary.baseline.iter().map(|baseline| &baseline.target);
    let mut paths: BTreeSet<&String> = summary.targets.iter().chain(baseline).map(|target| &target.name).collect();
    paths.extend(summary.shards.iter().flat_map(|shard| &shard.targets));
    for finding in summary.findings.iter().chain(&summary.backlog) {
        paths.extend([&finding.target].into_iter().chain(&finding.other_targets));
        paths.extend(finding.builds.iter().map(|build| &build.target));
    }
    shorten(paths.into_iter().map(String::as_str).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_as_short_as_tells_it_from_the_others() {
        let paths = ["/ci/new/bin/my-opt", "/ci/old/bin/my-opt", "/opt/iree/iree-opt", "mlir@22"];
        let names: Vec<_> = shorten(paths.into()).into_values().collect();
        assert_eq!(names, ["new/bin/my-opt", "old/bin/my-opt", "iree-opt", "mlir@22"]);
    }
}
