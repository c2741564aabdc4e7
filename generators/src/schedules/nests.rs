//! The steps for structured ops, and for the ops that pad and pack their operands.

use arbitrary::Unstructured;
use plumbline_ir::dialects::linalg::{Linalg, Nest, Packing};
use plumbline_ir::dialects::memref::MemRef;
use plumbline_ir::dialects::scf::Scf;
use plumbline_ir::{Attr, DYNAMIC, Op, Type};

use super::preconditions::{is_plain, pads_harmlessly, reduces_in_any_order};
use super::{Recipe, Site, Step, loops_of, recipe};
use crate::config;
use crate::draw::Draw;

const SEGMENTS: &str = "operandSegmentSizes";
const NESTS: &[&str] = &["linalg."];
const TILEABLE: &[&str] = &["linalg.", "tensor.pad"];
const WINDOWS: &[&str] =
    &["linalg.conv_2d_n", "linalg.depthwise_conv_2d", "linalg.pooling_nhwc", "linalg.pooling_nchw"];
const IMAGES: &[&str] = &["linalg.conv_2d_nhwc_", "linalg.conv_2d_nchw_", "linalg.depthwise_conv_2d_nhwc_hwc"];
const MADE: &[&str] = &["tensor.pad", "tensor.generate", "tensor.from_elements"];
/// The ops that can be tiled and vectorized without being loop nests.
pub(super) const RELAYOUTS: [&str; 3] = ["linalg.pack", "linalg.unpack", "tensor.pad"];

pub(super) fn recipes() -> Vec<Recipe> {
    vec![
        recipe("structured.tile_using_for", 16, TILEABLE, tile_using_for),
        recipe("structured.tile_using_forall", 8, TILEABLE, tile_using_forall),
        recipe("structured.tile_reduction_using_for", 10, NESTS, tile_reduction_using_for),
        recipe("structured.tile_reduction_using_forall", 8, NESTS, tile_reduction_using_forall),
        recipe("structured.split_reduction", 24, NESTS, split_reduction),
        recipe("structured.split", 6, NESTS, split),
        recipe("structured.interchange", 4, &["linalg.generic"], interchange),
        recipe("structured.fuse", 14, TILEABLE, fuse),
        recipe("structured.fuse_into_containing_op", 30, TILEABLE, fuse_into_containing_op),
        recipe("structured.pad", 8, NESTS, pad),
        recipe("structured.pad_tiling_interface", 4, NESTS, pad_tiling_interface),
        recipe("structured.hoist_pad", 8, &["tensor.pad"], |_, site, step| {
            site.is_directly_in(Scf::For).then(|| step.with("num_loops", Attr::i64(1)).giving(1))
        }),
        recipe("structured.pack", 7, NESTS, pack),
        recipe("structured.pack_greedily", 4, &["linalg.matmul", "linalg.batch_matmul"], pack_greedily),
        recipe("structured.pack_transpose", 8, &["linalg.pack"], pack_transpose),
        recipe("structured.lower_pack", 8, &["linalg.pack"], |_, site, step| {
            let results = ["tensor.pad", "tensor.expand_shape", "linalg.transpose"];
            has_static_tiles(site.op).then(|| step.typed().giving_typed(&results))
        }),
        recipe("structured.lower_unpack", 8, &["linalg.unpack"], |_, site, step| {
            let results = ["tensor.empty", "linalg.transpose", "tensor.collapse_shape", "tensor.extract_slice"];
            has_static_tiles(site.op).then(|| step.typed().giving_typed(&results))
        }),
        recipe("structured.vectorize", 18, TILEABLE, vectorize),
        recipe("structured.vectorize_children_and_apply_patterns", 6, TILEABLE, |u, site, step| {
            let switches = ["vectorize_padding", "vectorize_nd_extract", "fold_type_extensions_into_contract"];
            switches
                .into_iter()
                .fold(step, |step, name| step.sometimes_with(u, name, Attr::Unit))
                .giving(1)
                .on_function(site)
        }),
        recipe("structured.scalarize", 3, NESTS, |_, site, step| {
            loops_of(site.op)?.1.contains(&DYNAMIC).then(|| step.giving(1))
        }),
        recipe("structured.generalize", 1, NESTS, |_, site, step| loops_of(site.op).map(|_| step.giving(1))),
        recipe("structured.flatten_elementwise", 3, NESTS, |_, site, step| {
            let (nest, _) = loops_of(site.op)?;
            (nest.reduces.len() > 1 && is_plain(&nest) && !nest.reduces.contains(&true)).then(|| step.giving(1))
        }),
        recipe("structured.decompose", 6, WINDOWS, |_, site, step| {
            (loops_of(site.op)?.1.iter().filter(|&&count| count == 1).count() > 1).then(|| step.giving(1))
        }),
        recipe("structured.convert_conv2d_to_img2col", 16, IMAGES, |_, site, step| {
            (is_on_tensors(site.op) && !loops_of(site.op)?.1.contains(&DYNAMIC)).then(|| step.giving(2))
        }),
        recipe("structured.transpose_conv2d", 6, &["linalg.conv_2d_nhwc_fhwc"], |_, _, step| Some(step.giving(1))),
        recipe("structured.transpose_matmul", 6, &["linalg.matmul", "linalg.batch_matmul"], |u, site, step| {
            is_on_tensors(site.op).then(|| step.with("inputToTranspose", Attr::i32(u.within(0..=1))).giving(1))
        }),
        recipe("structured.decompose_interface", 6, &["linalg.softmax"], |_, site, step| {
            is_on_tensors(site.op).then(|| step.giving(1))
        }),
        recipe("structured.rewrite_in_destination_passing_style", 4, MADE, |_, _, step| Some(step.giving(1))),
        recipe("structured.insert_slice_to_copy", 1, &["tensor.insert_slice"], |_, _, step| Some(step.giving(1))),
        recipe("structured.convert_to_loops", 2, NESTS, |_, site, step| {
            (loops_of(site.op).is_some() && !is_on_tensors(site.op)).then(|| step.giving(1))
        }),
        recipe("structured.promote", 16, NESTS, promote),
    ]
}

