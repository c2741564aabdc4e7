//! The `affine` dialect.

mod bindings;
mod syntax;

use super::memref::ATOMIC_KINDS;
use super::scf::same_types;
use crate::affine::AffineMap;
use crate::decl::Typing::ElemOf;
use crate::decl::{ANY, AttrKind, Blocks, INDEX, OpDef, RANKED_MEMREF, TypeSet, VECTOR, op};
use crate::{Attr, DYNAMIC, Op, OpKind, Type, Value};

const REDUCTION: AttrKind = AttrKind::int_enum(Type::I64, ATOMIC_KINDS);
const REDUCTION_LIST: AttrKind = AttrKind::Such("an array of reduction kinds", |attr| {
    attr.as_array().is_some_and(|kinds| kinds.iter().all(|kind| REDUCTION.allows(kind)))
});
const GROUPS: AttrKind = AttrKind::Such("a shaped constant of i32", |attr| {
    attr.as_dense().is_some_and(|dense| *dense.ty.elem() == Type::I32)
});
const SLICE: TypeSet = VECTOR.such_that("of rank 1 or more", |ty| ty.rank() != Some(0));
const YIELD: Option<OpKind> = Some(OpKind::Affine(Affine::Yield));

dialect! {
    Affine "affine", docs: "Affine dialect documentation (AffineOps.td)";

    Apply "apply" => computation()
        .rule("one-result", "the map has one result", |op, _| Some(op.attr("map")?.as_map()?.results.len() == 1))
        .rule("dimension-as-symbol", "a dimension is not bound to a symbol", bindings::no_dimension_as_symbol),
    Min "min" => extremum(),
    Max "max" => extremum(),
    Yield "yield" => op()
        .operands("operands", ANY)
        .terminator()
        .inside(&[Affine::For, Affine::If, Affine::Parallel].map(OpKind::from))
        .syntax("attrs (? $operands : type:operands ?)"),
    For "for" => structured(op().operands("lowerBoundOperands", INDEX).operands("upperBoundOperands", INDEX))
        .operands("inits", ANY)
        .segments()
        .attr("lowerBoundMap", AttrKind::Map)
        .attr("upperBoundMap", AttrKind::Map)
        .attr("step", AttrKind::Scalar(Type::Index))
        .region("body", Blocks::One, YIELD)
        .custom_syntax(syntax::for_loop)
        .rule("positive-step", "the step is positive", |op, _| Some(op.int("step")? > 0))
        .rule("has-bounds", "each bound has at least one expression", |op, _| Some(applications(op)?.iter().all(|(map, _)| !map.results.is_empty())))
        .rule("init-types", "the initial values have the result types", |op, _| Some(same_types(op.group("inits"), &op.results)))
        .rule("body-arguments", "the body takes an index, then the loop-carried values", |op, _| {
            Some(op.block(0)?.args.split_first().is_some_and(|(index, carried)| index.ty == Type::Index && same_types(carried, op.group("inits"))))
        }),
    If "if" => structured(op().operands("operands", INDEX))
        .attr("condition", AttrKind::Set)
        .region("then", Blocks::One, YIELD)
        .region("else", Blocks::AtMostOne, YIELD)
        .custom_syntax(syntax::conditional)
        .rule("no-arguments", "its regions take no arguments", |op, _| Some(op.blocks().all(|block| block.args.is_empty())))
        .rule("else-with-results", "with results, there is an else block", |op, _| Some(op.results.is_empty() || op.block(1).is_some())),
    Parallel "parallel" => structured(op().operands("mapOperands", INDEX))
        .attr("lowerBoundsMap", AttrKind::Map)
        .attr("lowerBoundsGroups", GROUPS)
        .attr("upperBoundsMap", AttrKind::Map)
        .attr("upperBoundsGroups", GROUPS)
        .attr("steps", AttrKind::IntArray)
        .attr("reductions", REDUCTION_LIST)
        .region("body", Blocks::One, YIELD)
        .custom_syntax(syntax::parallel)
        .rule("positive-step", "each step is positive", |op, _| Some(op.ints("steps")?.iter().all(|&step| step > 0)))
        .rule("bound-groups", "the groups divide the expressions of each bound among the loops", |op, _| {
            let (loops, groups) = (op.ints("steps")?.len(), [op.ints("lowerBoundsGroups")?, op.ints("upperBoundsGroups")?]);
            Some(applications(op)?.iter().zip(groups).all(|((map, _), sizes)| {
                sizes.len() == loops && sizes.iter().all(|&size| size > 0) && sizes.iter().sum::<i64>() == map.results.len() as i64
            }))
        })
        .rule("body-arguments", "the body takes one index for each loop", |op, _| {
            let args = &op.block(0)?.args;
            Some(args.len() == op.ints("steps")?.len() && args.iter().all(|arg| arg.ty == Type::Index))
        })
        .rule("reduction-count", "there is one reduction for each result", |op, _| Some(reductions(op)?.len() == op.results.len()))
        .rule("reduction-types", "each reduction applies to the type of its result", |op, _| {
            Some(reductions(op)?.iter().zip(&op.results).all(|(&kind, result)| {
                kind == "assign" || kind.ends_with('f') == result.ty.float().is_some()
            }))
        }),
    Load "load" => access(op()).result("result", ElemOf("memref")),
    Store "store" => access(op().operand("value", ElemOf("memref"))).writes_memrefs(),
    VectorLoad "vector_load" => vector_access(op()).result("result", SLICE),
    VectorStore "vector_store" => vector_access(op().operand("value", SLICE)).writes_memrefs(),
    DmaStart "dma_start" => dma(op().attr("src_map", AttrKind::Map).attr("dst_map", AttrKind::Map)),
    DmaWait "dma_wait" => dma(op()),
    DelinearizeIndex "delinearize_index" => basis(op().operand("linear_index", INDEX))
        .results("multi_index", INDEX)
        .custom_syntax(syntax::delinearize)
        .rule("positive-basis", "each static element of the basis is positive", |op, _| {
            Some(op.ints("static_basis")?.iter().all(|&size| size > 0 || size == DYNAMIC))
        }),
    LinearizeIndex "linearize_index" => basis(op().operands("multi_index", INDEX))
        .segments()
        .optional_attr("disjoint", AttrKind::Unit)
        .result("linear_index", INDEX)
        .custom_syntax(syntax::linearize),
}

