//! What the structured ops have in common: their operands, attributes and rules.

use super::nest::are_distinct_dims;
use super::{FUNCTIONS, Linalg, Nest, Payload, syntax};
use crate::affine::{AffineExpr, AffineMap};
use crate::decl::{ANY, AttrKind, Blocks, OpDef, RANKED_TENSOR, TypeSet, elems, op, shapes};
use crate::{Attr, DYNAMIC, Op, Scope, Type, Value};

pub(super) const ARRAY: TypeSet = TypeSet::new(shapes::RANKED_TENSOR | shapes::RANKED_MEMREF, elems::ANY);
pub(super) const MAPS: AttrKind = AttrKind::Such("an array of affine maps", |attr| all(attr, &AttrKind::Map));
pub(super) const ITERATORS: AttrKind = AttrKind::Such("an array of iterator types", |attr| {
    all(attr, &AttrKind::dialect_enum("linalg.iterator_type", &["parallel", "reduction"]))
});
const CAST: AttrKind = AttrKind::dialect_enum("linalg.type_fn", &["cast_signed", "cast_unsigned"]);
const WINDOW: [AttrKind; 3] = [
    AttrKind::Such("a tensor<1xi64>", |attr| attr.ty().is_some_and(|ty| is_window(ty, 1))),
    AttrKind::Such("a tensor<2xi64>", |attr| attr.ty().is_some_and(|ty| is_window(ty, 2))),
    AttrKind::Such("a tensor<3xi64>", |attr| attr.ty().is_some_and(|ty| is_window(ty, 3))),
];

pub(super) const IN_NEST: &str = "it stands directly inside a structured linalg op";
pub(super) const RESULT_TYPES: &str = "there is one result for each tensor output, of the same type";

fn all(attr: &Attr, kind: &AttrKind) -> bool {
    attr.as_array().is_some_and(|items| items.iter().all(|item| kind.allows(item)))
}

fn is_window(ty: &Type, rank: i64) -> bool {
    ty.dims() == Some(&[rank]) && *ty.elem() == Type::I64
}

pub(super) fn in_nest(_: &Op, scope: &Scope<'_>) -> Option<bool> {
    Some(scope.parent()?.kind()?.dialect() == crate::Dialect::Linalg)
}

pub(super) fn tied_results(op: &Op, outputs: &[Value]) -> bool {
    outputs.iter().map(|output| &output.ty).filter(|ty| ty.is_tensor()).eq(op.results.iter().map(|result| &result.ty))
}

pub(super) fn segmented() -> OpDef {
    op().operands("inputs", ANY.such_that("with a rank", |ty| ty.rank().is_some()))
        .operands("outputs", ARRAY)
        .segments()
}

/// Adds the results, the body and the rules of a loop nest to its `inputs` and `outputs`.
pub(super) fn structured(def: OpDef) -> OpDef {
    def.results("results", RANKED_TENSOR)
        .region("body", Blocks::One, Some(Linalg::Yield.into()))
        .writes_memrefs()
        .family("structured")
        .rule("result-types", RESULT_TYPES, |op, _| Some(tied_results(op, op.group("outputs"))))
        .rule("tensors-or-memrefs", "it works on tensors or on memrefs, not on both", |op, _| {
            let any = |test: fn(&Type) -> bool| op.operands.iter().any(|operand| test(&operand.ty));
            Some(!(any(Type::is_tensor) && any(Type::is_memref)))
        })
        .rule("map-count", "there is one indexing map for each operand", |op, _| {
            (op.attrs.get("indexing_maps").is_some()).then_some(Nest::of(op)?.maps.len() == op.operands.len())
        })
        .rule("map-domain", "each indexing map has one dimension for each loop, and no symbols", |op, _| {
            Some(has_one_domain(&Nest::of(op)?))
        })
        .rule("operand-rank", "each operand has one dimension for each result of its indexing map", |op, _| {
            let nest = Nest::of(op).filter(|nest| nest.maps.len() == op.operands.len())?;
            Some(ranks_fit(op, &nest))
        })
        .rule("loops-bounded", "each loop indexes some dimension of an operand alone", |op, _| {
            Some(fitting_nest(op)?.trip_counts(&extents(op)).is_some())
        })
        .rule("shapes-agree", "the static sizes of the operands fit the loops that index them", shapes_agree)
        .rule("body-arguments", "the body takes one element of each operand", |op, _| {
            let elements = op.operands.iter().map(|operand| Nest::element(&operand.ty));
            Some(elements.eq(op.block(0)?.args.iter().map(|arg| &arg.ty)))
        })
        .rule("yield-types", "the body yields one element of each output", |op, _| {
            let elements = op.group("outputs").iter().map(|output| output.ty.elem());
            Some(elements.eq(op.block(0)?.yielded()?.iter().map(|value| &value.ty)))
        })
}

/// An op that rearranges one input as the list `attr` says.
pub(super) fn one_to_one(attr: &'static str) -> OpDef {
    let def = structured(op().operand("inputs", ARRAY).operand("outputs", ARRAY));
    def.attr(attr, AttrKind::I64S).custom_syntax(syntax::named)
}

