//! Registers: 8 sublanes of 128 lanes of 32-bit words. Narrow elements are packed into the words, lowest bits first,
//! and row `r` of a packed register is sub-element `r % packing` of sublane `r / packing`. Masks have the same shapes.
//!
//! Garbage is an uninitialised lane. Lowered code rightly shifts and masks words that are only partly garbage, and a
//! lane has one state, so there the garbage becomes noise: definite bits that are wrong wherever they reach a result.

use plumbline_ir::dialects::tpu::kernel::{LANES, SUBLANES};
use plumbline_ir::int::mask;
use plumbline_ir::{Attr, Op, Rounding, Type};

use super::{ensure, int, width};
use crate::datum::resolve_dims;
use crate::scalar::{float, int::resize};
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, State};

/// How many elements of this type a word holds.
pub(super) fn packing(ty: &Type) -> Result<usize> {
    Some(width(ty)?).filter(|width| matches!(width, 4 | 8 | 16 | 32)).map(|width| 32 / width as usize).verified()
}

/// The packing of a register or mask of this shape.
pub(super) fn packing_of(dims: &[usize]) -> Result<usize> {
    match dims {
        [SUBLANES, LANES] => Ok(1),
        [SUBLANES, LANES, packing @ (1 | 2 | 4 | 8)] => Ok(*packing),
        _ => Err(Stop::unsupported("a register of this shape")),
    }
}

