//! The `tensor` dialect.

pub mod shapes;

use self::shapes::{
    SAME_ELEMENTS, SIZE_COUNT, agree, all_agree, casting, collapsing, expanding, fills, indexed, measuring, plus,
    same_elements, sized, slicing,
};
use super::scf::Scf;
use crate::decl::Typing::{ElemOf, Same};
use crate::decl::shapes::{RANKED_TENSOR as RANKED, TENSOR as TENSORS};
use crate::decl::{ANY, AttrKind, Blocks, INDEX, OpDef, RANKED_TENSOR, TENSOR, TypeSet, elems, op};
use crate::{DYNAMIC, Op, Type};

const COORDINATES: TypeSet = TypeSet::new(RANKED, elems::SIGNLESS | elems::INDEX);
pub const PADDING: [(&str, &str); 2] = [("low", "static_low"), ("high", "static_high")];

dialect! {
    Tensor "tensor", docs: "Tensor dialect documentation (TensorOps.td)";

    Empty "empty" => op()
        .operands("dynamicSizes", INDEX)
        .result("result", RANKED_TENSOR)
        .syntax("( $dynamicSizes ) attrs : type:result")
        .rule("size-count", SIZE_COUNT, |op, _| sized(op, "dynamicSizes", "result")),
    Splat "splat" => op()
        .operand("input", ElemOf("aggregate"))
        .operands("dynamicSizes", INDEX)
        .result("aggregate", RANKED_TENSOR)
        .syntax("$input (? [ $dynamicSizes ] ?) attrs : type:aggregate")
        .rule("size-count", SIZE_COUNT, |op, _| sized(op, "dynamicSizes", "aggregate")),
    FromElements "from_elements" => op()
        .operands("elements", ElemOf("result"))
        .result("result", RANKED_TENSOR.such_that("of static shape", |ty| ty.static_dims().is_some()))
        .syntax("$elements attrs : type:result")
        .rule("element-count", "there is one operand for each element", |op, _| {
            Some(op.ty("result")?.element_count() == Some(op.operands.len()))
        }),
    Generate "generate" => generating(op().operands("dynamicExtents", INDEX))
        .syntax("$dynamicExtents $body attrs : type:result")
        .rule("size-count", SIZE_COUNT, |op, _| sized(op, "dynamicExtents", "result")),
    Yield "yield" => op()
        .operand("value", ANY)
        .terminator()
        .inside(&[Tensor::Generate.into(), Tensor::Pad.into()])
        .syntax("$value attrs : type:value"),

    Cast "cast" => casting(TENSOR).rule("element-type", SAME_ELEMENTS, |op, _| same_elements(op, "source", "dest")),
    Bitcast "bitcast" => casting(TypeSet::new(TENSORS, elems::INTEGER | elems::FLOAT))
        .rule("same-width", "the elements keep their width", |op, _| Some(op.ty("source")?.width() == op.ty("dest")?.width())),
    Dim "dim" => measuring(TENSORS),
    Rank "rank" => op().operand("tensor", TENSOR).result("result", INDEX).syntax("$tensor attrs : type:tensor"),

    Extract "extract" => indexed(op().operand("tensor", RANKED_TENSOR))
        .result("result", ElemOf("tensor"))
        .syntax("$tensor [ $indices ] attrs : type:tensor"),
    Insert "insert" => indexed(op().operand("scalar", ElemOf("dest")).operand("dest", RANKED_TENSOR))
        .result("result", Same("dest"))
        .syntax("$scalar into $dest [ $indices ] attrs : type:dest"),
    ExtractSlice "extract_slice" => slicing(op().operand("source", RANKED_TENSOR))
        .result("result", RANKED_TENSOR)
        .syntax("$source mixed:offsets:static_offsets mixed:sizes:static_sizes mixed:strides:static_strides \
                 attrs : type:source to type:result"),
    InsertSlice "insert_slice" => inserting().result("result", Same("dest")),
    ParallelInsertSlice "parallel_insert_slice" => inserting().effects().inside(&[Scf::InParallel.into()]),

    Reshape "reshape" => shapes::reshaping(TENSORS),
    ExpandShape "expand_shape" => expanding(RANKED_TENSOR),
    CollapseShape "collapse_shape" => collapsing(RANKED_TENSOR),

    Pad "pad" => generating(op().operand("source", RANKED_TENSOR).operands("low", INDEX).operands("high", INDEX))
        .attr("static_low", AttrKind::I64S)
        .attr("static_high", AttrKind::I64S)
        .optional_attr("nofold", AttrKind::Unit)
        .segments()
        .syntax("$source (? nofold $nofold ?) low mixed:low:static_low high mixed:high:static_high \
                 $body attrs : type:source to type:result")
        .rule("dynamic-entries", "each dynamic amount of padding has one operand", |op, _| {
            Some(PADDING.iter().all(|&list| fills(op, list)))
        })
        .rule("entry-count", "`low` and `high` have one entry for each dimension", |op, _| Some(padded_dims(op).is_some()))
        .rule("element-type", SAME_ELEMENTS, |op, _| same_elements(op, "source", "result"))
        .rule("result-shape", "each size of the result is the source's plus `low` and `high`", |op, _| {
            let (padded, dims) = (padded_dims(op)?, op.ty("result")?.dims()?);
            Some(padded.len() == dims.len() && padded.iter().zip(dims).all(|(&sum, &dim)| sum == DYNAMIC || sum == dim))
        }),
    Concat "concat" => op()
        .operands("inputs", RANKED_TENSOR)
        .result("result", RANKED_TENSOR)
        .attr("dim", AttrKind::I64)
        .syntax("dim ( $dim ) $inputs attrs : signature")
        .rule("not-empty", "there is an input", |op, _| Some(!op.operands.is_empty()))
        .rule("element-type", SAME_ELEMENTS, |op, _| all_equal(op.types().map(Type::elem)))
        .rule("same-rank", "the inputs and the result have one rank", |op, _| all_equal(op.types().map(Type::rank)))
        .rule("dim-in-range", "`dim` is a dimension of the result", |op, _| {
            Some((0..op.ty("result")?.rank()? as i64).contains(&op.int("dim")?))
        })
        .rule("result-shape", "the sizes along `dim` add up to the result's, and the others are all equal", |op, _| concatenates(op)),

    Gather "gather" => addressing(op().operand("source", RANKED_TENSOR), "gather_dims")
        .result("result", RANKED_TENSOR)
        .syntax("$source [ $indices ] gather_dims ( $gather_dims ) (? unique $unique ?) attrs : signature"),
    Scatter "scatter" => addressing(op().operand("source", RANKED_TENSOR).operand("dest", RANKED_TENSOR), "scatter_dims")
        .result("result", Same("dest"))
        .syntax("$source into $dest [ $indices ] scatter_dims ( $scatter_dims ) (? unique $unique ?) attrs : signature")
        .rule("unique", "`unique` is set", |op, _| Some(op.is_set("unique"))),
}

