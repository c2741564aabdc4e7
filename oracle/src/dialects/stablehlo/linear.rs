//! `fft` and `triangular_solve`. Both are computed in `f64`, with the error bounds that hold for the usual algorithms.

use std::f64::consts::TAU;

use plumbline_ir::{Float, Type};

use super::{BAD_SHAPES, Call};
use crate::machine::Machine;
use crate::scalar::complex::Number;
use crate::scalar::interval::{Interval, epsilon, greatest, least_normal};
use crate::stop::{Result, Verified};
use crate::{Array, Lane, State};

/// Real or complex elements.
#[derive(Clone, Copy)]
struct Elements {
    format: Float,
    is_complex: bool,
}

impl Elements {
    fn of(ty: &Type) -> Result<Elements> {
        Ok(Elements { format: ty.float().or(ty.complex()).verified()?, is_complex: ty.complex().is_some() })
    }

    fn parts(self, lane: Lane) -> [Lane; 2] {
        if self.is_complex { lane.parts(self.format) } else { [lane, Lane::exact(0)] }
    }

    fn value(self, lane: Lane) -> Number {
        let [re, im] = self.parts(lane).map(|part| self.format.decode(part.bits));
        Number::new(re, im)
    }

    /// How far the lane's right answers lie apart.
    fn spread(self, lane: Lane) -> f64 {
        let width = |values: Interval| if values.is_finite() { values.high - values.low } else { f64::INFINITY };
        self.parts(lane).into_iter().map(|part| width(part.interval(self.format))).sum()
    }

    /// `value`, give or take `error`. `size` is the largest number that occurs on the way to it.
    fn near(self, value: Number, error: f64, size: f64, state: State) -> Lane {
        let is_bounded = state <= State::Bounded && error.is_finite() && size < greatest(self.format).sqrt();
        let parts = [value.re, value.im].map(|part| {
            let lane = Lane::exact(self.format.encode(part));
            match is_bounded {
                true => lane.or_within(
                    self.format,
                    Interval::point(part).widened(0.0, error + least_normal(self.format).sqrt()),
                ),
                false => lane.at_most(state.max(State::Inexact)),
            }
        });
        if self.is_complex { Lane::from_parts(self.format, parts) } else { parts[0] }
    }
}

fn conjugate(z: Number) -> Number {
    Number::new(z.re, -z.im)
}

fn worst(lanes: &[Lane]) -> State {
    lanes.iter().map(|lane| lane.state).max().unwrap_or(State::Exact)
}

/// Transforms along one dimension, of `length` entries that lie `stride` apart.
fn transform(values: &mut [Number], length: usize, stride: usize, inverse: bool) {
    let (turn, scale) = if inverse { (TAU, 1.0 / length as f64) } else { (-TAU, 1.0) };
    let root = |k: usize| Number::new(0.0, turn * k as f64 / length as f64).exp() * Number::new(scale, 0.0);
    let roots: Vec<Number> = (0..length).map(root).collect();
    for block in values.chunks_mut(length * stride) {
        for start in 0..stride {
            let line: Vec<Number> = block[start..].iter().step_by(stride).copied().collect();
            for k in 0..length {
                let terms = line.iter().enumerate().map(|(n, &x)| x * roots[k * n % length]);
                block[start + k * stride] = terms.fold(Number::ZERO, |sum, term| sum + term);
            }
        }
    }
}

