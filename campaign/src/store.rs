//! The output folder. Everything appears in it by a rename, so a stop at any moment leaves only whole files.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use plumbline_reports::Summary;

use crate::{Error, Result};

pub(crate) const CASE: &str = "case.mlir";
const DEFAULT: &str = "plumbline-out";

pub(crate) struct Store {
    folder: PathBuf,
}

impl Store {
    /// Takes an empty or new folder; without one, the first of `plumbline-out`, `plumbline-out-2`, .. that is free.
    pub fn create(folder: Option<&Path>) -> Result<Store> {
        let Some(folder) = folder else {
            let mut number = 1;
            loop {
                let folder =
                    PathBuf::from(if number == 1 { DEFAULT.to_owned() } else { format!("{DEFAULT}-{number}") });
                match fs::create_dir(&folder) {
                    Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => number += 1,
                    made => return made.map_err(Error::io("create", &folder)).map(|()| Store { folder }),
                }
            }
        };
        fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        if fs::read_dir(folder).map_err(Error::io("read", folder))?.next().is_some() {
            return Err(Error::Usage(format!("{} is not empty; name a new folder with --out", folder.display())));
        }
        Ok(Store { folder: folder.to_owned() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn scratch(mode: u32) -> tempfile::Builder<'static, 'static> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".partial-").permissions(fs::Permissions::from_mode(mode));
        builder
    }

    pub fn write_summary(&self, summary: &Summary) -> Result<()> {
        let path = self.folder.join("summary.json");
        let write = || {
            let mut file = Store::scratch(0o644).tempfile_in(&self.folder)?;
            file.write_all((serde_json::to_string_pretty(summary)? + "\n").as_bytes())?;
            file.persist(&path).map(drop).map_err(|error| error.error)
        };
        write().map_err(Error::io("write", &path))
    }

    /// Writes a finding's folder at `path`, which must be new.
    pub fn write_finding(&self, path: &str, files: &[(String, String)]) -> Result<()> {
        let path = self.folder.join(path);
        let write = || {
            let scratch = Store::scratch(0o755).tempdir_in(&self.folder)?;
            for (name, text) in files {
                let file = scratch.path().join(name);
                fs::write(&file, text)?;
                if name.ends_with(".sh") {
                    fs::set_permissions(&file, fs::Permissions::from_mode(0o755))?;
                }
            }
            fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
            fs::rename(scratch.path(), &path)
        };
        write().map_err(Error::io("write", &path))
    }

    pub fn remove_finding(&self, path: &str) -> Result<()> {
        let path = self.folder.join(path);
        let remove = || fs::rename(&path, Store::scratch(0o755).tempdir_in(&self.folder)?.path().join("gone"));
        remove().map_err(Error::io("remove", &path))
    }
}