fn is_on_tensors(op: &Op) -> bool {
    !op.results.is_empty()
}

fn has_static_tiles(op: &Op) -> bool {
    is_on_tensors(op) && Packing::of(op).is_some_and(|packing| packing.tiles.iter().all(|tile| tile.1 != DYNAMIC))
}

/// For each loop of an op that can be tiled, whether it is a reduction.
fn reductions(op: &Op) -> Option<Vec<bool>> {
    if !RELAYOUTS.contains(&op.name()) {
        return Some(loops_of(op)?.0.reduces);
    }
    let plain = if op.is(Linalg::Pack) { op.ty("source")? } else { &op.results.first()?.ty };
    is_on_tensors(op).then(|| vec![false; plain.rank().unwrap_or(0)])
}

/// A size for some of the loops that `takes` allows, and 0 for the rest. At least one is not 0.
fn sizes(u: &mut Unstructured<'_>, reduces: &[bool], takes: fn(bool) -> bool) -> Option<Vec<i64>> {
    let mut size = |&reduces: &bool| match takes(reduces) && !u.chance(config::UNTILED_PERCENT) {
        true => u.one_of(config::TILE_SIZES),
        false => 0,
    };
    Some(reduces.iter().map(&mut size).collect::<Vec<_>>()).filter(|sizes| tiled(sizes) > 0)
}

fn tiled(sizes: &[i64]) -> usize {
    sizes.iter().filter(|&&size| size != 0).count()
}

fn permutation(u: &mut Unstructured<'_>, rank: usize) -> Vec<i64> {
    let mut order: Vec<i64> = (0..rank as i64).collect();
    u.shuffle(&mut order);
    order
}

fn integers(values: &[i64]) -> Attr {
    Attr::array(values.iter().map(|&value| Attr::i64(value)))
}

fn none_scalable(sizes: &[i64]) -> Attr {
    Attr::List(Type::I1, vec![0; sizes.len()].into())
}

fn tile_using_for<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let sizes = sizes(u, &reductions(site.op)?, |_| true)?;
    let order = Attr::i64s(&permutation(u, sizes.len()));
    let step = step.with("static_sizes", Attr::i64s(&sizes)).with("scalable_sizes", none_scalable(&sizes));
    Some(step.sometimes_with(u, "interchange", order).giving(1 + tiled(&sizes)))
}

fn tile_using_forall<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let sizes = Attr::i64s(&sizes(u, &reductions(site.op)?, |reduces| !reduces)?);
    let step = step.with(u.one_of(["static_tile_sizes", "static_num_threads"]), sizes);
    Some(step.with(SEGMENTS, Attr::i32s(&[1, 0, 0, 0, 0])).giving(2))
}

