//! Finding or making the values that an op needs.

use plumbline_ir::{Attr, DYNAMIC, Type, Value};

use super::Builder;
use crate::NoCandidate;
use crate::config::{self, WORLDS};
use crate::constants::{self, Numbers, literal_type};
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

impl Builder<'_, '_> {
    /// Each value in scope, oldest first, and whether something uses it. The entry's arguments are in scope from its
    /// start, wherever they were made.
    pub(super) fn all_in_scope(&self) -> impl Iterator<Item = (&Value, bool)> {
        let parameters = if self.isolated { &[][..] } else { &self.parameters };
        let parameters = parameters.iter().map(|(parameter, _)| (parameter, true));
        let computed = self.pool[self.floor..].iter().filter(|entry| !entry.retired);
        parameters.chain(computed.map(|entry| (&entry.value, entry.used)))
    }

    /// Those of them that a declared op can be run on.
    fn in_scope(&self) -> impl Iterator<Item = (&Value, bool)> {
        self.all_in_scope().filter(|(value, _)| !self.dataless.contains(&value.id))
    }

    /// The values in scope that pass `test`, oldest first.
    pub fn visible(&self, test: impl Fn(&Value) -> bool) -> Vec<Value> {
        self.in_scope().filter(|(value, _)| test(value)).map(|(value, _)| value.clone()).collect()
    }

    /// Those of them that nothing uses yet.
    pub fn unused(&self, test: impl Fn(&Value) -> bool) -> Vec<Value> {
        self.in_scope().filter(|&(value, used)| !used && test(value)).map(|(value, _)| value.clone()).collect()
    }

    /// A value in scope that passes `test`. New and unused ones are favoured, which makes chains.
    pub fn pick(&mut self, test: impl Fn(&Self, &Value) -> bool) -> Option<Value> {
        let fitting: Vec<_> = self.in_scope().filter(|(value, _)| test(self, value)).collect();
        let last = fitting.len().checked_sub(1)?;
        let weigh = |(i, (value, used)): (usize, &(&Value, bool))| {
            let weight = if *used { config::USED_WEIGHT } else { config::UNUSED_WEIGHT };
            ((*value).clone(), if i == last { weight * config::NEWEST_BOOST } else { weight })
        };
        let weighted: Vec<_> = fitting.iter().enumerate().map(weigh).collect();
        self.weighted(&weighted).cloned()
    }

    /// Mostly a value in scope that passes `test`; otherwise what `make` gives.
    pub fn pick_or(
        &mut self,
        test: impl Fn(&Self, &Value) -> bool,
        make: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        match self.pick(test) {
            Some(value) if !self.chance(config::NEW_FIRST_OPERAND_PERCENT) => Ok(value),
            _ => make(self),
        }
    }

    /// A value of this type, old or new. Its dynamic sizes may be anything.
    pub fn value(&mut self, ty: &Type) -> Result<Value> {
        match self.pick(|_, value| value.ty == *ty) {
            Some(value) if !self.chance(config::NEW_OPERAND_PERCENT) => Ok(value),
            _ => self.fresh(ty),
        }
    }

    /// A value of this type and these run-time sizes, old or new.
    pub fn value_sized(&mut self, ty: &Type, sizes: &[i64]) -> Result<Value> {
        match self.pick(|b, value| value.ty == *ty && b.sizes(value) == sizes) {
            Some(value) if !self.chance(config::NEW_SIZED_OPERAND_PERCENT) => Ok(value),
            _ => self.fresh_sized(ty, sizes, self.profile.numbers),
        }
    }

    /// A new constant or argument.
    pub fn fresh(&mut self, ty: &Type) -> Result<Value> {
        let dims = ty.dims().map_or_else(|| self.shape(config::UNRANKED_RANKS), <[i64]>::to_vec);
        let sizes: Vec<i64> = dims.into_iter().map(|dim| if dim == DYNAMIC { self.size() } else { dim }).collect();
        self.fresh_sized(ty, &sizes, self.profile.numbers)
    }

    pub fn fresh_sized(&mut self, ty: &Type, sizes: &[i64], numbers: Numbers) -> Result<Value> {
        let signless = !matches!(ty, Type::Int(_, plumbline_ir::Sign::Signed | plumbline_ir::Sign::Unsigned));
        let has_constants =
            signless && ty.has_numbers() && !ty.is_opaque() && !ty.is_memref() && ty.element_count().is_some();
        if has_constants && (self.isolated || self.chance(self.profile.constant_percent)) {
            let splat_percent = if ty.is_scalable() { 100 } else { config::CONSTANT_SPLAT_PERCENT };
            let value = constants::constant(self.u, ty, numbers, splat_percent);
            self.constant(value)
        } else {
            self.argument_with(ty, |b| {
                let input = constants::constant(b.u, &literal_type(ty, sizes), numbers, config::INPUT_SPLAT_PERCENT);
                constants::within_range(input, ty)
            })
        }
    }

    /// A new argument of the entry function. `input` is asked once for each world, and gives a constant of
    /// [`literal_type`].
    pub fn argument_with(&mut self, ty: &Type, mut input: impl FnMut(&mut Self) -> Attr) -> Result<Value> {
        if self.isolated || !ty.has_numbers() {
            return Err(NoCandidate);
        }
        let inputs: Vec<Attr> = (0..WORLDS).map(|_| input(self)).collect();
        let parameter = self.module.new_value(ty.clone());
        for (world, input) in self.worlds.iter_mut().zip(&inputs) {
            let datum = world.argument(ty, input).ok().candidate()?;
            world.values.insert(parameter.id, datum);
        }
        self.parameters.push((parameter.clone(), inputs));
        Ok(parameter)
    }

    pub fn index(&mut self, value: i64) -> Result<Value> {
        self.constant(Attr::index(value))
    }

    /// A scalar integer that lies in `low..=high` on every input: one in scope, a constant, or a new argument. With
    /// `low == high` it is a known number that the compiler may not be able to see.
    pub fn int_between(&mut self, ty: &Type, low: i64, high: i64) -> Result<Value> {
        let width = ty.width().candidate()?;
        if low > high {
            return Err(NoCandidate);
        }
        let in_range = |lane: plumbline_oracle::Lane| {
            lane.is_exact() && (low.into()..=high.into()).contains(&plumbline_ir::int::signed(lane.bits, width))
        };
        let fits = |b: &Self, value: &Value| {
            value.ty == *ty && b.data(value).all(|(datum, _)| datum.lane().is_ok_and(in_range))
        };
        match self.pick(fits) {
            Some(value) if !self.chance(config::NEW_OPERAND_PERCENT) => Ok(value),
            _ => self.fresh_sized(ty, &[], Numbers::Between(low, high)),
        }
    }

    pub fn index_between(&mut self, low: i64, high: i64) -> Result<Value> {
        self.int_between(&Type::Index, low, high)
    }

    /// An index into each of these sizes. An index of 0 hides a wrong stride, so often there is none that can be avoided.
    pub fn indices_within(&mut self, sizes: &[i64]) -> Result<Vec<Value>> {
        let first = i64::from(self.chance(config::NONZERO_INDEX_PERCENT));
        sizes.iter().map(|&size| self.index_between(first.min(size - 1).max(0), size - 1)).collect()
    }
}
