//! What a campaign asks of a compiler.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use plumbline_ir::{Module, Pipeline};

use crate::{Batch, Capabilities, Outcome, PassHelp, TargetError};

/// A compiler under test. It is shared by all jobs, which call it at the same time.
pub trait Target: Send + Sync {
    fn info(&self) -> &Info;

    /// One outcome for each program, in order. Programs go in and come out in today's spelling.
    fn compile(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>, TargetError>;

    /// How to see what the compiler does with a program, using only its own tools.
    fn reproducer(&self, program: &Module, pipeline: &Pipeline) -> Result<Reproducer, TargetError>;

    /// What else it can do.
    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities::default()
    }
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Info {
    /// As findings name it: `builtin`, `mlir@22`, or the path that the user gave.
    pub name: String,
    pub version: String,
    pub assertions: bool,
    pub kind: TargetKind,
    pub speed: Speed,
    pub lineage: Lineage,
    /// Each pass, with the names of its options.
    pub passes: BTreeMap<String, BTreeSet<String>>,
    /// The flags of its command line that are no passes.
    pub flags: BTreeSet<String>,
    /// The passes that may be run unasked, as the tool's own help describes them.
    pub pass_help: BTreeMap<String, PassHelp>,
    /// The program, if it is a tool like `mlir-opt`.
    pub tool: Option<PathBuf>,
    /// What a campaign generates for it unless told otherwise, as `--dialect` names them. Empty means all of MLIR.
    pub dialects: Vec<&'static str>,
    /// It lays out and lowers kernels, where another compiler would see only a function on memrefs.
    pub takes_kernels: bool,
    /// The time after which passes on a small program are probably hanging, if the target has measured its own speed.
    pub patience: Option<Duration>,
    /// It is newer than any release that plumbline has version tables for, or does not say which release it is.
    pub newer_than_tables: bool,
    /// What it was opened with.
    pub settings: Settings,
}

/// Who chooses the passes, and what comes out of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum TargetKind {
    /// It runs any of its passes, in any order, and prints IR.
    #[default]
    AnyPasses,
    /// Likewise, but it is normally run with one of these pipelines, so a campaign draws from them alone.
    Pipelines(Vec<Pipeline>),
    /// A whole compiler, which runs its own passes under an empty pipeline, and prints the lowered IR.
    ToIr,
    /// A whole compiler that prints no IR, so its work is judged through its [`crate::Runner`]. It is free to flush
    /// subnormals and to regroup float arithmetic.
    ToCode,
}

impl TargetKind {
    /// Whether its user chooses the passes.
    pub fn takes_passes(&self) -> bool {
        matches!(self, TargetKind::AnyPasses | TargetKind::Pipelines(_))
    }

    pub fn prints_ir(&self) -> bool {
        *self != TargetKind::ToCode
    }

    pub fn pipelines(&self) -> &[Pipeline] {
        match self {
            TargetKind::Pipelines(pipelines) => pipelines,
            _ => &[],
        }
    }
}

/// How a compiler stands to upstream MLIR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lineage {
    #[default]
    Unrelated,
    /// A release of `mlir-opt`.
    Stock,
    /// Another tool like it, which may have ops and passes of its own.
    Downstream,
}

/// What one small program costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Speed {
    /// Milliseconds at most, and less in a batch.
    #[default]
    Fast,
    /// Up to seconds.
    Slow,
}

impl Speed {
    /// How long one program may take, unless the user says otherwise.
    pub fn timeout(self) -> Duration {
        Duration::from_secs(match self {
            Speed::Fast => 10,
            Speed::Slow => 60,
        })
    }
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
    /// Likewise its environment, as `NAME=value`.
    pub exact_environment: Vec<String>,
    /// The flags with which it printed custom syntax in a round trip, and those with which it tested its other forms.
    pub custom_flags: Vec<String>,
    pub round_trip_flags: Vec<String>,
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
