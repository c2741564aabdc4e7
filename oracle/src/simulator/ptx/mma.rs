//! NVIDIA's matrix products: `mma.sync` in a warp, and `wgmma` in four.
//!
//! In both, each four lanes hold a row of `a` and of the result, or a column of `b`, and also the row eight further on.

use super::unknown;
use crate::simulator::matrix::{Element, Product};
use crate::simulator::memory::{Place, Space, size};
use crate::simulator::nvvm::WARP;
use crate::simulator::threads::Threads;
use crate::simulator::word::{Column, Word, regrouped};
use crate::stop::{Result, Verified, ensure};

const WARP_GROUP: usize = 4 * WARP;

/// `m16n8k16`.
fn sizes(shape: &str) -> Option<[usize; 3]> {
    let (m, rest) = shape.strip_prefix('m')?.split_once('n')?;
    let (n, k) = rest.split_once('k')?;
    Some([m.parse::<u16>().ok()?, n.parse().ok()?, k.parse().ok()?].map(usize::from))
}

/// The types are those of `d`, `a` and `b`, and perhaps of `c`.
fn product(types: &[&str]) -> Option<Product> {
    let names: Vec<&str> = types.iter().copied().filter(|&name| name != "satfinite").collect();
    let [d, a, b, ref c @ ..] = names[..] else { return None };
    let (saturates, is_alike) = (names.len() < types.len(), c.is_empty() || c == [d]);
    let product = Product { a: Element::named(a)?, b: Element::named(b)?, d: Element::named(d)?, saturates };
    (is_alike && product.is_consistent() && product.a.width() == product.b.width()).then_some(product)
}

fn register_width(element: Element) -> u32 {
    element.width().max(32)
}

/// The elements that each thread holds of an operand.
struct Fragment {
    elements: Vec<Column>,
    /// How many neighbours along `k` share a register.
    packing: usize,
}

impl Fragment {
    fn new(registers: &[Column], element: Element, count: usize) -> Result<Fragment> {
        let elements = regrouped(registers, register_width(element), element.width())?;
        ensure(elements.len() == count)?;
        Ok(Fragment { elements, packing: (register_width(element) / element.width()) as usize })
    }

    /// The element at `k` in a row of `a` or a column of `b`, of which there are `lines`, in the warp that starts at
    /// the thread `first`.
    fn at(&self, first: usize, line: usize, lines: usize, k: usize) -> Word {
        let (group, within) = (k / self.packing, k % self.packing);
        let register = group / 4 * (lines / 8) + line / 8;
        self.elements[register * self.packing + within].at(first + line % 8 * 4 + group % 4)
    }
}

/// The row within its warp, and the column, of a thread's element of the result.
fn result_position(thread: usize, at: usize) -> (usize, usize) {
    (thread % WARP / 4 + at / 2 % 2 * 8, at / 4 * 8 + thread % 4 * 2 + at % 2)
}

pub(super) fn warp(
    t: &mut Threads<'_, '_>,
    shape: &str,
    types: &[&str],
    [a, b, c]: [&[Column]; 3],
) -> Result<Vec<Column>> {
    let unknown = || unknown(&[&["mma", shape], types].concat());
    let ([m, n, k], product) = sizes(shape).zip(product(types)).ok_or_else(unknown)?;
    // The shapes with 8 rows of 16-bit floats compute four products at once.
    let bits = k * product.a.width() as usize;
    if !matches!(m, 8 | 16) || n != 8 || !bits.is_multiple_of(4 * register_width(product.a) as usize) {
        return Err(unknown());
    }
    t.ensure_groups_of(WARP)?;
    t.spend(t.launch.warps * k)?;
    let (a, b) = (Fragment::new(a, product.a, m * k / WARP)?, Fragment::new(b, product.b, n * k / WARP)?);
    let element = |(at, c): (usize, &Column)| {
        t.each(|thread| {
            let (first, (row, column)) = (t.warp_of(thread).start, result_position(thread, at));
            Ok(product.element((0..k).map(|k| (a.at(first, row, m, k), b.at(first, column, n, k))), c.at(thread)))
        })
    };
    let c = Fragment::new(c, product.d, m * n / WARP)?;
    let d = c.elements.iter().enumerate().map(element).collect::<Result<Vec<_>>>()?;
    regrouped(&d, product.d.width(), register_width(product.d))
}

/// An operand of `wgmma` in shared memory.
struct Descriptor {
    start: usize,
    leading_offset: usize,
    stride_offset: usize,
    /// The bytes in a row of the swizzled pattern, which has eight rows. 16 is no swizzle.
    row_bytes: usize,
    /// Whether neighbours in memory differ in `m` or `n`, and not in `k`.
    is_transposed: bool,
    element_bytes: usize,
}

