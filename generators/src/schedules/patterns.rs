//! The sets of patterns that `apply_patterns` takes.

use arbitrary::Unstructured;
use plumbline_ir::{Attr, Block, schedule};

use super::{Recipe, Site, Step, recipe};
use crate::draw::Draw;

pub(super) const APPLY: &str = "apply_patterns";
const WEIGHT: usize = 3;
const TRANSFERS: &[&str] = &["vector.transfer_"];
const SLICES: &[&str] = &["tensor.extract_slice", "tensor.insert_slice"];
const PACKS: &[&str] = &["linalg.pack", "linalg.unpack"];
const MASKS: &[&str] = &["vector.create_mask", "vector.constant_mask"];
const SHAPES: &[&str] = &["vector.broadcast", "vector.transpose", "vector.extract", "vector.shape_cast"];

/// Each set, with the ops that it looks for.
const SETS: &[(&str, &[&str])] = &[
    ("linalg.decompose_pack_unpack", PACKS),
    ("linalg.decompose_pad", &["tensor.pad"]),
    ("linalg.erase_unnecessary_inputs", &["linalg.generic"]),
    ("linalg.fold_add_into_dest", &["linalg.add"]),
    ("linalg.fold_pack_unpack_into_empty", PACKS),
    ("linalg.fold_unit_extent_dims_via_reshapes", &["linalg.generic"]),
    ("linalg.fold_unit_extent_dims_via_slices", &["linalg.generic"]),
    ("linalg.pad_vectorization", &["tensor.pad"]),
    ("linalg.tiling_canonicalization", SLICES),
    ("memref.expand_strided_metadata", &["memref.subview"]),
    ("memref.extract_address_computations", &["memref.load", "memref.store"]),
    ("memref.fold_memref_alias_ops", &["memref.subview"]),
    ("memref.resolve_ranked_shaped_type_result_dims", &["tensor.dim"]),
    ("scf.for_loop_canonicalization", &["affine.min"]),
    ("tensor.bubble_up_extract_slice", &["tensor.expand_shape", "tensor.collapse_shape"]),
    ("tensor.decompose_concat", &["tensor.concat"]),
    ("tensor.drop_redundant_insert_slice_rank_expansion", &["tensor.insert_slice"]),
    ("tensor.fold_into_pack_and_unpack", PACKS),
    ("tensor.fold_tensor_empty", &["tensor.extract_slice", "tensor.concat"]),
    ("tensor.fold_tensor_subset_ops", SLICES),
    ("tensor.fold_tensor_subset_ops_into_vector_transfers", TRANSFERS),
    ("tensor.merge_consecutive_insert_extract_slice", SLICES),
    ("tensor.reassociative_reshape_folding", &["tensor.expand_shape", "tensor.collapse_shape"]),
    ("tensor.rewrite_as_constant", &["tensor.pad", "tensor.generate"]),
    ("vector.cast_away_vector_leading_one_dim", &["vector."]),
    ("vector.drop_inner_most_unit_dims_from_xfer_ops", TRANSFERS),
    ("vector.drop_unit_dims_with_shape_cast", &["vector."]),
    ("vector.fold_arith_extension", &["vector.contract"]),
    ("vector.interleave_to_shuffle", &["vector.interleave"]),
    ("vector.lower_bitcast", &["vector.bitcast"]),
    ("vector.lower_broadcast", &["vector.broadcast"]),
    ("vector.lower_contraction", &["vector.contract"]),
    ("vector.lower_create_mask", MASKS),
    ("vector.lower_gather", &["vector.gather"]),
    ("vector.lower_interleave", &["vector.interleave", "vector.deinterleave"]),
    ("vector.lower_masked_transfers", &["vector.mask"]),
    ("vector.lower_masks", MASKS),
    ("vector.lower_multi_reduction", &["vector.multi_reduction"]),
    ("vector.lower_outerproduct", &["vector.outerproduct"]),
    ("vector.lower_scan", &["vector.scan"]),
    ("vector.lower_shape_cast", &["vector.shape_cast"]),
    ("vector.lower_transfer", TRANSFERS),
    ("vector.lower_transpose", &["vector.transpose"]),
    ("vector.materialize_masks", MASKS),
    ("vector.rank_reducing_subview_patterns", TRANSFERS),
    ("vector.reduction_to_contract", &["vector.multi_reduction", "vector.contract"]),
    ("vector.rewrite_narrow_types", &["vector.bitcast"]),
    ("vector.sink_mem_ops", &["vector.load", "vector.store"]),
    ("vector.sink_ops", SHAPES),
    ("vector.split_transfer_full_partial", TRANSFERS),
    ("vector.transfer_permutation_patterns", TRANSFERS),
    ("vector.transfer_to_scf", TRANSFERS),
    ("vector.unroll_from_elements", &["vector.from_elements"]),
    ("vector.unroll_to_elements", &["vector.to_elements"]),
];

pub(super) fn recipes() -> Vec<Recipe> {
    SETS.iter().map(|&(name, takes)| recipe(name, WEIGHT, takes, apply)).collect()
}

/// The option of a set that has one. Enums go by their numbers, without those that lead to LLVM's intrinsics.
fn option(u: &mut Unstructured<'_>, set: &str) -> Option<(&'static str, Attr)> {
    Some(match set {
        "vector.lower_contraction" => ("lowering_strategy", Attr::i32(u.one_of([2, 0, 3]))),
        "vector.lower_multi_reduction" => ("lowering_strategy", Attr::i32(u.one_of([0, 1]))),
        "vector.lower_transpose" => ("lowering_strategy", Attr::i32(u.one_of([0, 2, 3]))),
        "vector.split_transfer_full_partial" => ("split_transfer_strategy", Attr::i32(u.one_of([2, 1]))),
        "vector.transfer_to_scf" => ("full_unroll", Attr::bool(u.coin())),
        _ => return None,
    })
}

fn apply<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let set = step.op.step_name()?;
    let mut patterns = schedule::op(&format!("{APPLY}.{set}"));
    option(u, set).into_iter().for_each(|(name, value)| patterns.attrs.set(name, value));
    let mut step = Step::new(APPLY, site.op).on_function(site)?;
    step.op.regions.push(Block { args: Vec::new(), ops: vec![patterns] }.into());
    Some(step)
}
