//! The passes, by name.

mod control;
mod fold;
mod simplify;

use plumbline_ir::{Dialect, Module, Op, Pass, Pipeline, Value};

use crate::CompileError;
use crate::fault::Faults;
use crate::rewrite::{Pattern, Rewriter, apply};

type Run = fn(&mut Module, Faults) -> Result<(), CompileError>;

const TABLE: &[(&str, Run)] = &[
    ("fold", |module, faults| once(module, faults, fold::pattern)),
    ("simplify", |module, faults| once(module, faults, simplify::pattern)),
    ("simplify-control", |module, faults| once(module, faults, control::pattern)),
    ("cse", |module, faults| once(module, faults, reuse)),
    ("dce", |module, _| {
        module.remove_dead_ops();
        Ok(())
    }),
    ("canonicalize", canonicalize),
];

/// The names of the passes. All preserve meaning, and none takes options.
pub fn passes() -> Vec<&'static str> {
    TABLE.iter().map(|row| row.0).collect()
}

/// The pipelines to try when the user names none. They spell `canonicalize` out, so that one pass can be blamed.
pub fn usual_pipelines() -> Vec<Pipeline> {
    let usual: [&[&str]; 2] = [
        &["fold", "simplify", "simplify-control", "cse", "dce"],
        &["cse", "simplify", "fold", "simplify-control", "simplify", "fold", "dce"],
    ];
    usual.iter().map(|names| names.iter().map(|name| Pass::new(name, "")).collect::<Vec<_>>().into()).collect()
}

pub(crate) fn run(pass: &Pass, module: &mut Module, faults: Faults) -> Result<(), CompileError> {
    match TABLE.iter().find(|row| row.0 == pass.name) {
        Some((_, run)) if pass.options.is_empty() => run(module, faults),
        Some(_) => Err(CompileError::Unsupported(format!("options for the pass `{}`", pass.name))),
        None => Err(CompileError::Unsupported(format!("the pass `{}`", pass.name))),
    }
}

fn once(module: &mut Module, faults: Faults, pattern: Pattern) -> Result<(), CompileError> {
    apply(module, faults, pattern);
    Ok(())
}

fn canonicalize(module: &mut Module, faults: Faults) -> Result<(), CompileError> {
    const ROUNDS: usize = 16;
    let patterns: [Pattern; 4] = [fold::pattern, simplify::pattern, control::pattern, reuse];
    for _ in 0..ROUNDS {
        let changes = patterns.map(|pattern| apply(module, faults, pattern));
        module.remove_dead_ops();
        if !changes.contains(&true) {
            break;
        }
    }
    Ok(())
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
