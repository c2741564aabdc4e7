//! Ops, regions and blocks. An op owns everything under it and each use of a value carries its type, so an op can be
//! checked, cloned or moved without the module around it.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use crate::decl::{OpDef, SEGMENT_SIZES, could_be_inherent};
use crate::registry::Description;
use crate::{Attr, Attrs, OpKind, Type};

/// Unique within a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub id: ValueId,
    pub ty: Type,
}

pub fn types_of(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty.clone()).collect()
}

/// Which op it is, with all that is known of that. Names are equal when their text is, described or not.
#[derive(Clone, Debug)]
pub enum OpName {
    /// Declared in Rust.
    Known(OpKind),
    /// Described at run time. To the verifier and the interpreter it is unknown.
    Described(Arc<Description>),
    Unknown(Arc<str>),
}

impl OpName {
    pub fn as_str(&self) -> &str {
        match self {
            OpName::Known(kind) => kind.name(),
            OpName::Described(description) => &description.name,
            OpName::Unknown(name) => name,
        }
    }

    pub fn dialect(&self) -> &str {
        self.as_str().split('.').next().unwrap_or_default()
    }
}

impl PartialEq for OpName {
    fn eq(&self, other: &OpName) -> bool {
        match (self, other) {
            (OpName::Known(a), OpName::Known(b)) => a == b,
            _ => self.as_str() == other.as_str(),
        }
    }
}

impl Eq for OpName {}

impl Hash for OpName {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Op {
    pub name: OpName,
    pub operands: Vec<Value>,
    pub results: Vec<Value>,
    /// Attributes that have their declared default are left out; [`Op::attr`] supplies them.
    pub attrs: Attrs,
    /// The `<..>` part of an unknown op. A known op keeps it among `attrs`, but for entries that would pass for
    /// discardable there.
    pub properties: Option<Attr>,
    pub regions: Vec<Region>,
    /// Positions of blocks in the enclosing region.
    pub successors: Vec<usize>,
    /// Where the op starts in its source, in bytes.
    pub offset: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    pub args: Vec<Value>,
    pub ops: Vec<Op>,
}

impl From<Block> for Region {
    fn from(block: Block) -> Region {
        Region { blocks: vec![block] }
    }
}

impl Region {
    /// The ops that end a block and do not branch.
    pub fn exits(&self) -> impl Iterator<Item = &Op> {
        self.blocks.iter().filter_map(|block| block.ops.last()).filter(|end| end.successors.is_empty())
    }
}

impl Block {
    /// The operands of the last op: what a structured region hands back.
    pub fn yielded(&self) -> Option<&[Value]> {
        self.ops.last().map(|op| op.operands.as_slice())
    }
}

impl Op {
    pub fn named(name: OpName) -> Op {
        Op {
            name,
            operands: Vec::new(),
            results: Vec::new(),
            attrs: Attrs::default(),
            properties: None,
            regions: Vec::new(),
            successors: Vec::new(),
            offset: 0,
        }
    }

    pub fn new(kind: impl Into<OpKind>, operands: &[Value]) -> Op {
        Op { operands: operands.to_vec(), ..Op::named(OpName::Known(kind.into())) }
    }

    /// An op with one list of operands for each declared group.
    pub fn grouped(kind: impl Into<OpKind>, groups: &[&[Value]]) -> Op {
        let mut op = Op::new(kind, &[]);
        op.set_groups(groups);
        op
    }

    /// Replaces the operands, and records the sizes of the groups where the op needs them.
    pub fn set_groups(&mut self, groups: &[impl AsRef<[Value]>]) {
        self.operands = groups.iter().flat_map(|group| group.as_ref().iter().cloned()).collect();
        let sizes = || Attr::i32s(&groups.iter().map(|group| group.as_ref().len() as i64).collect::<Vec<_>>());
        if self.def().is_some_and(|def| def.segments) {
            self.attrs.set(SEGMENT_SIZES, sizes());
        } else if let Some(name) = self.description().and_then(|description| description.operand_segments.clone()) {
            self.set_attr(name, sizes());
        }
    }