/// Each byte has a high bit set, so that noise is far from zero as any type and changes a sum that it leaks into.
fn noise(seed: usize) -> u128 {
    u128::from((seed as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32 | 0x4040_4040)
}

fn is_garbage(lane: Lane) -> bool {
    lane.state >= State::Uninitialised
}

pub(super) fn part(word: Lane, position: usize, packing: usize) -> Lane {
    let width = 32 / packing;
    if packing == 1 { word } else { Lane::new(word.bits >> (position * width) & mask(width as u32), word.state) }
}

/// The word made of these parts. The bits of a part that is not exact are one possible value, and are taken for it.
pub(super) fn join(packing: usize, seed: usize, parts: impl Fn(usize) -> Lane) -> Lane {
    if packing == 1 {
        return parts(0);
    }
    let (mut bits, mut garbage) = (0, true);
    for position in 0..packing {
        let lane = parts(position);
        garbage &= is_garbage(lane);
        let lane = if is_garbage(lane) { part(Lane::exact(noise(seed)), position, packing) } else { lane };
        bits |= lane.bits << (position * 32 / packing);
    }
    Lane::new(bits, if garbage { State::Uninitialised } else { State::Exact })
}

fn at(register: &Array, packing: usize, row: usize, lane: usize) -> Lane {
    register.lanes[(row / packing * LANES + lane) * packing + row % packing]
}

/// A register, from the element in each row and lane.
fn from_rows(dims: &[usize], mut element: impl FnMut(usize, usize) -> Result<Lane>) -> Result<Array> {
    let packing = packing_of(dims)?;
    let lane = |i: usize| element(i / packing / LANES * packing + i % packing, i / packing % LANES);
    Ok(Array { dims: dims.to_vec(), lanes: (0..SUBLANES * LANES * packing).map(lane).collect::<Result<_>>()? })
}

/// The one packing that all these registers have.
fn common_packing(registers: &[&Array]) -> Result<usize> {
    let first = registers.first().verified()?;
    ensure(registers.iter().all(|register| register.dims == first.dims))?;
    packing_of(&first.dims)
}

pub(super) fn bitcast(source: &Array, from: &Type, to: &Type) -> Result<Array> {
    let (dims, from, to) = (resolve_dims(to, &[])?, packing(from)?, packing(to)?);
    ensure(packing_of(&source.dims)? == from && packing_of(&dims)? == to)?;
    let settled = |i: usize, lane: Lane| match lane.state {
        // What is left of garbage after a shift or a mask. Its bits were computed from the noise below.
        State::Unknown | State::Unspecified => Lane::exact(lane.bits),
        State::Uninitialised | State::Poison => Lane::new(noise(i) & mask(32 / to as u32), State::Uninitialised),
        // Bounds mean nothing in another type.
        _ => lane.at_most(lane.state),
    };
    let mut lanes = Vec::with_capacity(SUBLANES * LANES * to);
    for (i, parts) in source.lanes.chunks(from).enumerate() {
        let word = join(from, i, |position| parts[position]);
        let element = |position| if from == to { parts[position] } else { part(word, position, to) };
        lanes.extend((0..to).map(|position| settled(i, element(position))));
    }
    Ok(Array { dims, lanes })
}

/// True from the first half of `bounds` up to the second, in sublanes and lanes.
pub(super) fn box_mask(bounds: &[i64], dims: &[usize]) -> Result<Array> {
    let &[top, left, bottom, right] = bounds else { return None.verified() };
    let packing = packing_of(dims)?;
    let inside = |sublane: usize, lane: usize| {
        (top..bottom).contains(&(sublane as i64)) && (left..right).contains(&(lane as i64))
    };
    from_rows(dims, |row, lane| Ok(Lane::bool(inside(row / packing, lane))))
}

pub(super) fn row_mask(op: &Op, dims: &[usize]) -> Result<Array> {
    let (from, to, packing) = (int(op, "from")?, int(op, "to")?, packing_of(dims)? as i64);
    ensure(op.int("num_subelems").is_none_or(|count| count == packing))?;
    let inside = |row: i64| if from <= to { (from..to).contains(&row) } else { !(to..from).contains(&row) };
    from_rows(dims, |row, _| Ok(Lane::bool(inside(row as i64))))
}

/// A coarser mask covers all sub-elements. A finer one must agree with itself.
pub(super) fn cast_mask(source: &Array, dims: &[usize]) -> Result<Array> {
    let (from, to) = (packing_of(&source.dims)?, packing_of(dims)?);
    from_rows(dims, |row, lane| {
        let first = row * from / to;
        let agree =
            (first..(row + 1) * from / to).all(|other| at(source, from, other, lane) == at(source, from, first, lane));
        Ok(if agree { at(source, from, first, lane) } else { Lane::UNINITIALISED })
    })
}

/// Converts an element as packing and unpacking do.
fn conversion(op: &Op) -> Result<impl Fn(Lane) -> Lane> {
    let (from, to) = (&op.operands.first().verified()?.ty, op.ty("result").verified()?);
    let (widths, signed) = ((width(from)?, width(to)?), !op.is_set("unsigned_integers"));
    let formats = (from.float(), to.float());
    ensure(formats.0.is_some() == formats.1.is_some() || formats.0.is_none() && widths.0 < widths.1)?;
    let extends = op.attr("integer_extended").is_none_or(|extends| *extends == Attr::bool(true));
    Ok(move |lane: Lane| match formats {
        _ if is_garbage(lane) => Lane::UNINITIALISED,
        (Some(from), Some(to)) => float::convert(lane, from, to, Rounding::NearestEven),
        (None, Some(to)) => float::from_int(lane, widths.0, signed, to),
        _ if extends => resize(lane, widths.0, widths.1, signed),
        _ => Lane::new((noise(lane.bits as usize) << widths.0 | lane.bits) & mask(widths.1), lane.state),
    })
}

fn is_interleaved(op: &Op) -> bool {
    op.keyword("pack_format") == Some("interleaved")
}

/// Compressed packing puts the rows of the sources one after another, and interleaved packing takes them in turn.
pub(super) fn pack(op: &Op, sources: &[&Array], dims: &[usize]) -> Result<Array> {
    let (from, to, convert) = (common_packing(sources)?, packing_of(dims)?, conversion(op)?);
    let positions = op.ints("positions").unwrap_or_else(|| (0..sources.len() as i64).collect());
    let (count, rows, interleaved) = (to / from, SUBLANES * from, is_interleaved(op));
    ensure(count > 1 && positions.len() == sources.len() && positions.iter().all(|at| (0..count as i64).contains(at)))?;
    from_rows(dims, |row, lane| {
        let (wanted, row) = if interleaved { (row % count, row / count) } else { (row / rows, row % rows) };
        let source = positions.iter().position(|&position| position == wanted as i64);
        Ok(source.map_or(Lane::UNINITIALISED, |source| convert(at(sources[source], from, row, lane))))
    })
}

pub(super) fn unpack(op: &Op, source: &Array, dims: &[usize]) -> Result<Array> {
    let (from, to, convert) = (packing_of(&source.dims)?, packing_of(dims)?, conversion(op)?);
    let (count, interleaved) = (from / to, is_interleaved(op));
    let index = usize::try_from(int(op, "index")?).ok().filter(|&index| count > 1 && index < count).verified()?;
    from_rows(dims, |row, lane| {
        Ok(convert(at(source, from, if interleaved { row * count + index } else { index * SUBLANES * to + row }, lane)))
    })
}

pub(super) fn shuffle(op: &Op, sources: &[&Array]) -> Result<Array> {
    let (packing, pattern) = (common_packing(sources)?, op.ints("pattern").verified()?);
    from_rows(&sources[0].dims, |row, lane| {
        let sublane = pattern.get(row / packing).and_then(|&sublane| usize::try_from(sublane).ok()).verified()?;
        Ok(at(sources.get(sublane / SUBLANES).verified()?, packing, sublane % SUBLANES * packing + row % packing, lane))
    })
}

/// Row `r` is filled with lane `first + r` of the source, whose rows are meant to be equal.
pub(super) fn broadcast_in_sublanes(source: &Array, first: i64) -> Result<Array> {
    let packing = packing_of(&source.dims)?;
    from_rows(&source.dims, |row, _| {
        let lane = usize::try_from(first + row as i64).ok().filter(|&lane| lane < LANES);
        Ok(lane.map_or(Lane::UNINITIALISED, |lane| at(source, packing, row, lane)))
    })
}

/// How a matrix is cut into whole registers, in row-major order.
struct Tiles {
    packing: usize,
    rows: usize,
    across: usize,
}

impl Tiles {
    fn of(op: &Op, dims: &[usize], packing: usize, count: usize) -> Result<Tiles> {
        let (rows, &[height, columns]) = (SUBLANES * packing, dims) else { return None.verified() };
        let layouts = ["in_layout", "out_layout"].into_iter().filter_map(|name| op.attr(name));
        let native =
            |layout: &Attr| layout.to_string().replace('*', "0").contains(&format!("{{0,0}},({rows},{LANES})\""));
        if !layouts.into_iter().all(native) || count != height.div_ceil(rows) * columns.div_ceil(LANES) {
            return Err(Stop::unsupported("a vector that is not cut into whole registers"));
        }
        Ok(Tiles { packing, rows, across: columns.div_ceil(LANES) })
    }
}

pub(super) fn roll(op: &Op, sources: &[&Array], dims: &[usize]) -> Result<Array> {
    let Tiles { packing, rows, across } = Tiles::of(op, dims, common_packing(sources)?, sources.len())?;
    Array::from_fn(dims, |index| {
        Ok(at(sources[index[0] / rows * across + index[1] / LANES], packing, index[0] % rows, index[1] % LANES))
    })
}

pub(super) fn unroll(op: &Op, source: &Array) -> Result<Vec<Datum>> {
    let dims = resolve_dims(op.ty("results").verified()?, &[])?;
    let Tiles { rows, across, .. } = Tiles::of(op, &source.dims, packing_of(&dims)?, op.results.len())?;
    let register = |i: usize| {
        let element = |row, lane| source.get(&[i / across * rows + row, i % across * LANES + lane]);
        from_rows(&dims, |row, lane| Ok(element(row, lane).unwrap_or(Lane::UNINITIALISED))).map(Datum::from)
    };
    (0..op.results.len()).map(register).collect()
}
