//! The passes that work on `vector`.

use super::{PassDef, lowers, optimises, unjudged};

const VECTORS: &[&str] = &["vector."];
const TRANSFERS: &[&str] = &["vector.transfer_"];
const MATRICES: &[&str] = &["vector.contract", "vector.transfer_"];

pub(super) fn passes() -> Vec<PassDef> {
    let to_scf = || {
        let pass = lowers("convert-vector-to-scf", TRANSFERS).switch("full-unroll").switch("lower-tensors");
        pass.option("target-rank", &["1", "0", "2"])
    };
    vec![
        // Most of the dialect's rewrites are canonicalizations.
        optimises("canonicalize", VECTORS).weight(40),
        lowers("lower-vector-mask", &["vector.mask"]).weight(15),
        lowers("lower-vector-multi-reduction", &["vector.multi_reduction"])
            .option("lowering-strategy", &["inner-reduction", "inner-parallel"])
            .weight(15),
        optimises("lower-vector-to-from-elements-to-shuffle-tree", &["vector.from_elements"]),
        to_scf().weight(20),
        to_scf().after(&["lower-vector-mask"]),
        lowers("convert-vector-to-llvm", VECTORS)
            .always("force-32bit-vector-indices", &["false"])
            .switch("use-vector-alignment")
            .option("vector-contract-lowering", &["dot", "outerproduct", "parallelarith", "llvmintr"])
            .option("vector-transpose-lowering", &["eltwise", "shuffle1d", "shuffle16x16", "llvmintr"])
            .weight(8),
        unjudged("vector-bufferize", &["vector.transfer_", "vector.gather"]).weight(1),
        unjudged("convert-vector-to-spirv", VECTORS).weight(1),
        unjudged("convert-vector-to-gpu", MATRICES).switch("use-nvgpu").weight(1),
        unjudged("convert-vector-to-xegpu", MATRICES).weight(1),
        unjudged("convert-vector-to-amx", &["vector.contract"]).weight(1),
        unjudged("convert-vector-to-arm-sme", VECTORS).weight(1),
        unjudged("arm-sme-vector-legalization", VECTORS).weight(1),
        unjudged("xegpu-vector-linearize", VECTORS).weight(1),
    ]
}
