//! The ways to make a case smaller. An edit need not check that it applies: what it makes is measured and verified.

mod affine;
mod blocks;
mod cuts;
mod data;
mod functions;
mod kernels;
mod numbers;
mod ops;
mod regions;
mod sizes;
mod steps;
mod tosa;
mod triton;
mod types;

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use crate::draft::{Base, Draft};
pub(crate) use ops::is_plain;
pub(crate) use triton::{as_constant, is_buffer_for, layout_cost};

/// Trying each op in turn pays only once the long runs are gone.
const LONG_RUN: usize = 32;

type Apply<'a> = Box<dyn Fn(&mut Draft<'_>) -> Option<()> + 'a>;

pub(crate) struct Edit<'a> {
    /// The same for the same edit of a later, smaller case.
    pub key: u64,
    pub apply: Apply<'a>,
}

struct Edits<'a> {
    base: &'a Base<'a>,
    list: Vec<Edit<'a>>,
}

impl<'a> Edits<'a> {
    fn add(&mut self, name: impl Hash, apply: impl Fn(&mut Draft<'_>) -> Option<()> + 'a) {
        self.list.push(Edit { key: FxBuildHasher.hash_one(name), apply: Box::new(apply) });
    }

    /// Each kind has few edits that cut much and many that cut little, so the kinds take turns.
    fn long_runs(&mut self) {
        let kinds: [fn(&mut Edits<'a>); 3] = [
            |edits| edits.runs(LONG_RUN..usize::MAX),
            |edits| edits.straightened_runs(LONG_RUN),
            |edits| edits.inlined_runs(LONG_RUN),
        ];
        let mut ranked = Vec::new();
        for kind in kinds {
            let first = self.list.len();
            kind(self);
            ranked.extend(self.list.drain(first..).enumerate());
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        self.list.extend(ranked.into_iter().map(|(_, edit)| edit));
    }
}

/// All the items, then their halves, their quarters and so on, down to runs of about `shortest`.
fn long_runs<T>(items: &[T], shortest: usize) -> impl Iterator<Item = &[T]> {
    let lengths = std::iter::successors(Some(items.len()), |length| Some(length.div_ceil(2)));
    lengths.take_while(move |&length| length >= shortest).flat_map(|length| items.rchunks(length))
}

/// The edits for a case whose values are large. Each run of it is dear, so they come before all others.
pub(crate) fn of_large_shapes<'a>(base: &'a Base<'a>) -> Vec<Edit<'a>> {
    let mut edits = Edits { base, list: Vec::new() };
    if edits.has_large_values() {
        edits.resizes();
        edits.halves();
    }
    edits.list
}

/// The edits that may apply, those that cut the most first.
pub(crate) fn list<'a>(base: &'a Base<'a>) -> Vec<Edit<'a>> {
    let mut edits = Edits { base, list: Vec::new() };
    edits.unused();
    edits.plainer_placements();
    edits.long_runs();
    edits.early_returns();
    edits.early_stores();
    edits.triton_cuts();
    edits.excerpts();
    edits.late_loads();
    edits.hoists();
    edits.inlined_calls();
    edits.dead_code();
    edits.branches();
    edits.runs(2..LONG_RUN);
    edits.deletions();
    edits.forwards();
    edits.signatures();
    edits.kernel_signatures();
    edits.triton_forms();
    edits.region_parts();
    edits.block_arguments();
    edits.operands();
    edits.plainer_ops();
    edits.resizes();
    edits.shapes();
    edits.element_types();
    edits.attributes();
    edits.affine_expressions();
    edits.stated_numbers();
    edits.step_sizes();
    edits.constants_to_arguments();
    edits.simpler_data();
    edits.shared_constants();
    edits.list
}
