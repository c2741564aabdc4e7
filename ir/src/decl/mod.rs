//! How an op is declared. Parsing, verifying, mutating and generating regular ops all read the same [`OpDef`].
//!
//! ```text
//! CmpI "cmpi" => op()
//!     .operand("lhs", INT_LIKE)
//!     .operand("rhs", Same("lhs"))
//!     .result("result", BoolOf("lhs"))
//!     .attr("predicate", AttrKind::int_enum(Type::I64, PREDICATES))
//!     .syntax("$predicate , $lhs , $rhs attrs : type:lhs"),
//! ```
//!
//! The rules that follow from the declaration are named after it: `arith.cmpi.lhs-type`, `arith.cmpi.same-type`.

mod attr_kind;
mod groups;
mod role;
mod type_set;
mod understood;

use std::ops::Range;

pub use attr_kind::{AttrDef, AttrKind, EnumForm};
pub use groups::Arity;
pub(crate) use groups::{segment_range, shared_range};
pub use role::Role;
pub use type_set::*;
pub use understood::Tolerated;
pub(crate) use understood::could_be_inherent;

use crate::parse::{Format, Parser, Result as ParseResult};
use crate::{Attr, Op, OpKind, Scope, Type};

pub const SEGMENT_SIZES: &str = "operandSegmentSizes";

