//! The ops that combine lanes, and the masks that they take.

use super::access::transfer_mask;
use super::shape::{Dim, dims, dims_of, distinct_dims, same_elements, value_of, vector_of};
use super::{LANES, ROW, SCALAR_OR_VECTOR, Vector};
use crate::decl::Typing::Same;
use crate::decl::{AttrKind, OpDef, VECTOR, op};
use crate::{Attr, Op, OpKind, Sign, Type, types_of};

pub const INT_KINDS: &[&str] = &["add", "mul", "minui", "minsi", "maxui", "maxsi", "and", "or", "xor"];
pub const FLOAT_KINDS: &[&str] = &["add", "mul", "minnumf", "maxnumf", "minimumf", "maximumf"];

pub(super) const KIND: AttrKind = AttrKind::dialect_enum(
    "vector.kind",
    &[
        "add", "mul", "minui", "minsi", "maxui", "maxsi", "and", "or", "xor", "minnumf", "maxnumf", "minimumf",
        "maximumf",
    ],
);
pub(super) const ITERATOR: AttrKind = AttrKind::dialect_enum("vector.iterator_type", &["parallel", "reduction"]);

/// The `iterator_types` of a contraction, from which iterators reduce.
pub fn iterator_types(reduces: &[bool]) -> Attr {
    let keyword = |&reduces: &bool| if reduces { "reduction" } else { "parallel" };
    Attr::array(reduces.iter().map(keyword).filter_map(|keyword| ITERATOR.encode_keyword(keyword)))
}

pub(super) fn combining(def: OpDef) -> OpDef {
    def.rule("kind-fits", "`kind` is one of those for integers or for floats, as the elements are", |op, _| {
        let kinds = match op.results.first()?.ty.elem() {
            Type::Float(_) => FLOAT_KINDS,
            Type::Int(..) | Type::Index => INT_KINDS,
            _ => return None,
        };
        Some(kinds.contains(&op.keyword("kind")?))
    })
}

/// The dimensions of `source` that are not in `dropped`. `None` if it lists one twice, or one that is not there.
fn remaining(op: &Op, dropped: &[i64]) -> Option<Vec<Dim>> {
    let all = dims_of(op, "source")?;
    let dropped = distinct_dims(dropped, all.len())?;
    Some(all.into_iter().enumerate().filter(|(at, _)| !dropped.contains(at)).map(|(_, dim)| dim).collect())
}

pub(super) fn multi_reduction() -> OpDef {
    combining(same_elements(op().operand("source", LANES).operand("acc", SCALAR_OR_VECTOR)))
        .result("dest", Same("acc"))
        .attr("kind", KIND)
        .attr("reduction_dims", AttrKind::I64S)
        .syntax("$kind , $source , $acc attrs $reduction_dims : type:source to type:dest")
        .rule("distinct-dims", "reducing k dimensions leaves k fewer: each is in `source`, and listed once", |op, _| {
            Some(remaining(op, &op.ints("reduction_dims")?).is_some())
        })
        .rule("result-shape", "the result has the dimensions that remain, and is a scalar if none does", |op, _| {
            let dest = op.ty("dest")?;
            Some(value_of(&remaining(op, &op.ints("reduction_dims")?)?, dest.elem()) == *dest)
        })
}

pub(super) fn scan() -> OpDef {
    combining(op().operand("source", LANES).operand("initial_value", VECTOR))
        .result("dest", Same("source"))
        .result("accumulated_value", Same("initial_value"))
        .attr("kind", KIND)
        .attr("reduction_dim", AttrKind::I64)
        .attr("inclusive", AttrKind::BOOL)
        .syntax("$kind , $source , $initial_value attrs : type:source , type:initial_value")
        .rule("dim-range", "`reduction_dim` is a dimension of `source`", |op, _| {
            Some(remaining(op, &[op.int("reduction_dim")?]).is_some())
        })
        .rule("initial-shape", "`initial_value` has the other dimensions of `source`", |op, _| {
            let others = remaining(op, &[op.int("reduction_dim")?])?;
            Some(others.iter().map(|dim| &dim.size).eq(op.ty("initial_value")?.dims()?))
        })
}

