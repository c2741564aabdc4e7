//! A wrong result as a test that the compiler's own tools run: `native.sh`, and a `lit.mlir` that checks values.

use std::time::Duration;

use plumbline_ir::Placement;
use plumbline_oracle::{Mismatch, Output};
use plumbline_reports::{NATIVE_PROGRAM, NativeRun, native_lit_test, native_script};
use plumbline_targets::{ExpectedElement, ExpectedValue, Reproducer, ValueSource, WrongCall};

use super::{Failing, lanes};
use crate::Result;
use crate::judge::{Judge, Wrong};

const SCRIPT: &str = "native.sh";
/// A test spends a few lines on each.
const MOST_CHECKED: usize = 16;
/// Time for the runner to start, to compile a small program and to run it.
const PATIENCE: Duration = Duration::from_secs(3);

/// The lanes that have a right value. Of a large output, those that `actual` has otherwise come first.
fn elements(expected: &Output, actual: Option<&Output>) -> Vec<ExpectedElement> {
    let (lanes, others) = (expected.datum.lanes(), actual.map(|actual| actual.datum.lanes()).unwrap_or_default());
    let bounds = |at: usize| expected.ty.float().and_then(|format| lanes[at].bounds(format));
    let mut checked: Vec<usize> = (0..lanes.len()).filter(|&at| lanes[at].is_exact() || bounds(at).is_some()).collect();
    checked.sort_by_key(|&at| others.get(at) == Some(&lanes[at]));
    checked.truncate(MOST_CHECKED);
    checked.sort_unstable();
    let element = |at| ExpectedElement {
        index: lanes::index(expected.datum.dims(), at),
        bits: lanes[at].bits,
        bounds: bounds(at),
    };
    checked.into_iter().map(element).collect()
}

/// The wrong output, or all of them where the compiled program has undefined behaviour.
pub(super) fn expected_values(wrong: &Wrong) -> Vec<ExpectedValue> {
    let actual = if let Mismatch::Output { actual, .. } = &wrong.actual { &actual[..] } else { &[] };
    let value = |(at, output): (usize, &Output)| ExpectedValue {
        source: output.argument.map_or(ValueSource::Result(at), ValueSource::Argument),
        sizes: output.datum.dims().to_vec(),
        elements: elements(output, actual.get(at)),
    };
    let outputs = wrong.expected.outputs.iter().enumerate();
    outputs.filter(|(at, _)| wrong.output().is_none_or(|wrong| wrong == *at)).map(value).collect()
}

/// Adds `native.sh` to the reproducer, and gives the `lit` test. `None` if the compiler's tools cannot show the bug.
pub(super) fn add(
    judge: Judge<'_>,
    failing: &Failing,
    wrong: &Wrong,
    title: &str,
    reproducer: &mut Reproducer,
) -> Result<Option<String>> {
    let (case, Some(runner)) = (&failing.case, judge.target.runner()) else { return Ok(None) };
    let has_effects = matches!(wrong.actual, Mismatch::Effect { .. }) || !wrong.expected.effects.is_quiet();
    if wrong.lowered.is_some() || has_effects || Placement::any(&wrong.input) {
        return Ok(None);
    }
    let (program, entry) = case.module.scope_of(&wrong.entry);
    let (compiled, _) = wrong.compiled.as_ref().unwrap_or(&case.module).scope_of(&wrong.entry);
    let call = WrongCall {
        program: &program,
        entry,
        input: &wrong.input,
        pipeline: &case.pipeline,
        compiled: &compiled,
        expected: &expected_values(wrong),
        timeout: if wrong.expected.steps < 1_000_000 { PATIENCE } else { judge.timeout.max(PATIENCE) },
    };
    let Some(test) = runner.native_test(&call)? else { return Ok(None) };
    let run = NativeRun { file: &test.file, stages: &test.stages, lines: &test.lines, hangs: test.hangs };
    let mut note =
        format!("`{SCRIPT}` runs it, prints the expected and the actual values, and fails while the bug is there.");
    if test.needs_runtime_checks {
        note += " It has the compiler insert run-time checks, which catch the undefined behaviour.";
    }
    if test.fails_without_passes {
        note += " It also fails without the passes: its lowering runs the same faulty code, such as a folder, or has a \
                 bug of its own.";
    }
    if failing.failure.is_native() {
        *reproducer = Reproducer::default();
        reproducer.command = vec!["sh".to_owned(), SCRIPT.to_owned()];
    }
    reproducer.files.extend([(NATIVE_PROGRAM.to_owned(), test.file.clone()), (SCRIPT.to_owned(), native_script(&run))]);
    reproducer.notes.push(note);
    Ok(Some(native_lit_test(title, &run)))
}
