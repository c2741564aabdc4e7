//! What users hand in: files, flags and the targets of `plumbline.toml`.

pub(crate) mod against;
mod apart;
pub(crate) mod artifact;
pub(crate) mod definitions;
pub mod files;
mod globs;
mod named;
mod options;
pub(crate) mod run_lines;
pub(crate) mod seeds;
pub(crate) mod suite;
mod task;
mod wanted;

pub use self::named::Named;
pub use self::options::Options;
pub use self::task::Request;
pub(crate) use self::task::{Effort, Program, Task};
pub use self::wanted::Wanted;
