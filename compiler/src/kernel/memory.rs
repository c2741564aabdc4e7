//! How vector memory is tiled, and which of it a load or a store touches.

use plumbline_ir::dialects::tpu::Tiling;
use plumbline_ir::{Op, Type, Value};

use super::layout::{LANES, Layout, dims, packing_of, split};
use super::{Constants, Result, list, refusal, support};

pub(super) fn is_vector_memory(ty: &Type) -> bool {
    ty.is_memref() && ty.shaped().and_then(|shaped| shaped.space.as_ref()?.body()) != Some("smem")
}

/// Memory holds whole registers in this layout, so that a load or a store moves nothing within one.
pub(super) fn stored_layout(memref: &Type) -> Result<Layout> {
    let plain = memref.shaped().is_some_and(|shaped| shaped.layout.is_none()) && !dims(memref).is_empty();
    support(plain && memref.element_count().is_some_and(|count| (1..=1 << 24).contains(&count)), "such a memref")?;
    let packing = packing_of(memref).ok_or_else(|| refusal("a memref of such elements"))?;
    let layout = Layout::compact(memref, packing);
    // The rows that share a word are in one tile, except in a single row, which is folded to fill the words.
    Ok(if memref.rank() == Some(1) { layout } else { Layout { tile_rows: layout.tile_rows.max(packing), ..layout } })
}

/// The type with its tiling spelled out.
pub(super) fn tiled(memref: &Type) -> Result<Type> {
    let Layout { packing, tile_rows, .. } = stored_layout(memref)?;
    let mut tiles =
        if memref.rank() == Some(1) { vec![vec![packing * LANES], vec![LANES]] } else { vec![vec![tile_rows, LANES]] };
    tiles.extend((packing > 1).then(|| vec![packing, 1]));
    Ok(memref.modified(|shaped| shaped.layout = Some(Tiling::contiguous(tiles, dims(memref)).attr())))
}

/// An index: a number, plus a value that is known only at run time.
pub(super) type Index = (i64, Option<Value>);

pub(super) struct Access {
    pub memref: Value,
    /// Where the first register starts, its padding included.
    pub origin: Vec<Index>,
    /// One for each dimension of the vector.
    pub strides: Vec<i64>,
    /// The vector together with the elements that its strides step over.
    pub window: Type,
    /// The layout that the window has where it lies.
    pub layout: Layout,
    pub sublane_stride: i64,
}

impl Access {
    /// For any of the loads and stores of `vector` and `tpu`.
    pub fn of(op: &Op, constants: &Constants) -> Result<Access> {
        let (memref, vector) = (op.group("base")[0].clone(), &op.results.first().unwrap_or(&op.operands[0]).ty);
        support(is_vector_memory(&memref.ty), "a vector in scalar memory")?;
        let (stored, sizes) = (stored_layout(&memref.ty)?, dims(&memref.ty));
        let (rank, given) = (dims(vector).len(), list(op, "strides"));
        let fits =
            vector.elem() == memref.ty.elem() && rank <= sizes.len() && (given.is_empty() || given.len() == rank);
        support(fits && !op.is_set("add") && given.iter().all(|&stride| stride > 0), "such an access")?;
        let strides = if given.is_empty() { vec![1; rank] } else { given };
        let extent: Vec<i64> =
            dims(vector).iter().zip(&strides).map(|(size, stride)| (size - 1) * stride + 1).collect();

        let index = |value: &Value| constants.get(&value.id).map_or((0, Some(value.clone())), |&at| (at, None));
        let mut origin: Vec<Index> = op.group("indices").iter().map(index).collect();
        let reach = extent.iter().rev().chain(std::iter::repeat(&1));
        let inside = |(((at, _), size), reach): ((&Index, &i64), &i64)| (0..=size - reach).contains(at);
        support(origin.iter().zip(sizes).rev().zip(reach).all(inside), "an access out of bounds")?;

        let is_moving = |from_minor: usize| origin.iter().rev().nth(from_minor).is_some_and(|index| index.1.is_some());
        support(!is_moving(0), "a column that is known only at run time")?;
        support(!is_moving(1) || stored.packing == 1, "a packed row that is known only at run time")?;
        // Wherever a row lies, its sublanes are one tile apart. So if that is not known, a register gets one row.
        let (tile_rows, sublane_stride) = if is_moving(1) { (1, stored.tile_rows) } else { (stored.tile_rows, 1) };
        let (_, [row, column]) = split(&origin.iter().map(|index| index.0).collect::<Vec<_>>(), 0);
        let offsets = [row % tile_rows, column % (LANES * (stored.packing / tile_rows).max(1))];
        origin.iter_mut().rev().zip(offsets.iter().rev()).for_each(|(index, offset)| index.0 -= offset);
        let layout = Layout { tile_rows, offsets: offsets.map(Some), ..stored };
        Ok(Access { memref, origin, strides, window: vector.with_dims(&extent), layout, sublane_stride })
    }

    /// The indices of the register at this place in the window's grid.
    pub fn address(&self, position: &[i64]) -> Vec<Index> {
        let [height, width] = self.layout.span();
        let steps = position.iter().rev().zip([width, height].into_iter().chain(std::iter::repeat(1)));
        let mut address = self.origin.clone();
        address.iter_mut().rev().zip(steps).for_each(|(index, (at, step))| index.0 += at * step);
        address
    }
}
