//! Block coverage of Debian's releases: 19 is one executable, and 22 has a shared library. Run with `--ignored`.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use plumbline_ir::{Module, parse};
use plumbline_targets::{Batch, BlockId, Goal, HookKind, Instrumented, Outcome, Settings, open};

const PLAIN: &str = "func.func @f(%x: i8) -> i8 { %y = arith.addi %x, %x : i8  return %y : i8 }";
const DOUBLE_NOT: &str = "func.func @f(%x: i8, %z: i8) -> i1 {
  %true = arith.constant true
  %less = arith.cmpi slt, %x, %z : i8
  %y = arith.xori %less, %true : i1
  return %y : i1
}";

fn run(tool: &dyn Instrumented, programs: &[&str], watched: &[BlockId]) -> Vec<Vec<BlockId>> {
    let programs: Vec<Module> = programs.iter().map(|text| parse(text).unwrap()).collect();
    let (programs, pipeline) = (&Vec::from_iter(&programs), &"--canonicalize".parse().unwrap());
    let batch = Batch { programs, pipeline, goal: Goal::Compile, timeout: Duration::from_secs(60), deadline: None };
    let (outcomes, blocks): (Vec<_>, _) = tool.compile(&batch, watched).unwrap().into_iter().unzip();
    assert!(outcomes.iter().all(|outcome| matches!(outcome, Outcome::Compiled(_))), "{outcomes:?}");
    blocks
}

fn traces(name: &str) {
    let target = open(name, &Settings::default()).unwrap();
    let tool = target.capabilities().instrument.unwrap().instrument().unwrap();
    let is_entered = |kind, end: &str| tool.code().hooks(kind).find(|(name, _)| name.ends_with(end)).unwrap().1;
    let hooks = || [is_entered(HookKind::Pattern, "XOrINotCmpI"), is_entered(HookKind::Folder, "arith::XOrIOp")];
    let mut programs = [PLAIN; 70];
    run(&*tool, &programs, &[]);
    assert_eq!(hooks(), [false; 2], "{name}");

    programs[41] = DOUBLE_NOT;
    let new = run(&*tool, &programs, &[]);
    let busiest = (0..70).max_by_key(|&at| new[at].len());
    assert_eq!((busiest, hooks()), (Some(41), [true; 2]), "{name}");
    assert!(run(&*tool, &programs, &[])[41].len() < new[41].len() / 10, "{name}: a block is new only once");

    let again = run(&*tool, &[DOUBLE_NOT, PLAIN, DOUBLE_NOT], &new[41]);
    let reached = again.iter().map(|blocks| 2 * blocks.len() > new[41].len());
    assert_eq!(Vec::from_iter(reached), [true, false, true], "{name}");
}

#[test]
#[ignore = "needs MLIR 22"]
fn a_folder_or_a_verifier_that_was_inlined_counts_as_entered() {
    let target = open("mlir@22", &Settings::default()).unwrap();
    let tool = target.capabilities().instrument.unwrap().instrument().unwrap();
    let is_entered = |kind, op: &str| tool.code().hooks(kind).find(|(name, _)| *name == op).unwrap().1;
    let program = "func.func @f(%x: index, %m: memref<2xi8>) -> (index, i8) {
        %y = index.add %x, %x  %z = memref.load %m[%y] : memref<2xi8>  return %y, %z : index, i8 }";
    run(&*tool, &[program], &[]);
    assert_eq!(["mlir::index::AddOp", "mlir::index::SubOp"].map(|op| is_entered(HookKind::Folder, op)), [true, false]);
    let verified = ["mlir::memref::LoadOp", "mlir::memref::StoreOp"].map(|op| is_entered(HookKind::Verifier, op));
    assert_eq!(verified, [true, false]);
}

#[test]
#[ignore = "needs MLIR 19 and 22"]
fn a_new_block_is_traced_to_its_program_and_can_be_watched() {
    ["mlir@19", "mlir@22"].into_iter().for_each(traces);
}

#[test]
#[ignore = "needs MLIR 19"]
fn it_works_through_a_script_and_without_the_marker_pass() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("my-opt");
    let text = "#!/bin/bash\ncase \"$*\" in *print-op-stats*) exit 1;; esac\nmlir-opt-19 \"$@\"\n";
    std::fs::write(&script, text).unwrap();
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
    traces(script.to_str().unwrap());
}
