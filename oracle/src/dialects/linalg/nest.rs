//! Runs a structured op. Reductions go in increasing order, as lowerings such as that of `tosa.argmax` assume.
//! Only a plain float sum or product may go in any.

use plumbline_ir::dialects::linalg::{Linalg, Nest, has_altered_body, implicit_body};
use plumbline_ir::{Block, Op, Value, ValueId};

use super::SIZES_DIFFER;
use super::accumulation::{Accumulation, Total};
use crate::datum::{OUT_OF_BOUNDS, for_each_index};
use crate::machine::Machine;
use crate::stop::{Result, Stop, Verified};
use crate::{Datum, Lane, State};

struct Run<'a> {
    op: &'a Op,
    nest: Nest,
    counts: Vec<usize>,
    body: &'a Block,
    /// What a named op's body should compute, when it is not written that way. Some passes go by the body and others
    /// by the name, so the op has a meaning only while the two agree.
    implied: Option<Block>,
    first_output: usize,
}

pub(super) fn run(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let nest = Nest::of(op).filter(|nest| nest.maps.len() == args.len()).verified()?;
    let shapes: Vec<&[usize]> = args.iter().map(Datum::dims).collect();
    let counts = nest.trip_counts(&shapes).verified()?;
    let mut indexed = nest.maps.iter().zip(&shapes).flat_map(|(map, shape)| map.results.iter().zip(*shape));
    if indexed.any(|(expr, size)| expr.as_dim().is_some_and(|dim| counts.get(dim) != Some(size))) {
        return Err(SIZES_DIFFER);
    }
    let (body, first_output) = (op.block(0).verified()?, op.group("inputs").len());
    let run = Run { op, nest, counts, body, implied: implied_body(op), first_output };
    let buffer = |arg: &Datum| arg.memref().ok().map(|memref| memref.buffer);
    let shared = (first_output..args.len())
        .any(|i| buffer(&args[i]).is_some() && args[..i].iter().any(|other| buffer(other) == buffer(&args[i])));
    if shared || !run.writes_apart() || !body.ops.iter().all(Op::is_pure) {
        m.in_any_order(|m, backwards| run.all(m, args, backwards))
    } else {
        run.all(m, args, false)
    }
}

fn implied_body(op: &Op) -> Option<Block> {
    if !has_altered_body(op) {
        return None;
    }
    let mut unused = (0..u32::MAX).rev();
    implicit_body(op, &mut |ty| Value { id: ValueId(unused.next().unwrap_or(0)), ty })
}

fn step_through(m: &mut Machine<'_>, body: &Block, point: &[i64], elements: Vec<Datum>) -> Result<Vec<Datum>> {
    let (terminator, ops) = body.ops.split_last().verified()?;
    crate::machine::check_understood(terminator)?;
    m.spend(1)?;
    m.bind(&body.args, elements)?;
    for op in ops {
        if op.is(Linalg::Index) {
            let index = op.int("dim").and_then(|dim| point.get(dim as usize)).verified()?;
            m.bind(&op.results, vec![Lane::index(*index).into()])?;
        } else {
            m.step(op)?;
        }
    }
    m.values(&terminator.operands)
}

