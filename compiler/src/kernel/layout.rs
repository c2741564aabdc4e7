//! Where a vector's elements lie in registers.

use std::ops::Range;

use plumbline_ir::dialects::tpu::kernel;
use plumbline_ir::{Attr, Op, Type};

use super::{Result, refusal};

pub(super) const SUBLANES: i64 = kernel::SUBLANES as i64;
pub(super) const LANES: i64 = kernel::LANES as i64;

/// The attributes that hold a layout for each vector among an op's operands, and among its results.
pub(super) const WANTED: &str = "in_layout";
pub(super) const GIVEN: &str = "out_layout";

/// A vector is a stack of matrices, and one of rank 1 is a single row. Each matrix is cut into tiles that are 128
/// columns wide. A register has `8 * packing` rows, and takes as many tiles from left to right as fill them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The elements in a 32-bit word. A mask has the packing of the numbers that it goes with.
    pub(super) packing: i64,
    pub(super) tile_rows: i64,
    /// The padding above and to the left of the matrix. `None` means replicated: the data is the same all along that
    /// axis, and one register's worth of it stands for all.
    pub(super) offsets: [Option<i64>; 2],
}

/// The part of a matrix that one row of a register holds.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub row: i64,
    /// The column in the first of `lanes`.
    pub column: i64,
    pub lanes: Range<i64>,
}

/// A set of lanes, one bit for each.
pub(super) fn lane_set(lanes: &Range<i64>) -> u128 {
    u128::MAX >> (LANES - (lanes.end - lanes.start)) << lanes.start
}

/// Splits sizes or indices into the leading ones and those of the matrix, with `row` for a vector of rank 1.
pub(super) fn split(all: &[i64], row: i64) -> (&[i64], [i64; 2]) {
    match *all {
        [ref leading @ .., row, column] => (leading, [row, column]),
        _ => (&[], [row, all.first().copied().unwrap_or(row)]),
    }
}

pub(super) fn dims(ty: &Type) -> &[i64] {
    ty.dims().unwrap_or_default()
}

/// The rows and columns of a vector's matrices.
pub(super) fn matrix(ty: &Type) -> [i64; 2] {
    split(dims(ty), 1).1
}

pub(super) fn flatten(index: &[i64], sizes: &[i64]) -> i64 {
    index.iter().zip(sizes).fold(0, |flat, (at, size)| flat * size + at)
}

pub(super) fn unflatten(mut flat: i64, sizes: &[i64], index: &mut Vec<i64>) {
    index.resize(sizes.len(), 0);
    for (at, size) in index.iter_mut().zip(sizes).rev() {
        (*at, flat) = (flat % size, flat / size);
    }
}

/// Every index into `sizes`, in row-major order.
pub(super) fn positions(sizes: &[i64]) -> impl Iterator<Item = Vec<i64>> {
    (0..sizes.iter().product()).map(move |flat| {
        let mut index = Vec::new();
        unflatten(flat, sizes, &mut index);
        index
    })
}

pub(super) fn is_mask(ty: &Type) -> bool {
    *ty.elem() == Type::I1
}

/// `None` for a mask, whose type does not say, and for elements that registers do not hold.
pub(super) fn packing_of(ty: &Type) -> Option<i64> {
    let held = [Type::I8, Type::I16, Type::I32, Type::BF16, Type::F16, Type::F32].contains(ty.elem());
    if held { ty.width().map(|width| 32 / i64::from(width)) } else { None }
}

pub(super) fn register_type(elem: &Type, packing: i64) -> Type {
    Type::vector(&[SUBLANES, LANES, packing][..if packing == 1 { 2 } else { 3 }], elem.clone())
}

impl Layout {
    /// `None` unless the element width is 8, 16 or 32, the tiles fill a register, and the offsets lie inside one.
    pub fn new(width: i64, tile_rows: i64, offsets: [Option<i64>; 2]) -> Option<Layout> {
        let packing = matches!(width, 8 | 16 | 32).then(|| 32 / width)?;
        let layout = Layout { packing, tile_rows, offsets };
        (tile_rows > 0 && layout.register_rows() % tile_rows == 0 && layout.wrapped() == layout).then_some(layout)
    }

    /// One tile to a register, and no offsets.
    pub(super) fn native(packing: i64) -> Layout {
        Layout { packing, tile_rows: SUBLANES * packing, offsets: [Some(0); 2] }
    }

    pub(super) fn replicated(packing: i64) -> Layout {
        Layout { offsets: [None; 2], ..Layout::native(packing) }
    }

    /// Tiles no taller than matrices of this type need, so that few rows of a register are wasted.
    pub(super) fn compact(ty: &Type, packing: i64) -> Layout {
        let tile_rows = (matrix(ty)[0].min(SUBLANES * packing) as u64).next_power_of_two() as i64;
        Layout { tile_rows, ..Layout::native(packing) }
    }

    pub(super) fn register_rows(self) -> i64 {
        SUBLANES * self.packing
    }

    /// The rows and columns of a matrix that one register covers.
    pub(super) fn span(self) -> [i64; 2] {
        [self.tile_rows, self.register_rows() / self.tile_rows * LANES]
    }

    fn wrapped(self) -> Layout {
        self.shifted([0, 0])
    }

    /// The layout that a part of the matrix has where it lies, if it starts here.
    pub(super) fn shifted(self, start: [i64; 2]) -> Layout {
        let offset =
            |axis: usize| self.offsets[axis].map(|offset| (offset + start[axis]).rem_euclid(self.span()[axis]));
        Layout { offsets: [offset(0), offset(1)], ..self }
    }

