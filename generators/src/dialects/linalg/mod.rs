//! Generates `linalg` ops.

mod generic;
mod named;
mod operands;

use operands::Site;
use plumbline_ir::dialects::linalg::{Linalg, Packing, Payload};
use plumbline_ir::{Attr, DYNAMIC, Op, OpKind, Value};

use super::Recipe;
use crate::builder::Builder;
use crate::draw::Draw;
use crate::generator::{Candidate, Result};

pub(super) fn recipe(op: Linalg) -> Recipe {
    use Linalg::*;
    match op {
        Generic => Recipe::Built(90, generic::build),
        Yield => Recipe::PartOf(Generic.into()),
        Index => Recipe::Built(15, generic::build),
        Map | Reduce => Recipe::Built(10, generic::map_or_reduce),
        Pack | Unpack => Recipe::Built(10, relayout),
        Softmax => Recipe::Built(1, softmax),
        Fill | Copy | Transpose | Broadcast | Matmul => Recipe::Built(14, named::build),
        Elementwise | Contract => Recipe::Built(8, named::build),
        // The rest are so many that they would crowd a profile, so one of each family stands for it.
        Add | NegF | BatchMatmul | Conv2dNhwcHwcf | DepthwiseConv2dNhwcHwcm | PoolingNhwcMax => {
            Recipe::Built(12, relative)
        }
        _ => Recipe::Built(0, named::build),
    }
}

/// Builds the named op, or more often one like it.
fn relative(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let family = |op: Linalg| {
        let (payload, loops) = op.row()?;
        let unary = payload.inputs() == 1 && loops.is_empty();
        Some((
            unary,
            loops.is_empty(),
            op.window_rank() > 0,
            op.name().contains("depthwise"),
            matches!(payload, Payload::Pool(_)),
        ))
    };
    let OpKind::Linalg(own) = kind else { return Err(crate::NoCandidate) };
    let mut relatives = Linalg::ALL.to_vec();
    relatives.retain(|&op| family(op) == family(own) && b.spelling.has(op.into()));
    let chosen = if b.chance(80) { *b.any_of(&relatives).candidate()? } else { own };
    named::build(b, chosen.into())
}

fn permutation(b: &mut Builder<'_, '_>, rank: usize) -> Vec<i64> {
    let mut dims: Vec<i64> = (0..rank as i64).collect();
    b.shuffle(&mut dims);
    dims
}

/// Some of the dimensions, in increasing order.
fn some_dims(b: &mut Builder<'_, '_>, rank: usize) -> Vec<i64> {
    (0..rank as i64).filter(|_| b.chance(50)).collect()
}

fn softmax(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let (site, sizes, elem) = (Site::draw(b), b.filled_shape(1..=3), b.elem_such(|elem| elem.float().is_some())?);
    let dims = b.blur(&sizes);
    let operands = [site.input(b, &dims, &sizes, &elem)?, site.output(b, &dims, &sizes, &elem, false)?];
    let results = Vec::from_iter(Some(operands[1].ty.clone()).filter(|ty| ty.is_tensor()));
    let dimension = Attr::i64(b.below(sizes.len()) as i64);
    b.emit(Op::new(kind, &operands).with_attr("dimension", dimension), &results).map(drop)
}

/// A pack, an unpack, or one after the other with the same tiles.
fn relayout(b: &mut Builder<'_, '_>, kind: OpKind) -> Result<()> {
    let site = Site::of_tensors(b);
    let seed = site.seed.clone().filter(|seed| seed.ty.rank() > Some(0) && !b.sizes(seed).contains(&0));
    let sizes = seed.as_ref().map(|seed| b.sizes(seed)).unwrap_or_else(|| b.filled_shape(1..=3));
    let dims = seed.as_ref().and_then(|seed| seed.ty.dims().map(<[i64]>::to_vec)).unwrap_or_else(|| b.blur(&sizes));
    let elem = site.elem(b, |_| true)?;
    let mut tiled = permutation(b, sizes.len());
    tiled.truncate(1 + b.below(2));
    let tile = |&dim: &i64| (dim as usize, b.one_of([2, 1, 3, 4, sizes[dim as usize], sizes[dim as usize]]));
    let mut packing = Packing { tiles: tiled.iter().map(tile).collect(), outer: (0..sizes.len()).collect() };
    let (mut packs, mut source) = (kind == Linalg::Pack.into(), None);
    if b.chance(50) {
        b.shuffle(&mut packing.outer);
    }
    let (mut shown, mut dynamic) = (packing.clone(), Vec::<Value>::new());
    for (_, size) in &mut shown.tiles {
        if b.chance(b.profile.dynamic_percent / 2) {
            dynamic.push(b.argument_with(&plumbline_ir::Type::Index, |_| Attr::index(*size))?);
            *size = DYNAMIC;
        }
    }
    for _ in 0..b.one_of([1, 2]) {
        let (plain, packed) =
            ((dims.clone(), sizes.clone()), (shown.packed_shape(&dims), packing.packed_shape(&sizes)));
        let (from, to) = if packs { (plain, packed) } else { (packed, plain) };
        let input = source.take().map_or_else(|| site.input(b, &from.0, &from.1, &elem), Ok)?;
        let output = site.output(b, &to.0, &to.1, &elem, false)?;
        let mut op = if packs {
            let padding = if !packing.divides(&sizes) || b.chance(20) { vec![b.value(&elem)?] } else { Vec::new() };
            Op::grouped(Linalg::Pack, &[&[input], std::slice::from_ref(&output), &padding, &dynamic])
        } else {
            Op::grouped(Linalg::Unpack, &[&[input, output.clone()], &dynamic])
        };
        if !packing.outer.is_sorted() || b.chance(20) {
            op.attrs
                .set("outer_dims_perm", Attr::i64s(&packing.outer.iter().map(|&dim| dim as i64).collect::<Vec<_>>()));
        }
        op.attrs.set("inner_dims_pos", Attr::i64s(&tiled));
        op.attrs.set("static_inner_tiles", Attr::i64s(&shown.tiles.iter().map(|tile| tile.1).collect::<Vec<_>>()));
        (source, packs) = (Some(b.emit_one(op, output.ty)?), !packs);
    }
    Ok(())
}