/// The loops of a reduction on tensors that may be regrouped.
fn regroupable(op: &Op) -> Option<(Nest, Vec<i64>)> {
    loops_of(op).filter(|(nest, _)| nest.reduces.contains(&true) && is_on_tensors(op) && reduces_in_any_order(op))
}

fn tile_reduction_using_for<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let sizes = sizes(u, &regroupable(site.op)?.0.reduces, |reduces| reduces)?;
    Some(step.with("tile_sizes", integers(&sizes)).giving(site.op.results.len() + 3))
}

fn tile_reduction_using_forall<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let threads = sizes(u, &regroupable(site.op)?.0.reduces, |reduces| reduces)?;
    let tiles: Vec<i64> = threads.iter().map(|&count| count.min(1) * u.one_of(config::TILE_SIZES)).collect();
    let step = step.with("num_threads", Attr::i64s(&threads)).sometimes_with(u, "tile_sizes", Attr::i64s(&tiles));
    Some(step.giving(site.op.results.len() + 3))
}

fn split_reduction<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let (nest, counts) = regroupable(site.op).filter(|(nest, _)| is_plain(nest))?;
    let reduced: Vec<i64> = counts.iter().zip(&nest.reduces).filter(|(_, reduces)| **reduces).map(|it| *it.0).collect();
    let (&[count], [result]) = (reduced.as_slice(), site.op.results.as_slice()) else { return None };
    let factor = *u.any_of(&(2..=count).filter(|factor| count % factor == 0).collect::<Vec<_>>())?;
    let place = Attr::i64(u.below(result.ty.rank()? + 1) as i64);
    let step = step.with("split_factor", Attr::i64(factor)).with("insert_split_dimension", place);
    let switch = u.one_of(["inner_parallel", "use_scaling_algorithm", "inner_parallel", "use_alloc"]);
    Some(step.sometimes_with(u, switch, Attr::Unit).giving(4))
}

fn split<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let (_, counts) = loops_of(site.op)?;
    let (dimension, point) = (u.below(counts.len()), u.one_of(config::TILE_SIZES));
    let count = *counts.get(dimension)?;
    let step = step.with("dimension", Attr::i64(dimension as i64)).with("static_chunk_sizes", Attr::i64(point));
    (count == DYNAMIC || point < count).then(|| step.giving(1))
}

fn interchange<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let order = permutation(u, loops_of(site.op)?.1.len());
    (!order.is_sorted()).then(|| step.with("iterator_interchange", Attr::i64s(&order)).giving(1))
}

fn fuse<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    site.op.operands.iter().filter_map(|value| site.definition(value)).find_map(reductions)?;
    let is_parallel = u.chance(config::STEP_OPTION_PERCENT);
    let sizes = sizes(u, &reductions(site.op)?, if is_parallel { |reduces| !reduces } else { |_| true })?;
    let step = step.with("static_tile_sizes", Attr::i64s(&sizes)).with(SEGMENTS, Attr::i32s(&[1, 0, 0]));
    let step = step.sometimes_with(u, "apply_cleanup", Attr::Unit);
    Some(if is_parallel { step.with("use_forall", Attr::Unit).giving(2) } else { step.giving(1 + tiled(&sizes)) })
}

fn fuse_into_containing_op<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    reductions(site.op)?;
    let takes_it = |outer: &&Op| {
        let (mut uses, mut holds) = (false, false);
        outer.walk(&mut |op| {
            let counts = !std::ptr::eq(op, *outer) || outer.is(Scf::Forall);
            uses |= counts && op.operands.iter().any(|value| site.op.results.contains(value));
            holds |= std::ptr::eq(op, site.op);
        });
        uses && !holds
    };
    let loops = site.all.iter().copied().filter(|op| op.is(Scf::For) || op.is(Scf::Forall));
    Some(step.and_target(u.any_of(&loops.filter(takes_it).collect::<Vec<_>>())?).giving(2))
}

fn zeros(op: &Op) -> Attr {
    Attr::array(op.operands.iter().map(|value| Attr::Scalar(0, value.ty.elem().clone())))
}

