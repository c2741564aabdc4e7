//! Preloaded into a compiler, this lays a copy of its code over the real one, with a breakpoint on each block that no
//! run has reached. A breakpoint that is hit is reported and taken out of the copy, which all runs share. So a block
//! traps once in a campaign, and a run that reaches nothing new is as fast as ever.
//!
//! `build.rs` compiles this file, and `src/coverage` is the other end. `src/coverage/protocol.rs` has what they share.
#![cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
#![allow(unsafe_code)]

mod breakpoints;
#[allow(dead_code)]
#[path = "../src/coverage/protocol.rs"]
mod protocol;

use std::ffi::{c_int, c_long};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

unsafe extern "C" {
    fn syscall(number: c_long, ...) -> isize;
}

const SYS_READ: c_long = 0;
const SYS_WRITE: c_long = 1;

/// It has the compiler's code, and has read a batch from its standard input. A script around the compiler never has.
static HAS_BATCH: AtomicBool = AtomicBool::new(false);
/// A marker pass is printing.
static IN_MARKER: AtomicBool = AtomicBool::new(false);
static PRINTED: AtomicUsize = AtomicUsize::new(0);

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = breakpoints::lay;

fn tell(bytes: &[u8]) {
    // SAFETY: the bytes are readable.
    unsafe { syscall(SYS_WRITE, 2, bytes.as_ptr(), bytes.len()) };
}

fn report(event: u8, number: u32) {
    let [a, b, c, d] = number.to_le_bytes();
    tell(&[protocol::ESCAPE, event, a, b, c, d]);
}

/// By now the compiler has loaded its plugins too.
fn begin_batch(first_line: &[u8]) {
    if std::env::var_os(protocol::IMAGE).is_none() {
        return tell(&std::fs::read("/proc/self/maps").unwrap_or_default());
    }
    breakpoints::lay();
    HAS_BATCH.store(breakpoints::are_laid(), Relaxed);
    let numbers = first_line.split(|&byte| byte == b' ').filter_map(|word| str::from_utf8(word).ok()?.parse().ok());
    breakpoints::watch(numbers);
}

/// # Safety
///
/// As for glibc's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn read(file: c_int, buffer: *mut u8, room: usize) -> isize {
    // SAFETY: the caller vouches for the buffer, and the kernel has filled `count` bytes of it.
    unsafe {
        let count = syscall(SYS_READ, file, buffer, room);
        if file == 0 && count > 0 && !HAS_BATCH.load(Relaxed) {
            let text = std::slice::from_raw_parts(buffer, count as usize);
            if let Some(rest) = text.strip_prefix(protocol::WATCH.as_bytes()) {
                begin_batch(rest.split(|&byte| byte == b'\n').next().unwrap_or_default());
            }
        }
        count
    }
}

/// Turns what the marker passes print into events. Says whether the text was theirs.
fn is_marker(text: &[u8]) -> bool {
    match text {
        b"Operations encountered:\n" => report(protocol::PIECE, 0),
        b"{\n" => {
            breakpoints::watch_again();
            report(protocol::PROGRAM, 0);
        }
        b"}\n" => return IN_MARKER.swap(false, Relaxed),
        _ => return IN_MARKER.load(Relaxed),
    }
    IN_MARKER.store(true, Relaxed);
    true
}

/// # Safety
///
/// As for glibc's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn write(file: c_int, bytes: *const u8, length: usize) -> isize {
    let is_traced = HAS_BATCH.load(Relaxed) && length > 0;
    // SAFETY: the caller vouches for the bytes.
    let written = unsafe {
        if is_traced && file == 2 && is_marker(std::slice::from_raw_parts(bytes, length)) {
            return length as isize;
        }
        syscall(SYS_WRITE, file, bytes, length)
    };
    if is_traced && file == 1 && written > 0 {
        breakpoints::watch_again();
        report(protocol::PRINTED, (PRINTED.fetch_add(written as usize, Relaxed) + written as usize) as u32);
    }
    written
}
