//! The bindings that hold StableHLO or MHLO.

use std::path::PathBuf;
use std::sync::Arc;

use plumbline_ir::Module;
use serde_json::json;

use super::verdict;
use crate::python::{Bindings, Launch, OFFLINE, Pool, Reply};
use crate::{Batch, Cancel, Goal, Outcome, TargetError};

/// A file of Python that defines `ir` and `context`.
pub(super) type Context = (&'static str, &'static str);

pub(super) const JAXLIB: Context = ("hlo_context.py", include_str!("../../workers/hlo_context.py"));
pub(super) const OLD_MHLO: Context = ("old_mhlo_context.py", include_str!("../../workers/old_mhlo_context.py"));
const WORKER: (&str, &str) = ("hlo_worker.py", include_str!("../../workers/hlo_worker.py"));

pub(super) fn open(context: Context, python: PathBuf, cancel: &Cancel) -> Bindings {
    let args = vec![context.0.trim_end_matches(".py").to_owned()];
    let pool = Pool::new(Launch { python, files: vec![WORKER, OFFLINE, context], args }, cancel);
    Bindings { pool, spelling: Arc::default(), sentence: verdict::core }
}

/// Verifies each program and, if that is the goal, runs the steps: a name and a textual pipeline each.
pub(super) fn compile(
    bindings: &Bindings,
    batch: &Batch<'_>,
    steps: &[(String, String)],
) -> Result<Vec<Outcome>, TargetError> {
    let case = |program: &&Module| {
        let text = bindings.spell(program)?;
        Ok(match batch.goal {
            Goal::Compile => json!({ "text": text, "passes": steps, "print": "generic" }),
            _ => json!({ "text": text }),
        })
    };
    let done = |text: &str| match batch.goal {
        Goal::Compile => {
            plumbline_ir::parse(text).map_or_else(|error| Outcome::Unreadable(error.message), Outcome::Compiled)
        }
        _ => Outcome::Accepted,
    };
    let replies = bindings.pool.ask_some(batch.programs.iter().map(case).collect(), batch.time())?;
    let outcome = |reply: Reply| reply.outcome(done, verdict::of_bindings);
    Ok(replies.into_iter().map(|reply| reply.map_or_else(Outcome::Lacks, outcome)).collect())
}