/// The multiples to pad an op's loops to, where that is harmless.
fn paddings(u: &mut Unstructured<'_>, op: &Op) -> Option<(Vec<i64>, Vec<i64>)> {
    let (nest, _) = loops_of(op).filter(|_| op.operands.iter().all(|value| value.ty.is_tensor()))?;
    let multiples = sizes(u, &nest.reduces, |_| true)?;
    let padded: Vec<i64> = (0..multiples.len() as i64).filter(|&dim| multiples[dim as usize] != 0).collect();
    pads_harmlessly(op, &padded, Some(&zeros(op))).then_some((multiples, padded))
}

fn pad<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let (mut multiples, padded) = paddings(u, site.op)?;
    multiples.retain(|&multiple| multiple != 0);
    let copy = Attr::str(u.one_of(["none", "linalg.copy", "bufferization.materialize_in_destination"]));
    let step = step.with("padding_values", zeros(site.op)).with("padding_dimensions", integers(&padded));
    let step = step.with("static_pad_to_multiple_of", Attr::i64s(&multiples)).with("copy_back_op", copy);
    Some(step.sometimes_with(u, "nofold_flags", integers(&vec![1; site.op.operands.len()])).giving(3))
}

fn pad_tiling_interface<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let multiples = Attr::i64s(&paddings(u, site.op)?.0);
    let step = step.with("padding_values", zeros(site.op)).with("static_padding_sizes", multiples);
    Some(step.with("pad_to_multiple_of", Attr::Unit).giving(2))
}

fn pack<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let (nest, _) = loops_of(site.op).filter(|(nest, _)| is_plain(nest) && is_on_tensors(site.op))?;
    Some(step.with("static_packed_sizes", Attr::i64s(&sizes(u, &nest.reduces, |_| true)?)).giving(1))
}

fn pack_greedily<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let sizes = Attr::i64s(&[(); 3].map(|()| u.one_of(config::TILE_SIZES)));
    let step = step.with("static_matmul_packed_sizes", sizes);
    is_on_tensors(site.op).then(|| step.with("matmul_inner_dims_order", Attr::i64s(&permutation(u, 3))).giving(1))
}

fn pack_transpose<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let (&[user], packing) = (site.users().as_slice(), Packing::of(site.op)?) else { return None };
    let [outer, inner] = [packing.outer.len(), packing.tiles.len()].map(|rank| Attr::i64s(&permutation(u, rank)));
    let is_input = user.is(Linalg::Generic) && user.group("inputs").contains(site.op.results.first()?);
    is_input.then(|| step.and_target(user).with("outer_perm", outer).with("inner_perm", inner).giving(3))
}

fn vectorize<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    let counts = match loops_of(site.op) {
        Some((nest, counts)) if is_plain(&nest) => counts,
        // Convolutions are vectorized at their own sizes, and only in one dimension.
        Some(_) => return site.op.name().contains("_1d").then_some(step),
        None if site.op.name() == "tensor.pad" => site.op.results[0].ty.dims()?.to_vec(),
        None => {
            return (has_static_tiles(site.op) && site.op.types().all(|ty| ty.element_count().is_some()))
                .then_some(step);
        }
    };
    let step = step.sometimes_with(u, "vectorize_nd_extract", Attr::Unit);
    if !counts.contains(&DYNAMIC) && u.chance(config::STEP_OPTION_PERCENT) {
        return Some(step);
    }
    let mut size = |&count: &i64| match count {
        DYNAMIC => u.one_of(config::OPEN_VECTOR_SIZES),
        _ => count.max(1) + u.one_of(config::SPARE_LANES),
    };
    let sizes: Vec<i64> = counts.iter().map(&mut size).collect();
    let step = step.with("static_vector_sizes", Attr::i64s(&sizes)).with("scalable_sizes", none_scalable(&sizes));
    (sizes.iter().fold(1, |lanes: i64, &size| lanes.saturating_mul(size)) <= config::MOST_VECTOR_LANES).then_some(step)
}

fn promote<'m>(u: &mut Unstructured<'_>, site: &Site<'m>, step: Step<'m>) -> Option<Step<'m>> {
    loops_of(site.op)?;
    let is_view = |position: &i64| {
        site.definition(&site.op.operands[*position as usize]).is_some_and(|source| source.is(MemRef::SubView))
    };
    let views: Vec<i64> = (0..site.op.operands.len() as i64).filter(is_view).collect();
    let step = step.with("operands_to_promote", integers(&[*u.any_of(&views)?]));
    Some(step.sometimes_with(u, "use_alloca", Attr::Unit).giving(1))
}
