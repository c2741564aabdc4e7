//! How much of the compiler's own code a campaign reached.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeCoverage {
    pub blocks: u64,
    pub total_blocks: u64,
    /// Those that were reached before the search began.
    pub blocks_at_start: u64,
    /// The cases that are kept because they reached new blocks.
    pub corpus: u64,
    /// In the order of time.
    pub over_time: Vec<CoverageSample>,
    pub patterns: Entered,
    pub folders: Entered,
    pub verifiers: Entered,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CoverageSample {
    pub seconds: f64,
    pub cases: u64,
    pub blocks: u64,
}

/// How many of the compiler's functions of one sort were called.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entered {
    pub entered: u64,
    pub total: u64,
    pub never_entered: Vec<String>,
}

impl Entered {
    fn add(&mut self, other: Entered) {
        let (missed, missed_by_other) = (self.never_entered.len(), BTreeSet::from_iter(other.never_entered));
        self.never_entered.retain(|name| missed_by_other.contains(name));
        let gained = (missed - self.never_entered.len()) as u64;
        self.total = self.total.max(other.total);
        self.entered = self.entered.saturating_add(gained).max(other.entered).min(self.total);
    }
}

/// Shards run side by side: at each moment their cases add up, and the blocks are those of the one in front.
fn side_by_side(shards: [&[CoverageSample]; 2]) -> Vec<CoverageSample> {
    /// Keeps the merging of many shards linear.
    const MOST_SAMPLES: usize = 500;
    let mut moments: Vec<f64> = shards.iter().copied().flatten().map(|sample| sample.seconds).collect();
    moments.sort_by(f64::total_cmp);
    moments.dedup();
    let at = |seconds: f64| {
        let [one, other] = shards.map(|samples| {
            let until_then = &samples[..samples.partition_point(|sample| sample.seconds <= seconds)];
            until_then.last().copied().unwrap_or_default()
        });
        CoverageSample { seconds, cases: one.cases.saturating_add(other.cases), blocks: one.blocks.max(other.blocks) }
    };
    // Thinned from the end, so that the last sample stays.
    let step = moments.len().div_ceil(MOST_SAMPLES).max(1);
    moments.into_iter().rev().step_by(step).rev().map(at).collect()
}

impl CodeCoverage {
    /// Adds another shard. Shards do not say which blocks they reached, so `blocks` becomes a lower bound.
    pub(crate) fn add(&mut self, other: CodeCoverage) {
        // The figures of two different compilers cannot be combined, so the larger compiler's stand.
        if other.total_blocks != self.total_blocks {
            if other.total_blocks > self.total_blocks {
                *self = other;
            }
            return;
        }
        self.blocks = self.blocks.max(other.blocks);
        self.blocks_at_start = self.blocks_at_start.max(other.blocks_at_start);
        self.corpus = self.corpus.max(other.corpus);
        self.over_time = side_by_side([&self.over_time, &other.over_time]);
        self.patterns.add(other.patterns);
        self.folders.add(other.folders);
        self.verifiers.add(other.verifiers);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shard(samples: &[(f64, u64, u64)], missed: &[&str]) -> CodeCoverage {
        let over_time = samples.iter().map(|&(seconds, cases, blocks)| CoverageSample { seconds, cases, blocks });
        let never_entered = missed.iter().map(|&name| name.to_owned()).collect();
        CodeCoverage {
            blocks: samples[samples.len() - 1].2,
            total_blocks: 100,
            over_time: over_time.collect(),
            patterns: Entered { entered: 5 - missed.len() as u64, total: 5, never_entered },
            ..CodeCoverage::default()
        }
    }

    #[test]
    fn what_any_shard_entered_was_entered() {
        let mut sum = shard(&[(1.0, 10, 20), (3.0, 30, 25)], &["A", "B", "C"]);
        sum.add(shard(&[(2.0, 7, 40)], &["C", "D"]));
        assert_eq!(sum, shard(&[(1.0, 10, 20), (2.0, 17, 40), (3.0, 37, 40)], &["C"]));
    }

    #[test]
    fn another_compiler_is_not_mixed_in() {
        let mut sum = shard(&[(1.0, 10, 20)], &["A"]);
        sum.add(CodeCoverage { total_blocks: 50, ..shard(&[(1.0, 10, 45)], &["B"]) });
        assert_eq!(sum, shard(&[(1.0, 10, 20)], &["A"]));
    }
}
