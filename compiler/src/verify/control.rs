//! Checks for functions and structured control flow.

use plumbline_ir::dialects::func::{Func, signature};
use plumbline_ir::dialects::scf::{Scf, same_types};
use plumbline_ir::dialects::tosa::Tosa;
use plumbline_ir::{Attr, Block, Module, Op, OpKind, Type, Value, types_of};

use super::{Checked, is_signless, optional, require};

pub(super) fn region_count(op: &Op) -> usize {
    match op.kind() {
        Some(OpKind::Func(Func::Func) | OpKind::Scf(Scf::For)) => 1,
        Some(OpKind::Scf(Scf::If | Scf::While) | OpKind::Tosa(Tosa::CondIf | Tosa::WhileLoop)) => 2,
        _ => 0,
    }
}

pub(super) fn func(kind: Func, op: &Op, parent: Option<&Op>, module: &Module) -> Option<Checked> {
    Some(match kind {
        Func::Func if parent.is_none() => function(op),
        Func::Return => {
            let expected = parent.filter(|parent| parent.is(Func::Func)).and_then(signature);
            let fits = expected.is_some_and(|expected| expected.results == types_of(&op.operands));
            require(fits && op.results.is_empty(), "it must return the results of its function")
        }
        Func::Call => {
            let callee = if let Some(Attr::Symbol(name)) = op.attr("callee") { module.symbol(name) } else { None };
            let fits = callee.filter(|callee| callee.is(Func::Func)).and_then(signature).is_some_and(|callee| {
                callee.inputs == types_of(&op.operands) && callee.results == types_of(&op.results)
            });
            require(fits, "it must name a function of its type").and(unit(op, "no_inline"))
        }
        _ => return None,
    })
}

fn unit(op: &Op, name: &str) -> Checked {
    optional(op, name, |attr| *attr == Attr::Unit)
}

fn function(op: &Op) -> Checked {
    let signature = signature(op).ok_or("it needs a function type")?;
    require(op.operands.is_empty() && op.results.is_empty(), "it has no operands or results")?;
    require(matches!(op.attr("sym_name"), Some(Attr::Str(_))), "it needs a name")?;
    let visibility = op.attr("sym_visibility").map_or(Some("public"), Attr::as_str);
    require(matches!(visibility, Some("public" | "private" | "nested")), "unknown visibility")?;
    match op.block(0) {
        Some(entry) => require(types_of(&entry.args) == signature.inputs, "its arguments must have the input types"),
        None => require(visibility != Some("public"), "a declaration cannot be public"),
    }
}

pub(super) fn scf(kind: Scf, op: &Op, parent: Option<&Op>) -> Option<Checked> {
    let placed = |parents: &[Scf]| {
        let inside = parent.is_some_and(|parent| parents.iter().any(|&kind| parent.is(kind)));
        require(inside && op.results.is_empty(), "it cannot stand here")
    };
    Some(match kind {
        Scf::Yield => placed(&[Scf::If, Scf::For, Scf::While]),
        Scf::Condition => placed(&[Scf::While]),
        Scf::If => conditional(op),
        Scf::For => counted_loop(op),
        Scf::While => while_loop(op),
        _ => return None,
    })
}

/// What the block hands back, if it takes the types of `args` and ends in `end`.
fn body<'a>(block: Option<&'a Block>, args: &[Value], end: Scf) -> Result<&'a [Value], &'static str> {
    let block = block.ok_or("a region is empty")?;
    require(same_types(&block.args, args), "a region takes the wrong arguments")?;
    Ok(&block.ops.last().filter(|last| last.is(end)).ok_or("a region has the wrong terminator")?.operands)
}

fn yields(block: Option<&Block>, args: &[Value], results: &[Value]) -> Checked {
    require(same_types(body(block, args, Scf::Yield)?, results), "a region yields the wrong types")
}

fn is_condition(value: &Value) -> bool {
    value.ty == Type::I1
}

fn conditional(op: &Op) -> Checked {
    require(matches!(&op.operands[..], [condition] if is_condition(condition)), "the condition must be one i1")?;
    yields(op.block(0), &[], &op.results)?;
    if op.results.is_empty() && op.block(1).is_none() { Ok(()) } else { yields(op.block(1), &[], &op.results) }
}

fn counted_loop(op: &Op) -> Checked {
    let [lower, upper, step, inits @ ..] = &op.operands[..] else { return Err("it needs two bounds and a step") };
    let bounds = is_signless(&lower.ty) && upper.ty == lower.ty && step.ty == lower.ty;
    require(bounds, "the bounds and the step must be integers of one type")?;
    require(same_types(inits, &op.results), "the initial values must have the result types")?;
    yields(op.block(0), &op.operands[2..], &op.results).and(unit(op, "unsignedCmp"))
}

fn while_loop(op: &Op) -> Checked {
    let (condition, forwarded) =
        body(op.block(0), &op.operands, Scf::Condition)?.split_first().ok_or("it needs a condition")?;
    require(is_condition(condition), "the condition must be one i1")?;
    require(same_types(forwarded, &op.results), "it must forward the result types")?;
    yields(op.block(1), &op.results, &op.operands)
}
