//! Evaluates the ops whose operands are all constants.

use plumbline_ir::dialects::arith::Arith;
use plumbline_ir::dialects::index::Index;
use plumbline_ir::{Op, OpKind, Value};

use crate::fault::{Fault, Faults};
use crate::number::{Format, Int, IntOp};
use crate::rewrite::Rewriter;

pub(super) fn pattern(rewriter: &mut Rewriter<'_>, op: &Op) -> Option<Vec<Value>> {
    let [result] = &op.results[..] else { return None };
    let operands: Vec<&[u128]> = op.operands.iter().map(|operand| rewriter.constant(operand)).collect::<Option<_>>()?;
    let count = operands.iter().map(|lanes| lanes.len()).max()?;
    let lanes = (0..count).map(|position| {
        let inputs = operands.iter().map(|lanes| lanes.get(if lanes.len() == 1 { 0 } else { position }).copied());
        lane(op, &inputs.collect::<Option<Vec<_>>>()?, rewriter.faults)
    });
    let lanes = lanes.collect::<Option<Vec<_>>>().filter(|lanes| !lanes.is_empty())?;
    Some(vec![rewriter.emit_constant(&result.ty, lanes)?])
}

fn lane(op: &Op, inputs: &[u128], faults: Faults) -> Option<u128> {
    match (op.kind()?, inputs) {
        (OpKind::Arith(Arith::Select), &[condition, a, b]) => Some(if condition == 1 { a } else { b }),
        (OpKind::Arith(kind), _) if op.operands[0].ty.float().is_some() => of_floats(kind, op, inputs),
        _ => of_ints(op, inputs, faults),
    }
}

fn of_ints(op: &Op, inputs: &[u128], faults: Faults) -> Option<u128> {
    /// Larger integers would be rounded on their way to `f64`, and then again.
    const EXACT: u128 = 1 << 53;
    let (from, to) = (&op.operands[0].ty, &op.results[0].ty);
    let a = Int::of(inputs[0], from)?;
    let b = || Some(a.with(*inputs.get(1)?));
    let resized = |bits| Int::of(bits, to).map(|int| int.bits);
    match op.kind()? {
        OpKind::Arith(Arith::CmpI) => a.compare(op.keyword("predicate")?, b()?).map(u128::from),
        OpKind::Index(Index::Cmp) => a.compare(op.keyword("pred")?, b()?).map(u128::from),
        OpKind::Arith(Arith::ExtUI) if a.width == 1 && faults.has(Fault::BoolSignExtended) => {
            resized(a.signed() as u128)
        }
        OpKind::Arith(Arith::ExtUI | Arith::TruncI | Arith::IndexCastUI) => resized(a.bits),
        OpKind::Arith(Arith::ExtSI | Arith::IndexCast) => resized(a.signed() as u128),
        // An `arith.constant` is signless, so a cast to a signed or unsigned integer stays.
        OpKind::Index(Index::CastS | Index::CastU) if !crate::verify::is_signless(to) => None,
        OpKind::Index(Index::CastU) => resized(a.bits),
        OpKind::Index(Index::CastS) => resized(a.signed() as u128),
        OpKind::Arith(Arith::Bitcast) => Some(a.bits),
        OpKind::Arith(Arith::UIToFP) if a.bits <= EXACT => Format::of(to)?.round(a.bits as f64),
        OpKind::Arith(Arith::SIToFP) if a.signed().unsigned_abs() <= EXACT => Format::of(to)?.round(a.signed() as f64),
        kind => Some(IntOp::of(kind)?.apply(a, b()?, faults)?.bits),
    }
}

fn of_floats(kind: Arith, op: &Op, inputs: &[u128]) -> Option<u128> {
    let (format, to) = (Format::of(&op.operands[0].ty)?, &op.results[0].ty);
    let a = format.value(inputs[0]);
    let b = || Some(format.value(*inputs.get(1)?));
    let ordered = || b().filter(|b| !a.is_nan() && !b.is_nan());
    match kind {
        Arith::Bitcast => Some(inputs[0]),
        Arith::NegF => Some(inputs[0] ^ format.sign()),
        Arith::AddF => format.round(a + b()?),
        Arith::SubF => format.round(a - b()?),
        Arith::MulF => format.round(a * b()?),
        Arith::DivF => format.round(a / b()?),
        Arith::MaximumF | Arith::MaxNumF => format.round(std::cmp::max_by(a, ordered()?, f64::total_cmp)),
        Arith::MinimumF | Arith::MinNumF => format.round(std::cmp::min_by(a, ordered()?, f64::total_cmp)),
        Arith::ExtF | Arith::TruncF if op.attr("roundingmode").is_none() => Format::of(to)?.round(a),
        Arith::FPToSI if a.abs() < i128::MAX as f64 => {
            Int::of(a as i128 as u128, to).filter(|int| int.signed() == a as i128).map(|int| int.bits)
        }
        Arith::FPToUI if a > -1.0 && a < u128::MAX as f64 => {
            Int::of(a as u128, to).map(|int| int.bits).filter(|&bits| bits == a as u128)
        }
        Arith::CmpF => compare(op.keyword("predicate")?, a, b()?).map(u128::from),
        _ => None,
    }
}

fn compare(predicate: &str, a: f64, b: f64) -> Option<bool> {
    let Some(order) = a.partial_cmp(&b) else { return Some(predicate == "true" || predicate.starts_with('u')) };
    Some(match predicate {
        "true" | "ord" => true,
        "false" | "uno" => false,
        "oeq" | "ueq" => order.is_eq(),
        "one" | "une" => order.is_ne(),
        "olt" | "ult" => order.is_lt(),
        "ole" | "ule" => order.is_le(),
        "ogt" | "ugt" => order.is_gt(),
        "oge" | "uge" => order.is_ge(),
        _ => return None,
    })
}
