// plumbline: 1
// id: crash-remove-dead-values-ce7e6324
// kind: crash
// passes: --remove-dead-values
// affects: mlir@21 mlir@22
// expect: compiles
// got: SIGSEGV in libMLIR+0x9d5
// why: a branch on a constant is valid.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = scf.execute_region -> f32 {
    %true = arith.constant true
    cf.cond_br %true, ^bb2(%arg1 : f32), ^bb1
  ^bb1:  // pred: ^bb0
    cf.br ^bb2(%arg0 : f32)
  ^bb2(%1: f32):  // 2 preds: ^bb0, ^bb1
    scf.yield %1 : f32
  }
  return %0 : f32
}
