//! What a rule can see beyond its own op.

use rustc_hash::FxHashMap;

use crate::{Attr, Attrs, Module, Op, Value, ValueId};

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Definition<'a> {
    Result(&'a Op),
    /// An argument of a block in one of this op's regions.
    Argument(&'a Op),
}

#[derive(Debug, Default)]
pub struct Scope<'a> {
    pub(super) ancestors: Vec<&'a Op>,
    /// Each visible value's definition, and how many ancestors that has.
    pub(super) values: FxHashMap<ValueId, (Definition<'a>, usize)>,
    pub(super) symbols: FxHashMap<&'a str, &'a Op>,
    /// Those of the outermost module, which is no ancestor.
    pub(super) attrs: Option<&'a Attrs>,
}

impl<'a> Scope<'a> {
    /// For an op that is not in place yet: it sees the module's symbols and the results of `earlier`, and no parent.
    pub fn partial(module: &'a Module, earlier: impl IntoIterator<Item = &'a Op>) -> Scope<'a> {
        let results = |op: &'a Op| op.results.iter().map(move |result| (result.id, (Definition::Result(op), 0)));
        Scope {
            ancestors: Vec::new(),
            attrs: Some(&module.attrs),
            values: earlier.into_iter().flat_map(results).collect(),
            symbols: module.ops.iter().filter_map(|op| Some((op.symbol()?, op))).collect(),
        }
    }

    /// The ops around this one, outermost first.
    pub fn ancestors(&self) -> &[&'a Op] {
        &self.ancestors
    }

    pub fn parent(&self) -> Option<&'a Op> {
        self.ancestors.last().copied()
    }

    /// A symbol of the nearest module.
    pub fn symbol(&self, name: &str) -> Option<&'a Op> {
        self.symbols.get(name).copied()
    }

    /// An attribute of the nearest module.
    pub fn module_attr(&self, name: &str) -> Option<&'a Attr> {
        self.ancestors.iter().rfind(|op| op.is_module()).map(|module| &module.attrs).or(self.attrs)?.get(name)
    }

    pub fn definition(&self, value: &Value) -> Option<Definition<'a>> {
        self.values.get(&value.id).map(|&(definition, _)| definition)
    }

    /// The op in one of whose regions the value is defined.
    pub fn owner(&self, value: &Value) -> Option<&'a Op> {
        self.ancestors.get(self.values.get(&value.id)?.1.checked_sub(1)?).copied()
    }

    /// The attribute, when a constant op defines the value.
    pub fn constant(&self, value: &Value) -> Option<&'a Attr> {
        match self.definition(value)? {
            Definition::Result(op) => op.constant(),
            Definition::Argument(_) => None,
        }
    }
}
