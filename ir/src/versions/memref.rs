//! How releases differ in `memref`.

use super::Change::{Lacks, NoRule, Reencoded, Respelled};
use super::When::{Before, ProbeFails};
use super::{Difference, Rewriter, row};
use crate::dialects::memref::{ATOMIC_KINDS, Layout, MemRef};
use crate::dialects::tensor::shapes::{Slice, regrouped};
use crate::{Attr, DYNAMIC, Op, OpName, Type};

pub(super) fn differences() -> Vec<Difference> {
    use MemRef::*;
    let assumption_has_result = ProbeFails {
        program: "func.func @f(%m: memref<i8>) { %r = memref.assume_alignment %m, 1 : memref<i8> return }",
        expect: "memref.assume_alignment",
    };
    let kinds_are_sorted = ProbeFails {
        program: "func.func @f(%m: memref<i8>, %x: i8) { memref.atomic_rmw andi %x, %m[] : (i8, memref<i8>) -> i8 return }",
        expect: "kind = 2 ",
    };
    let regroupings = [ExpandShape, CollapseShape];
    vec![
        row(&[AssumeAlignment], assumption_has_result, Respelled { read: add_result, write: drop_result }),
        row(
            &[AtomicRmw],
            kinds_are_sorted,
            Reencoded {
                read: |op, _| renumber(op, OLD_KINDS, ATOMIC_KINDS),
                write: |op, _| renumber(op, ATOMIC_KINDS, OLD_KINDS),
            },
        ),
        row(&[AtomicRmw], kinds_are_sorted, Lacks(|op| op.keyword("kind") == Some("xori"))),
        row(&[AtomicRmw], Before(18), Lacks(|op| matches!(op.keyword("kind"), Some("maxnumf" | "minnumf")))),
        row(&[Load, Store], Before(17), Lacks(|op| op.is_set("nontemporal"))),
        row(&[Load, Store], Before(17), NoRule("nontemporal-attribute")),
        row(&[Load, Store], Before(22), Lacks(|op| op.attr("alignment").is_some())),
        row(&[Alloc, Alloca, Realloc], Before(22), NoRule("alignment")),
        row(&[ExtractAlignedPointerAsIndex], Before(19), Lacks(|op| op.types().any(|ty| ty.rank().is_none()))),
        row(&[ReinterpretCast], Before(22), NoRule("result-type")),
        // Zero times a dynamic stride used to be dynamic.
        row(&[SubView], Before(19), Lacks(|op| multiplies_zero(op) == Some(true))),
        row(&[SubView], Before(19), NoRule("result-layout")),
        // The stride of a dimension of size 1 used to count.
        row(&[CollapseShape], Before(19), Lacks(|op| collapses_loose_unit(op) == Some(true))),
        row(&regroupings, Before(19), NoRule("result-layout")),
    ]
}

/// The kinds of `atomic_rmw`, before they were sorted by name.
pub(super) const OLD_KINDS: &[&str] = &[
    "addf", "addi", "assign", "maximumf", "maxs", "maxu", "minimumf", "mins", "minu", "mulf", "muli", "ori", "andi",
    "maxnumf", "minnumf",
];

/// A number that names no kind stays as it is.
fn renumber(op: &mut Op, from: &[&str], to: &[&str]) -> Option<()> {
    let kind =
        op.attr("kind").filter(|kind| kind.ty() == Some(&Type::I64)).and_then(|kind| from.get(kind.as_int()? as usize));
    if let Some(kind) = kind {
        op.attrs.set("kind", Attr::i64(to.iter().position(|known| known == kind)? as i64));
    }
    Some(())
}

fn multiplies_zero(op: &Op) -> Option<bool> {
    let source = Layout::of(op.ty("source")?)?;
    let slice = Slice::of(op, source.sizes.len())?;
    let mut terms = slice.offsets.iter().zip(&source.strides);
    Some(source.slice(&slice).offset != DYNAMIC && terms.any(|(&offset, &stride)| offset == 0 && stride == DYNAMIC))
}

fn collapses_loose_unit(op: &Op) -> Option<bool> {
    let source = op.ty("src").filter(|ty| ty.shaped().is_some_and(|shaped| shaped.layout.is_some()))?;
    let dims = source.dims()?;
    Some(regrouped(op)?.into_iter().any(|group| group.len() > 1 && dims[group].contains(&1)))
}

/// The assumption used to hold for its operand, and had no result.
fn add_result(op: &mut Op, rewriter: &mut Rewriter<'_>) -> Option<()> {
    if op.results.is_empty() {
        let ty: Type = op.operands.first()?.ty.clone();
        op.results.push(rewriter.new_value(ty));
    }
    Some(())
}

/// The uses of the result get the operand, through a cast that changes nothing.
fn drop_result(op: &mut Op, rewriter: &mut Rewriter<'_>) -> Option<()> {
    if op.operands.len() != 1 || !crate::dialects::scf::same_types(&op.operands, &op.results) {
        return None;
    }
    let cast = Op::new(MemRef::Cast, &op.operands).with_results(std::mem::take(&mut op.results));
    op.name = OpName::Unknown(op.name().into());
    rewriter.inserted.push(std::mem::replace(op, cast));
    Some(())
}
