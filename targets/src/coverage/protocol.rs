//! What plumbline and the library in `preload/coverage.rs` agree on. Both compile this file.
//!
//! The image is a file: the number of blocks and the length of a text, as two `u32`s; each block's position in the image,
//! as `u32`s in order; each block's true first byte; the text; and a copy of each segment of code. The text has a line
//! for each segment: its position, its offset in its own file, its length, and that file's path.
//!
//! Events go to standard error, so that they are in order with the diagnostics. Each is [`ESCAPE`], its kind and a `u32`.

/// The variable that names the image. Without it, the library only prints the compiler's memory map.
pub const IMAGE: &str = "PLUMBLINE_COVERAGE_IMAGE";
/// The start of a batch's first line. The numbers of blocks to watch may follow.
pub const WATCH: &str = "// plumbline.watch";

/// No UTF-8 text has this byte.
pub const ESCAPE: u8 = 0xFF;
/// The block with this number was reached.
pub const BLOCK: u8 = b'b';
/// The passes begin on a piece of the input, or on its next program.
pub const PIECE: u8 = b'p';
pub const PROGRAM: u8 = b'm';
/// So many bytes have gone to standard output.
pub const PRINTED: u8 = b'o';

pub const BREAKPOINT: u8 = 0xCC;
pub const PAGE: usize = 4096;

/// A part of a file that is loaded as code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping<'a> {
    pub address: usize,
    pub length: usize,
    pub offset: usize,
    pub path: &'a str,
}

impl Mapping<'_> {
    /// From a line of `/proc/self/maps`.
    pub fn of_code(line: &str) -> Option<Mapping<'_>> {
        let (range, rest) = line.split_once(" r-xp ")?;
        let ((start, end), (offset, _)) = (range.split_once('-')?, rest.split_once(' ')?);
        let number = |text| usize::from_str_radix(text, 16).ok();
        let (address, path) = (number(start)?, &rest[rest.find('/')?..]);
        Some(Mapping { address, length: number(end)?.checked_sub(address)?, offset: number(offset)?, path })
    }
}
