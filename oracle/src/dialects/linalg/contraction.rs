//! Runs matmuls and convolutions without their bodies. Each element gets the lane that the body would give it.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::{Block, Float, Op, OpKind, Rounding, Type, Value};
use rustc_hash::FxHashMap;

use super::operand::{Linear, Operand};
use crate::datum::{MAX_LANES, lane_count};
use crate::machine::{Machine, is_ordinary};
use crate::memory::offsets;
use crate::scalar::float::{self, FloatOp};
use crate::scalar::int::{self, IntOp};
use crate::scalar::sum::dense::{self, Row};
use crate::scalar::sum::{Sum, Term};
use crate::stop::Result;
use crate::{Lane, State};

/// So many integers are summed side by side, because their factors tend to be neighbours.
const ABREAST: usize = 16;

/// A body that adds the product of its two inputs to its output, and does nothing else.
pub(super) struct Contraction {
    element: Type,
    widenings: [Widening; 2],
    /// Whether the product, and not the total, is the left operand of the addition.
    product_first: bool,
    /// What running the body once costs.
    steps: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Widening {
    None,
    Int { from: u32, to: u32, is_signed: bool },
    Float { from: Float, to: Float },
}

impl Widening {
    /// How `factor` is made from `arg`.
    fn of(body: &Block, arg: &Value, factor: &Value) -> Option<Widening> {
        if arg == factor {
            return Some(Widening::None);
        }
        let cast = definition(body, factor).filter(|cast| cast.operands == std::slice::from_ref(arg))?;
        match cast.kind()? {
            OpKind::Arith(Arith::ExtF) => Some(Widening::Float { from: arg.ty.float()?, to: factor.ty.float()? }),
            OpKind::Arith(kind @ (Arith::ExtSI | Arith::ExtUI)) => {
                Some(Widening::Int { from: arg.ty.width()?, to: factor.ty.width()?, is_signed: kind == Arith::ExtSI })
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn apply(self, lane: Lane) -> Lane {
        match self {
            Widening::None => lane,
            Widening::Int { from, to, is_signed } => int::resize(lane, from, to, is_signed),
            Widening::Float { from, to } => float::convert(lane, from, to, Rounding::NearestEven),
        }
    }
}

fn definition<'a>(body: &'a Block, value: &Value) -> Option<&'a Op> {
    body.ops.iter().find(|op| op.results.contains(value))
}

impl Contraction {
    pub fn of(body: &Block) -> Option<Contraction> {
        let ([lhs, rhs, total], [yielded]) = (&body.args[..], body.yielded()?) else { return None };
        let is_plain = |op: &Op| op.attrs.is_empty() && is_ordinary(op) && op.types().all(Type::is_scalar);
        let (add, multiply) = match total.ty {
            Type::Float(_) => (Arith::AddF, Arith::MulF),
            _ => (Arith::AddI, Arith::MulI),
        };
        let [first, second] = &definition(body, yielded).filter(|op| op.is(add))?.operands[..] else { return None };
        let (term, kept) = if second == total { (first, second) } else { (second, first) };
        let [a, b] = &definition(body, term).filter(|op| op.is(multiply))?.operands[..] else { return None };
        let widenings = [Widening::of(body, lhs, a)?, Widening::of(body, rhs, b)?];
        let count = 3 + widenings.iter().filter(|&&widening| widening != Widening::None).count();
        if kept != total || body.ops.len() != count || !body.ops.iter().all(is_plain) {
            return None;
        }
        Some(Contraction { element: total.ty.clone(), widenings, product_first: second == total, steps: 2 * count - 1 })
    }

