//! The passes, by name.

mod control;
mod fold;
mod loops;
mod simplify;
mod tosa;
mod views;

use plumbline_ir::{Dialect, Module, Op, Pass, Pipeline, Value};

pub use self::tosa::lowers_tosa;
use crate::fault::Faults;
use crate::rewrite::{Pattern, Rewriter, apply};
use crate::{CompileError, kernel};

/// Says whether it may have changed anything.
type Run = fn(&mut Module, Faults) -> Result<bool, CompileError>;

const TABLE: &[(&str, Run)] = &[
    ("fold", |module, faults| Ok(apply(module, faults, fold::pattern))),
    ("simplify", |module, faults| until_settled(module, faults, &[simplify::pattern])),
    ("simplify-control", |module, faults| Ok(apply(module, faults, control::pattern))),
    ("cse", |module, faults| Ok(apply(module, faults, reuse))),
    ("dce", |module, _| Ok(sweep(module))),
    ("canonicalize", |module, faults| {
        until_settled(module, faults, &[fold::pattern, simplify::pattern, control::pattern, reuse])?;
        Ok(sweep(module))
    }),
    ("lower-tosa", |module, faults| Ok(apply(module, faults, tosa::pattern))),
    ("lower-loops", |module, faults| Ok(apply(module, faults, loops::pattern))),
    ("fold-views", |module, faults| Ok(apply(module, faults, views::pattern) && sweep(module))),
    ("infer-layout", kernel::infer_layouts),
    ("insert-relayout", kernel::insert_relayouts),
    ("apply-layout", kernel::apply_layouts),
];

/// The names of the passes. All preserve meaning, and none takes options.
pub fn passes() -> Vec<&'static str> {
    TABLE.iter().map(|row| row.0).collect()
}

/// The pipelines to try when the user names none. They spell `canonicalize` out, so that one pass can be blamed.
pub fn usual_pipelines() -> Vec<Pipeline> {
    const LOWERING: &str = "dce infer-layout insert-relayout apply-layout lower-loops";
    let tidying = [
        "lower-tosa fold-views fold simplify simplify-control cse",
        "cse simplify lower-tosa fold-views fold simplify-control fold",
    ];
    let passes = |first: &str| first.split(' ').chain(LOWERING.split(' ')).map(|name| Pass::new(name, "")).collect();
    tidying.map(passes).map(<Vec<Pass>>::into).into()
}

pub(crate) fn run(pass: &Pass, module: &mut Module, faults: Faults) -> Result<bool, CompileError> {
    match TABLE.iter().find(|row| row.0 == pass.name) {
        Some((_, run)) if pass.options.is_empty() => run(module, faults),
        Some(_) => Err(CompileError::Unsupported(format!("options for the pass `{}`", pass.name))),
        None => Err(CompileError::Unsupported(format!("the pass `{}`", pass.name))),
    }
}

fn sweep(module: &mut Module) -> bool {
    module.remove_dead_ops();
    true
}

/// Each rewrite removes an op or brings one nearer to its final form, so a few rounds for each op are more than
/// enough. The watchdog counts those and not seconds, which makes a hang quick to see and the same on every machine.
fn until_settled(module: &mut Module, faults: Faults, patterns: &[Pattern]) -> Result<bool, CompileError> {
    let mut rounds = 16;
    module.walk(&mut |_| rounds += 2);
    for round in 0..rounds {
        if patterns.iter().filter(|&&pattern| apply(module, faults, pattern)).count() == 0 {
            return Ok(round > 0);
        }
    }
    Err(CompileError::Endless)
}

/// Replaces an op by an equal one that ran before it.
fn reuse(rewriter: &mut Rewriter<'_>, op: &Op) -> Option<Vec<Value>> {
    /// Looking no further back keeps the pass linear.
    const WINDOW: usize = 256;
    op.kind().filter(|kind| matches!(kind.dialect(), Dialect::Arith | Dialect::Index))?;
    let same = |earlier: &&Op| {
        earlier.name == op.name
            && earlier.operands == op.operands
            && earlier.attrs == op.attrs
            && earlier.types().eq(op.types())
    };
    rewriter.preceding().take(WINDOW).find(same).map(|earlier| earlier.results.clone())
}