    /// The operands, one list for each declared or described group.
    pub fn groups(&self) -> Option<Vec<Vec<Value>>> {
        if let Some(description) = self.description() {
            return Some(description.operand_ranges(self)?.into_iter().map(|at| self.operands[at].to_vec()).collect());
        }
        let def = self.def()?;
        (0..def.operands.len()).map(|i| Some(self.operands[def.operand_range(self, i)?].to_vec())).collect()
    }

    pub fn with_attr(mut self, name: impl Into<Cow<'static, str>>, value: Attr) -> Op {
        self.attrs.set(name, value);
        self
    }

    /// Sets a declared enum or flags attribute by its keyword. A keyword that it lacks sets nothing.
    pub fn with_keyword(self, name: &'static str, keyword: &str) -> Op {
        match self.def().and_then(|def| def.attr_def(name)?.kind.encode_keyword(keyword)) {
            Some(value) => self.with_attr(name, value),
            None => self,
        }
    }

    pub fn with_region(mut self, region: impl Into<Region>) -> Op {
        self.regions.push(region.into());
        self
    }

    pub fn with_results(mut self, results: Vec<Value>) -> Op {
        self.results = results;
        self
    }

    pub fn with_successors(mut self, successors: &[usize]) -> Op {
        self.successors = successors.to_vec();
        self
    }

    pub fn kind(&self) -> Option<OpKind> {
        match self.name {
            OpName::Known(kind) => Some(kind),
            OpName::Described(_) | OpName::Unknown(_) => None,
        }
    }

    pub fn description(&self) -> Option<&Arc<Description>> {
        match &self.name {
            OpName::Described(description) => Some(description),
            OpName::Known(_) | OpName::Unknown(_) => None,
        }
    }

    pub fn is(&self, kind: impl Into<OpKind>) -> bool {
        self.kind() == Some(kind.into())
    }

    pub fn def(&self) -> Option<&'static OpDef> {
        self.kind().map(OpKind::def)
    }

    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// Whether it is declared or described as a terminator.
    pub fn is_terminator(&self) -> bool {
        self.is_declared_terminator() || self.description().is_some_and(|description| description.traits.terminator)
    }

    pub(crate) fn is_declared_terminator(&self) -> bool {
        self.def().is_some_and(|def| def.terminator)
    }

    /// Whether it, or an op under it, is described at run time.
    pub fn has_described_ops(&self) -> bool {
        self.description().is_some() || self.blocks().flat_map(|block| &block.ops).any(Op::has_described_ops)
    }

    /// The value of an op that only materialises an attribute.
    pub fn constant(&self) -> Option<&Attr> {
        self.attr(self.def()?.constant?)
    }

    pub fn symbol(&self) -> Option<&str> {
        self.written_attr("sym_name")?.as_str()
    }

    /// An attribute or a property, or its declared default.
    pub fn attr(&self, name: &str) -> Option<&Attr> {
        self.written_attr(name).or_else(|| self.def()?.attr_def(name)?.default.as_ref())
    }

    fn written_attr(&self, name: &str) -> Option<&Attr> {
        self.attrs.get(name).or_else(|| self.property_dict()?.get(name))
    }

    fn property_dict(&self) -> Option<&Attrs> {
        if let Some(Attr::Dict(properties)) = &self.properties { Some(properties) } else { None }
    }

    /// The attributes, then the properties.
    pub fn all_attrs(&self) -> impl Iterator<Item = (&str, &Attr)> {
        self.attrs.iter().chain(self.property_dict().into_iter().flat_map(Attrs::iter))
    }

    /// Sets an attribute or a property. A new one becomes a property if the op's description asks for that.
    pub fn set_attr(&mut self, name: impl Into<Cow<'static, str>>, value: Attr) {
        let name = name.into();
        let is_property = match self.description() {
            _ if self.attrs.get(&name).is_some() => false,
            Some(description) if description.uses_properties && could_be_inherent(&name) => true,
            _ => self.property_dict().is_some_and(|properties| properties.get(&name).is_some()),
        };
        if is_property && let Attr::Dict(properties) = self.properties.get_or_insert(Attr::Dict(Attrs::default())) {
            properties.set(name, value);
        } else {
            self.attrs.set(name, value);
        }
    }

    /// Removes an attribute or a property.
    pub fn remove_attr(&mut self, name: &str) -> Option<Attr> {
        let Some(Attr::Dict(properties)) = &mut self.properties else { return self.attrs.remove(name) };
        let removed = properties.remove(name);
        if properties.is_empty() {
            self.properties = None;
        }
        removed.or_else(|| self.attrs.remove(name))
    }

