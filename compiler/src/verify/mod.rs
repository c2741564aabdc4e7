//! The compiler's own verifier, written apart from the reference rules that judge it.

mod control;
mod kernel;
mod scalar;
mod tosa;

use plumbline_ir::{Attr, Block, Float, Module, Op, OpKind, Type, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::CompileError;
use crate::fault::Faults;
pub(crate) use scalar::is_signless;

/// What is wrong with an op.
type Checked = Result<(), &'static str>;

/// The value of each constant seen so far.
type Constants<'a> = FxHashMap<ValueId, &'a Attr>;

const COUNT: &str = "wrong number of operands or results";
const TYPES: &str = "wrong operand or result type";

fn require(holds: bool, otherwise: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// The types of all `N` operands and results.
fn types<const N: usize>(op: &Op, results: usize) -> Result<[&Type; N], &'static str> {
    require(op.results.len() == results, COUNT)?;
    op.types().collect::<Vec<_>>().try_into().map_err(|_| COUNT)
}

fn scalar_attr(op: &Op, name: &str, ty: &Type) -> Result<i64, &'static str> {
    op.attr(name)
        .filter(|attr| attr.ty() == Some(ty))
        .and_then(Attr::as_int)
        .ok_or("an attribute is missing or mistyped")
}

/// It has a type or an attribute that no check can make sense of.
pub(crate) fn is_foreign(op: &Op) -> bool {
    op.types().any(|ty| ty.is_opaque() || ty.complex().is_some() || ty.float().is_some_and(Float::is_narrow))
        || op.attrs.iter().any(|(_, attr)| matches!(attr, Attr::Opaque(..)))
        || op.regions.iter().any(|region| region.blocks.len() > 1)
}

/// An attribute is absent, or passes `test`.
fn optional(op: &Op, name: &str, test: impl FnOnce(&Attr) -> bool) -> Checked {
    require(op.attrs.get(name).is_none_or(test), "an attribute has the wrong kind or value")
}

struct Verifier<'a> {
    module: &'a Module,
    faults: Faults,
    visible: FxHashMap<ValueId, &'a Type>,
    constants: Constants<'a>,
    unsupported: Option<&'a Op>,
}

pub(crate) fn module(module: &Module, faults: Faults) -> Result<(), CompileError> {
    let (visible, constants) = Default::default();
    let mut verifier = Verifier { module, faults, visible, constants, unsupported: None };
    let mut symbols = FxHashSet::default();
    for op in &module.ops {
        let unique = op.symbol().is_none_or(|name| symbols.insert(name));
        require(unique, "its symbol is already defined").map_err(|problem| invalid(op, problem))?;
        if op.symbol().is_some() {
            verifier.op(op, None)?;
        } else {
            verifier.unsupported = Some(op);
        }
    }
    verifier.unsupported.map_or(Ok(()), |op| Err(CompileError::Unsupported(format!("this `{}`", op.name()))))
}

fn invalid(op: &Op, problem: &str) -> CompileError {
    CompileError::Invalid(format!("`{}`: {problem}", op.name()))
}

impl<'a> Verifier<'a> {
    /// `None` for an op that the compiler does not know.
    fn check(&self, op: &Op, parent: Option<&Op>) -> Option<Checked> {
        if is_foreign(op) {
            return None;
        }
        let checked = match op.kind()? {
            OpKind::Arith(kind) => scalar::arith(kind, op, self.faults)?,
            OpKind::Index(kind) => scalar::index(kind, op),
            OpKind::Func(kind) => control::func(kind, op, parent, self.module)?,
            OpKind::Scf(kind) => control::scf(kind, op, parent)?,
            OpKind::Math(kind) => scalar::math(kind, op)?,
            OpKind::Tosa(kind) => tosa::check(kind, op, &self.constants, self.faults)?,
            kind => kernel::check(kind, op)?,
        };
        let regions = op.regions.len() == control::region_count(op);
        Some(require(regions && op.successors.is_empty(), "wrong number of regions or successors").and(checked))
    }

    fn op(&mut self, op: &'a Op, parent: Option<&'a Op>) -> Result<(), CompileError> {
        let defined = op.operands.iter().all(|operand| self.visible.get(&operand.id) == Some(&&operand.ty));
        require(defined, "an operand is not defined here with this type").map_err(|problem| invalid(op, problem))?;
        let Some(checked) = self.check(op, parent) else {
            self.unsupported = Some(op);
            return Ok(());
        };
        checked.map_err(|problem| invalid(op, problem))?;
        let outer = op.symbol().map(|_| std::mem::take(&mut self.visible));
        op.blocks().try_for_each(|block| self.block(block, op))?;
        if let Some(outer) = outer {
            self.visible = outer;
        }
        Ok(())
    }

    fn block(&mut self, block: &'a Block, owner: &'a Op) -> Result<(), CompileError> {
        let ends = block.ops.split_last().is_some_and(|(last, body)| {
            (last.is_terminator() || last.kind().is_none()) && !body.iter().any(Op::is_terminator)
        });
        require(ends, "a block must have one terminator, at its end").map_err(|problem| invalid(owner, problem))?;
        self.visible.extend(block.args.iter().map(|arg| (arg.id, &arg.ty)));
        for op in &block.ops {
            self.op(op, Some(owner))?;
            self.constants.extend(op.results.first().map(|result| result.id).zip(op.constant()));
            self.visible.extend(op.results.iter().map(|result| (result.id, &result.ty)));
        }
        for value in block.args.iter().chain(block.ops.iter().flat_map(|op| &op.results)) {
            self.visible.remove(&value.id);
        }
        Ok(())
    }
}
