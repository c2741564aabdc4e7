//! The names of values and blocks, and their scopes.

use rustc_hash::FxHashMap;

use super::{Parser, Result};
use crate::{Op, Region, Type, Value, ValueId};

/// `%name#number`.
pub(super) type ValueName<'a> = (&'a str, usize);

/// A value used before its definition, which blocks out of dominance order need.
struct Forward {
    id: ValueId,
    first_use: usize,
    stated: Option<Type>,
}

#[derive(Default)]
struct RegionScope<'a> {
    values: Vec<ValueName<'a>>,
    /// Each label's number, in order of first mention.
    labels: FxHashMap<&'a str, usize>,
    /// By number: the label, where it is first mentioned, and its block once that is seen.
    blocks: Vec<(&'a str, usize, Option<usize>)>,
}

#[derive(Default)]
pub(super) struct Names<'a> {
    values: FxHashMap<ValueName<'a>, Value>,
    forward: FxHashMap<ValueName<'a>, Forward>,
    forward_names: FxHashMap<ValueId, ValueName<'a>>,
    /// The types of values that were used before they were defined.
    late_types: FxHashMap<ValueId, Type>,
    regions: Vec<RegionScope<'a>>,
}

impl Names<'_> {
    pub(super) fn open_region(&mut self) {
        self.regions.push(RegionScope::default());
    }

    pub(super) fn mentions_blocks(&self) -> bool {
        self.regions.last().is_some_and(|scope| !scope.blocks.is_empty())
    }
}

impl<'a> Parser<'a> {
    /// The name of a value that is about to be defined.
    pub(crate) fn value_name(&mut self) -> Result<&'a str> {
        self.prefixed("%", "a value, such as `%0`")
    }

    pub(super) fn define_value(&mut self, name: ValueName<'a>, ty: Type) -> Result<Value> {
        // Names are slices of the text, so each knows where it stands.
        let at = name.0.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        let value = match self.names.forward.remove(&name) {
            Some(Forward { stated: Some(stated), first_use, .. }) if stated != ty => {
                return self.error_at(first_use, format!("`{}` is used as {stated}, but it has type {ty}", name.0));
            }
            Some(forward) => {
                self.names.forward_names.remove(&forward.id);
                self.names.late_types.insert(forward.id, ty.clone());
                Value { id: forward.id, ty }
            }
            None => self.module.new_value(ty),
        };
        if self.names.values.insert(name, value.clone()).is_some() {
            return self.error_at(at, format!("`{}` is defined twice", name.0));
        }
        if let Some(scope) = self.names.regions.last_mut() {
            scope.values.push(name);
        }
        Ok(value)
    }

    /// A use of a value. It has the type of its definition.
    pub(crate) fn operand(&mut self) -> Result<Value> {
        let at = self.at;
        let mut name = (self.value_name()?, 0);
        if self.peek("#") && self.at == self.token_end {
            self.advance(1);
            name.1 = self.integer()? as usize;
        }
        if let Some(value) = self.names.values.get(&name) {
            return Ok(value.clone());
        }
        let module = &mut self.module;
        let unseen = || Forward { id: module.new_value(Type::Index).id, first_use: at, stated: None };
        let forward = self.names.forward.entry(name).or_insert_with(unseen);
        self.names.forward_names.insert(forward.id, name);
        Ok(Value { id: forward.id, ty: forward.stated.clone().unwrap_or(Type::Index) })
    }

    /// Any number of uses separated by commas. A comma that something else follows is left.
    pub(crate) fn operands(&mut self) -> Result<Vec<Value>> {
        let mut operands = Vec::new();
        let mut end = self.mark();
        while (operands.is_empty() || self.eat(",")) && self.peek("%") {
            operands.push(self.operand()?);
            end = self.mark();
        }
        self.rewind(end);
        Ok(operands)
    }

    /// Holds operands to the types that the text states for them, at `at`.
    pub(crate) fn bind(&mut self, operands: &mut [Value], stated: &[Type], at: usize) -> Result<()> {
        if operands.len() != stated.len() {
            return self.error_at(at, format!("expected {} operand types, found {}", operands.len(), stated.len()));
        }
        for (operand, stated) in operands.iter_mut().zip(stated) {
            if let Some(name) = self.names.forward_names.get(&operand.id)
                && let Some(forward) = self.names.forward.get_mut(name)
            {
                operand.ty = forward.stated.get_or_insert_with(|| stated.clone()).clone();
            }
            if operand.ty != *stated {
                return self.error_at(at, format!("an operand of type {} is used as {stated}", operand.ty));
            }
        }
        Ok(())
    }

    /// Checks that no use is left without a definition, and gives early uses their types.
    pub(super) fn finish_values(&mut self, ops: &mut [Op]) -> Result<()> {
        if let Some((name, forward)) = self.names.forward.iter().min_by_key(|(_, forward)| forward.first_use) {
            return self.error_at(forward.first_use, format!("`{}` is not defined", name.0));
        }
        let late = std::mem::take(&mut self.names.late_types);
        if !late.is_empty() {
            let mut retype = |value: &mut Value| value.ty = late.get(&value.id).unwrap_or(&value.ty).clone();
            ops.iter_mut().for_each(|op| op.walk_values_mut(&mut retype));
        }
        Ok(())
    }

    /// Whether no value is visible or awaited, so that what follows can be finished on its own.
    pub(super) fn no_values_around(&self) -> bool {
        self.names.values.is_empty() && self.names.forward.is_empty() && self.names.late_types.is_empty()
    }

    /// A block label. The number stands for the block until its region is closed.
    pub(crate) fn successor(&mut self) -> Result<usize> {
        let at = self.at;
        let label = self.prefixed("^", "a block, such as `^bb1`")?;
        let Some(scope) = self.names.regions.last_mut() else {
            return self.error_at(at, "a block stands outside any region");
        };
        Ok(*scope.labels.entry(label).or_insert_with(|| {
            scope.blocks.push((label, at, None));
            scope.blocks.len() - 1
        }))
    }

    /// Reads the label of the block at `position`.
    pub(super) fn define_block(&mut self, position: usize) -> Result<()> {
        let (at, number) = (self.at, self.successor()?);
        match self.names.regions.last_mut().and_then(|scope| scope.blocks[number].2.replace(position)) {
            Some(_) => self.error_at(at, "this block is defined twice"),
            None => Ok(()),
        }
    }

    pub(super) fn close_region(&mut self, region: &mut Region) -> Result<()> {
        let scope = self.names.regions.pop().unwrap_or_default();
        for name in &scope.values {
            self.names.values.remove(name);
        }
        for successor in region.blocks.iter_mut().flat_map(|block| &mut block.ops).flat_map(|op| &mut op.successors) {
            match scope.blocks[*successor] {
                (_, _, Some(position)) => *successor = position,
                (label, at, None) => return self.error_at(at, format!("`{label}` is not defined")),
            }
        }
        Ok(())
    }
}
