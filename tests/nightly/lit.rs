//! Exported tests, run by the real `lit` on real releases.

use crate::common::{Desk, Ran, project};

const LIT_CONFIG: &str = "import lit.formats
config.name, config.suffixes, config.test_format = 'exported', ['.mlir'], lit.formats.ShTest()
config.environment['PATH'] = lit_config.params['tools'] + ':/usr/lib/llvm-22/bin:/usr/bin:/bin'";

/// Runs the tests of the findings in `out`, with `tools` first on the `PATH`.
fn lit(desk: &Desk, tools: &str) -> Ran {
    desk.shell("mkdir -p suite && cp out/findings/*/lit.mlir suite").exits(0);
    desk.write("suite/lit.cfg", LIT_CONFIG);
    desk.shell(&format!("/usr/lib/llvm-22/bin/lit -v -Dtools={tools} suite"))
}

#[test]
#[ignore = "needs mlir-opt-16, -19 and -22, and llvm-22-tools"]
fn a_test_fails_on_a_release_with_the_bug_and_passes_on_one_with_the_fix() {
    for (case, buggy, fixed) in [
        ("arith-ceildivsi-expand-min", 19, 22),
        ("arith-cast-changes-encoding", 16, 22),
        ("arith-compare-keeps-encoding", 16, 22),
    ] {
        let (desk, case) = (Desk::new(), project(&format!("corpus/{case}.mlir")));
        desk.run(&format!("check '{case}' --target mlir@{buggy} --out out")).exits(1);
        // The runner got its present name in MLIR 20.
        desk.shell("mkdir bin && ln -s /usr/lib/llvm-22/bin/mlir-runner bin/mlir-cpu-runner").exits(0);
        lit(&desk, &format!("/usr/lib/llvm-{buggy}/bin")).exits(1).says("FAIL: exported");
        lit(&desk, &format!("/usr/lib/llvm-{fixed}/bin:$PWD/bin")).exits(0).says("PASS: exported");
    }
}

/// A pass, a program that it gets wrong, and how `native.sh` names the wrong value. Only the compiler's
/// run-time checks show the last.
const MISCOMPILED: [(&str, &str, &str); 3] = [
    (
        "canonicalize",
        "func.func @main(%x: index) -> index {
          %narrow = arith.index_cast %x : index to i8
          %wide = arith.index_cast %narrow : i8 to index
          return %wide : index
        }",
        "result 0: expected ",
    ),
    (
        "affine-loop-invariant-code-motion",
        "func.func @main(%buffer: memref<1xf32>, %x: f32, %trips: index) {
          affine.for %i = 0 to %trips {
            affine.store %x, %buffer[0] : memref<1xf32>
          }
          return
        }",
        "argument 0[0]: expected ",
    ),
    (
        "canonicalize",
        "// plumbline: 1
// arg: dense<0> : tensor<1x2x2x2xindex>
// arg: dense<0> : tensor<1x2x1xindex>
// arg: 2
// arg: 0
        func.func @main(%to: tensor<1x?x?x2xindex>, %from: tensor<?x?x?xindex>, %size: index, %at: index)
            -> tensor<1x?x?x2xindex> {
          %c1 = arith.constant 1 : index
          %0 = tensor.insert_slice %from into %to[%at, %at, %c1, %c1] [%c1, %size, %c1, 1] [%c1, %c1, %c1, %c1]
            : tensor<?x?x?xindex> into tensor<1x?x?x2xindex>
          return %0 : tensor<1x?x?x2xindex>
        }",
        "size 1 of result 0: expected 2",
    ),
];

#[test]
#[ignore = "needs mlir-opt-22 and llvm-22-tools"]
fn a_wrong_result_is_tested_by_its_values() {
    for (pass, program, said) in MISCOMPILED {
        let desk = Desk::new();
        desk.write("case.mlir", program);
        desk.run(&format!("check case.mlir --target mlir@22 --passes=--{pass} --out out")).exits(1);
        let test = desk.shell("cat out/findings/*/lit.mlir").out;
        assert!(test.contains("| mlir-runner") && test.contains("// CHECK: ") && !test.contains("diff"), "{test}");
        lit(&desk, "/usr/lib/llvm-22/bin").exits(1).says("FAIL: exported");
        let script = |setting: &str| desk.shell(&format!("{setting} out/findings/*/native.sh"));
        script("").exits(1).says(said).says("<- WRONG");
        script("MLIR_OPT=false").exits(2);

        // The pass is mended by leaving it out.
        desk.shell("mkdir bin").exits(0);
        let others = format!(r#"for word; do shift; [ "$word" = --{pass} ] || set -- "$@" "$word"; done"#);
        desk.script("bin/mlir-opt", &format!("{others}; exec mlir-opt-22 \"$@\""));
        lit(&desk, "$PWD/bin").exits(0).says("PASS: exported");
        assert!(!script("MLIR_OPT=bin/mlir-opt").exits(0).says(said).out.contains("WRONG"));
    }
}
