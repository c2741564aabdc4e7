//! The meaning of `scf` ops.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::int::{mask, signed};
use plumbline_ir::{Op, OpKind, Region};

use super::Prepared;
use super::arith::width;
use crate::cycle::CycleFinder;
use crate::datum::{for_each_index, indices, lanewise, mixed};
use crate::machine::{Machine, is_ordinary};
use crate::scalar::fastmath::FastMath;
use crate::scalar::float::FloatOp;
use crate::scalar::sum::in_any_order;
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane, State};

const BAD_STEP: Stop = Stop::Undefined("a loop's step is not positive");
/// The documentation speaks of a range, but lowered loops add and compare, and would go round again.
const WRAPS: Stop = Stop::Unclear("an induction variable overflows");

pub(super) fn eval(m: &mut Machine<'_>, kind: Scf, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    match kind {
        Scf::If => match &op.regions[usize::from(!args[0].condition()?)] {
            region if region.blocks.is_empty() => Ok(Vec::new()),
            region => m.run_region(region, Vec::new()),
        },
        Scf::IndexSwitch => {
            let value = args[0].index()?;
            let case = op.ints("cases").verified()?.iter().position(|&case| case == value);
            m.run_region(op.regions.get(case.map_or(0, |case| case + 1)).verified()?, Vec::new())
        }
        Scf::ExecuteRegion => m.run_region(&op.regions[0], Vec::new()),
        Scf::For => for_loop(m, op, args),
        Scf::While => {
            let (mut carried, mut cycles) = (args.to_vec(), CycleFinder::default());
            loop {
                cycles.visit(m.world, 0, &carried)?;
                let mut forwarded = m.run_region(&op.regions[0], carried)?;
                if !forwarded.drain(..1).next().verified()?.condition()? {
                    return Ok(forwarded);
                }
                carried = m.run_region(&op.regions[1], forwarded)?;
            }
        }
        Scf::Parallel => parallel(m, op, args),
        Scf::Forall => forall(m, op, args),
        Scf::Yield | Scf::Condition | Scf::Reduce | Scf::ReduceReturn | Scf::InParallel => {
            Err(Stop::unsupported(op.name()))
        }
    }
}

#[inline(never)]
fn for_loop(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let (width, unsigned) = (width(&op.operands)?, op.is_set("unsignedCmp"));
    let bound = |i: usize| args[i].lane()?.decided("a loop bound");
    // Flipping the sign bit turns signed order into unsigned order.
    let bias = if unsigned { 0 } else { 1 << (width - 1) };
    let (mut position, end, step) = (bound(0)? ^ bias, bound(1)? ^ bias, bound(2)?);
    if signed(step, width) <= 0 {
        return Err(if unsigned && step != 0 {
            Stop::Unclear("an unsigned step has its sign bit set")
        } else {
            BAD_STEP
        });
    }
    let (body, mut carried, last) = (m.body(&op.regions[0].blocks), args[3..].to_vec(), mask(width));
    while position < end {
        m.iterate(&body, position ^ bias, &mut carried)?;
        let Some(next) = position.checked_add(step).filter(|&next| next <= last) else { return Err(WRAPS) };
        position = next;
    }
    Ok(carried)
}

/// Calls `visit` with the induction variables of each point of a grid, last point first if `backwards`.
pub(crate) fn for_each_point(
    [lower, upper, step]: &[Vec<i64>; 3],
    backwards: bool,
    mut visit: impl FnMut(&mut Vec<Datum>) -> Result<()>,
) -> Result<()> {
    let trips = |((&lower, &upper), &step): ((&i64, &i64), &i64)| {
        let step = u64::try_from(step).ok().filter(|&step| step > 0).ok_or(BAD_STEP)?;
        let trips = if upper > lower { upper.abs_diff(lower).div_ceil(step) } else { 0 };
        trips.checked_mul(step).and_then(|span| lower.checked_add_unsigned(span)).map(|_| trips as usize).ok_or(WRAPS)
    };
    let trips = lower.iter().zip(upper).zip(step).map(trips).collect::<Result<Vec<_>>>()?;
    let mut point = Vec::new();
    for_each_index(&trips, |index| {
        let variable = |(dim, &trip): (usize, &usize)| {
            let trip = if backwards { trips[dim] - 1 - trip } else { trip };
            Datum::from(Lane::index(lower[dim].wrapping_add(step[dim].wrapping_mul(trip as i64))))
        };
        point.clear();
        point.extend(index.iter().enumerate().map(variable));
        visit(&mut point)
    })
}

