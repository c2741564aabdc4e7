//! The loop over a program: list the edits, offer a batch of what they make, keep the first that fails.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use plumbline_ir::{Attr, Module, Placement};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::draft::Base;
use crate::size::Size;
use crate::{Case, Predicate, edits, tree};

const LARGEST_BATCH: usize = 64;
const SMALLEST_BATCH: usize = 4;
/// Large programs come in smaller batches, of about this many ops in all.
const OPS_IN_BATCH: usize = 8192;
/// So many lanes of constants and inputs weigh as much as an op.
const LANES_PER_OP: usize = 64;

/// The key of a candidate that several edits made.
const CHAINED: u64 = 0;

struct Candidate {
    case: Case,
    size: Size,
    edit: u64,
    fingerprint: u64,
}

#[derive(Default)]
struct Search {
    aim: Aim,
    /// How often the original breaks each rule.
    broken: BTreeMap<String, usize>,
    /// Edits that once lost the failure, or made nothing new. They may work on a smaller program, but the others go first.
    doubtful: FxHashSet<u64>,
    /// The candidates that did not fail.
    passed: FxHashSet<u64>,
    /// Edits that kept the failure in the last batch, but lost to a better one.
    promising: Vec<u64>,
    last_id: tree::OpId,
}

/// Which edits are tried.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Aim {
    /// One candidate at a time, since running it costs more than starting a compiler.
    LargeShapes,
    #[default]
    Everything,
}

/// Says whether the case got smaller.
pub(crate) fn shrink(case: &mut Case, aim: Aim, predicate: &mut dyn Predicate) -> bool {
    if aim == Aim::LargeShapes && edits::of_large_shapes(&Base::new(case, FxHashMap::default())).is_empty() {
        return false;
    }
    let mut search = Search { aim, broken: broken_rules(&case.module), ..Search::default() };
    case.module.walk_mut(&mut |op| op.offset = tree::UNNUMBERED);
    let mut progress = false;
    while !predicate.exhausted() {
        tree::number(&mut case.module, &mut search.last_id);
        let observed = if aim == Aim::Everything { predicate.observe(case) } else { FxHashMap::default() };
        let Some(smaller) = search.step(&Base::new(case, observed), predicate) else { break };
        (*case, progress) = (smaller, true);
    }
    progress
}

fn lanes(case: &Case) -> usize {
    let count = |attr: &Attr| attr.bits().map_or(0, <[u128]>::len);
    let mut lanes = case.args.iter().map(|arg| count(Placement::split(arg).0)).sum();
    case.module.walk(&mut |op| lanes += op.all_attrs().map(|(_, attr)| count(attr)).sum::<usize>());
    lanes
}

fn broken_rules(module: &Module) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for violation in plumbline_ir::verify(module).violations {
        *counts.entry(violation.name()).or_default() += 1;
    }
    for breach in plumbline_ir::registry::breaches(module) {
        *counts.entry(format!("learned {}", breach.name())).or_default() += 1;
    }
    // No one could have written such an op.
    module.walk(&mut |op| {
        *counts.entry("custom syntax".to_owned()).or_default() += usize::from(op.defies_custom_syntax())
    });
    counts
}

impl Search {
    fn step(&mut self, base: &Base<'_>, predicate: &mut dyn Predicate) -> Option<Case> {
        let size = Size::of(base.case);
        let (mut edits, batch_size) = match self.aim {
            Aim::LargeShapes => (edits::of_large_shapes(base), 1),
            Aim::Everything => {
                let weight = base.sites.len() + lanes(base.case) / LANES_PER_OP;
                (edits::list(base), (OPS_IN_BATCH / weight.max(1)).clamp(SMALLEST_BATCH, LARGEST_BATCH))
            }
        };
        edits.sort_by_key(|edit| self.doubtful.contains(&edit.key));
        let mut edits = edits.into_iter().peekable();
        let mut chain = self.chain(base, batch_size / 2);
        while edits.peek().is_some() {
            let mut batch = std::mem::take(&mut chain);
            while let Some(edit) = edits.next_if(|_| batch.len() < batch_size) {
                if predicate.exhausted() {
                    return None;
                }
                let candidate = base.edited(&edit).and_then(|case| self.admit(case, edit.key, &size));
                match candidate.filter(|new| batch.iter().all(|old| old.fingerprint != new.fingerprint)) {
                    Some(candidate) => batch.push(candidate),
                    None => _ = self.doubtful.insert(edit.key),
                }
            }
            batch.sort_by(|a, b| a.size.cmp(&b.size));
            if let Some(case) = self.offer(batch, predicate) {
                return Some(case);
            }
        }
        None
    }

    /// The promising edits, each made on top of the one before.
    fn chain(&mut self, base: &Base<'_>, most: usize) -> Vec<Candidate> {
        let (mut links, mut keys) = (Vec::<Candidate>::new(), std::mem::take(&mut self.promising).into_iter());
        while links.len() < most {
            let tip = Base::new(links.last().map_or(base.case, |link| &link.case), base.observed.clone());
            let (size, edits) = (Size::of(tip.case), edits::list(&tip));
            let link = keys.find_map(|key| {
                let case = tip.edited(edits.iter().find(|edit| edit.key == key)?)?;
                self.admit(case, CHAINED, &size)
            });
            drop(edits);
            let Some(mut link) = link else { break };
            tree::number(&mut link.case.module, &mut self.last_id);
            links.push(link);
        }
        links
    }

    fn admit(&self, case: Case, edit: u64, limit: &Size) -> Option<Candidate> {
        let size = Some(Size::of(&case)).filter(|size| size < limit)?;
        let broken = broken_rules(&case.module);
        if broken.iter().any(|(rule, count)| self.broken.get(rule).is_none_or(|allowed| count > allowed)) {
            return None;
        }
        let fingerprint = FxBuildHasher.hash_one((case.module.to_string(), &case.args));
        (!self.passed.contains(&fingerprint)).then_some(Candidate { case, size, edit, fingerprint })
    }

    fn offer(&mut self, batch: Vec<Candidate>, predicate: &mut dyn Predicate) -> Option<Case> {
        let (cases, keys): (Vec<_>, Vec<_>) = batch.into_iter().map(|c| (c.case, (c.edit, c.fingerprint))).unzip();
        let failing = if cases.is_empty() { Vec::new() } else { predicate.failing(&cases) };
        for (at, &(edit, fingerprint)) in
            keys.iter().enumerate().take(failing.last().map_or(keys.len(), |last| last + 1))
        {
            if !failing.contains(&at) {
                self.doubtful.insert(edit);
                self.passed.insert(fingerprint);
            } else if at != failing[0] {
                self.promising.push(edit);
            }
        }
        cases.into_iter().nth(*failing.first()?)
    }
}
