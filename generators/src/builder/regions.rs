//! Blocks inside ops. A block is built once, on sample values of its arguments; the op that holds it is then run whole
//! when it is emitted, and turned down if any iteration goes wrong.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::{Block, Op, Type, Value, ValueId};
use plumbline_oracle::{Datum, Lane};

use super::{Builder, WORLDS};
use crate::NoCandidate;
use crate::constants::{self, Numbers};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// Regions inside one another, below the function's body.
const DEEPEST: usize = 3;

/// The type of a block argument, and a value for it to have in each world while the block is built.
#[derive(Clone)]
pub(crate) struct Sample {
    pub ty: Type,
    pub data: Vec<Datum>,
}

impl Sample {
    pub fn index(value: i64) -> Sample {
        Sample { ty: Type::Index, data: vec![Lane::index(value).into(); WORLDS] }
    }
}

impl Builder<'_, '_> {
    pub fn sample(&self, value: &Value) -> Sample {
        Sample { ty: value.ty.clone(), data: self.data(value).map(|(datum, _)| datum.clone()).collect() }
    }

    pub fn samples(&self, values: &[Value]) -> Vec<Sample> {
        values.iter().map(|value| self.sample(value)).collect()
    }

    /// Small numbers of a scalar type, for a block that gets elements.
    pub fn scalar_sample(&mut self, ty: &Type) -> Sample {
        let data =
            (0..WORLDS).map(|_| Lane::exact(constants::element(self.u, ty, Numbers::Between(1, 5))).into()).collect();
        Sample { ty: ty.clone(), data }
    }

    pub(super) fn sampled(&mut self, samples: &[Sample]) -> Vec<Value> {
        let value = |sample: &Sample| {
            let value = self.module.new_value(sample.ty.clone());
            self.worlds
                .iter_mut()
                .zip(&sample.data)
                .for_each(|(world, datum)| _ = world.values.insert(value.id, datum.clone()));
            value
        };
        samples.iter().map(value).collect()
    }

    /// A block with arguments like `samples`. `build` fills it and returns its terminator. What it does to memory is
    /// undone afterwards, since the op that holds it has not run yet.
    pub fn block(
        &mut self,
        samples: &[Sample],
        build: impl FnOnce(&mut Self, &[Value]) -> Result<Op>,
    ) -> Result<Block> {
        if self.depth() == DEEPEST {
            return Err(NoCandidate);
        }
        let (outer, parameters, memories) = (self.pool.len(), self.parameters.len(), self.memories());
        let args = self.sampled(samples);
        self.offer(&args);
        self.open.push(Vec::new());
        let terminator = build(self, &args);
        let mut ops = self.open.pop().unwrap_or_default();
        self.pool.truncate(outer);
        self.restore(memories);
        // The buffers of arguments that were made meanwhile went with the rest.
        for (parameter, inputs) in
            self.parameters[parameters..].iter().filter(|(parameter, _)| parameter.ty.is_memref())
        {
            for (world, input) in self.worlds.iter_mut().zip(inputs) {
                let datum = world.argument(&parameter.ty, input).ok().candidate()?;
                world.values.insert(parameter.id, datum);
            }
        }
        ops.push(terminator?);
        Ok(Block { args, ops })
    }

    /// A block that sees no value from outside, as a function's body does.
    pub fn isolated_block(
        &mut self,
        samples: &[Sample],
        build: impl FnOnce(&mut Self, &[Value]) -> Result<Op>,
    ) -> Result<Block> {
        let outer = (std::mem::replace(&mut self.floor, self.pool.len()), std::mem::replace(&mut self.isolated, true));
        let block = self.block(samples, build);
        (self.floor, self.isolated) = outer;
        block
    }

    /// Fills the open block with a few ops: from the profile, or scalar arithmetic.
    pub fn body(&mut self) {
        let count = self.one_of([1, 0, 1, 2, 2, 3, 4]);
        if self.scalar || self.chance(30) { self.scalar_ops(count) } else { self.ops(count) }
    }

    /// A value to hand back in place of `like`, with its type and run-time sizes. Unused results of the open block are
    /// folded into it, so that they are not computed for nothing.
    pub fn yielded(&mut self, like: &Value) -> Result<Value> {
        let sizes = self.sizes(like);
        let fits = |b: &Self, value: &Value| value.ty == like.ty && b.sizes(value) == sizes;
        let local = self.local_results();
        for other in self.unused(|value| local.contains(&value.id) && value.ty.is_scalar() && value.ty != like.ty) {
            if like.ty.is_scalar() && self.chance(70) {
                _ = self.attempt(|b| b.convert(&other, &like.ty));
            }
        }
        let local = self.local_results();
        let mut loose = self.unused(|value| fits(self, value) && (local.contains(&value.id) || value.id == like.id));
        let mut result = match loose.pop() {
            Some(last) if !loose.is_empty() || self.chance(85) => last,
            _ => self.value_sized(&like.ty, &sizes)?,
        };
        while let Some(other) = loose.pop().filter(|_| !like.ty.is_memref() && self.chance(80)) {
            let combine = if like.ty.float().is_some() { Arith::AddF } else { self.one_of([Arith::AddI, Arith::XOrI]) };
            result = self.emit_one(Op::new(combine, &[other, result.clone()]), like.ty.clone()).unwrap_or(result);
        }
        self.mark_used(&result);
        Ok(result)
    }

    fn local_results(&self) -> Vec<ValueId> {
        self.open.last().into_iter().flatten().flat_map(|op| &op.results).map(|result| result.id).collect()
    }

    pub fn all_yielded(&mut self, like: &[Value]) -> Result<Vec<Value>> {
        like.iter().map(|value| self.yielded(value)).collect()
    }

    /// Casts a scalar to another scalar type.
    pub fn convert(&mut self, value: &Value, to: &Type) -> Result<Value> {
        let widens = value.ty.width() < to.width();
        let cast = match (&value.ty, to) {
            (from, to) if from == to => return Ok(value.clone()),
            (Type::Index, Type::Float(_)) => {
                return self.convert(value, &Type::I32).and_then(|int| self.convert(&int, to));
            }
            (Type::Index, _) | (_, Type::Index) => Arith::IndexCast,
            (Type::Int(..), Type::Int(..)) if widens => self.one_of([Arith::ExtSI, Arith::ExtUI]),
            (Type::Int(..), Type::Int(..)) => Arith::TruncI,
            (Type::Int(..), _) => Arith::SIToFP,
            (_, Type::Int(..)) => Arith::FPToSI,
            _ if widens => Arith::ExtF,
            _ => Arith::TruncF,
        };
        self.emit_one(Op::new(cast, std::slice::from_ref(value)), to.clone())
    }
}
