//! The passes that work on `memref`.

use plumbline_ir::Module;
use plumbline_ir::dialects::func::signature;
use plumbline_ir::dialects::memref::{MemRef, has_identity_layout};

use super::{PassDef, has_op, lowers, optimises, unjudged};

const VIEWS: &[&str] = &["memref.subview", "memref.expand_shape", "memref.collapse_shape", "memref.cast"];
const METADATA: &[&str] =
    &["memref.subview", "memref.expand_shape", "memref.collapse_shape", "memref.extract_strided_metadata"];
const ACCESSES: &[&str] = &["memref.load", "memref.store", "vector.load", "vector.store", "vector.transfer"];

pub(super) fn passes() -> Vec<PassDef> {
    vec![
        optimises("fold-memref-alias-ops", VIEWS).weight(20),
        lowers("expand-strided-metadata", METADATA).weight(12),
        lowers("memref-expand", &["memref.reshape", "memref.atomic_rmw"]).weight(6),
        lowers("expand-realloc", &["memref.realloc"]).switch("emit-deallocs"),
        optimises("flatten-memref", ACCESSES).weight(4),
        optimises("normalize-memrefs", &["memref.alloc"])
            .weight(5)
            .preserving_if(|program, _| keeps_signatures(program)),
        optimises("mem2reg", &["memref.alloca"]).switch("region-simplify").weight(12),
        optimises("sroa", &["memref.alloca"]).weight(8),
        optimises("mem2reg", &["memref.alloca"]).after(&["sroa"]).weight(4),
        // A check that fails in a defined program is a wrong result like any other.
        optimises("generate-runtime-verification", &["memref.", "tensor."]).weight(4),
        unjudged("memref-emulate-wide-int", &["memref."]).always("widest-int-supported", &["16", "32"]),
    ]
}

/// Normalising a layout moves the elements, which a caller or a reinterpreting view would see.
fn keeps_signatures(program: &Module) -> bool {
    !has_op(program, |op| {
        let mut types =
            signature(op).into_iter().flat_map(|signature| signature.inputs.iter().chain(&signature.results));
        op.is(MemRef::ReinterpretCast) || types.any(|ty| ty.is_memref() && !has_identity_layout(ty))
    })
}
