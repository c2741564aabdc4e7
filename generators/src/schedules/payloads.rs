//! The ops that payloads are made of.

/// The dialects of payloads, where only `transform` is named.
pub(crate) const DIALECTS: [&str; 6] = ["arith", "linalg", "memref", "scf", "tensor", "vector"];
/// The ops that a payload is made around. Most steps are for structured ops, and lead to the others.
pub(super) const OPS: [(&[&str], usize); 7] = [
    (&["linalg.generic", "linalg.index", "linalg.reduce"], 8),
    (&["linalg.matmul", "linalg.batch_matmul", "linalg.contract", "linalg.fill", "linalg.add"], 3),
    (&["linalg.conv_2d_nhwc_hwcf", "linalg.depthwise_conv_2d_nhwc_hwcm", "linalg.pooling_nhwc_max"], 2),
    (&["linalg.pack", "linalg.unpack", "linalg.transpose"], 3),
    (&["tensor.pad", "tensor.concat", "tensor.extract_slice", "tensor.insert_slice", "tensor.expand_shape"], 2),
    (&["vector.contract", "vector.transfer_read", "vector.transfer_write", "vector.mask", "vector.scan"], 3),
    (&["scf.for", "scf.forall"], 1),
];
