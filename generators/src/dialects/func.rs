//! Generates `func` ops.

use plumbline_ir::dialects::func::{self, Func};
use plumbline_ir::{Attr, Block, Dialect, Op, OpKind, Region, Type, Value, ValueId, types_of};

use super::Recipe;
use super::scf::carried;
use crate::Program;
use crate::builder::Builder;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

/// How many of the new callees have no body.
const EXTERNAL_PERCENT: usize = 20;

pub(super) fn recipe(op: Func) -> Recipe {
    match op {
        Func::Call => Recipe::Built(10, call),
        Func::CallIndirect => Recipe::Built(3, call),
        Func::Constant => Recipe::PartOf(Func::CallIndirect.into()),
        Func::Func | Func::Return => Recipe::PartOf(Func::Call.into()),
    }
}

/// Defines a function that takes values like `args`, and returns its position in the module.
fn define(b: &mut Builder<'_, '_>, args: &[Value]) -> Result<usize> {
    let body = b.isolated_block(&b.samples(args), |b, args| {
        b.body();
        let mut results = b.unused(|value| !value.ty.is_memref() && value.ty.elem().is_scalar());
        results.extend(args.first().filter(|arg| !arg.ty.is_memref() && (results.is_empty() || b.chance(20))).cloned());
        Ok(Op::new(Func::Return, &results))
    })?;
    let results = types_of(body.yielded().candidate()?);
    let mut function = func::function(&b.fresh_symbol("callee"), vec![body], results);
    if !b.chance(20) {
        function.attrs.set("sym_visibility", Attr::str("private"));
    }
    b.module.ops.push(function);
    Ok(b.module.ops.len() - 1)
}

/// Compilers of whole tensor programs link to nothing, so only programs with loops, branches or memory call out.
fn may_call_out(b: &Builder<'_, '_>) -> bool {
    let uses = |dialects: &[Dialect]| b.profile.ops.iter().any(|(op, _)| dialects.contains(&op.dialect()));
    uses(&[Dialect::Cf, Dialect::MemRef, Dialect::Scf]) && !uses(&[Dialect::Stablehlo, Dialect::Tosa])
}

/// Declares a function without a body that takes values like `args`, and returns its position in the module.
fn declare(b: &mut Builder<'_, '_>, args: &[Value]) -> usize {
    let results = args.iter().map(|arg| arg.ty.elem().clone()).take(b.below(2)).collect();
    let declaration = Op::new(Func::Func, &[])
        .with_attr("sym_name", Attr::str(&b.fresh_symbol("external")))
        .with_attr("sym_visibility", Attr::str("private"))
        .with_attr("function_type", Attr::Type(Type::function(types_of(args), results)))
        .with_region(Region::default());
    b.module.ops.push(declaration);
    b.module.ops.len() - 1
}

fn call(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let defined: Vec<usize> = (0..b.module.ops.len()).filter(|&i| b.module.ops[i].is(Func::Func)).collect();
    let old = b.any_of(&defined);
    let (callee, mut args) = match b.sometimes(50, old) {
        Some(&callee) => {
            let types = func::signature(&b.module.ops[callee]).candidate()?.inputs.clone();
            (callee, types.iter().map(|ty| b.value(ty)).collect::<Result<_>>()?)
        }
        None => {
            let args = carried(b, 0..=3)?;
            (if may_call_out(b) && b.chance(EXTERNAL_PERCENT) { declare(b, &args) } else { define(b, &args)? }, args)
        }
    };
    let function = &b.module.ops[callee];
    let (symbol, signature) =
        (Attr::Symbol(function.symbol().candidate()?.into()), func::signature(function).candidate()?.clone());
    if kind == Func::Call.into() {
        return b.emit(Op::new(kind, &args).with_attr("callee", symbol), &signature.results).map(drop);
    }
    let ty = Type::function(signature.inputs, signature.results.clone());
    args.insert(0, b.emit_one(Op::new(Func::Constant, &[]).with_attr("value", symbol), ty)?);
    b.emit(Op::new(kind, &args), &signature.results).map(drop)
}

/// The function that runs `ops` and returns `results`. The graphs that are `marked` become part of its body.
pub(crate) fn entry_function(mut ops: Vec<Op>, marked: &[ValueId], results: &[Value]) -> Op {
    ops.push(Op::new(Func::Return, results));
    func::function(Program::ENTRY, super::cf::splice(ops, marked), types_of(results))
}

/// The function that runs one block and returns `results`.
pub(crate) fn straight_entry(mut block: Block, results: &[Value]) -> Op {
    block.ops.push(Op::new(Func::Return, results));
    func::function(Program::ENTRY, vec![block], types_of(results))
}
