//! Preloaded into a compiler, this stops it just before `main`, and forks it there once for each request. Loading
//! libMLIR takes several times as long as compiling a batch, and so is done once.
//!
//! A request is words, each ended by a NUL: the number of arguments, the paths of the three streams, the arguments.
//! The answers are 32-bit numbers: 0 when it is ready, 0 when it has forked, and then the child's wait status.
//! `build.rs` compiles this file, and `src/process/forks.rs` is the other end.
#![cfg(all(target_os = "linux", target_env = "gnu"))]
#![allow(unsafe_code)]

mod late;
mod symbols;

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_ulong, c_void};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::ptr::null_mut;

type Pointer = *mut c_void;
type Start = unsafe extern "C" fn(Pointer, c_int, *mut *mut c_char, Pointer, Pointer, Pointer, Pointer) -> c_int;

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
    fn dlsym(handle: isize, name: *const c_char) -> Pointer;
    fn fork() -> c_int;
    fn waitpid(pid: c_int, status: *mut c_int, options: c_int) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    safe fn dup2(from: c_int, to: c_int) -> c_int;
    safe fn _exit(status: c_int) -> !;
}

const RTLD_NEXT: isize = -1;
const WNOHANG: c_int = 1;
const PR_SET_CHILD_SUBREAPER: c_int = 36;
/// Set in a wait status when the child has left processes behind.
const LITTERED: c_int = 1 << 30;

/// Takes this library, which is the first, out of `LD_PRELOAD`. `setenv` will not do: bash has its own, which does nothing
/// before `main`.
///
/// # Safety
///
/// There must be no other thread.
unsafe fn leave_the_environment() {
    // SAFETY: `environ` is an array of C strings that ends with a null pointer.
    unsafe {
        let (mut from, mut to) = (environ, environ);
        while !(*from).is_null() {
            let kept = match CStr::from_ptr(*from).to_str().ok().and_then(|it| it.strip_prefix("LD_PRELOAD=")) {
                Some(libraries) => {
                    let others = libraries.split_once(':').map(|(_, others)| format!("LD_PRELOAD={others}"));
                    others.and_then(|others| CString::new(others).ok()).map(CString::into_raw)
                }
                None => Some(*from),
            };
            if let Some(variable) = kept {
                *to = variable;
                to = to.add(1);
            }
            from = from.add(1);
        }
        *to = null_mut();
    }
}

/// Returns in each child, with its arguments. In the server it returns only to give up.
fn serve() -> Option<Vec<CString>> {
    // Other threads would be missing from the children.
    (std::fs::read_dir("/proc/self/task").ok()?.count() == 1).then_some(())?;
    // SAFETY: there is one thread, and the two descriptors are open and are never closed here.
    let (requests, answers) = unsafe {
        leave_the_environment();
        prctl(PR_SET_CHILD_SUBREAPER, 1 as c_ulong);
        (ManuallyDrop::new(File::from_raw_fd(0)), ManuallyDrop::new(File::from_raw_fd(1)))
    };
    let answer = |number: c_int| (&*answers).write_all(&number.to_ne_bytes()).ok();
    let mut words = BufReader::new(&*requests).split(0).map_while(Result::ok);
    symbols::remember_from_now_on();
    answer(0)?;
    loop {
        let count = String::from_utf8(words.next()?).ok()?.parse().ok()?;
        let mut open =
            |write: bool| File::options().read(!write).write(write).open(OsStr::from_bytes(&words.next()?)).ok();
        let streams = [open(false)?, open(true)?, open(true)?];
        let args = words.by_ref().take(count).map(CString::new).collect::<Result<Vec<_>, _>>().ok()?;
        // SAFETY: there is one thread.
        let (child, mut status) = (unsafe { fork() }, 0);
        if child == 0 {
            return (0..).zip(&streams).all(|(to, stream)| dup2(stream.as_raw_fd(), to) == to).then_some(args);
        }
        drop(streams);
        (child > 0).then_some(()).and_then(|()| answer(0))?;
        // SAFETY: the status is written to a local, or not at all.
        let (waited, others) = unsafe { (waitpid(child, &raw mut status, 0), waitpid(-1, null_mut(), WNOHANG)) };
        (waited == child).then_some(()).and_then(|()| answer(if others < 0 { status } else { status | LITTERED }))?;
    }
}

/// # Safety
///
/// Only a program's start-up code calls this, with the arguments that glibc's own function takes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __libc_start_main(
    main: Pointer,
    argc: c_int,
    argv: *mut *mut c_char,
    init: Pointer,
    fini: Pointer,
    loader_fini: Pointer,
    stack_end: Pointer,
) -> c_int {
    // SAFETY: glibc's function has this type, and `argv` has `argc` entries.
    let (start, given) = unsafe {
        let start = std::mem::transmute::<Pointer, Option<Start>>(dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()));
        (start, std::slice::from_raw_parts(argv, argc as usize))
    };
    if let Some(start) = start
        && late::put_off()
    {
        // SAFETY: these are the arguments that it was given.
        return unsafe { start(main, argc, argv, init, fini, loader_fini, stack_end) };
    }
    // The last argument is there only to end a program into which this could not be loaded.
    let (Some(start), [given @ .., _], Some(args)) = (start, given, serve()) else { _exit(1) };
    let all: Vec<_> =
        given.iter().copied().chain(args.into_iter().map(CString::into_raw)).chain([null_mut()]).collect();
    // SAFETY: the new arguments are C strings that are never freed, and a null pointer follows them.
    unsafe { start(main, all.len() as c_int - 1, all.leak().as_mut_ptr(), init, fini, loader_fini, stack_end) }
}
