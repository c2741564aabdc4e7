//! `sort`. Its result is exact if the comparator is a strict weak order on the elements, and no tie is left open.

use super::{Call, chosen_by, offsets, on_elements, others};
use crate::machine::Machine;
use crate::stop::{Result, Verified};
use crate::{Array, State};

/// How many of the elements after each one the comparator is held against, once they are sorted.
const CHECKED: usize = 32;

struct Comparator<'a, 'm> {
    m: &'a mut Machine<'m>,
    call: &'a Call<'a>,
    /// The least that was known of any answer so far.
    state: State,
}

impl Comparator<'_, '_> {
    fn less(&mut self, a: usize, b: usize) -> Result<bool> {
        let pairs = self.call.args.iter().flat_map(|input| [input.lanes[a], input.lanes[b]]);
        let answer = on_elements(self.m, self.call.op, 0, pairs)?.pop().verified()?;
        self.state = self.state.max(chosen_by(&[answer]));
        Ok(answer.bits != 0)
    }

    /// A stable merge sort. The standard library's cannot fail, and may panic on an order that is not total.
    fn sorted(&mut self, positions: &[usize]) -> Result<Vec<usize>> {
        if positions.len() < 2 {
            return Ok(positions.to_vec());
        }
        let (left, right) = positions.split_at(positions.len() / 2);
        let (left, right) = (self.sorted(left)?, self.sorted(right)?);
        let (mut merged, mut i, mut j) = (Vec::with_capacity(positions.len()), 0, 0);
        while i < left.len() && j < right.len() {
            let (side, next) = if self.less(right[j], left[i])? { (&right, &mut j) } else { (&left, &mut i) };
            merged.push(side[*next]);
            *next += 1;
        }
        Ok([&merged, &left[i..], &right[j..]].concat())
    }

    /// Splits sorted positions into runs of equals, and notes any answer that contradicts them.
    fn ties<'p>(&mut self, sorted: &'p [usize]) -> Result<Vec<&'p [usize]>> {
        let mut classes = vec![0; sorted.len()];
        for i in 1..sorted.len() {
            classes[i] = classes[i - 1] + usize::from(self.less(sorted[i - 1], sorted[i])?);
        }
        for i in 0..sorted.len() {
            for j in (i..sorted.len()).take(CHECKED) {
                if self.less(sorted[j], sorted[i])?
                    || (j > i + 1 && self.less(sorted[i], sorted[j])? != (classes[i] < classes[j]))
                {
                    self.state = self.state.max(State::Inexact);
                }
            }
        }
        let mut rest = sorted;
        Ok(classes.chunk_by(|a, b| a == b).filter_map(|run| rest.split_off(..run.len())).collect())
    }
}

pub(super) fn sort(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Vec<Array>> {
    let dim = call.op.int("dimension").verified()?.rem_euclid(call.dims.len() as i64);
    let (is_stable, along) = (call.op.is_set("is_stable"), offsets(&call.dims, [dim]));
    let mut results: Vec<Array> = call.args.iter().map(|&input| input.clone()).collect();
    for start in offsets(&call.dims, others(&call.dims, &[dim])) {
        let places: Vec<usize> = along.iter().map(|offset| start + offset).collect();
        // `<` is no strict weak order on all floats, and a compiler that spots it sorts by one that is.
        let has_nan = |(input, value): (&&Array, &plumbline_ir::Value)| {
            value.ty.float().is_some_and(|format| places.iter().any(|&place| format.is_nan(input.lanes[place].bits)))
        };
        let open = m.world.loose_floats && call.args.iter().zip(&call.op.operands).any(has_nan);
        let mut comparator = Comparator { m, call, state: if open { State::Inexact } else { State::Exact } };
        let sorted = comparator.sorted(&places)?;
        let ties = comparator.ties(&sorted)?;
        for (result, input) in results.iter_mut().zip(&call.args) {
            let lanes = ties.iter().flat_map(|&tie| {
                let settled = is_stable || tie.iter().all(|&other| input.lanes[other] == input.lanes[tie[0]]);
                tie.iter().map(move |&source| {
                    input.lanes[source].at_most(if settled { State::Exact } else { State::Inexact })
                })
            });
            places.iter().zip(lanes).for_each(|(&place, lane)| result.lanes[place] = lane.at_most(comparator.state));
        }
    }
    Ok(results)
}
