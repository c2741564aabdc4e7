//! The folder where `targets install` keeps what it fetches.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{FlockOperation, flock};

use crate::{Cancel, TargetError};

/// Written last. Without it, a folder is the remains of an installation that was stopped.
const COMPLETE: &str = ".plumbline-installed";

fn root() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    std::path::absolute(variable("PLUMBLINE_CACHE").or_else(|| Some(user()?.join("plumbline")))?).ok()
}

/// The folder of this name, if it was installed to the end.
pub(crate) fn installed(name: &str) -> Option<PathBuf> {
    Some(root()?.join(name)).filter(|folder| folder.join(COMPLETE).is_file())
}

/// Has `fill` create the folder of this name, unless it is installed already. It is all or nothing for [`installed`].
///
/// Environments hold their own path, so the folder is built in place and not renamed.
pub(crate) fn install(
    name: &str,
    cancel: &Cancel,
    fill: impl FnOnce(&Path) -> Result<(), TargetError>,
) -> Result<PathBuf, TargetError> {
    let root = root().ok_or_else(|| TargetError::Usage("there is no home folder; set PLUMBLINE_CACHE".to_owned()))?;
    let (folder, doing) = (root.join(name), format!("cannot write in {}", root.display()));
    fs::create_dir_all(&root).map_err(TargetError::io(&doing))?;
    let lock = File::create(root.join(format!("{name}.lock"))).map_err(TargetError::io(&doing))?;
    while flock(&lock, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::WOULDBLOCK) {
        if cancel.is_cancelled() {
            return Err(TargetError::Cancelled);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    if installed(name).is_some() {
        return Ok(folder);
    }
    if folder.exists() {
        fs::remove_dir_all(&folder).map_err(TargetError::io(&doing))?;
    }
    let filled = fill(&folder).and_then(|()| fs::write(folder.join(COMPLETE), "").map_err(TargetError::io(&doing)));
    filled.inspect_err(|_| _ = fs::remove_dir_all(&folder))?;
    Ok(folder)
}
