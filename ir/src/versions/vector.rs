//! How releases differ in `vector`.

use super::Change::{AttrRenamed, Lacks, NoRule, Respelled};
use super::When::{Before, ProbeFails};
use super::{AFTER_22, Difference, Rewriter, row};
use crate::dialects::vector::Vector::{self, *};
use crate::dialects::vector::{POISON_INDEX, Transfer, int_array, is_0d};
use crate::{Attr, Op, Type};

/// Whether the compiler accepts `$op`, and prints `$expect` for it.
macro_rules! probe {
    ($op:literal, $expect:literal) => {
        ProbeFails {
            program: concat!(
                "func.func @f(%x: f32, %n: index, %v: vector<2xf32>, %w: vector<2x3xf32>, %k: vector<2x3xi1>, ",
                "%i: vector<2x3xi32>, %m: memref<8x8xf32>, %t: tensor<8x8xf32>) { ",
                $op,
                " return }"
            ),
            expect: $expect,
        }
    };
}

/// A row for a list that was `[1, 2]` before it became `array<i64: 1, 2>`.
macro_rules! was_array {
    ($ops:expr, $attr:literal, $when:expr) => {
        row(
            $ops,
            $when,
            Respelled {
                read: |op, _| {
                    let old = op.attrs.get($attr).filter(|list| crate::decl::AttrKind::IntArray.allows(list));
                    op.attrs.set($attr, Attr::i64s(&old?.as_ints()?));
                    Some(())
                },
                write: |op, _| {
                    let Attr::List(ty, values) = op.attrs.get($attr)? else { return None };
                    op.attrs.set($attr, (*ty == Type::I64).then(|| int_array(values))?);
                    Some(())
                },
            },
        )
    };
}

const COMBINING: &[Vector] = &[Reduction, MultiReduction, Scan, Contract, OuterProduct];
const TRANSFERS: &[Vector] = &[TransferRead, TransferWrite];
const MASKED: &[Vector] = &[MaskedLoad, MaskedStore, ExpandLoad, CompressStore];

pub(super) fn differences() -> Vec<Difference> {
    let positions = probe!("vector.extract %v[%n] : f32 from vector<2xf32>", "static_position");
    let permutation = probe!("vector.transpose %v, [0] : vector<2xf32> to vector<2xf32>", "permutation");
    let float_kinds = probe!("vector.reduction <minnumf>, %v : vector<2xf32> into f32", "minnumf");
    vec![
        row(&[Extract, Insert], positions, AttrRenamed { now: "static_position", then: "position" }),
        was_array!(&[Extract, Insert], "static_position", positions),
        row(&[Extract, Insert], positions, Lacks(|op| !op.group("dynamic_position").is_empty())),
        row(&[Transpose], permutation, AttrRenamed { now: "permutation", then: "transp" }),
        was_array!(&[Transpose], "permutation", permutation),
        was_array!(&[Shuffle], "mask", probe!("vector.shuffle %v, %v [0] : vector<2xf32>, vector<2xf32>", "array<i64")),
        was_array!(&[ConstantMask], "mask_dim_sizes", probe!("vector.constant_mask [1] : vector<2xi1>", "array<i64")),
        was_array!(
            &[MultiReduction],
            "reduction_dims",
            probe!("vector.multi_reduction <add>, %v, %x [0] : vector<2xf32> to f32", "array<i64")
        ),
        row(COMBINING, float_kinds, Respelled { read: read_float_kind, write: write_float_kind }),
        row(COMBINING, float_kinds, Lacks(|op| matches!(op.keyword("kind"), Some("minnumf" | "maxnumf")))),
        row(TRANSFERS, Before(19), Respelled { read: default_in_bounds, write: |_, _| Some(()) }),
        row(&[Extract, Insert, ShapeCast, Load, Store], Before(17), Lacks(|op| op.types().any(is_0d))),
        row(&[Reduction], Before(18), Lacks(|op| op.attrs.get("fastmath").is_some())),
        row(&[Print], Before(18), Lacks(|op| op.operands.is_empty() || !op.attrs.is_empty())),
        row(&[Print], Before(18), NoRule("source-type")),
        row(&[Load, Store], Before(19), Lacks(|op| op.attrs.get("nontemporal").is_some())),
        row(&[Mask], Before(17), Lacks(masks_more_than_16_does)),
        row(&[Contract, OuterProduct], Before(17), NoRule("operand-count")),
        row(&[Reduction], Before(18), NoRule("same-type")),
        row(TRANSFERS, Before(19), NoRule("in_bounds-attribute")),
        row(&[TransferRead], Before(21), Lacks(broadcasts_beyond_19)),
        row(&[Extract, Insert, Shuffle], Before(21), Lacks(has_poison_index)),
        row(&[Load, Store], Before(21), Lacks(is_strided)),
        row(MASKED, Before(21), Lacks(has_matrix_mask)),
        row(&[Scatter], Before(21), Lacks(has_matrix_mask)),
        row(&[Scatter], Before(22), Lacks(|op| op.types().any(Type::is_tensor))),
        row(&[ShapeCast], Before(21), Lacks(|op| regroups(op) == Some(false))),
        row(&[Extract, Insert], Before(21), NoRule("scalar-not-0d")),
        row(&[Load, Store], Before(21), NoRule("base-rank")),
        row(&[Mask], Before(21), NoRule("yields-results")),
        row(&[Mask], Before(21), Lacks(|op| first_inside(op).is_some_and(only_broadcasts))),
        // Most ops had not yet been taught about scalable dimensions.
        row(Vector::ALL, Before(18), Lacks(|op| op.types().any(Type::is_scalable) && !scaled_early(op))),
        row(&[ToElements], Before(22), Lacks(|op| op.types().any(Type::is_scalable))),
        row(&[Broadcast], Before(21), NoRule("scalable-dims")),
        row(&[ShapeCast], Before(21), NoRule("scalable-count")),
        row(&[FromElements], Before(21), NoRule("dest-type")),
        row(&[ExpandLoad, CompressStore], Before(21), NoRule("mask-type")),
        row(
            &[&[Load, Store, Gather, Scatter], MASKED].concat(),
            Before(22),
            Lacks(|op| op.attrs.get("alignment").is_some()),
        ),
        row(&[Step], Before(23), Lacks(|op| op.types().any(|ty| *ty.elem() != Type::Index))),
        row(&[Gather, Scatter], AFTER_22, Lacks(aligns_tensor)),
        row(MASKED, AFTER_22, Lacks(is_strided)),
        row(&[Mask], AFTER_22, Lacks(|op| first_inside(op).is_some_and(|first| first.is(Gather)))),
    ]
}

