//! `tpu` ops appear only in kernels, which `kernel` builds whole.

use plumbline_ir::dialects::func::Func;
use plumbline_ir::dialects::tpu::Tpu;

use super::Recipe;

pub(super) fn recipe(op: Tpu) -> Recipe {
    use Tpu::*;
    match op {
        VectorStore | StridedLoad | StridedStore | MemRefSlice | MemRefSqueeze | Iota | Concatenate | DynamicRotate
        | Bitcast | DynamicGather | Matmul => Recipe::PartOf(Func::Func.into()),
        _ => Recipe::Never,
    }
}
