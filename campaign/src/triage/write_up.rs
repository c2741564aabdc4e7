//! Turns a failing case into a finding: its record, and the files of its folder.

use plumbline_ir::source_signature::parameter_types;
use plumbline_ir::{Literal, Module, OpKind};
use plumbline_reports::{
    Details, Finding, Header, Kind, Lowering, Native, Reproduces, bug_report, command_line, lit_test, script,
};
use plumbline_targets::{Info, Reproducer, Run, Settings, one_line};

use super::assess::assess;
use super::bug::Bug;
use super::culprit::Place;
use super::ordinary::features_of;
use super::reproducer::{exact_forms, working_reproducer};
use super::{Failing, lanes, native_test};
use crate::Result;
use crate::judge::{Judge, Wrong, native};
use crate::output::store::{CASE, DETAILS, REPORT};
use crate::output::{Folder, target_record};

/// The longest value that a header gives, in characters.
pub(super) const HEADER_WIDTH: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    /// It starts no compiler, and can be written at any moment.
    Draft,
    Full,
}

pub(super) fn record(id: &str, failing: &Failing, info: &Info) -> Finding {
    let mut finding = Finding::new(id.to_owned(), failing.failure.kind, info.name.clone());
    finding.pass = failing.pass().map(|pass| pass.name.clone());
    finding.pipeline = failing.case.pipeline.to_string();
    finding.rule = failing.failure.violation.as_ref().map(|violation| violation.name());
    finding.ops = failing.case.module.counted_ops().iter().map(|op| op.name().to_owned()).collect();
    finding.op_count = finding.ops.len();
    finding.message = failing.failure.message.clone();
    finding
}

/// The record of a case that is taken as it stands, with no further run of the compiler.
pub(crate) fn assessed_record(id: &str, failing: &Failing, info: &Info) -> Finding {
    let mut finding = record(id, failing, info);
    assess(&mut finding, failing, &features_of(failing), &Place::Unknown);
    finding
}

pub(crate) fn header(id: &str, failing: &Failing, info: &Info) -> Header {
    let (case, failure) = (&failing.case, &failing.failure);
    let mut header = Header::default();
    header.id = Some(id.to_owned());
    header.kind = Some(failure.kind);
    header.passes = Some(case.pipeline.to_string());
    header.native = failure.is_native();
    header.round_trip = failure.round_trip.is_some();
    header.affects = vec![info.name.clone()];
    header.rule = failure.violation.as_ref().map(|violation| violation.name());
    if case.module.all_functions().len() > 1 || case.module.functions().count() == 0 {
        header.entry = case.entry.clone();
    }
    // Elements alone do not say the sizes of a splat, or of an empty tensor, where the type leaves them open.
    let (scope, entry) = case.module.scope_of(case.entry.as_deref().unwrap_or_default());
    let types = scope.function(entry).map(parameter_types).unwrap_or_default();
    let literal = |(arg, ty): (_, &plumbline_ir::Type)| {
        if ty.element_count().is_some() { Literal(arg).to_string() } else { format!("{arg}") }
    };
    header.args = case.args.iter().zip(&types).map(literal).collect();
    if let (Some(wrong), Some(lowered)) = (&failure.wrong, failure.lowered()) {
        header.lower = lowered.lowerings.pipelines.iter().map(ToString::to_string).collect();
        header.args = wrong.input.iter().map(ToString::to_string).collect();
    }
    let (expect, got) = match (&failure.wrong, failure.kind) {
        (Some(wrong), _) => {
            let [_, expected, actual] = wrong.lines(HEADER_WIDTH);
            (expected, actual)
        }
        (_, Kind::AcceptsInvalid) => ("rejected".to_owned(), "accepted".to_owned()),
        (_, Kind::RejectsValid) => ("accepted".to_owned(), failure.message.clone()),
        _ => ("compiles".to_owned(), failure.message.clone()),
    };
    (header.expect, header.got) = (Some(expect), Some(got));
    header
}

fn target_flags(settings: &Settings) -> Vec<String> {
    let faults = settings.faults.iter().flat_map(|fault| ["--fault".to_owned(), fault.clone()]);
    faults.chain(settings.args.iter().map(|arg| format!("--target-arg={arg}"))).collect()
}

/// A program in the target's spelling. Only the compiler can put it into custom syntax.
fn text(judge: Judge<'_>, module: &Module, effort: Effort) -> Result<String> {
    if effort == Effort::Full {
        return Ok(judge.target.print(module)?);
    }
    let dialects: Vec<_> = module.op_names().into_iter().filter_map(OpKind::named).map(OpKind::dialect).collect();
    Ok(judge.target.spelling(&dialects)?.spell(module).as_deref().unwrap_or(module).to_string())
}

