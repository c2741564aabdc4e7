//! How releases differ in `arith`, `math`, `index`, `func`, `scf` and `cf`.

use super::Change::{Lacks, NoRule, Respelled};
use super::When::{Before, ProbeFails};
use super::{AFTER_22, Difference, Rewriter, When, renamed, row};
use crate::dialects::arith::Arith;
use crate::dialects::cf::Cf;
use crate::dialects::func::Func;
use crate::dialects::scf::Scf;
use crate::{Dialect, Float, Op, OpKind, Sign, Type};

/// A row for an attribute that older releases lack. They would keep it as an inert one, so the probe is in custom
/// syntax, which they cannot parse.
macro_rules! new_attr {
    ($ops:expr, $attr:literal, $op:literal) => {
        row(
            $ops,
            ProbeFails {
                program: concat!("func.func @f(%i: i32, %x: f32, %c: i1, %n: index) { ", $op, " return }"),
                expect: $attr,
            },
            Lacks(|op| op.attrs.get($attr).is_some()),
        )
    };
}

pub(super) fn differences() -> Vec<Difference> {
    use Arith::*;
    use Float::*;
    let casts: Vec<OpKind> = Dialect::Arith.ops().into_iter().filter(|op| op.def().family == Some("cast")).collect();
    let mut elementwise = [Dialect::Arith.ops(), Dialect::Math.ops()].concat();
    elementwise.retain(|op| op.def().elementwise);
    let probe = |program, expect| -> When { ProbeFails { program, expect } };
    let every_op: Vec<OpKind> = OpKind::all().collect();
    vec![
        row(&every_op, Before(17), Lacks(|op| has_float(op, &[F8E4M3B11FNUZ, F8E4M3FNUZ, F8E5M2FNUZ]))),
        row(&every_op, Before(19), Lacks(|op| has_float(op, &[F8E4M3]))),
        row(&every_op, Before(20), Lacks(|op| has_float(op, &[F4E2M1FN, F6E2M3FN, F6E3M2FN, F8E3M4, F8E8M0FNU]))),
        renamed(MaximumF, "arith.maxf"),
        renamed(MinimumF, "arith.minf"),
        new_attr!(&[AddI, SubI, MulI], "overflowFlags", "arith.addi %i, %i overflow<nsw> : i32"),
        new_attr!(&[ShLI], "overflowFlags", "arith.shli %i, %i overflow<nsw> : i32"),
        new_attr!(&[TruncI], "overflowFlags", "arith.trunci %i overflow<nsw> : i32 to i8"),
        new_attr!(&[DivUI, DivSI, ShRUI, ShRSI], "isExact", "arith.divsi %i, %i exact : i32"),
        new_attr!(&[CmpF], "fastmath", "arith.cmpf oeq, %x, %x fastmath<nnan> : f32"),
        new_attr!(&[ExtF, TruncF], "fastmath", "arith.extf %x fastmath<nnan> : f32 to f64"),
        new_attr!(&[TruncF], "roundingmode", "arith.truncf %x upward : f32 to f16"),
        new_attr!(&[Scf::For], "unsignedCmp", "scf.for unsigned %k = %n to %n step %n { }"),
        new_attr!(&[Scf::ExecuteRegion], "no_inline", "scf.execute_region no_inline { scf.yield }"),
        new_attr!(&[Cf::CondBr], "branch_weights", "cf.cond_br %c weights([1, 2]), ^a, ^a ^a:"),
        row(&[Func::Call], Before(20), Lacks(|op| op.attrs.get("no_inline").is_some())),
        // Its documentation did not say which remainder it is.
        row(&[RemF], Before(19), Lacks(|_| true)),
        row(&casts, Before(19), NoRule("same-tensor-dims")),
        // Few ops had been opened to 0-d vectors.
        row(&elementwise, Before(19), Lacks(has_0d_vector)),
        row(
            &[Scf::For],
            probe("func.func @f(%i: i32) { scf.for %k = %i to %i step %i : i32 { } return }", "scf.for"),
            Lacks(|op| op.operands.first().is_some_and(|bound| bound.ty != Type::Index)),
        ),
        row(&[Scf::For], Before(17), NoRule("lowerBound-type")),
        row(
            &[Scf::Parallel],
            probe("func.func @f(%n: index) { scf.parallel (%k) = (%n) to (%n) step (%n) { } return }", "scf.reduce"),
            Respelled { read: join_reductions, write: split_reductions },
        ),
        row(
            &[Constant],
            AFTER_22,
            Lacks(|op| op.types().any(|ty| matches!(ty.elem(), Type::Int(_, Sign::Signed | Sign::Unsigned)))),
        ),
    ]
}

fn has_float(op: &Op, formats: &[Float]) -> bool {
    op.types().filter_map(Type::float).any(|format| formats.contains(&format))
}

fn has_0d_vector(op: &Op) -> bool {
    op.types().any(|ty| ty.is_vector() && ty.rank() == Some(0))
}

/// Each reduction used to be an op of its own, anywhere in a body that ended in `scf.yield`.
fn join_reductions(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let ops = &mut op.blocks_mut().next()?.ops;
    let old = ops.last()?.is(Scf::Yield) || ops.iter().filter(|op| op.is(Scf::Reduce)).count() > 1;
    if old {
        ops.pop_if(|last| last.is(Scf::Yield));
        let mut joined = Op::new(Scf::Reduce, &[]);
        for reduction in ops.extract_if(.., |op| op.is(Scf::Reduce)) {
            joined.operands.extend(reduction.operands);
            joined.regions.extend(reduction.regions);
        }
        ops.push(joined);
    }
    Some(())
}

fn split_reductions(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let ops = &mut op.blocks_mut().next()?.ops;
    let joined = ops.pop_if(|last| last.is(Scf::Reduce) && last.operands.len() == last.regions.len())?;
    for (operand, region) in joined.operands.into_iter().zip(joined.regions) {
        ops.push(Op::new(Scf::Reduce, &[operand]).with_region(region));
    }
    ops.push(Op::new(Scf::Yield, &[]));
    Some(())
}
