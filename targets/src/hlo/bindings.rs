//! MLIR's Python bindings, with StableHLO or MHLO in them: a parser, a verifier and a printer.

use std::path::PathBuf;
use std::time::Duration;

use plumbline_ir::Module;
use plumbline_ir::versions::Spelling;
use serde_json::{Value, json};

use super::release::Release;
use super::verdict;
use crate::python::{Launch, Pool, Reply};
use crate::{Batch, Cancel, Goal, Outcome, TargetError};

pub(super) const OFFLINE: (&str, &str) = ("offline.py", include_str!("../../workers/offline.py"));
const WORKER: (&str, &str) = ("hlo_worker.py", include_str!("../../workers/hlo_worker.py"));
const JAXLIB: (&str, &str) = ("hlo_context.py", include_str!("../../workers/hlo_context.py"));
const OLD_MHLO: (&str, &str) = ("old_mhlo_context.py", include_str!("../../workers/old_mhlo_context.py"));
pub(super) const PROBE_TIME: Duration = Duration::from_secs(60);

pub(super) struct Bindings {
    pub pool: Pool,
    /// The Python that defines `ir` and `context`.
    pub context: &'static str,
}

impl Bindings {
    pub fn new(release: &Release, python: PathBuf, cancel: &Cancel) -> Bindings {
        let context = if release.date().is_some() { OLD_MHLO } else { JAXLIB };
        let args = vec![context.0.trim_end_matches(".py").to_owned()];
        Bindings {
            pool: Pool::new(Launch { python, files: vec![WORKER, OFFLINE, context], args }, cancel),
            context: context.1,
        }
    }

    pub fn ask(&self, case: Value) -> Result<Reply, TargetError> {
        self.pool.ask_one(case, PROBE_TIME)
    }

    /// Verifies each program and, if that is the goal, runs the steps: a name and a textual pipeline each.
    pub fn compile(
        &self,
        batch: &Batch<'_>,
        spelling: &Spelling,
        steps: &[(String, String)],
    ) -> Result<Vec<Outcome>, TargetError> {
        let case = |program: &Module| match batch.goal {
            Goal::Compile => json!({ "text": program.to_string(), "passes": steps, "print": "generic" }),
            _ => json!({ "text": program.to_string() }),
        };
        let (mut cases, mut lacking) = (Vec::new(), Vec::new());
        for program in batch.programs {
            lacking.push(spelling.spell(program).map(|spelled| cases.push(case(&spelled))).err());
        }
        let mut replies = self.pool.ask(&cases, batch.time())?.into_iter();
        let outcome = |lacking: Option<String>| match lacking {
            Some(what) => Some(Outcome::Lacks(what)),
            None => Some(match replies.next()? {
                Reply::Done(text) if batch.goal == Goal::Compile => match plumbline_ir::parse(&text) {
                    Ok(module) => Outcome::Compiled(module),
                    Err(error) => Outcome::Unreadable(error.message),
                },
                Reply::Done(_) => Outcome::Accepted,
                Reply::Failed(failure) => verdict::of_bindings(&failure),
                Reply::Crash { signature, log } => Outcome::Crash { signature, log },
                Reply::Hang(limit) => Outcome::Hang(limit),
                Reply::NotRun => Outcome::NotRun,
            }),
        };
        Ok(lacking.into_iter().filter_map(outcome).collect())
    }

    pub fn to_generic(&self, file: &[u8]) -> Result<Result<String, String>, TargetError> {
        // Old bindings take no bytes.
        let case = match str::from_utf8(file) {
            Ok(text) if !file.contains(&0) => json!({ "text": text, "print": "generic" }),
            _ => json!({ "bytes": file, "print": "generic" }),
        };
        Ok(match self.ask(case)? {
            Reply::Done(text) => Ok(text),
            Reply::Failed(failure) => Err(verdict::core(&failure.message).to_owned()),
            Reply::Crash { signature: why, .. } | Reply::Hang(why) => Err(format!("it died while reading it: {why}")),
            Reply::NotRun => Err("there was no time to read it".to_owned()),
        })
    }

    /// In custom syntax, if that reads back as the same program.
    pub fn print(&self, program: &Module, spelling: &Spelling) -> Result<String, TargetError> {
        let Ok(spelled) = spelling.spell(program) else { return Ok(program.to_string()) };
        let generic = spelled.to_string();
        let reads_back =
            |text: &str| plumbline_ir::parse(text).is_ok_and(|read| read.to_string() == program.to_string());
        Ok(match self.ask(json!({ "text": generic, "print": "custom" }))? {
            Reply::Done(custom) if reads_back(&custom) => custom,
            _ => generic,
        })
    }
}
