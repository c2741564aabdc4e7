//! Ops that mean the same on a vector of any shape as on a register.

use plumbline_ir::dialects::tpu::{DotDims, Tpu};
use plumbline_ir::int::{mask, signed};
use plumbline_ir::{Float, Op, Rounding, Type};

use super::{dimensions, ensure, int, width};
use crate::datum::{for_each_index, lanewise, resolve_dims};
use crate::machine::Machine;
use crate::scalar::float::{self, FloatOp};
use crate::scalar::int::IntOp;
use crate::scalar::interval::{Interval, epsilon, greatest, least_normal};
use crate::scalar::sum::in_any_order;
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, State};

/// The position of `index` when the dimensions `along` are taken as one, in that order.
fn collapse(index: &[usize], dims: &[usize], along: &[usize]) -> usize {
    along.iter().fold(0, |position: usize, &dim| position.wrapping_mul(dims[dim]).wrapping_add(index[dim]))
}

/// The inverse of [`collapse`], modulo the size of those dimensions.
fn expand(index: &mut [usize], dims: &[usize], along: &[usize], mut position: usize) {
    for &dim in along.iter().rev() {
        index[dim] = position % dims[dim];
        position /= dims[dim];
    }
}

fn size(dims: &[usize], along: &[usize]) -> i64 {
    along.iter().fold(1, |size, &dim| size.saturating_mul(dims[dim] as i64))
}

/// An array whose each element is the one of `source` at the index that `change` turns its own into.
fn moved(
    source: &Array,
    dims: &[usize],
    mut change: impl FnMut(&[usize], &mut [usize]) -> Result<()>,
) -> Result<Array> {
    ensure(source.dims.len() == dims.len())?;
    let mut from = vec![0; dims.len()];
    Array::from_fn(dims, |index| {
        from.copy_from_slice(index);
        change(index, &mut from)?;
        source.get(&from).ok().verified()
    })
}

pub(super) fn iota(op: &Op, dims: &[usize], width: u32) -> Result<Array> {
    let along = dimensions(op, dims.len())?;
    Array::from_fn(dims, |index| Ok(Lane::int(collapse(index, dims, &along) as i128, width)))
}

pub(super) fn concatenate(op: &Op, sources: &[&Array], dims: &[usize]) -> Result<Array> {
    let along = *dimensions(op, dims.len())?.first().verified()?;
    let runs: usize = dims[..along].iter().product();
    let mut result = Array::filled(dims, Lane::POISON)?;
    result.lanes.clear();
    for run in 0..runs {
        for source in sources {
            result.lanes.extend(source.lanes.chunks((source.lanes.len() / runs).max(1)).nth(run).verified()?);
        }
    }
    Ok(result)
}

/// The element at `i` moves to `i + amount`.
pub(super) fn rotate(op: &Op, source: &Array, amount: i64) -> Result<Array> {
    let (dims, along) = (&source.dims, dimensions(op, source.dims.len())?);
    let (size, stride) = (size(dims, &along), op.int("stride").unwrap_or(0));
    if amount < 0 && size.count_ones() != 1 {
        return Err(Stop::Unclear("a rotation by a negative amount"));
    }
    let across = op.int("stride_dimension").unwrap_or(0) as usize;
    moved(source, dims, |index, from| {
        let amount = amount + stride * *index.get(across).verified()? as i64;
        expand(from, dims, &along, (collapse(index, dims, &along) as i64 - amount).rem_euclid(size) as usize);
        Ok(())
    })
}

pub(super) fn transpose(source: &Array, permutation: &[i64], dims: &[usize]) -> Result<Array> {
    moved(source, dims, |index, from| {
        permutation
            .iter()
            .zip(index)
            .try_for_each(|(&dim, &at)| from.get_mut(dim as usize).map(|slot| *slot = at))
            .verified()
    })
}

