//! What tensors and memrefs have in common: slices, regrouped dimensions, indices and reshapes.

use std::ops::Range;

use crate::decl::{AttrKind, INDEX, OpDef, TypeSet, elems, op};
use crate::{Attr, DYNAMIC, Op, Type};

/// The operand group and the attribute that hold a slice's offsets, sizes and strides.
pub const SLICE_LISTS: [(&str, &str); 3] =
    [("offsets", "static_offsets"), ("sizes", "static_sizes"), ("strides", "static_strides")];

const REASSOCIATION: AttrKind = AttrKind::Such("an array of arrays of i64 constants", |attr| {
    attr.as_array().is_some_and(|groups| groups.iter().all(|group| AttrKind::IntArray.allows(group)))
});

/// A sum in which [`DYNAMIC`] spreads. An overflow is dynamic too.
pub fn plus(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.checked_add(b).unwrap_or(DYNAMIC) }
}

/// A product in which [`DYNAMIC`] spreads, unless the other factor is zero.
pub fn times(a: i64, b: i64) -> i64 {
    if a != 0 && b != 0 && (a == DYNAMIC || b == DYNAMIC) { DYNAMIC } else { a.checked_mul(b).unwrap_or(DYNAMIC) }
}

/// Whether two sizes, strides or offsets can be equal at run time.
pub fn agree(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

pub fn all_agree(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| agree(a, b))
}

pub fn dynamic_count(list: &[i64]) -> usize {
    list.iter().filter(|&&entry| entry == DYNAMIC).count()
}

/// Where a slice lies in its base. Any entry may be [`DYNAMIC`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slice {
    pub offsets: Vec<i64>,
    pub sizes: Vec<i64>,
    pub strides: Vec<i64>,
}

impl Slice {
    /// What the op's attributes say, if they have one entry for each of `rank` dimensions.
    pub fn of(op: &Op, rank: usize) -> Option<Slice> {
        let [offsets, sizes, strides] = SLICE_LISTS.map(|(_, attr)| op.ints(attr).filter(|list| list.len() == rank));
        Some(Slice { offsets: offsets?, sizes: sizes?, strides: strides? })
    }

    /// Whether it is known to reach outside a base of these sizes. An empty range may start at the very end.
    pub fn escapes(&self, base: &[i64]) -> bool {
        let ranges = self.offsets.iter().zip(&self.sizes).zip(&self.strides).zip(base);
        ranges.filter(|&(((&offset, _), _), &dim)| offset != DYNAMIC && dim != DYNAMIC).any(
            |(((&offset, &size), &stride), &dim)| {
                if size <= 0 {
                    return offset > dim;
                }
                let stride = if stride == DYNAMIC { 0 } else { i128::from(stride) };
                offset >= dim || i128::from(offset) + i128::from(size - 1) * stride >= dim.into()
            },
        )
    }
}

/// The positions in `full` that `reduced` keeps, if it only leaves out entries that `droppable` allows.
pub fn kept<T: PartialEq>(full: &[T], reduced: &[T], droppable: impl Fn(&T) -> bool) -> Option<Vec<usize>> {
    let mut kept = Vec::new();
    for (position, entry) in full.iter().enumerate() {
        if reduced.get(kept.len()) == Some(entry) {
            kept.push(position);
        } else if !droppable(entry) {
            return None;
        }
    }
    (kept.len() == reduced.len()).then_some(kept)
}

/// The dimensions of a slice that are still there in its rank-reduced shape.
pub fn kept_dims(sizes: &[i64], reduced: &[i64]) -> Option<Vec<usize>> {
    kept(sizes, reduced, |&size| size == 1)
}

/// Whether the operand group has one value for each dynamic entry of the attribute.
pub(crate) fn fills(op: &Op, (group, attr): (&str, &str)) -> bool {
    op.ints(attr).is_some_and(|list| dynamic_count(&list) == op.group(group).len())
}

pub(crate) fn same_elements(op: &Op, a: &str, b: &str) -> Option<bool> {
    Some(op.ty(a)?.elem() == op.ty(b)?.elem())
}

/// Whether `sizes` has one operand for each dynamic dimension of `shaped`.
pub(crate) fn sized(op: &Op, sizes: &str, shaped: &str) -> Option<bool> {
    Some(op.group(sizes).len() == dynamic_count(op.ty(shaped)?.dims()?))
}

