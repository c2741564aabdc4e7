//! Finding definition files, with a script in place of `llvm-tblgen`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use plumbline_targets::{Cancel, DefinitionFiles};

const OP: &str = "def Dsp_FirOp : Dsp_Op<\"fir\">;\n";

fn write(root: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
}

/// It prints the name of its file, and fails on one that says so.
const TBLGEN: &str =
    "#!/bin/sh\nif grep -q broken \"$2\"; then echo 'x:1: error: no such class' >&2; exit 1; fi\nbasename \"$2\"";

fn dumps(files: &DefinitionFiles) -> Vec<String> {
    let mut dumps = Vec::new();
    let mut each =
        |_: &Path, json: Result<&str, String>| dumps.push(json.map_or_else(|why| why, |it| it.trim().into()));
    files.dump(&Cancel::default(), &mut each).unwrap();
    dumps
}

#[test]
fn an_included_file_is_read_alone_only_if_the_other_fails() {
    let prefix = tempfile::tempdir().unwrap();
    write(
        prefix.path(),
        &[
            ("bin/my-opt", ""),
            ("bin/llvm-tblgen", TBLGEN),
            ("include/dsp/All.td", "include \"dsp/Filters.td\"\n"),
            ("include/dsp/Filters.td", OP),
            ("include/dsp/Passes.td", "def Fuse : Pass<\"fuse\">;\n"),
            ("include/fx/Patterns.td", "include \"fx/Ops.td\"\nbroken\n"),
            ("include/fx/Ops.td", OP),
            ("include/llvm/Intrinsics.td", OP),
        ],
    );
    let tool = prefix.path().join("bin/my-opt");
    let files = DefinitionFiles::beside(&tool).unwrap();
    assert_eq!(dumps(&files), ["All.td", "no such class", "Ops.td"]);

    let before = files.fingerprint(&[&tool]);
    write(prefix.path(), &[("include/fx/Ops.td", "")]);
    assert_ne!(files.fingerprint(&[&tool]), before);
}

#[test]
fn a_build_tree_leads_to_its_sources_and_to_its_mlir() {
    let root = tempfile::tempdir().unwrap();
    let at = root.path().display();
    let cache = format!("CMAKE_HOME_DIRECTORY:INTERNAL={at}/project\nMLIR_DIR:PATH={at}/mlir/lib/cmake/mlir\n");
    write(
        root.path(),
        &[
            ("build/CMakeCache.txt", &cache),
            ("build/tools/my-opt", ""),
            ("project/lib/DspOps.td", OP),
            ("project/test/TestOps.td", OP),
            ("mlir/bin/llvm-tblgen", TBLGEN),
            ("mlir/include/mlir/IR/OpBase.td", ""),
            ("mlir/include/mlir/Dialect/StockOps.td", OP),
            ("elsewhere/my-opt", ""),
        ],
    );
    let files = DefinitionFiles::beside(&root.path().join("build/tools/my-opt")).unwrap();
    assert_eq!(dumps(&files), ["DspOps.td", "StockOps.td"]);
    assert!(DefinitionFiles::beside(&root.path().join("elsewhere/my-opt")).is_err());
}
