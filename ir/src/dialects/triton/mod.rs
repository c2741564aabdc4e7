//! Triton's dialects. Kernels are written in `tt`; `ttg` gives each tensor a layout over registers, lanes and warps.

mod emitter;
mod gpu;
pub mod kernel;
mod layout;
mod rules;
pub mod tt;
pub mod ttg;
mod types;

pub use emitter::Emitter;
pub use gpu::{Arch, Gpu};
pub use layout::{Blocked, Layout};
pub use types::{MemDesc, is_own_type, layout_of, pointee, pointer, with_layout};
