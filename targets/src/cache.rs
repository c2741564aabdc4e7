//! The folder where `targets install` keeps what it fetches, and campaigns what is slow to work out.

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
    wait_for(&lock, cancel)?;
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

/// The text that is stored under `name` with this fingerprint, or else what `make` gives, which is then stored in its
/// place. Of several processes, one makes it and the others wait. Without a folder to write in, it is made each time.
pub fn cached<E: From<TargetError>>(
    name: &str,
    fingerprint: &str,
    cancel: &Cancel,
    make: impl FnOnce() -> Result<String, E>,
) -> Result<String, E> {
    let Some(root) = root().filter(|root| fs::create_dir_all(root).is_ok()) else { return make() };
    let (path, head) = (root.join(name), format!("{fingerprint}\n"));
    let lock = File::create(root.join(format!("{name}.lock")));
    if let Ok(lock) = &lock {
        wait_for(lock, cancel)?;
    }
    if let Some(text) = fs::read_to_string(&path).unwrap_or_default().strip_prefix(&head) {
        return Ok(text.to_owned());
    }
    let (text, draft) = (make()?, root.join(format!("{name}.new")));
    if lock.is_ok() {
        // A failure only costs the next start its time.
        _ = fs::write(&draft, head + &text).and_then(|()| fs::rename(&draft, &path));
    }
    Ok(text)
}

fn wait_for(lock: &File, cancel: &Cancel) -> Result<(), TargetError> {
    while flock(lock, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::WOULDBLOCK) {
        if cancel.is_cancelled() {
            return Err(TargetError::Cancelled);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}
