//! Which dialects each pass has code for, going by the new blocks that their ops reached in it.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

/// A dialect is promising while one of so many programs reaches something new.
const PROGRAMS_PER_FIND: usize = 16;
/// So many programs without that show that a pass has nothing for a dialect.
const ENOUGH_TRIES: usize = 6;

/// For each pass and dialect: the programs that were tried, and those of them that reached something new.
pub(crate) type Records = BTreeMap<String, BTreeMap<String, (usize, usize)>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Prospect {
    Promising,
    Open,
    Poor,
}

#[derive(Default)]
pub(crate) struct Affinity {
    pub(super) records: Records,
    /// The hashes of the pairs of a pass and an op that have met in this campaign.
    met: FxHashSet<u64>,
    /// How many rounds each pass has had in it.
    pub(super) turns: BTreeMap<String, usize>,
}

impl Affinity {
    /// From earlier campaigns, of which the best informed counts. Tries are halved, since the compiler may have changed.
    pub fn new(earlier: Vec<Records>) -> Affinity {
        let mut records = Records::new();
        for (pass, dialects) in earlier.into_iter().flatten() {
            let known = records.entry(pass).or_default();
            for (dialect, (tries, finds)) in dialects {
                let record = known.entry(dialect).or_default();
                *record = (*record).max((tries / 2, finds.div_ceil(2).min(tries / 2)));
            }
        }
        Affinity { records, ..Affinity::default() }
    }

    pub(super) fn prospect(&self, pass: &str, dialect: &str) -> Prospect {
        let (tries, finds) = self.records.get(pass).and_then(|it| it.get(dialect)).copied().unwrap_or_default();
        if finds > 0 && finds >= tries / PROGRAMS_PER_FIND {
            Prospect::Promising
        } else if tries < ENOUGH_TRIES {
            Prospect::Open
        } else {
            Prospect::Poor
        }
    }

    pub(super) fn has_met(&self, pass: &str, op: &str) -> bool {
        self.met.contains(&FxBuildHasher.hash_one((pass, op)))
    }

    pub(super) fn add(&mut self, pass: &str, op: &str, reached_something: bool) {
        self.met.insert(FxBuildHasher.hash_one((pass, op)));
        let dialect = op.split('.').next().unwrap_or_default();
        let (tries, finds) = self.records.entry(pass.to_owned()).or_default().entry(dialect.to_owned()).or_default();
        (*tries, *finds) = (*tries + 1, *finds + usize::from(reached_something));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_merge_and_a_poor_prospect_gets_another_try_on_the_next_night() {
        let shard = |op: &str, finds: usize| {
            let mut affinity = Affinity::default();
            (0..8).for_each(|number| affinity.add("tile", op, number < finds));
            affinity
        };
        let (first, second) = (shard("dsp.fir", 1), shard("net.send", 0));
        let prospects = |affinity: &Affinity| ["dsp", "net"].map(|dialect| affinity.prospect("tile", dialect));
        assert_eq!(prospects(&second), [Prospect::Open, Prospect::Poor]);
        assert_eq!(
            prospects(&Affinity::new(vec![first.records, second.records])),
            [Prospect::Promising, Prospect::Open]
        );
    }
}
