//! `linalg.pack` and `linalg.unpack`.

use super::Linalg;
use super::nest::{are_distinct_dims, is_permutation};
use super::rules::ARRAY;
use crate::decl::Typing::Same;
use crate::decl::{AttrKind, INDEX, OpDef, op};
use crate::{Attr, DYNAMIC, Op, Type};

/// How a plain tensor is laid out in a packed one.
#[derive(Clone, Debug)]
pub struct Packing {
    /// For each outer dimension of the packed tensor, the plain dimension that it counts along.
    pub outer: Vec<usize>,
    /// For each inner dimension, the plain dimension that it tiles, and the tile size or [`DYNAMIC`].
    pub tiles: Vec<(usize, i64)>,
}

/// The plain type and the packed type.
fn sides(op: &Op) -> Option<(&Type, &Type)> {
    let (source, dest) = (op.ty("source")?, op.ty("dest")?);
    Some(if op.is(Linalg::Pack) { (source, dest) } else { (dest, source) })
}

impl Packing {
    /// `None` when the attributes describe no packing.
    pub fn of(op: &Op) -> Option<Packing> {
        let rank = sides(op)?.0.rank()?;
        let outer = op.ints("outer_dims_perm").filter(|dims| !dims.is_empty());
        let outer = outer.unwrap_or_else(|| (0..rank as i64).collect());
        let (dims, sizes) = (op.ints("inner_dims_pos")?, op.ints("static_inner_tiles")?);
        let fits = is_permutation(&outer, rank) && are_distinct_dims(&dims, rank) && dims.len() == sizes.len();
        (fits && sizes.iter().all(|&size| size > 0 || size == DYNAMIC)).then(|| Packing {
            outer: outer.iter().map(|&dim| dim as usize).collect(),
            tiles: dims.iter().map(|&dim| dim as usize).zip(sizes).collect(),
        })
    }

    pub fn packed_shape(&self, plain: &[i64]) -> Vec<i64> {
        let outer = |&dim: &usize| match self.tiles.iter().find(|tile| tile.0 == dim) {
            None => plain[dim],
            Some(&(_, tile)) if tile == DYNAMIC || plain[dim] == DYNAMIC => DYNAMIC,
            Some(&(_, tile)) => plain[dim] / tile + i64::from(plain[dim] % tile != 0),
        };
        self.outer.iter().map(outer).chain(self.tiles.iter().map(|tile| tile.1)).collect()
    }

    /// Whether no tile is known to be partial.
    pub fn divides(&self, plain: &[i64]) -> bool {
        self.tiles.iter().all(|&(dim, tile)| tile == DYNAMIC || plain[dim] == DYNAMIC || plain[dim] % tile == 0)
    }
}

pub(super) fn ends() -> OpDef {
    op().operand("source", ARRAY).operand("dest", ARRAY)
}

pub(super) fn declare(def: OpDef) -> OpDef {
    def.operands("inner_tiles", INDEX)
        .optional_result("result", Same("dest"))
        .infer(|op| Some(op.ty("dest").filter(|dest| dest.is_tensor()).cloned().into_iter().collect()))
        .writes_memrefs()
        .default_attr("outer_dims_perm", AttrKind::I64S, Attr::i64s(&[]))
        .attr("inner_dims_pos", AttrKind::I64S)
        .attr("static_inner_tiles", AttrKind::I64S)
        .family("relayout")
        .rule(
            "tensors-or-memrefs",
            "it works on two tensors and has a result, or on two memrefs and has none",
            |op, _| {
                let on_tensors = !op.results.is_empty();
                Some(op.ty("source")?.is_tensor() == on_tensors && op.ty("dest")?.is_tensor() == on_tensors)
            },
        )
        .rule("packing", "`outer_dims_perm` is a permutation, and distinct dimensions have positive tiles", |op, _| {
            Some(Packing::of(op).is_some())
        })
        .rule("dynamic-tiles", "there is one operand for each dynamic tile size", |op, _| {
            let dynamic = op.ints("static_inner_tiles")?.iter().filter(|&&size| size == DYNAMIC).count();
            Some(dynamic == op.group("inner_tiles").len())
        })
        .rule("tile-shape", "a static tile size is static in the packed type", |op, _| {
            let ((plain, packed), tiles) = (sides(op)?, Packing::of(op)?.tiles);
            let inner = packed.dims()?.get(plain.rank()?..).filter(|inner| inner.len() == tiles.len())?;
            Some(inner.iter().zip(tiles).all(|(&size, (_, tile))| size != DYNAMIC || tile == DYNAMIC))
        })
        .rule("packed-shape", "the packed shape counts the tiles, then gives their sizes", |op, _| {
            let (plain, packed) = sides(op)?;
            let wanted = packed.with_dims(&Packing::of(op)?.packed_shape(plain.dims()?));
            // The documentation lets `unpack` drop whole tiles.
            let spare = |(i, (&size, &wanted)): (usize, (&i64, &i64))| {
                size == wanted || (op.is(Linalg::Unpack) && Some(i) < plain.rank() && size > wanted)
            };
            let roomy =
                packed.rank() == wanted.rank() && packed.dims()?.iter().zip(wanted.dims()?).enumerate().all(spare);
            Some(packed.shape_fits(&wanted) || roomy)
        })
}