    /// Says whether it ran: it needs linear addresses, and an output that only the parallel loops move along.
    pub fn run(
        &self,
        m: &mut Machine<'_>,
        operands: [&mut Operand<'_>; 3],
        counts: &[usize],
        reduces: &[bool],
    ) -> Result<bool> {
        let [lhs, rhs, output] = operands;
        let (Some(left), Some(right), Some(out)) = (&lhs.linear, &rhs.linear, &output.linear) else { return Ok(false) };
        let loops = |reducing: bool| (0..counts.len()).filter(move |&dim| reduces[dim] == reducing);
        let size = |reducing| lane_count(&loops(reducing).map(|dim| counts[dim]).collect::<Vec<_>>());
        let (Ok(elements), Ok(terms)) = (size(false), size(true)) else { return Ok(false) };
        if !output.view.keeps_apart() || loops(true).any(|dim| out.steps[dim] != 0) {
            return Ok(false);
        }
        let is_native = self.element.float().is_none_or(|format| matches!(format, Float::F32 | Float::F64));
        if is_native { m.spend_light(elements * terms * self.steps) } else { m.spend(elements * terms) }?;
        let along = |linear: &Linear, reducing: bool| {
            offsets(
                if reducing { 0 } else { linear.start },
                loops(reducing).map(|dim| (counts[dim], linear.steps[dim])),
            )
        };
        let memory = &m.world.memory;
        let side = |lanes, linear| Side { lanes, starts: along(linear, false), terms: along(linear, true) };
        let (sides, addresses) = ([side(lhs.lanes(memory)?, left), side(rhs.lanes(memory)?, right)], along(out, false));
        let initial = output.lanes(memory)?;
        let mut totals: Vec<Lane> = addresses.iter().map(|&address| initial[address]).collect();
        let saw_poison = match self.element.float() {
            Some(format) => self.floats(format, &sides, &mut totals),
            None => self.integers(&sides, &mut totals)?,
        };
        m.world.saw_poison |= saw_poison;
        let dest = output.lanes_mut(&mut m.world.memory)?;
        addresses.into_iter().zip(totals).for_each(|(address, total)| dest[address] = total);
        Ok(true)
    }

    /// Says whether any op of the body would have computed poison, or with uninitialised data.
    fn floats(&self, format: Float, sides: &[Side<'_>; 2], totals: &mut [Lane]) -> bool {
        let mut rows = [0, 1].map(|side| Rows::new(format, &sides[side], self.widenings[side]));
        for (element, total) in totals.iter_mut().enumerate() {
            let [lhs, rhs] = rows.each_mut().map(|rows| rows.of(element));
            let on_host = lhs.zip(rhs).and_then(|(lhs, rhs)| dense::dot(format, *total, lhs, rhs));
            *total = on_host.unwrap_or_else(|| self.float_lanes(format, sides, element, *total));
        }
        totals.iter().any(|total| total.state >= State::Uninitialised)
    }

    fn float_lanes(&self, format: Float, sides: &[Side<'_>; 2], element: usize, mut total: Lane) -> Lane {
        let mut sum = Sum::of(format, [Term::new(format, total)]);
        for term in 0..sides[0].terms.len() {
            let [a, b] = [0, 1].map(|side| self.widenings[side].apply(sides[side].at(element, term)));
            let product = FloatOp::Mul.apply(format, a, b);
            let (first, second) = if self.product_first { (product, total) } else { (total, product) };
            total = FloatOp::Add.apply(format, first, second);
            sum.add(Term::new(format, a).times(Term::new(format, b)));
        }
        sum.around(format, total)
    }

    fn integers(&self, [lhs, rhs]: &[Side<'_>; 2], totals: &mut [Lane]) -> Result<bool> {
        let (width, mut saw_poison) = (self.element.width().unwrap_or(128), false);
        let (mask, [left, right]) = (plumbline_ir::int::mask(width), self.widenings);
        for (first, totals) in (0..).step_by(ABREAST).zip(totals.chunks_mut(ABREAST)) {
            for term in 0..lhs.terms.len() {
                for (element, total) in (first..).zip(totals.iter_mut()) {
                    let (a, b) = (left.apply(lhs.at(element, term)), right.apply(rhs.at(element, term)));
                    if a.is_exact() && b.is_exact() && total.is_exact() {
                        total.bits = total.bits.wrapping_add(a.bits.wrapping_mul(b.bits)) & mask;
                        continue;
                    }
                    *total = IntOp::Add.apply(width, *total, IntOp::Mul.apply(width, a, b)?)?;
                    let computed = [(a, left != Widening::None), (b, right != Widening::None), (*total, true)];
                    saw_poison |=
                        computed.iter().any(|&(lane, is_result)| is_result && lane.state >= State::Uninitialised);
                }
            }
        }
        Ok(saw_poison)
    }
}

/// One input: where the factors of each element start, and how far from there each of them lies.
struct Side<'a> {
    lanes: &'a [Lane],
    starts: Vec<usize>,
    terms: Vec<usize>,
}

impl Side<'_> {
    #[inline(always)]
    fn at(&self, element: usize, term: usize) -> Lane {
        self.lanes[self.starts[element].wrapping_add(self.terms[term])]
    }
}

/// The factors of one input, decoded for each place where some element's start.
struct Rows<'a> {
    format: Float,
    side: &'a Side<'a>,
    widening: Widening,
    decoded: FxHashMap<usize, Option<Row>>,
}

impl<'a> Rows<'a> {
    fn new(format: Float, side: &'a Side<'a>, widening: Widening) -> Rows<'a> {
        Rows { format, side, widening, decoded: FxHashMap::default() }
    }

    fn of(&mut self, element: usize) -> Option<&Row> {
        let Rows { format, side, widening, decoded } = self;
        // The windows of a convolution overlap, so all of them together may be far larger than its input.
        if decoded.len() * side.terms.len().max(8) > MAX_LANES {
            decoded.clear();
        }
        let lanes = (0..side.terms.len()).map(|term| widening.apply(side.at(element, term)));
        decoded.entry(side.starts[element]).or_insert_with(|| Row::new(*format, lanes)).as_ref()
    }
}
