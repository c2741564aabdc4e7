//! TPU kernels: a load, a short chain of steps that each work on the last result, and a store.
//!
//! Mosaic gives each vector a layout, and must reconcile layouts wherever values meet. So the steps bring in operands
//! of unlike origin, and sizes and offsets lie at and around those of a register. Kernels are defined on all inputs.

mod access;
mod control;
mod draft;
mod maths;
mod shapes;

use arbitrary::Unstructured;
use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::dialects::tpu::Tpu;
use plumbline_ir::dialects::vector::Vector;
use plumbline_ir::int::wrap;
use plumbline_ir::versions::Spelling;
use plumbline_ir::{Attr, OpKind, Type, Value};

use self::draft::Draft;
use crate::Program;
use crate::config::{self, Ending, LONGEST_KERNEL};
use crate::constants::literal_type;
use crate::draw::{Draw, entropy};
use crate::generator::{Candidate, Result};

/// Gives up, with `None`, on a vector that it does not suit or that Mosaic would refuse.
type Step = fn(&mut Draft<'_, '_>, &Value) -> Option<Value>;

/// Each step, with the op that it is known by and its weight.
const STEPS: &[(Step, Option<OpKind>, usize)] = &[
    (|draft, x| draft.binary(x), None, 14),
    (|draft, x| draft.compare(x), None, 12),
    (|draft, x| draft.select(x), None, 10),
    (|draft, x| draft.cast(x), None, 12),
    (|draft, x| draft.unary(x), None, 3),
    (|draft, x| draft.through_scratch(x), None, 3),
    (|draft, x| draft.broadcast(x), Some(OpKind::Vector(Vector::Broadcast)), 8),
    (|draft, x| draft.reshape(x), Some(OpKind::Vector(Vector::ShapeCast)), 14),
    (|draft, x| draft.transpose(x), Some(OpKind::Vector(Vector::Transpose)), 6),
    (|draft, x| draft.slice(x), Some(OpKind::Vector(Vector::ExtractStridedSlice)), 8),
    (|draft, x| draft.layer_of(x), Some(OpKind::Vector(Vector::Extract)), 2),
    (|draft, x| draft.through_scalar(x), Some(OpKind::Vector(Vector::Extract)), 3),
    (|draft, x| draft.reduce(x), Some(OpKind::Vector(Vector::MultiReduction)), 8),
    (|draft, x| draft.concatenate(x), Some(OpKind::Tpu(Tpu::Concatenate)), 8),
    (|draft, x| draft.rotate(x), Some(OpKind::Tpu(Tpu::DynamicRotate)), 6),
    (|draft, x| draft.bitcast(x), Some(OpKind::Tpu(Tpu::Bitcast)), 4),
    (|draft, x| draft.gather(x), Some(OpKind::Tpu(Tpu::DynamicGather)), 2),
    (|draft, x| draft.matmul(x), Some(OpKind::Tpu(Tpu::Matmul)), 3),
    (|draft, x| draft.repeat(x), Some(OpKind::Scf(Scf::For)), 2),
    (|draft, x| draft.branch(x), Some(OpKind::Scf(Scf::If)), 2),
];

impl Draft<'_, '_> {
    fn step(&mut self, x: &Value) -> Option<Value> {
        let weighed = |&(step, op, weight): &(Step, Option<OpKind>, usize)| {
            (step, if op.is_some_and(|op| self.wanted.contains(&op)) { config::WANTED_STEP_WEIGHT } else { weight })
        };
        let steps: Vec<(Step, usize)> = STEPS.iter().map(weighed).collect();
        let step = *self.weighted(&steps)?;
        step(self, x)
    }

    /// Calls `make` until something comes of it.
    fn insist<T>(&mut self, make: impl Fn(&mut Self) -> Option<T>) -> Option<T> {
        (0..config::REQUIRED_TRIES).find_map(|_| self.attempt(&make))
    }

    fn body(&mut self) -> Option<()> {
        let mut x = self.insist(|draft| {
            let ty = Type::vector(&draft.shape()?, draft.element()?);
            if draft.chance(config::FIRST_LOAD_PERCENT) { draft.load(&ty) } else { draft.operand(&ty) }
        })?;
        for _ in 0..self.within(config::KERNEL_STEPS) {
            if self.length() >= LONGEST_KERNEL {
                break;
            }
            x = self.insist(|draft| {
                let next = draft.step(&x)?;
                (draft.length() <= LONGEST_KERNEL + config::KERNEL_OVERSHOOT).then_some(next)
            })?;
        }
        self.insist(|draft| match draft.one_by_weight(config::ENDINGS) {
            Ending::StoreScalar => draft.element_of(&x).and_then(|scalar| draft.store_scalar(&scalar)),
            Ending::StoreIf => draft.store_if(&x),
            Ending::Accumulate if !draft.counters.is_empty() => draft.accumulate(&x),
            Ending::Accumulate | Ending::Store => draft.store(&x),
        })?;
        if self.chance(config::SECOND_STORE_PERCENT) && self.length() < LONGEST_KERNEL {
            let other = self.pick(&self.vectors.clone())?;
            self.attempt(|draft| draft.store(&other));
        }
        Some(())
    }
}

/// Elements that differ from their neighbours, so that any scrambling shows. Floats are small whole numbers, which keep
/// sums exact in any order.
fn input(u: &mut Unstructured<'_>, ty: &Type) -> Attr {
    let (true, Some(dims), Some(count), Some(width)) = (ty.is_memref(), ty.dims(), ty.element_count(), ty.width())
    else {
        return Attr::splat(ty, 0);
    };
    let (bytes, whole_range) = (entropy(&[u.seed()], 4 * count), u.chance(config::WHOLE_RANGE_INPUT_PERCENT));
    let small: Vec<u128> =
        (-60..=60).map(|n| ty.float().map_or(wrap(n, width), |format| format.encode(n as f64))).collect();
    let element = |bytes: &[u8]| {
        let random = bytes.iter().fold(0, |bits, &byte| bits << 8 | usize::from(byte));
        if whole_range && ty.float().is_none() { wrap(random as i128, width) } else { small[random % small.len()] }
    };
    Attr::dense(literal_type(ty, dims), bytes.chunks(4).map(element).collect())
}

/// A kernel named [`Program::ENTRY`] that is likely to have each of the `required` ops.
pub(crate) fn generate(u: &mut Unstructured<'_>, spelling: &Spelling, required: &[OpKind]) -> Result<Program> {
    let grid: Vec<i64> = (0..u.one_by_weight(config::GRID_RANKS)).map(|_| u.within(config::OUTER_SIZES)).collect();
    let mut draft = Draft::new(u, spelling, required, &grid);
    draft.body().candidate()?;
    let module = draft.finish(Program::ENTRY);
    let inputs = module.signature(Program::ENTRY).candidate()?.inputs.iter().map(|ty| input(u, ty)).collect();
    Ok(Program { module, inputs: vec![inputs] })
}
