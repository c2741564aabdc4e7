//! Runs a structured op. Reductions go in increasing order, as lowerings such as that of `tosa.argmax` assume.
//! Only a plain float sum or product may go in any.

use plumbline_ir::dialects::linalg::{Nest, has_altered_body, implicit_body};
use plumbline_ir::{Block, Op, Value, ValueId};
use rustc_hash::FxHashMap;

use super::SIZES_DIFFER;
use super::accumulation::{Accumulation, Total};
use super::contraction::Contraction;
use super::operand::{Linear, Operand};
use crate::machine::{LIGHT_PER_STEP, Machine};
use crate::stop::{Result, Stop, Verified, ensure};
use crate::{Datum, Lane, State};

/// All that is known of a structured op before it runs.
pub(super) struct Structured {
    nest: Nest,
    indices: Vec<Option<Vec<Linear>>>,
    first_output: usize,
    /// For each output, whether the body reads it, and how it accumulates there.
    outputs: Vec<(bool, Option<Accumulation>)>,
    is_pure: bool,
    /// What a named op's body should compute, when it is not written that way. Some passes go by the body and others
    /// by the name, so the op has a meaning only while the two agree.
    implied: Option<Block>,
    contraction: Option<Contraction>,
}

struct Run<'a> {
    op: &'a Op,
    structured: &'a Structured,
    body: &'a Block,
    counts: Vec<usize>,
}

impl Structured {
    pub fn of(op: &Op) -> Option<Structured> {
        let nest = Nest::of(op).filter(|nest| nest.maps.len() == op.operands.len())?;
        let (body, first_output, reduces) = (op.block(0)?, op.group("inputs").len(), nest.reduces.contains(&true));
        let totals = body.args.get(first_output..op.operands.len())?;
        let yielded = body.yielded().filter(|values| values.len() == totals.len())?;
        let output = |(total, yielded): (&Value, &Value)| {
            let mut is_read = false;
            op.walk(&mut |op| is_read |= op.operands.contains(total));
            (is_read, if reduces { Accumulation::of(body, total, yielded) } else { None })
        };
        let implied = implied_body(op);
        Some(Structured {
            indices: nest.maps.iter().map(|map| Linear::all(map, nest.reduces.len())).collect(),
            nest,
            first_output,
            outputs: totals.iter().zip(yielded).map(output).collect(),
            is_pure: body.ops.iter().all(Op::is_pure),
            contraction: if reduces && implied.is_none() && first_output == 2 { Contraction::of(body) } else { None },
            implied,
        })
    }

    pub fn run(&self, m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
        ensure(args.len() == self.nest.maps.len())?;
        let shapes: Vec<&[usize]> = args.iter().map(Datum::dims).collect();
        let counts = self.nest.trip_counts(&shapes).verified()?;
        let mut indexed = self.nest.maps.iter().zip(&shapes).flat_map(|(map, shape)| map.results.iter().zip(*shape));
        if indexed.any(|(expr, size)| expr.as_dim().is_some_and(|dim| counts.get(dim) != Some(size))) {
            return Err(SIZES_DIFFER);
        }
        let points = counts.iter().fold(1u64, |points, &count| points.saturating_mul(count as u64));
        if points / LIGHT_PER_STEP > m.world.steps_left {
            return Err(Stop::Limit("steps"));
        }
        let run = Run { op, structured: self, body: op.block(0).verified()?, counts };
        let buffer = |arg: &Datum| arg.memref().ok().map(|memref| memref.buffer);
        let shared = (self.first_output..args.len())
            .any(|i| buffer(&args[i]).is_some() && args[..i].iter().any(|other| buffer(other) == buffer(&args[i])));
        let outer = std::mem::take(&mut m.point);
        let results = if shared || !run.writes_apart() || !self.is_pure {
            m.in_any_order(|m, backwards| run.all(m, args, Some(backwards)))
        } else {
            run.all(m, args, None)
        };
        m.point = outer;
        results
    }
}

fn implied_body(op: &Op) -> Option<Block> {
    if !has_altered_body(op) {
        return None;
    }
    let mut unused = (0..u32::MAX).rev();
    implicit_body(op, &mut |ty| Value { id: ValueId(unused.next().unwrap_or(0)), ty })
}

impl<'a> Run<'a> {
    /// Whether iterations of the parallel loops plainly write different elements.
    fn writes_apart(&self) -> bool {
        let Structured { nest, first_output, .. } = self.structured;
        let mut parallel = (0..self.counts.len()).filter(|&dim| !nest.reduces[dim] && self.counts[dim] > 1);
        let outputs = &nest.maps[*first_output..];
        parallel.all(|dim| outputs.iter().all(|map| map.results.iter().any(|expr| expr.as_dim() == Some(dim))))
    }

