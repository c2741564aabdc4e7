//! How releases differ in `affine`.

use super::Change::{AttrRenamed, Lacks, NoRule, Reencoded, Respelled};
use super::When::{Before, ProbeFails};
use super::memref::OLD_KINDS;
use super::{Difference, Rewriter, row};
use crate::decl::SEGMENT_SIZES;
use crate::dialects::affine::{Affine, reductions};
use crate::dialects::arith::Arith;
use crate::dialects::memref::ATOMIC_KINDS;
use crate::{Attr, DYNAMIC, Op, Type};

/// A probe with one reduction.
macro_rules! reducing {
    ($kind:literal, $ty:literal, $expect:literal) => {
        ProbeFails {
            program: concat!(
                "func.func @f(%x: ",
                $ty,
                ") { affine.parallel (%i) = (0) to (1) reduce (\"",
                $kind,
                "\") -> ",
                $ty,
                " { affine.yield %x : ",
                $ty,
                " } return }"
            ),
            expect: $expect,
        }
    };
}

pub(super) fn differences() -> Vec<Difference> {
    use Affine::*;
    let old_loop =
        ProbeFails { program: "func.func @f() { affine.for %i = 0 to 1 { } return }", expect: "lowerBoundMap" };
    let delinearize = "func.func @f(%i: index) { affine.delinearize_index %i into (2, 3) : index, index return }";
    let sorted_kinds = reducing!("andi", "i8", "reductions = [2]");
    vec![
        row(&[For], old_loop, AttrRenamed { now: "lowerBoundMap", then: "lower_bound" }),
        row(&[For], old_loop, AttrRenamed { now: "upperBoundMap", then: "upper_bound" }),
        row(
            &[For],
            old_loop,
            Respelled { read: add_segments, write: |op, _| op.attrs.remove(SEGMENT_SIZES).map(drop) },
        ),
        row(
            &[DelinearizeIndex],
            ProbeFails { program: delinearize, expect: "static_basis" },
            Respelled { read: mark_basis_dynamic, write: basis_to_operands },
        ),
        // In every release `disjoint` is a property and no attribute: it prints as `false` when it is not set, and
        // counts only inside `<{..}>`.
        row(&[LinearizeIndex], Before(u32::MAX), Respelled { read: drop_unset_disjoint, write: as_properties }),
        row(&[Apply], Before(21), NoRule("dimension-as-symbol")),
        row(
            &[Parallel],
            sorted_kinds,
            Reencoded {
                read: |op, _| renumber(op, OLD_KINDS, ATOMIC_KINDS),
                write: |op, _| renumber(op, ATOMIC_KINDS, OLD_KINDS),
            },
        ),
        // No release so far takes every kind on every type that `arith` has it for.
        row(&[Parallel], reducing!("xori", "i8", "reductions"), Lacks(|op| reduces_by(op, &["xori"]))),
        row(
            &[Parallel],
            reducing!("maxnumf", "f32", "reductions"),
            Lacks(|op| reduces_by(op, &["maxnumf", "minnumf"])),
        ),
        row(
            &[Parallel],
            reducing!("maxs", "i8", "reductions"),
            Lacks(|op| reduces_by(op, &["maxs", "mins", "maxu", "minu"])),
        ),
        row(
            &[Parallel],
            reducing!("addi", "index", "reductions"),
            Lacks(|op| op.results.iter().any(|result| result.ty == Type::Index)),
        ),
    ]
}

fn reduces_by(op: &Op, wanted: &[&str]) -> bool {
    reductions(op).is_some_and(|kinds| kinds.iter().any(|kind| wanted.contains(kind)))
}

fn renumber(op: &mut Op, from: &[&str], to: &[&str]) -> Option<()> {
    let number =
        |old: i64| to.iter().position(|kind| from.get(old as usize) == Some(kind)).map(|new| Attr::i64(new as i64));
    let kinds: Vec<Attr> = op.ints("reductions")?.into_iter().map(number).collect::<Option<_>>()?;
    op.attrs.set("reductions", Attr::array(kinds));
    Some(())
}

fn drop_unset_disjoint(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    op.attrs.retain(|name, value| name != "disjoint" || *value != Attr::bool(false));
    Some(())
}

fn as_properties(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    op.properties = Some(Attr::Dict(std::mem::take(&mut op.attrs)));
    Some(())
}

/// The maps alone used to say which operands are theirs.
fn add_segments(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    if op.attrs.get(SEGMENT_SIZES).is_none() {
        let inputs = |name| op.attr(name)?.as_map().map(|map| (map.dims + map.symbols) as i64);
        let (lower, upper) = (inputs("lowerBoundMap")?, inputs("upperBoundMap")?);
        op.attrs.set(SEGMENT_SIZES, Attr::i32s(&[lower, upper, op.operands.len() as i64 - lower - upper]));
    }
    Some(())
}

fn mark_basis_dynamic(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    if op.attrs.get("static_basis").is_none() {
        op.attrs.set("static_basis", Attr::i64s(&vec![DYNAMIC; op.operands.len().checked_sub(1)?]));
    }
    Some(())
}

/// The basis used to be all operands, and always had its outer bound.
fn basis_to_operands(op: &mut Op, rewriter: &mut Rewriter<'_>) -> Option<()> {
    let basis = op.attrs.remove("static_basis")?.as_ints().filter(|basis| basis.len() == op.results.len())?;
    let mut dynamic = op.operands.split_off(op.operands.len().min(1)).into_iter();
    for size in basis {
        let mut constant =
            || rewriter.insert(Op::new(Arith::Constant, &[]).with_attr("value", Attr::index(size)), Type::Index);
        op.operands.push(if size == DYNAMIC { dynamic.next()? } else { constant() });
    }
    dynamic.next().is_none().then_some(())
}
