//! The instructions that move data between the lanes of a wave.

use plumbline_ir::Op;

use super::WAVE;
use crate::simulator::threads::{Threads, Value};
use crate::simulator::word::{Column, Word, mask, width};
use crate::stop::{Result, Stop, Verified};

/// The lanes that data-parallel primitives move within.
const ROW: usize = 16;

/// What a lane of the wave of `thread` holds, if it runs.
fn held(t: &Threads<'_, '_>, values: &Column, thread: usize, lane: usize) -> Option<Word> {
    let source = t.warp_of(thread).start + lane % WAVE;
    t.active[source].then(|| values.at(source))
}

/// `readlane`, or without a lane `readfirstlane`.
pub(super) fn read_lane(t: &Threads<'_, '_>, args: &[Value]) -> Result<Vec<Column>> {
    let (values, lane) = args.split_first().verified()?;
    let element = |values: &Column| {
        t.each(|thread| {
            let first = t.warp_of(thread).find(|&other| t.active[other]).unwrap_or(thread);
            let Some(lane) = lane.first().and_then(|lane| lane.first()) else { return Ok(values.at(first)) };
            held(t, values, thread, lane.at(first).decided("an index")? as usize)
                .ok_or(Stop::Unclear("a lane that does not run is read"))
        })
    };
    values.iter().map(element).collect()
}

pub(super) fn ballot(t: &Threads<'_, '_>, predicate: &Column) -> Column {
    (0..t.launch.warps).flat_map(|wave| [t.ballot(wave * WAVE, predicate); WAVE]).collect()
}

/// `mbcnt`: adds the bits of half a mask that stand for lower lanes.
pub(super) fn count_below(t: &Threads<'_, '_>, first: usize, [masks, base]: [&Column; 2]) -> Result<Column> {
    t.each(|thread| {
        let below = masks.at(thread).field(0, t.lane_of(thread).saturating_sub(first).min(32) as u32);
        let sum = base.at(thread).bits.wrapping_add(below.bits.count_ones().into()) & mask(32);
        Ok(Word::exact(sum).given(below, 32).given(base.at(thread), 32))
    })
}

/// `ds_bpermute`. A lane is named by four times its number, and one that does not run gives zero.
pub(super) fn pull(t: &Threads<'_, '_>, [addresses, values]: [&Column; 2]) -> Result<Column> {
    t.each(|thread| {
        let lane = addresses.at(thread).field(2, 6);
        Ok(held(t, values, thread, lane.bits as usize).unwrap_or_default().given(lane, 32))
    })
}

/// `ds_permute`. A lane gets the value of the highest one that names it, or else zero.
pub(super) fn push(t: &Threads<'_, '_>, [addresses, values]: [&Column; 2]) -> Result<Column> {
    let mut words = vec![Word::exact(0); t.active.len()];
    for thread in (0..t.active.len()).filter(|&thread| t.active[thread]) {
        let lane = addresses.at(thread).field(2, 6).decided("an index")?;
        words[t.warp_of(thread).start + lane as usize] = values.at(thread);
    }
    Ok(words.into_iter().collect())
}

/// Each two bits of `pattern` say where one lane of four reads.
fn within_quad(lane: usize, pattern: usize) -> usize {
    lane & !3 | pattern >> (lane % 4 * 2) & 3
}

pub(super) fn swizzle(t: &Threads<'_, '_>, [values, pattern]: [&Column; 2]) -> Result<Column> {
    let pattern = pattern.constant().verified()? as usize;
    t.each(|thread| {
        let lane = t.lane_of(thread);
        let source = match pattern {
            0..0x8000 => lane & 32 | ((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31,
            0x8000..0x8100 => within_quad(lane, pattern),
            _ => return Err(Stop::unsupported("this mode of ds_swizzle")),
        };
        Ok(held(t, values, thread, source).unwrap_or_default())
    })
}

enum Source {
    Lane(usize),
    OutOfRange,
    /// The manual does not make clear what a broadcast gives the rows that it does not reach.
    Unclear,
}

fn dpp_source(control: usize, lane: usize) -> Result<Source> {
    let (row, within, by) = (lane - lane % ROW, lane % ROW, control % ROW);
    let shifted = |source: Option<usize>| source.map_or(Source::OutOfRange, Source::Lane);
    Ok(match control {
        0..=0xff => Source::Lane(within_quad(lane, control)),
        0x101..=0x10f => shifted((within + by < ROW).then_some(lane + by)),
        0x111..=0x11f => shifted(within.checked_sub(by).map(|within| row + within)),
        0x121..=0x12f => Source::Lane(row + (within + ROW - by) % ROW),
        0x130 => shifted((lane + 1 < WAVE).then_some(lane + 1)),
        0x134 => Source::Lane((lane + 1) % WAVE),
        0x138 => shifted(lane.checked_sub(1)),
        0x13c => Source::Lane((lane + WAVE - 1) % WAVE),
        0x140 => Source::Lane(lane ^ 15),
        0x141 => Source::Lane(lane ^ 7),
        0x142 if row > 0 => Source::Lane(row - 1),
        0x143 if lane >= 32 => Source::Lane(31),
        0x142 | 0x143 => Source::Unclear,
        0x150..=0x15f => Source::Lane(row + by),
        _ => return Err(Stop::unsupported(format_args!("the DPP control {control:#x}"))),
    })
}

/// A lane keeps `old` if its row or its bank of four is masked off. So it does if it has no source, unless
/// `boundCtrl` asks for zero.
pub(super) fn update_dpp(t: &Threads<'_, '_>, op: &Op, [old, values]: [&Column; 2]) -> Result<Column> {
    let number = |name| op.int(name).map(|number| number as usize).verified();
    let (control, rows, banks, zeroes) =
        (number("dppCtrl")?, number("rowMask")?, number("bankMask")?, number("boundCtrl")?);
    let width = width(&op.operands[1].ty)?;
    t.each(|thread| {
        let lane = t.lane_of(thread);
        if rows >> (lane / ROW) & banks >> (lane % ROW / 4) & 1 == 0 {
            return Ok(old.at(thread));
        }
        let moved = match dpp_source(control, lane)? {
            Source::Lane(source) => held(t, values, thread, source),
            Source::OutOfRange => None,
            Source::Unclear => Some(Word::UNKNOWN.field(0, width)),
        };
        Ok(moved.unwrap_or(if zeroes != 0 { Word::exact(0) } else { old.at(thread) }))
    })
}
