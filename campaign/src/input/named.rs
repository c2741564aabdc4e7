//! Targets as a team has set them up: under its own names, with its own pipelines, and with passes left alone.

use std::time::Duration;

use plumbline_ir::{Module, Pass, Pipeline};
use plumbline_targets::{Batch, Capabilities, Info, Outcome, Reproducer, Target, TargetError, TargetKind};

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
    pub lower: Vec<Pipeline>,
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
        if !self.passes.is_empty() && info.kind.takes_passes() {
            info.kind = TargetKind::Pipelines(self.passes.clone());
        }
        if let TargetKind::Pipelines(pipelines) = &mut info.kind {
            // The later passes may need a skipped one, but the earlier ones do not.
            for pipeline in pipelines {
                let skipped = pipeline.passes.iter().position(|pass| self.skip_passes.contains(&pass.name));
                pipeline.passes.truncate(skipped.unwrap_or(usize::MAX));
            }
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

    fn reproducer(&self, program: &Module, pipeline: &Pipeline) -> Result<Reproducer> {
        self.inner.reproducer(program, pipeline)
    }

    fn capabilities(&self) -> Capabilities<'_> {
        self.inner.capabilities()
    }
}
