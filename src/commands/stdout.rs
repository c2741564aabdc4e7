//! Remembers a failed write to standard output, so that a lost answer is not taken for a clean one.

use std::io;
use std::sync::OnceLock;

static FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Whether the write went through. A reader that has seen enough, such as `head`, is no failure.
pub fn written(result: io::Result<()>) -> bool {
    let Err(error) = result else { return true };
    if error.kind() != io::ErrorKind::BrokenPipe {
        _ = FAILURE.set(error);
    }
    false
}

pub fn failure() -> Option<&'static io::Error> {
    FAILURE.get()
}
