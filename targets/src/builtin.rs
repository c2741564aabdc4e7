//! The built-in compiler, which runs inside plumbline's own process.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use plumbline_compiler::{CompileError, Compiler};
use plumbline_ir::{Module, Pipeline};

use crate::catalog::Spec;
use crate::{Batch, Cancel, Goal, Info, Listing, Outcome, Reproducer, Settings, Target, TargetError};

const NAME: &str = "builtin";

struct Builtin {
    compiler: Compiler,
    info: Info,
    settings: Settings,
}

pub(crate) fn open(spec: Spec<'_>, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
    if spec.text != NAME {
        return Err(TargetError::Usage(format!("`{}`: the built-in target has no versions or variants", spec.text)));
    }
    if !settings.args.is_empty() {
        return Err(TargetError::Usage("the built-in target takes no --target-arg".to_owned()));
    }
    let compiler = Compiler::new(&settings.faults).map_err(|error| TargetError::Usage(error.to_string()))?;
    let info = Info {
        name: NAME.to_owned(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        passes: plumbline_compiler::passes().into_iter().map(|name| (name.to_owned(), BTreeSet::new())).collect(),
        dialects: vec!["arith", "index", "scf"],
        usual_pipelines: plumbline_compiler::usual_pipelines(),
        ..Info::default()
    };
    Ok(Box::new(Builtin { compiler, info, settings: settings.clone() }))
}

pub(crate) fn list() -> Vec<Listing> {
    vec![Listing { name: NAME.to_owned(), package: "part of plumbline".to_owned(), install: None }]
}

pub(crate) fn install(_: Spec<'_>, _: Option<&Path>, _: &Cancel, progress: &dyn Fn(&str)) -> Result<(), TargetError> {
    progress("the built-in target needs no installation");
    Ok(())
}

impl Builtin {
    fn outcome(&self, program: &Module, batch: &Batch<'_>) -> Outcome {
        let compiled = catch_unwind(AssertUnwindSafe(|| match batch.goal {
            Goal::Compile => self.compiler.compile(program, batch.pipeline).map(Outcome::Compiled),
            Goal::Verify | Goal::Reject => self.compiler.verify(program).map(|()| Outcome::Accepted),
        }));
        match compiled {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(CompileError::Invalid(message))) => Outcome::Rejected(message),
            Ok(Err(CompileError::Unsupported(message))) if batch.goal != Goal::Compile => Outcome::Lacks(message),
            Ok(Err(CompileError::Unsupported(message))) => Outcome::Refused(message),
            Ok(Err(CompileError::Internal(message))) => Outcome::InternalError(message),
            Err(panic) => {
                let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                let log = format!("panic: {}", said.unwrap_or("without a message"));
                Outcome::Crash { signature: log.replace(|c: char| c.is_ascii_digit(), ""), log }
            }
        }
    }
}

impl Target for Builtin {
    fn info(&self) -> &Info {
        &self.info
    }

    fn compile(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        let outcome = |program: &&Module| match self.settings.cancel.is_cancelled() {
            true => Err(TargetError::Cancelled),
            false => Ok(self.outcome(program, batch)),
        };
        batch.programs.iter().map(outcome).collect()
    }

    fn reproducer(&self, _program: &Module, _pipeline: &Pipeline) -> Result<Reproducer, TargetError> {
        // The case file's header holds the passes and the inputs.
        let mut command: Vec<String> = ["plumbline", "check", "case.mlir", "--target", NAME].map(str::to_owned).into();
        command.extend(self.settings.faults.iter().flat_map(|fault| ["--fault".to_owned(), fault.clone()]));
        Ok(Reproducer { command, ..Reproducer::default() })
    }

    fn check_pipeline(&self, pipeline: &Pipeline) -> Result<(), TargetError> {
        pipeline.passes.iter().try_for_each(|pass| match self.info.passes.contains_key(&pass.name) {
            false => Err(TargetError::unknown_pass(&self.info, &pass.name)),
            true if pass.options.is_empty() => Ok(()),
            true => Err(TargetError::Usage(format!("`{}` of {NAME} takes no options", pass.name))),
        })
    }
}