pub(super) fn named(kind: Linalg) -> OpDef {
    use Linalg::*;
    let mut def = structured(segmented()).custom_syntax(syntax::named).rule(
        "arity",
        "it has one output, and as many inputs as its computation takes",
        |op, _| Some(op.group("inputs").len() == Payload::of(op)?.inputs() && op.group("outputs").len() == 1),
    );
    let casts = [Copy, Contract, Matmul, BatchMatmul, BatchReduceMatmul, MatmulTransposeA, MatmulTransposeB];
    if casts.contains(&kind) || matches!(kind, ElemwiseUnary | ElemwiseBinary) {
        def = def.default_keyword("cast", CAST, "cast_signed");
    }
    let function = AttrKind::dialect_enum;
    match kind {
        Fill => def.rule("scalar-value", "the value is a scalar of the output's element type", |op, _| {
            Some(op.ty("inputs")? == op.ty("outputs")?.elem())
        }),
        Elementwise => def.attr("kind", function("linalg.elementwise_kind", FUNCTIONS)).attr("indexing_maps", MAPS),
        ElemwiseUnary => def.default_keyword("fun", function("linalg.unary_fn", &FUNCTIONS[..6]), "exp"),
        ElemwiseBinary => def.default_keyword("fun", function("linalg.binary_fn", &FUNCTIONS[13..23]), "add"),
        Contract => def.attr("indexing_maps", MAPS).rule(
            "contraction-maps",
            "the maps are projected permutations, and each loop indexes the output or both inputs",
            |op, _| {
                let nest = fitting_nest(op)?;
                let indexes = |map: &AffineMap, dim| map.results.contains(&AffineExpr::Dim(dim));
                let uses = |dim| nest.maps.iter().filter(|map| indexes(map, dim)).count();
                // A loop that only the output has broadcasts both inputs.
                let is_bound = |dim| uses(dim) > 1 || nest.maps.last().is_some_and(|map| indexes(map, dim));
                Some(nest.maps.iter().all(is_projected_permutation) && (0..nest.reduces.len()).all(is_bound))
            },
        ),
        Matmul | BatchMatmul | BatchReduceMatmul => {
            let usual = kind.nest(&[], &[]).map_or(Attr::Unit, |nest| nest.indexing_maps());
            let says = "each indexing map transposes or broadcasts the usual one";
            def.default_attr("indexing_maps", MAPS, usual).rule("usual-dimensions", says, |op, _| {
                let usual = op.def()?.attr_def("indexing_maps")?.default.as_ref()?.as_array()?;
                let within = |(map, usual): (&AffineMap, &Attr)| {
                    usual.as_map().is_some_and(|usual| map.results.iter().all(|expr| usual.results.contains(expr)))
                };
                Some(fitting_nest(op)?.maps.iter().zip(usual).all(within))
            })
        }
        Conv1d | Conv2d | Conv3d => def,
        _ => match kind.window_rank().checked_sub(1).and_then(|rank| WINDOW.get(rank)) {
            Some(list) => def.optional_attr("strides", list.clone()).optional_attr("dilations", list.clone()),
            None => def,
        },
    }
}

fn is_projected_permutation(map: &AffineMap) -> bool {
    let dims: Option<Vec<i64>> = map.results.iter().map(|expr| Some(expr.as_dim()? as i64)).collect();
    dims.is_some_and(|dims| are_distinct_dims(&dims, map.dims))
}

fn extents(op: &Op) -> Vec<&[i64]> {
    op.operands.iter().map(|operand| Nest::extents(&operand.ty)).collect()
}

fn has_one_domain(nest: &Nest) -> bool {
    nest.maps.iter().all(|map| map.dims == nest.reduces.len() && map.symbols == 0)
}

fn ranks_fit(op: &Op, nest: &Nest) -> bool {
    nest.maps.iter().map(|map| map.results.len()).eq(extents(op).iter().map(|shape| shape.len()))
}

fn fitting_nest(op: &Op) -> Option<Nest> {
    Nest::of(op).filter(|nest| has_one_domain(nest) && ranks_fit(op, nest))
}

/// Each index expression, with the size of the dimension that it indexes.
fn indexed<'a>(op: &'a Op, nest: &'a Nest) -> impl Iterator<Item = (&'a AffineExpr, i64)> {
    nest.maps.iter().zip(extents(op)).flat_map(|(map, shape)| map.results.iter().zip(shape.iter().copied()))
}

/// Sizes that are indexed by one loop are the same, even in being dynamic.
pub(super) fn exact_shapes(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let nest = fitting_nest(op)?;
    let counts = nest.trip_counts(&extents(op))?;
    Some(indexed(op, &nest).all(|(expr, size)| expr.as_dim().is_none_or(|dim| counts.get(dim) == Some(&size))))
}

/// MLIR leaves a mismatch to run time unless every trip count is static, and never looks at an empty dimension.
fn shapes_agree(op: &Op, _: &Scope<'_>) -> Option<bool> {
    let exact = [Linalg::Map, Linalg::Reduce, Linalg::Transpose, Linalg::Broadcast].iter().any(|&kind| op.is(kind));
    if exact {
        return None;
    }
    let nest = fitting_nest(op)?;
    let counts = nest.trip_counts(&extents(op)).filter(|counts| !counts.contains(&DYNAMIC))?;
    let corners = [vec![0; counts.len()], counts.iter().map(|count| count - 1).collect()];
    Some(indexed(op, &nest).filter(|&(_, size)| size > 0).all(|(expr, size)| match expr.as_dim() {
        Some(dim) => counts.get(dim) == Some(&size),
        None => corners.iter().filter_map(|corner| expr.eval(corner, &[])).all(|index| (0..size).contains(&index)),
    }))
}
