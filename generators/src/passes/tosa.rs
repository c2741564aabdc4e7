//! The passes that work on `tosa`.

use std::sync::LazyLock;

use plumbline_ir::dialects::tosa::{Tosa, specification_violations};
use plumbline_ir::{Module, Pipeline, Violation};

use super::{Offered, PassDef, lowers, optimises, unjudged};

const ANY: &[&str] = &["tosa."];
const NAMED: &[&str] =
    &["tosa.conv", "tosa.depthwise", "tosa.matmul", "tosa.avg_pool", "tosa.max_pool", "tosa.transpose"];
const TO_TENSOR: &[&str] = &["tosa.concat", "tosa.pad", "tosa.reshape", "tosa.slice"];
const TO_SCF: &[&str] = &["tosa.cond_if", "tosa.while_loop", "tosa.scatter"];
const TO_ARITH: &[&str] = &["tosa.const", "tosa.apply_scale"];

const EXTENSIONS: &str = "int16,int4,bf16,controlflow,doubleround,inexactround";
const ATTACH_TARGET: &str = "tosa-attach-target{profiles=pro_int,pro_fp extensions=int16,int4,bf16,controlflow,doubleround,inexactround level=8k}";

/// What `tosa-to-linalg` lowers: all that no other pass does.
static TO_LINALG: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let others = [NAMED, TO_TENSOR, TO_SCF, TO_ARITH, &["tosa.yield"]].concat();
    Tosa::ALL.iter().map(|op| op.name()).filter(|name| !others.iter().any(|other| name.starts_with(other))).collect()
});

/// TOSA's dialect is wider than its specification, whose own rules are `tosa-validate`'s to enforce. Releases that
/// validate against an older specification have no such options.
fn specification(pipeline: &Pipeline, offered: &Offered, program: &Module) -> Option<Violation> {
    let is_set = |name, value| pipeline.passes.iter().any(|pass| pass.options.get(name) == Some(value));
    let only_validates =
        pipeline.passes.iter().all(|pass| matches!(pass.name.as_str(), "tosa-attach-target" | "tosa-validate"));
    let is_strict = only_validates && is_set("strict-op-spec-alignment", "true") && is_set("level", "8k");
    let is_modern = offered.get("tosa-validate")?.contains("allow-invalid-op-datatype-combinations");
    if is_strict && is_modern { specification_violations(program).pop() } else { None }
}

pub(super) fn passes() -> Vec<PassDef> {
    // `tosa-to-linalg` fails on any op that these would have taken.
    const BEFORE_LINALG: &[&str] = &["tosa-to-scf", "tosa-optional-decompositions", "tosa-to-linalg-named"];
    const BEFORE_ARITH: &[&str] =
        &["tosa-to-scf", "tosa-optional-decompositions", "tosa-to-linalg-named", "tosa-to-linalg", "tosa-to-tensor"];
    let to_arith =
        |triggers| lowers("tosa-to-arith", triggers).always("include-apply-rescale", &["true"]).switch("use-32-bit");
    let validate = || {
        unjudged("tosa-validate", ANY)
            .with_others()
            .checker()
            .enforcing(specification)
            .always("strict-op-spec-alignment", &["true"])
    };
    vec![
        optimises("tosa-infer-shapes", ANY),
        optimises("tosa-layerwise-constant-fold", &["tosa.transpose", "tosa.reduce", "tosa.reciprocal"])
            .switch("aggressive-reduce-constant")
            .weight(20),
        optimises("tosa-optional-decompositions", &["tosa.conv2d", "tosa.depthwise", "tosa.transpose_conv"]).weight(20),
        optimises("tosa-reduce-transposes", &["tosa.transpose"]).weight(20),
        optimises("tosa-make-broadcastable", ANY).weight(1).alone(),
        optimises("tosa-arith-const-to-tosa-const", &["tosa.apply_scale"]).weight(1).alone(),
        unjudged("tosa-convert-integer-type-to-signless", ANY).weight(1),
        unjudged("tosa-narrow-i64-to-i32", ANY).switch("aggressive-rewrite").switch("convert-function-boundaries"),
        unjudged("tosa-narrow-f64-to-f32", ANY).switch("aggressive-rewrite").switch("convert-function-boundaries"),
        // With these settings it is held to the specification. They were its own options before they were a pass's.
        validate().after(&[ATTACH_TARGET]).weight(10),
        validate()
            .always("profile", &["pro_int,pro_fp"])
            .always("extension", &[EXTENSIONS])
            .always("level", &["8k"])
            .weight(4),
        lowers("tosa-to-linalg", &TO_LINALG).after(BEFORE_LINALG).weight(35),
        lowers("tosa-to-linalg-named", NAMED).switch("prefer-conv2d-kernel-layout-hwcf").weight(25),
        lowers("tosa-to-tensor", TO_TENSOR).weight(15),
        lowers("tosa-to-scf", TO_SCF).weight(15),
        to_arith(TO_ARITH).weight(6),
        to_arith(&TO_LINALG).after(BEFORE_ARITH).weight(25),
    ]
}