pub(super) fn repeat(source: &Array, dims: &[usize]) -> Result<Array> {
    moved(source, dims, |_, from| {
        from.iter_mut().zip(&source.dims).for_each(|(at, size)| *at %= size);
        Ok(())
    })
}

pub(super) fn gather(op: &Op, source: &Array, dims: &[usize]) -> Result<Array> {
    let (along, indices) = (dimensions(op, source.dims.len())?, op.ints("indices").verified()?);
    ensure(source.dims == dims && indices.iter().all(|at| (0..size(dims, &along)).contains(at)))?;
    moved(source, dims, |index, from| {
        expand(from, dims, &along, *indices.get(collapse(index, dims, &along)).verified()? as usize);
        Ok(())
    })
}

pub(super) fn dynamic_gather(op: &Op, source: &Array, indices: &Array, dims: &[usize]) -> Result<Array> {
    let (along, width) = (dimensions(op, source.dims.len())?, width(op.ty("indices").verified()?)?);
    let size = i128::from(size(&source.dims, &along));
    let mut result = moved(source, dims, |index, from| {
        let at = indices.get(index.get(..indices.dims.len()).verified()?)?;
        expand(from, &source.dims, &along, signed(at.bits, width).rem_euclid(size) as usize);
        Ok(())
    })?;
    let per_index = (result.lanes.len() / indices.lanes.len()).max(1);
    for (lanes, &index) in result.lanes.chunks_mut(per_index).zip(&indices.lanes) {
        lanes.iter_mut().for_each(|lane| *lane = lane.given(&[index]));
    }
    Ok(result)
}

/// Neighbouring rows make up one wider element, the first row in the lowest bits.
pub(super) fn bitcast(source: &Array, from: &Type, to: &Type, dims: &[usize]) -> Result<Array> {
    let (narrow, wide) = (width(from)? as usize, width(to)? as usize);
    ensure(narrow.is_power_of_two() && wide.is_power_of_two() && source.dims.len() == dims.len())?;
    let rows = dims.len().saturating_sub(2);
    let mut at = vec![0; dims.len()];
    Array::from_fn(dims, |index| {
        at.copy_from_slice(index);
        let (first, mut result) = (index[rows] * wide, Lane::exact(0));
        for bit in (first..first + wide).step_by(narrow) {
            at[rows] = bit / narrow;
            let piece = float::bitcast(source.get(&at)?, from.float(), None);
            let bits = result.bits | (piece.bits >> (bit % narrow) & mask(wide as u32)) << (bit - first);
            result = Lane::new(bits, result.state.max(piece.state));
        }
        Ok(result)
    })
}

pub(super) fn convert(kind: Tpu, op: &Op, args: &[Datum]) -> Result<Datum> {
    let (from, to) = (op.ty("source").verified()?, op.ty("result").verified()?);
    let (is_signed, truncates) =
        (matches!(kind, Tpu::SIToFP | Tpu::FPToSI), op.keyword("rounding_mode") == Some("towards_zero"));
    let (from_width, to_width) = (width(from)?, width(to)?);
    let rounding = if truncates { Rounding::TowardZero } else { Rounding::NearestEven };
    lanewise(args, |[lane]| match (from.float(), to.float()) {
        (Some(from), Some(to)) => Ok(float::convert(lane, from, to, rounding)),
        (None, Some(to)) if !truncates => Ok(float::from_int(lane, from_width, is_signed, to)),
        (Some(from), None) => {
            let whole = if truncates { lane } else { float::exact(from, f64::round_ties_even, lane) };
            Ok(float::to_int(whole, from, to_width, is_signed, Lane::UNSPECIFIED))
        }
        _ => None.verified(),
    })
}

