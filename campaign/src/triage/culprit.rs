//! Finds the rewrite pattern or the folder that is to blame, within the blamed pass.

use std::collections::BTreeSet;

use plumbline_ir::{Module, Op, Pipeline};
use plumbline_reports::{Kind, Rewrite};
use plumbline_targets::crash::{Crash, Frame, Reason};
use plumbline_targets::{
    Batch, Capabilities, Goal, Info, Limit, Outcome, Reproducer, Rewrites, Target, TargetError, Trace, Work,
};

use super::confirm::judge_again;
use super::{Failing, telling_ops};
use crate::Result;
use crate::judge::{Failure, Judge};

/// Where in a pass the bug is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Place {
    /// The name is empty for a pattern that is a plain function.
    Pattern {
        name: String,
        op: String,
    },
    Fold {
        op: String,
    },
    /// It shows with no pattern and no folder at work.
    Elsewhere,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Culprit {
    pub place: Place,
    /// The limits under which the passes stop just before the rewrite, and just after it.
    around: Option<[Limit; 2]>,
}

impl Place {
    /// As a finding's `pattern` has it.
    pub fn name(&self) -> Option<String> {
        match self {
            Place::Pattern { name, op } if name.is_empty() => Some(format!("pattern on {op}")),
            Place::Pattern { name, .. } => Some(name.clone()),
            Place::Fold { op } => Some(format!("fold of {op}")),
            Place::Elsewhere | Place::Unknown => None,
        }
    }

    pub fn op(&self) -> Option<&str> {
        match self {
            Place::Pattern { op, .. } | Place::Fold { op } => Some(op),
            Place::Elsewhere | Place::Unknown => None,
        }
    }

    /// Whether the two are known to be different places.
    pub fn excludes(&self, other: &Place) -> bool {
        ![self, other].contains(&&Place::Unknown) && self.name() != other.name()
    }
}

/// A target whose runs of one pipeline are cut short. Lowerings still run whole.
struct Limited<'t> {
    target: &'t dyn Target,
    rewrites: &'t dyn Rewrites,
    pipeline: &'t Pipeline,
    limit: Limit,
}

impl Target for Limited<'_> {
    fn info(&self) -> &Info {
        self.target.info()
    }

    fn compile(&self, batch: &Batch<'_>) -> std::result::Result<Vec<Outcome>, TargetError> {
        if batch.pipeline != self.pipeline {
            return self.target.compile(batch);
        }
        let alone = |programs| self.rewrites.compile_up_to(&Batch { programs, ..*batch }, self.limit);
        batch.programs.chunks(1).map(alone).collect()
    }

    fn reproducer(&self, program: &Module, pipeline: &Pipeline) -> std::result::Result<Reproducer, TargetError> {
        self.target.reproducer(program, pipeline)
    }

    fn capabilities(&self) -> Capabilities<'_> {
        self.target.capabilities()
    }
}

/// What stays of a crash when the compiler watches its patterns, which puts other frames below them.
fn top_of(crash: Option<&Crash>) -> Option<(&Reason, Option<&Frame>)> {
    crash.map(|crash| (&crash.reason, crash.frames.first()))
}

/// Whether the failure shows under a limit. `None` if that cannot be told, as when a conversion is left half done.
fn shows(judge: Judge<'_>, Failing { case, failure }: &Failing, limit: Limit) -> Result<Option<bool>> {
    let Some(rewrites) = judge.target.capabilities().rewrites else { return Ok(None) };
    if failure.kind == Kind::WrongResult {
        let limited = Limited { target: judge.target, rewrites, pipeline: &case.pipeline, limit };
        let judgement = judge_again(judge.of(&limited), std::slice::from_ref(case), failure)?.pop().unwrap_or_default();
        let fails = judgement.failures.iter().any(|other| failure.is_like(other));
        let is_clean = judgement.failures.is_empty() && judgement.skip.is_none();
        return Ok((fails || is_clean).then_some(fails));
    }
    let fails = match rewrites.compile_up_to(&judge.batch(&[&case.module], &case.pipeline, Goal::Compile), limit)? {
        Outcome::Compiled(_) => return Ok(Some(false)),
        Outcome::Refused(diagnostic) => failure.is_like(&Failure::reported(Kind::InvalidOutput, diagnostic)),
        Outcome::Unreadable(_) => failure.diagnostic.as_ref().is_some_and(|diagnostic| diagnostic.on_rereading),
        Outcome::Crash(crash) => top_of(Some(&crash)) == top_of(failure.crash.as_ref()),
        _ => false,
    };
    Ok(fails.then_some(true))
}

/// The name of the one op that neither feeds another of `ops` nor stands in one. Reduction cuts a program off after the
/// op that goes wrong, and keeps those before it only to set the scene.
fn last_of(ops: &[&Op]) -> Option<String> {
    let is_before = |op: &Op, other: &Op| {
        let mut found = false;
        other.walk(&mut |inner| {
            found |= std::ptr::eq(inner, op) || inner.operands.iter().any(|operand| op.results.contains(operand));
        });
        found && !std::ptr::eq(op, other)
    };
    let last = ops.iter().filter(|op| !ops.iter().any(|other| is_before(op, other)));
    let mut names: BTreeSet<&str> = last.map(|op| op.name()).collect();
    if names.len() == 1 { names.pop_first().map(str::to_owned) } else { None }
}

