//! The output folder. Everything appears in it by a rename, so a stop at any moment leaves only whole files.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use plumbline_reports::{Finding, Summary};

use crate::{Error, Result};

pub(crate) const SUMMARY: &str = "summary.json";
pub(crate) const FINDINGS: &str = "findings";
pub(crate) const BACKLOG: &str = "backlog";
pub(crate) const UNCONFIRMED: &str = "unconfirmed";
/// The files of a finding that plumbline reads again.
pub(crate) const CASE: &str = "case.mlir";
pub(crate) const RECORD: &str = "finding.json";
pub(crate) const DETAILS: &str = "details.json";
pub(crate) const REPORT: &str = "report.md";
const DEFAULT: &str = "plumbline-out";

pub(crate) struct Store {
    folder: PathBuf,
}

/// One finding: its record, and its other files by name.
pub(crate) struct Folder {
    pub record: Finding,
    pub files: Vec<(String, String)>,
}

fn scratch(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".partial-").permissions(fs::Permissions::from_mode(mode));
    builder
}

/// Replaces a file all at once.
pub(crate) fn write_whole(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let mut file = scratch(0o644).tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(text.as_bytes())?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(Error::io("write", path))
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
                    Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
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

    pub fn write_summary(&self, summary: &Summary) -> Result<()> {
        write_whole(&self.folder.join(SUMMARY), &(serde_json::to_string_pretty(summary).unwrap_or_default() + "\n"))
    }

    /// Writes a finding's folder, in place of any earlier one.
    pub fn write_finding(&self, folder: &Folder) -> Result<()> {
        let path = self.folder.join(&folder.record.path);
        let record = (RECORD.to_owned(), serde_json::to_string_pretty(&folder.record).unwrap_or_default() + "\n");
        let write = || {
            let scratch = scratch(0o755).tempdir_in(&self.folder)?;
            for (name, text) in folder.files.iter().chain([&record]) {
                let mut file = fs::File::create(scratch.path().join(name))?;
                file.write_all(text.as_bytes())?;
                if name.ends_with(".sh") {
                    file.set_permissions(fs::Permissions::from_mode(0o755))?;
                }
            }
            fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
            if path.exists() { self.exchange(scratch.path(), &path) } else { fs::rename(scratch.path(), &path) }
        };
        write().map_err(Error::io("write", &path))
    }

    fn exchange(&self, new: &Path, old: &Path) -> io::Result<()> {
        let aside = scratch(0o755).tempdir_in(&self.folder)?;
        fs::rename(old, aside.path()).and_then(|()| fs::rename(new, old))
    }

    pub fn remove_finding(&self, path: &str) -> Result<()> {
        let path = self.folder.join(path);
        let remove = || fs::rename(&path, scratch(0o755).tempdir_in(&self.folder)?.path());
        remove().map_err(Error::io("remove", &path))
    }
}
