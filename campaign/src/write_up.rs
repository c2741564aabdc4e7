//! Turns a failing case into a finding: its record, and the files of its folder.

use plumbline_ir::{Literal, Module};
use plumbline_reports::{Details, Finding, Header, Kind, TargetRecord, bug_report, command_line, lit_test, script};
use plumbline_targets::{Info, Run, Settings};

use crate::Result;
use crate::blame::Failing;
use crate::failure::one_line;
use crate::judge::Judge;
use crate::reproducer::exact_forms;
use crate::store::{CASE, DETAILS, REPORT};

pub(crate) fn target_record(info: &Info) -> TargetRecord {
    TargetRecord::new(&info.name, &info.version, info.assertions)
}

pub(crate) fn record(id: &str, failing: &Failing, info: &Info) -> Finding {
    let mut finding = Finding::new(id.to_owned(), failing.failure.kind, info.name.clone());
    finding.pass = failing.pass().map(|pass| pass.name.clone());
    finding.pipeline = failing.case.pipeline.to_string();
    finding.rule = failing.failure.violation.as_ref().map(|violation| violation.name());
    finding.ops = failing.case.module.counted_ops().iter().map(|op| op.name().to_owned()).collect();
    finding.op_count = finding.ops.len();
    finding.message = failing.failure.message.clone();
    finding
}

pub(crate) fn header(id: &str, failing: &Failing, info: &Info) -> Header {
    let (case, failure) = (&failing.case, &failing.failure);
    let mut header = Header::default();
    header.id = Some(id.to_owned());
    header.kind = Some(failure.kind);
    header.passes = Some(case.pipeline.to_string());
    header.native = failure.is_native();
    header.affects = vec![info.name.clone()];
    header.rule = failure.violation.as_ref().map(|violation| violation.name());
    header.entry =
        case.entry.clone().filter(|_| case.module.all_functions().len() > 1 || case.module.functions().count() == 0);
    // Elements alone do not say the sizes of a splat, or of an empty tensor, where the type leaves them open.
    let (scope, entry) = case.module.scope_of(case.entry.as_deref().unwrap_or_default());
    let types = scope.signature(entry).map_or(&[][..], |signature| &signature.inputs);
    let literal = |(arg, ty): (_, &plumbline_ir::Type)| {
        if ty.element_count().is_some() { Literal(arg).to_string() } else { format!("{arg}") }
    };
    header.args = case.args.iter().zip(types).map(literal).collect();
    let (expect, got) = match (&failure.wrong, failure.kind) {
        (Some(wrong), _) => {
            let [_, expected, actual] = wrong.lines(400);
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

impl Judge<'_> {
    /// The finding's record and files. A `hasty` one starts no compiler, and can be written at any moment.
    pub fn write_up(&self, id: &str, failing: &Failing, hasty: bool) -> Result<(Finding, Vec<(String, String)>)> {
        let (case, failure, info) = (&failing.case, &failing.failure, self.target.info());
        let generic = |module: &Module| -> Result<String> {
            let dialects: Vec<_> = module
                .op_names()
                .into_iter()
                .filter_map(|name| Some(plumbline_ir::OpKind::named(name)?.dialect()))
                .collect();
            Ok(self.target.spelling(&dialects)?.spell(module).as_deref().unwrap_or(module).to_string())
        };
        let print = |module: &Module| if hasty { generic(module) } else { Ok(self.target.print(module)?) };
        let (mut finding, mut details) = (record(id, failing, info), Details::default());
        let mut reproducer = self.target.reproducer(&case.module, &case.pipeline)?;
        details.before = print(&case.module)?;
        details.log = failure.log.clone();
        details.rule = failure
            .violation
            .as_ref()
            .map(|rule| format!("{}: {}\nStated in: {}", rule.name(), rule.says, rule.source));
        if let Some(wrong) = &failure.wrong {
            (details.values, details.lanes) = (Some(wrong.values()), crate::lanes::of(wrong));
            details.after = wrong.compiled.as_ref().map(print).transpose()?;
        }
        if let Some(wrong) = failure.wrong.as_ref().filter(|_| !hasty) {
            let (native, said) = self.witness(wrong)?;
            (finding.native, details.native) = (Some(native), said);
            let run = Run { program: &case.module, entry: &wrong.entry, inputs: std::slice::from_ref(&wrong.input) };
            let shown = (native == plumbline_reports::Native::ShowsIt)
                .then(|| self.target.native_reproducer(&run, &case.pipeline));
            match shown.transpose()?.flatten() {
                Some(native) if failure.is_native() => reproducer = native,
                Some(native) => {
                    reproducer.notes.push(format!(
                        "To see it in native code, run in this folder:\n\n    {}",
                        one_line(&command_line(&native.command), 4000)
                    ));
                    reproducer.files.extend(native.files);
                    reproducer.notes.extend(native.notes);
                }
                None => {}
            }
        }
        (details.command, details.notes) = (reproducer.command, reproducer.notes);
        details.target_flags = target_flags(&info.settings);
        let mut others = Vec::new();
        if let Some(opt) = reproducer.opt {
            details.tool = opt.command;
            others = exact_forms(&details, &opt.exact_flags, generic(&case.module)?, failure.kind);
        }
        if !hasty && !reproducer.is_plumbline {
            details = self.working_reproducer(failure, details, others, &reproducer.files)?;
        }
        let (mut files, header) = (reproducer.files, header(id, failing, info));
        files.extend([
            (CASE.to_owned(), format!("{header}{}", details.before)),
            ("repro.sh".to_owned(), script(&details.command_line())),
            ("lit.mlir".to_owned(), lit_test(&finding, &header, &details)),
            (REPORT.to_owned(), bug_report(&finding, &target_record(info), &details)),
            (DETAILS.to_owned(), serde_json::to_string(&details).unwrap_or_default() + "\n"),
        ]);
        Ok((finding, files))
    }
}