/// What a report says of the program and its failure.
fn details(judge: Judge<'_>, failing: &Failing, effort: Effort) -> Result<Details> {
    let (failure, mut details) = (&failing.failure, Details::default());
    details.before = text(judge, &failing.case.module, effort)?;
    details.log = failure.log.clone();
    details.round_trip = failure.round_trip.is_some();
    details.rule =
        failure.violation.as_ref().map(|rule| format!("{}: {}\nStated in: {}", rule.name(), rule.says, rule.source));
    details.target_flags = target_flags(&judge.target.info().settings);
    if let Some(wrong) = &failure.wrong {
        (details.values, details.lanes) = (Some(wrong.values()), lanes::of(wrong));
        details.after = wrong.compiled.as_ref().map(|compiled| text(judge, compiled, effort)).transpose()?;
    }
    if let Some(lowered) = failure.lowered() {
        details.lowering = Some(Lowering {
            passes: lowered.lowerings.pipelines[0].to_string(),
            before: text(judge, &lowered.before, effort)?,
            after: text(judge, &lowered.after, effort)?,
            values: lowered.values.iter().map(|(passes, value)| (passes.to_string(), value.clone())).collect(),
            assumption: lowered.assumption.clone(),
        });
    }
    Ok(details)
}

/// Adds the way to see a wrong result in native code. Where no pass is to blame, that is the reproducer.
fn add_native_run(judge: Judge<'_>, failing: &Failing, wrong: &Wrong, reproducer: &mut Reproducer) -> Result<()> {
    let run = Run { program: &failing.case.module, entry: &wrong.entry, inputs: std::slice::from_ref(&wrong.input) };
    let Some(runner) = judge.target.runner() else { return Ok(()) };
    let expected = native_test::expected_values(wrong);
    let Some(native) = runner.native_reproducer(&run, &failing.case.pipeline, &expected)? else { return Ok(()) };
    if failing.failure.is_native() {
        *reproducer = native;
        return Ok(());
    }
    let command = one_line(&command_line(&native.command), 4000);
    reproducer.notes.push(format!("To see it in native code, run in this folder:\n\n    {command}"));
    reproducer.files.extend(native.files);
    reproducer.notes.extend(native.notes);
    Ok(())
}

/// Without `bug`, it is a draft of a failure that has not been reduced.
pub(super) fn write_up(judge: Judge<'_>, mut finding: Finding, failing: &Failing, bug: Option<&Bug>) -> Result<Folder> {
    let effort = if bug.is_some() { Effort::Full } else { Effort::Draft };
    let (case, failure, info) = (&failing.case, &failing.failure, judge.target.info());
    let mut details = details(judge, failing, effort)?;
    let mut reproducer = judge.target.reproducer(&case.module, &case.pipeline)?;
    let mut checks_values = None;
    if let (Some(wrong), Effort::Full) = (&failure.wrong, effort) {
        checks_values = native_test::add(judge, failing, wrong, &finding.title(), &mut reproducer)?;
        let (native, said) = native::witness(&judge, wrong)?;
        (finding.native, details.native) = (Some(native), said);
        if native == Native::ShowsIt && checks_values.is_none() {
            add_native_run(judge, failing, wrong, &mut reproducer)?;
        }
    }
    (details.command, details.notes) = (reproducer.command, reproducer.notes);
    let mut others = Vec::new();
    if let Some(opt) = reproducer.opt {
        details.tool = opt.command.clone();
        others = exact_forms(&details, &opt, text(judge, &case.module, Effort::Draft)?, failure);
    }
    if failure.is_native() && checks_values.is_some() {
        // The test is the reproducer, and it has been seen to fail.
        details.reproduces = Some(Reproduces::Yes);
    } else if effort == Effort::Full && !reproducer.is_plumbline {
        details = working_reproducer(judge, failure, details, others, &reproducer.files)?;
    }
    let (mut files, mut header) = (reproducer.files, header(&finding.id, failing, info));
    if let Some(bug) = bug {
        details.rewrite = bug.find_culprit(judge)?.rewrite(judge, failing)?;
        header.pattern = finding.pattern.clone();
        header.needs = bug.has_tested_needs().then(|| finding.needs.clone());
    }
    files.extend([
        (CASE.to_owned(), format!("{header}{}", details.before)),
        ("repro.sh".to_owned(), script(&details.command_line())),
        ("lit.mlir".to_owned(), checks_values.unwrap_or_else(|| lit_test(&finding, &header, &details))),
        (REPORT.to_owned(), bug_report(&finding, &target_record(info), &details)),
        (DETAILS.to_owned(), serde_json::to_string(&details).unwrap_or_default() + "\n"),
    ]);
    Ok(Folder { record: finding, files })
}
