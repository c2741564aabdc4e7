//! `--known`: the causes behind stored cases.
//!
//! Each case is run again on the compiler under test, and its cause is taken from how it fails there. So a reworded
//! message, a moved stack frame or a new way of making ids does not make an old bug new.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use plumbline_generators::CANONICALIZE;
use plumbline_reports::{Finding, Header};
use plumbline_targets::TargetError;
use regex::Regex;

use super::bug::{Bug, Stored};
use super::culprit::Place;
use super::features::Feature;
use super::ordinary::features_of;
use super::{Failing, blame_and_reduce, reduction_time};
use crate::input::files::{self, File};
use crate::input::{Options, Request, Task};
use crate::judge::Judge;
use crate::{Error, Result};

pub(crate) struct KnownCase {
    /// The stored id, which its hits keep; else today's.
    pub id: String,
    /// How it fails today: one for each of its functions that does.
    pub(super) bugs: Vec<Arc<Bug>>,
    /// It gives another wrong value than it did, so a second bug has come on top, or in its place.
    pub(super) has_changed: bool,
    /// What a header's `ops` line says of the bug's variants.
    family: Vec<Regex>,
}

/// How many stored cases there are, and how many of them fail on the target.
#[derive(Clone, Copy, Debug, Default)]
pub struct KnownCounts {
    pub cases: usize,
    pub reproduce: usize,
}

impl KnownCase {
    /// Its own bug, if a reduced failure has the ops of one of that bug's variants.
    pub(super) fn relative_of(&self, reduced: &Failing) -> Option<&Arc<Bug>> {
        let bug = self.bugs.first()?;
        let pass = |failing: &Failing| failing.pass().map(|pass| pass.name.clone());
        let ops = |failing: &Failing| -> BTreeSet<String> {
            failing.case.module.counted_ops().iter().map(|op| op.name().to_owned()).collect()
        };
        if self.family.is_empty() {
            return None;
        }
        let (found, own) = (ops(reduced), ops(&bug.failing));
        let described = |op: &String| own.contains(op) || self.family.iter().any(|pattern| pattern.is_match(op));
        let holds = (reduced.failure.kind, pass(reduced)) == (bug.kind(), pass(&bug.failing))
            && self.family.iter().all(|pattern| found.iter().any(|op| pattern.is_match(op)))
            // The canonicalizer has patterns for every op, so there a further op may well mean another bug.
            && (pass(reduced).as_deref() != Some(CANONICALIZE) || found.iter().all(described));
        holds.then_some(bug)
    }

    /// Whether a reduced failure is one of the variants. Each may have a pattern of its own.
    pub(super) fn has_variant(&self, other: &Bug) -> bool {
        self.relative_of(&other.failing).is_some_and(|bug| {
            let is_apart =
                [bug.place(), other.place()].contains(&&Place::Elsewhere) && bug.place().excludes(other.place());
            !is_apart && bug.goes_wrong_like(other)
        })
    }
}

/// Whether the compiler now gets another number out of a case than when it was stored.
fn has_changed(header: &Header, failing: &Failing) -> bool {
    let (Some(wrong), Some(expect), Some(got)) = (&failing.failure.wrong, &header.expect, &header.got) else {
        return false;
    };
    let [_, expected, actual] = wrong.lines(super::write_up::HEADER_WIDTH);
    // What is said of poison or undefined behaviour is up to the interpreter, and may change with it.
    let words = |text: &str| text.split(|c: char| !c.is_ascii_lowercase()).filter(|word| word.len() > 5).count();
    let are_numbers = words(got) == words(expect) && words(&actual) == words(expect);
    // Only plumbline's own headers are in its own words, and native code may return whatever memory held.
    let is_comparable = header.id.is_some() && header.affects.len() == 1 && !failing.failure.is_native();
    is_comparable && are_numbers && expected == *expect && actual != *got
}

