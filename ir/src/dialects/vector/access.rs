//! The ops that move vectors to and from memrefs and tensors.

use super::shape::{Dim, dims, distinct_dims, row_bits, vector_of};
use super::{LANES, MASK, with_lanes};
use crate::affine::{AffineExpr, AffineMap};
use crate::decl::Typing::Same;
use crate::decl::{AttrKind, INDEX, OpDef, RANKED_MEMREF, RANKED_TENSOR, TypeSet, elems, op, shapes};
use crate::{Attr, Op, Scope, Type};

pub(super) const FIXED_MASK: TypeSet =
    MASK.such_that("of rank 1 or more and not scalable", |ty| ty.rank() != Some(0) && !ty.is_scalable());
const ALIGNMENT: AttrKind = AttrKind::Such("a power of two of type i64", |attr| {
    AttrKind::I64.allows(attr) && attr.as_int().is_some_and(|bytes| bytes > 0 && bytes.count_ones() == 1)
});
const BOOLS: AttrKind = AttrKind::Such("an array of booleans", |attr| {
    attr.as_array().is_some_and(|items| items.iter().all(|item| AttrKind::BOOL.allows(item)))
});

pub(super) enum Base {
    MemRef,
    Either,
}

/// The vector that is read or written.
fn moved(op: &Op) -> Option<&Type> {
    op.ty("valueToStore").or(op.results.first().map(|result| &result.ty))
}

pub(super) fn addressed(def: OpDef, base: Base) -> OpDef {
    let base = match base {
        Base::MemRef => RANKED_MEMREF,
        Base::Either => TypeSet::new(shapes::RANKED_MEMREF | shapes::RANKED_TENSOR, elems::ANY),
    };
    let def = def.operand("base", base).operands("indices", INDEX);
    def.rule("index-count", "there is one index for each dimension of `base`", |op, _| {
        Some(op.ty("base")?.rank()? == op.group("indices").len())
    })
}

/// `load` and `store`.
pub(super) fn contiguous(def: OpDef) -> OpDef {
    def.default_attr("nontemporal", AttrKind::BOOL, Attr::bool(false))
        .optional_attr("alignment", ALIGNMENT)
        .rule("base-element-type", "`base` holds the vector's element type, or the vector's type", |op, _| {
            let (held, vector) = (op.ty("base")?.elem(), moved(op)?);
            Some(held == vector || held == vector.elem())
        })
        .rule("base-rank", "a memref of scalars has at least the rank of the vector", |op, _| {
            let base = op.ty("base").filter(|base| !base.elem().is_vector())?;
            Some(base.rank()? >= moved(op)?.rank()?)
        })
        .rule("unit-stride", "the last dimension of `base` has stride 1, unless the vector has one element", |op, _| {
            let vector = moved(op)?;
            let single = vector.element_count() == Some(1) && !vector.is_scalable();
            Some(single || *op.ty("base")?.strides_and_offset()?.0.last()? == 1)
        })
}

fn masked(def: OpDef, mask: TypeSet) -> OpDef {
    def.operand("mask", mask)
        .optional_attr("alignment", ALIGNMENT)
        .rule("base-element-type", "`base` holds the vector's element type", |op, _| {
            Some(op.ty("base")?.elem() == moved(op)?.elem())
        })
        .rule("mask-shape", "`mask` has the shape of the vector", |op, _| {
            Some(op.ty("mask")?.dims() == moved(op)?.dims())
        })
}

pub(super) fn masked_load(def: OpDef, mask: TypeSet) -> OpDef {
    masked(def, mask).operand("pass_thru", LANES).result("result", Same("pass_thru"))
}

pub(super) fn masked_store(def: OpDef, mask: TypeSet) -> OpDef {
    masked(def, mask).operand("valueToStore", LANES).writes_memrefs()
}

/// `gather` and `scatter`.
pub(super) fn indexed() -> OpDef {
    let def = addressed(op(), Base::Either).operand("index_vec", with_lanes(elems::INTEGER | elems::INDEX));
    def.rule("index-shape", "`index_vec` has the shape of the vector", |op, _| {
        Some(op.ty("index_vec")?.dims() == moved(op)?.dims())
    })
}

pub(super) fn updates_tensor(def: OpDef) -> OpDef {
    let says = "writing to a tensor gives a tensor of the same type, and writing to a memref gives nothing";
    def.optional_result("result", RANKED_TENSOR).writes_memrefs().rule("result-is-base", says, result_is_base)
}

fn result_is_base(op: &Op, _: &Scope<'_>) -> Option<bool> {
    Some(op.ty("result") == op.ty("base").filter(|base| base.is_tensor()))
}

