//! Lays the image over the compiler's code, and handles its breakpoints.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::protocol::{self, BREAKPOINT, Mapping, PAGE};

/// glibc's `struct sigaction`.
#[repr(C)]
#[derive(Default)]
pub struct Action {
    handler: usize,
    mask: [u64; 16],
    flags: c_int,
    restorer: usize,
}

unsafe extern "C" {
    fn mmap(at: usize, length: usize, protection: c_int, flags: c_int, file: c_int, offset: usize) -> *mut c_void;
    fn mprotect(at: usize, length: usize, protection: c_int) -> c_int;
    fn __sigaction(signal: c_int, new: *const Action, old: *mut Action) -> c_int;
    safe fn __errno_location() -> *mut c_int;
    safe fn raise(signal: c_int) -> c_int;
}

const SIGTRAP: c_int = 5;
const WITH_CONTEXT_AND_REENTRANT: c_int = 0x4000_0004;
const READ: c_int = 1;
const READ_EXECUTE: c_int = 5;
const READ_WRITE_EXECUTE: c_int = 7;
const PRIVATE: c_int = 2;
const FIXED: c_int = 0x10;
/// Where the instruction pointer is in a `ucontext_t`, in words.
const RIP: usize = 21;

struct Segment {
    path: &'static str,
    offset: usize,
    length: usize,
    /// In the image.
    position: usize,
    /// 0 until it is laid.
    address: AtomicUsize,
}

struct Image {
    file: File,
    positions: &'static [u32],
    true_bytes: &'static [u8],
    segments: Vec<Segment>,
}

static IMAGE: OnceLock<Option<Image>> = OnceLock::new();
/// The addresses of the blocks that are reported for each program, and not only once.
static WATCHED: OnceLock<Vec<usize>> = OnceLock::new();

fn segment(line: &'static str) -> Option<Segment> {
    let mut words = line.splitn(4, ' ');
    let mut number = || words.next()?.parse().ok();
    let (position, offset, length) = (number()?, number()?, number()?);
    Some(Segment { path: words.next()?, offset, length, position, address: AtomicUsize::new(0) })
}

fn open() -> Option<Image> {
    let file = File::options().read(true).write(true).open(std::env::var_os(protocol::IMAGE)?).ok()?;
    let mut sizes = [[0; 4]; 2];
    file.read_exact_at(sizes.as_flattened_mut(), 0).ok()?;
    let [blocks, text] = sizes.map(|size| u32::from_ne_bytes(size) as usize);
    // SAFETY: the image has this layout, and the mapping is never undone.
    let (positions, rest) = unsafe {
        let start = mmap(0, 8 + 5 * blocks + text, READ, PRIVATE, file.as_raw_fd(), 0).cast::<u8>();
        if start.addr() == usize::MAX {
            return None;
        }
        let positions = std::slice::from_raw_parts(start.add(8).cast(), blocks);
        (positions, std::slice::from_raw_parts(start.add(8 + 4 * blocks), blocks + text))
    };
    let (true_bytes, text) = rest.split_at(blocks);
    Some(Image {
        file,
        positions,
        true_bytes,
        segments: str::from_utf8(text).ok()?.lines().filter_map(segment).collect(),
    })
}

/// Covers each segment that has been loaded since the last call.
pub extern "C" fn lay() {
    let Some(image) = IMAGE.get_or_init(open) else { return };
    if image.segments.iter().all(|segment| segment.address.load(Relaxed) != 0) {
        return;
    }
    for mapping in std::fs::read_to_string("/proc/self/maps").unwrap_or_default().lines().filter_map(Mapping::of_code) {
        let is_it = |it: &&Segment| (it.path, it.offset, it.length) == (mapping.path, mapping.offset, mapping.length);
        let Some(segment) = image.segments.iter().find(is_it) else { continue };
        let handler = on_trap as *const () as usize;
        let action = Action { handler, flags: WITH_CONTEXT_AND_REENTRANT, ..Action::default() };
        segment.address.store(mapping.address, Relaxed);
        // SAFETY: the new pages hold the same code, but for the breakpoints that the handler takes out. A private
        // mapping still shows what is written to the file, and nothing that the compiler does can reach the file.
        unsafe {
            __sigaction(SIGTRAP, &raw const action, std::ptr::null_mut());
            let file = image.file.as_raw_fd();
            mmap(mapping.address, mapping.length, READ_EXECUTE, PRIVATE | FIXED, file, segment.position);
        }
    }
}

pub fn are_laid() -> bool {
    matches!(IMAGE.get(), Some(Some(image)) if image.laid().next().is_some())
}

impl Image {
    fn laid(&self) -> impl Iterator<Item = (&Segment, usize)> {
        self.segments.iter().map(|segment| (segment, segment.address.load(Relaxed))).filter(|(_, start)| *start != 0)
    }

    fn block_at(&self, address: usize) -> Option<usize> {
        let (segment, start) = self.laid().find(|(it, start)| (*start..start + it.length).contains(&address))?;
        self.positions.binary_search(&((segment.position + address - start) as u32)).ok()
    }

    fn address_of(&self, block: usize) -> Option<usize> {
        let position = *self.positions.get(block)? as usize;
        let (segment, start) =
            self.laid().find(|(it, _)| (it.position..it.position + it.length).contains(&position))?;
        Some(start + position - segment.position)
    }
}

/// Gives this process its own copy of a page of code, to write to.
fn unshare(address: usize) -> bool {
    // SAFETY: the page is one of the image's.
    unsafe { mprotect(address & !(PAGE - 1), PAGE, READ_WRITE_EXECUTE) == 0 }
}

pub fn watch(blocks: impl Iterator<Item = usize>) {
    let Some(Some(image)) = IMAGE.get() else { return };
    _ = WATCHED.set(blocks.filter_map(|block| image.address_of(block)).filter(|&address| unshare(address)).collect());
    watch_again();
}

pub fn watch_again() {
    for &address in WATCHED.get().into_iter().flatten() {
        // SAFETY: the page is writable, and the handler knows the block.
        unsafe { (address as *mut u8).write_volatile(BREAKPOINT) };
    }
}

unsafe extern "C" fn on_trap(_: c_int, _: *mut c_void, context: *mut usize) {
    // SAFETY: the kernel passes a `ucontext_t`, whose instruction pointer is just past the breakpoint.
    unsafe {
        let (address, errno) = (context.add(RIP).read() - 1, __errno_location().read());
        let image = IMAGE.get().and_then(Option::as_ref);
        let Some((image, block)) = image.and_then(|image| Some((image, image.block_at(address)?))) else {
            // The compiler's own trap, of which it dies.
            __sigaction(SIGTRAP, &Action::default(), std::ptr::null_mut());
            raise(SIGTRAP);
            return;
        };
        let (code, byte) = (address as *mut u8, image.true_bytes[block]);
        _ = image.file.write_at(&[byte], image.positions[block].into());
        if code.read_volatile() != byte && unshare(address) {
            code.write_volatile(byte);
        }
        super::report(protocol::BLOCK, block as u32);
        context.add(RIP).write(address);
        __errno_location().write(errno);
    }
}

/// LLVM takes `SIGTRAP` for a crash, so it is kept from handling it.
///
/// # Safety
///
/// As for glibc's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigaction(signal: c_int, new: *const Action, old: *mut Action) -> c_int {
    let is_ours = signal == SIGTRAP && IMAGE.get().is_some_and(Option::is_some);
    // SAFETY: the caller vouches for the pointers.
    unsafe { __sigaction(signal, if is_ours { std::ptr::null() } else { new }, old) }
}
