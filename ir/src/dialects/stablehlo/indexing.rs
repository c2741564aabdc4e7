//! `gather` and `scatter`. They mirror each other, so most rules serve both, under other numbers.

use super::layout::{SAME_ELEMENTS, slice_sizes_fit};
use super::types::*;
use super::{Indexing, RecordKind, Stablehlo};
use crate::decl::{AttrKind, Check, OpDef, elems, op};
use crate::{Attr, Op, Scope};

/// The dimension numbers, and the shapes of the operand, the indices, and the result or the updates.
struct View<'a> {
    n: Indexing,
    operand: &'a [i64],
    indices: &'a [i64],
    slices: &'a [i64],
}

fn holds(op: &Op, test: impl FnOnce(View<'_>) -> bool) -> Option<bool> {
    let [operand, indices, slices] = match op.is(Stablehlo::Scatter) {
        true => ["inputs", "scatter_indices", "updates"],
        false => ["operand", "start_indices", "result"],
    };
    let n = Indexing::of(op)?;
    Some(test(View { n, operand: dims(op, operand)?, indices: dims(op, indices)?, slices: dims(op, slices)? }))
}

/// What a rule demands, and its test.
type Shared = (&'static str, Check);

const RANK: Shared = ("each dimension of the operand is a window, collapsed or batching dimension", |op, _| {
    holds(op, |v| v.operand.len() == v.n.window.len() + v.n.collapsed.len() + v.n.batching.len())
});
const VECTOR_DIM: Shared = ("`index_vector_dim` lies between 0 and the rank of the indices", |op, _| {
    holds(op, |v| are_below(&[v.n.vector_dim], v.indices.len() + 1))
});
const VECTOR_SIZE: Shared = ("each entry of an index vector is mapped to a dimension of the operand", |op, _| {
    holds(op, |v| size_fits(v.n.map.len() as i64, at(v.indices, v.n.vector_dim).unwrap_or(1)))
});
const WINDOW_SORTED: Shared =
    ("the window dimensions ascend", |op, _| holds(op, |v| v.n.window.is_sorted_by(|a, b| a < b)));
const WINDOW_RANGE: Shared = ("the window dimensions are dimensions of the result or the updates", |op, _| {
    holds(op, |v| are_below(&v.n.window, v.slices.len()))
});
const DROPPED_UNIQUE: Shared = ("no dimension is twice among the collapsed and batching ones", |op, _| {
    holds(op, |v| is_unique(&[v.n.collapsed, v.n.batching].concat()))
});
const COLLAPSED_SORTED: Shared =
    ("the collapsed dimensions are sorted", |op, _| holds(op, |v| v.n.collapsed.is_sorted()));
const COLLAPSED_RANGE: Shared = ("the collapsed dimensions are dimensions of the operand", |op, _| {
    holds(op, |v| are_below(&v.n.collapsed, v.operand.len()))
});
const BATCHING_SORTED: Shared =
    ("the operand's batching dimensions are sorted", |op, _| holds(op, |v| v.n.batching.is_sorted()));
const BATCHING_RANGE: Shared = ("the operand's batching dimensions are dimensions of it", |op, _| {
    holds(op, |v| are_below(&v.n.batching, v.operand.len()))
});
const INDEX_BATCHING_UNIQUE: Shared =
    ("no batching dimension of the indices is listed twice", |op, _| holds(op, |v| is_unique(&v.n.index_batching)));
const INDEX_BATCHING_RANGE: Shared = ("the batching dimensions of the indices are dimensions of them", |op, _| {
    holds(op, |v| are_below(&v.n.index_batching, v.indices.len()))
});
const VECTOR_NOT_BATCHING: Shared = ("`index_vector_dim` is not a batching dimension", |op, _| {
    holds(op, |v| !v.n.index_batching.contains(&v.n.vector_dim))
});
const BATCHING_COUNT: Shared = ("the operand and the indices have equally many batching dimensions", |op, _| {
    holds(op, |v| v.n.batching.len() == v.n.index_batching.len())
});
const BATCHING_SIZES: Shared = ("the operand and the indices have the same batching sizes", |op, _| {
    holds(op, |v| sizes_pair_up((v.operand, &v.n.batching), (v.indices, &v.n.index_batching)))
});
const MAP_UNIQUE: Shared = ("no dimension is twice among the indexed and batching ones", |op, _| {
    holds(op, |v| is_unique(&[v.n.map, v.n.batching].concat()))
});
const MAP_RANGE: Shared = ("the indexed dimensions are dimensions of the operand", |op, _| {
    holds(op, |v| are_below(&v.n.map, v.operand.len()))
});

fn with(def: OpDef, rules: &[(&'static str, Shared)]) -> OpDef {
    rules.iter().fold(def, |def, &(name, (says, check))| def.rule(name, says, check))
}

fn gathers() -> OpDef {
    op().operand("operand", TENSOR)
        .operand("start_indices", INTEGERS)
        .result("result", TENSOR)
        .attr("dimension_numbers", AttrKind::Such("a #stablehlo.gather", |attr| RecordKind::Gather.holds(attr)))
        .default_attr("indices_are_sorted", AttrKind::BOOL, Attr::bool(false))
}

const SLICE_PER_DIM: &str = "`slice_sizes` has an entry for each dimension of the operand";
const SLICE_FITS: &str = "each slice size lies between 0 and the operand's";
const COLLAPSED_THIN: &str = "a slice's size is at most 1 in the collapsed dimensions";
const GATHERED_SHAPE: &str = "the result has a slice for each index vector";

fn is_thin(op: &Op, dims: fn(Indexing) -> Vec<i64>) -> Option<bool> {
    let sizes = op.ints("slice_sizes")?;
    Some(dims(Indexing::of(op)?).into_iter().all(|dim| at(&sizes, dim) <= Some(1)))
}

/// Window dimensions beyond the rank that the result should have leave it no right shape.
fn has_gathered_shape(op: &Op) -> Option<bool> {
    Some(has_inferred_shape(op).unwrap_or(false))
}

pub(super) fn gather() -> OpDef {
    let rules = [
        ("C1", RANK),
        ("C2", VECTOR_DIM),
        ("C4", WINDOW_SORTED),
        ("C5", WINDOW_RANGE),
        ("C6", DROPPED_UNIQUE),
        ("C7", COLLAPSED_SORTED),
        ("C8", COLLAPSED_RANGE),
        ("C10", BATCHING_SORTED),
        ("C11", BATCHING_RANGE),
        ("C13", INDEX_BATCHING_UNIQUE),
        ("C14", INDEX_BATCHING_RANGE),
        ("C15", VECTOR_NOT_BATCHING),
        ("C16", BATCHING_COUNT),
        ("C18", MAP_UNIQUE),
        ("C19", MAP_RANGE),
    ];
    with(gathers().attr("slice_sizes", AttrKind::I64S), &rules)
        .rule("C20", SLICE_PER_DIM, |op, _| is_per_dim(op, "slice_sizes"))
        .rule("C23", SAME_ELEMENTS, |op, _| same_elem(op, &["operand", "result"]))
        .then_rule("C3", VECTOR_SIZE.0, VECTOR_SIZE.1)
        .rule("C9", COLLAPSED_THIN, |op, _| is_thin(op, |n| n.collapsed))
        .rule("C12", "a slice's size is at most 1 in the batching dimensions", |op, _| is_thin(op, |n| n.batching))
        .rule("C17", BATCHING_SIZES.0, BATCHING_SIZES.1)
        .rule("C21", SLICE_FITS, |op, _| slice_sizes_fit(op))
        .then_rule("C22", GATHERED_SHAPE, |op, _| has_gathered_shape(op))
}

pub(super) fn dynamic_gather() -> OpDef {
    fn twin(op: &Op, scope: &Scope<'_>) -> Option<Op> {
        super::static_form(op, |position| scope.constant(&op.operands[position])?.as_ints())
    }
    let ascending: Shared =
        ("the collapsed dimensions ascend", |op, _| holds(op, |v| v.n.collapsed.is_sorted_by(|a, b| a < b)));
    let rules = [
        ("C1", RANK),
        ("C2", VECTOR_DIM),
        ("C4", WINDOW_SORTED),
        ("C5", WINDOW_RANGE),
        ("C6", ascending),
        ("C7", COLLAPSED_RANGE),
        ("C9", MAP_UNIQUE),
        ("C10", MAP_RANGE),
    ];
    let sizes = INTEGERS.such_that("of one static dimension", |ty| SIZES.contains(ty));
    with(gathers().operand("slice_sizes", sizes), &rules)
        .rule("C11", SLICE_PER_DIM, |op, _| Some(super::dynamic::length(op, "slice_sizes")? == rank(op, "operand")?))
        .rule("C14", SAME_ELEMENTS, |op, _| same_elem(op, &["operand", "result"]))
        .then_rule("C3", VECTOR_SIZE.0, VECTOR_SIZE.1)
        .rule("C8", COLLAPSED_THIN, |op, scope| is_thin(&twin(op, scope)?, |n| n.collapsed))
        .rule("C12", SLICE_FITS, |op, scope| slice_sizes_fit(&twin(op, scope)?))
        .then_rule("C13", GATHERED_SHAPE, |op, scope| has_gathered_shape(twin(op, scope).as_ref().unwrap_or(op)))
}

pub(super) fn scatter() -> OpDef {
    let indices = crate::decl::TypeSet::new(INTEGERS.shapes, elems::INTEGER & !elems::I1 | elems::INDEX);
    let def = op()
        .operands("inputs", TENSOR)
        .operand("scatter_indices", indices)
        .operands("updates", TENSOR)
        .results("results", TENSOR)
        .attr(
            "scatter_dimension_numbers",
            AttrKind::Such("a #stablehlo.scatter", |attr| RecordKind::Scatter.holds(attr)),
        )
        .default_attr("indices_are_sorted", AttrKind::BOOL, Attr::bool(false))
        .default_attr("unique_indices", AttrKind::BOOL, Attr::bool(false))
        .function("update_computation")
        .rule("C5", "there is an input, and an update for each", |op, _| Some(!op.group("inputs").is_empty()))
        .then_rule("C1", "the inputs have one shape", |op, _| same_shape(op, &["inputs"]))
        .rule("C3", "the updates have one shape", |op, _| same_shape(op, &["updates"]))
        .rule("C6", "each update has its input's element type", |op, _| {
            Some(elems_of(op.group("inputs")) == elems_of(op.group("updates")))
        })
        .rule("C23", "`update_computation` combines two of each input's elements, which it may promote", |op, _| {
            combines(op, 0, op.group("inputs"))
        });
    let rules = [
        ("C2", RANK),
        ("C7", WINDOW_SORTED),
        ("C8", WINDOW_RANGE),
        ("C9", DROPPED_UNIQUE),
        ("C10", COLLAPSED_SORTED),
        ("C11", COLLAPSED_RANGE),
        ("C12", BATCHING_SORTED),
        ("C13", BATCHING_RANGE),
        ("C14", INDEX_BATCHING_UNIQUE),
        ("C15", INDEX_BATCHING_RANGE),
        ("C16", VECTOR_NOT_BATCHING),
        ("C17", BATCHING_COUNT),
        ("C20", MAP_UNIQUE),
        ("C21", MAP_RANGE),
        ("C22", VECTOR_DIM),
    ];
    with(def, &rules)
        .then_rule("C18", BATCHING_SIZES.0, BATCHING_SIZES.1)
        .rule("C19", VECTOR_SIZE.0, VECTOR_SIZE.1)
        .rule("C24", "the results have the inputs' shape", |op, _| same_shape(op, &["inputs", "results"]))
        .rule("C25", "the results have the elements that `update_computation` returns", |op, _| gives_returned(op, 0))
        .rule("C4", "the updates hold a window for each index vector, and it is no larger than the inputs", |op, _| {
            holds(op, |v| {
                let fits = |(dim, (&most, &size)): (i64, (&i64, &i64))| match v.n.window.contains(&dim) {
                    true => up_to(size.max(0), most),
                    false => size_fits(size, most),
                };
                let largest = v.n.shape(v.operand, v.indices).filter(|largest| largest.len() == v.slices.len());
                largest.is_some_and(|largest| (0..).zip(largest.iter().zip(v.slices)).all(fits))
            })
        })
}