fn all_equal<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<bool> {
    items.next().map(|first| items.all(|item| item == first))
}

/// An op whose region gives the element at an index of its result.
fn generating(def: OpDef) -> OpDef {
    def.result("result", RANKED_TENSOR)
        .region("body", Blocks::One, Some(Tensor::Yield.into()))
        .rule("body-arguments", "the body takes one index for each dimension", |op, _| {
            let args = &op.block(0)?.args;
            Some(args.len() == op.ty("result")?.rank()? && args.iter().all(|arg| arg.ty == Type::Index))
        })
        .rule("yield-type", "the body yields the element type", |op, _| {
            Some(op.block(0)?.yielded()?.first()?.ty == *op.ty("result")?.elem())
        })
}

fn inserting() -> OpDef {
    slicing(op().operand("source", RANKED_TENSOR).operand("dest", RANKED_TENSOR)).family("insert_slice").syntax(
        "$source into $dest mixed:offsets:static_offsets mixed:sizes:static_sizes mixed:strides:static_strides \
         attrs : type:source into type:dest",
    )
}

/// The sizes that follow from a `pad`'s source and constant amounts.
pub fn padded_dims(op: &Op) -> Option<Vec<i64>> {
    PADDING.iter().try_fold(op.operands.first()?.ty.dims()?.to_vec(), |dims, (_, attr)| {
        let amounts = op.ints(attr).filter(|amounts| amounts.len() == dims.len())?;
        Some(dims.into_iter().zip(amounts).map(|(dim, amount)| plus(dim, amount)).collect())
    })
}

