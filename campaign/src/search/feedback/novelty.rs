//! How often each pass has met each form of op, so that a campaign can prefer the forms that it has met least.
//!
//! A form is an op with the classes of its types, or an op with the one that feeds it. Preferring rare ones sweeps all
//! that the generators can make, without a list of them.

use std::hash::{BuildHasher, Hash};

use plumbline_generators::{PassMenu, looks_for};
use plumbline_ir::{DYNAMIC, Module, Op, Pass, Pipeline, Type, ValueId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Feedback;
use crate::judge::Subject;

/// Forms share counters by their hashes, so memory does not grow with the campaign.
const COUNTERS: usize = 1 << 21;
/// It asks for this many programs for each that is compiled, and takes the least familiar.
const SURPLUS: usize = 2;

pub(super) struct Novelty {
    counts: Vec<u16>,
}

/// What a rewrite is likely to treat alike.
fn class(ty: &Type) -> impl Hash {
    let elem = match ty.elem() {
        Type::Int(width @ (1 | 64), _) => *width,
        Type::Int(8 | 16 | 32, _) => 32,
        Type::Int(65.., _) => 128,
        Type::Int(..) => 3,
        float @ Type::Float(_) => 1000 + float.width().unwrap_or(0),
        _ => 0,
    };
    let shape = ty.shaped().map(|shaped| {
        let dims = ty.dims().map(|dims| (dims.is_empty(), dims.contains(&0), dims.contains(&DYNAMIC)));
        (dims, shaped.encoding.is_some(), shaped.layout.is_some())
    });
    (elem, shape)
}

/// The counters of the ops that the pass looks for, and of those in their bodies.
fn forms(pass: &Pass, module: &Module) -> Vec<usize> {
    let mut sources = FxHashMap::<ValueId, &str>::default();
    module.walk(&mut |op| sources.extend(op.results.iter().map(|result| (result.id, op.name()))));
    let (mut hashes, hasher) = (Vec::new(), FxBuildHasher);
    let mut note = |op: &Op, around: &str| {
        let name = (&pass.name, around, op.name());
        let ends = [op.operands.first(), op.results.first()].map(|value| value.map(|value| class(&value.ty)));
        hashes.push(hasher.hash_one((name, ends)));
        let feeders = op.operands.iter().take(2).filter_map(|operand| sources.get(&operand.id));
        hashes.extend(feeders.map(|feeder| hasher.hash_one((name, feeder))));
    };
    for op in module.counted_ops().into_iter().filter(|op| looks_for(pass, op.name())) {
        note(op, "");
        let body = op.blocks().flat_map(|block| &block.ops).filter(|inner| !looks_for(pass, inner.name()));
        body.for_each(|inner| note(inner, op.name()));
    }
    let mut counters: Vec<usize> = hashes.into_iter().map(|hash| (hash % COUNTERS as u64) as usize).collect();
    counters.sort_unstable();
    counters.dedup();
    counters
}

impl Default for Novelty {
    fn default() -> Novelty {
        Novelty { counts: vec![0; COUNTERS] }
    }
}

impl Feedback for Novelty {
    fn surplus(&self) -> usize {
        SURPLUS
    }

    fn select(&mut self, pipeline: &Pipeline, candidates: Vec<Subject>) -> Vec<Subject> {
        let Some(pass) = PassMenu::main_pass(pipeline) else { return candidates };
        let count = candidates.len() / SURPLUS;
        self.rarest(pass, candidates, count, |subject| &subject.module)
    }
}

impl Novelty {
    /// The `count` candidates that have the rarest forms for their size. Their forms then count as met.
    fn rarest<T>(&mut self, pass: &Pass, candidates: Vec<T>, count: usize, module: fn(&T) -> &Module) -> Vec<T> {
        let described = |one: T| (forms(pass, module(&one)), module(&one).counted_ops().len(), one);
        let mut left: Vec<_> = candidates.into_iter().map(described).collect();
        let mut chosen = Vec::new();
        while chosen.len() < count {
            let worth = |&at: &usize| {
                let (forms, size, _) = &left[at];
                // A program costs about as much as four more ops.
                forms.iter().map(|&form| (1 << 20) / (1 + usize::from(self.counts[form]))).sum::<usize>() / (size + 4)
            };
            let Some(best) = (0..left.len()).max_by_key(worth) else { break };
            let (forms, _, one) = left.swap_remove(best);
            forms.into_iter().for_each(|form| self.counts[form] = self.counts[form].saturating_add(1));
            chosen.push(one);
        }
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_form_that_the_pass_has_not_met_goes_before_those_that_it_has() {
        let sum = |ty: &str| {
            let text = format!("func.func @f(%x: {ty}) -> {ty} {{ %y = arith.addi %x, %x : {ty}  return %y : {ty} }}");
            plumbline_ir::parse(&text).unwrap()
        };
        let (mut novelty, pass) = (Novelty::default(), Pass::new("canonicalize", ""));
        let mut best = |pass, types: &[&str]| novelty.rarest(pass, types.iter().map(|ty| sum(ty)).collect(), 1, |m| m);
        assert_eq!(best(&pass, &["i32"]), [sum("i32")]);
        assert_eq!(best(&pass, &["i16", "i1", "i8"]), [sum("i1")]);
        assert_eq!(best(&pass, &["i1", "tensor<0xi1>", "i32"]), [sum("tensor<0xi1>")]);
    }
}
