//! MLIR's Python bindings, with some dialects in them: a parser, a verifier and a printer.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use plumbline_ir::Module;
use plumbline_ir::versions::Spelling;
use serde_json::{Value, json};

use super::{Pool, Reply};
use crate::{Syntax, TargetError};

pub(crate) const OFFLINE: (&str, &str) = ("offline.py", include_str!("../../workers/offline.py"));
pub(crate) const PROBE_TIME: Duration = Duration::from_secs(60);

pub(crate) struct Bindings {
    pub pool: Pool,
    pub spelling: Arc<Spelling>,
    /// Finds the sentence that says what went wrong, among the wrappers and locations of an exception.
    pub sentence: fn(&str) -> &str,
}

impl Bindings {
    pub fn ask(&self, case: Value) -> Result<Reply, TargetError> {
        self.pool.ask_one(case, PROBE_TIME)
    }

    /// Those of the names that it has an op for.
    pub fn registered<'n>(&self, names: &[&'n str]) -> Result<BTreeSet<&'n str>, TargetError> {
        let cases: Vec<Value> = names.iter().map(|name| json!({ "op": name })).collect();
        let (answers, yes) = (names.iter().zip(self.pool.ask(&cases, PROBE_TIME)?), Reply::Done("True".to_owned()));
        Ok(answers.filter(|(_, reply)| *reply == yes).map(|(&name, _)| name).collect())
    }

    /// The program as this release spells it, or what it lacks.
    pub fn spell(&self, program: &Module) -> Result<String, String> {
        Ok(self.spelling.spell(program)?.to_string())
    }
}

impl Syntax for Bindings {
    fn to_generic(&self, file: &[u8]) -> Result<Result<String, String>, TargetError> {
        // Old bindings take no bytes.
        let case = match str::from_utf8(file) {
            Ok(text) if !file.contains(&0) => json!({ "text": text, "print": "generic" }),
            _ => json!({ "bytes": file, "print": "generic" }),
        };
        Ok(self.ask(case)?.text().map_err(|why| (self.sentence)(&why).to_owned()))
    }

    fn print(&self, program: &Module) -> Result<String, TargetError> {
        let Ok(generic) = self.spell(program) else { return Ok(program.to_string()) };
        let reads_back =
            |text: &str| plumbline_ir::parse(text).is_ok_and(|read| read.to_string() == program.to_string());
        Ok(match self.ask(json!({ "text": generic, "print": "custom" }))? {
            Reply::Done(custom) if reads_back(&custom) => custom,
            _ => generic,
        })
    }
}
