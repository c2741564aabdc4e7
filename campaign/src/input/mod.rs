//! What users hand in: files, flags and the targets of `plumbline.toml`.

pub(crate) mod artifact;
pub(crate) mod definitions;
pub mod files;
mod globs;
mod named;
mod options;
pub(crate) mod seeds;
mod task;
mod wanted;

pub use self::named::Named;
pub use self::options::Options;
pub use self::task::Request;
pub(crate) use self::task::Task;
pub use self::wanted::Wanted;
