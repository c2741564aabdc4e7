//! The passes that work on `linalg`.

use super::{PassDef, lowers, optimises};

const ANY: &[&str] = &["linalg."];
const GENERIC: &[&str] = &["linalg.generic"];
const MATMULS: &[&str] = &["linalg.matmul", "linalg.batch_matmul", "linalg.generic"];
const GENERALIZED: &[&str] = &["linalg-generalize-named-ops"];

pub(super) fn passes() -> Vec<PassDef> {
    vec![
        // It is never drawn: it comes with a schedule, and `schedules` says which of those preserve meaning.
        optimises(plumbline_ir::schedule::INTERPRETER, &["transform."]).assuming_no_aliasing().weight(0),
        lowers("linalg-generalize-named-ops", ANY).weight(6),
        optimises("linalg-specialize-generic-ops", GENERIC).weight(25),
        optimises("linalg-specialize-generic-ops", ANY).after(GENERALIZED).weight(4),
        optimises("linalg-morph-ops", ANY)
            .always("named-to-category", &["true"])
            .switch("category-to-generic")
            .weight(5),
        optimises("linalg-fold-into-elementwise", &["linalg.elementwise", "linalg.transpose", "linalg.broadcast"]),
        optimises("linalg-named-op-conversion", &["linalg.depthwise"]).weight(6),
        optimises("linalg-fuse-elementwise-ops", GENERIC).weight(25),
        optimises("linalg-fuse-elementwise-ops", ANY).after(GENERALIZED),
        optimises("linalg-fold-unit-extent-dims", GENERIC).switch("use-rank-reducing-slices").weight(15),
        optimises("linalg-fold-unit-extent-dims", ANY).switch("use-rank-reducing-slices").after(GENERALIZED).weight(6),
        optimises("linalg-inline-scalar-operands", GENERIC).weight(6),
        optimises("linalg-detensorize", GENERIC).switch("aggressive-mode").weight(4),
        optimises("linalg-block-pack-matmul", MATMULS)
            .always("block-factors", &["2,2,2", "2,3,1", "1,2,4", "3,2,2"])
            .switch("allow-padding")
            .option("mnk-order", &["0,1,2", "1,0,2", "2,1,0", "1,2,0"])
            .option("mnk-padded-multiples", &["2,2,2", "4,4,4"])
            .switch("lhs-transpose-inner-blocks")
            .switch("lhs-transpose-outer-blocks")
            .switch("rhs-transpose-inner-blocks")
            .switch("rhs-transpose-outer-blocks")
            .weight(8),
        lowers("convert-linalg-to-loops", ANY),
        lowers("convert-linalg-to-affine-loops", ANY),
        lowers("convert-linalg-to-parallel-loops", ANY).weight(6),
    ]
}
