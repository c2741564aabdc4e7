//! What makes a function a kernel.
//!
//! Its arguments are one `i32` for each dimension of its grid, then its inputs, its outputs and its scratch memory.

use crate::dialects::func::function;
use crate::{Attr, Block, Op, Type};

pub const SUBLANES: usize = 8;
pub const LANES: usize = 128;

/// The attributes by which a function says how it is launched.
pub(crate) const ATTRS: &[&str] =
    &["dimension_semantics", "iteration_bounds", "scalar_prefetch", "scratch_operands", "window_params"];

/// A reference into a memory space: `vmem` holds vectors and `smem` scalars.
pub fn reference(dims: &[i64], elem: Type, space: &str) -> Type {
    Type::memref(dims, elem).modified(|shaped| shaped.space = Some(Attr::dialect("tpu.memory_space", space)))
}

/// A kernel whose last `scratch` arguments are scratch memory, and that runs once for each point of `grid`.
pub fn kernel(name: &str, body: Block, grid: &[i64], scratch: usize) -> Op {
    let semantics = grid.iter().map(|_| Attr::dialect("tpu.dimension_semantics", "arbitrary"));
    let kernel = function(name, vec![body], Vec::new())
        .with_attr("dimension_semantics", Attr::array(semantics))
        .with_attr("scalar_prefetch", Attr::i64(0))
        .with_attr("scratch_operands", Attr::i64(scratch as i64));
    if grid.is_empty() { kernel } else { kernel.with_attr("iteration_bounds", Attr::i64s(grid)) }
}

pub fn is_kernel(function: &Op) -> bool {
    function.attrs.get("dimension_semantics").is_some()
}

/// The sizes of the grid. Empty for a function that runs once.
pub fn grid(function: &Op) -> Vec<i64> {
    function.ints("iteration_bounds").unwrap_or_default()
}

pub fn scratch_count(function: &Op) -> usize {
    function.int("scratch_operands").and_then(|count| usize::try_from(count).ok()).unwrap_or(0)
}

/// The dimensions of `source` that remain when sizes of 1 are dropped, leading ones first, to give `result`.
pub fn kept_dims(source: &[i64], result: &[i64]) -> Option<Vec<usize>> {
    let (mut kept, mut wanted) = (Vec::new(), result.iter().rev().peekable());
    for (dim, size) in source.iter().enumerate().rev() {
        match wanted.next_if_eq(&size) {
            Some(_) => kept.insert(0, dim),
            None if *size == 1 => {}
            None => return None,
        }
    }
    wanted.peek().is_none().then_some(kept)
}
