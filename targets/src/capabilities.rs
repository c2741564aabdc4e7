//! What only some targets can do, and what stands in where one cannot.

use std::sync::Arc;
use std::time::{Duration, Instant};

use plumbline_ir::versions::Spelling;
use plumbline_ir::{Dialect, Module, Pipeline};

use crate::{
    Batch, BlockId, Code, Crash, Execution, ExpectedValue, Info, NativeTest, NoCoverage, Outcome, Reproducer, Run,
    Target, TargetError, WrongCall,
};

#[derive(Clone, Copy, Default)]
pub struct Capabilities<'t> {
    pub dialects: Option<&'t dyn Dialects>,
    pub syntax: Option<&'t dyn Syntax>,
    pub bulk_reader: Option<&'t dyn BulkReader>,
    pub round_trip: Option<&'t dyn RoundTrip>,
    pub pipeline_check: Option<&'t dyn PipelineCheck>,
    pub crash_search: Option<&'t dyn CrashSearch>,
    pub stages: Option<&'t dyn Stages>,
    pub complaints: Option<&'t dyn Complaints>,
    pub rewrites: Option<&'t dyn crate::Rewrites>,
    pub runner: Option<&'t dyn Runner>,
    pub instrument: Option<&'t dyn Instrument>,
}

/// For a compiler that lacks some ops, or spells them in an older way.
pub trait Dialects {
    /// What the compiler has of these dialects, and how it spells them.
    fn spelling(&self, dialects: &[Dialect]) -> Result<Arc<Spelling>, TargetError>;
}

impl Dialects for Arc<Spelling> {
    fn spelling(&self, _: &[Dialect]) -> Result<Arc<Spelling>, TargetError> {
        Ok(Arc::clone(self))
    }
}

/// For a compiler with a parser and a printer of its own.
pub trait Syntax {
    /// Bytecode or custom syntax in generic form, or the compiler's complaint.
    fn to_generic(&self, file: &[u8]) -> Result<Result<String, String>, TargetError>;

    /// The program as the compiler's own tools read it: in its custom syntax if that reads back as the same program.
    fn print(&self, program: &Module) -> Result<String, TargetError>;
}

/// For a compiler that can read many files in one process.
pub trait BulkReader {
    /// Reads and verifies each piece of text. A good one is [`Outcome::Compiled`].
    fn read(&self, pieces: &[&str], timeout: Duration) -> Result<Vec<Outcome>, TargetError>;
}

/// For a compiler that reads all that it prints.
pub trait RoundTrip {
    /// Prints each program in each of its forms, and reads that again: [`Outcome::Compiled`] holds what came back, and
    /// [`Outcome::InvalidOutput`] says why nothing did.
    fn round_trip(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError>;
}

/// For a compiler that knows more about a pipeline than [`Info::passes`] says.
pub trait PipelineCheck {
    /// Refuses a pipeline that names a pass or option that the compiler lacks, or that could not be scheduled.
    fn check_pipeline(&self, pipeline: &Pipeline) -> Result<(), TargetError>;
}

/// For a compiler that can find the first crash of a batch more cheaply than all its outcomes.
pub trait CrashSearch {
    /// The position of the first program that crashes the compiler. A reducer needs no more.
    fn first_crash(&self, batch: &Batch<'_>) -> Result<Option<(usize, Crash)>, TargetError>;
}

/// For a whole compiler that can be stopped partway, so that a failure can be blamed on one of its passes.
pub trait Stages {
    /// The name of each stage that it can stop after, in order, with the outcome of compiling that far.
    fn stages(&self, program: &Module, timeout: Duration) -> Result<Vec<(String, Outcome)>, TargetError>;
}

/// For a compiler whose own code coverage may be measurable.
pub trait Instrument {
    /// A second way to run it, which starts with no block reached. The target itself stays untouched.
    fn instrument(&self) -> Result<Box<dyn Instrumented + '_>, NoCoverage>;
}

pub trait Instrumented: Sync {
    fn code(&self) -> &Code;

