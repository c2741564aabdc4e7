//! [`Rewrites`], by MLIR's actions: `--log-actions-to` lists them, and `--mlir-debug-counter` leaves some out.

use std::sync::LazyLock;

use regex::Regex;

use super::Mlir;
use super::compile::{read, settle};
use super::tool::{Answer, GENERIC, Ran};
use crate::normalise::regex;
use crate::process::Limits;
use crate::{Attempt, Batch, Limit, Outcome, Rewrites, TargetError, Trace, Work};

const LOG: &str = "--log-actions-to";
const COUNTER: &str = "--mlir-debug-counter";
const PATTERN: &str = "apply-pattern";
const GREEDY: &str = "GreedyPatternRewriteIteration";

pub(super) fn are_offered(help: &str) -> bool {
    help.contains(LOG) && help.contains(COUNTER)
}

fn flag(limit: Limit) -> String {
    match limit {
        Limit::Nothing => format!("{COUNTER}={PATTERN}-count=0,{GREEDY}-count=0"),
        Limit::Attempts(count) => format!("{COUNTER}={PATTERN}-skip=0,{PATTERN}-count={count}"),
    }
}

/// Reads `NAME (%0 = op ..`.
fn attempt(text: &str) -> Attempt {
    static OP: LazyLock<Regex> = LazyLock::new(|| regex(r#" \((?:%[^=]*= )?"?([A-Za-z_][\w.$]*)"#));
    let is_in_name =
        |start: usize| ["anonymous namespace)", "lambda at"].iter().any(|it| text[start..].starts_with(it));
    let op =
        OP.captures_iter(text).filter_map(|found| found.get(0).zip(found.get(1))).find(|it| !is_in_name(it.1.start()));
    let (pattern, op) = op.map_or((text, ""), |(whole, name)| (&text[..whole.start()], name.as_str()));
    Attempt { pattern: crate::one_line(pattern.trim(), 400), op: op.to_owned() }
}

fn read_log(log: &str) -> Trace {
    let (mut trace, mut open) = (Trace::default(), Vec::new());
    for line in log.lines().filter(|line| line.starts_with("[thread ")) {
        let Some((_, action)) = line.split_once(" Action ") else {
            open.pop();
            continue;
        };
        open.push(if let Some(text) = action.strip_prefix("`apply-pattern pattern: ") {
            trace.attempts.push(attempt(text));
            Some(Work::Attempt(trace.attempts.len() - 1))
        } else if action.starts_with(GREEDY) {
            trace.folds = true;
            Some(Work::Folding)
        } else {
            None
        });
    }
    Trace { unfinished: open.pop().flatten(), ..trace }
}

impl Mlir {
    /// `None` if the tool cannot be given the program.
    fn run_with(&self, batch: &Batch<'_>, flags: &[&str]) -> Result<Option<Ran>, TargetError> {
        let Some(Ok(text)) = self.texts(batch)?.pop() else { return Ok(None) };
        let passes = format!("--pass-pipeline={}", self.anchored(batch.pipeline)?.textual());
        self.tool.transform(&[flags, &[&passes]].concat(), text.as_bytes(), Limits::new(batch.timeout)).map(Some)
    }
}

impl Rewrites for Mlir {
    fn trace(&self, batch: &Batch<'_>) -> Result<Trace, TargetError> {
        let Some(ran) = self.run_with(batch, &[&format!("{LOG}=-")])? else { return Ok(Trace::default()) };
        let crash = if let Some(Answer::Crash(crash)) = ran.death { Some(crash) } else { None };
        Ok(Trace { crash, ..read_log(&ran.stdout) })
    }

    fn compile_up_to(&self, batch: &Batch<'_>, limit: Limit) -> Result<Outcome, TargetError> {
        let ran = self.run_with(batch, &[&GENERIC[..], &[&flag(limit)]].concat())?;
        let mut outcome = settle(&ran.map_or(Answer::NotRun, Ran::answer), read, |why| Outcome::Refused(why.into()));
        if let Outcome::Compiled(module) = &mut outcome {
            self.decode(module)?;
        }
        Ok(outcome)
    }

    fn print_up_to(&self, batch: &Batch<'_>, limit: Limit) -> Result<Option<String>, TargetError> {
        let ran = self.run_with(batch, &[&GENERIC[1..], &["--verify-each=false", &flag(limit)]].concat())?;
        Ok(ran.filter(|ran| ran.succeeded).map(|ran| format!("{}\n", ran.stdout.trim_end())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_gives_each_pattern_with_its_op_and_the_one_that_never_ended() {
        let begins = |action: &str| format!("[thread opt] begins (no breakpoint) Action {action}`\n");
        let tried = |text: &str| begins(&format!("`apply-pattern pattern: {text}"));
        let done = "[thread opt] completed `apply-pattern`\n".to_owned();
        let log = [
            begins("GreedyPatternRewriteIteration(1) (Region #0 for op module {...})"),
            tried("(anonymous namespace)::A<B, (anonymous namespace)::C> (%a, %b:2 = x.y %0 : (i1) -> i1)"),
            done.clone(),
            tried(" (\"x.store\"(%0) : (i1) -> ())"),
        ]
        .concat();
        let trace = read_log(&log);
        let seen: Vec<_> = trace.attempts.iter().map(|it| (&*it.pattern, &*it.op)).collect();
        assert_eq!(seen, [("(anonymous namespace)::A<B, (anonymous namespace)::C>", "x.y"), ("", "x.store")]);
        assert_eq!((trace.folds, trace.unfinished), (true, Some(Work::Attempt(1))));
        assert_eq!(read_log(&(log + &done)).unfinished, Some(Work::Folding));
    }
}
