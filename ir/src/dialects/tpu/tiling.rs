//! `#tpu.tiled<(8,128)(2,1),[2,1]>`: where each element of a memref lies.

use crate::{Attr, Type};

const NAME: &str = "tpu.tiled";

/// Nested tiles over the trailing dimensions, and the strides between the outermost tiles.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tiling {
    pub tiles: Vec<Vec<i64>>,
    /// One for each dimension, counted in outermost tiles.
    pub strides: Vec<i64>,
}

/// The lists of integers that stand between each `open` and the next `close`.
pub(super) fn lists(text: &str, open: char, close: char) -> Option<Vec<Vec<i64>>> {
    let list = |rest: &str| -> Option<Vec<i64>> {
        let items = rest.split_once(close)?.0.split(',').map(str::trim);
        items.filter(|item| !item.is_empty()).map(|item| item.parse().ok()).collect()
    };
    text.split(open).skip(1).map(list).collect()
}

impl Tiling {
    /// Tiles laid out one after another in row-major order over a memref of this shape.
    pub fn contiguous(tiles: Vec<Vec<i64>>, dims: &[i64]) -> Tiling {
        let mut sizes = tiles.first().into_iter().flatten().rev();
        let mut strides = vec![0; dims.len()];
        let mut stride = 1i64;
        for (slot, &dim) in strides.iter_mut().zip(dims).rev() {
            *slot = stride;
            let size = sizes.next().map_or(1, |&size| size.max(1));
            stride = stride.saturating_mul(dim.saturating_add(size - 1) / size);
        }
        Tiling { tiles, strides }
    }

    pub fn is_layout_of(ty: &Type) -> bool {
        matches!(ty.shaped().and_then(|shaped| shaped.layout.as_ref()), Some(Attr::Dialect(name, _)) if **name == *NAME)
    }

    /// `None` unless the type has a static tiled layout in which each tile divides the one around it.
    pub fn of(ty: &Type) -> Option<Tiling> {
        if !Tiling::is_layout_of(ty) {
            return None;
        }
        let body = ty.shaped()?.layout.as_ref()?.body()?;
        let tiling = Tiling { tiles: lists(body, '(', ')')?, strides: lists(body, '[', ']')?.pop()? };
        let small = |size: &i64| (1..=1 << 16).contains(size);
        let sound = Some(tiling.strides.len()) == ty.rank()
            && tiling.strides.iter().all(|stride| (0..=1 << 24).contains(stride))
            && tiling.tiles.iter().all(|tile| tile.len() <= 3 && tile.iter().all(small))
            && tiling.tiles.len() <= 4
            && tiling.outer().len() <= tiling.strides.len()
            && tiling.within(&vec![0; tiling.outer().len()]).is_some();
        sound.then_some(tiling)
    }

    pub fn attr(&self) -> Attr {
        let joined = |list: &[i64]| list.iter().map(i64::to_string).collect::<Vec<_>>().join(",");
        let tiles: String = self.tiles.iter().map(|tile| format!("({})", joined(tile))).collect();
        Attr::dialect(NAME, &format!("{tiles},[{}]", joined(&self.strides)))
    }

    /// The shape of the outermost tile.
    pub fn outer(&self) -> &[i64] {
        self.tiles.first().map_or(&[], Vec::as_slice)
    }

    /// The number of elements in the outermost tile.
    pub fn tile_size(&self) -> i64 {
        self.outer().iter().product()
    }

    /// How far an element lies from the start of its outermost tile, given its position in that tile.
    pub fn within(&self, position: &[i64]) -> Option<i64> {
        // Each further tile splits the trailing axes in two: which tile, and where in it.
        let mut axes: Vec<(i64, i64)> = position.iter().copied().zip(self.outer().iter().copied()).collect();
        for tile in self.tiles.iter().skip(1) {
            let first = axes.len().checked_sub(tile.len())?;
            for (axis, &size) in (first..).zip(tile) {
                let (at, extent) = axes[axis];
                axes[axis] = (at / size, (extent % size == 0).then_some(extent / size)?);
                axes.push((at % size, size));
            }
        }
        Some(axes.iter().fold(0, |offset, (at, extent)| offset * extent + at))
    }

    /// How many elements lie between the start of the memref and this one.
    pub fn offset(&self, index: &[i64]) -> Option<i64> {
        if index.len() != self.strides.len() {
            return None;
        }
        let untiled = index.len().checked_sub(self.outer().len())?;
        let size = |dim: usize| dim.checked_sub(untiled).map_or(1, |dim| self.outer()[dim]);
        let mut tile = 0i64;
        for (dim, (at, stride)) in index.iter().zip(&self.strides).enumerate() {
            tile = tile.checked_add(at.div_euclid(size(dim)).checked_mul(*stride)?)?;
        }
        let position: Vec<i64> = (untiled..index.len()).map(|dim| index[dim].rem_euclid(size(dim))).collect();
        tile.checked_mul(self.tile_size())?.checked_add(self.within(&position)?)
    }
}
