//! What Triton's passes for NVIDIA bring in.

use crate::decl::{ANY, op};

dialect! {
    Ttng "ttng", docs: "Triton's TritonNvidiaGPUOps.td";

    WarpGroupDot "warp_group_dot" => op()
        .operands("operands", ANY)
        .result("d", ANY)
        .tolerates(&["inputPrecision", "isAsync", "maxNumImpreciseAcc"]),
    WarpGroupDotWait "warp_group_dot_wait" => op().operands("inputs", ANY).results("outputs", ANY).tolerates(&["pendings"]),
    FenceAsyncShared "fence_async_shared" => op().tolerates(&["bCluster"]),
}
