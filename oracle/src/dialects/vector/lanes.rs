//! The ops that only move lanes. Each gives the lanes of its result in row-major order.

use plumbline_ir::Op;
use plumbline_ir::int::mask;

use crate::datum::lane_count;
use crate::dialects::arith::width;
use crate::scalar::float;
use crate::stop::{Result, Verified};
use crate::{Array, Datum, Lane};

pub(super) fn row_major(dims: &[usize]) -> Vec<i64> {
    (0..dims.len()).map(|dim| dims[dim + 1..].iter().product::<usize>() as i64).collect()
}

/// `start` plus each index into `dims` times `strides`, in row-major order. One that is negative wraps, and so is
/// beyond any buffer.
pub(super) fn positions(start: usize, dims: &[usize], strides: &[i64]) -> Result<Vec<usize>> {
    lane_count(dims)?;
    let mut all = vec![start];
    for (&dim, &stride) in dims.iter().zip(strides) {
        let mut next = Vec::with_capacity(all.len() * dim);
        for base in all {
            next.extend((0..dim).map(|i| base.wrapping_add(i.wrapping_mul(stride as usize))));
        }
        all = next;
    }
    Ok(all)
}

pub(super) fn pick(lanes: &[Lane], positions: Vec<usize>) -> Result<Vec<Lane>> {
    positions.into_iter().map(|position| lanes.get(position).copied()).collect::<Option<_>>().verified()
}

/// The positions of a block of shape `part`, laid over the trailing dimensions of `whole` at `offsets`.
pub(super) fn window(whole: &[usize], offsets: &[i64], part: &[usize]) -> Result<Vec<usize>> {
    let strides = row_major(whole);
    let start: i64 = offsets.iter().zip(&strides).map(|(offset, stride)| offset * stride).sum();
    positions(start as usize, part, &strides[whole.len().checked_sub(part.len()).verified()?..])
}

pub(super) fn broadcast(source: &Datum, to: &[usize]) -> Result<Vec<Lane>> {
    let mut strides = vec![0; to.len().checked_sub(source.dims().len()).verified()?];
    let own = row_major(source.dims()).into_iter().zip(source.dims());
    strides.extend(own.map(|(stride, &dim)| if dim == 1 { 0 } else { stride }));
    pick(source.lanes(), positions(0, to, &strides)?)
}

pub(super) fn transpose(source: &Datum, permutation: &[i64], to: &[usize]) -> Result<Vec<Lane>> {
    let strides = row_major(source.dims());
    let permuted: Option<Vec<i64>> = permutation.iter().map(|&dim| strides.get(dim as usize).copied()).collect();
    pick(source.lanes(), positions(0, to, &permuted.verified()?)?)
}

/// How many lanes a position selects, and where they start if it is in bounds.
fn part(dims: &[usize], position: &[i64]) -> Result<(usize, Option<usize>)> {
    let length: usize = dims.get(position.len()..).verified()?.iter().product();
    let step = |row: usize, (&i, &dim): (&i64, &usize)| Some(row * dim + usize::try_from(i).ok().filter(|&i| i < dim)?);
    Ok((length, position.iter().zip(dims).try_fold(0, step).map(|row| row * length)))
}

pub(super) fn extract(source: &Datum, position: &[i64]) -> Result<Vec<Lane>> {
    Ok(match part(source.dims(), position)? {
        (length, Some(start)) => source.lanes().get(start..start + length).verified()?.to_vec(),
        (length, None) => vec![Lane::POISON; length],
    })
}

pub(super) fn insert(value: &Datum, dest: &Datum, position: &[i64]) -> Result<Vec<Lane>> {
    let mut lanes = dest.lanes().to_vec();
    match part(dest.dims(), position)?.1 {
        Some(start) => lanes.get_mut(start..start + value.lanes().len()).verified()?.copy_from_slice(value.lanes()),
        None => lanes.fill(Lane::POISON),
    }
    Ok(lanes)
}

pub(super) fn shuffle(first: &Datum, second: &Datum, rows: &[i64], to: &[usize]) -> Result<Vec<Lane>> {
    let length = lane_count(to)?.checked_div(rows.len()).verified()?;
    let both = [first.lanes(), second.lanes()].concat();
    let mut lanes = Vec::with_capacity(rows.len() * length);
    for &row in rows {
        match usize::try_from(row) {
            Ok(row) => lanes.extend(both.get(row * length..(row + 1) * length).verified()?),
            Err(_) => lanes.resize(lanes.len() + length, Lane::POISON),
        }
    }
    Ok(lanes)
}

/// Earlier lanes are the less significant bits, as on every target that runs here.
pub(super) fn bitcast(op: &Op, source: &[Lane], to_dims: &[usize]) -> Result<Vec<Lane>> {
    let (from, to) = (width(&op.operands)? as usize, width(&op.results)? as usize);
    let formats = (op.operands[0].ty.float(), op.results[0].ty.float());
    let lane = |position: usize| {
        let (start, mut lane) = (position * to, Lane::exact(0));
        for at in start / from..(start + to).div_ceil(from) {
            let part = float::bitcast(*source.get(at).verified()?, formats.0, formats.1);
            let bits =
                if at * from >= start { part.bits << (at * from - start) } else { part.bits >> (start - at * from) };
            lane = Lane::new(lane.bits | bits & mask(to as u32), lane.state.max(part.state));
        }
        Ok(lane)
    };
    (0..lane_count(to_dims)?).map(lane).collect()
}

/// A mask that is set where every index is below its bound.
pub(super) fn leading_corner(bounds: &[i64], dims: &[usize]) -> Result<Vec<Lane>> {
    let inside = |index: &[usize]| index.iter().chain(&[0]).zip(bounds).all(|(&i, &bound)| (i as i64) < bound);
    Ok(Array::from_fn(dims, |index| Ok(Lane::bool(inside(index))))?.lanes)
}
