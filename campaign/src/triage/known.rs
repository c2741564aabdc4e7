//! `--known`: the causes behind stored cases.
//!
//! Each case is run again on the compiler under test, and its cause is taken from how it fails there. So a reworded
//! message, a moved stack frame or a new way of making ids does not make an old bug new.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use plumbline_generators::CANONICALIZE;
use plumbline_reports::{Finding, Header};
use plumbline_targets::TargetError;
use regex::Regex;

use super::{Cause, Failing, blame_and_reduce, reduction_time};
use crate::input::files::{self, File};
use crate::input::{Options, Request, Task};
use crate::judge::Judge;
use crate::{Error, Result};

pub(crate) struct KnownCase {
    /// The stored id, which its hits keep; else today's.
    pub id: String,
    /// How it fails today, if it does.
    pub failing: Option<Failing>,
    /// One for each of its functions that fails.
    pub causes: Vec<Cause>,
    family: Option<Family>,
}

/// The variants of a bug that a header's `ops` line describes.
struct Family {
    like: Failing,
    patterns: Vec<Regex>,
}

/// How many stored cases there are, and how many of them fail on the target.
#[derive(Clone, Copy, Debug, Default)]
pub struct KnownCounts {
    pub cases: usize,
    pub reproduce: usize,
}

impl Family {
    fn holds(&self, reduced: &Failing) -> bool {
        let pass = |failing: &Failing| failing.pass().map(|pass| pass.name.clone());
        let ops = |failing: &Failing| -> BTreeSet<String> {
            failing.case.module.counted_ops().iter().map(|op| op.name().to_owned()).collect()
        };
        let (found, own) = (ops(reduced), ops(&self.like));
        let described = |op: &String| own.contains(op) || self.patterns.iter().any(|pattern| pattern.is_match(op));
        (reduced.failure.kind, pass(reduced)) == (self.like.failure.kind, pass(&self.like))
            && self.patterns.iter().all(|pattern| found.iter().any(|op| pattern.is_match(op)))
            // The canonicalizer has patterns for every op, so there a further op may well mean another bug.
            && (pass(reduced).as_deref() != Some(CANONICALIZE) || found.iter().all(described))
    }
}

impl KnownCase {
    /// Whether a reduced failure is this case's bug.
    pub fn explains(&self, cause: &Cause, reduced: &Failing) -> bool {
        self.causes.iter().any(|own| own.id == cause.id) || self.family.as_ref().is_some_and(|own| own.holds(reduced))
    }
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
    let causes: Vec<Cause> = failures.iter().map(Cause::of).collect();
    let failing = failures.into_iter().next();
    // Where the compiler's words tell the cause, they know better than a list of ops.
    let by_ops = !patterns.is_empty() && causes.iter().all(|cause| cause.narrow.is_a_guess());
    let family = if by_ops { failing.clone().map(|like| Family { like, patterns }) } else { None };
    let id = stored.or_else(|| causes.first().map(|cause| cause.id.clone()));
    Ok(id.map(|id| KnownCase { id, failing, causes, family }))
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