/// The type of the outer product of the first two operands.
pub(super) fn outer_type(op: &Op) -> Option<Type> {
    Some(vector_of(&[dims_of(op, "lhs")?, dims_of(op, "rhs")?].concat(), op.ty("lhs")?.elem().clone()))
}

pub(super) fn outer_product() -> OpDef {
    let scalar_or_row =
        SCALAR_OR_VECTOR.such_that("of rank 1 if a vector", |ty| !ty.is_vector() || ty.rank() == Some(1));
    combining(same_elements(op().operand("lhs", ROW).operand("rhs", scalar_or_row)))
        .optional_operand("acc", Same("result"))
        .result("result", LANES)
        .default_keyword("kind", KIND, "add")
        .rule("result-shape", "the result has the dimension of `lhs`, then that of `rhs`", |op, _| {
            Some(outer_type(op)?.dims() == op.ty("result")?.dims())
        })
        .rule("scalable-rhs", "a vector `rhs` is scalable if `lhs` is", |op, _| {
            Some(op.ty("rhs").filter(|rhs| rhs.is_vector())?.is_scalable() || !op.ty("lhs")?.is_scalable())
        })
        .stated_in("the verifier of vector.outerproduct (VectorOps.cpp)")
}

/// The loops of a `vector.contract`.
#[derive(Clone, Debug)]
pub struct Contraction {
    /// For each iterator, whether it is summed over.
    pub reduces: Vec<bool>,
    /// For `lhs`, `rhs` and `acc`, the iterator of each dimension.
    pub maps: [Vec<usize>; 3],
}

impl Contraction {
    /// `None` unless there are three maps, each from the iterators to distinct ones, as many as its operand's rank.
    pub fn of(op: &Op) -> Option<Contraction> {
        let reduces = |iterator| Some(ITERATOR.decode_keyword(iterator)? == "reduction");
        let reduces: Vec<bool> = op.attr("iterator_types")?.as_array()?.iter().map(reduces).collect::<Option<_>>()?;
        let maps = op.attr("indexing_maps")?.as_array().filter(|maps| maps.len() == op.operands.len())?;
        let iterators = |(map, operand): (&Attr, &crate::Value)| {
            let map = map.as_map().filter(|map| map.dims == reduces.len() && map.symbols == 0)?;
            let used: Vec<i64> = map.results.iter().map(|dim| Some(dim.as_dim()? as i64)).collect::<Option<_>>()?;
            distinct_dims(&used, map.dims).filter(|used| Some(used.len()) == operand.ty.rank())
        };
        let maps: Vec<Vec<usize>> = maps.iter().zip(&op.operands).map(iterators).collect::<Option<_>>()?;
        Some(Contraction { reduces, maps: maps.try_into().ok()? })
    }

    /// Each dimension of the operands, with its iterator.
    fn uses(&self, op: &Op) -> Vec<(usize, Dim)> {
        let operands = self.maps.iter().zip(&op.operands);
        operands.flat_map(|(map, operand)| map.iter().copied().zip(dims(&operand.ty))).collect()
    }

    fn extents(&self, op: &Op) -> Option<Vec<Dim>> {
        let uses = self.uses(op);
        (0..self.reduces.len()).map(|iterator| Some(uses.iter().find(|(used, _)| *used == iterator)?.1)).collect()
    }
}