    pub fn int(&self, name: &str) -> Option<i64> {
        self.attr(name)?.as_int()
    }

    pub fn ints(&self, name: &str) -> Option<Vec<i64>> {
        self.attr(name)?.as_ints()
    }

    /// Whether a unit attribute is there, or a boolean one is true.
    pub fn is_set(&self, name: &str) -> bool {
        self.attr(name).is_some_and(|value| value.as_int() != Some(0))
    }

    /// The keyword of a declared enum attribute.
    pub fn keyword(&self, name: &str) -> Option<&'static str> {
        self.def()?.attr_def(name)?.kind.decode_keyword(self.attr(name)?)
    }

    /// Whether a flags attribute, such as `#arith.overflow<nsw, nuw>`, lists `flag`.
    pub fn has_flag(&self, name: &str, flag: &str) -> bool {
        self.attrs.get(name).and_then(Attr::body).is_some_and(|body| body.split(',').any(|word| word.trim() == flag))
    }

    /// Where the operand group `name` lies among the operands. Empty if the op does not fit its declaration.
    pub fn range(&self, name: &str) -> Range<usize> {
        let range = self.def().and_then(|def| def.operand_range(self, def.operand_group(name)?));
        range.unwrap_or(0..0)
    }

    /// The operands or results that the declaration calls `name`.
    pub fn group(&self, name: &str) -> &[Value] {
        match self.def().and_then(|def| def.result_range(self, def.result_group(name)?)) {
            Some(range) => &self.results[range],
            None => &self.operands[self.range(name)],
        }
    }

    /// The type of the operand or result that the declaration calls `name`.
    pub fn ty(&self, name: &str) -> Option<&Type> {
        self.group(name).first().map(|value| &value.ty)
    }

    /// The types of the operands, then of the results.
    pub fn types(&self) -> impl Iterator<Item = &Type> + Clone {
        self.operands.iter().chain(&self.results).map(|value| &value.ty)
    }

    /// The entry block of a region.
    pub fn block(&self, region: usize) -> Option<&Block> {
        self.regions.get(region)?.blocks.first()
    }

    /// For each successor, where the values passed to it lie among the operands.
    pub fn successor_ranges(&self) -> Option<Vec<Range<usize>>> {
        let ranges = self.def().or_else(|| Some(self.unverified()?.def()))?.successor_operands?(self)?;
        let fits = ranges.len() == self.successors.len() && ranges.iter().all(|r| r.end <= self.operands.len());
        fits.then_some(ranges)
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.regions.iter().flat_map(|region| &region.blocks)
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.regions.iter_mut().flat_map(|region| &mut region.blocks)
    }

    /// Visits this op and those under it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Op)) {
        visit(self);
        self.blocks().flat_map(|block| &block.ops).for_each(|op| op.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Op)) {
        visit(self);
        self.blocks_mut().flat_map(|block| &mut block.ops).for_each(|op| op.walk_mut(visit));
    }

    /// Visits every definition and use of a value in and under this op.
    pub fn walk_values_mut(&mut self, visit: &mut impl FnMut(&mut Value)) {
        self.walk_mut(&mut |op| {
            op.operands.iter_mut().chain(&mut op.results).for_each(&mut *visit);
            op.blocks_mut().flat_map(|block| &mut block.args).for_each(&mut *visit);
        });
    }

    /// Whether removing it changes nothing but its results (and any undefined behaviour).
    pub fn is_pure(&self) -> bool {
        let mut pure = true;
        self.walk(&mut |op| {
            let touches_memory = |def: &OpDef| def.effects || (def.writes_memrefs && op.types().any(Type::is_memref));
            pure &= match &op.name {
                OpName::Known(kind) => !touches_memory(kind.def()),
                OpName::Described(description) => description.traits.pure,
                OpName::Unknown(_) => false,
            };
        });
        pure
    }

    /// Drops the attributes that only repeat their default, which some versions print and others do not.
    pub fn drop_defaults(&mut self) {
        if let Some(def) = self.def() {
            self.attrs.retain(|name, value| def.attr_def(name).and_then(|attr| attr.default.as_ref()) != Some(value));
        }
    }
}