/// Each map or set of the op, with the operands that it is applied to.
pub fn applications(op: &Op) -> Option<Vec<(&AffineMap, &[Value])>> {
    let map = |name| op.attr(name).and_then(Attr::as_map);
    Some(match op.kind()? {
        OpKind::Affine(Affine::For) => vec![
            (map("lowerBoundMap")?, op.group("lowerBoundOperands")),
            (map("upperBoundMap")?, op.group("upperBoundOperands")),
        ],
        OpKind::Affine(Affine::Parallel) => {
            let lower = map("lowerBoundsMap")?;
            let (first, second) = op.operands.split_at((lower.dims + lower.symbols).min(op.operands.len()));
            vec![(lower, first), (map("upperBoundsMap")?, second)]
        }
        OpKind::Affine(Affine::If) => vec![(&op.attr("condition")?.as_set()?.map, &op.operands[..])],
        OpKind::Affine(Affine::DmaStart | Affine::DmaWait) => dma_operands(op)?.0,
        _ => vec![(map("map")?, op.group("operands"))],
    })
}

/// A map with the operands that it is applied to.
type Application<'a> = (&'a AffineMap, &'a [Value]);

/// The operands of a DMA op: each memref is followed by those of its map, and the sizes come last.
pub fn dma_operands(op: &Op) -> Option<(Vec<Application<'_>>, &[Value])> {
    let names = if op.is(Affine::DmaStart) { &["src_map", "dst_map", "tag_map"][..] } else { &["tag_map"] };
    let (mut applications, mut rest) = (Vec::new(), &op.operands[..]);
    for name in names {
        let (map, (memref, after)) = (op.attr(name)?.as_map()?, rest.split_first()?);
        if !memref.ty.is_memref() || memref.ty.rank() != Some(map.results.len()) {
            return None;
        }
        let (operands, after) = after.split_at_checked(map.dims + map.symbols)?;
        applications.push((map, operands));
        rest = after;
    }
    Some((applications, rest))
}