fn patterns(header: &Header, path: &Path) -> Result<Vec<Regex>> {
    let bad = |text: &String| Error::Unreadable(format!("{}: `{text}` under `ops` is no pattern", path.display()));
    header.ops.iter().map(|text| Regex::new(&format!("^(?:{text})$")).map_err(|_| bad(text))).collect()
}

/// How a task fails today, in the way that its header says.
fn failures(judge: Judge<'_>, task: &Task) -> Result<Vec<Failing>> {
    let mut all = Vec::new();
    for (subject, pipeline, judgement) in task.judgements(judge.holding_every_pass())? {
        let stated =
            judgement.failures.into_iter().filter(|failure| task.header.kind.is_none_or(|kind| kind == failure.kind));
        for failing in stated.map(|failure| Failing::new(&subject.module, &pipeline, failure)) {
            // Only a reduced case tells its cause.
            let raw = task.header.kind.is_none()
                || task.header.id.as_ref().is_some_and(|id| id.starts_with(Finding::UNREDUCED));
            all.push(if raw {
                blame_and_reduce(judge, failing, Instant::now() + reduction_time(judge))?
            } else {
                failing
            });
        }
    }
    Ok(all)
}

fn read_case(header: &Header, path: &Path, failures: Vec<Failing>, target: &String) -> Result<Option<KnownCase>> {
    let patterns = patterns(header, path)?;
    let stored = header.id.clone().filter(|id| Finding::is_plain_id(id) && !id.starts_with(Finding::UNREDUCED));
    // A bug that comes back is news, and one that is gone explains nothing. But a bug may also fail only now and then.
    if header.fixed.contains(target) || (failures.is_empty() && !header.affects.contains(target)) {
        return Ok(None);
    }
    let has_changed = stored.is_some() && !failures.is_empty() && failures.iter().all(|it| has_changed(header, it));
    let said = Stored { id: stored.clone(), pattern: header.pattern.clone(), has_needs: header.needs.is_some() };
    let bug = |failing: Failing| {
        let listed = header.needs.as_ref().map(|names| names.iter().filter_map(|name| Feature::named(name)).collect());
        let needs = listed.unwrap_or_else(|| features_of(&failing));
        Arc::new(Bug::new(failing, needs, Some(said.clone())))
    };
    let bugs: Vec<Arc<Bug>> = if has_changed { Vec::new() } else { failures.into_iter().map(bug).collect() };
    // Where the compiler's words tell the cause, they know better than a list of ops.
    let family = if bugs.iter().all(|bug| bug.is_told_by_ops()) { patterns } else { Vec::new() };
    let id = stored.or_else(|| bugs.first().map(|bug| bug.id().to_owned()));
    Ok(id.map(|id| KnownCase { id, bugs, has_changed, family }))
}

/// The cases at `paths` that count as known on the judge's target.
pub(crate) fn load(options: &Options, judge: Judge<'_>, paths: &[PathBuf]) -> Result<(Vec<KnownCase>, KnownCounts)> {
    let (options, target) = (options.for_stored_cases(), &judge.target.info().name);
    let (mut known, mut counts) = (Vec::new(), KnownCounts::default());
    for path in &files::cases_at(paths)? {
        let file = File::read(path)?;
        for piece in file.pieces() {
            let header = file.header(&piece)?.unwrap_or_default();
            let failures = match Task::new(&options, &Request::default(), &file, &piece) {
                Ok(task) => task.map_or(Ok(Vec::new()), |task| failures(judge, &task))?,
                // One corpus may serve many compilers, and each lacks the passes and the syntax of the others.
                Err(Error::Target(TargetError::Usage(_))) => Vec::new(),
                Err(Error::Unreadable(_)) if !header.affects.is_empty() => Vec::new(),
                Err(error) => return Err(error),
            };
            counts.cases += 1;
            counts.reproduce += usize::from(!failures.is_empty());
            known.extend(read_case(&header, path, failures, target)?);
        }
    }
    Ok((known, counts))
}
