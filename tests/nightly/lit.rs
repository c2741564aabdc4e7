//! Exported tests, run by the real `lit` on real releases.

use crate::common::{Desk, project};

const LIT_CONFIG: &str = "import lit.formats
config.name, config.suffixes, config.test_format = 'exported', ['.mlir'], lit.formats.ShTest()
config.environment['PATH'] = lit_config.params['tools'] + ':/usr/lib/llvm-22/bin:/usr/bin:/bin'";

#[test]
#[ignore = "needs mlir-opt-16, -19 and -22, and llvm-22-tools"]
fn a_test_fails_on_a_release_with_the_bug_and_passes_on_one_with_the_fix() {
    for (case, buggy, fixed) in [
        ("arith-ceildivsi-expand-min", 19, 22),
        ("arith-mulsi-extended-i1", 16, 19),
        ("arith-cast-changes-encoding", 16, 22),
        ("arith-compare-keeps-encoding", 16, 22),
    ] {
        let (desk, case) = (Desk::new(), project(&format!("corpus/{case}.mlir")));
        desk.run(&format!("check '{case}' --target mlir@{buggy} --out out")).exits(1);
        desk.shell("mkdir suite && cp out/findings/*/lit.mlir suite").exits(0);
        desk.write("suite/lit.cfg", LIT_CONFIG);
        let lit =
            |release| desk.shell(&format!("/usr/lib/llvm-22/bin/lit -v -Dtools=/usr/lib/llvm-{release}/bin suite"));
        lit(buggy).exits(1).says("FAIL: exported");
        lit(fixed).exits(0).says("PASS: exported");
    }
}