pub(super) fn contract() -> OpDef {
    let iterators = AttrKind::Such("an array of iterator types", |attr| {
        attr.as_array().is_some_and(|items| items.iter().all(|item| ITERATOR.allows(item)))
    });
    let scalar_or_lanes = SCALAR_OR_VECTOR.such_that("not of rank 0", |ty| !super::is_0d(ty));
    combining(op().operand("lhs", LANES).operand("rhs", LANES).operand("acc", scalar_or_lanes))
        .result("result", Same("acc"))
        .attr("indexing_maps", AttrKind::ARRAY)
        .attr("iterator_types", iterators)
        .default_keyword("kind", KIND, "add")
        .rule("same-element-type", "`lhs` and `rhs` have one element type", |op, _| {
            Some(op.ty("lhs")?.elem() == op.ty("rhs")?.elem())
        })
        .rule("signless", "integer operands are signless", |op, _| {
            Some(!matches!(op.ty("lhs")?.elem(), Type::Int(_, Sign::Signed | Sign::Unsigned)))
        })
        .rule(
            "maps",
            "three `indexing_maps` give each dimension of `lhs`, `rhs` and `acc` its own iterator",
            |op, _| Some(Contraction::of(op).is_some()),
        )
        .rule("contracts", "some reduction iterator is in both `lhs` and `rhs`", |op, _| {
            let Contraction { reduces, maps: [lhs, rhs, _] } = Contraction::of(op)?;
            Some(lhs.iter().any(|&iterator| reduces[iterator] && rhs.contains(&iterator)))
        })
        .rule(
            "iterator-roles",
            "each iterator is in `lhs` or `rhs`, and is in `acc` just when it is parallel",
            |op, _| {
                let Contraction { reduces, maps: [lhs, rhs, acc] } = Contraction::of(op)?;
                let fits = |(at, &reduces): (usize, &bool)| {
                    (lhs.contains(&at) || rhs.contains(&at)) && acc.contains(&at) != reduces
                };
                Some(reduces.iter().enumerate().all(fits))
            },
        )
        .rule("same-extent", "dimensions that share an iterator have the same size", |op, _| {
            let loops = Contraction::of(op)?;
            let extents = loops.extents(op)?;
            Some(loops.uses(op).iter().all(|&(iterator, dim)| dim.size == extents[iterator].size))
        })
}

/// The type of the mask that `vector.mask` takes for this op. `None` if it cannot be masked.
pub fn mask_type(op: &Op) -> Option<Type> {
    let like = |name| Some(op.ty(name)?.with_elem(Type::I1));
    let OpKind::Vector(kind) = op.kind()? else { return None };
    match kind {
        Vector::Reduction => like("vector"),
        Vector::MultiReduction => like("source"),
        Vector::OuterProduct => like("result"),
        Vector::Gather => like("index_vec"),
        Vector::Contract => Some(vector_of(&Contraction::of(op)?.extents(op)?, Type::I1)),
        Vector::TransferRead | Vector::TransferWrite => transfer_mask(op),
        _ => None,
    }
}

/// The one op that a `vector.mask` holds besides its terminator.
fn masked(op: &Op) -> Option<&Op> {
    match op.block(0)?.ops.as_slice() {
        [masked, _] => Some(masked),
        _ => None,
    }
}

pub(super) fn masking(def: OpDef) -> OpDef {
    use Vector::*;
    def.rule("one-op", "the region has no arguments, and at most one op before its terminator", |op, _| {
        op.block(0).map(|block| block.args.is_empty() && block.ops.len() <= 2)
    })
    .rule("maskable", "the op in the region is maskable", |op, _| {
        let kind = masked(op)?.kind()?;
        let maskable = [Reduction, MultiReduction, OuterProduct, Gather, Contract, TransferRead, TransferWrite];
        Some(maskable.iter().any(|&maskable| kind == maskable.into()))
    })
    .rule("yield-types", "the region yields values of the result types", |op, _| {
        Some(types_of(op.block(0)?.yielded()?) == types_of(&op.results))
    })
    .rule("yields-results", "the region yields the results of the masked op, and nothing else", |op, _| {
        Some(masked(op)?.results == op.block(0)?.yielded()?)
    })
    .rule("mask-shape", "`mask` has the shape that the masked op asks for", |op, _| {
        Some(mask_type(masked(op)?)? == *op.ty("mask")?)
    })
    .rule("passthru-type", "`passthru` has the type of the result, and the masked op is a read", |op, _| {
        let (masked, passthru) = (masked(op)?, op.ty("passthru")?);
        Some(masked.is(TransferRead) && masked.ty("vector") == Some(passthru))
    })
}
