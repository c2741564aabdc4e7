//! NVIDIA's warp-level instructions, as the `nvvm` dialect and inline PTX ask for them. The PTX manual defines them.

use plumbline_ir::Op;

use super::access::{Access, MISALIGNED};
use super::integers;
use super::memory::Space;
use super::threads::{Threads, Value, keyword, scalars, understands};
use super::word::{Column, Word, regrouped, width};
use crate::scalar::int::IntOp;
use crate::stop::{Result, Stop, Verified, ensure};

pub(super) const WARP: usize = 32;

pub(super) fn eval(t: &mut Threads<'_, '_>, name: &str, op: &Op, args: &[Value]) -> Result<Vec<Column>> {
    let (nothing, kind) = (|()| Vec::new(), || keyword(op, "kind").verified());
    let result = match name {
        "barrier0" | "barrier" => {
            understands(op, &["aligned"])?;
            return ensure(args.is_empty()).and_then(|()| t.barrier()).map(nothing);
        }
        // The lanes of a warp are in step, each write is seen at once, and so is each product.
        "bar.warp.sync" | "fence.proxy" | "wgmma.fence.aligned" | "wgmma.commit.group.sync.aligned" => {
            return Ok(Vec::new());
        }
        "cp.async.commit.group" => return t.commit_copies().map(nothing),
        "cp.async.wait.group" => return t.wait_for_copies(op.int("n").verified()? as usize).map(nothing),
        "shfl.sync" => {
            understands(op, &["kind"])?;
            shuffle(t, kind()?, scalars(args)?)?
        }
        "redux.sync" => {
            understands(op, &["kind", "abs", "nan"])?;
            reduce(t, kind()?, scalars(args)?)?
        }
        "vote.ballot.sync" => vote(t, "ballot", scalars(args)?)?,
        "vote.sync" => vote(t, kind()?, scalars(args)?)?,
        "prmt" if keyword(op, "mode") == Some("default") => Column::zip(scalars(args)?, integers::permute),
        "ldmatrix" => {
            let count = op.int("num").verified()? as usize;
            return load_matrices(t, scalars::<1>(args)?[0], count, is_transposed(op)?);
        }
        "stmatrix" => {
            let (address, registers) = args.split_first().verified()?;
            ensure(op.operands[1..].iter().all(|register| width(&register.ty) == Ok(32)))?;
            return store_matrices(t, address.first().verified()?, &registers.concat(), is_transposed(op)?)
                .map(nothing);
        }
        _ => {
            let register = name.strip_prefix("read.ptx.sreg.").and_then(|name| special_register(t, name));
            register.ok_or_else(|| Stop::unsupported(op.name()))?
        }
    };
    Ok(vec![result])
}

/// A block has one dimension, and is a cluster of its own.
pub(super) fn special_register(t: &Threads<'_, '_>, name: &str) -> Option<Column> {
    let (register, axis) = name.split_once('.').unwrap_or((name, "x"));
    let axis = ["x", "y", "z"].iter().position(|&other| other == axis)?;
    Some(match (register, axis) {
        ("tid", 0) => t.numbered(|thread| thread),
        ("laneid", 0) => t.numbered(|thread| thread % WARP),
        ("ntid", 0) => Column::exact(t.active.len() as u64),
        ("tid", _) | ("cluster_ctarank", 0) => Column::exact(0),
        ("ntid", _) => Column::exact(1),
        ("ctaid" | "clusterid", _) => Column::exact(t.position[axis] as u64),
        ("nctaid" | "nclusterid", _) => Column::exact(t.launch.grid[axis] as u64),
        _ => return None,
    })
}

/// The threads that the member mask of `thread` names. It must be one of them, and all must run.
fn members(t: &Threads<'_, '_>, masks: &Column, thread: usize) -> Result<u64> {
    let mask = masks.at(thread).decided("a mask")?;
    let all_run = t.converged || t.warp_of(thread).all(|other| t.active[other] || !is_member(mask, other));
    if all_run && is_member(mask, thread) {
        Ok(mask)
    } else {
        Err(Stop::Unclear("only some of the threads that share an op run it"))
    }
}

fn is_member(mask: u64, thread: usize) -> bool {
    mask >> (thread % WARP) & 1 == 1
}

fn shuffle(t: &Threads<'_, '_>, kind: &str, [masks, values, offsets, limits]: [&Column; 4]) -> Result<Column> {
    t.each(|thread| {
        let (mask, offset, limit) = (members(t, masks, thread)?, offsets.at(thread).field(0, 5), limits.at(thread));
        let (lane, by) = ((thread % WARP) as i64, offset.bits as i64);
        // The high bits of a lane that `segment` names stay, and the others may go as far as `clamp`.
        let (clamp, segment) = (limit.field(0, 5).bits as i64, limit.field(8, 5).bits as i64);
        let end = lane & segment | clamp & !segment;
        let source = match kind {
            "up" => lane - by,
            "down" => lane + by,
            "bfly" => lane ^ by,
            "idx" => lane & segment | by & !segment,
            _ => return None.verified(),
        };
        let is_in_range = if kind == "up" { source >= end } else { source <= end };
        let source = if is_in_range { t.warp_of(thread).start + source as usize } else { thread };
        let word = if is_member(mask, source) && t.active[source] { values.at(source) } else { Word::GARBAGE };
        Ok(word.field(0, 32).given(offset, 32).given(limit, 32))
    })
}