impl Run<'_> {
    /// Whether iterations of the parallel loops plainly write different elements.
    fn writes_apart(&self) -> bool {
        let mut parallel = (0..self.counts.len()).filter(|&dim| !self.nest.reduces[dim] && self.counts[dim] > 1);
        let outputs = &self.nest.maps[self.first_output..];
        parallel.all(|dim| outputs.iter().all(|map| map.results.iter().any(|expr| expr.as_dim() == Some(dim))))
    }

    fn once(&self, m: &mut Machine<'_>, point: &[i64], elements: Vec<Datum>) -> Result<Vec<Datum>> {
        let implied = self.implied.as_ref().map(|body| step_through(m, body, point, elements.clone())).transpose()?;
        let results = step_through(m, self.body, point, elements)?;
        if let (Some(implied), Some(result)) = (implied, results.first()) {
            let (implied, result) = (implied[0].lane()?, result.lane()?);
            let is_nan =
                |lane: Lane| self.body.yielded().and_then(|v| v[0].ty.float()).is_some_and(|f| f.is_nan(lane.bits));
            if implied.is_exact() && result.is_exact() && implied != result && !(is_nan(implied) && is_nan(result)) {
                return Err(Stop::Unclear("a named op's body computes something other than its name says"));
            }
        }
        Ok(results)
    }

    /// The operands as the loops start. Where the body never reads a tensor output, passes take its contents for dead.
    fn start(&self, args: &[Datum]) -> Vec<Datum> {
        let mut operands = args.to_vec();
        for (operand, element) in operands.iter_mut().zip(&self.body.args).skip(self.first_output) {
            let mut read = false;
            self.op.walk(&mut |op| read |= op.operands.contains(element));
            if let (Datum::Array(array), false) = (operand, read) {
                std::sync::Arc::make_mut(array).lanes.iter_mut().for_each(|lane| *lane = lane.at_most(State::Unknown));
            }
        }
        operands
    }

    fn all(&self, m: &mut Machine<'_>, args: &[Datum], backwards: bool) -> Result<Vec<Datum>> {
        let (mut operands, outputs) = (self.start(args), self.first_output..args.len());
        let yielded = self.body.yielded().filter(|values| values.len() == outputs.len()).verified()?;
        let reduces = self.nest.reduces.contains(&true);
        let totals = self.body.args.get(outputs.clone()).verified()?.iter().zip(yielded);
        let sums: Vec<_> = totals
            .map(|(total, yielded)| if reduces { Accumulation::of(self.body, total, yielded) } else { None })
            .collect();
        let mut terms = std::collections::BTreeMap::<(usize, Vec<i64>), Total>::new();
        for_each_index(&self.counts, |index| {
            let position = |dim: usize| {
                if backwards && !self.nest.reduces[dim] { self.counts[dim] - 1 - index[dim] } else { index[dim] }
            };
            let point: Vec<i64> = (0..index.len()).map(|dim| position(dim) as i64).collect();
            let places = self.nest.maps.iter().map(|map| map.eval(&point).ok_or(OUT_OF_BOUNDS));
            let places = places.collect::<Result<Vec<_>>>()?;
            let element = |i: usize| match &operands[i] {
                Datum::MemRef(memref) => m.world.memory.load(memref, &places[i]).map(Datum::from),
                Datum::Array(array) if self.op.operands[i].ty.is_tensor() => array.get(&places[i]).map(Datum::from),
                whole => Ok(whole.clone()),
            };
            let elements = (0..args.len()).map(element).collect::<Result<Vec<_>>>()?;
            let before = elements[outputs.clone()].to_vec();
            for (n, result) in self.once(m, &point, elements)?.into_iter().enumerate() {
                let i = self.first_output + n;
                if let Some(sum) = &sums[n] {
                    let initial = before[n].lane()?;
                    sum.record(m, terms.entry((i, places[i].clone())).or_insert_with(|| sum.start(initial)))?;
                }
                update(m, &mut operands[i], &places[i], |_| result.lane())?;
            }
            Ok(())
        })?;
        for ((i, place), total) in terms {
            update(m, &mut operands[i], &place, |lane| Ok(total.around(lane)))?;
        }
        Ok(operands.drain(outputs).filter(|output| matches!(output, Datum::Array(_))).collect())
    }
}

fn update(m: &mut Machine<'_>, output: &mut Datum, place: &[i64], change: impl Fn(Lane) -> Result<Lane>) -> Result<()> {
    if let Datum::Array(array) = output {
        let lane = change(array.get(place)?)?;
        return std::sync::Arc::make_mut(array).set(place, lane);
    }
    let lane = change(m.world.memory.load(output.memref()?, place)?)?;
    m.world.memory.store(output.memref()?, place, lane)
}
