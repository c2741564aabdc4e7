//! Algebraic identities. Each may remove poison or undefined behaviour, and never adds any.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::index::Index;
use plumbline_ir::{Op, OpKind, Value};

use crate::fault::Fault;
use crate::number::{Format, Int, IntOp};
use crate::rewrite::Rewriter;

enum Simpler {
    Value(Value),
    Splat(u128),
    Op(Op),
}

pub(super) fn pattern(rewriter: &mut Rewriter<'_>, op: &Op) -> Option<Vec<Value>> {
    let [result] = &op.results[..] else { return None };
    let simpler = match (op.kind()?, &op.operands[..]) {
        (OpKind::Arith(Arith::Select), [condition, a, b]) => select(rewriter, condition, a, b),
        (OpKind::Arith(Arith::CmpI), [a, b]) if a == b => reflexive(op.keyword("predicate")?),
        (OpKind::Arith(Arith::CmpI), [a, b]) => constant_to_right(rewriter, op.keyword("predicate")?, a, b),
        (OpKind::Index(Index::Cmp), [a, b]) if a == b => reflexive(op.keyword("pred")?),
        (OpKind::Arith(kind), [input]) => chain(rewriter, kind, input, result),
        (OpKind::Arith(kind), [a, b]) if a.ty.float().is_some() => float(rewriter, kind, a, b),
        (kind, [a, b]) => IntOp::of(kind).and_then(|kind| {
            int(rewriter, kind, a, b).or_else(|| kind.commutes().then(|| int(rewriter, kind, b, a)).flatten())
        }),
        _ => None,
    };
    Some(vec![match simpler? {
        Simpler::Value(value) => Some(value).filter(|value| value.ty == result.ty)?,
        Simpler::Splat(bits) => rewriter.emit_constant(&result.ty, vec![bits])?,
        Simpler::Op(op) => rewriter.emit(op, &result.ty),
    }])
}

fn reflexive(predicate: &str) -> Option<Simpler> {
    Some(Simpler::Splat(matches!(predicate, "eq" | "sle" | "sge" | "ule" | "uge").into()))
}

/// `1 < x` becomes `x > 1`, so that `cse` sees one form.
fn constant_to_right(rewriter: &Rewriter<'_>, predicate: &str, a: &Value, b: &Value) -> Option<Simpler> {
    if rewriter.constant(a).is_none()
        || (rewriter.constant(b).is_some() && !rewriter.faults.has(Fault::CompareSwapsForever))
    {
        return None;
    }

    let mirrored = if predicate.contains('l') { predicate.replace('l', "g") } else { predicate.replace('g', "l") };
    Some(Simpler::Op(Op::new(Arith::CmpI, &[b.clone(), a.clone()]).with_keyword("predicate", &mirrored)))
}

fn select(rewriter: &Rewriter<'_>, condition: &Value, a: &Value, b: &Value) -> Option<Simpler> {
    let chosen = match rewriter.splat(condition) {
        Some(0) => b,
        Some(_) => a,
        None if a == b => a,
        None if condition.ty == a.ty && (rewriter.splat(a)?, rewriter.splat(b)?) == (1, 0) => condition,
        None => return None,
    };
    Some(Simpler::Value(chosen.clone()))
}

fn int(rewriter: &Rewriter<'_>, kind: IntOp, a: &Value, b: &Value) -> Option<Simpler> {
    use IntOp::*;
    let same = || Some(Simpler::Value(a.clone()));
    if a == b {
        return match kind {
            Sub | Xor | RemS | RemU => Some(Simpler::Splat(0)),
            And | Or | MaxS | MaxU | MinS | MinU => same(),
            _ => None,
        };
    }
    let Some(constant) = rewriter.splat(b) else { return undone(rewriter, kind, a, b) };
    let constant = Int::of(constant, &b.ty)?;
    match kind {
        Add | Sub | Or | Xor | Shl | ShrS | ShrU | MaxU if constant.bits == 0 => same(),
        Mul | And | MinU if constant.bits == 0 => Some(Simpler::Splat(0)),
        Mul | DivU | CeilDivU if constant.bits == 1 => same(),
        DivS | CeilDivS | FloorDivS if constant.signed() == 1 => same(),
        RemU | RemS if constant.bits == 1 => Some(Simpler::Splat(0)),
        And | MinU if constant.is_all_ones() => same(),
        Or | MaxU if constant.is_all_ones() => Some(Simpler::Splat(constant.bits)),
        _ => undone(rewriter, kind, a, b),
    }
}

/// `(x + b) - b`, `(x - b) + b` and `(x ^ b) ^ b` are `x`.
fn undone(rewriter: &Rewriter<'_>, kind: IntOp, a: &Value, b: &Value) -> Option<Simpler> {
    let inner = rewriter.definition(a)?;
    let (first, [x, y]) = (IntOp::of(inner.kind()?)?, &inner.operands[..]) else { return None };
    let inverse =
        matches!((first, kind), (IntOp::Add, IntOp::Sub) | (IntOp::Sub, IntOp::Add) | (IntOp::Xor, IntOp::Xor));
    let rest = if y == b { Some(x) } else { (x == b && first.commutes()).then_some(y) };
    if inverse { rest.cloned().map(Simpler::Value) } else { None }
}

fn float(rewriter: &Rewriter<'_>, kind: Arith, a: &Value, b: &Value) -> Option<Simpler> {
    let constant = Format::of(&b.ty)?.value(rewriter.splat(b)?);
    let neutral = match kind {
        Arith::AddF if rewriter.faults.has(Fault::AddZeroDropsSign) => constant == 0.0,
        Arith::AddF => constant == 0.0 && constant.is_sign_negative(),
        Arith::SubF => constant == 0.0 && constant.is_sign_positive(),
        Arith::MulF | Arith::DivF => constant == 1.0,
        _ => false,
    };
    neutral.then(|| Simpler::Value(a.clone()))
}

/// A unary op whose operand comes from another.
fn chain(rewriter: &Rewriter<'_>, kind: Arith, input: &Value, result: &Value) -> Option<Simpler> {
    use Arith::*;
    let inner = rewriter.definition(input)?;
    let (OpKind::Arith(first), [source]) = (inner.kind()?, &inner.operands[..]) else { return None };
    // A cast may gain or lose the rank, and two of them need not make one valid cast.
    if source.ty.with_elem(result.ty.elem().clone()) != result.ty {
        return None;
    }
    let unary = |kind: Arith| Simpler::Op(Op::new(kind, std::slice::from_ref(source)));
    match (first, kind) {
        (NegF, NegF) | (Bitcast, Bitcast) => Some(Simpler::Value(source.clone())),
        (ExtUI | ExtSI, TruncI) => Some(match source.ty.width()?.cmp(&result.ty.width()?) {
            std::cmp::Ordering::Less if !rewriter.faults.has(Fault::TruncationWidens) => unary(first),
            std::cmp::Ordering::Equal => Simpler::Value(source.clone()),
            _ => unary(TruncI),
        }),
        (ExtUI, ExtUI | ExtSI) | (ExtSI, ExtSI) | (TruncI, TruncI) => Some(unary(first)),
        _ => None,
    }
}