/// The keywords of the reductions of `affine.parallel`.
pub fn reductions(op: &Op) -> Option<Vec<&'static str>> {
    op.attr("reductions")?.as_array()?.iter().map(|kind| REDUCTION.decode_keyword(kind)).collect()
}

fn applied(def: OpDef) -> OpDef {
    def.rule("map-operands", "there is one operand for each dimension and symbol", |op, _| {
        Some(applications(op)?.iter().all(|(map, operands)| map.dims + map.symbols == operands.len()))
    })
}

fn restricted(def: OpDef) -> OpDef {
    const SECTION: &str = "Affine dialect documentation, Restrictions on Dimensions and Symbols";
    applied(def)
        .rule(
            "valid-dimensions",
            "a dimension is a symbol, an affine loop's index or an affine function of those",
            bindings::dimensions,
        )
        .stated_in(SECTION)
        .rule("valid-symbols", "a symbol does not vary within its function", bindings::symbols)
        .stated_in(SECTION)
}

fn computation() -> OpDef {
    let def = applied(op().operands("operands", INDEX)).result("result", INDEX).attr("map", AttrKind::Map);
    def.custom_syntax(syntax::computation)
}

fn extremum() -> OpDef {
    computation().family("extremum").rule("has-results", "the map has at least one result", |op, _| {
        Some(!op.attr("map")?.as_map()?.results.is_empty())
    })
}

fn structured(def: OpDef) -> OpDef {
    restricted(def).results("results", ANY).rule("yield-types", "affine.yield hands back the result types", |op, _| {
        Some(op.blocks().filter_map(|block| block.yielded()).all(|values| same_types(values, &op.results)))
    })
}

fn access(def: OpDef) -> OpDef {
    restricted(def.operand("memref", RANKED_MEMREF).operands("operands", INDEX))
        .attr("map", AttrKind::Map)
        .tolerates(&["alignment"])
        .family("access")
        .custom_syntax(syntax::access)
        .rule("index-count", "the map has one result for each dimension of the memref", |op, _| {
            Some(op.attr("map")?.as_map()?.results.len() == op.ty("memref")?.rank()?)
        })
}

fn vector_access(def: OpDef) -> OpDef {
    access(def).rule("element-type", "the vector has the element type of the memref", |op, _| {
        Some(op.ty("value").or(op.ty("result"))?.elem() == op.ty("memref")?.elem())
    })
}

fn dma(def: OpDef) -> OpDef {
    let says =
        "each memref is followed by its index, and then come the size and, to start, perhaps a stride and a chunk size";
    restricted(def.operands("operands", ANY).attr("tag_map", AttrKind::Map).effects())
        .rule("operand-order", says, |op, _| {
            Some(dma_operands(op).is_some_and(|(_, sizes)| {
                (sizes.len() == 1 || (sizes.len() == 3 && op.is(Affine::DmaStart)))
                    && sizes.iter().all(|size| size.ty == Type::Index)
            }))
        })
        .stated_in("Affine dialect documentation (AffineOps.h)")
}

fn basis(def: OpDef) -> OpDef {
    def.operands("dynamic_basis", INDEX)
        .attr("static_basis", AttrKind::I64S)
        .rule("basis-length", "the basis has an element for each index, or for each but the first", |op, _| {
            Some(matches!(op.group("multi_index").len().checked_sub(op.ints("static_basis")?.len()), Some(0 | 1)))
        })
        .rule("dynamic-basis", "there is one operand for each dynamic element of the basis", |op, _| {
            let dynamic = op.ints("static_basis")?.iter().filter(|&&size| size == DYNAMIC).count();
            Some(dynamic == op.group("dynamic_basis").len())
        })
}