/// The one commutative float op that a reduction's region applies to its arguments, if that is all it does.
fn float_combiner(region: &Region) -> Option<FloatOp> {
    let block = region.blocks.first()?;
    let ([only, end], [a, b]) = (block.ops.as_slice(), block.args.as_slice()) else { return None };
    let plain = only.operands.contains(a) && only.operands.contains(b) && end.operands == only.results;
    match only.kind()? {
        OpKind::Arith(kind) if plain && FastMath::of(only, "fastmath").is_strict() => match kind {
            Arith::AddF => Some(FloatOp::Add),
            Arith::MulF => Some(FloatOp::Mul),
            Arith::MaximumF => Some(FloatOp::Maximum),
            Arith::MinimumF => Some(FloatOp::Minimum),
            Arith::MaxNumF => Some(FloatOp::MaxNum),
            Arith::MinNumF => Some(FloatOp::MinNum),
            _ => None,
        },
        _ => None,
    }
}

fn parallel(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let group = |name| indices(&args[op.range(name)]);
    let (grid, body) = ([group("lowerBound")?, group("upperBound")?, group("step")?], op.block(0).verified()?);
    m.in_any_order(|m, backwards| {
        let mut totals = args[op.range("initVals")].to_vec();
        let mut terms = vec![Vec::new(); totals.len()];
        for_each_point(&grid, backwards, |point| {
            let reduce = m.run_block_on(body, point)?;
            for (i, (region, operand)) in reduce.regions.iter().zip(&reduce.operands).enumerate() {
                let term = m.value(operand)?;
                terms[i].push(term.clone());
                totals[i] = m.run_region(region, vec![totals[i].clone(), term])?.pop().verified()?;
            }
            Ok(())
        })?;
        let regions = body.ops.last().map_or(&[][..], |reduce| &reduce.regions);
        for (i, (mut terms, region)) in terms.into_iter().zip(regions).enumerate() {
            let Some(format) = op.results.get(i).and_then(|result| result.ty.float()) else { continue };
            // Both runs must arrive at the same bounds.
            if backwards {
                terms.reverse();
            }
            terms.insert(0, args[op.range("initVals")][i].clone());
            let (combiner, mut positions) = (float_combiner(region), 0..);
            totals[i] = lanewise(&totals[i..=i], |[total]| {
                let position = positions.next().verified()?;
                let lanes = terms.iter().map(|term| term.lanes().get(position).copied());
                Ok(match (combiner, lanes.collect::<Option<Vec<_>>>()) {
                    (Some(combiner), Some(lanes)) => in_any_order(combiner, format, &lanes),
                    _ if terms.len() <= 2 => total,
                    // Two orders agreeing says little about floats.
                    _ => total.at_most(State::Inexact),
                })
            })?;
        }
        Ok(totals)
    })
}

fn forall(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let bound = |constants, values| mixed(&op.ints(constants).verified()?, &args[op.range(values)]);
    let grid = [
        bound("staticLowerBound", "dynamicLowerBound")?,
        bound("staticUpperBound", "dynamicUpperBound")?,
        bound("staticStep", "dynamicStep")?,
    ];
    let body = op.block(0).verified()?;
    let shared = body.args.get(grid[0].len()..).verified()?;
    m.in_any_order(|m, backwards| {
        let mut outputs = args[op.range("outputs")].to_vec();
        for_each_point(&grid, backwards, |point| {
            point.extend_from_slice(&outputs);
            let writes = &m.run_block_on(body, point)?.block(0).verified()?.ops;
            let mut pending = Vec::new();
            for write in writes {
                let dest = write.group("dest").first().ok_or_else(|| Stop::unsupported(write.name()))?;
                let (at, mut operands) = (write.range("dest").start, m.values(&write.operands)?);
                operands[at] = Lane::UNKNOWN.into();
                pending.push((write, shared.iter().position(|arg| arg == dest).verified()?, at, operands));
            }
            // With nothing else holding the outputs, they are written in place.
            if !m.world.keeps_values {
                shared.iter().for_each(|arg| drop(m.world.values.remove(&arg.id)));
            }
            for (write, position, at, mut operands) in pending {
                std::mem::swap(&mut operands[at], &mut outputs[position]);
                outputs[position] = match super::prepare(write) {
                    Some(Prepared::Update(dest, lanes)) if is_ordinary(write) && m.updates_in_place() => {
                        m.update(write, &mut operands, dest, lanes)?
                    }
                    _ => m.apply(write, &operands)?.pop().verified()?,
                };
            }
            Ok(())
        })?;
        Ok(outputs)
    })
}
