//! How releases differ in `llvm`.

use super::Change::{Lacks, Respelled};
use super::When::{Before, ProbeFails, Since};
use super::{Difference, Rewriter, renamed, row};
use crate::dialects::llvm::{Llvm, OVERFLOW_FLAGS};
use crate::{Attr, Op, Type};

pub(super) fn differences() -> Vec<Difference> {
    use Llvm::*;
    let wrapping = [Add, Sub, Mul, Shl, Trunc];
    let program = "func.func @f(%i: i32) { %r = llvm.add %i, %i overflow<nsw> : i32 return }";
    vec![
        renamed(StepVector, "llvm.intr.experimental.stepvector"),
        row(&[Abs, Ctlz, Cttz], Before(17), Respelled { read: flag_to_attribute, write: flag_to_operand }),
        row(&wrapping, Before(18), Lacks(|op| op.attrs.get("overflowFlags").is_some())),
        row(&wrapping, Since(19), Respelled { read: |_, _| Some(()), write: overflow_to_property }),
        row(
            &wrapping,
            ProbeFails { program, expect: "overflowFlags = 1" },
            Respelled { read: overflow_to_bits, write: overflow_to_keywords },
        ),
    ]
}

fn flag_name(op: &Op) -> &'static str {
    if op.is(Llvm::Abs) { "is_int_min_poison" } else { "is_zero_poison" }
}

/// Whether the edge case gives poison used to be a constant operand.
fn flag_to_attribute(op: &mut Op, rewriter: &mut Rewriter<'_>) -> Option<()> {
    let flag = rewriter.constant(op.operands.get(1)?)?.as_int()?;
    op.operands.remove(1);
    op.attrs.set(flag_name(op), Attr::bool(flag != 0));
    Some(())
}

fn flag_to_operand(op: &mut Op, rewriter: &mut Rewriter<'_>) -> Option<()> {
    let flag = op.attrs.remove(flag_name(op))?;
    op.operands.push(rewriter.insert(Op::new(Llvm::Constant, &[]).with_attr("value", flag), Type::I1));
    Some(())
}

fn overflow_to_bits(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    op.attrs.get("overflowFlags")?.body()?;
    let bits =
        OVERFLOW_FLAGS.iter().enumerate().map(|(bit, flag)| i64::from(op.has_flag("overflowFlags", flag)) << bit);
    op.attrs.set("overflowFlags", Attr::i32(bits.sum()));
    Some(())
}

/// The flags are a native property. In `{..}` they would mean nothing.
fn overflow_to_property(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    if let Some(flags) = op.attrs.remove("overflowFlags") {
        op.properties = Some(Attr::Dict([("overflowFlags", flags)].into_iter().collect()));
    }
    Some(())
}

fn overflow_to_keywords(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    if let Some(bits) = op.attrs.remove("overflowFlags").and_then(|bits| bits.as_int()).filter(|&bits| bits != 0) {
        let flags: Vec<&str> =
            (0..OVERFLOW_FLAGS.len()).filter(|bit| bits >> bit & 1 == 1).map(|bit| OVERFLOW_FLAGS[bit]).collect();
        op.attrs.set("overflowFlags", Attr::dialect("llvm.overflow", &flags.join(", ")));
    }
    Some(())
}
