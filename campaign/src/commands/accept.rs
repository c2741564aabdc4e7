//! `plumbline accept`: copies findings into a corpus folder, as one case file each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use plumbline_reports::{Finding, Header};

use crate::input::files::{self, File};
use crate::output::reading::records;
use crate::output::store::{CASE, FINDINGS, SUMMARY, write_whole};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Added,
    /// The corpus had the cause, but not for this target.
    Widened,
    Nothing,
}

struct Case {
    path: PathBuf,
    text: String,
    header: Header,
}

fn read_case(path: PathBuf) -> Result<Case> {
    let file = File::read(&path)?;
    let header = file.pieces().first().map(|piece| file.header(piece)).transpose()?.flatten().unwrap_or_default();
    Ok(Case { path, text: file.source.text().to_owned(), header })
}

/// Of an output folder, only the new findings: the corpus has the others, perhaps under no id.
fn cases_of(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.join(SUMMARY).exists() {
        return files::cases_at(&[path.to_owned()]);
    }
    let findings = records(path, FINDINGS)?.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(findings.iter().filter(|finding| finding.is_new()).map(|finding| path.join(&finding.path).join(CASE)).collect())
}

impl Case {
    fn id(&self) -> Result<String> {
        self.header.id.clone().filter(|id| Finding::is_plain_id(id)).ok_or_else(|| {
            Error::Usage(format!(
                "{} is no finding: its header has no `id`; `plumbline reduce` writes one",
                self.path.display()
            ))
        })
    }

    /// Adds the targets that `other` affects. The file may have been edited by hand, so the rest of it stays.
    fn widen(&mut self, other: &Case) -> Result<Change> {
        if let Some(target) = other.header.affects.iter().find(|target| self.header.fixed.contains(target)) {
            let (path, other) = (self.path.display(), other.path.display());
            return Err(Error::Usage(format!(
                "{path} says that {target} has the fix, yet {other} fails on it; edit or remove the former"
            )));
        }
        let more: Vec<_> =
            other.header.affects.iter().filter(|target| !self.header.affects.contains(target)).cloned().collect();
        let is_key = |line: &str, key| line.trim_start_matches(['/', ' ', '\t']).starts_with(key);
        let mut lines: Vec<&str> = self.text.lines().collect();
        let after = lines.iter().position(|line| is_key(line, "affects:"));
        let after = after.or_else(|| lines.iter().position(|line| is_key(line, "id:")));
        let (Some(after), false) = (after, more.is_empty()) else { return Ok(Change::Nothing) };
        let line = format!(
            "{}{} {}",
            lines[after],
            if is_key(lines[after], "id:") { "\n// affects:" } else { "" },
            more.join(" ")
        );
        lines[after] = &line;
        self.text = lines.join("\n") + "\n";
        self.header.affects.extend(more);
        write_whole(&self.path, &self.text).map(|()| Change::Widened)
    }
}

/// `paths` are findings, their case files, or output folders. `tell` gets each case's place in the corpus.
pub fn accept(paths: &[PathBuf], corpus: &Path, mut tell: impl FnMut(&Path, Change)) -> Result<()> {
    let mut cases = Vec::new();
    for path in paths {
        for case in cases_of(path)?.into_iter().map(read_case) {
            cases.push(case.and_then(|case| Ok((case.id()?, case)))?);
        }
    }
    std::fs::create_dir_all(corpus).map_err(Error::io("create", corpus))?;
    // Files get renamed, so it is the id in the header that counts.
    let mut present = BTreeMap::new();
    for case in files::cases_at(&[corpus.to_owned()])?.into_iter().map(read_case) {
        let case = case?;
        present.extend(case.header.id.clone().map(|id| (id, case)));
    }
    for (id, mut case) in cases {
        if let Some(earlier) = present.get_mut(&id) {
            let change = earlier.widen(&case)?;
            tell(&earlier.path, change);
            continue;
        }
        case.path = corpus.join(format!("{id}.mlir"));
        if case.path.exists() {
            return Err(Error::Usage(format!("{} holds another case", case.path.display())));
        }
        write_whole(&case.path, &case.text)?;
        tell(&case.path, Change::Added);
        present.insert(id, case);
    }
    Ok(())
}
