//! Targets as a team has set them up: under its own names, with its own pipelines, and with passes left alone.

use std::sync::Arc;
use std::time::{Duration, Instant};

use plumbline_ir::versions::Spelling;
use plumbline_ir::{Dialect, Module, Pass, Pipeline};
use plumbline_targets::{Batch, Execution, Info, Outcome, Reproducer, Run, Target, TargetError};

use super::Wanted;

type Result<T> = std::result::Result<T, TargetError>;

/// One `[targets.NAME]` of `plumbline.toml`.
#[derive(Clone, Debug, Default)]
pub struct Named {
    /// What `--target` would have been. Without it, that is the name itself.
    pub tool: Option<String>,
    pub args: Vec<String>,
    pub faults: Vec<String>,
    /// They take the place of the target's usual pipelines.
    pub passes: Vec<Pipeline>,
    /// The passes that plumbline is not to pick.
    pub skip_passes: Vec<String>,
    pub wanted: Wanted,
    pub timeout: Option<Duration>,
}

/// A target that differs from `inner` only in what it says of itself.
struct Tailored {
    inner: Box<dyn Target>,
    info: Info,
}

impl Named {
    pub(crate) fn tailor(&self, name: &str, inner: Box<dyn Target>) -> Result<Box<dyn Target>> {
        let mut info = inner.info().clone();
        self.passes.iter().try_for_each(|pipeline| inner.check_pipeline(pipeline))?;
        for pass in &self.skip_passes {
            if !inner.info().passes.contains_key(pass) {
                // The target's own complaint suggests a spelling.
                inner.check_pipeline(&vec![Pass::new(pass, "")].into())?;
            }
            info.passes.remove(pass);
        }
        if self.tool.is_some() {
            info.name = name.to_owned();
        }
        if !self.passes.is_empty() {
            info.usual_pipelines = self.passes.clone();
        }
        // The later passes may need a skipped one, but the earlier ones do not.
        for pipeline in &mut info.usual_pipelines {
            let skipped = pipeline.passes.iter().position(|pass| self.skip_passes.contains(&pass.name));
            pipeline.passes.truncate(skipped.unwrap_or(usize::MAX));
        }
        Ok(Box::new(Tailored { inner, info }))
    }
}

#[deny(clippy::missing_trait_methods)]
impl Target for Tailored {
    fn info(&self) -> &Info {
        &self.info
    }

    fn compile(&self, batch: &Batch<'_>) -> Result<Vec<Outcome>> {
        self.inner.compile(batch)
    }

    fn first_crash(&self, batch: &Batch<'_>) -> Result<Option<(usize, String)>> {
        self.inner.first_crash(batch)
    }

    fn reproducer(&self, program: &Module, pipeline: &Pipeline) -> Result<Reproducer> {
        self.inner.reproducer(program, pipeline)
    }

    fn spelling(&self, dialects: &[Dialect]) -> Result<Arc<Spelling>> {
        self.inner.spelling(dialects)
    }

    fn check_pipeline(&self, pipeline: &Pipeline) -> Result<()> {
        self.inner.check_pipeline(pipeline)
    }

    fn execute(&self, runs: &[Run<'_>], timeout: Duration) -> Result<Vec<Execution>> {
        self.inner.execute(runs, timeout)
    }

    fn execute_until(&self, runs: &[Run<'_>], timeout: Duration, deadline: Option<Instant>) -> Result<Vec<Execution>> {
        self.inner.execute_until(runs, timeout, deadline)
    }

    fn native_pipeline(&self, program: &Module) -> Option<Pipeline> {
        self.inner.native_pipeline(program)
    }

    fn native_reproducer(&self, run: &Run<'_>, pipeline: &Pipeline) -> Result<Option<Reproducer>> {
        self.inner.native_reproducer(run, pipeline)
    }

    fn to_generic(&self, file: &[u8]) -> Result<Option<std::result::Result<String, String>>> {
        self.inner.to_generic(file)
    }

    fn read(&self, pieces: &[&str], timeout: Duration) -> Result<Option<Vec<Outcome>>> {
        self.inner.read(pieces, timeout)
    }

    fn print(&self, program: &Module) -> Result<String> {
        self.inner.print(program)
    }
}
