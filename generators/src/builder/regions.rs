//! Blocks inside ops. A block is built once, on sample values of its arguments; the op that holds it is then run whole
//! when it is emitted, and turned down if any iteration goes wrong.

use plumbline_ir::{Block, Op, Type, Value, ValueId};
use plumbline_oracle::{Datum, Lane};

use super::Builder;
use crate::NoCandidate;
use crate::config::{self, WORLDS};
use crate::constants;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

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
            (0..WORLDS).map(|_| Lane::exact(constants::element(self.u, ty, config::SAMPLE_ELEMENTS)).into()).collect();
        Sample { ty: ty.clone(), data }
    }

    pub(super) fn sampled(&mut self, samples: &[Sample]) -> Vec<Value> {
        let value = |sample: &Sample| {
            let value = self.module.new_value(sample.ty.clone());
            self.worlds
                .iter_mut()
                .zip(&sample.data)
                .for_each(|(world, datum)| world.values.insert(value.id, datum.clone()));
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
        if self.depth() == config::DEEPEST_REGION {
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
        let count = self.one_of(config::BODY_LENGTHS);
        if self.scalar || self.chance(config::SCALAR_BODY_PERCENT) { self.scalar_ops(count) } else { self.ops(count) }
    }

    /// A value to hand back in place of `like`, with its type and run-time sizes. Unused results of the open block are
    /// folded into it, so that they are not computed for nothing.
    pub fn yielded(&mut self, like: &Value) -> Result<Value> {
        let sizes = self.sizes(like);
        let fits = |b: &Self, value: &Value| value.ty == like.ty && b.sizes(value) == sizes;
        let local = self.local_results();
        for other in self.unused(|value| local.contains(&value.id) && value.ty.is_scalar() && value.ty != like.ty) {
            if like.ty.is_scalar() && self.chance(config::CAST_FOR_YIELD_PERCENT) {
                _ = self.attempt(|b| b.convert(&other, &like.ty));
            }
        }
        let local = self.local_results();
        let mut loose = self.unused(|value| fits(self, value) && (local.contains(&value.id) || value.id == like.id));
        let mut result = match loose.pop() {
            Some(last) if !loose.is_empty() || self.chance(config::YIELD_LOCAL_PERCENT) => last,
            _ => self.value_sized(&like.ty, &sizes)?,
        };
        while let Some(other) = loose.pop()
            && !like.ty.is_memref()
            && self.chance(config::COMBINE_FOR_YIELD_PERCENT)
        {
            result = self.combine(other, result.clone()).unwrap_or(result);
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
}