/// Every element along `dim` becomes the reduction of all of them, or of the sublanes that the op names.
pub(super) fn all_reduce(op: &Op, source: &Array) -> Result<Array> {
    let (ty, kind) = (op.ty("source").verified()?, op.keyword("kind").verified()?);
    let dim = usize::try_from(int(op, "dim")?).ok().filter(|&dim| dim < source.dims.len()).verified()?;
    ensure(op.ty("result") == Some(ty))?;
    let reduce = |terms: &[Lane]| -> Result<Lane> {
        let floats = |operator: FloatOp, format| Ok(terms.iter().fold(terms[0], |a, &b| operator.apply(format, a, b)));
        let ints = |operator: IntOp| terms[1..].iter().try_fold(terms[0], |a, &b| operator.apply(width(ty)?, a, b));
        match (kind, ty.float()) {
            ("sum", Some(format)) => Ok(in_any_order(FloatOp::Add, format, terms)),
            ("max" | "maxf", Some(format)) => floats(FloatOp::Maximum, format),
            ("min" | "minf", Some(format)) => floats(FloatOp::Minimum, format),
            ("sum", None) => ints(IntOp::Add),
            ("max" | "maxsi", None) => ints(IntOp::MaxS),
            ("min" | "minsi", None) => ints(IntOp::MinS),
            ("maxui", None) => ints(IntOp::MaxU),
            ("minui", None) => ints(IntOp::MinU),
            _ => Err(Stop::unsupported(format_args!("the reduction {kind}"))),
        }
    };
    let (count, step) = (source.dims[dim], source.dims[dim + 1..].iter().product::<usize>());
    let skipped =
        usize::try_from(op.int("start_sublane").unwrap_or(0)).ok().filter(|&start| start < count).verified()?;
    let taken = op.int("num_sublanes").map_or(Some(count), |taken| usize::try_from(taken).ok()).verified()?;
    ensure(taken > 0 && (dim == 0 || op.attr("num_sublanes").is_none()))?;
    let mut result = source.clone();
    for block in result.lanes.chunks_mut(count * step) {
        for first in 0..step {
            let terms: Vec<Lane> = block.iter().skip(first).step_by(step).skip(skipped).take(taken).copied().collect();
            let total = reduce(&terms)?;
            block.iter_mut().skip(first).step_by(step).for_each(|lane| *lane = total);
        }
    }
    Ok(result)
}

/// The factors that one operand brings to one element of a matmul.
struct Factors {
    values: Vec<f64>,
    /// How far each may be from its value when it is multiplied.
    errors: Vec<f64>,
    state: State,
}

/// How far a bounded float may be from its bits.
fn radius(format: Float, lane: Lane) -> f64 {
    let (value, bounds) = (format.decode(lane.bits), lane.interval(format));
    if bounds.is_finite() { (bounds.high - value).max(value - bounds.low) } else { f64::INFINITY }
}

/// A factor and its error. The matrix unit rounds its operands to bf16 unless told otherwise, so a float is exact here
/// only if it is a whole number that bf16 holds.
fn number(lane: Lane, ty: &Type, state: &mut State) -> (f64, f64) {
    *state = lane.state.max(*state);
    let Some(format) = ty.float() else { return (signed(lane.bits, ty.width().unwrap_or(32)) as f64, 0.0) };
    let (value, radius) = (format.decode(lane.bits), radius(format, lane));
    if radius == 0.0 && value.fract() == 0.0 && value.abs() <= 256.0 {
        return (value, 0.0);
    }
    *state = State::Bounded.max(*state);
    (value, radius + (value.abs() + radius) * epsilon(Float::BF16) + least_normal(Float::BF16))
}

