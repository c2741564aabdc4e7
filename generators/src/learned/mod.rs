//! Programs with ops that are described at run time.
//!
//! Such an op cannot be run, so the builder gives its results made-up values, and declared ops go on from those. The
//! programs keep every description, but only the compiler can say whether they are valid.

mod attrs;
mod build;
mod edits;
mod examples;
mod generalise;
mod learner;
mod refusals;
mod signatures;
mod tablegen;
mod types;
mod typing;

use std::collections::BTreeMap;
use std::sync::Arc;

use arbitrary::Unstructured;
pub(crate) use build::{add, add_any};
pub(crate) use edits::edit;
pub use edits::{LearnedMutant, learned_mutant};
pub use examples::learn_from_examples;
pub(crate) use generalise::{distinct, head};
pub use learner::Learner;
use plumbline_ir::registry::{Description, Registry};
use regex::Regex;
pub use tablegen::{Definitions, DefinitionsError};

use crate::draw::Draw;

/// The described ops of a selection or a profile.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Learned {
    pub registry: Arc<Registry>,
    /// The ops to draw from, with their weights.
    pub ops: Vec<(Arc<Description>, usize)>,
    /// The ops that every program has.
    pub required: Vec<Arc<Description>>,
    /// How often an op is a copy of one of its examples, where that is not half of the time.
    pub copy_percents: BTreeMap<String, usize>,
}

fn regex(pattern: &'static str) -> Regex {
    Regex::new(pattern).unwrap_or_else(|error| unreachable!("the pattern is written out: {error}"))
}

impl Learned {
    /// Some ops of one dialect, and at times some of a second. It draws no bytes when there are no ops.
    pub fn swarm(&self, u: &mut Unstructured<'_>) -> Learned {
        let mut ops = Vec::new();
        if !self.ops.is_empty() {
            for _ in 0..u.one_of([1, 1, 2]) {
                let dialect = u.weighted(&self.ops).map(|op| op.dialect());
                let mut part: Vec<_> = self.ops.iter().filter(|(op, _)| Some(op.dialect()) == dialect).collect();
                u.shuffle(&mut part);
                ops.extend(part.into_iter().take(u.one_of([3, 6, 12, 24])).cloned());
            }
        }
        Learned { registry: Arc::clone(&self.registry), ops, required: self.required.clone(), ..Learned::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.ops.is_empty() && self.required.is_empty()
    }
}
