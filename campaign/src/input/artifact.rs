//! Tells which fuzz target one of libFuzzer's files came from.

use std::path::Path;

use crate::{Error, Result};

/// The fuzz targets whose bytes stand for a case. Those of `parse` are text.
pub(crate) const DECODED: [&str; 3] = ["verify", "lower", "relayout"];
pub(crate) const PARSE: &str = "parse";

/// The one that is named, else that of the file's `artifacts/NAME` or `corpus/NAME` folder.
pub(crate) fn fuzz_target(path: &Path, named: Option<&str>) -> Result<Option<&'static str>> {
    let known = |name: &str| DECODED.into_iter().chain([PARSE]).find(|known| *known == name);
    if let Some(name) = named {
        let choices = DECODED.join(", ");
        let unknown = || Error::Usage(format!("there is no fuzz target `{name}`; there are {PARSE}, {choices}"));
        return known(name).map(Some).ok_or_else(unknown);
    }
    let path = std::path::absolute(path).map_err(Error::io("find", path))?;
    let mut folders = path.ancestors().skip(1).filter_map(|folder| folder.file_name()?.to_str());
    match (folders.next(), folders.next(), path.extension()) {
        (Some(name), Some("artifacts" | "corpus"), None) => Ok(known(name)),
        _ => Ok(None),
    }
}