/// How the dimensions of a transfer's vector run through its base.
#[derive(Clone, Debug)]
pub struct Transfer {
    /// For each dimension of the vector, the one of the base that it runs along. `None` is a broadcast.
    pub dims: Vec<Option<usize>>,
}

impl Transfer {
    /// `None` unless `permutation_map` gives distinct dimensions and zeros.
    pub fn of(op: &Op) -> Option<Transfer> {
        let map = op.attr("permutation_map")?.as_map()?;
        let dim = |result: &AffineExpr| match result {
            AffineExpr::Constant(0) => Some(None),
            result => result.as_dim().map(Some),
        };
        let dims: Vec<Option<usize>> = map.results.iter().map(dim).collect::<Option<_>>()?;
        let used: Vec<i64> = dims.iter().flatten().map(|&dim| dim as i64).collect();
        distinct_dims(&used, map.dims).map(|_| Transfer { dims })
    }

    /// The dimensions of the vector that the mask has, in its order: that of the base.
    pub fn mask_order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.dims.len()).filter(|&at| self.dims[at].is_some()).collect();
        order.sort_by_key(|&at| self.dims[at]);
        order
    }

    pub fn mask_type(&self, vector: &Type) -> Option<Type> {
        let all = dims(vector);
        let kept: Vec<Dim> = self.mask_order().into_iter().map(|at| all.get(at).copied()).collect::<Option<_>>()?;
        Some(if kept.is_empty() { Type::vector(&[1], Type::I1) } else { vector_of(&kept, Type::I1) })
    }
}

pub(super) fn transfer_mask(op: &Op) -> Option<Type> {
    Transfer::of(op)?.mask_type(moved(op)?)
}

/// The map that a transfer has when it states none.
pub fn minor_identity(base: &Type, vector: &Type) -> Option<AffineMap> {
    let (rank, moved) = (base.rank()?, vector.rank()?.checked_sub(base.elem().rank()?)?);
    if rank == 0 && vector.dims()? == [1] && moved == 1 {
        return Some(AffineMap { results: vec![AffineExpr::Constant(0)], ..AffineMap::default() });
    }
    Some(AffineMap::projection(rank, rank.checked_sub(moved)?..rank))
}

pub(super) fn transfer(def: OpDef) -> OpDef {
    def.optional_operand("mask", MASK)
        .segments()
        .attr("permutation_map", AttrKind::Map)
        .attr("in_bounds", BOOLS)
        .rule(
            "whole-elements",
            "a row of the vector holds a whole number of the rows or elements of `base`",
            |op, _| Some(row_bits(moved(op)?)?.checked_rem(row_bits(op.ty("base")?.elem())?)? == 0),
        )
        .rule(
            "map-ranks",
            "`permutation_map` takes the dimensions of `base`, and gives those of the vector",
            |op, _| {
                let (map, base) = (op.attr("permutation_map")?.as_map()?, op.ty("base")?);
                let gives = map.results.len() + base.elem().rank()? == moved(op)?.rank()?;
                Some(gives && map.symbols == 0 && map.dims == base.rank()?)
            },
        )
        .rule("map-permutes", "`permutation_map` gives distinct dimensions and zeros", |op, _| {
            Some(Transfer::of(op).is_some())
        })
        .rule("in-bounds-count", "`in_bounds` has one entry for each result of `permutation_map`", |op, _| {
            Some(op.ints("in_bounds")?.len() == op.attr("permutation_map")?.as_map()?.results.len())
        })
        .rule("mask-shape", "`mask` has the shape of the slice of `base`, which holds scalars", |op, _| {
            Some(*op.ty("mask")? == transfer_mask(op)? && !op.ty("base")?.elem().is_vector())
        })
}

pub(super) fn type_cast() -> OpDef {
    /// The dimensions of the memref, then those of its elements.
    fn flat(ty: &Type) -> Option<(Vec<i64>, &Type)> {
        Some(([ty.dims()?, ty.elem().dims()?].concat(), ty.elem().elem()))
    }
    op().operand("memref", RANKED_MEMREF.such_that("of static shape", |ty| ty.static_dims().is_some()))
        .result("result", RANKED_MEMREF)
        .rule("same-scalars", "both memrefs hold the same scalars in the same shape and memory space", |op, _| {
            let (from, to) = (op.ty("memref")?, op.ty("result")?);
            Some(flat(from)? == flat(to)? && from.shaped()?.space == to.shaped()?.space)
        })
        .rule("identity-layout", "both memrefs have the identity layout", |op, _| {
            let mut plain = true;
            for ty in op.types() {
                let bare = ty.modified(|shaped| shaped.layout = None);
                plain &= ty.strides_and_offset()? == bare.strides_and_offset()?;
            }
            Some(plain)
        })
        .stated_in("the verifier of vector.type_cast (VectorOps.cpp)")
}