/// Folders are not logged, so the op is told from the program.
fn folder(failing: &Failing) -> Culprit {
    let mut ops = failing.case.module.counted_ops();
    // The driver also merges and drops blocks.
    if ops.iter().any(|op| !op.successors.is_empty()) {
        return Culprit::default();
    }
    if ops.iter().any(|op| telling_ops::is_rewritten(failing, op.name())) {
        ops.retain(|op| telling_ops::is_rewritten(failing, op.name()));
    }
    // An op whose body is folded away goes with it.
    let names: BTreeSet<&str> = ops.iter().map(|op| op.name()).collect();
    ops.retain(|op| !op.blocks().flat_map(|block| &block.ops).any(|inner| names.contains(inner.name())));
    let around = Some([Limit::Nothing, Limit::Attempts(0)]);
    last_of(&ops).map(|op| Culprit { place: Place::Fold { op }, around }).unwrap_or_default()
}

fn attempt(failing: &Failing, trace: &Trace, at: usize) -> Culprit {
    let (name, op) = (trace.attempts[at].pattern.clone(), &trace.attempts[at].op);
    // In a function, its own dialect's ops are printed without their prefix.
    let in_full = failing.case.module.op_names().into_iter().find(|full| is_printed_as(full, op));
    let place = Place::Pattern { name, op: in_full.unwrap_or(op).to_owned() };
    Culprit { place, around: Some([Limit::Attempts(at), Limit::Attempts(at + 1)]) }
}

fn is_printed_as(op: &str, printed: &str) -> bool {
    op == printed || op.split_once('.').is_some_and(|(_, short)| short == printed)
}

/// Where the passes cannot stop halfway. A conversion tries patterns on an op until one applies.
fn converter(failing: &Failing, trace: &Trace) -> Culprit {
    let last_attempt = |name: &str| trace.attempts.iter().rposition(|attempt| is_printed_as(name, &attempt.op));
    let mut ops = failing.case.module.counted_ops();
    if ops.is_empty() {
        failing.case.module.walk(&mut |op| ops.push(op));
    }
    ops.retain(|op| last_attempt(op.name()).is_some());
    let at = last_of(&ops).and_then(|name| last_attempt(&name));
    at.map(|at| Culprit { around: None, ..attempt(failing, trace, at) }).unwrap_or_default()
}

/// The first attempt after which the failure shows.
fn bisect(judge: Judge<'_>, failing: &Failing, trace: &Trace) -> Result<Culprit> {
    let (mut good, mut bad) = (0, trace.attempts.len());
    while good + 1 < bad {
        let middle = good.midpoint(bad);
        match shows(judge, failing, Limit::Attempts(middle))? {
            Some(true) => bad = middle,
            Some(false) => good = middle,
            None => return Ok(converter(failing, trace)),
        }
    }
    Ok(attempt(failing, trace, good))
}

impl Culprit {
    /// Of a reduced failure. It takes one run of the compiler for a crash, and a few for the other kinds.
    pub fn of(judge: Judge<'_>, failing: &Failing) -> Result<Culprit> {
        let (judge, Failing { case, failure }) = (judge.holding_every_pass(), failing);
        let Some(rewrites) = judge.target.capabilities().rewrites else { return Ok(Culprit::default()) };
        if case.pipeline.is_empty() || !matches!(failure.kind, Kind::WrongResult | Kind::InvalidOutput | Kind::Crash) {
            return Ok(Culprit::default());
        }
        let trace = rewrites.trace(&judge.batch(&[&case.module], &case.pipeline, Goal::Compile))?;
        // Printing ops for the log can itself crash.
        if top_of(trace.crash.as_ref()) != top_of(failure.crash.as_ref()) {
            return Ok(Culprit::default());
        }
        match trace.unfinished {
            Some(Work::Attempt(at)) => return Ok(attempt(failing, &trace, at)),
            Some(Work::Folding) if trace.attempts.is_empty() => return Ok(folder(failing)),
            _ => {}
        }
        let unaided = if trace.attempts.is_empty() { Some(true) } else { shows(judge, failing, Limit::Attempts(0))? };
        match unaided {
            Some(true) if trace.folds && shows(judge, failing, Limit::Nothing)? != Some(true) => Ok(folder(failing)),
            Some(true) => Ok(Culprit { place: Place::Elsewhere, around: None }),
            Some(false) => bisect(judge, failing, &trace),
            None => Ok(converter(failing, &trace)),
        }
    }

    /// The program on both sides of the rewrite, if the compiler can stop there.
    pub fn rewrite(&self, judge: Judge<'_>, Failing { case, failure }: &Failing) -> Result<Option<Rewrite>> {
        let (Some([before, after]), Some(rewrites)) = (self.around, judge.target.capabilities().rewrites) else {
            return Ok(None);
        };
        let print = |limit| rewrites.print_up_to(&judge.batch(&[&case.module], &case.pipeline, Goal::Compile), limit);
        let Some(before) = print(before)? else { return Ok(None) };
        Ok(Some(Rewrite { before, after: if failure.kind == Kind::Crash { None } else { print(after)? } }))
    }
}
