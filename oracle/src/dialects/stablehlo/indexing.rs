//! `gather` and `scatter`.

use std::collections::BTreeMap;

use plumbline_ir::dialects::stablehlo::{Indexing, without};

use super::number::Number;
use super::reductions::Combiner;
use super::{Call, chosen_by, others};
use crate::datum::for_each_index;
use crate::machine::Machine;
use crate::stop::{Result, Verified};
use crate::{Array, Lane, State};

/// Finds the operand's element for each index into the result or the updates.
struct Locator<'a> {
    n: Indexing,
    indices: &'a Array,
    number: Number,
    /// The operand's dimension for each of the window's.
    kept: Vec<i64>,
    rank: usize,
}

impl<'a> Locator<'a> {
    fn new(call: &Call<'a>, indices: usize) -> Result<Locator<'a>> {
        let (n, operand) = (Indexing::of(call.op).verified()?, &call.args[0].dims);
        let kept = n.kept(&others(operand, &[]));
        Ok(Locator { n, indices: call.args[indices], number: call.number(indices)?, kept, rank: operand.len() })
    }

    /// Where the slice that holds `index` starts in the operand, and how well that is known.
    fn start(&self, index: &[usize]) -> Result<(Vec<i64>, State)> {
        let (mut place, vector_dim) = (without(index, &self.n.window), self.n.vector_dim as usize);
        let (mut start, mut state) = (vec![0; self.rank], State::Exact);
        let has_vectors = vector_dim < self.indices.dims.len();
        if has_vectors {
            place.insert(vector_dim, 0);
        }
        for (&dim, &index_dim) in self.n.batching.iter().zip(&self.n.index_batching) {
            start[dim as usize] = place[index_dim as usize] as i64;
        }
        for (entry, &dim) in self.n.map.iter().enumerate() {
            if has_vectors {
                place[vector_dim] = entry;
            }
            let lane = self.indices.get(&place)?;
            (start[dim as usize], state) = (self.number.index(lane), state.max(chosen_by(&[lane])));
        }
        Ok((start, state))
    }

    fn element(&self, mut start: Vec<i64>, index: &[usize]) -> Vec<i64> {
        for (&dim, &window) in self.kept.iter().zip(&self.n.window) {
            start[dim as usize] = start[dim as usize].saturating_add(index[window as usize] as i64);
        }
        start
    }

    /// What is left to say of the result if the op promises sorted indices. The specification's wording allows
    /// several orders, so only indices that ascend in every entry keep the promise beyond doubt.
    fn promised_order(&self, call: &Call<'_>, slices: &[usize]) -> Result<State> {
        let (mut state, mut last) = (State::Exact, Vec::new());
        if call.op.is_set("indices_are_sorted") {
            let one_each = |(dim, &size): (i64, &usize)| if self.n.window.contains(&dim) { 1 } else { size };
            for_each_index(&(0..).zip(slices).map(one_each).collect::<Vec<_>>(), |index| {
                let (start, known) = self.start(index)?;
                let ascends = last.iter().zip(&start).all(|(a, b)| a <= b);
                (state, last) = (state.max(if ascends { known } else { State::Inexact }), start);
                Ok(())
            })?;
        }
        Ok(state)
    }
}

pub(super) fn gather(call: &Call<'_>) -> Result<Array> {
    let (locator, operand, sizes) = (Locator::new(call, 1)?, call.args[0], call.list("slice_sizes")?);
    let order = locator.promised_order(call, &call.dims)?;
    Array::from_fn(&call.dims, |index| {
        let (mut start, state) = locator.start(index)?;
        for dim in locator.n.map.iter().map(|&dim| dim as usize) {
            start[dim] = start[dim].clamp(0, operand.dims[dim] as i64 - sizes[dim]);
        }
        // A collapsed slice of size 0 can start past the end.
        Ok(operand.get(&locator.element(start, index)).unwrap_or(Lane::UNKNOWN).at_most(state.max(order)))
    })
}

pub(super) fn scatter(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Vec<Array>> {
    let count = call.op.results.len();
    let (inputs, updates) = (&call.args[..count], &call.args[count + 1..]);
    let (locator, combiner) = (Locator::new(call, count)?, Combiner::new(call, 0)?);
    let last: Vec<usize> = updates[0].dims.iter().map(|size| size.saturating_sub(1)).collect();
    let mut state = locator.promised_order(call, &updates[0].dims)?;
    let mut targets: BTreeMap<usize, (Vec<Vec<Lane>>, State)> = BTreeMap::new();
    m.spend(updates[0].lanes.len())?;
    for_each_index(&updates[0].dims, |index| {
        let (start, known) = locator.start(index)?;
        state = state.max(known);
        if let Some(position) = inputs[0].position(&locator.element(start.clone(), index)) {
            let (rows, state) = targets.entry(position).or_insert((Vec::new(), State::Exact));
            rows.push(combiner.row(updates, updates[0].position(index).verified()?));
            // The specification drops only the elements that fall outside. XLA documents that it drops their window.
            let fits = inputs[0].position(&start).and(inputs[0].position(&locator.element(start, &last))).is_some();
            *state = if fits { *state } else { State::Inexact };
        }
        Ok(())
    })?;
    if call.op.is_set("unique_indices") && targets.values().any(|(rows, _)| rows.len() > 1) {
        state = State::Unspecified;
    }
    combiner.results(&call.dims, |position| {
        let old = combiner.row(inputs, position);
        let (new, known) = match targets.get(&position) {
            Some((rows, known)) => (combiner.update(m, old, rows)?, *known),
            None => (old, State::Exact),
        };
        Ok(new.into_iter().map(|lane| lane.at_most(state.max(known))).collect())
    })
}