/// What the types in a group may be: any from a set, or one tied to the first value of another group.
#[derive(Clone, Copy, Debug)]
pub enum Typing {
    In(TypeSet),
    Same(&'static str),
    /// The same shape and encoding, with `i1` elements.
    BoolOf(&'static str),
    /// The element type.
    ElemOf(&'static str),
    /// One from the set that has the same kind of container, a shape that fits, and the same encoding.
    ShapeOf(&'static str, TypeSet),
}

impl From<TypeSet> for Typing {
    fn from(set: TypeSet) -> Typing {
        Typing::In(set)
    }
}

impl Typing {
    pub fn set(&self) -> Option<&TypeSet> {
        match self {
            Typing::In(set) | Typing::ShapeOf(_, set) => Some(set),
            _ => None,
        }
    }

    /// The group that it is tied to.
    pub fn source(&self) -> Option<&'static str> {
        match *self {
            Typing::In(_) => None,
            Typing::Same(name) | Typing::BoolOf(name) | Typing::ElemOf(name) | Typing::ShapeOf(name, _) => Some(name),
        }
    }

    /// The one type that it allows, given the type of its source.
    pub fn derive(&self, source: Option<&Type>) -> Option<Type> {
        match self {
            Typing::In(set) => set.only(),
            Typing::Same(_) => source.cloned(),
            Typing::BoolOf(_) => source.map(|ty| ty.with_elem(Type::I1)),
            Typing::ElemOf(_) => source.map(|ty| ty.elem().clone()),
            Typing::ShapeOf(..) => None,
        }
    }
}

/// A named run of operands or results.
#[derive(Clone, Debug)]
pub struct Group {
    pub name: &'static str,
    pub arity: Arity,
    pub typing: Typing,
}

/// A region's blocks, and the op that must end them.
#[derive(Clone, Debug)]
pub struct RegionDef {
    pub name: &'static str,
    pub blocks: Blocks,
    /// Checked for every block that does not end in a branch. Custom syntax may leave out one that takes no operands.
    pub terminator: Option<OpKind>,
    /// Only the last region can stand for any number of them.
    pub variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocks {
    One,
    AtMostOne,
    Any,
    /// One block that needs no terminator.
    Graph,
}

/// `None` means that the rule does not apply, so that a check can use `?` on whatever another rule vouches for.
pub type Check = fn(&Op, &Scope<'_>) -> Option<bool>;

/// A typing rule. It is checked only on ops whose counts, attributes and declared types are right.
#[derive(Clone, Debug)]
pub struct Rule {
    pub name: &'static str,
    /// What it demands, in one sentence.
    pub says: &'static str,
    /// Where the documentation states it, when that is not the op's own entry.
    pub source: Option<&'static str>,
    pub check: Check,
    /// It has no meaning unless the rules before it hold, and neither have those after it.
    pub needs_earlier: bool,
    /// One piece of the compiler checks it for all ops of the dialect, so a hole in it is one bug.
    pub is_shared: bool,
}

/// Reads all that follows the op's name, fills in `op`, and returns its result types.
pub(crate) type CustomSyntax = fn(&mut Parser<'_>, &mut Op) -> ParseResult<Vec<Type>>;

pub type SuccessorOperands = fn(&Op) -> Option<Vec<Range<usize>>>;

pub(crate) enum Syntax {
    GenericOnly,
    Format(Format),
    Custom(CustomSyntax),
}

pub struct OpDef {
    pub operands: Vec<Group>,
    pub results: Vec<Group>,
    pub attrs: Vec<AttrDef>,
    pub tolerated: Vec<Tolerated>,
    pub regions: Vec<RegionDef>,
    pub rules: Vec<Rule>,
    /// The ops that it may stand directly in. Empty means any.
    pub parents: Vec<OpKind>,
    /// Ops of one family share their verifier in the compiler, so a hole in it is one bug.
    pub family: Option<&'static str>,
    pub role: Option<Role>,
    /// The attribute that it materialises, if it is a constant.
    pub constant: Option<&'static str>,
    pub successor_operands: Option<SuccessorOperands>,
    /// For a function: the op that returns from it.
    pub returns_with: Option<OpKind>,
    /// For a function: whether this one is launched on a device.
    pub kernel_if: Option<fn(&Op) -> bool>,
    pub segments: bool,
    pub terminator: bool,
    pub isolated: bool,
    pub effects: bool,
    pub writes_memrefs: bool,
    /// Each lane of a result depends on the same lane of the operands alone.
    pub elementwise: bool,
    pub(crate) syntax: Syntax,
    pub(crate) infer: Option<Inference>,
}

/// Gives the result types that an op's custom syntax leaves out.
type Inference = fn(&Op) -> Option<Vec<Type>>;

/// Starts a declaration: a pure op with no operands, results or custom syntax.
pub(crate) fn op() -> OpDef {
    OpDef {
        operands: Vec::new(),
        results: Vec::new(),
        attrs: Vec::new(),
        tolerated: Vec::new(),
        regions: Vec::new(),
        rules: Vec::new(),
        parents: Vec::new(),
        family: None,
        role: None,
        constant: None,
        successor_operands: None,
        returns_with: None,
        kernel_if: None,
        segments: false,
        terminator: false,
        isolated: false,
        effects: false,
        writes_memrefs: false,
        elementwise: false,
        syntax: Syntax::GenericOnly,
        infer: None,
    }
}

impl OpDef {
    pub fn operand(self, name: &'static str, typing: impl Into<Typing>) -> OpDef {
        self.operand_group_of(name, Arity::One, typing.into())
    }

    pub fn optional_operand(self, name: &'static str, typing: impl Into<Typing>) -> OpDef {
        self.operand_group_of(name, Arity::Optional, typing.into())
    }

    pub fn operands(self, name: &'static str, typing: impl Into<Typing>) -> OpDef {
        self.operand_group_of(name, Arity::Variadic, typing.into())
    }

    fn operand_group_of(mut self, name: &'static str, arity: Arity, typing: Typing) -> OpDef {
        self.operands.push(Group { name, arity, typing });
        self
    }

    pub fn result(mut self, name: &'static str, typing: impl Into<Typing>) -> OpDef {
        self.results.push(Group { name, arity: Arity::One, typing: typing.into() });
        self
    }

    pub fn optional_result(mut self, name: &'static str, typing: impl Into<Typing>) -> OpDef {
        self.results.push(Group { name, arity: Arity::Optional, typing: typing.into() });
        self
    }

    pub fn results(mut self, name: &'static str, typing: impl Into<Typing>) -> OpDef {
        self.results.push(Group { name, arity: Arity::Variadic, typing: typing.into() });
        self
    }

    pub fn attr(mut self, name: &'static str, kind: AttrKind) -> OpDef {
        self.attrs.push(AttrDef { name, kind, required: true, default: None });
        self
    }

    pub fn optional_attr(mut self, name: &'static str, kind: AttrKind) -> OpDef {
        self.attrs.push(AttrDef { name, kind, required: false, default: None });
        self
    }

    pub fn default_attr(mut self, name: &'static str, kind: AttrKind, default: Attr) -> OpDef {
        self.attrs.push(AttrDef { name, kind, required: false, default: Some(default) });
        self
    }

    /// An enum or flags attribute whose default is given by its keyword.
    pub fn default_keyword(mut self, name: &'static str, kind: AttrKind, default: &str) -> OpDef {
        self.attrs.push(AttrDef { name, default: kind.encode_keyword(default), kind, required: false });
        self
    }

    pub fn region(mut self, name: &'static str, blocks: Blocks, terminator: Option<OpKind>) -> OpDef {
        self.regions.push(RegionDef { name, blocks, terminator, variadic: false });
        self
    }

    pub fn regions(mut self, name: &'static str, blocks: Blocks, terminator: Option<OpKind>) -> OpDef {
        self.regions.push(RegionDef { name, blocks, terminator, variadic: true });
        self
    }

    pub fn rule(mut self, name: &'static str, says: &'static str, check: Check) -> OpDef {
        self.rules.push(Rule { name, says, source: None, check, needs_earlier: false, is_shared: false });
        self
    }

    /// A rule that is checked, like all that follow it, only if the earlier ones hold.
    pub fn then_rule(mut self, name: &'static str, says: &'static str, check: Check) -> OpDef {
        self.rules.push(Rule { name, says, source: None, check, needs_earlier: true, is_shared: false });
        self
    }

    /// Says where the last rule is stated.
    pub fn stated_in(mut self, source: &'static str) -> OpDef {
        if let Some(rule) = self.rules.last_mut() {
            rule.source = Some(source);
        }
        self
    }

    /// Says that the rules so far are [shared](Rule::is_shared), and where they are stated.
    pub fn shared(mut self, source: &'static str) -> OpDef {
        self.rules.iter_mut().for_each(|rule| (rule.is_shared, rule.source) = (true, Some(source)));
        self
    }

    pub fn inside(mut self, parents: &[OpKind]) -> OpDef {
        self.parents.extend(parents);
        self
    }

    pub fn family(self, family: &'static str) -> OpDef {
        OpDef { family: Some(family), ..self }
    }

    pub fn constant(self, attr: &'static str) -> OpDef {
        OpDef { constant: Some(attr), ..self }
    }

    /// A terminator with successors.
    pub fn branch(self, successor_operands: SuccessorOperands) -> OpDef {
        OpDef { successor_operands: Some(successor_operands), terminator: true, ..self }
    }

    /// The sizes of the operand groups are stored in `operandSegmentSizes`. Without this, the groups that are not
    /// single share the remaining operands equally.
    pub fn segments(self) -> OpDef {
        OpDef { segments: true, ..self }.attr(SEGMENT_SIZES, AttrKind::List(Type::I32))
    }

    pub fn terminator(self) -> OpDef {
        OpDef { terminator: true, ..self }
    }

    /// A function, which `exit` returns from.
    pub fn returns_with(self, exit: impl Into<OpKind>) -> OpDef {
        OpDef { returns_with: Some(exit.into()), ..self }
    }

    /// A function that is a kernel when it passes the test.
    pub fn kernel_if(self, test: fn(&Op) -> bool) -> OpDef {
        OpDef { kernel_if: Some(test), ..self }
    }

    pub fn isolated(self) -> OpDef {
        OpDef { isolated: true, ..self }
    }

    /// It matters even when nothing uses its results. Reading memory is no such effect.
    pub fn effects(self) -> OpDef {
        OpDef { effects: true, ..self }
    }

    /// It has effects on memrefs, and none on tensors.
    pub fn writes_memrefs(self) -> OpDef {
        OpDef { writes_memrefs: true, ..self }
    }

    pub fn elementwise(self) -> OpDef {
        OpDef { elementwise: true, ..self }
    }

    /// The custom syntax, in the notation that `parse::format` describes. It comes after what it names.
    pub(crate) fn syntax(self, format: &'static str) -> OpDef {
        OpDef { syntax: Syntax::Format(Format::new(format, &self)), ..self }
    }

    pub(crate) fn custom_syntax(self, parse: CustomSyntax) -> OpDef {
        OpDef { syntax: Syntax::Custom(parse), ..self }
    }

    /// Computes the result types that the custom syntax neither states nor ties to another type.
    pub fn infer(self, infer: fn(&Op) -> Option<Vec<Type>>) -> OpDef {
        OpDef { infer: Some(infer), ..self }
    }

    pub fn attr_def(&self, name: &str) -> Option<&AttrDef> {
        self.attrs.iter().find(|attr| attr.name == name)
    }

    pub fn region_def(&self, position: usize) -> Option<&RegionDef> {
        self.regions.get(position).or(self.regions.last().filter(|last| last.variadic))
    }

    pub fn operand_group(&self, name: &str) -> Option<usize> {
        self.operands.iter().position(|group| group.name == name)
    }

    pub fn result_group(&self, name: &str) -> Option<usize> {
        self.results.iter().position(|group| group.name == name)
    }

    /// `None` when the op's operands do not fit the declaration.
    pub fn operand_range(&self, op: &Op, group: usize) -> Option<Range<usize>> {
        let arities = self.operands.iter().map(|group| group.arity);
        if self.segments {
            segment_range(arities, op.attrs.get(SEGMENT_SIZES)?, op.operands.len(), group)
        } else {
            shared_range(arities, op.operands.len(), group)
        }
    }

    pub fn result_range(&self, op: &Op, group: usize) -> Option<Range<usize>> {
        shared_range(self.results.iter().map(|group| group.arity), op.results.len(), group)
    }
}
