//! Reductions and scans.
//!
//! Triton may group the elements in any way, and in a reduction also reorder them. So the combining function has to be
//! associative, and for a reduction commutative. One that is not known to be is tested on the values that it meets.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::triton::tt::Tt;
use plumbline_ir::{Block, Float, Op, OpKind, Value};

use crate::machine::Machine;
use crate::scalar::sum::{Sum, Term};
use crate::stop::{Result, Stop, Verified};
use crate::{Array, Datum, Lane, State};

const GROUPING_MATTERS: Stop = Stop::Unclear("the order in which elements are combined matters");

/// One element of each operand.
type Elements = Vec<Lane>;

struct Combiner<'o> {
    op: &'o Op,
    /// The op that combines each operand, if all are combined on their own, by ops that may be reordered.
    plain: Option<Vec<Arith>>,
    /// It rounds, and not in a plain sum.
    rounds: bool,
}

fn plain_op(block: &Block, position: usize, result: &Value) -> Option<Arith> {
    use Arith::*;
    let op = block.ops.iter().find(|op| op.results.first() == Some(result))?;
    let pair = [block.args.get(position)?, block.args.get(block.args.len() / 2 + position)?];
    let takes_pair = op.operands.iter().eq(pair) || op.operands.iter().rev().eq(pair);
    match op.kind()? {
        OpKind::Arith(
            kind @ (AddI | MulI | AndI | OrI | XOrI | MaxSI | MaxUI | MinSI | MinUI | AddF | MaximumF | MinimumF
            | MaxNumF | MinNumF),
        ) if takes_pair && op.attrs.is_empty() => Some(kind),
        _ => None,
    }
}

impl<'o> Combiner<'o> {
    fn new(op: &'o Op) -> Result<Combiner<'o>> {
        let block = op.block(0).verified()?;
        let results = block.yielded().verified()?.iter().enumerate();
        let plain: Option<Vec<Arith>> = results.map(|(position, result)| plain_op(block, position, result)).collect();
        let rounding = [Arith::AddF, Arith::SubF, Arith::MulF, Arith::DivF];
        let rounds = plain.is_none() && block.ops.iter().any(|op| rounding.iter().any(|&kind| op.is(kind)));
        Ok(Combiner { op, plain, rounds })
    }

    fn apply(&self, m: &mut Machine<'_>, earlier: &[Lane], later: &[Lane]) -> Result<Elements> {
        let args = earlier.iter().chain(later).map(|&lane| lane.into()).collect();
        m.run_region(&self.op.regions[0], args)?.iter().map(Datum::lane).collect()
    }

    /// What each start of the line combines to.
    fn prefixes(&self, m: &mut Machine<'_>, line: &[Elements]) -> Result<Vec<Elements>> {
        let mut prefixes: Vec<Elements> = Vec::with_capacity(line.len());
        for elements in line {
            prefixes.push(prefixes.last().map_or_else(|| Ok(elements.clone()), |last| self.apply(m, last, elements))?);
        }
        match &self.plain {
            Some(kinds) => {
                for (operand, _) in kinds.iter().enumerate().filter(|(_, kind)| **kind == Arith::AddF) {
                    bound_sums(self.op.operands[operand].ty.float().verified()?, operand, line, &mut prefixes);
                }
            }
            None if self.rounds => {
                prefixes.iter_mut().skip(1).flatten().for_each(|lane| *lane = lane.at_most(State::Unknown));
            }
            None => self.check_laws(m, line, &prefixes)?,
        }
        Ok(prefixes)
    }

    fn check_laws(&self, m: &mut Machine<'_>, line: &[Elements], prefixes: &[Elements]) -> Result<()> {
        for at in 1..line.len() {
            let mut holds = self.op.is(Tt::Scan) || self.apply(m, &line[at], &prefixes[at - 1])? == prefixes[at];
            if at > 1 {
                let pair = self.apply(m, &line[at - 1], &line[at])?;
                holds &= self.apply(m, &prefixes[at - 2], &pair)? == prefixes[at];
            }
            if !holds {
                return Err(GROUPING_MATTERS);
            }
        }
        Ok(())
    }
}

/// Gives each running sum the bounds of all orders.
fn bound_sums(format: Float, operand: usize, line: &[Elements], prefixes: &mut [Elements]) {
    let mut sum = Sum::new(format);
    for (elements, prefix) in line.iter().zip(prefixes) {
        sum.add(Term::new(format, elements[operand]));
        prefix[operand] = sum.around(format, Lane::exact(prefix[operand].bits));
    }
}

pub(super) fn along_axis(m: &mut Machine<'_>, op: &Op, args: &[Datum]) -> Result<Vec<Datum>> {
    let (combiner, is_scan) = (Combiner::new(op)?, op.is(Tt::Scan));
    let (mut dims, axis) = (args[0].dims().to_vec(), op.int("axis").verified()? as usize);
    let (length, inner) = (dims[axis], dims[axis + 1..].iter().product::<usize>());
    let lines = args[0].lanes().len() / length;
    let mut results = vec![vec![Lane::UNKNOWN; if is_scan { lines * length } else { lines }]; args.len()];
    for number in 0..lines {
        let mut places = Vec::from_iter((0..length).map(|at| (number / inner * length + at) * inner + number % inner));
        if op.is_set("reverse") {
            places.reverse();
        }
        let line = Vec::from_iter(places.iter().map(|&at| Vec::from_iter(args.iter().map(|arg| arg.lanes()[at]))));
        let prefixes = combiner.prefixes(m, &line)?;
        let (places, kept) = if is_scan { (places, &prefixes[..]) } else { (vec![number], &prefixes[length - 1..]) };
        for (at, elements) in places.into_iter().zip(kept) {
            results.iter_mut().zip(elements).for_each(|(result, &lane)| result[at] = lane);
        }
    }
    if !is_scan {
        dims.remove(axis);
    }
    let datum =
        |lanes: Vec<Lane>| if dims.is_empty() { lanes[0].into() } else { Array { dims: dims.clone(), lanes }.into() };
    Ok(results.into_iter().map(datum).collect())
}
