//! Ops that take as operands what a static twin has in its attributes or its result type.

use super::Stablehlo::{self, *};
use super::layout::{self, PADDINGS, RANGES};
use super::types::*;
use crate::decl::{AttrKind, OpDef, op};
use crate::{Attr, Op, OpKind, OpName, Type, Value};

/// Each dynamic op, its twin, and the twin's attribute for each of its last operands. `""` is the result's shape.
const TWINS: [(Stablehlo, Stablehlo, &[&str]); 7] = [
    (DynamicBroadcastInDim, BroadcastInDim, &[""]),
    (DynamicConv, Convolution, &["padding"]),
    (DynamicGather, Gather, &["slice_sizes"]),
    (DynamicIota, Iota, &[""]),
    (DynamicPad, Pad, &PADDINGS),
    (DynamicReshape, Reshape, &[""]),
    (RealDynamicSlice, Slice, &RANGES),
];

pub fn static_kind(dynamic: OpKind) -> Option<Stablehlo> {
    TWINS.iter().find(|(kind, ..)| dynamic == (*kind).into()).map(|&(_, twin, _)| twin)
}

/// The static twin of a dynamic op, given the entries of the operand at each position.
pub fn static_form(op: &Op, entries: impl Fn(usize) -> Option<Vec<i64>>) -> Option<Op> {
    let &(_, kind, names) = TWINS.iter().find(|(kind, ..)| op.is(*kind))?;
    let mut twin = Op { name: OpName::Known(kind.into()), ..op.clone() };
    twin.operands.truncate(op.operands.len().checked_sub(names.len())?);
    for (position, &name) in (twin.operands.len()..).zip(names) {
        let entries = entries(position)?;
        match name {
            "" if entries.iter().any(|&size| size < 0) => return None,
            "" => twin.results.first_mut()?.ty = op.results.first()?.ty.with_dims(&entries),
            "padding" => twin.attrs.set(name, super::numbers::padding(&entries)),
            _ => twin.attrs.set(name, Attr::i64s(&entries)),
        }
    }
    Some(twin)
}

/// The dynamic twin of an op whose result has these sizes. `constant` makes an operand of a shape and its entries.
pub fn dynamic_form(op: &Op, sizes: &[i64], mut constant: impl FnMut(&[i64], &[i64]) -> Option<Value>) -> Option<Op> {
    let &(kind, _, names) = TWINS.iter().find(|(_, kind, _)| op.is(*kind))?;
    let mut twin = Op { name: OpName::Known(kind.into()), ..op.clone() };
    for &name in names {
        let entries = if name.is_empty() { sizes.to_vec() } else { twin.attrs.remove(name)?.as_ints()? };
        let count = entries.len() as i64;
        twin.operands.push(constant(&if name == "padding" { vec![count / 2, 2] } else { vec![count] }, &entries)?);
    }
    Some(twin)
}

pub(super) fn length(op: &Op, group: &str) -> Option<usize> {
    op.ty(group).and_then(Type::element_count)
}

pub(super) fn broadcast_in_dim() -> OpDef {
    fn are_dims(op: &Op, list: &str) -> Option<bool> {
        Some(are_below(&op.ints(list)?, rank(op, "operand")?))
    }
    let def = op()
        .operand("operand", TENSOR)
        .operand("output_dimensions", SIZES)
        .result("result", TENSOR)
        .attr("broadcast_dimensions", AttrKind::I64S)
        .optional_attr("known_expanding_dimensions", AttrKind::I64S)
        .optional_attr("known_nonexpanding_dimensions", AttrKind::I64S)
        .syntax("$operand , $output_dimensions , dims = $broadcast_dimensions attrs : signature");
    layout::broadcasts(def)
        .rule("C7", "`output_dimensions` has an entry for each dimension of the result", |op, _| {
            Some(length(op, "output_dimensions")? == rank(op, "result")?)
        })
        .rule("C8", "no dimension is twice among the known ones", |op, _| {
            let known = ["known_expanding_dimensions", "known_nonexpanding_dimensions"];
            Some(is_unique(&known.map(|list| op.ints(list).unwrap_or_default()).concat()))
        })
        .rule("C9", "`known_expanding_dimensions` are dimensions of the operand", |op, _| {
            are_dims(op, "known_expanding_dimensions")
        })
        .rule("C10", "`known_nonexpanding_dimensions` are dimensions of the operand", |op, _| {
            are_dims(op, "known_nonexpanding_dimensions")
        })
}

const SHAPE_PER_DIM: &str = "`output_shape` has an entry for each dimension of the result";

pub(super) fn iota() -> OpDef {
    op().operand("output_shape", SIZES)
        .result("result", TENSOR)
        .attr("iota_dimension", AttrKind::I64)
        .syntax("$output_shape , dim = $iota_dimension attrs : signature")
        .rule("C1", "`iota_dimension` is a position in `output_shape`", |op, _| {
            Some(are_below(&[op.int("iota_dimension")?], length(op, "output_shape")?))
        })
        .rule("C2", SHAPE_PER_DIM, |op, _| Some(length(op, "output_shape")? == rank(op, "result")?))
}

pub(super) fn pad() -> OpDef {
    PADDINGS
        .into_iter()
        .fold(layout::pads(), |def, name| def.operand(name, SIZES))
        .syntax(
            "$operand , $padding_value , $edge_padding_low , $edge_padding_high , $interior_padding attrs : signature",
        )
        .rule("C2", layout::PADDINGS_PER_DIM, |op, _| {
            Some(PADDINGS.iter().all(|list| length(op, list) == rank(op, "operand")))
        })
        .rule("C3", layout::INTERIOR_NOT_NEGATIVE, |op, scope| {
            Some(scope.constant(op.operands.last()?)?.as_ints()?.iter().all(|&gap| gap >= 0))
        })
        .then_rule("C4", layout::PADDED_SHAPE, |op, scope| {
            let twin = static_form(op, |position| scope.constant(&op.operands[position])?.as_ints());
            twin.map_or(Some(rank(op, "operand") == rank(op, "result")), |twin| has_inferred_shape(&twin))
        })
}

pub(super) fn reshape() -> OpDef {
    layout::reshapes(op().operand("operand", TENSOR).operand("output_shape", SIZES).result("result", TENSOR))
        .syntax("$operand , $output_shape attrs : signature")
        .rule("C4", SHAPE_PER_DIM, |op, _| Some(length(op, "output_shape")? == rank(op, "result")?))
}

/// The specification lacks it, so its rules have no numbers.
pub(super) fn slice() -> OpDef {
    let sizes = crate::decl::TypeSet::new(SIZES.shapes, SIZES.elems).such_that("of rank 1", |ty| ty.rank() == Some(1));
    let def = RANGES.into_iter().fold(op().operand("operand", TENSOR), |def, name| def.operand(name, sizes));
    def.result("result", TENSOR)
        .syntax("$operand , $start_indices , $limit_indices , $strides attrs : signature")
        .rule("element-type", layout::SAME_ELEMENTS, |op, _| same_elem(op, &["operand", "result"]))
        .rule("index-types", "the starts, the limits and the strides have one type", |op, _| same_type(op, &RANGES))
}