    /// The operands as the loops start. Where the body never reads a tensor output, passes take its contents for dead.
    fn start(&self, m: &Machine<'_>, args: &[Datum]) -> Vec<Operand<'a>> {
        let Structured { nest, indices, first_output, outputs, .. } = self.structured;
        let operand = |(at, arg): (usize, &Datum)| {
            let mut datum = arg.clone();
            if let Datum::Array(array) = &mut datum
                && at.checked_sub(*first_output).is_some_and(|output| !outputs[output].0)
            {
                std::sync::Arc::make_mut(array).lanes.iter_mut().for_each(|lane| *lane = lane.at_most(State::Unknown));
            }
            Operand::new(&m.world.memory, datum, &nest.maps[at], indices[at].as_deref(), &self.counts)
        };
        args.iter().enumerate().map(operand).collect()
    }

    /// `backwards` is the direction of the parallel loops, where it may matter.
    fn all(&self, m: &mut Machine<'_>, args: &[Datum], backwards: Option<bool>) -> Result<Vec<Datum>> {
        let mut operands = self.start(m, args);
        let is_done = match (&self.structured.contraction, &mut operands[..], backwards) {
            _ if self.counts.contains(&0) => true,
            (Some(contraction), [lhs, rhs, output], None) => {
                contraction.run(m, [lhs, rhs, output], &self.counts, &self.structured.nest.reduces)?
            }
            _ => false,
        };
        if !is_done {
            self.iterate(m, &mut operands, backwards == Some(true))?;
        }
        let outputs = operands.drain(self.structured.first_output..).map(|output| output.datum);
        Ok(outputs.filter(|output| matches!(output, Datum::Array(_))).collect())
    }

    fn iterate(&self, m: &mut Machine<'_>, operands: &mut [Operand<'_>], backwards: bool) -> Result<()> {
        let Structured { nest, first_output, outputs, .. } = self.structured;
        let yielded = self.body.yielded().verified()?;
        // Each loop's first position, last position and step.
        let course = |(&count, &reduces): (&usize, &bool)| {
            if backwards && !reduces { (count as i64 - 1, 0, -1) } else { (0, count as i64 - 1, 1) }
        };
        let courses: Vec<(i64, i64, i64)> = self.counts.iter().zip(&nest.reduces).map(course).collect();
        m.point = courses.iter().map(|course| course.0).collect();
        let is_indexed: Vec<bool> = self.op.operands.iter().map(|v| v.ty.is_tensor() || v.ty.is_memref()).collect();
        let (mut elements, mut touched) = (Vec::new(), vec![(0, Lane::UNKNOWN); operands.len()]);
        let mut totals = FxHashMap::<(usize, usize), Total>::default();
        loop {
            for ((operand, touched), &is_indexed) in operands.iter().zip(&mut touched).zip(&is_indexed) {
                if is_indexed {
                    let address = operand.address(&m.point)?;
                    *touched = (address, operand.load(&m.world.memory, address)?);
                }
                elements.push(if is_indexed { touched.1.into() } else { operand.datum.clone() });
            }
            self.once(m, &mut elements)?;
            for (at, (value, (_, sum))) in (*first_output..).zip(yielded.iter().zip(outputs)) {
                ensure(is_indexed[at])?;
                let ((address, before), lane) = (touched[at], m.lane(value)?);
                if let Some(sum) = sum {
                    sum.record(m, totals.entry((at, address)).or_insert_with(|| sum.start(before)))?;
                }
                operands[at].store(&mut m.world.memory, address, lane)?;
            }
            let Some(moving) = m.point.iter().zip(&courses).rposition(|(&i, course)| i != course.1) else { break };
            m.point[moving] += courses[moving].2;
            m.point.iter_mut().zip(&courses).skip(moving + 1).for_each(|(i, course)| *i = course.0);
        }
        for ((at, address), total) in totals {
            let lane = total.around(operands[at].load(&m.world.memory, address)?);
            operands[at].store(&mut m.world.memory, address, lane)?;
        }
        Ok(())
    }

    /// Runs the body, and leaves `elements` empty.
    fn once(&self, m: &mut Machine<'_>, elements: &mut Vec<Datum>) -> Result<()> {
        let Some(implied) = &self.structured.implied else { return m.run_block_on(self.body, elements).map(drop) };
        let implied = m.run_block(implied, elements.clone())?.operands.first().verified()?;
        let result = m.run_block_on(self.body, elements)?.operands.first().verified()?;
        let is_nan = |lane: Lane| result.ty.float().is_some_and(|format| format.is_nan(lane.bits));
        let (implied, result) = (m.lane(implied)?, m.lane(result)?);
        if implied.is_exact() && result.is_exact() && implied != result && !(is_nan(implied) && is_nan(result)) {
            return Err(Stop::Unclear("a named op's body computes something other than its name says"));
        }
        Ok(())
    }
}
