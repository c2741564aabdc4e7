//! Reads an output folder back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use plumbline_reports::{FORMAT, Finding, Summary};

use super::store::{Folder, RECORD};
use crate::{Error, Result};

/// What a folder holds, sorted, without hidden entries.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let entries = entries.map_err(Error::io("read", folder))?.into_iter();
    let shown = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> = shown.map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths)
}

fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).map_err(Error::io("read", path))
}

fn malformed(path: &Path) -> impl Fn(serde_json::Error) -> Error {
    move |error| Error::Unreadable(format!("cannot read {}: {error}", path.display()))
}

pub(crate) fn read_summary(path: &Path) -> Result<Summary> {
    let text = read(path)?;
    let fields: serde_json::Value = serde_json::from_str(&text).map_err(malformed(path))?;
    if let Some(format) = fields["format"].as_u64().filter(|&format| format > FORMAT.into()) {
        let path = path.display();
        return Err(Error::Unreadable(format!("{path} has format {format}; this plumbline reads up to {FORMAT}")));
    }
    serde_json::from_str(&text).map_err(malformed(path))
}

/// The record in a finding's folder. Its id becomes a path, so it has to be the folder's own name.
fn read_record(shelf: &str, folder: &Path) -> Result<Finding> {
    let path = folder.join(RECORD);
    let mut finding: Finding = serde_json::from_str(&read(&path)?).map_err(malformed(&path))?;
    if !Finding::is_plain_id(&finding.id) || !folder.ends_with(&finding.id) {
        return Err(Error::Unreadable(format!("{} has the id of another folder", path.display())));
    }
    finding.path = format!("{shelf}/{}", finding.id);
    Ok(finding)
}

/// The records on one shelf of an output folder, such as `findings`. After a kill, the summary may lack the last of them.
pub(crate) fn records(folder: &Path, shelf: &str) -> Result<Vec<Result<Finding>>> {
    let path = folder.join(shelf);
    let folders = if path.exists() { entries(&path)? } else { Vec::new() };
    Ok(folders.iter().filter(|folder| folder.is_dir()).map(|folder| read_record(shelf, folder)).collect())
}

/// The files of a finding in the output folder `from`, under this record.
pub(crate) fn read_folder(from: &Path, record: &Finding) -> Result<Folder> {
    let mut files = BTreeMap::new();
    for path in entries(&from.join(&record.path))?.iter().filter(|path| path.is_file() && !path.is_symlink()) {
        let bytes = std::fs::read(path).map_err(Error::io("read", path))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        files.insert(name, String::from_utf8_lossy(&bytes).into_owned());
    }
    files.remove(RECORD);
    Ok(Folder { record: record.clone(), files: Vec::from_iter(files) })
}
