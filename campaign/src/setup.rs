//! The options that all commands with a target share, and how they combine with a case file's header.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use plumbline_ir::Pipeline;
use plumbline_reports::Header;
use plumbline_targets::{Settings, Target};

use crate::judge::Judge;
use crate::{Error, Result};

/// For any thread that parses or interprets: both recurse as deep as their limits allow.
pub const STACK_BYTES: usize = 256 << 20;

const DEFAULT_TARGET: &str = "builtin";

#[derive(Default)]
pub struct Options {
    pub target: Option<String>,
    /// Alternatives. With none, the file's own or the target's usual ones are used.
    pub passes: Vec<Pipeline>,
    pub timeout: Option<Duration>,
    pub settings: Settings,
    /// Probing a compiler takes a while, so each is opened once however many files name it.
    opened: Mutex<BTreeMap<String, Arc<dyn Target>>>,
}

impl Options {
    /// The target that the flag names, else the last that the case affects, else the built-in one.
    pub fn target(&self, header: Option<&Header>) -> Result<Arc<dyn Target>> {
        let name = match (&self.target, header.and_then(|header| header.affects.last())) {
            (Some(name), _) => name,
            (None, Some(name)) if plumbline_targets::is_known_name(name) => name,
            (None, Some(name)) => {
                return Err(Error::Usage(format!(
                    "the case names `{name}`, and a file cannot choose a program to run; pass --target"
                )));
            }
            (None, None) => DEFAULT_TARGET,
        };
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(target) = opened.get(name) {
            return Ok(Arc::clone(target));
        }
        let target: Arc<dyn Target> = plumbline_targets::open(name, &self.settings)?.into();
        self.passes.iter().try_for_each(|pipeline| target.check_pipeline(pipeline))?;
        opened.insert(name.to_owned(), Arc::clone(&target));
        Ok(target)
    }

    /// `named` says that a person chose the passes, so any of them can be blamed for a wrong result.
    pub(crate) fn judge<'t>(&self, target: &'t dyn Target, named: bool) -> Judge<'t> {
        // A whole compiler behind a worker takes far longer over one program than a few passes do.
        let usual = Duration::from_secs(if target.info().fixed_pipeline { 60 } else { 10 });
        Judge {
            target,
            named,
            verifies_only: false,
            timeout: self.timeout.unwrap_or(usual),
            step_limit: plumbline_oracle::DEFAULT_STEPS,
        }
    }
}
