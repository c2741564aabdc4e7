//! Finds out which ops a tool has, and which rows of the version tables apply to it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock, PoisonError};

use plumbline_ir::versions::{Change, Difference, Spelling, When, differences};
use plumbline_ir::{Dialect, Module, OpKind, Pipeline};
use rustc_hash::FxHashSet;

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
                    When::Before(_) | When::Since(_) | When::Mhlo(_) => {}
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
            Job { tool: &tool, pipeline, flags: &[], timeout, group_timeout: timeout, deadline: None, trace: None }
                .run(&texts, 1)?
                .into_iter();
        for (name, answer) in names.into_iter().zip(&mut answers) {
            probed.has_op.insert(name, !matches!(answer, Answer::Failed(Some(message)) if lacks(&message)));
        }
        for (program, answer) in programs.into_iter().zip(answers) {
            probed.printed.insert(program, if let Answer::Printed(text) = answer { text } else { String::new() });
        }
        for (dialect, every_op) in new {
            *probed.dialects.entry(dialect).or_default() |= every_op;
        }
        let ops = probed.dialects.keys().flat_map(|dialect| dialect.ops());
        let lacks = |name: &str| probed.has_op.get(name) == Some(&false);
        probed.spelling = Arc::new(spelling_from(ops, &lacks, &probed.printed, &|version| self.major < version));
        Ok(Arc::clone(&probed.spelling))
    }

    /// Finishes reading generic form that the tool printed, where the same text means something else today.
    pub(super) fn decode(&self, module: &mut Module) -> Result<(), TargetError> {
        static REENCODED: LazyLock<FxHashSet<OpKind>> = LazyLock::new(|| {
            let rows = differences().iter().filter(|row| matches!(row.change, Change::Reencoded { .. }));
            rows.flat_map(|row| row.ops.iter().copied()).collect()
        });
        let mut dialects = Vec::new();
        module.walk(&mut |op| dialects.extend(op.kind().filter(|op| REENCODED.contains(op)).map(OpKind::dialect)));
        if !dialects.is_empty() {
            self.probe_spelling(&dialects, false)?.read(module);
        }
        Ok(())
    }
}

/// From what probes found: which names a compiler `lacks`, what it `printed` for each probe program, and whether it is
/// from `before` a version. Rows that were not probed do not apply.
pub(crate) fn spelling_from(
    ops: impl Iterator<Item = OpKind>,
    lacks: &dyn Fn(&str) -> bool,
    printed: &BTreeMap<&'static str, String>,
    before: &dyn Fn(u32) -> bool,
) -> Spelling {
    let applies = |row: &&Difference| {
        let differs = match row.when {
            When::OpMissing => row.ops.iter().all(|op| lacks(op.name())),
            When::ProbeFails { program, expect } => printed.get(program).is_some_and(|out| !out.contains(expect)),
            When::Before(version) => before(version),
            When::Since(version) => !before(version),
            When::Mhlo(_) => false,
        };
        differs && !matches!(row.change, Change::Renamed(then) if lacks(then))
    };
    let rows: Vec<&Difference> = differences().iter().filter(applies).collect();
    let stands_in = |row: &&&Difference| match row.change {
        Change::Renamed(_) => true,
        Change::Respelled { .. } => matches!(row.when, When::OpMissing),
        _ => false,
    };
    let replaced: BTreeSet<_> = rows.iter().filter(stands_in).flat_map(|row| &row.ops).collect();
    Spelling::new(rows, ops.filter(|op| lacks(op.name()) && !replaced.contains(op)))
}
