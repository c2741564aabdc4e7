//! `plumbline check`: all the oracles, on the user's own files and test suites.

mod account;
mod describe;
mod file;
mod intent;
mod stand_ins;
mod verdicts;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};

use plumbline_reports::{Functions, Summary};
use plumbline_targets::TargetError;

use self::account::Standings;
use self::intent::Intent;
use super::Results;
use crate::input::files;
use crate::input::run_lines::Objections;
use crate::input::{Options, Request};
use crate::judge::Preserving;
use crate::output::Ledger;
use crate::search::{STACK_BYTES, check_address_space, impatient};
use crate::triage::{Findings, known};
use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// Files, and folders of them.
    pub paths: Vec<PathBuf>,
    /// What a compiler made of the one file in `paths`.
    pub against: Option<PathBuf>,
    pub request: Request,
    /// Folders and files of cases whose bugs are not to be reported as new.
    pub known: Vec<PathBuf>,
    pub jobs: usize,
    /// Without it, a folder is made only if there is a finding to put in it.
    pub out: Option<PathBuf>,
}

/// How one program fared under one pipeline, or how one file of a folder did.
#[derive(Clone, Debug)]
pub struct Checked {
    pub place: String,
    /// Lines for the user.
    pub lines: Vec<String>,
}

pub enum Event {
    /// These come in the order of the files, whichever job was first.
    Checked(Checked),
    Progress {
        files: usize,
        of: usize,
    },
}

/// What all the jobs share.
struct Checker<'a> {
    options: &'a Options,
    plan: &'a Plan,
    /// There are so many files that each test gets less effort.
    is_suite: bool,
    findings: Findings,
    objections: Objections,
    standings: Mutex<Standings>,
    intent: Mutex<Intent>,
    errors: Mutex<Vec<(usize, Error)>>,
}

/// One file in a job's hands.
struct Turn<'a> {
    number: usize,
    path: &'a Path,
    /// The user named a folder above it, and not the file itself.
    is_found: bool,
    /// `None` says that the file is done.
    told: Sender<(usize, Option<Checked>)>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Turn<'_> {
    fn tell(&self, place: &str, lines: Vec<String>) {
        _ = self.told.send((self.number, Some(Checked { place: place.to_owned(), lines })));
    }

    /// What is said only of a file that the user named.
    fn mention(&self, place: &str, lines: Vec<String>) {
        if !self.is_found {
            self.tell(place, lines);
        }
    }
}

impl Checker<'_> {
    fn job(&self, paths: &[(PathBuf, bool)], next: &AtomicUsize, told: &Sender<(usize, Option<Checked>)>) {
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let Some((path, is_found)) = paths.get(number) else { return };
            let turn = Turn { number, path, is_found: *is_found, told: told.clone() };
            let interrupted = self.options.settings.cancel.is_cancelled();
            match if interrupted { Err(TargetError::Cancelled.into()) } else { self.file(&turn) } {
                Ok(()) if turn.is_found => {
                    let counted = lock(&self.standings).of_file(number);
                    turn.tell(&path.display().to_string(), vec![counted.to_string()]);
                }
                checked => lock(&self.errors).extend(checked.err().map(|error| (number, error))),
            }
            _ = told.send((number, None));
        }
    }

    fn all(&self, paths: &[(PathBuf, bool)], jobs: usize, tell: &mut dyn FnMut(Event)) {
        let (next, (told, heard)) = (AtomicUsize::new(0), mpsc::channel());
        std::thread::scope(|scope| {
            for _ in 0..jobs {
                let (next, told) = (&next, told.clone());
                let job = std::thread::Builder::new().stack_size(STACK_BYTES);
                if let Err(source) = job.spawn_scoped(scope, move || self.job(paths, next, &told)) {
                    lock(&self.errors).push((0, Error::Io { doing: "start a job".to_owned(), source }));
                }
            }
            drop(told);
            let (mut waiting, mut shown, mut files) = (vec![VecDeque::new(); paths.len()], 0, 0);
            for (number, checked) in heard {
                files += usize::from(checked.is_none());
                waiting[number].push_back(checked);
                while let Some(checked) = waiting.get_mut(shown).and_then(VecDeque::pop_front) {
                    shown += usize::from(checked.is_none());
                    checked.into_iter().for_each(|checked| tell(Event::Checked(checked)));
                }
                tell(Event::Progress { files, of: paths.len() });
            }
        });
    }
}

/// Each file, and whether it was found in a folder.
fn files_of(plan: &Plan) -> Result<Vec<(PathBuf, bool)>> {
    let mut paths = Vec::new();
    for path in &plan.paths {
        let found = files::cases_at(std::slice::from_ref(path))?;
        if found.is_empty() {
            return Err(Error::Usage(format!("there is no .mlir file below {}", path.display())));
        }
        paths.extend(found.into_iter().map(|file| (file, path.is_dir())));
    }
    if plan.against.is_some() && !matches!(paths.as_slice(), [(_, false)]) {
        return Err(Error::Usage("--against compares one file with another".to_owned()));
    }
    Ok(paths)
}

pub fn check(options: &Options, plan: &Plan, mut tell: impl FnMut(Event)) -> Result<Results> {
    let paths = files_of(plan)?;
    let jobs = plan.jobs.clamp(1, paths.len().max(1));
    if jobs > 1 {
        check_address_space(jobs)?;
    }
    let mut known_cases = Vec::new();
    if !plan.known.is_empty() {
        let target = options.target(None)?;
        known_cases = known::load(options, impatient(options.judge(&*target, Preserving::All)), &plan.known)?.0;
    }
    let mut summary = Summary::default();
    summary.functions = Some(Functions::default());
    summary.fail_on = options.fail_on;
    let checker = Checker {
        options,
        plan,
        is_suite: paths.len() > 1,
        findings: Findings::new(Ledger::with_folder_on_demand(summary, plan.out.as_deref())?, known_cases, None),
        objections: Objections::default(),
        standings: Mutex::default(),
        intent: Mutex::default(),
        errors: Mutex::default(),
    };
    checker.all(&paths, jobs, &mut tell);
    checker.settle_doubts(&mut |checked| tell(Event::Checked(checked)));
    checker.findings.ledger.update(|summary| lock(&checker.standings).write(summary));
    let mut errors = std::mem::take(&mut *lock(&checker.errors));
    errors.sort_by_key(|(file, _)| *file);
    Results::of(&checker.findings.ledger, errors.into_iter().map(|(_, error)| error).collect())
}
