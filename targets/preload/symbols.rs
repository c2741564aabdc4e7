//! LLVM's crash handler names each frame with `dladdr`, which reads all of libMLIR's symbols each time. All forks
//! have their code at the same addresses, so they share the answers.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use super::{Pointer, RTLD_NEXT, dlsym};

/// `Dl_info`: four pointers.
type Info = [usize; 4];
type Lookup = unsafe extern "C" fn(usize, *mut Info) -> c_int;
/// An address, which is written last, and its answer.
type Slot = (AtomicUsize, [AtomicUsize; 4]);

unsafe extern "C" {
    fn mmap(at: usize, length: usize, protection: c_int, flags: c_int, file: c_int, offset: isize) -> Pointer;
}

const SLOTS: usize = 16_381;
const READ_WRITE: c_int = 3;
const SHARED_ANONYMOUS: c_int = 0x21;

/// The slots, and what was mapped before the first fork. A library that a fork loads is its own.
static SHARED: OnceLock<(&[Slot], Vec<Range<usize>>)> = OnceLock::new();

pub fn remember_from_now_on() {
    let range = |line: &str| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
    };
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let code = maps.lines().filter(|line| line.contains(" r-xp ")).filter_map(range).collect();
    // SAFETY: new pages are zero, which is an empty slot, and they are never unmapped.
    unsafe {
        let slots = mmap(0, SLOTS * size_of::<Slot>(), READ_WRITE, SHARED_ANONYMOUS, -1, 0).cast::<Slot>();
        if slots.addr() != usize::MAX {
            _ = SHARED.set((std::slice::from_raw_parts(slots, SLOTS), code));
        }
    }
}

/// # Safety
///
/// As for glibc's: `info` must be writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dladdr(address: usize, info: *mut Info) -> c_int {
    let shared = SHARED.get().filter(|(_, code)| code.iter().any(|range| range.contains(&address)));
    let slot = shared.map(|(slots, _)| &slots[address % SLOTS]);
    // SAFETY: glibc's function has this type, and it fills `info` when it succeeds.
    unsafe {
        if let Some((_, answer)) = slot.filter(|(key, _)| key.load(SeqCst) == address) {
            info.write(answer.each_ref().map(|word| word.load(SeqCst)));
            return 1;
        }
        let lookup = std::mem::transmute::<Pointer, Option<Lookup>>(dlsym(RTLD_NEXT, c"dladdr".as_ptr()));
        let found = lookup.map_or(0, |lookup| lookup(address, info));
        // A slot is taken once, by a mark that is no address of code.
        if let Some((key, answer)) =
            slot.filter(|(key, _)| found != 0 && key.compare_exchange(0, 1, SeqCst, SeqCst).is_ok())
        {
            answer.iter().zip(info.read()).for_each(|(word, value)| word.store(value, SeqCst));
            key.store(address, SeqCst);
        }
        found
    }
}