pub(crate) const SIZE_COUNT: &str = "there is one size operand for each dynamic dimension of the result";
pub(crate) const SAME_ELEMENTS: &str = "the element type does not change";

/// Adds the offsets, sizes and strides, each a mix of constants and operands.
pub(crate) fn with_slice_lists(def: OpDef) -> OpDef {
    SLICE_LISTS
        .iter()
        .fold(def, |def, &(group, attr)| def.operands(group, INDEX).attr(attr, AttrKind::I64S))
        .segments()
        .rule("dynamic-entries", "each dynamic offset, size and stride has one operand", |op, _| {
            Some(SLICE_LISTS.iter().all(|&list| fills(op, list)))
        })
        .rule("not-negative", "constant offsets and sizes are not negative", |op, _| {
            let entries = [op.ints("static_offsets")?, op.ints("static_sizes")?].concat();
            Some(entries.iter().all(|&entry| entry >= 0 || entry == DYNAMIC))
        })
        .stated_in("ViewLikeInterface.td, OffsetSizeAndStrideOpInterface")
}

/// The types of the whole and of the part that is taken from it or put into it.
fn whole_and_part(op: &Op) -> Option<(&Type, &Type)> {
    match op.ty("dest") {
        Some(dest) => Some((dest, op.ty("source")?)),
        None => Some((op.ty("source")?, op.ty("result")?)),
    }
}

/// An op that takes a slice from `source`, or puts `source` into a slice of `dest`.
pub(crate) fn slicing(def: OpDef) -> OpDef {
    with_slice_lists(def)
        .rule("entry-count", "there is one offset, size and stride for each dimension of the base", |op, _| {
            Some(Slice::of(op, whole_and_part(op)?.0.rank()?).is_some())
        })
        .rule("element-type", SAME_ELEMENTS, |op, _| {
            whole_and_part(op).map(|(whole, part)| whole.elem() == part.elem())
        })
        .rule("slice-shape", "the slice has the given sizes, less any that are the constant 1", |op, _| {
            let (whole, part) = whole_and_part(op)?;
            Some(kept_dims(&Slice::of(op, whole.rank()?)?.sizes, part.dims()?).is_some())
        })
        .rule("in-bounds", "the constant offsets, sizes and strides stay inside the base", |op, _| {
            let base = whole_and_part(op)?.0.dims()?;
            Some(!Slice::of(op, base.len())?.escapes(base))
        })
        .stated_in("ViewLikeInterface.h, verifyInBoundsSlice")
}

pub fn reassociation_attr(groups: &[Range<usize>]) -> Attr {
    Attr::array(groups.iter().map(|group| Attr::array(group.clone().map(|dim| Attr::i64(dim as i64)))))
}

/// The groups of the op's `reassociation`, if they run through `rank` dimensions in order, or there are none.
pub fn reassociation(op: &Op, rank: usize) -> Option<Vec<Range<usize>>> {
    let (mut groups, mut next) = (Vec::new(), 0);
    for group in op.attr("reassociation")?.as_array()? {
        let dims = group.as_ints()?;
        let range = next..next + dims.len();
        if range.is_empty() || !range.clone().map(|dim| dim as i64).eq(dims) {
            return None;
        }
        next = range.end;
        groups.push(range);
    }
    (next == rank || next == 0).then_some(groups)
}

/// The size of each group. It is dynamic if any of its dimensions is.
pub fn collapsed_dims(dims: &[i64], groups: &[Range<usize>]) -> Vec<i64> {
    let size = |group: &[i64]| if group.contains(&DYNAMIC) { DYNAMIC } else { group.iter().copied().fold(1, times) };
    groups.iter().map(|group| dims.get(group.clone()).map_or(DYNAMIC, size)).collect()
}

/// The dimensions of the expanded and of the collapsed side.
fn expanded_and_collapsed(op: &Op) -> Option<(&[i64], &[i64])> {
    let (src, result) = (op.ty("src")?.dims()?, op.ty("result")?.dims()?);
    Some(if op.def()?.operand_group("output_shape").is_some() { (result, src) } else { (src, result) })
}

