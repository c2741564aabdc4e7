//! The cases that reached something new, each with its pipeline, and an example of each op.

mod admission;
mod entry;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};

use arbitrary::Unstructured;
use plumbline_generators::PassMenu;
use plumbline_ir::{Module, Pipeline};

pub(super) use self::admission::admit;
pub(crate) use self::entry::Entry;
pub(super) use self::entry::subject;
use super::sources::weighted;

/// No more are kept. They take some kilobytes each.
pub(super) const MOST_ENTRIES: usize = 100_000;
/// An entry counts as half as rare once about this many others have its rarest op.
const COMMON: usize = 24;

#[derive(Default)]
struct Shelves {
    /// Each with its rarity.
    all: Vec<(Arc<Entry>, usize)>,
    /// Positions, by the pass that an entry's pipeline was drawn for, and by each of its ops.
    by_pass: BTreeMap<String, Vec<usize>>,
    by_op: BTreeMap<String, Vec<usize>>,
}

/// All jobs share one.
pub(crate) struct Corpus {
    shelves: RwLock<Shelves>,
    /// The ops of its entries, and of the programs that are on their way to it.
    claimed_ops: Mutex<BTreeSet<String>>,
    /// Whether the search may build on new entries. Counted cases depend on the starting ones alone.
    grows: bool,
    /// With those that it may not build on.
    kept: AtomicUsize,
}

impl Shelves {
    fn add(&mut self, entry: Entry) {
        if entry.pipeline.runs_schedule() {
            return self.all.push((Arc::new(entry), 0));
        }
        let (at, mut fewest) = (self.all.len(), usize::MAX);
        for op in entry.module.op_names() {
            let others = self.by_op.entry(op.to_owned()).or_default();
            fewest = fewest.min(others.len());
            others.push(at);
        }
        if let Some(pass) = PassMenu::main_pass(&entry.pipeline) {
            self.by_pass.entry(pass.name.clone()).or_default().push(at);
        }
        self.all.push((Arc::new(entry), 1000 / (100 + 300 * fewest.min(at) / COMMON).isqrt()));
    }

    /// Those whose pipelines were drawn for one of these passes.
    fn under(&self, pipeline: &Pipeline) -> BTreeSet<usize> {
        pipeline.passes.iter().filter_map(|pass| self.by_pass.get(&pass.name)).flatten().copied().collect()
    }
}

impl Corpus {
    pub fn new(entries: Vec<Entry>, grows: bool) -> Corpus {
        let mut shelves = Shelves::default();
        entries.into_iter().for_each(|entry| shelves.add(entry));
        let claimed_ops = Mutex::new(shelves.by_op.keys().cloned().collect());
        Corpus { kept: shelves.all.len().into(), shelves: RwLock::new(shelves), claimed_ops, grows }
    }

    fn shelves(&self) -> RwLockReadGuard<'_, Shelves> {
        self.shelves.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn kept(&self) -> usize {
        self.kept.load(Ordering::Relaxed)
    }

    pub fn entries(&self) -> Vec<Arc<Entry>> {
        self.shelves().all.iter().map(|(entry, _)| Arc::clone(entry)).collect()
    }

    fn add(&self, entry: Entry) {
        self.kept.fetch_add(1, Ordering::Relaxed);
        if self.grows {
            self.shelves.write().unwrap_or_else(PoisonError::into_inner).add(entry);
        }
    }

    /// The program's ops of which there is no example. The caller is to bring one.
    fn claim_ops(&self, program: &Module) -> Vec<String> {
        let mut ops = program.op_names();
        let mut claimed = self.claimed_ops.lock().unwrap_or_else(PoisonError::into_inner);
        ops.retain(|&op| !claimed.contains(op) && claimed.insert(op.to_owned()));
        ops.into_iter().map(str::to_owned).collect()
    }

    pub fn ops(&self) -> Vec<String> {
        self.shelves().by_op.keys().cloned().collect()
    }

    /// The first entry with each op.
    pub fn examples(&self) -> Vec<Arc<Entry>> {
        let shelves = self.shelves();
        let firsts: BTreeSet<&usize> = shelves.by_op.values().filter_map(|entries| entries.first()).collect();
        firsts.into_iter().map(|&at| Arc::clone(&shelves.all[at].0)).collect()
    }

