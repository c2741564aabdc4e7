//! `plumbline reduce`: reduces a user's file, by plumbline's own oracles or by their script.

use std::path::Path;
use std::time::{Duration, Instant};

use plumbline_ir::{Attr, Module, ValueId};
use plumbline_reducer::{Case, Predicate};
use plumbline_targets::{Cancel, TargetError};
use rustc_hash::FxHashMap;

use crate::input::files::File;
use crate::input::{Options, Request, Task};
use crate::triage::reduce::observe;
use crate::triage::{Cause, Failing, blame_and_reduce, write_up};
use crate::{Error, Result};

const LONGEST: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug)]
pub struct Reduced {
    pub text: String,
    /// The op counts before and after.
    pub sizes: (usize, usize),
}

/// The first failure in the file, as a case file. `None` if nothing in it fails.
pub fn by_oracles(options: &Options, request: &Request, path: &Path) -> Result<Option<Reduced>> {
    for task in Task::all(options, request, path)? {
        let judge = task.judge(options);
        for (subject, pipeline, judgement) in task.judgements(judge)? {
            let Some(failure) = judgement.failures.into_iter().next() else { continue };
            let reduced =
                blame_and_reduce(judge, Failing::new(&subject.module, &pipeline, failure), Instant::now() + LONGEST)?;
            let header = write_up::header(&Cause::of(&reduced).id, &reduced, task.target.info());
            let text = format!("{header}{}", task.target.print(&reduced.case.module)?);
            return Ok(Some(Reduced {
                text,
                sizes: (subject.module.counted_ops().len(), reduced.case.module.counted_ops().len()),
            }));
        }
    }
    Ok(None)
}

struct Script<'a> {
    path: &'a Path,
    interesting: i32,
    timeout: Duration,
    cancel: &'a Cancel,
    print: &'a dyn Fn(&Module) -> Option<String>,
    scratch: &'a Path,
    error: Option<Error>,
}

impl Script<'_> {
    fn accepts(&self, module: &Module) -> Result<bool> {
        let Some(text) = (self.print)(module) else { return Ok(false) };
        std::fs::write(self.scratch, text).map_err(Error::io("write", self.scratch))?;
        Ok(plumbline_targets::run_script(self.path, self.scratch, self.timeout, self.cancel)? == Some(self.interesting))
    }
}

impl Predicate for Script<'_> {
    fn first_failing(&mut self, candidates: &[Case]) -> Option<usize> {
        let verdicts = candidates.iter().map(|case| self.accepts(&case.module)).enumerate();
        let (position, verdict) = verdicts.into_iter().find(|(_, verdict)| !matches!(verdict, Ok(false)))?;
        verdict.map_err(|error| self.error = Some(error)).ok().map(|_| position)
    }

    fn observe(&mut self, case: &Case) -> FxHashMap<ValueId, Attr> {
        observe(case, 1_000_000)
    }

    fn exhausted(&self) -> bool {
        self.error.is_some()
    }
}

/// The first piece on which `script` exits with `interesting`. An interruption gives the best so far.
pub fn by_script(options: &Options, path: &Path, script: &Path, interesting: i32) -> Result<Option<Reduced>> {
    let (file, target) = (File::read(path)?, options.target(None)?);
    let spelling = target.spelling(plumbline_ir::Dialect::ALL)?;
    // The script may run a compiler that has ops which the target lacks.
    let print = |module: &Module| Some(spelling.spell(module).as_deref().unwrap_or(module).to_string());
    let folder = tempfile::tempdir().map_err(Error::io("create", &std::env::temp_dir()))?;
    let (timeout, cancel) = (options.timeout.unwrap_or(Duration::from_secs(60)), &options.settings.cancel);
    let mut script = Script {
        path: script,
        interesting,
        timeout,
        cancel,
        print: &print,
        scratch: &folder.path().join("case.mlir"),
        error: None,
    };
    for piece in file.pieces() {
        let module = file.parse(&piece, Some(&*target))?;
        if script.accepts(&module)? {
            let before = module.counted_ops().len();
            let reduced = plumbline_reducer::reduce(Case { module, ..Case::default() }, &mut script).module;
            return match script.error {
                None | Some(Error::Target(TargetError::Cancelled)) => {
                    Ok(print(&reduced).map(|text| Reduced { text, sizes: (before, reduced.counted_ops().len()) }))
                }
                Some(error) => Err(error),
            };
        }
    }
    Ok(None)
}