    pub(super) fn unreplicated(self) -> Layout {
        Layout { offsets: self.offsets.map(|offset| offset.or(Some(0))), ..self }
    }

    /// The nearest layout for elements of another width.
    pub(super) fn repacked(self, packing: i64) -> Layout {
        let (whole, tallest) = (self.tile_rows == self.register_rows(), SUBLANES * packing);
        Layout { packing, tile_rows: if whole { tallest } else { self.tile_rows.min(tallest) }, ..self }.wrapped()
    }

    /// A layout in which all of these can meet. It is that of the first of those that are least replicated.
    pub(super) fn join(layouts: &[Layout], packing: i64) -> Layout {
        let replication = |layout: &&Layout| layout.offsets.iter().filter(|offset| offset.is_none()).count();
        let first = layouts.iter().min_by_key(replication).map_or(Layout::replicated(packing), |l| l.repacked(packing));
        let offset = |axis: usize| first.offsets[axis].or_else(|| layouts.iter().find_map(|other| other.offsets[axis]));
        Layout { offsets: [offset(0), offset(1)], ..first }.wrapped()
    }

    /// Only what is the same all along an axis can become replicated.
    pub(super) fn can_become(self, other: Layout, ty: &Type) -> bool {
        (0..2).all(|axis| other.offsets[axis].is_some() || self.offsets[axis].is_none() || matrix(ty)[axis] == 1)
    }

    /// How many registers a vector has along each leading dimension, then down and across its matrices.
    pub(super) fn grid(self, ty: &Type) -> Vec<i64> {
        let (leading, sizes) = split(dims(ty), 1);
        let count =
            |axis: usize| self.offsets[axis].map_or(1, |offset| (offset + sizes[axis] - 1) / self.span()[axis] + 1);
        [leading, &[count(0), count(1)]].concat()
    }

    /// What each row of the register at this place in the grid holds. `None` is padding.
    pub(super) fn runs(self, ty: &Type, position: &[i64]) -> Vec<Option<Run>> {
        let ([rows, columns], [down, across], span) = (matrix(ty), split(position, 0).1, self.span());
        let run = |at: i64| {
            let row = self.offsets[0].map_or(0, |offset| down * span[0] + at % self.tile_rows - offset);
            let (column, lanes) = self.offsets[1].map_or((0, 0..LANES), |offset| {
                let first = across * span[1] + at / self.tile_rows * LANES - offset;
                (first.max(0), (-first).max(0)..(columns - first).min(LANES))
            });
            ((0..rows).contains(&row) && !lanes.is_empty()).then_some(Run { row, column, lanes })
        };
        (0..self.register_rows()).map(run).collect()
    }

    /// For each row of that register, the lanes that are not padding.
    pub(super) fn cells(self, ty: &Type, position: &[i64]) -> Vec<u128> {
        self.runs(ty, position).iter().map(|run| run.as_ref().map_or(0, |run| lane_set(&run.lanes))).collect()
    }

    /// The register, row and lane that hold an element. Of replicated copies it picks the one in row `near` where it
    /// can, and names no lane.
    pub(super) fn locate(self, grid: &[i64], index: &[i64], near: i64) -> (usize, i64, Option<i64>) {
        let ((leading, [row, column]), (_, [down, across])) = (split(index, 0), split(grid, 1));
        let ([height, width], near) = (self.span(), near % self.register_rows());
        let row = self.offsets[0].map_or(near % height, |offset| offset + row);
        let column = self.offsets[1].map_or(near / height * LANES, |offset| offset + column);
        let register = (flatten(leading, grid) * down + row / height) * across + column / width;
        (register as usize, column % width / LANES * height + row % height, self.offsets[1].map(|_| column % LANES))
    }

    /// As Mosaic writes it: `#tpu.vpad<"16,{*,3},(16,128)">` has the width, the offsets and the tile.
    pub fn attr(self) -> Attr {
        let [row, column] = self.offsets.map(|offset| offset.map_or("*".to_owned(), |offset| offset.to_string()));
        Attr::dialect("tpu.vpad", &format!("\"{},{{{row},{column}}},({},{LANES})\"", 32 / self.packing, self.tile_rows))
    }

    fn read(attr: &Attr) -> Option<Layout> {
        let fields: Vec<&str> =
            attr.body()?.split(',').map(|field| field.trim_matches(['"', '{', '}', '(', ')'])).collect();
        let [width, row, column, tile_rows, "128"] = fields[..] else { return None };
        let number = |text: &str| text.parse::<u16>().ok().map(i64::from);
        let offset = |text| if text == "*" { Some(None) } else { number(text).map(Some) };
        Layout::new(number(width)?, number(tile_rows)?, [offset(row)?, offset(column)?])
    }
}

/// The layouts in one of an op's two attributes.
pub(super) fn annotation(op: &Op, name: &str) -> Result<Vec<Layout>> {
    let values = if name == WANTED { &op.operands } else { &op.results };
    let written = op.attrs.get(name).and_then(Attr::as_array).unwrap_or_default();
    let layouts = written.iter().map(Layout::read).collect::<Option<Vec<_>>>();
    layouts
        .filter(|layouts| layouts.len() == values.iter().filter(|value| value.ty.is_vector()).count())
        .ok_or_else(|| refusal("a vector without a layout, which `infer-layout` gives"))
}

pub(super) fn annotate(op: &mut Op, name: &'static str, layouts: &[Layout]) {
    if !layouts.is_empty() {
        op.attrs.set(name, Attr::array(layouts.iter().map(|layout| layout.attr())));
    }
}