fn concatenates(op: &Op) -> Option<bool> {
    let result = op.ty("result")?.dims()?;
    let along = usize::try_from(op.int("dim")?).ok().filter(|&along| along < result.len())?;
    let inputs = op.operands.iter().map(|input| input.ty.dims().filter(|dims| dims.len() == result.len()));
    let inputs: Vec<&[i64]> = inputs.collect::<Option<_>>()?;
    let total = inputs.iter().map(|dims| dims[along]).reduce(plus)?;
    let equal = |dim: usize| {
        let sizes = inputs.iter().chain([&result]).map(|dims| dims[dim]);
        all_equal(sizes.filter(|&size| size != DYNAMIC)) != Some(false)
    };
    Some(agree(total, result[along]) && (0..result.len()).filter(|&dim| dim != along).all(equal))
}

/// The dimensions that the coordinates of a `gather` or a `scatter` address.
pub fn addressed_dims(op: &Op) -> Option<Vec<i64>> {
    op.ints(if op.is(Tensor::Gather) { "gather_dims" } else { "scatter_dims" })
}

/// The tensor that is addressed, and the one that holds the slices.
fn addressed_and_slices(op: &Op) -> Option<(&Type, &Type)> {
    if op.is(Tensor::Gather) { op.ty("source").zip(op.ty("result")) } else { op.ty("dest").zip(op.ty("source")) }
}

/// The shape of the slices that coordinates of shape `indices` pick, with or without the addressed dimensions.
pub fn gathered_dims(whole: &[i64], indices: &[i64], addressed: &[i64], reduced: bool) -> Vec<i64> {
    let slice = (0..).zip(whole).filter_map(|(dim, &size)| match addressed.contains(&dim) {
        true => (!reduced).then_some(1),
        false => Some(size),
    });
    indices.iter().copied().take(indices.len().saturating_sub(1)).chain(slice).collect()
}

fn valid_addressed_dims(op: &Op) -> Option<Vec<i64>> {
    let rank = addressed_and_slices(op)?.0.rank()? as i64;
    addressed_dims(op).filter(|dims| {
        !dims.is_empty() && dims.is_sorted_by(|a, b| a < b) && dims.iter().all(|dim| (0..rank).contains(dim))
    })
}

fn addressing(def: OpDef, dims: &'static str) -> OpDef {
    def.operand("indices", COORDINATES)
        .attr(dims, AttrKind::I64S)
        .optional_attr("unique", AttrKind::Unit)
        .rule("dims", "at least one dimension is addressed, and they are in range and in order", |op, _| {
            Some(valid_addressed_dims(op).is_some())
        })
        .rule("coordinate-count", "the last size of `indices` is the number of addressed dimensions", |op, _| {
            Some(op.ty("indices")?.dims()?.last() == Some(&(valid_addressed_dims(op)?.len() as i64)))
        })
        .rule("element-type", SAME_ELEMENTS, |op, _| addressed_and_slices(op).map(|(a, b)| a.elem() == b.elem()))
        .rule("slices-shape", "the slices have the leading sizes of `indices`, then the unaddressed ones", |op, _| {
            let ((whole, slices), addressed) = (addressed_and_slices(op)?, valid_addressed_dims(op)?);
            let (whole, slices, indices) = (whole.dims()?, slices.dims()?, op.ty("indices")?.dims()?);
            Some(
                [false, true]
                    .iter()
                    .any(|&reduced| all_agree(&gathered_dims(whole, indices, &addressed, reduced), slices)),
            )
        })
}