    /// An entry with this op: the first, or else the smaller of two.
    pub fn example(&self, u: &mut Unstructured<'_>, op: &str, first: bool) -> Option<Arc<Entry>> {
        let shelves = self.shelves();
        let with_it = shelves.by_op.get(op)?.iter().copied().filter(|&at| !shelves.all[at].0.is_deadly());
        let candidates: Vec<usize> = with_it.take(if first { 1 } else { usize::MAX }).collect();
        let drawn = [(); 2].map(|()| u.choose(&candidates).ok()).into_iter().flatten();
        drawn.map(|&at| &shelves.all[at].0).min_by_key(|entry| entry.size).cloned()
    }

    /// Any entries, to take ops and values from.
    pub fn sample(&self, u: &mut Unstructured<'_>, count: usize) -> Vec<Arc<Entry>> {
        let shelves = self.shelves();
        (0..count).filter_map(|_| u.choose(&shelves.all).ok()).map(|(entry, _)| Arc::clone(entry)).collect()
    }

    /// Whether some entry is about one of the passes of `given`, or about any pass.
    pub fn has_entries_for(&self, given: Option<&Pipeline>) -> bool {
        let by_pass = &self.shelves().by_pass;
        given.map_or(!by_pass.is_empty(), |given| given.passes.iter().any(|pass| by_pass.contains_key(&pass.name)))
    }

    /// Entries to vary, and the pipeline for all of them: `given`, or that of an entry that is rare and has had few turns.
    pub fn parents(
        &self,
        u: &mut Unstructured<'_>,
        given: Option<Pipeline>,
        count: usize,
    ) -> Option<(Pipeline, Vec<Arc<Entry>>)> {
        let shelves = self.shelves();
        let weight = |at: usize| shelves.all[at].1 * if self.grows { shelves.all[at].0.energy() } else { 1 };
        let mut chosen = BTreeSet::new();
        let pipeline = match given {
            Some(given) => given,
            None => {
                // A pass with many entries gets more turns, but not in proportion.
                let weighed = |entries: &Vec<usize>| {
                    let crowd = entries.len().isqrt();
                    Vec::from_iter(entries.iter().map(|&at| (at, 1 + weight(at) / crowd)))
                };
                let lead = weighted(u, &Vec::from_iter(shelves.by_pass.values().flat_map(weighed)))?;
                chosen.insert(lead);
                shelves.all[lead].0.pipeline.clone()
            }
        };
        let companions: Vec<_> = shelves.under(&pipeline).into_iter().map(|at| (at, 1 + weight(at))).collect();
        chosen.extend((1..count).filter_map(|_| weighted(u, &companions)));
        Some((pipeline, chosen.into_iter().map(|at| Arc::clone(&shelves.all[at].0)).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(op: &str, passes: &str) -> Entry {
        let text = format!("func.func @f(%x: i8) -> i8 {{ %y = arith.{op} %x, %x : i8  return %y : i8 }}");
        Entry::new(plumbline_ir::parse(&text).unwrap(), Vec::new(), passes.parse().unwrap())
    }

    /// How often the entry with this op leads, in 400 rounds.
    fn turns(corpus: &Corpus, op: &str) -> usize {
        let leads = |seed: &u64| {
            let bytes = plumbline_generators::entropy(&[*seed], 64);
            let (_, parents) = corpus.parents(&mut Unstructured::new(&bytes), None, 1).unwrap();
            parents[0].module.op_names().contains(op)
        };
        (0..400).filter(leads).count()
    }

    #[test]
    fn a_rare_entry_is_favoured_until_it_has_had_its_turns() {
        let common = std::iter::repeat_with(|| entry("addi", "--cse")).take(99);
        let corpus = Corpus::new(common.chain([entry("muli", "--sccp")]).collect(), true);
        assert!(turns(&corpus, "arith.muli") > 30);
        (0..9).for_each(|_| _ = corpus.entries()[99].pick());
        assert!(turns(&corpus, "arith.muli") < 10);
    }

    #[test]
    fn an_example_that_kills_two_passes_gives_way_to_the_next() {
        let corpus = Corpus::new(vec![entry("addi", "--cse"), entry("addi", "--sccp")], true);
        let example = || corpus.example(&mut Unstructured::new(&[0; 8]), "arith.addi", true).unwrap();
        example().count_death();
        assert_eq!(example().pipeline.to_string(), "--cse");
        example().count_death();
        assert_eq!(example().pipeline.to_string(), "--sccp");
    }

    #[test]
    fn counted_cases_never_build_on_what_they_find() {
        let corpus = Corpus::new(vec![entry("addi", "--cse")], false);
        corpus.add(entry("muli", "--cse"));
        assert_eq!(turns(&corpus, "arith.addi"), 400);
    }
}
