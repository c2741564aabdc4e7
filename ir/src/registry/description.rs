//! What is known of an op that is not declared in Rust. It is plain data, and may be partial or wrong.

use std::ops::Range;

use super::{Arity, AttrConstraint, Blocks, Relation, TypeConstraint};
use crate::decl::{segment_range, shared_range};
use crate::{Attr, Op, Type, Value, types_of};

/// The names of its groups and attributes are all different, because relations refer to them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Description {
    /// The full name, such as `dsp.fir`.
    pub name: String,
    pub operands: Vec<Group>,
    pub results: Vec<Group>,
    /// The attribute that holds the size of each group of operands. Without one, the groups that are not single share
    /// the remaining operands equally.
    pub operand_segments: Option<String>,
    pub result_segments: Option<String>,
    /// An op may have others too.
    pub attrs: Vec<Attribute>,
    /// New inherent attributes are written in `<{..}>`. Native properties need that, and MLIR 16 cannot read it.
    pub uses_properties: bool,
    pub relations: Vec<Relation>,
    pub regions: Vec<Body>,
    /// The ops that it may stand directly in. Empty means any.
    pub parents: Vec<String>,
    pub traits: Traits,
    /// Instances that the compiler accepted. Copies of them keep the constraints that nothing else here states.
    pub examples: Vec<Op>,
}

/// A named run of operands, results, block arguments or yielded values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    pub name: String,
    pub arity: Arity,
    pub constraint: TypeConstraint,
    /// Types that are known to work. They are favoured, and rule out no other.
    pub seen: Vec<Type>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub name: String,
    pub constraint: AttrConstraint,
    pub optional: bool,
    /// Values that are known to work. They are favoured, and rule out no other.
    pub seen: Vec<Attr>,
}

/// One of an op's regions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    pub name: String,
    pub blocks: Blocks,
    /// Only the last region can stand for any number of them.
    pub variadic: bool,
    /// The arguments of the entry block. `None` when they are not known.
    pub args: Option<Vec<Group>>,
    pub terminator: Terminator,
    /// The operands of the terminator. `None` leaves them to the terminator's own description.
    pub yields: Option<Vec<Group>>,
}

/// What ends the blocks of a region that do not end in a branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Terminator {
    Any,
    /// The blocks need none.
    None,
    Named(String),
}

/// Each is false when it is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits {
    pub terminator: bool,
    /// It has successors.
    pub branch: bool,
    /// It can go when nothing uses its results.
    pub pure: bool,
    /// Its regions use no value from outside.
    pub isolated: bool,
    /// It defines the symbol `sym_name`.
    pub symbol: bool,
    /// Its region holds symbols.
    pub symbol_table: bool,
    /// Its first region takes and returns what `function_type` says. A function is also an isolated symbol.
    pub function: bool,
    /// A function that is launched on a device, so its signature is fixed.
    pub kernel: bool,
}

impl Group {
    pub fn new(name: &str, arity: Arity, constraint: TypeConstraint) -> Group {
        Group { name: name.to_owned(), arity, constraint, seen: Vec::new() }
    }

    pub fn one(name: &str, constraint: TypeConstraint) -> Group {
        Group::new(name, Arity::One, constraint)
    }
}

impl Attribute {
    pub fn required(name: &str, constraint: AttrConstraint) -> Attribute {
        Attribute { name: name.to_owned(), constraint, optional: false, seen: Vec::new() }
    }

    pub fn optional(name: &str, constraint: AttrConstraint) -> Attribute {
        Attribute { optional: true, ..Attribute::required(name, constraint) }
    }
}

impl Body {
    /// A region of which nothing is known.
    pub fn new(name: &str) -> Body {
        Body {
            name: name.to_owned(),
            blocks: Blocks::Any,
            variadic: false,
            args: None,
            terminator: Terminator::Any,
            yields: None,
        }
    }

    pub fn needs_terminator(&self) -> bool {
        self.blocks != Blocks::Graph && self.terminator != Terminator::None
    }
}

/// Groups, and the values that they are to divide among them.
pub(super) struct Run<'a> {
    pub what: String,
    pub groups: &'a [Group],
    pub values: &'a [Value],
    /// `None` when the values do not fit the groups in number.
    pub ranges: Option<Vec<Range<usize>>>,
}

impl<'a> Run<'a> {
    fn new(what: String, groups: &'a [Group], values: &'a [Value], sizes: Option<Option<&Attr>>) -> Run<'a> {
        let arities = groups.iter().map(|group| group.arity);
        let range = |position| match sizes {
            Some(sizes) => segment_range(arities.clone(), sizes?, values.len(), position),
            None => shared_range(arities.clone(), values.len(), position),
        };
        let ranges =
            if groups.is_empty() && !values.is_empty() { None } else { (0..groups.len()).map(range).collect() };
        Run { what, groups, values, ranges }
    }

    /// Each group with its values. Nothing, if they do not fit.
    pub fn split(&self) -> impl Iterator<Item = (&'a Group, &'a [Value])> {
        let values = self.values;
        self.groups.iter().zip(self.ranges.iter().flatten().map(move |range| &values[range.clone()]))
    }
}

impl Description {
    /// An op with no operands, results, attributes or regions, that may have any effect.
    pub fn new(name: &str) -> Description {
        Description { name: name.to_owned(), ..Description::default() }
    }

    pub fn dialect(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    pub fn attr(&self, name: &str) -> Option<&Attribute> {
        self.attrs.iter().find(|attr| attr.name == name)
    }

    pub fn body(&self, position: usize) -> Option<&Body> {
        self.regions.get(position).or(self.regions.last().filter(|last| last.variadic))
    }

    /// Where each group lies among the op's operands. `None` when they do not fit.
    pub fn operand_ranges(&self, op: &Op) -> Option<Vec<Range<usize>>> {
        self.operand_run(op).ranges
    }

    fn operand_run<'a>(&'a self, op: &'a Op) -> Run<'a> {
        let sizes = self.operand_segments.as_ref().map(|name| op.attr(name));
        Run::new("operand".to_owned(), &self.operands, &op.operands, sizes)
    }

    /// The operands, the results, and the arguments and yielded values of each region.
    pub(super) fn runs<'a>(&'a self, op: &'a Op) -> Vec<Run<'a>> {
        let sizes = self.result_segments.as_ref().map(|name| op.attr(name));
        let mut runs = vec![self.operand_run(op), Run::new("result".to_owned(), &self.results, &op.results, sizes)];
        for (position, region) in op.regions.iter().enumerate() {
            let Some(body) = self.body(position) else { continue };
            if let (Some(groups), Some(entry)) = (&body.args, region.blocks.first()) {
                runs.push(Run::new(format!("{}-argument", body.name), groups, &entry.args, None));
            }
            if let Some(groups) = &body.yields {
                let run = |exit: &'a Op| Run::new(format!("{}-yield", body.name), groups, &exit.operands, None);
                runs.extend(region.exits().map(run));
            }
        }
        runs
    }

    /// The types that a relation means by this name: those of a group, or that of an attribute.
    pub fn types_named(&self, op: &Op, name: &str) -> Option<Vec<Type>> {
        match self.runs(op).iter().flat_map(Run::split).find(|(group, _)| group.name == name) {
            Some((_, values)) => Some(types_of(values)),
            None => op.attr(name).and_then(|attr| attr.ty().or(attr.as_type())).map(|ty| vec![ty.clone()]),
        }
    }
}
