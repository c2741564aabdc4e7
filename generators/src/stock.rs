//! What stock MLIR has, so that a campaign on another tool can aim at what that tool adds.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::is_test_pass;

/// Of MLIR 16 and later.
const PASSES: &str = include_str!("stock_passes.txt");
/// `polynomial` is left out: MLIR had it only briefly, and it lives on in a project of its own.
const DIALECTS: &str = "acc affine amdgpu amx arith arm_neon arm_sme arm_sve async bufferization builtin cf complex \
    dlti emitc func gpu index irdl linalg llvm math memref mesh ml_program mpi nvgpu nvvm omp pdl pdl_interp ptr quant \
    rocdl scf shape shard smt sparse_tensor spirv tensor test test_dyn test_irdl_to_cpp tosa transform ub vector \
    wasmssa x86 x86vector xegpu xevm";

/// Test passes count as stock, because nobody aims at them.
pub fn is_stock_pass(name: &str) -> bool {
    static NAMES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| PASSES.split_whitespace().collect());
    NAMES.contains(name) || is_test_pass(name)
}

/// Whether stock MLIR has the op's dialect. It takes the name of a dialect too.
pub fn is_stock_op(name: &str) -> bool {
    static NAMES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| DIALECTS.split_whitespace().collect());
    NAMES.contains(name.split('.').next().unwrap_or(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_projects_own_names_are_not_stock() {
        assert!(is_stock_pass("canonicalize") && is_stock_pass("tosa-to-linalg") && !is_stock_pass("dsp-to-linalg"));
        assert!(is_stock_op("gpu.launch") && is_stock_op("llvm.intr.abs") && !is_stock_op("dsp.fir"));
    }
}