pub(super) fn fft(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Array> {
    let (from, to) = (Elements::of(&call.op.operands[0].ty)?, Elements::of(&call.op.results[0].ty)?);
    let (operand, inverse) = (call.args[0], call.op.keyword("fft_type").verified()?.starts_with('I'));
    if operand.lanes.is_empty() || call.dims.contains(&0) {
        return Array::filled(&call.dims, Lane::exact(0));
    }
    let first = operand.dims.len().checked_sub(call.list("fft_length")?.len()).ok_or(BAD_SHAPES)?;
    let (&given, leading) = operand.dims[first..].split_last().verified()?;
    let kept = *call.dims.last().verified()?;
    let (length, rows) = (given.max(kept), leading.iter().product::<usize>());
    m.spend((operand.lanes.len() / given * length).saturating_mul(length + leading.iter().sum::<usize>()))?;
    let mut lanes = Vec::new();
    for batch in operand.lanes.chunks(rows * given) {
        let mut values: Vec<Number> = batch.iter().map(|&lane| from.value(lane)).collect();
        let size = 2.0 * values.iter().map(|value| value.norm()).sum::<f64>();
        let spread = 2.0 * batch.iter().map(|&lane| from.spread(lane)).sum::<f64>();
        let count = (rows * length) as f64;
        let error =
            (8.0 * (count.log2() + 2.0) * epsilon(to.format) * size + spread) / if inverse { count } else { 1.0 };
        for (dim, &along) in leading.iter().enumerate() {
            transform(&mut values, along, leading[dim + 1..].iter().product::<usize>() * given, inverse);
        }
        for row in values.chunks(given) {
            // The entries that the transform of real numbers leaves out mirror those that it keeps.
            let mut row: Vec<Number> =
                (0..length).map(|k| row.get(k).copied().unwrap_or_else(|| conjugate(row[length - k]))).collect();
            transform(&mut row, length, 1, inverse);
            lanes.extend(row[..kept].iter().map(|&value| to.near(value, error, size, worst(batch))));
        }
    }
    Ok(Array { dims: call.dims.clone(), lanes })
}

pub(super) fn triangular_solve(m: &mut Machine<'_>, call: &Call<'_>) -> Result<Array> {
    let (elements, a, b) = (Elements::of(&call.op.results[0].ty)?, call.args[0], call.args[1]);
    let [.., rows, columns] = b.dims[..] else { return Err(BAD_SHAPES) };
    let mut result = b.clone();
    if b.lanes.is_empty() {
        return Ok(result);
    }
    // A system on the right is the transpose of one on the left.
    let (left, way) = (call.op.is_set("left_side"), call.op.keyword("transpose_a").verified()?);
    let (n, systems, steps) = if left { (rows, columns, [columns, 1]) } else { (columns, rows, [1, columns]) };
    let is_transposed = (way != "NO_TRANSPOSE") == left;
    let mut order: Vec<usize> = (0..n).collect();
    if call.op.is_set("lower") == is_transposed {
        order.reverse();
    }
    m.spend(b.lanes.len().saturating_mul(n))?;
    let is_unit = call.op.is_set("unit_diagonal");
    for (matrix, sides) in a.lanes.chunks(n * n).zip(result.lanes.chunks_mut(rows * columns)) {
        let lane = |i: usize, j: usize| matrix[if is_transposed { j * n + i } else { i * n + j }];
        let entry = |i: usize, j: usize| match elements.value(lane(i, j)) {
            _ if i == j && is_unit => Number::ONE,
            value if way == "ADJOINT" => conjugate(value),
            value => value,
        };
        for system in 0..systems {
            // Each unknown, and what it would be if nothing cancelled. That bounds the error of substitution and of
            // inversion alike (Higham, "Accuracy and Stability of Numerical Algorithms", chapter 8).
            let (mut solved, mut state) = (Vec::<(usize, Number, f64)>::new(), State::Exact);
            for &i in &order {
                let side = sides[i * steps[0] + system * steps[1]];
                let (mut rest, mut size) = (elements.value(side), elements.value(side).norm());
                state = state.max(side.state).max(if is_unit { State::Exact } else { lane(i, i).state });
                for &(j, unknown, bound) in &solved {
                    (rest, size) = (rest - entry(i, j) * unknown, size + entry(i, j).norm() * bound);
                    state = state.max(lane(i, j).state);
                }
                solved.push((i, rest / entry(i, i), size / entry(i, i).norm()));
            }
            let size = solved.iter().map(|&(.., bound)| bound).sum::<f64>();
            // The bound is for exact operands.
            let state = if state == State::Bounded { State::Inexact } else { state };
            for (i, unknown, bound) in solved {
                let error = 4.0 * (n * n + n + 1) as f64 * epsilon(elements.format) * bound;
                sides[i * steps[0] + system * steps[1]] = elements.near(unknown, error, size, state);
            }
        }
    }
    Ok(result)
}
