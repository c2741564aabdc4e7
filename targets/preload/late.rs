//! Where LLVM is a shared library, the server can wait to fork until the compiler parses its command line. By then it has
//! registered its passes and dialects, which is half of a small run's work.

use std::ffi::{CStr, CString, c_char, c_int};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{_exit, Pointer, RTLD_NEXT, dlsym, serve};

/// `llvm::cl::ParseCommandLineOptions`, whose further arguments are handed on as they are.
type Parse = unsafe extern "C" fn(c_int, *mut *mut c_char, usize, usize, usize, usize, usize, usize) -> usize;

/// Set if the server may fork late. A fork can then read its arguments only through LLVM.
const ALLOWED: &str = "PLUMBLINE_FORK_LATE";
/// What the server is started with, in place of a run's arguments.
const STAND_IN: &CStr = c"--version";

static IS_DUE: AtomicBool = AtomicBool::new(false);

/// # Safety
///
/// `argv` must have `argc` C strings.
unsafe fn parse(real: Parse, argc: c_int, argv: *mut *mut c_char, [a, b, c, d, e, f]: [usize; 6]) -> usize {
    // SAFETY: the caller vouches for `argv`, and the new strings are never freed.
    unsafe {
        if !IS_DUE.swap(false, Relaxed) {
            return real(argc, argv, a, b, c, d, e, f);
        }
        let given = std::slice::from_raw_parts_mut(argv, argc as usize);
        let Some(at) = given.iter().position(|&arg| CStr::from_ptr(arg) == STAND_IN) else { _exit(1) };
        let Some(args) = serve() else { _exit(1) };
        // A stack dump prints the arguments from here.
        let shown = CString::new(Vec::from_iter(args.iter().map(|arg| arg.to_bytes())).join(&b' '));
        let mut all = given.to_vec();
        given[at] = shown.unwrap_or_default().into_raw();
        all.splice(at..=at, args.into_iter().map(CString::into_raw));
        all.push(std::ptr::null_mut());
        real(all.len() as c_int - 1, all.leak().as_mut_ptr(), a, b, c, d, e, f)
    }
}

fn real(name: &str) -> Option<Parse> {
    let name = CString::new(name).ok()?;
    // SAFETY: LLVM's function takes at most these words.
    unsafe { std::mem::transmute::<Pointer, Option<Parse>>(dlsym(RTLD_NEXT, name.as_ptr())) }
}

macro_rules! parsers {
    ($($function:ident = $name:literal),*) => {
        $(
            #[unsafe(export_name = $name)]
            #[allow(clippy::too_many_arguments)]
            unsafe extern "C" fn $function(
                argc: c_int, argv: *mut *mut c_char, a: usize, b: usize, c: usize, d: usize, e: usize, f: usize,
            ) -> usize {
                let Some(real) = real($name) else { _exit(1) };
                // SAFETY: LLVM's function asks the same of its caller.
                unsafe { parse(real, argc, argv, [a, b, c, d, e, f]) }
            }
        )*
        const NAMES: &[&str] = &[$($name),*];
    };
}

parsers! {
    before_22 = "_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamES2_b",
    from_22 = "_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamEPNS_3vfs10FileSystemES2_b"
}

/// Says whether the fork is put off. If the compiler then never comes here, it prints its version and ends.
pub fn put_off() -> bool {
    let is_possible = std::env::var_os(ALLOWED).is_some() && NAMES.iter().any(|name| real(name).is_some());
    IS_DUE.store(is_possible, Relaxed);
    is_possible
}