pub(super) fn matmul(m: &mut Machine<'_>, op: &Op, args: &[&Array]) -> Result<Array> {
    let (&[lhs, rhs, acc], dot) = (args, DotDims::of(op).verified()?) else { return None.verified() };
    let types = [op.ty("lhs").verified()?, op.ty("rhs").verified()?];
    let ty = op.ty("result").verified()?;
    ensure(dot.fits(types[0].dims().verified()?, types[1].dims().verified()?))?;
    ensure(types.iter().all(|operand| operand.float().is_some() == ty.float().is_some() && width(operand).is_ok()))?;
    let unsigned = |dims: &[i64]| dims.iter().map(|&dim| dim as usize).collect::<Vec<_>>();
    // Mosaic takes only this order for the result: the batch, then what is free on the left, then on the right.
    let kept = [0, 1].map(|side| unsigned(&[&dot.batch[side][..], &dot.free[side]].concat()));
    let order = kept[0].iter().map(|&dim| (0, dim)).chain(unsigned(&dot.free[1]).into_iter().map(|dim| (1, dim)));
    let order: Vec<(usize, usize)> = order.collect();
    ensure(order.iter().flat_map(|&(side, dim)| [side as i64, dim as i64]).eq(dot.order.iter().copied()))?;
    ensure(order.iter().map(|&(side, dim)| [lhs, rhs][side].dims[dim]).eq(resolve_dims(ty, &[])?))?;
    let lines = |side: usize, operand: &Array| {
        let (summed, mut lines) = (unsigned(&dot.contracting[side]), Vec::new());
        lines.resize_with(size(&operand.dims, &kept[side]) as usize, || Factors {
            values: vec![0.0; size(&operand.dims, &summed) as usize],
            errors: vec![0.0; size(&operand.dims, &summed) as usize],
            state: State::Exact,
        });
        for_each_index(&operand.dims, |index| {
            let line = &mut lines[collapse(index, &operand.dims, &kept[side])];
            let at = collapse(index, &operand.dims, &summed);
            (line.values[at], line.errors[at]) = number(operand.get(index)?, types[side], &mut line.state);
            Ok(())
        })?;
        Ok(lines)
    };
    let (rows, columns): (Vec<Factors>, Vec<Factors>) = (lines(0, lhs)?, lines(1, rhs)?);
    m.spend(acc.lanes.len().saturating_mul(rows.first().map_or(0, |row| row.values.len())) / 16)?;
    let batches = size(&lhs.dims, &unsigned(&dot.batch[0])) as usize;
    let (height, breadth) = (rows.len() / batches, columns.len() / batches);
    let element = |(i, &start): (usize, &Lane)| {
        product(&rows[i / breadth], &columns[i / breadth / height * breadth + i % breadth], start, ty.float())
    };
    Ok(Array { dims: acc.dims.clone(), lanes: acc.lanes.iter().enumerate().map(element).collect() })
}

fn product(row: &Factors, column: &Factors, start: Lane, format: Option<Float>) -> Lane {
    let state = row.state.max(column.state).max(start.state);
    if state >= State::Uninitialised {
        return Lane::UNINITIALISED;
    }
    let first = format.map_or(signed(start.bits, 32) as f64, |format| format.decode(start.bits));
    let (mut sum, mut reach) = (first, first.abs());
    for (a, b) in row.values.iter().zip(&column.values) {
        sum += a * b;
        reach += (a * b).abs();
    }
    let Some(format) = format else {
        return if reach < f64::from(i32::MAX) { Lane::int(sum as i128, 32) } else { Lane::UNKNOWN }.at_most(state);
    };
    let result = Lane::exact(format.encode(sum));
    if state == State::Exact && first.fract() == 0.0 && reach < f64::from(1 << 24) {
        // The sign of a zero that starts from -0 depends on the padding.
        return if first.is_sign_negative() { float::either_zero(format, result) } else { result };
    }
    let factors = row.values.iter().zip(&row.errors).zip(column.values.iter().zip(&column.errors));
    let carried: f64 = factors.map(|((a, da), (b, db))| a.abs() * db + da * (b.abs() + db)).sum();
    let (carried, count) = (carried + radius(format, start), row.values.len() as f64 + 1.0);
    let error = carried + libm::expm1(count * epsilon(format)) * (reach + carried) + count * least_normal(format);
    if state <= State::Bounded && reach + error < greatest(format) {
        result.or_within(format, Interval::point(sum).widened(0.0, error))
    } else {
        result.at_most(state.max(State::Inexact))
    }
}
