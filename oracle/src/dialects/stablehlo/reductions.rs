//! Ops that combine elements with a region, in an order that the implementation chooses.
//!
//! A row holds one element of each input. An implementation may group rows as it likes and mix in any number of
//! initial values, and real ones reorder them too. So a result is exact only where none of that matters.

use plumbline_ir::dialects::stablehlo::Stablehlo::{self, *};
use plumbline_ir::dialects::stablehlo::{self, Axis};
use plumbline_ir::{Block, Op, OpKind};

use super::number::Number;
use super::{Call, chosen_by, offsets, on_elements, others};
use crate::datum::{for_each_index, lane_count};
use crate::machine::Machine;
use crate::scalar::float;
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Array, Lane, State};

type Row = Vec<Lane>;

pub(super) struct Combiner<'a> {
    op: &'a Op,
    region: usize,
    /// Each input's elements, and those that the region promotes them to.
    numbers: Vec<(Number, Number)>,
    /// The one commutative op that the region applies to its arguments, if that is all it does.
    plain: Option<Stablehlo>,
}

fn plain_op(block: &Block) -> Option<Stablehlo> {
    let ([only, end], [a, b]) = (block.ops.as_slice(), block.args.as_slice()) else { return None };
    let Some(OpKind::Stablehlo(kind @ (Add | Multiply | Maximum | Minimum | And | Or | Xor))) = only.kind() else {
        return None;
    };
    if only.unknown_attribute().or(end.unknown_attribute()).is_some() {
        return None;
    }
    (only.operands.contains(a) && only.operands.contains(b) && end.operands == only.results).then_some(kind)
}

impl<'a> Combiner<'a> {
    pub fn new(call: &Call<'a>, region: usize) -> Result<Combiner<'a>> {
        let pair = |(i, result): (usize, &plumbline_ir::Value)| Ok((call.number(i)?, Number::of(&result.ty)?));
        let numbers = call.op.results.iter().enumerate().map(pair).collect::<Result<_>>()?;
        Ok(Combiner { op: call.op, region, numbers, plain: call.op.block(region).and_then(plain_op) })
    }

    pub fn row(&self, inputs: &[&Array], position: usize) -> Row {
        inputs.iter().zip(&self.numbers).map(|(input, (from, to))| from.convert(*to, input.lanes[position])).collect()
    }

    /// The results, given their row at each position.
    pub fn results(&self, dims: &[usize], mut row: impl FnMut(usize) -> Result<Row>) -> Result<Vec<Array>> {
        let mut results = vec![Array { dims: dims.to_vec(), lanes: Vec::new() }; self.numbers.len()];
        for position in 0..lane_count(dims)? {
            results.iter_mut().zip(row(position)?).for_each(|(result, lane)| result.lanes.push(lane));
        }
        Ok(results)
    }

    /// Combines the rows from left to right.
    fn fold<'r>(&self, m: &mut Machine<'_>, first: &Row, rest: impl IntoIterator<Item = &'r Row>) -> Result<Row> {
        let Some(kind) = self.plain else {
            let step = |total: Row, row: &Row| on_elements(m, self.op, self.region, total.iter().chain(row).copied());
            return rest.into_iter().try_fold(first.clone(), step);
        };
        let (number, terms) = (self.numbers[0].1, rest.into_iter().map(|row| row[0]).collect::<Vec<_>>());
        let result = number.in_any_order(kind, first[0], &terms)?;
        Ok(vec![match number {
            Number::Float(format) if m.world.loose_floats && kind != Add => {
                float::either_of_two_zeros(format, &[&first[..], &terms].concat(), result)
            }
            _ => result,
        }])
    }

    /// Combines the two halves of the rows, which are not none.
    fn tree(&self, m: &mut Machine<'_>, rows: &[Row]) -> Result<Row> {
        if let [row] = rows {
            return Ok(row.clone());
        }
        let (left, right) = (self.tree(m, &rows[..rows.len() / 2])?, self.tree(m, &rows[rows.len() / 2..])?);
        self.fold(m, &left, [&right])
    }

