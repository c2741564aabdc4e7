//! Triton kernels: a load, a short chain of steps that each work on the last result, and a store.
//!
//! Each load and each store has a buffer of its own, so no kernel races. In about half of them every tensor has a
//! layout, drawn at random.

mod access;
mod combine;
mod control;
mod draft;
mod indices;
mod layouts;
mod maths;
mod shapes;

use arbitrary::Unstructured;
use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::dialects::triton::tt::Tt;
use plumbline_ir::dialects::triton::ttg::Ttg;
use plumbline_ir::versions::Spelling;
use plumbline_ir::{Dialect, OpKind, Value};

use self::draft::Draft;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};
use crate::{Program, config};

/// Gives up, with `None` and before it writes an op, on a tensor that it does not suit.
type Step = fn(&mut Draft<'_, '_>, &Value) -> Option<Value>;

const fn tt(op: Tt) -> Option<OpKind> {
    Some(OpKind::Tt(op))
}

/// Each step, with the op that it is known by and its weight. These keep the shape, so they can stand in a region.
const KEEPING_SHAPE: &[(Step, Option<OpKind>, usize)] = &[
    (|draft, x| draft.arithmetic(x), None, 10),
    (|draft, x| draft.compare(x), None, 4),
    (|draft, x| draft.select(x), None, 4),
    (|draft, x| draft.cast(x), None, 7),
    (|draft, x| draft.bitcast(x), tt(Tt::Bitcast), 1),
    (|draft, x| draft.high_product(x), tt(Tt::MulHiUI), 1),
    (|draft, x| draft.scan(x), tt(Tt::Scan), 14),
    (|draft, x| draft.exchange(x), tt(Tt::AtomicRmw), 2),
    (|draft, x| draft.relayout(x), Some(OpKind::Ttg(Ttg::ConvertLayout)), 26),
    (|draft, x| draft.through_shared(x, false), Some(OpKind::Ttg(Ttg::LocalAlloc)), 10),
];
const OTHERS: &[(Step, Option<OpKind>, usize)] = &[
    (|draft, x| draft.reduce(x), tt(Tt::Reduce), 14),
    (|draft, x| draft.broadcast(x), tt(Tt::Broadcast), 6),
    (|draft, x| draft.reshape(x), tt(Tt::Reshape), 7),
    (|draft, x| draft.transpose(x), tt(Tt::Trans), 7),
    (|draft, x| draft.through_shared(x, true), Some(OpKind::Ttg(Ttg::MemDescTrans)), 9),
    (|draft, x| draft.join(x), tt(Tt::Join), 4),
    (|draft, x| draft.split(x), tt(Tt::Split), 5),
    (|draft, x| draft.gather(x), tt(Tt::Gather), 6),
    (|draft, x| draft.histogram(x), tt(Tt::Histogram), 5),
    (|draft, x| draft.dot(x), tt(Tt::Dot), 3),
    (|draft, x| draft.repeat(x), Some(OpKind::Scf(Scf::For)), 4),
    (|draft, x| draft.stream(x), Some(OpKind::Scf(Scf::For)), 4),
    (|draft, x| draft.branch(x), Some(OpKind::Scf(Scf::If)), 3),
];

impl Draft<'_, '_> {
    fn step_among(&mut self, tables: &[&[(Step, Option<OpKind>, usize)]], x: &Value) -> Option<Value> {
        let is_wanted = |op: OpKind| self.wanted.iter().any(|&it| it == op || (is_shared(it) && is_shared(op)));
        let weighed = |&(step, op, weight): &(Step, Option<OpKind>, usize)| match op {
            Some(op) if !self.spelling.has(op) => (step, 0),
            Some(op) if is_wanted(op) => (step, 2 * config::WANTED_STEP_WEIGHT),
            _ => (step, weight),
        };
        let steps: Vec<(Step, usize)> = tables.iter().copied().flatten().map(weighed).collect();
        let next = (0..config::REQUIRED_TRIES).find_map(|_| self.u.weighted(&steps)?(self, x))?;
        self.tensors.push(next.clone());
        Some(next)
    }

    fn body(&mut self) -> Option<()> {
        let (dims, elem) = (self.shape(), self.element());
        let ty = self.addressable(&dims, elem);
        let mut x = self.load(&ty);
        self.tensors.push(x.clone());
        for _ in 0..self.u.within(config::TRITON_STEPS) {
            x = self.step_among(&[KEEPING_SHAPE, OTHERS], &x)?;
        }
        if !self.u.chance(config::ATOMIC_PERCENT) || self.accumulate(&x).is_none() {
            self.store(&x);
        }
        if self.u.chance(config::EARLIER_STORE_PERCENT) {
            let earlier = self.u.any_of(&self.tensors)?.clone();
            self.store(&earlier);
        }
        Some(())
    }
}

fn is_shared(op: OpKind) -> bool {
    op.dialect() == Dialect::Ttg && op != Ttg::ConvertLayout.into()
}

/// A kernel named [`Program::ENTRY`] that is likely to have each of the `required` ops.
pub(crate) fn generate(u: &mut Unstructured<'_>, spelling: &Spelling, required: &[OpKind]) -> Result<Program> {
    let has_layouts = required.iter().any(|op| op.dialect() == Dialect::Ttg) || u.chance(config::OWN_LAYOUTS_PERCENT);
    let mut draft = Draft::new(u, spelling, required, has_layouts);
    draft.body().candidate()?;
    Ok(draft.finish())
}