const FORMER_KINDS: [(&str, &str); 2] = [("minimumf", "minf"), ("maximumf", "maxf")];

fn read_float_kind(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    let kind = op.attrs.get("kind")?.body()?;
    let (now, _) = FORMER_KINDS.iter().find(|(_, then)| *then == kind)?;
    op.attrs.set("kind", Attr::dialect("vector.kind", now));
    Some(())
}

fn write_float_kind(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    if let Some((_, then)) = FORMER_KINDS.iter().find(|(now, _)| op.keyword("kind") == Some(now)) {
        op.attrs.set("kind", Attr::dialect("vector.kind", then));
    }
    Some(())
}

/// Without `in_bounds`, any dimension but a broadcast may run out of bounds.
fn default_in_bounds(op: &mut Op, _: &mut Rewriter<'_>) -> Option<()> {
    if op.attrs.get("in_bounds").is_none() {
        let results = &op.attrs.get("permutation_map")?.as_map()?.results;
        op.attrs.set("in_bounds", Attr::array(results.iter().map(|result| Attr::bool(result.as_dim().is_none()))));
    }
    Some(())
}

fn first_inside(op: &Op) -> Option<&Op> {
    op.block(0)?.ops.first()
}

fn only_broadcasts(op: &Op) -> bool {
    Transfer::of(op).is_some_and(|transfer| transfer.mask_order().is_empty())
}

fn masks_more_than_16_does(op: &Op) -> bool {
    first_inside(op)
        .is_some_and(|first| [Yield, Contract, OuterProduct, Gather].iter().any(|&lacking| first.is(lacking)))
}

/// A broadcast dimension had to be in bounds, and a mask needed a dimension that is not one.
fn broadcasts_beyond_19(op: &Op) -> bool {
    let (Some(transfer), Some(in_bounds)) = (Transfer::of(op), op.ints("in_bounds")) else { return false };
    transfer.dims.iter().zip(in_bounds).any(|(dim, in_bounds)| dim.is_none() && in_bounds == 0)
        || (op.ty("mask").is_some() && only_broadcasts(op))
}

fn has_poison_index(op: &Op) -> bool {
    op.ints("static_position").or_else(|| op.ints("mask")).is_some_and(|entries| entries.contains(&POISON_INDEX))
}

fn is_strided(op: &Op) -> bool {
    let strides = op.ty("base").and_then(Type::strides_and_offset);
    strides.is_some_and(|(strides, _)| strides.last().is_some_and(|&stride| stride != 1))
}

fn aligns_tensor(op: &Op) -> bool {
    op.attrs.get("alignment").is_some() && op.ty("base").is_some_and(Type::is_tensor)
}

fn has_matrix_mask(op: &Op) -> bool {
    op.ty("mask").and_then(Type::rank).is_some_and(|rank| rank > 1)
}

/// Whether a `shape_cast` only joins neighbouring dimensions, or only splits them.
fn regroups(op: &Op) -> Option<bool> {
    let (from, to) = (op.ty("source")?, op.ty("result")?);
    let (mut few, mut many) = (from.dims()?, to.dims()?);
    if few.len() == many.len() || from.element_count()? != to.element_count()? {
        return Some(true);
    }
    if few.len() > many.len() {
        (few, many) = (many, few);
    }
    let mut parts = many.iter();
    Some(few.iter().all(|&size| {
        let mut product = 1;
        while product < size {
            product *= parts.next().unwrap_or(&size);
        }
        product == size
    }))
}

/// Whether the op is one of the few that took scalable vectors from the start, and then only those of rank 1.
fn scaled_early(op: &Op) -> bool {
    use Vector::*;
    let accesses = [Load, Store, MaskedLoad, MaskedStore, TransferRead, TransferWrite];
    let others = [CreateMask, Fma, Reduction, ScalableExtract, ScalableInsert, Splat];
    let is_splat = op.is(Broadcast) && op.operands.iter().all(|source| !source.ty.is_vector());
    let are_rows = op.types().all(|ty| !ty.is_vector() || ty.rank() == Some(1));
    let is_masked = op.group("mask").len() == 1 && (op.is(TransferRead) || op.is(TransferWrite));
    are_rows && !is_masked && (is_splat || accesses.into_iter().chain(others).any(|kind| op.is(kind)))
}