/// The groups of an `expand_shape` or a `collapse_shape`, if they suit both of its ranks.
pub fn regrouped(op: &Op) -> Option<Vec<Range<usize>>> {
    let (expanded, collapsed) = expanded_and_collapsed(op)?;
    reassociation(op, expanded.len()).filter(|groups| groups.len() == collapsed.len())
}

fn regrouping(types: TypeSet) -> OpDef {
    op().operand("src", types)
        .result("result", types)
        .attr("reassociation", REASSOCIATION)
        .rule("element-type", SAME_ELEMENTS, |op, _| same_elements(op, "src", "result"))
        .rule("reassociation", "there is one run of expanded dimensions for each collapsed one, in order", |op, _| {
            Some(regrouped(op).is_some())
        })
        .rule("group-sizes", "a collapsed size is the product of its group, and dynamic if a factor is", |op, _| {
            let ((expanded, collapsed), groups) = (expanded_and_collapsed(op)?, regrouped(op)?);
            Some(collapsed_dims(expanded, &groups) == collapsed)
        })
        .rule("unit-dimensions", "only dimensions of size 1 regroup into rank 0", |op, _| {
            let (expanded, _) = expanded_and_collapsed(op)?;
            Some(!regrouped(op)?.is_empty() || expanded.iter().all(|&dim| agree(dim, 1)))
        })
}

pub(crate) fn collapsing(types: TypeSet) -> OpDef {
    regrouping(types).syntax("$src $reassociation attrs : type:src into type:result")
}

pub(crate) fn expanding(types: TypeSet) -> OpDef {
    regrouping(types)
        .operands("output_shape", INDEX)
        .attr("static_output_shape", AttrKind::I64S)
        .syntax(
            "$src $reassociation (? output_shape mixed:output_shape:static_output_shape ?) attrs : type:src into type:result",
        )
        .rule("dynamic-entries", "each dynamic entry of the output shape has one operand", |op, _| {
            Some(fills(op, ("output_shape", "static_output_shape")))
        })
        .rule("output-shape", "the output shape is the result's", |op, _| {
            Some(all_agree(&op.ints("static_output_shape")?, op.ty("result")?.dims()?))
        })
}

/// A `reshape` of one of `containers`, whose new sizes are the elements of another.
pub(crate) fn reshaping(containers: u8) -> OpDef {
    let shape = TypeSet::new(containers, elems::SIGNLESS | elems::INDEX);
    op().operand("source", TypeSet::new(containers, elems::ANY))
        .operand("shape", shape.such_that("of rank 1", |ty| ty.rank() == Some(1)))
        .result("result", TypeSet::new(containers, elems::ANY))
        .syntax("$source ( $shape ) attrs : signature")
        .rule("element-type", SAME_ELEMENTS, |op, _| same_elements(op, "source", "result"))
        .rule("shape-length", "a ranked result has as many dimensions as `shape` has elements", |op, _| {
            Some(op.ty("shape")?.element_count() == Some(op.ty("result")?.rank()?))
        })
        .rule("element-count", "the number of elements does not change", |op, _| {
            Some(op.ty("source")?.element_count()? == op.ty("result")?.element_count()?)
        })
}

/// A `dim` of one of `containers`.
pub(crate) fn measuring(containers: u8) -> OpDef {
    op().operand("source", TypeSet::new(containers, elems::ANY).such_that("not of rank 0", |ty| ty.rank() != Some(0)))
        .operand("index", INDEX)
        .result("result", INDEX)
        .syntax("attrs $source , $index : type:source")
}

/// Adds `indices`, which pick one element of the op's tensor or memref.
pub(crate) fn indexed(def: OpDef) -> OpDef {
    def.operands("indices", INDEX).rule("index-count", "there is one index for each dimension", |op, _| {
        let shaped = ["memref", "tensor", "dest"].iter().find_map(|name| op.ty(name))?;
        Some(op.group("indices").len() == shaped.rank()?)
    })
}

/// A conversion from `source` to `dest` that keeps the shape.
pub(crate) fn casting(types: TypeSet) -> OpDef {
    op().operand("source", types).result("dest", types).syntax("$source attrs : type:source to type:dest").rule(
        "same-shape",
        "two ranked types have the same rank, and the same sizes where both are static",
        |op, _| Some(op.ty("source")?.shape_fits(op.ty("dest")?)),
    )
}
