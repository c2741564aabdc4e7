//! The built-in compiler, which runs inside plumbline's own process.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, Once};

use plumbline_compiler::{CompileError, Compiler};
use plumbline_ir::dialects::tosa::Tosa;
use plumbline_ir::versions::{Change, Difference, Spelling, When};
use plumbline_ir::{Float, Module, OpKind, Pipeline, Type};

use crate::budget::has_passed;
use crate::catalog::{Family, Installer, Spec};
use crate::crash::Reason;
use crate::normalise::Source;
use crate::{
    Batch, Capabilities, Crash, Goal, Info, Listing, Outcome, Reproducer, Settings, Target, TargetError, TargetKind,
};

const NAME: &str = "builtin";
/// What is generated for it.
pub const DIALECTS: &[&str] = &["arith", "index", "scf", "tosa", "kernel"];

/// Nothing is learned from the TOSA ops that it leaves alone, or from floats that it has no arithmetic for.
pub fn spelling() -> Arc<Spelling> {
    let others = Tosa::ALL.iter().filter(|&&op| !plumbline_compiler::lowers_tosa(op));
    static NARROW_FLOATS: LazyLock<Difference> = LazyLock::new(|| Difference {
        ops: OpKind::all().collect(),
        when: When::OpMissing,
        change: Change::Lacks(|op| op.types().filter_map(Type::float).any(Float::is_narrow)),
    });
    Spelling::new([&*NARROW_FLOATS], others.map(|&op| op.into())).into()
}

struct Builtin {
    compiler: Compiler,
    info: Info,
    spelling: Arc<Spelling>,
}

pub(crate) struct Releases;

impl Family for Releases {
    fn has(&self, name: &str) -> bool {
        name == NAME
    }

    fn open(&self, spec: Spec<'_>, settings: &Settings) -> Result<Box<dyn Target>, TargetError> {
        if spec.text != NAME {
            return Err(TargetError::Usage(format!(
                "`{}`: the built-in target has no versions or variants",
                spec.text
            )));
        }
        if !settings.args.is_empty() {
            return Err(TargetError::Usage("the built-in target takes no --target-arg".to_owned()));
        }
        let compiler = Compiler::new(&settings.faults).map_err(|error| TargetError::Usage(error.to_string()))?;
        let info = Info {
            name: NAME.to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            passes: plumbline_compiler::passes().into_iter().map(|name| (name.to_owned(), BTreeSet::new())).collect(),
            dialects: DIALECTS.to_vec(),
            kind: TargetKind::Pipelines(plumbline_compiler::usual_pipelines()),
            takes_kernels: true,
            settings: settings.clone(),
            ..Info::default()
        };
        Ok(Box::new(Builtin { compiler, info, spelling: spelling() }))
    }

    fn list(&self) -> Vec<Listing> {
        vec![Listing { name: NAME.to_owned(), package: "part of plumbline".to_owned(), install: None }]
    }

    fn install(&self, _: Spec<'_>, installer: Installer<'_>) -> Result<(), TargetError> {
        (installer.progress)("the built-in target needs no installation");
        Ok(())
    }
}

thread_local! {
    /// While this thread runs a compiler: where it panicked, if it did.
    static PANICKED_AT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs a compiler that lives in this process. A panic is its crash, and is reported as that alone: the reducer
/// provokes it hundreds of times, and libFuzzer's hook would end the process before the program is shown.
pub fn in_process(compile: impl FnOnce() -> Result<Outcome, CompileError>, goal: Goal) -> Outcome {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| match PANICKED_AT.take() {
            Some(_) => PANICKED_AT.set(Some(panic.location().map(ToString::to_string).unwrap_or_default())),
            None => usual(panic),
        }));
    });
    PANICKED_AT.set(Some(String::new()));
    let (compiled, place) = (catch_unwind(AssertUnwindSafe(compile)), PANICKED_AT.take().unwrap_or_default());
    match compiled {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(CompileError::Invalid(message))) => Outcome::Rejected(message.into()),
        Ok(Err(CompileError::Unsupported(message))) if goal != Goal::Compile => Outcome::Lacks(message),
        Ok(Err(CompileError::Unsupported(message))) => Outcome::Refused(message.into()),
        Ok(Err(CompileError::InvalidOutput(message))) => Outcome::InvalidOutput(message.into()),
        Ok(Err(CompileError::Internal(message))) => Outcome::InternalError(message.into()),
        Ok(Err(endless @ CompileError::Endless)) => Outcome::Hang(endless.to_string()),
        Ok(Err(other)) => Outcome::InternalError(other.to_string().into()),
        Err(panic) => {
            let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            let said = said.unwrap_or("no message");
            // Numbers differ from one program to the next, and lines from one version to the next.
            let file = place.split(':').next().unwrap_or_default().rsplit('/').next().unwrap_or_default();
            let reason = Reason::Said(format!("panic in {file}: {}", Source::Panic.normalise(said)));
            Outcome::Crash(Crash { reason, frames: Vec::new(), log: format!("panicked at {place}:\n{said}") })
        }
    }
}

impl Builtin {
    fn outcome(&self, program: &Module, batch: &Batch<'_>) -> Outcome {
        let compile = || match batch.goal {
            Goal::Compile => self.compiler.compile(program, batch.pipeline).map(Outcome::Compiled),
            Goal::Verify | Goal::Reject => self.compiler.verify(program).map(|()| Outcome::Accepted),
        };
        in_process(compile, batch.goal)
    }
}

impl Target for Builtin {
    fn info(&self) -> &Info {
        &self.info
    }

    fn compile(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError> {
        let outcome = |program: &&Module| {
            if self.info.settings.cancel.is_cancelled() {
                return Err(TargetError::Cancelled);
            }
            Ok(if has_passed(batch.deadline) { Outcome::NotRun } else { self.outcome(program, batch) })
        };
        batch.programs.iter().map(outcome).collect()
    }

    fn reproducer(&self, _program: &Module, _pipeline: &Pipeline) -> Result<Reproducer, TargetError> {
        // The case file's header holds the passes and the inputs.
        let mut command: Vec<String> = ["plumbline", "check", "case.mlir", "--target", NAME].map(str::to_owned).into();
        command.extend(self.info.settings.faults.iter().flat_map(|fault| ["--fault".to_owned(), fault.clone()]));
        Ok(Reproducer { command, is_plumbline: true, ..Reproducer::default() })
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities { dialects: Some(&self.spelling), pipeline_check: Some(&self.info), ..Capabilities::default() }
    }
}
