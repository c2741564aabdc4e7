//! What Triton's passes for AMD bring in.

use crate::decl::{ANY, OpDef, op};

fn buffer_access() -> OpDef {
    op().operands("operands", ANY).results("result", ANY).tolerates(&["cache", "cachePolicy", "contiguity"])
}

dialect! {
    Amdg "amdg", docs: "Triton's TritonAMDGPUOps.td";

    BufferLoad "buffer_load" => buffer_access(),
    BufferStore "buffer_store" => buffer_access(),
    BufferAtomicRmw "buffer_atomic_rmw" => buffer_access().tolerates(&["atomic_rmw_op", "sem", "scope"]),
    InThreadTranspose "in_thread_transpose" => op().operand("src", ANY).result("result", ANY),
}
