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
mod tosa;
mod types;

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use crate::draft::{Base, Draft};
pub(crate) use ops::is_plain;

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
}

/// The edits that may apply, those that cut the most first.
pub(crate) fn list<'a>(base: &'a Base<'a>) -> Vec<Edit<'a>> {
    /// Trying each op in turn pays only once the long runs are gone.
    const LONG_RUN: usize = 32;
    let mut edits = Edits { base, list: Vec::new() };
    edits.unused();
    edits.plainer_placements();
    edits.runs(LONG_RUN..usize::MAX);
    edits.early_returns();
    edits.early_stores();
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
    edits.region_parts();
    edits.block_arguments();
    edits.operands();
    edits.plainer_ops();
    edits.shapes();
    edits.element_types();
    edits.attributes();
    edits.affine_expressions();
    edits.stated_numbers();
    edits.constants_to_arguments();
    edits.simpler_data();
    edits.shared_constants();
    edits.list
}
