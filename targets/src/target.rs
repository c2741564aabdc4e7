//! What a campaign asks of a compiler.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use plumbline_ir::versions::Spelling;
use plumbline_ir::{Attr, Dialect, Module, Pipeline};

/// A compiler under test. It is shared by all jobs, which call it at the same time.
pub trait Target: Send + Sync {
    fn info(&self) -> &Info;

    /// One outcome for each program, in order. Programs go in and come out in today's spelling.
    fn compile(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError>;

    /// The position and signature of the first program that crashes the compiler. A reducer needs no more, and a
    /// target may be able to say it from one process.
    fn first_crash(&self, batch: &Batch<'_>) -> Result<Option<(usize, String)>, TargetError> {
        for (at, programs) in batch.programs.chunks(1).enumerate() {
            if let Some(Outcome::Crash { signature, .. }) = self.compile(&Batch { programs, ..*batch })?.pop() {
                return Ok(Some((at, signature)));
            }
        }
        Ok(None)
    }

    /// How to see what the compiler does with a program, using only its own tools.
    fn reproducer(&self, program: &Module, pipeline: &Pipeline) -> Result<Reproducer, TargetError>;

    /// What the compiler has of these dialects, and how it spells them.
    fn spelling(&self, _dialects: &[Dialect]) -> Result<Arc<Spelling>, TargetError> {
        Ok(Arc::default())
    }

    /// Refuses a pipeline that names a pass or option that the compiler lacks, or that could not be scheduled.
    fn check_pipeline(&self, pipeline: &Pipeline) -> Result<(), TargetError> {
        match pipeline.passes.iter().find(|pass| !self.info().passes.contains_key(&pass.name)) {
            Some(pass) => Err(TargetError::unknown_pass(self.info(), &pass.name)),
            None => Ok(()),
        }
    }

    /// Runs programs as native code. One execution for each run, in order.
    fn execute(&self, runs: &[Run<'_>], timeout: Duration) -> Result<Vec<Execution>, TargetError> {
        self.execute_until(runs, timeout, None)
    }

    /// Like [`Target::execute`], with a deadline as in [`Batch::deadline`]. This is the one to implement.
    fn execute_until(
        &self,
        runs: &[Run<'_>],
        _timeout: Duration,
        _deadline: Option<Instant>,
    ) -> Result<Vec<Execution>, TargetError> {
        Ok(vec![Execution::Unavailable("the target runs no native code".to_owned()); runs.len()])
    }

    /// The passes by which [`Target::execute`] lowers this program, so that a disagreement can be blamed on one.
    fn native_pipeline(&self, _program: &Module) -> Option<Pipeline> {
        None
    }

    /// Files and a command that run the function natively after `pipeline`, using only the compiler's own tools.
    fn native_reproducer(&self, _run: &Run<'_>, _pipeline: &Pipeline) -> Result<Option<Reproducer>, TargetError> {
        Ok(None)
    }

    /// Bytecode or custom syntax in generic form, or the compiler's complaint. `None` if it reads no files.
    fn to_generic(&self, _file: &[u8]) -> Result<Option<Result<String, String>>, TargetError> {
        Ok(None)
    }

    /// Reads and verifies many pieces of text. A good one is [`Outcome::Compiled`]. `None` if it reads no files.
    fn read(&self, _pieces: &[&str], _timeout: Duration) -> Result<Option<Vec<Outcome>>, TargetError> {
        Ok(None)
    }

    /// The program as the compiler's own tools read it: in its custom syntax if that reads back as the same program.
    fn print(&self, program: &Module) -> Result<String, TargetError> {
        Ok(program.to_string())
    }
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Info {
    /// As findings name it: `builtin`, `mlir@22`, or the path that the user gave.
    pub name: String,
    pub version: String,
    pub assertions: bool,
    /// Each pass, with the names of its options.
    pub passes: BTreeMap<String, BTreeSet<String>>,
    /// What a campaign generates for it unless told otherwise, as `--dialect` names them. Empty means all of MLIR.
    pub dialects: Vec<&'static str>,
    /// The pipelines that it is normally run with. Where there are any, a campaign draws from these alone.
    pub usual_pipelines: Vec<Pipeline>,
    /// It always runs its own passes, so [`Goal::Compile`] does the whole job even under an empty pipeline.
    pub fixed_pipeline: bool,
    /// Whether [`Target::execute`] can run anything.
    pub native: bool,
    /// It prints no IR, so what it compiles can only be judged by running it: [`Target::execute`] takes the place of
    /// [`Goal::Compile`]. Such a compiler is free to flush subnormals and to regroup float arithmetic.
    pub runs_only: bool,
    /// The time after which passes on a small program are probably hanging, if the target has measured its own speed.
    pub patience: Option<Duration>,
    /// It is newer than any release that plumbline has version tables for, or does not say which release it is.
    pub newer_than_tables: bool,
    /// What it was opened with.
    pub settings: Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    /// Only run the verifier, on programs that it should accept.
    Verify,
    /// Only run the verifier, on programs that it should reject.
    Reject,
    Compile,
}

#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    pub programs: &'a [&'a Module],
    pub pipeline: &'a Pipeline,
    pub goal: Goal,
    /// How long one program may take.
    pub timeout: Duration,
    /// No process starts after this. The programs that are left get [`Outcome::NotRun`].
    pub deadline: Option<Instant>,
}

/// Messages are the compiler's own, without the place in the batch that they point at.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// The verifier let the program through. The answer to [`Goal::Verify`] and [`Goal::Reject`].
    Accepted,
    Compiled(Module),
    /// The compiler succeeded, but plumbline cannot read what it printed.
    Unreadable(String),
    /// The compiler lacks this op, type or attribute.
    Lacks(String),
    /// Its verifier refused the input.
    Rejected(String),
    /// A pass failed cleanly, or said "not supported".
    Refused(String),
    /// The passes succeeded, and the compiler's own verifier refuses their output.
    InvalidOutput(String),
    InternalError(String),
    /// The process died. `signature` is the same for the same cause: the failed assertion, or the top stack frames.
    Crash {
        signature: String,
        log: String,
    },
    /// It passed its limit of time, memory or output, which the text names.
    Hang(String),
    /// The deadline came first, or two other programs of the batch had already hung or died after their output.
    NotRun,
}

/// A function to run natively on each of `inputs`.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    pub program: &'a Module,
    pub entry: &'a str,
    pub inputs: &'a [Vec<Attr>],
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Execution {
    /// For each input: the results, then the final contents of the memref arguments. Shaped values are dense
    /// constants with the sizes that they had at run time.
    Returned(Vec<Vec<Attr>>),
    /// The native code died or did not end.
    Died(String),
    /// It could not be lowered or run, for this reason.
    Unavailable(String),
    /// The compiler gave no code, for a reason that is its own. Only from a target that [`Info::runs_only`].
    Failed(Outcome),
    /// As [`Outcome::NotRun`].
    NotRun,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reproducer {
    /// A program and its arguments, to be run in the finding's folder, where the program is `case.mlir`.
    pub command: Vec<String>,
    /// Further files for that folder, by name.
    pub files: Vec<(String, String)>,
    /// What a reader of the report should know about this target.
    pub notes: Vec<String>,
    /// Set if `command` is a run of a tool like `mlir-opt`.
    pub opt: Option<OptTool>,
    /// The compiler is part of plumbline, so `command` only repeats what plumbline has just done.
    pub is_plumbline: bool,
}

/// A tool like `mlir-opt`, as a reproducer runs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptTool {
    /// The tool with the user's own arguments. It reads IR on its standard input, verifies it and prints it.
    pub command: Vec<String>,
    /// The further flags that plumbline runs it with. A few bugs show only under them.
    pub exact_flags: Vec<String>,
}

/// Asks running work to stop. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// The flag itself, for a signal handler to set.
    pub fn flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.0)
    }
}

