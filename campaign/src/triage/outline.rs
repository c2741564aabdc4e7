//! How a wrong result comes about: which ops feed which, what the passes made of them, and what is wrong in the end.
//! Two bugs on the same ops differ in these.

use std::collections::{BTreeMap, BTreeSet};

use plumbline_ir::{Module, Pipeline};
use plumbline_oracle::{Lane, Mismatch, State};
use rustc_hash::FxHashMap;

use super::features::{self, Features};
use super::telling_ops;
use crate::judge::Wrong;

/// Stands for an op whose operands are all known at compile time.
const CONSTANT: &str = "";

/// What is wrong with a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Manner {
    Value,
    Nan,
    Poison,
    Shape,
    Undefined,
    Effect,
}

type Counts = BTreeMap<String, usize>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Outline {
    pub manner: Manner,
    /// Each op that has a result of another as an operand, after that other.
    edges: BTreeSet<(String, String)>,
    features: Features,
    before: Counts,
    after: Counts,
}

impl Manner {
    pub fn of(wrong: &Wrong) -> Manner {
        let (actual, position) = match &wrong.actual {
            Mismatch::Output { actual, position } => (actual, *position),
            Mismatch::Stopped(_) => return Manner::Undefined,
            Mismatch::Effect { .. } => return Manner::Effect,
        };
        let Some((expected, actual)) = wrong.expected.outputs.get(position).zip(actual.get(position)) else {
            return Manner::Value;
        };
        let lanes = || expected.datum.lanes().iter().zip(actual.datum.lanes());
        let gains = |test: &dyn Fn(&Lane) -> bool| lanes().any(|(expected, actual)| test(actual) && !test(expected));
        if expected.datum.dims() != actual.datum.dims() {
            Manner::Shape
        } else if gains(&|lane| lane.state == State::Poison) {
            Manner::Poison
        } else if gains(&|lane| expected.ty.elem().float().is_some_and(|format| format.is_nan(lane.bits))) {
            Manner::Nan
        } else {
            Manner::Value
        }
    }
}

/// Whether the wrong output has the right numbers, but for -0.0 in the place of 0.0 or the other way round.
pub(super) fn is_only_the_sign_of_zero(wrong: &Wrong) -> bool {
    let Mismatch::Output { actual, position } = &wrong.actual else { return false };
    let Some((expected, actual)) = wrong.expected.outputs.get(*position).zip(actual.get(*position)) else {
        return false;
    };
    let numbers = |lane: &Lane| features::floats(lane.bits, expected.ty.elem());
    let mut lanes = expected.datum.lanes().iter().zip(actual.datum.lanes());
    Manner::of(wrong) == Manner::Value
        && lanes.all(|(one, other)| other.is_exact() && !numbers(one).is_empty() && numbers(one) == numbers(other))
}

fn counts(module: &Module) -> Counts {
    let mut counts = Counts::new();
    module.counted_ops().into_iter().for_each(|op| *counts.entry(op.name().to_owned()).or_default() += 1);
    counts
}

fn edges(module: &Module) -> BTreeSet<(String, String)> {
    // Each value's op, and whether the value is known at compile time.
    let (mut sources, mut edges) = (FxHashMap::default(), BTreeSet::new());
    module.walk(&mut |op| {
        let known = op.operands.iter().filter_map(|operand| sources.get(&operand.id).copied());
        let known: Vec<(&str, bool)> = known.collect();
        let is_constant = op.constant().is_some()
            || (!known.is_empty() && known.iter().filter(|it| it.1).count() == op.operands.len());
        if !op.is_terminator() {
            let feeders = known.iter().map(|it| it.0).filter(|&name| name != CONSTANT);
            let feeders = feeders.chain((is_constant && !known.is_empty()).then_some(CONSTANT));
            edges.extend(feeders.map(|feeder| (feeder.to_owned(), op.name().to_owned())));
        }
        let name = if op.constant().is_some() { CONSTANT } else { op.name() };
        sources.extend(op.results.iter().map(|result| (result.id, (name, is_constant))));
    });
    edges
}

impl Outline {
    /// `slice` is the part of the program that the wrong output depends on.
    pub fn new(slice: &Module, wrong: &Wrong) -> Outline {
        let compiled = wrong.compiled.as_ref();
        let after = compiled.map(|whole| counts(telling_ops::slice(whole, wrong).as_ref().unwrap_or(whole)));
        Outline {
            manner: Manner::of(wrong),
            edges: edges(slice),
            features: features::telling(&features::of(slice, &wrong.input, &Pipeline::default())),
            before: counts(slice),
            after: after.unwrap_or_else(|| counts(slice)),
        }
    }

    /// The ops that the passes brought in.
    pub fn introduced(&self) -> BTreeSet<&str> {
        self.after.keys().filter(|op| !self.before.contains_key(*op)).map(String::as_str).collect()
    }

    fn loses(&self, op: &str) -> bool {
        self.after.get(op) < self.before.get(op)
    }

    /// Whether a failure that is not reduced has all that this reduced one has, and nothing speaks for another bug.
    /// Ops that were brought in speak for one only if no other pass ran.
    pub fn is_within(&self, whole: &Outline, in_one_pass: bool) -> bool {
        self.manner == whole.manner
            && self.edges.is_subset(&whole.edges)
            && self.features.is_subset(&whole.features)
            && (!in_one_pass || whole.introduced().iter().all(|&op| self.after.contains_key(op)))
    }

    /// Whether `other` has no op that this lacks, and yet the passes did something else to it.
    pub fn contradicts(&self, other: &Outline) -> bool {
        let is_part = other.before.iter().all(|(op, count)| self.before.get(op) >= Some(count));
        let makes_others = other.introduced().iter().any(|&op| self.after.get(op) <= self.before.get(op));
        let keeps_others = !other.before.is_empty() && other.before.keys().all(|op| self.loses(op) != other.loses(op));
        is_part && (makes_others || keeps_others)
    }
}
