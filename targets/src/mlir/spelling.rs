//! Finds out which ops a tool has, and which rows of the version tables apply to it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, PoisonError};

use plumbline_ir::versions::{Change, Difference, Spelling, When, differences};
use plumbline_ir::{Dialect, Pipeline};

use super::batch::Job;
use super::tool::{Answer, PROBE_TIME};
use super::{Mlir, lacks};
use crate::TargetError;

/// What has been asked so far.
#[derive(Default)]
pub(super) struct Probed {
    /// Each dialect, and whether all its ops were looked for.
    dialects: BTreeMap<Dialect, bool>,
    has_op: BTreeMap<&'static str, bool>,
    /// What it printed for each probe program. Empty if it failed.
    printed: BTreeMap<&'static str, String>,
    spelling: Arc<Spelling>,
}

impl Mlir {
    /// A spelling that is right for these dialects. Compiling needs no list of the missing ops, since the tool names
    /// them itself, so `every_op` is for those who ask in advance.
    pub(super) fn probe_spelling(&self, dialects: &[Dialect], every_op: bool) -> Result<Arc<Spelling>, TargetError> {
        let mut probed = self.probed.lock().unwrap_or_else(PoisonError::into_inner);
        // Respelling an op of any dialect may add ops of `arith`.
        let wanted = dialects.iter().map(|&dialect| (dialect, every_op)).chain([(Dialect::Arith, false)]);
        let new: Vec<_> = wanted.filter(|(dialect, every_op)| probed.dialects.get(dialect) < Some(every_op)).collect();
        if new.is_empty() {
            return Ok(Arc::clone(&probed.spelling));
        }
        let (mut names, mut programs) = (BTreeSet::new(), BTreeSet::new());
        for &(dialect, every_op) in &new {
            names.extend(dialect.ops().into_iter().filter(|_| every_op).map(|op| op.name()));
            for row in differences().iter().filter(|row| row.ops.iter().any(|op| op.dialect() == dialect)) {
                match row.when {
                    When::OpMissing => names.extend(row.ops.iter().map(|op| op.name())),
                    When::ProbeFails { program, .. } => _ = programs.insert(program),
                    When::Before(_) => {}
                }
                if let Change::Renamed(then) = row.change {
                    names.insert(then);
                }
            }
        }
        names.retain(|name| !probed.has_op.contains_key(name));
        programs.retain(|program| !probed.printed.contains_key(program));

        let uses: Vec<String> = names.iter().map(|name| format!("\"{name}\"() : () -> ()")).collect();
        let texts: Vec<&str> = uses.iter().map(String::as_str).chain(programs.iter().copied()).collect();
        let mut tool = self.tool.clone();
        tool.args.retain(|arg| !arg.contains("allow-unregistered-dialect"));
        let (pipeline, timeout) = (&Pipeline::default(), PROBE_TIME);
        let mut answers =
            Job { tool: &tool, pipeline, flags: &[], timeout, group_timeout: timeout }.run(&texts, 1)?.into_iter();
        for (name, answer) in names.into_iter().zip(&mut answers) {
            probed.has_op.insert(name, !matches!(answer, Answer::Failed(Some(message)) if lacks(&message)));
        }
        for (program, answer) in programs.into_iter().zip(answers) {
            probed.printed.insert(program, if let Answer::Printed(text) = answer { text } else { String::new() });
        }
        for (dialect, every_op) in new {
            *probed.dialects.entry(dialect).or_default() |= every_op;
        }
        probed.spelling = Arc::new(probed.spelling(self.major));
        Ok(Arc::clone(&probed.spelling))
    }
}

impl Probed {
    fn lacks(&self, name: &str) -> bool {
        self.has_op.get(name) == Some(&false)
    }

    fn applies(&self, row: &Difference, major: u32) -> bool {
        let differs = match row.when {
            When::OpMissing => row.ops.iter().all(|op| self.lacks(op.name())),
            When::ProbeFails { program, expect } => self.printed.get(program).is_some_and(|out| !out.contains(expect)),
            When::Before(version) => major < version,
        };
        differs && !matches!(row.change, Change::Renamed(then) if self.lacks(then))
    }

    fn spelling(&self, major: u32) -> Spelling {
        let rows: Vec<&Difference> = differences().iter().filter(|row| self.applies(row, major)).collect();
        let stands_in = |row: &&&Difference| match row.change {
            Change::Renamed(_) => true,
            Change::Respelled { .. } => matches!(row.when, When::OpMissing),
            _ => false,
        };
        let replaced: BTreeSet<_> = rows.iter().filter(stands_in).flat_map(|row| &row.ops).collect();
        let ops = self.dialects.keys().flat_map(|dialect| dialect.ops());
        Spelling::new(rows, ops.filter(|op| self.lacks(op.name()) && !replaced.contains(op)))
    }
}