    /// Trusts `result` no further than it agrees with what another order gave.
    fn weaken(&self, result: &mut Row, other: &Row) {
        for ((lane, other), (_, number)) in result.iter_mut().zip(other).zip(&self.numbers) {
            let same = lane.bits == other.bits || (number.is_nan(*lane) && number.is_nan(*other));
            let zeros = number.order(*lane, *other).is_some_and(|order| order.is_eq());
            *lane = match *number {
                Number::Float(format) if (same || zeros) && other.is_bounded() => {
                    lane.or_within(format, other.interval(format))
                }
                _ if same => lane.at_most(other.state),
                _ => lane.at_most(other.state.max(State::Inexact)),
            };
        }
    }

    /// A few orders cannot show that a region's float arithmetic gives the same in all of them.
    fn rounds(&self) -> bool {
        let mut rounds = false;
        self.op.walk(&mut |op| {
            let arithmetic = [Add, Subtract, Multiply, Divide].into_iter().any(|kind| op.is(kind));
            rounds |= arithmetic && op.types().any(|ty| ty.float().or(ty.complex()).is_some());
        });
        self.plain.is_none() && rounds
    }

    /// Whether the region gives the same for two rows either way round. If not, some order that was not tried may differ.
    fn commutes(&self, m: &mut Machine<'_>, initial: &Row, rows: &[Row]) -> Result<bool> {
        /// Each row is held against this many of those before it.
        const NEAR: usize = 6;
        for (at, row) in rows.iter().enumerate() {
            for other in rows[at.saturating_sub(NEAR)..at].iter().filter(|&other| other != row).chain([initial]) {
                let (mut one_way, other_way) = (self.fold(m, row, [other])?, self.fold(m, other, [row])?);
                self.weaken(&mut one_way, &other_way);
                if one_way.iter().any(|lane| !lane.is_bounded()) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// `None` stands for padding, which holds the initial value.
    fn reduce(&self, m: &mut Machine<'_>, initial: &Row, entries: Vec<Option<Row>>) -> Result<Row> {
        let mut result = self.fold(m, initial, entries.iter().map(|entry| entry.as_ref().unwrap_or(initial)))?;
        let rows: Vec<Row> = entries.into_iter().flatten().collect();
        let once_more = self.fold(m, &result, [initial])?;
        let mut orders = vec![once_more];
        match (rows.split_first(), self.plain) {
            (None, _) => orders.push(self.fold(m, initial, [initial])?),
            (Some((first, rest)), Some(_)) => orders.push(self.fold(m, first, rest)?),
            (Some(_), None) => {
                orders.push(self.tree(m, &rows)?);
                orders.push(self.fold(m, initial, rows.iter().rev())?);
            }
        }
        // Adding zero once more is exact, though it follows a sum that is not.
        if self.plain == Some(Add)
            && initial[0].is_exact()
            && self.numbers[0].1.order(initial[0], Lane::exact(0)).is_some_and(|order| order.is_eq())
        {
            orders.truncate(if rows.is_empty() { 2 } else { 0 });
        }
        orders.iter().for_each(|other| self.weaken(&mut result, other));
        let open = self.plain.is_none() && !self.commutes(m, initial, &rows)?;
        let state = if open || (rows.len() > 2 && self.rounds()) { State::Inexact } else { State::Exact };
        Ok(result.into_iter().map(|lane| lane.at_most(state)).collect())
    }

    /// Applies a scatter's updates to one element, in any order.
    pub fn update(&self, m: &mut Machine<'_>, old: Row, updates: &[Row]) -> Result<Row> {
        /// All orders of this many can be tried: each rotation, forwards and backwards.
        const FEW: usize = 3;
        let mut result = self.fold(m, &old, updates)?;
        if self.plain.is_some() || updates.len() == 1 {
            return Ok(result);
        }
        if updates.len() > FEW {
            return Ok(result.into_iter().map(|lane| lane.at_most(State::Inexact)).collect());
        }
        for turn in 0..updates.len() {
            let rotated = || updates[turn..].iter().chain(&updates[..turn]);
            for other in [self.fold(m, &old, rotated())?, self.fold(m, &old, rotated().rev())?] {
                self.weaken(&mut result, &other);
            }
        }
        Ok(result)
    }
}

pub(super) fn map(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Array> {
    let element =
        |position| on_elements(m, call.op, 0, call.args.iter().map(|input| input.lanes[position]))?.pop().verified();
    Ok(Array { dims: call.dims.clone(), lanes: (0..call.args[0].lanes.len()).map(element).collect::<Result<_>>()? })
}

pub(super) fn reduce(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Vec<Array>> {
    let (combiner, (inputs, initial)) = (Combiner::new(call, 0)?, call.args.split_at(call.args.len() / 2));
    let (shape, mut reduced) = (&inputs[0].dims, call.list("dimensions")?);
    reduced.sort_unstable();
    let (starts, within) = (offsets(shape, others(shape, &reduced)), offsets(shape, reduced));
    let initial = combiner.row(initial, 0);
    m.spend(inputs[0].lanes.len())?;
    combiner.results(&call.dims, |position| {
        let rows = within.iter().map(|offset| Some(combiner.row(inputs, starts[position] + offset)));
        combiner.reduce(m, &initial, rows.collect())
    })
}

/// For each entry of the window at a position, where it lies among the operand's lanes, unless it is padding.
fn window_at(m: &mut Machine<'_>, axes: &[Axis], mut position: usize) -> Result<Vec<Option<usize>>> {
    let mut index = vec![0; axes.len()];
    for (i, axis) in index.iter_mut().zip(axes).rev() {
        (*i, position) = (position % axis.count() as usize, position / axis.count() as usize);
    }
    let (sizes, mut entries) = (axes.iter().map(|axis| axis.window as usize).collect::<Vec<_>>(), Vec::new());
    m.spend(lane_count(&sizes)?)?;
    for_each_index(&sizes, |entry| {
        let step = |outer, (dim, axis): (usize, &Axis)| {
            Some(outer * axis.size as usize + axis.source(index[dim], entry[dim])?)
        };
        entries.push(axes.iter().enumerate().try_fold(0, step));
        Ok(())
    })?;
    Ok(entries)
}

pub(super) fn reduce_window(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Vec<Array>> {
    let (combiner, (inputs, initial)) = (Combiner::new(call, 0)?, call.args.split_at(call.args.len() / 2));
    let (axes, initial) = (stablehlo::window(call.op).verified()?, combiner.row(initial, 0));
    combiner.results(&call.dims, |position| {
        let rows = window_at(m, &axes, position)?.into_iter().map(|entry| Some(combiner.row(inputs, entry?))).collect();
        combiner.reduce(m, &initial, rows)
    })
}

/// The element that `select` picks from a window. It is certain if it wins against each of the others.
fn selected(m: &mut Machine<'_>, call: &Call<'_>, window: &[usize]) -> Result<(usize, State)> {
    let mut keeps_first = |a: usize, b: usize| {
        on_elements(m, call.op, 0, [a, b].into_iter().map(|position| call.args[0].lanes[position]))?.pop().verified()
    };
    let (&first, rest) = window.split_first().ok_or(Stop::Unclear("a window holds nothing but padding"))?;
    let best =
        rest.iter().try_fold(first, |best, &next| Ok(if keeps_first(best, next)?.bits != 0 { best } else { next }))?;
    let mut state = State::Exact;
    for &other in window.iter().filter(|&&other| other != best) {
        let verdict = keeps_first(best.min(other), best.max(other))?;
        state = state.max(if (verdict.bits != 0) == (best < other) { chosen_by(&[verdict]) } else { State::Inexact });
    }
    Ok((best, state))
}

pub(super) fn select_and_scatter(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Vec<Array>> {
    let (combiner, axes) = (Combiner::new(call, 1)?, stablehlo::window(call.op).unwrap_or_default());
    ensure(axes.len() == call.dims.len())?;
    let mut targets = vec![(Vec::new(), State::Exact); call.args[0].lanes.len()];
    for position in 0..call.args[1].lanes.len() {
        let window: Vec<usize> = window_at(m, &axes, position)?.into_iter().flatten().collect();
        let (best, state) = selected(m, call, &window)?;
        targets[best].0.push(Some(combiner.row(&call.args[1..], position)));
        window.iter().for_each(|&entry| targets[entry].1 = targets[entry].1.max(state));
    }
    let initial = combiner.row(&call.args[2..], 0);
    combiner.results(&call.dims, |position| {
        let row = combiner.reduce(m, &initial, std::mem::take(&mut targets[position].0))?;
        Ok(row.into_iter().map(|lane| lane.at_most(targets[position].1)).collect())
    })
}
