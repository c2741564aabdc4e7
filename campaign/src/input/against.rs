//! `check BEFORE --against AFTER`: a compiler that has already run, of which only one input and its output are known.

use std::sync::Arc;
use std::time::{Duration, Instant};

use plumbline_ir::{Module, Op, Pipeline, Placement, is_public};
use plumbline_reports::Header;
use plumbline_targets::{
    Batch, Capabilities, Execution, Goal, Info, Outcome, Reproducer, Run, Runner, Target, TargetError, TargetKind,
};

use super::files::File;
use super::{Effort, Options, Program, Request, Task};
use crate::output::store::CASE;
use crate::{Error, Result};

const AFTER: &str = "after.mlir";

struct Against {
    info: Info,
    before: String,
    after: Module,
    /// It read the two files, and runs native code if it can.
    reader: Arc<dyn Target>,
}

impl Target for Against {
    fn info(&self) -> &Info {
        &self.info
    }

    fn compile(&self, batch: &Batch<'_>) -> std::result::Result<Vec<Outcome>, TargetError> {
        let outcome = |program: &&Module| match batch.goal {
            Goal::Compile if program.to_string() == self.before => Outcome::Compiled(self.after.clone()),
            Goal::Reject => Outcome::Refused("the first file breaks a typing rule".to_owned().into()),
            _ => Outcome::Refused("its output is known for one program only".to_owned().into()),
        };
        Ok(batch.programs.iter().map(outcome).collect())
    }

    fn reproducer(&self, _: &Module, _: &Pipeline) -> std::result::Result<Reproducer, TargetError> {
        let mut reproducer = Reproducer::default();
        reproducer.command = ["plumbline", "check", CASE, "--against", AFTER].map(str::to_owned).to_vec();
        if self.reader.runner().is_some() {
            reproducer.command.extend(["--target".to_owned(), self.reader.info().name.clone()]);
        }
        (reproducer.files, reproducer.is_plumbline) = (vec![(AFTER.to_owned(), self.after.to_string())], true);
        Ok(reproducer)
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities { runner: self.reader.runner().map(|_| self as &dyn Runner), ..Capabilities::default() }
    }
}

impl Runner for Against {
    fn execute(
        &self,
        runs: &[Run<'_>],
        timeout: Duration,
        deadline: Option<Instant>,
    ) -> std::result::Result<Vec<Execution>, TargetError> {
        self.reader.runner().map_or(Ok(Vec::new()), |runner| runner.execute(runs, timeout, deadline))
    }
}

/// One task for each pair of pieces.
pub(crate) fn tasks(options: &Options, request: &Request, before: &File, after: &File) -> Result<Vec<Task>> {
    let (pieces, outputs, reader) = (before.pieces(), after.pieces(), options.target(None)?);
    if pieces.len() != outputs.len() {
        let [before, after] =
            [(before, &pieces), (after, &outputs)].map(|(file, pieces)| (file.source.name(), pieces.len()));
        return Err(Error::Usage(format!("{} has {} pieces, but {} has {}", before.0, before.1, after.0, after.1)));
    }
    // Without a compiler to read them, the files are read as `run` reads them.
    let compiler = reader.syntax().is_some().then_some(&*reader);
    let mut tasks = Vec::new();
    for (piece, output) in pieces.iter().zip(&outputs) {
        let (mut module, stored) = (before.parse(piece, compiler)?, before.header(piece)?.unwrap_or_default());
        let (mut header, mut info) = (Header::default(), Info::default());
        (header.entry, header.args, module.pipeline) = (stored.entry, stored.args, None);
        (info.name, info.kind) = ("against".to_owned(), TargetKind::ToIr);
        (info.version, info.settings.cancel) = (after.source.name().to_owned(), options.settings.cancel.clone());
        let is_asked_for = request.entry.is_some() || header.entry.is_some();
        let has_public =
            module.all_functions().iter().map(|(_, function)| *function).any(|function: &Op| is_public(function));
        let (text, after) = (module.to_string(), after.parse(output, compiler)?);
        let target = Arc::new(Against { info, before: text, after, reader: Arc::clone(&reader) });
        let program = Program { place: before.place(piece), header, module: module.clone() };
        let Some(mut task) = Task::of(options, request, target, program, &[], Effort::THOROUGH)? else { continue };
        // A compiler may fit a private function to its callers, so that is judged through them, unless it is all there is.
        task.subjects.truncate(1);
        for subject in &mut task.subjects {
            if is_asked_for || !has_public {
                subject.module = module.clone();
            }
            // Nobody has said that the compiler allows for arguments that alias.
            let made_up = subject.calls.iter_mut().filter(|call| !call.is_given);
            made_up.for_each(|call| call.inputs.sets.retain(|input| !Placement::any_alias(input)));
        }
        tasks.push(task);
    }
    if tasks.is_empty() { Err(request.not_in(before)) } else { Ok(tasks) }
}