/// How to open a target.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// Passed to the compiler on every run.
    pub args: Vec<String>,
    /// The faults to switch on in the built-in target.
    pub faults: Vec<String>,
    /// Every run of a tool loads it from the disk, and none is forked from a loaded copy.
    pub loads_afresh: bool,
    pub cancel: Cancel,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    #[error("interrupted")]
    Cancelled,
    /// The target is not there. The text says how to get it.
    #[error("{0}")]
    Missing(String),
    /// The user asked for something that the target does not have.
    #[error("{0}")]
    Usage(String),
    /// The tool does not behave like the kind of compiler that it was taken for.
    #[error("{0}")]
    Broken(String),
    /// The machine's limits kept a compiler from starting a process or a thread. The text is the compiler's own.
    #[error("the compiler could not start a process or thread; use fewer --jobs, or raise the limits: {0}")]
    Exhausted(String),
    #[error("{doing}: {source}")]
    Io { doing: String, source: std::io::Error },
}

impl TargetError {
    pub(crate) fn io(doing: &str) -> impl FnOnce(std::io::Error) -> TargetError {
        move |source| TargetError::Io { doing: doing.to_owned(), source }
    }

    pub(crate) fn unknown_pass(info: &Info, name: &str) -> TargetError {
        let similarity = |known: &&String| (strsim::normalized_levenshtein(known, name) * 100.0) as u32;
        let nearest = info.passes.keys().max_by_key(similarity).filter(|known| similarity(known) >= 60);
        let hint = nearest.map(|known| format!("; did you mean `{known}`?")).unwrap_or_default();
        TargetError::Usage(format!("{} has no pass `{name}`{hint}", info.name))
    }
}
