//! Why a target cannot go on. What a compiler does with one program is an outcome, and never one of these.

use crate::Info;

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
