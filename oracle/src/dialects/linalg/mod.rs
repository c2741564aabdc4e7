//! The meaning of `linalg` ops.

mod accumulation;
mod contraction;
mod nest;
mod operand;

use plumbline_ir::dialects::linalg::{Linalg, Packing};
use plumbline_ir::{Float, Op, OpKind};

use self::nest::Structured;
use super::Prepared;
use crate::datum::mixed;
use crate::machine::Machine;
use crate::scalar::float::FloatOp;
use crate::scalar::function::Function;
use crate::scalar::sum::in_any_order;
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane};

/// The ops that are verified but never run.
pub(super) const WITHOUT_MEANING: &[OpKind] = &[];

const SIZES_DIFFER: Stop = Stop::Undefined("the operands' sizes differ at run time");

pub(super) fn eval(m: &mut Machine<'_>, kind: Linalg, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    match kind {
        Linalg::Yield => Err(Stop::unsupported(op.name())),
        Linalg::Index => {
            let index = op.int("dim").and_then(|dim| m.point.get(dim as usize)).verified()?;
            Ok(vec![Lane::index(*index).into()])
        }
        Linalg::Pack => relayout(m, op, args, pack),
        Linalg::Unpack => relayout(m, op, args, unpack),
        Linalg::Softmax => softmax(m, op, args),
        _ => Structured::of(op).verified()?.run(m, op, args),
    }
}

pub(super) fn prepare(op: &Op) -> Option<Prepared> {
    let structured = Structured::of(op)?;
    Some(Prepared::Eval(Box::new(move |m, op, args| structured.run(m, op, args))))
}

fn signed(dims: &[usize]) -> Vec<i64> {
    dims.iter().map(|&dim| dim as i64).collect()
}

/// The packing with its run-time tile sizes, and the shape that it gives the plain tensor.
fn packing(op: &Op, args: &[Datum], plain: &Datum) -> Result<(Packing, Vec<i64>)> {
    let mut packing = Packing::of(op).verified()?;
    let sizes = mixed(&op.ints("static_inner_tiles").verified()?, &args[op.range("inner_tiles")])?;
    if sizes.iter().any(|&size| size <= 0) {
        return Err(Stop::Undefined("a tile size is not positive"));
    }
    packing.tiles.iter_mut().zip(sizes).for_each(|(tile, size)| tile.1 = size);
    let shape = packing.packed_shape(&signed(plain.dims()));
    Ok((packing, shape))
}

/// Runs `pack` or `unpack`, on tensors or on memrefs.
fn relayout(
    m: &mut Machine<'_>,
    op: &Op,
    args: &[Datum],
    run: fn(&Op, &[Datum]) -> Result<Array>,
) -> Result<Vec<Datum>> {
    if !op.results.is_empty() {
        return Ok(vec![run(op, args)?.into()]);
    }
    let (source, dest) = (args[0].memref()?, args[1].memref()?);
    if source.buffer == dest.buffer {
        return Err(Stop::Unclear("the source and the destination share a buffer"));
    }
    let mut contents = args.to_vec();
    contents[0] = m.world.memory.read(source)?.into();
    let moved = run(op, &contents)?;
    m.spend(moved.lanes.len())?;
    m.world.memory.write(dest, &moved)?;
    Ok(Vec::new())
}

fn pack(op: &Op, args: &[Datum]) -> Result<Array> {
    let (source, padding) = (args[0].array()?, args[op.range("padding_value")].first());
    let (packing, shape) = packing(op, args, &args[0])?;
    if shape != signed(args[1].dims()) || (padding.is_none() && !packing.divides(&signed(&source.dims))) {
        return Err(SIZES_DIFFER);
    }
    let mut plain = vec![0; source.dims.len()];
    Array::from_fn(args[1].dims(), |index| {
        let (outer, inner) = index.split_at(plain.len());
        packing.outer.iter().zip(outer).for_each(|(&dim, &i)| plain[dim] = i);
        packing.tiles.iter().zip(inner).for_each(|(&(dim, size), &i)| plain[dim] = plain[dim] * size as usize + i);
        source.get(&plain).or_else(|_| padding.verified()?.lane())
    })
}

fn unpack(op: &Op, args: &[Datum]) -> Result<Array> {
    let (source, (packing, shape)) = (args[0].array()?, packing(op, args, &args[1])?);
    if shape != signed(&source.dims) {
        let roomy = shape.iter().zip(signed(&source.dims)).all(|(&needed, size)| needed <= size);
        return Err(if roomy { Stop::Unclear("whole tiles are dropped") } else { SIZES_DIFFER });
    }
    Array::from_fn(args[1].dims(), |index| {
        let tile = |dim: usize| packing.tiles.iter().find(|tile| tile.0 == dim).map_or(1, |tile| tile.1 as usize);
        let outer = packing.outer.iter().map(|&dim| index[dim] / tile(dim));
        source
            .get(&outer.chain(packing.tiles.iter().map(|&(dim, size)| index[dim] % size as usize)).collect::<Vec<_>>())
    })
}

fn softmax_of(format: Float, row: &[Lane]) -> Vec<Lane> {
    // The result is the same whatever is subtracted, so the maximum's own error does not count.
    let shift = Lane::exact(in_any_order(FloatOp::Maximum, format, row).bits);
    let powers: Vec<Lane> =
        row.iter().map(|&x| Function::Exp.apply(format, FloatOp::Sub.apply(format, x, shift))).collect();
    let sum = in_any_order(FloatOp::Add, format, &powers);
    powers.into_iter().map(|power| FloatOp::Div.apply(format, power, sum)).collect()
}

fn softmax(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let format = op.ty("input").and_then(|ty| ty.float()).filter(|&format| op.operands[1].ty.float() == Some(format));
    let (format, dim) = (format.verified()?, op.int("dimension").verified()? as usize);
    let input = match &args[0] {
        Datum::MemRef(memref) => m.world.memory.read(memref)?,
        tensor => tensor.array()?.clone(),
    };
    if input.dims != args[1].dims() {
        return Err(SIZES_DIFFER);
    }
    m.spend(input.lanes.len().saturating_mul(4))?;
    let (length, step) = (input.dims[dim], input.dims[dim + 1..].iter().product::<usize>());
    let mut output = input;
    for block in output.lanes.chunks_mut((length * step).max(1)) {
        for first in 0..step {
            let row: Vec<Lane> = block.iter().skip(first).step_by(step).copied().collect();
            block
                .iter_mut()
                .skip(first)
                .step_by(step)
                .zip(softmax_of(format, &row))
                .for_each(|(lane, new)| *lane = new);
        }
    }
    match &args[1] {
        Datum::MemRef(memref) => m.world.memory.write(memref, &output).map(|()| Vec::new()),
        _ => Ok(vec![output.into()]),
    }
}