impl Descriptor {
    fn new(word: Word, element: Element, is_transposed: bool) -> Result<Descriptor> {
        word.decided("an address")?;
        let field = |lowest, width| word.field(lowest, width).bits as usize;
        // A pattern that does not start at a multiple of its size is not understood.
        ensure(field(49, 3) == 0)?;
        Ok(Descriptor {
            start: 16 * field(0, 14),
            leading_offset: 16 * field(16, 14),
            stride_offset: 16 * field(32, 14),
            row_bytes: [16, 128, 64, 32][field(62, 2)],
            is_transposed,
            element_bytes: size(element.width()),
        })
    }

    fn address(&self, line: usize, k: usize) -> u64 {
        let (row, along) = if self.is_transposed { (k, line) } else { (line, k) };
        let (across, down) = match self.is_transposed && self.row_bytes == 16 {
            true => (self.stride_offset, self.leading_offset),
            false => (self.leading_offset, self.stride_offset),
        };
        let byte = along * self.element_bytes;
        let within = row % 8 * self.row_bytes + byte % self.row_bytes;
        let address = self.start + row / 8 * down + byte / self.row_bytes * across + within;
        (address ^ (address / 128 % (self.row_bytes / 16) * 16)) as u64
    }

    /// The `k` elements of each of these rows or columns, as one warp reads them.
    fn read(&self, t: &mut Threads<'_, '_>, warp: usize, lines: std::ops::Range<usize>, k: usize) -> Result<Vec<Word>> {
        let addresses = lines.flat_map(|line| (0..k).map(move |k| self.address(line, k)));
        let place = |address| Place { space: Space::Shared, address, size: self.element_bytes, warp };
        addresses.map(|address| t.memory.read(place(address))).collect()
    }
}

/// `operands` are `a`, `b`, whether to add to the accumulator, then for floats the signs of `a` and `b`, and for 16-bit
/// floats whether those of them that are in shared memory are transposed. The product is made at once.
pub(super) fn warp_group(
    t: &mut Threads<'_, '_>,
    shape: &str,
    types: &[&str],
    accumulator: &[Column],
    operands: &[Vec<Column>],
) -> Result<Vec<Column>> {
    let ([m, n, k], product) =
        sizes(shape).zip(product(types)).ok_or_else(|| unknown(&[&["wgmma", shape], types].concat()))?;
    let [a, b, adds, options @ ..] = operands else { return None.verified() };
    let options = options.iter().map(|option| option[0].constant()).collect::<Option<Vec<u64>>>().verified()?;
    let (a_is_transposed, b_is_transposed) = match (a.len(), &options[..]) {
        (_, [] | [1, 1]) => (false, false),
        (4, [1, 1, b]) => (false, *b != 0),
        (1, [1, 1, a, b]) => (*a != 0, *b != 0),
        _ => return None.verified(),
    };
    ensure(m == 64 && n.is_multiple_of(8) && k * product.a.width() as usize == 256)?;
    t.ensure_groups_of(WARP_GROUP)?;
    t.spend(t.launch.warps * n * k / 8)?;

    let held = if a.len() == 1 { None } else { Some(Fragment::new(a, product.a, 16 * k / WARP)?) };
    let mut tiles = vec![(Vec::new(), Vec::new()); t.launch.warps];
    for (warp, (rows, columns)) in tiles.iter_mut().enumerate() {
        let (first, top) = (warp * WARP, warp % 4 * 16);
        if !t.active[first] {
            continue;
        }
        *rows = match &held {
            Some(a) => (0..16 * k).map(|at| a.at(first, at / k, 16, at % k)).collect(),
            None => Descriptor::new(a[0].at(first), product.a, a_is_transposed)?.read(t, warp, top..top + 16, k)?,
        };
        *columns = Descriptor::new(b[0].at(first), product.b, b_is_transposed)?.read(t, warp, 0..n, k)?;
    }
    let element = |(at, c): (usize, &Column)| {
        t.each(|thread| {
            let ((rows, columns), (row, column)) = (&tiles[thread / WARP], result_position(thread, at));
            let c = if adds[0].at(thread).decided("a condition")? != 0 { c.at(thread) } else { Word::exact(0) };
            Ok(product.element((0..k).map(|at| (rows[row * k + at], columns[column * k + at])), c))
        })
    };
    let c = Fragment::new(accumulator, product.d, n / 2)?;
    let d = c.elements.iter().enumerate().map(element).collect::<Result<Vec<_>>>()?;
    regrouped(&d, product.d.width(), register_width(product.d))
}
