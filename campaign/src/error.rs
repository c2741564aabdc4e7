//! What can stop a command.

use std::path::Path;

use plumbline_generators::SelectionError;
use plumbline_ir::PipelineError;
use plumbline_targets::TargetError;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request makes no sense as it stands.
    #[error("{0}")]
    Usage(String),
    /// A file is not what it should be. The text points into it.
    #[error("{0}")]
    Unreadable(String),
    #[error("cannot {doing}: {source}")]
    Io { doing: String, source: std::io::Error },
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Selection(#[from] SelectionError),
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    #[error(transparent)]
    Render(#[from] plumbline_reports::RenderError),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn is_interruption(&self) -> bool {
        matches!(self, Error::Target(TargetError::Cancelled))
    }

    /// For `map_err`: `Error::io("read", path)`.
    pub fn io(verb: &str, path: &Path) -> impl FnOnce(std::io::Error) -> Error {
        let doing = format!("{verb} {}", path.display());
        |source| Error::Io { doing, source }
    }
}

/// `None` if a stop cut the work short, for a caller that still has failures to store.
pub(crate) fn unless_interrupted<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_interruption() => Ok(None),
        result => result.map(Some),
    }
}
