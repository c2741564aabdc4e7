//! `plumbline report`: merges output folders into one, which also holds the page, the JUnit file and the job summary.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use plumbline_reports::{
    Details, Finding, Priority, Story, Summary, TargetRecord, bug_report, html_page, job_summary, junit_xml, merge,
};

use crate::output::reading::{entries, read_folder, read_summary, records};
use crate::output::store::{self, BACKLOG, DETAILS, FINDINGS, REPORT, SUMMARY, Store, UNCONFIRMED};
use crate::{Error, Result};

pub const PAGE: &str = "index.html";

pub struct Report {
    pub summary: Summary,
    /// Some of the summary's problems are about what could not be read.
    pub unreadable: bool,
}

#[derive(Default)]
struct Reading {
    parts: Vec<(PathBuf, Summary)>,
    problems: Vec<String>,
    unreadable: bool,
}

impl Reading {
    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        self.unreadable |= result.is_err();
        result.map_err(|error| self.problems.push(error.to_string())).ok()
    }

    fn output_folder(&mut self, folder: &Path) {
        let mut summary = self.note(read_summary(&folder.join(SUMMARY))).unwrap_or_default();
        let listed = summary.findings.drain(..).chain(summary.backlog.drain(..));
        let mut listed: BTreeMap<_, _> = listed.map(|each| (each.id.clone(), each)).collect();
        for (shelf, findings) in [(FINDINGS, &mut summary.findings), (BACKLOG, &mut summary.backlog)] {
            for finding in self.note(records(folder, shelf)).into_iter().flatten() {
                let Some(mut finding) = self.note(finding) else { continue };
                // These grow after the folder is written.
                if let Some(later) = listed.remove(&finding.id) {
                    (finding.hits, finding.symptoms) = (later.hits, later.symptoms);
                }
                findings.push(finding);
            }
        }
        let unconfirmed = self.note(records(folder, UNCONFIRMED)).into_iter().flatten();
        summary.unconfirmed = unconfirmed.filter_map(|record| self.note(record)).collect();
        for id in listed.keys() {
            self.note::<()>(Err(Error::Unreadable(format!("{} has lost its finding {id:?}", folder.display()))));
        }
        self.parts.push((folder.to_owned(), summary));
    }

    /// An output folder, or a folder with such folders in it. An earlier report among those is left out.
    fn folder(&mut self, folder: &Path, out: &Path) {
        if folder.join(SUMMARY).exists() || folder.join(FINDINGS).is_dir() {
            return self.output_folder(folder);
        }
        let Some(mut inner) = self.note(entries(folder)) else { return };
        let is_out =
            |path: &Path| path.canonicalize().is_ok_and(|path| out.canonicalize().is_ok_and(|out| out == path));
        inner.retain(|path| path.is_dir() && !path.is_symlink() && !path.join(PAGE).exists() && !is_out(path));
        if inner.is_empty() {
            self.problems.push(format!("{} is unfinished: it has no {SUMMARY}", folder.display()));
        }
        inner.iter().for_each(|inner| self.folder(inner, out));
    }
}

/// Copies a finding's folder, with its merged record.
fn copy_finding(from: &Path, finding: &Finding, targets: &[TargetRecord], store: &Store) -> Result<Story> {
    let mut folder = read_folder(from, finding)?;
    let details = folder.files.iter().find(|(name, _)| name == DETAILS);
    let details: Option<Details> = details.and_then(|(_, text)| serde_json::from_str(text).ok());
    let mut report = folder.files.iter_mut().find(|(name, _)| name == REPORT).map(|(_, text)| text);
    // It was written before the later symptoms had shown.
    if finding.symptoms.len() > 1
        && let (Some(report), Some(details)) = (&mut report, &details)
        && let Some(target) = targets.iter().find(|target| target.name == finding.target)
    {
        **report = bug_report(finding, target, details);
    }
    let story = Story { details: details.unwrap_or_default(), report: report.cloned().unwrap_or_default() };
    store.write_finding(&folder).map(|()| story)
}

/// A folder that cannot be read is named among the problems, and the others are still merged.
pub fn report(folders: &[PathBuf], out: &Path, fail_on: Option<Priority>) -> Result<Report> {
    let mut reading = Reading::default();
    folders.iter().for_each(|folder| reading.folder(folder, out));
    let store = Store::create(Some(out))?;
    let (folders, summaries): (Vec<_>, Vec<_>) = reading.parts.into_iter().unzip();
    for (folder, summary) in folders.iter().zip(&summaries) {
        summary
            .unconfirmed
            .iter()
            .try_for_each(|failure| copy_finding(folder, failure, &summary.targets, &store).map(drop))?;
    }
    let targets: Vec<_> = summaries.iter().map(|summary| summary.targets.clone()).collect();
    let names = folders.iter().map(|folder| folder.display().to_string());
    let merged = merge(names.zip(summaries).collect(), reading.problems);
    let mut stories = BTreeMap::new();
    for finding in merged.summary.findings.iter().chain(&merged.summary.backlog) {
        let source = merged.sources[&finding.id];
        stories.insert(finding.id.clone(), copy_finding(&folders[source], finding, &targets[source], &store)?);
    }
    let mut summary = merged.summary;
    summary.fail_on = fail_on.or(summary.fail_on);
    for (name, text) in [
        (PAGE, html_page(&summary, &stories)?),
        ("junit.xml", junit_xml(&summary, &stories)?),
        ("summary.md", job_summary(&summary)),
    ] {
        store::write_whole(&out.join(name), &text)?;
    }
    store.write_summary(&summary)?;
    Ok(Report { summary, unreadable: reading.unreadable })
}