    /// As [`Target::compile`], with the blocks that each program was the first to reach, and the `watched` ones that it
    /// reached at all.
    fn compile(&self, batch: &Batch<'_>, watched: &[BlockId]) -> Result<Vec<(Outcome, Vec<BlockId>)>, TargetError>;
}

/// For a compiler that takes several runs to tell invalid output from a refusal, or from invalid input.
pub trait Complaints {
    /// The positions of programs on which the passes end with a sought error, whatever lies behind it: at least one, if
    /// there is any. A reducer needs no more.
    fn complaining(
        &self,
        batch: &Batch<'_>,
        is_sought: &dyn Fn(crate::Diagnostic) -> bool,
    ) -> Result<Vec<usize>, TargetError>;
}

/// For a compiler whose code can be run.
pub trait Runner {
    /// One execution for each run, in order. The limits are those of a [`Batch`].
    fn execute(
        &self,
        runs: &[Run<'_>],
        timeout: Duration,
        deadline: Option<Instant>,
    ) -> Result<Vec<Execution>, TargetError>;

    /// The passes by which it lowers this program, so that a disagreement can be blamed on one.
    fn lowering(&self, _program: &Module) -> Pipeline {
        Pipeline::default()
    }

    /// Files and a command that run the function after `pipeline`, using only the compiler's own tools. Where they
    /// can, they compare its values with `expected`: see [`crate::Reproduced::WrongValue`].
    fn native_reproducer(
        &self,
        _run: &Run<'_>,
        _pipeline: &Pipeline,
        _expected: &[ExpectedValue],
    ) -> Result<Option<Reproducer>, TargetError> {
        Ok(None)
    }

    /// Better still, for tools like `mlir-opt`: a test that checks the function's values. `None` if it does not fail.
    fn native_test(&self, _call: &WrongCall<'_>) -> Result<Option<NativeTest>, TargetError> {
        Ok(None)
    }
}

impl Info {
    /// Refuses a pipeline that names a pass or an option that is not listed.
    pub(crate) fn check_names(&self, pipeline: &Pipeline) -> Result<(), TargetError> {
        for pass in &pipeline.passes {
            let (name, target) = (&pass.name, &self.name);
            if !self.kind.takes_passes() {
                return Err(TargetError::Usage(format!("{target} always runs its own passes; use --passes none")));
            }
            let known = self.passes.get(name).ok_or_else(|| TargetError::unknown_pass(self, name))?;
            if let Some(unknown) = pass.options.iter().find(|option| !known.contains(&option.name)) {
                let known = known.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
                let (unknown, known) = (&unknown.name, if known.is_empty() { "none" } else { &known });
                return Err(TargetError::Usage(format!(
                    "`{name}` of {target} has no option `{unknown}`; it has {known}"
                )));
            }
        }
        Ok(())
    }
}

impl PipelineCheck for Info {
    fn check_pipeline(&self, pipeline: &Pipeline) -> Result<(), TargetError> {
        self.check_names(pipeline)
    }
}

impl dyn Target + '_ {
    pub fn runner(&self) -> Option<&dyn Runner> {
        self.capabilities().runner
    }

    pub fn syntax(&self) -> Option<&dyn Syntax> {
        self.capabilities().syntax
    }

    /// Without [`Dialects`], it has every op in today's spelling.
    pub fn spelling(&self, dialects: &[Dialect]) -> Result<Arc<Spelling>, TargetError> {
        self.capabilities().dialects.map_or_else(|| Ok(Arc::default()), |own| own.spelling(dialects))
    }

    /// Without [`Syntax`], in generic form.
    pub fn print(&self, program: &Module) -> Result<String, TargetError> {
        self.syntax().map_or_else(|| Ok(program.to_string()), |syntax| syntax.print(program))
    }

    /// Without [`PipelineCheck`], by the names alone.
    pub fn check_pipeline(&self, pipeline: &Pipeline) -> Result<(), TargetError> {
        self.capabilities().pipeline_check.unwrap_or(self.info()).check_pipeline(pipeline)
    }

    /// Without [`CrashSearch`], one program at a time.
    pub fn first_crash(&self, batch: &Batch<'_>) -> Result<Option<(usize, Crash)>, TargetError> {
        if let Some(search) = self.capabilities().crash_search {
            return search.first_crash(batch);
        }
        for (at, programs) in batch.programs.chunks(1).enumerate() {
            if let Some(Outcome::Crash(crash)) = self.compile(&Batch { programs, ..*batch })?.pop() {
                return Ok(Some((at, crash)));
            }
        }
        Ok(None)
    }
}
