//! The passes that work on `stablehlo`.

use super::{PassDef, lowers, optimises, unjudged};

const ANY: &[&str] = &["stablehlo."];
const DYNAMIC: &[&str] = &["stablehlo.dynamic_", "stablehlo.get_dimension_size"];
/// What older versions of StableHLO lack, and the expander writes in other ops.
const RECENT: &[&str] = &["stablehlo.tan", "stablehlo.gather", "stablehlo.scatter"];

pub(super) fn passes() -> Vec<PassDef> {
    let from_mhlo = |after| optimises("hlo-legalize-to-stablehlo", ANY).after(after);
    let from_vhlo = |after| optimises("vhlo-legalize-to-stablehlo", ANY).after(after);
    vec![
        optimises("stablehlo-aggressive-folder", ANY).weight(40),
        optimises("stablehlo-aggressive-simplification", ANY).weight(40),
        optimises("stablehlo-target-independent-optimization", ANY).weight(30),
        optimises("stablehlo-refine-shapes", ANY).weight(30),
        optimises("stablehlo-canonicalize-dynamism", DYNAMIC).weight(30),
        optimises("stablehlo-compatibility-expander", RECENT).always("target", &["1.0.0"]).weight(30),
        optimises("stablehlo-legalize-composite-to-call", &["stablehlo.composite"]),
        optimises("stablehlo-legalize-deprecated-ops", ANY).always("fail-on-unused", &["false"]).weight(2).alone(),
        unjudged("stablehlo-convert-to-signless", ANY),
        lowers("stablehlo-legalize-to-linalg", ANY)
            .switch("enable-primitive-ops")
            .switch("capture-scalar-inputs")
            .weight(50),
        // There and back. MHLO has the folders that StableHLO itself leaves out.
        from_mhlo(&["stablehlo-legalize-to-hlo"]).weight(5),
        from_mhlo(&["stablehlo-legalize-to-hlo", "canonicalize"]).weight(70),
        from_vhlo(&["stablehlo-legalize-to-vhlo"]).weight(5),
        from_vhlo(&["stablehlo-legalize-to-vhlo", "vhlo-to-version{target=1.0.0}"]),
        // The steps of those, which are never picked alone.
        optimises("stablehlo-legalize-to-hlo", ANY).weight(0),
        optimises("stablehlo-legalize-to-vhlo", ANY).weight(0),
        optimises("vhlo-to-version", ANY).weight(0),
    ]
}