/// Gives each thread what `result` makes of its group. That is computed once for neighbours with one mask.
fn for_groups(t: &Threads<'_, '_>, masks: &Column, result: impl Fn(usize, u64) -> Result<Word>) -> Result<Column> {
    let mut last = None;
    t.each(|thread| {
        let group = (thread / WARP, members(t, masks, thread)?);
        let word = match last {
            Some((same, word)) if same == group => word,
            _ => result(thread, group.1)?,
        };
        last = Some((group, word));
        Ok(word)
    })
}

fn reduce(t: &Threads<'_, '_>, kind: &str, [values, masks]: [&Column; 2]) -> Result<Column> {
    let operator = match kind {
        "add" => IntOp::Add,
        "and" => IntOp::And,
        "or" => IntOp::Or,
        "xor" => IntOp::Xor,
        "max" => IntOp::MaxS,
        "min" => IntOp::MinS,
        "umax" => IntOp::MaxU,
        "umin" => IntOp::MinU,
        _ => return Err(Stop::unsupported(format_args!("nvvm.redux.sync {kind}"))),
    };
    for_groups(t, masks, |thread, mask| {
        let group = t.warp_of(thread).filter(|&other| is_member(mask, other) && t.active[other]);
        let combine = |total, word| integers::apply(operator, Default::default(), 32, total, word);
        group.map(|other| values.at(other)).reduce(combine).verified()
    })
}

fn vote(t: &Threads<'_, '_>, kind: &str, [masks, predicates]: [&Column; 2]) -> Result<Column> {
    for_groups(t, masks, |thread, mask| {
        let votes = t.ballot(thread, predicates).moved(|bits| bits & mask);
        match kind {
            "ballot" => Ok(votes),
            "any" => Ok(Word::exact((votes.bits != 0).into()).given(votes, 1)),
            "all" => Ok(Word::exact((votes.bits == mask).into()).given(votes, 1)),
            _ => Err(Stop::unsupported(format_args!("nvvm.vote.sync {kind}"))),
        }
    })
}

/// Only the 8 by 8 matrices of 16-bit elements are understood.
fn is_transposed(op: &Op) -> Result<bool> {
    understands(op, &["eltType", "layout", "num", "shape"])?;
    let shape = op.attr("shape").map(|shape| shape.body());
    ensure(matches!(keyword(op, "eltType"), None | Some("b16")) && matches!(shape, None | Some(Some("m = 8, n = 8"))))?;
    Ok(keyword(op, "layout").verified()? == "col")
}

/// The address of each 16-bit half of each register. Each eight lanes give the rows of one matrix, and a thread holds
/// two neighbours in a row, or in a column if the matrix is transposed.
fn matrix_elements(t: &Threads<'_, '_>, rows: &Column, count: usize, is_transposed: bool) -> Result<Vec<Column>> {
    ensure(matches!(count, 1 | 2 | 4))?;
    t.ensure_groups_of(WARP)?;
    let element = |at: usize| {
        t.each(|thread| {
            let (major, minor) = (thread % WARP / 4, thread % 4 * 2 + at % 2);
            let (row, column) = if is_transposed { (minor, major) } else { (major, minor) };
            let start = rows.at(t.warp_of(thread).start + at / 2 * 8 + row).field(0, 32).decided("an address")?;
            if !start.is_multiple_of(16) {
                return Err(MISALIGNED);
            }
            Ok(Word::exact(start + 2 * column as u64))
        })
    };
    (0..2 * count).map(element).collect()
}

fn half_at(address: &Column) -> Access<'_> {
    Access { space: Space::Shared, address, width: 16, alignment: 2 }
}

pub(super) fn load_matrices(
    t: &mut Threads<'_, '_>,
    rows: &Column,
    count: usize,
    is_transposed: bool,
) -> Result<Vec<Column>> {
    let mut halves = Vec::new();
    for address in matrix_elements(t, rows, count, is_transposed)? {
        halves.extend(t.load(half_at(&address), 1)?);
    }
    regrouped(&halves, 16, 32)
}

pub(super) fn store_matrices(
    t: &mut Threads<'_, '_>,
    rows: &Column,
    registers: &[Column],
    is_transposed: bool,
) -> Result<()> {
    let addresses = matrix_elements(t, rows, registers.len(), is_transposed)?;
    addresses
        .iter()
        .zip(regrouped(registers, 32, 16)?)
        .try_for_each(|(address, half)| t.store(half_at(address), &[half]))
}
